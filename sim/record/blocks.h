/* A collective's buffer, as its arguments describe it. */
#pragma once
#include "record/transfers.h"

typedef struct {
    const void *buffer;
    WlCount count; /* of every block, unless there are `counts` */
    const WlCount *counts;
    MPI_Datatype type; /* of every block, unless there are `types` */
    const MPI_Datatype *types;
} WlBlocks;

static inline WlBlocks wl_equal_blocks(const void *buffer, WlCount count, MPI_Datatype type)
{
    return (WlBlocks){.buffer = buffer, .count = count, .type = type};
}

static inline WlBlocks wl_counted_blocks(const void *buffer, const WlCount *counts,
                                         MPI_Datatype type)
{
    return (WlBlocks){.buffer = buffer, .counts = counts, .type = type};
}

static inline WlBlocks wl_typed_blocks(const void *buffer, const WlCount *counts,
                                       const MPI_Datatype *types)
{
    return (WlBlocks){.buffer = buffer, .counts = counts, .types = types};
}

static inline uint64_t wl_block_bytes(WlBlocks blocks, int index)
{
    return wl_bytes(blocks.counts ? blocks.counts[index] : blocks.count,
                    blocks.types ? blocks.types[index] : blocks.type);
}

/* The parameters and arguments of the usual forms of buffer. */
#define WL_OUT_PARAMETERS const void *out, WlCount out_count, MPI_Datatype out_type
#define WL_OUT out, out_count, out_type
#define WL_IN_PARAMETERS void *in, WlCount in_count, MPI_Datatype in_type
#define WL_IN in, in_count, in_type
#define WL_OUT_V_PARAMETERS                                                                        \
    const void *out, const WlCount *out_counts, const WlDisplacement *out_at, MPI_Datatype out_type
#define WL_OUT_V out, out_counts, out_at, out_type
#define WL_IN_V_PARAMETERS                                                                         \
    void *in, const WlCount *in_counts, const WlDisplacement *in_at, MPI_Datatype in_type
#define WL_IN_V in, in_counts, in_at, in_type
#define WL_W_PARAMETERS(Displacement)                                                              \
    const void *out, const WlCount *out_counts, const Displacement *out_at,                        \
        const MPI_Datatype *out_types, void *in, const WlCount *in_counts,                         \
        const Displacement *in_at, const MPI_Datatype *in_types
#define WL_W out, out_counts, out_at, out_types, in, in_counts, in_at, in_types
