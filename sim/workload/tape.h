/* A trace compiled to a few bytes an op. It is read and checked once, and then replayed from a
 * spill (base/spill.h) with one small buffer a thread and no open file but that one. */
#pragma once
#include "workload/workload.h"

/* Gives the workload an empty tape. Threads are added as ops for them come. */
void wl_tape_begin(WlWorkload *workload);
void wl_tape_free(WlTape *tape);

/* Appends an op to a thread, and counts it. Threads may be written in any order. */
void wl_tape_add(WlWorkload *workload, guint32 thread, const WlOp *op);

/* Frees the memory used for writing a thread, if no more is to come. */
void wl_tape_end_thread(WlWorkload *workload, guint32 thread);

gboolean wl_tape_seal(WlWorkload *workload, GError **error);

WlStream *wl_tape_open(const WlWorkload *workload);
