/* What a workload that repeats one operation offers, so that a machine can simulate only one of
 * each set of ranks that do alike. See mpi/fold.h. */
#pragma once
#include "workload/workload.h"

typedef struct {
    WlStream *stream;
    gboolean is_asked_for; /* even where that saves little */
    gboolean shares_links; /* the network model does */
    const char *obstacle;  /* why the run cannot be folded; NULL if it may be */
    /* A rank's op number `step` in the operation. Returns FALSE past the last. */
    gboolean (*foresee)(const WlStream *stream, guint32 rank, guint32 step, WlOp *op);
    /* Before any op is taken: each rank that is not its own stand-in is to do nothing, and has its
     * stand-in's times. */
    void (*fold)(WlStream *stream, const guint32 *stand_ins);
} WlFolding;
