/* The description of an accelerator. accelerator_settings.c documents each field. */
#pragma once
#include "base/units.h"

typedef struct {
    const char *model;
    guint32 count;
    WlRate memory_bandwidth;
    WlBytes memory;
    double flops;
    guint32 copy_engines;
    WlTime launch, kernel_delay, synchronise;
    WlTime mapped_latency;
    WlRate mapped_read, mapped_write;
    WlRate channel_bandwidth, ring_bandwidth;
    double store_efficiency, switch_efficiency;
    gboolean runs_ranks;
    guint32 cores;
    double core_speed;
    int compute_on; /* node.compute_on */
} WlAccelerator;

typedef struct WlSystem WlSystem;

/* Makes a new system ready for jobs: settles mpi.memory where the library implies it, and counts
 * the accelerators' cores as the node's if every rank runs on them. */
gboolean wl_system_place_buffers(WlSystem *system, GPtrArray *warnings, GError **error);

/* Whether the library's calls are kernels on the accelerators, as NCCL's are. */
gboolean wl_system_runs_kernels(const WlSystem *system);
