/* NCCL's allreduce in the switches between a node's accelerators (NVLink SHARP). Each member asks
 * the switches for the sum of its n-th of a chunk, and then has them copy that to all. So it sends
 * the chunk and an n-th of it, and receives as much.
 *
 * As with SHARP, a message from each member to the next stands for that traffic. WL_FRAMING_NVLS
 * adds the n-th.
 *
 * Nothing waits for a chunk but the end of the call, so where no other call takes turns at the
 * channels, each channel's chunks go as one train.
 *
 * Left out: allgather, reduce_scatter and jobs of several nodes, which NCCL can also run so. */
#include "mpi/coll/channels.h"

enum { CHUNK = 512 << 10, LEAST_FOR_CHANNEL = 32 << 10, CHUNKS_AHEAD = 8 };

guint32 wl_nvls_channels(const WlCall *call)
{
    guint32 most = wl_setting(call, WL_KEY_CHANNELS);
    return (guint32)CLAMP(call->bytes / LEAST_FOR_CHANNEL, 1, most ? most : WL_NVLS_CHANNELS);
}

const char *wl_nvls_fallback(const WlCall *call, G_GNUC_UNUSED const WlChoice *choice)
{
    return call->rings && call->rings->switches_reduce ? NULL : "nccl-ring";
}

gboolean wl_nvls_keeps_flowing(const WlSystem *system)
{
    double pass = CHUNK * wl_picoseconds_per_byte(system->node.accelerator.channel_bandwidth);
    return system->mpi.nccl_trains &&
           (double)system->mpi.nccl[WL_FRAMING_NVLS - WL_FRAMING_LL] < pass * CHUNKS_AHEAD / 2;
}

gboolean wl_nvls_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    WlRange share = wl_piece(wl_vector(call), wl_element(call), cursor->strands, cursor->strand);
    if (cursor->offset >= share.bytes)
        return FALSE;
    WlBytes chunk = call->sends_trains ? share.bytes : CHUNK;
    step->from = wl_member_at(call, -1);
    wl_send_range(step, wl_member_at(call, 1), wl_range_part(share, cursor->offset, chunk));
    step->flags = WL_OP_IN_SWITCHES;
    step->channel = cursor->strand;
    step->framing = WL_FRAMING_NVLS;
    step->receive_group = WL_GROUP_EVEN;
    step->slack = CHUNKS_AHEAD - 1;
    cursor->offset += chunk;
    return TRUE;
}
