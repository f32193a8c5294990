/* Follows one rank's records in time. Compute is the time between the calls that communicate, from
 * the end of MPI_Init to the start of MPI_Finalize.
 *
 * How often a program polls in vain depends on the network that it ran on. So fruitless polls that
 * follow each other closely fold into one, and if the run ends in success, the gaps are waiting. */
#include "workload/dumpi_rank.h"

#include "base/warnings.h"
#include "workload/tape.h"

#define LONGEST_SPIN_GAP (5 * WL_MICROSECOND)

typedef enum { NO_POLL, POLL_FAILS, POLL_SUCCEEDS } Poll;

typedef struct {
    gboolean begun, ended;
    WlTime origin;  /* the end of MPI_Init */
    WlTime counted; /* time up to here is on the tape, in `spin`, or left out */
    gboolean spinning;
    WlTime spin, spin_start; /* the gaps between its polls; when the first began */
    WlTime spun;             /* in the spins that ended in success */
    WlDumpiClock worst_clock;
    gboolean has_threads, has_file_io;
    guint thread;
    guint32 seen[WL_DUMPI_END_OF_STREAM];
} Timeline;

void wl_dumpi_emit(WlDumpiRank *rank, WlOp op)
{
    op.place = rank->record->number;
    if (rank->trace->workload && !rank->error)
        wl_tape_add(rank->trace->workload, rank->rank, &op);
}

void wl_dumpi_wait(WlDumpiRank *rank, guint32 request)
{
    wl_dumpi_emit(rank, (WlOp){.kind = WL_OP_WAIT, .request = request});
    wl_request_return(&rank->numbers, request);
}

void wl_dumpi_omit(WlDumpiRank *rank, const char *reason)
{
    if (!rank->trace->workload)
        return;
    g_autofree char *what = g_strconcat(rank->record->call->name, reason, NULL);
    wl_omissions_add(rank->trace->omissions, what, 1);
}

static void add_to_profile(WlDumpiRank *rank, guint call, WlCallTotals totals)
{
    WlDumpiTrace *trace = rank->trace;
    if (!trace->workload)
        return;
    WlProfile *profile = trace->workload->profile;
    if (!trace->functions[call])
        trace->functions[call] = wl_profile_function(profile, wl_dumpi_call(call)->name);
    wl_profile_add(profile, trace->functions[call], rank->rank, totals);
}

void wl_dumpi_add_bytes(WlDumpiRank *rank, guint call, WlBytes bytes)
{
    add_to_profile(rank, call, (WlCallTotals){.bytes = (guint64)bytes});
}

static Poll poll_of(const WlDumpiRank *rank)
{
    const WlDumpiCall *call = rank->record->call;
    guint flag = 0;
    if (call->kind == WL_DUMPI_TEST)
        flag = call->variant <= WL_DUMPI_ONE_KEPT ? 1 : call->variant == WL_DUMPI_ANY ? 3 : 2;
    else if (call->kind == WL_DUMPI_IPROBE)
        flag = 3;
    else if (call->kind == WL_DUMPI_WINDOW && call->variant == WL_DUMPI_WIN_TEST)
        flag = 1;
    return !flag ? NO_POLL : wl_dumpi_value(rank, flag) ? POLL_SUCCEEDS : POLL_FAILS;
}

static void compute(WlDumpiRank *rank, const Timeline *timeline, WlTime start, WlTime length)
{
    if (length > 0)
        wl_dumpi_emit(rank, (WlOp){.kind = WL_OP_COMPUTE,
                                   .amount = length,
                                   .recorded_at = start - timeline->origin});
}

/* Accounts for the time until a call that communicates, and leaves out the time in it. */
static void reach(WlDumpiRank *rank, Timeline *timeline, WlTime start, WlTime stop, Poll poll)
{
    if (!timeline->begun)
        timeline->origin = timeline->counted = start;
    timeline->begun = TRUE;
    WlTime gap = MAX(0, start - timeline->counted);
    gboolean spins_on = timeline->spinning && poll != NO_POLL && gap <= LONGEST_SPIN_GAP;
    if (spins_on) {
        timeline->spin += gap;
        timeline->spun += poll == POLL_SUCCEEDS ? timeline->spin : 0;
    } else {
        if (timeline->spinning && timeline->spin) {
            compute(rank, timeline, timeline->spin_start, timeline->spin);
            wl_dumpi_emit(rank, (WlOp){.kind = WL_OP_TEST});
        }
        compute(rank, timeline, timeline->counted, gap);
        if (poll == POLL_FAILS)
            wl_dumpi_emit(rank, (WlOp){.kind = WL_OP_TEST});
    }
    timeline->spinning = poll == POLL_FAILS;
    timeline->counted = MAX(timeline->counted, MAX(start, stop));
    if (!spins_on) {
        timeline->spin = 0;
        timeline->spin_start = timeline->counted;
    }
}

static void leave_out(WlDumpiRank *rank)
{
    guint made = rank->record->call->variant;
    WlDumpiCommunicator *stale = NULL;
    if (made && g_hash_table_steal_extended(rank->communicators,
                                            wl_dumpi_handle(wl_dumpi_value(rank, made - 1)), NULL,
                                            (void **)&stale))
        wl_dumpi_communicator_close(rank, stale);
    wl_dumpi_omit(rank, "");
}

/* The calls that the survey has no use for. */
static void compile_call(WlDumpiRank *rank)
{
    switch (rank->record->call->kind) {
    case WL_DUMPI_TYPE:
        wl_dumpi_define_type(rank);
        break;
    case WL_DUMPI_GROUP:
        wl_dumpi_define_group(rank);
        break;
    case WL_DUMPI_QUERY:
        wl_dumpi_check_query(rank);
        break;
    case WL_DUMPI_COLLECTIVE:
        wl_dumpi_read_collective(rank);
        break;
    case WL_DUMPI_WINDOW:
        wl_dumpi_read_window_call(rank);
        break;
    default:
        break;
    }
}

static void read_record(WlDumpiRank *rank, Timeline *timeline)
{
    const WlDumpiRecord *record = rank->record;
    WlDumpiKind kind = record->call->kind;
    timeline->seen[record->id]++;
    timeline->has_file_io |= kind == WL_DUMPI_FILE_IO;
    gboolean outside_run = kind == WL_DUMPI_INIT || kind == WL_DUMPI_FINALIZE || timeline->ended;
    if (kind != WL_DUMPI_NOT_MPI)
        add_to_profile(
            rank, record->id,
            (WlCallTotals){1, 0, outside_run ? 0 : MAX(0, record->stop - record->start)});
    if (timeline->ended)
        return;
    Poll poll = poll_of(rank);
    if (kind == WL_DUMPI_INIT || kind == WL_DUMPI_FINALIZE) {
        WlTime edge = kind == WL_DUMPI_INIT ? record->stop : record->start;
        reach(rank, timeline, edge, edge, NO_POLL);
        timeline->ended = kind == WL_DUMPI_FINALIZE;
        timeline->worst_clock = MIN(timeline->worst_clock, record->clock);
    } else if (kind >= WL_DUMPI_SEND) {
        reach(rank, timeline, record->start, record->stop, poll);
        timeline->has_threads |= timeline->thread && timeline->thread != record->thread + 1;
        timeline->thread = record->thread + 1;
        timeline->worst_clock = MIN(timeline->worst_clock, record->clock);
    }
    if (poll == POLL_FAILS)
        return;
    if (kind >= WL_DUMPI_REQUEST && kind <= WL_DUMPI_IPROBE)
        wl_dumpi_read_message_call(rank);
    else if (kind == WL_DUMPI_COMMUNICATOR)
        wl_dumpi_define_communicator(rank);
    else if (kind == WL_DUMPI_UNSUPPORTED)
        leave_out(rank);
    else if (rank->trace->workload)
        compile_call(rank);
}

/* The tracer counts without a lock, so the counts of a rank with threads prove nothing. */
static void check_footer(WlDumpiRank *rank, const Timeline *timeline)
{
    const WlDumpiTables *tables = rank->tables;
    for (guint id = 0; id < WL_DUMPI_COUNTED_CALLS && tables->has_counts; id++) {
        const WlDumpiCall *call = wl_dumpi_call(id);
        if (!call || call->kind < WL_DUMPI_SEND)
            continue;
        guint64 seen = timeline->seen[id];
        if (!timeline->has_threads &&
            (seen > tables->calls[id] || seen + tables->unrecorded[id] < tables->calls[id]))
            (void)wl_dumpi_refuse(rank,
                                  "the stream ends after %u calls of %s, but the footer counts "
                                  "%u, so the file is damaged; copy it again",
                                  timeline->seen[id], call->name, tables->calls[id]);
        if (tables->unrecorded[id] && rank->trace->workload) {
            g_autofree char *what = g_strconcat(call->name, " that DUMPI did not record", NULL);
            wl_omissions_add(rank->trace->omissions, what, tables->unrecorded[id]);
        }
    }
}

static void finish(WlDumpiRank *rank, const Timeline *timeline)
{
    WlWorkload *workload = rank->trace->workload;
    wl_tape_end_thread(workload, rank->rank);
    rank->trace->longest_spin = MAX(rank->trace->longest_spin, timeline->spun);
    if (timeline->worst_clock == WL_DUMPI_WALL_CLOCK)
        workload->counts.recorded_time =
            MAX(workload->counts.recorded_time, timeline->counted - timeline->origin);
    else
        wl_warn(workload->warnings, "%s: has no wall-clock times, so %s", workload->name,
                timeline->worst_clock == WL_DUMPI_CPU_CLOCK ? "compute is the process's CPU time"
                                                            : "the replay has no compute");
    if (!timeline->ended)
        wl_warn(workload->warnings,
                "%s: a rank has no MPI_Finalize, so it ends with its last communication",
                workload->name);
    if (timeline->has_threads)
        wl_warn(workload->warnings,
                "%s: several threads of a rank communicate; their calls are replayed one after "
                "another, in the order they returned",
                workload->name);
    if (timeline->has_file_io)
        wl_warn(workload->warnings,
                "%s: the time in MPI-IO calls counts as compute, and their traffic is left out",
                workload->name);
}

gboolean wl_dumpi_read_rank(WlDumpiTrace *trace, guint32 number, WlDumpiFile *file, GError **error)
{
    g_autoptr(GHashTable) communicators = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) windows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) groups = wl_dumpi_groups_new();
    g_autoptr(GHashTable) requests = wl_dumpi_requests_new();
    g_autoptr(GArray) type_sizes = g_array_new(FALSE, TRUE, sizeof(WlBytes));
    WlDumpiRank rank = {.trace = trace,
                        .rank = number,
                        .tables = wl_dumpi_file_tables(file),
                        .communicators = communicators,
                        .groups = groups,
                        .requests = requests,
                        .windows = windows,
                        .type_sizes = type_sizes};
    Timeline timeline = {.worst_clock = WL_DUMPI_WALL_CLOCK};
    wl_dumpi_communicators_begin(&rank);
    GError *unreadable = NULL;
    for (const WlDumpiRecord *record;
         !rank.error && (record = wl_dumpi_file_next(file, &unreadable));) {
        rank.record = record;
        read_record(&rank, &timeline);
    }
    if (timeline.spinning)
        reach(&rank, &timeline, timeline.counted, timeline.counted, NO_POLL);
    check_footer(&rank, &timeline);
    wl_dumpi_windows_end(&rank);
    wl_dumpi_communicators_end(&rank);
    wl_request_return_all(&rank.numbers);
    if (unreadable) {
        g_clear_error(&rank.error);
        g_propagate_error(error, unreadable);
        return FALSE;
    }
    if (rank.error) {
        g_propagate_error(error, rank.error);
        return wl_dumpi_file_blame(file, error);
    }
    if (trace->workload)
        finish(&rank, &timeline);
    return TRUE;
}
