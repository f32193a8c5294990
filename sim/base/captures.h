/* Regular expressions for other tools' text: on bytes, in any letter case, each compiled once. */
#pragma once
#include <glib.h>

/* An empty table of compiled patterns. */
GHashTable *wl_patterns_new(void);

/* The groups of a pattern's first match, from the whole match on, with "" for those that took no
 * part; or NULL. */
GStrv wl_patterns_capture(GHashTable *patterns, const char *pattern, const char *text);
