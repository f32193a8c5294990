/* Notices incasts whose cost only packets can show, so that a model without them can say so. It
 * counts the connections with long messages that enter and leave each port. */
#pragma once
#include "system/cluster.h"

typedef struct {
    guint32 entering, leaving;
} WlPortFan;

typedef struct {
    WlPortFan *ports;    /* NULL where the model has packets, or the fabric handles incasts well */
    gboolean overflowed; /* some switch's buffer */
} WlIncasts;

void wl_incasts_init(WlIncasts *incasts, const WlCluster *cluster);

static inline void wl_incasts_enter(const WlIncasts *incasts, WlWay way)
{
    incasts->ports[way.from].leaving++;
    incasts->ports[way.to].entering++;
}

/* `bytes` are the most that the connection had to send at once. */
void wl_incasts_leave(WlIncasts *incasts, const WlCluster *cluster, WlWay way, double bytes);

void wl_incasts_warn(const WlIncasts *incasts, const WlCluster *cluster, GPtrArray *warnings);
