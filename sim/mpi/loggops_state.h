/* What the files of the LogGOPS machine share. loggops.c takes ops from the program and runs the
 * agenda, and loggops_rules.c says what each event does. */
#pragma once
#include "base/heap.h"
#include "base/hot.h"
#include "mpi/loggops_agenda.h"
#include "mpi/matching.h"

enum { STAGES = 4 };

/* The first two are also a NIC's sides. */
typedef enum { SEND, ARRIVAL, CALC, RECEIVE } Kind;

/* An event's `order` in the agenda is its number, above all that tells what it waits for: its NIC
 * and kind, and whether it has led a line. So it can be put off without a look at the Event. */
enum { KIND_MASK = 3, NIC_AT = 2, HAS_LED = 1 << 10, NUMBER_AT = 11 };

/* A put or get is a message to its target and one back, neither of which is matched. */
typedef enum { PLAIN, PROBE, SLEEP, PUT_OUT, GET_BACK, GET_OUT, PUT_BACK } Role;

typedef struct {
    /* `item` is the NIC and `serial` the Role. A calc has a token, and its time as `bytes`. */
    WlPost post;
    WlTime arrived;
} Event;
G_STATIC_ASSERT(sizeof(Event) <= WL_CACHE_LINE);

/* Of the events that wait for the same clocks, only the first is in the agenda. */
typedef struct {
    guint64 leader; /* its order; 0 if there is none */
    WlHeap others;  /* by number */
} Line;

typedef struct {
    _Alignas(WL_CACHE_LINE) WlTime calc_end;
    guint32 rank;
    WlTime *nic_clocks; /* its rank's */
    WlCore core;
} Cpu;

typedef struct {
    WlDue *items;
    guint32 count, capacity;
} Released;

typedef struct {
    WlAgenda agenda;
    WlTime now;
    guint64 queued;
    WlPool events;
    WlIndexList spare_events;
    Cpu *cpus;
    WlTime *nic_clocks; /* by a rank's first thread, NIC and side */
    Line *lines;        /* by thread: for calcs, and then by NIC and side */
    guint32 nics;
    WlProgram *program;
    WlMatcher *matcher;
    WlTally *tally;
    WlIndexList woken;
    Released receives, calcs; /* of the rank in hand, to be numbered after its sends */
    WlTime L, o, g;
    double G, O;
    WlBytes S;
    gboolean is_abandoned;      /* for lack of memory */
    guint32 prefetched[STAGES]; /* how many of the coming events have had each stage */
    WlObserver *observer;
    const WlJob *job;
} Machine;

static inline Event *event_at(const Machine *machine, guint32 index)
{
    return (Event *)machine->events.items + index;
}

static inline Kind kind_of(guint64 order)
{
    return (Kind)(order & KIND_MASK);
}

/* For a send or an arrival. */
static inline gsize side_of(guint64 order)
{
    return (order & (HAS_LED - 1)) >> NIC_AT << 1 | (order & ARRIVAL);
}

static inline Line *line_of(const Machine *machine, guint32 thread, guint64 order)
{
    return &machine->lines[thread * (2 * (gsize)machine->nics + 1) +
                           (kind_of(order) == CALC ? 0 : 1 + side_of(order))];
}

/* When the clocks that an event waits for come free. */
static inline WlTime free_time(const Cpu *cpu, guint64 order)
{
    return kind_of(order) >= CALC ? cpu->core.clock
                                  : MAX(cpu->core.clock, cpu->nic_clocks[side_of(order)]);
}

static inline guint64 next_order(Machine *machine, Kind kind, guint32 nic)
{
    return ++machine->queued << NUMBER_AT | nic << NIC_AT | kind;
}

static inline void queue(Machine *machine, WlTime time, guint64 order, guint32 event,
                         guint32 thread)
{
    wl_agenda_add(&machine->agenda, machine->now, MAX(time, machine->now), order, event, thread);
}

/* Called before each event is taken from the agenda. It changes no result. */
void wl_loggops_prefetch(Machine *machine);

/* Runs an event of the present, or puts it off until its clocks are free. */
void wl_loggops_run_event(Machine *machine, const WlDue *due);
