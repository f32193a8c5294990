#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "cli/answer.h"
#include "cli/paths.h"
#include "import/machine/machine.h"
#include "report/measured/calibration.h"

/* The new file has the starting system as its base, so it can take the place of no part of that. */
static gboolean check_unread(const char *path, const WlCalibration *calibration, GError **error)
{
    gboolean is_read = wl_system_reads_file(wl_settings_path(calibration->base), path);
    const WlSettingTable *table = wl_system_table();
    for (gsize i = 0; i < table->count; i++) {
        const WlConfig *value = wl_settings_value(calibration->known, table->rows[i].key);
        is_read |= value && wl_is_same_file(path, value->file);
    }
    const GArray *samples = calibration->measurements->samples;
    for (guint i = 0; i < samples->len; i++)
        if (!i ||
            g_array_index(samples, WlPoint, i).file != g_array_index(samples, WlPoint, i - 1).file)
            is_read |= wl_is_same_file(path, g_array_index(samples, WlPoint, i).file);
    return !is_read || wl_refuse_lost_input(path, error);
}

static gboolean fit(const WlArguments *arguments, GError **error)
{
    const char *path = arguments->output;
    guint threads = wl_arguments_threads(arguments, error);
    g_autoptr(WlRequest) options = wl_request_new();
    if (!threads || !wl_arguments_fill_request(arguments, options, error) ||
        (path && !wl_prepare_system_file(path, error)))
        return FALSE;
    g_autoptr(WlCalibration) calibration =
        wl_calibrate(options, (const char *const *)arguments->operands, threads, error);
    if (!calibration || (path && !check_unread(path, calibration, error)))
        return FALSE;
    g_autofree char *system = path ? wl_calibration_text(calibration, path) : NULL;
    if (system && !wl_file_write(path, system, strlen(system), error))
        return FALSE;
    g_autoptr(json_t) document = wl_calibration_document(calibration);
    wl_row_set_text(document, "file", path);
    g_autoptr(WlSheet) sheet = wl_calibration_sheet(document, path);
    g_autofree char *text = wl_sheet_text(sheet);
    wl_print_answer(arguments, document, text);
    return TRUE;
}

/* A base must be a settings file, so a machine description is first imported beside the output. */
static gboolean calibrate(const WlArguments *arguments, GError **error)
{
    char **on = arguments->options[WL_OPTION_ON];
    const char *path = arguments->output;
    if (!path || !on || on[1] || !wl_is_machine_description(on[0]))
        return fit(arguments, error);
    g_autoptr(WlImport) import =
        wl_prepare_system_file(path, error)
            ? wl_import(&(WlImportRequest){.paths = (const char *const *)on}, error)
            : NULL;
    if (!import)
        return FALSE;
    g_autofree char *base =
        g_strdup_printf("%.*s-imported.cfg", (int)(strlen(path) - strlen(".cfg")), path);
    g_autofree char *old = wl_catalogue_read(base, NULL);
    if (old && strcmp(old, import->text) != 0)
        return wl_refuse(error, "%s exists, and would be lost; remove it, or give it to --on",
                         base);
    if (!wl_file_write(base, import->text, strlen(import->text), error))
        return FALSE;
    wl_print_remark("The machine is imported into the base file ", base);
    WlArguments changed = *arguments;
    changed.options[WL_OPTION_ON] = (char *[]){base, NULL};
    return fit(&changed, error);
}

const WlCommand wl_calibrate_command = {
    .name = "calibrate",
    .summary = "Fits a system to a real machine's benchmark output",
    .examples = "  wirelag calibrate osu_latency.txt osu_bw.txt -o ours.cfg\n"
                "  wirelag calibrate pingpong.txt@2x1 pingpong-shm.txt@1x2 --on ib-edr --mpi "
                "intel-2021 \\\n"
                "      --set node.cores=40 -o ours.cfg\n",
    .operands = "FILE...",
    .fewest = 1,
    .most = G_MAXUINT,
    .options = WL_OPTION_BIT(WL_OPTION_ON) | WL_OPTION_BIT(WL_OPTION_MPI) |
               WL_OPTION_BIT(WL_OPTION_SUITE) | WL_OPTION_BIT(WL_OPTION_MEMORY) |
               WL_OPTION_BIT(WL_OPTION_ENV) | WL_OPTION_BIT(WL_OPTION_ENV_FILE) |
               WL_OPTION_BIT(WL_OPTION_PROGRESS) | WL_OPTION_BIT(WL_OPTION_PATH) |
               WL_OPTION_BIT(WL_OPTION_SET),
    .output = "SYSTEM.cfg",
    .run = calibrate,
    .shared = WL_TAKES_JOBS,
    .output_help = "Writes the fitted system to this file",
};
