#include "report/plot/heat_map.h"

#include <math.h>

#define TALLEST 480.0
#define TALLEST_CELL 44.0
#define WIDEST_CELL 110.0
#define WIDEST_LABEL 240.0
#define KEY_ROOM 116.0
#define KEY_HEIGHT 160.0

typedef struct {
    const char *name;
    GPtrArray *labels;
    GHashTable *places; /* from 1 */
} Side;

typedef struct {
    guint row, column;
    double value;
} Cell;

struct WlHeatMap {
    Side down, across;
    GArray *cells;
    WlRuler values;
};

typedef struct {
    const WlHeatMap *map;
    WlRuler depth; /* from 0 to 1 */
    double left, cell_width, cell_height;
} Grid;

static Side side_new(const char *name)
{
    return (Side){g_intern_string(name), g_ptr_array_new_with_free_func(g_free),
                  g_hash_table_new(g_str_hash, g_str_equal)};
}

WlHeatMap *wl_heat_map_new(const char *down, const char *across, WlAxis values)
{
    WlHeatMap *map = g_new0(WlHeatMap, 1);
    *map = (WlHeatMap){side_new(down), side_new(across), g_array_new(FALSE, FALSE, sizeof(Cell)),
                       wl_ruler_new(values)};
    return map;
}

static void clear_side(Side *side)
{
    g_hash_table_unref(side->places);
    g_ptr_array_unref(side->labels);
}

void wl_heat_map_free(WlHeatMap *map)
{
    clear_side(&map->down);
    clear_side(&map->across);
    g_array_unref(map->cells);
    g_free(map);
}

static guint place_of(Side *side, const char *label)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(side->places, label));
    if (place)
        return place - 1;
    char *copy = g_strdup(label);
    g_ptr_array_add(side->labels, copy);
    g_hash_table_insert(side->places, copy, GUINT_TO_POINTER(side->labels->len));
    return side->labels->len - 1;
}

void wl_heat_map_set(WlHeatMap *map, const char *row, const char *column, double value)
{
    Cell cell = {place_of(&map->down, row), place_of(&map->across, column), value};
    if (wl_ruler_can_show(&map->values, value))
        g_array_append_val(map->cells, cell);
    wl_ruler_cover(&map->values, value);
}

/* From pale yellow through green to dark blue, darker at every step. */
static void take_shade(cairo_t *canvas, double depth)
{
    static const double stops[][3] = {
        {0.99, 0.95, 0.66}, {0.55, 0.81, 0.65}, {0.16, 0.55, 0.70}, {0.07, 0.13, 0.40}};
    gsize stop = MIN((gsize)(3 * depth), 2);
    double part = 3 * depth - (double)stop;
    double rgb[3];
    for (gsize i = 0; i < 3; i++)
        rgb[i] = stops[stop][i] + part * (stops[stop + 1][i] - stops[stop][i]);
    cairo_set_source_rgb(canvas, rgb[0], rgb[1], rgb[2]);
}

static double widest_label(const Side *side)
{
    double widest = 0;
    for (guint i = 0; i < side->labels->len; i++)
        widest = fmax(widest, wl_canvas_text_width(NULL, side->labels->pdata[i]));
    return fmin(widest, WIDEST_LABEL);
}

/* A power of two, so that ranks and sizes stay round. */
static guint stride_for(double needed, double given)
{
    return (guint)exp2(fmax(0, ceil(log2(needed / given))));
}

static void draw_labels(cairo_t *canvas, const Grid *grid)
{
    const Side *down = &grid->map->down;
    const Side *across = &grid->map->across;
    double width = grid->cell_width * across->labels->len;
    double height = grid->cell_height * down->labels->len;
    wl_canvas_colour(canvas, WL_FAINT_INK);
    cairo_rectangle(canvas, grid->left, WL_PLOT_HEADER, width, height);
    cairo_stroke(canvas);
    wl_canvas_colour(canvas, WL_INK);
    guint stride = stride_for(grid->cell_height < 13 ? 26 : 13, grid->cell_height);
    for (guint i = 0; i < down->labels->len; i += stride)
        wl_canvas_text(canvas, down->labels->pdata[i],
                       (WlTextPlace){grid->left - 6, WL_PLOT_HEADER + (i + 0.5) * grid->cell_height,
                                     .align = 1, .room = WIDEST_LABEL});
    stride = stride_for(fmin(widest_label(across) + 8, WIDEST_CELL), grid->cell_width);
    for (guint i = 0; i < across->labels->len; i += stride)
        wl_canvas_text(canvas, across->labels->pdata[i],
                       (WlTextPlace){grid->left + (i + 0.5) * grid->cell_width,
                                     WL_PLOT_HEADER + height + 12, .align = 0.5,
                                     .room = stride * grid->cell_width - 2});
    wl_canvas_text(
        canvas, across->name,
        (WlTextPlace){grid->left + width / 2, WL_PLOT_HEADER + height + 32, .align = 0.5});
    wl_canvas_upright_text(canvas, down->name, WL_PLOT_MARGIN + 6, WL_PLOT_HEADER + height / 2, 0);
}

static void draw_key(cairo_t *canvas, const Grid *grid)
{
    enum { STEPS = 40 };
    double x = grid->left + grid->cell_width * grid->map->across.labels->len + 20;
    double bottom = WL_PLOT_HEADER + 22 + KEY_HEIGHT;
    for (int step = 0; step < STEPS; step++) {
        take_shade(canvas, (step + 0.5) / STEPS);
        cairo_rectangle(canvas, x, bottom - KEY_HEIGHT * (step + 1) / STEPS, 14,
                        KEY_HEIGHT / STEPS + 0.3);
        cairo_fill(canvas);
    }
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, grid->depth.axis.name,
                   (WlTextPlace){x, WL_PLOT_HEADER + 6, .room = WL_PLOT_WIDTH - x - 4});
    g_autoptr(GArray) ticks = wl_ruler_ticks(&grid->depth, 24 / KEY_HEIGHT);
    for (guint i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i);
        double y = bottom - KEY_HEIGHT * wl_ruler_place(&grid->depth, value);
        g_autofree char *label = wl_axis_format(value, grid->depth.axis.style);
        wl_canvas_line(canvas, x + 14, y, x + 18, y);
        wl_canvas_text(canvas, label, (WlTextPlace){x + 22, y, .align = 0});
    }
}

static void draw_cell(cairo_t *canvas, const Grid *grid, const Cell *cell)
{
    double depth = wl_ruler_place(&grid->depth, cell->value);
    double x = grid->left + cell->column * grid->cell_width;
    double y = WL_PLOT_HEADER + cell->row * grid->cell_height;
    take_shade(canvas, depth);
    cairo_rectangle(canvas, x, y, grid->cell_width + 0.3, grid->cell_height + 0.3);
    cairo_fill(canvas);
    if (grid->cell_width < 58 || grid->cell_height < 15)
        return;
    double digit = cell->value == 0 ? 1 : pow(10, floor(log10(fabs(cell->value))) - 2);
    WlCellStyle style = grid->depth.axis.style;
    g_autofree char *text = wl_axis_format(
        style == WL_CELL_BYTES ? cell->value : round(cell->value / digit) * digit, style);
    wl_canvas_colour(canvas, depth > 0.6 ? 0xffffff : WL_INK);
    wl_canvas_text(canvas, text,
                   (WlTextPlace){x + grid->cell_width / 2, y + grid->cell_height / 2, .align = 0.5,
                                 .size = 10.5});
}

static void draw(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const Grid *grid = subject;
    for (guint i = 0; i < grid->map->cells->len; i++)
        draw_cell(canvas, grid, &g_array_index(grid->map->cells, Cell, i));
    draw_labels(canvas, grid);
    if (grid->map->cells->len)
        draw_key(canvas, grid);
}

WlPicture wl_heat_map_draw(const WlHeatMap *map, const char *title, const char *subtitle)
{
    guint rows = MAX(map->down.labels->len, 1);
    guint columns = MAX(map->across.labels->len, 1);
    Grid grid = {map, map->values, .left = WL_PLOT_MARGIN + 28 + widest_label(&map->down)};
    grid.cell_width = fmin((WL_PLOT_WIDTH - KEY_ROOM - grid.left) / columns, WIDEST_CELL);
    grid.cell_height = fmin(TALLEST / rows, TALLEST_CELL);
    wl_ruler_fit(&grid.depth, 0, 1);
    double height = WL_PLOT_HEADER + fmax(grid.cell_height * rows + 48, KEY_HEIGHT + 38);
    return wl_picture_draw(title, subtitle, height, draw, &grid);
}
