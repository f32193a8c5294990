#include "workload/suite.h"

#include <math.h>

#include "base/suggest.h"

#define MEBIBYTE ((WlBytes)1 << 20)
#define BIT(index) (1U << (index))
#define ALL_BUT_SCANS ((BIT(WL_COLLECTIVES) - 1) & ~BIT(WL_SCAN) & ~BIT(WL_EXSCAN))
#define BLOCKS_OF_NCCL                                                                             \
    (BIT(WL_GATHER) | BIT(WL_SCATTER) | BIT(WL_ALLGATHER) | BIT(WL_ALLTOALL) |                     \
     BIT(WL_REDUCE_SCATTER))

enum { OSU_LARGEST_SMALL = 8192, NCCL_ALIGNMENT = 16 };

typedef enum { OSU, IMB, NCCL, VERBS } Family;

struct WlSuite {
    const char *name;
    Family family;
    guint32 shapes, collectives; /* a bit for each that it has */
    gboolean has_nonblocking;
    gboolean barrier, rotates;
    gboolean warms_up; /* at each size */
    gboolean counts_mebibytes;
    const char *library;
};

static const WlSuite SUITES[] = {
    {"osu", OSU, G_MAXUINT32, G_MAXUINT32, .has_nonblocking = TRUE, .barrier = TRUE,
     .warms_up = TRUE},
    {"imb", IMB, BIT(WL_PING_PONG) | BIT(WL_WINDOW) | BIT(WL_WINDOW_BOTH_WAYS), ALL_BUT_SCANS,
     .has_nonblocking = TRUE, .barrier = TRUE},
    {"imb-3", IMB, BIT(WL_PING_PONG), ALL_BUT_SCANS, .rotates = TRUE, .counts_mebibytes = TRUE},
    {"nccl", NCCL, 0, BIT(WL_BCAST) | BIT(WL_REDUCE) | BIT(WL_ALLREDUCE) | BLOCKS_OF_NCCL,
     .warms_up = TRUE, .library = "nccl"},
    {"verbs", VERBS, BIT(WL_PING_PONG), 0, .library = "verbs"},
};

const WlSuite *wl_suite_find(const char *name, GError **error)
{
    int index = 0;
    return !name || WL_CHOOSE_ROW(name, SUITES, "suite", &index, error) ? &SUITES[index] : NULL;
}

const char *wl_suite_name(const WlSuite *suite)
{
    return suite->name;
}

const char *wl_suite_library(const WlSuite *suite)
{
    return suite->library;
}

static const WlSuite *suite_for(const WlSuite *suite, const WlBenchmark *benchmark)
{
    gboolean has = benchmark->shape == WL_ONE_COLLECTIVE
                       ? (suite->collectives & BIT(benchmark->collective)) &&
                             (suite->has_nonblocking || !benchmark->overlaps)
                       : (suite->shapes & BIT(benchmark->shape)) != 0;
    return has ? suite : &SUITES[0];
}

static gboolean calls_any(const WlBenchmark *benchmark, guint32 collectives)
{
    return benchmark->shape == WL_ONE_COLLECTIVE && (collectives & BIT(benchmark->collective));
}

gboolean wl_suite_sizes(const WlSuite *suite, const WlBenchmark *benchmark, WlBytes *low,
                        WlBytes *high)
{
    Family family = suite_for(suite, benchmark)->family;
    gboolean reduces =
        calls_any(benchmark, BIT(WL_REDUCE) | BIT(WL_ALLREDUCE) | BIT(WL_REDUCE_SCATTER) |
                                 BIT(WL_SCAN) | BIT(WL_EXSCAN));
    *low = reduces ? WL_FLOAT_BYTES : 1;
    *high = family == OSU && benchmark->shape == WL_ONE_COLLECTIVE ? MEBIBYTE : 4 * MEBIBYTE;
    if (wl_benchmark_calls(benchmark, WL_BARRIER)) {
        *low = *high = 0;
    } else if (wl_benchmark_loads_fabric(benchmark)) {
        *low = *high = benchmark->shape == WL_GPCNET ? 4096 : 1024;
    } else if (benchmark->pattern) {
        *low = *high = benchmark->pattern->usual_size;
    } else if (benchmark->shape == WL_REMOTE_READ) {
        *low = 4;
        *high = 64;
    } else if (family == NCCL || family == VERBS) {
        *low = *high = family == NCCL ? 32 * MEBIBYTE : 4096;
    }
    return family == IMB && *high > 0;
}

static guint32 repetitions(Family family, const WlBenchmark *benchmark, WlBytes bytes)
{
    gboolean is_small = bytes <= OSU_LARGEST_SMALL;
    switch (family) {
    case IMB:
        return (guint32)CLAMP(40 * MEBIBYTE / MAX(bytes, 1), 1, 1000);
    case NCCL:
        return 20;
    case VERBS:
        return 1000;
    default:
        if (benchmark->shape == WL_PING_PONG)
            return is_small ? 10000 : 1000;
        if (wl_benchmark_has_window(benchmark))
            return is_small ? 100 : 20;
        return benchmark->shape == WL_REMOTE_READ ? 0 : is_small ? 1000 : 100;
    }
}

/* nccl-tests give the size of all blocks together. The others do so only for reduce_scatter. */
static void divide_size(WlMethod *method, const WlBenchmark *benchmark, guint32 ranks)
{
    if (method->suite->family == NCCL && calls_any(benchmark, BLOCKS_OF_NCCL)) {
        method->block = method->bytes / ranks / NCCL_ALIGNMENT * NCCL_ALIGNMENT;
        method->bytes = method->block * ranks;
    } else if (wl_benchmark_calls(benchmark, WL_REDUCE_SCATTER)) {
        WlBytes floats = (method->bytes + WL_FLOAT_BYTES - 1) / WL_FLOAT_BYTES;
        method->block = (floats + ranks - 1) / ranks * WL_FLOAT_BYTES;
        method->short_blocks = (guint32)((ranks - floats % ranks) % ranks);
    }
}

static gboolean chosen(int setting, gboolean usual)
{
    return setting == WL_AS_THE_SUITE ? usual : setting == WL_YES;
}

WlMethod wl_suite_method(const WlSuite *suite, const WlBenchmark *benchmark,
                         const WlTimingSettings *timing, guint32 ranks, WlBytes bytes)
{
    suite = suite_for(suite, benchmark);
    gboolean is_imb = suite->family == IMB;
    gboolean paces_itself = wl_benchmark_paces_itself(benchmark);
    WlMethod method = {
        .suite = suite,
        .repetitions = repetitions(suite->family, benchmark, bytes),
        .time_limit = is_imb ? 10 * WL_SECOND : 0,
        .barrier = !paces_itself && chosen(timing->barrier, suite->barrier),
        .first_barriers = is_imb ? 2 : 1,
        .rotates = wl_benchmark_has_root(benchmark) && chosen(timing->rotation, suite->rotates),
        .root = timing->root,
        .bytes = bytes,
        .block = bytes,
        .reply = is_imb                          ? 1
                 : benchmark->shape == WL_WINDOW ? 4
                                                 : 0,
    };
    /* Pairs that drifted apart would each have the node's links to themselves. */
    method.barrier |= wl_benchmark_has_window(benchmark) && ranks > 2;
    method.loops = !paces_itself && (!method.barrier || method.rotates);
    /* A few iterations stand for the suite's many, among which its first counts for little. */
    method.warms_up = chosen(timing->warm_up,
                             method.loops ? suite->warms_up : benchmark->shape != WL_REMOTE_READ);
    divide_size(&method, benchmark, ranks);
    return method;
}

guint32 wl_method_repetitions(const WlMethod *method, double slowest)
{
    if (!method->time_limit || slowest <= 0)
        return method->repetitions;
    return (guint32)fmin(method->repetitions, 1 + (double)method->time_limit / slowest);
}

/* What each link of a ring carries, as a share of the size. */
static double bus_factor(const WlBenchmark *benchmark, guint32 ranks)
{
    double others = (ranks - 1.0) / ranks;
    return benchmark->collective == WL_ALLREDUCE  ? 2 * others
           : calls_any(benchmark, BLOCKS_OF_NCCL) ? others
                                                  : 1;
}

static void add_imb_figures(const WlMethod *method, const WlBenchmark *benchmark, guint32 ranks,
                            double slowest, WlSuiteFigure *figures)
{
    double at_once = benchmark->shape == WL_WINDOW_BOTH_WAYS ? ranks
                     : benchmark->shape == WL_WINDOW         ? ranks / 2.0
                                                             : 1;
    double messages = at_once * (double)WL_SECOND / slowest;
    double bytes = messages * (double)method->bytes;
    figures[0] = method->suite->counts_mebibytes ? (WlSuiteFigure){"imb_MiBps", bytes / MEBIBYTE}
                                                 : (WlSuiteFigure){"imb_MBps", bytes / 1e6};
    if (wl_benchmark_has_window(benchmark))
        figures[1] = (WlSuiteFigure){"imb_messages_per_s", messages};
}

void wl_method_figures(const WlMethod *method, const WlBenchmark *benchmark, guint32 ranks,
                       double time, double slowest, WlSuiteFigure figures[WL_MOST_FIGURES])
{
    double rate = (double)method->bytes * (double)WL_SECOND / time;
    if (method->suite->family == IMB && wl_benchmark_is_paired(benchmark)) {
        add_imb_figures(method, benchmark, ranks, slowest, figures);
    } else if (method->suite->family == NCCL) {
        figures[0] = (WlSuiteFigure){"algbw_GBps", rate / 1e9};
        figures[1] = (WlSuiteFigure){"busbw_GBps", rate / 1e9 * bus_factor(benchmark, ranks)};
    } else if (method->suite->family == VERBS) {
        figures[0] = (WlSuiteFigure){"usec_per_iter", wl_microseconds(2 * time)};
        figures[1] = (WlSuiteFigure){"verbs_Mbitps", 8 * rate / 1e6};
    }
}
