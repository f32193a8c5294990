/* The recorder's state, and the frame of every wrapper:
 *
 *     WlCall call = wl_call_begin(WL_MPI_Send);
 *     if (wl_call_returned(&call, PMPI_Send(...)))     takes the lock
 *         ...add the records that say what the call did...
 *     return wl_call_end(&call);                       writes them, and gives the lock back
 *
 * The recorder's own work falls inside the call, so it is never taken for the program's compute.
 * It sends no messages of its own. */
#pragma once
#include <mpi.h>

#include "record/clock.h"
#include "record/functions.h"
#include "record/handles.h"
#include "record/writer.h"

enum { WL_MOST_POLLING_FUNCTIONS = 8 };

/* A run of tests and probes that found nothing. */
typedef struct {
    uint64_t gap_ns, preempted_ns; /* before the first */
    uint64_t work_gaps, work_ns, tight_ns, preempted_between_ns;
    size_t function_count; /* 0 if there is no run */
    struct {
        WlMpiFunction function;
        uint64_t calls, time_ns;
    } functions[WL_MOST_POLLING_FUNCTIONS];
} WlPolls;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t flusher;
    bool has_flusher, is_stopped;
    pid_t process;
    WlWriter writer;
    WlBuffer parts; /* what the call in hand did */
    WlClock clock;
    uint64_t last_end_ns;
    WlPolls polls;
    bool named[WL_MPI_FUNCTIONS];
    WlHandles handles;
    MPI_Group world;
    uint64_t buffers_seen;
    int (*ask_cuda)(void *answer, int attribute, uintptr_t address);
} WlRecorder;

/* MPI's functions have no argument to carry state in, so there has to be this one global. */
extern WlRecorder wl_recorder;

typedef struct {
    WlMpiFunction function;
    WlReading start;
    int result;
    bool polls; /* it is a test or a probe that does not block */
} WlCall;

WlCall wl_call_begin(WlMpiFunction function);
WlCall wl_poll_begin(WlMpiFunction function); /* if it adds no record, it joins the run of polls */
bool wl_call_returned(WlCall *call, int result);
int wl_call_end(const WlCall *call);

/* With the lock held: writes the run of polls, and the time from the last call to now. */
void wl_record_end(void);

#define WL_ADD(kind, more, ...) WL_PUT_RECORD(&wl_recorder.parts, kind, more, __VA_ARGS__)

static inline void wl_add_number(uint64_t number)
{
    wl_buffer_number(&wl_recorder.parts, number);
}

/* Marks the call in hand as one that the trace leaves out. */
static inline void wl_add_skipped(void)
{
    wl_buffer_record(&wl_recorder.parts, WL_RECORD_SKIPPED, 0, NULL, 0);
}

static inline WlHandle *wl_handle(uint32_t id)
{
    return &wl_recorder.handles.entries[id];
}

#define WL_KEY(space, handle, kept_at) ((WlHandleKey){space, (uintptr_t)(handle), kept_at})

/* The files of functions that take counts are compiled a second time, for MPI 4's large ones. */
#ifdef WL_LARGE_COUNTS
typedef MPI_Count WlCount;
typedef MPI_Aint WlDisplacement;
#define WL_PMPI(name) PMPI_##name##_c
#define WL_WRAPPER_NAME(name) wl_MPI_##name##_c
#else
typedef int WlCount;
typedef int WlDisplacement;
#define WL_PMPI(name) PMPI_##name
#define WL_WRAPPER_NAME(name) wl_MPI_##name
#endif

/* Begins a wrapper's definition; the compiler checks its parameters against mpi.h. */
#define WL_WRAPPER(name, ...)                                                                      \
    WL_EXPORT __typeof__(WL_PMPI(name)) WL_WRAPPER_NAME(name);                                     \
    int WL_WRAPPER_NAME(name)(__VA_ARGS__)

#define WL_LIST(...) __VA_ARGS__

/* A whole wrapper. `describe` is the expression that adds its records. */
#define WL_WRAP(name, parameters, arguments, describe)                                             \
    WL_WRAPPER(name, WL_LIST parameters)                                                           \
    {                                                                                              \
        WlCall call = wl_call_begin(WL_MPI_##name);                                                \
        if (wl_call_returned(&call, WL_PMPI(name)(WL_LIST arguments)))                             \
            (describe);                                                                            \
        return wl_call_end(&call);                                                                 \
    }

/* A blocking function and its nonblocking twin. `describe` sees `request`, NULL in the first. */
#define WL_WRAP_TWINS(name, twin, parameters, arguments, describe)                                 \
    WL_WRAPPER(name, WL_LIST parameters)                                                           \
    {                                                                                              \
        const MPI_Request *request = NULL;                                                         \
        WlCall call = wl_call_begin(WL_MPI_##name);                                                \
        if (wl_call_returned(&call, WL_PMPI(name)(WL_LIST arguments)))                             \
            (describe);                                                                            \
        return wl_call_end(&call);                                                                 \
    }                                                                                              \
    WL_WRAP(twin, (WL_LIST parameters, MPI_Request * request), (WL_LIST arguments, request),       \
            describe)
