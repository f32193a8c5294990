#include "report/matrix_plot.h"

#include <math.h>

enum { MOST_CELLS = 128, KEY_STEPS = 40 };
#define LEFT 110.0
#define SIDE 480.0

typedef struct {
    guint32 ranks, group, cells;
    double *bytes; /* by source, then destination */
    double least, most;
} Matrix;

/* From pale to dark blue, so that it also reads in grey. */
static void take_shade(cairo_t *canvas, double depth)
{
    cairo_set_source_rgb(canvas, 0.78 - 0.75 * depth, 0.88 - 0.69 * depth, 0.95 - 0.53 * depth);
}

static void draw_axes(cairo_t *canvas, const Matrix *matrix)
{
    double scale = SIDE / (matrix->cells * matrix->group);
    guint32 step = 1U << g_bit_storage((matrix->ranks - 1) / 8) >> (matrix->ranks <= 8);
    wl_canvas_colour(canvas, WL_INK);
    cairo_rectangle(canvas, LEFT, WL_PLOT_HEADER, SIDE, SIDE);
    cairo_stroke(canvas);
    for (guint32 rank = 0; rank < matrix->ranks; rank += step) {
        g_autofree char *label = g_strdup_printf("%u", rank);
        wl_canvas_text(
            canvas, label,
            (WlTextPlace){LEFT + (rank + 0.5) * scale, WL_PLOT_HEADER + SIDE + 12, .align = 0.5});
        wl_canvas_text(canvas, label,
                       (WlTextPlace){LEFT - 6, WL_PLOT_HEADER + (rank + 0.5) * scale, .align = 1});
    }
    wl_canvas_text(canvas, "receiver",
                   (WlTextPlace){LEFT + SIDE / 2, WL_PLOT_HEADER + SIDE + 32, .align = 0.5});
    wl_canvas_text(canvas, "sender",
                   (WlTextPlace){WL_PLOT_MARGIN, WL_PLOT_HEADER + SIDE / 2, .align = 0});
}

static void draw_key(cairo_t *canvas, const Matrix *matrix)
{
    double x = LEFT + SIDE + 30;
    for (int step = 0; step < KEY_STEPS; step++) {
        take_shade(canvas, matrix->most > matrix->least ? 1 - step / (KEY_STEPS - 1.0) : 1);
        cairo_rectangle(canvas, x, WL_PLOT_HEADER + 5 * step, 16, 5.5);
        cairo_fill(canvas);
    }
    wl_canvas_colour(canvas, WL_INK);
    for (int place = 0; place < 3; place++) {
        g_autofree char *label = g_strdup_printf(
            "%.3g MB", matrix->most * pow(matrix->least / matrix->most, place / 2.0) / 1e6);
        wl_canvas_text(canvas, label,
                       (WlTextPlace){x + 22, WL_PLOT_HEADER + 6 + 94 * place, .align = 0});
    }
    g_autofree char *blocks = g_strdup_printf("in blocks of %u ranks", matrix->group);
    wl_canvas_text(canvas, "white: none", (WlTextPlace){x, WL_PLOT_HEADER + 222, .align = 0});
    wl_canvas_text(canvas, matrix->group > 1 ? blocks : "",
                   (WlTextPlace){x, WL_PLOT_HEADER + 240, .align = 0});
}

static void draw(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const Matrix *matrix = subject;
    double side = SIDE / matrix->cells;
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    for (guint32 row = 0; row < matrix->cells; row++) {
        for (guint32 column = 0; column < matrix->cells; column++) {
            double bytes = matrix->bytes[row * matrix->cells + column];
            if (bytes == 0)
                continue;
            take_shade(canvas, matrix->most > matrix->least
                                   ? log(bytes / matrix->least) / log(matrix->most / matrix->least)
                                   : 1);
            cairo_rectangle(canvas, LEFT + column * side, WL_PLOT_HEADER + row * side, side, side);
            cairo_fill(canvas);
        }
    }
    draw_axes(canvas, matrix);
    if (matrix->most > 0)
        draw_key(canvas, matrix);
}

WlPicture wl_matrix_plot_draw(const WlTally *messages, const char *title, const char *subtitle)
{
    guint32 group = (messages->ranks - 1) / MOST_CELLS + 1;
    guint32 cells = (messages->ranks - 1) / group + 1;
    g_autofree double *bytes = g_new0(double, (gsize)cells *cells);
    for (guint i = 0; i < messages->pairs->len; i++) {
        const WlPair *pair = &g_array_index(messages->pairs, WlPair, i);
        bytes[pair->source / group * cells + pair->destination / group] += (double)pair->bytes;
    }
    Matrix matrix = {messages->ranks, group, cells, bytes, INFINITY, 0};
    for (guint32 cell = 0; cell < cells * cells; cell++) {
        matrix.least = bytes[cell] > 0 ? MIN(matrix.least, bytes[cell]) : matrix.least;
        matrix.most = MAX(matrix.most, bytes[cell]);
    }
    return wl_picture_draw(title, subtitle, WL_PLOT_HEADER + SIDE + 50, draw, &matrix);
}
