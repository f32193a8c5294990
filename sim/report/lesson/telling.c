/* A lesson's words, with the numbers filled in, and its right answer. */
#include "base/error.h"
#include "report/lesson/formula.h"
#include "report/lesson/steps.h"
#include "study/scenario/values.h"

typedef struct {
    const WlLesson *lesson;
    WlFormulas *formulas;
} Teller;

static gboolean define_values(const Teller *teller, GError **error)
{
    const WlConfig *values = wl_config_member(teller->lesson->group, "values");
    if (values && values->shape != WL_CONFIG_GROUP)
        return wl_refuse(error, "%s: write values = { NAME = \"FORMULA\"; };", values->origin);
    for (guint i = 0; values && i < values->children->len; i++) {
        const WlConfig *value = values->children->pdata[i];
        if (!wl_formulas_define(teller->formulas, value->name, value->text ? value->text : "",
                                error))
            return wl_blame(error, "%s: ", value->origin);
    }
    return TRUE;
}

static gboolean append_filled(const Teller *teller, const WlConfig *text, json_t *list,
                              GError **error)
{
    if (!text->text)
        return wl_refuse(error, "%s: this should be text, in quotes", text->origin);
    g_autofree char *filled = wl_formulas_fill(teller->formulas, text->text, error);
    if (!filled)
        return wl_blame(error, "%s: ", text->origin);
    json_array_append_new(list, wl_json_text(filled));
    return TRUE;
}

/* A group that has no `when` holds. */
static gboolean test(const Teller *teller, const WlConfig *group, gboolean *holds, GError **error)
{
    const char *condition = NULL;
    *holds = TRUE;
    if (!wl_config_member(group, "text"))
        return wl_refuse(error, "%s: this has no text; add text = \"...\";", group->origin);
    if (!wl_group_read_text(group, "when", &condition, error))
        return FALSE;
    return !condition || wl_formulas_test(teller->formulas, condition, holds, error) ||
           wl_blame(error, "%s: ", wl_config_member(group, "when")->origin);
}

/* Without rows, both of a paragraph's forms are checked. */
static gboolean append_paragraph(const Teller *teller, const WlConfig *item, json_t *list,
                                 GError **error)
{
    static const char *const keys[] = {"when", "text", "otherwise", NULL};
    gboolean holds = TRUE;
    if (item->shape != WL_CONFIG_GROUP)
        return append_filled(teller, item, list, error);
    if (!wl_group_check(item, keys, error) || !test(teller, item, &holds, error))
        return FALSE;
    for (int other = 0; other < 2; other++) {
        const WlConfig *text = wl_config_member(item, other ? "otherwise" : "text");
        if (text && (!teller->lesson->rows || holds != other) &&
            !append_filled(teller, text, list, error))
            return FALSE;
    }
    return TRUE;
}

static json_t *begin_list(const Teller *teller, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(teller->lesson->told, key, list);
    return list;
}

static gboolean tell_paragraphs(const Teller *teller, const char *key, GError **error)
{
    const WlConfig *items = wl_config_member(teller->lesson->group, key);
    json_t *list = begin_list(teller, key);
    for (guint i = 0; i < wl_items_count(items); i++)
        if (!append_paragraph(teller, wl_items_at(items, i), list, error))
            return FALSE;
    return TRUE;
}

/* The right choice is the first that holds. */
static gboolean tell_choices(const Teller *teller, GError **error)
{
    static const char *const keys[] = {"text", "when", NULL};
    const WlConfig *choices = wl_config_member(teller->lesson->group, "choices");
    json_t *list = begin_list(teller, "choices");
    char answer[] = {'\0', '\0'};
    for (guint i = 0; i < wl_items_count(choices); i++) {
        const WlConfig *choice = wl_items_at(choices, i);
        gboolean holds = FALSE;
        if (!wl_group_check(choice, keys, error) || !test(teller, choice, &holds, error) ||
            !append_filled(teller, wl_config_member(choice, "text"), list, error))
            return FALSE;
        if (!wl_config_member(choice, "when") && i + 1 < wl_items_count(choices))
            return wl_refuse(error,
                             "%s: only the last choice may lack a condition; add when = \"a < b\";",
                             choice->origin);
        if (holds && !*answer)
            *answer = (char)('A' + i);
    }
    wl_row_set_text(teller->lesson->told, "answer", *answer ? answer : NULL);
    return TRUE;
}

static gboolean tell_trials(const Teller *teller, GError **error)
{
    static const char *const keys[] = {"text", "command", NULL};
    const WlConfig *trials = wl_config_member(teller->lesson->group, "try");
    json_t *list = begin_list(teller, "try");
    if (!wl_items_check(trials, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(trials); i++) {
        const WlConfig *trial = wl_items_at(trials, i);
        g_autoptr(json_t) filled = json_array();
        if (!wl_group_check(trial, keys, error))
            return FALSE;
        for (const char *const *key = keys; *key; key++) {
            const WlConfig *text = wl_config_member(trial, *key);
            if (!text)
                return wl_refuse(error, "%s: a thing to try needs a text and a command",
                                 trial->origin);
            if (!append_filled(teller, text, filled, error))
                return FALSE;
        }
        json_array_append_new(list, json_pack("{s:O, s:O}", "text", json_array_get(filled, 0),
                                              "command", json_array_get(filled, 1)));
    }
    return TRUE;
}

gboolean wl_lesson_tell(WlLesson *lesson, GError **error)
{
    g_autoptr(WlFormulas) formulas = wl_formulas_new(lesson->rows);
    Teller teller = {lesson, formulas};
    return define_values(&teller, error) && tell_paragraphs(&teller, "question", error) &&
           tell_choices(&teller, error) && tell_paragraphs(&teller, "why", error) &&
           tell_trials(&teller, error);
}
