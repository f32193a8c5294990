#include "report/plot/gantt.h"

#include <string.h>

#include "report/plot/legend.h"

enum { COLUMNS = 1024, KINDS = 4 };
#define LEFT 84.0
#define LEGEND_HEIGHT 26.0
#define HEADING_HEIGHT 20.0
#define AXIS_HEIGHT 34.0

static const struct {
    const char *name;
    guint32 colour;
} KIND_STYLES[KINDS] = {{"compute", WL_COMPUTE_COLOUR},
                        {"overhead", WL_OVERHEAD_COLOUR},
                        {"wait", WL_WAIT_COLOUR},
                        {"stolen", WL_STOLEN_COLOUR}};

typedef struct {
    char *label;
    double columns[COLUMNS][KINDS];
} Lane;

typedef struct {
    char *heading;
    GPtrArray *lanes;
    WlTime column_width;
    WlTime end;
} Panel;

struct WlGantt {
    Panel panels[WL_GANTT_MOST_PANELS];
    guint count;
};

static void free_lane(void *lane)
{
    g_free(((Lane *)lane)->label);
    g_free(lane);
}

WlGantt *wl_gantt_new(void)
{
    return g_new0(WlGantt, 1);
}

void wl_gantt_free(WlGantt *gantt)
{
    for (guint i = 0; i < gantt->count; i++) {
        g_free(gantt->panels[i].heading);
        g_ptr_array_unref(gantt->panels[i].lanes);
    }
    g_free(gantt);
}

void wl_gantt_add_panel(WlGantt *gantt, const char *heading)
{
    g_assert(gantt->count < WL_GANTT_MOST_PANELS);
    gantt->panels[gantt->count++] =
        (Panel){g_strdup(heading), g_ptr_array_new_with_free_func(free_lane), 1, 0};
}

void wl_gantt_add_lane(WlGantt *gantt, const char *label)
{
    Lane *lane = g_new0(Lane, 1);
    lane->label = g_strdup(label);
    g_ptr_array_add(gantt->panels[gantt->count - 1].lanes, lane);
}

static void widen_columns(Panel *panel)
{
    panel->column_width *= 2;
    for (guint i = 0; i < panel->lanes->len; i++) {
        Lane *lane = panel->lanes->pdata[i];
        for (gsize column = 0; column < COLUMNS / 2; column++)
            for (gsize kind = 0; kind < KINDS; kind++)
                lane->columns[column][kind] =
                    lane->columns[2 * column][kind] + lane->columns[2 * column + 1][kind];
        memset(lane->columns[COLUMNS / 2], 0, sizeof lane->columns / 2);
    }
}

void wl_gantt_add_span(WlGantt *gantt, guint32 lane, WlTime start, WlTime end,
                       const WlCpuTimes *spent)
{
    Panel *panel = &gantt->panels[gantt->count - 1];
    const WlTime kinds[KINDS] = {spent->compute, spent->overhead, spent->wait, spent->stolen};
    panel->end = MAX(panel->end, end);
    while (end / panel->column_width >= COLUMNS)
        widen_columns(panel);
    for (WlTime at = start; at < end;) {
        WlTime column = at / panel->column_width;
        WlTime inside = MIN(end - at, panel->column_width - at % panel->column_width);
        for (gsize kind = 0; kind < KINDS; kind++)
            ((Lane *)panel->lanes->pdata[lane])->columns[column][kind] +=
                (double)kinds[kind] * (double)inside / (double)(end - start);
        at += inside;
    }
}

static double lane_height(const Panel *panel)
{
    return panel->lanes->len > 16 ? 9 : 18;
}

static double height_of(const Panel *panel)
{
    return HEADING_HEIGHT + panel->lanes->len * lane_height(panel) + AXIS_HEIGHT;
}

/* A column that holds several kinds of time is split from top to bottom. Like columns are joined.
 */
static void draw_lane(cairo_t *canvas, const Panel *panel, const Lane *lane, double top,
                      double scale)
{
    double height = lane_height(panel) - 2;
    int bands[COLUMNS + 1][KINDS + 1] = {{0}};
    gsize used = (gsize)((panel->end + panel->column_width - 1) / panel->column_width);
    for (gsize column = 0; column < used; column++) {
        const double *times = lane->columns[column];
        double total = times[0] + times[1] + times[2] + times[3];
        double so_far = 0;
        for (gsize kind = 0; kind < KINDS && total > 0; kind++)
            bands[column][kind + 1] = (int)(height * (so_far += times[kind]) / total + 0.5);
    }
    for (gsize first = 0, next = 1; first < used; first = next++) {
        while (next < used && memcmp(bands[next], bands[first], sizeof bands[first]) == 0)
            next++;
        double from = (double)panel->column_width * (double)first * scale;
        double to = MIN((double)panel->column_width * (double)next, (double)panel->end) * scale;
        for (gsize kind = 0; kind < KINDS; kind++) {
            if (bands[first][kind + 1] == bands[first][kind])
                continue;
            wl_canvas_colour(canvas, KIND_STYLES[kind].colour);
            cairo_rectangle(canvas, LEFT + from, top + bands[first][kind], to - from,
                            bands[first][kind + 1] - bands[first][kind]);
            cairo_fill(canvas);
        }
    }
}

static void draw_panel(cairo_t *canvas, const Panel *panel, double top)
{
    double scale = (WL_PLOT_WIDTH - WL_PLOT_MARGIN - 20 - LEFT) / (double)MAX(panel->end, 1);
    double bottom = top + height_of(panel) - AXIS_HEIGHT;
    wl_canvas_colour(canvas, WL_INK);
    wl_canvas_text(canvas, panel->heading,
                   (WlTextPlace){WL_PLOT_MARGIN, top + 8,
                                 .room = WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN, .bold = TRUE});
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    for (guint i = 0; i < panel->lanes->len; i++) {
        const Lane *lane = panel->lanes->pdata[i];
        double y = top + HEADING_HEIGHT + i * lane_height(panel);
        draw_lane(canvas, panel, lane, y, scale);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, lane->label,
                       (WlTextPlace){LEFT - 6, y + lane_height(panel) / 2 - 1, .align = 1,
                                     .size = MIN(12, lane_height(panel) - 1)});
    }
    double step = wl_canvas_time_step((double)panel->end);
    for (int tick = 0; tick * step <= (double)panel->end; tick++) {
        g_autofree char *label = wl_quantity_format(tick * step, WL_QUANTITY_TIME);
        wl_canvas_line(canvas, LEFT + tick * step * scale, bottom, LEFT + tick * step * scale,
                       bottom + 4);
        wl_canvas_text(canvas, label,
                       (WlTextPlace){LEFT + tick * step * scale, bottom + 14, .align = 0.5});
    }
}

static void draw(cairo_t *canvas, const void *subject, G_GNUC_UNUSED double height)
{
    const WlGantt *gantt = subject;
    g_autoptr(GArray) keys = wl_legend_new();
    for (gsize kind = 0; kind < KINDS; kind++)
        wl_legend_add_swatch(keys, KIND_STYLES[kind].name, KIND_STYLES[kind].colour);
    wl_legend_draw(canvas, keys);
    double top = WL_PLOT_HEADER + LEGEND_HEIGHT;
    for (guint i = 0; i < gantt->count; i++) {
        draw_panel(canvas, &gantt->panels[i], top);
        top += height_of(&gantt->panels[i]);
    }
}

WlPicture wl_gantt_draw(const WlGantt *gantt, const char *title, const char *subtitle)
{
    double height = WL_PLOT_HEADER + LEGEND_HEIGHT;
    for (guint i = 0; i < gantt->count; i++)
        height += height_of(&gantt->panels[i]);
    return wl_picture_draw(title, subtitle, height, draw, gantt);
}
