/* Starts and stops a rank's recording, and flushes it meanwhile. A thread does the flushing, since
 * a job that hangs until it is killed makes no more calls. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "record/communicators.h"

enum { FLUSH_INTERVAL_NS = 250000000, SECOND_NS = 1000000000 };

/* A number that the ranks of one run share, without their having to exchange it (FNV-1a). */
static uint64_t run_number(void)
{
    static const char *const names[] = {WL_RECORDING_RUN_VARIABLE, "PMIX_NAMESPACE", "SLURM_JOB_ID",
                                        "SLURM_STEP_ID"};
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        for (const char *at = getenv(names[i]); at && *at; at++)
            hash = (hash ^ (uint8_t)*at) * 0x100000001b3U;
    return hash;
}

static void write_cpu_model(WlBuffer *records)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");
        if (colon && strncmp(line, "model name", strlen("model name")) == 0) {
            wl_buffer_text(records, WL_RECORD_TEXT, WL_TEXT_CPU, colon + 2);
            break;
        }
    }
    (void)fclose(file);
}

static void write_head(int rank)
{
    WlBuffer *records = &wl_recorder.writer.records;
    int ranks = 0;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    WL_PUT_RECORD(records, WL_RECORD_HEAD, 0, (uint64_t)ranks, (uint64_t)rank, run_number(),
                  cpus > 0 ? (uint64_t)cpus : 0);
    char text[MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    PMPI_Get_processor_name(text, &length);
    wl_buffer_text(records, WL_RECORD_TEXT, WL_TEXT_HOST, text);
    PMPI_Get_library_version(text, &length);
    wl_buffer_text(records, WL_RECORD_TEXT, WL_TEXT_LIBRARY, text);
    write_cpu_model(records);
}

static void *flush_periodically(void *unused)
{
    pthread_mutex_lock(&wl_recorder.lock);
    while (!wl_recorder.is_stopped) {
        wl_writer_flush(&wl_recorder.writer);
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + FLUSH_INTERVAL_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + FLUSH_INTERVAL_NS) % SECOND_NS;
        pthread_cond_timedwait(&wl_recorder.stopping, &wl_recorder.lock, &until);
    }
    pthread_mutex_unlock(&wl_recorder.lock);
    return unused;
}

static void start_flusher(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&wl_recorder.stopping, &attributes);
    pthread_condattr_destroy(&attributes);
    /* The program's signals must not come to this thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    wl_recorder.has_flusher =
        pthread_create(&wl_recorder.flusher, NULL, flush_periodically, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void stop(bool finished)
{
    if (getpid() != wl_recorder.process)
        return;
    /* A signal handler that exits may have interrupted this thread while it held the lock. */
    struct timespec until = {.tv_sec = time(NULL) + 2};
    if (finished ? pthread_mutex_lock(&wl_recorder.lock)
                 : pthread_mutex_timedlock(&wl_recorder.lock, &until))
        return;
    bool joins = wl_recorder.has_flusher && !wl_recorder.is_stopped;
    if (finished)
        wl_record_end();
    wl_writer_close(&wl_recorder.writer);
    wl_recorder.is_stopped = true;
    pthread_cond_signal(&wl_recorder.stopping);
    pthread_mutex_unlock(&wl_recorder.lock);
    if (joins)
        pthread_join(wl_recorder.flusher, NULL);
}

/* A destructor, so that a program may still call MPI_Finalize from its own exit handler. */
__attribute__((destructor)) static void stop_at_exit(void)
{
    stop(false);
}

static bool start(const char *folder)
{
    MPI_Comm parent = MPI_COMM_NULL;
    int rank = 0;
    PMPI_Comm_get_parent(&parent);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (parent != MPI_COMM_NULL || !wl_writer_open(&wl_recorder.writer, folder, rank))
        return false;
    wl_recorder.process = getpid();
    write_head(rank);
    wl_communicators_start();
    wl_buffer_append(&wl_recorder.writer.records, &wl_recorder.parts);
    wl_recorder.parts.length = 0;
    wl_writer_flush(&wl_recorder.writer);
    start_flusher();
    wl_clock_start(&wl_recorder.clock);
    wl_recorder.last_end_ns = wl_recorder.clock.checked_ns;
    return true;
}

static int skip(WlMpiFunction function, WlAnyFunction *real, WL_WORDS)
{
    WlCall call = wl_call_begin(function);
    if (wl_call_returned(&call, real(WL_SAME_WORDS)))
        wl_add_skipped();
    return wl_call_end(&call);
}

const WlRecorderHooks wl_recorder_hooks = {start, stop, skip};
