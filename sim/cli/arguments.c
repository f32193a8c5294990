#include "cli/arguments.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"

void wl_arguments_clear(WlArguments *arguments)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        g_strfreev(arguments->options[option]);
    g_strfreev(arguments->operands);
    g_free(arguments->output);
    for (gsize i = 0; i < WL_MOST_FLAGS; i++)
        g_strfreev(arguments->given[i].values);
}

/* Says where GOption puts the option's value. Values are taken as file names, so that their bytes
 * pass through whatever the locale. */
static GOptionEntry bind_option(const WlCommandOption *option, WlArguments *arguments)
{
    const WlFlag *flag = &option->flag;
    GOptionEntry entry = {flag->name, option->letter,
                          .arg = flag->argument ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE};
    if (option->option < WL_OPTIONS) {
        entry.arg_data = flag->argument ? (void *)&arguments->options[option->option]
                                        : &arguments->flags[option->option];
    } else if (option->group == WL_GROUP_OUTPUT) {
        entry.arg_data = strcmp(flag->name, "json") == 0 ? &arguments->json : &arguments->csv;
    } else if (option->letter == 'o') {
        entry.arg = G_OPTION_ARG_FILENAME;
        entry.arg_data = &arguments->output;
    } else {
        WlGivenFlag *given = arguments->given;
        while (given->flag.name)
            given++;
        g_assert(given + 1 < arguments->given + WL_MOST_FLAGS);
        given->flag = *flag;
        entry.arg_data = flag->argument ? (void *)&given->values : &given->is_on;
    }
    return entry;
}

static GArray *list_entries(WlArguments *arguments)
{
    g_autoptr(GArray) options = wl_command_list_options(arguments->command);
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (guint i = 0; i < options->len; i++) {
        GOptionEntry entry = bind_option(&g_array_index(options, WlCommandOption, i), arguments);
        g_array_append_val(entries, entry);
    }
    GOptionEntry operands = {G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                             .arg_data = &arguments->operands};
    return g_array_append_val(entries, operands);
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

/* Refuses a flag of `run` that the command for which its scenario stands does not take. */
static gboolean check_outer_flags(const WlArguments *arguments, GError **error)
{
    g_autoptr(GArray) options = wl_command_list_options(arguments->command);
    for (const WlGivenFlag *given = arguments->given; given->flag.name; given++) {
        gboolean is_fine = !given->is_on && !given->values;
        for (guint i = 0; i < options->len; i++)
            is_fine |=
                strcmp(g_array_index(options, WlCommandOption, i).flag.name, given->flag.name) == 0;
        if (!is_fine)
            return wl_refuse(error, "%s has no option --%s; leave it out", arguments->command->name,
                             given->flag.name);
    }
    return TRUE;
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
                         "%s takes %s, and \"%s\" is one too many; join a list with commas, and "
                         "quote a value that has spaces",
                         command->name, command->operands, arguments->operands[command->most]);
    if (arguments->json && arguments->csv)
        return wl_refuse(error, "--json and --csv would both print; choose one");
    for (const WlGivenFlag *given = arguments->given; given->flag.name; given++)
        if (given->values && given->values[1] && !given->flag.repeats)
            return wl_refuse(error, "--%s takes one value; give it once", given->flag.name);
    return !arguments->outer || check_outer_flags(arguments, error);
}

/* GOption does not take a short option's value in the same word, as in -j4. */
static GStrv respell(char **argv)
{
    GStrv words = g_strdupv(argv);
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
        if (g_str_has_prefix(*word, "-j") && g_ascii_isdigit((*word)[2])) {
            g_autofree char *given = *word;
            *word = g_strconcat("--jobs=", given + 2, NULL);
        }
    }
    return words;
}

/* In `--on gige ib-hdr`, the second system would be taken for a file. */
static gboolean check_spaced_systems(char **argv, GError **error)
{
    for (char **word = argv; *word && strcmp(*word, "--") != 0; word++) {
        if (strcmp(*word, "--on") != 0 || !word[1] || !word[2] || *word[2] == '-' ||
            g_file_test(word[2], G_FILE_TEST_EXISTS))
            continue;
        g_auto(GStrv) systems = wl_catalogue_names("system");
        if (g_strv_contains((const char *const *)systems, word[2]))
            return wl_refuse(error, "%s is a system; join systems with commas, as in --on %s,%s",
                             word[2], word[1], word[2]);
    }
    return TRUE;
}

gboolean wl_arguments_parse(WlArguments *arguments, const WlCommand *command, char **argv,
                            GError **error)
{
    arguments->command = command;
    g_autoptr(GArray) entries = list_entries(arguments);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, (GOptionEntry *)(void *)entries->data, NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_auto(GStrv) words = respell(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause))
        return refuse_options(command, entries, cause, error);
    return check_spaced_systems(argv, error) && wl_arguments_check(arguments, error);
}

const char *const *wl_arguments_flag_values(const WlArguments *arguments, const char *name)
{
    static const char *const on[] = {"", NULL};
    for (const WlGivenFlag *given = arguments->given; given->flag.name; given++)
        if (strcmp(given->flag.name, name) == 0)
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
    for (WlGivenFlag *given = arguments->given; given->flag.name; given++) {
        if (strcmp(given->flag.name, "jobs") == 0) {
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
