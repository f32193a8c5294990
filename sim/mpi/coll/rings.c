#include "mpi/coll/rings.h"

#include <math.h>
#include <string.h>

#include "system/node.h"

/* The rings of one node. Nodes whose members have the same accelerators share one. */
typedef struct {
    guint32 size;
    guint32 accelerators[WL_MOST_IN_RING]; /* its members', rising */
    guint32 count;
    WlRate rate; /* of one ring */
    gboolean keeps_stores_whole, is_switched;
    WlRingProblem problem;
    WlRingOrders orders;
    guint8 nics[WL_MOST_RINGS];
} Plan;

static guint32 memory_of(const WlNode *node, const Plan *plan, guint32 member)
{
    return wl_node_device_memory(node, plan->accelerators[member]);
}

/* What kernels get from the peer links between two members; 0 if they have none to use. */
static WlRate peer_rate(const WlSystem *system, const Plan *plan, guint32 from, guint32 to)
{
    guint32 a = plan->accelerators[from], b = plan->accelerators[to];
    const WlLibrary *mpi = &system->mpi;
    if (a == b || mpi->device.peer_level < WL_ROUTE_LINK || mpi->path == WL_WAY_STAGED ||
        mpi->path == WL_WAY_PIPELINED)
        return 0;
    WlPeering peering = wl_node_peering(&system->node, a, b);
    return peering.links ? peering.rate * system->node.accelerator.store_efficiency : 0;
}

/* One of a member's nearest ports. */
typedef struct {
    guint32 member, nic, port;
    WlRouteKind kind;
} Outlet;

/* Returns FALSE if the member has no more that are as near, or its own slot could not fill them. */
static gboolean find_outlet(const WlSystem *system, const Plan *plan, guint32 member, guint32 nic,
                            Outlet *outlet)
{
    const WlNode *node = &system->node;
    guint32 memory = memory_of(node, plan, member);
    WlPortList near = wl_nic_ports_near(system, memory);
    guint32 port = wl_port_list_at(&near, plan->accelerators[member], nic);
    *outlet =
        (Outlet){member, nic, port, wl_node_nic_read(node, memory, port / node->nic.ports).kind};
    WlRate own = wl_node_reach(node, memory, wl_node_memory_socket(node, memory)).rate;
    return nic < near.nearest &&
           (!nic || (nic + 1) * wl_nic_port_rate(system, memory, port) <= own);
}

/* Gives each such port to the member that is nearest to it. Returns how many there are. */
static guint32 list_outlets(const WlSystem *system, const Plan *plan, Outlet outlets[WL_MOST_RINGS])
{
    guint32 count = 0;
    for (guint32 i = 0; i < system->mpi.adapters * plan->size; i++) {
        Outlet outlet;
        if (!find_outlet(system, plan, i % plan->size, i / plan->size, &outlet))
            continue;
        guint32 at = 0;
        while (at < count && outlets[at].port != outlet.port)
            at++;
        if (at < count ? outlet.kind < outlets[at].kind : count < WL_MOST_RINGS) {
            outlets[at] = outlet;
            count += at == count;
        }
    }
    return count;
}

static guint32 next_member(const Plan *plan, const Outlet *outlet)
{
    g_assert(plan->size > 0);
    return (outlet->member + 1) % plan->size;
}

/* Whether the member after each outlet's is as near to its port, so that a ring can enter and leave
 * by one port. If only some rings did, the rest would crowd their ports. */
static gboolean can_turn_back(const WlSystem *system, const Plan *plan, const Outlet *outlets,
                              guint32 count)
{
    for (const Outlet *own = outlets; own < outlets + count; own++) {
        Outlet next;
        find_outlet(system, plan, next_member(plan, own), own->nic, &next);
        if (next.port != own->port || next.kind != own->kind)
            return FALSE;
    }
    return TRUE;
}

/* Asks for a ring through each outlet. Returns what one carries. */
static WlRate aim_at_ports(const WlSystem *system, Plan *plan)
{
    const WlNode *node = &system->node;
    WlRingProblem *problem = &plan->problem;
    Outlet outlets[WL_MOST_RINGS];
    problem->wanted = list_outlets(system, plan, outlets);
    gboolean turns_back = can_turn_back(system, plan, outlets, problem->wanted);
    WlRate rate = INFINITY;
    for (guint32 ring = 0; ring < problem->wanted; ring++) {
        const Outlet *own = &outlets[ring];
        guint32 memory = memory_of(node, plan, own->member);
        WlReach host = wl_node_reach(node, memory, wl_node_memory_socket(node, memory));
        rate = fmin(rate, wl_nic_port_rate(system, memory, own->port));
        plan->keeps_stores_whole &= own->kind <= WL_ROUTE_SWITCHES || host.kind == WL_ROUTE_LINK;
        plan->nics[ring] = (guint8)own->nic;
        problem->first[ring] = (guint8)own->member;
        guint32 other = outlets[(ring + 1) % problem->wanted].member;
        problem->last[ring] =
            (guint8)(turns_back || other == own->member ? next_member(plan, own) : other);
    }
    return rate;
}

/* The rings that links have room for. A link that is narrower than a ring still takes one. */
static guint32 room_in(WlRate links, WlRate ring)
{
    return !(links > 0)  ? 0
           : isinf(ring) ? 1
                         : (guint32)CLAMP(links / ring + 1e-6, 1, WL_MOST_RINGS);
}

/* Asks for as many cycles as the member with the least room could have. */
static void aim_at_links(Plan *plan)
{
    WlRingProblem *problem = &plan->problem;
    problem->wanted = WL_MOST_RINGS;
    for (guint32 from = 0; from < plan->size; from++) {
        guint32 room = 0;
        for (guint32 to = 0; to < plan->size; to++)
            room = plan->is_switched ? MAX(room, problem->room[from][to])
                                     : room + problem->room[from][to];
        problem->wanted = CLAMP(room, 1, problem->wanted);
    }
    memset(problem->last, WL_CLOSED, sizeof problem->last);
}

/* From each ring's first member downwards, counting round, and then to its last. */
static void follow_pcie_order(Plan *plan)
{
    plan->count = plan->problem.wanted;
    for (guint32 ring = 0; ring < plan->count; ring++) {
        guint8 *order = plan->orders[ring], last = plan->problem.last[ring];
        for (guint32 i = 0; i < plan->size; i++) {
            guint8 member = (guint8)((plan->problem.first[ring] + plan->size - i) % plan->size);
            if (member != last)
                *order++ = member;
        }
        if (last != WL_CLOSED)
            *order = last;
    }
}

/* Keeps a ring's rate to its share of the narrowest hop. */
static void rate_hops(const WlSystem *system, Plan *plan, gboolean closed)
{
    const WlNode *node = &system->node;
    guint8 uses[WL_MOST_IN_RING][WL_MOST_IN_RING] = {{0}};
    for (guint32 ring = 0; ring < plan->count; ring++) {
        for (guint32 i = !closed; i < plan->size; i++) {
            guint32 from = plan->orders[ring][(i + plan->size - 1) % plan->size];
            guint32 to = plan->orders[ring][i];
            WlRate rate = peer_rate(system, plan, from, to);
            plan->keeps_stores_whole &= rate > 0;
            if (!(rate > 0))
                rate = wl_node_reach(node, memory_of(node, plan, from), memory_of(node, plan, to))
                           .rate;
            plan->rate = fmin(plan->rate, rate / ++uses[from][to]);
        }
    }
}

static void make_plan(const WlSystem *system, Plan *plan, gboolean crosses)
{
    WlRingProblem *problem = &plan->problem;
    *problem = (WlRingProblem){.size = plan->size};
    memset(plan->nics, 0, sizeof plan->nics);
    plan->keeps_stores_whole = TRUE;
    plan->is_switched =
        plan->size > 1 && peer_rate(system, plan, 0, 1) > 0 &&
        wl_node_peering(&system->node, plan->accelerators[0], plan->accelerators[1]).is_switched;
    plan->rate = crosses ? aim_at_ports(system, plan) : (WlRate)INFINITY;
    WlRate each = crosses ? plan->rate : system->node.accelerator.ring_bandwidth;
    for (guint32 from = 0; from < plan->size; from++)
        for (guint32 to = 0; to < plan->size; to++)
            problem->room[from][to] = (guint8)room_in(peer_rate(system, plan, from, to), each);
    if (!crosses)
        aim_at_links(plan);
    plan->count = plan->is_switched ? 0 : wl_ring_search(problem, plan->orders);
    if (!plan->count && !crosses && !plan->is_switched)
        problem->wanted = 1;
    /* Between nodes a ring for each port matters more than the links inside. */
    if (!plan->count || (crosses && plan->count < problem->wanted))
        follow_pcie_order(plan);
    rate_hops(system, plan, !crosses);
}

typedef struct {
    guint32 accelerator, member;
} Member;

static int compare_members(const void *a, const void *b)
{
    const Member *x = a, *y = b;
    return x->accelerator != y->accelerator ? (int)x->accelerator - (int)y->accelerator
                                            : (x->member > y->member) - (x->member < y->member);
}

/* Plans for a node's members, unless the plan is for the same accelerators already. */
static void update_plan(const WlSystem *system, Plan *plan, const Member *members, guint32 size,
                        gboolean crosses)
{
    gboolean is_same = plan->size == size;
    plan->size = size;
    for (guint32 i = 0; i < size; i++) {
        is_same &= plan->accelerators[i] == members[i].accelerator;
        plan->accelerators[i] = members[i].accelerator;
    }
    if (!is_same)
        make_plan(system, plan, crosses);
}

/* Members beyond those that a plan can hold share accelerators, and come last. */
static void lay(WlRing *ring, const guint8 *order, const Member *members, guint32 start,
                guint32 size)
{
    for (guint32 i = 0; i < size; i++) {
        guint32 member = members[i < WL_MOST_IN_RING ? order[i] : i].member;
        ring->order[start + i] = member;
        ring->position[member] = start + i;
    }
}

static void begin_rings(WlRings *rings, const Plan *plan, guint32 size)
{
    rings->count = plan->count;
    for (guint32 ring = 0; ring < plan->count; ring++)
        rings->each[ring] = (WlRing){g_new(guint32, size), g_new(guint32, size), plan->nics[ring]};
}

WlRings *wl_rings_new(const WlSystem *system, const WlLayout *layout, const guint32 *ranks,
                      const WlSeat *seats)
{
    WlRings *rings = g_new0(WlRings, 1);
    g_autofree Plan *plan = g_new0(Plan, 1);
    g_autofree Member *members = g_new(Member, layout->ppn);
    WlRate rate = INFINITY;
    rings->keeps_stores_whole = TRUE;
    for (guint32 node = 0; node < layout->nodes; node++) {
        guint32 start = layout->bounds[node], size = layout->bounds[node + 1] - start;
        for (guint32 i = 0; i < size; i++) {
            guint32 member = layout->order[start + i];
            guint32 seat = seats[ranks ? ranks[member] : member].core;
            members[i] = (Member){wl_node_seat_accelerator(&system->node, seat), member};
        }
        qsort(members, size, sizeof *members, compare_members);
        update_plan(system, plan, members, MIN(size, WL_MOST_IN_RING), layout->nodes > 1);
        if (node == 0)
            begin_rings(rings, plan, layout->bounds[layout->nodes]);
        rings->count = MIN(rings->count, plan->count);
        rings->keeps_stores_whole &= plan->keeps_stores_whole;
        rate = fmin(rate, plan->rate);
        for (guint32 ring = 0; ring < rings->count; ring++)
            lay(&rings->each[ring], plan->orders[ring], members, start, size);
    }
    rings->bandwidth = rings->count * rate;
    rings->switches_reduce = layout->nodes == 1 && plan->is_switched && rings->keeps_stores_whole &&
                             system->node.accelerator.switch_efficiency > 0;
    return rings;
}

void wl_rings_free(WlRings *rings)
{
    for (guint32 ring = 0; ring < WL_MOST_RINGS; ring++) {
        g_free(rings->each[ring].order);
        g_free(rings->each[ring].position);
    }
    g_free(rings);
}
