/* Shards of another build. Their saved runs are private to it, but each has its rows in a
 * results.json, which every release reads. */
#include "base/error.h"
#include "base/warnings.h"
#include "cli/answer.h"
#include "cli/shards.h"

static json_t *read_results(const WlShards *shards, guint shard, GError **error)
{
    g_autofree char *path = g_build_filename(shards->folders[shard], "results.json", NULL);
    g_autoptr(json_t) results =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    if (wl_row_number(results, "format") > WL_RESULTS_FORMAT)
        wl_error_set(error, WL_ERROR_INPUT, "%s: a newer wirelag wrote this; merge with that one",
                     path);
    else if (g_strcmp0(wl_row_text(results, "study"), shards->study) != 0 ||
             wl_row_number(results, "shard") != shard + 1 ||
             !json_is_array(json_object_get(results, "rows")))
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: is missing or damaged, so shard %u/%u is unfinished; finish it with the "
                     "wirelag that began it",
                     path, shard + 1, shards->count);
    else
        return g_steal_pointer(&results);
    return NULL;
}

static gboolean gather(const WlShards *shards, json_t *rows, GPtrArray *warnings, GError **error)
{
    for (guint shard = 0; shard < shards->count; shard++) {
        g_autoptr(json_t) results = read_results(shards, shard, error);
        if (!results)
            return FALSE;
        const json_t *own = json_object_get(results, "rows");
        for (size_t i = 0; i < json_array_size(own); i++) {
            json_t *row = json_array_get(own, i);
            if (wl_row_text(row, "failed"))
                wl_warn(warnings, "some runs failed, and their rows give the reason in `failed`");
            if (json_is_object(row))
                json_array_append(rows, row);
        }
        const json_t *said = json_object_get(results, "warnings");
        for (size_t i = 0; i < json_array_size(said); i++)
            if (json_is_string(json_array_get(said, i)))
                wl_warn(warnings, "%s", json_string_value(json_array_get(said, i)));
    }
    return json_array_size(rows) ||
           wl_refuse(error,
                     "another build of wirelag made these shards, and this study has no rows "
                     "until it is merged; merge with that build, or make the shards again");
}

gboolean wl_shards_merge_rows(const WlShards *shards, const WlArguments *arguments, GError **error)
{
    static const char remark[] =
        "another build of wirelag made these shards, so their rows are joined as they stand, shard "
        "by shard; for plots and comparisons between rows, merge with that build";
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    wl_warn(warnings, "%s", remark);
    if (!gather(shards, rows, warnings, error))
        return FALSE;
    g_autoptr(json_t) document = wl_document_new(shards->words[0], warnings);
    json_object_set(document, "rows", rows);
    g_autoptr(WlSheet) sheet = wl_sheet_new("The shards of a study");
    wl_sheet_add_line(sheet, "The %zu rows are in results.json and results.csv: %s.",
                      json_array_size(rows), remark);
    g_autoptr(GArray) no_figures = g_array_new(FALSE, FALSE, sizeof(WlFigure));
    if (arguments->output && !wl_write_report(arguments, document, sheet, no_figures, error))
        return FALSE;
    g_autofree char *text = wl_document_to_csv(document);
    wl_print_answer(arguments, document, text);
    return TRUE;
}
