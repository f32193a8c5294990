#include "workload/outcomes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"

enum { PAGE_BYTES = 512 << 10 };

/* Places are in bytes, from the first outcome. */
struct WlOutcomes {
    gsize item_size, page_size;
    guint8 *page;
    guint64 length, stored, taken;
    int descriptor; /* -1 while all is in the page */
    int failure;    /* the first errno */
};

WlOutcomes *wl_outcomes_new(gsize item_size)
{
    WlOutcomes *outcomes = g_new(WlOutcomes, 1);
    *outcomes = (WlOutcomes){item_size, PAGE_BYTES / item_size * item_size, g_malloc(PAGE_BYTES),
                             .descriptor = -1};
    return outcomes;
}

void wl_outcomes_free(WlOutcomes *outcomes)
{
    if (outcomes->descriptor >= 0)
        close(outcomes->descriptor);
    g_free(outcomes->page);
    g_free(outcomes);
}

static void store_page(WlOutcomes *outcomes)
{
    if (outcomes->descriptor < 0 && !outcomes->failure)
        outcomes->failure = wl_temporary_open(&outcomes->descriptor);
    if (!outcomes->failure)
        outcomes->failure = wl_temporary_write(outcomes->descriptor, outcomes->page,
                                               outcomes->length - outcomes->stored);
    outcomes->stored = outcomes->length;
}

guint64 wl_outcomes_add(WlOutcomes *outcomes, const void *item)
{
    if (outcomes->length - outcomes->stored == outcomes->page_size)
        store_page(outcomes);
    guint64 number = outcomes->length / outcomes->item_size;
    outcomes->length += outcomes->item_size;
    wl_outcomes_set(outcomes, number, item);
    return number;
}

void wl_outcomes_set(WlOutcomes *outcomes, guint64 number, const void *item)
{
    gsize size = outcomes->item_size;
    guint64 place = number * size;
    if (place >= outcomes->stored) {
        memcpy(outcomes->page + (place - outcomes->stored), item, size);
    } else if (!outcomes->failure) {
        gssize written = pwrite(outcomes->descriptor, item, size, (off_t)place);
        if (written != (gssize)size)
            outcomes->failure = written < 0 ? errno : ENOSPC;
    }
}

gboolean wl_outcomes_rewind(WlOutcomes *outcomes, GError **error)
{
    if (outcomes->stored)
        store_page(outcomes);
    outcomes->taken = 0;
    return wl_temporary_check(outcomes->failure, error);
}

gboolean wl_outcomes_next(WlOutcomes *outcomes, void *item)
{
    if (outcomes->taken == outcomes->length)
        return FALSE;
    gsize place = outcomes->taken % outcomes->page_size;
    if (outcomes->stored && place == 0) {
        gsize length = MIN(outcomes->page_size, outcomes->length - outcomes->taken);
        /* The file has no name and was written whole, so this fails only if the disk does. */
        if (pread(outcomes->descriptor, outcomes->page, length, (off_t)outcomes->taken) !=
            (gssize)length)
            g_error("cannot read back a temporary file: %s", g_strerror(errno));
    }
    memcpy(item, outcomes->page + place, outcomes->item_size);
    outcomes->taken += outcomes->item_size;
    return TRUE;
}
