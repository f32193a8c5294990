#include <stdio.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "cli/answer.h"
#include "cli/names.h"
#include "cli/paths.h"
#include "cli/show_drawing.h"
#include "import/machine/machine.h"
#include "report/system/node_sheet.h"
#include "report/system/prices.h"
#include "report/system/topology_sheet.h"
#include "study/calibrated.h"
#include "study/changes.h"
#include "study/check.h"
#include "study/env/environment.h"
#include "study/study.h"

static const WlColumn SETTING_COLUMNS[] = {
    {"key", "setting", WL_CELL_TEXT},
    {"value", "value", WL_CELL_TEXT},
    {"origin", "origin", WL_CELL_TEXT},
    {"note", "source", WL_CELL_TEXT},
};

static json_t *list_values(const WlSettings *settings)
{
    const WlSettingTable *table = wl_settings_table(settings);
    json_t *list = json_array();
    for (const WlSetting *setting = table->rows; setting < table->rows + table->count; setting++) {
        const WlConfig *value = wl_settings_value(settings, setting->key);
        g_autofree char *length =
            value && !value->text ? g_strdup_printf("%u entries", value->children->len) : NULL;
        json_t *entry = json_object();
        wl_row_set_text(entry, "key", setting->key);
        wl_row_set_text(entry, "value", length ? length : value ? value->text : setting->fallback);
        wl_row_set_text(entry, "origin", value ? value->origin : "default");
        wl_row_set_text(entry, "note", value && value->note ? value->note : "");
        json_array_append_new(list, entry);
    }
    return list;
}

/* A library's rules would make the table as wide as they are long. */
static json_t *shorten_values(const json_t *settings)
{
    enum { LONGEST = 48 };
    json_t *copy = json_deep_copy(settings);
    for (size_t i = 0; i < json_array_size(copy); i++) {
        json_t *entry = json_array_get(copy, i);
        const char *value = wl_row_text(entry, "value");
        if (!value || g_utf8_strlen(value, -1) <= LONGEST)
            continue;
        g_autofree char *start = g_utf8_substring(value, 0, LONGEST - 3);
        g_autofree char *shown = g_strconcat(start, "...", NULL);
        wl_row_set_text(entry, "value", shown);
    }
    return copy;
}

static gboolean asks_for_part(const WlArguments *arguments)
{
    return wl_arguments_flag(arguments, "from") || wl_arguments_flag(arguments, "to") ||
           wl_arguments_flag(arguments, "cables") || wl_arguments_flag(arguments, "fabric");
}

/* With a drawing or with a part to print, the text leaves out the settings. */
static gboolean print_system(const WlArguments *arguments, WlCluster *cluster,
                             const GPtrArray *warnings, GError **error)
{
    static const WlColumn columns[] = {
        {"name", "system", WL_CELL_TEXT},        {"nodes", "nodes", WL_CELL_COUNT},
        {"switches", "switches", WL_CELL_COUNT}, {"links", "cables", WL_CELL_COUNT},
        {"sockets", "sockets", WL_CELL_COUNT},   {"cores", "cores", WL_CELL_COUNT},
        {"nics", "NICs", WL_CELL_COUNT},         {"accelerators", "accelerators", WL_CELL_COUNT},
        {"topology", "fabric", WL_CELL_TEXT},
    };
    const WlSystem *system = cluster->system;
    const WlTopology *topology = cluster->topology;
    g_autoptr(json_t) document = wl_document_new("show", warnings);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "name", arguments->operands[0]);
    wl_row_set_text(row, "system", arguments->operands[0]);
    wl_row_set_text(row, "description", wl_settings_description(system->settings));
    wl_row_set_system_counts(row, cluster);
    json_object_set_new(row, "settings", list_values(system->settings));

    g_autofree char *description = wl_row_format(row, "description", WL_CELL_TEXT);
    g_autoptr(GString) text = g_string_new(description);
    g_autoptr(WlTable) totals = wl_table_new(json_object_get(document, "rows"));
    WL_TABLE_ADD(totals, columns);
    wl_table_append_text(totals, g_string_append(text, *description ? "\n\n" : ""));
    wl_topology_add_survey(row, text, cluster);
    wl_prices_add_bill(row, text, cluster);
    if (wl_arguments_flag(arguments, "cables"))
        wl_topology_list_cables(row, text, topology);
    wl_node_add_tree(row, text, system);
    if (!wl_node_add_paths(row, text, cluster, wl_arguments_flag(arguments, "from"),
                           wl_arguments_flag(arguments, "to"), error) ||
        (arguments->output && !wl_show_draw(arguments, cluster, document, text, error)))
        return FALSE;
    g_autoptr(json_t) shown = shorten_values(json_object_get(row, "settings"));
    g_autoptr(WlTable) values = wl_table_new(shown);
    WL_TABLE_ADD(values, SETTING_COLUMNS);
    if (!arguments->output && !asks_for_part(arguments))
        wl_table_append_text(values, g_string_append_c(text, '\n'));
    wl_print_answer(arguments, document, text->str);
    return TRUE;
}

/* A library goes in first, then the settings, and then what the variables make of them. */
static gboolean apply_request(const WlRequest *request, WlSettings *settings, GPtrArray *warnings,
                              GError **error)
{
    const GPtrArray *libraries = request->values[WL_OPTION_MPI];
    if (libraries->len > 1)
        return wl_refuse(error, "--mpi: show takes one library");
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    g_autoptr(GPtrArray) scripted = changes ? wl_environment_read(request, warnings, error) : NULL;
    if (!scripted)
        return FALSE;
    g_autoptr(GPtrArray) values = wl_options_spare_fit(libraries, settings, warnings);
    for (guint i = 0; i < changes->fixed->len; i++)
        if (!g_str_has_prefix(((WlConfig *)changes->fixed->pdata[i])->name, WL_ENV_PREFIX))
            g_ptr_array_add(values, wl_config_ref(changes->fixed->pdata[i]));
    g_autoptr(GArray) limits = wl_limits_new();
    WlEnvironment environment = {scripted, changes, NULL, NULL};
    if (!wl_settings_apply(settings, values, error) ||
        !wl_environment_apply(&environment, settings, limits, warnings, error))
        return FALSE;
    for (guint i = 0; i < limits->len; i++)
        wl_warn(warnings, "%s", g_array_index(limits, WlLimit, i).reason);
    return TRUE;
}

static gboolean show_system(const WlArguments *arguments, const char *path, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    if (!wl_arguments_fill_request(arguments, request, error) ||
        !wl_machine_load(settings, path, NULL, warnings, error) ||
        !apply_request(request, settings, warnings, error))
        return FALSE;
    const GPtrArray *sizes = request->values[WL_OPTION_NODES];
    if (sizes->len > 1)
        return wl_refuse(error, "--nodes: show takes one size");
    if (sizes->len) {
        g_autoptr(GPtrArray) size = wl_config_array_new();
        g_ptr_array_add(size, wl_request_derive(sizes->pdata[0], "fabric.nodes",
                                                ((WlConfig *)sizes->pdata[0])->text));
        if (!wl_settings_apply(settings, size, error))
            return FALSE;
    }
    g_autoptr(WlSystem) system = wl_system_new(settings, warnings, error);
    g_autoptr(WlCluster) cluster = system ? wl_check_system(system, warnings, error) : NULL;
    return cluster && print_system(arguments, cluster, warnings, error);
}

static gboolean copy_out(const char *text, const char *target, GError **error)
{
    g_autofree char *old =
        g_file_test(target, G_FILE_TEST_EXISTS) ? wl_catalogue_read(target, NULL) : g_strdup("");
    if (!old || (*old && strcmp(old, text) != 0))
        return wl_refuse(error, "%s exists, and would be lost; remove it, or give -o another name",
                         target);
    return wl_file_write(target, text, strlen(text), error);
}

static void warn_of_moved_copy(const char *path, const char *target, GPtrArray *warnings)
{
    g_autofree char *from = g_path_get_dirname(path);
    g_autofree char *to = g_path_get_dirname(target);
    if (!wl_catalogue_is_bundled(path) && !wl_is_same_file(from, to))
        wl_warn(warnings, "any base, part or trace that %s names will be looked for in %s, not %s",
                target, to, from);
}

static gboolean show(const WlArguments *arguments, GError **error)
{
    if (wl_is_machine_description(arguments->operands[0]))
        return !arguments->output || wl_is_drawing(arguments->output)
                   ? show_system(arguments, arguments->operands[0], error)
                   : wl_refuse(error, "to write that system as a file, use `wirelag import`");
    g_autofree char *path = wl_catalogue_find_any(arguments->operands[0], error);
    g_autoptr(WlConfig) root = path ? wl_config_load(path, error) : NULL;
    if (!root)
        return FALSE;
    if ((!arguments->output || wl_is_drawing(arguments->output)) &&
        strcmp(wl_config_kind(root), "system") == 0)
        return show_system(arguments, path, error);
    if (arguments->output && wl_is_picture_file(arguments->output))
        return wl_refuse(error,
                         "only a system can be drawn; give -o FILE.cfg to copy the file out");
    if (asks_for_part(arguments))
        return wl_refuse(error, "--cables, --fabric, --from and --to apply only when a system is "
                                "printed; leave them out");
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (arguments->options[option])
            return wl_refuse(error, "--%s applies only when a system is printed; leave it out",
                             wl_option_info(option)->name);
    g_autofree char *text = wl_catalogue_read(path, error);
    if (!text || (arguments->output && !copy_out(text, arguments->output, error)))
        return FALSE;
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    if (arguments->output)
        warn_of_moved_copy(path, arguments->output, warnings);
    g_autoptr(json_t) document = wl_document_new("show", warnings);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "name", arguments->operands[0]);
    wl_row_set_text(row, "kind", wl_config_kind(root));
    wl_row_set_text(row, "description", wl_config_text(root, "description"));
    wl_row_set_text(row, "text", text);
    g_autofree char *copied =
        arguments->output ? g_strdup_printf("Copied %s to %s\n", path, arguments->output) : NULL;
    wl_print_answer(arguments, document, copied ? copied : text);
    return TRUE;
}

static const WlFlag FLAGS[] = {
    {"from", "PLACE", "Prints the paths from there: socket0, accelerator3, nic1 or node1.socket0",
     FALSE},
    {"to", "PLACE", "Prints the paths to there", FALSE},
    {"cables", NULL, "Lists the fabric's cables, by the names that failures take", FALSE},
    {"fabric", NULL, "Draws the fabric and not the node, and leaves out the settings", FALSE},
    {0},
};

const WlCommand wl_show_command = {
    .name = "show",
    .summary = "Prints a system, its fabric and its node, draws them, or copies a bundled file out",
    .examples = "  wirelag show ib-hdr --nodes 512 --set fabric.oversubscription=2\n"
                "  wirelag show ib-hdr --mpi intel-2019 --env FI_PROVIDER=verbs\n"
                "  wirelag show dgx-a100 --from accelerator0 --to node1.accelerator5\n"
                "  wirelag show dgx-a100 -o node.svg\n"
                "  wirelag show slingshot --nodes 2048 -o drawings\n"
                "  wirelag show ib-hdr -o our-quote.cfg\n"
                "  wirelag show link:ib-hdr\n",
    .operands = "NAME",
    .fewest = 1,
    .most = 1,
    .options = WL_OPTION_BIT(WL_OPTION_SET) | WL_OPTION_BIT(WL_OPTION_NODES) |
               WL_OPTION_BIT(WL_OPTION_MPI) | WL_OPTION_BIT(WL_OPTION_ENV) |
               WL_OPTION_BIT(WL_OPTION_ENV_FILE),
    .output = "FILE",
    .names = wl_file_names,
    .run = show,
    .flags = FLAGS,
    .output_help = "Copies the file out to FILE.cfg, or draws in FILE.svg, .png, .pdf or a folder",
};
