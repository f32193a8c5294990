/* Lists of options or workloads in a sentence. */
#pragma once
#include <glib.h>

/* "A", "A and B", "A, B and C", or "A, B, C and 4 more", from an array of strings. */
char *wl_names_join(const GPtrArray *names);
