/* How a node's cores pass data to each other. caches_settings.c documents each field. */
#pragma once
#include "base/units.h"

/* Between two cores of a node. */
typedef enum { WL_SAME_CACHE, WL_OTHER_CACHE, WL_OTHER_SOCKET, WL_DISTANCES } WlDistance;

enum { WL_MAP_AUTO, WL_MAP_BY_CORE, WL_MAP_BY_SOCKET, WL_MAP_SPREAD };
enum { WL_FIT_NEVER, WL_FIT_BY_GROWING, WL_FIT_ALWAYS };

typedef struct {
    WlRate share_bandwidth; /* 0 leaves the caches out of messages */
    WlRate cached_bandwidth;
    guint32 cores; /* on one last-level cache; 0: the whole socket */
    double far_cache, far_socket, crowding;
    double copy_streams;
    gboolean is_stand_in;
    int fits_job, mapping;
    WlTime peer_overhead;
} WlCaches;
