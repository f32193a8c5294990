/* The settings that the points can move. Their priors centre on the starting system's values, or on
 * what a tool has measured by itself. */
#include <math.h>
#include <string.h>

#include "base/median.h"
#include "base/warnings.h"
#include "study/calibrate/calibration.h"
#include "study/calibrate/draws.h"

static const double DIRECT_RATE_SIGMA = 0.1, DIRECT_TIME_SIGMA = 0.3, LEAST_DIRECT_SHARE = 0.2;
static const double NEGLIGIBLE = 1e-3; /* of a rule's floor */

/* The map between a value and a cost is its own inverse. */
double wl_unknown_value(const WlUnknown *unknown, double cost)
{
    return unknown->row->type == WL_SETTING_RATE ? (double)WL_SECOND / cost
           : unknown->rule->is_inverse           ? 1 / cost
                                                 : cost;
}

char *wl_unknown_text(const WlUnknown *unknown, double cost)
{
    return wl_calibration_format(unknown->row, wl_unknown_value(unknown, cost));
}

gboolean wl_unknown_is_kept(const WlUnknown *unknown)
{
    gboolean has_cost = unknown->centre > 0 || unknown->cost > NEGLIGIBLE * unknown->rule->floor;
    return (unknown->has_effect && has_cost) || unknown->is_direct;
}

gboolean wl_switch_is_kept(const WlSwitchFound *found)
{
    return found->is_direct || strcmp(found->value, found->given) != 0;
}

char *wl_switch_describe(const WlSwitchFound *found)
{
    if (strcmp(found->value, found->given) == 0)
        return g_strdup("measured");
    g_autofree char *next = wl_quantity_format((double)found->below, WL_QUANTITY_BYTES);
    return found->below ? g_strconcat("a switch, from here to below ", next, NULL)
                        : g_strdup("a switch that fits better");
}

/* Marks the points that have those traits on this system, and returns whether there are any. */
static gboolean mark_points(const WlCalibration *calibration, guint32 traits, gboolean *matters)
{
    gboolean any = FALSE;
    for (guint i = 0; i < calibration->points->len; i++) {
        matters[i] |= !(traits & ~(calibration->traits[i] | wl_system_traits(calibration->system)));
        any |= matters[i];
    }
    return any;
}

static int find_unknown(const WlCalibration *calibration, const char *key)
{
    for (guint j = 0; key && j < calibration->unknowns->len; j++)
        if (strcmp(wl_unknown(calibration, j)->row->key, key) == 0)
            return (int)j;
    return -1;
}

static double direct(const WlCalibration *calibration, WlDirectKind kind, guint32 nodes,
                     WlBytes bytes)
{
    return wl_measurements_direct(calibration->measurements, kind, nodes, bytes);
}

/* What is left of a call's measured time for the setting, which cannot be next to nothing. */
static double less_library(const WlCalibration *calibration, WlDirectKind kind, guint32 nodes)
{
    const WlLibrary *mpi = &calibration->system->mpi;
    WlTime layer = wl_system_traits(calibration->system) & WL_TRAIT_TCP ? mpi->tcp.overhead
                                                                        : mpi->rdma.overhead;
    if (nodes == 1 && mpi->inside_node == WL_INSIDE_BY_SHM)
        layer = 0;
    double whole = direct(calibration, kind, nodes, 8);
    return MAX(whole - (double)(mpi->call_overhead + layer), LEAST_DIRECT_SHARE * whole);
}

/* NAN if no tool measured it. */
static double find_direct(const WlCalibration *calibration, const char *key)
{
    if (strcmp(key, "node.cpu.copy_bandwidth") == 0)
        return direct(calibration, WL_DIRECT_COPY_RATE, 0, 4 << 20);
    if (strcmp(key, "node.cpu.reduce_bandwidth") == 0)
        return direct(calibration, WL_DIRECT_REDUCE_RATE, 0, 1 << 20);
    if (strcmp(key, "mpi.shm.overhead") == 0)
        return (less_library(calibration, WL_DIRECT_SEND_OVERHEAD, 1) +
                less_library(calibration, WL_DIRECT_RECEIVE_OVERHEAD, 1)) /
               2;
    guint32 nodes = strstr(key, "loopback") ? 1 : 2;
    if (g_str_has_suffix(key, "send_overhead") || g_str_has_suffix(key, "loopback_send"))
        return less_library(calibration, WL_DIRECT_SEND_OVERHEAD, nodes);
    if (g_str_has_suffix(key, "receive_overhead") || g_str_has_suffix(key, "loopback_receive"))
        return less_library(calibration, WL_DIRECT_RECEIVE_OVERHEAD, nodes);
    return NAN;
}

static double given_value(const WlSystem *system, const WlSetting *row)
{
    if (strcmp(row->key, "node.cpu.memory_bandwidth") == 0)
        return system->node.cpu.memory_bandwidth; /* which may follow node.cores */
    double value = wl_calibration_value(system->settings, row);
    return row->type == WL_SETTING_RATE && value <= 0 ? system->node.cpu.copy_bandwidth : value;
}

/* Software may keep some benchmarks from a link's rate, but no port is slower than its share of a
 * pair's stream. The third fastest point is taken, and a little less, for the noise. */
static double find_link_limit(const WlCalibration *calibration)
{
    enum { TAKEN = 3 };
    g_autofree double *costs = g_new(double, calibration->points->len);
    guint count = 0;
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        if (point->nodes > 1 && point->bytes && strcmp(point->benchmark, "bandwidth") == 0)
            costs[count++] = point->time / (double)point->bytes;
    }
    wl_median(costs, count);
    return count < TAKEN ? (double)INFINITY
                         : 1.03 * costs[TAKEN - 1] * calibration->system->node.nic.count;
}

static void add_unknown(WlCalibration *calibration, const WlQuantityRule *rule)
{
    int earlier = find_unknown(calibration, rule->key);
    if (earlier >= 0) {
        mark_points(calibration, rule->traits, wl_unknown(calibration, (guint)earlier)->matters);
        return;
    }
    const WlSetting *row = wl_setting_find(wl_system_table(), rule->key);
    g_autofree gboolean *matters = g_new0(gboolean, calibration->points->len);
    double measured = find_direct(calibration, rule->key);
    gboolean is_rate = row->type == WL_SETTING_RATE;
    WlUnknown unknown = {.rule = rule,
                         .row = row,
                         .given = given_value(calibration->system, row),
                         .is_direct = measured > 0};
    unknown.cost = unknown.centre =
        wl_unknown_value(&unknown, unknown.is_direct ? measured : unknown.given);
    if (!(mark_points(calibration, rule->traits, matters) || (unknown.is_direct && is_rate)) ||
        unknown.cost + rule->floor <= 0)
        return;
    unknown.sigma = !unknown.is_direct ? rule->sigma
                    : is_rate          ? DIRECT_RATE_SIGMA
                                       : DIRECT_TIME_SIGMA;
    unknown.follows = unknown.is_direct ? -1 : find_unknown(calibration, rule->follows);
    double ends[] = {wl_unknown_value(&unknown, is_rate ? MAX(row->low, 1e3) : row->low),
                     wl_unknown_value(&unknown, row->high)};
    unknown.low = MIN(ends[0], ends[1]);
    unknown.high = MAX(ends[0], ends[1]);
    if (strcmp(rule->key, "fabric.link.bandwidth") == 0)
        unknown.high = CLAMP(find_link_limit(calibration), unknown.centre, unknown.high);
    unknown.matters = g_steal_pointer(&matters);
    g_array_append_val(calibration->unknowns, unknown);
}

/* wirelag's own results, unlike a real tool's, have its own placement. */
static gboolean knows_mapping(const WlCalibration *calibration)
{
    gboolean has_tool = FALSE;
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        if (point->mapping)
            return TRUE;
        has_tool |= point->nodes == 1 && strcmp(point->test, point->benchmark) != 0;
    }
    return !has_tool;
}

/* Adapters are hardware, which a user's file has counted. */
static gboolean is_known(const WlCalibration *calibration, const char *key)
{
    return strcmp(key, "node.nic.count") == 0
               ? wl_settings_is_users(calibration->known, key)
               : strcmp(key, "mpi.mapping") == 0 && knows_mapping(calibration);
}

static void add_switch(WlCalibration *calibration, const WlSwitchRule *rule)
{
    for (guint k = 0; k < calibration->switches->len; k++) {
        if (strcmp(wl_switch_found(calibration, k)->rule->key, rule->key) == 0) {
            mark_points(calibration, rule->traits, wl_switch_found(calibration, k)->matters);
            return;
        }
    }
    g_autofree gboolean *matters = g_new0(gboolean, calibration->points->len);
    if (!mark_points(calibration, rule->traits, matters) || is_known(calibration, rule->key))
        return;
    const WlSetting *row = wl_setting_find(wl_system_table(), rule->key);
    const WlConfig *given = wl_settings_value(calibration->system->settings, rule->key);
    double measured =
        g_str_has_suffix(rule->key, "eager_limit") && !(rule->traits & WL_TRAIT_DEVICE)
            ? direct(calibration, WL_DIRECT_EAGER_LIMIT, rule->traits & WL_TRAIT_BETWEEN ? 2 : 1, 0)
            : (double)NAN;
    WlSwitchFound found = {.rule = rule, .matters = g_steal_pointer(&matters)};
    /* A send that waits for its receive may be a long eager one, so a small limit is no proof. */
    found.is_direct = measured > (double)rule->low && measured <= (double)rule->high;
    found.given = found.is_direct ? wl_calibration_format(row, measured)
                                  : g_strdup(given ? given->text : row->fallback);
    found.value = g_strdup(found.given);
    g_array_append_val(calibration->switches, found);
}

static void note_noise(WlCalibration *calibration)
{
    double period = direct(calibration, WL_DIRECT_NOISE_PERIOD, 0, 0);
    double duration = direct(calibration, WL_DIRECT_NOISE_DURATION, 0, 0);
    if (!(period > duration && duration > 0))
        return;
    const WlSetting time = {.type = WL_SETTING_TIME};
    g_autofree char *every = wl_calibration_format(&time, period);
    g_autofree char *length = wl_calibration_format(&time, duration);
    wl_warn(
        calibration->notes,
        "A busy core lost %.2g%% of its time to noise, which is a load and no part of a system. "
        "--set 'load.daemon.period=%s' --set 'load.daemon.duration=%s' adds it to a run.",
        100 * duration / period, every, length);
}

void wl_calibration_find_unknowns(WlCalibration *calibration)
{
    calibration->traits = g_new(guint32, calibration->points->len);
    for (guint i = 0; i < calibration->points->len; i++)
        calibration->traits[i] =
            wl_point_traits(wl_calibration_point(calibration, i), calibration->system);
    for (const WlQuantityRule *rule = wl_quantity_rules(); rule->key; rule++)
        if (!wl_calibration_is_fixed(calibration, rule->key))
            add_unknown(calibration, rule);
    for (const WlSwitchRule *rule = wl_switch_rules(); rule->key; rule++)
        if (!wl_calibration_is_fixed(calibration, rule->key))
            add_switch(calibration, rule);
    note_noise(calibration);
}

static gboolean is_open(const WlCalibration *calibration, const WlQuantityRule *rule)
{
    const WlSystem *system = calibration->system;
    if ((rule->traits & ~WL_POINT_TRAITS & ~wl_system_traits(system)) ||
        ((rule->traits & WL_TRAIT_DEVICE) && !system->node.accelerator.count) ||
        wl_calibration_is_fixed(calibration, rule->key))
        return FALSE;
    int index = find_unknown(calibration, rule->key);
    const WlUnknown *unknown = index < 0 ? NULL : wl_unknown(calibration, (guint)index);
    return !unknown || !(unknown->is_determined || unknown->is_direct ||
                         (rule->is_small && unknown->has_effect));
}

GStrv wl_calibration_advice(const WlCalibration *calibration)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (const WlQuantityRule *first = wl_quantity_rules(); first->key; first++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (const WlQuantityRule *rule = first; rule->key; rule++)
            if (strcmp(rule->advice, first->advice) == 0 && is_open(calibration, rule) &&
                g_hash_table_add(told, (gpointer)rule->key))
                g_string_append_printf(line, "%s%s", line->len ? ", " : "", rule->key);
        if (line->len)
            g_strv_builder_add(
                lines, g_string_append(g_string_append(line, ": run "), first->advice)->str);
    }
    return g_strv_builder_end(lines);
}
