#include "report/plot/bar_plot.h"

#include <math.h>
#include <string.h>

#include "report/plot/axis.h"
#include "report/plot/legend.h"

enum { MOST_BARS = 40 }; /* in a panel */
#define BAR_STEP 22.0
#define TALL_BAR_STEP 30.0 /* for a label of two lines */
#define FAMILY_GAP 8.0
#define HEADING_HEIGHT 22.0
#define AXIS_HEIGHT 34.0
#define WIDEST_LABEL 320.0

typedef struct {
    char *label;
    double y; /* from the top of its panel's bars */
    double parts[WL_BAR_PARTS];
    double total;
    double measured; /* or 0 */
    gboolean fitted;
} Bar;

typedef struct {
    char *heading;
    gboolean as_shares;
    Bar bars[MOST_BARS];
    guint count, left_out;
    double height; /* of its bars */
    double longest;
} Panel;

struct WlBarPlot {
    const WlBarPart *parts;
    WlQuantity quantity;
    GPtrArray *panels;
    char *last_family;
    gboolean has_marks[2]; /* not fitted, and fitted */
};

static void free_panel(void *data)
{
    Panel *panel = data;
    for (guint i = 0; i < panel->count; i++)
        g_free(panel->bars[i].label);
    g_free(panel->heading);
    g_free(panel);
}

WlBarPlot *wl_bar_plot_new(const WlBarPart *parts, WlQuantity quantity)
{
    WlBarPlot *plot = g_new0(WlBarPlot, 1);
    plot->parts = parts;
    plot->quantity = quantity;
    plot->panels = g_ptr_array_new_with_free_func(free_panel);
    return plot;
}

void wl_bar_plot_free(WlBarPlot *plot)
{
    g_ptr_array_unref(plot->panels);
    g_free(plot->last_family);
    g_free(plot);
}

void wl_bar_plot_add_panel(WlBarPlot *plot, const char *heading, gboolean as_shares)
{
    Panel *panel = g_new0(Panel, 1);
    panel->heading = g_strdup(heading);
    panel->as_shares = as_shares;
    g_ptr_array_add(plot->panels, panel);
}

/* A long label breaks after the comma nearest its middle, as its end often tells it apart. */
static char *break_label(const char *label)
{
    char *lines = g_strdelimit(g_strdup(label), "\n", ' ');
    const char *middle = lines + strlen(lines) / 2;
    char *best = NULL;
    for (char *at = strstr(lines, ", "); at; at = strstr(at + 1, ", "))
        if (!best || ABS(at - middle) < ABS(best - middle))
            best = at;
    if (best && wl_canvas_text_width(NULL, lines) > WIDEST_LABEL)
        best[1] = '\n';
    return lines;
}

void wl_bar_plot_add(WlBarPlot *plot, const char *label, const char *family, const double *parts)
{
    Panel *panel = plot->panels->pdata[plot->panels->len - 1];
    if (panel->count == MOST_BARS) {
        panel->left_out++;
        return;
    }
    if (panel->count && g_strcmp0(family, plot->last_family) != 0)
        panel->height += FAMILY_GAP;
    g_free(plot->last_family);
    plot->last_family = g_strdup(family);
    Bar *bar = &panel->bars[panel->count++];
    char *lines = break_label(label);
    double step = strchr(lines, '\n') ? TALL_BAR_STEP : BAR_STEP;
    *bar = (Bar){.label = lines, .y = panel->height + step / 2};
    for (gsize i = 0; plot->parts[i].name; i++) {
        bar->parts[i] = parts[i];
        bar->total += parts[i];
    }
    panel->height += step;
    for (gsize i = 0; panel->as_shares && bar->total > 0 && plot->parts[i].name; i++)
        bar->parts[i] *= 100 / bar->total;
    panel->longest = panel->as_shares ? 100 : MAX(panel->longest, bar->total);
}

void wl_bar_plot_mark(WlBarPlot *plot, double value, gboolean fitted)
{
    Panel *panel = plot->panels->pdata[plot->panels->len - 1];
    if (panel->left_out)
        return;
    panel->bars[panel->count - 1].measured = value;
    panel->bars[panel->count - 1].fitted = fitted;
    panel->longest = MAX(panel->longest, value);
    plot->has_marks[fitted != FALSE] = TRUE;
}

static char *format(const WlBarPlot *plot, double value)
{
    return plot->quantity == WL_QUANTITY_NUMBER && value >= 1e5
               ? wl_axis_format(value, WL_CELL_COUNT)
               : wl_quantity_format(value, plot->quantity);
}

static double height_of(const Panel *panel)
{
    return (*panel->heading ? HEADING_HEIGHT : 0) + panel->height + AXIS_HEIGHT;
}

static void draw_axis(cairo_t *canvas, const WlBarPlot *plot, const Panel *panel, double left,
                      double top, double scale)
{
    /* A ratio needs finer ticks than a count does. */
    double step =
        panel->longest > 0 && panel->longest < 5 && panel->longest != floor(panel->longest)
            ? wl_canvas_tick_step(1e6 * panel->longest) / 1e6
            : wl_canvas_tick_step(panel->longest);
    if (plot->quantity == WL_QUANTITY_TIME && !panel->as_shares)
        step = wl_canvas_time_step(panel->longest);
    for (int tick = 0; tick * step <= panel->longest; tick++) {
        double x = left + tick * step * scale;
        g_autofree char *label =
            panel->as_shares ? g_strdup_printf("%.0f%%", tick * step) : format(plot, tick * step);
        wl_canvas_colour(canvas, tick ? WL_GRID : WL_FAINT_INK);
        wl_canvas_line(canvas, x, top, x, top + panel->height + 3);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, label, (WlTextPlace){x, top + panel->height + 14, .align = 0.5});
    }
    g_autofree char *more = g_strdup_printf("%u more not drawn", panel->left_out);
    if (panel->left_out)
        wl_canvas_text(canvas, more,
                       (WlTextPlace){WL_PLOT_MARGIN, top + panel->height + 14, .align = 0});
}

static void draw_panel(cairo_t *canvas, const WlBarPlot *plot, const Panel *panel, double left,
                       double top)
{
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, panel->heading, (WlTextPlace){WL_PLOT_MARGIN, top + 8, .bold = TRUE});
    top += *panel->heading ? HEADING_HEIGHT : 0;
    double scale =
        (WL_PLOT_WIDTH - WL_PLOT_MARGIN - 66 - left) / (panel->longest > 0 ? panel->longest : 1);
    draw_axis(canvas, plot, panel, left, top, scale);
    for (const Bar *bar = panel->bars; bar < panel->bars + panel->count; bar++) {
        double x = left;
        for (gsize i = 0; plot->parts[i].name; i++) {
            wl_canvas_colour(canvas, plot->parts[i].colour);
            cairo_rectangle(canvas, x, top + bar->y - 8, bar->parts[i] * scale, 16);
            cairo_fill(canvas);
            x += bar->parts[i] * scale;
        }
        g_autofree char *total = format(plot, bar->total);
        wl_canvas_colour(canvas, WL_INK);
        double mark = left + bar->measured * scale;
        if (bar->measured > 0)
            wl_canvas_measured(canvas, mark, top + bar->y, bar->fitted);
        if (bar->measured > 0 && mark > x - 6 &&
            mark < x + 12 + wl_canvas_text_width(canvas, total))
            x = mark + 4;
        wl_canvas_text(canvas, panel->as_shares ? "" : total,
                       (WlTextPlace){x + 6, top + bar->y, .align = 0});
        g_auto(GStrv) lines = g_strsplit(bar->label, "\n", 2);
        for (int i = 0; lines[i]; i++)
            wl_canvas_text(canvas, lines[i],
                           (WlTextPlace){left - 8, top + bar->y + (lines[1] ? 13 * i - 6.5 : 0),
                                         .align = 1, .room = WIDEST_LABEL,
                                         .size = lines[1] ? 11 : 0});
    }
}

static GArray *list_keys(const WlBarPlot *plot)
{
    GArray *keys = wl_legend_new();
    for (const WlBarPart *part = plot->parts; part->name && *part->name; part++)
        wl_legend_add_swatch(keys, part->name, part->colour);
    for (int fitted = 0; fitted < 2; fitted++) {
        WlLegendKey key = {wl_canvas_measured_name(fitted),
                           .kind = fitted ? WL_KEY_FITTED : WL_KEY_MEASURED};
        if (plot->has_marks[fitted])
            g_array_append_val(keys, key);
    }
    return keys;
}

static void draw(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const WlBarPlot *plot = subject;
    double widest = 0;
    for (guint i = 0; i < plot->panels->len; i++) {
        const Panel *panel = plot->panels->pdata[i];
        for (guint j = 0; j < panel->count; j++)
            widest =
                CLAMP(wl_canvas_text_width(canvas, panel->bars[j].label), widest, WIDEST_LABEL);
    }
    double left = WL_PLOT_MARGIN + widest + 8;
    g_autoptr(GArray) keys = list_keys(plot);
    wl_legend_draw(canvas, keys);
    double top = WL_PLOT_HEADER + wl_legend_height(keys);
    for (guint i = 0; i < plot->panels->len; i++) {
        draw_panel(canvas, plot, plot->panels->pdata[i], left, top);
        top += height_of(plot->panels->pdata[i]);
    }
}

WlPicture wl_bar_plot_draw(const WlBarPlot *plot, const char *title, const char *subtitle)
{
    g_autoptr(GArray) keys = list_keys(plot);
    double height = WL_PLOT_HEADER + wl_legend_height(keys);
    for (guint i = 0; i < plot->panels->len; i++)
        height += height_of(plot->panels->pdata[i]);
    return wl_picture_draw(title, subtitle, height, draw, plot);
}
