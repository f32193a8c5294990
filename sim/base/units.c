#include "base/units.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *name;
    double factor;
} Unit;

/* Those of over two letters may end in an s. */
static const Unit TIME_UNITS[] = {
    {"ps", 1},        {"psec", 1},      {"picosecond", 1},
    {"ns", 1e3},      {"nsec", 1e3},    {"nanosecond", 1e3},
    {"us", 1e6},      {"usec", 1e6},    {"microsecond", 1e6},
    {"ms", 1e9},      {"msec", 1e9},    {"millisecond", 1e9},
    {"s", 1e12},      {"sec", 1e12},    {"second", 1e12},
    {"min", 6e13},    {"minute", 6e13}, {"h", 3.6e15},
    {"hour", 3.6e15}, {"d", 8.64e16},   {"day", 8.64e16},
    {NULL, 0},
};

static const char *const EXAMPLES[] = {
    [WL_QUANTITY_NUMBER] = "a number such as 2 or 0.5",
    [WL_QUANTITY_TIME] = "a time such as \"500 ns\" or \"1.2 us\"",
    [WL_QUANTITY_BYTES] = "a size such as 8, \"4 KiB\" or \"1 MB\"",
    [WL_QUANTITY_RATE] = "a rate such as \"100 Gbit/s\" or \"12.5 GB/s\"",
    [WL_QUANTITY_FLOPS] = "a speed such as \"10 Gflop/s\"",
};

/* Takes k, M, G, T or P, with an optional i, off the front of a unit. */
static double take_prefix(const char **unit, gboolean binary)
{
    static const char letters[] = "kmgtp";
    const char *found = **unit ? strchr(letters, g_ascii_tolower(**unit)) : NULL;
    if (!found)
        return 1;
    (*unit)++;
    if (g_ascii_tolower(**unit) == 'i') {
        (*unit)++;
        binary = TRUE;
    }
    return pow(binary ? 1024 : 1000, (double)(found - letters + 1));
}

/* Each *_factor() gives 0 for a unit that it does not know, and sets error for an ambiguous one. */
static double time_factor(const char *unit)
{
    for (const Unit *known = TIME_UNITS; known->name; known++) {
        gsize length = strlen(known->name);
        if (wl_text_starts(unit, known->name) &&
            (!unit[length] || (length > 2 && wl_text_is(unit + length, "s"))))
            return known->factor;
    }
    return 0;
}

static double bytes_factor(const char *unit, double number, GError **error)
{
    const char *rest = unit;
    double factor = take_prefix(&rest, strlen(unit) == 1);
    if (!wl_text_is_one_of(rest, WL_WORDS("", "B", "byte", "bytes")))
        return 0;
    if (factor == 1000 && strcmp(unit, "kB") != 0) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "\"%g %s\" may mean %.0f or %.0f bytes; write \"%g kB\" or \"%g KiB\"", number,
                     unit, number * 1000, number * 1024, number, number);
        return 0;
    }
    if (factor > 1 && strcmp(rest, "b") == 0 && g_ascii_isupper(unit[0])) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "\"%g %s\" may mean bits or bytes: %.0f or %.0f bytes; write bytes, with a B",
                     number, unit, number * factor / 8, number * factor);
        return 0;
    }
    return factor;
}

static double rate_factor(const char *unit, double number, GError **error)
{
    const char *rest = unit;
    double factor = take_prefix(&rest, FALSE);
    /* In a unit that is all of one case, a b says nothing. But gbps is always bits. */
    gboolean lower_case = factor > 1000 && g_ascii_islower(unit[0]);
    if (wl_text_is_one_of(rest, WL_WORDS("", "b")) || strcmp(rest, "BPS") == 0 ||
        (lower_case && (strcmp(rest, "b/s") == 0 || strcmp(rest, "b/sec") == 0))) {
        g_autofree char *prefix =
            rest > unit ? g_strndup(unit, (gsize)(rest - unit)) : g_strdup(*unit ? "" : "G");
        *prefix = g_ascii_toupper(*prefix);
        wl_error_set(error, WL_ERROR_INPUT, "%g%s %s; write \"%g %sbit/s\" or \"%g %sB/s\"", number,
                     unit, *unit ? "may mean bits or bytes" : "has no unit", number, prefix, number,
                     prefix);
        return 0;
    }
    if (wl_text_is_one_of(rest, WL_WORDS("bit/s", "bits/s", "bit/sec", "bits/sec", "bit", "bitps")))
        return factor / 8;
    if (wl_text_is_one_of(rest, WL_WORDS("byte/s", "bytes/s", "byte/sec", "bytes/sec")))
        return factor;
    if (wl_text_is_one_of(rest, WL_WORDS("b/s", "b/sec", "bps")))
        return rest[0] == 'B' ? factor : factor / 8;
    return 0;
}

static double flops_factor(const char *unit)
{
    double factor = take_prefix(&unit, FALSE);
    return wl_text_is_one_of(unit, WL_WORDS("flop/s", "flops/s", "flops", "f")) ? factor : 0;
}

static double unit_factor(const char *unit, double number, WlQuantity quantity, GError **error)
{
    switch (quantity) {
    case WL_QUANTITY_TIME:
        return number == 0 && !*unit ? 1 : time_factor(unit);
    case WL_QUANTITY_BYTES:
        return bytes_factor(unit, number, error);
    case WL_QUANTITY_RATE:
        return rate_factor(unit, number, error);
    case WL_QUANTITY_FLOPS:
        return flops_factor(unit);
    default: /* a ratio may be written as 2:1 */
        return !*unit || strcmp(unit, ":1") == 0 ? 1 : 0;
    }
}

/* Copies text without its outer spaces, with plain spaces for no-break ones, and u for micro. */
static char *trimmed(const char *text)
{
    GString *copy = g_string_new(text);
    static const char *const spellings[][2] = {{"\u00a0", " "}, {"\u202f", " "}, {"\u2009", " "},
                                               {"\u00b5", "u"}, {"\u03bc", "u"}, {"\u039c", "u"}};
    for (gsize i = 0; i < G_N_ELEMENTS(spellings) && !g_str_is_ascii(copy->str); i++)
        g_string_replace(copy, spellings[i][0], spellings[i][1], 0);
    return g_strstrip(g_string_free(copy, FALSE));
}

static gboolean refuse_comma(const char *text, const char *comma, GError **error)
{
    int whole = (int)MIN(comma - text, 30);
    gsize digits = strspn(comma + 1, "0123456789");
    if (digits != 3 || comma[4] == ',' || comma[4] == '.')
        return wl_refuse(error, "\"%.60s\" has a comma; use a decimal point, and no separators",
                         text);
    return wl_refuse(
        error, "\"%.60s\" has a comma, and may mean %.*s%.3s or %.*s.%.3s; write one of those",
        text, whole, text, comma + 1, whole, text, comma + 1);
}

gboolean wl_quantity_parse(const char *text, WlQuantity quantity, double *value, GError **error)
{
    g_autofree char *clean = trimmed(text);
    if (quantity == WL_QUANTITY_RATE && g_ascii_strcasecmp(clean, "unlimited") == 0) {
        *value = INFINITY;
        return TRUE;
    }
    char *unit = NULL;
    double number = g_ascii_strtod(clean, &unit);
    if (unit == clean || !isfinite(number))
        return wl_refuse(error, "cannot read \"%.60s\"; write %s", text, EXAMPLES[quantity]);
    if (number < 0)
        return wl_refuse(error, "%.60s is negative; write %s", clean, EXAMPLES[quantity]);
    if (unit[0] == ',' && g_ascii_isdigit(unit[1]))
        return refuse_comma(clean, unit, error);
    while (g_ascii_isspace(*unit))
        unit++;

    GError *ambiguity = NULL;
    double factor = unit_factor(unit, number, quantity, &ambiguity);
    if (ambiguity) {
        g_propagate_error(error, ambiguity);
        return FALSE;
    }
    if (factor == 0 && !*unit)
        return wl_refuse(error, "%s has no unit; write %s", clean, EXAMPLES[quantity]);
    if (factor == 0)
        return wl_refuse(error, "\"%.60s\" has the wrong unit; write %s", clean,
                         EXAMPLES[quantity]);
    *value = number * factor;
    if (!isfinite(*value))
        return wl_refuse(error, "%.60s is too large; write %s", clean, EXAMPLES[quantity]);
    if (quantity == WL_QUANTITY_BYTES) {
        if (fabs(*value - round(*value)) > 1e-3)
            return wl_refuse(error, "%.60s is not a whole number of bytes", clean);
        *value = round(*value);
    }
    return TRUE;
}

gboolean wl_count_parse(const char *text, gint64 low, gint64 high, gint64 *value, GError **error)
{
    g_autofree char *clean = trimmed(text);
    char *end = NULL;
    double number = g_ascii_strtod(clean, &end);
    if (end == clean || *end || number != floor(number) || number < (double)low ||
        number > (double)high)
        return wl_refuse(
            error, "\"%.60s\" is not a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
            text, low, high);
    *value = (gint64)number;
    return TRUE;
}

static char *format_scaled(double value, double step, const char *const *units)
{
    while (units[1] && value >= step) {
        value /= step;
        units++;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, value >= 1000 && value < 1e15 ? "%.0f" : "%.4g", value);
    return g_strconcat(digits, **units ? " " : "", *units, NULL);
}

double wl_time_unit(double picoseconds)
{
    /* What rounds to a limit, in four digits, has reached it. */
    double seconds = picoseconds / (double)WL_SECOND;
    return (double)(seconds >= 3599.7 ? WL_HOUR : seconds >= 119.95 ? WL_MINUTE : WL_SECOND);
}

static char *format_time(double picoseconds)
{
    double unit = wl_time_unit(picoseconds);
    if (unit > (double)WL_SECOND)
        return format_scaled(picoseconds / unit, 1,
                             (const char *const[]){unit > (double)WL_MINUTE ? "h" : "min", NULL});
    if (picoseconds == 0)
        return g_strdup("0");
    return format_scaled(picoseconds, 1000,
                         (const char *const[]){"ps", "ns", "us", "ms", "s", NULL});
}

char *wl_quantity_format(double value, WlQuantity quantity)
{
    if (value < 0) {
        g_autofree char *size = wl_quantity_format(-value, quantity);
        return g_strconcat("-", size, NULL);
    }
    if (isinf(value))
        return g_strdup("unlimited");
    switch (quantity) {
    case WL_QUANTITY_TIME:
        return format_time(value);
    case WL_QUANTITY_BYTES:
        /* A size is printed exactly, so only whole multiples take a larger unit. */
        for (int power = 4; power > 0; power--) {
            double count = ldexp(value, -10 * power);
            if (count >= 1 && count == floor(count))
                return g_strdup_printf("%.0f %ciB", count, " KMGT"[power]);
        }
        return g_strdup_printf("%.0f B", value);
    case WL_QUANTITY_RATE:
        return format_scaled(value, 1000,
                             (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL});
    case WL_QUANTITY_FLOPS:
        return format_scaled(value / 1e6, 1000,
                             (const char *const[]){"Mflop/s", "Gflop/s", "Tflop/s", NULL});
    default:
        return format_scaled(value, 1000, (const char *const[]){"", NULL});
    }
}
