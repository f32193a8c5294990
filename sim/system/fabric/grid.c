/* Routes through the grids of grid.h.
 *
 * A route corrects one coordinate after another: the fixed route from dimension 0 up, and a drawn
 * one from any dimension, up or down. A detour goes to a random switch first. */
#include "system/fabric/grid.h"

/* Up to this many switches, Valiant's detours are few enough to be followed one by one. */
enum { MOST_FOLLOWED = WL_MOST_DRAWS };

/* The link that leaves the lower end of one edge of a line; the next one comes back. */
static inline guint32 link_of(const WlDimension *dimension, guint32 line, guint32 edge,
                              guint32 spread)
{
    return 2 * (dimension->first_cable + (line * dimension->edges + edge) * dimension->trunk +
                spread % dimension->trunk);
}

/* Moves *at along one line, to where `to` lies in it. Halfway round a ring, `tie` and the parity of
 * the start choose the direction. */
static inline guint32 *walk_line(const WlGrid *grid, const WlDimension *dimension, guint32 *at,
                                 guint32 to, guint32 tie, guint32 spread, guint32 *next)
{
    guint32 size = dimension->size, stride = dimension->stride;
    guint32 here = *at / stride % size, there = to / stride % size;
    if (here == there)
        return next;
    guint32 line = *at / stride / size * stride + *at % stride;
    *at += (there - here) * stride;
    if (grid->topology.shape == &wl_hyperx) {
        *next++ = link_of(dimension, line, wl_pair_index(here, there), spread) + (here > there);
        return next;
    }
    guint32 ahead = there > here ? there - here : there + size - here;
    /* A ring of two switches has two trunks between them, for the destinations to share. */
    guint32 side = size == 2 ? tie + spread / dimension->trunk : tie + here;
    gboolean goes_up = grid->topology.shape == &wl_mesh ? there > here
                       : 2 * ahead == size              ? side % 2 == 0
                                                        : 2 * ahead < size;
    while (here != there) {
        guint32 below = here ? here - 1 : size - 1;
        *next++ = link_of(dimension, line, goes_up ? here : below, spread) + !goes_up;
        here = !goes_up ? below : here + 1 < size ? here + 1 : 0;
    }
    return next;
}

static guint32 count_orders(const WlGrid *grid)
{
    return grid->count > 2 ? 2 * grid->count : MAX(grid->count, 1);
}

static guint32 *walk(const WlGrid *grid, guint32 from, guint32 to, guint32 choice, guint32 spread,
                     guint32 *next)
{
    guint32 order = choice % count_orders(grid), tie = choice / count_orders(grid) % 2;
    for (guint32 i = 0; i < grid->count; i++) {
        guint32 turn = (order < grid->count ? order + i : order - i) % grid->count;
        next = walk_line(grid, &grid->dimensions[turn], &from, to, tie, spread, next);
    }
    return next;
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    const WlGrid *grid = (const WlGrid *)topology;
    links[0] = 2 * from;
    guint32 *next = walk(grid, from / grid->down, to / grid->down, 0, to, links + 1);
    *next++ = 2 * to + 1;
    return (guint32)(next - links);
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *links)
{
    const WlGrid *grid = (const WlGrid *)topology;
    guint32 first = from / grid->down, last = to / grid->down;
    guint64 bits = wl_random(draw, 0);
    guint32 choice = (guint32)draw;
    guint32 *next = links;
    *next++ = 2 * from;
    if (detour && topology->has_detours && first != last) {
        guint32 via = (guint32)(draw % topology->switches * grid->detour_step % topology->switches);
        choice = (guint32)(bits >> 16);
        next = walk(grid, first, via, choice, (guint32)(bits >> 32), next);
        first = via;
    }
    next = walk(grid, first, last, choice, (guint32)bits, next);
    *next++ = 2 * to + 1;
    return (guint32)(next - links);
}

static const WlDimension *dimension_of(const WlGrid *grid, guint32 cable)
{
    const WlDimension *dimension = &grid->dimensions[grid->count - 1];
    while (cable < dimension->first_cable)
        dimension--;
    return dimension;
}

static WlCable find_cable(const WlTopology *topology, guint32 cable)
{
    const WlGrid *grid = (const WlGrid *)topology;
    if (cable < topology->first_switch)
        return (WlCable){.ends = {cable, topology->first_switch + cable / grid->down}};
    const WlDimension *dimension = dimension_of(grid, cable);
    guint32 stride = dimension->stride, trunk = dimension->trunk;
    guint32 edge = (cable - dimension->first_cable) / trunk % dimension->edges;
    guint32 line = (cable - dimension->first_cable) / trunk / dimension->edges;
    guint32 start =
        topology->first_switch + line / stride * stride * dimension->size + line % stride;
    guint32 low = edge, high = (edge + 1) % dimension->size;
    if (topology->shape == &wl_hyperx)
        wl_pair_at(edge, &low, &high);
    gboolean is_doubled = topology->shape == &wl_torus && dimension->size == 2;
    guint32 own = (cable - dimension->first_cable) % trunk + (is_doubled ? edge * trunk : 0);
    return (WlCable){{start + low * stride, start + high * stride},
                     (guint32)(dimension - grid->dimensions) + 1,
                     trunk > 1 || is_doubled ? own + 1 : 0};
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    const WlGrid *grid = (const WlGrid *)topology;
    GString *name = g_string_new(grid->count ? "switch " : "switch 0");
    for (guint32 i = 0; i < grid->count; i++)
        g_string_append_printf(name, "%s%u", i ? "." : "",
                               index / grid->dimensions[i].stride % grid->dimensions[i].size);
    return g_string_free(name, FALSE);
}

/* A group is a plane of the first two dimensions. */
static WlSpot find_spot(const WlTopology *topology, guint32 index)
{
    const WlGrid *grid = (const WlGrid *)topology;
    const WlDimension *across = &grid->dimensions[1];
    return grid->count < 2 ? (WlSpot){0, 0}
                           : (WlSpot){index / across->stride % across->size,
                                      index / across->stride / across->size};
}

/* A trunk is a pool. In a large grid, Valiant's packets use every line's copy of an edge alike. */
static guint32 pool(const WlTopology *topology, guint32 link, guint place, guint32 *shared)
{
    shared[0] = link;
    if (link / 2 < topology->first_switch)
        return 1;
    const WlDimension *dimension = dimension_of((const WlGrid *)topology, link / 2);
    guint32 edge = (link / 2 - dimension->first_cable) / dimension->trunk;
    if (dimension->trunk > 1)
        shared[0] = topology->links + dimension->first_trunk_pool + 2 * edge + link % 2;
    if (topology->routing != WL_ROUTE_VALIANT || topology->switches <= MOST_FOLLOWED)
        return 1;
    guint32 count = (place & (WL_AT_START | WL_AT_END)) != 0;
    shared[count] =
        topology->links + dimension->first_cut_pool + edge % dimension->edges * 2 + link % 2;
    return count + 1;
}

static guint32 count_draws(WlTopology *topology, guint32 from, guint32 to, gboolean detour)
{
    const WlGrid *grid = (const WlGrid *)topology;
    if (from / grid->down == to / grid->down)
        return 1;
    return detour && topology->has_detours
               ? topology->switches
               : count_orders(grid) * (topology->shape == &wl_torus ? 2 : 1);
}

/* On a torus it is the tornado: just under halfway round every ring. On a mesh it is halfway along
 * every line, and on a HyperX the next switch, so that all of a switch's nodes share one trunk. */
static guint32 find_adversary(const WlTopology *topology, guint32 nodes, guint32 node)
{
    const WlGrid *grid = (const WlGrid *)topology;
    guint32 each = wl_divide_up(grid->down, topology->system->node.nic.count);
    guint32 switches = wl_divide_up(nodes, each);
    guint32 shift = 0, target = node % each;
    for (const WlDimension *next = grid->dimensions; next < grid->dimensions + grid->count;
         next++) {
        guint32 size = MIN(next->size, wl_divide_up(switches, next->stride));
        gboolean is_ring = topology->shape == &wl_torus && size == next->size && size > 2;
        guint32 offset = topology->shape == &wl_hyperx ? size > 1 : (size - (guint32)is_ring) / 2;
        shift += offset * next->stride * each;
        target += (node / each / next->stride + offset) % next->size * next->stride * each;
    }
    if (shift && nodes == topology->switches * each)
        return target;
    return (node + (shift % nodes != 0 ? shift : nodes / 2)) % nodes;
}

static guint32 diameter(const WlTopology *topology)
{
    return 2 + wl_grid_reach((const WlGrid *)topology);
}

/* Of a full grid whose narrowest cut is across a dimension of even size. */
static double bisection(const WlTopology *topology)
{
    const WlGrid *grid = (const WlGrid *)topology;
    double least = topology->first_switch / 2.0;
    gboolean is_even = TRUE;
    for (const WlDimension *next = grid->dimensions; next < grid->dimensions + grid->count;
         next++) {
        double edges = topology->shape == &wl_hyperx ? next->size / 4.0 * next->size
                                                     : 1 + (topology->shape == &wl_torus);
        double cut = edges * next->trunk * topology->switches / next->size;
        if (cut < least || (cut == least && !is_even))
            is_even = next->size % 2 == 0;
        least = MIN(least, cut);
    }
    gboolean is_full = topology->first_switch == (guint64)topology->switches * grid->down &&
                       grid->down % topology->system->node.nic.count == 0;
    return is_even && is_full && topology->nodes % 2 == 0 ? least : 0;
}

static char *summarise(const WlGrid *grid)
{
    const WlShape *shape = grid->topology.shape;
    GString *text = g_string_new(shape == &wl_hyperx ? "HyperX" : shape->name);
    g_string_append(text, grid->count ? " of " : " of 1");
    guint32 least = G_MAXUINT32, most = 0;
    for (guint32 i = 0; i < grid->count; i++) {
        g_string_append_printf(text, "%s%u", i ? "x" : "", grid->dimensions[i].size);
        least = MIN(least, grid->dimensions[i].trunk);
        most = MAX(most, grid->dimensions[i].trunk);
    }
    g_string_append_printf(text, " %s with %u port%s down",
                           grid->count ? "switches, each" : "switch", grid->down,
                           grid->down > 1 ? "s" : "");
    if (most > least)
        g_string_append_printf(text, "; %u to %u cables between neighbours", least, most);
    else if (most > 1)
        g_string_append_printf(text, "; %u cables between neighbours", most);
    return g_string_free(text, FALSE);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, G_GNUC_UNUSED GPtrArray *warnings,
                         GError **error)
{
    WlGrid *grid = wl_topology_start(sizeof *grid, system, MAX(nodes, system->fabric.nodes));
    g_autoptr(WlTopology) topology = &grid->topology;
    if (!wl_grid_grow(grid, nodes, error))
        return NULL;
    topology->route = route;
    topology->draw = draw_route;
    topology->summary = summarise(grid);
    return g_steal_pointer(&topology);
}

#define GRID(title, routing, ...)                                                                  \
    {                                                                                              \
        .name = (title), .usual_routing = (routing),                                               \
        .routings = WL_ROUTINGS_OF_ALL | WL_ROUTINGS(WL_ROUTE_DIMENSION_ORDER) |                   \
                    WL_ROUTINGS(WL_ROUTE_VALIANT),                                                 \
        .keys = (const char *const[]){"leaf_ports", "dimensions", "trunk", __VA_ARGS__},           \
        .layout = WL_LAYOUT_GRID, .build = build, .cable = find_cable, .name_switch = name_switch, \
        .spot = find_spot, .adversary = find_adversary, .pool = pool, .count_draws = count_draws,  \
        .diameter = diameter, .bisection = bisection,                                              \
    }

const WlShape wl_torus = GRID("torus", WL_ROUTE_DIMENSION_ORDER, NULL);
const WlShape wl_mesh = GRID("mesh", WL_ROUTE_DIMENSION_ORDER, NULL);
const WlShape wl_hyperx = GRID("hyperx", WL_ROUTE_ADAPTIVE, "oversubscription", NULL);
