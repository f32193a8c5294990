/* A scenario: one study kept in a file, or a story told with several.
 *
 *   scenario   text, options
 *     part       heading, text, options; one table and its plots
 *       case       label, options, measurements; one study
 *
 * Options are inherited downwards, and the command line's lie over them all. A scenario without
 * `parts` is its own one part, and a part without `cases` its own one case. All text is borrowed
 * from `root`. */
#pragma once
#include "study/scenario/measured.h"

#define WL_CHART_FIELDS 6

typedef struct {
    const char *x;                      /* an input, "case" for bars, or NULL to suit the rows */
    const char *y[WL_CHART_FIELDS + 1]; /* fields of one unit, and then NULL */
    const char *title;                  /* or NULL */
} WlChart;

typedef struct {
    const char *label; /* NULL for a part's own */
    const WlConfig *source;
    WlRequest *request;
    GArray *measured; /* WlMeasured */
    GPtrArray *hosts; /* for wl_series_study(), or NULL */
    WlStudy *study;   /* once planned */
} WlScenarioCase;

typedef struct {
    const char *name, *heading;   /* NULL for a scenario's own */
    const WlConfig *text, *after; /* paragraphs, or NULL */
    const WlConfig *source;
    GPtrArray *columns;       /* keys; none for the usual ones */
    GArray *charts;           /* WlChart */
    const char *ratio;        /* the field to divide by the first case's, or NULL */
    const char *side_by_side; /* "case", or an input, whose values each get columns; or NULL */
    GPtrArray *cases;         /* WlScenarioCase */
} WlScenarioPart;

typedef struct {
    WlConfig *root;
    const char *description;
    const WlConfig *text, *after;
    gboolean is_story;    /* it holds more than options */
    gboolean is_changed;  /* by the command line */
    GPtrArray *parts;     /* WlScenarioPart */
    GPtrArray *warnings;  /* its studies' too */
    WlRequest *overrides; /* of the files that have `root` as their base */

    /* These two kinds have no parts, and another module reads the rest of `root`. */
    const WlConfig *command; /* such as explain = "latency": its name and operands; or NULL */
    gboolean is_decision;
    WlRequest *options; /* the root's own; for those two kinds, with the overrides */
} WlScenario;

/* Reads a scenario, bundled or from a file. */
WlScenario *wl_scenario_load(const char *name, GError **error);
void wl_scenario_free(WlScenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlScenario, wl_scenario_free)

/* Whether its command's operands are measurement files, and not benchmarks. */
gboolean wl_scenario_reads_files(const WlScenario *scenario);

/* Those operands. Files are named from the working directory. */
GStrv wl_scenario_operands(const WlScenario *scenario);

/* Keeps the parts that the command line's options ask for, lays those options over each case, and
 * checks every run. Measurements that no longer describe their runs are dropped. */
gboolean wl_scenario_plan(WlScenario *scenario, const WlRequest *given, GError **error);

/* Makes the runs of all cases, as wl_study_run() does. */
gboolean wl_scenario_run(WlScenario *scenario, guint threads, WlStudyWatcher watcher, void *context,
                         GError **error);

void wl_scenario_case_free(WlScenarioCase *one);

/* The studies of its cases, once planned, in an array that borrows them. */
GPtrArray *wl_scenario_studies(const WlScenario *scenario);

/* After a runner has had those: takes their warnings, and drops the cases whose studies are left
 * with no runs, and the parts that are left with no cases. */
void wl_scenario_conclude(WlScenario *scenario);

/* Finds the faults that `run` would find before it starts. */
gboolean wl_scenario_check(const char *name, GPtrArray *warnings, GError **error);
