/* Turns a program's actions into the events of the LogGOPS machine, and runs them in order. */
#include "base/error.h"
#include "base/memory.h"
#include "base/pages.h"
#include "base/random.h"
#include "mpi/deadlock.h"
#include "mpi/loggops_state.h"

enum { MOST_NICS = 16 << 20, MANY_THREADS = 1024, LOOK_AHEAD = 14 };

WL_HOT guint32 new_event(Machine *machine, guint32 thread, const WlAction *action, Role role)
{
    guint32 index = wl_pool_take_spare(&machine->events, &machine->spare_events);
    const WlIndexList *spare = &machine->spare_events;
    if (spare->count >= LOOK_AHEAD)
        __builtin_prefetch(event_at(machine, spare->items[spare->count - LOOK_AHEAD]));
    Event *event = event_at(machine, index);
    wl_post_set(&event->post, action, machine->cpus[thread].rank, thread);
    event->post.serial = role;
    return index;
}

WL_HOT void accept_send(Machine *machine, guint32 thread, const WlAction *action, Role role)
{
    const WlOp *op = &action->op;
    guint32 index = new_event(machine, thread, action, role);
    WlPost *post = &event_at(machine, index)->post;
    post->item = G_LIKELY(op->nic < machine->nics) ? op->nic : op->nic % machine->nics;
    post->holds_sender = !(op->flags & WL_OP_BUFFERED) &&
                         (op->amount > machine->S || (op->flags & WL_OP_SYNCHRONOUS));
    guint64 order = next_order(machine, SEND, post->item);
    WlTime is_free = free_time(&machine->cpus[thread], order);
    queue(machine, MAX(action->not_before, is_free), order, index, thread);
}

WL_HOT void hold(Machine *machine, Released *list, guint32 thread, const WlAction *action,
                 Role role)
{
    if (G_UNLIKELY(list->count == list->capacity)) {
        list->capacity = MAX(16, 2 * list->capacity);
        list->items = g_renew(WlDue, list->items, list->capacity);
    }
    guint32 index = new_event(machine, thread, action, role);
    /* An event of the present comes too soon for wl_loggops_prefetch(). */
    if (machine->cpus[thread].core.clock <= machine->now)
        wl_matcher_prefetch(machine->matcher, &event_at(machine, index)->post, 0);
    list->items[list->count++] =
        (WlDue){MAX(action->not_before, machine->cpus[thread].core.clock), 0, index, thread};
}

WL_APART void accept_other(Machine *machine, guint32 thread, const WlAction *action)
{
    const WlOp *op = &action->op;
    if (op->kind == WL_OP_PUT || op->kind == WL_OP_GET) {
        accept_send(machine, thread, action, op->kind == WL_OP_PUT ? PUT_OUT : GET_OUT);
    } else if (op->kind == WL_OP_PROBE) {
        hold(machine, &machine->receives, thread, action, PROBE);
    } else if (op->kind <= WL_OP_SLEEP || op->kind == WL_OP_SERVICE) {
        hold(machine, &machine->calcs, thread, action, op->kind == WL_OP_SLEEP ? SLEEP : PLAIN);
    } else {
        /* Reductions, copies, tests and marks take no time here, and need no event. */
        if (op->kind == WL_OP_MARK)
            machine->job->stream->mark(machine->job->stream, thread, op->tag,
                                       &machine->cpus[thread].core);
        wl_program_start(machine->program, thread, action->token, action->not_before);
        wl_program_end(machine->program, thread, action->token, action->not_before);
    }
}

WL_HOT void accept(Machine *machine, guint32 thread, const WlAction *action)
{
    if (action->op.kind == WL_OP_SEND)
        accept_send(machine, thread, action, PLAIN);
    else if (action->op.kind == WL_OP_RECEIVE)
        hold(machine, &machine->receives, thread, action, PLAIN);
    else
        accept_other(machine, thread, action);
}

WL_HOT void queue_released(Machine *machine, Released *list, Kind kind)
{
    for (guint32 i = 0; i < list->count; i++)
        queue(machine, list->items[i].time, next_order(machine, kind, 0), list->items[i].event,
              list->items[i].thread);
    list->count = 0;
}

static void wake(void *context, guint32 thread)
{
    WlIndexList *woken = &((Machine *)context)->woken;
    wl_index_list_add(woken, thread);
    for (guint32 at = woken->count - 1; at > 0 && woken->items[at - 1] < thread; at--) {
        woken->items[at] = woken->items[at - 1];
        woken->items[at - 1] = thread;
    }
}

/* The list is kept in falling order, so the lowest thread comes first. */
WL_APART __attribute__((hot, flatten)) void pull_woken(Machine *machine)
{
    WlIndexList *woken = &machine->woken;
    while (woken->count && !machine->is_abandoned) {
        guint32 thread = woken->items[--woken->count];
        const Cpu *cpu = &machine->cpus[thread];
        for (WlAction action;
             !machine->is_abandoned &&
             wl_program_pull(machine->program, thread, cpu->core.clock, &action) == WL_PULL_ACTION;)
            accept(machine, thread, &action);
        if (!woken->count || machine->cpus[woken->items[woken->count - 1]].rank != cpu->rank) {
            queue_released(machine, &machine->receives, RECEIVE);
            queue_released(machine, &machine->calcs, CALC);
        }
    }
}

static void abandon(void *machine)
{
    ((Machine *)machine)->is_abandoned = TRUE;
}

/* A CPU's last work may reach beyond the last event. */
WL_APART WlTime latest_clock(const Machine *machine)
{
    WlTime latest = machine->now;
    for (guint32 thread = 0; thread < machine->job->workload->threads; thread++)
        latest = MAX(latest, machine->cpus[thread].core.clock);
    return latest;
}

WL_APART __attribute__((hot, flatten)) gboolean run(Machine *machine, GError **error)
{
    WlAgenda *agenda = &machine->agenda;
    wl_memory_when_spent(abandon, machine);
    pull_woken(machine);
    gboolean prefetches = machine->job->workload->threads > MANY_THREADS;
    while (machine->now < WL_TIME_LIMIT && !machine->is_abandoned &&
           (agenda->end - agenda->next > LOOK_AHEAD || wl_agenda_gather(agenda))) {
        if (prefetches)
            wl_loggops_prefetch(machine);
        machine->now = agenda->next->time;
        wl_loggops_run_event(machine, agenda->next++);
        if (machine->woken.count)
            pull_woken(machine);
    }
    wl_memory_when_spent(NULL, NULL);
    if (machine->is_abandoned)
        return wl_memory_fail(error);
    return latest_clock(machine) < WL_TIME_LIMIT ||
           wl_refuse(error, "the run lasts 100 days or more, which is the clock's limit; check "
                            "the sizes, the LogGOPS parameters and the compute times");
}

/* A rank finishes with the last of its CPUs. */
static void tally_ranks(const Machine *machine)
{
    const WlWorkload *workload = machine->job->workload;
    for (guint32 rank = 0, thread = 0; rank < workload->ranks; rank++) {
        WlCore *main_core = &machine->cpus[thread].core;
        for (; thread < wl_workload_first_thread(workload, rank + 1); thread++)
            wl_core_wait_until(main_core, machine->cpus[thread].core.clock);
        wl_tally_finish(machine->job->tally, rank, main_core);
    }
}

static gsize count_lines(const WlWorkload *workload)
{
    return workload->threads * (2 * (gsize)workload->nics + 1);
}

static void start_cpus(Machine *machine, const WlThieves *thieves)
{
    const WlWorkload *workload = machine->job->workload;
    for (guint32 thread = workload->threads; thread-- > 0;) {
        Cpu *cpu = &machine->cpus[thread];
        cpu->rank = wl_program_rank(machine->program, thread);
        gsize first = wl_workload_first_thread(workload, cpu->rank);
        cpu->nic_clocks = &machine->nic_clocks[2 * first * machine->nics];
        wl_core_init(&cpu->core, thieves, wl_random(machine->job->seed, thread));
        wake(machine, thread);
    }
}

static void clear(Machine *machine)
{
    for (gsize i = 0; i < count_lines(machine->job->workload); i++)
        if (machine->lines[i].others.entries)
            g_free(machine->lines[i].others.entries);
    wl_program_free(machine->program);
    wl_pool_clear(&machine->events);
    wl_agenda_clear(&machine->agenda);
    wl_pages_free(machine->cpus);
    wl_pages_free(machine->nic_clocks);
    wl_pages_free(machine->lines);
    g_free(machine->spare_events.items);
    g_free(machine->receives.items);
    g_free(machine->calcs.items);
    g_free(machine->woken.items);
}

gboolean wl_job_run_loggops(const WlJob *job, const WlLoggops *parameters, GError **error)
{
    const WlWorkload *workload = job->workload;
    if ((guint64)workload->threads * workload->nics > MOST_NICS)
        return wl_refuse(error, "%s: %u cpus with %u nics each is more than the limit of %d pairs",
                         workload->name, workload->threads, workload->nics, MOST_NICS);
    g_autoptr(WlMatcher) matcher = wl_matcher_new(workload);
    WlThieves thieves = wl_core_thieves(job->load);
    Machine machine = {
        .job = job,
        .L = wl_time_round(parameters->L * WL_NANOSECOND),
        .o = wl_time_round(parameters->o * WL_NANOSECOND),
        .g = wl_time_round(parameters->g * WL_NANOSECOND),
        .G = parameters->G * WL_NANOSECOND,
        .O = parameters->O * WL_NANOSECOND,
        .S = parameters->S,
        .observer = job->observer,
        .nics = workload->nics,
        .matcher = matcher,
        .tally = job->tally,
        .cpus = WL_PAGES_OF(Cpu, workload->threads),
        .nic_clocks = WL_PAGES_OF(WlTime, 2 * (gsize)workload->threads * workload->nics),
        .lines = WL_PAGES_OF(Line, count_lines(workload)),
        .events = WL_POOL_OF(Event),
    };
    wl_agenda_init(&machine.agenda);
    machine.program = wl_program_new(job, wake, &machine);
    start_cpus(&machine, &thieves);
    gboolean fine = run(&machine, error) && wl_deadlock_check(job, machine.program, matcher, error);
    if (fine)
        tally_ranks(&machine);
    clear(&machine);
    return fine;
}
