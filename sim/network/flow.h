/* What the packet model uses of the flow model, which shares the resources inside nodes for it.
 * `model` is the state that wl_flow_model creates. */
#pragma once
#include "network/model.h"

/* When a resource has served the packets that met no flow. */
WlTime *wl_flow_clock(void *model, guint32 resource);

/* Whether there is no flow anywhere. */
gboolean wl_flow_is_idle(const void *model);

/* How long a packet waits behind flows' packets of that size; -1 if it meets no flow. */
WlTime wl_flow_wait(const void *model, const WlPath *path, WlBytes packet);

/* A guest is a flow that is no connection's. Its number, below 2^31, is given to the handler when
 * it has moved its bytes. */
void wl_flow_admit_guests(void *model, WlHandler moved, void *context);
void wl_flow_start_guest(void *model, const WlHop *hops, guint32 length, double bytes,
                         guint32 guest);
