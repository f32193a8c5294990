#include "workload/otf2_sizes.h"

#include "workload/given_bytes.h"

static const guint8 COLLECTIVES[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = WL_BARRIER,
    [OTF2_COLLECTIVE_OP_BCAST] = WL_BCAST,
    [OTF2_COLLECTIVE_OP_GATHER] = WL_GATHER,
    [OTF2_COLLECTIVE_OP_GATHERV] = WL_GATHERV,
    [OTF2_COLLECTIVE_OP_SCATTER] = WL_SCATTER,
    [OTF2_COLLECTIVE_OP_SCATTERV] = WL_SCATTERV,
    [OTF2_COLLECTIVE_OP_ALLGATHER] = WL_ALLGATHER,
    [OTF2_COLLECTIVE_OP_ALLGATHERV] = WL_ALLGATHERV,
    [OTF2_COLLECTIVE_OP_ALLTOALL] = WL_ALLTOALL,
    [OTF2_COLLECTIVE_OP_ALLTOALLV] = WL_ALLTOALLV,
    [OTF2_COLLECTIVE_OP_ALLTOALLW] = WL_ALLTOALLV,
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = WL_ALLREDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE] = WL_REDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = WL_REDUCE_SCATTER,
    [OTF2_COLLECTIVE_OP_SCAN] = WL_SCAN,
    [OTF2_COLLECTIVE_OP_EXSCAN] = WL_EXSCAN,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = WL_REDUCE_SCATTER,
};

/* One block of a total over `members`. With MPI_IN_PLACE the caller's own block is left out, and
 * nothing says so; it is taken to be so where only that gives whole elements. */
static WlBytes one_block(WlBytes total, WlBytes members, WlBytes element)
{
    if (members > 1 && total % (members * element) != 0 && total % ((members - 1) * element) == 0)
        return total / (members - 1);
    return members > 1 && total % members != 0 && total % (members - 1) == 0 ? total / (members - 1)
                                                                             : total / members;
}

static void share_count(WlOtf2Sizes *sizes, guint32 rank, WlBytes count, WlOp *op)
{
    GPtrArray *rows = sizes->workload->shared_counts;
    guint32 call = wl_map_claim(&sizes->calls_so_far, (WlKey){rank, op->communicator})->value++;
    WlMapSlot *row = wl_map_claim(&sizes->rows, (WlKey){op->communicator, call});
    if (!row->value) {
        row->value = rows->len;
        g_ptr_array_add(
            rows,
            g_new0(WlBytes, wl_workload_communicator(sizes->workload, op->communicator)->size));
    }
    op->shared_counts = row->value;
    ((WlBytes *)rows->pdata[row->value])[op->member] = count;
}

/* The size of a call whose blocks are all alike. */
static WlBytes scorep_amount(const WlOp *op, WlBytes members, WlBytes sent, WlBytes received)
{
    WlBytes others = MAX(1, members - 1);
    switch (op->collective) {
    case WL_BCAST:
    case WL_SCATTER:
        return received ? received : sent / others;
    case WL_REDUCE:
    case WL_GATHER:
        return sent ? sent : received / others;
    case WL_ALLREDUCE:
    case WL_REDUCE_SCATTER:
        return one_block(received, members, 4);
    case WL_SCAN:
        /* Sent and received add up to P + 1 blocks, or to P - 1 in place. */
        if (sent * (op->member + 1) == received * (members - op->member))
            return (sent + received) / (members + 1);
        return (sent + received) / others;
    case WL_EXSCAN:
        return (sent + received) / others;
    default:
        return one_block(received, members, 1);
    }
}

WlBytes wl_otf2_sizes_fill(WlOtf2Sizes *sizes, guint32 rank, OTF2_CollectiveOp operation,
                           WlBytes sent, WlBytes received, WlOp *op)
{
    op->collective = COLLECTIVES[operation];
    WlBytes members = wl_workload_communicator(sizes->workload, op->communicator)->size;
    WlBytes repeats = sizes->from_scorep ? members : 1;
    switch (operation) {
    case OTF2_COLLECTIVE_OP_GATHERV:
        op->amount = sent;
        return sent;
    case OTF2_COLLECTIVE_OP_SCATTERV:
        share_count(sizes, rank, received, op);
        return (guint32)op->peer == op->member ? sent : received;
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        share_count(sizes, rank, one_block(sent, repeats, 1), op);
        return one_block(sent, repeats, 1);
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
        share_count(sizes, rank, one_block(received, repeats, 4), op);
        return sent;
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
        share_count(sizes, rank, received, op);
        op->amount = sent;
        op->flags |= WL_OP_PROPORTIONS;
        sizes->estimated++;
        return sent;
    default:
        op->amount =
            sizes->from_scorep ? scorep_amount(op, members, sent, received) : MAX(sent, received);
        return wl_given_bytes(op, (guint32)members);
    }
}

void wl_otf2_sizes_clear(WlOtf2Sizes *sizes)
{
    wl_map_clear(&sizes->calls_so_far);
    wl_map_clear(&sizes->rows);
}
