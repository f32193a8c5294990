#include "import/measurement/cells.h"

char wl_cells_delimiter(const char *line)
{
    char best = 0;
    guint most = 0;
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        guint count = 0;
        for (const char *at = line; *at; at++)
            count += *at == *delimiter;
        if (count > most) {
            most = count;
            best = *delimiter;
        }
    }
    return best;
}

GStrv wl_cells_split(const char *line, char delimiter)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);
    gboolean is_quoted = FALSE;
    for (const char *at = line;; at++) {
        if (!*at || (*at == delimiter && !is_quoted)) {
            g_strv_builder_add(cells, g_strstrip(cell->str));
            g_string_truncate(cell, 0);
            if (!*at)
                return g_strv_builder_end(cells);
        } else if (*at != '"') {
            g_string_append_c(cell, *at);
        } else if (is_quoted && at[1] == '"') {
            g_string_append_c(cell, *at++);
        } else {
            is_quoted = !is_quoted;
        }
    }
}

char *wl_name_squeeze(const char *name)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = name; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(kept, g_ascii_tolower(*at));
        else if (g_str_has_prefix(at, "\u00b5") || g_str_has_prefix(at, "\u03bc"))
            g_string_append_c(kept, 'u');
    return g_string_free(kept, FALSE);
}
