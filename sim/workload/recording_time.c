/* Turns recorded time into compute: the gaps between calls, less the time without a core.
 *
 * A run of fruitless polls has tight gaps (under 1 us) and gaps with work in them. If a poll that
 * succeeds ends the run, the program was spinning in the tight gaps, for as long as that network
 * made it: they are dropped, and the replay waits instead. Otherwise they are compute. Work is
 * compute either way, with tests spread through it. */
#include "workload/recording_rank.h"

enum { MOST_TESTS = 64 };

/* Interrupts make a few gaps of any long spin look like work. They are short, and a small part. */
#define LONGEST_INTERRUPT (50 * WL_MICROSECOND)
enum { SPIN_PER_INTERRUPTED = 50 };

static WlTime time_of(guint64 nanoseconds)
{
    return (WlTime)MIN(nanoseconds, (guint64)(WL_TIME_LIMIT / WL_NANOSECOND)) * WL_NANOSECOND;
}

static void compute(WlRecordedRank *rank, WlTime time, WlTime from)
{
    if (time)
        wl_rank_emit(rank, (WlOp){.kind = WL_OP_COMPUTE, .amount = time, .recorded_at = from});
    rank->recording->compute += (double)time;
}

static gboolean advance(WlRecordedRank *rank, WlTime time, GError **error)
{
    rank->clock = wl_time_add(rank->clock, time);
    return rank->clock < WL_TIME_LIMIT ||
           wl_refuse_record(error, "the run is longer than the limit of 100 days");
}

static WlTime length_of(const WlHeldPolls *polls)
{
    return wl_time_add(wl_time_add(polls->work, polls->tight),
                       wl_time_add(polls->preempted, polls->inside));
}

static gboolean is_all_spin(const WlHeldPolls *polls)
{
    return !polls->work_gaps ||
           (polls->work < (length_of(polls) - polls->preempted) / SPIN_PER_INTERRUPTED &&
            (guint64)polls->work / polls->work_gaps < (guint64)LONGEST_INTERRUPT);
}

void wl_rank_release_polls(WlRecordedRank *rank, gboolean succeeded)
{
    WlHeldPolls polls = rank->polls;
    if (!polls.calls)
        return;
    rank->polls.calls = 0;
    guint32 place = rank->place;
    rank->place = polls.place;
    WlTime work = !succeeded ? polls.work + polls.tight : is_all_spin(&polls) ? 0 : polls.work;
    guint64 gaps = !succeeded ? polls.calls - 1 : work ? polls.work_gaps : 0;
    WlTime pieces = (WlTime)MIN(gaps, MOST_TESTS - 1);
    WlTime length = length_of(&polls);
    wl_rank_emit(rank, (WlOp){.kind = WL_OP_TEST});
    for (WlTime i = 0; i < pieces; i++) {
        compute(rank, work / pieces + (i < work % pieces),
                rank->clock - length + length / pieces * i);
        wl_rank_emit(rank, (WlOp){.kind = WL_OP_TEST});
    }
    rank->place = place;
    rank->recording->spun += (double)(polls.work + polls.tight - work);
    rank->recording->worked += succeeded ? (double)work : 0;
    if (gaps > (guint64)pieces)
        rank->recording->polled +=
            (double)polls.inside * (double)(gaps - (guint64)pieces) / (double)polls.calls;
}

/* Calls, runs of polls and the end all start with the gap before them. */
static gboolean take_gap(WlRecordedRank *rank, const WlRecord *record, gboolean succeeded,
                         GError **error)
{
    wl_rank_release_polls(rank, succeeded);
    WlTime gap = time_of(record->fields[0]);
    WlTime preempted = time_of(record->fields[1]);
    compute(rank, gap, rank->clock);
    rank->recording->preempted += (double)preempted;
    rank->function = 0;
    return advance(rank, wl_time_add(gap, preempted), error);
}

static guint32 add_calls(WlRecordedRank *rank, guint64 id, WlCallTotals totals, GError **error)
{
    guint32 function = GPOINTER_TO_UINT(g_hash_table_lookup(rank->functions, GSIZE_TO_POINTER(id)));
    if (!function)
        return (guint32)wl_refuse_record(error, "the function has no name");
    wl_profile_add(rank->workload->profile, function, rank->rank, totals);
    return function;
}

gboolean wl_rank_take_call(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    WlTime time = time_of(record->fields[3]);
    guint64 flags = record->fields[4];
    if (!take_gap(rank, record, !!(flags & WL_CALL_POLLED), error))
        return FALSE;
    rank->recording->overlapping += !!(flags & WL_CALL_OVERLAPS);
    rank->is_skipped = FALSE;
    rank->function =
        add_calls(rank, record->fields[2], (WlCallTotals){.calls = 1, .time = time}, error);
    return rank->function && advance(rank, time, error);
}

gboolean wl_rank_take_polls(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    if (!take_gap(rank, record, FALSE, error))
        return FALSE;
    const guint64 *fields = record->fields;
    WlHeldPolls polls = {.work_gaps = fields[2],
                         .work = time_of(fields[3]),
                         .tight = time_of(fields[4]),
                         .preempted = time_of(fields[5]),
                         .place = record->number};
    for (guint32 i = 6; i + 2 < record->count; i += 3) {
        WlCallTotals totals = {.calls = fields[i + 1], .time = time_of(fields[i + 2])};
        if (!add_calls(rank, fields[i], totals, error))
            return FALSE;
        polls.calls += totals.calls;
        polls.inside = wl_time_add(polls.inside, totals.time);
    }
    if (polls.work_gaps >= polls.calls)
        return wl_refuse_record(error, "a run has more gaps than polls");
    if (!advance(rank, length_of(&polls), error))
        return FALSE;
    rank->recording->preempted += (double)polls.preempted;
    rank->polls = polls;
    return TRUE;
}

gboolean wl_rank_take_end(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    return take_gap(rank, record, FALSE, error);
}
