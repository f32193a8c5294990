#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "cli/answer.h"
#include "cli/paths.h"
#include "import/machine/machine.h"
#include "report/system/node_sheet.h"
#include "report/system/prices.h"
#include "report/system/topology_sheet.h"
#include "study/check.h"

static gboolean check_output(const WlArguments *arguments, const char *base, GError **error)
{
    const char *output = arguments->output;
    gboolean is_read = wl_system_reads_file(base, output);
    for (char **path = arguments->operands; path && *path; path++)
        is_read |= wl_is_same_file(*path, output);
    if (is_read || wl_is_machine_description(output))
        return wl_refuse(error, "%s describes the machine, and would be lost; give -o another name",
                         output);
    return wl_prepare_system_file(output, error);
}

static void add_row(json_t *document, const WlArguments *arguments, const WlImport *import,
                    WlCluster *cluster, GString *text)
{
    static const WlColumn columns[] = {
        {"nodes", "nodes", WL_CELL_COUNT},
        {"switches", "switches", WL_CELL_COUNT},
        {"links", "cables", WL_CELL_COUNT},
        {"sockets", "sockets", WL_CELL_COUNT},
        {"cores", "cores", WL_CELL_COUNT},
        {"nics", "NICs", WL_CELL_COUNT},
        {"nic", "NIC", WL_CELL_TEXT},
        {"link_MBps", "link", WL_CELL_MEGABYTES_A_SECOND},
        {"accelerators", "accelerators", WL_CELL_COUNT},
        {"accelerator", "accelerator", WL_CELL_TEXT},
    };
    const WlSystem *system = cluster->system;
    const WlNode *node = &system->node;
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "system", arguments->output);
    wl_row_set_system_counts(row, cluster);
    wl_row_set_count(row, "ports", node->nic.count);
    wl_row_set_text(row, "nic", node->nic.model);
    wl_row_set_number(row, "link_MBps", system->fabric.link.bandwidth / 1e6);
    wl_row_set_text(row, "accelerator", node->accelerator.count ? node->accelerator.model : NULL);
    json_object_set(row, "sources", import->sources);
    g_autoptr(WlTable) table = wl_table_new(json_object_get(document, "rows"));
    WL_TABLE_ADD(table, columns);
    wl_table_append_text(table, text);
    g_autoptr(GString) bill = g_string_new(NULL);
    wl_prices_add_bill(row, bill, cluster);
    wl_node_add_tree(row, text, system);
}

/* Nothing is written unless the system passes `check`. Without -o, the file is what is printed. */
static gboolean import(const WlArguments *arguments, GError **error)
{
    char **bases = arguments->options[WL_OPTION_ON];
    WlImportRequest request = {(const char *const *)arguments->operands,
                               wl_arguments_flag(arguments, "this-machine") != NULL,
                               bases ? bases[0] : NULL};
    if (!request.paths && !request.this_machine)
        return wl_refuse(error, "import needs FILE... or --this-machine, as in:\n%s",
                         arguments->command->examples);
    if (bases && bases[1])
        return wl_refuse(error, "--on: import starts from one system");
    const char *output = arguments->output;
    if (output && !check_output(arguments, request.base, error))
        return FALSE;
    g_autoptr(WlImport) imported = wl_import(&request, error);
    if (!imported)
        return FALSE;
    g_autoptr(GPtrArray) warnings = g_ptr_array_ref(imported->findings);
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(WlSystem) system =
        wl_import_load(imported, settings, output ? output : "(imported)", error)
            ? wl_system_new(settings, warnings, error)
            : NULL;
    g_autoptr(WlCluster) cluster = system ? wl_check_system(system, warnings, error) : NULL;
    if (!cluster)
        return wl_blame(error, "%s: gives no valid system, so nothing was written: ",
                        request.paths ? request.paths[0] : "this machine");
    if (output && !wl_file_write(output, imported->text, strlen(imported->text), error))
        return FALSE;

    g_autoptr(json_t) document = wl_document_new("import", warnings);
    g_autoptr(GString) text = g_string_new(NULL);
    add_row(document, arguments, imported, cluster, text);
    if (output)
        g_string_append_printf(text, "\nWrote %s\n", output);
    wl_print_answer(arguments, document, output ? text->str : imported->text);
    return TRUE;
}

static const WlFlag FLAGS[] = {
    {"this-machine", NULL, "Reads the node that wirelag runs on, beside any files", FALSE},
    {0},
};

const WlCommand wl_import_command = {
    .name = "import",
    .summary = "Builds a system from the output of lstopo, ibstat, ibnetdiscover and other tools",
    .examples = "  wirelag import node.xml ibstat.txt ibnetdiscover.txt -o ours.cfg\n"
                "  wirelag import topology.conf --on ib-ndr -o ours.cfg\n"
                "  wirelag import --this-machine -o here.cfg\n",
    .operands = "FILE...",
    .most = G_MAXUINT,
    .options = WL_OPTION_BIT(WL_OPTION_ON),
    .output = "SYSTEM.cfg",
    .run = import,
    .flags = FLAGS,
    .output_help = "The system file to write; without it, the file is printed",
};
