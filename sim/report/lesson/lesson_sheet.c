/* A lesson for people: the question, the results, the answer, why, and things to try. */
#include <string.h>

#include "report/lesson/lesson.h"
#include "study/scenario/values.h"

static const char *text_at(const json_t *told, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(told, key), index));
}

/* On a page, the quiz turns the choices before it into buttons. */
static WlSheet *begin(const WlLesson *lesson, gboolean is_asked)
{
    const WlScenario *scenario = lesson->scenario;
    const char *name = scenario->description ? scenario->description : scenario->root->file;
    g_autofree char *title =
        lesson->number ? g_strdup_printf("Lesson %d. %s", (int)lesson->number, name) : NULL;
    WlSheet *sheet = wl_sheet_new(title ? title : name);
    if (is_asked)
        wl_sheet_keep_title_to_page(sheet);
    wl_sheet_keep_to_page(sheet, is_asked);
    if (scenario->is_changed)
        wl_sheet_add_line(sheet, "Options have changed this lesson. Its numbers and its answer "
                                 "follow them.");
    wl_sheet_add_paragraphs(sheet, json_object_get(lesson->story->document, "text"));
    wl_sheet_add_paragraphs(sheet, json_object_get(lesson->told, "question"));
    for (guint i = 0; i < lesson->choices; i++) {
        g_autofree char *choice =
            g_strdup_printf("  %c. %s", 'A' + (int)i, text_at(lesson->told, "choices", i));
        wl_sheet_add_paragraph(sheet, g_strdelimit(choice, "\n", ' '));
    }
    wl_sheet_keep_to_page(sheet, FALSE);
    return sheet;
}

WlSheet *wl_lesson_question_sheet(const WlLesson *lesson)
{
    return begin(lesson, FALSE);
}

static gboolean is_page_only(const WlLesson *lesson, const WlScenarioPart *part)
{
    const WlConfig *names = wl_config_member(lesson->group, "page_only");
    for (guint i = 0; i < wl_items_count(names); i++)
        if (g_ascii_strcasecmp(wl_items_at(names, i)->text, part->name) == 0)
            return TRUE;
    return FALSE;
}

static void add_part(WlSheet *sheet, const WlLesson *lesson, guint place)
{
    wl_sheet_keep_to_page(sheet, is_page_only(lesson, lesson->scenario->parts->pdata[place]));
    wl_story_open_part(sheet, lesson->story, place);
    for (size_t i = 0; i < json_array_size(lesson->shown); i++) {
        json_t *widget = json_array_get(lesson->shown, i);
        if (wl_row_number(widget, "part") == place)
            wl_sheet_add_widget(sheet, wl_row_text(widget, "widget"), widget);
    }
    wl_story_finish_part(sheet, lesson->story, place);
    wl_sheet_keep_to_page(sheet, FALSE);
}

static void add_answer(WlSheet *sheet, const json_t *told)
{
    const char *answer = wl_row_text(told, "answer");
    const char *guess = wl_row_text(told, "guess");
    g_autoptr(GString) text = g_string_new(NULL);
    if (guess)
        g_string_printf(text, "You guessed %s%s. ", guess,
                        json_is_true(json_object_get(told, "correct")) ? ", which is right" : "");
    if (answer)
        g_string_append_printf(text, "The answer is %s: %s", answer,
                               text_at(told, "choices", (size_t)(*answer - 'A')));
    else
        g_string_append(text, "With these results, none of the choices is right.");
    wl_sheet_add_heading(sheet, "The answer");
    wl_sheet_add_paragraph(sheet, text->str);
    wl_sheet_add_paragraphs(sheet, json_object_get(told, "why"));
}

static void add_trials(WlSheet *sheet, const json_t *trials)
{
    if (json_array_size(trials))
        wl_sheet_add_heading(sheet, "Things to try");
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        g_autofree char *command = g_strconcat("  ", wl_row_text(trial, "command"), NULL);
        wl_sheet_add_paragraph(sheet, wl_row_text(trial, "text"));
        wl_sheet_add_paragraph(sheet, command);
    }
}

WlSheet *wl_lesson_sheet(const WlLesson *lesson, gboolean is_asked)
{
    WlSheet *sheet = begin(lesson, is_asked);
    g_autoptr(json_t) quiz = json_pack("{s:i, s:O?}", "choices", (int)lesson->choices, "answer",
                                       json_object_get(lesson->told, "answer"));
    wl_sheet_add_widget(sheet, "quiz", quiz);
    for (guint i = 0; i < lesson->scenario->parts->len; i++)
        add_part(sheet, lesson, i);
    add_answer(sheet, lesson->told);
    wl_sheet_add_paragraphs(sheet, json_object_get(lesson->story->document, "after"));
    add_trials(sheet, json_object_get(lesson->told, "try"));
    wl_story_add_basis(sheet, lesson->story);
    return sheet;
}
