/* What the wrappers share to describe a transfer and its request. All need the lock held. */
#pragma once
#include "record/communicators.h"

uint64_t wl_bytes(MPI_Count count, MPI_Datatype type);

/* WL_RECORDED_DEVICE if CUDA is loaded and says that the buffer is in a GPU's memory, or else 0. */
uint32_t wl_memory_flag(const void *buffer);

/* A message to or from a member, with MPI's own wildcards and MPI_PROC_NULL. */
WlTransfer wl_message(WlRecordKind kind, MPI_Comm comm, int peer, int tag, uint64_t bytes,
                      uint32_t flags);

/* The message that a status tells of. */
WlTransfer wl_matched_message(WlRecordKind kind, MPI_Comm comm, const MPI_Status *status,
                              uint32_t flags);

/* An id for a new request; 0 if `request` is NULL. It is active if a record will begin it. */
uint32_t wl_request_open(const MPI_Request *request, bool is_active);

/* Adds a transfer under a request's id, or under 0 if it blocks. */
void wl_add_transfer_as(WlTransfer transfer, uint32_t id);

/* The same for a new request, or for NULL. */
void wl_add_transfer(WlTransfer transfer, const MPI_Request *request);

/* Adds the end of a request, if it is active. The id stays in use. */
void wl_add_completion(uint32_t id, const MPI_Status *status);

/* A place for a status, even where the program does not want it. */
static inline MPI_Status *wl_status_or(MPI_Status *given, MPI_Status *own)
{
    return given == MPI_STATUS_IGNORE ? own : given;
}
