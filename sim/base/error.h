/* The error domain. A message gives the place, the fault and the cure. */
#pragma once
#include <glib.h>

#define WL_ERROR (wl_error_quark())

/* Each code is also the exit status that the command line gives for it. */
typedef enum {
    WL_ERROR_ENVIRONMENT = 1, /* an output or the machine failed */
    WL_ERROR_INPUT = 2,       /* bad input or usage */
    WL_ERROR_DEADLOCK = 3,    /* the simulated program cannot finish */
} WlErrorCode;

GQuark wl_error_quark(void);

void wl_error_set(GError **error, WlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline gboolean wl_false(void)
{
    return FALSE;
}

/* Sets a WL_ERROR_INPUT and yields FALSE: `return wl_refuse(error, ...)`. */
#define wl_refuse(error, ...) (wl_error_set(error, WL_ERROR_INPUT, __VA_ARGS__), wl_false())

/* Puts context before an error that is already set, and yields FALSE. */
#define wl_blame(error, ...) (g_prefix_error(error, __VA_ARGS__), wl_false())
