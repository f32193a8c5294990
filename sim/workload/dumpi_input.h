/* The bytes of a DUMPI file, a section at a time. Integers are big-endian. A read past the
 * section's end gives zeros and sets `overrun`, which the caller checks once a record or a table.
 */
#pragma once
#include "base/source.h"
#include "base/spill.h"

/* A zeroed one may be cleared. */
typedef struct {
    WlSource *source; /* either this */
    WlSpill *spill;   /* or, if the file is compressed, this */
    guint64 size;
    guint64 at, end; /* in the section in hand */
    gboolean overrun;
    guint64 buffer_start, buffer_end;
    guint8 *buffer;
} WlDumpiInput;

gboolean wl_dumpi_input_open(WlDumpiInput *input, const char *path, GError **error);
void wl_dumpi_input_clear(WlDumpiInput *input);

void wl_dumpi_go_to(WlDumpiInput *input, guint64 start, guint64 end);
void wl_dumpi_skip(WlDumpiInput *input, guint64 bytes);

/* An unsigned integer of up to 8 bytes, and a signed one of 4. */
guint64 wl_dumpi_take(WlDumpiInput *input, guint bytes);
gint32 wl_dumpi_take_int(WlDumpiInput *input);

/* The length of a list whose items each take at least `width` bytes. A negative one is empty. */
guint32 wl_dumpi_take_count(WlDumpiInput *input, guint width);

/* Appends a list of integers of that width to an array of gint32. */
void wl_dumpi_take_array(WlDumpiInput *input, guint width, GArray *items);
