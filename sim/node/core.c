#include "node/core.h"

/* Schedulers of different cores drift apart, so no pair of ranks keeps a lucky or unlucky phase.
 * The number of rounds for which a phase lasts is an estimate. */
enum { STEADY_ROUNDS = 4 };

void wl_cpu_totals_add(WlCpuTotals *totals, const WlCpuTimes *from, const WlCpuTimes *to)
{
    totals->compute += (double)(to->compute - from->compute);
    totals->overhead += (double)(to->overhead - from->overhead);
    totals->kernel += (double)(to->kernel - from->kernel);
    totals->wait += (double)(to->wait - from->wait);
    totals->asleep += (double)(to->asleep - from->asleep);
    totals->stolen += (double)(to->stolen - from->stolen);
}

WlCpuTotals wl_cpu_totals_over(const WlCpuTotals *totals, double divisor)
{
    return (WlCpuTotals){totals->compute / divisor, totals->overhead / divisor,
                         totals->kernel / divisor,  totals->wait / divisor,
                         totals->asleep / divisor,  totals->stolen / divisor};
}

void wl_core_init(WlCore *core, const WlThieves *load, guint64 stream)
{
    *core = (WlCore){.load = load->count ? load : NULL, .stream = stream};
    core->lost = -wl_thieves_own_time(load, stream, 0);
    core->clear_until = core->load ? 0 : WL_TIME_LIMIT;
}

WlThief wl_core_rotation(double threads, guint32 place, WlTime slice, WlTime context_switch)
{
    WlTime turn = slice + context_switch;
    WlTime round = wl_time_round(threads * (double)turn);
    return (WlThief){
        .period = round, .duration = round - slice, .steady = STEADY_ROUNDS, .phase = place * turn};
}

WlThieves wl_core_thieves(const WlLoad *load)
{
    WlThieves thieves = load->noise;
    if (load->competitors)
        thieves.each[thieves.count++] = wl_core_rotation(load->competitors + load->last_turn, 0,
                                                         load->time_slice, load->context_switch);
    return thieves;
}

/* Whatever was not `used` was stolen. */
static void move(WlCore *core, WlTime clock, WlTime own, WlTime used, WlTime *bucket)
{
    *bucket += used;
    core->times.stolen += clock - core->clock - used;
    core->clock = clock;
    core->lost = clock - own;
}

static WlTime own_now(const WlCore *core)
{
    return core->clock - core->lost;
}

static WlTime own_at(const WlCore *core, WlTime time)
{
    return time <= core->clear_until || !core->load
               ? time - core->lost
               : wl_thieves_own_time(core->load, core->stream, time);
}

/* The absences that fall within a run of that length. */
static WlTime take_turns(WlCore *core, WlTime duration)
{
    const WlPace *pace = core->pace;
    WlTime left = 0;
    if (core->in_turn >= pace->slice) {
        left = pace->slice + pace->absence - core->in_turn;
        core->in_turn = 0;
    }
    gint64 turns = (core->in_turn + duration - 1) / pace->slice;
    core->in_turn += duration - turns * pace->slice;
    return wl_time_add(left, wl_time_round((double)turns * (double)pace->absence));
}

void wl_core_run(WlCore *core, WlTime duration, WlTime *bucket)
{
    if (duration == 0 || core->clock >= WL_TIME_LIMIT)
        return;
    WlTime absent = wl_core_has_rivals(core) ? take_turns(core, duration) : 0;
    WlTime own = wl_time_add(own_now(core), wl_time_add(duration, absent));
    WlTime clock = own;
    if (own < WL_TIME_LIMIT && own - own_now(core) <= core->clear_until - core->clock) {
        clock += core->lost;
    } else if (core->load) {
        WlTime clear = 0;
        clock = wl_thieves_wall_time_and_clear(core->load, core->stream, own, &clear);
        core->clear_until = clock + clear;
    }
    move(core, clock, own, MIN(duration, clock - core->clock), bucket);
}

/* How much of the first `time` of its turns a thread runs. */
static WlTime running(const WlPace *pace, WlTime time)
{
    WlTime round = pace->slice + pace->absence;
    return time / round * pace->slice + MIN(time % round, pace->slice);
}

WlTime wl_core_run_until(WlCore *core, WlTime until, WlTime *bucket)
{
    if (until <= core->clock)
        return 0;
    WlTime own = own_at(core, until);
    WlTime used = own - own_now(core);
    if (wl_core_has_rivals(core)) {
        WlTime end = core->in_turn + used;
        used = running(core->pace, end) - running(core->pace, core->in_turn);
        core->in_turn = end % (core->pace->slice + core->pace->absence);
    }
    move(core, until, own, used, bucket);
    return used;
}

void wl_core_pass_loaded(WlCore *core, WlTime until, WlTime *bucket)
{
    WlTime own = own_at(core, until);
    move(core, until, own, own - own_now(core), bucket);
}

void wl_core_sleep_until(WlCore *core, WlTime until)
{
    WlTime before = core->times.wait;
    wl_core_wait_until(core, until);
    WlTime slept = core->times.wait - before;
    core->times.asleep += slept;
    if (wl_core_has_rivals(core) && slept) {
        WlTime earned =
            wl_time_round((double)slept * (double)core->pace->slice / (double)core->pace->absence);
        core->in_turn = MAX(0, MIN(core->in_turn, core->pace->slice) - earned);
    }
}
