/* Whose bytes cross each link of the fabric. A network keeps this only for a report, since it costs
 * two hashed look-ups for each link of each transfer. */
#pragma once
#include "base/map.h"
#include "network/counts.h"

/* One node's part, as the sender or the receiver, of one client's traffic on one link. */
typedef struct {
    guint32 link, client, node;
    gboolean receives;
    double bytes;
} WlLinkShare;

typedef struct {
    guint32 links;
    guint32 node_ports;
    double *bytes;        /* by link: on the wire, headers included */
    WlLinkCounts *counts; /* by link; NULL unless the model counts packets */
    GArray *shares;       /* WlLinkShare */
    WlMap share_numbers;  /* plus 1 */
    GPtrArray *names;     /* by client; NULL, or past the end, for a load */
    WlTime began, ended;
} WlUsage;

WlUsage *wl_usage_new(guint32 links, guint32 node_ports);
void wl_usage_free(WlUsage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlUsage, wl_usage_free)

/* Forgets all traffic before that time, and the clients' names. */
void wl_usage_reset(WlUsage *usage, WlTime now);

/* A client's bytes, on their way between two ports, cross one of the topology's links. */
void wl_usage_add(WlUsage *usage, guint32 link, guint32 client, guint32 from, guint32 to,
                  double bytes);

void wl_usage_name_client(WlUsage *usage, guint32 client, const char *name);
