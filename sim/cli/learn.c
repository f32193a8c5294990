#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/answer.h"
#include "cli/names.h"
#include "cli/progress_bar.h"
#include "report/lesson/lesson.h"

static gboolean list_lessons(const WlArguments *arguments, GError **error)
{
    static const WlColumn columns[] = {{"number", "", WL_CELL_COUNT},
                                       {"name", "name", WL_CELL_TEXT},
                                       {"description", "description", WL_CELL_TEXT}};
    g_auto(GStrv) words = wl_arguments_words(arguments);
    if (words[1] || arguments->output)
        return wl_refuse(error, "%s applies to one lesson; name it, as in `wirelag learn 1`",
                         words[1] ? words[1] : "-o");
    g_autoptr(json_t) document = wl_document_new("learn", NULL);
    wl_lessons_list(document);
    wl_print_table(arguments, document, columns, G_N_ELEMENTS(columns));
    if (wl_is_for_people(arguments))
        (void)puts("\nBegin with `wirelag learn 1`. Add -o DIR for a page with sliders and steps.");
    return TRUE;
}

/* Gives 0 for no guess. */
static char ask(const WlLesson *lesson)
{
    g_autoptr(WlSheet) sheet = wl_lesson_question_sheet(lesson);
    g_autofree char *question = wl_sheet_text(sheet);
    (void)puts(question);
    char line[4096]; /* a terminal's longest */
    char guess = 0;
    while (!guess) {
        (void)printf("Your guess (A to %c, or Enter to go on)? ", 'A' + (int)lesson->choices - 1);
        (void)fflush(stdout);
        if (!fgets(line, sizeof line, stdin) || !*g_strstrip(line))
            break;
        guess = wl_lesson_read_guess(lesson, line, NULL);
    }
    (void)puts("");
    return guess;
}

static gboolean simulate(const WlArguments *arguments, WlLesson *lesson, GError **error)
{
    guint threads = wl_arguments_threads(arguments, error);
    g_autoptr(WlRequest) options = wl_request_new();
    if (!threads || !wl_arguments_fill_request(arguments, options, error) ||
        !wl_lesson_plan(lesson, options, error))
        return FALSE;
    WlProgressBar bar;
    wl_progress_bar_init(&bar);
    gboolean fine = wl_scenario_run(lesson->scenario, threads, wl_progress_bar_update, &bar, error);
    wl_progress_bar_erase(&bar);
    return fine && wl_lesson_conclude(lesson, error);
}

/* The page is for others to guess on, so it is made before this guess is noted. */
static gboolean report(const WlArguments *arguments, WlLesson *lesson, char guess,
                       gboolean is_asked, GError **error)
{
    const json_t *document = lesson->story->document;
    g_autoptr(WlSheet) page = arguments->output ? wl_lesson_sheet(lesson, FALSE) : NULL;
    wl_lesson_set_guess(lesson, guess);
    g_autoptr(WlSheet) sheet = wl_lesson_sheet(lesson, is_asked);
    g_autoptr(GArray) figures = arguments->output ? wl_story_figures(lesson->story) : NULL;
    gboolean fine = !figures || wl_write_report(arguments, document, page, figures, error);
    g_autofree char *text = wl_sheet_text(sheet);
    wl_print_answer(arguments, document, text);
    if (!fine || !wl_is_for_people(arguments))
        return fine;
    if (arguments->output)
        (void)printf("\nThe lesson's page is %s/report.html\n", arguments->output);
    else
        (void)puts("\nWith -o DIR, this lesson is also a page, with plots and things to move.");
    return TRUE;
}

/* The runs come before the question, which may quote their numbers. */
static gboolean learn(const WlArguments *arguments, GError **error)
{
    if (!arguments->operands)
        return list_lessons(arguments, error);
    g_autoptr(WlLesson) lesson = wl_lesson_load(arguments->operands[0], error);
    if (!lesson)
        return FALSE;
    const char *given = wl_arguments_flag(arguments, "guess");
    char guess = 0;
    if (given && !(guess = wl_lesson_read_guess(lesson, given, error)))
        return wl_blame(error, "--guess: ");
    if (!simulate(arguments, lesson, error))
        return FALSE;
    gboolean asks =
        !given && wl_is_for_people(arguments) && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if (asks)
        guess = ask(lesson);
    return report(arguments, lesson, guess, asks, error);
}

static const WlFlag FLAGS[] = {
    {"guess", "LETTER", "Your answer to the question, in place of being asked", FALSE}, {0}};

const WlCommand wl_learn_command = {
    .name = "learn",
    .summary = "Lists the lessons, or runs one: by name, by number or from a file",
    .examples = "  wirelag learn\n"
                "  wirelag learn latency-bandwidth -o out/lesson\n"
                "  wirelag learn 2 --guess B --on 10gbe\n",
    .operands = "[LESSON]",
    .most = 1,
    .options = WL_OPTION_BIT(WL_OPTION_ON) | WL_OPTION_BIT(WL_OPTION_MPI) |
               WL_OPTION_BIT(WL_OPTION_ENV) | WL_OPTION_BIT(WL_OPTION_MODEL) |
               WL_OPTION_BIT(WL_OPTION_SET) | WL_OPTION_BIT(WL_OPTION_SEED),
    .output = "DIR",
    .names = wl_lesson_names,
    .names_are = "LESSON is a file, a number, or one of",
    .output_help = "Writes the lesson there as a page, with plots and sliders",
    .run = learn,
    .flags = FLAGS,
    .shared = WL_TAKES_JOBS,
};
