#include "report/system/topology_layout.h"

#include "report/plot/canvas.h"
#include "system/fabric/paths.h"
#include "system/fabric/shape.h"

enum { MOST_IN_ROW = 32, MOST_IN_RING = 40, MOST_IN_GRID = 12, MOST_NAMED = 8, MOST_ROWS = 12 };

#define TOP (WL_PLOT_HEADER + 44)
#define PANEL 350.0
#define ROW_GAP 105.0
#define BOX 12.0

typedef struct {
    const WlTopology *topology;
    WlFabricLayout *layout;
    WlSpot *spots; /* by switch */
    guint32 groups, rows;
} Arranger;

typedef struct {
    double left, width;
} Span;

static void add_note(const Arranger *self, double x, double y, double align, char *text)
{
    WlFabricNote note = {x, y, align, text};
    g_array_append_val(self->layout->notes, note);
}

static WlFabricView *add_view(const Arranger *self, gboolean bends)
{
    WlFabricView *view = &self->layout->views[self->layout->count++];
    *view = (WlFabricView){g_array_new(FALSE, FALSE, sizeof(WlFabricBox)),
                           g_new(guint32, self->topology->vertices), bends};
    memset(view->box_of, 0xff, self->topology->vertices * sizeof *view->box_of);
    return view;
}

static void add_box(WlFabricView *view, WlFabricBox box)
{
    g_array_append_val(view->boxes, box);
}

/* A switch's row is its distance from the nearest node. */
static void find_rows_by_distance(Arranger *self)
{
    const WlTopology *topology = self->topology;
    g_autoptr(WlPaths) paths = wl_paths_new(topology);
    g_autofree guint32 *queue = g_new0(guint32, topology->vertices);
    g_autofree guint32 *depths = g_new0(guint32, topology->vertices);
    guint32 first = topology->first_switch, tail = first;
    for (guint32 head = 0; head < tail; head++) {
        guint32 vertex = head < first ? head : queue[head];
        for (guint32 i = paths->first_exit[vertex]; i < paths->first_exit[vertex + 1]; i++) {
            guint32 next = paths->exits[i].vertex;
            if (next < first || depths[next])
                continue;
            depths[next] = depths[vertex] + 1;
            self->spots[next - first].row = MIN(depths[vertex], MOST_ROWS - 1);
            queue[tail++] = next;
        }
    }
}

/* The vertices of one row or of all, and of one group or of all, if WL_NO_BOX is given. */
static GArray *list_switches(const Arranger *self, guint32 row, guint32 group)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 vertex = self->topology->first_switch; vertex < self->topology->vertices;
         vertex++) {
        WlSpot spot = self->spots[vertex - self->topology->first_switch];
        if ((row == WL_NO_BOX || spot.row == row) && (group == WL_NO_BOX || spot.group == group))
            g_array_append_val(list, vertex);
    }
    return list;
}

/* Returns how many vertices a box holds. */
static guint32 put_in_row(const Arranger *self, WlFabricView *view, const GArray *vertices,
                          guint32 most, Span span, double y)
{
    guint32 each = MAX(wl_divide_up(vertices->len, most), 1);
    guint32 boxes = wl_divide_up(vertices->len, each);
    double pitch = span.width / MAX(boxes, 1);
    for (guint32 i = 0; i < vertices->len; i++) {
        guint32 vertex = g_array_index(vertices, guint32, i), place = i / each;
        gboolean is_named = each == 1 && pitch >= 600.0 / MOST_NAMED;
        if (i % each == 0)
            add_box(view, (WlFabricBox){span.left + (place + 0.5) * pitch, y,
                                        is_named ? MIN(pitch - 6, 120) : MIN(BOX, 0.7 * pitch),
                                        is_named ? wl_topology_name_vertex(self->topology, vertex)
                                                 : NULL});
        view->box_of[vertex] = view->boxes->len - 1;
    }
    return each;
}

static void note_row(const Arranger *self, double y, guint32 count, const char *what, guint32 each)
{
    add_note(self, WL_PLOT_MARGIN, y - (each > 1 ? 8 : 0), 0,
             g_strdup_printf("%u %s%s", count, what,
                             count == 1     ? ""
                             : *what == 's' ? "es"
                                            : "s"));
    if (each > 1)
        add_note(self, WL_PLOT_MARGIN, y + 8, 0, g_strdup_printf("%u to a box", each));
}

static void arrange_levels(const Arranger *self)
{
    const WlTopology *topology = self->topology;
    WlFabricView *view = add_view(self, TRUE);
    Span span = {130, WL_PLOT_WIDTH - 130 - WL_PLOT_MARGIN};
    double bottom = TOP + self->rows * ROW_GAP;
    /* A few planes stand apart; more are only a row of switches. */
    guint32 parts = self->groups <= MOST_NAMED ? self->groups : 1;
    double pitch = span.width / parts, gap = parts > 1 ? 14 : 0;
    for (guint32 row = 0; row < self->rows; row++) {
        guint32 each = 1, count = 0;
        for (guint32 part = 0; part < parts; part++) {
            g_autoptr(GArray) own = list_switches(self, row, parts > 1 ? part : WL_NO_BOX);
            each = put_in_row(self, view, own, MOST_IN_ROW / parts,
                              (Span){span.left + part * pitch + gap / 2, pitch - gap},
                              bottom - (row + 1) * ROW_GAP);
            count += own->len;
        }
        note_row(self, bottom - (row + 1) * ROW_GAP, count, "switch", each);
    }
    for (guint32 part = 0; parts > 1 && part < parts; part++)
        add_note(self, span.left + (part + 0.5) * pitch, TOP - 20, 0.5,
                 g_strdup_printf("plane %u", part));
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint32 ports = MAX(topology->first_switch / topology->nodes, 1);
    for (guint32 vertex = 0; vertex < topology->first_switch; vertex += ports)
        g_array_append_val(nodes, vertex);
    guint32 each = put_in_row(self, view, nodes, MOST_IN_ROW * (ports > 1 ? 1 : 2), span, bottom);
    for (guint32 vertex = 0; vertex < topology->first_switch; vertex++) {
        view->box_of[vertex] = view->box_of[vertex - vertex % ports];
        WlFabricBox *box = &g_array_index(view->boxes, WlFabricBox, view->box_of[vertex]);
        if (box->label && ports > 1 && strstr(box->label, " NIC "))
            *strstr(box->label, " NIC ") = '\0';
    }
    note_row(self, bottom, topology->nodes, "node", each);
    self->layout->height = bottom + 30;
}

/* Adds boxes for that many things round a circle, and returns how many things each holds. */
static guint32 put_in_ring(WlFabricView *view, guint32 count, Span span)
{
    guint32 each = wl_divide_up(count, MOST_IN_RING), boxes = wl_divide_up(count, each);
    double radius = boxes > 1 ? PANEL / 2 - 14 : 0;
    for (guint32 i = 0; i < boxes; i++) {
        double angle = 2 * G_PI * i / boxes;
        add_box(view, (WlFabricBox){span.left + span.width / 2 + radius * sin(angle),
                                    TOP + PANEL / 2 - radius * cos(angle), 22,
                                    g_strdup_printf("%u", i * each)});
    }
    return each;
}

static void caption(const Arranger *self, Span span, char *text, guint32 each)
{
    double middle = span.left + span.width / 2;
    add_note(self, middle, TOP + PANEL + 16, 0.5, text);
    if (each > 1)
        add_note(self, middle, TOP + PANEL + 32, 0.5, g_strdup_printf("%u to a box", each));
}

static void arrange_plane(const Arranger *self, const GArray *switches, Span span)
{
    WlFabricView *view = add_view(self, TRUE);
    guint32 columns = switches->len / self->rows;
    guint32 across = MIN(columns, MOST_IN_GRID), down = MIN(self->rows, MOST_IN_GRID);
    double pitch = PANEL / MAX(across, down);
    for (guint32 i = 0; i < switches->len; i++) {
        guint32 column = i % columns, row = i / columns;
        if (column >= MOST_IN_GRID || row >= MOST_IN_GRID)
            continue;
        view->box_of[g_array_index(switches, guint32, i)] = view->boxes->len;
        add_box(view,
                (WlFabricBox){span.left + span.width / 2 + (column - (across - 1) / 2.0) * pitch,
                              TOP + PANEL / 2 + (row - (down - 1) / 2.0) * pitch, BOX, NULL});
    }
    caption(self, span,
            g_strdup_printf("%s%s: %u by %u switches",
                            across * down < switches->len ? "A corner of the" : "The",
                            self->groups > 1 ? " first plane" : " grid", columns, self->rows),
            1);
}

static void arrange_group(const Arranger *self, WlLayout kind, Span span)
{
    g_autoptr(GArray) switches = list_switches(self, WL_NO_BOX, 0);
    if (kind == WL_LAYOUT_GRID && self->rows > 1) {
        arrange_plane(self, switches, span);
        return;
    }
    WlFabricView *view = add_view(self, FALSE);
    guint32 each = self->rows == 1 ? put_in_ring(view, switches->len, span) : 1;
    for (guint32 i = 0; self->rows == 1 && i < switches->len; i++)
        view->box_of[g_array_index(switches, guint32, i)] = i / each;
    for (guint32 row = 0; self->rows > 1 && row < self->rows; row++) {
        g_autoptr(GArray) own = list_switches(self, row, 0);
        each = put_in_row(self, view, own, MOST_IN_ROW, (Span){span.left + 20, span.width - 40},
                          TOP + PANEL * (row ? 0.25 : 0.75));
    }
    caption(self, span,
            g_strdup_printf("%s%u switch%s%s", self->groups > 1 ? "Inside group 0: " : "",
                            switches->len, switches->len > 1 ? "es" : "",
                            self->rows > 1 ? ", spines above leaves" : ""),
            each);
}

static void arrange_groups(const Arranger *self, WlLayout kind)
{
    const WlTopology *topology = self->topology;
    Span left = {0, self->groups > 1 ? WL_PLOT_WIDTH / 2 : WL_PLOT_WIDTH};
    Span right = {left.width, left.width};
    arrange_group(self, kind, left);
    self->layout->height = TOP + PANEL + 52;
    if (self->groups == 1)
        return;
    WlFabricView *view = add_view(self, FALSE);
    guint32 each = put_in_ring(view, self->groups, right);
    for (guint32 vertex = topology->first_switch; vertex < topology->vertices; vertex++)
        view->box_of[vertex] = self->spots[vertex - topology->first_switch].group / each;
    caption(self, right,
            g_strdup_printf("Between the %u %s", self->groups,
                            kind == WL_LAYOUT_GRID ? "planes" : "groups"),
            each);
}

WlFabricLayout wl_topology_lay_out(const WlTopology *topology)
{
    WlFabricLayout layout = {.notes = g_array_new(FALSE, FALSE, sizeof(WlFabricNote))};
    guint32 switches = topology->vertices - topology->first_switch;
    g_autofree WlSpot *spots = g_new0(WlSpot, switches + 1);
    Arranger self = {topology, &layout, spots, 1, 0};
    if (!topology->shape->spot)
        find_rows_by_distance(&self);
    for (guint32 i = 0; i < switches; i++) {
        if (topology->shape->spot)
            spots[i] = topology->shape->spot(topology, i);
        self.groups = MAX(self.groups, spots[i].group + 1);
        self.rows = MAX(self.rows, spots[i].row + 1);
    }
    WlLayout kind = topology->shape->layout;
    if (kind == WL_LAYOUT_LEVELS && self.rows == 1 && self.groups == 1 && switches > MOST_NAMED)
        kind = WL_LAYOUT_RING;
    if (kind == WL_LAYOUT_LEVELS)
        arrange_levels(&self);
    else
        arrange_groups(&self, kind);
    return layout;
}

void wl_topology_layout_clear(WlFabricLayout *layout)
{
    for (WlFabricView *view = layout->views; view < layout->views + layout->count; view++) {
        for (guint i = 0; i < view->boxes->len; i++)
            g_free(g_array_index(view->boxes, WlFabricBox, i).label);
        g_array_unref(view->boxes);
        g_free(view->box_of);
    }
    for (guint i = 0; i < layout->notes->len; i++)
        g_free(g_array_index(layout->notes, WlFabricNote, i).text);
    g_array_unref(layout->notes);
}
