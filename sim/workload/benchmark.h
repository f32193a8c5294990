/* The benchmarks, by name: workloads that are generated. benchmark_run.h runs one.
 *
 * Point-to-point benchmarks pair each rank of the first half with one of the second. */
#pragma once
#include "workload/pattern.h"
#include "workload/timing.h"

/* Those before WL_INCAST run in pairs. */
typedef enum {
    WL_PING_PONG,
    WL_WINDOW,
    WL_WINDOW_BOTH_WAYS,
    WL_REMOTE_READ,
    WL_ONE_MESSAGE,
    WL_INCAST,
    WL_ONE_COLLECTIVE,
    WL_PATTERN,
    WL_OFFERED, /* see offered.h */
    WL_GPCNET
} WlBenchmarkShape;

/* Of open-loop traffic. */
typedef enum { WL_TO_ANY, WL_TO_PERMUTED, WL_TO_WORST, WL_TO_OPPOSITE, WL_TO_FIRST } WlDestinations;

struct WlBenchmark {
    const char *name;
    WlBenchmarkShape shape;
    WlCollective collective;
    const WlPattern *pattern;
    const char *description;
    gboolean overlaps;         /* it posts its operation, computes, and then waits */
    gboolean counts_messages;  /* it reports their rate */
    guint32 other_collectives; /* a bit for each that a setting puts in its operation's place */
    WlDestinations destinations;
    guint32 usual_nodes, usual_ppn; /* 0 for 2 and 1 */
};

/* Sets one of all the benchmarks, by its number. Returns FALSE past the last. */
gboolean wl_benchmark_at(gsize index, WlBenchmark *benchmark);

/* A bit for each collective that it times. */
guint32 wl_benchmark_collectives(const WlBenchmark *benchmark);

gboolean wl_benchmark_find(const char *name, WlBenchmark *benchmark, GError **error);

/* Makes `overlap` time the collective of that name, with or without its i. */
gboolean wl_benchmark_set_collective(WlBenchmark *benchmark, const char *name, GError **error);

/* Refuses a number of ranks that the benchmark cannot use. */
gboolean wl_benchmark_check(const WlBenchmark *benchmark, guint32 ranks, GError **error);

gboolean wl_benchmark_check_nodes(const WlBenchmark *benchmark, guint32 nodes, GError **error);

/* Refuses one that has no operation for an explanation or a timeline to follow. */
gboolean wl_benchmark_check_followed(const WlBenchmark *benchmark, GError **error);

gboolean wl_benchmark_has_root(const WlBenchmark *benchmark);

/* Whether its operations hold its ranks together, so that no barrier goes between them. */
gboolean wl_benchmark_paces_itself(const WlBenchmark *benchmark);

static inline gboolean wl_benchmark_is_paired(const WlBenchmark *benchmark)
{
    return benchmark->shape < WL_INCAST;
}

/* Whether it loads the whole fabric by a method of its own, and repeats no one operation. */
static inline gboolean wl_benchmark_loads_fabric(const WlBenchmark *benchmark)
{
    return benchmark->shape >= WL_OFFERED;
}

static inline gboolean wl_benchmark_has_window(const WlBenchmark *benchmark)
{
    return benchmark->shape == WL_WINDOW || benchmark->shape == WL_WINDOW_BOTH_WAYS;
}

static inline gboolean wl_benchmark_calls(const WlBenchmark *benchmark, WlCollective collective)
{
    return benchmark->shape == WL_ONE_COLLECTIVE && benchmark->collective == collective;
}
