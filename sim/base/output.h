/* Files that are written whole or not at all. One takes its name only when it is committed, and
 * until then has none where Linux allows that, so even a killed process leaves nothing behind.
 *
 * A link is followed, an old file's permissions are kept, and a device or pipe is written as it is.
 */
#pragma once
#include <glib.h>
#include <signal.h>

typedef struct WlOutput WlOutput;

WlOutput *wl_output_open(const char *path, GError **error);

/* Removes the file, unless it has been committed. */
void wl_output_free(WlOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOutput, wl_output_free)

/* A failure to write is reported by the next two. */
void wl_output_print(WlOutput *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sends all to the disk. After this, only a change of name is left to fail. */
gboolean wl_output_flush(WlOutput *output, GError **error);
gboolean wl_output_commit(WlOutput *output, GError **error);

gboolean wl_file_write(const char *path, const void *bytes, gsize length, GError **error);

/* Files that belong together: none takes its name until all have been written. */
GPtrArray *wl_outputs_new(void);
gboolean wl_outputs_add(GPtrArray *outputs, const char *path, const void *bytes, gsize length,
                        GError **error);
gboolean wl_outputs_commit(GPtrArray *outputs, GError **error);

/* Keeps the signals that end a process from this thread, until it is cleared. */
typedef struct {
    sigset_t before;
} WlSignalHold;

WlSignalHold wl_signals_hold(void);
gboolean wl_signals_are_waiting(void);
void wl_signals_release(WlSignalHold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlSignalHold, wl_signals_release)
