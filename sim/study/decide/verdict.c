/* Costs, the Pareto front, and the choice. With m the machine's time for one job, in which a
 * workload that runs c at once counts 1/c:
 *
 *   jobs a year   = utilisation x a year / m
 *   cost of a job = price / (lifetime x jobs a year) + power x m x the price of electricity */
#include <math.h>

#include "study/decide/stages.h"

#define HOUR (3600.0 * WL_SECOND)

static void count_costs(WlCandidate *candidate, const WlDecision *decision)
{
    const WlTerms *terms = &decision->terms;
    double hours = 0;
    for (guint i = 0; i < candidate->tasks->len; i++) {
        const WlTask *task = wl_candidate_task(candidate, i);
        hours += wl_decision_workload(decision, i)->runs * task->time /
                 wl_task_copies(task, candidate) / HOUR;
    }
    candidate->jobs_a_year = terms->utilisation * WL_HOURS_A_YEAR / hours;
    candidate->energy_cost_of_job =
        terms->electricity > 0 ? candidate->bill.watts / 1000 * hours * terms->electricity : 0;
    candidate->cost_of_job = candidate->price / (terms->lifetime * candidate->jobs_a_year) +
                             candidate->energy_cost_of_job;
}

static gboolean is_on_front(const WlCandidate *candidate, const WlDecision *decision)
{
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlCandidate *other = wl_decision_candidate(decision, i);
        if (other->price <= candidate->price && other->time <= candidate->time &&
            (other->price < candidate->price || other->time < candidate->time))
            return FALSE;
    }
    return !isnan(candidate->price);
}

double wl_candidate_score(const WlCandidate *candidate, WlGoal goal)
{
    return goal == WL_GOAL_TIME         ? candidate->time
           : goal == WL_GOAL_PRICE      ? candidate->price
           : goal == WL_GOAL_THROUGHPUT ? 1 / candidate->jobs_a_year
                                        : candidate->cost_of_job;
}

/* WL_VERDICT_BEATEN for one that may be chosen. */
static WlVerdict screen(const WlCandidate *candidate, const WlTerms *terms)
{
    if (candidate->price > terms->budget + 0.005)
        return WL_VERDICT_OVER_BUDGET;
    if (candidate->time > terms->deadline)
        return WL_VERDICT_TOO_SLOW;
    gboolean has_score = !isnan(wl_candidate_score(candidate, terms->goal));
    if (isnan(candidate->price) && !(has_score && isnan(terms->budget)))
        return WL_VERDICT_NO_PRICE;
    return has_score ? WL_VERDICT_BEATEN : WL_VERDICT_NO_POWER;
}

static gboolean is_better(const WlCandidate *one, const WlCandidate *other, WlGoal goal)
{
    double score = wl_candidate_score(one, goal);
    double rival = wl_candidate_score(other, goal);
    if (score != rival)
        return score < rival;
    return goal == WL_GOAL_PRICE ? one->time < other->time : one->price < other->price;
}

/* A price is exact, so of two at one price it is the times that may be too close. */
static gboolean is_too_close(const WlCandidate *one, const WlCandidate *best, const WlTerms *terms)
{
    if (terms->goal == WL_GOAL_PRICE && one->price != best->price)
        return FALSE;
    WlGoal goal = terms->goal == WL_GOAL_PRICE ? WL_GOAL_TIME : terms->goal;
    return wl_candidate_score(one, goal) <=
           wl_candidate_score(best, goal) * (1 + fmax(terms->margin, wl_spread_between(one, best)));
}

static void choose(WlDecision *decision)
{
    const WlTerms *terms = &decision->terms;
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        candidate->verdict = screen(candidate, terms);
        if (candidate->verdict == WL_VERDICT_BEATEN &&
            (!decision->best || is_better(candidate, decision->best, terms->goal)))
            decision->best = candidate;
    }
    for (guint i = 0; decision->best && i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        if (candidate == decision->best)
            candidate->verdict = WL_VERDICT_BEST;
        else if (candidate->verdict == WL_VERDICT_BEATEN &&
                 is_too_close(candidate, decision->best, terms))
            candidate->verdict = WL_VERDICT_TOO_CLOSE;
    }
}

void wl_decision_judge(WlDecision *decision)
{
    WlTerms *terms = &decision->terms;
    gboolean has_any_cost = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        count_costs(candidate, decision);
        has_any_cost |= !isnan(candidate->cost_of_job);
        candidate->is_on_front = !decision->failed->len && is_on_front(candidate, decision);
        candidate->is_near_deadline =
            fabs(candidate->time - terms->deadline) <=
            candidate->time * fmax(terms->margin, wl_candidate_spread(candidate));
    }
    if (terms->goal == WL_GOAL_COST && !terms->is_goal_given && !has_any_cost)
        terms->goal = WL_GOAL_TIME;
    gboolean has_limit = !isnan(terms->budget) || !isnan(terms->deadline);
    if (decision->is_one_job && !decision->failed->len &&
        (decision->candidates->len > 1 || has_limit))
        choose(decision);
}
