/* The steps of a decision, in their order. For the files of this folder. */
#pragma once
#include "study/decide/decision.h"

/* entries.c. A decision without a mix, or without offers, gets one entry that changes nothing. */
gboolean wl_decision_read_entries(WlDecision *decision, const WlRequest *request,
                                  const WlConfig *file, GError **error);

/* A copy of the request with an entry's options laid over it. */
WlRequest *wl_entry_apply(const WlEntry *entry, const WlRequest *request);

/* candidates.c */
gboolean wl_decision_list_candidates(WlDecision *decision, const WlRequest *request,
                                     GError **error);

/* Whether a setting describes the work or its neighbours, and not the machine. */
gboolean wl_key_changes_the_job(const char *key);

/* tasks.c */
gboolean wl_decision_plan_tasks(WlDecision *decision, GError **error);

/* purchase.c. Sizes each machine, moves its tasks onto it, and prices it. */
gboolean wl_decision_buy_machines(WlDecision *decision, GError **error);

/* Whether they list the same parts, with the same sums. */
gboolean wl_bills_match(const WlBill *one, const WlBill *other);

/* quotes.c. Puts the offers' quotes, and the request's, in the place of the bills' sums. */
gboolean wl_decision_apply_quotes(WlDecision *decision, const WlRequest *request,
                                  const WlConfig *file, GError **error);

/* remarks.c. Renews the tasks' warnings in the decision's list. */
void wl_decision_gather_warnings(WlDecision *decision);

/* trials.c: runs that differ from a task's own, which are made together. */
typedef struct {
    GPtrArray *systems; /* that the runs borrow */
    GPtrArray *studies;
    GHashTable *by_task; /* those studies */
    GArray *places;      /* of each trial in them */
} WlTrials;

WlTrials *wl_trials_new(void);
void wl_trials_free(WlTrials *trials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTrials, wl_trials_free)

/* Adds a copy of the task's run at its first seed, to be changed before the next is added. Trials
 * are numbered from 0. */
WlRun *wl_trials_add(WlTrials *trials, const WlTask *task);

/* `studies` holds WlStudy, and may be NULL; they share the round. */
gboolean wl_trials_run(WlTrials *trials, const GPtrArray *studies, WlRunner *runner,
                       GError **error);

/* Of the first run or trial of the candidate's that failed, or NULL. */
const GError *wl_trials_failure(const WlTrials *trials, const WlCandidate *candidate);

/* An application's step ends with its slowest rank, as a replay does. */
double wl_case_time(const WlCase *one);
double wl_trials_time(const WlTrials *trials, guint number);

/* The time of a job whose tasks are the trials from *next on, which it moves past them. */
double wl_trials_take_job(const WlTrials *trials, const WlCandidate *candidate, guint *next);

/* Each pair adds a candidate's trials, and later takes their times in the same order. */
gboolean wl_uncertainty_ask(const WlCandidate *candidate, WlTrials *trials, GError **error);
void wl_uncertainty_take(WlCandidate *candidate, const WlTrials *trials, guint *next);

gboolean wl_sensitivity_ask(const WlCandidate *candidate, WlTrials *trials, GError **error);
void wl_sensitivity_take(WlCandidate *candidate, const WlTrials *trials, guint *next);

/* uncertainty.c. A job's time at the seed of that place. */
double wl_job_time_at_seed(const WlCandidate *candidate, guint seed);

/* As wl_candidate_spread(), for the ratio of two candidates' times. */
double wl_spread_between(const WlCandidate *one, const WlCandidate *other);

/* tolerance.c */
gboolean wl_decision_find_tolerances(WlDecision *decision, WlRunner *runner, GError **error);

/* verdict.c */
void wl_decision_judge(WlDecision *decision);
