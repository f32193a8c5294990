/* Tapes and graphs give back what they were given, in memory and when spilled. */
#include "suites.h"
#include "workload/tape.h"
#include "workload/walk.h"

enum { RANKS = 700, THREADS = 3 };

/* Of any width up to so many bits, and often at the edge of one. */
static guint64 any_number(GRand *random, guint32 bits)
{
    guint64 edge = (guint64)1 << draw(random, 0, bits - 1);
    return draw(random, 0, 1) ? edge - draw(random, 0, 1) : g_rand_int(random) % edge;
}

static WlOp any_op(GRand *random, guint32 *place, WlBytes *counts)
{
    static const guint8 kinds[] = {WL_OP_SEND, WL_OP_RECEIVE,  WL_OP_SEND, WL_OP_COMPUTE,
                                   WL_OP_WAIT, WL_OP_WAIT_ALL, WL_OP_PUT,  WL_OP_COLLECTIVE};
    *place += draw(random, 0, 3) ? 1 : (guint32)any_number(random, 6);
    WlOp op = {.kind = kinds[draw(random, 0, 7)], .place = *place};
    if (op.kind == WL_OP_WAIT_ALL)
        return op;
    gboolean is_wide = draw(random, 0, 3) == 0;
    op.amount = draw(random, 0, 1) ? 4096 : (gint64)any_number(random, is_wide ? 62 : 26);
    op.recorded_at = op.kind == WL_OP_COMPUTE ? (WlTime)any_number(random, 62) : 0;
    op.request = (guint32)any_number(random, is_wide ? 30 : 6);
    op.peer = (gint32)any_number(random, 22) - is_wide;
    op.tag = (gint32)any_number(random, is_wide ? 31 : 9) - is_wide;
    op.flags = is_wide ? (guint8)draw(random, 0, 3) : 0;
    op.where = is_wide && draw(random, 0, 1) ? WL_ON_DEVICE : WL_ON_AUTO;
    if (op.kind == WL_OP_COLLECTIVE && draw(random, 0, 7) == 0) {
        for (guint32 i = 0; i < RANKS; i++)
            counts[i] = op.amount / 3 + i;
        op.collective = WL_ALLTOALLV;
        op.counts = counts;
    }
    return op;
}

static void assert_same_op(const WlOp *got, const WlOp *wanted)
{
    g_assert_cmpmem(got, offsetof(WlOp, counts), wanted, offsetof(WlOp, counts));
    g_assert_cmpmem(got->counts, got->counts ? RANKS * sizeof(WlBytes) : 0, wanted->counts,
                    wanted->counts ? RANKS * sizeof(WlBytes) : 0);
}

/* Threads take turns of any length, both to be written and to be read. */
static void test_tape(const void *length)
{
    g_autoptr(WlWorkload) trace = wl_workload_new("t", "test", RANKS);
    g_autoptr(WlStream) stream = NULL;
    wl_tape_begin(trace);
    for (int pass = 0; pass < 2; pass++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        guint32 places[THREADS] = {0};
        WlBytes counts[RANKS];
        for (guint32 i = 0, thread = 0; i < GPOINTER_TO_UINT(length); i++) {
            thread = draw(random, 0, 200) ? thread : draw(random, 0, THREADS - 1);
            WlOp op = any_op(random, &places[thread], counts);
            WlOp got = op;
            if (stream)
                g_assert_true(stream->next(stream, thread, &got));
            else
                wl_tape_add(trace, thread, &op);
            assert_same_op(&got, &op);
        }
        if (!stream) {
            g_assert_true(wl_tape_seal(trace, NULL));
            stream = wl_tape_open(trace);
        }
    }
    for (guint32 i = 0; i < 2 * RANKS; i++)
        g_assert_false(stream->next(stream, i % RANKS, &(WlOp){0}));
}

/* Layers that each need the whole of one before, with some edges left out, added or changed. */
static void draw_graph(GRand *random, guint32 count, GArray *ops, GArray *edges)
{
    for (guint32 from = 0, first = 0, end; first < count; from = first, first = end) {
        end = first + draw(random, 1, 4);
        gboolean is_neat = draw(random, 0, 2) > 0;
        gboolean computes = draw(random, 0, 3) == 0;
        for (guint32 to = first; to < end; to++) {
            computes ^= !is_neat && draw(random, 0, 3) == 0;
            WlOp op = {.kind = computes ? WL_OP_COMPUTE : WL_OP_SEND,
                       .place = to,
                       .amount = (gint64)any_number(random, 30)};
            g_array_append_val(ops, op);
            for (guint32 need = from; need < first; need++) {
                guint32 change = is_neat ? 9 : draw(random, 0, 9);
                WlEdge edge = {change == 0 ? draw(random, 0, to - 1) : need, to, change == 1};
                if (change != 2)
                    g_array_append_val(edges, edge);
            }
        }
    }
}

static int compare_edges(const void *a, const void *b)
{
    const WlEdge *one = a;
    const WlEdge *other = b;
    return one->from != other->from ? (int)one->from - (int)other->from
                                    : other->on_start - one->on_start;
}

typedef struct {
    GArray *ops, *edges; /* sorted */
    guint32 *unmet, *first_edge;
    WlTime *ready_at;
    GQueue ready[2];
} PlainGraph;

static void make_ready(PlainGraph *plain, guint32 op)
{
    g_queue_push_tail(&plain->ready[g_array_index(plain->ops, WlOp, op).kind == WL_OP_COMPUTE],
                      GUINT_TO_POINTER(op));
}

static void follow_edges(PlainGraph *plain, guint32 op, gboolean on_start, WlTime time)
{
    for (guint32 i = plain->first_edge[op]; i < plain->edges->len; i++) {
        WlEdge edge = g_array_index(plain->edges, WlEdge, i);
        if (edge.from != op)
            return;
        if (edge.on_start != on_start)
            continue;
        plain->ready_at[edge.to] = MAX(plain->ready_at[edge.to], time);
        if (--plain->unmet[edge.to] == 0)
            make_ready(plain, edge.to);
    }
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED guint32 thread)
{
}

/* Ops are taken, and ended in any order at any time, beside a model with a counter for each. */
static void assert_runs_plainly(const WlWorkload *trace, GRand *random, GArray *ops, GArray *edges)
{
    g_autofree guint32 *numbers = g_new0(guint32, 4 * ops->len);
    g_autofree WlTime *ready_at = g_new0(WlTime, ops->len);
    PlainGraph plain = {ops, edges, numbers, numbers + ops->len, .ready_at = ready_at};
    guint32 *tickets = numbers + 2 * ops->len;
    guint32 *running = numbers + 3 * ops->len;
    for (guint32 i = edges->len; i-- > 0;) {
        plain.unmet[g_array_index(edges, WlEdge, i).to]++;
        plain.first_edge[g_array_index(edges, WlEdge, i).from] = i;
    }
    for (guint32 op = 0; op < ops->len; op++)
        if (!plain.unmet[op])
            make_ready(&plain, op);
    WlGraphRun *run = wl_graph_run_new(trace, ignore, NULL);
    for (guint32 ended = 0, count = 0; ended < ops->len;) {
        g_assert_false(wl_graph_run_finished(run, 0));
        WlTime time = ended + draw(random, 0, 50);
        if (count && draw(random, 0, 1)) {
            guint32 *chosen = &running[draw(random, 0, count - 1)];
            wl_graph_run_end(run, tickets[*chosen], time);
            follow_edges(&plain, *chosen, FALSE, time);
            *chosen = running[--count];
            ended++;
            continue;
        }
        WlOp got;
        WlTime when = 0;
        guint32 ticket = wl_graph_run_take(run, 0, &got, &when);
        GQueue *ready = &plain.ready[!plain.ready[0].length];
        g_assert_cmpint(ticket != 0, ==, ready->length != 0);
        if (!ticket)
            continue;
        guint32 op = running[count++] = GPOINTER_TO_UINT(g_queue_pop_head(ready));
        assert_same_op(&got, &g_array_index(ops, WlOp, op));
        g_assert_cmpint(when, ==, ready_at[op]);
        wl_graph_run_start(run, tickets[op] = ticket, time);
        follow_edges(&plain, op, TRUE, time);
    }
    g_assert_true(wl_graph_run_finished(run, 0));
    wl_graph_run_free(run);
}

static void check_graph(guint32 seed, guint32 count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(WlOp));
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(WlEdge));
    draw_graph(random, count, ops, edges);
    g_autoptr(WlWorkload) trace = wl_workload_new("t", "test", 1);
    wl_graph_begin(trace);
    for (guint i = 0; i < ops->len; i++)
        wl_graph_add_op(trace, &g_array_index(ops, WlOp, i), 0);
    g_assert_true(wl_graph_end_rank(trace, 0, (WlEdge *)(void *)edges->data, edges->len, NULL));
    g_assert_true(wl_graph_seal(trace, NULL));
    g_array_sort(edges, compare_edges);
    g_auto(WlRankGraph) stored = wl_rank_graph_read(trace, 0);
    g_assert_cmpmem(stored.ops->data, stored.ops->len * sizeof(WlOp), ops->data,
                    ops->len * sizeof(WlOp));
    g_assert_cmpmem(stored.edges->data, stored.edges->len * sizeof(WlEdge), edges->data,
                    edges->len * sizeof(WlEdge));
    assert_runs_plainly(trace, random, ops, edges);
}

static void test_short_graphs(void)
{
    for (guint32 seed = 0; seed < 500; seed++)
        check_graph(seed, 1 + seed % 60);
}

static void test_spilled_graph(void)
{
    check_graph(1, 300000);
}

static void test_graph_limit(void)
{
    g_autoptr(WlWorkload) trace = wl_workload_new("t", "test", 1);
    g_autoptr(GError) error = NULL;
    wl_graph_begin(trace);
    g_assert_true(wl_graph_check_size(trace, 0, 200000000, NULL));
    g_assert_false(wl_graph_check_size(trace, 0, 200000001, &error));
    g_assert_nonnull(strstr(error->message, "rank 0 has over 200 million dependencies"));
}

void add_stored_op_tests(void)
{
    g_test_add_func("/graph/an-unfinished-rank-is-held-to-the-limit", test_graph_limit);
    g_test_add_data_func("/tape/gives-back-its-ops", GUINT_TO_POINTER(10000), test_tape);
    g_test_add_data_func("/tape/spilled-gives-back-its-ops", GUINT_TO_POINTER(200000), test_tape);
    g_test_add_func("/graph/steps-run-as-their-ops-would", test_short_graphs);
    g_test_add_func("/graph/spilled-steps-run-as-their-ops-would", test_spilled_graph);
}
