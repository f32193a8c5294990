/* What the caches make of the data that a node's ranks pass to each other.
 *
 * A core stalls on each line that it takes from another. So the CPU time of a message through
 * shared memory, and of each byte, grows with the distance between the two cores, and with the
 * ranks that crowd their socket. The data crosses the memory as far as the call's buffers outgrow
 * the rank's part of the cache: not at all up to half of it, and wholly from one and a half times.
 *
 * Left out: what the program's own data evicts, and the levels of the cache. */
#pragma once
#include "mpi/message.h"

/* After the transports and the homes. Leaves host->caches NULL if the processor has no
 * node.cpu.share_bandwidth, or kernels move the data. */
void wl_caches_init(WlHost *host);
void wl_caches_clear(WlHost *host);

WlDistance wl_caches_distance(const WlHost *host, guint32 rank, guint32 peer);

/* The share of its data that a call with that footprint (see WlOp) finds in no cache. */
double wl_caches_misses(const WlHost *host, guint8 footprint);

/* The payload of a transfer that loads the memory as that many bytes of a message do. */
WlBytes wl_caches_traffic(const WlHost *host, const WlMessage *message, WlBytes bytes);

/* Picoseconds a byte: of a message's single copy, and of a copy to or from a whole node's buffer.
 */
double wl_caches_single_copy(const WlHost *host, const WlMessage *message);
double wl_caches_common_copy(const WlHost *host);
