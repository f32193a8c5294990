#include "study/loads_layout.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "base/warnings.h"
#include "mpi/traffic_rates.h"
#include "study/stage.h"
#include "system/fabric/damage.h"

static gboolean has_topology(const WlSystem *system, const char *name)
{
    return g_ascii_strcasecmp(system->fabric.topology, name) == 0;
}

/* Why the other jobs cannot reach a job on that many nodes; NULL if they can. */
static const char *find_obstacle(const WlRun *run, guint32 nodes)
{
    if (nodes < 2)
        return "a job on one node, which uses no link";
    if (has_topology(run->system, "single-switch"))
        return "a single switch, where jobs share no link";
    if (!run->load.network.trace && wl_traffic_message_time(&run->load, run->system) == 0)
        return "links without a limit";
    return NULL;
}

/* The nodes that share the first one's switch. */
static guint32 count_leaf_nodes(const WlSystem *system, WlTopology *topology)
{
    guint32 links[WL_LONGEST_ROUTE];
    guint32 count = 1;
    while (count < topology->nodes &&
           topology->route(topology, 0, count * system->node.nic.count, links) <= 2)
        count++;
    return count;
}

/* Raises *total until it fills the load's leaves. A generated leaf may grow with the machine, and a
 * graph cannot grow at all. */
static gboolean fill_leaves(const WlRun *run, guint32 span, guint32 *total, GError **error)
{
    gboolean is_graph = has_topology(run->system, "graph") || has_topology(run->system, "routes");
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    for (;;) {
        g_autoptr(WlTopology) topology =
            wl_topology_new(run->system, is_graph ? span : *total, told_later, error);
        if (!topology)
            return FALSE;
        guint64 wanted =
            (guint64)run->load.network.leaves * count_leaf_nodes(run->system, topology);
        wanted = MIN(MAX(wanted, *total), is_graph ? topology->nodes : WL_RANKS_LIMIT);
        gboolean is_final = is_graph || wanted <= *total;
        *total = (guint32)wanted;
        if (is_final)
            return TRUE;
    }
}

static void spread(GPtrArray *placements, guint32 span, guint32 total, guint64 stream)
{
    for (guint job = 0; job < placements->len; job++) {
        WlPlacement *placement = placements->pdata[job];
        for (guint32 rank = 0; rank < placement->ranks; rank++) {
            guint64 node = placement->seats[rank].node;
            gint64 first = (gint64)(node * total / span);
            gint64 run = (gint64)((node + 1) * total / span) - first;
            placement->seats[rank].node = (guint32)(first + wl_random_below(stream, node, run));
            placement->span = MAX(placement->span, placement->seats[rank].node + 1);
        }
    }
}

/* The nodes below `span` that have a rank, or those that have none. */
static GArray *list_nodes(const GPtrArray *placements, guint32 span, gboolean ours)
{
    g_autofree gboolean *is_ours = g_new0(gboolean, span);
    for (guint job = 0; job < placements->len; job++) {
        const WlPlacement *placement = placements->pdata[job];
        for (guint32 rank = 0; rank < placement->ranks; rank++)
            is_ours[placement->seats[rank].node] = TRUE;
    }
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 node = 0; node < span; node++)
        if (is_ours[node] == ours)
            g_array_append_val(nodes, node);
    return nodes;
}

static guint32 count_our_nodes(const GPtrArray *placements)
{
    guint32 nodes = 0;
    for (guint job = 0; job < placements->len; job++)
        nodes += ((WlPlacement *)placements->pdata[job])->nodes;
    return nodes;
}

static GArray *find_neighbours(const WlRun *run, GPtrArray *placements, guint32 *span,
                               GError **error)
{
    const WlNetworkLoad *load = &run->load.network;
    guint32 ours = count_our_nodes(placements);
    guint32 fewest = load->trace ? load->script.nodes : 2;
    double wanted = ours + fmax(fewest, ceil(ours * load->nodes));
    guint32 total = (guint32)fmax(*span, fmin(wanted, WL_RANKS_LIMIT));
    if (!fill_leaves(run, *span, &total, error))
        return NULL;
    if (total < ours + fewest) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "the load's other jobs need %u nodes, and the machine has %u to spare; use "
                     "fewer nodes, or a larger machine",
                     fewest, total - ours);
        return NULL;
    }
    if (run->seating.order != WL_ORDER_LISTED)
        spread(placements, *span, total, wl_random(run->seed, G_MAXUINT64 - 1));
    *span = total;
    GArray *others = list_nodes(placements, total, FALSE);
    wl_random_shuffle(wl_random(run->seed, G_MAXUINT64 - 2), (guint32 *)(void *)others->data,
                      others->len);
    return others;
}

gboolean wl_run_lay_out_load(const WlRun *run, GPtrArray *placements, WlNeighbourhood *nodes,
                             guint32 *span, GPtrArray *warnings, GError **error)
{
    gboolean has_neighbours = wl_load_has_neighbours(&run->load);
    gboolean has_copies = run->load.pcie.utilisation > 0;
    if ((has_neighbours || has_copies) && !wl_run_shares_links(run)) {
        wl_warn(warnings, "--model loggp shares no links or slots, so a load's traffic is left "
                          "out; use --model flow");
        has_neighbours = has_copies = FALSE;
    }
    const char *obstacle = has_neighbours ? find_obstacle(run, count_our_nodes(placements)) : NULL;
    if (obstacle)
        wl_warn(warnings, "other jobs' traffic has no effect on %s", obstacle);
    if (has_copies && wl_traffic_copy_time(&run->load, run->system) == 0) {
        wl_warn(warnings,
                "accelerators' copies have no effect where their slot has no limit; set %s",
                run->system->node.accelerator.count ? "node.accelerator.slot" : "node.nic.slot");
        has_copies = FALSE;
    }
    if (has_copies && !run->system->node.accelerator.count)
        wl_warn(warnings, "the node has no accelerators, so the load's copies come from a device "
                          "that is supposed to share each NIC's slot");
    if ((has_neighbours && !obstacle && !run->load.network.script.transfers &&
         run->load.network.utilisation > 1) ||
        (has_copies && run->load.pcie.utilisation > 1))
        wl_warn(warnings, "the load's traffic never pauses once its utilisation times "
                          "load.intensity is 1, so a higher intensity adds none");
    const WlSystem *system = run->system;
    if (has_neighbours && !obstacle && run->seating.order != WL_ORDER_LISTED &&
        (system->node.groups.count || system->speeds->len > 1 ||
         wl_faults_are_given(&system->fabric.slowed)))
        wl_warn(warnings, "other jobs move this one to other nodes, which may be faster or slower "
                          "on this machine; a rank file keeps its placement");
    nodes->others = has_neighbours && !obstacle ? find_neighbours(run, placements, span, error)
                                                : g_array_new(FALSE, FALSE, sizeof(guint32));
    nodes->ours = has_copies ? list_nodes(placements, *span, TRUE)
                             : g_array_new(FALSE, FALSE, sizeof(guint32));
    return nodes->others != NULL;
}
