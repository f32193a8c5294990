/* Starting, waiting for, testing, cancelling and freeing requests. */
#include <stdlib.h>
#include <string.h>

#include "record/transfers.h"

enum { FEW = 16 };

/* A call that completes requests overwrites their handles, and may be given nowhere to put their
 * statuses, so both are kept here. */
typedef struct {
    WlCall call;
    int count;
    const MPI_Request *requests;
    MPI_Request *before;
    MPI_Status *statuses;
    MPI_Status *allocated_statuses;
    MPI_Request few_before[FEW];
    MPI_Status few_statuses[FEW];
} Batch;

static void begin_batch(Batch *batch, WlCall call, int count, const MPI_Request *requests)
{
    batch->call = call;
    batch->count = requests && count > 0 ? count : 0;
    batch->requests = requests;
    batch->before =
        count > FEW ? wl_resize(NULL, (size_t)count, sizeof(MPI_Request)) : batch->few_before;
    batch->allocated_statuses = NULL;
    if (batch->count)
        memcpy(batch->before, requests, (size_t)count * sizeof(MPI_Request));
}

static MPI_Status *one_status(Batch *batch, MPI_Status *given)
{
    return batch->statuses = wl_status_or(given, batch->few_statuses);
}

static MPI_Status *all_statuses(Batch *batch, MPI_Status *given)
{
    if (given != MPI_STATUSES_IGNORE)
        return batch->statuses = given;
    if (batch->count <= FEW)
        return batch->statuses = batch->few_statuses;
    batch->allocated_statuses = wl_resize(NULL, (size_t)batch->count, sizeof(MPI_Status));
    return batch->statuses = batch->allocated_statuses;
}

static uint32_t find(MPI_Request request, const MPI_Request *kept_at)
{
    return request == MPI_REQUEST_NULL
               ? 0
               : wl_handles_find(&wl_recorder.handles, WL_KEY(WL_REQUESTS, request, kept_at));
}

/* For a request whose outcome will never be known. */
static void abandon(uint32_t id)
{
    if (!id)
        return;
    const WlHandle *request = wl_handle(id);
    if (request->is_active)
        WL_ADD(request->cancel_asked && request->is_receive ? WL_RECORD_CANCELLED : WL_RECORD_FREED,
               0, id);
    wl_handles_remove(&wl_recorder.handles, id);
}

/* Completes `count` requests: those that `indices` lists, or the first ones. */
static void complete(const Batch *batch, int count, const int *indices)
{
    for (int i = 0; i < count && i < batch->count; i++) {
        int index = indices ? indices[i] : i;
        if (index < 0 || index >= batch->count)
            continue;
        uint32_t id = find(batch->before[index], batch->requests + index);
        if (!id && batch->before[index] != MPI_REQUEST_NULL)
            wl_add_skipped(); /* of file I/O, or of a call that was itself left out */
        if (!id)
            continue;
        wl_add_completion(id, &batch->statuses[i]);
        if (!wl_handle(id)->is_persistent)
            wl_handles_remove(&wl_recorder.handles, id);
    }
}

static int end_batch(Batch *batch)
{
    for (int i = 0; batch->call.result != MPI_SUCCESS && i < batch->count; i++)
        if (batch->requests[i] == MPI_REQUEST_NULL)
            abandon(find(batch->before[i], batch->requests + i));
    if (batch->before != batch->few_before)
        free(batch->before);
    free(batch->allocated_statuses);
    return wl_call_end(&batch->call);
}

WL_WRAPPER(Wait, MPI_Request *request, MPI_Status *status)
{
    Batch batch;
    begin_batch(&batch, wl_call_begin(WL_MPI_Wait), 1, request);
    if (wl_call_returned(&batch.call, PMPI_Wait(request, one_status(&batch, status))))
        complete(&batch, 1, NULL);
    return end_batch(&batch);
}

WL_WRAPPER(Test, MPI_Request *request, int *done, MPI_Status *status)
{
    Batch batch;
    begin_batch(&batch, wl_poll_begin(WL_MPI_Test), 1, request);
    if (wl_call_returned(&batch.call, PMPI_Test(request, done, one_status(&batch, status))) &&
        *done)
        complete(&batch, 1, NULL);
    return end_batch(&batch);
}

WL_WRAPPER(Waitall, int count, MPI_Request *requests, MPI_Status *statuses)
{
    Batch batch;
    begin_batch(&batch, wl_call_begin(WL_MPI_Waitall), count, requests);
    if (wl_call_returned(&batch.call,
                         PMPI_Waitall(count, requests, all_statuses(&batch, statuses))))
        complete(&batch, count, NULL);
    return end_batch(&batch);
}

WL_WRAPPER(Testall, int count, MPI_Request *requests, int *done, MPI_Status *statuses)
{
    Batch batch;
    begin_batch(&batch, wl_poll_begin(WL_MPI_Testall), count, requests);
    if (wl_call_returned(&batch.call,
                         PMPI_Testall(count, requests, done, all_statuses(&batch, statuses))) &&
        *done)
        complete(&batch, count, NULL);
    return end_batch(&batch);
}

WL_WRAPPER(Waitany, int count, MPI_Request *requests, int *index, MPI_Status *status)
{
    Batch batch;
    begin_batch(&batch, wl_call_begin(WL_MPI_Waitany), count, requests);
    if (wl_call_returned(&batch.call,
                         PMPI_Waitany(count, requests, index, one_status(&batch, status))))
        complete(&batch, 1, index);
    return end_batch(&batch);
}

WL_WRAPPER(Testany, int count, MPI_Request *requests, int *index, int *done, MPI_Status *status)
{
    Batch batch;
    begin_batch(&batch, wl_poll_begin(WL_MPI_Testany), count, requests);
    if (wl_call_returned(&batch.call,
                         PMPI_Testany(count, requests, index, done, one_status(&batch, status))) &&
        *done)
        complete(&batch, 1, index);
    return end_batch(&batch);
}

static int complete_some(WlCall call, __typeof__(PMPI_Waitsome) *real, int count,
                         MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    Batch batch;
    begin_batch(&batch, call, count, requests);
    if (wl_call_returned(&batch.call,
                         real(count, requests, done, indices, all_statuses(&batch, statuses))) &&
        *done != MPI_UNDEFINED)
        complete(&batch, *done, indices);
    return end_batch(&batch);
}

WL_WRAPPER(Waitsome, int count, MPI_Request *requests, int *done, int *indices,
           MPI_Status *statuses)
{
    return complete_some(wl_call_begin(WL_MPI_Waitsome), PMPI_Waitsome, count, requests, done,
                         indices, statuses);
}

WL_WRAPPER(Testsome, int count, MPI_Request *requests, int *done, int *indices,
           MPI_Status *statuses)
{
    return complete_some(wl_poll_begin(WL_MPI_Testsome), PMPI_Testsome, count, requests, done,
                         indices, statuses);
}

WL_WRAPPER(Request_get_status, MPI_Request request, int *done, MPI_Status *status)
{
    WlCall call = wl_poll_begin(WL_MPI_Request_get_status);
    MPI_Status own;
    status = wl_status_or(status, &own);
    bool fine = wl_call_returned(&call, PMPI_Request_get_status(request, done, status));
    uint32_t id = fine && *done ? find(request, NULL) : 0;
    if (id)
        wl_add_completion(id, status);
    return wl_call_end(&call);
}

WL_WRAPPER(Request_free, MPI_Request *request)
{
    WlCall call = wl_call_begin(WL_MPI_Request_free);
    MPI_Request before = request ? *request : MPI_REQUEST_NULL;
    if (wl_call_returned(&call, PMPI_Request_free(request)))
        abandon(find(before, request));
    return wl_call_end(&call);
}

static void ask_to_cancel(const MPI_Request *request)
{
    uint32_t id = find(*request, request);
    if (id)
        wl_handle(id)->cancel_asked = true;
}

WL_WRAP(Cancel, (MPI_Request * request), (request), ask_to_cancel(request))

static void start(int count, const MPI_Request *requests)
{
    for (int i = 0; i < count; i++) {
        uint32_t id = find(requests[i], requests + i);
        if (id)
            wl_add_transfer_as(wl_handle(id)->transfer, id);
        else
            wl_add_skipped();
    }
}

/* Open MPI replaces a persistent request with a new one if the last start is still in flight. */
static int end_start(Batch *batch, int result)
{
    if (wl_call_returned(&batch->call, result)) {
        for (int i = 0; i < batch->count; i++) {
            const MPI_Request *request = batch->requests + i;
            uint32_t id = *request != batch->before[i] ? find(batch->before[i], request) : 0;
            if (id)
                wl_handles_rekey(&wl_recorder.handles, id, WL_KEY(WL_REQUESTS, *request, request));
        }
        start(batch->count, batch->requests);
    }
    return end_batch(batch);
}

WL_WRAPPER(Start, MPI_Request *request)
{
    Batch batch;
    begin_batch(&batch, wl_call_begin(WL_MPI_Start), 1, request);
    return end_start(&batch, PMPI_Start(request));
}

WL_WRAPPER(Startall, int count, MPI_Request *requests)
{
    Batch batch;
    begin_batch(&batch, wl_call_begin(WL_MPI_Startall), count, requests);
    return end_start(&batch, PMPI_Startall(count, requests));
}
