#include "report/study/failures.h"

#include <string.h>

#include "base/warnings.h"
#include "report/study/results.h"
#include "study/seating.h"

static void set_inputs(json_t *row, const WlCase *one)
{
    g_autoptr(GPtrArray) told_before = wl_warnings_new();
    g_autoptr(GPtrArray) placements = wl_run_place(&one->run, told_before, NULL);
    WlResult size = {0};
    if (placements) {
        const WlPlacement *job = placements->pdata[one->run.trace_index];
        size = (WlResult){.nodes = job->nodes, .ppn = job->ppn, .ranks = job->ranks};
    }
    WlCase placed = *one;
    placed.result = &size;
    wl_row_set_inputs(row, &placed);
    if (!one->run.trace)
        wl_row_set_text(row, "benchmark", one->run.benchmark.name);
    wl_row_set_text(row, "algorithm", one->run.algorithm);
}

void wl_failed_rows(const WlStudy *study, json_t *rows)
{
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        if (one->result)
            json_array_append_new(rows, json_null());
        if (!one->failure)
            continue;
        json_t *row = json_object();
        if (study->part || study->label) {
            wl_row_set_text(row, "part", study->part);
            wl_row_set_text(row, "case", study->label);
        }
        set_inputs(row, one);
        json_object_set_new(row, "time_us", json_null());
        wl_row_set_text(row, "failed", one->failure->message);
        json_array_append_new(rows, row);
    }
}

/* Those that set any of the failed rows apart from another row, and the system. */
static GPtrArray *list_keys(const json_t *document, const json_t *failed)
{
    GPtrArray *keys = g_ptr_array_new();
    g_autoptr(json_t) rows = json_copy(json_object_get(document, "rows"));
    json_array_extend(rows, (json_t *)failed);
    g_autoptr(json_t) all = json_pack("{s:O}", "rows", rows);
    json_t *first = json_array_get(failed, 0);
    for (void *at = json_object_iter(first); at; at = json_object_iter_next(first, at)) {
        const char *key = json_object_iter_key(at);
        if (strcmp(key, "system") == 0 ||
            (!g_strv_contains((const char *const[]){"time_us", "failed", "ranks", NULL}, key) &&
             !json_is_null(json_object_iter_value(at)) && wl_results_differ(all, key)))
            g_ptr_array_add(keys, (char *)g_intern_string(key));
    }
    return keys;
}

void wl_sheet_add_failures(WlSheet *sheet, const json_t *document, const json_t *failed)
{
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(failed); i++) {
        const char *reason = wl_row_text(json_array_get(failed, i), "failed");
        if (!reason)
            continue;
        json_t *row = json_copy(json_array_get(failed, i));
        g_autofree char *first_line = g_strndup(reason, strcspn(reason, "\n"));
        wl_row_set_text(row, "failed", first_line);
        json_array_append_new(rows, row);
    }
    g_autoptr(GPtrArray) keys = list_keys(document, rows);
    static const WlColumn reason[] = {{"failed", "reason", WL_CELL_TEXT}};
    WL_TABLE_ADD(wl_sheet_add_keyed_table(sheet, "Runs that failed, and are left out", rows, keys),
                 reason);
}

void wl_document_add_failures(json_t *document, const json_t *failed, gboolean at_the_end)
{
    json_t *rows = json_object_get(document, "rows");
    for (size_t i = 0; i < json_array_size(failed); i++)
        if (json_is_object(json_array_get(failed, i)))
            json_array_insert(rows, at_the_end ? json_array_size(rows) : i,
                              json_array_get(failed, i));
}
