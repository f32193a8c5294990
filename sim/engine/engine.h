/* The clock and the event queue. The engine knows no model: a model registers a handler, and an
 * event is a time, a handler and one 32-bit argument.
 *
 * Events run in order of time, and events of one time in the order that they were scheduled. */
#pragma once
#include "base/units.h"

typedef struct WlEngine WlEngine;
typedef void (*WlHandler)(void *context, guint32 argument);
typedef guint32 WlEventKind;

WlEngine *wl_engine_new(void);
void wl_engine_free(WlEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlEngine, wl_engine_free)

WlEventKind wl_engine_register(WlEngine *engine, WlHandler handler, void *context);

WlTime wl_engine_now(const WlEngine *engine);

/* The time must not be in the past. O(1), and no allocation once the pool has grown. */
void wl_engine_schedule(WlEngine *engine, WlTime time, WlEventKind kind, guint32 argument);

/* The same, and cheaper for events that mostly have one delay, and so come in order of time: those
 * are kept in one of a few first-in, first-out lines. At a tie they run after the other events,
 * and perhaps after the deferred handlers. */
#define WL_ENGINE_LINES 5
void wl_engine_schedule_in_line(WlEngine *engine, guint line, WlTime time, WlEventKind kind,
                                guint32 argument);

/* The argument of the event that so many precede in a line, or 0 if it is none of that kind. */
guint32 wl_engine_look_ahead(const WlEngine *engine, guint line, guint32 ahead, WlEventKind kind);

/* Runs the handler once, with argument 0, when no event of the present time is left. This lets a
 * model apply all the changes of one instant together. The kind must be one of the first 32. */
void wl_engine_defer(WlEngine *engine, WlEventKind kind);

/* In a large run, most of an event's time goes in waiting for memory. So the engine shows a model
 * the arguments of several coming events together, and the model fetches what they need, all at
 * once. It must change nothing, and is not shown every event. The context is the handler's. */
#define WL_MOST_FORESEEN 64
typedef void (*WlForesee)(void *context, const guint32 *arguments, guint32 count);
void wl_engine_foresee(WlEngine *engine, WlEventKind kind, WlForesee foresee);

/* Nothing is foreseen before this call, which says that the run has outgrown the cache. */
void wl_engine_begin_foresight(WlEngine *engine);

/* Whether the events that are being foreseen are all due now. */
gboolean wl_engine_foresees_one_instant(const WlEngine *engine);

/* Runs until no event is left. Fails if the clock reaches WL_TIME_LIMIT. */
gboolean wl_engine_run(WlEngine *engine, GError **error);
