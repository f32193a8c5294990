#include "report/study/tuning.h"

#include <string.h>

#include "report/study/results.h"
#include "report/table.h"

/* The collective's own use, and not that of a call which it makes. */
static const WlUse *find_use(const WlTuned *tuned, guint place)
{
    const GArray *uses = g_array_index(tuned->study->cases, WlCase, place).result->uses;
    for (guint i = 0; i < uses->len; i++) {
        const WlUse *use = &g_array_index(uses, WlUse, i);
        if (use->kind == WL_USE_ALGORITHM &&
            strcmp(use->subject, wl_collective_name(tuned->collective)) == 0)
            return use;
    }
    return NULL;
}

static void set_choice(json_t *row, const char *key, const WlUse *use)
{
    g_autofree char *text =
        use ? g_strconcat(use->name, use->detail ? " " : NULL, use->detail, NULL) : NULL;
    wl_row_set_text(row, key, text);
}

static json_t *make_row(const WlTuning *tuning, const WlTuned *tuned, const WlTunedPoint *point,
                        const json_t *runs)
{
    guint usual = g_array_index(point->cases, guint, 0);
    guint best = g_array_index(point->cases, guint, point->winner);
    const WlTunedChoice *winner = &g_array_index(tuned->candidates, WlTunedChoice, point->winner);
    const WlUse *usual_use = find_use(tuned, usual);
    json_t *row = json_copy(json_array_get(runs, best));
    const json_t *usual_row = json_array_get(runs, usual);
    g_autofree char *swept =
        g_strconcat("mpi.overrides.", wl_collective_name(tuned->collective), NULL);
    json_object_del(row, swept);
    set_choice(row, "winner", find_use(tuned, best));
    wl_row_set_count(row, "winner_number", (guint64)winner->number);
    json_object_set_new(row, "winner_is_stand_in", json_boolean(winner->is_stand_in));
    set_choice(row, "default", usual_use);
    json_object_set_new(row, "default_is_stand_in", json_boolean(usual_use && usual_use->stand_in));
    json_object_set(row, "default_time_us", json_object_get(usual_row, "time_us"));
    json_object_set(row, "default_time_max_us", json_object_get(usual_row, "time_max_us"));
    wl_row_set_number(row, "gain", wl_tuning_gain(tuning, tuned, point, point->winner));
    return row;
}

json_t *wl_tuning_document(const WlTuning *tuning)
{
    json_t *document = wl_document_new("tune", tuning->warnings);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < tuning->tuned->len; i++) {
        const WlTuned *tuned = tuning->tuned->pdata[i];
        g_autoptr(json_t) results = wl_results_from_study(tuned->study, "tune");
        for (guint j = 0; j < tuned->points->len; j++)
            json_array_append_new(json_object_get(document, "rows"),
                                  make_row(tuning, tuned,
                                           &g_array_index(tuned->points, WlTunedPoint, j),
                                           json_object_get(results, "rows")));
        g_string_append_printf(names, "%s%s", i ? ", " : "", wl_collective_name(tuned->collective));
    }
    wl_row_set_text(document, "workload", names->str);
    wl_row_set_text(document, "judged_by", tuning->by_slowest_rank ? "time_max_us" : "time_us");
    json_object_set_new(document, "varied", json_array());
    return document;
}

static void set_marked(json_t *row, const char *key, const char *flag, gboolean *marked)
{
    gboolean is_stand_in = json_is_true(json_object_get(row, flag));
    const char *name = wl_row_text(row, key);
    g_autofree char *text = g_strconcat(name ? name : "-", is_stand_in ? " *" : "", NULL);
    wl_row_set_text(row, key, text);
    *marked |= is_stand_in;
}

char *wl_tuning_summary(const json_t *document)
{
    gboolean by_mean = strcmp(wl_row_text(document, "judged_by"), "time_us") == 0;
    const WlColumn columns[] = {
        {"benchmark", "collective", WL_CELL_TEXT},
        {"nodes", "nodes", WL_CELL_COUNT},
        {"ranks", "ranks", WL_CELL_COUNT},
        {"bytes", "size", WL_CELL_BYTES},
        {"default", "default", WL_CELL_TEXT},
        {by_mean ? "default_time_us" : "default_time_max_us", "time", WL_CELL_MICROSECONDS},
        {"winner", "winner", WL_CELL_TEXT},
        {by_mean ? "time_us" : "time_max_us", "time", WL_CELL_MICROSECONDS},
        {"gain", "gain", WL_CELL_RATIO},
    };
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(document, "rows"));
    gboolean marked = FALSE;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (wl_row_number(row, "winner_number") < 1)
            wl_row_set_text(row, "winner", "(the default)");
        set_marked(row, "winner", "winner_is_stand_in", &marked);
        set_marked(row, "default", "default_is_stand_in", &marked);
    }
    g_autofree char *heading = wl_results_heading(document);
    GString *text = g_string_append(g_string_new(heading), "\n\n");
    g_autoptr(WlTable) table = wl_table_new(rows);
    gboolean is_one = !wl_results_differ(document, "benchmark");
    wl_table_add(table, columns + is_one, G_N_ELEMENTS(columns) - (gsize)is_one);
    wl_table_append_text(table, text);
    g_string_append_printf(
        text, "\nTimes are %s. The default stays unless the gain is over %.0f%%%s.\n",
        by_mean ? "means over ranks" : "the slowest rank's", 100 * (WL_TUNING_MARGIN - 1),
        by_mean ? " and the slowest rank keeps up" : "");
    if (by_mean)
        g_string_append(text, "--suite imb judges by the slowest rank instead, which suits a "
                              "program that waits for a root.\n");
    if (marked)
        g_string_append(text, "* A stand-in for something unpublished: measure it before you rely "
                              "on that gain.\n");
    return g_string_free(text, FALSE);
}
