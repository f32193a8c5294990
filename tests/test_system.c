#include <math.h>

#include "base/warnings.h"
#include "suites.h"
#include "system/topology.h"

/* The expected rates are worked by hand from the model of Neugebauer et al. */
static void pcie_rates_follow_the_formulas(void)
{
    static const struct {
        const char *slot;
        double write, read;
    } cases[] = {{"pcie1-x8", 1.55, 1.57}, {"pcie2-x8", 3.28, 3.32},  {"pcie2-x16", 6.34, 6.44},
                 {"pcie3-x8", 6.62, 6.71}, {"pcie3-x16", 13.0, 13.2}, {"pcie4-x16", 26.0, 26.4},
                 {"pcie5-x16", 52.0, 52.7}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        WlBus bus;
        g_assert_true(wl_bus_parse(cases[i].slot, &(WlBusPackets){256, 512, 4096}, &bus, NULL));
        g_assert_cmpfloat_with_epsilon(bus.write / 1e9 / cases[i].write, 1, 0.005);
        g_assert_cmpfloat_with_epsilon(bus.read / 1e9 / cases[i].read, 1, 0.005);
    }
}

static WlSystem *tree_of(guint32 radix)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autofree char *ports = g_strdup_printf("%u", radix);
    g_ptr_array_add(values, wl_config_new_value("fabric.switch.ports", ports, "test"));
    g_assert_true(wl_settings_load(settings, "ideal-100g", NULL, NULL) &&
                  wl_settings_apply(settings, values, NULL));
    return wl_system_new(settings, warnings, NULL);
}

static void assert_no_shift_shares_a_link(WlTopology *tree, guint32 longest)
{
    g_autofree guint32 *used_by = g_new0(guint32, tree->links);
    for (guint32 shift = 1; shift < tree->nodes; shift++) {
        for (guint32 from = 0; from < tree->nodes; from++) {
            guint32 links[WL_LONGEST_ROUTE];
            guint32 length = tree->route(tree, from, (from + shift) % tree->nodes, links);
            g_assert_cmpuint(length, <=, longest);
            for (guint32 i = 0; i < length; i++) {
                g_assert_true(links[i] < tree->links && used_by[links[i]] != shift);
                used_by[links[i]] = shift;
            }
        }
    }
}

/* A full tree of L levels and radix k has 2 (k/2)^L nodes, (2L - 1) (k/2)^(L-1) switches and L
 * cables a node, and d-mod-k routes every shift over it without a collision (Zahavi, 2012). */
static void full_fat_trees_route_shifts_without_collisions(void)
{
    for (guint32 half = 2; half <= 4; half++) {
        g_autoptr(WlSystem) system = tree_of(2 * half);
        for (guint32 levels = 2; levels <= 4; levels++) {
            guint32 nodes = 2 * (guint32)pow(half, levels);
            g_autoptr(GPtrArray) warnings = wl_warnings_new();
            g_autoptr(WlTopology) tree = wl_topology_new(system, nodes, warnings, NULL);
            g_assert_cmpuint(tree->switches, ==, (2 * levels - 1) * nodes / 2 / half);
            g_assert_cmpuint(tree->cables, ==, levels * nodes);
            assert_no_shift_shares_a_link(tree, 2 * levels);
        }
    }
}

void add_system_tests(void)
{
    g_test_add_func("/bus/pcie-rates-follow-the-formulas", pcie_rates_follow_the_formulas);
    g_test_add_func("/fat-tree/full-trees-route-shifts-without-collisions",
                    full_fat_trees_route_shifts_without_collisions);
}
