/* Which of its node's ports a rank uses for a message, and what their adapters add to its time.
 *
 * Each end takes the port nearest to its buffer, and further rails take the next nearest. A team
 * instead gives each connection one port at each end. docs/models/nodes.md has the rules. */
#include "base/random.h"
#include "mpi/contexts.h"
#include "mpi/message.h"
#include "system/node.h"

struct WlPorts {
    WlPortList *near;     /* by memory */
    WlContexts *contexts; /* NULL if no adapter's cache can fill */
    WlMap assigned;       /* by a team, to each end of a connection: its port, plus 1 */
    guint32 *loads;       /* the connections of each port of such a team, out and in */
};

static gboolean can_fill_cache(const WlHost *host)
{
    const WlNic *nic = &host->system->node.nic;
    if (!nic->cache.connections || !host->transports[FALSE].is_connected)
        return FALSE;
    guint64 most = (guint64)wl_job_ppn(host->job) * host->job->workload->ranks * nic->ports;
    return most > nic->cache.connections;
}

WlPorts *wl_ports_new(const WlHost *host)
{
    const WlNode *node = &host->system->node;
    const WlNic *nic = &node->nic;
    gboolean may_miss = can_fill_cache(host);
    if (nic->count == 1 && !may_miss && nic->descriptor == WL_DESCRIPTOR_PUSHED &&
        !nic->completion_delay)
        return NULL;
    WlPorts *ports = g_new0(WlPorts, 1);
    ports->near = g_new(WlPortList, wl_node_memories(node));
    for (guint32 memory = 0; memory < wl_node_memories(node); memory++)
        ports->near[memory] = wl_nic_ports_near(host->system, memory);
    if (may_miss)
        ports->contexts = wl_contexts_new(host->cluster->nodes * nic->cards, nic->cache.connections,
                                          host->job->seed);
    if (nic->teaming == WL_TEAM_BY_LOAD)
        ports->loads = g_new0(guint32, 2 * (gsize)host->cluster->nodes * nic->count);
    return ports;
}

void wl_ports_free(WlPorts *ports)
{
    g_clear_pointer(&ports->contexts, wl_contexts_free);
    wl_map_clear(&ports->assigned);
    g_free(ports->loads);
    g_free(ports->near);
    g_free(ports);
}

static guint32 least_loaded(const WlHost *host, guint32 rank, const WlPost *post, guint32 end)
{
    WlPorts *ports = host->protocols->ports;
    WlMapSlot *slot =
        wl_map_claim(&ports->assigned, wl_key((guint32)post->source, post->receiver, 0, end));
    if (!slot->value) {
        guint32 count = host->system->node.nic.count, best = 0;
        guint32 *loads = &ports->loads[(2 * (gsize)host->job->seats[rank].node + end) * count];
        for (guint32 port = 1; port < count; port++)
            best = loads[port] < loads[best] ? port : best;
        loads[best]++;
        slot->value = best + 1;
    }
    return slot->value - 1;
}

/* The receiver's port is its switch's choice, by a hash of its own. */
static guint32 choose_in_team(const WlHost *host, guint32 rank, const WlPost *post)
{
    const WlNic *nic = &host->system->node.nic;
    const WlSeat *seats = host->job->seats;
    guint32 end = rank != (guint32)post->source;
    if (nic->teaming == WL_TEAM_BY_LOAD)
        return least_loaded(host, rank, post, end);
    guint64 pair = nic->teaming == WL_TEAM_BY_HOSTS
                       ? (guint64)seats[post->source].node << 32 | seats[post->receiver].node
                       : (guint64)post->source << 32 | post->receiver;
    return (guint32)wl_random_below(wl_random(host->job->seed, end), pair, nic->count);
}

guint32 wl_ports_choose(const WlHost *host, guint32 rank, const WlMessage *message, guint32 rail)
{
    const WlNode *node = &host->system->node;
    if (wl_message_transport(host, message)->via == WL_VIA_MEMORY)
        return 0;
    if (node->nic.teaming != WL_TEAM_NONE)
        return choose_in_team(host, rank, &message->post);
    guint32 memory = wl_message_memory(host, message, rank);
    const WlPortList *list = &host->protocols->ports->near[memory];
    guint32 turn =
        wl_node_is_device(node, memory) ? memory - node->sockets : host->job->seats[rank].core;
    return wl_port_list_at(list, turn, message->nic + rail);
}

/* A far NIC would make an accelerator's stripe the slowest part of its message. */
static guint32 most_rails(const WlHost *host, const WlMessage *message, guint32 rank)
{
    guint32 memory = wl_message_memory(host, message, rank);
    const WlPortList *list = &host->protocols->ports->near[memory];
    return wl_node_is_device(&host->system->node, memory) ? list->nearest : list->count;
}

guint32 wl_ports_stripes(const WlHost *host, const WlMessage *message)
{
    guint32 out = most_rails(host, message, (guint32)message->post.source);
    guint32 in = most_rails(host, message, message->post.receiver);
    guint32 rails = MIN(wl_message_transport(host, message)->rails, MIN(out, in));
    return (guint32)CLAMP(message->post.bytes / host->system->mpi.least_stripe, 1, rails);
}

static gboolean is_seen_by_core(const WlTransport *transport, const WlMessage *message,
                                WlPacketKind kind)
{
    return kind == WL_PACKET_ACCESS ? message->accumulates || transport->has_only_messages
                                    : kind != WL_PACKET_READ;
}

static gboolean misses(const WlHost *host, guint32 port, guint32 rank, guint32 peer)
{
    return wl_contexts_use(host->protocols->ports->contexts, port / host->system->node.nic.ports,
                           port, rank, peer);
}

WlTime wl_ports_delay(WlHost *host, const WlMessage *message, WlPacketKind kind,
                      const WlCause *cause, WlTransfer *transfer)
{
    const WlNic *nic = &host->system->node.nic;
    const WlTransport *transport = wl_message_transport(host, message);
    if (transport->via == WL_VIA_MEMORY)
        return 0;
    int reads = nic->descriptor == WL_DESCRIPTOR_FETCHED && cause->thread != WL_NO_THREAD;
    if (host->protocols->ports->contexts) {
        gboolean out = misses(host, transfer->from, transfer->sender, transfer->receiver);
        gboolean in = misses(host, transfer->to, transfer->receiver, transfer->sender);
        transfer->misses = (guint8)(out | in << 1);
        reads += out + in;
    }
    return reads * transport->fetch_delay +
           (is_seen_by_core(transport, message, kind) ? nic->completion_delay : 0);
}
