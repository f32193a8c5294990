#include "base/warnings.h"

GPtrArray *wl_warnings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void wl_warn(GPtrArray *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(warnings, text, g_str_equal, NULL))
        g_ptr_array_add(warnings, g_steal_pointer(&text));
}

void wl_warnings_add_all(GPtrArray *warnings, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        wl_warn(warnings, "%s", (const char *)more->pdata[i]);
}
