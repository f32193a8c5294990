#include "report/labels.h"

#include "base/units.h"
#include "report/cell.h"

static const json_t *first_row(const json_t *document)
{
    return json_array_get(json_object_get(document, "rows"), 0);
}

gboolean wl_results_have(const json_t *document, const char *key)
{
    return json_object_get(first_row(document), key) != NULL;
}

gboolean wl_results_are_replays(const json_t *document)
{
    return !wl_results_have(document, "benchmark");
}

/* A case's label stands for whatever sets it apart from the others, so `within_cases` overlooks
 * that. */
static gboolean differs(const json_t *document, const char *key, gboolean within_cases)
{
    const json_t *rows = json_object_get(document, "rows");
    for (size_t i = 1; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *before = json_array_get(rows, i - 1);
        if (!wl_rows_agree(row, before, key) &&
            (!within_cases || wl_rows_agree(row, before, "case")))
            return TRUE;
    }
    return FALSE;
}

gboolean wl_results_differ(const json_t *document, const char *key)
{
    return differs(document, key, FALSE);
}

static GPtrArray *all_inputs(const json_t *document)
{
    static const char *const fixed[] = {"system", "mpi",      "nodes", "ppn",
                                        "model",  "progress", "load"};
    GPtrArray *keys = g_ptr_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(keys, (char *)fixed[i]);
    const json_t *varied = json_object_get(document, "varied");
    for (size_t i = 0; i < json_array_size(varied); i++) {
        const char *key = json_string_value(json_array_get(varied, i));
        if (!g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
            g_ptr_array_insert(keys, (gint)keys->len - 1, (char *)key);
    }
    return keys;
}

GPtrArray *wl_results_differing_inputs(const json_t *document, const char *always,
                                       const char *never)
{
    GPtrArray *keys = all_inputs(document);
    gboolean has_cases = wl_row_text(first_row(document), "case") != NULL;
    always = has_cases ? NULL : always;
    for (guint i = keys->len; i-- > 0;)
        if (g_strcmp0(keys->pdata[i], always) != 0 &&
            (g_strcmp0(keys->pdata[i], never) == 0 || !differs(document, keys->pdata[i], TRUE)))
            g_ptr_array_remove_index(keys, i);
    if (has_cases && g_strcmp0(never, "case") != 0)
        g_ptr_array_insert(keys, 0, (char *)"case");
    return keys;
}

GPtrArray *wl_results_inputs_and_size(const json_t *document, const char *always, const char *never)
{
    GPtrArray *keys = wl_results_differing_inputs(document, always, never);
    g_ptr_array_add(keys, (char *)"bytes");
    return keys;
}

GPtrArray *wl_results_all_differing(const json_t *document, const char *always, const char *never)
{
    return g_strcmp0(never, "bytes") != 0 && wl_results_differ(document, "bytes")
               ? wl_results_inputs_and_size(document, always, never)
               : wl_results_differing_inputs(document, always, never);
}

char *wl_results_label(const json_t *row, const GPtrArray *keys)
{
    static const char *const self_evident[] = {"case", "system", "algorithm", "trace", NULL};
    GString *label = g_string_new(NULL);
    for (guint i = 0; i < keys->len; i++) {
        const char *key = keys->pdata[i];
        const json_t *given = json_object_get(row, key);
        if (!given || json_is_null(given))
            continue;
        gboolean is_size = strcmp(key, "bytes") == 0;
        g_autofree char *value = wl_cell_format(given, is_size ? WL_CELL_BYTES : WL_CELL_TEXT);
        g_string_append(label, label->len ? ", " : "");
        if (is_size || g_strv_contains(self_evident, key) ||
            (strcmp(key, "load") == 0 && strcmp(value, "idle") == 0))
            g_string_append(label, value);
        else if (strchr(key, '.'))
            g_string_append_printf(label, "%s = %s", key, value);
        else
            g_string_append_printf(label, "%s %s", value,
                                   strcmp(key, "nodes") == 0 && strcmp(value, "1") == 0 ? "node"
                                                                                        : key);
    }
    return g_string_free(label, FALSE);
}

json_t *wl_results_group(const json_t *rows, const GPtrArray *keys)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *label = wl_results_label(json_array_get(rows, i), keys);
        if (!json_object_get(groups, label))
            json_object_set_new(groups, label, json_array());
        json_array_append(json_object_get(groups, label), json_array_get(rows, i));
    }
    return groups;
}

char *wl_results_heading(const json_t *document)
{
    g_autoptr(GPtrArray) keys = all_inputs(document);
    gboolean is_abstract =
        g_strcmp0(json_string_value(json_object_get(first_row(document), "model")), "loggops") == 0;
    for (guint i = keys->len; i-- > 0;) {
        const char *key = keys->pdata[i];
        if (differs(document, key, FALSE) ||
            (is_abstract &&
             g_strv_contains((const char *const[]){"mpi", "model", "ppn", "progress", NULL}, key)))
            g_ptr_array_remove_index(keys, i);
    }
    g_autofree char *shared = wl_results_label(first_row(document), keys);
    return g_strdup_printf("%s%s%s", json_string_value(json_object_get(document, "workload")),
                           *shared ? ": " : "", shared);
}

char *wl_results_subtitle(const json_t *document)
{
    g_autofree char *heading = wl_results_heading(document);
    const json_t *first = json_array_get(json_object_get(document, "rows"), 0);
    if (wl_results_differ(document, "bytes") || !(wl_row_number(first, "bytes") > 0))
        return g_steal_pointer(&heading);
    g_autofree char *size = wl_quantity_format(wl_row_number(first, "bytes"), WL_QUANTITY_BYTES);
    return g_strconcat(heading, ", ", size, NULL);
}
