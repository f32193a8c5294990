#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/heap.h"

static const WlCommand *const COMMANDS[] = {
    &wl_replay_command,   &wl_bench_command,    &wl_explain_command,   &wl_run_command,
    &wl_merge_command,    &wl_tune_command,     &wl_record_command,    &wl_inspect_command,
    &wl_convert_command,  &wl_learn_command,    &wl_import_command,    &wl_list_command,
    &wl_show_command,     &wl_check_command,    &wl_calibrate_command, &wl_measure_command,
    &wl_validate_command, &wl_diagnose_command,
};

static void print_usage(FILE *stream)
{
    g_autoptr(GString) text =
        g_string_new("wirelag predicts what a cluster's network does to an MPI program.\n\n"
                     "Usage: wirelag COMMAND [OPTION...]\n\n");
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        g_string_append_printf(text, "  %-8s %-14s %s\n", COMMANDS[i]->name, COMMANDS[i]->operands,
                               COMMANDS[i]->summary);
    g_string_append(text, "\nTry `wirelag bench latency --on gige,ib-hdr --load idle,cpu`, or "
                          "`wirelag COMMAND --help`.\n");
    (void)fputs(text->str, stream);
}

const WlCommand *wl_command_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(COMMANDS) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        names[i] = COMMANDS[i]->name;
    int index = 0;
    return wl_choose(name, names, "command", &index, error) ? COMMANDS[index] : NULL;
}

static gboolean dispatch(char **argv, int *status, GError **error)
{
    if (strcmp(argv[0], "--version") == 0) {
        (void)puts("wirelag " WL_VERSION);
        return TRUE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[0])) {
        if (argv[1] && argv[1][0] != '-')
            return dispatch((char *[]){argv[1], (char *)"--help", NULL}, status, error);
        print_usage(stdout);
        return TRUE;
    }
    const WlCommand *command = wl_command_find(argv[0], error);
    if (!command)
        return FALSE;
    if (!command->run_raw)
        return wl_command_run(command, argv, error);
    *status = command->run_raw(argv, error);
    return !*error;
}

int main(int argc, char **argv)
{
    /* Numbers are read and written the same way everywhere, so only the character set is taken. */
    (void)setlocale(LC_CTYPE, "");
    wl_heap_prefer_huge_pages();
    if (argc < 2) {
        print_usage(stderr);
        return WL_ERROR_INPUT;
    }
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (dispatch(argv + 1, &status, &error) && (fflush(stdout) != 0 || ferror(stdout)))
        wl_error_set(&error, WL_ERROR_ENVIRONMENT, "cannot write to standard output: %s",
                     g_strerror(errno));
    if (!error)
        return status;
    wl_print_remark("wirelag: ", error->message);
    return error->domain == WL_ERROR ? error->code : WL_ERROR_ENVIRONMENT;
}
