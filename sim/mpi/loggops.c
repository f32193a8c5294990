/* The abstract machine of LogGOPSim (Hoefler, Schneider and Lumsdaine, 2010).
 *
 * A rank has a clock for each CPU, and two for each NIC. With s bytes, at time t:
 *
 *   calc d    waits for cpu       cpu = t + d
 *   send      waits for cpu, tx   cpu = t + o + (s-1) O; tx = t + g + (s-1) G; arrives at t + o + L
 *   arrival   waits for cpu, rx   cpu = t + o + (s-1) max(O, G); rx = t + g + (s-1) G; matches
 *   receive   waits for nothing   matches
 *
 * A send of more than S bytes ends when it is matched. Events of one time run in the order in which
 * they were first queued; those released together go by rank, and then send, receive, calc.
 *
 * Events that wait for the same clocks form a line, and only its first is in the queue. So n
 * messages to one rank cost O(n log n), where queueing them all again each time would cost n^2. */
#include "base/error.h"
#include "base/pages.h"
#include "base/random.h"
#include "mpi/deadlock.h"
#include "mpi/loggops_agenda.h"
#include "mpi/loggops_events.h"

enum { MOST_NICS = 16 << 20, CACHE_LINE = 64, LOOK_AHEAD = 6 };

typedef struct {
    _Alignas(CACHE_LINE) WlTime calc_end;
    guint32 rank;
    Line calcs;
    WlCore core;
} Cpu;

typedef struct {
    WlAgenda agenda;
    WlTime now;
    guint64 queued;
    WlPool events;
    Cpu *cpus;
    WlTime *nic_clocks; /* by rank and NIC: tx, rx */
    Line *nic_lines;    /* the same, by thread */
    guint32 nics;
    WlProgram *program;
    WlMatcher *matcher;
    WlIndexList woken;
    WlFifo released[CALC + 1]; /* by kind */
    WlTime L, o, g;
    double G, O;
    WlBytes S;
    gboolean has_run_out; /* a calc has reached the clock's limit */
    WlObserver *observer;
    const WlJob *job;
} Machine;

static inline Event *event_at(const Machine *machine, guint32 index)
{
    return (Event *)machine->events.items + index;
}

static inline WlTime *nic_clock(const Machine *machine, guint32 rank, guint8 nic,
                                gboolean receiving)
{
    return &machine->nic_clocks[2 * ((gsize)rank * machine->nics + nic) + (gsize)receiving];
}

/* When the clocks that an event waits for come free. */
static inline WlTime free_time(const Machine *machine, const Event *event)
{
    const Cpu *cpu = &machine->cpus[event->thread];
    if (event->kind != SEND && event->kind != ARRIVAL)
        return cpu->core.clock;
    return MAX(cpu->core.clock, *nic_clock(machine, cpu->rank, event->nic, event->kind == ARRIVAL));
}

static inline Line *line_of(const Machine *machine, const Event *event)
{
    if (event->kind != SEND && event->kind != ARRIVAL)
        return &machine->cpus[event->thread].calcs;
    return &machine->nic_lines[2 * ((gsize)event->thread * machine->nics + event->nic) +
                               (event->kind == ARRIVAL)];
}

static inline void queue(Machine *machine, guint32 index, WlTime time)
{
    const Event *event = event_at(machine, index);
    wl_agenda_add(&machine->agenda, machine->now, MAX(time, machine->now), event->order, index,
                  event->thread);
}

/* LogGOPSim lets s - 1 go negative, so that an empty message is faster than one of a byte. */
static inline WlTime per_byte(const Event *event, double cost)
{
    gboolean is_empty = event->leg == (event->is_get ? OUTWARD : BACK);
    return is_empty ? 0 : wl_time_round((double)MAX(0, event->post.bytes - 1) * cost);
}

/* Shows the observer what a CPU has just spent its time on; NULL for waiting. */
static inline void note(const Machine *machine, guint32 thread, const char *name)
{
    if (G_UNLIKELY(machine->observer))
        machine->observer->advance(machine->observer, thread, name, &machine->cpus[thread].core);
}

static void match(Machine *machine, const WlPost *send, const WlPost *receive, WlTime now,
                  WlTime received)
{
    machine->job->tally->truncated += send->bytes > receive->bytes;
    wl_program_end(machine->program, receive->thread, receive->token, received);
    if (send->holds_sender) {
        WlTime *tx = nic_clock(machine, (guint32)send->source, (guint8)send->item, FALSE);
        *tx = MAX(*tx, now);
        wl_core_wait_until(&machine->cpus[send->thread].core, now);
        wl_program_end(machine->program, send->thread, send->token, now);
    }
}

/* The event becomes the arrival, which uses the sender's CPU and NIC numbers at the receiver. */
static void run_send(Machine *machine, guint32 index, WlTime now)
{
    const WlWorkload *workload = machine->job->workload;
    Event *event = event_at(machine, index);
    guint32 thread = event->thread;
    guint32 target = event->leg == BACK ? (guint32)event->post.source : event->post.receiver;
    Cpu *cpu = &machine->cpus[thread];
    wl_core_work(&cpu->core, machine->o, &cpu->core.times.overhead);
    event->due = wl_time_add(cpu->core.clock, machine->L);
    wl_core_work(&cpu->core, per_byte(event, machine->O), &cpu->core.times.overhead);
    note(machine, thread, "send");
    *nic_clock(machine, cpu->rank, event->nic, FALSE) =
        wl_time_add(now + machine->g, per_byte(event, machine->G));
    if (event->leg != (event->is_get ? OUTWARD : BACK))
        wl_tally_send(machine->job->tally, cpu->rank, target, event->post.bytes);

    event->kind = ARRIVAL;
    event->thread = wl_workload_first_thread(workload, target);
    if (workload->first_thread)
        event->thread += (thread - workload->first_thread[cpu->rank]) %
                         (workload->first_thread[target + 1] - event->thread);
    event->order = machine->queued++;
    queue(machine, index, event->due);
    if (event->leg == BACK)
        return;
    event->post.posted = now;
    wl_program_start(machine->program, thread, event->post.token, now);
    if (!event->post.holds_sender && event->leg == TWO_SIDED)
        wl_program_end(machine->program, thread, event->post.token, cpu->core.clock);
}

static void run_arrival(Machine *machine, guint32 index, WlTime now)
{
    Event *event = event_at(machine, index);
    Cpu *cpu = &machine->cpus[event->thread];
    WlObserver *observer = machine->observer;
    wl_core_work(&cpu->core, wl_time_add(machine->o, per_byte(event, MAX(machine->O, machine->G))),
                 &cpu->core.times.overhead);
    note(machine, event->thread, "progress");
    *nic_clock(machine, cpu->rank, event->nic, TRUE) =
        wl_time_add(now + machine->g, per_byte(event, machine->G));
    if (event->leg == OUTWARD) {
        event->kind = SEND;
        event->leg = BACK;
        event->order = machine->queued++;
        queue(machine, index, free_time(machine, event));
        return;
    }
    wl_tally_arrival(machine->job->tally, event->post.bytes,
                     cpu->core.clock - event->post.posted - MAX(0, cpu->calc_end - event->due));
    if (G_UNLIKELY(observer))
        observer->message(observer, event->post.thread, event->post.posted, event->thread,
                          cpu->core.clock, event->post.bytes);
    WlPost other;
    if (event->leg == BACK)
        wl_program_end(machine->program, event->post.thread, event->post.token, cpu->core.clock);
    else if (wl_matcher_meet(machine->matcher, &event->post, &other))
        match(machine, &event->post, &other, now, cpu->core.clock);
    else
        while (wl_matcher_take_probe(machine->matcher, &event->post, &other))
            wl_program_end(machine->program, other.thread, other.token, cpu->core.clock);
    wl_pool_give(&machine->events, index);
}

static void run_receive(Machine *machine, const Event *event, WlTime now)
{
    WlPost send;
    wl_program_start(machine->program, event->thread, event->post.token, now);
    if (event->leg == PROBE) {
        if (wl_matcher_probe(machine->matcher, &event->post))
            wl_program_end(machine->program, event->thread, event->post.token, now);
    } else if (wl_matcher_meet(machine->matcher, &event->post, &send)) {
        match(machine, &send, &event->post, now, now);
    }
}

static void run_calc(Machine *machine, const Event *event, WlTime now)
{
    Cpu *cpu = &machine->cpus[event->thread];
    if (event->kind == SLEEP)
        wl_core_pass(&cpu->core, wl_time_add(now, event->post.bytes), &cpu->core.times.compute);
    else
        wl_core_work(&cpu->core, event->post.bytes, &cpu->core.times.compute);
    cpu->calc_end = cpu->core.clock;
    note(machine, event->thread, "compute");
    machine->has_run_out |= cpu->core.clock >= WL_TIME_LIMIT;
    wl_program_start(machine->program, event->thread, event->post.token, now);
    wl_program_end(machine->program, event->thread, event->post.token, cpu->core.clock);
}

static inline void run_event(Machine *machine, guint32 index, WlTime now)
{
    Event *event = event_at(machine, index);
    if (event->kind == RECEIVE) {
        run_receive(machine, event, now);
        wl_pool_give(&machine->events, index);
        return;
    }
    WlTime until = free_time(machine, event);
    if (until > now) {
        if (event->leads || join_line(machine->events.items, line_of(machine, event), index))
            queue(machine, index, until);
        return;
    }
    guint32 follower =
        event->leads ? leave_line(machine->events.items, line_of(machine, event)) : 0;
    wl_core_wait_until(&machine->cpus[event->thread].core, now);
    note(machine, event->thread, NULL);
    if (event->kind == SEND) {
        run_send(machine, index, now);
    } else if (event->kind == ARRIVAL) {
        run_arrival(machine, index, now);
    } else {
        run_calc(machine, event, now);
        wl_pool_give(&machine->events, index);
    }
    if (follower)
        queue(machine, follower, free_time(machine, event_at(machine, follower)));
}

/* Reductions, copies, tests and marks take no time here, and need no event. */
static void accept(Machine *machine, guint32 thread, const WlAction *action)
{
    const WlOp *op = &action->op;
    Cpu *cpu = &machine->cpus[thread];
    if (op->kind == WL_OP_REDUCE || op->kind == WL_OP_COPY || op->kind == WL_OP_TEST ||
        op->kind == WL_OP_MARK) {
        if (op->kind == WL_OP_MARK)
            machine->job->stream->mark(machine->job->stream, thread, op->tag, &cpu->core);
        wl_program_start(machine->program, thread, action->token, action->not_before);
        wl_program_end(machine->program, thread, action->token, action->not_before);
        return;
    }
    guint8 nic = op->nic < machine->nics ? op->nic : (guint8)(op->nic % machine->nics);
    guint32 index = wl_pool_take(&machine->events);
    Event *event = event_at(machine, index);
    static const struct {
        guint8 kind, leg;
    } ROLES[] = {
        [WL_OP_COMPUTE] = {CALC, TWO_SIDED},    [WL_OP_FLOPS] = {CALC, TWO_SIDED},
        [WL_OP_SLEEP] = {SLEEP, TWO_SIDED},     [WL_OP_SEND] = {SEND, TWO_SIDED},
        [WL_OP_RECEIVE] = {RECEIVE, TWO_SIDED}, [WL_OP_PUT] = {SEND, OUTWARD},
        [WL_OP_GET] = {SEND, OUTWARD},          [WL_OP_PROBE] = {RECEIVE, PROBE},
        [WL_OP_WORK] = {CALC, TWO_SIDED},       [WL_OP_SERVICE] = {CALC, TWO_SIDED},
    };
    event->thread = thread;
    event->kind = ROLES[op->kind].kind;
    event->nic = nic;
    event->leg = ROLES[op->kind].leg;
    event->is_get = op->kind == WL_OP_GET;
    event->leads = FALSE;
    event->due = action->not_before;
    event->post = wl_post_of(action, cpu->rank, thread);
    event->post.item = nic;
    event->post.holds_sender = !(op->flags & WL_OP_BUFFERED) &&
                               (op->amount > machine->S || (op->flags & WL_OP_SYNCHRONOUS));
    wl_fifo_push(&machine->released[MIN(event->kind, CALC)], &machine->events, index);
}

static void queue_released(Machine *machine)
{
    for (Kind kind = SEND; kind <= CALC; kind++) {
        while (machine->released[kind].head) {
            guint32 index = wl_fifo_pop(&machine->released[kind], &machine->events);
            Event *event = event_at(machine, index);
            event->order = machine->queued++;
            queue(machine, index, MAX(event->due, free_time(machine, event)));
        }
    }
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
static void pull_woken(Machine *machine)
{
    WlIndexList *woken = &machine->woken;
    while (woken->count) {
        guint32 thread = woken->items[--woken->count];
        const Cpu *cpu = &machine->cpus[thread];
        for (WlAction action;
             wl_program_pull(machine->program, thread, cpu->core.clock, &action) == WL_PULL_ACTION;)
            accept(machine, thread, &action);
        if (!woken->count || machine->cpus[woken->items[woken->count - 1]].rank != cpu->rank)
            queue_released(machine);
    }
}

/* Ranks take turns, so an event's data has seldom stayed in the processor's cache. */
static inline void prefetch(const Machine *machine, const WlDue *due)
{
    const char *event = (const char *)event_at(machine, due->event);
    const char *cpu = (const char *)&machine->cpus[due->thread];
    __builtin_prefetch(event);
    __builtin_prefetch(event + sizeof(Event) - 1);
    __builtin_prefetch(cpu);
    __builtin_prefetch(cpu + CACHE_LINE);
}

static gboolean run(Machine *machine, GError **error)
{
    for (WlDue due; machine->now < WL_TIME_LIMIT;) {
        if (machine->woken.count)
            pull_woken(machine);
        if (!wl_agenda_take(&machine->agenda, &due))
            break;
        const WlDue *coming = wl_agenda_look_ahead(&machine->agenda, LOOK_AHEAD);
        if (coming)
            prefetch(machine, coming);
        machine->now = due.time;
        run_event(machine, due.event, due.time);
    }
    return (machine->now < WL_TIME_LIMIT && !machine->has_run_out) ||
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

static void clear(Machine *machine)
{
    wl_program_free(machine->program);
    wl_pool_clear(&machine->events);
    wl_agenda_clear(&machine->agenda);
    wl_pages_free(machine->cpus);
    wl_pages_free(machine->nic_clocks);
    g_free(machine->nic_lines);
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
        .cpus = WL_PAGES_OF(Cpu, workload->threads),
        .nic_clocks = WL_PAGES_OF(WlTime, 2 * (gsize)workload->ranks * workload->nics),
        .nic_lines = g_new0(Line, 2 * (gsize)workload->threads * workload->nics),
        .events = WL_POOL_OF(Event),
    };
    wl_agenda_init(&machine.agenda);
    machine.program = wl_program_new(job, wake, &machine);
    for (guint32 thread = workload->threads; thread-- > 0;) {
        machine.cpus[thread].rank = wl_program_rank(machine.program, thread);
        wl_core_init(&machine.cpus[thread].core, &thieves, wl_random(job->seed, thread));
        wake(&machine, thread);
    }
    gboolean fine = run(&machine, error) && wl_deadlock_check(job, machine.program, matcher, error);
    if (fine)
        tally_ranks(&machine);
    clear(&machine);
    return fine;
}
