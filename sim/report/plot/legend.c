#include "report/plot/legend.h"

#include <math.h>

#define ROW_HEIGHT 19.0
#define PEN_WIDTH 46.0 /* two of the longest dashes and their gap show beside the marker */
#define GAP 7.0
#define KEY_SPACING 20.0
#define ROOM (WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN)

void wl_pen_take(cairo_t *canvas, WlPen pen)
{
    static const double dashes[][4] = {{1, 0, 1, 0}, {6, 4, 6, 4}, {2, 3, 2, 3}, {8, 3, 2, 3}};
    gsize dash = (pen.variant + pen.family / WL_SERIES_COLOURS) % G_N_ELEMENTS(dashes);
    wl_canvas_colour(canvas, wl_series_colour(pen.family));
    cairo_set_line_width(canvas, 1.8);
    cairo_set_dash(canvas, dashes[dash], dash ? 4 : 0, 0);
}

void wl_pen_draw_marker(cairo_t *canvas, WlPen pen, double x, double y, double radius)
{
    static const struct {
        int corners;
        double turn, size;
    } shapes[] = {{16, 0, 1},  {4, 0.125, 1.25}, {3, 0, 1.4},
                  {4, 0, 1.3}, {3, 0.5, 1.4},    {5, 0, 1.15}};
    gsize shape = (pen.family + pen.variant) % G_N_ELEMENTS(shapes);
    radius *= shapes[shape].size;
    for (int i = 0; i < shapes[shape].corners; i++) {
        double angle = 2 * G_PI * (shapes[shape].turn + (double)i / shapes[shape].corners);
        cairo_line_to(canvas, x + radius * sin(angle), y - radius * cos(angle));
    }
    cairo_fill(canvas);
}

GArray *wl_legend_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(WlLegendKey));
}

void wl_legend_add_swatch(GArray *keys, const char *name, guint32 colour)
{
    WlLegendKey key = {name, WL_KEY_SWATCH, .colour = colour};
    g_array_append_val(keys, key);
}

static double symbol_width(const WlLegendKey *key)
{
    return key->kind == WL_KEY_NOTE                       ? 0
           : key->kind == WL_KEY_PEN && key->pen.has_line ? PEN_WIDTH + GAP
                                                          : 12 + GAP;
}

static double key_width(const WlLegendKey *key)
{
    return symbol_width(key) + wl_canvas_text_width(NULL, key->name) + KEY_SPACING;
}

/* 0 if all keys fit in one row, each in its own width. */
static guint count_columns(const GArray *keys)
{
    double total = 0;
    double widest = 0;
    for (guint i = 0; i < keys->len; i++) {
        double width = key_width(&g_array_index(keys, WlLegendKey, i));
        total += width;
        widest = fmax(widest, width);
    }
    return total <= ROOM + KEY_SPACING ? 0 : MAX(1, (guint)((ROOM + KEY_SPACING) / widest));
}

static guint count_rows(const GArray *keys, guint columns)
{
    return columns ? (keys->len + columns - 1) / columns : 1;
}

double wl_legend_height(const GArray *keys)
{
    return keys->len ? ROW_HEIGHT * count_rows(keys, count_columns(keys)) + 6 : 0;
}

static void draw_key(cairo_t *canvas, const WlLegendKey *key, double x, double y)
{
    double middle = x + (symbol_width(key) - GAP) / 2;
    cairo_save(canvas);
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, key->name,
                   (WlTextPlace){x + symbol_width(key), y, .room = ROOM - symbol_width(key)});
    if (key->kind == WL_KEY_PEN) {
        wl_pen_take(canvas, key->pen);
        if (key->pen.has_line)
            wl_canvas_line(canvas, x, y, x + PEN_WIDTH, y);
        if (key->pen.has_markers)
            wl_pen_draw_marker(canvas, key->pen, middle, y, key->pen.has_line ? 3 : 4.5);
    } else if (key->kind == WL_KEY_SWATCH) {
        wl_canvas_colour(canvas, key->colour);
        cairo_rectangle(canvas, x, y - 6, 12, 12);
        cairo_fill(canvas);
    } else if (key->kind != WL_KEY_NOTE) {
        wl_canvas_measured(canvas, middle, y, key->kind == WL_KEY_FITTED);
    }
    cairo_restore(canvas);
}

void wl_legend_draw(cairo_t *canvas, const GArray *keys)
{
    guint rows = count_rows(keys, count_columns(keys));
    double x = WL_PLOT_MARGIN;
    double widest = 0;
    for (guint i = 0; i < keys->len; i++) {
        const WlLegendKey *key = &g_array_index(keys, WlLegendKey, i);
        if (i % rows == 0) {
            x += widest;
            widest = 0;
        }
        draw_key(canvas, key, x, WL_PLOT_HEADER + 4 + ROW_HEIGHT * (i % rows));
        widest = fmax(widest, key_width(key));
    }
}
