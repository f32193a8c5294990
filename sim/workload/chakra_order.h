/* Turns a rank's dependencies, which name nodes by id, into edges and an order of execution. */
#pragma once
#include "workload/chakra_file.h"

typedef struct {
    guint64 needed, by;
} WlChakraDependency;

/* Sorts the rank's nodes, and fills its edges and order. */
gboolean wl_chakra_order(WlChakraRank *rank, const GArray *dependencies, const char *path,
                         GError **error);
