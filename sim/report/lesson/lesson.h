/* A lesson: a scenario with a `lesson` group, which asks a question of the results and explains
 * them. docs/guides/lessons.md describes the group. The rows decide the right answer, and give the
 * text its numbers. */
#pragma once
#include "report/story/story.h"

typedef struct {
    WlScenario *scenario;
    const WlConfig *group;
    gint64 number; /* in its course, or 0 */
    guint choices;
    /* From wl_lesson_conclude(): */
    WlStory *story;
    json_t *rows;  /* of all parts, one for each run */
    json_t *told;  /* question, choices, answer, why and try, as the document has them */
    json_t *shown; /* the page's sliders and steps: objects with a `widget` and a `part` */
} WlLesson;

/* Adds a row for each bundled lesson, in their order: `number`, `name` and `description`. */
void wl_lessons_list(json_t *document);

/* Reads a lesson, by name, number or path, and checks all that needs no results. */
WlLesson *wl_lesson_load(const char *name, GError **error);
void wl_lesson_free(WlLesson *lesson);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlLesson, wl_lesson_free)

/* The same checks, if wl_catalogue_find_any() finds a lesson by that name. */
gboolean wl_lesson_check(const char *name, gboolean *is_lesson, GError **error);

/* As wl_scenario_plan(). The text describes what the lesson sets, so options may add to that, or
 * name another system for one that it names, but not replace it. */
gboolean wl_lesson_plan(WlLesson *lesson, const WlRequest *options, GError **error);

/* Works out the answer and the text, once the scenario has run. */
gboolean wl_lesson_conclude(WlLesson *lesson, GError **error);

/* Reads a guess, as a letter or a number, and gives its letter; 0 on an error. */
char wl_lesson_read_guess(const WlLesson *lesson, const char *text, GError **error);

/* Notes the student's guess in the document; 0 for none. */
void wl_lesson_set_guess(WlLesson *lesson, char letter);

/* The opening and the question alone. */
WlSheet *wl_lesson_question_sheet(const WlLesson *lesson);

/* The whole lesson. If the question `is_asked` already, the terminal does not get it again. */
WlSheet *wl_lesson_sheet(const WlLesson *lesson, gboolean is_asked);
