/* An append-only store of bytes that stays in memory while it is small, and moves to an unnamed
 * file in $TMPDIR when it is not. Once sealed, any number of threads may read it. */
#pragma once
#include <glib.h>

typedef struct WlSpill WlSpill;

WlSpill *wl_spill_new(void);
void wl_spill_free(WlSpill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSpill, wl_spill_free)

/* Lets it stay in memory up to that size, where its readers' buffers would take as much. */
void wl_spill_allow(WlSpill *spill, guint64 bytes);

/* Returns the offset of the bytes. A failure to write is reported by wl_spill_seal(). */
guint64 wl_spill_append(WlSpill *spill, const void *bytes, gsize length);
guint64 wl_spill_size(const WlSpill *spill);
gboolean wl_spill_seal(WlSpill *spill, GError **error);

/* The whole store if it is in memory, or NULL. */
const guint8 *wl_spill_memory(const WlSpill *spill);

/* Copies bytes out of a sealed store. */
void wl_spill_read(const WlSpill *spill, guint64 offset, void *bytes, gsize length);
