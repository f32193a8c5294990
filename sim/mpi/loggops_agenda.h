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

gboolean wl_agenda_advance(WlAgenda *agenda);

/* Returns FALSE if no event is left. */
static inline gboolean wl_agenda_take(WlAgenda *agenda, WlDue *due)
{
    if (G_UNLIKELY(agenda->next == agenda->end) && !wl_agenda_advance(agenda))
        return FALSE;
    *due = *agenda->next++;
    return TRUE;
}

/* The event that about so many precede, or NULL if that is not known yet. */
static inline const WlDue *wl_agenda_look_ahead(const WlAgenda *agenda, int ahead)
{
    return agenda->end - agenda->next > ahead ? agenda->next + ahead : NULL;
}
