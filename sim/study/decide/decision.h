/* A purchase decision: which of several machines to buy for one job.
 *
 *   the job       a mix of workloads, each of which it runs some number of times
 *   a candidate   one offer at one combination of the listed options; people read "option"
 *   a task        one workload on one candidate; a study with a run for each seed
 *
 * Times are picoseconds, and what is unknown is NAN. */
#pragma once
#include "study/decide/levers.h"
#include "study/decide/sources.h"
#include "study/decide/terms.h"
#include "study/runner.h"
#include "system/price_bill.h"

/* A group of a scenario's `mix` or `offers`. */
typedef struct {
    char *label; /* NULL for the one offer of a decision that lists none */
    WlRequest *options;
    double weight;
    double runs; /* of a workload, in one job; known once the decision has run */
} WlEntry;

typedef struct {
    WlRequest *request;
    WlStudy *study;
    WlBasis source;
    guint32 nodes, ppn, ranks;
    guint32 sized_for; /* if not 0, a pattern's job of that many ranks is divided among `ranks` */
    double time;       /* of one run: the mean over the seeds */
    double turns;      /* the runs of one job whose times add up */
    double fit_error;  /* of a fitted pattern at the recorded size: its time / the trace's - 1 */
} WlTask;

typedef enum {
    WL_VERDICT_NONE, /* the candidates do different jobs, or there is only one */
    WL_VERDICT_BEST,
    WL_VERDICT_TOO_CLOSE, /* to the best */
    WL_VERDICT_BEATEN,
    WL_VERDICT_OVER_BUDGET,
    WL_VERDICT_TOO_SLOW,
    WL_VERDICT_NO_PRICE,
    WL_VERDICT_NO_POWER,
} WlVerdict;

/* Parts of the 95% interval of a job's time, as fractions of that time. */
typedef struct {
    guint seeds;
    double of_seeds;         /* NAN if the runs are random and too few to tell */
    const char *calibration; /* where it is recorded; NULL if the system is not calibrated */
    double of_calibration;
    /* The signed terms of that, which are the same draws for all candidates of one calibration. */
    GArray *shifts;
} WlUncertainty;

enum { WL_TOLERANCES = 3 };
#define WL_TOLERATED_LOSSES ((const int[WL_TOLERANCES]){1, 2, 5}) /* per cent */
#define WL_MOST_ADDED_LATENCY ((double)WL_SECOND)

/* All at the first seed. A tolerance is NAN if a run failed in the search for it. */
typedef struct {
    double time;
    double times[WL_LEVERS];          /* NAN where a lever does not apply */
    double tolerances[WL_TOLERANCES]; /* added latency; INFINITY past WL_MOST_ADDED_LATENCY */
} WlSensitivity;

typedef struct {
    char *label;
    const WlEntry *offer;
    WlRequest *request; /* with one value for each option but the seed */
    GPtrArray *varied;  /* WlConfig, named by its key */
    guint recording;    /* which of them it replays, where no --nodes chooses */
    GArray *tasks;      /* WlTask, as the mix has them */
    guint first_trial;  /* the number of its first, in the first round */

    guint32 nodes; /* of the machine that is bought */
    gboolean has_hashed_routes;
    WlBill bill;
    WlConfig *quote; /* NULL if it has none */
    double price;    /* the quote's, or else the bill's */

    double time; /* of one job */
    WlUncertainty uncertainty;
    WlSensitivity sensitivity;
    double jobs_a_year;
    double cost_of_job, energy_cost_of_job; /* US dollars; the first includes the second */
    gboolean is_on_front;                   /* no other is both as cheap and as fast */
    gboolean is_near_deadline;              /* too near to call */
    WlVerdict verdict;
    char *failure; /* why one of its runs failed; it then has no figures */
} WlCandidate;

typedef struct {
    WlTerms terms;
    GArray *mix, *offers;    /* WlEntry */
    GArray *candidates;      /* WlCandidate, in the order given */
    GArray *failed;          /* those whose runs failed, which have left that list */
    gboolean is_one_job;     /* so that the candidates can be ranked */
    gboolean is_changed;     /* by options, from what its scenario says */
    const WlCandidate *best; /* NULL if none fits, or they are not ranked */
    GPtrArray *warnings;
    guint own_warnings; /* the first of those; the rest are its tasks' */
    WlSources *sources;
    GPtrArray *systems; /* that the tasks' runs borrow */
} WlDecision;

/* Reads every file and checks every run. `file` is a scenario, for its mix and its offers, or NULL.
 */
WlDecision *wl_decision_new(const WlRequest *request, const WlConfig *file, GError **error);
void wl_decision_free(WlDecision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlDecision, wl_decision_free)

/* Makes the runs and gives the verdicts. All runs are in the first round, but for the search for
 * the tolerated latency. If a candidate's run fails there, the others get their figures but no
 * verdict, which might name the wrong one. If all fail, it stops the command. A failure in the
 * search costs only that candidate's tolerances. */
gboolean wl_decision_run(WlDecision *decision, WlRunner *runner, GError **error);

/* Half the width of the 95% interval of the candidate's time, as a fraction of it. */
double wl_candidate_spread(const WlCandidate *candidate);

/* What the goal would make least. */
double wl_candidate_score(const WlCandidate *candidate, WlGoal goal);

static inline WlCandidate *wl_decision_candidate(const WlDecision *decision, guint index)
{
    return &g_array_index(decision->candidates, WlCandidate, index);
}

static inline WlEntry *wl_decision_workload(const WlDecision *decision, guint index)
{
    return &g_array_index(decision->mix, WlEntry, index);
}

static inline WlTask *wl_candidate_task(const WlCandidate *candidate, guint index)
{
    return &g_array_index(candidate->tasks, WlTask, index);
}

/* The run at the seed of that place. */
static inline WlCase *wl_task_case(const WlTask *task, guint seed)
{
    return &g_array_index(task->study->cases, WlCase, seed);
}

/* How many of the task the machine runs side by side. */
static inline guint32 wl_task_copies(const WlTask *task, const WlCandidate *candidate)
{
    return MAX(candidate->nodes / task->nodes, 1);
}
