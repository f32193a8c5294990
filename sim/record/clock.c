#include "record/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CHECK_INTERVAL_NS = 50000, LEAST_ABSENCE_NS = 5000, MOST_CHECKS = 4 };

static uint64_t read_ns(clockid_t which)
{
    struct timespec time;
    clock_gettime(which, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

/* The file's second number is the time spent on a run queue. */
static uint64_t newly_queued_ns(WlClock *clock)
{
    char text[96] = "";
    const char *space =
        pread(clock->statistics, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    uint64_t before = clock->queued_ns;
    if (space)
        clock->queued_ns = strtoull(space, NULL, 10);
    return clock->queued_ns - before;
}

void wl_clock_start(WlClock *clock)
{
    clock->thread = pthread_self();
    clock->statistics = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (clock->statistics >= 0)
        newly_queued_ns(clock);
    clock->cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    clock->checked_ns = read_ns(CLOCK_MONOTONIC);
}

WlReading wl_clock_read(WlClock *clock)
{
    uint64_t first = read_ns(CLOCK_MONOTONIC);
    WlReading reading = {first, 0};
    if (clock->statistics < 0 || !pthread_equal(pthread_self(), clock->thread))
        return reading;
    /* A check is a system call, and so a likely place to lose the core: then check again. */
    for (int i = 0; i < MOST_CHECKS && reading.now_ns - clock->checked_ns > CHECK_INTERVAL_NS;
         i++) {
        uint64_t cpu = read_ns(CLOCK_THREAD_CPUTIME_ID);
        if (reading.now_ns - clock->checked_ns > cpu - clock->cpu_ns + LEAST_ABSENCE_NS)
            reading.preempted_ns += newly_queued_ns(clock);
        clock->cpu_ns = cpu;
        clock->checked_ns = reading.now_ns;
        reading.now_ns = read_ns(CLOCK_MONOTONIC);
    }
    /* Nor are the checks the program's work. */
    if (reading.preempted_ns < reading.now_ns - first)
        reading.preempted_ns = reading.now_ns - first;
    return reading;
}
