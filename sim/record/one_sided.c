/* Making windows, and putting, getting and accumulating through them. */
#include "record/blocks.h"

static WlTransfer transfer(WlRecordKind kind, WlBlocks data, int target, MPI_Win window,
                           uint32_t flags)
{
    uint32_t id = target == MPI_PROC_NULL ? 0 : wl_window_id(window);
    return (WlTransfer){id ? kind : 0,        id, flags | wl_memory_flag(data.buffer),
                        (uint64_t)target + 1, 1,  wl_block_bytes(data, 0)};
}

static void add(WlRecordKind kind, WlBlocks data, int target, MPI_Win window, uint32_t flags,
                const MPI_Request *request)
{
    wl_add_transfer(transfer(kind, data, target, window, flags), request);
}

static uint32_t flags_for(MPI_Op op)
{
    return op == MPI_NO_OP ? 0 : WL_RECORDED_ACCUMULATES;
}

static void add_get_accumulate(WlBlocks out, WlBlocks in, int target, MPI_Op op, MPI_Win window,
                               const MPI_Request *request)
{
    if (op != MPI_NO_OP)
        add(WL_RECORD_PUT, out, target, window, WL_RECORDED_IMPLIED, NULL);
    add(WL_RECORD_GET, in, target, window, flags_for(op), request);
}

#define TARGET_PARAMETERS int target, MPI_Aint at, WlCount count, MPI_Datatype type
#define TARGET target, at, count, type

WL_WRAP_TWINS(Put, Rput, (WL_OUT_PARAMETERS, TARGET_PARAMETERS, MPI_Win window),
              (WL_OUT, TARGET, window),
              add(WL_RECORD_PUT, wl_equal_blocks(WL_OUT), target, window, 0, request))

WL_WRAP_TWINS(Get, Rget, (WL_IN_PARAMETERS, TARGET_PARAMETERS, MPI_Win window),
              (WL_IN, TARGET, window),
              add(WL_RECORD_GET, wl_equal_blocks(in, count, type), target, window, 0, request))

WL_WRAP_TWINS(Accumulate, Raccumulate,
              (WL_OUT_PARAMETERS, TARGET_PARAMETERS, MPI_Op op, MPI_Win window),
              (WL_OUT, TARGET, op, window),
              add(WL_RECORD_PUT, wl_equal_blocks(WL_OUT), target, window, flags_for(op), request))

WL_WRAP_TWINS(Get_accumulate, Rget_accumulate,
              (WL_OUT_PARAMETERS, WL_IN_PARAMETERS, TARGET_PARAMETERS, MPI_Op op, MPI_Win window),
              (WL_OUT, WL_IN, TARGET, op, window),
              add_get_accumulate(wl_equal_blocks(WL_OUT), wl_equal_blocks(in, count, type), target,
                                 op, window, request))

#ifndef WL_LARGE_COUNTS
WL_WRAP(Fetch_and_op,
        (const void *out, void *in, MPI_Datatype type, int target, MPI_Aint at, MPI_Op op,
         MPI_Win window),
        (out, in, type, target, at, op, window),
        add(WL_RECORD_GET, wl_equal_blocks(in, 1, type), target, window, flags_for(op), NULL))

WL_WRAP(Compare_and_swap,
        (const void *out, const void *expected, void *in, MPI_Datatype type, int target,
         MPI_Aint at, MPI_Win window),
        (out, expected, in, type, target, at, window),
        add(WL_RECORD_GET, wl_equal_blocks(in, 1, type), target, window, WL_RECORDED_ACCUMULATES,
            NULL))
#endif

WL_WRAP(Win_create,
        (void *base, MPI_Aint size, WlDisplacement unit, MPI_Info info, MPI_Comm comm,
         MPI_Win *made),
        (base, size, unit, info, comm, made), wl_add_window(*made, comm))

#define ALLOCATION(name)                                                                           \
    WL_WRAP(name,                                                                                  \
            (MPI_Aint size, WlDisplacement unit, MPI_Info info, MPI_Comm comm, void *base,         \
             MPI_Win *made),                                                                       \
            (size, unit, info, comm, base, made), wl_add_window(*made, comm))

ALLOCATION(Win_allocate)
ALLOCATION(Win_allocate_shared)
