/* Sums up the choices of many rows in a few lines.
 *
 * Rows that differ only in size are a series. A choice covers some sizes of some series, and gets
 * one line for each such set of sizes. Where that makes too many lines of a kind, those with the
 * same name are merged. */
#include "mpi/selection.h"
#include "report/labels.h"
#include "report/study/choices.h"

enum { MOST_LINES_OF_A_KIND = 8, LONGEST_LABELS = 32 };

static const WlColumn COLUMNS[] = {
    {"subject", "for", WL_CELL_TEXT}, {"choice", "choice", WL_CELL_TEXT},
    {"sizes", "sizes", WL_CELL_TEXT}, {"runs", "in", WL_CELL_TEXT},
    {"rule", "rule", WL_CELL_TEXT},   {"origin", "set by", WL_CELL_TEXT},
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A member that is a list, which is added if it is absent. Members keep their order. */
static json_t *list_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static char *identify(const json_t *choice)
{
    return g_strjoin("\n", text_of(choice, "kind"), text_of(choice, "subject"),
                     text_of(choice, "name"), text_of(choice, "detail"), text_of(choice, "rule"),
                     text_of(choice, "origin"), text_of(choice, "stand_in"), NULL);
}

/* The table above says as much. */
static gboolean is_plainly_forced(const json_t *choice)
{
    return strcmp(text_of(choice, "origin"), WL_FORCING_ORIGIN) == 0 &&
           !strchr(text_of(choice, "rule"), ',');
}

/* "8 B to 4 KiB, 1 MiB", from rising places in a series; "" if they are all of it. */
static char *describe_sizes(const json_t *series, const json_t *covered)
{
    GString *text = g_string_new(NULL);
    size_t count = json_array_size(covered);
    for (size_t i = 0; i < count && count < json_array_size(series); i++) {
        double place = wl_row_number(json_array_get(covered, i), "place");
        gboolean follows =
            i > 0 && wl_row_number(json_array_get(covered, i - 1), "place") == place - 1;
        if (follows && wl_row_number(json_array_get(covered, i + 1), "place") == place + 1)
            continue;
        g_autofree char *size =
            wl_row_format(json_array_get(series, (size_t)place), "bytes", WL_CELL_BYTES);
        g_string_append_printf(text, "%s%s", follows ? " to " : i ? ", " : "", size);
    }
    return g_string_free(text, FALSE);
}

/* Adds a series to `lines`: by choice and sizes, a list of that choice, those sizes and each
 * series' first row. */
static void add_series(json_t *lines, json_t *series)
{
    g_autoptr(json_t) by_choice = json_object();
    for (size_t place = 0; place < json_array_size(series); place++) {
        const json_t *choices = json_object_get(json_array_get(series, place), "choices");
        for (size_t i = 0; i < json_array_size(choices); i++) {
            json_t *choice = json_array_get(choices, i);
            g_autofree char *identity = identify(choice);
            if (!is_plainly_forced(choice))
                json_array_append_new(
                    list_at(by_choice, identity),
                    json_pack("{s:I, s:O}", "place", (json_int_t)place, "choice", choice));
        }
    }
    const char *identity = NULL;
    json_t *covered = NULL;
    json_object_foreach(by_choice, identity, covered)
    {
        g_autofree char *sizes = describe_sizes(series, covered);
        g_autofree char *key = g_strconcat(identity, "\n", sizes, NULL);
        if (!json_object_get(lines, key))
            json_object_set_new(lines, key,
                                json_pack("{s:O, s:s}", "choice",
                                          json_object_get(json_array_get(covered, 0), "choice"),
                                          "sizes", sizes));
        json_array_append(list_at(json_object_get(lines, key), "rows"), json_array_get(series, 0));
    }
}

static size_t count_with_labels(const json_t *rows, const GPtrArray *keys, const json_t *labels)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *label = wl_results_label(json_array_get(rows, i), keys);
        count += json_object_get(labels, label) != NULL;
    }
    return count;
}

/* Names some series among all, by as few of the keys as pick out exactly those. */
static char *describe_series(const json_t *some, const json_t *all, const GPtrArray *differing)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_copy((GPtrArray *)differing, NULL, NULL);
    for (guint i = keys->len; i-- > 0;) {
        void *key = g_ptr_array_steal_index(keys, i);
        g_autoptr(json_t) without = wl_results_group(some, keys);
        if (count_with_labels(all, keys, without) != json_array_size(some))
            g_ptr_array_insert(keys, (gint)i, key);
    }
    g_autoptr(json_t) labels = wl_results_group(some, keys);
    GString *text = g_string_new(NULL);
    for (void *at = json_object_iter(labels); at; at = json_object_iter_next(labels, at))
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", json_object_iter_key(at));
    if (json_object_size(labels) > 1 && text->len > LONGEST_LABELS)
        g_string_printf(text, "%zu of %zu cases", json_array_size(some), json_array_size(all));
    return g_string_free(text, FALSE);
}

static json_t *make_cells(const json_t *line, const json_t *all, const GPtrArray *keys)
{
    static const char folder[] = "bundled:models/";
    const json_t *choice = json_object_get(line, "choice");
    const char *detail = text_of(choice, "detail");
    const char *origin = text_of(choice, "origin");
    g_autofree char *name = g_strconcat(text_of(choice, "name"), *detail ? " " : "", detail,
                                        *text_of(choice, "stand_in") ? " *" : "", NULL);
    g_autofree char *runs = describe_series(json_object_get(line, "rows"), all, keys);
    json_t *cells = json_copy((json_t *)choice);
    wl_row_set_text(cells, "choice", name);
    wl_row_set_text(cells, "sizes", text_of(line, "sizes"));
    wl_row_set_text(cells, "runs", runs);
    if (g_str_has_prefix(origin, folder))
        wl_row_set_text(cells, "origin", origin + strlen(folder));
    return cells;
}

/* An empty cell means "all". A column of nothing else is left out. */
static void fill_column(json_t *table, const char *key)
{
    gboolean has_text = FALSE;
    for (size_t i = 0; i < json_array_size(table); i++)
        has_text |= *text_of(json_array_get(table, i), key) != '\0';
    for (size_t i = 0; i < json_array_size(table); i++)
        if (!*text_of(json_array_get(table, i), key))
            wl_row_set_text(json_array_get(table, i), key, has_text ? "all" : NULL);
}

static void merge_into(json_t *merged, const json_t *line)
{
    static const char *const varying[] = {"detail", "rule", "origin"};
    json_t *choice = json_object_get(merged, "choice");
    const json_t *other = json_object_get(line, "choice");
    for (gsize i = 0; i < G_N_ELEMENTS(varying); i++)
        if (strcmp(text_of(choice, varying[i]), text_of(other, varying[i])) != 0)
            wl_row_set_text(choice, varying[i], i ? "various" : NULL);
    if (*text_of(other, "stand_in"))
        wl_row_set_text(choice, "stand_in", text_of(other, "stand_in"));
    if (strcmp(text_of(merged, "sizes"), text_of(line, "sizes")) != 0)
        wl_row_set_text(merged, "sizes", "various");
    json_array_extend(list_at(merged, "rows"), json_object_get(line, "rows"));
}

/* A series is there once for each of the merged lines that it was in. */
static void drop_repeated_rows(json_t *line)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const json_t *rows = json_object_get(line, "rows");
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (g_hash_table_add(seen, json_array_get(rows, i)))
            json_array_append(kept, json_array_get(rows, i));
    json_object_set_new(line, "rows", kept);
}

static json_t *merge_by_name(json_t *lines)
{
    json_t *merged = json_object();
    for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at)) {
        const json_t *line = json_object_iter_value(at);
        json_t *choice = json_object_get(line, "choice");
        g_autofree char *key =
            g_strjoin("\n", text_of(choice, "subject"), text_of(choice, "name"), NULL);
        if (!json_object_get(merged, key))
            json_object_set_new(merged, key,
                                json_pack("{s:o, s:s}", "choice", json_copy(choice), "sizes",
                                          text_of(line, "sizes")));
        merge_into(json_object_get(merged, key), line);
    }
    for (void *at = json_object_iter(merged); at; at = json_object_iter_next(merged, at))
        drop_repeated_rows(json_object_iter_value(at));
    return merged;
}

static json_t *lines_of_kind(json_t *lines, const char *kind)
{
    g_autoptr(json_t) some = json_object();
    for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at))
        if (strcmp(text_of(json_object_get(json_object_iter_value(at), "choice"), "kind"), kind) ==
            0)
            json_object_set(some, json_object_iter_key(at), json_object_iter_value(at));
    return json_object_size(some) > MOST_LINES_OF_A_KIND ? merge_by_name(some) : json_incref(some);
}

static void add_table(WlSheet *sheet, json_t *lines, const json_t *all, const GPtrArray *keys)
{
    static const char *const kinds[] = {"algorithm", "protocol", "transport", "path"};
    g_autoptr(json_t) table = json_array();
    for (gsize kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(json_t) some = lines_of_kind(lines, kinds[kind]);
        void *at = json_object_iter(some);
        for (guint i = 0; at && i < MOST_LINES_OF_A_KIND; i++, at = json_object_iter_next(some, at))
            json_array_append_new(table, make_cells(json_object_iter_value(at), all, keys));
    }
    fill_column(table, "sizes");
    fill_column(table, "runs");
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "What the library chose", table), COLUMNS);
    if (json_object_size(lines) > json_array_size(table))
        wl_sheet_add_line(sheet, "This is abridged; --json lists each row's choices in full.");
}

static void add_stand_ins(WlSheet *sheet, json_t *lines)
{
    g_autoptr(json_t) told = json_object();
    for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at)) {
        const json_t *choice = json_object_get(json_object_iter_value(at), "choice");
        const char *what = text_of(choice, "stand_in");
        if (*what && !json_object_get(told, what))
            wl_sheet_add_line(sheet, "* A stand-in chose the %s: %s.", text_of(choice, "kind"),
                              what);
        json_object_set_new(told, what, json_true());
    }
}

static void add_retries(WlSheet *sheet, const json_t *rows)
{
    size_t count = 0;
    double most = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double retries = wl_row_number(json_array_get(rows, i), "retries");
        count += retries > 0;
        most = retries > most ? retries : most;
    }
    if (count)
        wl_sheet_add_line(sheet,
                          "In %zu of the %zu rows senders found a receive queue empty and waited "
                          "to retry, up to %.0f times in one.",
                          count, json_array_size(rows), most);
}

void wl_sheet_add_choices(WlSheet *sheet, const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, NULL, NULL);
    g_autoptr(json_t) by_label = wl_results_group(rows, keys);
    g_autoptr(json_t) lines = json_object();
    g_autoptr(json_t) firsts = json_array();
    for (void *at = json_object_iter(by_label); at; at = json_object_iter_next(by_label, at)) {
        add_series(lines, json_object_iter_value(at));
        json_array_append(firsts, json_array_get(json_object_iter_value(at), 0));
    }
    if (json_object_size(lines))
        add_table(sheet, lines, firsts, keys);
    add_stand_ins(sheet, lines);
    add_retries(sheet, rows);
}
