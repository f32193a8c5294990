/* Each command's section names all its options. Those that several commands take are described
 * once, after the commands. */
#include <string.h>

#include "base/version.h"
#include "cli/help.h"

static const char OPENING[] =
    ".TH WIRELAG 1 \"\" \"wirelag " WL_VERSION "\" \"User Commands\"\n"
    ".nr HY 0\n.nh\n.ad l\n"
    ".SH NAME\nwirelag \\- " WL_PURPOSE "\n"
    ".SH SYNOPSIS\n.B wirelag\n.I COMMAND\n.RI [ OPTION ...]\n"
    ".br\n.B wirelag\n.RI [ COMMAND ]\n.B \\-\\-help\n"
    ".br\n.B wirelag \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "A system (hardware and an MPI library) runs a workload (a trace or a benchmark) under a load\n"
    "(idle, or with competing work).\n"
    "wirelag simulates that, and gives the run time, the messages' latency and bandwidth, and the\n"
    "CPU time that they cost.\n"
    ".PP\nAn option shown with ,... takes several values, and each combination gives a row.\n"
    "Answers go to standard output, and warnings and progress to standard error.\n"
    ".SH COMMANDS\n";

static const char CLOSING[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nDone, with or without warnings.\n"
    ".TP\n1\nAn output or the environment failed.\n"
    ".TP\n2\nBad input or usage.\n"
    ".TP\n3\nThe simulated program deadlocks.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B WIRELAG_PATH\nFolders, separated by colons, that hold your own systems and parts.\n"
    ".TP\n.B WIRELAG_RECORDER\nThe folder of the recorder and the measuring program, in place of\n"
    "\\&../lib/wirelag from the program.\n"
    ".TP\n.B TMPDIR\nWhere a large trace is kept while it is replayed.\n"
    ".TP\n.B XDG_CACHE_HOME\nWhere a study without \\-o saves its runs until it ends.\n"
    ".PP\nOutput has no colour, so\n.B NO_COLOR\nalways holds, and it is the same in every "
    "locale.\n"
    ".SH SEE ALSO\n"
    "The manual, which is installed in share/doc/wirelag beside this page's share/man.\n";

/* As one or more lines of plain text, which can be copied into a shell. */
static void append_text(GString *page, const char *request, const char *text)
{
    g_string_append(page, request);
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            g_string_append(page, "\\&");
        const char *escape = *at == '-'    ? "\\-"
                             : *at == '\\' ? "\\e"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                                           : NULL;
        g_string_append_len(page, escape ? escape : at, escape ? -1 : 1);
    }
    if (!g_str_has_suffix(text, "\n"))
        g_string_append_c(page, '\n');
}

static void append_option(GString *page, const WlCommandOption *option)
{
    g_autofree char *form = wl_help_option_form(option);
    append_text(page, ".TP\n.B ", form);
    append_text(page, "", option->flag.help);
}

static void append_command(GString *page, const WlCommand *command)
{
    g_autofree char *synopsis = wl_help_synopsis(command);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    g_autofree char *names = wl_help_names(command);
    append_text(page, ".SS ", synopsis);
    append_text(page, "", summary);
    if (names)
        append_text(page, ".PP\n", names);
    g_autoptr(GArray) options = wl_command_list_options(command);
    g_autoptr(GString) shared = g_string_new(NULL);
    for (guint i = 0; i < options->len; i++) {
        const WlCommandOption *option = &g_array_index(options, WlCommandOption, i);
        if (option->group == WL_GROUP_OWN)
            append_option(page, option);
        else if (option->group != WL_GROUP_UNLISTED)
            g_string_append_printf(shared, "%s --%s", shared->len ? "," : "It takes",
                                   option->flag.name);
    }
    if (shared->len)
        append_text(page, ".PP\n", g_string_append_c(shared, '.')->str);
    append_text(page, ".PP\n.EX\n", command->examples);
    g_string_append(page, ".EE\n");
}

static void append_shared_group(GString *page, WlOptionGroup group)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    append_text(page, ".SS ", wl_help_heading(group));
    for (const WlCommand *const *command = wl_commands(); *command; command++) {
        g_autoptr(GArray) options = wl_command_list_options(*command);
        for (guint i = 0; i < options->len; i++) {
            const WlCommandOption *option = &g_array_index(options, WlCommandOption, i);
            if (option->group == group && g_hash_table_add(seen, (char *)option->flag.name))
                append_option(page, option);
        }
    }
}

char *wl_man_page(void)
{
    GString *page = g_string_new(OPENING);
    for (const WlCommand *const *command = wl_commands(); *command; command++)
        append_command(page, *command);
    g_string_append(page, ".SH OPTIONS\n");
    for (WlOptionGroup group = WL_GROUP_STUDY; group < WL_GROUP_UNLISTED; group++)
        append_shared_group(page, group);
    return g_string_free(g_string_append(page, CLOSING), FALSE);
}
