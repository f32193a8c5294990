/* The LogGOPS machine's queue. Unlike the engine's, it breaks ties by a number that an event keeps
 * when it is put off, and it knows which events are coming, so that they can be prefetched. */
#pragma once
#include "base/pool.h"
#include "base/units.h"

typedef struct {
    WlTime time;
    guint64 order;
    guint32 event, thread; /* for the caller */
} WlDue;

typedef struct WlAgendaHeap WlAgendaHeap;

typedef struct {
    WlDue *next, *end; /* the events up to the horizon, sorted */
    WlTime horizon;
    WlDue *start, *limit; /* of their array */
    WlAgendaHeap *later;
} WlAgenda;

void wl_agenda_init(WlAgenda *agenda);
void wl_agenda_clear(WlAgenda *agenda);

/* The time must not be before `now`, which is that of the event taken last. */
void wl_agenda_add(WlAgenda *agenda, WlTime now, WlTime time, guint64 order, guint32 event,
                   guint32 thread);

/* Returns how many events there are from `next` on, which is 0 only if none is left at all. The
 * caller takes them by moving `next`. */
gsize wl_agenda_gather(WlAgenda *agenda);
