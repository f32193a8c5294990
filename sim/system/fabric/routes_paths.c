/* A path is the chain of routes that costs least. A point that hangs from one other, as a host or
 * a rack does, has only one way in and out; what is left without those is the core, and of a tree
 * that is one point. Costs within the core are found when a point is first a destination, and serve
 * all that have the same entries, as the leaves of a fat tree's pod do. */
#include <string.h>

#include "base/random.h"
#include "system/fabric/routes.h"

struct WlSpur {
    guint32 depth;    /* 0 in the core */
    guint32 up, down; /* the arcs to and from the point that it hangs from */
    guint32 in_core;  /* its number there */
};

/* All that the choice of an arc looks at, side by side. */
struct WlCoreExit {
    guint32 to; /* as numbered in the core */
    guint32 cost;
};

static gboolean hangs(const WlRoutes *routes, guint32 point)
{
    return routes->spurs[point].depth > 0;
}

static guint32 above(const WlRoutes *routes, guint32 point)
{
    return wl_routes_arc(routes, routes->spurs[point].up)->to;
}

static WlArcIndex index_arcs(const WlRoutes *routes, gboolean by_start)
{
    guint32 count = routes->lists.arcs->len;
    guint32 points = routes->lists.names->len;
    WlArcIndex index = {g_new0(guint32, points + 2), g_new0(guint32, count + 1)};
    for (int pass = 0; pass < 2; pass++) {
        for (guint32 i = 0; i < count; i++) {
            guint32 point =
                by_start ? wl_routes_arc(routes, i)->from : wl_routes_arc(routes, i)->to;
            if (routes->spurs && (hangs(routes, wl_routes_arc(routes, i)->from) ||
                                  hangs(routes, wl_routes_arc(routes, i)->to)))
                continue;
            if (pass)
                index.arcs[index.first[point + 1]++] = i;
            else
                index.first[point + 2]++;
        }
        for (guint32 point = 1; !pass && point <= points; point++)
            index.first[point + 1] += index.first[point];
    }
    return index;
}

static void clear_index(WlArcIndex *index)
{
    g_free(index->first);
    g_free(index->arcs);
}

void wl_routes_index(WlRoutes *routes)
{
    clear_index(&routes->entries);
    clear_index(&routes->exits);
    routes->entries = index_arcs(routes, FALSE);
    routes->exits = index_arcs(routes, TRUE);
}

static guint32 count_arcs(const WlArcIndex *index, guint32 point)
{
    return index->first[point + 1] - index->first[point];
}

/* The one arc of a point's whose far end does not hang. */
static guint32 last_arc(const WlRoutes *routes, const WlArcIndex *index, guint32 point)
{
    const guint32 *arc = &index->arcs[index->first[point]];
    while (hangs(routes, wl_routes_arc(routes, *arc)->from) ||
           hangs(routes, wl_routes_arc(routes, *arc)->to))
        arc++;
    return *arc;
}

/* Returns the points that hang, each before the one that it hangs from, and sets *count. */
static guint32 *peel(WlRoutes *routes, guint32 *count)
{
    guint32 points = routes->lists.names->len;
    guint32 *order = g_new(guint32, points);
    g_autofree guint32 *hanging = g_new0(guint32, points); /* from each */
    *count = 0;
    for (guint32 start = 0; start < points; start++) {
        for (guint32 point = start; !hangs(routes, point); point = above(routes, point)) {
            if (count_arcs(&routes->exits, point) != hanging[point] + 1 ||
                count_arcs(&routes->entries, point) != hanging[point] + 1)
                break;
            WlSpur spur = {1, last_arc(routes, &routes->exits, point),
                           last_arc(routes, &routes->entries, point), 0};
            guint32 holder = wl_routes_arc(routes, spur.up)->to;
            if (holder == point || holder != wl_routes_arc(routes, spur.down)->from)
                break;
            routes->spurs[point] = spur;
            order[(*count)++] = point;
            hanging[holder]++;
        }
    }
    return order;
}

void wl_routes_prepare(WlRoutes *routes)
{
    guint32 points = routes->lists.names->len, count = 0;
    routes->spurs = g_new0(WlSpur, points);
    g_autofree guint32 *order = peel(routes, &count);
    while (count-- > 0)
        routes->spurs[order[count]].depth = routes->spurs[above(routes, order[count])].depth + 1;
    for (guint32 point = 0; point < points; point++)
        if (!hangs(routes, point))
            routes->spurs[point].in_core = routes->core_points++;
    routes->costs = g_new0(const guint16 *, routes->core_points);
    routes->tables = g_ptr_array_new_with_free_func(g_free);
    wl_routes_index(routes);
    routes->core_exits = g_new(WlCoreExit, routes->exits.first[points]);
    for (guint32 i = 0; i < routes->exits.first[points]; i++) {
        const WlArc *arc = wl_routes_arc(routes, routes->exits.arcs[i]);
        routes->core_exits[i] = (WlCoreExit){routes->spurs[arc->to].in_core, arc->cost};
    }
    for (guint32 cable = 0; cable < routes->lists.cables->len; cable++)
        routes->has_copies |= wl_routes_cable(&routes->topology, 2 * cable)->copies > 1;
}

void wl_routes_clear_paths(WlRoutes *routes)
{
    g_clear_pointer(&routes->tables, g_ptr_array_unref);
    wl_map_clear(&routes->table_numbers);
    g_free(routes->costs);
    g_free(routes->spurs);
    g_free(routes->core_exits);
    clear_index(&routes->exits);
    clear_index(&routes->entries);
}

/* By Bellman and Ford's method, with a queue. */
guint16 *wl_routes_find_costs(const WlRoutes *routes, const WlArcIndex *index, guint32 target,
                              guint32 *lengths)
{
    guint32 points = routes->lists.names->len;
    guint16 *costs = memset(g_new(guint16, points), 0xff, points * sizeof *costs);
    g_autofree guint32 *queue = g_new0(guint32, points + 1);
    g_autofree guint8 *is_queued = g_new0(guint8, points);
    costs[queue[0] = target] = 0;
    if (lengths)
        lengths[target] = wl_routes_crossing(routes, target).count;
    for (guint64 head = 0, tail = 1; head < tail; head++) {
        guint32 point = queue[head % (points + 1)];
        is_queued[point] = FALSE;
        for (guint32 i = index->first[point]; i < index->first[point + 1]; i++) {
            const WlArc *arc = wl_routes_arc(routes, index->arcs[i]);
            guint32 next = arc->from == point ? arc->to : arc->from;
            guint32 cost = costs[point] + arc->cost;
            guint32 length =
                lengths ? lengths[point] + arc->steps.count + wl_routes_crossing(routes, next).count
                        : 0;
            if (cost >= WL_NO_PATH || cost > costs[next] ||
                (cost == costs[next] && (!lengths || length <= lengths[next])))
                continue;
            costs[next] = (guint16)cost;
            if (lengths)
                lengths[next] = length;
            if (!is_queued[next])
                queue[tail++ % (points + 1)] = next;
            is_queued[next] = TRUE;
        }
    }
    return costs;
}

/* The target's own entry is its cost to another point with the same entries. */
static guint16 *make_table(const WlRoutes *routes, guint32 target)
{
    g_autofree guint16 *costs = wl_routes_find_costs(routes, &routes->entries, target, NULL);
    guint32 own = WL_NO_PATH;
    for (guint32 i = routes->exits.first[target]; i < routes->exits.first[target + 1]; i++) {
        const WlArc *arc = wl_routes_arc(routes, routes->exits.arcs[i]);
        own = MIN(own, costs[arc->to] + arc->cost);
    }
    costs[target] = (guint16)own;
    guint16 *table = g_new(guint16, routes->core_points);
    for (guint32 point = 0; point < routes->lists.names->len; point++)
        if (!hangs(routes, point))
            table[routes->spurs[point].in_core] = costs[point];
    return table;
}

static const guint16 *costs_to(WlRoutes *routes, guint32 target)
{
    guint32 number = routes->spurs[target].in_core;
    const guint16 *known = routes->costs[number];
    if (known)
        return known;
    WlKey digest = {0};
    for (guint32 i = routes->entries.first[target]; i < routes->entries.first[target + 1]; i++) {
        const WlArc *arc = wl_routes_arc(routes, routes->entries.arcs[i]);
        digest.high += wl_random(1, (guint64)arc->cost << 32 | arc->from);
        digest.low += wl_random(2, (guint64)arc->cost << 32 | arc->from);
    }
    WlMapSlot *slot = wl_map_claim(&routes->table_numbers, digest);
    if (!slot->value) {
        g_ptr_array_add(routes->tables, make_table(routes, target));
        slot->value = routes->tables->len;
    }
    return routes->costs[number] = routes->tables->pdata[slot->value - 1];
}

/* The target is numbered in the core. */
static guint32 cost_by(WlCoreExit exit, const guint16 *costs, guint32 target)
{
    return exit.cost + (exit.to == target ? 0 : costs[exit.to]);
}

static const WlArc *next_arc(WlRoutes *routes, guint32 point, guint32 target, guint64 *spread)
{
    const guint16 *costs = costs_to(routes, target);
    const guint32 *first = routes->exits.first;
    guint32 least = costs[routes->spurs[point].in_core], end = routes->spurs[target].in_core;
    guint32 start = first[point], choices = 1;
    while (cost_by(routes->core_exits[start], costs, end) != least)
        start++;
    g_assert(start < first[point + 1]);
    for (guint32 i = start + 1; i < first[point + 1]; i++)
        choices += cost_by(routes->core_exits[i], costs, end) == least;
    guint64 skip = *spread % choices;
    *spread /= choices;
    for (guint32 i = start;; i++)
        if (cost_by(routes->core_exits[i], costs, end) == least && skip-- == 0)
            return wl_routes_arc(routes, routes->exits.arcs[i]);
}

static guint32 add_steps(const WlRoutes *routes, WlSteps steps, guint32 sender, guint32 *links,
                         guint32 length)
{
    for (guint32 i = 0; i < steps.count; i++) {
        guint32 link = g_array_index(routes->lists.steps, guint32, steps.first + i);
        guint32 copy =
            routes->has_copies ? sender % wl_routes_cable(&routes->topology, link)->copies : 0;
        links[length++] = link + 2 * copy;
    }
    return length;
}

static guint32 add_arc(const WlRoutes *routes, const WlArc *arc, guint32 sender, guint32 *links,
                       guint32 length)
{
    length = add_steps(routes, arc->steps, sender, links, length);
    return add_steps(routes, wl_routes_crossing(routes, arc->to), sender, links, length);
}

/* Both ends climb until they meet, or are in the core. */
guint32 wl_routes_path(WlRoutes *routes, guint32 sender, guint32 host, guint64 spread,
                       guint32 *links)
{
    const WlSpur *spurs = routes->spurs;
    guint32 length = add_steps(routes, wl_routes_crossing(routes, sender), sender, links, 0);
    guint32 point = sender, target = host;
    while (point != target) {
        if (spurs[target].depth > spurs[point].depth) {
            target = above(routes, target);
            continue;
        }
        const WlArc *arc = hangs(routes, point) ? wl_routes_arc(routes, spurs[point].up)
                                                : next_arc(routes, point, target, &spread);
        length = add_arc(routes, arc, sender, links, length);
        point = arc->to;
    }
    while (point != host) {
        guint32 next = host;
        while (above(routes, next) != point)
            next = above(routes, next);
        length = add_arc(routes, wl_routes_arc(routes, spurs[next].down), sender, links, length);
        point = next;
    }
    return length;
}
