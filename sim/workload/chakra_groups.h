/* A Chakra trace's process groups, and the collectives that each one runs.
 *
 * A group's members are the ranks whose collectives name it, in rank order. Collectives without a
 * name, or with PyTorch's default group "0", span all ranks. Every rank is surveyed, then the
 * groups are sealed, and then every rank's collectives are filled in, in the same order. */
#pragma once
#include "workload/chakra_file.h"

typedef struct WlChakraGroups WlChakraGroups;

/* `files` has a path for each rank, and outlives the groups. */
WlChakraGroups *wl_chakra_groups_new(WlWorkload *workload, const GPtrArray *files);
void wl_chakra_groups_free(WlChakraGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlChakraGroups, wl_chakra_groups_free)

/* Whether a node is a collective that says what it moves. */
gboolean wl_chakra_is_collective(const WlChakraNode *node);

/* Refuses a rank whose collectives differ from those of its groups' earlier members. */
gboolean wl_chakra_groups_survey(WlChakraGroups *groups, guint32 rank, const WlChakraRank *graph,
                                 GError **error);

/* Makes the communicators, and warns of what the trace leaves open. */
gboolean wl_chakra_groups_seal(WlChakraGroups *groups, GError **error);

/* Fills the op for a rank's next collective in its group, and names its MPI function. */
gboolean wl_chakra_groups_fill(WlChakraGroups *groups, guint32 rank, const WlChakraNode *node,
                               WlOp *op, const char **function, GError **error);
