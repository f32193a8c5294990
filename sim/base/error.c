#include "base/error.h"

GQuark wl_error_quark(void)
{
    return g_quark_from_static_string("wirelag-error");
}

void wl_error_set(GError **error, WlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, WL_ERROR, (int)code, message);
}
