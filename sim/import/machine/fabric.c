#include "import/machine/fabric.h"

#include "base/error.h"

static void clear_way(void *data)
{
    g_clear_pointer(&((WlSeenWay *)data)->via, g_ptr_array_unref);
}

WlSeenFabric *wl_seen_fabric_new(void)
{
    WlSeenFabric *fabric = g_new0(WlSeenFabric, 1);
    fabric->points = g_array_new(FALSE, FALSE, sizeof(WlSeenPoint));
    fabric->ways = g_array_new(FALSE, FALSE, sizeof(WlSeenWay));
    g_array_set_clear_func(fabric->ways, clear_way);
    fabric->links = g_array_new(FALSE, FALSE, sizeof(WlSeenLink));
    fabric->by_name = g_hash_table_new(NULL, NULL);
    return fabric;
}

void wl_seen_fabric_free(WlSeenFabric *fabric)
{
    g_array_unref(fabric->points);
    g_array_unref(fabric->ways);
    g_array_unref(fabric->links);
    g_hash_table_unref(fabric->by_name);
    g_free(fabric);
}

gboolean wl_seen_has_point(const WlSeenFabric *fabric, const char *name)
{
    return g_hash_table_contains(fabric->by_name, name);
}

guint32 wl_seen_point(WlSeenFabric *fabric, const char *name)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(fabric->by_name, name, NULL, &found))
        return GPOINTER_TO_UINT(found);
    WlSeenPoint point = {.name = name};
    g_hash_table_insert(fabric->by_name, (void *)name, GUINT_TO_POINTER(fabric->points->len));
    return g_array_append_val(fabric->points, point)->len - 1;
}

WlSeenWay *wl_seen_join(WlSeenFabric *fabric, guint32 one, guint32 other)
{
    WlSeenWay way = {{one, other}, .cable.latency = -1};
    g_array_append_val(fabric->ways, way);
    return wl_seen_way_at(fabric, fabric->ways->len - 1);
}

static guint32 find_part(guint32 *parts, guint32 point)
{
    while (parts[point] != point)
        point = parts[point] = parts[parts[point]];
    return point;
}

/* A host that does not forward belongs to the part of its first switch. */
guint32 *wl_seen_parts(const WlSeenFabric *fabric, gboolean hosts_forward)
{
    guint32 *parts = g_new0(guint32, fabric->points->len + 1);
    g_autofree guint8 *is_joined = g_new0(guint8, fabric->points->len + 1);
    for (guint32 i = 0; i < fabric->points->len; i++)
        parts[i] = i;
    for (guint i = 0; i < fabric->ways->len; i++) {
        const guint32 *ends = wl_seen_way_at(fabric, i)->ends;
        if (!hosts_forward && wl_seen_point_at(fabric, ends[0])->is_host && is_joined[ends[0]])
            continue;
        is_joined[ends[0]] = TRUE;
        guint32 one = find_part(parts, ends[0]);
        guint32 other = find_part(parts, ends[1]);
        parts[MAX(one, other)] = MIN(one, other);
    }
    for (guint32 i = 0; i < fabric->points->len; i++)
        parts[i] = find_part(parts, i);
    return parts;
}

typedef struct {
    guint32 host_cables;
    guint32 top; /* the switch with the most capacity to other switches, plus 1 */
} Part;

static Part *survey(const WlSeenFabric *fabric, const guint32 *parts)
{
    Part *found = g_new0(Part, fabric->points->len + 1);
    g_autofree guint64 *cables = g_new0(guint64, fabric->points->len + 1);
    for (guint i = 0; i < fabric->ways->len; i++) {
        const WlSeenWay *way = wl_seen_way_at(fabric, i);
        gboolean is_hosts = wl_seen_point_at(fabric, way->ends[0])->is_host;
        found[parts[way->ends[1]]].host_cables += is_hosts != FALSE;
        /* A scheduler's ways lead from the lower switch to the upper. */
        cables[way->ends[1]] += is_hosts ? 0 : MAX(way->trunk, 1);
        cables[way->ends[0]] += fabric->is_measured && !is_hosts;
    }
    for (guint32 i = 0; i < fabric->points->len; i++) {
        Part *part = &found[parts[i]];
        if (!wl_seen_point_at(fabric, i)->is_host &&
            (!part->top || cables[i] > cables[part->top - 1]))
            part->top = i + 1;
    }
    return found;
}

void wl_seen_connect(WlDescription *description)
{
    WlSeenFabric *fabric = description->fabric;
    g_autofree guint32 *parts = wl_seen_parts(fabric, FALSE);
    g_autofree Part *found = survey(fabric, parts);
    const Part *largest = found;
    for (guint32 i = 0; i < fabric->points->len; i++)
        if (found[i].host_cables > largest->host_cables)
            largest = &found[i];
    g_autoptr(GPtrArray) tops = g_ptr_array_new();
    for (const Part *part = found; part < found + fabric->points->len; part++) {
        if (part == largest || !part->host_cables || !part->top || !largest->top)
            continue;
        WlSeenWay *way = wl_seen_join(fabric, part->top - 1, largest->top - 1);
        way->trunk = part->host_cables;
        way->note = "assumed: the file does not join these";
        g_ptr_array_add(tops, (void *)wl_seen_point_at(fabric, part->top - 1)->name);
    }
    g_autofree char *names = wl_some_names(tops);
    if (tops->len)
        wl_find(description->findings, WL_ASSUMED,
                "%s has %u parts that are not connected, so %s %s joined to %s, at full bandwidth; "
                "times between the parts are guesses",
                description->path, tops->len + 1, names, tops->len > 1 ? "are" : "is",
                wl_seen_point_at(fabric, largest->top - 1)->name);
}

gboolean wl_seen_check_size(const WlDescription *description, guint32 line, GError **error)
{
    const WlSeenFabric *fabric = description->fabric;
    if (fabric->points->len <= WL_MOST_SEEN_POINTS && fabric->ways->len <= WL_MOST_SEEN_WAYS)
        return TRUE;
    return wl_refuse(error,
                     "%s:%u: more than %d hosts and switches, or %d links; for a machine so large, "
                     "set fabric.topology and fabric.nodes by hand",
                     description->path, line, WL_MOST_SEEN_POINTS, WL_MOST_SEEN_WAYS);
}
