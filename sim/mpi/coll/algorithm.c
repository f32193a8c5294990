#include "mpi/coll/algorithm.h"

#include "base/suggest.h"

static const WlAlgorithm ALGORITHMS[] = {
    {"dissemination", WL_BARRIER, wl_dissemination_step, "log2 P rounds, at doubling distances"},
    {"binomial", WL_BCAST, wl_binomial_down_step, "the whole vector down a binomial tree"},
    {"scatter-allgather", WL_BCAST, wl_scatter_allgather_step,
     "pieces down a binomial tree, then round a ring"},
    {"binomial", WL_REDUCE, wl_binomial_up_step, "the whole vector up a binomial tree"},
    {"recursive-doubling", WL_ALLREDUCE, wl_recursive_doubling_step,
     "log2 P exchanges of the whole vector"},
    {"rabenseifner", WL_ALLREDUCE, wl_rabenseifner_step,
     "reduces by halving, then gathers by doubling"},
    {"ring", WL_ALLREDUCE, wl_ring_step, "pieces twice round a ring"},
    {"binomial", WL_GATHER, wl_binomial_up_step, "growing blocks up a binomial tree"},
    {"linear", WL_GATHER, wl_linear_rooted_step, "each member straight to the root"},
    {"linear", WL_GATHERV, wl_linear_rooted_step, "each member straight to the root"},
    {"binomial", WL_SCATTER, wl_binomial_down_step, "shrinking blocks down a binomial tree"},
    {"linear", WL_SCATTER, wl_linear_rooted_step, "the root straight to each member"},
    {"linear", WL_SCATTERV, wl_linear_rooted_step, "the root straight to each member"},
    {"bruck", WL_ALLGATHER, wl_bruck_step, "log2 P rounds of doubling size"},
    {"ring", WL_ALLGATHER, wl_ring_step, "blocks round a ring"},
    {"ring", WL_ALLGATHERV, wl_ring_step, "blocks round a ring"},
    {"bruck", WL_ALLTOALL, wl_bruck_step, "log2 P rounds of half the blocks"},
    {"pairwise", WL_ALLTOALL, wl_pairwise_step, "P - 1 exchanges, one after another"},
    {"pairwise", WL_ALLTOALLV, wl_pairwise_step, "P - 1 exchanges, one after another"},
    {"ring", WL_REDUCE_SCATTER, wl_ring_step, "partial sums round a ring"},
    {"recursive-doubling", WL_SCAN, wl_scan_step, "log2 P rounds, at doubling distances"},
    {"recursive-doubling", WL_EXSCAN, wl_scan_step, "log2 P rounds, at doubling distances"},
    {NULL, 0, NULL, NULL},
};

const WlAlgorithm *wl_algorithms(void)
{
    return ALGORITHMS;
}

const WlAlgorithm *wl_algorithm_find(WlCollective collective, const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(ALGORITHMS)] = {NULL};
    const WlAlgorithm *rows[G_N_ELEMENTS(ALGORITHMS)] = {NULL};
    gsize count = 0;
    for (const WlAlgorithm *row = ALGORITHMS; row->name; row++) {
        if (row->collective == collective) {
            names[count] = row->name;
            rows[count++] = row;
        }
    }
    g_autofree char *what = g_strconcat(wl_collective_name(collective), " algorithm", NULL);
    int index = 0;
    return wl_choose(name, names, what, &index, error) ? rows[index] : NULL;
}
