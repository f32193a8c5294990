/* What all plots share: text, colours, and writing one drawing as SVG, PNG and PDF. */
#pragma once
#include "base/units.h"
#include "report/plot/graphics.h"

#define WL_PLOT_WIDTH 820.0
#define WL_PLOT_MARGIN 16.0
#define WL_PLOT_HEADER 62.0 /* the room that the titles take */
#define WL_INK 0x222222
#define WL_FAINT_INK 0x666666
#define WL_COMPUTE_COLOUR 0x0072b2
#define WL_OVERHEAD_COLOUR 0xd55e00
#define WL_WAIT_COLOUR 0xf0c566
#define WL_KERNEL_COLOUR 0x7f2f00
#define WL_ASLEEP_COLOUR 0xbfe0f5
#define WL_STOLEN_COLOUR 0x8c8c8c
#define WL_GRID 0xe4e4e4

typedef struct {
    GBytes *svg;
    GBytes *png;
    GBytes *pdf;
} WlPicture;

typedef void (*WlDraw)(cairo_t *canvas, const void *subject, double height);

/* Draws on white, under the two titles. The picture is empty where wl_graphics_load() fails, which
 * whoever writes it reports. */
WlPicture wl_picture_draw(const char *title, const char *subtitle, double height, WlDraw draw,
                          const void *subject);
void wl_picture_clear(WlPicture *picture);

void wl_canvas_colour(cairo_t *canvas, guint32 rgb);

/* The colour of series number `index`. They repeat after WL_SERIES_COLOURS. */
#define WL_SERIES_COLOURS 7
guint32 wl_series_colour(guint index);

typedef struct {
    double x, y;  /* y is the middle of the text */
    double align; /* 0 starts the text at x, 0.5 centres it and 1 ends it there */
    double room;  /* longer text loses its middle; 0 for no limit */
    double size;  /* 0 for the usual */
    gboolean bold;
} WlTextPlace;

/* Shows plain text, never markup, in the present colour. A time in "us" is set with µ. */
void wl_canvas_text(cairo_t *canvas, const char *text, WlTextPlace place);

/* The same, reading upwards, with its middle at x and y. */
void wl_canvas_upright_text(cairo_t *canvas, const char *text, double x, double y, double room);

/* `canvas` may be NULL, before there is one. */
double wl_canvas_text_width(cairo_t *canvas, const char *text);

void wl_canvas_line(cairo_t *canvas, double x0, double y0, double x1, double y1);

/* The least step of 1, 2 or 5 times a power of ten that is at least that long. */
double wl_canvas_round_step(double rough);

/* A round step that cuts a linear axis of that length into about five. */
double wl_canvas_tick_step(double length);

/* The same for an axis of picoseconds, whose step is round in minutes or hours if it reaches them.
 */
double wl_canvas_time_step(double length);

/* The mark of a measured value, in the present colour: a ring where the model predicts it, and a
 * cross where the model was fitted to it. */
void wl_canvas_measured(cairo_t *canvas, double x, double y, gboolean fitted);
const char *wl_canvas_measured_name(gboolean fitted);
