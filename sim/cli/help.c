#include "cli/help.h"

#include <string.h>

enum { WIDTH = 80, HELP_COLUMN = 26 };

const char *wl_help_heading(WlOptionGroup group)
{
    static const char *const headings[] = {
        [WL_GROUP_OWN] = "Options",
        [WL_GROUP_STUDY] = "What to simulate",
        [WL_GROUP_DECISION] = "Deciding what to buy",
        [WL_GROUP_RUNNING] = "Making the runs",
        [WL_GROUP_OUTPUT] = "Output for programs",
    };
    return headings[group];
}

char *wl_help_synopsis(const WlCommand *command)
{
    return g_strdup_printf(*command->operands == '-' ? "wirelag %s [OPTION...] %s"
                                                     : "wirelag %s %s [OPTION...]",
                           command->name, command->operands);
}

char *wl_help_option_form(const WlCommandOption *option)
{
    GString *form = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(form, "-%c, ", option->letter);
    g_string_append_printf(form, "--%s", option->flag.name);
    if (option->flag.argument)
        g_string_append_printf(form, " %s", option->flag.argument);
    return g_string_free(form, FALSE);
}

char *wl_help_names(const WlCommand *command)
{
    if (!command->names_are)
        return NULL;
    g_auto(GStrv) names = command->names();
    g_autofree char *list = g_strjoinv(", ", names);
    return g_strdup_printf("%s: %s.", command->names_are, list);
}

/* Writes the label, and the words in lines that start at that column. */
static void append_wrapped(GString *text, const char *label, gsize indent, const char *sentence)
{
    g_auto(GStrv) words = g_strsplit(sentence, " ", -1);
    gsize column = strlen(label);
    g_string_append(text, label);
    for (char **word = words; *word; word++) {
        gboolean is_first = word == words;
        if (is_first ? column && column + 2 > indent : column + 1 + strlen(*word) > WIDTH) {
            g_string_append_c(text, '\n');
            column = 0;
        }
        gsize spaces = is_first || !column ? indent - column : 1;
        g_string_append_printf(text, "%*s%s", (int)spaces, "", *word);
        column += spaces + strlen(*word);
    }
    g_string_append_c(text, '\n');
}

char *wl_usage_text(void)
{
    GString *text = g_string_new("wirelag " WL_PURPOSE ".\n\n"
                                 "Usage: wirelag COMMAND [OPTION...]\n\n");
    for (const WlCommand *const *command = wl_commands(); *command; command++)
        g_string_append_printf(text, "  %-9s %-13s %s\n", (*command)->name, (*command)->operands,
                               (*command)->summary);
    g_string_append(text, "\nExamples:\n"
                          "  wirelag bench latency --on gige,ib-hdr --load idle,cpu --sizes 8\n"
                          "  wirelag replay --help\n"
                          "  wirelag --version\n");
    return g_string_free(text, FALSE);
}

static void append_group(GString *text, const GArray *options, WlOptionGroup group)
{
    gsize start = text->len;
    for (guint i = 0; i < options->len; i++) {
        const WlCommandOption *option = &g_array_index(options, WlCommandOption, i);
        if (option->group != group)
            continue;
        if (text->len == start)
            g_string_append_printf(text, "\n%s:\n", wl_help_heading(group));
        g_autofree char *form = wl_help_option_form(option);
        g_autofree char *label = g_strconcat("  ", form, NULL);
        append_wrapped(text, label, HELP_COLUMN, option->flag.help);
    }
}

/* The examples come last, where they stay on the screen. */
char *wl_help_text(const WlCommand *command)
{
    g_autofree char *synopsis = wl_help_synopsis(command);
    g_autofree char *names = wl_help_names(command);
    g_autoptr(GArray) options = wl_command_list_options(command);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "Usage: %s\n\n%s.\n", synopsis, command->summary);
    if (names)
        append_wrapped(g_string_append_c(text, '\n'), "", 0, names);
    for (WlOptionGroup group = 0; group < WL_GROUP_UNLISTED; group++)
        append_group(text, options, group);
    g_string_append_printf(text, "\nExamples:\n%s", command->examples);
    return g_string_free(text, FALSE);
}
