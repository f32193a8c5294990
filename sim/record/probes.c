/* Probes. One that matches takes its message out of matching, as a posted receive does, so it is
 * written as a probe and then a nonblocking receive, which MPI_Mrecv completes. */
#include "record/transfers.h"

static void add_probe(MPI_Comm comm, const MPI_Status *status, const MPI_Message *matched)
{
    WlTransfer transfer = wl_matched_message(WL_RECORD_PROBE, comm, status, 0);
    wl_add_transfer_as(transfer, 0);
    if (!matched)
        return;
    if (transfer.kind)
        transfer.kind = WL_RECORD_RECEIVE;
    wl_add_transfer_as(transfer,
                       wl_handles_add(&wl_recorder.handles, WL_KEY(WL_MESSAGES, *matched, NULL)));
}

WL_WRAPPER(Probe, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Probe);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, PMPI_Probe(source, tag, comm, status)))
        add_probe(comm, status, NULL);
    return wl_call_end(&call);
}

WL_WRAPPER(Iprobe, int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    WlCall call = wl_poll_begin(WL_MPI_Iprobe);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, PMPI_Iprobe(source, tag, comm, found, status)) && *found)
        add_probe(comm, status, NULL);
    return wl_call_end(&call);
}

WL_WRAPPER(Mprobe, int source, int tag, MPI_Comm comm, MPI_Message *matched, MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Mprobe);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, PMPI_Mprobe(source, tag, comm, matched, status)))
        add_probe(comm, status, matched);
    return wl_call_end(&call);
}

WL_WRAPPER(Improbe, int source, int tag, MPI_Comm comm, int *found, MPI_Message *matched,
           MPI_Status *status)
{
    WlCall call = wl_poll_begin(WL_MPI_Improbe);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, PMPI_Improbe(source, tag, comm, found, matched, status)) && *found)
        add_probe(comm, status, matched);
    return wl_call_end(&call);
}
