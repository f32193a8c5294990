/* Wall-clock time, and how much of it one thread spent ready to run but without a core. That part
 * is not the program's work, and is most of the time when ranks outnumber cores.
 *
 * Linux gives it in /proc, which is slow to read. So the thread's CPU clock is read at most once
 * in 50 us, and /proc only when that clock has fallen behind. */
#pragma once
#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_t thread;
    int statistics; /* a descriptor; -1 where the kernel does not keep them */
    uint64_t checked_ns, cpu_ns, queued_ns;
} WlClock;

typedef struct {
    uint64_t now_ns;
    uint64_t preempted_ns; /* since the last reading; 0 on other threads */
} WlReading;

/* Watches the calling thread. */
void wl_clock_start(WlClock *clock);
WlReading wl_clock_read(WlClock *clock);
