/* Neighbourhood collectives: a message from each source and one to each destination. */
#include <stdlib.h>

#include "record/blocks.h"

typedef struct {
    int ins, outs;
    int *ranks; /* the sources, and then the destinations */
} Neighbours;

static Neighbours find_neighbours(MPI_Comm comm, int member)
{
    int topology = MPI_UNDEFINED;
    int weighted = 0;
    Neighbours found = {0};
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &found.ins, &found.outs, &weighted);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, member, &found.ins);
        found.outs = found.ins;
    } else {
        PMPI_Cartdim_get(comm, &found.ins);
        found.outs = found.ins *= 2;
    }
    int both = found.ins + found.outs;
    int *ranks = found.ranks = wl_resize(NULL, 2 * (size_t)both, sizeof(int)); /* and weights */
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors(comm, found.ins, ranks, ranks + both, found.outs,
                                  ranks + found.ins, ranks + both + found.ins);
        return found;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(comm, member, found.ins, ranks);
    for (int i = 0; topology == MPI_CART && i < found.ins; i += 2)
        PMPI_Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    for (int i = 0; i < found.outs; i++)
        ranks[found.ins + i] = ranks[i];
    return found;
}

static size_t count_real(const int *ranks, int count)
{
    size_t real = 0;
    for (int i = 0; i < count; i++)
        real += ranks[i] != MPI_PROC_NULL;
    return real;
}

static void add(WlBlocks out, MPI_Comm comm, const MPI_Request *request)
{
    uint32_t id = wl_communicator_id(comm);
    uint32_t request_id = wl_request_open(request, id != 0);
    if (!id)
        return;
    Neighbours found = find_neighbours(comm, wl_handle(id)->member);
    size_t sources = count_real(found.ranks, found.ins);
    WL_ADD(WL_RECORD_NEIGHBOURS, sources + 2 * count_real(found.ranks + found.ins, found.outs), id,
           request_id, wl_memory_flag(out.buffer), sources);
    for (int i = 0; i < found.ins + found.outs; i++) {
        if (found.ranks[i] == MPI_PROC_NULL)
            continue;
        wl_add_number((uint64_t)found.ranks[i] + 1);
        if (i >= found.ins)
            wl_add_number(wl_block_bytes(out, i - found.ins));
    }
    free(found.ranks);
}

WL_WRAP_TWINS(Neighbor_allgather, Ineighbor_allgather,
              (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, MPI_Comm comm), (WL_OUT, WL_IN, comm),
              add(wl_equal_blocks(WL_OUT), comm, request))

WL_WRAP_TWINS(Neighbor_allgatherv, Ineighbor_allgatherv,
              (WL_OUT_PARAMETERS, WL_IN_V_PARAMETERS, MPI_Comm comm), (WL_OUT, WL_IN_V, comm),
              add(wl_equal_blocks(WL_OUT), comm, request))

WL_WRAP_TWINS(Neighbor_alltoall, Ineighbor_alltoall,
              (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, MPI_Comm comm), (WL_OUT, WL_IN, comm),
              add(wl_equal_blocks(WL_OUT), comm, request))

WL_WRAP_TWINS(Neighbor_alltoallv, Ineighbor_alltoallv,
              (WL_OUT_V_PARAMETERS, WL_IN_V_PARAMETERS, MPI_Comm comm), (WL_OUT_V, WL_IN_V, comm),
              add(wl_counted_blocks(out, out_counts, out_type), comm, request))

WL_WRAP_TWINS(Neighbor_alltoallw, Ineighbor_alltoallw, (WL_W_PARAMETERS(MPI_Aint), MPI_Comm comm),
              (WL_W, comm), add(wl_typed_blocks(out, out_counts, out_types), comm, request))
