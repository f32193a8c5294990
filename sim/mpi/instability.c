/* In a pairwise alltoall, eager senders do not wait for a rank that has fallen behind. Several then
 * send to it at once, and on a tapered fabric it falls further. */
#include "mpi/instability.h"

#include <string.h>

#include "base/warnings.h"
#include "mpi/uses.h"

void wl_warn_of_instability(const WlCluster *cluster, const GArray *uses)
{
    const WlTopology *topology = cluster->topology;
    if (cluster->system->fabric.oversubscription <= 1 ||
        topology->vertices - topology->first_switch < 2)
        return;
    gboolean is_pairwise = FALSE;
    double eager_lead = 0; /* over other messages between nodes */
    for (guint i = 0; i < uses->len; i++) {
        const WlUse *use = &g_array_index(uses, WlUse, i);
        if (use->kind == WL_USE_ALGORITHM)
            is_pairwise |=
                g_str_has_prefix(use->subject, "alltoall") && strcmp(use->name, "pairwise") == 0;
        else if (use->kind == WL_USE_PROTOCOL && strcmp(use->subject, "between nodes") == 0)
            eager_lead += (double)use->count * (g_str_has_prefix(use->name, "eager") ? 1 : -1);
    }
    if (is_pairwise && eager_lead > 0)
        wl_warn(cluster->warnings,
                "a pairwise alltoall of eager messages can be unstable on a tapered fabric: ranks "
                "drift apart, and a nanosecond can change its time by a tenth or more; vary "
                "fabric.link.latency a little to see the spread");
}
