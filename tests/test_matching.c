/* The hashed matcher against MPI's rule as the standard words it: search a list, oldest first. */
#include "mpi/matching.h"
#include "suites.h"

static gboolean fit(const WlPost *a, const WlPost *b)
{
    return a->is_send != b->is_send && a->receiver == b->receiver && a->context == b->context &&
           (a->source == b->source || a->source == WL_ANY || b->source == WL_ANY) &&
           (a->tag == b->tag || a->tag == WL_ANY || b->tag == WL_ANY);
}

/* Wildness 1 gives receives wildcards, and 2 gives sends any tag as well, as GOAL allows. */
static WlOp draw_op(GRand *random, guint32 wildness)
{
    WlOp op = {.kind = draw(random, 0, 1) ? WL_OP_SEND : WL_OP_RECEIVE,
               .communicator = draw(random, 0, 1),
               .peer = (gint32)draw(random, 0, 2),
               .tag = (gint32)draw(random, 0, 2)};
    if (wildness > 0 && op.kind == WL_OP_RECEIVE && draw(random, 0, 3) == 0)
        op.peer = WL_ANY;
    if (wildness > (op.kind == WL_OP_SEND) && draw(random, 0, 3) == 0)
        op.tag = WL_ANY;
    return op;
}

static void run_case(GRand *random, guint32 wildness)
{
    WlOp ops[2000];
    g_autoptr(WlWorkload) workload = wl_workload_new("test", "test", 3);
    for (gsize i = 0; i < G_N_ELEMENTS(ops); i++) {
        ops[i] = draw_op(random, wildness);
        wl_workload_count(workload, &ops[i]);
    }
    g_autoptr(WlMatcher) matcher = wl_matcher_new(workload);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(WlPost));
    for (guint32 token = 0; token < G_N_ELEMENTS(ops); token++) {
        WlPost post = wl_post_of(&(WlAction){ops[token], .token = token}, draw(random, 0, 2), 0);
        WlPost partner;
        guint oldest = 0;
        while (oldest < waiting->len && !fit(&g_array_index(waiting, WlPost, oldest), &post))
            oldest++;
        gboolean met = wl_matcher_meet(matcher, &post, &partner);
        g_assert_cmpint(met, ==, oldest < waiting->len);
        if (met) {
            g_assert_cmpuint(partner.token, ==, g_array_index(waiting, WlPost, oldest).token);
            g_array_remove_index(waiting, oldest);
        } else {
            g_array_append_val(waiting, post);
        }
    }
    g_autoptr(GArray) leftovers = wl_matcher_leftovers(matcher);
    g_assert_cmpuint(leftovers->len, ==, waiting->len);
}

static void keeps_mpi_order(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (guint32 round = 0; round < 30; round++)
        run_case(random, round % 3);
}

void add_matching_tests(void)
{
    g_test_add_func("/matching/keeps-mpi-order", keeps_mpi_order);
}
