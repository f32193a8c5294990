/* Things the user should know that do not stop a run. The list is a GPtrArray of strings. */
#pragma once
#include <glib.h>

GPtrArray *wl_warnings_new(void);

/* Adds a warning, unless the list has the same one. */
void wl_warn(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

void wl_warnings_add_all(GPtrArray *warnings, const GPtrArray *more);
