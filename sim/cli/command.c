#include "cli/command.h"

#include <string.h>

#include "base/suggest.h"

static const WlCommand *const COMMANDS[] = {
    &wl_replay_command,
    &wl_bench_command,
    &wl_explain_command,
    &wl_run_command,
    &wl_merge_command,
    &wl_tune_command,
    &wl_learn_command,
    &wl_record_command,
    &wl_inspect_command,
    &wl_convert_command,
    &wl_import_command,
    &wl_measure_command,
    &wl_calibrate_command,
    &wl_validate_command,
    &wl_diagnose_command,
    &wl_list_command,
    &wl_show_command,
    &wl_check_command,
    NULL,
};

static const struct {
    guint group;
    WlFlag flag;
} SHARED_FLAGS[] = {
    {WL_TAKES_JOBS, {"jobs", "N", "Threads to run on (default: one a core)", FALSE}},
    {WL_TAKES_TIMELINE,
     {"timeline", "FILE", "Writes a timeline for Perfetto, and for a small run a Gantt plot",
      FALSE}},
    {WL_TAKES_SESSION | WL_TAKES_SCENARIO,
     {"save-scenario", "FILE", "Also writes this command as a scenario, for `run`", FALSE}},
    {WL_TAKES_SESSION,
     {"dry-run", NULL, "Checks the input and counts the runs, but makes none", FALSE}},
    {WL_TAKES_SESSION, {"fresh", NULL, "Discards saved runs, and makes them all again", FALSE}},
    {WL_TAKES_SESSION, {"shard", "I/N", "Makes part I of N of the runs, for `merge`", FALSE}},
    {WL_TAKES_SESSION,
     {"slurm", NULL, "Submits the shards as a job array, and a job to merge them", FALSE}},
    {WL_TAKES_SESSION, {"tasks", "N", "The tasks of that array (default 16)", FALSE}},
    {WL_TAKES_SESSION,
     {"sbatch", "OPTIONS", "Passes these on to sbatch: '--time=30 -p short'", TRUE}},
};

const WlCommand *const *wl_commands(void)
{
    return COMMANDS;
}

const WlCommand *wl_command_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(COMMANDS)] = {NULL};
    for (gsize i = 0; COMMANDS[i]; i++)
        names[i] = COMMANDS[i]->name;
    int index = 0;
    return wl_choose(name, names, "command", &index, error) ? COMMANDS[index] : NULL;
}

gboolean wl_command_writes_folder(const WlCommand *command)
{
    return g_strcmp0(command->output, "DIR") == 0;
}

static void add_flag(GArray *options, WlFlag flag, WlOptionGroup group)
{
    gboolean has_letter = strcmp(flag.name, "jobs") == 0 || strcmp(flag.name, "output") == 0;
    WlCommandOption option = {flag, (char)(has_letter ? flag.name[0] : 0), group, WL_OPTIONS};
    g_array_append_val(options, option);
}

static void add_request_option(GArray *options, const WlCommand *command, WlOption option)
{
    const WlOptionInfo *info = wl_option_info(option);
    WlOptionGroup group = (command->unlisted & WL_OPTION_BIT(option)) ? WL_GROUP_UNLISTED
                          : option >= WL_FIRST_DECISION_OPTION        ? WL_GROUP_DECISION
                                                                      : WL_GROUP_STUDY;
    WlCommandOption entry = {{info->name, info->argument, info->help, TRUE}, 0, group, option};
    g_array_append_val(options, entry);
}

GArray *wl_command_list_options(const WlCommand *command)
{
    GArray *options = g_array_new(FALSE, FALSE, sizeof(WlCommandOption));
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (command->options & WL_OPTION_BIT(option))
            add_request_option(options, command, option);
    for (const WlFlag *flag = command->flags; flag && flag->name; flag++)
        add_flag(options, *flag, WL_GROUP_OWN);
    for (gsize i = 0; i < G_N_ELEMENTS(SHARED_FLAGS); i++)
        if (command->shared & SHARED_FLAGS[i].group)
            add_flag(options, SHARED_FLAGS[i].flag, WL_GROUP_RUNNING);
    const char *help = command->output_help ? command->output_help
                                            : "Writes the results, plots and report.html there";
    if (command->output)
        add_flag(options, (WlFlag){"output", command->output, help, FALSE}, WL_GROUP_OWN);
    if (!command->run_raw) {
        add_flag(options, (WlFlag){"json", NULL, "Prints one JSON object", FALSE}, WL_GROUP_OUTPUT);
        add_flag(options, (WlFlag){"csv", NULL, "Prints CSV", FALSE}, WL_GROUP_OUTPUT);
    }
    return options;
}
