/* A system's LogGP parameters (Alexandrov et al. 1995), measured on the simulator as they would be
 * on a machine:
 *
 *   o   the CPU time of sending or receiving a small message: the mean of the two, in a ping-pong
 *   L   half that ping-pong, less 2 o
 *   g   the time that one more small message adds to a stream
 *   G   the time that one more byte in each message adds to a stream of large ones */
#include "study/explain/explain.h"

enum { SMALL = 8, SMALL_WINDOW = 256, LARGE = 2 << 20, LARGE_WINDOW = 64 };

static gboolean measure(WlRun run, const char *name, WlBytes bytes, guint32 window,
                        WlBenchmarkResult *figures, GError **error)
{
    g_autoptr(WlSettings) usual = wl_settings_new(wl_timing_table());
    if (!wl_benchmark_find(name, &run.benchmark, error) ||
        !wl_timing_read(&run.timing, &run.benchmark, TRUE, usual, error))
        return FALSE;
    run.bytes = bytes;
    run.timing.window = window;
    g_autoptr(WlResult) result = wl_simulate(&run, NULL, error);
    if (result)
        *figures = result->benchmark;
    return result != NULL;
}

gboolean wl_effective_measure(const WlRun *run, gboolean in_one_node, WlEffective *effective,
                              GError **error)
{
    WlSystem spinning = *run->system;
    spinning.mpi.progress = (WlProgress){.text = "spin", .mode = WL_PROGRESS_SPIN};
    WlRun pair = {
        .system = &spinning,
        .model = run->model,
        .seed = run->seed,
        .suite = wl_suite_find("osu", NULL),
        .iterations = 1,
        .nodes = in_one_node ? 1 : 2,
        .ppn = in_one_node ? 2 : 1,
    };
    WlBenchmarkResult ping;
    WlBenchmarkResult small[2];
    WlBenchmarkResult large[2];
    if (!measure(pair, "latency", SMALL, 1, &ping, error))
        return FALSE;
    for (guint32 i = 0; i < 2; i++)
        if (!measure(pair, "bandwidth", SMALL, SMALL_WINDOW << i, &small[i], error) ||
            !measure(pair, "bandwidth", (WlBytes)LARGE << i, LARGE_WINDOW, &large[i], error))
            return FALSE;
    effective->o = ping.cpu.overhead;
    effective->L = ping.time - 2 * effective->o;
    effective->g = 2 * small[1].time - small[0].time;
    effective->G = (large[1].time - large[0].time) / LARGE;
    return TRUE;
}
