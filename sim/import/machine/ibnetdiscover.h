/* An InfiniBand fabric as the subnet sees it: chips and cables, with no notion of a host. */
#pragma once
#include "import/machine/fabric.h"

typedef struct {
    const char *id;
    const char *title;   /* its node description, which for an adapter usually starts with a host */
    const char *product; /* a PCI id */
    const char *image;   /* the system image GUID, which the chips of one card share */
    gboolean is_switch;
    gboolean is_only_named; /* by its peers, in an excerpt */
    guint32 line;
    guint32 number;
} WlIbChip;

typedef struct {
    WlIbChip *ends[2];
    guint32 ports[2];
    guint32 lanes;
    WlRate rate;
    const char *speed; /* "4xHDR" */
} WlIbCable;

typedef struct {
    GPtrArray *chips;
    GArray *cables;
} WlIbFabric;

/* Groups the adapters into hosts, and gives the description its fabric and a usual host's ports. */
void wl_ib_fabric_describe(WlIbFabric *fabric, WlDescription *description);
