/* Divides a flow among routes.
 *
 * Adaptive routing sprays over the minimal routes while no link between switches is then more
 * crowded than the flow's own first or last. Otherwise it deals the flow out in shares, each to the
 * cheapest of some minimal routes and detours. A route's price is the sum over its links of a high
 * power of their crowding, so as in UGAL a detour must be emptier to make up for its extra hops.
 *
 * The routes that are drawn are candidates, and what they cross are stops. A share raises the
 * prices of its candidate's stops. A stop that others cross too has a row, which says how often
 * each candidate does, so that all their prices rise in one vector operation. */
#include "base/pages.h"
#include "network/scatter_state.h"

enum {
    MOST_SHARES = 16,
    MOST_CANDIDATES = 2 * WL_MOST_DRAWS,
    MOST_VISITS = WL_MOST_POOLS * WL_LONGEST_ROUTE, /* of one candidate */
    LANES = 4,
};

#define MARKS (WL_POOL_INSIDE | WL_POOL_WIDER)
#define MOST_CROWDING 1e8F /* whose fourth power is a float */

typedef float Lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef gint32 Masks __attribute__((vector_size(LANES * sizeof(float))));

typedef struct {
    guint32 shared; /* as the shape numbers it, with the marks of its first visit */
    guint32 resource;
    guint32 visits,
        own_visits;       /* by candidates, and later by shares; see WlScatterStrand for "own" */
    guint32 row;          /* where it starts in `rows`; 0 for none */
    float crowding, rise; /* with one more share, and what another would add */
    float price;
} Stop;

struct WlScatterChoice {
    guint32 *places; /* by the shape's number: its stop; 0 for none */
    Stop *stops;
    guint32 *visits; /* stops with WL_POOL_WIDER; candidate i's run from first[i] to first[i + 1] */
    guint32 stop_count, room;
    guint32 candidates;
    guint32 first[MOST_CANDIDATES + 1];
    Lanes *rows;
    guint32 row_room;
};

WlScatterChoice *wl_scatter_choice_new(guint32 resources)
{
    WlScatterChoice *choice = g_new0(WlScatterChoice, 1);
    choice->places = g_new0(guint32, resources);
    return choice;
}

void wl_scatter_choice_free(WlScatterChoice *choice)
{
    g_free(choice->places);
    g_free(choice->stops);
    g_free(choice->visits);
    wl_pages_free(choice->rows);
    g_free(choice);
}

static guint32 draw_pools(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *shared)
{
    guint32 links[WL_LONGEST_ROUTE];
    guint32 length = wl_topology_draw_route(topology, from, to, draw, detour, links), count = 0;
    for (guint32 i = 0; i < length; i++)
        count += wl_mark_pools(shared + count,
                               wl_pools_of_link(topology, links, length, i, shared + count),
                               i > 0 && i + 1 < length);
    return count;
}

/* Turns the pools that a candidate's visits name into stops. */
static inline void add_candidate(WlScatter *scatter, guint32 length)
{
    WlScatterChoice *choice = scatter->choice;
    guint32 *places = choice->places, count = choice->stop_count;
    Stop *stops = choice->stops;
    guint32 *visit = choice->visits + choice->first[choice->candidates];
    for (const guint32 *end = visit + length; visit < end; visit++) {
        guint32 *place = &places[*visit & ~MARKS];
        if (!*place) {
            *place = count++;
            stops[*place] =
                (Stop){*visit, .resource = wl_scatter_resource(scatter, *visit & ~MARKS)};
        }
        stops[*place].visits++;
        *visit = *place | (*visit & WL_POOL_WIDER);
    }
    choice->stop_count = count;
    choice->first[choice->candidates + 1] = choice->first[choice->candidates] + length;
    choice->candidates++;
}

static void draw_candidates(WlScatter *scatter, WlWay way, gboolean detour, guint32 most)
{
    WlTopology *topology = scatter->topology;
    const WlShape *shape = topology->shape;
    WlScatterChoice *choice = scatter->choice;
    guint32 count = shape->count_draws ? shape->count_draws(topology, way.from, way.to, detour) : 1;
    guint64 draw = wl_scatter_draw(scatter);
    for (guint32 i = 0; i < MIN(count, most); i++) {
        guint32 first = choice->first[choice->candidates];
        if (first + MOST_VISITS >= choice->room) {
            choice->room = 2 * (first + MOST_VISITS);
            choice->visits = g_renew(guint32, choice->visits, choice->room);
            choice->stops = g_renew(Stop, choice->stops, choice->room);
        }
        add_candidate(scatter,
                      (shape->draw_pools && !topology->damage ? shape->draw_pools : draw_pools)(
                          topology, way.from, way.to, draw + i, detour, choice->visits + first));
    }
}

static inline gboolean is_more_inside(const double *most)
{
    return most[TRUE] > most[FALSE] * (1 + WL_LOAD_ROUNDING);
}

gboolean wl_scatter_is_crowded_inside(const WlScatter *scatter, const WlScattered *flow)
{
    double most[2] = {0, 0};
    for (const WlScatterStrand *next = flow->strands; next < flow->strands + flow->length; next++)
        most[next->is_inside] = MAX(most[next->is_inside], scatter->loads[next->resource] *
                                                               scatter->costs[next->resource]);
    return is_more_inside(most);
}

/* Whether spraying over the candidates would be crowded inside. Gives the highest cost of a stop,
 * and how many have any. */
static gboolean would_crowd(const WlScatter *scatter, double *dearest, guint32 *limits)
{
    const WlScatterChoice *choice = scatter->choice;
    double most[2] = {0, 0}, share = 1.0 / choice->candidates;
    for (const Stop *stop = choice->stops + 1; stop < choice->stops + choice->stop_count; stop++) {
        double cost = scatter->costs[stop->resource];
        double *own = &most[(stop->shared & WL_POOL_INSIDE) != 0];
        *own = MAX(*own, (scatter->loads[stop->resource] + share * stop->visits) * cost);
        *dearest = MAX(*dearest, cost);
        *limits += cost > 0;
    }
    return is_more_inside(most);
}

static inline float price_of(const Stop *stop)
{
    float crowding = MIN(stop->crowding, MOST_CROWDING), square = crowding * crowding;
    return square * square;
}

/* Prices the stops, and gives rows of `width` lanes to those that need them. The two ends of the
 * way, where they are all candidates', decide nothing and would only drown the rest. */
static void price_stops(const WlScatter *scatter, guint32 shares, double unit, guint32 width)
{
    WlScatterChoice *choice = scatter->choice;
    guint32 rows = width; /* the first is written to for stops with none, which spares a branch */
    double share = 1.0 / shares;
    for (Stop *stop = choice->stops + 1; stop < choice->stops + choice->stop_count; stop++) {
        gboolean is_common = stop->visits == choice->candidates && !(stop->shared & WL_POOL_INSIDE);
        double cost = is_common ? 0 : scatter->costs[stop->resource] * unit;
        stop->crowding = (float)((scatter->loads[stop->resource] + share) * cost);
        stop->rise = (float)(share * cost);
        stop->price = price_of(stop);
        guint32 has_row = stop->visits > 1 && !is_common && shares > 1;
        stop->row = rows * has_row;
        rows += width * has_row;
    }
    if (rows > choice->row_room)
        choice->rows = wl_pages_grow(choice->rows, choice->row_room = 2 * rows, sizeof(Lanes));
    memset(choice->rows, 0, rows * sizeof(Lanes));
}

static void price_candidates(WlScatterChoice *choice, Lanes *prices, guint32 width)
{
    prices[width - 1] = (Lanes){0} + G_MAXFLOAT;
    for (guint32 candidate = 0; candidate < choice->candidates; candidate++) {
        float price = 0;
        for (guint32 i = choice->first[candidate]; i < choice->first[candidate + 1]; i++) {
            const Stop *stop = &choice->stops[choice->visits[i] & ~MARKS];
            price += stop->price;
            ((float *)&choice->rows[stop->row])[candidate]++;
        }
        ((float *)prices)[candidate] = price;
    }
}

/* Positive floats order as their bits do. The last few give way to the candidate's number, so that
 * one minimum finds it, and the first wins among prices that differ only by rounding. */
static inline guint32 find_cheapest(const Lanes *prices, guint32 width)
{
    G_STATIC_ASSERT((MOST_CANDIDATES & (MOST_CANDIDATES - 1)) == 0);
    Masks least = (Masks){0} + G_MAXINT32, numbers = {0, 1, 2, 3};
    for (guint32 i = 0; i < width; i++, numbers += LANES) {
        Masks keys = (((Masks)prices[i] + MOST_CANDIDATES / 2) & -MOST_CANDIDATES) | numbers;
        Masks is_less = keys < least;
        least = (keys & is_less) | (least & ~is_less);
    }
    return (guint32)MIN(MIN(least[0], least[1]), MIN(least[2], least[3])) % MOST_CANDIDATES;
}

static inline void raise_prices(WlScatterChoice *choice, guint32 candidate, Lanes *prices,
                                guint32 width)
{
    float alone = 0;
    for (guint32 i = choice->first[candidate]; i < choice->first[candidate + 1]; i++) {
        Stop *stop = &choice->stops[choice->visits[i] & ~MARKS];
        float before = stop->price;
        stop->crowding += stop->rise;
        stop->price = price_of(stop);
        float rise = stop->price - before;
        if (!stop->row) {
            alone += rise;
            continue;
        }
        const Lanes *row = &choice->rows[stop->row];
        for (guint32 k = 0; k < width; k++)
            prices[k] += row[k] * rise;
    }
    ((float *)prices)[candidate] += alone;
}

static void deal(WlScatter *scatter, guint32 shares, double dearest, guint8 *dealt)
{
    WlScatterChoice *choice = scatter->choice;
    guint32 width = wl_divide_up(choice->candidates, LANES);
    Lanes prices[MOST_CANDIDATES / LANES];
    price_stops(scatter, shares, 1 / dearest, width);
    price_candidates(choice, prices, width);
    memset(dealt, 0, choice->candidates);
    for (guint32 left = shares; left > 0; left--) {
        guint32 cheapest = find_cheapest(prices, width);
        dealt[cheapest]++;
        if (left > 1)
            raise_prices(choice, cheapest, prices, width);
    }
}

/* Counts the stops' visits by the shares that were dealt. Returns how many stops have any. */
static guint32 count_visits(WlScatterChoice *choice, const guint8 *dealt)
{
    guint32 visited = 0;
    for (guint32 i = 1; i < choice->stop_count; i++) {
        choice->stops[i].visits = 0;
        choice->places[choice->stops[i].shared & ~MARKS] = 0;
    }
    for (guint32 candidate = 0; candidate < choice->candidates; candidate++) {
        guint32 shares = dealt[candidate];
        for (guint32 i = choice->first[candidate]; shares && i < choice->first[candidate + 1];
             i++) {
            Stop *stop = &choice->stops[choice->visits[i] & ~MARKS];
            visited += !stop->visits;
            stop->visits += shares;
            stop->own_visits += choice->visits[i] & WL_POOL_WIDER ? 0 : shares;
        }
    }
    return visited;
}

static void make_strands(WlScatter *scatter, WlScattered *flow, const guint8 *dealt, guint32 shares)
{
    const WlScatterChoice *choice = scatter->choice;
    guint32 most = count_visits(scatter->choice, dealt);
    if (most > flow->room)
        flow->strands = g_renew(WlScatterStrand, flow->strands, flow->room = most);
    for (const Stop *stop = choice->stops + 1; stop < choice->stops + choice->stop_count; stop++) {
        if (!stop->visits || !(scatter->costs[stop->resource] > 0))
            continue;
        double weight = (double)stop->visits / shares;
        flow->strands[flow->length++] =
            (WlScatterStrand){stop->resource, (stop->shared & WL_POOL_INSIDE) != 0, weight,
                              (double)stop->own_visits / shares};
        scatter->loads[stop->resource] += weight;
    }
}

void wl_scatter_divide(WlScatter *scatter, WlScattered *flow, WlWay way, guint32 neighbours)
{
    const WlTopology *topology = scatter->topology;
    WlScatterChoice *choice = scatter->choice;
    guint32 most = MAX(WL_MOST_DRAWS / neighbours, 2);
    choice->candidates = 0;
    choice->stop_count = 1;
    draw_candidates(scatter, way, topology->routing == WL_ROUTE_VALIANT, most);
    guint8 dealt[MOST_CANDIDATES];
    guint32 shares = choice->candidates, limits = 0;
    double dearest = 0;
    gboolean is_crowded = would_crowd(scatter, &dearest, &limits);
    flow->has_choice = topology->routing == WL_ROUTE_ADAPTIVE &&
                       (choice->candidates > 1 || (topology->has_detours && limits > 2));
    if (flow->has_choice && is_crowded) {
        if (topology->has_detours)
            draw_candidates(scatter, way, TRUE, MAX(most / 2, 2));
        shares = MAX(MOST_SHARES / neighbours, 1);
        deal(scatter, shares, dearest, dealt);
    } else {
        memset(dealt, 1, shares);
    }
    make_strands(scatter, flow, dealt, shares);
}
