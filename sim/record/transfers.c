#include "record/transfers.h"

#include <dlfcn.h>
#include <string.h>

/* CU_POINTER_ATTRIBUTE_MEMORY_TYPE and CU_MEMORYTYPE_DEVICE in CUDA's driver API. */
enum { CUDA_MEMORY_TYPE = 2, CUDA_DEVICE_MEMORY = 2, CUDA_SEARCH_INTERVAL = 1 << 16 };

uint64_t wl_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

/* A program may load CUDA at any time. Looking for it is slow, so that is done ever more rarely. */
static void look_for_cuda(void)
{
    uint64_t seen = wl_recorder.buffers_seen++;
    if (seen % CUDA_SEARCH_INTERVAL && (seen & (seen - 1)))
        return;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, "cuPointerGetAttribute") : NULL;
    memcpy(&wl_recorder.ask_cuda, &address, sizeof address);
}

uint32_t wl_memory_flag(const void *buffer)
{
    if (!wl_recorder.ask_cuda)
        look_for_cuda();
    unsigned type = 0;
    return wl_recorder.ask_cuda &&
                   wl_recorder.ask_cuda(&type, CUDA_MEMORY_TYPE, (uintptr_t)buffer) == 0 &&
                   type == CUDA_DEVICE_MEMORY
               ? WL_RECORDED_DEVICE
               : 0;
}

WlTransfer wl_message(WlRecordKind kind, MPI_Comm comm, int peer, int tag, uint64_t bytes,
                      uint32_t flags)
{
    uint32_t id = peer == MPI_PROC_NULL ? 0 : wl_communicator_id(comm);
    return (WlTransfer){id ? kind : 0,
                        id,
                        flags,
                        peer == MPI_ANY_SOURCE ? 0 : (uint64_t)peer + 1,
                        tag == MPI_ANY_TAG ? 0 : (uint64_t)tag + 1,
                        bytes};
}

static uint64_t bytes_received(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

WlTransfer wl_matched_message(WlRecordKind kind, MPI_Comm comm, const MPI_Status *status,
                              uint32_t flags)
{
    return wl_message(kind, comm, status->MPI_SOURCE, status->MPI_TAG, bytes_received(status),
                      flags);
}

uint32_t wl_request_open(const MPI_Request *request, bool is_active)
{
    if (!request)
        return 0;
    uint32_t id = wl_handles_add(&wl_recorder.handles, WL_KEY(WL_REQUESTS, *request, request));
    wl_handle(id)->is_active = is_active;
    return id;
}

void wl_add_transfer_as(WlTransfer transfer, uint32_t id)
{
    if (!transfer.kind)
        return;
    if (id) {
        wl_handle(id)->is_active = true;
        wl_handle(id)->is_receive = transfer.kind == WL_RECORD_RECEIVE;
        wl_handle(id)->cancel_asked = false;
    }
    WL_ADD((WlRecordKind)transfer.kind, 0, transfer.communicator, id, transfer.flags, transfer.peer,
           transfer.tag, transfer.bytes);
}

void wl_add_transfer(WlTransfer transfer, const MPI_Request *request)
{
    wl_add_transfer_as(transfer, wl_request_open(request, false));
}

void wl_add_completion(uint32_t id, const MPI_Status *status)
{
    WlHandle *request = wl_handle(id);
    if (!request->is_active)
        return;
    request->is_active = false;
    int cancelled = 0;
    if (request->cancel_asked)
        PMPI_Test_cancelled(status, &cancelled);
    if (cancelled)
        WL_ADD(WL_RECORD_CANCELLED, 0, id);
    else if (request->is_receive)
        WL_ADD(WL_RECORD_DONE, 0, id, (uint64_t)status->MPI_SOURCE + 1,
               (uint64_t)status->MPI_TAG + 1, bytes_received(status));
    else
        WL_ADD(WL_RECORD_DONE, 0, id);
}
