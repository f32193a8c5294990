/* Runs a command with the recorder preloaded into it and into whatever it starts. */
#pragma once
#include <glib.h>

/* The folder of all that is built for an MPI: $WIRELAG_RECORDER, or ../lib/wirelag from this
 * program. */
char *wl_record_folder(void);

/* The path of the library to preload, which is there. */
char *wl_record_find_library(GError **error);

/* Waits for the command, whose first word was found at `program`. Sets *status as a shell would. */
gboolean wl_record_launch(const char *program, char **command, const char *library,
                          const char *folder, int *status, GError **error);
