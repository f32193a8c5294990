#include <math.h>

#include "base/warnings.h"
#include "network/network.h"
#include "suites.h"
#include "system/route.h"

/* ideal-100g with settings written as "key=value;key=value". */
static WlSystem *system_with(const char *changes)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) entries = g_strsplit(changes, ";", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
        g_ptr_array_add(values, wl_config_new_value(pair[0], pair[1], "test"));
    }
    g_assert_true(wl_settings_load(settings, "ideal-100g", NULL, NULL) &&
                  wl_settings_apply(settings, values, NULL));
    WlSystem *system = wl_system_new(settings, warnings, &error);
    g_assert_no_error(error);
    return system;
}

static WlCluster *cluster_of(const WlSystem *system)
{
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    return wl_cluster_new(system, 2, warnings, NULL);
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED guint32 cookie)
{
}

/* Sends equal transfers along each way, all at once, and returns when the last has arrived. */
static double time_transfers(WlCluster *cluster, const WlWay *ways, guint32 count, guint32 each,
                             WlBytes bytes, double *carried)
{
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(WlNetwork) network =
        wl_network_new(wl_network_model_find("flow", NULL), engine, cluster, carried);
    guint32 client = wl_network_add_client(network, ignore, NULL);
    for (guint32 i = 0; i < count * each; i++) {
        WlWay way = ways[i % count];
        WlTransfer transfer = {.client = client,
                               .sender = i % count,
                               .via = way.via,
                               .from = way.from,
                               .to = way.to,
                               .from_memory = way.from_memory,
                               .to_memory = way.to_memory,
                               .payload = bytes};
        wl_network_send(network, 0, &transfer);
    }
    g_assert_true(wl_engine_run(engine, NULL));
    return (double)wl_engine_now(engine);
}

static const WlWay READ = {.via = WL_VIA_MEMORY, .to_memory = 1};
static const WlWay WRITE = {.via = WL_VIA_MEMORY, .from_memory = 1};

/* Bytes a second of 100 copies along one way. */
static double rate_of(WlCluster *cluster, WlWay way, WlBytes bytes)
{
    return 100 * (double)bytes * 1e12 / time_transfers(cluster, &way, 1, 100, bytes, NULL);
}

/* The link rates and acknowledgement intervals are those that Neugebauer et al. tabulate. */
static void rates_by_size_follow_the_formulas(void)
{
    static const struct {
        const char *slot;
        double link, interval;
    } cases[] = {{"pcie1-x8", 2e9, 107},    {"pcie2-x8", 4e9, 158},      {"pcie2-x16", 8e9, 123},
                 {"pcie3-x8", 7.88e9, 203}, {"pcie3-x16", 15.75e9, 168}, {"pcie4-x16", 31.5e9, 168},
                 {"pcie5-x16", 63e9, 168}};
    static const WlBytes sizes[] = {8,   64,   65,   128,  256,   257,    300,
                                    512, 1500, 4096, 4097, 65536, 1 << 24};
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        double completion = i % 2 ? 64 : 256;
        g_autofree char *changes = g_strdup_printf(
            "node.accelerator.count=1;node.accelerator.slot=%s;node.bus.completion=%g",
            cases[i / 2].slot, completion);
        g_autoptr(WlSystem) system = system_with(changes);
        g_autoptr(WlCluster) cluster = cluster_of(system);
        double left = cases[i / 2].link * (1 - 16 / cases[i / 2].interval - 4.0 / 1538);
        for (gsize k = 0; k < G_N_ELEMENTS(sizes); k++) {
            double size = (double)sizes[k];
            double write = left * size / (size + 24 * ceil(size / 256));
            double read = left * size / (size + 20 * ceil(size / completion));
            g_assert_cmpfloat_with_epsilon(rate_of(cluster, WRITE, sizes[k]) / write, 1, 0.005);
            g_assert_cmpfloat_with_epsilon(rate_of(cluster, READ, sizes[k]) / read, 1, 0.005);
        }
    }
}

/* Little's law: 32 tags of 512 bytes over a round trip of 1 us; a short read also takes a tag. */
static void outstanding_reads_limit_reads_and_not_writes(void)
{
    g_autoptr(WlSystem) system = system_with("node.accelerator.count=1;node.accelerator.slot=pcie5-"
                                             "x16;node.bus.tags=32;node.bus.latency=500ns");
    g_autoptr(WlCluster) cluster = cluster_of(system);
    g_assert_cmpfloat_with_epsilon(rate_of(cluster, READ, 1 << 24), 16.384e9, 1e7);
    g_assert_cmpfloat_with_epsilon(rate_of(cluster, WRITE, 1 << 24), 52.0e9, 1e8);
    g_assert_cmpfloat_with_epsilon(time_transfers(cluster, &READ, 1, 64, 64, NULL), 0.5e6 + 2e6,
                                   100);
}

/* Upwards go a write's 24 bytes for each 256, and a read's 24 for each 512. */
static void read_requests_use_the_other_direction(void)
{
    g_autoptr(WlSystem) system =
        system_with("node.accelerator.count=1;node.accelerator.slot=pcie3-x8");
    g_autoptr(WlCluster) cluster = cluster_of(system);
    const WlWay both[] = {READ, WRITE};
    double slowing = time_transfers(cluster, both, 2, 1, 1 << 24, NULL) /
                     time_transfers(cluster, &WRITE, 1, 1, 1 << 24, NULL);
    g_assert_cmpfloat_with_epsilon(slowing, (280 + 12) / 280.0, 1e-4);
}

static WlSystem *random_system(GRand *random)
{
    static const char *const slots[] = {"pcie2-x8",  "pcie3-x4", "pcie4-x16",
                                        "pcie6-x12", "pcix-133", "none"};
    static const char *const peers[] = {"none", "switch", "mesh", "pairs"};
    guint32 sockets = draw(random, 1, 4);
    guint32 switches = draw(random, 0, 4);
    guint32 accelerators = draw(random, 3, 6);
    g_autoptr(GString) text =
        g_string_new("node.cpu.memory_bandwidth=30GB/s;node.accelerator.memory_bandwidth=90GB/"
                     "s;node.socket_link.bandwidth=9GB/s;"
                     "node.socket_link.latency=53ns;node.bus.latency=211ns;node.bus.switch_latency="
                     "101ns;node.bus.peer_read=2GB/s;node.bus.peer_write_across=1GB/s;"
                     "node.accelerator.peers.bandwidth=20GB/"
                     "s;node.accelerator.peers.latency=302ns;node.accelerator.peers.pairs=0-1 x2, "
                     "1-2;node.nic.latency=7ns");
    g_string_append_printf(text, ";node.sockets=%u;node.bus.switches=%u;node.accelerator.count=%u",
                           sockets, switches, accelerators);
    g_string_append_printf(text, ";node.nic.count=%u", draw(random, 1, 4));
    g_string_append_printf(text, ";node.nic.ports=%u", draw(random, 1, 2));
    g_string_append_printf(text, ";node.bus.tags=%u", 8U << draw(random, 0, 6));
    g_string_append_printf(text, ";node.nic.slot=%s", slots[draw(random, 0, 5)]);
    g_string_append_printf(text, ";node.accelerator.slot=%s", slots[draw(random, 0, 5)]);
    g_string_append_printf(
        text, ";node.accelerator.peers.topology=%s;node.nic.attach=", peers[draw(random, 0, 3)]);
    for (int i = 0; i < 4; i++) {
        guint32 kind = draw(random, 0, switches ? 2 : 1);
        g_string_append_printf(text, "%s%u ",
                               kind == 0   ? "socket"
                               : kind == 1 ? "accelerator"
                                           : "switch",
                               draw(random, 0,
                                    (kind == 0   ? sockets
                                     : kind == 1 ? accelerators
                                                 : switches) -
                                        1));
    }
    return system_with(text->str);
}

static WlWay random_way(GRand *random, const WlCluster *cluster)
{
    guint32 ports = cluster->system->node.nic.count;
    WlWay way = {.via = (guint8)draw(random, WL_VIA_FABRIC, WL_VIA_ADAPTER)};
    way.from = draw(random, 0, 2 * ports - 1);
    way.to = way.via == WL_VIA_FABRIC ? (way.from < ports ? ports : 0) + draw(random, 0, ports - 1)
                                      : way.from;
    way.from_memory = (guint8)draw(random, 0, cluster->graph->memories - 1);
    way.to_memory = (guint8)draw(random, 0, cluster->graph->memories - 1);
    return way;
}

static void assert_route_is_a_walk(const WlNodeGraph *graph, guint32 from, guint32 to)
{
    const WlNodeRoute *route = wl_node_route(graph, from, to);
    guint32 at = from;
    for (guint32 i = 0; i < route->length; i++) {
        const WlNodeEdge *edge = wl_node_edge(graph, route->edges[i]);
        g_assert_true(edge->ends[0] == at || edge->ends[1] == at);
        g_assert_cmpfloat(route->reach.rate, <=, edge->bandwidth * (1 + 1e-9));
        at = wl_edge_other_end(edge, at);
    }
    g_assert_cmpuint(at, ==, to);
    g_assert_cmpint(route->reach.latency, ==, wl_node_route(graph, to, from)->reach.latency);
    g_assert_cmpint(route->reach.kind, ==, wl_node_route(graph, to, from)->reach.kind);
}

/* Alone, a long transfer takes its legs' delays and its size at its slowest resource. */
static void assert_path_is_sound(WlCluster *cluster, WlWay way)
{
    WlPath path;
    wl_cluster_path(cluster, way, &path);
    for (guint32 i = 0; i < path.length; i++)
        for (guint32 k = 0; k < i; k++)
            g_assert_cmpuint(path.hops[i].resource, !=, path.hops[k].resource);
    WlRoute route;
    wl_route_find(cluster, way, &route);
    g_assert_cmpfloat_with_epsilon(wl_route_measure(cluster, &route).cost, path.cost, 1e-9);
    g_autoptr(GArray) legs = wl_cluster_legs(cluster, way);
    WlTime latency = 0;
    for (guint i = 0; i < legs->len; i++)
        latency += g_array_index(legs, WlLeg, i).delay;
    g_assert_cmpint(latency, ==, path.latency);
    latency += wl_cluster_far_fetch(cluster, way, 1 << 22);
    g_assert_cmpfloat_with_epsilon(time_transfers(cluster, &way, 1, 1, 1 << 22, NULL),
                                   (double)latency + (1 << 22) * path.cost, 2);
}

static void random_graphs_keep_the_laws(void)
{
    enum { WAYS = 12 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 200; round++) {
        g_autoptr(WlSystem) system = random_system(random);
        g_autoptr(WlCluster) cluster = cluster_of(system);
        const WlNodeGraph *graph = cluster->graph;
        for (guint32 from = 0; from < graph->memories; from++)
            for (guint32 to = 0; to < graph->memories + graph->cards; to++)
                assert_route_is_a_walk(graph, from, to);
        WlWay ways[WAYS];
        for (int i = 0; i < WAYS; i++)
            assert_path_is_sound(cluster, ways[i] = random_way(random, cluster));

        /* No resource exceeds its rate, and each byte leaves one memory and enters one. */
        g_autofree double *carried = g_new0(double, cluster->resources);
        double time = time_transfers(cluster, ways, WAYS, 2, 1 << 22, carried);
        double in_memories = 0;
        for (guint32 i = 0; i < cluster->resources; i++) {
            g_autofree char *name = wl_cluster_name(cluster, i);
            g_assert_cmpfloat(carried[i] * wl_cluster_cost(cluster, i), <=, time);
            in_memories += g_str_has_suffix(name, " memory") ? carried[i] : 0;
        }
        g_assert_cmpfloat_with_epsilon(in_memories, 2.0 * WAYS * 2 * (1 << 22), 1);
    }
}

void add_node_graph_tests(void)
{
    g_test_add_func("/bus/rates-by-size-follow-the-formulas", rates_by_size_follow_the_formulas);
    g_test_add_func("/bus/outstanding-reads-limit-reads-and-not-writes",
                    outstanding_reads_limit_reads_and_not_writes);
    g_test_add_func("/bus/read-requests-use-the-other-direction",
                    read_requests_use_the_other_direction);
    g_test_add_func("/node/random-graphs-keep-the-laws", random_graphs_keep_the_laws);
}
