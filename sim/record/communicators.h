/* Communicators and windows. Each is written to the trace, with its members, when it is made. */
#pragma once
#include "record/recorder.h"

void wl_communicators_start(void);

/* These give 0, and mark the call as skipped, for one that reaches outside MPI_COMM_WORLD or that
 * a skipped call made. */
uint32_t wl_communicator_id(MPI_Comm communicator);
uint32_t wl_window_id(MPI_Win window);

void wl_add_window(MPI_Win window, MPI_Comm communicator);

/* The places in `whole` of a group's members, as a new array, whose length it sets. */
int *wl_group_places(MPI_Group group, MPI_Group whole, int *size);
