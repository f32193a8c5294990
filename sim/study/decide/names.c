#include "study/decide/names.h"

#include <string.h>

enum { MOST_NAMED = 3 };

char *wl_names_join(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    guint named = names->len > MOST_NAMED + 1 ? MOST_NAMED : names->len;
    const char *comma = ", ";
    for (guint i = 0; i < named; i++)
        comma = strchr(names->pdata[i], ',') ? "; " : comma;
    for (guint i = 0; i < named; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                ? ""
                               : i + 1 == names->len ? " and "
                                                     : comma,
                               (const char *)names->pdata[i]);
    if (named < names->len)
        g_string_append_printf(text, " and %u more", names->len - named);
    return g_string_free(text, FALSE);
}
