/* A trace's fingerprint, taken from what was read, whatever its format and files. */
#pragma once
#include "base/digest.h"
#include "workload/workload.h"

void wl_hasher_add_trace(WlHasher *hasher, const WlWorkload *trace);
