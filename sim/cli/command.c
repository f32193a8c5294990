#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"
#include "cli/save_scenario.h"

void wl_arguments_clear(WlArguments *arguments)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        g_strfreev(arguments->options[option]);
    g_strfreev(arguments->operands);
    g_free(arguments->output);
    for (gsize i = 0; i < WL_MOST_FLAGS; i++)
        g_strfreev(arguments->given[i].values);
}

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

/* Values are taken as file names, so that their bytes pass through whatever the locale. */
static void add_entry(GArray *entries, const WlFlag *flag, gboolean is_hidden, GStrv *values,
                      gboolean *is_on)
{
    GOptionEntry entry = {flag->name,
                          strcmp(flag->name, "jobs") == 0 ? 'j' : 0,
                          is_hidden ? G_OPTION_FLAG_HIDDEN : 0,
                          flag->argument ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                          flag->argument ? (void *)values : (void *)is_on,
                          flag->help,
                          flag->argument};
    g_array_append_val(entries, entry);
}

static void add_flags(GArray *entries, WlArguments *arguments)
{
    gsize count = 0;
    for (const WlFlag *flag = arguments->command->flags; flag && flag->name; flag++) {
        g_assert(count + G_N_ELEMENTS(SHARED_FLAGS) + 1 < WL_MOST_FLAGS);
        arguments->given[count++].flag = flag;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(SHARED_FLAGS); i++)
        if (arguments->command->shared & SHARED_FLAGS[i].group)
            arguments->given[count++].flag = &SHARED_FLAGS[i].flag;
    for (WlGivenFlag *given = arguments->given; given->flag; given++)
        add_entry(entries, given->flag, FALSE, &given->values, &given->is_on);
}

static GArray *list_entries(const WlCommand *command, WlArguments *arguments)
{
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        const WlOptionInfo *info = wl_option_info(option);
        if (command->options & WL_OPTION_BIT(option))
            add_entry(entries, &(WlFlag){info->name, info->argument, info->help, TRUE},
                      (command->unlisted & WL_OPTION_BIT(option)) != 0, &arguments->options[option],
                      &arguments->flags[option]);
    }
    add_flags(entries, arguments);
    gboolean is_folder = g_strcmp0(command->output, "DIR") == 0;
    const GOptionEntry output = {"output",
                                 'o',
                                 0,
                                 G_OPTION_ARG_FILENAME,
                                 &arguments->output,
                                 command->output_help ? command->output_help
                                 : is_folder ? "Writes the results, plots and report.html there"
                                             : "The file to write",
                                 command->output};
    if (command->output)
        g_array_append_val(entries, output);
    const GOptionEntry always[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Prints one JSON object", NULL},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &arguments->csv, "Prints CSV", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->operands, NULL, NULL},
    };
    return g_array_append_vals(entries, always, G_N_ELEMENTS(always));
}

static gboolean refuse_options(const WlCommand *command, const GArray *entries, const GError *cause,
                               GError **error)
{
    const char *given = strstr(cause->message, "--");
    if (cause->code != G_OPTION_ERROR_UNKNOWN_OPTION || !given)
        return wl_refuse(error, "%s; see `wirelag %s --help`", cause->message, command->name);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(entries->len, g_free, TRUE);
    for (guint i = 0; i + 1 < entries->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(entries, GOptionEntry, i).long_name, NULL));
    g_autofree char *word = g_strndup(given, strcspn(given, "="));
    g_autofree char *hint = wl_suggest(word, (const char *const *)names->pdata);
    return wl_refuse(error, "%s has no option %s; %s", command->name, word, hint);
}

static GOptionContext *new_context(const WlCommand *command, const GArray *entries)
{
    g_autofree char *program = g_strconcat("wirelag ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_set_prgname(program);
    GOptionContext *context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, (GOptionEntry *)(void *)entries->data, NULL);
    g_option_context_set_help_enabled(context, FALSE);
    return context;
}

static void print_help(const WlCommand *command)
{
    g_auto(WlArguments) unused = {.command = command};
    g_autoptr(GArray) entries = list_entries(command, &unused);
    g_autoptr(GOptionContext) context = new_context(command, entries);
    g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
    (void)fputs(help, stdout);
}

gboolean wl_arguments_check(const WlArguments *arguments, GError **error)
{
    const WlCommand *command = arguments->command;
    guint count = arguments->operands ? g_strv_length(arguments->operands) : 0;
    if (count < command->fewest)
        return wl_refuse(error, "%s needs %s, as in:\n%s", command->name, command->operands,
                         command->examples);
    if (count > command->most)
        return wl_refuse(error,
                         "%s takes %s, and \"%s\" is one too many; quote a value that has spaces",
                         command->name, command->operands, arguments->operands[command->most]);
    if (arguments->json && arguments->csv)
        return wl_refuse(error, "--json and --csv would both print; choose one");
    for (const WlGivenFlag *given = arguments->given; given->flag; given++)
        if (given->values && given->values[1] && !given->flag->repeats)
            return wl_refuse(error, "--%s takes one value; give it once", given->flag->name);
    for (gsize i = 0; i < G_N_ELEMENTS(SHARED_FLAGS); i++)
        if (!(command->shared & SHARED_FLAGS[i].group) && arguments->outer &&
            wl_arguments_flag(arguments, SHARED_FLAGS[i].flag.name))
            return wl_refuse(error, "%s has no option --%s; leave it out", command->name,
                             SHARED_FLAGS[i].flag.name);
    return TRUE;
}

gboolean wl_command_parse(const WlCommand *command, char **argv, WlArguments *arguments,
                          GError **error)
{
    arguments->command = command;
    g_autoptr(GArray) entries = list_entries(command, arguments);
    g_autoptr(GOptionContext) context = new_context(command, entries);
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause))
        return refuse_options(command, entries, cause, error);
    return wl_arguments_check(arguments, error);
}

gboolean wl_command_run(const WlCommand *command, char **argv, GError **error)
{
    if (g_strv_contains((const char *const *)argv, "--help") ||
        g_strv_contains((const char *const *)argv, "-h")) {
        print_help(command);
        return TRUE;
    }
    g_auto(WlArguments) arguments = {0};
    /* A session saves the scenario as soon as its input is known to be sound. */
    return wl_command_parse(command, argv, &arguments, error) &&
           wl_arguments_check_scenario(&arguments, error) && command->run(&arguments, error) &&
           ((command->shared & WL_TAKES_SESSION) || wl_arguments_save_scenario(&arguments, error));
}

const char *const *wl_arguments_flag_values(const WlArguments *arguments, const char *name)
{
    static const char *const on[] = {"", NULL};
    for (const WlGivenFlag *given = arguments->given; given->flag; given++)
        if (strcmp(given->flag->name, name) == 0)
            return given->is_on ? on : (const char *const *)given->values;
    return NULL;
}

const char *wl_arguments_flag(const WlArguments *arguments, const char *name)
{
    const char *const *values = wl_arguments_flag_values(arguments, name);
    return values ? values[0] : NULL;
}

static void add_words(GStrvBuilder *words, const char *name, gboolean is_on, GStrv values)
{
    g_autofree char *option = g_strconcat("--", name, NULL);
    if (is_on)
        g_strv_builder_add(words, option);
    for (char **value = values; value && *value; value++)
        g_strv_builder_add_many(words, option, *value, NULL);
}

GStrv wl_arguments_words(const WlArguments *arguments)
{
    arguments = arguments->outer ? arguments->outer : arguments;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, arguments->command->name);
    for (char **operand = arguments->operands; operand && *operand; operand++) {
        g_autofree char *word = g_strconcat(**operand == '-' ? "./" : "", *operand, NULL);
        g_strv_builder_add(words, word);
    }
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        add_words(words, wl_option_info(option)->name, arguments->flags[option],
                  arguments->options[option]);
    const WlFlag *own = arguments->command->flags;
    for (gsize i = 0; own && own[i].name; i++)
        add_words(words, own[i].name, arguments->given[i].is_on, arguments->given[i].values);
    return g_strv_builder_end(words);
}

char *wl_arguments_name(const WlArguments *arguments)
{
    g_autoptr(WlHasher) hasher = wl_hasher_new();
    g_autofree char *directory = g_get_current_dir();
    g_autofree char *line = wl_arguments_command_line(arguments);
    wl_hasher_add_text(hasher, directory);
    wl_hasher_add_text(hasher, line);
    return wl_digest_text(wl_hasher_finish(hasher));
}

void wl_arguments_take_delivery(WlArguments *arguments, const WlArguments *other)
{
    arguments->json = other->json;
    arguments->csv = other->csv;
    g_free(arguments->output);
    arguments->output = g_strdup(other->output);
    for (WlGivenFlag *given = arguments->given; given->flag; given++) {
        if (strcmp(given->flag->name, "jobs") == 0) {
            g_strfreev(given->values);
            given->values = g_strdupv((char **)wl_arguments_flag_values(other, "jobs"));
        }
    }
}

char *wl_shell_line(const char *program, const char *const *words)
{
    GString *line = g_string_new(NULL);
    for (const char *word = program; word; word = *words++) {
        gboolean is_plain =
            *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")];
        g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

char *wl_arguments_command_line(const WlArguments *arguments)
{
    g_auto(GStrv) words = wl_arguments_words(arguments);
    return wl_shell_line("wirelag", (const char *const *)words);
}

static gboolean add_options(const WlArguments *arguments, WlRequest *request, GError **error)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        if (arguments->flags[option] && !wl_request_add(request, option, "true", error))
            return FALSE;
        for (char **text = arguments->options[option]; text && *text; text++)
            if (!wl_request_add(request, option, *text, error))
                return FALSE;
    }
    return TRUE;
}

gboolean wl_arguments_fill_request(const WlArguments *arguments, WlRequest *request, GError **error)
{
    request->threads = wl_arguments_threads(arguments, NULL);
    if (!arguments->under)
        return add_options(arguments, request, error);
    g_autoptr(WlRequest) given = wl_request_new();
    g_autoptr(WlRequest) both = wl_request_new();
    g_autofree char *reason = g_strconcat("does not apply to ", arguments->command->name, NULL);
    if (!add_options(arguments, given, error))
        return FALSE;
    wl_request_overlay(both, arguments->under);
    wl_request_overlay(both, given);
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (!(arguments->command->options & WL_OPTION_BIT(option)) &&
            !wl_request_refuse_if_given(both, option, reason, error))
            return FALSE;
    wl_request_overlay(request, both);
    return TRUE;
}

guint wl_arguments_threads(const WlArguments *arguments, GError **error)
{
    gint64 threads = g_get_num_processors();
    const char *jobs = wl_arguments_flag(arguments, "jobs");
    if (!jobs || wl_count_parse(jobs, 1, 4096, &threads, error))
        return (guint)threads;
    g_prefix_error(error, "--jobs: ");
    return 0;
}

void wl_print_remark(const char *prefix, const char *text)
{
    g_autofree char *safe = g_strchomp(g_utf8_make_valid(text, -1));
    for (char *at = safe; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            *at = '?';
    (void)fprintf(stderr, "%s%s\n", prefix, safe);
}

void wl_print_answer(const WlArguments *arguments, const json_t *document, const char *text)
{
    const json_t *warnings = json_object_get(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        wl_print_remark("warning: ", json_string_value(json_array_get(warnings, i)));
    g_autofree char *data = arguments->json  ? wl_document_to_json(document)
                            : arguments->csv ? wl_document_to_csv(document)
                                             : NULL;
    (void)fputs(data ? data : text, stdout);
}

void wl_print_table(const WlArguments *arguments, const json_t *document, const WlColumn *columns,
                    gsize count)
{
    g_autoptr(WlTable) table = wl_table_new(json_object_get(document, "rows"));
    g_autoptr(GString) text = g_string_new(NULL);
    wl_table_add(table, columns, count);
    wl_table_append_text(table, text);
    wl_print_answer(arguments, document, text->str);
}
