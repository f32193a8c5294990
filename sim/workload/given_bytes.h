/* What `inspect` counts as the bytes of a collective call, whatever the trace's format. */
#pragma once
#include "workload/op.h"

/* What a member of `size` gives to be sent or, if it only receives, what it gets. The op has its
 * `member`, and its `counts` if the blocks differ. */
WlBytes wl_given_bytes(const WlOp *op, guint32 size);
