/* A decision's answer, in a few sentences. */
#include <math.h>

#include "report/decision/decision_words.h"

#define LEAST_SPREAD 0.0005

/* "B" alone, and "B (16 nodes)" for "B, 16 nodes", which would break a sentence. */
static char *name(const WlCandidate *candidate)
{
    g_auto(GStrv) parts = g_strsplit(candidate->label, ", ", 2);
    return parts[1] ? g_strdup_printf("%s (%s)", parts[0], parts[1]) : g_strdup(parts[0]);
}

static char *state_time(const WlCandidate *candidate)
{
    g_autofree char *time = wl_duration_format(candidate->time);
    double spread = wl_candidate_spread(candidate);
    return spread < LEAST_SPREAD ? g_steal_pointer(&time)
                                 : g_strdup_printf("%s +- %.1f%%", time, 100 * spread);
}

static char *state_figures(const WlCandidate *candidate, const WlTerms *terms)
{
    g_autofree char *time = state_time(candidate);
    g_autofree char *price = wl_dollars_format(candidate->price);
    return !terms->has_costs || isnan(candidate->price)
               ? g_strdup_printf("takes %s for a job", time)
               : g_strdup_printf("costs %s and takes %s for a job", price, time);
}

static char *state_limits(const WlTerms *terms)
{
    g_autofree char *budget = wl_dollars_format(terms->budget);
    g_autofree char *deadline = wl_duration_format(fmax(terms->deadline, 0));
    if (isnan(terms->deadline))
        return isnan(terms->budget) ? g_strdup("")
                                    : g_strconcat(" within the budget of ", budget, NULL);
    return g_strconcat(" within the deadline of ", deadline,
                       isnan(terms->budget) ? NULL : " and the budget of ", budget, NULL);
}

typedef gboolean (*Filter)(const WlCandidate *candidate, const WlDecision *decision);

/* Of those that pass, the one that is least for the goal; NULL if none has such a figure. */
static const WlCandidate *find_least(const WlDecision *decision, WlGoal goal, Filter passes)
{
    const WlCandidate *least = NULL;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlCandidate *candidate = wl_decision_candidate(decision, i);
        double score = wl_candidate_score(candidate, goal);
        if ((!passes || passes(candidate, decision)) && !isnan(score) &&
            (!least || score < wl_candidate_score(least, goal)))
            least = candidate;
    }
    return least;
}

static gboolean is_tied(const WlCandidate *candidate, G_GNUC_UNUSED const WlDecision *decision)
{
    return candidate->verdict == WL_VERDICT_TOO_CLOSE;
}

static gboolean is_beaten(const WlCandidate *candidate, G_GNUC_UNUSED const WlDecision *decision)
{
    return candidate->verdict == WL_VERDICT_BEATEN;
}

static gboolean is_safely_in_time(const WlCandidate *candidate, const WlDecision *decision)
{
    return (is_beaten(candidate, decision) || is_tied(candidate, decision)) &&
           !candidate->is_near_deadline;
}

static gboolean is_just_late(const WlCandidate *candidate, const WlDecision *decision)
{
    return candidate->verdict == WL_VERDICT_TOO_SLOW && candidate->is_near_deadline &&
           !(decision->best && candidate->price >= decision->best->price);
}

static gboolean is_affordable(const WlCandidate *candidate, const WlDecision *decision)
{
    return isnan(decision->terms.budget) || candidate->price <= decision->terms.budget;
}

static gboolean is_unpriced(const WlCandidate *candidate, G_GNUC_UNUSED const WlDecision *decision)
{
    return isnan(candidate->price);
}

static gboolean is_unpowered(const WlCandidate *candidate, G_GNUC_UNUSED const WlDecision *decision)
{
    return !isnan(candidate->price) && isnan(candidate->cost_of_job);
}

static gboolean lacks_tolerance(const WlCandidate *candidate,
                                G_GNUC_UNUSED const WlDecision *decision)
{
    gboolean lacks = FALSE;
    for (guint level = 0; level < WL_TOLERANCES; level++)
        lacks |= isnan(candidate->sensitivity.tolerances[level]) != 0;
    return lacks;
}

/* NULL if none passes. */
static char *name_all(const WlDecision *decision, Filter passes, guint *count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < decision->candidates->len; i++)
        if (passes(wl_decision_candidate(decision, i), decision))
            g_ptr_array_add(names, name(wl_decision_candidate(decision, i)));
    *count = names->len;
    return names->len ? wl_names_join(names) : NULL;
}

/* "OPENING: NAME, which costs ... and takes ..." Does nothing without a candidate. */
static void add_aside(GPtrArray *sentences, const char *opening, const WlCandidate *candidate,
                      const WlTerms *terms)
{
    if (!candidate)
        return;
    g_autofree char *who = name(candidate);
    g_autofree char *figures = state_figures(candidate, terms);
    wl_sentences_add(sentences, "%s %s, which %s.", opening, who, figures);
}

static void add_costs(const WlCandidate *candidate, const WlTerms *terms, GPtrArray *sentences)
{
    if (!terms->has_costs || !isfinite(candidate->jobs_a_year))
        return;
    g_autofree char *jobs = wl_number_format(
        candidate->jobs_a_year, candidate->jobs_a_year < 100 ? WL_CELL_DECIMAL : WL_CELL_COUNT);
    g_autofree char *cost = wl_dollars_format(candidate->cost_of_job);
    gboolean is_known = !isnan(candidate->cost_of_job);
    wl_sentences_add(sentences, "It does %s jobs a year%s%s%s.", jobs, is_known ? ", at " : "",
                     is_known ? cost : "", is_known ? " each" : "");
}

static void add_ties(const WlDecision *decision, GPtrArray *sentences)
{
    guint count = 0;
    g_autofree char *names = name_all(decision, is_tied, &count);
    if (!names)
        return;
    wl_sentences_add(sentences, "Against %s, it is too close to call.", names);
    const WlCandidate *cheapest = find_least(decision, WL_GOAL_PRICE, is_tied);
    if (!decision->terms.has_costs || !cheapest || !(cheapest->price < decision->best->price))
        return;
    g_autofree char *who = name(cheapest);
    g_autofree char *saving = wl_dollars_format(decision->best->price - cheapest->price);
    wl_sentences_add(sentences, "Choosing %s would save %s.", who, saving);
}

static void add_runner_up(const WlDecision *decision, GPtrArray *sentences)
{
    static const char *const measures[] = {"longer", "more", "fewer jobs a year", "more a job"};
    static const char *const verbs[] = {"takes", "costs", "does", "costs"};
    WlGoal goal = decision->terms.goal;
    const WlCandidate *next = find_least(decision, goal, is_beaten);
    if (!next)
        return;
    double ratio = wl_candidate_score(next, goal) / wl_candidate_score(decision->best, goal);
    g_autofree char *who = name(next);
    if (isfinite(ratio))
        wl_sentences_add(sentences, "Next comes %s, which %s %.1f%% %s.", who, verbs[goal],
                         100 * (goal == WL_GOAL_THROUGHPUT ? 1 - 1 / ratio : ratio - 1),
                         measures[goal]);
}

static void add_choice(const WlDecision *decision, GPtrArray *sentences)
{
    static const char *const goals[] = {"The fastest option", "The cheapest option",
                                        "The option that does most jobs a year",
                                        "The option with the lowest cost per job"};
    const WlTerms *terms = &decision->terms;
    const WlCandidate *best = decision->best;
    g_autofree char *limits = state_limits(terms);
    g_autofree char *opening = g_strconcat(goals[terms->goal], limits, " is", NULL);
    add_aside(sentences, opening, best, terms);
    add_costs(best, terms, sentences);
    add_ties(decision, sentences);
    add_runner_up(decision, sentences);
    if (best->is_near_deadline) {
        const WlCandidate *safe = find_least(decision, terms->goal, is_safely_in_time);
        g_autofree char *who = name(best);
        wl_sentences_add(sentences, "Whether %s meets the deadline is too close to call.", who);
        add_aside(sentences, "The best that meets it safely is", safe, terms);
    }
    const WlCandidate *fastest = find_least(decision, WL_GOAL_TIME, NULL);
    if (fastest->time * (1 + terms->margin) < best->time)
        add_aside(sentences, "The fastest of all is", fastest, terms);
}

static void add_no_choice(const WlDecision *decision, GPtrArray *sentences)
{
    const WlTerms *terms = &decision->terms;
    g_autofree char *limits = state_limits(terms);
    gboolean is_open = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++)
        is_open |= wl_decision_candidate(decision, i)->verdict >= WL_VERDICT_NO_PRICE;
    if (is_open)
        wl_sentences_add(sentences, "No option%s can be chosen on the figures that are known.",
                         limits);
    else
        wl_sentences_add(sentences, "No option is%s.", limits);
    const WlCandidate *fastest = find_least(decision, WL_GOAL_TIME, is_affordable);
    if (fastest)
        add_aside(sentences,
                  isnan(terms->budget) ? "The fastest is" : "The fastest within the budget is",
                  fastest, terms);
    else
        add_aside(sentences, "The cheapest is", find_least(decision, WL_GOAL_PRICE, NULL), terms);
}

static void add_unknowns(const WlDecision *decision, GPtrArray *sentences)
{
    guint count = 0;
    g_autofree char *unpriced = name_all(decision, is_unpriced, &count);
    if (unpriced)
        wl_sentences_add(sentences,
                         "The price of %s is unknown, so %s not judged on cost; give a quote, or "
                         "price the parts.",
                         unpriced, count > 1 ? "they are" : "it is");
    g_autofree char *unpowered = name_all(decision, is_unpowered, &count);
    if (unpowered)
        wl_sentences_add(
            sentences, "The power of %s is unknown, and so is the cost of a job there.", unpowered);
}

static void add_gains(const WlCandidate *candidate, GPtrArray *sentences)
{
    g_autoptr(GArray) levers = wl_levers_ranked(candidate);
    g_autofree char *who = name(candidate);
    WlLever first = g_array_index(levers, WlLever, 0);
    WlLever second = g_array_index(levers, WlLever, 1);
    if (wl_lever_gain_shown(candidate, first) <= 0)
        wl_sentences_add(sentences, "On %s, no single part gains anything by being twice as good.",
                         who);
    else
        wl_sentences_add(sentences,
                         "On %s, %s gains most: it saves %.1f%% of the time, and %s %.1f%%.", who,
                         wl_lever_name(first), 100 * wl_lever_gain_shown(candidate, first),
                         wl_lever_name(second), 100 * wl_lever_gain_shown(candidate, second));
    g_autofree char *perfect = wl_duration_format(candidate->sensitivity.times[WL_LEVER_PERFECT]);
    wl_sentences_add(sentences, "On a perfect network the job would take %s, which saves %.1f%%.",
                     perfect, 100 * wl_lever_gain_shown(candidate, WL_LEVER_PERFECT));
}

static void add_tolerance(const WlCandidate *candidate, GPtrArray *sentences)
{
    g_autoptr(GPtrArray) losses = wl_sentences_new();
    for (guint level = 0; level < WL_TOLERANCES; level++) {
        double added = candidate->sensitivity.tolerances[level];
        g_autofree char *time = wl_duration_format(fmin(added, WL_MOST_ADDED_LATENCY));
        wl_sentences_add(losses, "%d%% %s %s", WL_TOLERATED_LOSSES[level],
                         isinf(added) ? "not even at" : "at", time);
    }
    g_autofree char *all = wl_names_join(losses);
    g_autofree char *most = wl_duration_format(WL_MOST_ADDED_LATENCY);
    if (isinf(candidate->sensitivity.tolerances[0]))
        wl_sentences_add(sentences, "Even %s of added latency costs it less than 1%%.", most);
    else
        wl_sentences_add(sentences, "As latency is added, it loses %s.", all);
}

static void add_failed_searches(const WlDecision *decision, GPtrArray *sentences)
{
    guint count = 0;
    g_autofree char *names = name_all(decision, lacks_tolerance, &count);
    if (names)
        wl_sentences_add(sentences,
                         "A run with added latency failed on %s, so a tolerance there is unknown.",
                         names);
}

static void add_failures(const WlDecision *decision, GPtrArray *sentences)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < decision->failed->len; i++)
        g_ptr_array_add(names, name(&g_array_index(decision->failed, WlCandidate, i)));
    g_autofree char *who = wl_names_join(names);
    wl_sentences_add(sentences, "A run failed on %s, so no option is chosen.", who);
}

void wl_decision_answer(const WlDecision *decision, GPtrArray *sentences)
{
    const WlTerms *terms = &decision->terms;
    const WlCandidate *subject = wl_decision_subject(decision);
    if (decision->failed->len) {
        add_failures(decision, sentences);
    } else if (decision->best) {
        add_choice(decision, sentences);
    } else if (subject->verdict != WL_VERDICT_NONE) {
        add_no_choice(decision, sentences);
    } else if (decision->is_one_job) {
        g_autofree char *who = name(subject);
        g_autofree char *figures = state_figures(subject, terms);
        wl_sentences_add(sentences, "The one option, %s, %s.", who, figures);
        add_costs(subject, terms, sentences);
    } else {
        wl_sentences_add(sentences, "The rows are different jobs, so they are not ranked.");
    }
    add_aside(sentences, "Too near the deadline to rule out is",
              find_least(decision, WL_GOAL_PRICE, is_just_late), terms);
    if (terms->has_costs)
        add_unknowns(decision, sentences);
    if (terms->has_sensitivity) {
        add_gains(subject, sentences);
        if (!lacks_tolerance(subject, decision))
            add_tolerance(subject, sentences);
        add_failed_searches(decision, sentences);
    }
}
