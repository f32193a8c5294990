/* The improvements whose worth a sensitivity study measures. Each is a change of settings, which
 * are chosen by their group and their unit, so that a new delay or rate is included by itself. */
#pragma once
#include "study/simulate.h"

typedef enum {
    WL_LEVER_LATENCY,
    WL_LEVER_OVERHEAD,
    WL_LEVER_LINK,
    WL_LEVER_PCIE,
    WL_LEVER_CPU,
    WL_LEVER_ACCELERATOR,
    WL_LEVER_PERFECT, /* no part that can be bought, but the bound for them all */
    WL_LEVERS
} WlLever;

const char *wl_lever_key(WlLever lever);  /* "half_latency" */
const char *wl_lever_name(WlLever lever); /* "halving the latency" */

/* Whether the run's machine has such a part. */
gboolean wl_lever_applies(WlLever lever, const WlRun *run);

/* Each of these gives the run a changed machine. A new system is added to `systems`, which owns it.
 */
gboolean wl_run_pull_lever(WlRun *run, WlLever lever, GPtrArray *systems, GError **error);

/* Adds to the time in which every packet between nodes arrives. */
gboolean wl_run_add_latency(WlRun *run, double picoseconds, GPtrArray *systems, GError **error);

/* `values` are WlConfig, named by their keys. */
gboolean wl_run_change(WlRun *run, const GPtrArray *values, GPtrArray *systems, GError **error);
