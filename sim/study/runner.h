/* Makes the runs of studies: on threads, saving each as it ends, and taking up those that were
 * saved before. A command may ask for several rounds, each planned from the last one's results. */
#pragma once
#include "study/journal.h"
#include "study/study.h"

/* A round that is about to begin. */
typedef struct {
    guint runs;       /* in all shards */
    guint own, saved; /* this shard's, and how many of those need not be made */
    /* If the runner has shards: */
    WlDigest identity;    /* the same only for the same runs in the same order */
    const guint *unsaved; /* for each shard, those of this shard's runs that it has yet to make */
} WlRound;

typedef struct {
    guint threads;
    WlStudyWatcher watcher;                                            /* may be NULL */
    gboolean (*begin)(void *context, const WlRound *round, GError **); /* likewise; may refuse */
    void *context;                                                     /* of both */
    WlJournal *journal;                                                /* NULL to save nothing */
    gboolean is_scratch; /* the journal is a courtesy: a study goes on if it cannot be written */
    guint shard, shards; /* from 1; shard 0 is all of them */
    gboolean stops_at_failure;

    /* Of the first run that failed, in any round. wl_runner_clear() frees it. */
    GError *failure;
    const WlStudy *failed_study;
    guint failures;
    gint cannot_save; /* atomic */
} WlRunner;

void wl_runner_clear(WlRunner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlRunner, wl_runner_clear)

/* One round, of an array of WlStudy. After TRUE, every case has a `result` or else a `failure`,
 * and neither depends on the threads, the shards or what was saved. A runner that makes one shard
 * makes its share, and then stops the command: see wl_runner_stop(). */
gboolean wl_runner_run(WlRunner *runner, const GPtrArray *studies, GError **error);

/* As wl_study_run(), for an array of WlStudy whose runs share the threads. On a failure, *failed is
 * the index of the study at fault. */
gboolean wl_studies_run(const GPtrArray *studies, guint threads, WlStudyWatcher watcher,
                        void *context, guint *failed, GError **error);

/* Sets an error that is no fault, and whose exit status is 0: the command is to go no further.
 * Returns FALSE. */
gboolean wl_runner_stop(GError **error);
gboolean wl_runner_has_stopped(const GError *error);
