#include "report/plot/waterfall.h"

#include "report/plot/legend.h"

#define STEP 20.0
#define TOP (WL_PLOT_HEADER + 26)
#define AXIS_HEIGHT 34.0
#define ROOM_FOR_A_TIME 66.0

typedef struct {
    const WlWaterfallStep *steps, *end;
    const WlBarPart *kinds;
} Waterfall;

static void draw_legend(cairo_t *canvas, const Waterfall *fall)
{
    g_autoptr(GArray) keys = wl_legend_new();
    for (guint kind = 0; fall->kinds[kind].name; kind++) {
        const WlWaterfallStep *step = fall->steps;
        while (step < fall->end && step->kind != kind)
            step++;
        if (step < fall->end)
            wl_legend_add_swatch(keys, fall->kinds[kind].name, fall->kinds[kind].colour);
    }
    wl_legend_draw(canvas, keys);
}

static void draw_axis(cairo_t *canvas, double total, double left, double scale, double bottom)
{
    double step = wl_canvas_time_step(total);
    for (int tick = 0; tick * step <= total; tick++) {
        double x = left + tick * step * scale;
        g_autofree char *label = wl_quantity_format(tick * step, WL_QUANTITY_TIME);
        wl_canvas_colour(canvas, tick ? WL_GRID : WL_FAINT_INK);
        wl_canvas_line(canvas, x, TOP, x, bottom + 3);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, label, (WlTextPlace){x, bottom + 14, .align = 0.5});
    }
}

static void draw(cairo_t *canvas, const void *subject, double height)
{
    const Waterfall *fall = subject;
    double total = 0;
    double left = WL_PLOT_MARGIN;
    for (const WlWaterfallStep *step = fall->steps; step < fall->end; step++) {
        total += step->time;
        double needed = WL_PLOT_MARGIN + 8 + wl_canvas_text_width(canvas, step->name);
        left = MAX(left, needed);
    }
    double scale = (WL_PLOT_WIDTH - WL_PLOT_MARGIN - ROOM_FOR_A_TIME - left) / MAX(total, 1);
    draw_legend(canvas, fall);
    draw_axis(canvas, total, left, scale, height - AXIS_HEIGHT);
    double x = left;
    double y = TOP + STEP / 2;
    for (const WlWaterfallStep *step = fall->steps; step < fall->end; step++) {
        g_autofree char *time = wl_quantity_format(step->time, WL_QUANTITY_TIME);
        wl_canvas_colour(canvas, fall->kinds[step->kind].colour);
        cairo_rectangle(canvas, x, y - 7, MAX(step->time * scale, 1), 14);
        cairo_fill(canvas);
        x += step->time * scale;
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, step->name, (WlTextPlace){left - 8, y, .align = 1});
        wl_canvas_text(canvas, time, (WlTextPlace){x + 6, y, .align = 0});
        y += STEP;
    }
}

WlPicture wl_waterfall_draw(const GArray *steps, const WlBarPart *kinds, const char *title,
                            const char *subtitle)
{
    const WlWaterfallStep *first = (const WlWaterfallStep *)(void *)steps->data;
    Waterfall fall = {first, first ? first + steps->len : NULL, kinds};
    return wl_picture_draw(title, subtitle, TOP + STEP * steps->len + AXIS_HEIGHT, draw, &fall);
}
