#include "report/plot/axis.h"

#include <math.h>

#include "report/plot/canvas.h"

static char *abridge(const char *prefix, double value)
{
    static const char *const endings[] = {"", "k", "M", "G", "T"};
    double size = fabs(value);
    gsize ending = 0;
    for (; size >= (ending ? 1e3 : 1e4) && ending + 1 < G_N_ELEMENTS(endings); ending++)
        size /= 1000;
    return g_strdup_printf("%s%s%.5g%s", value < 0 ? "-" : "", prefix, size, endings[ending]);
}

static char *format_bytes(double value)
{
    int power = value >= 1024 ? MIN((int)log2(value) / 10, 4) : 0;
    double count = ldexp(value, -10 * power);
    return power ? g_strdup_printf("%.4g %ciB", count, " KMGT"[power])
                 : g_strdup_printf("%.4g B", count);
}

char *wl_axis_format(double value, WlCellStyle style)
{
    switch (style) {
    case WL_CELL_MICROSECONDS:
        return wl_quantity_format(value * WL_MICROSECOND, WL_QUANTITY_TIME);
    case WL_CELL_MEGABYTES_A_SECOND:
        return wl_quantity_format(value * 1e6, WL_QUANTITY_RATE);
    case WL_CELL_BYTES:
        return format_bytes(value);
    case WL_CELL_DOLLARS:
        return abridge("$", value);
    case WL_CELL_PERCENT:
        return g_strdup_printf("%.5g%%", 100 * value);
    case WL_CELL_ERROR:
        return g_strdup_printf(value == 0 ? "%.5g%%" : "%+.5g%%", 100 * value);
    case WL_CELL_RATIO:
        return g_strdup_printf("%.5g×", value);
    default:
        return abridge("", value);
    }
}

WlCellStyle wl_axis_style(WlQuantity quantity, double *unit)
{
    /* A microsecond and a megabyte are both a million. */
    *unit = quantity == WL_QUANTITY_TIME || quantity == WL_QUANTITY_RATE ? 1e6 : 1;
    return quantity == WL_QUANTITY_TIME    ? WL_CELL_MICROSECONDS
           : quantity == WL_QUANTITY_RATE  ? WL_CELL_MEGABYTES_A_SECOND
           : quantity == WL_QUANTITY_BYTES ? WL_CELL_BYTES
                                           : WL_CELL_DECIMAL;
}

WlRuler wl_ruler_new(WlAxis axis)
{
    axis.name = g_intern_string(axis.name ? axis.name : "");
    return (WlRuler){axis, .least = INFINITY, .most = -INFINITY};
}

gboolean wl_ruler_can_show(const WlRuler *ruler, double value)
{
    return isfinite(value) && (ruler->axis.scale != WL_SCALE_LOG || value > 0);
}

void wl_ruler_cover(WlRuler *ruler, double value)
{
    if (!wl_ruler_can_show(ruler, value))
        return;
    ruler->least = fmin(ruler->least, value);
    ruler->most = fmax(ruler->most, value);
}

void wl_ruler_fit(WlRuler *ruler, double from, double to)
{
    const double narrowest = 0.8; /* of a decade, so that there are always two ticks */
    const double margin = 0.05;
    WlScale scale = ruler->axis.scale;
    double least = ruler->least <= ruler->most ? ruler->least : 1;
    double most = fmax(ruler->most, least);
    ruler->from = from;
    ruler->to = to;
    ruler->is_log =
        scale == WL_SCALE_LOG || (scale == WL_SCALE_AUTO && least > 0 && most >= 8 * least);
    if (ruler->is_log) {
        double span = log10(most / least);
        double pad = fmax(margin * span, (narrowest - span) / 2);
        ruler->low = log10(least) - pad;
        ruler->high = log10(most) + pad;
        return;
    }
    if (scale == WL_SCALE_FROM_ZERO)
        least = fmin(least, 0);
    /* Ticks have four digits, and must differ. */
    double pad = fmax(margin * (most - least), 0.005 * fabs(most));
    pad = most == 0 && least == 0 ? 1 : pad;
    ruler->low = scale == WL_SCALE_FROM_ZERO && least == 0 ? 0 : least - pad;
    ruler->high = most + pad;
}

double wl_ruler_place(const WlRuler *ruler, double value)
{
    double along = ruler->is_log ? log10(fmax(value, DBL_MIN)) : value;
    along = (along - ruler->low) / (ruler->high - ruler->low);
    return ruler->from + (ruler->to - ruler->from) * CLAMP(along, 0, 1);
}

/* What the ticks near a value are round in: 1, or on an axis of time perhaps a minute or an hour.
 */
static double tick_unit(const WlRuler *ruler, double value)
{
    double unit = wl_time_unit(value * WL_MICROSECOND);
    return ruler->axis.style == WL_CELL_MICROSECONDS && unit > (double)WL_SECOND
               ? unit / WL_MICROSECOND
               : 1;
}

static void add_linear_ticks(const WlRuler *ruler, double rough, GArray *ticks)
{
    WlCellStyle style = ruler->axis.style;
    double unit = tick_unit(ruler, ruler->high);
    double step = unit * wl_canvas_round_step(rough / unit);
    if (style == WL_CELL_BYTES)
        step = exp2(ceil(log2(rough)));
    if (style == WL_CELL_BYTES || style == WL_CELL_COUNT)
        step = fmax(step, 1);
    double first = ceil(ruler->low / step);
    for (int i = 0; (first + i) * step <= ruler->high; i++)
        if (first + i >= 0 || ruler->least < 0)
            g_array_append_vals(ticks, &(double){(first + i) * step + 0.0}, 1);
}

static void add_if_inside(const WlRuler *ruler, double value, GArray *ticks)
{
    if (log10(value) >= ruler->low && log10(value) <= ruler->high)
        g_array_append_val(ticks, value);
}

static void add_powers_of_two(const WlRuler *ruler, double rough, GArray *ticks)
{
    int step = (int)ceil(rough / log10(2));
    step = step > 5 ? (step + 9) / 10 * 10 : step > 2 ? 5 : step;
    for (int power = 0; power * log10(2) <= ruler->high; power += step)
        add_if_inside(ruler, ldexp(1, power), ticks);
}

/* Those that are round in that unit, and are printed in it. */
static void add_decades(const WlRuler *ruler, double rough, double unit, GArray *ticks)
{
    static const double multiples[][7] = {{1}, {1, 2, 5}, {1, 1.5, 2, 3, 5, 7}};
    const double *chosen = multiples[rough > log10(2) ? 0 : rough > 0.09 ? 1 : 2];
    int step = (int)ceil(rough);
    int first = (int)floor((ruler->low - log10(unit)) / step) * step;
    for (int power = first; power + log10(unit) <= ruler->high; power += step) {
        for (const double *multiple = chosen; *multiple > 0; multiple++) {
            double value = *multiple * pow(10, power) * unit;
            if (tick_unit(ruler, value) == unit)
                add_if_inside(ruler, value, ticks);
        }
    }
}

/* The first tick in minutes, or in hours, replaces one that it would crowd. */
static void add_log_ticks(const WlRuler *ruler, double rough, GArray *ticks)
{
    static const WlTime long_units[] = {WL_MINUTE, WL_HOUR};
    add_decades(ruler, rough, 1, ticks);
    for (gsize i = 0; i < G_N_ELEMENTS(long_units); i++) {
        guint before = ticks->len;
        add_decades(ruler, rough, (double)long_units[i] / WL_MICROSECOND, ticks);
        const double *values = (const double *)ticks->data;
        if (before && ticks->len > before && ticks->len > 2 &&
            log10(values[before] / values[before - 1]) < rough)
            g_array_remove_index(ticks, before - 1);
    }
}

GArray *wl_ruler_ticks(const WlRuler *ruler, double spacing)
{
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(double));
    double rough = (ruler->high - ruler->low) * spacing / fabs(ruler->to - ruler->from);
    if (!ruler->is_log)
        add_linear_ticks(ruler, rough, ticks);
    else if (ruler->axis.style == WL_CELL_BYTES)
        add_powers_of_two(ruler, rough, ticks);
    else
        add_log_ticks(ruler, rough, ticks);
    return ticks;
}
