#include <string.h>

#include "base/error.h"
#include "mpi/selection_costs.h"
#include "mpi/selection_verdict.h"

enum { FORCED, OVERRIDES, LIBRARY, DEFAULTS, SOURCES };

static const char *const GROUPS[SOURCES] = {[OVERRIDES] = "mpi.overrides.",
                                            [LIBRARY] = "mpi.collectives.",
                                            [DEFAULTS] = "mpi.collectives."};

/* Every run reads its rules, and a library has hundreds. So the catalogue's own, which a test
 * checks, are parsed only when a call needs them. */
typedef struct {
    const char *text;   /* NULL if there are none */
    const char *origin; /* NULL for the default */
    GArray *parsed;     /* WlRule */
} Rules;

enum { BY_NODE_AWARE, BY_SEGMENT, BY_RADIX, BY_LEADERS, ADJUSTMENTS };

static const struct {
    const char *setting;
    WlChoiceKey key;
} ADJUSTED[ADJUSTMENTS] = {{"mpi.node_aware", WL_KEYS},
                           {"mpi.segment", WL_KEY_SEGMENT},
                           {"mpi.radix", WL_KEY_RADIX},
                           {"mpi.leaders", WL_KEY_LEADERS}};

struct WlSelection {
    const WlSystem *system;
    WlCosts *costs;
    Rules (*rules)[SOURCES]; /* by collective */
    guint32 forced;          /* a bit for each collective */
    WlChoice forced_choices[WL_COLLECTIVES];
    gint64 adjustments[ADJUSTMENTS]; /* 0 where the pick stays */
};

static char *key_of(guint source, WlCollective collective)
{
    return g_strconcat(GROUPS[source], wl_collective_name(collective), NULL);
}

static gboolean check_switches(const WlSystem *system, const WlChoice *choice, GError **error)
{
    if (!wl_choice_uses_switches(choice) || (system && system->fabric.switches.reduces))
        return TRUE;
    return wl_refuse(error, "%s needs switches that add vectors, and %s", wl_choice_name(choice),
                     system
                         ? "these do not; choose another algorithm, or --set "
                           "fabric.switch.reduces=yes"
                         : "--loggops has none; choose another algorithm, or a system with --on");
}

static gboolean check_pick(const WlSelection *selection, const WlPick *pick, GError **error)
{
    for (guint i = 0; i < pick->choices->len; i++) {
        const WlChoice *choice = &g_array_index(pick->choices, WlChoice, i);
        if (!check_switches(selection->system, choice, error))
            return FALSE;
        if (pick->is_fastest && !wl_costs_cover(selection->costs, choice))
            return wl_refuse(error,
                             "mpi.collectives.costs has no estimate for %s; add one in a file, or "
                             "name one algorithm without \"fastest of\"",
                             wl_choice_name(choice));
    }
    return TRUE;
}

static gboolean check_rules(const WlSelection *selection, const GArray *rules, GError **error)
{
    for (guint i = 0; i < rules->len; i++) {
        const GArray *picks = g_array_index(rules, WlRule, i).picks;
        for (const WlPick *pick = &g_array_index(picks, WlPick, 0);
             pick < &g_array_index(picks, WlPick, picks->len); pick++)
            if (!check_pick(selection, pick, error))
                return wl_blame(error, "rule %u: ", i + 1);
    }
    return TRUE;
}

static gboolean read_rules(WlSelection *selection, WlCollective collective, guint source,
                           const char *text, GError **error)
{
    if (source == OVERRIDES && strcmp(text, "default") == 0)
        return TRUE;
    const WlSettings *settings = selection->system->settings;
    g_autofree char *key = key_of(source, collective);
    const WlConfig *given = wl_settings_value(settings, key);
    Rules *rules = &selection->rules[collective][source];
    *rules = (Rules){text, given ? given->origin : NULL, NULL};
    /* "fastest of" depends on the estimates, which the user may have replaced. */
    if (!given || (g_str_has_prefix(given->origin, "bundled:models/") && !strstr(text, "fastest")))
        return TRUE;
    rules->parsed = wl_rules_parse(collective, text, error);
    return (rules->parsed && check_rules(selection, rules->parsed, error)) ||
           wl_settings_blame(settings, key, error);
}

/* Refuses a value that no algorithm accepts. The broadcasts have every key among them. */
static gboolean check_adjustments(const WlSelection *selection, GError **error)
{
    for (guint by = BY_SEGMENT; by < ADJUSTMENTS; by++) {
        gint64 value = selection->adjustments[by];
        gboolean suits_some = FALSE;
        g_autoptr(GError) refusal = NULL;
        WlChoice choice;
        for (guint i = 0; value && !suits_some && wl_choice_at(WL_BCAST, i, &choice); i++)
            if (wl_choice_takes(&choice, ADJUSTED[by].key))
                suits_some =
                    wl_choice_set(&choice, ADJUSTED[by].key, value, refusal ? NULL : &refusal);
        if (refusal && !suits_some) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return wl_settings_blame(selection->system->settings, ADJUSTED[by].setting, error);
        }
    }
    return TRUE;
}

static gboolean read_library(WlSelection *selection, GError **error)
{
    const WlLibrary *mpi = &selection->system->mpi;
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        if (!read_rules(selection, collective, OVERRIDES, mpi->overrides[collective], error) ||
            !read_rules(selection, collective, LIBRARY, mpi->collectives.rules[collective], error))
            return FALSE;
    selection->adjustments[BY_NODE_AWARE] = !mpi->node_aware;
    selection->adjustments[BY_SEGMENT] = mpi->segment;
    selection->adjustments[BY_RADIX] = mpi->radix;
    selection->adjustments[BY_LEADERS] = mpi->leaders;
    return check_adjustments(selection, error);
}

gboolean wl_selection_force(WlSelection *selection, const char *forced, guint32 collectives,
                            GError **error)
{
    selection->forced = 0;
    for (WlCollective collective = 0; forced && collective < WL_COLLECTIVES; collective++) {
        WlChoice *choice = &selection->forced_choices[collective];
        if (!(collectives >> collective & 1) || !wl_choice_parse(collective, forced, choice, NULL))
            continue;
        if (!check_switches(selection->system, choice, error))
            return wl_blame(error, "%s: ", WL_FORCING_ORIGIN);
        selection->forced |= 1U << collective;
    }
    return TRUE;
}

void wl_selection_force_added(WlSelection *selection, const WlAlgorithm *algorithm)
{
    selection->forced_choices[algorithm->collective] = (WlChoice){.algorithm = algorithm};
    selection->forced |= 1U << algorithm->collective;
}

WlSelection *wl_selection_new(const WlSystem *system, const char *forced, GError **error)
{
    g_autoptr(WlSelection) selection = g_new0(WlSelection, 1);
    selection->system = system;
    selection->rules = g_malloc0_n(WL_COLLECTIVES, sizeof *selection->rules);
    selection->costs = wl_costs_new(system, error);
    gboolean fine = selection->costs && (!system || read_library(selection, error)) &&
                    wl_selection_force(selection, forced, G_MAXUINT32, error);
    return fine ? g_steal_pointer(&selection) : NULL;
}

const WlSystem *wl_selection_system(const WlSelection *selection)
{
    return selection->system;
}

void wl_selection_free(WlSelection *selection)
{
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        for (guint source = 0; source < SOURCES; source++)
            g_clear_pointer(&selection->rules[collective][source].parsed, g_array_unref);
    g_clear_pointer(&selection->costs, wl_costs_free);
    g_free(selection->rules);
    g_free(selection);
}

/* NULL if the source has none. */
static const GArray *parsed_rules(const WlSelection *selection, WlCollective collective,
                                  guint source)
{
    Rules *rules = &selection->rules[collective][source];
    if (!rules->text && source != DEFAULTS)
        return NULL;
    if (g_once_init_enter(&rules->parsed)) {
        g_autofree char *key = key_of(source, collective);
        const char *text =
            rules->text ? rules->text : wl_setting_find(wl_system_table(), key)->fallback;
        g_autoptr(GError) error = NULL;
        GArray *parsed = wl_rules_parse(collective, text, &error);
        g_assert_no_error(error);
        g_once_init_leave(&rules->parsed, parsed);
    }
    return rules->parsed;
}

static gboolean is_overridden_if_blocking(const WlSelection *selection, const WlCall *call)
{
    const GArray *rules = parsed_rules(selection, call->collective, OVERRIDES);
    WlCall blocking = *call;
    blocking.is_nonblocking = FALSE;
    WlMatch match = {0};
    if (rules)
        wl_rules_match(rules, &blocking, &match);
    return match.pick != NULL;
}

static void pick_by_rules(const WlSelection *selection, const WlCall *call, WlVerdict *verdict)
{
    while (!verdict->match.pick) {
        verdict->source++;
        g_assert(verdict->source < SOURCES);
        const GArray *rules = parsed_rules(selection, call->collective, verdict->source);
        if (rules)
            wl_rules_match(rules, call, &verdict->match);
    }
    verdict->escapes = call->is_nonblocking && verdict->source > OVERRIDES &&
                       is_overridden_if_blocking(selection, call);
    const WlPick *pick = verdict->match.pick;
    verdict->picked = pick->is_fastest ? wl_costs_fastest(selection->costs, pick->choices, call)
                                       : g_array_index(pick->choices, WlChoice, 0);
    if (call->ppn == 1 && !wl_choice_uses_switches(&verdict->picked))
        verdict->picked = wl_choice_flat(&verdict->picked);
}

static void adjust(const WlSelection *selection, const WlCall *call, WlVerdict *verdict)
{
    WlChoice *choice = &verdict->picked;
    /* With one rank a node, SHARP has no stage inside a node to lose. */
    gboolean only_switches = call->ppn == 1 && wl_choice_uses_switches(choice);
    if (selection->adjustments[BY_NODE_AWARE] && wl_choice_is_node_aware(choice) &&
        !only_switches) {
        *choice = wl_choice_flat(choice);
        verdict->adjustments |= call->ppn > 1 ? 1U << BY_NODE_AWARE : 0;
    }
    for (guint by = BY_SEGMENT; by < ADJUSTMENTS; by++)
        if (selection->adjustments[by] && wl_choice_takes(choice, ADJUSTED[by].key) &&
            wl_choice_set(choice, ADJUSTED[by].key, selection->adjustments[by], NULL))
            verdict->adjustments |= 1U << by;
}

WlVerdict wl_selection_decide(const WlSelection *selection, const WlCall *call)
{
    WlVerdict verdict = {.collective = call->collective, .source = FORCED};
    if (selection->forced >> call->collective & 1)
        verdict.picked = selection->forced_choices[call->collective];
    else
        pick_by_rules(selection, call, &verdict);
    adjust(selection, call, &verdict);
    verdict.choice = wl_choice_resolve(&verdict.picked, call);
    wl_costs_count_channels(selection->costs, call, &verdict.choice);
    for (guint by = BY_SEGMENT; by < ADJUSTMENTS; by++)
        if (!wl_choice_takes(&verdict.choice, ADJUSTED[by].key))
            verdict.adjustments &= ~(1U << by);
    return verdict;
}

static void append_size(GString *text, const char *word, WlBytes bytes)
{
    g_autofree char *size = wl_quantity_format((double)bytes, WL_QUANTITY_BYTES);
    if (bytes)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", word, size);
}

/* The calls that the rule and its step are for. */
static void describe_match(const WlMatch *match, GString *text)
{
    if (match->rule->condition)
        g_string_append_printf(text, "if %s", match->rule->condition_text);
    append_size(text, "from", match->pick->from);
    append_size(text, "below", match->pick->below);
    if (match->pick->is_fastest)
        g_string_append_printf(text, "%sfastest by its estimates", text->len ? ", " : "");
    if (!text->len)
        g_string_append(text, match->rule->is_first ? "always" : "otherwise");
}

static char *describe_rule(const WlVerdict *verdict)
{
    GString *text = g_string_new(verdict->source == FORCED ? "forced" : "");
    if (verdict->source != FORCED)
        describe_match(&verdict->match, text);
    for (guint by = 0; by < ADJUSTMENTS; by++)
        if (verdict->adjustments >> by & 1)
            g_string_append_printf(text, ", with %s", ADJUSTED[by].setting);
    if (verdict->escapes)
        g_string_append(text, ", as " WL_RULE_ONLY_BLOCKING);
    if (strcmp(wl_choice_name(&verdict->picked), wl_choice_name(&verdict->choice)) != 0)
        g_string_append_printf(text, ", but %s " WL_RULE_GAVE_WAY,
                               wl_choice_name(&verdict->picked));
    return g_string_free(text, FALSE);
}

void wl_selection_report(const WlSelection *selection, const WlVerdict *verdict, guint64 calls,
                         GArray *uses)
{
    const Rules *rules = selection->rules[verdict->collective];
    g_autofree char *detail = wl_choice_detail(&verdict->choice);
    g_autofree char *rule = describe_rule(verdict);
    g_autofree char *fallen =
        verdict->source == DEFAULTS && rules[LIBRARY].origin
            ? g_strconcat(rule, ", as " WL_RULE_NONE_APPLIES " in ", rules[LIBRARY].origin, NULL)
            : NULL;
    const char *origin =
        verdict->source == FORCED ? WL_FORCING_ORIGIN : rules[verdict->source].origin;
    wl_uses_add(uses, &(WlUse){.kind = WL_USE_ALGORITHM,
                               .subject = wl_collective_name(verdict->collective),
                               .name = wl_choice_name(&verdict->choice),
                               .detail = detail,
                               .rule = fallen ? fallen : rule,
                               .origin = origin ? origin : "default",
                               .stand_in = verdict->match.stand_in,
                               .count = calls});
}
