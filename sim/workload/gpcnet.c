#include "workload/gpcnet.h"

#include <math.h>

#include "base/random.h"
#include "workload/pattern.h"

enum { SMALL = 8, RING_MESSAGES = 16, PAGE = 4096, MOST_UNTIMED = 200 };
enum { MARK_BEGIN, MARK_END, MARK_UNTIMED };

/* A round must be finished, however slow. After this many budgets the congestors give up. */
enum { MOST_BUDGETS = 20 };

static const struct {
    guint32 rounds;
    guint32 timed; /* iterations of a round */
    guint32 ops;   /* of an iteration */
} TESTS[WL_VICTIM_TESTS] = {
    [WL_RING_LATENCY] = {5, 32, 5},
    [WL_RING_BANDWIDTH] = {2, 1, 2 * RING_MESSAGES + 2},
    [WL_VICTIMS_SUM] = {3, 20, 1},
};

typedef struct {
    guint32 round, step; /* a congestor's round is one iteration */
    gboolean is_last;
    WlTime began;
} Rank;

typedef struct {
    WlStream stream;
    WlGpcnet *run;
    WlGpcnetRole role;
    WlWorkload *workload;
    guint32 nodes;
    Rank *ranks;
    guint32 *begun; /* rounds, by any rank in each seat; the victims have one count */
} Job;

/* The barriers keep victims within a round of each other, so two of these are enough. */
typedef struct {
    WlVictimTest test;
    guint32 *neighbours; /* by rank: to the left, and to the right */
} Round;

struct WlGpcnet {
    WlGpcnetPlan plan;
    Job jobs[WL_GPCNET_ROLES];
    Round rounds[2];
    WlVictimTest test; /* of the latest round */
    guint32 made[WL_VICTIM_TESTS], most_rounds[WL_VICTIM_TESTS];
    gboolean has_budget;
    guint64 spent, spent_before_test;
    guint32 victims_left;
    gboolean gave_up;
    WlVictimSamples *samples;
};

guint32 wl_gpcnet_nodes(guint32 all_nodes, WlGpcnetRole role)
{
    guint32 victims = (all_nodes + 2) / 5;
    guint32 groups = WL_GPCNET_ROLES - 1;
    return role == WL_VICTIMS ? victims : (all_nodes - victims + groups - role) / groups;
}

static void draw_rings(const WlGpcnet *run, Round *round, guint64 stream)
{
    guint32 nodes = run->jobs[WL_VICTIMS].nodes;
    guint32 ppn = run->plan.ppn;
    g_autofree guint32 *ring = g_new(guint32, nodes);
    for (guint32 seat = 0; seat < ppn; seat++) {
        for (guint32 i = 0; i < nodes; i++)
            ring[i] = i * ppn + seat;
        wl_random_shuffle(wl_random(stream, seat), ring, nodes);
        for (guint32 i = 0; i < nodes; i++) {
            guint32 next = ring[(i + 1) % nodes];
            round->neighbours[2 * (gsize)next] = ring[i];
            round->neighbours[2 * (gsize)ring[i] + 1] = next;
        }
    }
}

/* The first victim to reach a round decides for all what it is. */
static void plan_round(WlGpcnet *run, Round *round)
{
    guint32 made = run->made[run->test];
    gboolean is_spent = run->has_budget && made &&
                        run->spent - run->spent_before_test >= run->plan.budget / WL_VICTIM_TESTS;
    if (made == run->most_rounds[run->test] || is_spent) {
        run->test++;
        run->spent_before_test = run->spent;
    }
    round->test = run->test;
    if (run->test < WL_VICTIM_TESTS)
        draw_rings(run, round,
                   wl_random(wl_random(run->plan.seed, run->test), run->made[run->test]++));
}

static gboolean plain(WlOpKind kind, WlOp *op)
{
    *op = (WlOp){.kind = (guint8)kind};
    return TRUE;
}

static gboolean among_ring(const WlGpcnet *run, WlCollective collective, guint32 rank, WlOp *op)
{
    wl_pattern_collective(collective, 1 + rank % run->plan.ppn, rank / run->plan.ppn,
                          collective == WL_BARRIER ? 0 : SMALL, op);
    op->flags = collective == WL_BARRIER ? WL_OP_IMPLIED : 0;
    return TRUE;
}

/* Receives come first. A tag is the side that its message goes to. */
static gboolean test_step(WlGpcnet *run, const Round *round, guint32 rank, guint32 step, WlOp *op)
{
    if (round->test == WL_VICTIMS_SUM)
        return among_ring(run, WL_ALLREDUCE, rank, op);
    guint32 messages = round->test == WL_RING_LATENCY ? 2 : RING_MESSAGES;
    WlBytes bytes = round->test == WL_RING_LATENCY ? SMALL : WL_RING_BYTES / RING_MESSAGES;
    if (step >= 2 * messages)
        return step == 2 * messages ? plain(WL_OP_WAIT_ALL, op)
                                    : among_ring(run, WL_BARRIER, rank, op);
    gboolean sends = step >= messages;
    guint32 side = step % 2;
    run->spent += sends ? (guint64)(1 + bytes / PAGE) : 0;
    return wl_pattern_message(sends ? WL_OP_SEND : WL_OP_RECEIVE,
                              round->neighbours[2 * (gsize)rank + side],
                              (gint32)(sends ? side : 1 - side), bytes, step + 1, op);
}

/* The skew that a congested barrier leaves goes round a ring by one rank an iteration, and would be
 * timed as that of the test. A bandwidth iteration is too long to notice it. */
static guint32 count_untimed(const WlGpcnet *run, WlVictimTest test)
{
    if (test == WL_RING_LATENCY)
        return MIN(run->jobs[WL_VICTIMS].nodes / 2 + 2, MOST_UNTIMED);
    return test == WL_VICTIMS_SUM ? 2 : 0;
}

static gboolean round_step(WlGpcnet *run, const Round *round, guint32 rank, guint32 step, WlOp *op)
{
    if (step == 0) {
        wl_pattern_collective(WL_BARRIER, WL_WORLD, rank, 0, op);
        op->flags = WL_OP_IMPLIED;
        return TRUE;
    }
    guint32 ops = TESTS[round->test].ops;
    guint32 untimed = count_untimed(run, round->test);
    guint32 iteration = (step - 1) / (ops + 2);
    guint32 place = (step - 1) % (ops + 2);
    if (iteration == untimed + TESTS[round->test].timed)
        return FALSE;
    if (place > 0 && place <= ops)
        return test_step(run, round, rank, place - 1, op);
    *op = (WlOp){.kind = WL_OP_MARK,
                 .tag = place == 0            ? MARK_BEGIN
                        : iteration < untimed ? MARK_UNTIMED
                                              : MARK_END};
    return TRUE;
}

/* Round 0 is the wait for the congestors to fill the network. */
static gboolean next_of_victim(WlStream *stream, guint32 thread, WlOp *op)
{
    Job *job = (Job *)stream;
    WlGpcnet *run = job->run;
    Rank *rank = &job->ranks[thread];
    for (;; rank->round++, rank->step = 0) {
        Round *round = &run->rounds[rank->round % 2];
        if (rank->round > *job->begun) {
            ++*job->begun;
            plan_round(run, round);
        }
        if (rank->round == 0 && rank->step++ == 0) {
            *op = (WlOp){.kind = WL_OP_SLEEP, .amount = run->plan.head_start};
            return TRUE;
        }
        if (rank->round == 0)
            continue;
        if (round->test == WL_VICTIM_TESTS) {
            run->victims_left -= rank->step == 0;
            rank->step = 1;
            return FALSE;
        }
        if (round_step(run, round, thread, rank->step++, op))
            return TRUE;
    }
}

static void mark(WlStream *stream, guint32 thread, gint32 tag, const WlCore *core)
{
    Job *job = (Job *)stream;
    WlGpcnet *run = job->run;
    Rank *rank = &job->ranks[thread];
    if (tag == MARK_BEGIN)
        rank->began = core->clock;
    if (tag != MARK_END || run->gave_up)
        return;
    WlVictimTest test = run->rounds[rank->round % 2].test;
    WlTime time = (core->clock - rank->began) / (test == WL_RING_LATENCY ? 2 : 1);
    WlVictimSamples *samples = &run->samples[test];
    samples->histogram = samples->histogram ? samples->histogram : wl_histogram_new();
    samples->count++;
    samples->sum += (double)time;
    wl_histogram_add(samples->histogram, time);
}

static gboolean exchange_step(const Job *job, guint32 thread, guint32 step, WlOp *op)
{
    guint32 ranks = job->workload->ranks;
    guint32 shift = (1 + job->ranks[thread].round % (job->nodes - 1)) * job->run->plan.ppn;
    if (step >= 2)
        return step == 2 && plain(WL_OP_WAIT_ALL, op);
    return wl_pattern_message(step ? WL_OP_SEND : WL_OP_RECEIVE,
                              (thread + (step ? shift : ranks - shift)) % ranks, 0,
                              job->run->plan.bytes, step + 1, op);
}

static gboolean send_in_window(const Job *job, guint32 thread, guint32 step, WlOp *op)
{
    const WlGpcnetPlan *plan = &job->run->plan;
    guint32 round = job->ranks[thread].round;
    guint32 request = 1 + round % plan->window;
    guint32 waits = round >= plan->window;
    *op = (WlOp){.kind = WL_OP_WAIT, .request = request};
    if (step == waits) {
        wl_pattern_message(WL_OP_SEND, thread % plan->ppn, 0, plan->bytes, request, op);
        op->flags = WL_OP_SYNCHRONOUS;
    }
    return step <= waits;
}

static gboolean congestor_step(const Job *job, guint32 thread, guint32 step, WlOp *op)
{
    const WlGpcnetPlan *plan = &job->run->plan;
    if (job->role == WL_CONGEST_ALL_TO_ALL)
        return exchange_step(job, thread, step, op);
    if (job->role == WL_CONGEST_BY_SENDS && thread >= plan->ppn)
        return send_in_window(job, thread, step, op);
    if (job->role == WL_CONGEST_BY_SENDS) {
        *op = (WlOp){.kind = WL_OP_RECEIVE, .peer = WL_ANY, .amount = plan->bytes};
        return step == 0;
    }
    return step == 0 && wl_pattern_message(job->role == WL_CONGEST_BY_PUTS ? WL_OP_PUT : WL_OP_GET,
                                           thread % plan->ppn, 0, plan->bytes, 0, op);
}

static gboolean goes_on(WlGpcnet *run)
{
    run->gave_up |= run->victims_left && run->spent > MOST_BUDGETS * run->plan.budget;
    return run->victims_left && !run->gave_up;
}

/* Whether a rank makes another round, so that each send has its receive. In an all-to-all, one that
 * any rank has begun is made by all in its seat. A sender of the incast always has one more message
 * to come, which its root may wait for. */
static gboolean may_begin(Job *job, guint32 thread)
{
    Rank *rank = &job->ranks[thread];
    guint32 *begun = &job->begun[thread % job->run->plan.ppn];
    gboolean is_root = thread < job->run->plan.ppn;
    if (job->role >= WL_CONGEST_BY_PUTS)
        return !is_root && goes_on(job->run);
    if (job->role == WL_CONGEST_BY_SENDS && is_root)
        return rank->round < *begun + job->nodes - 1;
    if (job->role == WL_CONGEST_ALL_TO_ALL && rank->round < *begun)
        return TRUE;
    if (goes_on(job->run)) {
        ++*begun;
        return TRUE;
    }
    rank->is_last = TRUE;
    return job->role == WL_CONGEST_BY_SENDS;
}

static gboolean next_of_congestor(WlStream *stream, guint32 thread, WlOp *op)
{
    Job *job = (Job *)stream;
    Rank *rank = &job->ranks[thread];
    for (; rank->step || (!rank->is_last && may_begin(job, thread));
         rank->round++, rank->step = 0) {
        if (!congestor_step(job, thread, rank->step++, op))
            continue;
        if (op->kind == WL_OP_SEND || op->kind == WL_OP_PUT || op->kind == WL_OP_GET)
            job->run->spent += (guint64)(1 + MAX(op->amount - 1, 0) / PAGE);
        return TRUE;
    }
    return FALSE;
}

static void add_rings(const Job *victims, guint32 ppn)
{
    for (guint32 seat = 0; seat < ppn; seat++) {
        guint32 *members = g_new(guint32, victims->nodes);
        for (guint32 node = 0; node < victims->nodes; node++)
            members[node] = node * ppn + seat;
        wl_workload_add_communicator(victims->workload, victims->nodes, members);
    }
}

WlGpcnet *wl_gpcnet_new(const WlGpcnetPlan *plan, WlVictimSamples samples[WL_VICTIM_TESTS],
                        const WlGpcnet *like)
{
    static const char *const names[WL_GPCNET_ROLES] = {"victims", "all-to-all", "incast",
                                                       "put incast", "broadcast"};
    WlGpcnet *run = g_new0(WlGpcnet, 1);
    run->plan = *plan;
    run->has_budget = !like;
    run->samples = samples;
    for (WlGpcnetRole role = 0; role < WL_GPCNET_ROLES; role++) {
        guint32 nodes = wl_gpcnet_nodes(plan->nodes, role);
        run->jobs[role] = (Job){
            .stream = {role == WL_VICTIMS ? next_of_victim : next_of_congestor, mark},
            .run = run,
            .role = role,
            .workload = wl_workload_new(names[role], "benchmark", nodes * plan->ppn),
            .nodes = nodes,
            .ranks = g_new0(Rank, (gsize)nodes * plan->ppn),
            .begun = g_new0(guint32, plan->ppn),
        };
        run->jobs[role].workload->is_warm = TRUE;
    }
    wl_workload_count(run->jobs[WL_CONGEST_BY_SENDS].workload,
                      &(WlOp){.kind = WL_OP_RECEIVE, .peer = WL_ANY});
    add_rings(&run->jobs[WL_VICTIMS], plan->ppn);
    run->victims_left = run->jobs[WL_VICTIMS].workload->ranks;
    for (gsize i = 0; i < G_N_ELEMENTS(run->rounds); i++)
        run->rounds[i].neighbours = g_new(guint32, 2 * (gsize)run->victims_left);
    for (WlVictimTest test = 0; test < WL_VICTIM_TESTS; test++)
        run->most_rounds[test] = like ? like->made[test] : TESTS[test].rounds;
    return run;
}

void wl_gpcnet_free(WlGpcnet *gpcnet)
{
    for (WlGpcnetRole role = 0; role < WL_GPCNET_ROLES; role++) {
        wl_workload_free(gpcnet->jobs[role].workload);
        g_free(gpcnet->jobs[role].ranks);
        g_free(gpcnet->jobs[role].begun);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(gpcnet->rounds); i++)
        g_free(gpcnet->rounds[i].neighbours);
    g_free(gpcnet);
}

const WlWorkload *wl_gpcnet_workload(const WlGpcnet *gpcnet, WlGpcnetRole role)
{
    return gpcnet->jobs[role].workload;
}

WlStream *wl_gpcnet_stream(WlGpcnet *gpcnet, WlGpcnetRole role)
{
    return &gpcnet->jobs[role].stream;
}

gboolean wl_gpcnet_gave_up(const WlGpcnet *gpcnet)
{
    return gpcnet->gave_up;
}

WlVictimTimes wl_victim_samples_finish(WlVictimSamples *samples)
{
    g_autoptr(WlHistogram) histogram = g_steal_pointer(&samples->histogram);
    if (!histogram)
        return (WlVictimTimes){.mean = NAN, .p50 = NAN, .p99 = NAN};
    return (WlVictimTimes){samples->sum / (double)samples->count,
                           (double)wl_histogram_percentile(histogram, 0.50),
                           (double)wl_histogram_percentile(histogram, 0.99), wl_tail_of(histogram)};
}
