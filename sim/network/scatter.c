/* Divides a flow among routes.
 *
 * Adaptive routing sprays over the minimal routes while no link between switches is then more
 * crowded than the flow's own first or last. Otherwise it deals the flow out in shares, each to the
 * cheapest of some minimal routes and detours. A route's price is the sum over its links of a high
 * power of their crowding, so as in UGAL a detour must be emptier to make up for its extra hops. */
#include "network/scatter_state.h"

enum { MOST_SHARES = 16, MOST_CANDIDATES = 2 * WL_MOST_DRAWS };

/* An adaptive flow looks at the load again when it has moved this much more, and half as much
 * again as it had. */
#define LEAST_PIECE 32768.0

/* Loads are sums of fractions. */
#define ROUNDING 1e-6

/* Routes in scatter->routes: number i runs from first[i] to first[i + 1]. */
typedef struct {
    guint32 count;
    guint32 first[MOST_CANDIDATES + 1];
} Candidates;

WlScatter *wl_scatter_new(WlCluster *cluster)
{
    if (!wl_routing_scatters(cluster->topology->routing))
        return NULL;
    WlScatter *scatter = g_new0(WlScatter, 1);
    scatter->cluster = cluster;
    scatter->topology = cluster->topology;
    wl_scatter_make_pools(scatter);
    scatter->loads = g_new0(double, scatter->resources);
    scatter->places = g_new0(guint32, scatter->resources);
    scatter->flows = g_array_new(FALSE, TRUE, sizeof(WlScattered));
    scatter->hops = g_array_new(FALSE, FALSE, sizeof(WlHop));
    scatter->routes = g_array_new(FALSE, FALSE, sizeof(WlStrand));
    return scatter;
}

void wl_scatter_free(WlScatter *scatter)
{
    for (guint i = 0; i < scatter->flows->len; i++)
        g_free(g_array_index(scatter->flows, WlScattered, i).strands);
    g_array_unref(scatter->flows);
    g_array_unref(scatter->hops);
    g_array_unref(scatter->routes);
    g_free(scatter->costs);
    g_free(scatter->loads);
    g_free(scatter->places);
    g_free(scatter->first_member);
    g_free(scatter->members);
    g_free(scatter->turns);
    g_free(scatter);
}

const double *wl_scatter_costs(const WlScatter *scatter, guint32 *count)
{
    *count = scatter->resources;
    return scatter->costs;
}

static inline WlStrand *strand_at(const WlScatter *scatter, guint32 index)
{
    return &g_array_index(scatter->routes, WlStrand, index);
}

static inline double crowding(const WlScatter *scatter, guint32 resource, double added)
{
    return (scatter->loads[resource] + added) * scatter->costs[resource];
}

static void add_candidate(WlScatter *scatter, Candidates *candidates, const guint32 *links,
                          guint32 length)
{
    guint32 end = candidates->first[candidates->count];
    if (scatter->routes->len < end + WL_MOST_POOLS * length)
        g_array_set_size(scatter->routes, end + WL_MOST_POOLS * length);
    for (guint32 i = 0; i < length; i++) {
        guint32 pools[WL_MOST_POOLS];
        guint32 count = wl_scatter_pool(scatter, links, length, i, pools);
        for (guint32 k = 0; k < count; k++)
            if (scatter->costs[pools[k]] > 0)
                *strand_at(scatter, end++) =
                    (WlStrand){pools[k], i > 0 && i + 1 < length, 1, k == 0};
    }
    candidates->first[++candidates->count] = end;
}

static void draw_candidates(WlScatter *scatter, WlWay way, gboolean detour, guint32 most,
                            Candidates *candidates)
{
    WlTopology *topology = scatter->topology;
    guint32 count = topology->shape->count_draws
                        ? topology->shape->count_draws(topology, way.from, way.to, detour)
                        : 1;
    guint64 draw = wl_scatter_draw(scatter);
    for (guint32 i = 0; i < MIN(count, most); i++) {
        guint32 links[WL_LONGEST_ROUTE];
        add_candidate(scatter, candidates, links,
                      wl_topology_draw_route(topology, way.from, way.to, draw + i, detour, links));
    }
}

static void take(WlScatter *scatter, WlScattered *flow, const Candidates *candidates,
                 guint32 candidate, double share)
{
    for (guint32 i = candidates->first[candidate]; i < candidates->first[candidate + 1]; i++) {
        const WlStrand *strand = strand_at(scatter, i);
        guint32 *place = &scatter->places[strand->resource];
        if (!*place) {
            if (flow->length == flow->room)
                flow->strands = g_renew(WlStrand, flow->strands, flow->room = 2 * flow->room + 8);
            flow->strands[flow->length++] = (WlStrand){strand->resource, strand->is_inside, 0, 0};
            *place = flow->length;
        }
        flow->strands[*place - 1].weight += share;
        flow->strands[*place - 1].own += share * strand->own;
        scatter->loads[strand->resource] += share;
    }
}

static void give_back(WlScatter *scatter, WlScattered *flow)
{
    for (const WlStrand *next = flow->strands; next < flow->strands + flow->length; next++) {
        double *load = &scatter->loads[next->resource];
        *load = *load - next->weight > ROUNDING ? *load - next->weight : 0;
        scatter->places[next->resource] = 0;
    }
    flow->length = 0;
}

static gboolean is_crowded_inside(const WlScatter *scatter, const WlScattered *flow)
{
    double most[2] = {0, 0};
    for (const WlStrand *next = flow->strands; next < flow->strands + flow->length; next++)
        most[next->is_inside] = MAX(most[next->is_inside], crowding(scatter, next->resource, 0));
    return most[TRUE] > most[FALSE] * (1 + ROUNDING);
}

static double price_of(const WlScatter *scatter, const Candidates *candidates, guint32 candidate,
                       double share)
{
    double price = 0;
    for (guint32 i = candidates->first[candidate]; i < candidates->first[candidate + 1]; i++) {
        double square = crowding(scatter, strand_at(scatter, i)->resource, share);
        square *= square;
        price += square * square;
    }
    return price;
}

/* Prices only rise, so a candidate is priced again only when its old price is the least. */
static void deal(WlScatter *scatter, WlScattered *flow, const Candidates *candidates,
                 guint32 shares)
{
    double prices[MOST_CANDIDATES] = {0};
    for (guint32 i = 0; i < candidates->count; i++)
        prices[i] = price_of(scatter, candidates, i, 1.0 / shares);
    for (guint32 dealt = 0; dealt < shares;) {
        guint32 best = 0;
        for (guint32 i = 1; i < candidates->count; i++)
            best = prices[i] < prices[best] ? i : best;
        double old = prices[best];
        prices[best] = price_of(scatter, candidates, best, 1.0 / shares);
        if (prices[best] > old)
            continue;
        take(scatter, flow, candidates, best, 1.0 / shares);
        dealt++;
    }
}

/* The more flows a port has, the fewer routes each needs for their sum to be even. */
static guint32 count_neighbours(const WlScatter *scatter, const WlPath *path)
{
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (wl_scatter_is_link(scatter, hop->resource))
            return (guint32)(scatter->loads[hop->resource] + 0.5) + 1;
    return 1;
}

static void divide(WlScatter *scatter, WlScattered *flow, WlWay way, guint32 neighbours)
{
    const WlTopology *topology = scatter->topology;
    guint32 most = MAX(WL_MOST_DRAWS / neighbours, 2);
    Candidates candidates;
    candidates.count = candidates.first[0] = 0;
    draw_candidates(scatter, way, topology->routing == WL_ROUTE_VALIANT, most, &candidates);
    for (guint32 i = 0; i < candidates.count; i++)
        take(scatter, flow, &candidates, i, 1.0 / candidates.count);
    flow->has_choice = topology->routing == WL_ROUTE_ADAPTIVE &&
                       (candidates.count > 1 || (topology->has_detours && flow->length > 2));
    if (!flow->has_choice || !is_crowded_inside(scatter, flow))
        return;
    give_back(scatter, flow);
    if (topology->has_detours)
        draw_candidates(scatter, way, TRUE, MAX(most / 2, 2), &candidates);
    deal(scatter, flow, &candidates, MAX(MOST_SHARES / neighbours, 1));
}

const WlHop *wl_scatter_begin(WlScatter *scatter, guint32 flow, WlWay way, const WlPath *path,
                              guint32 *length)
{
    if (flow >= scatter->flows->len)
        g_array_set_size(scatter->flows, flow + 1);
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    give_back(scatter, own);
    divide(scatter, own, way, count_neighbours(scatter, path));
    if (scatter->hops->len < path->length + own->length)
        g_array_set_size(scatter->hops, path->length + own->length);
    WlHop *hops = (WlHop *)(void *)scatter->hops->data;
    *length = 0;
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (!wl_scatter_is_link(scatter, hop->resource))
            hops[(*length)++] = *hop;
    for (const WlStrand *next = own->strands; next < own->strands + own->length; next++) {
        hops[(*length)++] = (WlHop){next->resource, next->weight};
        scatter->places[next->resource] = 0;
    }
    return hops;
}

void wl_scatter_end(WlScatter *scatter, guint32 flow)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    give_back(scatter, own);
    own->moved = own->moved_at_look = 0;
}

double wl_scatter_cut(WlScatter *scatter, guint32 flow, double bytes)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    double usual = MAX(LEAST_PIECE, floor(own->moved / 2));
    own->piece = own->has_choice && bytes > 1.5 * usual ? usual : bytes;
    own->moved += own->piece;
    return own->piece;
}

double wl_scatter_piece(const WlScatter *scatter, guint32 flow)
{
    return g_array_index(scatter->flows, WlScattered, flow).piece;
}

gboolean wl_scatter_is_stale(WlScatter *scatter, guint32 flow)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    if (!own->has_choice || own->moved - own->moved_at_look < LEAST_PIECE)
        return FALSE;
    own->moved_at_look = own->moved;
    return is_crowded_inside(scatter, own);
}
