/* A system, a workload and options make the request that a command would, and its study is run. */
#include <math.h>

#include "api/handles.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "report/study/results.h"
#include "workload/window.h"

struct WirelagResult {
    json_t *document;
    char *json; /* once it has been asked for */
};

static gboolean find_option(const char *word, WlOption *option, GError **error)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    WlOption first = WL_OPTION_LOGGOPS + 1;
    for (WlOption each = first; each < WL_FIRST_DECISION_OPTION; each++)
        g_ptr_array_add(names, g_strconcat("--", wl_option_info(each)->name, NULL));
    int index = 0;
    gboolean is_known = wl_choose(name, (const char *const *)names->pdata,
                                  "option of wirelag_simulate()", &index, error);
    *option = first + (WlOption)index;
    return is_known;
}

static gboolean add_options(WlRequest *request, const char *const *words, GError **error)
{
    for (; words && *words; words++) {
        WlOption option = 0;
        if (!find_option(*words, &option, error))
            return FALSE;
        const WlOptionInfo *info = wl_option_info(option);
        const char *equals = strchr(*words, '=');
        const char *value = equals                            ? equals + 1
                            : info->shape == WL_TAKES_NOTHING ? "true"
                                                              : *++words;
        if (!value)
            return wl_refuse(error, "--%s has no value; write %s", info->name, info->argument);
        if (!wl_request_add(request, option, value, error))
            return FALSE;
    }
    return TRUE;
}

/* A name may hold commas, which would make it a list. */
static void add_name(WlRequest *request, WlOption option, const char *name)
{
    const char *key = wl_option_info(option)->name;
    g_ptr_array_add(request->values[option], wl_config_new_value(key, name, key));
}

static gboolean fill_request(WlRequest *request, const WirelagSystem *system,
                             const WirelagWorkload *workload, const char *const *options,
                             GError **error)
{
    add_name(request, workload->trace ? WL_OPTION_REPLAY : WL_OPTION_BENCH, workload->name);
    request->lent.system = system->settings;
    if (system->settings)
        add_name(request, WL_OPTION_ON, system->name);
    return (system->settings || wl_request_add(request, WL_OPTION_LOGGOPS, system->name, error)) &&
           add_options(request, options, error);
}

static json_t *run(const WlRequest *request, const WirelagSystem *system, WlWorkload *trace,
                   const WlFindings *findings, GError **error)
{
    const WlConfig *window = trace ? wl_request_first(request, WL_OPTION_WINDOW) : NULL;
    g_autoptr(WlWorkload) part = window ? wl_trace_window(trace, window->text, error) : NULL;
    if (window && !part) {
        g_prefix_error(error, "%s: ", window->origin);
        return NULL;
    }
    g_autoptr(WlStudy) study = wl_study_new_with_trace(request, part ? part : trace, error);
    if (!study)
        return NULL;
    wl_warnings_add_all(study->warnings, system->warnings);
    if (!wl_study_run(study, 1, NULL, NULL, error))
        return NULL;
    wl_warnings_add_all(study->warnings, findings->warnings);
    return wl_results_from_study(study, trace ? "replay" : "bench");
}

WirelagResult *wirelag_simulate(const WirelagSystem *system, const WirelagWorkload *workload,
                                const char *const *options, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    g_autoptr(WlRequest) request = wl_request_new();
    if (!wl_entry_needs(&entry, system && workload, "system or workload") ||
        !fill_request(request, system, workload, options, &entry.error))
        return NULL;

    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(GHashTable) vetted = g_hash_table_new(NULL, NULL);
    WlFindings findings = {&entry.error, warnings, vetted};
    g_autoptr(GArray) guests = g_array_copy(system->algorithms);
    g_autoptr(GPtrArray) algorithms = g_ptr_array_new();
    for (guint i = 0; i < guests->len; i++) {
        g_array_index(guests, WlGuest, i).findings = &findings;
        g_ptr_array_add(algorithms, &g_array_index(guests, WlGuest, i).algorithm);
    }
    request->lent.algorithms = algorithms;

    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) document = run(request, system, workload->trace, &findings, &failure);
    /* A faulty step ends its rank's call, and so is the cause of any deadlock. */
    if (!entry.error)
        entry.error = g_steal_pointer(&failure);
    if (entry.error)
        return NULL;
    WirelagResult *result = g_new0(WirelagResult, 1);
    result->document = g_steal_pointer(&document);
    return result;
}

static const json_t *list_of(const WirelagResult *result, const char *key)
{
    return result ? json_object_get(result->document, key) : NULL;
}

static const json_t *field_of(const WirelagResult *result, size_t row, const char *field)
{
    const json_t *value = field && *field ? json_array_get(list_of(result, "rows"), row) : NULL;
    g_auto(GStrv) keys = g_strsplit(value ? field : "", "/", -1);
    for (char **key = keys; *key && value; key++) {
        guint64 index = 0;
        value =
            json_is_array(value) && g_ascii_string_to_unsigned(*key, 10, 0, G_MAXUINT, &index, NULL)
                ? json_array_get(value, index)
                : json_object_get(value, *key);
    }
    return value;
}

size_t wirelag_result_rows(const WirelagResult *result)
{
    return json_array_size(list_of(result, "rows"));
}

double wirelag_result_number(const WirelagResult *result, size_t row, const char *field)
{
    const json_t *value = field_of(result, row, field);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *wirelag_result_text(const WirelagResult *result, size_t row, const char *field)
{
    return json_string_value(field_of(result, row, field));
}

const char *wirelag_result_warning(const WirelagResult *result, size_t index)
{
    return json_string_value(json_array_get(list_of(result, "warnings"), index));
}

const char *wirelag_result_json(const WirelagResult *result)
{
    if (!result)
        return NULL;
    g_auto(WlEntry) entry = wl_entry_begin(NULL);
    char **json = &((WirelagResult *)result)->json;
    if (g_once_init_enter(json))
        g_once_init_leave(json, wl_document_to_json(result->document));
    return *json;
}

void wirelag_result_free(WirelagResult *result)
{
    if (!result)
        return;
    json_decref(result->document);
    g_free(result->json);
    g_free(result);
}
