/* A step is solved when it is over, and its starts and ends are known:
 *
 *     ended     ======|             moved its last bytes, at the rate foreseen for it
 *     running   ================    these share the time that is left on each link, max-min
 *     started            |======    fairly, each for as long as it was there
 *
 * So capacity that one flow frees in the middle of a step is not lost to the others. The rates that
 * are found also say when flows will end in the next step. A flow that starts and ends within one
 * step runs at the rate that its links' loads suggest. */
#include <math.h>

#include "resource/crowd_state.h"

/* A step ends early once the flows that started or ended are this many lags' part of them all. A
 * steady crowd has 2. */
#define MOST_CHANGE 3.0

enum { MOST_GROWTH = 4 /* from one step to the next */, ENDED_SHARE = 8 /* before packing */ };

/* The part of a step that a bottleneck may leave unused, and make up in the next. */
#define MOST_CREDIT 0.25

static void pack(WlCrowd *crowd)
{
    guint32 flows = 0, hops = 0;
    for (guint32 i = 0; i < crowd->flow_count; i++) {
        if (crowd->rates[i].most == 0)
            continue;
        const WlCrowdHop *from = crowd->hops + crowd->flows[i].first_hop;
        crowd->rates[flows] = crowd->rates[i];
        crowd->flows[flows] = crowd->flows[i];
        crowd->flows[flows].first_hop = hops;
        memmove(crowd->hops + hops, from, crowd->rates[i].length * sizeof *from);
        hops += crowd->rates[flows++].length;
    }
    crowd->flow_count = flows;
    crowd->hop_count = hops;
}

/* Credits the flows and debits the links with the step that was solved. The loads become those of
 * the present, in which every flow counts in full. */
static void close_step(WlCrowd *crowd, double step)
{
    for (guint32 i = 1; i < crowd->link_count; i++) {
        double credit = crowd->sums[i].held > 0 ? MOST_CREDIT * step : 0;
        double *spent = &crowd->links[i].spent;
        *spent = MAX(*spent + (crowd->sums[i].load - 1) * step, -credit);
    }
    for (guint32 i = 0; i < crowd->flow_count; i++) {
        WlCrowdRate *rate = &crowd->rates[i];
        WlCrowdFlow *flow = &crowd->flows[i];
        flow->left = MAX(0, flow->left - (double)rate->rate * (step - (double)rate->later));
        if (rate->later == 0 || rate->most == 0)
            continue;
        double missing = (double)(rate->rate * rate->later) / step;
        const WlCrowdHop *hops = crowd->hops + flow->first_hop;
        for (const WlCrowdHop *hop = hops; hop < hops + rate->length; hop++)
            crowd->sums[hop->link].load += missing * (double)hop->time;
        if (rate->bottleneck < rate->length)
            crowd->sums[hops[rate->bottleneck].link].held +=
                hops[rate->bottleneck].time * rate->later / (float)step;
        rate->later = 0;
    }
    crowd->step_start = wl_engine_now(crowd->setup.engine);
}

/* The rate at which a flow would just fill the fullest of its links, if all changed alike. */
static inline double foreseen_rate(const WlCrowd *crowd, guint32 index)
{
    const WlCrowdRate *rate = &crowd->rates[index];
    const WlCrowdHop *hops = crowd->hops + crowd->flows[index].first_hop;
    double fullest = 0;
    for (const WlCrowdHop *hop = hops; hop < hops + rate->length; hop++)
        fullest = MAX(fullest, crowd->sums[hop->link].load);
    return (double)rate->rate / fullest;
}

/* A step is a part of the mean time of the messages that end in it, by Little's law. */
static void open_step(WlCrowd *crowd, double longest)
{
    double endings = 0; /* in a picosecond */
    crowd->soon.count = 0;
    for (guint32 i = 0; i < crowd->flow_count; i++) {
        WlCrowdFlow *flow = &crowd->flows[i];
        double rate = crowd->rates[i].rate;
        if (crowd->rates[i].most == 0)
            continue;
        flow->due = WL_NOT_DUE;
        endings += rate / MAX(flow->size, 1);
        if (flow->left <= 2 * rate * longest)
            wl_index_list_add(&crowd->soon, i);
    }
    double step = MIN(crowd->lag * crowd->running / endings, longest);
    crowd->step_end = wl_time_add(crowd->step_start, wl_time_round(MAX(step, 1)));
    wl_engine_schedule(crowd->setup.engine, crowd->step_end, crowd->step_event, 0);
    for (guint32 i = 0; i < crowd->soon.count; i++) {
        guint32 index = crowd->soon.items[i];
        if (crowd->flows[index].left <= 2 * (double)crowd->rates[index].rate * step)
            wl_crowd_schedule(crowd, index, crowd->flows[index].left / foreseen_rate(crowd, index));
    }
    wl_crowd_adjust(crowd, step);
    crowd->first_new = crowd->flow_count;
    crowd->changes = 0;
    crowd->most_changes = (guint32)(MOST_CHANGE * crowd->lag * crowd->running);
}

gboolean wl_crowd_settle(WlCrowd *crowd)
{
    if (!crowd->running)
        return TRUE;
    if (wl_engine_now(crowd->setup.engine) < crowd->step_end &&
        crowd->changes <= crowd->most_changes) {
        wl_crowd_estimate(crowd);
        return FALSE;
    }
    double step = wl_crowd_into_step(crowd),
           planned = (double)(crowd->step_end - crowd->step_start);
    if (crowd->flow_count - crowd->running > crowd->flow_count / ENDED_SHARE)
        pack(crowd);
    if (step > 0) {
        wl_crowd_solve(crowd, step);
        close_step(crowd, step);
    }
    /* After a burst, the past is no guide to the rates. */
    if (!(step > 0) || crowd->changes > 2 * crowd->most_changes)
        wl_crowd_solve(crowd, 0);
    open_step(crowd, planned > 0 ? MOST_GROWTH * planned : (double)INFINITY);
    return TRUE;
}
