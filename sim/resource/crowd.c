/* The crowd's flows between two solutions: their starts, their ends and their events. */
#include <math.h>

#include "base/pages.h"
#include "resource/crowd_state.h"

#define LEAST_HELD 0.01F /* of a flow, below which it is only rounding */

static guint32 more_room(guint32 room, guint32 needed)
{
    g_assert(needed <= G_MAXUINT32 / 2);
    return MAX(MAX(256, needed), 2 * room);
}

#define GROW(array, room) ((array) = wl_pages_grow(array, room, sizeof *(array)))

static void make_room(WlCrowd *crowd, guint32 length)
{
    if (!crowd->link_of) {
        crowd->link_of = WL_PAGES_OF(guint32, crowd->setup.resources);
        crowd->link_count = 1;
        crowd->step_start = crowd->step_end = wl_engine_now(crowd->setup.engine);
    }
    if (crowd->flow_count == crowd->flow_room) {
        crowd->flow_room = more_room(crowd->flow_room, crowd->flow_count + 1);
        GROW(crowd->rates, crowd->flow_room);
        GROW(crowd->flows, crowd->flow_room);
    }
    if (crowd->hop_count + length > crowd->hop_room) {
        crowd->hop_room = more_room(crowd->hop_room, crowd->hop_count + length);
        GROW(crowd->hops, crowd->hop_room);
    }
    if (crowd->link_count + length > crowd->link_room) {
        crowd->link_room = more_room(crowd->link_room, crowd->link_count + length);
        GROW(crowd->links, crowd->link_room);
        GROW(crowd->sums, crowd->link_room);
        GROW(crowd->levels, crowd->link_room);
    }
}

static inline void join_link(WlCrowd *crowd, WlCrowdHop hop)
{
    WlCrowdLink *link = &crowd->links[hop.link];
    if (!link->flows++) {
        link->spent = MAX(link->spent, wl_crowd_into_step(crowd));
        crowd->sums[hop.link] = (WlCrowdSums){0};
        crowd->levels[hop.link] = 1 / hop.time;
    }
    link->weight += (double)hop.time;
}

/* The level at which a new flow and those that a link holds would fill it. */
static inline double offer(const WlCrowd *crowd, WlCrowdHop hop)
{
    const WlCrowdSums *sum = &crowd->sums[hop.link];
    double time = hop.time, spare = 1 - sum->load, top = sum->top;
    double held = sum->held > 0 || spare > time * top ? (double)sum->held : time;
    return MAX(1 / crowd->links[hop.link].weight, (top * held + spare) / (held + time));
}

/* Counts a flow that starts, or with a negative time one that ends, in a link's sums. Between
 * sweeps, `top` is the mean of the held flows' rates if there are any. */
static inline void count_flow(WlCrowd *crowd, guint32 link, float time, float rate,
                              gboolean is_held)
{
    WlCrowdSums *sum = &crowd->sums[link];
    float held = sum->held + (is_held ? time : 0);
    sum->load += (double)(rate * time);
    if (held < fabsf(time) * LEAST_HELD)
        held = 0;
    if (is_held && held > 0)
        sum->top = (sum->top * sum->held + rate * time) / held;
    else if (held == 0 && time > 0)
        sum->top = MAX(sum->top, rate);
    else if (held == 0 && (is_held || rate >= sum->top) && crowd->links[link].flows)
        sum->top = (float)(sum->load / crowd->links[link].weight);
    sum->held = held;
}

void wl_crowd_add(WlCrowd *crowd, const WlNewFlow *added)
{
    make_room(crowd, added->length);
    WlCrowdHop *hops = crowd->hops + crowd->hop_count;
    float slowest = 0;
    for (guint32 i = 0; i < added->length; i++) {
        guint32 resource = added->hops[i].resource;
        guint32 *link = &crowd->link_of[resource];
        if (!*link)
            crowd->links[ *link = crowd->link_count++] = (WlCrowdLink){.resource = resource};
        hops[i] =
            (WlCrowdHop){*link, (float)(added->hops[i].weight * crowd->setup.costs[resource])};
        join_link(crowd, hops[i]);
        slowest = MAX(slowest, hops[i].time);
    }
    guint32 index = crowd->flow_count++;
    crowd->rates[index] = (WlCrowdRate){(guint16)added->length, .most = 1 / slowest,
                                        .later = (float)wl_crowd_into_step(crowd)};
    crowd->flows[index] =
        (WlCrowdFlow){added->left, WL_NOT_DUE, crowd->hop_count, added->owner, added->size};
    crowd->hop_count += added->length;
    crowd->running++;
    crowd->changes++;
}

static void estimate_rate(WlCrowd *crowd, guint32 index)
{
    WlCrowdRate *rate = &crowd->rates[index];
    const WlCrowdHop *hops = crowd->hops + crowd->flows[index].first_hop;
    double least = rate->most;
    guint32 bottleneck = rate->length;
    for (guint32 i = 0; i < rate->length; i++) {
        double offered = offer(crowd, hops[i]);
        bottleneck = offered < least ? i : bottleneck;
        least = MIN(least, offered);
    }
    rate->rate = (float)least;
    rate->bottleneck = (guint16)bottleneck;
    for (guint32 i = 0; i < rate->length; i++)
        count_flow(crowd, hops[i].link, hops[i].time, rate->rate, i == bottleneck);
    wl_crowd_schedule(crowd, index, crowd->flows[index].left / least);
}

void wl_crowd_estimate(WlCrowd *crowd)
{
    while (crowd->first_new < crowd->flow_count)
        estimate_rate(crowd, crowd->first_new++);
}

static void end_flow(WlCrowd *crowd, guint32 index)
{
    WlCrowdRate *rate = &crowd->rates[index];
    const WlCrowdHop *hops = crowd->hops + crowd->flows[index].first_hop;
    for (const WlCrowdHop *hop = hops; hop < hops + rate->length; hop++) {
        WlCrowdLink *link = &crowd->links[hop->link];
        link->weight = --link->flows ? link->weight - (double)hop->time : 0;
        count_flow(crowd, hop->link, -hop->time, rate->rate, hop == hops + rate->bottleneck);
    }
    rate->most = 0;
    crowd->flows[index].due = WL_NOT_DUE;
    crowd->running--;
    if (++crowd->changes > crowd->most_changes || !crowd->running)
        wl_engine_defer(crowd->setup.engine, crowd->setup.settle_event);
}

/* A message ends only when each of its links has had the time for it. */
static void on_due(void *context, guint32 index)
{
    WlCrowd *crowd = context;
    if (index >= crowd->flow_count || crowd->flows[index].due != wl_engine_now(crowd->setup.engine))
        return;
    const WlCrowdHop *hops = crowd->hops + crowd->flows[index].first_hop;
    const WlCrowdHop *end = hops + crowd->rates[index].length;
    double left = crowd->flows[index].left, needed = 0, passed = wl_crowd_into_step(crowd);
    for (const WlCrowdHop *hop = hops; hop < end; hop++)
        needed = MAX(needed, crowd->links[hop->link].spent + left * (double)hop->time);
    if (needed > passed + 0.5) {
        wl_crowd_schedule(crowd, index, needed - passed);
        return;
    }
    for (const WlCrowdHop *hop = hops; hop < end; hop++)
        crowd->links[hop->link].spent += left * (double)hop->time;
    double more = crowd->setup.drained(crowd->setup.context, crowd->flows[index].owner);
    if (more < 0) {
        end_flow(crowd, index);
        return;
    }
    crowd->flows[index].left = crowd->flows[index].size = more;
    crowd->rates[index].later = (float)passed;
    wl_crowd_schedule(crowd, index, more / (double)crowd->rates[index].rate);
}

static void on_step_end(void *context, G_GNUC_UNUSED guint32 unused)
{
    const WlCrowd *crowd = context;
    if (crowd->running && crowd->step_end == wl_engine_now(crowd->setup.engine))
        wl_engine_defer(crowd->setup.engine, crowd->setup.settle_event);
}

static void clear(WlCrowd *crowd)
{
    wl_pages_free(crowd->rates);
    wl_pages_free(crowd->flows);
    wl_pages_free(crowd->hops);
    wl_pages_free(crowd->links);
    wl_pages_free(crowd->sums);
    wl_pages_free(crowd->levels);
    wl_pages_free(crowd->link_of);
    g_free(crowd->soon.items);
    *crowd = (WlCrowd){crowd->setup, crowd->lag, crowd->due_event, .step_event = crowd->step_event};
}

void wl_crowd_give_up(WlCrowd *crowd, WlTakeFlow take, void *context)
{
    g_autofree WlHop *hops = g_new(WlHop, crowd->link_count);
    for (guint32 index = 0; index < crowd->flow_count; index++) {
        const WlCrowdFlow *flow = &crowd->flows[index];
        guint32 length = crowd->rates[index].length;
        if (crowd->rates[index].most == 0)
            continue;
        double owed = 0; /* picoseconds that it was credited before a link had them */
        for (guint32 i = 0; i < length; i++) {
            WlCrowdHop hop = crowd->hops[flow->first_hop + i];
            const WlCrowdLink *link = &crowd->links[hop.link];
            hops[i] =
                (WlHop){link->resource, (double)hop.time / crowd->setup.costs[link->resource]};
            owed = MAX(owed, link->spent / crowd->sums[hop.link].load);
        }
        double left = flow->left + owed * (double)crowd->rates[index].rate;
        take(context, &(WlNewFlow){hops, length, flow->owner, left, flow->size});
    }
    clear(crowd);
}

guint32 wl_crowd_count(const WlCrowd *crowd)
{
    return crowd->running;
}

guint32 wl_crowd_queue(const WlCrowd *crowd, guint32 resource)
{
    guint32 index = crowd->link_of[resource];
    if (!index)
        return 0;
    const WlCrowdLink *link = &crowd->links[index];
    if (link->flows <= 1)
        return link->flows;
    double held = MIN((double)crowd->sums[index].held / link->weight, 1) * link->flows;
    return MAX(1, (guint32)(held + 0.5));
}

WlCrowd *wl_crowd_new(const WlSolverSetup *setup, double lag)
{
    WlCrowd *crowd = g_new0(WlCrowd, 1);
    crowd->setup = *setup;
    crowd->lag = lag;
    crowd->due_event = wl_engine_register(setup->engine, on_due, crowd);
    crowd->step_event = wl_engine_register(setup->engine, on_step_end, crowd);
    return crowd;
}

void wl_crowd_free(WlCrowd *crowd)
{
    clear(crowd);
    g_free(crowd);
}
