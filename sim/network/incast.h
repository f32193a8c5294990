/* Notices incasts whose cost only packets can show, so that a model without them can say so. It
 * counts the connections with long messages that enter and leave each port, and where senders
 * answer congestion by slowing down, those that cross each link between switches. */
#pragma once
#include "system/route.h"

typedef struct {
    guint32 entering, leaving;
} WlPortFan;

typedef struct {
    WlPortFan *ports;    /* NULL where the model has packets, or the fabric handles incasts well */
    gboolean overflowed; /* some switch's buffer */
    guint32 *crossing;   /* by the topology's link; NULL where those are not watched */
    gboolean overflowed_inside;
} WlIncasts;

/* The links between switches are watched only if each pair `has_one_route`. */
void wl_incasts_init(WlIncasts *incasts, const WlCluster *cluster, gboolean has_one_route);
void wl_incasts_clear(WlIncasts *incasts);

static inline gboolean wl_incasts_watch_links(const WlIncasts *incasts)
{
    return incasts->crossing && !incasts->overflowed_inside;
}

void wl_incasts_enter(const WlIncasts *incasts, WlCluster *cluster, const WlRoute *route);

/* `bytes` are the most that the connection had to send at once. The route is NULL unless links are
 * watched. */
void wl_incasts_leave(WlIncasts *incasts, WlCluster *cluster, WlWay way, const WlRoute *route,
                      double bytes);

void wl_incasts_warn(const WlIncasts *incasts, const WlCluster *cluster, GPtrArray *warnings);
