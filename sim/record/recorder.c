/* Times calls, and folds fruitless polls. */
#include "record/recorder.h"

enum { FRAME_BYTES = 1 << 17 };

WlRecorder wl_recorder = {.lock = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
    uint64_t gap_ns, preempted_ns, time_ns;
    bool overlaps; /* another thread's call */
} Timing;

WlCall wl_call_begin(WlMpiFunction function)
{
    return (WlCall){.function = function, .start = wl_clock_read(&wl_recorder.clock)};
}

WlCall wl_poll_begin(WlMpiFunction function)
{
    WlCall call = wl_call_begin(function);
    call.polls = true;
    return call;
}

bool wl_call_returned(WlCall *call, int result)
{
    pthread_mutex_lock(&wl_recorder.lock);
    call->result = result;
    if (result != MPI_SUCCESS)
        wl_add_skipped();
    return result == MPI_SUCCESS;
}

static Timing time_call(WlReading start)
{
    uint64_t last = wl_recorder.last_end_ns;
    uint64_t from = start.now_ns > last ? start.now_ns : last;
    uint64_t preempted = start.preempted_ns < from - last ? start.preempted_ns : from - last;
    wl_recorder.last_end_ns = wl_clock_read(&wl_recorder.clock).now_ns;
    return (Timing){from - last - preempted, preempted, wl_recorder.last_end_ns - from,
                    start.now_ns < last};
}

static void write_polls(void)
{
    WlPolls *polls = &wl_recorder.polls;
    WlBuffer *records = &wl_recorder.writer.records;
    if (!polls->function_count)
        return;
    WL_PUT_RECORD(records, WL_RECORD_POLLS, 3 * polls->function_count, polls->gap_ns,
                  polls->preempted_ns, polls->work_gaps, polls->work_ns, polls->tight_ns,
                  polls->preempted_between_ns);
    for (size_t i = 0; i < polls->function_count; i++) {
        wl_buffer_number(records, polls->functions[i].function);
        wl_buffer_number(records, polls->functions[i].calls);
        wl_buffer_number(records, polls->functions[i].time_ns);
    }
    polls->function_count = 0;
}

static void fold_poll(WlMpiFunction function, Timing timing)
{
    WlPolls *polls = &wl_recorder.polls;
    if (polls->function_count == WL_MOST_POLLING_FUNCTIONS)
        write_polls();
    if (!polls->function_count) {
        *polls = (WlPolls){.gap_ns = timing.gap_ns, .preempted_ns = timing.preempted_ns};
    } else {
        bool is_work = timing.gap_ns >= WL_RECORDING_TIGHT_NS;
        polls->work_gaps += is_work;
        *(is_work ? &polls->work_ns : &polls->tight_ns) += timing.gap_ns;
        polls->preempted_between_ns += timing.preempted_ns;
    }
    size_t i = 0;
    while (i < polls->function_count && polls->functions[i].function != function)
        i++;
    polls->function_count += i == polls->function_count;
    polls->functions[i].function = function;
    polls->functions[i].calls++;
    polls->functions[i].time_ns += timing.time_ns;
}

int wl_call_end(const WlCall *call)
{
    WlBuffer *records = &wl_recorder.writer.records;
    if (records->length >= FRAME_BYTES)
        wl_writer_flush(&wl_recorder.writer);
    if (!wl_recorder.named[call->function])
        wl_buffer_text(records, WL_RECORD_NAME, call->function, wl_function_name(call->function));
    wl_recorder.named[call->function] = true;
    if (call->polls && !wl_recorder.parts.length) {
        fold_poll(call->function, time_call(call->start));
    } else {
        write_polls();
        Timing timing = time_call(call->start);
        WL_PUT_RECORD(records, WL_RECORD_CALL, 0, timing.gap_ns, timing.preempted_ns,
                      call->function, timing.time_ns,
                      (call->polls ? WL_CALL_POLLED : 0U) |
                          (timing.overlaps ? WL_CALL_OVERLAPS : 0U));
        wl_buffer_append(records, &wl_recorder.parts);
        wl_recorder.parts.length = 0;
    }
    pthread_mutex_unlock(&wl_recorder.lock);
    return call->result;
}

void wl_record_end(void)
{
    Timing timing = time_call(wl_clock_read(&wl_recorder.clock));
    write_polls();
    WL_PUT_RECORD(&wl_recorder.writer.records, WL_RECORD_END, 0, timing.gap_ns,
                  timing.preempted_ns);
}
