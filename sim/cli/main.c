/* setlocale() is never called, so text and numbers are read and written alike in every locale. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/version.h"
#include "cli/answer.h"
#include "cli/heap.h"
#include "cli/help.h"
#include "cli/save_scenario.h"

/* Frees the text. */
static gboolean print(FILE *stream, char *text)
{
    (void)fputs(text, stream);
    g_free(text);
    return TRUE;
}

static gboolean is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* What follows "--" is a launcher's, and so is all from the first operand of a raw command on. */
static gboolean asks_for_help(const WlCommand *command, char **argv)
{
    for (char **word = argv + 1; *word && strcmp(*word, "--") != 0; word++) {
        if (is_help(*word))
            return TRUE;
        if (command->run_raw && **word != '-' && strcmp(word[-1], "-o") != 0 &&
            strcmp(word[-1], "--output") != 0)
            break;
    }
    return FALSE;
}

static gboolean help(char **words, GError **error)
{
    if (g_strcmp0(words[0], "--man") == 0)
        return print(stdout, wl_man_page());
    if (g_strcmp0(words[0], "--complete") == 0)
        return print(stdout, wl_completions(words + 1));
    if (!words[0] || words[0][0] == '-')
        return print(stdout, wl_usage_text());
    const WlCommand *command = wl_command_find(words[0], error);
    return command && print(stdout, wl_help_text(command));
}

static gboolean run(const WlCommand *command, char **argv, GError **error)
{
    /* A limit on a file's size is then an error to report, as a full disk is. */
    (void)signal(SIGXFSZ, SIG_IGN);
    g_auto(WlArguments) arguments = {0};
    /* A session saves the scenario as soon as its input is known to be sound. */
    return wl_arguments_parse(&arguments, command, argv, error) &&
           wl_arguments_check_scenario(&arguments, error) && command->run(&arguments, error) &&
           ((command->shared & WL_TAKES_SESSION) || wl_arguments_save_scenario(&arguments, error));
}

static gboolean dispatch(char **argv, int *status, GError **error)
{
    if (strcmp(argv[0], "--version") == 0)
        return print(stdout, g_strdup("wirelag " WL_VERSION "\n"));
    if (is_help(argv[0]) || strcmp(argv[0], "help") == 0)
        return help(argv + 1, error);
    const WlCommand *command = wl_command_find(argv[0], error);
    if (!command)
        return FALSE;
    if (asks_for_help(command, argv))
        return print(stdout, wl_help_text(command));
    if (!command->run_raw)
        return run(command, argv, error);
    *status = command->run_raw(argv, error);
    return !*error;
}

/* Otherwise the first file that we open would take a closed stream's number, and get its text.
 * Writing to the stand-in still fails. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            return;
}

static void check_output(GError **error)
{
    /* The cause of an earlier failure is no longer in errno, so it is provoked again. */
    if (ferror(stdout))
        (void)putchar('\n');
    errno = EIO;
    if (fflush(stdout) != 0 || ferror(stdout))
        wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write to standard output: %s",
                     g_strerror(errno));
}

int main(int argc, char **argv)
{
    wl_heap_prefer_huge_pages();
    fill_closed_streams();
    if (argc < 2) {
        print(stderr, wl_usage_text());
        return WL_ERROR_INPUT;
    }
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (dispatch(argv + 1, &status, &error))
        check_output(&error);
    if (!error)
        return status;
    wl_print_remark("wirelag: ", error->message);
    return error->domain == WL_ERROR ? error->code : WL_ERROR_ENVIRONMENT;
}
