/* The sizes of a grid, and how it divides its switches' ports. */
#include <stdlib.h>
#include <string.h>

#include "system/fabric/grid.h"

enum { MOST_SWITCHES = 1 << 24 };

typedef struct {
    guint32 count;
    guint32 sizes[WL_MOST_DIMENSIONS]; /* 0 if only the count is known */
} Sizes;

static gboolean read_sizes(const WlSystem *system, Sizes *sizes, GError **error)
{
    const char *text = system->fabric.dimensions;
    if (g_ascii_strcasecmp(text, "auto") == 0)
        return TRUE;
    g_auto(GStrv) words = g_strsplit_set(text, "xX", WL_MOST_DIMENSIONS + 1);
    guint32 count = g_strv_length(words);
    double product = 1;
    gboolean is_fine = count && count <= WL_MOST_DIMENSIONS;
    for (guint32 i = 0; is_fine && i < count; i++) {
        guint64 size = 0;
        is_fine = g_ascii_string_to_unsigned(
            g_strstrip(words[i]), 10, 1, count > 1 ? G_MAXUINT16 : WL_MOST_DIMENSIONS, &size, NULL);
        sizes->sizes[i] = (guint32)size;
        product *= (double)size;
    }
    if (!is_fine || product > MOST_SWITCHES)
        return wl_fabric_refuse(system, "fabric.dimensions", error,
                                "\"%.40s\" is no grid; give 1 to %d dimensions, as in 3, or their "
                                "sizes, as in 8x8x4, with at most %d switches",
                                text, WL_MOST_DIMENSIONS, MOST_SWITCHES);
    if (count == 1)
        *sizes = (Sizes){.count = sizes->sizes[0]};
    else
        sizes->count = count;
    return TRUE;
}

/* Nearly equal sizes whose product is the least that is at least `switches`. Returns that product.
 */
static guint64 find_sizes(guint32 switches, guint32 count, guint32 *sizes)
{
    if (count == 1)
        return sizes[0] = switches;
    double root = pow(switches, 1.0 / count) + 1e-9;
    guint64 least = G_MAXUINT64;
    for (guint32 size = (guint32)root; size >= 1 && size * 1.5 >= floor(root); size--) {
        guint32 rest[WL_MOST_DIMENSIONS] = {0};
        guint64 product = size * find_sizes(wl_divide_up(switches, size), count - 1, rest);
        if (product < least) {
            least = product;
            sizes[0] = size;
            memcpy(sizes + 1, rest, (count - 1) * sizeof *rest);
        }
    }
    return least;
}

static int compare_sizes(const void *a, const void *b)
{
    return (int)*(const guint32 *)a - (int)*(const guint32 *)b;
}

/* A node's ports stay on one switch where they fit. */
static guint32 usual_down(const WlGrid *grid, guint32 dimensions)
{
    const WlTopology *topology = &grid->topology;
    guint32 radix = topology->system->fabric.switches.ports;
    guint32 nics = MAX(topology->system->node.nic.count, 1);
    guint32 down = radix / 4;
    if (topology->shape == &wl_hyperx)
        down = radix ? radix / (dimensions + 1)
                     : (guint32)ceil(pow(topology->first_switch, 1.0 / (dimensions + 1)) - 1e-9);
    return down >= nics ? down - down % nics : radix ? MAX(down, 1) : nics;
}

static void set_dimensions(WlGrid *grid, const Sizes *sizes)
{
    const WlShape *shape = grid->topology.shape;
    guint32 stride = 1;
    grid->count = 0;
    for (const guint32 *size = sizes->sizes; size < sizes->sizes + sizes->count; size++) {
        guint32 edges = shape == &wl_hyperx ? (guint32)MIN(wl_pairs_of(*size), G_MAXUINT32)
                                            : *size - (shape == &wl_mesh);
        if (*size > 1)
            grid->dimensions[grid->count++] = (WlDimension){*size, stride, .edges = edges};
        stride *= *size;
    }
    grid->topology.switches = stride;
}

static guint32 count_neighbours(const WlGrid *grid, const WlDimension *dimension)
{
    const WlShape *shape = grid->topology.shape;
    return shape == &wl_hyperx ? dimension->size - 1 : MIN(dimension->edges, 2);
}

/* A HyperX has the cables that uniform traffic needs, and a torus or mesh all that its switches
 * have ports for. Returns whether they fit. */
static gboolean set_trunks(WlGrid *grid)
{
    const WlFabric *fabric = &grid->topology.system->fabric;
    double free_ports = wl_fabric_radix(fabric) - grid->down;
    gboolean is_hyperx = grid->topology.shape == &wl_hyperx;
    double neighbours = 0;
    for (guint32 i = 0; i < grid->count; i++)
        neighbours += count_neighbours(grid, &grid->dimensions[i]);
    double even = isinf(free_ports) ? 1 : MIN(grid->down, free_ports / MAX(neighbours, 1));
    for (WlDimension *next = grid->dimensions; next < grid->dimensions + grid->count; next++) {
        double own = count_neighbours(grid, next);
        double needed = ceil(grid->down / fabric->oversubscription / next->size - 1e-9);
        neighbours -= own;
        double wanted = is_hyperx ? MIN(needed, (free_ports - neighbours) / own) : even;
        next->trunk = fabric->trunk ? fabric->trunk : (guint32)MAX(1, wanted);
        free_ports -= own * next->trunk;
    }
    return free_ports >= 0;
}

guint32 wl_grid_reach(const WlGrid *grid)
{
    const WlShape *shape = grid->topology.shape;
    guint32 hops = 0;
    for (const WlDimension *next = grid->dimensions; next < grid->dimensions + grid->count; next++)
        hops += shape == &wl_hyperx ? 1 : shape == &wl_torus ? next->size / 2 : next->size - 1;
    return hops;
}

static gboolean is_too_wide(const WlGrid *grid, guint32 legs)
{
    return legs * wl_grid_reach(grid) + 2 > WL_LONGEST_ROUTE;
}

/* Adds dimensions, if it may, while the routes would be too long or a HyperX's lines too full. */
static void choose_sizes(WlGrid *grid, Sizes sizes)
{
    const WlSystem *system = grid->topology.system;
    const WlFabric *fabric = &system->fabric;
    gboolean is_hyperx = grid->topology.shape == &wl_hyperx;
    gboolean may_add = !sizes.count || !wl_settings_is_users(system->settings, "fabric.dimensions");
    if (!sizes.count)
        sizes.count = is_hyperx ? 2 : (guint32)CLAMP((wl_fabric_radix(fabric) - 1) / 2, 1, 3);
    for (;; sizes.count++) {
        grid->down = fabric->leaf_ports ? fabric->leaf_ports : usual_down(grid, sizes.count);
        find_sizes(wl_divide_up(grid->topology.first_switch, grid->down), sizes.count, sizes.sizes);
        qsort(sizes.sizes, sizes.count, sizeof *sizes.sizes, compare_sizes);
        set_dimensions(grid, &sizes);
        if (!may_add || sizes.count == WL_MOST_DIMENSIONS ||
            !(is_hyperx ? !set_trunks(grid) : is_too_wide(grid, 2)))
            return;
    }
}

/* A grid of given sizes is full, unless the user has said how many nodes there are. */
static gboolean fill_sizes(WlGrid *grid, const Sizes *sizes, guint32 job_nodes, GError **error)
{
    WlTopology *topology = &grid->topology;
    const WlSystem *system = topology->system;
    guint32 nics = system->node.nic.count;
    set_dimensions(grid, sizes);
    grid->down = system->fabric.leaf_ports
                     ? system->fabric.leaf_ports
                     : wl_divide_up(topology->nodes, topology->switches) * nics;
    guint64 room = MIN((guint64)topology->switches * grid->down, MOST_SWITCHES) / nics;
    if (!system->fabric.nodes || !wl_settings_is_users(system->settings, "fabric.nodes"))
        topology->nodes = MAX(job_nodes, (guint32)room);
    topology->first_switch = topology->nodes * nics;
    return topology->nodes <= room ||
           wl_fabric_refuse(system, "fabric.dimensions", error,
                            "has room for %u nodes, and %u are needed; raise it, or "
                            "fabric.leaf_ports",
                            (guint32)room, topology->nodes);
}

static gboolean lay_cables(WlGrid *grid, GError **error)
{
    WlTopology *topology = &grid->topology;
    topology->cables = topology->first_switch;
    topology->vertices = topology->first_switch + topology->switches;
    for (guint32 i = 0; i < grid->count; i++) {
        WlDimension *dimension = &grid->dimensions[i];
        guint32 lines = topology->switches / dimension->size;
        dimension->first_cable = topology->cables;
        if (!wl_topology_add_cables(topology, (double)lines * dimension->edges * dimension->trunk,
                                    error))
            return FALSE;
        dimension->first_cut_pool = topology->pools;
        dimension->first_trunk_pool = topology->pools + 2 * dimension->edges;
        topology->pools += 2 * dimension->edges * (1 + (dimension->trunk > 1 ? lines : 0));
        wl_topology_add_tier(topology, g_strdup_printf("dimension %u", i));
    }
    return TRUE;
}

static guint32 common_factor(guint32 a, guint32 b)
{
    return b ? common_factor(b, a % b) : a;
}

gboolean wl_grid_grow(WlGrid *grid, guint32 nodes, GError **error)
{
    WlTopology *topology = &grid->topology;
    const WlSystem *system = topology->system;
    Sizes sizes = {0};
    if (!read_sizes(system, &sizes, error) ||
        (sizes.sizes[0] && !fill_sizes(grid, &sizes, nodes, error)))
        return FALSE;
    if (!sizes.sizes[0])
        choose_sizes(grid, sizes);
    if (!set_trunks(grid))
        return wl_fabric_refuse(system, "fabric.dimensions", error,
                                "switches of %u ports cannot hold %u nodes' ports and the cables "
                                "of this grid; raise fabric.switch.ports, or change "
                                "fabric.dimensions, fabric.leaf_ports or fabric.trunk",
                                system->fabric.switches.ports, grid->down);
    topology->has_detours = topology->switches > 2 && !is_too_wide(grid, 2);
    if (is_too_wide(grid, topology->routing >= WL_ROUTE_VALIANT ? 2 : 1))
        return wl_fabric_refuse(system, "fabric.dimensions", error,
                                "gives routes of more than %d hops; use more dimensions, or raise "
                                "fabric.leaf_ports",
                                WL_LONGEST_ROUTE);
    /* Steps of the golden ratio spread a few successive draws evenly. */
    grid->detour_step = (guint32)(topology->switches * 0.618) + 1;
    while (common_factor(topology->switches, grid->detour_step) != 1)
        grid->detour_step++;
    return lay_cables(grid, error);
}
