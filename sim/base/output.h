/* A large file that is written whole or not at all: it takes its name only when it is committed. */
#pragma once
#include <glib.h>

typedef struct WlOutput WlOutput;

WlOutput *wl_output_open(const char *path, GError **error);

/* Removes the file, unless it has been committed. */
void wl_output_free(WlOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOutput, wl_output_free)

/* A failure to write is reported by wl_output_commit(). */
void wl_output_print(WlOutput *output, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean wl_output_commit(WlOutput *output, GError **error);
