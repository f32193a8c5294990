/* The solver against a plain one, which fills every resource again at every event, and its crowds
 * against its exact methods. */
#include <math.h>

#include "resource/solver.h"
#include "suites.h"

enum { MOST_RESOURCES = 128, MOST_FLOWS = 4096, MOST_HOPS = 5, MESSAGES = 3 };
enum { SMALL_RESOURCES = 40, SMALL_FLOWS = 120 };

#define LAG 0.05 /* the default of fabric.rate_lag */
#define FOLLOWS (-1)

typedef struct {
    WlTime start;     /* FOLLOWS until the flow before it ends */
    guint32 follower; /* 0 for none */
    guint32 sender;
    guint32 length;
    WlHop hops[MOST_HOPS];
    guint32 messages, drained;
    double bytes[MESSAGES];
    double ends[MESSAGES]; /* by the solver under test */
} Flow;

typedef struct {
    guint32 resource_count, flow_count;
    double lag;
    double costs[MOST_RESOURCES];
    double used[MOST_RESOURCES]; /* by the messages that have ended */
    Flow flows[MOST_FLOWS];
    WlEngine *engine;
    WlSolver *solver;
} Case;

/* A regular case has few distinct rates, sizes and times, and so is full of ties. */
static void draw_flow(GRand *random, const Case *problem, gboolean regular, Flow *flow)
{
    *flow = (Flow){.start = regular ? draw(random, 0, 3) * 100000000 : draw(random, 0, 1000000000),
                   .messages = draw(random, 1, MESSAGES)};
    guint64 taken = 0;
    for (guint32 tries = draw(random, 1, MOST_HOPS); tries > 0; tries--) {
        guint32 resource = draw(random, 0, draw(random, 0, problem->resource_count - 1));
        if (!(taken >> resource & 1))
            flow->hops[flow->length++] =
                (WlHop){resource, regular ? 1 : g_rand_double_range(random, 0.5, 2)};
        taken |= (guint64)1 << resource;
    }
    for (guint32 i = 0; i < flow->messages; i++)
        flow->bytes[i] = regular ? draw(random, 1, 2) * 500000.0 : draw(random, 1, 2000000);
}

static void on_start(void *context, guint32 index)
{
    Case *problem = context;
    Flow *flow = &problem->flows[index];
    flow->start = wl_engine_now(problem->engine);
    wl_solver_start(problem->solver, flow->hops, flow->length, flow->bytes[0], index);
}

/* Ends are rounded to picoseconds, and a crowd's rates to floats. */
static void check_capacity(Case *problem, const Flow *flow, double now)
{
    double began = flow->drained ? flow->ends[flow->drained - 1] : (double)flow->start;
    for (const WlHop *hop = flow->hops; hop < flow->hops + flow->length; hop++) {
        double time = flow->bytes[flow->drained] * hop->weight * problem->costs[hop->resource];
        problem->used[hop->resource] += time;
        g_assert_cmpfloat(time, <=, (now - began) * (1 + 1e-6) + 2);
        g_assert_cmpfloat(problem->used[hop->resource], <=, now * (1 + 1e-6) + 100);
    }
}

static double on_drained(void *context, guint32 index)
{
    Case *problem = context;
    Flow *flow = &problem->flows[index];
    double now = (double)wl_engine_now(problem->engine);
    check_capacity(problem, flow, now);
    flow->ends[flow->drained++] = now;
    if (flow->drained == flow->messages && flow->follower)
        on_start(problem, flow->follower);
    return flow->drained < flow->messages ? flow->bytes[flow->drained] : WL_FLOW_ENDS;
}

static void run_solver(Case *problem)
{
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(WlSolver) solver =
        wl_solver_new(engine, problem->costs, problem->resource_count, on_drained, problem);
    wl_solver_allow_lag(solver, problem->lag, 0);
    problem->engine = engine;
    problem->solver = solver;
    WlEventKind start = wl_engine_register(engine, on_start, problem);
    for (guint32 i = 0; i < problem->flow_count; i++)
        if (problem->flows[i].start != FOLLOWS)
            wl_engine_schedule(engine, problem->flows[i].start, start, i);
    g_assert_true(wl_engine_run(engine, NULL));
    g_assert_true(wl_solver_is_idle(solver));
    for (guint32 i = 0; i < problem->flow_count; i++)
        g_assert_cmpuint(problem->flows[i].drained, ==, problem->flows[i].messages);
    for (guint32 resource = 0; resource < problem->resource_count; resource++)
        g_assert_cmpuint(wl_solver_queue(solver, resource), ==, 0);
}

/* The resource that fills first as the flows with a rate of -1 rise together, or MOST_RESOURCES. */
static guint32 next_to_fill(const Case *problem, const double *rates, double *level)
{
    double load[MOST_RESOURCES] = {0};
    double rising[MOST_RESOURCES] = {0};
    for (guint32 i = 0; i < problem->flow_count; i++) {
        if (rates[i] == 0)
            continue;
        for (const WlHop *hop = problem->flows[i].hops;
             hop < problem->flows[i].hops + problem->flows[i].length; hop++) {
            load[hop->resource] += hop->weight * fmax(0, rates[i]);
            rising[hop->resource] += rates[i] < 0 ? hop->weight : 0;
        }
    }
    guint32 first = MOST_RESOURCES;
    *level = INFINITY;
    for (guint32 resource = 0; resource < problem->resource_count; resource++) {
        if (rising[resource] > 0 &&
            (1 / problem->costs[resource] - load[resource]) / rising[resource] < *level) {
            *level = (1 / problem->costs[resource] - load[resource]) / rising[resource];
            first = resource;
        }
    }
    return first;
}

static void fill_progressively(const Case *problem, double *rates)
{
    double level = 0;
    for (guint32 full; (full = next_to_fill(problem, rates, &level)) < MOST_RESOURCES;)
        for (guint32 i = 0; i < problem->flow_count; i++)
            for (guint32 hop = 0; rates[i] < 0 && hop < problem->flows[i].length; hop++)
                if (problem->flows[i].hops[hop].resource == full)
                    rates[i] = level;
}

typedef struct {
    double now;
    guint32 done[MOST_FLOWS];
    double moved[MOST_FLOWS];
    double rates[MOST_FLOWS];
} Plain;

static double next_plain_event(const Case *problem, Plain *plain)
{
    for (guint32 i = 0; i < problem->flow_count; i++)
        plain->rates[i] = (double)problem->flows[i].start <= plain->now &&
                                  plain->done[i] < problem->flows[i].messages
                              ? -1
                              : 0;
    fill_progressively(problem, plain->rates);
    double next = INFINITY;
    for (guint32 i = 0; i < problem->flow_count; i++) {
        const Flow *flow = &problem->flows[i];
        if ((double)flow->start > plain->now)
            next = fmin(next, (double)flow->start);
        else if (plain->rates[i] > 0)
            next = fmin(next, plain->now + (flow->bytes[plain->done[i]] - plain->moved[i]) /
                                               plain->rates[i]);
    }
    return next;
}

static void compare_with_plain_solver(const Case *problem)
{
    Plain plain = {0};
    double next = 0;
    while (isfinite(next = next_plain_event(problem, &plain))) {
        for (guint32 i = 0; i < problem->flow_count; i++) {
            const Flow *flow = &problem->flows[i];
            plain.moved[i] += plain.rates[i] * (next - plain.now);
            if (plain.rates[i] == 0 || flow->bytes[plain.done[i]] - plain.moved[i] > 1e-5)
                continue;
            /* Each end is rounded to a picosecond, and that shifts the ends after it. */
            g_assert_cmpfloat_with_epsilon(flow->ends[plain.done[i]], next, 100 + 1e-8 * next);
            plain.done[i]++;
            plain.moved[i] = 0;
        }
        plain.now = next;
    }
    for (guint32 i = 0; i < problem->flow_count; i++)
        g_assert_true(plain.done[i] == problem->flows[i].messages &&
                      problem->flows[i].drained == plain.done[i]);
}

static void agrees_with_a_plain_solver(void)
{
    for (guint32 seed = 0; seed < 600; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Case *problem = g_new0(Case, 1);
        gboolean regular = seed % 2 == 0;
        problem->resource_count = draw(random, 1, SMALL_RESOURCES);
        problem->flow_count = draw(random, 1, draw(random, 1, SMALL_FLOWS));
        for (guint32 i = 0; i < problem->resource_count; i++)
            problem->costs[i] =
                regular ? 80.0 * draw(random, 1, 2) : g_rand_double_range(random, 20, 400);
        for (guint32 i = 0; i < problem->flow_count; i++)
            draw_flow(random, problem, regular, &problem->flows[i]);
        run_solver(problem);
        compare_with_plain_solver(problem);
    }
}

/* Waves of flows fill a few resources and leave them, so flows pass between the exact methods. The
 * first wave is larger than the sparse method holds, and the last lasts until it is dealt out. */
static void agrees_with_a_plain_solver_in_waves(void)
{
    enum { FIRST = 300, WAVE = 60, WAVES = 8, CHAINS = 40, CHAINED = FIRST + WAVE * WAVES };
    for (guint32 seed = 0; seed < 4; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Case *problem = g_new0(Case, 1);
        problem->resource_count = 3 + seed;
        problem->flow_count = seed ? CHAINED : MOST_FLOWS;
        for (guint32 i = 0; i < problem->resource_count; i++)
            problem->costs[i] = g_rand_double_range(random, 20, 40);
        for (guint32 i = 0; i < problem->flow_count; i++) {
            Flow *flow = &problem->flows[i];
            draw_flow(random, problem, FALSE, flow);
            if (i >= FIRST)
                flow->start += (WlTime)(1 + MIN((i - FIRST) / WAVE, WAVES)) * 100000000000;
            if (i >= CHAINED + CHAINS) {
                flow->start = FOLLOWS;
                problem->flows[i - CHAINS].follower = i;
            }
        }
        run_solver(problem);
        compare_with_plain_solver(problem);
    }
}

/* Nodes under leaves with a taper send to all others, each on some connections at once. One case in
 * two has equal sizes, and one in three has flows of several messages. */
static void draw_crowd(GRand *random, guint32 seed, Case *problem)
{
    guint32 leaves = draw(random, 2, 6), down = draw(random, 4, 8), nodes = leaves * down;
    guint32 window = draw(random, 16, 64), each = MOST_FLOWS / 2 / nodes;
    double taper = draw(random, 1, 4), spread = draw(random, 0, 1) * 1e7;
    problem->resource_count = 2 * (nodes + leaves);
    problem->flow_count = nodes * each;
    for (guint32 i = 0; i < problem->resource_count; i++)
        problem->costs[i] =
            g_rand_double_range(random, 78, 82) * (i < 2 * nodes ? 1 : taper / down);
    for (guint32 i = 0; i < problem->flow_count; i++) {
        Flow *flow = &problem->flows[i];
        guint32 from = i / each, turn = i % each;
        guint32 to = (from + 1 + turn % (nodes - 1)) % nodes;
        *flow = (Flow){.start = turn < window ? (WlTime)(spread * g_rand_double(random)) : FOLLOWS,
                       .follower = turn + window < each ? i + window : 0,
                       .sender = from,
                       .length = from / down == to / down ? 2 : 4,
                       .hops = {{2 * from, 1},
                                {2 * to + 1, 1},
                                {2 * (nodes + from / down), g_rand_double_range(random, 0.5, 1)},
                                {2 * (nodes + to / down) + 1, 1}},
                       .messages = seed % 3 ? 1 : draw(random, 1, MESSAGES)};
        for (guint32 k = 0; k < flow->messages; k++)
            flow->bytes[k] = seed % 2 ? draw(random, 100, 65536) : 32768;
    }
}

/* Another job's small messages, one after another, between two of the crowd's nodes. */
static void add_bystander(GRand *random, Case *problem)
{
    enum { COUNT = 400 };
    Flow small = problem->flows[draw(random, 0, problem->flow_count - 1)];
    small.sender = problem->flows[problem->flow_count - 1].sender + 1;
    small.messages = 1;
    small.bytes[0] = draw(random, 16, 256);
    for (guint32 i = 1; i <= COUNT; i++) {
        small.start = i == 1 ? 0 : FOLLOWS;
        small.follower = i < COUNT ? problem->flow_count + 1 : 0;
        problem->flows[problem->flow_count++] = small;
    }
}

typedef struct {
    double last, mean; /* of the times at which senders finish */
} Finish;

static Finish finish_of(const Case *problem)
{
    double ends[MOST_RESOURCES] = {0};
    guint32 senders = problem->flows[problem->flow_count - 1].sender + 1;
    for (const Flow *flow = problem->flows; flow < problem->flows + problem->flow_count; flow++)
        ends[flow->sender] = fmax(ends[flow->sender], flow->ends[flow->messages - 1]);
    Finish finish = {0};
    for (guint32 i = 0; i < senders; i++)
        finish = (Finish){fmax(finish.last, ends[i]), finish.mean + ends[i] / senders};
    return finish;
}

/* The bystander's messages are far shorter than a step, so their rates are only estimated. */
static void a_crowd_finishes_within_a_hundredth(void)
{
    guint32 changed = 0, seeds = g_test_thorough() ? 60 : 12;
    for (guint32 seed = 0; seed < seeds; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Case *exact = g_new0(Case, 1);
        draw_crowd(random, seed, exact);
        add_bystander(random, exact);
        g_autofree Case *lagging = g_memdup2(exact, sizeof *exact);
        lagging->lag = LAG;
        run_solver(exact);
        run_solver(lagging);
        Finish expected = finish_of(exact), found = finish_of(lagging);
        g_test_message("seed %u: the last is off by %+.2f%%, and the mean by %+.2f%%", seed,
                       100 * (found.last / expected.last - 1),
                       100 * (found.mean / expected.mean - 1));
        g_assert_cmpfloat_with_epsilon(found.last, expected.last, 0.01 * expected.last);
        g_assert_cmpfloat_with_epsilon(found.mean, expected.mean, 0.01 * expected.mean);
        double alone = exact->flows[exact->flow_count - 1].ends[0];
        g_assert_cmpfloat_with_epsilon(lagging->flows[exact->flow_count - 1].ends[0], alone,
                                       0.04 * alone);
        changed += fabs(found.mean / expected.mean - 1) > 1e-6;
    }
    g_assert_cmpuint(changed, >, seeds / 3);
}

/* Each of 20 senders has a flow to each of 20 receivers, so every change reaches every flow. */
static void lag_stays_within_a_hundredth(void)
{
    enum { SIDE = SMALL_RESOURCES / 2 };
    guint32 changed = 0;
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Case *exact = g_new0(Case, 1);
        exact->resource_count = 2 * SIDE;
        exact->flow_count = SIDE * SIDE;
        for (guint32 i = 0; i < exact->resource_count; i++)
            exact->costs[i] = g_rand_double_range(random, 80, 90);
        for (guint32 i = 0; i < exact->flow_count; i++)
            exact->flows[i] = (Flow){draw(random, 0, 100000000), .length = 2,
                                     .hops = {{i / SIDE, 1}, {SIDE + i % SIDE, 1}}, .messages = 1,
                                     .bytes = {draw(random, 500000, 600000)}};
        g_autofree Case *lagging = g_memdup2(exact, sizeof *exact);
        lagging->lag = 0.005;
        run_solver(exact);
        run_solver(lagging);
        for (guint32 i = 0; i < exact->flow_count; i++) {
            double end = exact->flows[i].ends[0];
            g_assert_cmpfloat_with_epsilon(lagging->flows[i].ends[0], end,
                                           0.01 * (end - (double)exact->flows[i].start));
            changed += lagging->flows[i].ends[0] != end;
        }
    }
    g_assert_cmpuint(changed, >, 0);
}

void add_solver_tests(void)
{
    g_test_add_func("/solver/lag-stays-within-a-hundredth", lag_stays_within_a_hundredth);
    g_test_add_func("/solver/agrees-with-a-plain-solver", agrees_with_a_plain_solver);
    g_test_add_func("/solver/agrees-with-a-plain-solver-in-waves",
                    agrees_with_a_plain_solver_in_waves);
    g_test_add_func("/solver/a-crowd-finishes-within-a-hundredth",
                    a_crowd_finishes_within_a_hundredth);
}
