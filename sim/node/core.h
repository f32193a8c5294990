/* One core's clock as one thread sees it, and the account of its time. Each picosecond up to the
 * clock is in exactly one of four buckets: compute, overhead, wait or stolen.
 *
 * A thread that spins never leaves the run queue, so its rivals are thieves (thieves.h), whose
 * turns follow from the wall clock. A thread that sleeps or yields has a pace instead: it loses the
 * core only after it has itself run for a whole slice. */
#pragma once
#include "node/load.h"

typedef struct {
    WlTime compute;
    WlTime overhead;
    WlTime kernel; /* a part of overhead */
    WlTime wait;
    WlTime asleep; /* a part of wait; the rest is spinning */
    WlTime stolen;
} WlCpuTimes;

/* The same, summed over ranks or iterations, or as means. */
typedef struct {
    double compute, overhead, kernel, wait, asleep, stolen;
} WlCpuTotals;

/* Adds what a core spent between two moments. */
void wl_cpu_totals_add(WlCpuTotals *totals, const WlCpuTimes *from, const WlCpuTimes *to);

WlCpuTotals wl_cpu_totals_over(const WlCpuTotals *totals, double divisor);

typedef struct {
    double slowness; /* multiplies all work */
    WlTime slice;
    WlTime absence; /* after each slice; 0 without rivals */
} WlPace;

typedef struct {
    WlTime clock;
    WlCpuTimes times;
    const WlThieves *load; /* NULL if there are none */
    const WlPace *pace;    /* NULL at the usual speed with no rivals; the caller sets it */
    guint64 stream;
    WlTime lost;        /* the clock, less wl_thieves_own_time() at the clock */
    WlTime clear_until; /* no thief takes the core from its clock to then, if that is later */
    WlTime in_turn;     /* how far it is through a slice and the absence after it */
} WlCore;

/* Borrows the thieves. `stream` sets the random phases. */
void wl_core_init(WlCore *core, const WlThieves *load, guint64 stream);

/* The load's noise, and its competitors as one more thief. */
WlThieves wl_core_thieves(const WlLoad *load);

/* The rivals of one of `threads` that spin on a core by turns. Those with the same stream and
 * another `place` never run together. */
WlThief wl_core_rotation(double threads, guint32 place, WlTime slice, WlTime context_switch);

static inline gboolean wl_core_has_rivals(const WlCore *core)
{
    return G_UNLIKELY(core->pace) && core->pace->absence;
}

/* How long that much work holds this core. */
static inline WlTime wl_core_scale(const WlCore *core, WlTime work)
{
    return G_UNLIKELY(core->pace) ? wl_time_round((double)work * core->pace->slowness) : work;
}

/* Holds the core for that long, however long it takes to get. */
void wl_core_run(WlCore *core, WlTime duration, WlTime *bucket);

/* Holds the core whenever it can until then, and returns for how long that was. */
WlTime wl_core_run_until(WlCore *core, WlTime until, WlTime *bucket);

/* For wl_core_pass(). */
void wl_core_pass_loaded(WlCore *core, WlTime until, WlTime *bucket);

/* Does that much work, which may take longer under load. `bucket` is one of core->times. */
static inline void wl_core_work(WlCore *core, WlTime work, WlTime *bucket)
{
    work = wl_core_scale(core, work);
    if (G_UNLIKELY(work > core->clear_until - core->clock || wl_core_has_rivals(core))) {
        wl_core_run(core, work, bucket);
        return;
    }
    *bucket += work;
    core->clock += work;
}

/* Lets the clock run to a time, if it is not there yet. */
static inline void wl_core_pass(WlCore *core, WlTime until, WlTime *bucket)
{
    if (until <= core->clock)
        return;
    if (G_UNLIKELY(until > core->clear_until)) {
        wl_core_pass_loaded(core, until, bucket);
        return;
    }
    *bucket += until - core->clock;
    core->clock = until;
}

static inline void wl_core_wait_until(WlCore *core, WlTime until)
{
    wl_core_pass(core, until, &core->times.wait);
}

/* Waits off the core, and so earns back its share of the slice. */
void wl_core_sleep_until(WlCore *core, WlTime until);

/* The first time, from its clock on, at which no thief has the core. */
static inline WlTime wl_core_next_turn(const WlCore *core)
{
    if (G_LIKELY(core->clock < core->clear_until) || !core->load)
        return core->clock;
    WlTime after = wl_thieves_wall_time(core->load, core->stream, core->clock - core->lost + 1);
    return after < WL_TIME_LIMIT ? after - 1 : WL_TIME_LIMIT;
}
