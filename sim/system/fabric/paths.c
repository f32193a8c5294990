#include "system/fabric/paths.h"

#include <string.h>

#include "base/error.h"
#include "base/random.h"

enum { MOST_NAMED = 24 };

WlPaths *wl_paths_new(const WlTopology *topology)
{
    WlPaths *paths = g_new(WlPaths, 1);
    *paths = (WlPaths){topology->first_switch,
                       topology->vertices,
                       g_new0(guint32, topology->vertices + 2),
                       g_new0(WlExit, 2 * topology->cables + 1),
                       g_new0(const guint8 *, topology->vertices),
                       .tables = g_ptr_array_new_with_free_func(g_free)};
    for (int pass = 0; pass < 2; pass++) {
        for (guint32 link = 0; link < 2 * topology->cables; link++) {
            guint32 from = 0, to = 0;
            wl_topology_ends(topology, link, &from, &to);
            if (!wl_topology_is_live(topology, link))
                continue;
            if (pass == 0)
                paths->first_exit[from + 2]++;
            else
                paths->exits[paths->first_exit[from + 1]++] = (WlExit){link, to};
        }
        for (guint32 vertex = 1; pass == 0 && vertex <= topology->vertices; vertex++)
            paths->first_exit[vertex + 1] += paths->first_exit[vertex];
    }
    return paths;
}

void wl_paths_free(WlPaths *paths)
{
    g_ptr_array_unref(paths->tables);
    wl_map_clear(&paths->table_numbers);
    g_free(paths->distances);
    g_free(paths->first_exit);
    g_free(paths->exits);
    g_free(paths);
}

static guint8 *search_from(const WlPaths *paths, guint32 target)
{
    guint32 first = paths->first_switch;
    guint32 switches = paths->vertices - first;
    guint8 *distance = memset(g_malloc(switches + 1), WL_FAR_AWAY, switches + 1);
    g_autofree guint32 *queue = g_new(guint32, switches + 1);
    queue[0] = target;
    for (guint32 head = 0, tail = 1; head < tail; head++) {
        guint32 vertex = queue[head];
        guint8 steps = head ? distance[vertex - first] : 0;
        for (guint32 i = paths->first_exit[vertex]; i < paths->first_exit[vertex + 1]; i++) {
            guint32 next = paths->exits[i].vertex;
            if (next >= first && distance[next - first] == WL_FAR_AWAY &&
                steps + 2 < WL_LONGEST_ROUTE) {
                distance[next - first] = (guint8)(steps + 1);
                queue[tail++] = next;
            }
        }
    }
    return distance;
}

static void find_distances(WlPaths *paths, guint32 target)
{
    if (paths->distances[target])
        return;
    WlKey digest = {0};
    for (guint32 i = paths->first_exit[target]; i < paths->first_exit[target + 1]; i++) {
        if (paths->exits[i].vertex >= paths->first_switch) {
            digest.high += wl_random(1, paths->exits[i].vertex);
            digest.low += wl_random(2, paths->exits[i].vertex);
        }
    }
    WlMapSlot *slot = wl_map_claim(&paths->table_numbers, digest);
    if (!slot->value) {
        g_ptr_array_add(paths->tables, search_from(paths, target));
        slot->value = paths->tables->len;
    }
    paths->distances[target] = paths->tables->pdata[slot->value - 1];
}

guint32 wl_paths_anchor(const WlPaths *paths, guint32 vertex)
{
    const guint32 *first = &paths->first_exit[vertex];
    gboolean hangs = vertex < paths->first_switch && first[1] - first[0] == 1 &&
                     paths->exits[*first].vertex >= paths->first_switch;
    return hangs ? paths->exits[*first].vertex : vertex;
}

static inline guint8 distance_from(const WlPaths *paths, guint32 vertex, guint32 target)
{
    if (vertex < paths->first_switch || vertex == target)
        return vertex == target ? 0 : WL_FAR_AWAY;
    return paths->distances[target][vertex - paths->first_switch];
}

/* Those of a vertex's links that lead nearest to a target. */
typedef struct {
    guint32 first, count; /* the first is in `exits`, and others may stand between them */
    guint8 distance;      /* that is left beyond them */
} BestExits;

static BestExits find_best_exits(const WlPaths *paths, guint32 vertex, guint32 target)
{
    BestExits best = {.distance = WL_FAR_AWAY};
    for (guint32 i = paths->first_exit[vertex]; i < paths->first_exit[vertex + 1]; i++) {
        guint8 distance = distance_from(paths, paths->exits[i].vertex, target);
        if (G_UNLIKELY(distance < best.distance))
            best = (BestExits){i, 0, distance};
        best.count += distance == best.distance;
    }
    return best;
}

guint32 wl_paths_distance(WlPaths *paths, guint32 from, guint32 to)
{
    guint32 anchor = wl_paths_anchor(paths, to);
    if (from == to || from == anchor)
        return from != to;
    find_distances(paths, anchor);
    guint8 least = find_best_exits(paths, from, anchor).distance;
    return least == WL_FAR_AWAY ? WL_FAR_AWAY : least + 1U + (anchor != to);
}

/* One of a vertex's `*count` best links. Next to the target they are found from that end, as the
 * vertex may be the root of a tree, with a link to every leaf. */
static WlExit choose_exit(const WlPaths *paths, guint32 vertex, guint32 target, guint64 spread,
                          guint32 *count)
{
    if (distance_from(paths, vertex, target) == 1) {
        const WlExit *exit = &paths->exits[paths->first_exit[target]];
        *count = 0;
        for (guint32 i = paths->first_exit[target]; i < paths->first_exit[target + 1]; i++)
            *count += paths->exits[i].vertex == vertex;
        g_assert(*count);
        for (guint64 skip = spread % *count; exit->vertex != vertex || skip-- > 0;)
            exit++;
        return (WlExit){exit->link ^ 1, target};
    }
    BestExits best = find_best_exits(paths, vertex, target);
    g_assert(best.count && best.distance != WL_FAR_AWAY);
    *count = best.count;
    const WlExit *exit = &paths->exits[best.first];
    for (guint64 skip = spread % *count;
         distance_from(paths, exit->vertex, target) != best.distance || skip-- > 0;)
        exit++;
    return *exit;
}

guint32 wl_paths_route(WlPaths *paths, guint32 from, guint32 to, guint64 spread, guint32 *links,
                       double *choices)
{
    guint32 anchor = from == to ? to : wl_paths_anchor(paths, to);
    find_distances(paths, anchor);
    guint32 length = 0;
    double ways = 1;
    for (guint32 vertex = from; vertex != anchor;) {
        guint32 count = 0;
        WlExit exit = choose_exit(paths, vertex, anchor, spread, &count);
        links[length++] = exit.link;
        vertex = exit.vertex;
        spread /= count;
        ways *= count;
    }
    if (anchor != to)
        links[length++] = paths->exits[paths->first_exit[to]].link ^ 1;
    if (choices)
        *choices = ways;
    return length;
}

/* How many endpoints of the target's network have no route to it. Marks them, if `lost` is given.
 */
static guint32 count_lost(WlPaths *paths, guint32 networks, guint32 target, guint8 *lost)
{
    guint32 count = 0;
    for (guint32 from = target % networks; from < paths->first_switch; from += networks) {
        gboolean is_lost = wl_paths_distance(paths, from, target) == WL_FAR_AWAY;
        count += is_lost ? 1 : 0;
        if (lost)
            lost[from] = (guint8)is_lost;
    }
    return count;
}

/* Names those outside the largest part that a sample of endpoints finds. */
static gboolean refuse_partition(WlPaths *paths, const WlTopology *topology, guint32 target,
                                 GError **error)
{
    guint32 networks = topology->networks, endpoints = paths->first_switch;
    guint32 count = count_lost(paths, networks, target, NULL);
    guint32 step = (endpoints / networks / 64 + 1) * networks;
    for (guint32 other = target % networks; other < endpoints; other += step) {
        guint32 fewer = count_lost(paths, networks, other, NULL);
        if (fewer && fewer < count) {
            count = fewer;
            target = other;
        }
    }
    g_autofree guint8 *lost = g_new0(guint8, endpoints);
    count_lost(paths, networks, target, lost);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint32 vertex = 0, named = 0; vertex < endpoints && named < MOST_NAMED; vertex++) {
        if (!lost[vertex])
            continue;
        g_autofree char *name = wl_topology_name_vertex(topology, vertex);
        g_string_append_printf(names, "%s%s", named++ ? ", " : "", name);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %u more", count - MOST_NAMED);
    g_autofree char *first =
        wl_topology_name_vertex(topology, (guint32)((guint8 *)memchr(lost, 1, endpoints) - lost));
    g_autofree char *other = wl_topology_name_vertex(topology, target);
    return wl_refuse(error,
                     "the fabric is partitioned, with %s cut off: no route of at most %d hops "
                     "joins %s to %s through switches",
                     names->str, WL_LONGEST_ROUTE, first, other);
}

/* Whether the first endpoint's first switch is so near all the others that routes through it do. */
static gboolean has_hub(WlPaths *paths, guint32 networks, guint32 first)
{
    if (paths->first_exit[first] == paths->first_exit[first + 1])
        return FALSE;
    guint32 hub = paths->exits[paths->first_exit[first]].vertex;
    for (guint32 from = first; from < paths->first_switch; from += networks)
        if (hub < paths->first_switch ||
            wl_paths_distance(paths, from, hub) >= WL_LONGEST_ROUTE / 2)
            return FALSE;
    return TRUE;
}

gboolean wl_paths_check(WlPaths *paths, const WlTopology *topology, GError **error)
{
    guint32 networks = topology->networks;
    for (guint32 network = 0; network < networks; network++) {
        if (has_hub(paths, networks, network))
            continue;
        guint32 checked = G_MAXUINT32;
        for (guint32 to = network; to < paths->first_switch; to += networks) {
            if (wl_paths_anchor(paths, to) != checked && count_lost(paths, networks, to, NULL))
                return refuse_partition(paths, topology, to, error);
            checked = wl_paths_anchor(paths, to);
        }
    }
    return TRUE;
}
