#include "report/system/node_plot.h"

#include <math.h>

#include "report/system/node_sheet.h"

#define ROW 40.0
#define BOX_HEIGHT 32.0
#define SOCKET_ROOM 24.0 /* for the arcs between sockets */
#define PEER_ROOM 100.0
#define KEY_ROW 18.0
#define USUAL_SIZE 12.0 /* that wl_canvas_text_width() measures */
#define SMALL 9.5
#define TINY 5.0
#define NARROW_COLOUR 0xd00000

enum { MOST_KEYS = 6 };

typedef struct {
    double y;
    guint32 depth;
} Spot;

typedef struct {
    const WlSystem *system;
    const WlNodeGraph *graph;
    Spot *spots; /* by vertex */
    guint32 rows, depths;
    double column, box; /* widths */
    double peers;       /* where the peer links begin */
    GPtrArray *keys;    /* the labels of the socket links and peer links, each once */
} Plot;

static gboolean is_cross_link(const WlNodeEdge *edge)
{
    return edge->kind == WL_EDGE_SOCKETS || edge->kind == WL_EDGE_PEER;
}

/* An accelerator keeps a row to itself, so that nothing stands between it and its peer links. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a node has switches
static void place(Plot *plot, guint32 vertex, guint32 depth)
{
    const WlNodeGraph *graph = plot->graph;
    gboolean has_own_row = graph->vertices[vertex].kind == WL_VERTEX_ACCELERATOR;
    guint32 first = plot->rows;
    plot->rows += has_own_row != 0;
    plot->depths = MAX(plot->depths, depth + 1);
    for (guint32 i = 0; i < graph->first[WL_VERTEX_KINDS]; i++)
        if (graph->vertices[i].uplink != WL_NO_EDGE &&
            wl_node_edge(graph, graph->vertices[i].uplink)->ends[0] == vertex)
            place(plot, i, depth + 1);
    plot->rows = MAX(plot->rows, first + 1);
    plot->spots[vertex] =
        (Spot){WL_PLOT_HEADER + ROW * (first + (has_own_row ? first + 1 : plot->rows)) / 2, depth};
}

static double left_of(const Plot *plot, guint32 vertex)
{
    return WL_PLOT_MARGIN + SOCKET_ROOM + plot->spots[vertex].depth * plot->column;
}

static void set_thickness(cairo_t *canvas, WlRate rate)
{
    cairo_set_line_width(canvas, isinf(rate) ? 1 : CLAMP(sqrt(rate / 1e9) / 3, 1, 6));
}

/* Centres a label, and makes it smaller rather than cut a figure out of it. */
static void show_label(cairo_t *canvas, const char *text, double x, double y, double room)
{
    double size = MIN(SMALL, 0.96 * room * USUAL_SIZE / MAX(wl_canvas_text_width(canvas, text), 1));
    wl_canvas_text(canvas, text,
                   (WlTextPlace){x, y, 0.5, size < TINY ? room : 0, MAX(size, TINY), FALSE});
}

static void draw_branch(cairo_t *canvas, const Plot *plot, const WlNodeEdge *edge)
{
    double start = left_of(plot, edge->ends[0]) + plot->box;
    double from = plot->spots[edge->ends[0]].y;
    double end = left_of(plot, edge->ends[1]);
    double y = plot->spots[edge->ends[1]].y;
    double bend = start + MIN(14, (end - start) / 2);
    wl_canvas_colour(canvas, *edge->card ? NARROW_COLOUR : WL_FAINT_INK);
    set_thickness(canvas, edge->bandwidth);
    if (plot->graph->vertices[edge->ends[0]].kind == WL_VERTEX_ACCELERATOR) {
        cairo_move_to(canvas, start - plot->box / 2, from);
        cairo_line_to(canvas, start - plot->box / 2, y);
    } else {
        cairo_move_to(canvas, start, from);
        cairo_line_to(canvas, bend, y);
    }
    cairo_line_to(canvas, end, y);
    cairo_stroke(canvas);
    g_autofree char *label = wl_node_edge_label(plot->system, edge);
    g_auto(GStrv) lines = g_strsplit(label, ", ", 2);
    for (int i = 0; lines[i]; i++)
        show_label(canvas, lines[i], (bend + end) / 2, i ? y + 9 : y - 9, MAX(end - bend - 2, 1));
}

static guint32 colour_of(const Plot *plot, const WlNodeEdge *edge)
{
    g_autofree char *label = wl_node_edge_label(plot->system, edge);
    guint index = 0;
    return g_ptr_array_find_with_equal_func(plot->keys, label, g_str_equal, &index)
               ? wl_series_colour(index)
               : WL_FAINT_INK;
}

static double peer_switch_x(const Plot *plot, guint32 vertex)
{
    return plot->peers + 10 +
           (PEER_ROOM - 30) * (plot->graph->vertices[vertex].number + 0.5) /
               wl_node_graph_count(plot->graph, WL_VERTEX_PEER_SWITCH);
}

static void draw_cross_link(cairo_t *canvas, const Plot *plot, const WlNodeEdge *edge)
{
    const WlVertex *vertices = plot->graph->vertices;
    guint32 one = edge->ends[0];
    guint32 other = edge->ends[1];
    double from = plot->spots[one].y;
    double to = plot->spots[other].y;
    double span = sqrt(fabs(to - from) / (ROW * plot->rows));
    wl_canvas_colour(canvas, colour_of(plot, edge));
    set_thickness(canvas, edge->bandwidth);
    if (edge->kind == WL_EDGE_SOCKETS) {
        double x = left_of(plot, one);
        cairo_move_to(canvas, x, from);
        cairo_curve_to(canvas, x - 1.6 * SOCKET_ROOM * span, from, x - 1.6 * SOCKET_ROOM * span, to,
                       x, to);
    } else if (vertices[one].kind == WL_VERTEX_PEER_SWITCH) {
        cairo_move_to(canvas, peer_switch_x(plot, one), WL_PLOT_HEADER + 8);
        cairo_line_to(canvas, peer_switch_x(plot, other), WL_PLOT_HEADER + 8);
    } else if (vertices[other].kind == WL_VERTEX_PEER_SWITCH) {
        cairo_move_to(canvas, left_of(plot, one) + plot->box, from);
        cairo_line_to(canvas, peer_switch_x(plot, other), from);
    } else {
        double x = plot->peers + 1.3 * PEER_ROOM * span;
        cairo_move_to(canvas, plot->peers, from);
        cairo_curve_to(canvas, x, from, x, to, plot->peers, to);
        cairo_stroke(canvas);
        wl_canvas_colour(canvas, WL_INK);
        cairo_set_line_width(canvas, 1);
        for (int i = 0; i < 2; i++) {
            cairo_move_to(canvas, left_of(plot, edge->ends[i]) + plot->box, i ? to : from);
            cairo_line_to(canvas, plot->peers, i ? to : from);
        }
    }
    cairo_stroke(canvas);
}

static void draw_box(cairo_t *canvas, guint32 fill, double x, double y, double width, double height)
{
    cairo_rectangle(canvas, x, y, width, height);
    wl_canvas_colour(canvas, fill);
    cairo_fill_preserve(canvas);
    wl_canvas_colour(canvas, WL_INK);
    cairo_set_line_width(canvas, 1);
    cairo_stroke(canvas);
}

static void draw_vertex(cairo_t *canvas, const Plot *plot, guint32 index)
{
    static const guint32 fills[WL_VERTEX_KINDS] = {0xd5e8f6, 0xd3efe0, 0xfbeac0, 0xececec,
                                                   0xececec};
    const WlVertex *vertex = &plot->graph->vertices[index];
    if (vertex->kind == WL_VERTEX_PEER_SWITCH) {
        draw_box(canvas, fills[vertex->kind], peer_switch_x(plot, index) - 11, WL_PLOT_HEADER + 4,
                 22, ROW * plot->rows - 8);
        cairo_save(canvas);
        cairo_translate(canvas, peer_switch_x(plot, index), WL_PLOT_HEADER + ROW * plot->rows / 2);
        cairo_rotate(canvas, G_PI / 2);
        wl_canvas_text(canvas, vertex->name, (WlTextPlace){.align = 0.5, .size = 11, .bold = TRUE});
        cairo_restore(canvas);
        return;
    }
    double x = left_of(plot, index);
    double y = plot->spots[index].y;
    g_autofree char *label = wl_node_vertex_label(plot->system, vertex);
    draw_box(canvas, fills[vertex->kind], x, y - BOX_HEIGHT / 2, plot->box, BOX_HEIGHT);
    wl_canvas_text(
        canvas, vertex->name,
        (WlTextPlace){x + plot->box / 2, *label ? y - 7 : y, 0.5, plot->box - 4, 11, TRUE});
    show_label(canvas, label, x + plot->box / 2, y + 7, plot->box - 4);
}

static double height_of(const Plot *plot)
{
    return WL_PLOT_HEADER + ROW * plot->rows + KEY_ROW * plot->keys->len + WL_PLOT_MARGIN;
}

static void draw(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const Plot *plot = subject;
    const WlNodeGraph *graph = plot->graph;
    for (guint32 i = 0; i < graph->edges->len; i++)
        (is_cross_link(wl_node_edge(graph, i)) ? draw_cross_link
                                               : draw_branch)(canvas, plot, wl_node_edge(graph, i));
    for (guint32 i = 0; i < graph->first[WL_VERTEX_KINDS]; i++)
        draw_vertex(canvas, plot, i);
    for (guint i = 0; i < plot->keys->len; i++) {
        double y = WL_PLOT_HEADER + ROW * plot->rows + KEY_ROW * (i + 0.7);
        wl_canvas_colour(canvas, wl_series_colour(i));
        cairo_set_line_width(canvas, 3);
        wl_canvas_line(canvas, WL_PLOT_MARGIN, y, WL_PLOT_MARGIN + 22, y);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, plot->keys->pdata[i],
                       (WlTextPlace){WL_PLOT_MARGIN + 30, y, .room = WL_PLOT_WIDTH / 2});
    }
}

WlPicture wl_node_plot(const WlSystem *system, const char *name)
{
    const WlNodeGraph *graph = system->node.graph;
    g_autofree Spot *spots = g_new0(Spot, graph->first[WL_VERTEX_KINDS]);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    Plot plot = {.system = system, .graph = graph, .spots = spots, .keys = keys};
    gboolean has_narrow = FALSE;
    gboolean has_peers = wl_node_graph_count(graph, WL_VERTEX_PEER_SWITCH) > 0;
    for (guint32 i = 0; i < graph->edges->len; i++) {
        const WlNodeEdge *edge = wl_node_edge(graph, i);
        g_autofree char *label = wl_node_edge_label(system, edge);
        has_narrow |= *edge->card != 0;
        has_peers |= edge->kind == WL_EDGE_PEER;
        if (is_cross_link(edge) && keys->len < MOST_KEYS &&
            !g_ptr_array_find_with_equal_func(keys, label, g_str_equal, NULL))
            g_ptr_array_add(keys, g_steal_pointer(&label));
    }
    for (guint32 socket = 0; socket < system->node.sockets; socket++)
        place(&plot, socket, 0);
    double room = WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN - SOCKET_ROOM - (has_peers ? PEER_ROOM : 0);
    plot.box = MIN(200, room / (1.56 * plot.depths - 0.56));
    plot.column = MIN(2 * plot.box, (room - plot.box) / MAX(plot.depths - 1, 1));
    plot.peers = WL_PLOT_MARGIN + SOCKET_ROOM + (plot.depths - 1) * plot.column + plot.box;
    g_autofree char *title = g_strdup_printf("A node of %s", name);
    g_autofree char *valid = g_utf8_make_valid(title, -1);
    return wl_picture_draw(valid,
                           has_narrow ? "Each link shows its rate of data in one direction. A red "
                                        "slot is slower than its card."
                                      : "Each link shows its rate of data in one direction",
                           height_of(&plot), draw, &plot);
}
