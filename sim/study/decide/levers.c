#include "study/decide/levers.h"

#include <math.h>
#include <string.h>

#include "base/warnings.h"

#define ORIGIN "--sensitivity"

/* Multiplies the settings of one type whose keys match a pattern. */
typedef struct {
    WlLever lever;
    WlSettingType type;
    const char *keys;
    double factor;
} Scaling;

static const Scaling SCALINGS[] = {
    {WL_LEVER_LATENCY, WL_SETTING_TIME, "fabric.*latency", 0.5},
    {WL_LEVER_LATENCY, WL_SETTING_TIME, "node.nic*.latency", 0.5},
    {WL_LEVER_OVERHEAD, WL_SETTING_TIME, "*overhead", 0.5},
    {WL_LEVER_LINK, WL_SETTING_RATE, "fabric.*bandwidth", 2},
    {WL_LEVER_CPU, WL_SETTING_NUMBER, "node.cpu.speed", 2},
    {WL_LEVER_ACCELERATOR, WL_SETTING_FLOPS, "node.accelerator.flops", 2},
    {WL_LEVER_ACCELERATOR, WL_SETTING_RATE, "node.accelerator.memory_bandwidth", 2},
    {WL_LEVER_PERFECT, WL_SETTING_TIME, "fabric.*latency", 0},
    {WL_LEVER_PERFECT, WL_SETTING_RATE, "fabric.*bandwidth", INFINITY},
    {WL_LEVER_PERFECT, WL_SETTING_TIME, "node.nic.*", 0},
    {WL_LEVER_PERFECT, WL_SETTING_RATE, "node.nic.*", INFINITY},
    {WL_LEVER_PERFECT, WL_SETTING_TIME, "node.bus.*latency", 0},
    {WL_LEVER_PERFECT, WL_SETTING_TIME, "mpi.*overhead", 0},
    {WL_LEVER_PERFECT, WL_SETTING_RATE, "mpi.tcp.*", INFINITY},
    {WL_LEVER_PERFECT, WL_SETTING_RATE, "node.accelerator.channel_bandwidth", INFINITY},
};

static const struct {
    const char *key, *name;
} NAMES[WL_LEVERS] = {
    {"half_latency", "halving the latency"},
    {"half_overhead", "halving the overhead"},
    {"double_link", "doubling the link speed"},
    {"double_pcie", "doubling the PCIe speed"},
    {"double_cpu", "doubling the CPU speed"},
    {"double_accelerator", "doubling the accelerator speed"},
    {"perfect_network", "a perfect network"},
};

const char *wl_lever_key(WlLever lever)
{
    return NAMES[lever].key;
}

const char *wl_lever_name(WlLever lever)
{
    return NAMES[lever].name;
}

gboolean wl_lever_applies(WlLever lever, const WlRun *run)
{
    if (lever == WL_LEVER_ACCELERATOR)
        return run->system && run->system->node.accelerator.count;
    return run->system || (lever != WL_LEVER_PCIE && lever != WL_LEVER_CPU);
}

/* As a setting's text, or NULL if that changes nothing. */
static char *scale(const WlSetting *row, const char *text, double factor)
{
    union {
        WlTime time;
        double real;
    } field = {0};
    if (!wl_setting_parse(row, text, &field, NULL))
        return NULL;
    double value = row->type == WL_SETTING_TIME ? (double)field.time : field.real;
    if (value == 0 || isinf(value))
        return NULL;
    value = CLAMP(value * factor, row->low, row->high);
    const char *unit = row->type == WL_SETTING_TIME    ? " ps"
                       : row->type == WL_SETTING_RATE  ? " B/s"
                       : row->type == WL_SETTING_FLOPS ? " flop/s"
                                                       : "";
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return isinf(value) ? g_strdup("unlimited")
                        : g_strconcat(g_ascii_dtostr(digits, sizeof digits, value), unit, NULL);
}

static char *scale_setting(WlLever lever, const WlSetting *row, const char *text)
{
    for (const Scaling *each = SCALINGS; each < SCALINGS + G_N_ELEMENTS(SCALINGS); each++)
        if (each->lever == lever && each->type == row->type &&
            g_pattern_match_simple(each->keys, row->key))
            return scale(row, text, each->factor);
    return NULL;
}

/* The next generation, or where there is none, twice the width. */
static char *double_slot(const char *slot)
{
    static const char *const parallel[][2] = {
        {"pci-32-33", "pci-64-33"}, {"pci-32-66", "pci-64-66"}, {"pci-64-33", "pci-64-66"},
        {"pci-64-66", "pcix-133"},  {"pcix-66", "pcix-133"},    {"pcix-100", "pcix-266"},
        {"pcix-133", "pcix-266"},   {"pcix-266", "pcix-533"},   {"pcix-533", "pcie3-x8"}};
    for (gsize i = 0; i < G_N_ELEMENTS(parallel); i++)
        if (g_ascii_strcasecmp(slot, parallel[i][0]) == 0)
            return g_strdup(parallel[i][1]);
    WlBus bus;
    if (!wl_bus_parse(slot, &(WlBusPackets){256, 256, 256}, &bus, NULL) || !bus.generation)
        return NULL;
    return bus.generation < 6 ? g_strdup_printf("pcie%u-x%u", bus.generation + 1, bus.width)
                              : g_strdup_printf("pcie6-x%u", bus.width >= 12 ? 32 : 2 * bus.width);
}

static char *change_text(WlLever lever, const WlSetting *row, const char *text)
{
    gboolean is_slot = row->type == WL_SETTING_TEXT && (g_str_has_suffix(row->key, ".slot") ||
                                                        g_str_has_suffix(row->key, ".card") ||
                                                        g_str_has_suffix(row->key, ".uplink"));
    if (is_slot && lever == WL_LEVER_PCIE)
        return double_slot(text);
    if (is_slot && lever == WL_LEVER_PERFECT && g_str_has_prefix(row->key, "node.nic."))
        return g_strdup(g_str_has_suffix(row->key, ".card") ? "auto" : "none");
    return scale_setting(lever, row, text);
}

static gboolean joins_a_nic(const WlConfig *link)
{
    const char *from = wl_config_text(link, "from");
    const char *to = wl_config_text(link, "to");
    return (from && g_str_has_prefix(from, "nic")) || (to && g_str_has_prefix(to, "nic"));
}

/* Changes a member of a list's group as the setting that it overrides is changed. */
static char *change_member(WlLever lever, const char *list, const WlConfig *group,
                           const WlConfig *member)
{
    gboolean is_inside = strcmp(list, "node.links") == 0;
    if (!member->name || !member->text || (is_inside && strcmp(member->name, "slot") != 0))
        return NULL;
    g_autofree char *key = g_strconcat(!is_inside           ? "fabric.link."
                                       : joins_a_nic(group) ? "node.nic."
                                                            : "node.accelerator.",
                                       member->name, NULL);
    const WlSetting *found = wl_setting_find(wl_system_table(), key);
    if (!found)
        return NULL;
    WlSetting row = *found;
    /* A group of nodes takes only finite rates. */
    if (strcmp(list, "node.groups") == 0)
        row.high = fmin(row.high, 1e18);
    return change_text(lever, &row, member->text);
}

/* A copy of a list of cables, of a node's links or of groups of nodes, in which each one's own
 * figures are changed. `parent` is NULL for the list itself. */
static WlConfig *change_list(WlLever lever, const char *key, const WlConfig *parent,
                             const WlConfig *given)
{
    g_autofree char *text = parent ? change_member(lever, key, parent, given) : NULL;
    WlConfig *copy =
        wl_config_new_value(parent ? given->name : key, text ? text : given->text, given->origin);
    copy->shape = given->shape;
    copy->file = g_strdup(given->file);
    copy->children = given->children ? wl_config_array_new() : NULL;
    for (guint i = 0; given->children && i < given->children->len; i++)
        g_ptr_array_add(copy->children, change_list(lever, key, given, given->children->pdata[i]));
    return copy;
}

static GPtrArray *list_changes(WlLever lever, const WlSettings *settings)
{
    GPtrArray *values = wl_config_array_new();
    const WlSettingTable *table = wl_system_table();
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        const WlConfig *given = wl_settings_value(settings, row->key);
        if (row->type == WL_SETTING_LIST) {
            if (given &&
                (g_str_has_suffix(row->key, ".links") || g_str_has_suffix(row->key, ".groups")))
                g_ptr_array_add(values, change_list(lever, row->key, NULL, given));
            continue;
        }
        g_autofree char *text = change_text(lever, row, given ? given->text : row->fallback);
        if (text)
            g_ptr_array_add(values, wl_config_new_value(row->key, text, ORIGIN));
    }
    return values;
}

gboolean wl_run_change(WlRun *run, const GPtrArray *values, GPtrArray *systems, GError **error)
{
    g_autoptr(GPtrArray) told_before = wl_warnings_new();
    g_autoptr(WlSettings) settings = wl_settings_copy(run->system->settings);
    WlSystem *system = wl_settings_apply(settings, values, error)
                           ? wl_system_new(settings, told_before, error)
                           : NULL;
    if (!system)
        return FALSE;
    g_ptr_array_add(systems, system);
    run->system = system;
    return wl_system_place_buffers(system, told_before, error);
}

static void pull_abstract_lever(WlLoggops *machine, WlLever lever)
{
    double rest = lever == WL_LEVER_PERFECT ? 0 : 1;
    machine->L *= lever == WL_LEVER_LATENCY ? 0.5 : rest;
    machine->o *= lever == WL_LEVER_OVERHEAD ? 0.5 : rest;
    machine->O *= lever == WL_LEVER_OVERHEAD ? 0.5 : rest;
    machine->G *= lever == WL_LEVER_LINK ? 0.5 : rest;
    machine->g *= rest;
}

gboolean wl_run_pull_lever(WlRun *run, WlLever lever, GPtrArray *systems, GError **error)
{
    if (!run->system) {
        pull_abstract_lever(&run->loggops, lever);
        return TRUE;
    }
    g_autoptr(GPtrArray) values = list_changes(lever, run->system->settings);
    return wl_run_change(run, values, systems, error);
}

gboolean wl_run_add_latency(WlRun *run, double picoseconds, GPtrArray *systems, GError **error)
{
    static const char key[] = "node.nic.latency";
    if (!run->system) {
        run->loggops.L += picoseconds / WL_NANOSECOND;
        return TRUE;
    }
    const WlConfig *given = wl_settings_value(run->system->settings, key);
    double own = 0;
    if (given && !wl_quantity_parse(given->text, WL_QUANTITY_TIME, &own, error))
        return FALSE;
    /* A packet passes two adapters. */
    g_autofree char *text =
        g_strdup_printf("%" G_GINT64_FORMAT " ps", wl_time_round(own + picoseconds / 2));
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_ptr_array_add(values, wl_config_new_value(key, text, ORIGIN));
    return wl_run_change(run, values, systems, error);
}
