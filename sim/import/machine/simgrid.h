/* What the two halves of the reader of SimGrid platforms share. */
#pragma once
#include "import/machine/fabric.h"
#include "import/machine/xml.h"

typedef struct {
    WlDescription *description;
    WlSeenFabric *fabric;
    GHashTable *links;       /* each name that a route may use, to the link's sharing plus 1 */
    GHashTable *routers;     /* of clusters, not yet points: to the point of their switch plus 1 */
    GHashTable *coordinates; /* of points, by name */
    guint32 line;
} WlPlatform;

typedef enum { WL_SIMGRID_RATE, WL_SIMGRID_TIME, WL_SIMGRID_SPEED } WlSimgridQuantity;

/* Reads an attribute, in our units. Without a fallback it is required. */
gboolean wl_platform_figure(const WlXml *element, const char *key, const char *fallback,
                            WlSimgridQuantity quantity, double *value, GError **error);

gboolean wl_platform_sharing(const WlXml *element, const char *key, const char *fallback,
                             WlSeenSharing *sharing, GError **error);

/* Each refuses a name that is taken. */
gboolean wl_platform_add_link(WlPlatform *platform, WlSeenLink link, GError **error);
gboolean wl_platform_add_point(WlPlatform *platform, WlSeenPoint point, guint32 *index,
                               GError **error);

/* Reads an element's speed and cores. */
gboolean wl_platform_read_host(const WlXml *element, WlSeenPoint *host, GError **error);

/* Adds a way over named links, to which the caller adds their names. */
GPtrArray *wl_platform_add_route(WlPlatform *platform, guint32 from, guint32 to,
                                 gboolean is_one_way);

void wl_platform_leave_out(WlPlatform *platform, const char *what);

gboolean wl_platform_add_cluster(WlPlatform *platform, const WlXml *element, GError **error);
gboolean wl_platform_add_cabinet(WlPlatform *platform, const WlXml *cabinet, guint32 hub,
                                 GError **error);
