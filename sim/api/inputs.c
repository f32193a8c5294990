/* Systems and workloads, from their names. */
#include "api/handles.h"
#include "base/warnings.h"
#include "study/study.h"
#include "workload/trace.h"

static WirelagSystem *system_new(WlOption option, const char *name)
{
    WirelagSystem *system = g_new(WirelagSystem, 1);
    *system = (WirelagSystem){option, g_strdup(name), NULL, wl_warnings_new(),
                              g_array_new(FALSE, FALSE, sizeof(WlGuest))};
    return system;
}

void wirelag_system_free(WirelagSystem *system)
{
    if (!system)
        return;
    g_clear_pointer(&system->settings, wl_settings_free);
    g_array_unref(system->algorithms);
    g_ptr_array_unref(system->warnings);
    g_free(system->name);
    g_free(system);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WirelagSystem, wirelag_system_free)

WirelagSystem *wirelag_system_load(const char *name, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    if (!wl_entry_needs(&entry, name != NULL, "system's name"))
        return NULL;
    g_autoptr(WirelagSystem) system = system_new(WL_OPTION_ON, name);
    g_autoptr(WlConfig) given = wl_config_new_value(NULL, name, "system");
    system->settings =
        wl_study_load_settings(wl_system_table(), given, system->warnings, &entry.error);
    return system->settings ? g_steal_pointer(&system) : NULL;
}

WirelagSystem *wirelag_system_loggops(const char *parameters, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    g_autoptr(WlRequest) request = wl_request_new();
    if (!wl_entry_needs(&entry, parameters != NULL, "list of parameters") ||
        !wl_request_add(request, WL_OPTION_LOGGOPS, parameters, &entry.error) ||
        !wl_request_add(request, WL_OPTION_BENCH, "barrier", &entry.error))
        return NULL;
    /* Planning a run checks the parameters. */
    g_autoptr(WlStudy) study = wl_study_new(request, &entry.error);
    return study ? system_new(WL_OPTION_LOGGOPS, parameters) : NULL;
}

WirelagWorkload *wl_api_workload_new(const char *name, WlWorkload *trace)
{
    WirelagWorkload *workload = g_new(WirelagWorkload, 1);
    *workload = (WirelagWorkload){g_strdup(name), trace};
    return workload;
}

WirelagWorkload *wirelag_workload_benchmark(const char *name, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    WlBenchmark benchmark;
    return wl_entry_needs(&entry, name != NULL, "benchmark's name") &&
                   wl_benchmark_find(name, &benchmark, &entry.error)
               ? wl_api_workload_new(name, NULL)
               : NULL;
}

WirelagWorkload *wirelag_workload_read(const char *path, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    WlWorkload *trace = wl_entry_needs(&entry, path != NULL, "trace's path")
                            ? wl_trace_read(path, &entry.error)
                            : NULL;
    return trace ? wl_api_workload_new(path, trace) : NULL;
}

void wirelag_workload_free(WirelagWorkload *workload)
{
    if (!workload)
        return;
    g_clear_pointer(&workload->trace, wl_workload_free);
    g_free(workload->name);
    g_free(workload);
}
