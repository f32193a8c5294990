#include <math.h>

#include "base/median.h"
#include "report/plot/scatter_state.h"

#define FRAME_HEIGHT 330.0
#define FOOT_HEIGHT 52.0
#define LABEL_SIZE 11.0
#define WIDEST_LABEL 260.0
enum { RULE_PIECES = 100 };

typedef struct {
    const WlScatterPlot *plot;
    GArray *keys;
    WlRuler across, up;
    GArray *taken; /* cairo_rectangle_t: what a label must not cover */
} Frame;

static const WlSeries *series_at(const Frame *frame, guint index)
{
    return &g_array_index(frame->plot->series, WlSeries, index);
}

static double place_across(const Frame *frame, double x)
{
    return isnan(x) ? (frame->across.from + frame->across.to) / 2
                    : wl_ruler_place(&frame->across, x);
}

static GArray *list_ticks_across(const Frame *frame)
{
    if (!frame->plot->ticks_at_points)
        return wl_ruler_ticks(&frame->across, frame->across.is_log ? 56 : 76);
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < frame->plot->series->len; i++) {
        const GArray *dots = series_at(frame, i)->dots;
        for (guint j = 0; j < dots->len; j++)
            if (!isnan(g_array_index(dots, WlDot, j).x))
                g_array_append_val(ticks, g_array_index(dots, WlDot, j).x);
    }
    g_array_sort(ticks, wl_compare_doubles);
    return ticks;
}

static void draw_axis_across(cairo_t *canvas, const Frame *frame)
{
    g_autoptr(GArray) ticks = list_ticks_across(frame);
    double bottom = frame->up.from;
    double free_from = 0;
    for (guint i = 0; i < ticks->len; i++) {
        double x = wl_ruler_place(&frame->across, g_array_index(ticks, double, i));
        if (x < free_from)
            continue;
        g_autofree char *label =
            wl_axis_format(g_array_index(ticks, double, i), frame->across.axis.style);
        double half = wl_canvas_text_width(canvas, label) / 2 + 3;
        if (x - half < free_from)
            continue;
        free_from = x + half;
        wl_canvas_colour(canvas, WL_GRID);
        wl_canvas_line(canvas, x, frame->up.to, x, bottom);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, label,
                       (WlTextPlace){fmin(x, WL_PLOT_WIDTH - half), bottom + 14, .align = 0.5});
    }
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, frame->across.axis.name,
                   (WlTextPlace){place_across(frame, NAN), bottom + 35, .align = 0.5,
                                 .room = frame->across.to - frame->across.from});
}

static void draw_axis_up(cairo_t *canvas, const Frame *frame)
{
    g_autoptr(GArray) ticks = wl_ruler_ticks(&frame->up, frame->up.is_log ? 26 : 40);
    for (guint i = 0; i < ticks->len; i++) {
        double y = wl_ruler_place(&frame->up, g_array_index(ticks, double, i));
        g_autofree char *label =
            wl_axis_format(g_array_index(ticks, double, i), frame->up.axis.style);
        wl_canvas_colour(canvas, WL_GRID);
        wl_canvas_line(canvas, frame->across.from, y, frame->across.to, y);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, label, (WlTextPlace){frame->across.from - 8, y, .align = 1});
    }
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_upright_text(canvas, frame->up.axis.name, WL_PLOT_MARGIN + 6,
                           (frame->up.from + frame->up.to) / 2, FRAME_HEIGHT);
}

static void take(const Frame *frame, double x0, double y0, double x1, double y1)
{
    cairo_rectangle_t box = {fmin(x0, x1), fmin(y0, y1), fabs(x1 - x0), fabs(y1 - y0)};
    g_array_append_val(frame->taken, box);
}

static gboolean is_free(const Frame *frame, cairo_rectangle_t box, gboolean may_cross)
{
    if (box.x < frame->across.from || box.x + box.width > frame->across.to ||
        box.y < frame->up.to || box.y + box.height > frame->up.from)
        return FALSE;
    for (guint i = 0; i < frame->taken->len; i++) {
        const cairo_rectangle_t *other = &g_array_index(frame->taken, cairo_rectangle_t, i);
        if (may_cross && other->width <= 2)
            continue;
        if (box.x < other->x + other->width && other->x < box.x + box.width &&
            box.y < other->y + other->height && other->y < box.y + box.height)
            return FALSE;
    }
    return TRUE;
}

/* Tries each side of the point, and then its corners. `may_cross` lets it lie over upright lines.
 */
static gboolean draw_label(cairo_t *canvas, const Frame *frame, const char *label, double x,
                           double y, gboolean may_cross)
{
    static const double sides[][2] = {{1, 0},  {-1, 0},  {0, -1}, {0, 1},
                                      {1, -1}, {-1, -1}, {1, 1},  {-1, 1}};
    double width = fmin(wl_canvas_text_width(canvas, label) * LABEL_SIZE / 12, WIDEST_LABEL) + 2;
    for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
        double middle = y + sides[i][1] * (sides[i][0] == 0 ? 14 : 10);
        cairo_rectangle_t box = {x + sides[i][0] * (width / 2 + 8) - width / 2, middle - 6.5, width,
                                 13};
        if (!is_free(frame, box, may_cross))
            continue;
        g_array_append_val(frame->taken, box);
        wl_canvas_text(canvas, label,
                       (WlTextPlace){box.x, middle, .room = WIDEST_LABEL, .size = LABEL_SIZE});
        return TRUE;
    }
    return FALSE;
}

/* From the top or the right end. */
static void find_ends(const Frame *frame, const WlDot *rule, double ends[2][2])
{
    double low = fmax(frame->across.low, frame->up.low);
    double high = fmin(frame->across.high, frame->up.high);
    for (int end = 0; end < 2; end++) {
        double along = end ? low : high;
        double value = frame->up.is_log ? pow(10, along) : along;
        ends[end][0] = !isnan(rule->y) ? (end ? frame->across.from : frame->across.to)
                                       : place_across(frame, isnan(rule->x) ? value : rule->x);
        ends[end][1] = !isnan(rule->x)
                           ? (end ? frame->up.from : frame->up.to)
                           : wl_ruler_place(&frame->up, isnan(rule->y) ? value : rule->y);
    }
}

static void draw_rule(cairo_t *canvas, const Frame *frame, const WlDot *rule)
{
    double ends[2][2];
    find_ends(frame, rule, ends);
    wl_canvas_colour(canvas, WL_FAINT_INK);
    cairo_set_line_width(canvas, 1);
    cairo_set_dash(canvas, (double[]){4, 3}, 2, 0);
    wl_canvas_line(canvas, ends[0][0], ends[0][1], ends[1][0], ends[1][1]);
    double dx = (ends[1][0] - ends[0][0]) / RULE_PIECES;
    double dy = (ends[1][1] - ends[0][1]) / RULE_PIECES;
    for (int i = 0; i < RULE_PIECES; i++)
        take(frame, ends[0][0] + i * dx, ends[0][1] + i * dy, ends[0][0] + (i + 1) * dx,
             ends[0][1] + (i + 1) * dy);
    for (int tenth = 0; rule->label && tenth <= 10; tenth++)
        if (draw_label(canvas, frame, rule->label,
                       ends[0][0] + (ends[1][0] - ends[0][0]) * tenth / 10,
                       ends[0][1] + (ends[1][1] - ends[0][1]) * tenth / 10, FALSE))
            break;
}

static void draw_line(cairo_t *canvas, const Frame *frame, const WlSeries *series)
{
    g_autoptr(GArray) dots = g_array_copy(series->dots);
    g_array_sort(dots, wl_compare_doubles); /* by x, their first member */
    wl_pen_take(canvas, series->pen);
    double last_x = NAN;
    double last_y = NAN;
    for (guint i = 0; series->join != WL_JOIN_NONE && i < dots->len; i++) {
        const WlDot *dot = &g_array_index(dots, WlDot, i);
        if (dot->kind != WL_DOT_SIMULATED || isnan(dot->x))
            continue;
        double x = place_across(frame, dot->x);
        double y = wl_ruler_place(&frame->up, dot->y);
        if (series->join == WL_JOIN_STEPS && !isnan(last_y)) {
            cairo_line_to(canvas, x, last_y);
            take(frame, last_x, last_y - 1, x, last_y + 1);
            take(frame, x - 1, last_y, x + 1, y);
        }
        cairo_line_to(canvas, x, y);
        last_x = x;
        last_y = y;
    }
    cairo_stroke(canvas);
}

static void draw_bar(cairo_t *canvas, double x, double low, double high)
{
    cairo_save(canvas);
    cairo_set_dash(canvas, NULL, 0, 0);
    cairo_set_line_width(canvas, 1);
    wl_canvas_line(canvas, x, low, x, high);
    wl_canvas_line(canvas, x - 3, low, x + 3, low);
    wl_canvas_line(canvas, x - 3, high, x + 3, high);
    cairo_restore(canvas);
}

static void draw_dot(cairo_t *canvas, const Frame *frame, const WlSeries *series, const WlDot *dot)
{
    double x = place_across(frame, dot->x);
    double y = wl_ruler_place(&frame->up, dot->y);
    if (dot->y_low < dot->y_high)
        draw_bar(canvas, x, wl_ruler_place(&frame->up, dot->y_low),
                 wl_ruler_place(&frame->up, dot->y_high));
    if (dot->kind != WL_DOT_SIMULATED)
        wl_canvas_measured(canvas, x, y, dot->kind == WL_DOT_FITTED);
    else if (isnan(dot->x))
        wl_canvas_line(canvas, frame->across.from, y, frame->across.to, y);
    else if (series->pen.has_markers)
        wl_pen_draw_marker(canvas, series->pen, x, y, series->join == WL_JOIN_LINE ? 3 : 4.5);
    take(frame, x - 5, y - 5, x + 5, y + 5);
}

static gboolean label_dot(cairo_t *canvas, const Frame *frame, const WlDot *dot, gboolean may_cross)
{
    return draw_label(canvas, frame, dot->label, place_across(frame, dot->x),
                      wl_ruler_place(&frame->up, dot->y), may_cross);
}

/* A label that finds no free place tries again, once all the others have theirs. */
static void draw_labels(cairo_t *canvas, const Frame *frame)
{
    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    wl_canvas_colour(canvas, WL_INK);
    for (guint i = 0; i < frame->plot->series->len; i++) {
        const GArray *dots = series_at(frame, i)->dots;
        for (guint j = 0; j < dots->len; j++) {
            WlDot *dot = &g_array_index(dots, WlDot, j);
            if (dot->label && !label_dot(canvas, frame, dot, FALSE))
                g_ptr_array_add(unplaced, dot);
        }
    }
    for (guint i = 0; i < unplaced->len; i++)
        label_dot(canvas, frame, unplaced->pdata[i], TRUE);
}

static void draw_data(cairo_t *canvas, const Frame *frame)
{
    guint count = frame->plot->series->len;
    for (guint i = 0; i < count; i++)
        draw_line(canvas, frame, series_at(frame, i));
    for (guint i = 0; i < count; i++) {
        const WlSeries *series = series_at(frame, i);
        wl_pen_take(canvas, series->pen);
        for (guint j = 0; j < series->dots->len; j++)
            draw_dot(canvas, frame, series, &g_array_index(series->dots, WlDot, j));
    }
    for (guint i = 0; i < frame->plot->rules->len; i++)
        draw_rule(canvas, frame, &g_array_index(frame->plot->rules, WlDot, i));
    draw_labels(canvas, frame);
}

static void draw(cairo_t *canvas, const void *subject, double height)
{
    const Frame *frame = subject;
    if (frame->up.least > frame->up.most) {
        wl_canvas_text(canvas, "There is nothing above 0 to plot.",
                       (WlTextPlace){WL_PLOT_WIDTH / 2, height / 2, .align = 0.5});
        return;
    }
    wl_legend_draw(canvas, frame->keys);
    draw_axis_across(canvas, frame);
    draw_axis_up(canvas, frame);
    wl_canvas_colour(canvas, WL_FAINT_INK);
    cairo_rectangle(canvas, frame->across.from, frame->up.to, frame->across.to - frame->across.from,
                    FRAME_HEIGHT);
    cairo_stroke(canvas);
    g_array_set_size(frame->taken, 0);
    draw_data(canvas, frame);
}

static GArray *list_keys(const WlScatterPlot *plot)
{
    GArray *keys = wl_legend_new();
    gboolean has_kind[WL_DOT_FITTED + 1] = {FALSE};
    for (guint i = 0; i < plot->series->len; i++) {
        const WlSeries *series = &g_array_index(plot->series, WlSeries, i);
        WlLegendKey key = {series->name, WL_KEY_PEN, .pen = series->pen};
        if (!key.pen.has_line && !key.pen.has_markers)
            key = (WlLegendKey){series->name, WL_KEY_SWATCH,
                                .colour = wl_series_colour(key.pen.family)};
        if (*series->name && series->dots->len)
            g_array_append_val(keys, key);
        for (guint j = 0; j < series->dots->len; j++)
            has_kind[g_array_index(series->dots, WlDot, j).kind] = TRUE;
    }
    const WlLegendKey others[] = {{wl_canvas_measured_name(FALSE), .kind = WL_KEY_MEASURED},
                                  {wl_canvas_measured_name(TRUE), .kind = WL_KEY_FITTED},
                                  {"more in results.csv", .kind = WL_KEY_NOTE}};
    g_array_append_vals(keys, &others[0], has_kind[WL_DOT_MEASURED] ? 1 : 0);
    g_array_append_vals(keys, &others[1], has_kind[WL_DOT_FITTED] ? 1 : 0);
    return g_array_append_vals(keys, &others[2], plot->overflowed ? 1 : 0);
}

WlPicture wl_scatter_plot_draw(const WlScatterPlot *plot, const char *title, const char *subtitle)
{
    g_autoptr(GArray) keys = list_keys(plot);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(cairo_rectangle_t));
    Frame frame = {plot, keys, plot->across, plot->up, taken};
    double top = WL_PLOT_HEADER + wl_legend_height(keys);
    wl_ruler_fit(&frame.across, WL_PLOT_MARGIN + 88, WL_PLOT_WIDTH - WL_PLOT_MARGIN);
    wl_ruler_fit(&frame.up, top + FRAME_HEIGHT, top);
    return wl_picture_draw(title, subtitle, top + FRAME_HEIGHT + FOOT_HEIGHT, draw, &frame);
}
