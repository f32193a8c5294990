#include "report/line_plot.h"

#include <math.h>

enum { MOST_LINES = 28 };
#define LEGEND_STEP 19.0
#define WIDEST_LEGEND 290.0

typedef struct {
    double bytes, value;
} Point;

typedef struct {
    guint family, variant;
    GArray *points;
} Line;

struct WlLinePlot {
    WlQuantity quantity;
    GPtrArray *labels, *families, *variants;
    Line lines[MOST_LINES];
    gboolean overflowed;
    Point low, high;
};

/* The plotting area, and its axes as logarithms: base 2 across, and base 10 up. */
typedef struct {
    double left, right, top, bottom;
    Point low, high;
} Frame;

WlLinePlot *wl_line_plot_new(WlQuantity quantity)
{
    WlLinePlot *plot = g_new0(WlLinePlot, 1);
    plot->quantity = quantity;
    plot->labels = g_ptr_array_new_with_free_func(g_free);
    plot->families = g_ptr_array_new_with_free_func(g_free);
    plot->variants = g_ptr_array_new_with_free_func(g_free);
    plot->low = (Point){INFINITY, INFINITY};
    return plot;
}

void wl_line_plot_free(WlLinePlot *plot)
{
    for (guint i = 0; i < plot->labels->len; i++)
        g_array_unref(plot->lines[i].points);
    g_ptr_array_unref(plot->labels);
    g_ptr_array_unref(plot->families);
    g_ptr_array_unref(plot->variants);
    g_free(plot);
}

static guint number_of(GPtrArray *names, const char *name)
{
    guint index = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        g_ptr_array_add(names, g_strdup(name));
    return index;
}

void wl_line_plot_add(WlLinePlot *plot, const char *label, const char *family, const char *variant,
                      double bytes, double value)
{
    if (!(bytes > 0 && value > 0))
        return;
    if (plot->labels->len == MOST_LINES &&
        !g_ptr_array_find_with_equal_func(plot->labels, label, g_str_equal, NULL)) {
        plot->overflowed = TRUE;
        return;
    }
    Line *line = &plot->lines[number_of(plot->labels, label)];
    if (!line->points)
        *line = (Line){number_of(plot->families, family), number_of(plot->variants, variant),
                       g_array_new(FALSE, FALSE, sizeof(Point))};
    guint place = line->points->len;
    while (place > 0 && g_array_index(line->points, Point, place - 1).bytes > bytes)
        place--;
    g_array_insert_vals(line->points, place, &(Point){bytes, value}, 1);
    plot->low = (Point){MIN(plot->low.bytes, bytes), MIN(plot->low.value, value)};
    plot->high = (Point){MAX(plot->high.bytes, bytes), MAX(plot->high.value, value)};
}

static double across(const Frame *frame, double bytes)
{
    return frame->left + (frame->right - frame->left) * (log2(bytes) - frame->low.bytes) /
                             (frame->high.bytes - frame->low.bytes);
}

static double up(const Frame *frame, double value)
{
    return frame->bottom - (frame->bottom - frame->top) * (log10(value) - frame->low.value) /
                               (frame->high.value - frame->low.value);
}

static void draw_size_axis(cairo_t *canvas, const Frame *frame)
{
    double span = frame->high.bytes - frame->low.bytes;
    int step = span > 30 ? 5 : (int)ceil(span * 56 / (frame->right - frame->left));
    for (int power = (int)ceil(frame->low.bytes); power <= frame->high.bytes; power++) {
        if (power < 0 || power % step)
            continue;
        double x = across(frame, ldexp(1, power));
        g_autofree char *label = wl_quantity_format(ldexp(1, power), WL_QUANTITY_BYTES);
        wl_canvas_colour(canvas, WL_GRID);
        wl_canvas_line(canvas, x, frame->top, x, frame->bottom);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, label, (WlTextPlace){x, frame->bottom + 14, .align = 0.5});
    }
    wl_canvas_text(
        canvas, "message size",
        (WlTextPlace){(frame->left + frame->right) / 2, frame->bottom + 34, .align = 0.5});
}

static void draw_value_axis(cairo_t *canvas, const Frame *frame, WlQuantity quantity)
{
    static const double steps[] = {1, 2, 5};
    gsize in_decade = frame->high.value - frame->low.value > 3.5 ? 1 : G_N_ELEMENTS(steps);
    for (int power = (int)floor(frame->low.value); power <= frame->high.value; power++) {
        for (gsize i = 0; i < in_decade; i++) {
            double value = steps[i] * pow(10, power);
            double y = up(frame, value);
            if (y < frame->top || y > frame->bottom)
                continue;
            g_autofree char *label = wl_quantity_format(value, quantity);
            wl_canvas_colour(canvas, WL_GRID);
            wl_canvas_line(canvas, frame->left, y, frame->right, y);
            wl_canvas_colour(canvas, WL_INK);
            wl_canvas_text(canvas, label, (WlTextPlace){frame->left - 8, y, .align = 1});
        }
    }
}

/* Where the colours run out, the marker changes. */
static void draw_marker(cairo_t *canvas, const Line *line, double x, double y)
{
    static const int corners[] = {16, 4, 3, 5};
    int count = corners[(line->variant + line->family / WL_SERIES_COLOURS) % G_N_ELEMENTS(corners)];
    double radius = count > 5 ? 3 : 4;
    for (int i = 0; i < count; i++)
        cairo_line_to(canvas, x + radius * sin(2 * G_PI * i / count),
                      y - radius * cos(2 * G_PI * i / count));
    cairo_fill(canvas);
}

static void take_pen(cairo_t *canvas, const Line *line)
{
    static const double dashes[][2] = {{1, 0}, {6, 4}, {2, 3}, {12, 4}};
    wl_canvas_colour(canvas, wl_series_colour(line->family));
    cairo_set_line_width(canvas, 1.8);
    cairo_set_dash(canvas, dashes[line->variant % G_N_ELEMENTS(dashes)], line->variant ? 2 : 0, 0);
}

static void draw_line(cairo_t *canvas, const Frame *frame, const Line *line)
{
    const Point *points = (const Point *)(void *)line->points->data;
    take_pen(canvas, line);
    for (guint i = 0; i < line->points->len; i++)
        cairo_line_to(canvas, across(frame, points[i].bytes), up(frame, points[i].value));
    cairo_stroke(canvas);
    for (guint i = 0; i < line->points->len; i++)
        draw_marker(canvas, line, across(frame, points[i].bytes), up(frame, points[i].value));
}

static void draw_legend(cairo_t *canvas, const WlLinePlot *plot, double x, double room)
{
    double y = WL_PLOT_HEADER + 8;
    for (guint i = 0; i < plot->labels->len; i++) {
        take_pen(canvas, &plot->lines[i]);
        wl_canvas_line(canvas, x, y, x + 30, y);
        draw_marker(canvas, &plot->lines[i], x + 15, y);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, plot->labels->pdata[i], (WlTextPlace){x + 36, y, .room = room});
        y += LEGEND_STEP;
    }
    if (plot->overflowed)
        wl_canvas_text(canvas, "more in results.csv", (WlTextPlace){x, y, .room = room + 36});
}

static void draw(cairo_t *canvas, const void *subject, double height)
{
    const WlLinePlot *plot = subject;
    if (!plot->labels->len) {
        wl_canvas_text(canvas, "There are no messages with a payload to plot.",
                       (WlTextPlace){WL_PLOT_WIDTH / 2, height / 2, .align = 0.5});
        return;
    }
    double legend = plot->overflowed ? 100 : 0;
    for (guint i = 0; i < plot->labels->len; i++)
        legend = CLAMP(wl_canvas_text_width(canvas, plot->labels->pdata[i]), legend, WIDEST_LEGEND);
    /* At least 0.8 of a decade is shown, so that there are always two ticks. */
    double low = log10(plot->low.value);
    double high = log10(plot->high.value);
    double pad = MAX(0.04 * (high - low), (0.8 - (high - low)) / 2);
    Frame frame = {
        WL_PLOT_MARGIN + 72,
        WL_PLOT_WIDTH - WL_PLOT_MARGIN - legend - 56,
        WL_PLOT_HEADER,
        height - 52,
        {log2(plot->low.bytes) - 0.6, low - pad},
        {log2(plot->high.bytes) + 0.6, high + pad},
    };
    draw_size_axis(canvas, &frame);
    draw_value_axis(canvas, &frame, plot->quantity);
    wl_canvas_colour(canvas, WL_FAINT_INK);
    cairo_rectangle(canvas, frame.left, frame.top, frame.right - frame.left,
                    frame.bottom - frame.top);
    cairo_stroke(canvas);
    for (guint i = 0; i < plot->labels->len; i++)
        draw_line(canvas, &frame, &plot->lines[i]);
    draw_legend(canvas, plot, frame.right + 18, legend);
}

WlPicture wl_line_plot_draw(const WlLinePlot *plot, const char *title, const char *subtitle)
{
    return wl_picture_draw(title, subtitle,
                           MAX(440, WL_PLOT_HEADER + LEGEND_STEP * (plot->labels->len + 2)), draw,
                           plot);
}
