#include <math.h>
#include <string.h>

#include "report/labels.h"
#include "report/plot/line_plot.h"
#include "report/study/tuning.h"

#define CELL_HEIGHT 38.0
#define KEY_STEP 20.0
#define WIDEST_CELL 90.0
#define KEPT_COLOUR 0xececec
enum { KEYS_ACROSS = 3 };

/* A line for each job, and a column for each size. */
typedef struct {
    const json_t *rows;
    gboolean has_several; /* collectives */
    GPtrArray *jobs, *winners;
    GArray *sizes; /* double, rising */
} Grid;

static char *job_label(const json_t *row, gboolean with_collective)
{
    int ppn = (int)wl_row_number(row, "ppn");
    int nodes = (int)wl_row_number(row, "nodes");
    g_autofree char *times = ppn > 1 ? g_strdup_printf(" \u00d7 %d", ppn) : g_strdup("");
    return g_strdup_printf("%s%s%d node%s%s", with_collective ? wl_row_text(row, "benchmark") : "",
                           with_collective ? ", " : "", nodes, nodes == 1 ? "" : "s", times);
}

/* NULL where the default stays. */
static char *winner_label(const json_t *row, gboolean with_collective)
{
    int number = (int)wl_row_number(row, "winner_number");
    const char *winner = wl_row_text(row, "winner");
    if (!number || !winner)
        return NULL;
    return g_strdup_printf("%s%s%d: %.*s%s", with_collective ? wl_row_text(row, "benchmark") : "",
                           with_collective ? " " : "", number, (int)strcspn(winner, " "), winner,
                           json_is_true(json_object_get(row, "winner_is_stand_in")) ? " (stand-in)"
                                                                                    : "");
}

/* Takes the name. */
static guint place_of(GPtrArray *names, char *name)
{
    guint place = names->len;
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place))
        g_free(name);
    else
        g_ptr_array_add(names, name);
    return place;
}

static guint column_of(GArray *sizes, double size)
{
    guint place = 0;
    while (place < sizes->len && g_array_index(sizes, double, place) < size)
        place++;
    if (place == sizes->len || g_array_index(sizes, double, place) > size)
        g_array_insert_val(sizes, place, size);
    return place;
}

/* Pale enough to write on. */
static guint32 winner_colour(guint index)
{
    static const guint32 colours[] = {0x8cc0e0, 0xf0a878, 0x86d3b8, 0xe5b5d0, 0xf3d377, 0xb9aee6,
                                      0xc4de8c, 0xd2b59a, 0xc5e9f5, 0xf28f96, 0xa5b3bd};
    return colours[index % G_N_ELEMENTS(colours)];
}

static void draw_cell(cairo_t *canvas, const Grid *grid, const json_t *row, double left,
                      double width)
{
    double x = left + width * column_of(grid->sizes, wl_row_number(row, "bytes"));
    double y =
        WL_PLOT_HEADER + CELL_HEIGHT * place_of(grid->jobs, job_label(row, grid->has_several));
    char *winner = winner_label(row, grid->has_several);
    gboolean is_kept = !winner;
    wl_canvas_colour(canvas,
                     is_kept ? KEPT_COLOUR : winner_colour(place_of(grid->winners, winner)));
    cairo_rectangle(canvas, x, y, width - 1, CELL_HEIGHT - 1);
    cairo_fill(canvas);
    if (is_kept || width < 14)
        return;
    double gain = wl_row_number(row, "gain");
    g_autofree char *number = g_strdup_printf("%.0f", wl_row_number(row, "winner_number"));
    g_autofree char *factor =
        g_strdup_printf("%.*f\u00d7", (gain < 10) + (width > 40 && gain < 100), gain);
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, number, (WlTextPlace){x + width / 2, y + 12, 0.5, .bold = TRUE});
    if (width > 26)
        wl_canvas_text(canvas, factor, (WlTextPlace){x + width / 2, y + 27, 0.5, .size = 10});
}

static void draw_keys(cairo_t *canvas, const Grid *grid, double top)
{
    double room = (WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN) / KEYS_ACROSS;
    for (guint i = 0; i <= grid->winners->len; i++) {
        guint line = i / KEYS_ACROSS;
        double x = WL_PLOT_MARGIN + room * (i % KEYS_ACROSS);
        double y = top + KEY_STEP * line;
        wl_canvas_colour(canvas, i ? winner_colour(i - 1) : KEPT_COLOUR);
        cairo_rectangle(canvas, x, y - 6, 12, 12);
        cairo_fill(canvas);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, i ? grid->winners->pdata[i - 1] : "the default stays",
                       (WlTextPlace){x + 17, y, .room = room - 22});
    }
}

static void draw_grid(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const Grid *grid = subject;
    double left = 0;
    for (guint i = 0; i < grid->jobs->len; i++)
        left = MAX(left, WL_PLOT_MARGIN + wl_canvas_text_width(canvas, grid->jobs->pdata[i]) + 8);
    double width = MIN(WIDEST_CELL, (WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN - left) / grid->sizes->len);
    double bottom = WL_PLOT_HEADER + CELL_HEIGHT * grid->jobs->len;
    for (size_t i = 0; i < json_array_size(grid->rows); i++)
        draw_cell(canvas, grid, json_array_get(grid->rows, i), left, width);
    wl_canvas_colour(canvas, WL_INK);
    for (guint i = 0; i < grid->jobs->len; i++)
        wl_canvas_text(
            canvas, grid->jobs->pdata[i],
            (WlTextPlace){left - 8, WL_PLOT_HEADER + CELL_HEIGHT * (i + 0.5), .align = 1});
    for (guint i = 0; i < grid->sizes->len; i += (guint)ceil(52 / width)) {
        g_autofree char *size =
            wl_quantity_format(g_array_index(grid->sizes, double, i), WL_QUANTITY_BYTES);
        wl_canvas_text(canvas, size,
                       (WlTextPlace){left + width * (i + 0.5), bottom + 12, .align = 0.5});
    }
    draw_keys(canvas, grid, bottom + 44);
}

WlPicture wl_tuning_draw_winners(const json_t *document)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) winners = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    Grid grid = {json_object_get(document, "rows"), wl_results_differ(document, "benchmark"), jobs,
                 winners, sizes};
    for (size_t i = 0; i < json_array_size(grid.rows); i++) {
        const json_t *row = json_array_get(grid.rows, i);
        char *winner = winner_label(row, grid.has_several);
        (void)place_of(jobs, job_label(row, grid.has_several));
        (void)column_of(sizes, wl_row_number(row, "bytes"));
        if (winner)
            (void)place_of(winners, winner);
    }
    g_autofree char *heading = wl_results_heading(document);
    guint key_lines = winners->len / KEYS_ACROSS + 1;
    return wl_picture_draw("Who wins where: the algorithm's number, and its gain", heading,
                           WL_PLOT_HEADER + CELL_HEIGHT * jobs->len + 44 + KEY_STEP * key_lines,
                           draw_grid, &grid);
}

WlPicture wl_tuning_draw_gains(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    gboolean has_several = wl_results_differ(document, "benchmark");
    gboolean by_size = wl_results_differ(document, "bytes");
    g_autoptr(WlLinePlot) plot = wl_line_plot_new(WL_QUANTITY_NUMBER);
    wl_line_plot_name_values(plot, "gain");
    wl_line_plot_set_linear(plot, FALSE);
    if (!by_size)
        wl_line_plot_set_across(plot, "ranks", WL_QUANTITY_NUMBER);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *collective = wl_row_text(row, "benchmark");
        g_autofree char *label = by_size ? job_label(row, has_several) : g_strdup(collective);
        g_autofree char *job = job_label(row, FALSE);
        wl_line_plot_add(plot, label, has_several || !by_size ? collective : job,
                         has_several && by_size ? job : "",
                         wl_row_number(row, by_size ? "bytes" : "ranks"),
                         wl_row_number(row, "gain"));
    }
    g_autofree char *heading = wl_results_heading(document);
    return wl_line_plot_draw(plot, "Gain: the default's time over the winner's", heading);
}
