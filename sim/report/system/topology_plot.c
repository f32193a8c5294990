#include "report/system/topology_plot.h"

#include <math.h>

#include "report/plot/legend.h"
#include "report/system/topology_layout.h"
#include "system/fabric/damage.h"

/* Of the cables between two boxes, the worst. */
enum { ABSENT, UP, SLOWED, REMOVED, STATES };

static const guint32 COLOURS[STATES] = {0, 0x0072b2, 0xe69f00, 0xd00000};

typedef struct {
    const WlTopology *topology;
    WlFabricLayout layout;
} Subject;

static const WlFabricBox *box_at(const WlFabricView *view, guint32 index)
{
    return &g_array_index(view->boxes, WlFabricBox, index);
}

/* By the lower box and then the higher. Sets *lines to how many are not ABSENT. */
static guint8 *find_states(const WlTopology *topology, const WlFabricView *view, guint32 *lines)
{
    gsize count = view->boxes->len;
    guint8 *states = g_new0(guint8, count * count + 1);
    for (guint32 link = 0; link < topology->links; link += 2) {
        guint32 from = 0, to = 0;
        wl_topology_ends(topology, link, &from, &to);
        guint32 a = view->box_of[from], b = view->box_of[to];
        if (a == b || a == WL_NO_BOX || b == WL_NO_BOX)
            continue;
        double speed = wl_damage_speed(topology, link);
        guint8 own = speed == 1 ? UP : speed > 0 ? SLOWED : REMOVED;
        guint8 *state = &states[MIN(a, b) * count + MAX(a, b)];
        *lines += *state == ABSENT;
        *state = MAX(*state, own);
    }
    return states;
}

static gboolean is_between(const WlFabricBox *a, const WlFabricBox *b, const WlFabricBox *box)
{
    return (a->y == b->y && box->y == a->y && (box->x - a->x) * (box->x - b->x) < 0) ||
           (a->x == b->x && box->x == a->x && (box->y - a->y) * (box->y - b->y) < 0);
}

static void draw_line(cairo_t *canvas, const WlFabricView *view, guint32 low, guint32 high)
{
    const WlFabricBox *a = box_at(view, low), *b = box_at(view, high);
    gboolean bends = FALSE;
    for (guint32 i = low + 1; view->bends && !bends && i < high; i++)
        bends = is_between(a, b, box_at(view, i));
    double bulge = bends ? 12 + hypot(b->x - a->x, b->y - a->y) / 25 : 0;
    double dx = a->x == b->x ? bulge : 0, dy = a->x == b->x ? 0 : -bulge;
    cairo_move_to(canvas, a->x, a->y);
    cairo_curve_to(canvas, a->x + dx + (b->x - a->x) / 8, a->y + dy + (b->y - a->y) / 8,
                   b->x + dx - (b->x - a->x) / 8, b->y + dy - (b->y - a->y) / 8, b->x, b->y);
    cairo_stroke(canvas);
}

static void draw_cables(cairo_t *canvas, const WlTopology *topology, const WlFabricView *view)
{
    guint32 lines = 0, count = view->boxes->len;
    g_autofree guint8 *states = find_states(topology, view, &lines);
    for (int state = UP; state < STATES; state++) {
        guint32 rgb = COLOURS[state];
        double opacity = state == UP ? CLAMP(9 / sqrt(lines + 1), 0.2, 0.9) : 0.9;
        cairo_set_source_rgba(canvas, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0,
                              (rgb & 0xff) / 255.0, opacity);
        cairo_set_line_width(canvas, lines > 300 ? 0.7 : 1.3);
        for (guint32 i = 0; i < count * count; i++)
            if (states[i] == state)
                draw_line(canvas, view, i / count, i % count);
    }
}

static void draw_box(cairo_t *canvas, const WlFabricBox *box)
{
    double height = box->label ? 18 : 12;
    cairo_rectangle(canvas, box->x - box->width / 2, box->y - height / 2, box->width, height);
    wl_canvas_colour(canvas, 0xf4f4f4);
    cairo_fill_preserve(canvas);
    wl_canvas_colour(canvas, WL_INK);
    cairo_set_line_width(canvas, 1);
    cairo_stroke(canvas);
    if (box->label)
        wl_canvas_text(canvas, box->label,
                       (WlTextPlace){box->x, box->y, 0.5, box->width, .size = 10});
}

static void draw(cairo_t *canvas, const void *data, G_GNUC_UNUSED double height)
{
    const Subject *subject = data;
    const WlFabricLayout *layout = &subject->layout;
    WlDamageCounts damage = wl_damage_counts(subject->topology);
    g_autoptr(GArray) keys = wl_legend_new();
    wl_legend_add_swatch(keys, "one cable or more", COLOURS[UP]);
    if (damage.removed_cables)
        wl_legend_add_swatch(keys, "one of them removed", COLOURS[REMOVED]);
    if (damage.slowed_cables)
        wl_legend_add_swatch(keys, "one of them slowed", COLOURS[SLOWED]);
    wl_legend_draw(canvas, keys);
    for (const WlFabricView *view = layout->views; view < layout->views + layout->count; view++) {
        draw_cables(canvas, subject->topology, view);
        for (guint32 i = 0; i < view->boxes->len; i++)
            draw_box(canvas, box_at(view, i));
    }
    wl_canvas_colour(canvas, WL_INK);
    for (guint i = 0; i < layout->notes->len; i++) {
        const WlFabricNote *note = &g_array_index(layout->notes, WlFabricNote, i);
        wl_canvas_text(canvas, note->text, (WlTextPlace){note->x, note->y, .align = note->align});
    }
}

WlPicture wl_topology_plot(const WlTopology *topology, const char *name)
{
    Subject subject = {topology, wl_topology_lay_out(topology)};
    g_autofree char *title = g_strdup_printf("The fabric of %s, with %u node%s", name,
                                             topology->nodes, topology->nodes > 1 ? "s" : "");
    WlPicture picture =
        wl_picture_draw(title, topology->summary, subject.layout.height, draw, &subject);
    wl_topology_layout_clear(&subject.layout);
    return picture;
}
