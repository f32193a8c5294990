#include "mpi/transport.h"

WlTransport wl_transport_between_nodes(const WlSystem *system)
{
    const WlNic *nic = &system->node.nic;
    gboolean tcp = nic->transport == WL_NIC_TCP;
    return (WlTransport){
        .bulk = tcp ? WL_BULK_FRAGMENTS : WL_BULK_READ,
        .in_kernel = tcp,
        .eager_limit = tcp ? system->mpi.tcp.eager_limit : system->mpi.rdma.eager_limit,
        .send_cost = nic->send_overhead,
        .receive_cost = nic->receive_overhead,
        .packet_cost = tcp ? nic->packet_overhead : 0,
        .copy_cost = wl_picoseconds_per_byte(tcp ? system->mpi.tcp.copy_bandwidth
                                                 : system->node.cpu.copy_bandwidth),
        .inline_limit = nic->inline_limit,
        .fetch_delay = 2 * system->node.bus_latency,
        .rails = tcp ? nic->count : MIN(nic->count, system->mpi.rdma.rails),
    };
}

WlTransport wl_transport_inside_node(const WlSystem *system)
{
    return (WlTransport){
        .bulk = WL_BULK_ONE_COPY,
        .eager_limit = system->mpi.shm.eager_limit,
        .send_cost = system->mpi.shm.overhead,
        .receive_cost = system->mpi.shm.overhead,
        .copy_cost = wl_picoseconds_per_byte(system->node.cpu.copy_bandwidth),
        .rails = 1,
    };
}
