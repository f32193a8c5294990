/* Quantities: their types, and the one place where they are rounded, parsed and printed. */
#pragma once
#include <glib.h>

#include "base/limits.h"

typedef gint64 WlTime;  /* picoseconds */
typedef gint64 WlBytes; /* never negative */
typedef double WlRate;  /* bytes per second; INFINITY where nothing limits it */

#define WL_NANOSECOND ((WlTime)1000)
#define WL_MICROSECOND (1000 * WL_NANOSECOND)
#define WL_MILLISECOND (1000 * WL_MICROSECOND)
#define WL_SECOND (1000 * WL_MILLISECOND)
#define WL_MINUTE (60 * WL_SECOND)
#define WL_HOUR (60 * WL_MINUTE)

/* No run may reach this time. Sums stop here; the six days that are left in 64 bits let code add
 * settings (100 s at most) to a time without a check. */
#define WL_TIME_LIMIT (WL_SECOND * 86400 * 100)

/* Rounds to the nearest picosecond, stopping at WL_TIME_LIMIT. */
static inline WlTime wl_time_round(double picoseconds)
{
    return picoseconds < (double)WL_TIME_LIMIT ? (WlTime)(picoseconds + 0.5) : WL_TIME_LIMIT;
}

/* Adds two times that are not negative, stopping at WL_TIME_LIMIT. */
static inline WlTime wl_time_add(WlTime a, WlTime b)
{
    return b < WL_TIME_LIMIT - a ? a + b : WL_TIME_LIMIT;
}

static inline double wl_picoseconds_per_byte(WlRate rate)
{
    return (double)WL_SECOND / rate;
}

static inline double wl_microseconds(double picoseconds)
{
    return picoseconds / (double)WL_MICROSECOND;
}

typedef enum {
    WL_QUANTITY_NUMBER, /* no unit */
    WL_QUANTITY_TIME,   /* to picoseconds */
    WL_QUANTITY_BYTES,  /* a bare number counts bytes; k, M and G alone are powers of 1024 */
    WL_QUANTITY_RATE,   /* to bytes per second; "unlimited" is INFINITY */
    WL_QUANTITY_FLOPS,  /* to operations per second */
} WlQuantity;

/* Reads a number and its unit. Refuses what is negative, not finite or ambiguous. */
gboolean wl_quantity_parse(const char *text, WlQuantity quantity, double *value, GError **error);

/* Reads a whole number from low to high. */
gboolean wl_count_parse(const char *text, gint64 low, gint64 high, gint64 *value, GError **error);

/* Prints a value, in the unit that wl_quantity_parse() gives, for people: "1.21 us", "4 KiB". */
char *wl_quantity_format(double value, WlQuantity quantity);

/* The hour, the minute, or for under two minutes the second: what a time of that many picoseconds
 * is printed in, with a prefix if need be. */
double wl_time_unit(double picoseconds);
