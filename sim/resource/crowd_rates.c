/* Max-min rates by iteration on the links' levels. A sweep gives each flow the lowest level on its
 * path. Then each link takes a Newton step towards the level that would just fill it: its load is
 * concave in its level, with the weight of the flows that it holds back for a slope. The levels of
 * one step of time are a good start for the next, so a few sweeps do. */
#include <math.h>

#include "resource/crowd_state.h"

enum { MOST_SWEEPS = 40 };

/* The misfit at which to stop, as a part of the lag. What remains is made up in the next step. */
#define TOLERANCE 0.2

/* A level falls by at most this many times its link's overload, as the slope may be nearly flat. */
#define STEEPEST_FALL 8.0

/* Flows that ended may have used all of a link's step, but the others still need rates. */
#define LEAST_ROOM 0.05

static void sweep(WlCrowd *crowd, double step)
{
    const float *levels = crowd->levels;
    WlCrowdSums *sums = crowd->sums;
    float per_step = step > 0 ? (float)(1 / step) : 0;
    memset(sums, 0, crowd->link_count * sizeof *sums);
    const WlCrowdHop *hops = crowd->hops;
    for (WlCrowdRate *flow = crowd->rates, *last = flow + crowd->flow_count; flow < last; flow++) {
        const WlCrowdHop *first = hops;
        hops += flow->length;
        if (flow->most == 0)
            continue;
        /* Positive floats order as their bits do, so one minimum finds the level and its hop. */
        guint64 lowest = G_MAXUINT64;
        for (guint32 i = 0; i < flow->length; i++) {
            guint32 bits = 0;
            memcpy(&bits, &levels[first[i].link], sizeof bits);
            lowest = MIN(lowest, (guint64)bits << 32 | i);
        }
        const WlCrowdHop *bottleneck = first + (guint32)lowest;
        float level = levels[bottleneck->link];
        float rate = flow->rate = MIN(level, flow->most);
        float presence = 1 - flow->later * per_step;
        sums[bottleneck->link].held += level < flow->most ? presence * bottleneck->time : 0;
        flow->bottleneck = level < flow->most ? (guint16)lowest : flow->length;
        float moved = rate * presence;
        for (const WlCrowdHop *hop = first; hop < hops; hop++) {
            WlCrowdSums *sum = &sums[hop->link];
            sum->load += (double)(moved * hop->time);
            sum->top = MAX(sum->top, rate);
        }
    }
}

static inline double next_level(const WlCrowdLink *link, const WlCrowdSums *sum, double room)
{
    double spare = room - sum->load, top = sum->top, held = sum->held;
    double even = room / link->weight;
    if (spare >= 0)
        return MAX(even, top + spare / (held > 0 ? held : link->weight / link->flows));
    double fall = -spare / MAX(held, sum->load / (STEEPEST_FALL * top));
    return MAX(MAX(even, top - fall), top * room / sum->load / 2);
}

double wl_crowd_adjust(WlCrowd *crowd, double step)
{
    double misfit = 0, bottlenecks = 0;
    double per_step = step > 0 ? 1 / step : 0;
    for (guint32 i = 1; i < crowd->link_count; i++) {
        const WlCrowdLink *link = &crowd->links[i];
        const WlCrowdSums *sum = &crowd->sums[i];
        if (!link->flows)
            continue;
        double room = MAX(1 - link->spent * per_step, LEAST_ROOM);
        crowd->levels[i] = (float)next_level(link, sum, room);
        if (sum->held > 0 || sum->load > room) {
            misfit += fabs(room - sum->load) * link->flows;
            bottlenecks += link->flows;
        }
    }
    return bottlenecks > 0 ? misfit / bottlenecks : 0;
}

void wl_crowd_solve(WlCrowd *crowd, double step)
{
    for (int i = 0; i < MOST_SWEEPS; i++) {
        sweep(crowd, step);
        if (wl_crowd_adjust(crowd, step) <= TOLERANCE * crowd->lag)
            break;
    }
}
