/* A fabric as a file describes it: points, which are hosts or switches, and the ways between them.
 * A way is a cable of its own, or as in SimGrid a list of named links that other ways use too. */
#pragma once
#include "import/machine/description.h"

#define WL_MOST_SEEN_POINTS (1 << 18)
#define WL_MOST_SEEN_WAYS (1 << 20)

typedef enum { WL_SHARING_DUPLEX, WL_SHARING_SHARED, WL_SHARING_NONE } WlSeenSharing;

typedef struct {
    const char *name;
    WlRate rate;    /* 0: the fabric's usual */
    double latency; /* in picoseconds; below 0: the usual */
    WlSeenSharing sharing;
} WlSeenLink;

typedef struct {
    const char *name;
    gboolean is_host;
    gboolean is_dropped;
    const char *crossing; /* the link that all traffic from, to or through it takes */
    double flops;         /* of one core */
    guint32 cores;
} WlSeenPoint;

typedef struct {
    guint32 ends[2];
    WlSeenLink cable; /* if it has no `via` */
    guint32 trunk;    /* it stands for this many cables; 0 is 1 */
    guint32 port;     /* of the host at its first end, from 1; 0 for any */
    GPtrArray *via;   /* names of links */
    gboolean is_one_way;
    guint32 cost;     /* 0 is 1 */
    const char *note; /* for people */
} WlSeenWay;

struct WlSeenFabric {
    GArray *points; /* WlSeenPoint; a job fills the hosts in this order */
    GArray *ways;   /* WlSeenWay */
    GArray *links;  /* WlSeenLink */
    GHashTable *by_name;
    gboolean is_measured;  /* it lists real cables, and no scheduler's or modeller's idea of them */
    gboolean has_delays;   /* its latencies are the whole of a path's */
    gboolean needs_routes; /* a plain graph cannot hold it */
    gboolean is_ordered;   /* of equal ways, traffic takes the first */
};

WlSeenFabric *wl_seen_fabric_new(void);
void wl_seen_fabric_free(WlSeenFabric *fabric);

/* Finds a point by a name from wl_keep(), or adds it as a switch. */
guint32 wl_seen_point(WlSeenFabric *fabric, const char *name);
gboolean wl_seen_has_point(const WlSeenFabric *fabric, const char *name);

static inline WlSeenPoint *wl_seen_point_at(const WlSeenFabric *fabric, guint32 index)
{
    return &g_array_index(fabric->points, WlSeenPoint, index);
}

static inline WlSeenWay *wl_seen_way_at(const WlSeenFabric *fabric, guint index)
{
    return &g_array_index(fabric->ways, WlSeenWay, index);
}

/* Adds a usual cable. The pointer lasts until the next one is added. */
WlSeenWay *wl_seen_join(WlSeenFabric *fabric, guint32 one, guint32 other);

/* For each point, the first of those that ways join it to. */
guint32 *wl_seen_parts(const WlSeenFabric *fabric, gboolean hosts_forward);

/* Makes every host reach every other, with cables between switches that are said to be assumed. */
void wl_seen_connect(WlDescription *description);

/* Refuses a fabric with too many points or ways. */
gboolean wl_seen_check_size(const WlDescription *description, guint32 line, GError **error);

/* Adds the names in a Slurm host list, such as "a[01-04,09],b7", from wl_keep(). `room` is how many
 * more may be added, and is lowered. */
gboolean wl_hostlist_expand(WlDescription *description, const char *list, GPtrArray *names,
                            guint32 *room, GError **error);
