/* Collectives. Only the arguments that MPI calls significant on this member are looked at. */
#include "record/blocks.h"

static bool is_in_place(WlBlocks blocks)
{
    return blocks.buffer == MPI_IN_PLACE;
}

/* The buffer that gives the sizes: `out`, unless the data is already in `in`. */
static WlBlocks source(WlBlocks out, WlBlocks in)
{
    return is_in_place(out) ? in : out;
}

/* For a rooted collective, `at_root` and `elsewhere` differ. Counts are written by member, except
 * for gatherv, where only a member's own block matters. */
static void add_rooted(WlRecordedCollective collective, WlBlocks at_root, WlBlocks elsewhere,
                       int root, MPI_Comm comm, const MPI_Request *request)
{
    uint32_t id = wl_communicator_id(comm);
    bool is_inter = id && wl_handle(id)->is_inter;
    uint32_t request_id = wl_request_open(request, id && !is_inter);
    if (is_inter)
        wl_add_skipped();
    if (!id || is_inter)
        return;
    int member = wl_handle(id)->member;
    WlBlocks blocks = member == root ? at_root : elsewhere;
    int counts = blocks.counts && collective != WL_RECORDED_GATHERV ? wl_handle(id)->size : 0;
    WL_ADD(WL_RECORD_COLLECTIVE, (size_t)counts, id, request_id,
           blocks.buffer ? wl_memory_flag(blocks.buffer) : 0, collective, (uint64_t)root,
           wl_block_bytes(blocks, member));
    for (int i = 0; i < counts; i++)
        wl_add_number(wl_block_bytes(blocks, i));
}

static void add(WlRecordedCollective collective, WlBlocks blocks, MPI_Comm comm,
                const MPI_Request *request)
{
    add_rooted(collective, blocks, blocks, 0, comm, request);
}

#ifndef WL_LARGE_COUNTS
WL_WRAP_TWINS(Barrier, Ibarrier, (MPI_Comm comm), (comm),
              add(WL_RECORDED_BARRIER, (WlBlocks){0}, comm, request))
#endif

WL_WRAP_TWINS(Bcast, Ibcast, (WL_IN_PARAMETERS, int root, MPI_Comm comm), (WL_IN, root, comm),
              add_rooted(WL_RECORDED_BCAST, wl_equal_blocks(WL_IN), wl_equal_blocks(WL_IN), root,
                         comm, request))

WL_WRAP_TWINS(Reduce, Ireduce,
              (const void *out, WL_IN_PARAMETERS, MPI_Op op, int root, MPI_Comm comm),
              (out, WL_IN, op, root, comm),
              add_rooted(WL_RECORDED_REDUCE, wl_equal_blocks(WL_IN),
                         wl_equal_blocks(out, in_count, in_type), root, comm, request))

#define REDUCTION(name, twin, collective)                                                          \
    WL_WRAP_TWINS(name, twin, (const void *out, WL_IN_PARAMETERS, MPI_Op op, MPI_Comm comm),       \
                  (out, WL_IN, op, comm), add(collective, wl_equal_blocks(WL_IN), comm, request))

REDUCTION(Allreduce, Iallreduce, WL_RECORDED_ALLREDUCE)
REDUCTION(Scan, Iscan, WL_RECORDED_SCAN)
REDUCTION(Exscan, Iexscan, WL_RECORDED_EXSCAN)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, WL_RECORDED_REDUCE_SCATTER)

WL_WRAP_TWINS(Reduce_scatter, Ireduce_scatter,
              (const void *out, void *in, const WlCount *counts, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm),
              (out, in, counts, type, op, comm),
              add(WL_RECORDED_REDUCE_SCATTER, wl_counted_blocks(in, counts, type), comm, request))

WL_WRAP_TWINS(Gather, Igather, (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, int root, MPI_Comm comm),
              (WL_OUT, WL_IN, root, comm),
              add_rooted(WL_RECORDED_GATHER, wl_equal_blocks(WL_IN), wl_equal_blocks(WL_OUT), root,
                         comm, request))

WL_WRAP_TWINS(Gatherv, Igatherv, (WL_OUT_PARAMETERS, WL_IN_V_PARAMETERS, int root, MPI_Comm comm),
              (WL_OUT, WL_IN_V, root, comm),
              add_rooted(WL_RECORDED_GATHERV, wl_counted_blocks(in, in_counts, in_type),
                         wl_equal_blocks(WL_OUT), root, comm, request))

WL_WRAP_TWINS(Scatter, Iscatter, (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, int root, MPI_Comm comm),
              (WL_OUT, WL_IN, root, comm),
              add_rooted(WL_RECORDED_SCATTER, wl_equal_blocks(WL_OUT), wl_equal_blocks(WL_IN), root,
                         comm, request))

WL_WRAP_TWINS(Scatterv, Iscatterv, (WL_OUT_V_PARAMETERS, WL_IN_PARAMETERS, int root, MPI_Comm comm),
              (WL_OUT_V, WL_IN, root, comm),
              add_rooted(WL_RECORDED_SCATTERV, wl_counted_blocks(out, out_counts, out_type),
                         wl_equal_blocks(WL_IN), root, comm, request))

WL_WRAP_TWINS(Allgather, Iallgather, (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, MPI_Comm comm),
              (WL_OUT, WL_IN, comm),
              add(WL_RECORDED_ALLGATHER, wl_equal_blocks(WL_IN), comm, request))

WL_WRAP_TWINS(Allgatherv, Iallgatherv, (WL_OUT_PARAMETERS, WL_IN_V_PARAMETERS, MPI_Comm comm),
              (WL_OUT, WL_IN_V, comm),
              add(WL_RECORDED_ALLGATHERV, wl_counted_blocks(in, in_counts, in_type), comm, request))

WL_WRAP_TWINS(Alltoall, Ialltoall, (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, MPI_Comm comm),
              (WL_OUT, WL_IN, comm),
              add(WL_RECORDED_ALLTOALL, wl_equal_blocks(WL_IN), comm, request))

WL_WRAP_TWINS(Alltoallv, Ialltoallv, (WL_OUT_V_PARAMETERS, WL_IN_V_PARAMETERS, MPI_Comm comm),
              (WL_OUT_V, WL_IN_V, comm),
              add(WL_RECORDED_ALLTOALLV,
                  source(wl_counted_blocks(out, out_counts, out_type),
                         wl_counted_blocks(in, in_counts, in_type)),
                  comm, request))

WL_WRAP_TWINS(Alltoallw, Ialltoallw, (WL_W_PARAMETERS(WlDisplacement), MPI_Comm comm), (WL_W, comm),
              add(WL_RECORDED_ALLTOALLV,
                  source(wl_typed_blocks(out, out_counts, out_types),
                         wl_typed_blocks(in, in_counts, in_types)),
                  comm, request))
