/* Sends and receives. */
#include "record/transfers.h"

static WlTransfer message(WlRecordKind kind, const void *buffer, WlCount count, MPI_Datatype type,
                          int peer, int tag, MPI_Comm comm, uint32_t flags)
{
    return wl_message(kind, comm, peer, tag, wl_bytes(count, type), flags | wl_memory_flag(buffer));
}

static void make_persistent(WlTransfer transfer, const MPI_Request *request)
{
    WlHandle *handle = wl_handle(wl_request_open(request, false));
    handle->is_persistent = true;
    handle->transfer = transfer;
    if (transfer.kind)
        wl_handle(transfer.communicator)->is_pinned = true;
}

#define MESSAGE_PARAMETERS WlCount count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define MESSAGE buffer, count, type, peer, tag, comm

#define SEND_MODE(name, twin, flags)                                                               \
    WL_WRAP_TWINS(name, twin, (const void *buffer, MESSAGE_PARAMETERS), (MESSAGE),                 \
                  wl_add_transfer(message(WL_RECORD_SEND, MESSAGE, flags), request))               \
    WL_WRAP(name##_init, (const void *buffer, MESSAGE_PARAMETERS, MPI_Request *request),           \
            (MESSAGE, request), make_persistent(message(WL_RECORD_SEND, MESSAGE, flags), request))

SEND_MODE(Send, Isend, 0)
SEND_MODE(Rsend, Irsend, 0)
SEND_MODE(Ssend, Issend, WL_RECORDED_SYNCHRONOUS)
SEND_MODE(Bsend, Ibsend, WL_RECORDED_BUFFERED)

WL_WRAP(Irecv, (void *buffer, MESSAGE_PARAMETERS, MPI_Request *request), (MESSAGE, request),
        wl_add_transfer(message(WL_RECORD_RECEIVE, MESSAGE, 0), request))

WL_WRAP(Recv_init, (void *buffer, MESSAGE_PARAMETERS, MPI_Request *request), (MESSAGE, request),
        make_persistent(message(WL_RECORD_RECEIVE, MESSAGE, 0), request))

/* It waits for buffered messages to leave, which is not compute. */
WL_WRAP(Buffer_detach, (void *address, WlCount *size), (address, size), (void)0)

static WlTransfer received(const void *buffer, MPI_Comm comm, const MPI_Status *status)
{
    return wl_matched_message(WL_RECORD_RECEIVE, comm, status, wl_memory_flag(buffer));
}

WL_WRAPPER(Recv, void *buffer, MESSAGE_PARAMETERS, MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Recv);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, WL_PMPI(Recv)(MESSAGE, status)))
        wl_add_transfer(received(buffer, comm, status), NULL);
    return wl_call_end(&call);
}

static void add_exchange(WlTransfer send, WlTransfer receive, const MPI_Status *status)
{
    MPI_Request none = MPI_REQUEST_NULL;
    uint32_t id = wl_request_open(&none, false);
    wl_add_transfer_as(receive, id);
    wl_add_transfer_as(send, 0);
    wl_add_completion(id, status);
    wl_handles_remove(&wl_recorder.handles, id);
}

WL_WRAPPER(Sendrecv, const void *buffer, WlCount count, MPI_Datatype type, int peer, int tag,
           void *in, WlCount in_count, MPI_Datatype in_type, int source, int in_tag, MPI_Comm comm,
           MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Sendrecv);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, WL_PMPI(Sendrecv)(buffer, count, type, peer, tag, in, in_count,
                                                  in_type, source, in_tag, comm, status)))
        add_exchange(message(WL_RECORD_SEND, MESSAGE, 0), received(in, comm, status), status);
    return wl_call_end(&call);
}

WL_WRAPPER(Sendrecv_replace, void *buffer, WlCount count, MPI_Datatype type, int peer, int tag,
           int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Sendrecv_replace);
    MPI_Status own;
    status = wl_status_or(status, &own);
    if (wl_call_returned(&call, WL_PMPI(Sendrecv_replace)(buffer, count, type, peer, tag, source,
                                                          in_tag, comm, status)))
        add_exchange(message(WL_RECORD_SEND, MESSAGE, 0), received(buffer, comm, status), status);
    return wl_call_end(&call);
}

/* The probe that matched a message has begun its receive; see probes.c. */
WL_WRAPPER(Mrecv, void *buffer, WlCount count, MPI_Datatype type, MPI_Message *matched,
           MPI_Status *status)
{
    WlCall call = wl_call_begin(WL_MPI_Mrecv);
    WlHandleKey key = WL_KEY(WL_MESSAGES, matched ? *matched : MPI_MESSAGE_NULL, NULL);
    MPI_Status own;
    status = wl_status_or(status, &own);
    bool fine = wl_call_returned(&call, WL_PMPI(Mrecv)(buffer, count, type, matched, status));
    uint32_t id = fine ? wl_handles_find(&wl_recorder.handles, key) : 0;
    if (id) {
        wl_add_completion(id, status);
        wl_handles_remove(&wl_recorder.handles, id);
    }
    return wl_call_end(&call);
}

WL_WRAPPER(Imrecv, void *buffer, WlCount count, MPI_Datatype type, MPI_Message *matched,
           MPI_Request *request)
{
    WlCall call = wl_call_begin(WL_MPI_Imrecv);
    WlHandleKey key = WL_KEY(WL_MESSAGES, matched ? *matched : MPI_MESSAGE_NULL, NULL);
    bool fine = wl_call_returned(&call, WL_PMPI(Imrecv)(buffer, count, type, matched, request));
    uint32_t id = fine ? wl_handles_find(&wl_recorder.handles, key) : 0;
    if (id)
        wl_handles_rekey(&wl_recorder.handles, id, WL_KEY(WL_REQUESTS, *request, request));
    return wl_call_end(&call);
}
