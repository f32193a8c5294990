/* Spelling hints for names that were not found. */
#pragma once
#include <glib.h>

/* The cure for a message about `word`: `did you mean "x"?` if one of the NULL-terminated names is
 * near it, and otherwise the names to choose from (the nearest, if there are many). */
char *wl_suggest(const char *word, const char *const *names);

/* Sets *index to the word's place among the names, ignoring letter case. Otherwise refuses it as
 * an unknown `what`, with a hint. */
gboolean wl_choose(const char *word, const char *const *names, const char *what, int *index,
                   GError **error);

/* The same for a table of structs that each begin with their name. */
gboolean wl_choose_row(const char *word, const void *rows, gsize count, gsize row_size,
                       const char *what, int *index, GError **error);

#define WL_CHOOSE_ROW(word, table, what, index, error)                                             \
    wl_choose_row(word, table, G_N_ELEMENTS(table), sizeof(table)[0], what, index, error)
