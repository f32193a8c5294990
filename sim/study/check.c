#include "study/check.h"

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "import/machine/known.h"
#include "import/machine/machine.h"
#include "study/loads.h"
#include "study/scenario/scenario.h"
#include "study/study.h"
#include "workload/trace.h"

WlCluster *wl_check_system(const WlSystem *system, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlSelection) selection = wl_selection_new(system, NULL, error);
    if (!selection)
        return NULL;
    const WlFabric *fabric = &system->fabric;
    gboolean is_graph = wl_fabric_is(fabric, "graph") || wl_fabric_is(fabric, "routes");
    gboolean has_size = fabric->nodes && g_ascii_strcasecmp(fabric->topology, "fat-tree") == 0;
    return wl_cluster_new(system,
                          is_graph && fabric->hosts ? MAX(fabric->hosts->children->len, 1)
                          : has_size                ? fabric->nodes
                          : fabric->nodes == 1      ? 1
                                                    : 2,
                          warnings, error);
}

static gboolean check_settings(const WlSettings *settings, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlSystem) system = wl_system_new(settings, warnings, error);
    g_autoptr(WlCluster) cluster = system ? wl_check_system(system, warnings, error) : NULL;
    return cluster != NULL;
}

/* A part is tried in a system that has no limits of its own. */
static gboolean check_part(const WlConfig *root, const char *path, GError **error)
{
    const WlSettingTable *table = wl_system_table();
    const char *kind = wl_config_kind(root);
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        if (row->type != WL_SETTING_PART || strcmp(row->choices[0], kind) != 0)
            continue;
        g_autoptr(WlSettings) settings = wl_settings_new(table);
        g_autoptr(GPtrArray) part = wl_config_array_new();
        g_autoptr(GPtrArray) of_the_host = wl_warnings_new();
        g_autofree char *host = wl_catalogue_bundled_path("system", "ideal-100g");
        g_ptr_array_add(part, wl_config_new_value(row->key, path, "check"));
        return wl_settings_load(settings, host, NULL, error) &&
               wl_settings_apply(settings, part, error) &&
               check_settings(settings, of_the_host, error);
    }
    return wl_refuse(error,
                     "%s: unknown kind \"%.40s\"; write system, scenario, load, cpu, nic, link, "
                     "switch, kernel, mpi, rdma, tcp, shm or collectives",
                     wl_config_member(root, "kind")->origin, kind);
}

static gboolean check_config(const WlConfig *root, const char *path, GPtrArray *warnings,
                             GError **error)
{
    const char *kind = wl_config_kind(root);
    if (strcmp(kind, "scenario") == 0)
        return wl_scenario_check(path, warnings, error);
    if (strcmp(kind, "devices") == 0)
        return wl_known_check(root, error);
    gboolean is_load = strcmp(kind, "load") == 0;
    if (!is_load && strcmp(kind, "system") != 0)
        return check_part(root, path, error);
    g_autoptr(WlSettings) settings = wl_settings_new(is_load ? wl_load_table() : wl_system_table());
    return wl_settings_load(settings, path, NULL, error) &&
           (is_load ? wl_study_check_load(settings, warnings, error)
                    : check_settings(settings, warnings, error));
}

static char *check_description(const char *path, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlImport) import =
        wl_import(&(WlImportRequest){.paths = (const char *const[]){path, NULL}}, error);
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autofree char *label = g_strconcat(path, " (imported)", NULL);
    if (!import || !wl_import_load(import, settings, label, error))
        return NULL;
    wl_warnings_add_all(warnings, import->findings);
    const json_t *format = json_object_get(json_array_get(import->sources, 0), "format");
    return check_settings(settings, warnings, error)
               ? g_strdup_printf("machine description (%s)", json_string_value(format))
               : NULL;
}

char *wl_check_file(const char *name, GPtrArray *warnings, GError **error)
{
    if (!g_str_has_suffix(name, ".cfg") && wl_trace_is_one(name)) {
        g_autoptr(WlWorkload) trace = wl_trace_read(name, error);
        if (trace)
            wl_warnings_add_all(warnings, trace->warnings);
        return trace ? g_strconcat(trace->format, " trace", NULL) : NULL;
    }
    if (wl_is_machine_description(name))
        return check_description(name, warnings, error);
    g_autofree char *path = wl_catalogue_find_any(name, error);
    g_autoptr(WlConfig) root = path ? wl_config_load(path, error) : NULL;
    return root && check_config(root, path, warnings, error) ? g_strdup(wl_config_kind(root))
                                                             : NULL;
}
