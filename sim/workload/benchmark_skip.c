/* Skips iterations that are known in advance. Under a load, a short operation repeats exactly
 * thousands of times between two thefts. Once every rank's iteration has repeated undisturbed, all
 * sleep through as many as end before any core's next theft, and those are counted as made. */
#include "workload/benchmark_state.h"

enum {
    CALM_ENOUGH = 2, /* iterations in a row that were like the one before */
    MARGIN = 2,      /* iterations: the one that some ranks are still in, and one to spare */
    FEWEST_SKIPPED = 4,
    MOST_SKIPPED = 1 << 20,
};

struct WlRhythm {
    WlCore core;  /* at the end of its last iteration */
    WlTime cycle; /* from the end of the one before */
    WlCpuTimes at_begin;
    WlCpuTotals used; /* in the timed part */
    guint32 calm;
    WlTime sleep; /* that it owes before its next iteration */
};

WlRhythm *wl_rhythms_new(guint32 ranks)
{
    return g_new0(WlRhythm, ranks);
}

void wl_benchmark_begin_rhythm(WlBenchmarkRun *run, guint32 rank, const WlCore *core)
{
    run->rhythms[rank].at_begin = core->times;
}

void wl_benchmark_note_rhythm(WlBenchmarkRun *run, guint32 rank, const WlCore *core)
{
    WlRhythm *rhythm = &run->rhythms[rank];
    WlTime cycle = core->clock - rhythm->core.clock;
    gboolean repeats = run->ranks[rank].steady && cycle == rhythm->cycle &&
                       core->times.stolen == rhythm->core.times.stolen;
    rhythm->calm = repeats ? rhythm->calm + 1 : 0;
    rhythm->cycle = cycle;
    rhythm->core = *core;
    rhythm->used = (WlCpuTotals){0};
    wl_cpu_totals_add(&rhythm->used, &rhythm->at_begin, &core->times);
}

static gboolean stays_calm(const WlCore *core, WlTime cycle, guint32 iterations)
{
    WlTime span = wl_time_round((double)cycle * (iterations + MARGIN));
    return span < WL_TIME_LIMIT - core->clock &&
           (!core->load || wl_thieves_own_time(core->load, core->stream, core->clock + span) ==
                               core->clock + span - core->lost);
}

/* The most iterations, up to `most`, that fit before the core's next theft; 0 if too few do. */
static guint32 calm_iterations(const WlRhythm *rhythm, guint32 most)
{
    if (!stays_calm(&rhythm->core, rhythm->cycle, FEWEST_SKIPPED))
        return 0;
    guint32 fit = FEWEST_SKIPPED;
    for (guint32 beyond = most + 1; beyond - fit > 1;) {
        guint32 tried = MIN(4 * fit, fit + (beyond - fit) / 2);
        *(stays_calm(&rhythm->core, rhythm->cycle, tried) ? &fit : &beyond) = tried;
    }
    return fit;
}

static void add_totals(WlCpuTotals *totals, const WlCpuTotals *each, guint32 count)
{
    totals->compute += each->compute * count;
    totals->overhead += each->overhead * count;
    totals->kernel += each->kernel * count;
    totals->wait += each->wait * count;
    totals->asleep += each->asleep * count;
}

static void count_as_made(WlBenchmarkRun *run, guint32 count)
{
    gboolean is_paired = wl_benchmark_is_paired(&run->plan.benchmark);
    double sum = 0;
    for (guint32 index = 0; index < run->plan.ranks; index++) {
        WlBenchmarkRank *rank = &run->ranks[index];
        WlRhythm *rhythm = &run->rhythms[index];
        gboolean is_timed = wl_benchmark_times_rank(run, index);
        rank->elapsed += rank->last_duration * count;
        if (is_timed || !wl_benchmark_is_lopsided(&run->plan.benchmark))
            add_totals(&run->spent_in_skipped, &rhythm->used, count);
        if (is_timed && is_paired)
            wl_histogram_add_many(run->durations, rank->last_duration, count);
        sum += is_timed ? (double)rank->last_duration : 0;
        rhythm->sleep = rhythm->cycle * count;
    }
    if (!is_paired)
        wl_histogram_add_many(run->durations, wl_time_round(sum / run->timed_ranks), count);
    wl_batches_add_many(&run->batches, sum / run->timed_ranks, count);
    run->spans += (double)run->last_span * count;
    run->skipped += count;
}

void wl_benchmark_skip_ahead(WlBenchmarkRun *run)
{
    guint32 count = run->skipped < G_MAXINT32 ? MOST_SKIPPED : 0;
    for (const WlRhythm *each = run->rhythms; count && each < run->rhythms + run->plan.ranks;
         each++)
        if (each->calm < CALM_ENOUGH ||
            run->ranks[each - run->rhythms].iteration + 1 < run->allowed || each->sleep ||
            !each->cycle || each->cycle != run->rhythms->cycle)
            return;
    for (guint32 rank = 0; count && rank < run->plan.ranks; rank++)
        count = calm_iterations(&run->rhythms[rank], count);
    if (count)
        count_as_made(run, count);
}

WlTime wl_benchmark_take_sleep(WlBenchmarkRun *run, guint32 rank)
{
    WlTime sleep = run->rhythms[rank].sleep;
    run->rhythms[rank].sleep = 0;
    return sleep;
}
