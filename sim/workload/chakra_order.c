#include "workload/chakra_order.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/map.h"

typedef struct {
    guint32 unmet;
    guint32 first_edge; /* of those that leave it, plus 1 */
    guint32 heap_place;
} Vertex;

static int compare_ids(const void *a, const void *b)
{
    guint64 left = ((const WlChakraNode *)a)->id;
    guint64 right = ((const WlChakraNode *)b)->id;
    return (left > right) - (left < right);
}

static gboolean link_nodes(WlChakraRank *rank, WlMap *places, const GArray *dependencies,
                           const char *path, GError **error)
{
    for (guint32 i = 0; i < rank->nodes->len; i++) {
        const WlChakraNode *node = wl_chakra_node(rank, i);
        if (i && node[-1].id == node->id) {
            wl_error_set(error, WL_ERROR_INPUT, "two nodes have this id; give each its own");
            return wl_chakra_blame(path, node, error);
        }
        wl_map_claim(places, (WlKey){node->id, 0})->value = i;
    }
    for (guint i = 0; i < dependencies->len; i++) {
        WlChakraDependency dependency = g_array_index(dependencies, WlChakraDependency, i);
        const WlMapSlot *from = wl_map_find(places, (WlKey){dependency.needed, 0});
        guint32 to = wl_map_find(places, (WlKey){dependency.by, 0})->value;
        if (!from) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "depends on node %" G_GUINT64_FORMAT ", which the file does not have; is "
                         "it cut short? Copy or convert it again",
                         dependency.needed);
            return wl_chakra_blame(path, wl_chakra_node(rank, to), error);
        }
        WlEdge edge = {from->value, to, FALSE};
        g_array_append_val(rank->edges, edge);
    }
    return TRUE;
}

/* Walks back from a node that can never start, for long enough to be on the cycle itself. */
static gboolean refuse_cycle(const WlChakraRank *rank, const Vertex *vertices, const char *path,
                             GError **error)
{
    g_autofree guint32 *waits_for = g_new0(guint32, rank->nodes->len);
    guint32 node = 0;
    for (guint i = 0; i < rank->edges->len; i++) {
        WlEdge edge = g_array_index(rank->edges, WlEdge, i);
        if (vertices[edge.from].unmet) {
            node = edge.to;
            waits_for[node] = edge.from;
        }
    }
    for (guint step = 0; step < rank->nodes->len; step++)
        node = waits_for[node];
    wl_error_set(error, WL_ERROR_INPUT,
                 "depends on itself through node %" G_GUINT64_FORMAT
                 "; remove a dependency from that cycle",
                 wl_chakra_node(rank, waits_for[node])->id);
    return wl_chakra_blame(path, wl_chakra_node(rank, node), error);
}

/* Kahn's algorithm, always taking the lowest id that is ready. */
static gboolean sort_topologically(WlChakraRank *rank, const char *path, GError **error)
{
    guint32 count = rank->nodes->len;
    const WlEdge *edges = (const WlEdge *)(void *)rank->edges->data;
    g_autofree Vertex *vertices = g_new0(Vertex, count);
    g_autofree guint32 *next_edge = g_new(guint32, rank->edges->len);
    for (guint32 i = 0; i < rank->edges->len; i++) {
        vertices[edges[i].to].unmet++;
        next_edge[i] = vertices[edges[i].from].first_edge;
        vertices[edges[i].from].first_edge = i + 1;
    }
    WlHeap ready = {0};
    WlHeapPlaces places = WL_HEAP_PLACES(vertices, Vertex, heap_place);
    for (guint32 node = 0; node < count; node++)
        if (!vertices[node].unmet)
            wl_heap_push(&ready, places, node, node);
    rank->order = g_new(guint32, count);
    guint32 done = 0;
    while (ready.count) {
        guint32 node = rank->order[done++] = ready.entries[0].item;
        wl_heap_remove(&ready, places, 0);
        for (guint32 edge = vertices[node].first_edge; edge; edge = next_edge[edge - 1])
            if (--vertices[edges[edge - 1].to].unmet == 0)
                wl_heap_push(&ready, places, edges[edge - 1].to, edges[edge - 1].to);
    }
    g_free(ready.entries);
    return done == count || refuse_cycle(rank, vertices, path, error);
}

gboolean wl_chakra_order(WlChakraRank *rank, const GArray *dependencies, const char *path,
                         GError **error)
{
    g_array_sort(rank->nodes, compare_ids);
    WlMap places = {0};
    gboolean linked = link_nodes(rank, &places, dependencies, path, error);
    wl_map_clear(&places);
    return linked && sort_topologically(rank, path, error);
}
