#include "system/fabric/survey.h"

#include <stdlib.h>

#include "base/median.h"
#include "base/warnings.h"
#include "system/fabric/damage.h"
#include "system/fabric/paths.h"
#include "system/fabric/routes.h"

enum { MOST_LINKS_SEARCHED = 50000000, MOST_LINKS_CUT = 1000000, MOST_LINKS_CUT_AGAIN = 100000 };

enum { MOST_ROUTES_FOLLOWED = 256 }; /* from each node */

/* Stands for a link without a limit. */
#define VAST 1e30

guint32 wl_topology_count_cables(const WlTopology *topology)
{
    guint32 count = topology->cables;
    for (guint32 i = 0; topology->shape == &wl_routes && i < topology->cables; i++)
        count -= wl_cable_is_copy(topology, i) ? 1 : 0;
    return count / topology->lanes;
}

/* What each node's cables can send, from the least to the most. A listed link that no route takes,
 * or that a point crosses, leads nowhere. */
static WlRate *list_node_rates(const WlTopology *topology, gboolean with_damage)
{
    WlRate *rates = g_new0(WlRate, topology->nodes);
    guint32 each = topology->first_switch / topology->nodes;
    for (guint32 link = 0; link < topology->links; link++) {
        guint32 from = 0, to = 0;
        wl_topology_ends(topology, link, &from, &to);
        if (from >= topology->first_switch || from == to || wl_cable_is_copy(topology, link / 2))
            continue;
        WlRate rate = 0;
        WlTime latency = 0;
        double speed = wl_damage_speed(topology, link);
        topology->describe(topology, link, &rate, &latency);
        if (speed > 0)
            rates[from / each] += with_damage ? rate : rate / speed;
        else if (!with_damage)
            rates[from / each] += rate;
    }
    qsort(rates, topology->nodes, sizeof *rates, wl_compare_doubles);
    return rates;
}

static gboolean has_usual_cables(const WlTopology *topology)
{
    return !topology->unmixed && wl_shape_is_generated(topology->shape);
}

static WlRate sum_slower_half(const WlTopology *topology, gboolean with_damage)
{
    const WlSystem *system = topology->system;
    guint32 half = topology->nodes / 2;
    if (has_usual_cables(topology) && !(with_damage && topology->damage))
        return system->fabric.link.bandwidth * half * system->node.nic.count;
    g_autofree WlRate *rates = list_node_rates(topology, with_damage);
    WlRate sum = 0;
    for (guint32 i = 0; i < half; i++)
        sum += rates[i];
    return sum;
}

WlRate wl_topology_half_rate(const WlTopology *topology)
{
    return sum_slower_half(topology, FALSE);
}

void wl_topology_warn_of_other_rates(const WlTopology *topology, const char *key,
                                     GPtrArray *warnings)
{
    if (has_usual_cables(topology))
        return;
    const WlSystem *system = topology->system;
    g_autofree WlRate *rates = list_node_rates(topology, FALSE);
    WlRate usual = system->fabric.link.bandwidth * system->node.nic.count;
    if (rates[0] > 0.99 * usual && rates[topology->nodes - 1] < 1.01 * usual)
        return;
    g_autofree char *rate = wl_quantity_format(system->fabric.link.bandwidth, WL_QUANTITY_RATE);
    wl_warn(warnings,
            "%s is a share of fabric.link.bandwidth (%s), and some nodes' cables have another rate",
            key, rate);
}

static guint32 farthest_from(WlPaths *paths, guint32 networks, guint32 to)
{
    guint32 most = 0;
    for (guint32 from = to % networks; from < paths->first_switch; from += networks) {
        guint32 distance = wl_paths_distance(paths, from, to);
        most = MAX(most, distance);
    }
    return most;
}

/* Endpoints that hang from one switch are alike, so the first stands for them. */
static GArray *list_unlike_endpoints(const WlPaths *paths)
{
    GArray *endpoints = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autofree guint8 *is_listed = g_new0(guint8, paths->vertices);
    for (guint32 vertex = 0; vertex < paths->first_switch; vertex++) {
        guint32 anchor = wl_paths_anchor(paths, vertex);
        if (!is_listed[anchor])
            g_array_append_val(endpoints, vertex);
        is_listed[anchor] = TRUE;
    }
    return endpoints;
}

/* Listed routes need not follow the ends of their cables. */
static guint32 find_longest_route(WlTopology *topology, gboolean *is_exact)
{
    guint32 nics = topology->system->node.nic.count, most = 0;
    guint32 step = topology->nodes / MOST_ROUTES_FOLLOWED + 1;
    for (guint32 to = 0; to < topology->nodes; to += step) {
        for (guint32 from = 0; from < topology->nodes; from++) {
            guint32 links[WL_LONGEST_ROUTE];
            guint32 length = topology->route(topology, from * nics, to * nics, links);
            most = MAX(most, length);
        }
    }
    *is_exact = step == 1;
    return most;
}

guint32 wl_topology_diameter(WlTopology *topology, gboolean *is_exact)
{
    if (topology->shape == &wl_routes)
        return find_longest_route(topology, is_exact);
    g_autoptr(WlPaths) paths = wl_paths_new(topology);
    g_autoptr(GArray) ends = list_unlike_endpoints(paths);
    guint32 bound = topology->shape->diameter && !topology->damage
                        ? topology->shape->diameter(topology)
                        : WL_FAR_AWAY;
    guint32 step = (guint32)((guint64)ends->len * topology->links / MOST_LINKS_SEARCHED) + 1;
    guint32 most = 0;
    for (guint32 i = 0; i < ends->len && most < bound; i += step) {
        guint32 own = farthest_from(paths, topology->networks, g_array_index(ends, guint32, i));
        most = MAX(most, own);
    }
    *is_exact = step == 1 || most == bound;
    return most;
}

/* A maximum flow from one half of the endpoints to the other (Dinic, 1970). */
typedef struct {
    const WlPaths *paths;
    const guint8 *sends; /* by endpoint */
    double *room;        /* by link */
    guint32 *levels;     /* by vertex; 0 if it is not reached */
    guint32 *next_exit;
} Flood;

static gboolean find_levels(Flood *flood)
{
    const WlPaths *paths = flood->paths;
    g_autofree guint32 *queue = g_new(guint32, paths->vertices);
    guint32 tail = 0;
    gboolean arrives = FALSE;
    for (guint32 vertex = 0; vertex < paths->vertices; vertex++) {
        flood->next_exit[vertex] = paths->first_exit[vertex];
        flood->levels[vertex] = vertex < paths->first_switch && flood->sends[vertex];
        if (flood->levels[vertex])
            queue[tail++] = vertex;
    }
    for (guint32 head = 0; head < tail; head++) {
        guint32 vertex = queue[head];
        for (guint32 i = paths->first_exit[vertex]; i < paths->first_exit[vertex + 1]; i++) {
            WlExit exit = paths->exits[i];
            if (flood->levels[exit.vertex] || !(flood->room[exit.link] > 1e-3))
                continue;
            flood->levels[exit.vertex] = flood->levels[vertex] + 1;
            arrives |= exit.vertex < paths->first_switch;
            if (exit.vertex >= paths->first_switch)
                queue[tail++] = exit.vertex;
        }
    }
    return arrives;
}

static double push(Flood *flood, guint32 vertex, double most)
{
    const WlPaths *paths = flood->paths;
    if (vertex < paths->first_switch && !flood->sends[vertex])
        return most;
    for (guint32 *i = &flood->next_exit[vertex]; *i < paths->first_exit[vertex + 1]; ++*i) {
        WlExit exit = paths->exits[*i];
        double room = flood->room[exit.link];
        double moved = room > 1e-3 && flood->levels[exit.vertex] == flood->levels[vertex] + 1
                           ? push(flood, exit.vertex, MIN(most, room))
                           : 0;
        if (moved > 0) {
            flood->room[exit.link] -= moved;
            flood->room[exit.link ^ 1] += moved;
            return moved;
        }
    }
    return 0;
}

static double find_cut(const WlTopology *topology, const WlPaths *paths, const guint8 *sends)
{
    g_autofree double *room = g_new(double, topology->links + 1);
    g_autofree guint32 *levels = g_new0(guint32, paths->vertices);
    g_autofree guint32 *next_exit = g_new0(guint32, paths->vertices);
    for (guint32 link = 0; link < topology->links; link++) {
        WlTime latency = 0;
        topology->describe(topology, link, &room[link], &latency);
        room[link] = MIN(room[link], VAST);
    }
    Flood flood = {paths, sends, room, levels, next_exit};
    double total = 0;
    while (total < VAST && find_levels(&flood)) {
        for (guint32 vertex = 0; vertex < paths->first_switch; vertex++) {
            for (double moved = sends[vertex]; moved > 0;) {
                moved = push(&flood, vertex, VAST);
                total += moved;
            }
        }
    }
    return total < VAST ? total : (double)INFINITY;
}

/* Marks the endpoints of the half of the nodes that is nearest to a node; with G_MAXUINT32 for it,
 * of the first half. */
static guint8 *halve(const WlTopology *topology, WlPaths *paths, guint32 centre)
{
    guint32 each = topology->first_switch / topology->nodes;
    guint8 *sends = g_new0(guint8, topology->first_switch);
    guint32 left = topology->nodes / 2;
    for (guint32 reach = 0; left && reach <= WL_FAR_AWAY; reach++) {
        for (guint32 node = 0; left && node < topology->nodes; node++) {
            if (centre != G_MAXUINT32 &&
                wl_paths_distance(paths, node * each, centre * each) != reach)
                continue;
            memset(sends + (gsize)node * each, TRUE, each);
            left--;
        }
    }
    return sends;
}

WlRate wl_topology_bisection(const WlTopology *topology, gboolean *is_exact)
{
    gboolean is_regular = topology->shape->bisection && !topology->damage && !topology->unmixed;
    double links = is_regular ? topology->shape->bisection(topology) : 0;
    *is_exact = links > 0 || topology->nodes < 2;
    if (*is_exact)
        return links > 0 ? links * topology->system->fabric.link.bandwidth : 0;
    if (topology->links > MOST_LINKS_CUT || topology->shape == &wl_routes)
        return NAN;
    g_autoptr(WlPaths) paths = wl_paths_new(topology);
    const guint32 centres[] = {G_MAXUINT32, 0, topology->nodes - 1, topology->nodes / 2};
    gsize tries = topology->links > MOST_LINKS_CUT_AGAIN ? 1 : G_N_ELEMENTS(centres);
    double least = sum_slower_half(topology, TRUE);
    for (gsize i = 0; i < tries; i++) {
        g_autofree guint8 *sends = halve(topology, paths, centres[i]);
        least = fmin(least, find_cut(topology, paths, sends));
    }
    *is_exact = topology->nodes == 2;
    return least;
}
