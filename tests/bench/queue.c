/* The bare event queue, as the floor under a message's cost. Each of N senders keeps one event
 * pending, and its handler only schedules the next, up to 2 us later.
 *
 * Usage: queue N. It prints the nanoseconds of CPU time that an event takes. */
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "engine/engine.h"

enum { EVENTS = 20 * 1000 * 1000, LONGEST_DELAY = 1 << 21 };

typedef struct {
    WlEngine *engine;
    WlEventKind kind;
    guint64 scheduled;
} Load;

static void schedule_next(void *context, guint32 sender)
{
    Load *load = context;
    if (load->scheduled == EVENTS)
        return;
    WlTime delay = (WlTime)(wl_random(1, load->scheduled++) % LONGEST_DELAY);
    wl_engine_schedule(load->engine, wl_engine_now(load->engine) + delay, load->kind, sender);
}

int main(int argc, char **argv)
{
    guint64 senders = 0;
    if (argc != 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, EVENTS, &senders, NULL)) {
        g_printerr("usage: queue SENDERS\n");
        return 2;
    }
    g_autoptr(WlEngine) engine = wl_engine_new();
    Load load = {.engine = engine};
    load.kind = wl_engine_register(engine, schedule_next, &load);
    for (guint32 sender = 0; sender < senders; sender++)
        schedule_next(&load, sender);
    if (!wl_engine_run(engine, NULL))
        return 1;
    g_print("%.2f\n", (double)clock() / CLOCKS_PER_SEC * 1e9 / EVENTS);
    return 0;
}
