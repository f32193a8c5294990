/* Writes text as a string of a settings file, which reads back the same. */
#pragma once
#include <glib.h>
#include <string.h>

static inline void wl_quote(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (; *value; value++) {
        if (g_ascii_iscntrl(*value))
            g_string_append_printf(text, "\\x%02x", *value);
        else
            g_string_append_printf(text, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
    }
    g_string_append_c(text, '"');
}
