#include "report/plot/interval_plot.h"

#include <math.h>

#define PITCH 22.0
#define THICKNESS 14.0
#define GAP 8.0
#define FOOTER 52.0
#define WIDEST_LABEL 330.0
#define TICK_SPACING 70.0

struct WlIntervalPlot {
    WlRuler ruler;
    GArray *lines; /* WlInterval; a heading has no note */
    GStringChunk *strings;
};

WlIntervalPlot *wl_interval_plot_new(WlAxis axis)
{
    WlIntervalPlot *plot = g_new0(WlIntervalPlot, 1);
    plot->ruler = wl_ruler_new(axis);
    wl_ruler_cover(&plot->ruler, 0);
    plot->lines = g_array_new(FALSE, FALSE, sizeof(WlInterval));
    plot->strings = g_string_chunk_new(256);
    return plot;
}

void wl_interval_plot_free(WlIntervalPlot *plot)
{
    g_array_unref(plot->lines);
    g_string_chunk_free(plot->strings);
    g_free(plot);
}

void wl_interval_plot_add_heading(WlIntervalPlot *plot, const char *heading)
{
    WlInterval line = {.label = g_string_chunk_insert(plot->strings, heading)};
    g_array_append_val(plot->lines, line);
}

void wl_interval_plot_add(WlIntervalPlot *plot, WlInterval bar)
{
    bar.label = g_string_chunk_insert(plot->strings, bar.label);
    bar.note = g_string_chunk_insert(plot->strings, bar.note);
    wl_ruler_cover(&plot->ruler, fmin(bar.value, bar.low));
    wl_ruler_cover(&plot->ruler, fmax(bar.value, bar.high));
    g_array_append_val(plot->lines, bar);
}

static void draw_axis(cairo_t *canvas, const WlRuler *ruler, double bottom)
{
    g_autoptr(GArray) ticks = wl_ruler_ticks(ruler, TICK_SPACING);
    for (guint i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i);
        double x = wl_ruler_place(ruler, value);
        g_autofree char *text = wl_axis_format(value, ruler->axis.style);
        wl_canvas_colour(canvas, WL_GRID);
        wl_canvas_line(canvas, x, WL_PLOT_HEADER, x, bottom);
        wl_canvas_colour(canvas, WL_FAINT_INK);
        wl_canvas_text(canvas, text, (WlTextPlace){x, bottom + 12, .align = 0.5});
    }
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, ruler->axis.name,
                   (WlTextPlace){(ruler->from + ruler->to) / 2, bottom + 32, .align = 0.5});
}

static void draw_bar(cairo_t *canvas, const WlRuler *ruler, const WlInterval *bar, double y)
{
    double zero = wl_ruler_place(ruler, 0);
    double low = wl_ruler_place(ruler, bar->low);
    double high = wl_ruler_place(ruler, bar->high);
    wl_canvas_colour(canvas, bar->colour);
    cairo_rectangle(canvas, zero, y - THICKNESS / 2, wl_ruler_place(ruler, bar->value) - zero,
                    THICKNESS);
    cairo_fill(canvas);
    wl_canvas_colour(canvas, WL_INK);
    if (bar->low < bar->high) {
        wl_canvas_line(canvas, low, y, high, y);
        wl_canvas_line(canvas, low, y - 4, low, y + 4);
        wl_canvas_line(canvas, high, y - 4, high, y + 4);
    }
    wl_canvas_text(canvas, bar->note, (WlTextPlace){fmax(high, zero) + GAP, y, .align = 0});
    wl_canvas_text(canvas, bar->label,
                   (WlTextPlace){ruler->from - GAP, y, .align = 1, .room = WIDEST_LABEL});
}

static void draw(cairo_t *canvas, const void *subject, double height)
{
    const WlIntervalPlot *plot = subject;
    double labels = 0;
    double notes = 0;
    for (guint i = 0; i < plot->lines->len; i++) {
        const WlInterval *line = &g_array_index(plot->lines, WlInterval, i);
        labels = line->note ? fmax(labels, wl_canvas_text_width(canvas, line->label)) : labels;
        notes = line->note ? fmax(notes, wl_canvas_text_width(canvas, line->note)) : notes;
    }
    WlRuler ruler = plot->ruler;
    wl_ruler_fit(&ruler, WL_PLOT_MARGIN + fmin(labels, WIDEST_LABEL) + GAP,
                 WL_PLOT_WIDTH - WL_PLOT_MARGIN - notes - GAP);
    draw_axis(canvas, &ruler, height - FOOTER);
    for (guint i = 0; i < plot->lines->len; i++) {
        const WlInterval *line = &g_array_index(plot->lines, WlInterval, i);
        double y = WL_PLOT_HEADER + (i + 0.5) * PITCH;
        if (line->note)
            draw_bar(canvas, &ruler, line, y);
        else
            wl_canvas_text(canvas, line->label,
                           (WlTextPlace){WL_PLOT_MARGIN, y, .bold = TRUE,
                                         .room = WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN});
    }
}

WlPicture wl_interval_plot_draw(const WlIntervalPlot *plot, const char *title, const char *subtitle)
{
    return wl_picture_draw(title, subtitle, WL_PLOT_HEADER + plot->lines->len * PITCH + FOOTER,
                           draw, plot);
}
