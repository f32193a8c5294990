#include "study/decide/stages.h"

typedef struct {
    const WlStudy *study;
    guint index;
} Place;

WlTrials *wl_trials_new(void)
{
    WlTrials *trials = g_new0(WlTrials, 1);
    trials->systems = g_ptr_array_new_with_free_func((GDestroyNotify)wl_system_free);
    trials->studies = g_ptr_array_new_with_free_func((GDestroyNotify)wl_study_free);
    trials->by_task = g_hash_table_new(NULL, NULL);
    trials->places = g_array_new(FALSE, FALSE, sizeof(Place));
    return trials;
}

void wl_trials_free(WlTrials *trials)
{
    g_array_unref(trials->places);
    g_hash_table_unref(trials->by_task);
    g_ptr_array_unref(trials->studies);
    g_ptr_array_unref(trials->systems);
    g_free(trials);
}

WlRun *wl_trials_add(WlTrials *trials, const WlTask *task)
{
    WlStudy *study = g_hash_table_lookup(trials->by_task, task);
    if (!study) {
        study = wl_study_new_empty(task->request);
        study->label = task->study->label;
        g_ptr_array_add(trials->studies, study);
        g_hash_table_insert(trials->by_task, (void *)task, study);
    }
    WlCase copy = *wl_task_case(task, 0);
    copy.result = NULL;
    Place place = {study, study->cases->len};
    g_array_append_val(trials->places, place);
    return &g_array_index(g_array_append_val(study->cases, copy), WlCase, place.index).run;
}

gboolean wl_trials_run(WlTrials *trials, const GPtrArray *studies, WlRunner *runner, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (studies)
        g_ptr_array_extend(all, (GPtrArray *)studies, NULL, NULL);
    g_ptr_array_extend(all, trials->studies, NULL, NULL);
    gboolean fine = wl_runner_run(runner, all, error);
    runner->failed_study = NULL;
    return fine;
}

static const GError *first_failure(const WlStudy *study)
{
    for (guint i = 0; study && i < study->cases->len; i++)
        if (g_array_index(study->cases, WlCase, i).failure)
            return g_array_index(study->cases, WlCase, i).failure;
    return NULL;
}

const GError *wl_trials_failure(const WlTrials *trials, const WlCandidate *candidate)
{
    const GError *failure = NULL;
    for (guint i = 0; !failure && i < candidate->tasks->len; i++) {
        const WlTask *task = wl_candidate_task(candidate, i);
        failure = first_failure(task->study);
        if (!failure)
            failure = first_failure(g_hash_table_lookup(trials->by_task, task));
    }
    return failure;
}

double wl_case_time(const WlCase *one)
{
    const WlResult *result = one->result;
    return one->run.trace               ? (double)result->replay.time
           : one->run.benchmark.pattern ? result->benchmark.time_max
                                        : result->benchmark.time;
}

double wl_trials_time(const WlTrials *trials, guint number)
{
    Place place = g_array_index(trials->places, Place, number);
    return wl_case_time(&g_array_index(place.study->cases, WlCase, place.index));
}

double wl_trials_take_job(const WlTrials *trials, const WlCandidate *candidate, guint *next)
{
    double time = 0;
    for (guint i = 0; i < candidate->tasks->len; i++)
        time += wl_candidate_task(candidate, i)->turns * wl_trials_time(trials, (*next)++);
    return time;
}
