#include "study/explain/sums.h"

#include <string.h>

#include "network/excess.h"
#include "study/explain/phases.h"

typedef struct {
    guint64 key;
    WlWay way;
    GArray *legs;
    WlTime latency; /* of the legs */
    guint32 slowest;
    WlRate rate;         /* of the slowest resource; 0 if none limits the path */
    double transferring; /* on this path */
} Path;

struct WlStageSums {
    WlCluster *cluster;
    gboolean has_payload;
    GHashTable *paths;
    const char *signals[WL_MOST_SIGNALS]; /* the last stands for any more */
    double times[WL_PHASES], counts[WL_PHASES];
    guint64 stretch, last_met[WL_PHASES]; /* a stage counts once from one packet to the next */
    WlTime began, now;                    /* of a walk, which goes back in time */
};

static void free_path(void *path)
{
    g_array_unref(((Path *)path)->legs);
    g_free(path);
}

WlStageSums *wl_stage_sums_new(WlCluster *cluster, gboolean has_payload)
{
    WlStageSums *sums = g_new0(WlStageSums, 1);
    sums->cluster = cluster;
    sums->has_payload = has_payload;
    sums->paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_path);
    return sums;
}

void wl_stage_sums_free(WlStageSums *sums)
{
    g_hash_table_unref(sums->paths);
    g_free(sums);
}

static void find_slowest(WlCluster *cluster, const WlChainPacket *packet, Path *found)
{
    WlPath path;
    wl_cluster_path(cluster, packet->way, &path);
    gboolean has_nic = packet->way.via == WL_VIA_FABRIC || packet->way.via == WL_VIA_ADAPTER;
    found->slowest = wl_cluster_slowest(cluster, &path);
    if (path.length)
        found->rate = (double)WL_SECOND / path.cost * (has_nic ? cluster->payload_share : 1);
}

static Path *path_of(WlStageSums *sums, const WlChainPacket *packet)
{
    WlWay way = packet->way;
    guint64 memories = sums->cluster->graph->memories;
    guint64 key = ((way.from * memories + way.from_memory) << 3 | way.via) << 32 |
                  (way.to * memories + way.to_memory);
    Path *path = g_hash_table_lookup(sums->paths, &key);
    if (path)
        return path;
    path = g_new0(Path, 1);
    path->key = key;
    path->way = way;
    path->legs = wl_cluster_legs(sums->cluster, way);
    for (guint i = 0; i < path->legs->len; i++)
        path->latency += g_array_index(path->legs, WlLeg, i).delay;
    find_slowest(sums->cluster, packet, path);
    g_hash_table_insert(sums->paths, &path->key, path);
    return path;
}

/* Gives a stage the time back to `from`, and returns how much that was. */
static WlTime go_back(WlStageSums *sums, WlTime from, WlPhase stage)
{
    WlTime time = sums->now - MAX(from, sums->began);
    if (time <= 0)
        return 0;
    sums->times[stage] += (double)time;
    if (sums->last_met[stage] != sums->stretch)
        sums->counts[stage]++;
    sums->last_met[stage] = sums->stretch;
    sums->now -= time;
    return time;
}

/* Where only part of the work counts, so does that share of what was stolen from it. */
static void add_work(WlStageSums *sums, const WlChainLink *link)
{
    WlTime part = sums->now - MAX(link->from, sums->began);
    if (link->stolen && part > 0)
        go_back(sums,
                sums->now - wl_time_round((double)link->stolen * (double)part /
                                          (double)(link->to - link->from)),
                WL_PHASE_CPU_WAIT);
    go_back(sums, link->from, wl_phase_of_work(link));
}

static WlPhase stage_of_signal(WlStageSums *sums, const char *name)
{
    guint i = 0;
    while (i + 1 < WL_MOST_SIGNALS && sums->signals[i] && strcmp(sums->signals[i], name) != 0)
        i++;
    sums->signals[i] = i + 1 < WL_MOST_SIGNALS ? name : "other";
    /* The walk meets a handshake's last packet first. */
    return WL_PHASE_FIRST_SIGNAL + WL_MOST_SIGNALS - 1 - i;
}

static void add_device_work(WlStageSums *sums, const WlChainLink *link)
{
    WlTime time = go_back(sums, link->packet.left, wl_phase_of_device_work(link->packet.name));
    if (link->packet.payload)
        path_of(sums, &link->packet)->transferring +=
            (double)MIN(time, link->packet.journey.transfer);
    go_back(sums, link->from, WL_PHASE_QUEUEING);
}

/* Whatever it took beyond the journey that it would have had alone is queueing. */
static void add_packet(WlStageSums *sums, const WlChainLink *link)
{
    const WlChainPacket *packet = &link->packet;
    sums->stretch++;
    WlTime head = packet->left + packet->journey.latency;
    go_back(sums, head + packet->journey.transfer, WL_PHASE_QUEUEING);
    if (packet->is_stage) {
        add_device_work(sums, link);
        return;
    }
    if (!packet->payload && sums->has_payload) {
        go_back(sums, link->from, stage_of_signal(sums, packet->name));
        return;
    }
    Path *path = path_of(sums, packet);
    path->transferring += (double)go_back(sums, head, WL_PHASE_TRANSFER);
    WlTime reached = packet->left +
                     wl_cluster_far_fetch(sums->cluster, packet->way, packet->payload) +
                     path->latency;
    go_back(sums, reached,
            path->legs->len && packet->way.via == WL_VIA_FABRIC ? WL_PHASE_FORWARDING
                                                                : WL_PHASE_BUS);
    for (guint i = path->legs->len; i-- > 0;) {
        reached -= g_array_index(path->legs, WlLeg, i).delay;
        go_back(sums, reached, wl_phase_of_leg(path->legs, i));
    }
    go_back(sums, link->from, WL_PHASE_DEPARTURE);
}

void wl_stage_sums_add(WlStageSums *sums, const WlChain *chain, guint32 thread, WlTime began,
                       WlTime ended)
{
    sums->began = began;
    sums->now = ended;
    sums->stretch++;
    gboolean is_waking = FALSE;
    for (const WlChainLink *link = wl_chain_last(chain, thread); link && sums->now > began;
         link = wl_chain_cause(chain, link)) {
        gboolean is_work = link->kind == WL_LINK_WORK;
        go_back(sums, link->to, is_work && !is_waking ? WL_PHASE_OTHER_WAIT : WL_PHASE_CPU_WAIT);
        if (is_work)
            add_work(sums, link);
        else if (link->kind == WL_LINK_PACKET)
            add_packet(sums, link);
        is_waking = is_work && link->work == WL_WORK_INTERRUPT;
    }
    go_back(sums, began, WL_PHASE_OTHER_WAIT);
}

/* A resource that several rails cross, such as the slot of an adapter with two ports, can be busier
 * than the slowest of any one. */
static void find_busiest(WlCluster *cluster, const GArray *rails, Path *found)
{
    WlPath path;
    wl_cluster_path(cluster, found->way, &path);
    double most = 0;
    for (const WlHop *hop = path.hops; hop < path.hops + path.length; hop++) {
        double cost = wl_cluster_cost(cluster, hop->resource), busy = 0;
        for (guint i = 0; i < rails->len; i++) {
            const WlRail *rail = &g_array_index(rails, WlRail, i);
            busy += rail->bytes * wl_way_weight(cluster, rail->way, hop->resource) * cost;
        }
        if (busy > most) {
            most = busy;
            found->slowest = hop->resource;
            found->rate = (double)WL_SECOND / (hop->weight * cost) * cluster->payload_share;
        }
    }
}

/* That of the path on which most time went. */
static void set_bottleneck(const WlStageSums *sums, const WlChain *chain,
                           WlExplanation *explanation)
{
    const Path *worst = NULL;
    GHashTableIter paths;
    g_hash_table_iter_init(&paths, sums->paths);
    for (void *value = NULL; g_hash_table_iter_next(&paths, NULL, &value);) {
        const Path *path = value;
        if (path->rate > 0 &&
            (!worst || path->transferring > worst->transferring ||
             (path->transferring == worst->transferring && path->key < worst->key)))
            worst = path;
    }
    if (!worst)
        return;
    Path found = *worst;
    const GArray *rails = wl_chain_rails(chain, found.way);
    if (rails && rails->len > 1)
        find_busiest(sums->cluster, rails, &found);
    g_autofree char *name = wl_cluster_name(sums->cluster, found.slowest);
    explanation->bottleneck =
        g_strconcat(found.slowest >= sums->cluster->first_link ? "link " : "", name, NULL);
    explanation->bottleneck_rate = found.rate;
}

void wl_stage_sums_explain(const WlStageSums *sums, const WlChain *chain, double operations,
                           WlExplanation *explanation)
{
    double total = 0;
    for (WlPhase stage = 0; stage < WL_PHASES; stage++) {
        if (!(sums->times[stage] > 0))
            continue;
        WlExplainedStage entry = {wl_phase_name(stage, sums->signals), wl_phase_kind(stage),
                                  sums->times[stage] / operations,
                                  sums->counts[stage] / operations};
        g_array_append_val(explanation->stages, entry);
        total += sums->times[stage];
    }
    explanation->time = total / operations;
    set_bottleneck(sums, chain, explanation);
}
