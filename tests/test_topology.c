/* Laws of random topologies with random failures, against plain searches of their cables. */
#include <math.h>

#include "base/warnings.h"
#include "suites.h"
#include "system/fabric/shape.h"
#include "system/fabric/survey.h"

enum { UNREACHED = 1000 };

typedef struct {
    WlSystem *system;
    WlTopology *topology;
    GError *error;
    guint32 (*ends)[2]; /* by link */
} Fabric;

static void clear_fabric(Fabric *fabric)
{
    g_clear_pointer(&fabric->topology, wl_topology_free);
    g_clear_pointer(&fabric->system, wl_system_free);
    g_clear_error(&fabric->error);
    g_free(fabric->ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fabric, clear_fabric)

/* `text` holds KEY=VALUE settings, separated by semicolons. */
static Fabric build(const char *text, guint32 nodes)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_auto(GStrv) words = g_strsplit(text, ";", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        g_ptr_array_add(values, wl_config_new_value(pair[0], pair[1], "test"));
    }
    g_assert_true(wl_settings_load(settings, "ideal-100g", NULL, NULL) &&
                  wl_settings_apply(settings, values, NULL));
    Fabric fabric = {0};
    fabric.system = wl_system_new(settings, warnings, &fabric.error);
    if (fabric.system)
        fabric.topology = wl_topology_new(fabric.system, nodes, warnings, &fabric.error);
    guint32 links = fabric.topology ? fabric.topology->links : 0;
    fabric.ends = g_malloc0_n(links + 1, sizeof *fabric.ends);
    for (guint32 link = 0; link < links; link++)
        wl_topology_ends(fabric.topology, link, &fabric.ends[link][0], &fabric.ends[link][1]);
    return fabric;
}

static Fabric build_at_random(GRand *random, guint32 most_nodes, gboolean is_damaged)
{
    static const char *const topologies[] = {"single-switch", "fat-tree",  "rail-optimised",
                                             "multi-plane",   "dragonfly", "dragonfly+",
                                             "torus",         "mesh",      "hyperx"};
    static const char *const routings[] = {"auto",  "ecmp",     "minimal",
                                           "spray", "adaptive", "valiant"};
    guint32 kind = draw(random, 0, G_N_ELEMENTS(topologies) - 1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "fabric.topology=%s;fabric.routing=%s;node.nic.count=%u",
                    topologies[kind], routings[draw(random, 0, kind < 4 ? 4 : 5)],
                    1U << draw(random, 0, 4) / 2);
    const struct {
        const char *key;
        guint32 low, high;
    } options[] = {{"switch.ports", 6, 20}, {"oversubscription", 1, 3}, {"leaf_ports", 1, 4},
                   {"levels", 2, 4},        {"group_switches", 1, 5},   {"dimensions", 1, 4},
                   {"trunk", 1, 3}};
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (draw(random, 0, i ? 3 : 1) == 0)
            g_string_append_printf(text, ";fabric.%s=%u", options[i].key,
                                   draw(random, options[i].low, options[i].high));
    if (is_damaged)
        g_string_append_printf(text, ";fabric.failed.links=%u%%;fabric.fault_seed=%u%s",
                               draw(random, 2, 25), draw(random, 0, 999),
                               draw(random, 0, 3) ? "" : ";fabric.failed.switches=10%");
    return build(text->str, draw(random, 2, most_nodes));
}

/* Bellman and Ford's distances from an endpoint, over live links and through switches. */
static guint32 *find_distances(const Fabric *fabric, guint32 source)
{
    const WlTopology *topology = fabric->topology;
    guint32 *distances = g_new0(guint32, topology->vertices);
    for (guint32 vertex = 0; vertex < topology->vertices; vertex++)
        distances[vertex] = vertex == source ? 0 : UNREACHED;
    for (gboolean has_changed = TRUE; has_changed;) {
        has_changed = FALSE;
        for (guint32 link = 0; link < topology->links; link++) {
            guint32 from = fabric->ends[link][0], to = fabric->ends[link][1];
            if ((from == source || from >= topology->first_switch) &&
                wl_topology_is_live(topology, link) && distances[from] + 1 < distances[to]) {
                distances[to] = distances[from] + 1;
                has_changed = TRUE;
            }
        }
    }
    return distances;
}

static void check_route(const Fabric *fabric, guint32 from, guint32 to, const guint32 *links,
                        guint32 length)
{
    guint32 at = from;
    for (guint32 i = 0; i < length; i++) {
        g_assert_true(links[i] < fabric->topology->links && fabric->ends[links[i]][0] == at);
        g_assert_true(wl_topology_is_live(fabric->topology, links[i]));
        g_assert_true(i == 0 || at >= fabric->topology->first_switch);
        for (guint32 k = 0; k < i; k++)
            g_assert_true(links[k] != links[i]);
        at = fabric->ends[links[i]][1];
    }
    g_assert_cmpuint(at, ==, to);
}

/* A dragonfly's minimal route is one that crosses between groups once at most. */
static void check_minimal(const WlTopology *topology, const guint32 *links, guint32 length,
                          guint32 distance)
{
    if (topology->shape->layout != WL_LAYOUT_RING) {
        g_assert_cmpuint(length, ==, distance);
        return;
    }
    guint32 globals = 0;
    for (guint32 i = 0; i < length; i++)
        globals +=
            g_str_equal(topology->tier_names[wl_topology_tier(topology, links[i])], "global");
    g_assert_true(globals ? globals == 1 && length <= 5 : length == distance);
}

static void check_routes_from(const Fabric *fabric, guint32 from, GRand *random)
{
    WlTopology *topology = fabric->topology;
    g_autofree guint32 *distances = find_distances(fabric, from);
    for (guint32 to = 0; to < topology->first_switch; to++) {
        guint32 links[WL_LONGEST_ROUTE], end = wl_topology_meet(topology, from, to);
        for (int way = 0; end != from && way < 3; way++) {
            gboolean detour = way == 2 || (way == 0 && topology->routing == WL_ROUTE_VALIANT);
            guint32 length =
                way ? wl_topology_draw_route(topology, from, to, g_rand_int(random), detour, links)
                    : topology->route(topology, from, to, links);
            check_route(fabric, from, end, links, length);
            if (!detour && !topology->damage)
                check_minimal(topology, links, length, distances[end]);
        }
    }
}

static void routes_are_connected_live_and_minimal(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    guint32 built = 0, partitioned = 0;
    for (int round = 0; round < 600; round++) {
        g_auto(Fabric) fabric = build_at_random(random, 70, round % 2);
        partitioned += fabric.error && strstr(fabric.error->message, "cut off");
        built += fabric.topology != NULL;
        for (int i = 0; fabric.topology && i < 3; i++)
            check_routes_from(&fabric, draw(random, 0, fabric.topology->first_switch - 1), random);
    }
    g_assert_true(built > 300 && partitioned > 10);
}

static void check_ports_and_names(const Fabric *fabric)
{
    const WlTopology *topology = fabric->topology;
    guint32 radix = fabric->system->fabric.switches.ports * topology->lanes;
    g_autofree guint32 *ports = g_new0(guint32, topology->vertices);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint32 link = 0; link < topology->links; link++) {
        ports[fabric->ends[link][0]]++;
        g_assert_true(g_hash_table_add(names, topology->name(topology, link)));
    }
    for (guint32 vertex = 0; vertex < topology->vertices; vertex++)
        g_assert_true(vertex < topology->first_switch
                          ? ports[vertex] == topology->lanes
                          : !radix || topology->shape == &wl_single_switch ||
                                ports[vertex] <= radix);
}

static void switches_have_the_ports_and_adversaries_permute(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 300; round++) {
        g_auto(Fabric) fabric = build_at_random(random, 90, FALSE);
        if (!fabric.topology)
            continue;
        check_ports_and_names(&fabric);
        guint32 nodes =
            round % 2 ? fabric.topology->nodes : draw(random, 2, fabric.topology->nodes);
        g_autofree guint8 *is_taken = g_new0(guint8, nodes);
        for (guint32 node = 0; node < nodes; node++) {
            guint32 other = wl_topology_adversary(fabric.topology, nodes, node);
            g_assert_true(other < nodes && other != node && !is_taken[other]);
            is_taken[other] = TRUE;
        }
    }
}

static void diameters_match_a_plain_search(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int round = 0; round < 150; round++) {
        g_auto(Fabric) fabric = build_at_random(random, 40, round % 3 == 0);
        const WlTopology *topology = fabric.topology;
        guint32 longest = 0;
        for (guint32 from = 0; topology && from < topology->first_switch; from++) {
            g_autofree guint32 *distances = find_distances(&fabric, from);
            for (guint32 to = 0; to < topology->first_switch; to++)
                longest = MAX(longest, distances[wl_topology_meet(topology, from, to)]);
        }
        gboolean is_exact = FALSE;
        g_assert_true(!topology ||
                      (wl_topology_diameter(fabric.topology, &is_exact) == longest && is_exact));
    }
}

/* Tries every way to put the nodes and switches on two sides, with half the nodes on one. */
static double try_every_cut(const Fabric *fabric)
{
    const WlTopology *topology = fabric->topology;
    guint32 nodes = topology->nodes, nics = topology->first_switch / nodes;
    g_autofree double *rates = g_new0(double, topology->links);
    g_autofree guint32 *bits = g_new0(guint32, topology->links);
    for (guint32 link = 0; link < topology->links; link++) {
        WlTime latency = 0;
        guint32 from = fabric->ends[link][0];
        if (wl_topology_is_live(topology, link))
            topology->describe(topology, link, &rates[link], &latency);
        bits[link] =
            from < topology->first_switch ? from / nics : from - topology->first_switch + nodes;
    }
    double least = INFINITY;
    for (guint32 sides = 0; sides < 1U << (nodes + topology->vertices - topology->first_switch);
         sides++) {
        if ((guint32)__builtin_popcount(sides & ((1U << nodes) - 1)) != nodes / 2)
            continue;
        double cut = 0;
        for (guint32 link = 0; link < topology->links; link += 2)
            cut += (sides >> bits[link] ^ sides >> bits[link + 1]) & 1 ? rates[link] : 0;
        least = MIN(least, cut);
    }
    return least;
}

static void bisections_match_every_cut(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(10);
    guint32 exact = 0, bounds = 0, tight = 0;
    for (int round = 0; round < 500; round++) {
        g_auto(Fabric) fabric = build_at_random(random, 9, round % 4 == 0);
        const WlTopology *topology = fabric.topology;
        if (!topology || topology->nodes + topology->vertices - topology->first_switch > 16)
            continue;
        gboolean is_exact = FALSE;
        double ratio = wl_topology_bisection(topology, &is_exact) / try_every_cut(&fabric);
        g_assert_true(ratio > 1 - 1e-9 && (!is_exact || ratio < 1 + 1e-9));
        exact += is_exact != 0;
        bounds += !is_exact;
        tight += !is_exact && ratio < 1 + 1e-9;
    }
    g_assert_true(exact > 50 && bounds > 50 && tight > bounds * 3 / 4);
}

void add_topology_tests(void)
{
    g_test_add_func("/topology/routes-are-connected-live-and-minimal",
                    routes_are_connected_live_and_minimal);
    g_test_add_func("/topology/switches-have-the-ports-and-adversaries-permute",
                    switches_have_the_ports_and_adversaries_permute);
    g_test_add_func("/topology/diameters-match-a-plain-search", diameters_match_a_plain_search);
    g_test_add_func("/topology/bisections-match-every-cut", bisections_match_every_cut);
}
