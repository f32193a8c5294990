#include "mpi/transport.h"

/* Of a rendezvous that is copied over RDMA; estimates. */
#define COPIED_FRAGMENT ((WlBytes)64 << 10)
#define COPIED_WINDOW ((WlBytes)1 << 20)

static WlTransport over_tcp(const WlSystem *system)
{
    const WlNic *nic = &system->node.nic;
    const WlTcpLayer *tcp = &system->mpi.tcp;
    gboolean is_native = nic->transport == WL_NIC_TCP;
    gboolean is_management = system->mpi.network == WL_NETWORK_MANAGEMENT;
    return (WlTransport){
        .name = "tcp",
        .layer = "mpi.tcp",
        .rule = is_management ? "the management network has no RDMA"
                : is_native   ? "the adapter has no RDMA"
                              : "mpi.transport is tcp",
        .key = is_management ? "mpi.network"
               : is_native   ? "node.nic.transport"
                             : "mpi.transport",
        .bulk = WL_BULK_FRAGMENTS,
        .in_kernel = TRUE,
        .by_helper = tcp->polling == WL_POLL_IN_THREAD,
        .has_only_messages = TRUE,
        .eager_limit = tcp->eager_limit,
        .inline_limit = is_native ? nic->inline_limit : 0,
        .copy_limit = WL_BYTES_LIMIT,
        .segment = WL_BYTES_LIMIT,
        .fragment = MIN(tcp->fragment, tcp->window),
        .window = tcp->window,
        .own_cost = tcp->overhead,
        .send_cost = is_native ? nic->send_overhead : nic->ip.send_overhead,
        .receive_cost = is_native ? nic->receive_overhead : nic->ip.receive_overhead,
        .packet_cost = nic->packet_overhead,
        .socket_cost = tcp->polling == WL_POLL_EVERY_SOCKET ? system->node.kernel.socket_check : 0,
        .copy_cost = wl_picoseconds_per_byte(tcp->copy_bandwidth),
        .delay = is_native ? 0 : 2 * nic->ip.latency,
        .fetch_delay = 2 * system->node.bus_latency + nic->dma_setup,
        .rails = system->mpi.adapters,
    };
}

/* UD has no RDMA and no messages longer than a packet, so the library cuts and checks each. */
static void use_datagrams(WlTransport *transport)
{
    transport->bulk = WL_BULK_FRAGMENTS;
    transport->has_only_messages = TRUE;
    transport->is_direct = FALSE;
    transport->copy_limit = WL_BYTES_LIMIT;
    transport->packet_cost = transport->send_cost;
    transport->fragment = COPIED_FRAGMENT;
}

static WlTransport over_rdma(const WlSystem *system, guint32 ranks)
{
    static const WlBulk bulks[] = {[WL_RENDEZVOUS_READ] = WL_BULK_READ,
                                   [WL_RENDEZVOUS_WRITE] = WL_BULK_WRITE,
                                   [WL_RENDEZVOUS_COPY] = WL_BULK_FRAGMENTS};
    static const char *const names[] = {
        [WL_SERVICE_RC] = "rc", [WL_SERVICE_DC] = "dc", [WL_SERVICE_UD] = "ud"};
    const WlNic *nic = &system->node.nic;
    const WlRdmaLayer *rdma = &system->mpi.rdma;
    gboolean is_large = rdma->most_connections && ranks > rdma->most_connections;
    int service = rdma->service != WL_SERVICE_AUTO ? rdma->service
                  : !is_large                      ? WL_SERVICE_RC
                  : nic->has_dc                    ? WL_SERVICE_DC
                                                   : WL_SERVICE_UD;
    gboolean by_size = rdma->service == WL_SERVICE_AUTO && rdma->most_connections;
    gboolean is_infiniband = by_size || nic->has_dc || rdma->service != WL_SERVICE_AUTO;
    WlTransport transport = {
        .name = is_infiniband ? names[service] : "rdma",
        .layer = "mpi.rdma",
        .rule = !by_size   ? "mpi.rdma.service"
                : is_large ? "more ranks than mpi.rdma.most_connections"
                           : "no more ranks than mpi.rdma.most_connections",
        .key = by_size ? "mpi.rdma.most_connections" : "mpi.rdma.service",
        .bulk = bulks[rdma->rendezvous],
        .is_direct = rdma->is_direct,
        .is_connected = service == WL_SERVICE_RC,
        .eager_limit = rdma->eager_limit,
        .inline_limit = nic->inline_limit,
        .copy_limit = MAX(rdma->copy_limit, nic->inline_limit),
        .segment = rdma->segment,
        .fragment = MIN(rdma->segment, COPIED_FRAGMENT),
        .window = COPIED_WINDOW,
        .own_cost = rdma->overhead,
        .send_cost = nic->send_overhead,
        .receive_cost = nic->receive_overhead,
        .copy_cost = wl_picoseconds_per_byte(system->node.cpu.copy_bandwidth),
        .fetch_delay = 2 * system->node.bus_latency + nic->dma_setup,
        .inline_cost = MAX(0, wl_picoseconds_per_byte(nic->inline_bandwidth) -
                                  wl_picoseconds_per_byte(system->node.cpu.copy_bandwidth)),
        .read_delay = nic->dma_setup,
        .poll_limit = rdma->poll_limit,
        .connect_delay = service == WL_SERVICE_DC ? nic->dc_connect : 0,
        .rails = MIN(system->mpi.adapters, rdma->rails),
        .receive_queue = rdma->receive_queue,
    };
    if (service == WL_SERVICE_UD)
        use_datagrams(&transport);
    return transport;
}

static WlTransport over_adapter(const WlSystem *system, guint32 ranks)
{
    WlTransport transport =
        wl_system_uses_tcp(system) ? over_tcp(system) : over_rdma(system, ranks);
    transport.buffer_cost = wl_picoseconds_per_byte(system->node.nic.buffer_bandwidth);
    transport.by_helper |= system->mpi.progress.mode == WL_PROGRESS_OFFLOAD;
    return transport;
}

static WlTransport with_lock(const WlSystem *system, WlTransport transport)
{
    if (system->mpi.progress.mode == WL_PROGRESS_THREAD)
        transport.own_cost += system->mpi.lock_overhead;
    return transport;
}

WlTransport wl_transport_between_nodes(const WlSystem *system, guint32 ranks)
{
    return with_lock(system, over_adapter(system, ranks));
}

static WlTransport looped_back(const WlSystem *system, guint32 ranks)
{
    gboolean tcp = wl_system_uses_tcp(system);
    WlTransport transport = tcp ? over_tcp(system) : over_adapter(system, ranks);
    transport.rule = "mpi.inside_node is network";
    transport.key = "mpi.inside_node";
    transport.via = tcp ? WL_VIA_MEMORY : WL_VIA_ADAPTER;
    transport.rails = 1;
    if (tcp) {
        transport.send_cost = system->node.kernel.loopback_send;
        transport.receive_cost = system->node.kernel.loopback_receive;
        transport.crossing_cost = system->node.kernel.loopback_crossing;
        transport.packet_cost = transport.delay = transport.fetch_delay = 0;
    }
    return transport;
}

WlTransport wl_transport_inside_node(const WlSystem *system, guint32 ranks)
{
    const WlShmLayer *shm = &system->mpi.shm;
    if (system->mpi.inside_node == WL_INSIDE_BY_NETWORK)
        return with_lock(system, looped_back(system, ranks));
    WlTransport transport = {
        .name = "shm",
        .layer = "mpi.shm",
        .rule = "the ranks share memory",
        .key = "mpi.shm",
        .via = WL_VIA_MEMORY,
        .bulk = shm->single_copy == WL_SINGLE_COPY_NONE ? WL_BULK_FRAGMENTS : WL_BULK_ONE_COPY,
        .eager_limit = shm->eager_limit,
        .copy_limit = WL_BYTES_LIMIT,
        .segment = shm->fragment,
        .poll_limit = shm->poll_limit,
        .fragment = shm->fragment,
        .window = shm->fragment * shm->cells,
        .send_cost = shm->overhead,
        .receive_cost = shm->overhead,
        .copy_cost = wl_picoseconds_per_byte(system->node.cpu.copy_bandwidth),
        .rails = 1,
    };
    return with_lock(system, transport);
}

void wl_transport_settle(WlTransport *transport)
{
    transport->is_free = !(transport->own_cost || transport->send_cost || transport->receive_cost ||
                           transport->packet_cost || transport->socket_cost ||
                           transport->copy_cost > 0 || transport->inline_cost > 0);
}
