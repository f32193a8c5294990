#include "study/loads.h"

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "mpi/traffic_rates.h"
#include "study/loads_script.h"
#include "study/planner.h"

static gboolean is_idle(const WlSettings *load)
{
    return wl_catalogue_is_bundled(wl_settings_path(load)) &&
           g_str_has_suffix(wl_settings_path(load), "/idle.cfg");
}

gboolean wl_planner_read_loads(WlPlanner *planner, GError **error)
{
    const GPtrArray *names = planner->study->request->values[WL_OPTION_LOAD];
    gboolean all_idle = TRUE;
    for (guint i = 0; i < names->len; i++) {
        WlSettings *load = wl_study_load_settings(wl_load_table(), names->pdata[i],
                                                  planner->study->warnings, error);
        if (!load)
            return FALSE;
        g_ptr_array_add(planner->loads, load);
        all_idle &= is_idle(load);
    }
    const WlConfig *change = wl_changes_find(planner->changes, "load.");
    return !change || !all_idle ||
           wl_refuse(error,
                     "%s: %s changes a load, but the machine is idle; add --load with cpu, noise, "
                     "network, "
                     "pcie or busy",
                     change->origin, change->name);
}

static gboolean is_swept(const WlPlanner *planner, const char *key)
{
    const GPtrArray *varied = planner->study->combinations->pdata[0];
    for (guint i = 0; i < varied->len; i++)
        if (strcmp(((WlConfig *)varied->pdata[i])->name, key) == 0)
            return TRUE;
    return FALSE;
}

static void warn_of_idle_keys(const WlPlanner *planner, const WlLoad *load, const char *name)
{
    const WlSettingTable *table = wl_load_table();
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        const WlConfig *given = wl_changes_find(planner->changes, row->key);
        const char *disabler =
            given && strcmp(given->name, row->key) == 0 ? wl_load_disabler(load, row->key) : NULL;
        const WlConfig *value = disabler ? wl_settings_value(load->settings, disabler) : NULL;
        if (disabler && strcmp(disabler, row->key) != 0 && !is_swept(planner, disabler))
            wl_warn(planner->study->warnings, "%s: %s has no effect on the load %s, whose %s is %s",
                    given->origin, row->key, name, disabler,
                    value ? value->text : wl_setting_find(table, disabler)->fallback);
    }
}

static gboolean leave_out_traffic(WlLoad *load, const WlConfig *name, GPtrArray *warnings,
                                  GError **error)
{
    if (!wl_load_has_neighbours(load) && load->pcie.utilisation == 0)
        return TRUE;
    if (!wl_load_period(load))
        return wl_refuse(error,
                         "%s: the load %s is traffic, and the abstract machine of --loggops has no "
                         "links or slots to share; give a system with --on",
                         name->origin, name->text);
    wl_warn(warnings,
            "--loggops has no links or slots to share, so the traffic of the load %s is "
            "left out",
            name->text);
    load->network.utilisation = load->pcie.utilisation = 0;
    load->network.trace = NULL;
    return TRUE;
}

static gboolean fit_to_system(WlLoad *load, const WlSystem *system, GPtrArray *warnings,
                              GError **error)
{
    if (load->network.trace) {
        g_autoptr(WlWorkload) trace = wl_load_read_trace(load, warnings, error);
        if (!trace || !wl_load_write_script(load, trace, system, warnings, error))
            return FALSE;
    }
    load->period = MAX(load->period, wl_traffic_period(load, system));
    return TRUE;
}

static gboolean add_load(WlPlanner *planner, WlCase machine, guint index, GError **error)
{
    WlStudy *study = planner->study;
    const WlConfig *name = study->request->values[WL_OPTION_LOAD]->pdata[index];
    g_autoptr(WlSettings) settings = wl_settings_copy(planner->loads->pdata[index]);
    if (!is_idle(settings) &&
        !wl_changes_apply(planner->changes, machine.varied, NULL, settings, error))
        return FALSE;
    WlLoad *load = wl_load_new(settings, error);
    if (!load)
        return FALSE;
    g_ptr_array_add(study->loads, load);
    if (!(machine.run.system ? fit_to_system(load, machine.run.system, study->warnings, error)
                             : leave_out_traffic(load, name, study->warnings, error)))
        return FALSE;
    if (!is_idle(settings))
        warn_of_idle_keys(planner, load, name->text);
    machine.run.load = *load;
    machine.load_name = name->text;
    g_array_append_val(planner->machines, machine);
    return TRUE;
}

gboolean wl_planner_add_loads(WlPlanner *planner, WlCase machine, GError **error)
{
    machine.load_name = "idle";
    if (!planner->loads->len)
        g_array_append_val(planner->machines, machine);
    for (guint i = 0; i < planner->loads->len; i++)
        if (!add_load(planner, machine, i, error))
            return FALSE;
    return TRUE;
}

gboolean wl_study_check_load(const WlSettings *settings, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlLoad) load = wl_load_new(settings, error);
    if (!load || !load->network.trace)
        return load != NULL;
    g_autoptr(WlWorkload) trace = wl_load_read_trace(load, warnings, error);
    return trace != NULL;
}
