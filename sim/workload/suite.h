/* How the real benchmark suites choose sizes, repeat, time and count. docs/guides/benchmarks.md
 * gives the sources. */
#pragma once
#include "workload/benchmark.h"

typedef struct WlSuite WlSuite;

/* A suite's way with one benchmark at one size, as the settings change it. */
typedef struct {
    const WlSuite *suite;
    guint32 repetitions;    /* that the suite makes; 0 if it has no rule */
    WlTime time_limit;      /* to which it cuts them; 0 if it has none */
    gboolean barrier;       /* before each operation */
    guint32 first_barriers; /* before a loop of operations */
    gboolean rotates;
    guint32 root;
    gboolean loops; /* no operation starts as the one before did, so their number matters */
    gboolean warms_up;
    WlBytes bytes;        /* the size, as the suite rounds it */
    WlBytes block;        /* a collective's `amount` */
    guint32 short_blocks; /* the last so many ranks' are a float shorter */
    WlBytes reply;        /* that closes a window; 0 for none */
} WlMethod;

/* One of a suite's own figures, named as its field. */
typedef struct {
    const char *name; /* NULL ends a list */
    double value;
} WlSuiteFigure;

#define WL_MOST_FIGURES 4
#define WL_FLOAT_BYTES 4 /* of what reductions add */

/* With no name, the default. */
const WlSuite *wl_suite_find(const char *name, GError **error);
const char *wl_suite_name(const WlSuite *suite);

/* The only library that the real suite runs on; NULL for any MPI. */
const char *wl_suite_library(const WlSuite *suite);

/* The sizes that run when none are given: doublings from *low to *high, after 0 if it returns TRUE.
 * Here and below, a benchmark that the suite lacks follows OSU. */
gboolean wl_suite_sizes(const WlSuite *suite, const WlBenchmark *benchmark, WlBytes *low,
                        WlBytes *high);

WlMethod wl_suite_method(const WlSuite *suite, const WlBenchmark *benchmark,
                         const WlTimingSettings *timing, guint32 ranks, WlBytes bytes);

/* The repetitions that fit the time limit, if the slowest rank takes so long for each. */
guint32 wl_method_repetitions(const WlMethod *method, double slowest);

/* Fills a zeroed list, from an operation's mean time and its time on the slowest rank. */
void wl_method_figures(const WlMethod *method, const WlBenchmark *benchmark, guint32 ranks,
                       double time, double slowest, WlSuiteFigure figures[WL_MOST_FIGURES]);
