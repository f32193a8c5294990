/* With many ranks, an event's data has left the processor's cache by its turn. Fetching a batch's
 * together, one pointer deeper in each round, costs a tenth of waiting for each. */
#include "mpi/loggops_state.h"

WL_HOT void prefetch_thread(const Machine *machine, guint32 thread)
{
    __builtin_prefetch(&machine->cpus[thread]);
    __builtin_prefetch((const char *)&machine->cpus[thread] + CACHE_LINE);
    __builtin_prefetch(&machine->nic_clocks[2 * (gsize)thread * machine->nics]);
    wl_program_prefetch(machine->program, thread, 0);
}

/* For posts whose buckets are on their way. A match may also end a send on another thread. */
WL_HOT void prefetch_matches(const Machine *machine, const WlPost **posts, gsize count)
{
    gsize sends = 0;
    for (gsize i = 0; i < count; i++) {
        const WlPost *partner = wl_matcher_prefetch(machine->matcher, posts[i], 1);
        if (partner)
            posts[sends++] = posts[i]->is_send ? posts[i] : partner;
    }
    count = 0;
    for (gsize i = 0; i < sends; i++) {
        if (posts[i]->holds_sender) {
            prefetch_thread(machine, posts[i]->thread);
            posts[count++] = posts[i];
        }
    }
    for (gsize i = 0; i < count; i++)
        wl_program_prefetch(machine->program, posts[i]->thread, 1);
}

G_GNUC_NO_INLINE __attribute__((flatten)) void
wl_loggops_prefetch(const Machine *machine, const WlDue *first, const WlDue *end)
{
    for (const WlDue *due = first; due < end; due++) {
        __builtin_prefetch(event_at(machine, due->event));
        if (due == first || due->thread != due[-1].thread)
            prefetch_thread(machine, due->thread);
        if (kind_of(due->order) != RECEIVE)
            __builtin_prefetch(line_of(machine, due->thread, due->order));
    }
    const WlPost *posts[BATCH];
    gsize count = 0;
    for (const WlDue *due = first; due < end; due++) {
        Kind kind = kind_of(due->order);
        if (due == first || due->thread != due[-1].thread)
            wl_program_prefetch(machine->program, due->thread, 1);
        if (kind != RECEIVE) {
            __builtin_prefetch(line_of(machine, due->thread, due->order)->others.entries);
            if (kind != ARRIVAL || free_time(&machine->cpus[due->thread], due->order) > due->time)
                continue;
        }
        posts[count] = &event_at(machine, due->event)->post;
        wl_matcher_prefetch(machine->matcher, posts[count++], 0);
    }
    prefetch_matches(machine, posts, count);
}
