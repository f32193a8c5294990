/* The sizes of collective calls. DUMPI does not mark MPI_IN_PLACE, with which one side's count and
 * type mean nothing, so each size is read from the side that always counts. */
#include "workload/dumpi_rank.h"
#include "workload/given_bytes.h"

/* Where a call has its arguments. */
typedef struct {
    guint8 communicator;
    guint8 root;                  /* 0 if it has none */
    guint8 count, type;           /* of a member's block */
    guint8 root_count, root_type; /* of the same, at the root */
} Places;

static const Places PLACES[WL_COLLECTIVES] = {
    [WL_BARRIER] = {0, 0, 0, 0, 0, 0},        [WL_BCAST] = {3, 2, 0, 1, 0, 1},
    [WL_REDUCE] = {4, 3, 0, 1, 0, 1},         [WL_ALLREDUCE] = {3, 0, 0, 1, 0, 0},
    [WL_GATHER] = {4, 3, 1, 2, 5, 6},         [WL_GATHERV] = {5, 4, 2, 3, 6, 8},
    [WL_SCATTER] = {4, 3, 1, 2, 5, 6},        [WL_SCATTERV] = {6, 5, 3, 4, 7, 2},
    [WL_ALLGATHER] = {4, 0, 2, 3, 0, 0},      [WL_ALLGATHERV] = {6, 0, 3, 5, 0, 0},
    [WL_ALLTOALL] = {4, 0, 2, 3, 0, 0},       [WL_ALLTOALLV] = {7, 0, 1, 3, 0, 0},
    [WL_REDUCE_SCATTER] = {4, 0, 1, 2, 0, 0}, [WL_SCAN] = {3, 0, 0, 1, 0, 0},
    [WL_EXSCAN] = {3, 0, 0, 1, 0, 0},
};

/* From MPI_Alltoallv's arguments for sending to those for receiving. */
enum { TO_RECEIVING = 3 };

/* Each member's block. `type` is one for all, or in MPI_Alltoallw a list. */
static WlBytes *blocks_of(WlDumpiRank *rank, guint32 size, WlDumpiArgument counts,
                          WlDumpiArgument type)
{
    WlBytes *blocks = g_new0(WlBytes, size);
    if (counts.count != size || (type.count && type.count != size))
        (void)wl_dumpi_refuse(rank, "there are %u counts for %u ranks" WL_DUMPI_DAMAGED,
                              counts.count, size);
    for (guint32 i = 0; i < size && !rank->error; i++)
        blocks[i] = wl_dumpi_bytes(rank, counts.items[i], type.count ? type.items[i] : type.value);
    return blocks;
}

static void use_blocks(WlOp *op, guint32 size, const WlBytes *blocks)
{
    op->counts = op->collective == WL_GATHERV ? NULL : blocks;
    if (op->collective == WL_GATHERV || op->collective == WL_SCATTERV)
        op->amount = blocks[op->member];
    else if (op->collective != WL_ALLTOALLV)
        for (guint32 i = 0; i < size; i++)
            op->amount = MAX(op->amount, blocks[i]);
}

void wl_dumpi_read_collective(WlDumpiRank *rank)
{
    WlCollective collective = rank->record->call->variant;
    const WlDumpiArgument *at = rank->record->arguments;
    Places places = PLACES[collective];
    WlDumpiCommunicator *communicator = wl_dumpi_communicator(rank, at[places.communicator].value);
    if (!communicator)
        return;
    WlOp op = {.collective = (guint8)collective, .member = communicator->member};
    if (places.root) {
        op.peer = (gint32)at[places.root].value;
        wl_dumpi_world_rank(rank, communicator, op.peer);
    }
    gboolean is_root = places.root && op.peer == (gint32)communicator->member;
    const WlDumpiArgument *count = &at[is_root ? places.root_count : places.count];
    const WlDumpiArgument *type = &at[is_root ? places.root_type : places.type];
    if (collective == WL_ALLTOALLV && !count->count) {
        count += TO_RECEIVING;
        type += TO_RECEIVING;
    }
    g_autofree WlBytes *blocks = NULL;
    if (collective == WL_ALLGATHERV || collective == WL_ALLTOALLV ||
        collective == WL_REDUCE_SCATTER ||
        (is_root && (collective == WL_GATHERV || collective == WL_SCATTERV))) {
        blocks = blocks_of(rank, communicator->size, *count, *type);
        use_blocks(&op, communicator->size, blocks);
    } else if (collective != WL_BARRIER) {
        op.amount = wl_dumpi_bytes(rank, count->value, type->value);
    }
    wl_dumpi_add_bytes(rank, rank->record->id, wl_given_bytes(&op, communicator->size));
    wl_dumpi_emit_collective(rank, communicator, op);
}
