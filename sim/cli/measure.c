#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "cli/answer.h"
#include "cli/measure_launch.h"
#include "cli/paths.h"
#include "report/measured/measurement.h"

#define EXAMPLES                                                                                   \
    "  wirelag measure -o here.csv -- mpirun -n 2\n"                                               \
    "  wirelag measure -o cluster.csv -- srun -N 2 -n 4\n"

enum { USUAL_SECONDS = 15, MOST_SECONDS = 3600 };

static const WlFlag FLAGS[] = {
    {"seconds", "N", "How long to measure for (default 15)", FALSE},
    {"abi", "NAME", "openmpi or mpich: which MPI the launcher starts (default: as mpirun says)",
     FALSE},
    {0},
};

static gboolean read_seconds(const WlArguments *arguments, double *seconds, GError **error)
{
    const char *text = wl_arguments_flag(arguments, "seconds");
    *seconds = USUAL_SECONDS;
    if (text && !wl_quantity_parse(text, WL_QUANTITY_NUMBER, seconds, error))
        return wl_blame(error, "--seconds: ");
    return (*seconds >= 0.1 && *seconds <= MOST_SECONDS) ||
           wl_refuse(error, "--seconds: write a number from 0.1 to %d", MOST_SECONDS);
}

static gboolean read_abi(const WlArguments *arguments, const char **abi, GError **error)
{
    static const char *const names[] = {"openmpi", "mpich", NULL};
    const char *text = wl_arguments_flag(arguments, "abi");
    int index = 0;
    if (text && !wl_choose(text, names, "ABI", &index, error))
        return wl_blame(error, "--abi: ");
    *abi = text ? names[index] : NULL;
    return TRUE;
}

/* Fails before the job takes its nodes. */
static gboolean check_output(const char *path, GError **error)
{
    if (!path || !*path)
        return wl_refuse(error, "measure needs -o FILE, as in:\n" EXAMPLES);
    return wl_prepare_file(path, error);
}

static gboolean measure(const WlArguments *arguments, GError **error)
{
    const char *const *command = (const char *const *)arguments->operands;
    command += strcmp(command[0], "--") == 0 && command[1];
    const char *path = arguments->output;
    double seconds = 0;
    const char *abi = NULL;
    if (!read_seconds(arguments, &seconds, error) || !read_abi(arguments, &abi, error) ||
        !check_output(path, error))
        return FALSE;
    g_autofree char *program = wl_measure_find_program(command, abi, error);
    g_autofree char *text = program ? wl_measure_launch(command, program, seconds, error) : NULL;
    if (!text || !wl_file_write(path, text, strlen(text), error))
        return FALSE;
    g_autoptr(WlMeasurements) measurements =
        wl_measurements_read((const char *const[]){path, NULL}, NULL, error);
    if (!measurements)
        return FALSE;
    g_autoptr(json_t) document = wl_measurement_document(measurements, path);
    g_autofree char *summary = wl_measurement_text(document);
    wl_print_answer(arguments, document, summary);
    return TRUE;
}

const WlCommand wl_measure_command = {
    .name = "measure",
    .summary = "Measures a real machine with a small MPI program, for calibrate",
    .examples = EXAMPLES,
    .operands = "-- LAUNCHER",
    .fewest = 1,
    .most = G_MAXUINT,
    .output = "FILE",
    .output_help = "Writes the measurements there, as CSV",
    .run = measure,
    .flags = FLAGS,
};
