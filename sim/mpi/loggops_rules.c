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
#include "mpi/loggops_state.h"

static inline gboolean carries_data(const Event *event)
{
    return event->post.serial < GET_OUT;
}

static inline gboolean goes_back(const Event *event)
{
    return event->post.serial == GET_BACK || event->post.serial == PUT_BACK;
}

/* LogGOPSim lets s - 1 go negative, so that an empty message is faster than one of a byte. */
static inline double charged_bytes(const Event *event)
{
    return carries_data(event) && event->post.bytes ? (double)(event->post.bytes - 1) : 0;
}

/* Shows the observer what a CPU has just spent its time on; NULL for waiting. */
static inline void note(const Machine *machine, guint32 thread, const char *name)
{
    if (G_UNLIKELY(machine->observer) && machine->observer->advance)
        machine->observer->advance(machine->observer, thread, name, &machine->cpus[thread].core);
}

WL_HOT void match(Machine *machine, const WlPost *send, const WlPost *receive, WlTime received)
{
    machine->tally->truncated += send->bytes > receive->bytes;
    wl_program_end(machine->program, receive->thread, receive->token, received);
    if (send->holds_sender) {
        Cpu *sender = &machine->cpus[send->thread];
        WlTime *tx = &sender->nic_clocks[2 * send->item + SEND];
        *tx = MAX(*tx, machine->now);
        wl_core_wait_until(&sender->core, machine->now);
        wl_program_end(machine->program, send->thread, send->token, machine->now);
    }
}

/* An arrival uses the sender's CPU number at the receiver. */
static inline guint32 receiving_thread(const Machine *machine, guint32 thread, guint32 target)
{
    const guint32 *first = machine->job->workload->first_thread;
    return G_LIKELY(!first) ? target
                            : first[target] + (thread - first[machine->cpus[thread].rank]) %
                                                  (first[target + 1] - first[target]);
}

/* The event becomes the arrival. */
WL_HOT void run_send(Machine *machine, guint32 index, guint32 thread)
{
    WlTime now = machine->now;
    Event *event = event_at(machine, index);
    guint32 target = goes_back(event) ? (guint32)event->post.source : event->post.receiver;
    Cpu *cpu = &machine->cpus[thread];
    double bytes = charged_bytes(event);
    wl_core_work(&cpu->core, machine->o, &cpu->core.times.overhead);
    event->arrived = wl_time_add(cpu->core.clock, machine->L);
    if (machine->O > 0 || cpu->core.load)
        wl_core_work(&cpu->core, wl_time_round(bytes * machine->O), &cpu->core.times.overhead);
    note(machine, thread, "send");
    cpu->nic_clocks[2 * event->post.item + SEND] =
        wl_time_add(now + machine->g, wl_time_round(bytes * machine->G));
    if (carries_data(event))
        wl_tally_send(machine->tally, cpu->rank, target, event->post.bytes);
    queue(machine, event->arrived, next_order(machine, ARRIVAL, event->post.item), index,
          receiving_thread(machine, thread, target));
    if (G_UNLIKELY(goes_back(event)))
        return;
    event->post.posted = now;
    wl_program_start(machine->program, thread, event->post.token, now);
    if (!event->post.holds_sender && event->post.serial == PLAIN)
        wl_program_end(machine->program, thread, event->post.token, cpu->core.clock);
}

WL_APART void turn_back(Machine *machine, guint32 index, guint32 thread)
{
    Event *event = event_at(machine, index);
    event->post.serial = event->post.serial == PUT_OUT ? PUT_BACK : GET_BACK;
    guint64 order = next_order(machine, SEND, event->post.item);
    queue(machine, free_time(&machine->cpus[thread], order), order, index, thread);
}

WL_HOT void run_arrival(Machine *machine, guint32 index, guint32 thread)
{
    const Event *event = event_at(machine, index);
    const WlPost *post = &event->post;
    Cpu *cpu = &machine->cpus[thread];
    double bytes = charged_bytes(event);
    WlTime on_nic = wl_time_round(bytes * machine->G);
    WlTime on_cpu = machine->O > machine->G ? wl_time_round(bytes * machine->O) : on_nic;
    wl_core_work(&cpu->core, wl_time_add(machine->o, on_cpu), &cpu->core.times.overhead);
    note(machine, thread, "progress");
    cpu->nic_clocks[2 * post->item + ARRIVAL] = wl_time_add(machine->now + machine->g, on_nic);
    if (G_UNLIKELY(event->post.serial != PLAIN) && !goes_back(event)) {
        turn_back(machine, index, thread);
        return;
    }
    WlTime end = cpu->core.clock;
    wl_tally_arrival(machine->tally, post->bytes,
                     end - post->posted - MAX(0, cpu->calc_end - event->arrived));
    if (G_UNLIKELY(machine->observer) && machine->observer->message)
        machine->observer->message(machine->observer, post->thread, post->posted, thread, end,
                                   post->bytes);
    WlPost other;
    if (G_UNLIKELY(event->post.serial != PLAIN))
        wl_program_end(machine->program, post->thread, post->token, end);
    else if (wl_matcher_meet(machine->matcher, post, &other))
        match(machine, post, &other, end);
    else
        while (wl_matcher_take_probe(machine->matcher, post, &other))
            wl_program_end(machine->program, other.thread, other.token, end);
    wl_index_list_add(&machine->spare_events, index);
}

WL_HOT void run_receive(Machine *machine, guint32 index, guint32 thread)
{
    const WlPost *post = &event_at(machine, index)->post;
    WlPost send;
    wl_program_start(machine->program, thread, post->token, machine->now);
    if (G_UNLIKELY(post->serial == PROBE)) {
        if (wl_matcher_probe(machine->matcher, post))
            wl_program_end(machine->program, thread, post->token, machine->now);
    } else if (wl_matcher_meet(machine->matcher, post, &send)) {
        match(machine, &send, post, machine->now);
    }
    wl_index_list_add(&machine->spare_events, index);
}

WL_APART void run_calc(Machine *machine, guint32 index, guint32 thread)
{
    const WlPost *post = &event_at(machine, index)->post;
    Cpu *cpu = &machine->cpus[thread];
    if (post->serial == SLEEP)
        wl_core_pass(&cpu->core, wl_time_add(machine->now, post->bytes), &cpu->core.times.compute);
    else
        wl_core_work(&cpu->core, post->bytes, &cpu->core.times.compute);
    cpu->calc_end = cpu->core.clock;
    note(machine, thread, "compute");
    wl_program_start(machine->program, thread, post->token, machine->now);
    wl_program_end(machine->program, thread, post->token, cpu->core.clock);
    wl_index_list_add(&machine->spare_events, index);
}

/* A leader that is displaced stays in the agenda, and joins the line again in its turn. */
WL_APART void put_off(Machine *machine, WlDue due, WlTime until)
{
    Line *line = line_of(machine, due.thread, due.order);
    guint64 order = due.order | HAS_LED;
    if (line->leader && line->leader < order) {
        guint32 unused = 0;
        wl_heap_push(&line->others, (WlHeapPlaces){(char *)&unused, 0}, due.event,
                     (double)(gint64)(order >> NUMBER_AT));
        return;
    }
    line->leader = order;
    queue(machine, until, order, due.event, due.thread);
}

WL_APART void leave_line(Machine *machine, guint32 thread, guint64 order)
{
    Line *line = line_of(machine, thread, order);
    if (line->leader != order)
        return;
    line->leader = 0;
    if (!line->others.count)
        return;
    WlHeapEntry next = line->others.entries[0];
    guint32 unused = 0;
    wl_heap_remove(&line->others, (WlHeapPlaces){(char *)&unused, 0}, 0);
    line->leader = (guint64)(gint64)next.key << NUMBER_AT | order % (1 << NUMBER_AT);
    queue(machine, free_time(&machine->cpus[thread], order), line->leader, next.item, thread);
}

void wl_loggops_run_event(Machine *machine, const WlDue *due)
{
    guint64 order = due->order;
    guint32 thread = due->thread;
    if (kind_of(order) == RECEIVE) {
        run_receive(machine, due->event, thread);
        return;
    }
    Cpu *cpu = &machine->cpus[thread];
    WlTime until = free_time(cpu, order);
    if (until > machine->now) {
        put_off(machine, *due, until);
        return;
    }
    wl_core_wait_until(&cpu->core, machine->now);
    note(machine, thread, NULL);
    if (kind_of(order) == SEND)
        run_send(machine, due->event, thread);
    else if (kind_of(order) == ARRIVAL)
        run_arrival(machine, due->event, thread);
    else
        run_calc(machine, due->event, thread);
    if (order & HAS_LED)
        leave_line(machine, thread, order);
}
