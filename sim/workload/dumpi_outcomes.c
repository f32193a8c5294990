#include "workload/dumpi_outcomes.h"

#include <string.h>

#include "base/map.h"
#include "base/spill.h"

enum { PAGE = 8192, WINDOW = 2 * PAGE };

struct WlDumpiOutcomes {
    WlSpill *spill;
    guint64 count, spilled, next;
    WlMap late; /* by number and 0 for the source, or 1 for the tag */
    WlDumpiOutcome window[WINDOW];
};

WlDumpiOutcomes *wl_dumpi_outcomes_new(void)
{
    WlDumpiOutcomes *outcomes = g_new0(WlDumpiOutcomes, 1);
    outcomes->spill = wl_spill_new();
    return outcomes;
}

void wl_dumpi_outcomes_free(WlDumpiOutcomes *outcomes)
{
    wl_spill_free(outcomes->spill);
    wl_map_clear(&outcomes->late);
    g_free(outcomes);
}

static void spill_page(WlDumpiOutcomes *outcomes)
{
    wl_spill_append(outcomes->spill, &outcomes->window[outcomes->spilled % WINDOW],
                    PAGE * sizeof(WlDumpiOutcome));
    outcomes->spilled += PAGE;
}

guint64 wl_dumpi_outcomes_add(WlDumpiOutcomes *outcomes)
{
    if (outcomes->count - outcomes->spilled == WINDOW)
        spill_page(outcomes);
    outcomes->window[outcomes->count % WINDOW] = (WlDumpiOutcome){WL_DUMPI_NEVER_ENDED, -1};
    return outcomes->count++;
}

void wl_dumpi_outcomes_set(WlDumpiOutcomes *outcomes, guint64 number, WlDumpiOutcome outcome)
{
    if (number >= outcomes->spilled) {
        outcomes->window[number % WINDOW] = outcome;
        return;
    }
    wl_map_claim(&outcomes->late, (WlKey){number, 0})->value = (guint32)outcome.source;
    wl_map_claim(&outcomes->late, (WlKey){number, 1})->value = (guint32)outcome.tag;
}

gboolean wl_dumpi_outcomes_rewind(WlDumpiOutcomes *outcomes, GError **error)
{
    while (outcomes->spilled < outcomes->count)
        spill_page(outcomes);
    outcomes->next = 0;
    return wl_spill_seal(outcomes->spill, error);
}

WlDumpiOutcome wl_dumpi_outcomes_next(WlDumpiOutcomes *outcomes)
{
    guint64 number = outcomes->next++;
    if (number >= outcomes->count) /* a file has changed since the first reading */
        return (WlDumpiOutcome){WL_DUMPI_NO_STATUS, -1};
    if (number % PAGE == 0) {
        const guint8 *memory = wl_spill_memory(outcomes->spill);
        guint64 offset = number * sizeof(WlDumpiOutcome);
        if (memory)
            memcpy(outcomes->window, memory + offset, PAGE * sizeof(WlDumpiOutcome));
        else
            wl_spill_read(outcomes->spill, offset, outcomes->window, PAGE * sizeof(WlDumpiOutcome));
    }
    const WlMapSlot *source = wl_map_find(&outcomes->late, (WlKey){number, 0});
    if (!source)
        return outcomes->window[number % PAGE];
    return (WlDumpiOutcome){(gint32)source->value,
                            (gint32)wl_map_find(&outcomes->late, (WlKey){number, 1})->value};
}
