#include "workload/dumpi_input.h"

#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"

enum { BLOCK = 64 * 1024, MOST_ITEMS = 8 * WL_RANKS_LIMIT };

static gboolean unpack(WlDumpiInput *input, GError **error)
{
    input->spill = wl_spill_new();
    for (gssize got; (got = wl_source_read(input->source, input->buffer, BLOCK, error));) {
        if (got < 0)
            return FALSE;
        wl_spill_append(input->spill, input->buffer, (gsize)got);
    }
    wl_source_free(g_steal_pointer(&input->source));
    input->size = wl_spill_size(input->spill);
    return wl_spill_seal(input->spill, error);
}

gboolean wl_dumpi_input_open(WlDumpiInput *input, const char *path, GError **error)
{
    *input = (WlDumpiInput){.source = wl_source_open(path, error), .buffer = g_malloc(BLOCK)};
    if (!input->source)
        return FALSE;
    input->size = input->source->size;
    return !input->source->decoder || unpack(input, error) || wl_blame(error, "%s: ", path);
}

void wl_dumpi_input_clear(WlDumpiInput *input)
{
    g_clear_pointer(&input->source, wl_source_free);
    g_clear_pointer(&input->spill, wl_spill_free);
    g_clear_pointer(&input->buffer, g_free);
}

void wl_dumpi_go_to(WlDumpiInput *input, guint64 start, guint64 end)
{
    input->at = start;
    input->end = end;
}

static gboolean has_room(WlDumpiInput *input, guint64 bytes)
{
    input->overrun |= bytes > input->end - input->at;
    return !input->overrun;
}

void wl_dumpi_skip(WlDumpiInput *input, guint64 bytes)
{
    if (has_room(input, bytes))
        input->at += bytes;
}

static void load(WlDumpiInput *input)
{
    gsize length = MIN(BLOCK, input->size - input->at);
    input->buffer_start = input->at;
    input->buffer_end = input->at + length;
    if (input->source)
        input->overrun |= pread(input->source->descriptor, input->buffer, length,
                                (off_t)input->at) != (gssize)length;
    else
        wl_spill_read(input->spill, input->at, input->buffer, length);
}

guint64 wl_dumpi_take(WlDumpiInput *input, guint bytes)
{
    if (has_room(input, bytes) &&
        G_UNLIKELY(input->at < input->buffer_start || input->at + bytes > input->buffer_end))
        load(input);
    if (input->overrun)
        return 0;
    const guint8 *from = input->buffer + (input->at - input->buffer_start);
    input->at += bytes;
    guint64 value = 0;
    for (guint i = 0; i < bytes; i++)
        value = value << 8 | from[i];
    return value;
}

gint32 wl_dumpi_take_int(WlDumpiInput *input)
{
    return (gint32)(guint32)wl_dumpi_take(input, 4);
}

guint32 wl_dumpi_take_count(WlDumpiInput *input, guint width)
{
    gint32 count = wl_dumpi_take_int(input);
    input->overrun |= count > MOST_ITEMS;
    return count > 0 && has_room(input, (guint64)count * width) ? (guint32)count : 0;
}

void wl_dumpi_take_array(WlDumpiInput *input, guint width, GArray *items)
{
    guint32 count = wl_dumpi_take_count(input, width);
    input->overrun |= items->len + count > MOST_ITEMS;
    for (guint32 i = 0; i < count && !input->overrun; i++) {
        gint32 item = (gint32)(guint32)wl_dumpi_take(input, width);
        g_array_append_val(items, item);
    }
}
