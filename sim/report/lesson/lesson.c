#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/suggest.h"
#include "report/lesson/steps.h"
#include "study/scenario/values.h"

enum { MOST_CHOICES = 9 };

void wl_lessons_list(json_t *document)
{
    json_t *rows = json_object_get(document, "rows");
    g_auto(GStrv) names = wl_catalogue_names("lesson");
    for (char **name = names; *name; name++) {
        g_autofree char *path = wl_catalogue_bundled_path("lesson", *name);
        g_autoptr(WlConfig) root = wl_config_load(path, NULL);
        json_int_t number =
            g_ascii_strtoll(wl_config_text(wl_config_member(root, "lesson"), "number"), NULL, 10);
        size_t place = json_array_size(rows);
        while (place && wl_row_number(json_array_get(rows, place - 1), "number") > (double)number)
            place--;
        json_array_insert_new(rows, place,
                              json_pack("{s:I, s:s, s:s}", "number", number, "name", *name,
                                        "description", wl_config_text(root, "description")));
    }
}

/* A user's own file comes first. To the catalogue, it is a scenario. */
static char *find_lesson(const char *name, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return wl_catalogue_find_any(name, error);
    g_autofree char *scenario = wl_catalogue_find("scenario", name, NULL, NULL);
    if (scenario)
        return g_steal_pointer(&scenario);
    g_autoptr(json_t) listed = wl_document_new("list", NULL);
    wl_lessons_list(listed);
    const json_t *rows = json_object_get(listed, "rows");
    gint64 number = 0;
    if (*name && !name[strspn(name, G_CSET_DIGITS)] &&
        !wl_count_parse(name, 1, (gint64)json_array_size(rows), &number, NULL)) {
        wl_error_set(error, WL_ERROR_INPUT, "there is no lesson %.40s; give a number from 1 to %zu",
                     name, json_array_size(rows));
        return NULL;
    }
    if (number)
        name = wl_row_text(json_array_get(rows, (size_t)number - 1), "name");
    return wl_catalogue_find("lesson", name, NULL, error);
}

gboolean wl_lesson_find_part(const WlLesson *lesson, const WlConfig *name, guint *place,
                             GError **error)
{
    const GPtrArray *parts = lesson->scenario->parts;
    g_autofree const char **names = g_new0(const char *, parts->len + 1);
    int index = 0;
    for (guint i = 0; i < parts->len; i++)
        names[i] = ((WlScenarioPart *)parts->pdata[i])->name;
    if (!names[0])
        return wl_refuse(error, "%s: this lesson has no parts; leave that out", name->origin);
    if (!wl_choose(name->text, names, "part", &index, error))
        return wl_blame(error, "%s: ", name->origin);
    *place = (guint)index;
    return TRUE;
}

static gboolean check_group(WlLesson *lesson, GError **error)
{
    static const char *const keys[] = {"number", "values",  "question", "choices",   "why", "try",
                                       "slider", "journey", "rounds",   "page_only", NULL};
    const WlConfig *group = lesson->group;
    if (!group || group->shape != WL_CONFIG_GROUP)
        return wl_refuse(error,
                         "%s:1: this is no lesson; add lesson = { question = ...; choices = ...; "
                         "}; or use `wirelag run`",
                         lesson->scenario->root->file);
    const WlConfig *choices = wl_config_member(group, "choices");
    const WlConfig *page_only = wl_config_member(group, "page_only");
    if (!wl_group_check(group, keys, error) || !wl_items_check(choices, WL_CONFIG_GROUP, error) ||
        !wl_items_check(page_only, WL_CONFIG_VALUE, error))
        return FALSE;
    lesson->choices = wl_items_count(choices);
    if (!wl_items_count(wl_config_member(group, "question")) || lesson->choices < 2 ||
        lesson->choices > MOST_CHOICES)
        return wl_refuse(error, "%s: a lesson needs a question, and from 2 to %d choices",
                         group->origin, MOST_CHOICES);
    const WlConfig *number = wl_config_member(group, "number");
    if (number && !wl_count_parse(number->text ? number->text : "", 1, 999, &lesson->number, error))
        return wl_blame(error, "%s: number: ", number->origin);
    guint place = 0;
    for (guint i = 0; i < wl_items_count(page_only); i++)
        if (!wl_lesson_find_part(lesson, wl_items_at(page_only, i), &place, error))
            return FALSE;
    return TRUE;
}

static gboolean work_out(WlLesson *lesson, GError **error)
{
    json_object_clear(lesson->told);
    json_array_clear(lesson->shown);
    return wl_lesson_make_widgets(lesson, error) && wl_lesson_tell(lesson, error);
}

WlLesson *wl_lesson_load(const char *name, GError **error)
{
    g_autofree char *path = find_lesson(name, error);
    g_autoptr(WlLesson) lesson = g_new0(WlLesson, 1);
    lesson->told = json_object();
    lesson->shown = json_array();
    lesson->scenario = path ? wl_scenario_load(path, error) : NULL;
    if (!lesson->scenario)
        return NULL;
    lesson->group = wl_config_member(lesson->scenario->root, "lesson");
    return check_group(lesson, error) && work_out(lesson, error) ? g_steal_pointer(&lesson) : NULL;
}

void wl_lesson_free(WlLesson *lesson)
{
    json_decref(lesson->rows);
    json_decref(lesson->told);
    json_decref(lesson->shown);
    g_clear_pointer(&lesson->story, wl_story_free);
    g_clear_pointer(&lesson->scenario, wl_scenario_free);
    g_free(lesson);
}

gboolean wl_lesson_check(const char *name, gboolean *is_lesson, GError **error)
{
    g_autofree char *path = wl_catalogue_find_any(name, NULL);
    g_autoptr(WlConfig) root = path ? wl_config_load(path, NULL) : NULL;
    *is_lesson = root && wl_config_member(root, "lesson");
    g_autoptr(WlLesson) lesson = *is_lesson ? wl_lesson_load(path, error) : NULL;
    return lesson || !*is_lesson;
}

/* --on also replaces `loggops`. */
static gboolean check_options(const WlRequest *own, const WlRequest *options, GError **error)
{
    const WlConfig *system = wl_request_first(own, WL_OPTION_ON);
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        gboolean is_free = option == WL_OPTION_ON && !(system && system->children);
        if (!is_free && wl_request_is_replaced(own, options, option))
            return wl_refuse(
                error,
                "--%s replaces what this lesson sets and describes; change a copy, "
                "from `wirelag show NAME -o mine.cfg`",
                wl_option_info(options->values[option]->len ? option : WL_OPTION_ON)->name);
    }
    return TRUE;
}

gboolean wl_lesson_plan(WlLesson *lesson, const WlRequest *options, GError **error)
{
    const GPtrArray *parts = lesson->scenario->parts;
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (wl_option_info(option)->shape == WL_TAKES_LIST && options->values[option]->len > 1)
            return wl_refuse(error, "--%s: a lesson takes one value; run it once for each",
                             wl_option_info(option)->name);
    for (guint i = 0; i < parts->len; i++) {
        const GPtrArray *cases = ((WlScenarioPart *)parts->pdata[i])->cases;
        for (guint j = 0; j < cases->len; j++)
            if (!check_options(((WlScenarioCase *)cases->pdata[j])->request, options, error))
                return FALSE;
    }
    return wl_scenario_plan(lesson->scenario, options, error);
}

gboolean wl_lesson_conclude(WlLesson *lesson, GError **error)
{
    lesson->story = wl_story_new(lesson->scenario, FALSE);
    lesson->rows = json_array();
    for (size_t i = 0; i < json_array_size(lesson->story->parts); i++)
        json_array_extend(lesson->rows,
                          json_object_get(json_array_get(lesson->story->parts, i), "rows"));
    wl_row_set_text(lesson->story->document, "command", "learn");
    json_object_set(lesson->story->document, "lesson", lesson->told);
    return work_out(lesson, error);
}

char wl_lesson_read_guess(const WlLesson *lesson, const char *text, GError **error)
{
    g_autofree char *word = g_strstrip(g_ascii_strup(text, -1));
    int place = g_ascii_isdigit(*word) ? *word - '1' : *word - 'A';
    if (strlen(word) == 1 && place >= 0 && place < (int)lesson->choices)
        return (char)('A' + place);
    wl_error_set(error, WL_ERROR_INPUT, "\"%.40s\" is not a choice; give a letter from A to %c",
                 text, 'A' + (int)lesson->choices - 1);
    return 0;
}

void wl_lesson_set_guess(WlLesson *lesson, char letter)
{
    const char guess[] = {letter, '\0'};
    gboolean is_right = g_strcmp0(wl_row_text(lesson->told, "answer"), guess) == 0;
    wl_row_set_text(lesson->told, "guess", letter ? guess : NULL);
    json_object_set_new(lesson->told, "correct", letter ? json_boolean(is_right) : json_null());
}
