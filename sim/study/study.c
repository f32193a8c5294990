#include "study/study.h"

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "import/machine/machine.h"
#include "study/planner.h"
#include "workload/trace.h"
#include "workload/window.h"

WlSettings *wl_study_load_settings(const WlSettingTable *table, const WlConfig *name,
                                   GPtrArray *warnings, GError **error)
{
    g_autoptr(WlSettings) settings = wl_settings_new(table);
    if (name->children)
        return wl_settings_load_group(settings, name, error) ? g_steal_pointer(&settings) : NULL;
    if (table == wl_system_table()
            ? !wl_machine_load(settings, name->text, name->file, warnings, error)
            : !wl_settings_load(settings, name->text, name->file, error)) {
        g_prefix_error(error, "%s: ", name->origin);
        return NULL;
    }
    g_auto(GStrv) bundled = wl_catalogue_names(table->kind);
    if (g_strv_contains((const char *const *)bundled, name->text) &&
        !wl_catalogue_is_bundled(wl_settings_path(settings)))
        wl_warn(warnings, "%s is read from %s, and not from the catalogue", name->text,
                wl_settings_path(settings));
    return g_steal_pointer(&settings);
}

WlWorkload *wl_study_read_trace(const WlRequest *request, const WlConfig *given, GError **error)
{
    g_autofree char *path = wl_path_beside(given->file, given->text);
    g_autoptr(WlWorkload) whole = wl_trace_read(path, error);
    if (!whole && given->file)
        g_prefix_error(error, "%s: ", given->origin);
    /* Rows name it as it was given, from wherever its scenario is run. */
    if (whole && g_str_has_prefix(whole->name, path) && g_str_has_suffix(path, given->text)) {
        g_autofree char *found = whole->name;
        whole->name = g_strconcat(given->text, found + strlen(path), NULL);
    }
    const WlConfig *window = wl_request_first(request, WL_OPTION_WINDOW);
    if (!whole || !window)
        return g_steal_pointer(&whole);
    WlWorkload *part = wl_trace_window(whole, window->text, error);
    if (!part)
        g_prefix_error(error, "%s: ", window->origin);
    return part;
}

static void clear_case(void *one)
{
    if (((WlCase *)one)->result)
        wl_result_free(((WlCase *)one)->result);
    g_clear_error(&((WlCase *)one)->failure);
}

gboolean wl_study_blame(const WlStudy *study, GError **error)
{
    if (study->label)
        g_prefix_error(error, "case \"%s\": ", study->label);
    if (study->part)
        g_prefix_error(error, "part %s: ", study->part);
    return FALSE;
}

void wl_study_keep_finished(WlStudy *study)
{
    WlCase *cases = &g_array_index(study->cases, WlCase, 0);
    guint kept = 0;
    for (guint i = 0; i < study->cases->len; i++) {
        WlCase one = cases[i];
        if (one.result) {
            cases[i] = cases[kept];
            cases[kept++] = one;
        }
    }
    g_array_set_size(study->cases, kept);
}

WlStudy *wl_study_new_empty(const WlRequest *request)
{
    WlStudy *study = g_new0(WlStudy, 1);
    study->request = request;
    study->cases = g_array_new(FALSE, FALSE, sizeof(WlCase));
    g_array_set_clear_func(study->cases, clear_case);
    study->warnings = wl_warnings_new();
    study->traces = g_ptr_array_new_with_free_func((GDestroyNotify)wl_workload_free);
    study->loads = g_ptr_array_new_with_free_func((GDestroyNotify)wl_load_free);
    study->systems = g_ptr_array_new_with_free_func((GDestroyNotify)wl_system_free);
    study->combinations = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    study->limits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return study;
}

WlStudy *wl_study_new_with_trace(const WlRequest *request, WlWorkload *trace, GError **error)
{
    for (WlOption option = WL_FIRST_DECISION_OPTION; option < WL_OPTIONS; option++)
        if (!wl_request_refuse_if_given(
                request, option,
                "asks for a decision, which only a whole scenario of bench, "
                "replay or mix can do",
                error))
            return NULL;
    g_autoptr(WlStudy) study = wl_study_new_empty(request);
    if (trace)
        g_ptr_array_set_free_func(study->traces, NULL);
    return wl_study_plan(study, trace, error) ? g_steal_pointer(&study) : NULL;
}

WlStudy *wl_study_new(const WlRequest *request, GError **error)
{
    return wl_study_new_with_trace(request, NULL, error);
}

void wl_study_free(WlStudy *study)
{
    if (study->seatings)
        g_array_unref(study->seatings);
    g_ptr_array_unref(study->traces);
    g_ptr_array_unref(study->loads);
    g_array_unref(study->cases);
    g_ptr_array_unref(study->warnings);
    g_ptr_array_unref(study->systems);
    g_ptr_array_unref(study->combinations);
    g_ptr_array_unref(study->limits);
    g_free(study);
}
