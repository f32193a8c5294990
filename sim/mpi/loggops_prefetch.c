/* With many ranks, an event's data has left the processor's cache by its turn. So it is fetched
 * while earlier events run, in stages that each follow the pointers that the last one brought. */
#include "mpi/loggops_state.h"

enum { STAGE_GAP = 4 }; /* events */

WL_HOT void prefetch_thread(const Machine *machine, guint32 thread)
{
    __builtin_prefetch(&machine->cpus[thread]);
    __builtin_prefetch((const char *)&machine->cpus[thread] + WL_CACHE_LINE);
    __builtin_prefetch(&machine->nic_clocks[2 * (gsize)thread * machine->nics]);
    wl_program_prefetch(machine->program, thread, 0);
}

WL_HOT gboolean has_new_thread(const Machine *machine, const WlDue *due)
{
    return due == machine->agenda.next || due->thread != due[-1].thread;
}

WL_HOT gboolean may_match(const WlDue *due)
{
    return kind_of(due->order) == RECEIVE || kind_of(due->order) == ARRIVAL;
}

WL_HOT void prefetch_own_state(const Machine *machine, const WlDue *due)
{
    __builtin_prefetch(event_at(machine, due->event));
    if (has_new_thread(machine, due))
        prefetch_thread(machine, due->thread);
    if (kind_of(due->order) != RECEIVE)
        __builtin_prefetch(&line_of(machine, due->thread, due->order)->others);
}

WL_HOT void prefetch_bucket(const Machine *machine, const WlDue *due)
{
    const WlPost *post = &event_at(machine, due->event)->post;
    if (has_new_thread(machine, due))
        wl_program_prefetch(machine->program, due->thread, 1);
    if (due->order & HAS_LED)
        __builtin_prefetch(line_of(machine, due->thread, due->order)->others.entries);
    if (!may_match(due))
        return;
    wl_matcher_prefetch(machine->matcher, post, 0);
    if (post->holds_sender)
        prefetch_thread(machine, post->thread);
}

WL_HOT void prefetch_partner(const Machine *machine, const WlDue *due)
{
    if (!may_match(due))
        return;
    const WlPost *post = &event_at(machine, due->event)->post;
    if (post->holds_sender)
        wl_program_prefetch(machine->program, post->thread, 1);
    wl_matcher_prefetch(machine->matcher, post, 1);
}

/* A receive may find a send that has been waiting for it. */
WL_HOT void prefetch_sender(const Machine *machine, const WlDue *due)
{
    if (kind_of(due->order) != RECEIVE)
        return;
    const WlPost *send =
        wl_matcher_prefetch(machine->matcher, &event_at(machine, due->event)->post, 1);
    if (send && send->holds_sender)
        prefetch_thread(machine, send->thread);
}

/* The next event that is due a stage, if it is known. */
WL_HOT const WlDue *next_for(Machine *machine, int stage)
{
    const WlAgenda *agenda = &machine->agenda;
    guint32 *done = &machine->prefetched[stage];
    if (*done >= (guint32)(STAGES - stage) * STAGE_GAP - 1 || *done >= agenda->end - agenda->next)
        return NULL;
    return agenda->next + (*done)++;
}

__attribute__((hot, flatten)) void wl_loggops_prefetch(Machine *machine)
{
    for (const WlDue *due; (due = next_for(machine, 0));)
        prefetch_own_state(machine, due);
    for (const WlDue *due; (due = next_for(machine, 1));)
        prefetch_bucket(machine, due);
    for (const WlDue *due; (due = next_for(machine, 2));)
        prefetch_partner(machine, due);
    for (const WlDue *due; (due = next_for(machine, 3));)
        prefetch_sender(machine, due);
    for (int stage = 0; stage < STAGES; stage++)
        machine->prefetched[stage]--;
}
