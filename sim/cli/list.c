#include <string.h>

#include "base/catalogue.h"
#include "base/suggest.h"
#include "cli/answer.h"
#include "cli/names.h"
#include "mpi/job.h"
#include "report/lesson/lesson.h"
#include "report/system/prices.h"
#include "study/changes.h"
#include "study/env/environment.h"
#include "workload/benchmark.h"

static void list_shelf(json_t *document, const WlShelf *shelf, gboolean with_kind)
{
    g_auto(GStrv) names = wl_catalogue_names(shelf->kind);
    for (char **name = names; *name; name++) {
        g_autofree char *path = wl_catalogue_bundled_path(shelf->kind, *name);
        g_autoptr(WlConfig) root = wl_config_load(path, NULL);
        json_t *row = wl_document_add_row(document);
        wl_row_set_text(row, "name", *name);
        if (with_kind)
            wl_row_set_text(row, "kind", shelf->kind);
        wl_row_set_text(row, "description", wl_config_text(root, "description"));
        wl_prices_add_entry(row, shelf->kind, path);
    }
}

/* `only` is a shelf's kind, or NULL for all the parts. */
static void list_files(json_t *document, const char *only)
{
    for (const WlShelf *shelf = wl_catalogue_shelves(); shelf->kind; shelf++)
        if (only ? strcmp(shelf->kind, only) == 0 : g_str_has_prefix(shelf->folder, "models/"))
            list_shelf(document, shelf, only == NULL);
}

static void list_lessons(json_t *document, G_GNUC_UNUSED const char *unused)
{
    wl_lessons_list(document);
}

static void add_algorithm(json_t *document, const WlChoice *choice)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (WlChoiceKey key = 0; key < WL_KEYS; key++)
        if (wl_choice_takes(choice, key))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", wl_choice_key_name(key));
    const WlAlgorithm *algorithm = choice->algorithm;
    gboolean is_derived = strcmp(wl_choice_name(choice), algorithm->name) != 0;
    g_autofree char *among_leaders =
        g_strconcat("a stage inside each node, and ", algorithm->name, " among the nodes", NULL);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "name", wl_choice_name(choice));
    wl_row_set_text(row, "collective", wl_collective_name(algorithm->collective));
    wl_row_set_text(row, "settings", keys->str);
    wl_row_set_text(row, "description", is_derived ? among_leaders : algorithm->description);
}

static void list_algorithms(json_t *document, G_GNUC_UNUSED const char *unused)
{
    WlChoice choice;
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        for (guint i = 0; wl_choice_at(collective, i, &choice); i++)
            add_algorithm(document, &choice);
}

static void list_variables(json_t *document, G_GNUC_UNUSED const char *unused)
{
    for (const WlFamily *const *family = wl_families(); *family; family++) {
        for (const WlVariableInfo *variable = (*family)->variables; variable->name; variable++) {
            json_t *row = wl_document_add_row(document);
            wl_row_set_text(row, "name", variable->name);
            wl_row_set_text(row, "family", (*family)->title);
            wl_row_set_text(row, "description", variable->help);
        }
    }
}

static void list_benchmarks(json_t *document, G_GNUC_UNUSED const char *unused)
{
    WlBenchmark benchmark;
    for (gsize i = 0; wl_benchmark_at(i, &benchmark); i++) {
        g_autofree char *description =
            g_strconcat(benchmark.description, benchmark.pattern ? "; the size is " : NULL,
                        benchmark.pattern ? benchmark.pattern->size_meaning : NULL, NULL);
        json_t *row = wl_document_add_row(document);
        wl_row_set_text(row, "name", benchmark.name);
        wl_row_set_text(row, "description", description);
    }
}

static void list_settings(json_t *document, G_GNUC_UNUSED const char *unused)
{
    g_autoptr(GPtrArray) settings = wl_all_settings();
    for (guint i = 0; i < settings->len; i++) {
        const WlSetting *setting = settings->pdata[i];
        g_autofree char *range = wl_setting_range(setting);
        json_t *row = wl_document_add_row(document);
        wl_row_set_text(row, "name", setting->key);
        wl_row_set_text(row, "default", setting->fallback);
        wl_row_set_text(row, "range", range);
        wl_row_set_text(row, "description", setting->help);
    }
}

static const struct {
    const char *name;
    void (*fill)(json_t *document, const char *shelf);
    const char *shelf;
} KINDS[] = {
    {"systems", list_files, "system"},     {"parts", list_files, NULL},
    {"loads", list_files, "load"},         {"scenarios", list_files, "scenario"},
    {"algorithms", list_algorithms, NULL}, {"benchmarks", list_benchmarks, NULL},
    {"settings", list_settings, NULL},     {"libraries", list_files, "mpi"},
    {"variables", list_variables, NULL},   {"lessons", list_lessons, NULL},
};

static GStrv list_kinds(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(KINDS) + 1);
    for (gsize i = 0; i < G_N_ELEMENTS(KINDS); i++)
        names[i] = g_strdup(KINDS[i].name);
    return names;
}

static gboolean list(const WlArguments *arguments, GError **error)
{
    static const WlColumn columns[] = {
        {"name", "name", WL_CELL_TEXT},
        {"kind", "kind", WL_CELL_TEXT},
        {"collective", "collective", WL_CELL_TEXT},
        {"family", "family", WL_CELL_TEXT},
        {"settings", "settings", WL_CELL_TEXT},
        {"price_usd", "price", WL_CELL_DOLLARS},
        {"price_years", "year", WL_CELL_TEXT},
        {"power_w", "power", WL_CELL_DECIMAL},
        {"description", "description", WL_CELL_TEXT},
    };
    int kind = 0;
    if (!WL_CHOOSE_ROW(arguments->operands[0], KINDS, "kind", &kind, error))
        return FALSE;
    g_autoptr(json_t) document = wl_document_new("list", NULL);
    KINDS[kind].fill(document, KINDS[kind].shelf);
    g_autoptr(json_t) rows = wl_prices_in_words(json_object_get(document, "rows"));
    g_autoptr(WlTable) table = wl_table_new(rows);
    g_autoptr(GString) text = g_string_new(NULL);
    WL_TABLE_ADD(table, columns);
    wl_table_append_text(table, text);
    if (g_strcmp0(KINDS[kind].shelf, "system") == 0)
        g_string_append(text, "\nPrice and power are of one node, with its share of the fabric.\n");
    wl_print_answer(arguments, document, text->str);
    return TRUE;
}

const WlCommand wl_list_command = {
    .name = "list",
    .summary = "Lists systems, libraries, algorithms, variables, settings and more",
    .examples = "  wirelag list systems\n"
                "  wirelag list settings --csv\n",
    .operands = "KIND",
    .fewest = 1,
    .most = 1,
    .names = list_kinds,
    .names_are = "KIND is one of",
    .run = list,
};
