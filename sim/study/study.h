/* A request turned into runs: one for every combination of its options.
 *
 * From slowest to fastest, the rows step through systems, libraries, progress modes, memories,
 * paths, swept settings, nodes, ranks a node, placements, models, algorithms, seeds, loads, and
 * sizes or traces, each in the order given. */
#pragma once
#include "study/request.h"
#include "study/simulate.h"

typedef struct {
    WlRun run;
    const char *system_name; /* as given */
    const char *load_name;
    const GPtrArray *varied; /* WlConfig, named by its key */
    WlResult *result;        /* once it has run */
    const GArray *limits;    /* WlLimit: the jobs that its variables rule out */
    GError *failure;         /* in place of a result; see study/runner.h */
} WlCase;

typedef struct {
    const WlRequest *request;
    GPtrArray *traces; /* WlWorkload; none for a benchmark */
    GArray *cases;     /* WlCase */
    GPtrArray *warnings;
    GPtrArray *systems;       /* that the cases borrow */
    GPtrArray *loads;         /* likewise: WlLoad, whose lists the cases' copies share */
    GPtrArray *combinations;  /* likewise */
    GPtrArray *limits;        /* likewise */
    GArray *seatings;         /* likewise */
    const char *part, *label; /* in a scenario; either may be NULL */
} WlStudy;

/* Reads every file that the request names, and checks every run. Borrows the request. */
WlStudy *wl_study_new(const WlRequest *request, GError **error);

/* The same, but it borrows `trace`, unless that is NULL, in place of reading the request's one. */
WlStudy *wl_study_new_with_trace(const WlRequest *request, WlWorkload *trace, GError **error);

/* A study of no runs, for a caller that makes its cases. */
WlStudy *wl_study_new_empty(const WlRequest *request);

void wl_study_free(WlStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlStudy, wl_study_free)

/* Called on a thread of its own a few times a second, with how many runs are done, in fractions. */
typedef void (*WlStudyWatcher)(void *context, double done, guint total);

/* Makes the runs on that many threads. The results, and the error if one fails, do not depend on
 * how many. `watcher` may be NULL. */
gboolean wl_study_run(WlStudy *study, guint threads, WlStudyWatcher watcher, void *context,
                      GError **error);

/* Puts the study's part and label, if it has them, before an error that is set. Returns FALSE. */
gboolean wl_study_blame(const WlStudy *study, GError **error);

/* Drops the cases that have no result: those that failed, and those of other shards. */
void wl_study_keep_finished(WlStudy *study);

/* Loads a system or a load by name or path, or from a scenario's group, and warns if a user's file
 * hides a bundled one. */
WlSettings *wl_study_load_settings(const WlSettingTable *table, const WlConfig *name,
                                   GPtrArray *warnings, GError **error);

/* Reads a trace that the request names, and cuts it to the request's window. */
WlWorkload *wl_study_read_trace(const WlRequest *request, const WlConfig *given, GError **error);
