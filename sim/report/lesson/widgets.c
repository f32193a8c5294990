/* The data behind a lesson's sliders and steps, which the scripts in report/web/ draw. */
#include <string.h>

#include "base/error.h"
#include "report/labels.h"
#include "report/lesson/selection.h"
#include "report/lesson/steps.h"
#include "report/study/explanation.h"
#include "study/fields.h"
#include "study/rounds.h"
#include "study/scenario/values.h"

enum { MOST_RUNS = 12 }; /* that can be stepped through */

static json_t *add_widget(WlLesson *lesson, const char *script, guint part)
{
    json_t *widget = json_pack("{s:s, s:i}", "widget", script, "part", (int)part);
    json_array_append_new(lesson->shown, widget);
    return widget;
}

/* What tells a part's rows apart, but for one input. */
static GPtrArray *label_keys(const json_t *view, const char *but)
{
    GPtrArray *keys = wl_results_all_differing(view, NULL, but);
    if (!keys->len)
        g_ptr_array_add(keys, (char *)"system");
    return keys;
}

static json_t *find_stop(json_t *stops, const char *label)
{
    for (size_t i = 0; i < json_array_size(stops); i++)
        if (strcmp(wl_row_text(json_array_get(stops, i), "label"), label) == 0)
            return json_array_get(stops, i);
    json_t *stop = json_pack("{s:s, s:[]}", "label", label, "bars");
    json_array_append_new(stops, stop);
    return stop;
}

static void add_bars(json_t *stop, const json_t *row, const char *label, const WlConfig *fields)
{
    for (guint i = 0; i < MAX(wl_items_count(fields), 1); i++) {
        WlColumn column = wl_column_of(fields ? wl_items_at(fields, i)->text : "time_us");
        g_autofree char *text = wl_row_format(row, column.key, column.style);
        json_array_append_new(
            json_object_get(stop, "bars"),
            json_pack("{s:s, s:s, s:o, s:s}", "field", column.heading, "label", label, "value",
                      wl_json_number(wl_row_number(row, column.key)), "text", text));
    }
}

static gboolean check_fields(const WlConfig *fields, GError **error)
{
    if (!wl_items_check(fields, WL_CONFIG_VALUE, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(fields); i++)
        if (!wl_field_find(wl_items_at(fields, i)->text, error))
            return wl_blame(error, "%s: ", fields->origin);
    return TRUE;
}

static gboolean make_slider(WlLesson *lesson, const WlConfig *group, GError **error)
{
    static const char *const keys[] = {"part", "over", "label", "show", NULL};
    const WlConfig *fields = wl_config_member(group, "show");
    const char *over = "bytes";
    const char *label = NULL;
    const char *name = NULL;
    guint part = 0;
    if (!wl_group_check(group, keys, error) || !wl_group_read_text(group, "over", &over, error) ||
        !wl_group_read_text(group, "label", &label, error) ||
        !wl_group_read_text(group, "part", &name, error) || !check_fields(fields, error) ||
        (name && !wl_lesson_find_part(lesson, wl_config_member(group, "part"), &part, error)))
        return FALSE;
    if (!lesson->rows)
        return TRUE;
    const json_t *view = json_array_get(lesson->story->parts, part);
    const json_t *rows = json_object_get(view, "rows");
    if (!wl_results_differ(view, over))
        return wl_refuse(error,
                         "%s: the slider's runs do not differ in %.60s; sweep it, or change `over`",
                         group->origin, over);
    g_autoptr(GPtrArray) others = label_keys(view, over);
    json_t *stops = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *stop = wl_row_format(row, over, wl_column_of(over).style);
        g_autofree char *bar = wl_results_label(row, others);
        add_bars(find_stop(stops, stop), row, bar, fields);
    }
    json_t *widget = add_widget(lesson, "slider", part);
    wl_row_set_text(widget, "label", label ? label : wl_column_of(over).heading);
    json_object_set_new(widget, "stops", stops);
    return TRUE;
}

/* Where a row came from. */
typedef struct {
    guint part;
    const WlStudy *study;
    const WlCase *one;
} Origin;

static Origin origin_of(const WlScenario *scenario, guint row)
{
    for (guint i = 0;; i++) {
        const WlScenarioPart *part = scenario->parts->pdata[i];
        for (guint j = 0; j < part->cases->len; j++) {
            const WlStudy *study = ((WlScenarioCase *)part->cases->pdata[j])->study;
            if (row < study->cases->len)
                return (Origin){i, study, &g_array_index(study->cases, WlCase, row)};
            row -= study->cases->len;
        }
    }
}

/* The row gains the sum of each kind of stage: journey_latency_us, and so on. */
static gboolean follow_journey(Origin origin, json_t *row, json_t *run, GError **error)
{
    if (origin.one->run.trace || !origin.one->run.system)
        return wl_refuse(error, "only a benchmark on a system has stages, and neither a trace nor "
                                "`loggops`; leave it out");
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(WlCase));
    WlStudy alone = *origin.study;
    alone.cases = g_array_append_vals(cases, origin.one, 1);
    g_autoptr(GPtrArray) explanations = wl_study_explain(&alone, 1, error);
    if (!explanations)
        return FALSE;
    const WlExplanation *explanation = explanations->pdata[0];
    json_object_set_new(run, "stages", wl_explanation_stages(explanation));
    for (WlSpent kind = 0; kind < WL_SPENT_KINDS; kind++) {
        double time = 0;
        for (guint i = 0; i < explanation->stages->len; i++) {
            const WlExplainedStage *stage =
                &g_array_index(explanation->stages, WlExplainedStage, i);
            time += stage->kind == kind ? stage->time : 0;
        }
        g_autofree char *key = g_strconcat("journey_", wl_spent_name(kind), "_us", NULL);
        wl_row_set_time(row, key, time);
    }
    return TRUE;
}

/* The row gains `rounds`, and `rank_sent_bytes`: the most that one rank sends. */
static gboolean follow_rounds(Origin origin, json_t *row, json_t *run, GError **error)
{
    g_autoptr(GArray) messages = wl_rounds_observe(origin.one, error);
    if (!messages)
        return FALSE;
    json_t *list = json_array();
    WlTime start = g_array_index(messages, WlRoundMessage, 0).sent;
    WlBytes sent[WL_ROUNDS_MOST_RANKS] = {0};
    WlBytes most = 0;
    guint32 rounds = 0;
    for (guint i = 0; i < messages->len; i++) {
        const WlRoundMessage *message = &g_array_index(messages, WlRoundMessage, i);
        json_array_append_new(list, json_pack("[iiiffI]", (int)message->round, (int)message->sender,
                                              (int)message->receiver,
                                              wl_microseconds((double)(message->sent - start)),
                                              wl_microseconds((double)(message->received - start)),
                                              (json_int_t)message->bytes));
        sent[message->sender] += message->bytes;
        most = MAX(most, sent[message->sender]);
        rounds = MAX(rounds, message->round);
    }
    wl_row_set_count(row, "rounds", rounds);
    wl_row_set_count(row, "rank_sent_bytes", (guint64)most);
    wl_row_set_count(run, "ranks", origin.one->result->ranks);
    json_object_set_new(run, "messages", list);
    return TRUE;
}

typedef gboolean (*Follow)(Origin origin, json_t *row, json_t *run, GError **error);

static gboolean follow_rows(WlLesson *lesson, const GArray *places, json_t *runs, Follow follow,
                            GError **error)
{
    for (guint i = 0; i < places->len; i++) {
        guint place = g_array_index(places, guint, i);
        Origin origin = origin_of(lesson->scenario, place);
        json_t *row = json_array_get(lesson->rows, place);
        g_autoptr(GPtrArray) keys =
            label_keys(json_array_get(lesson->story->parts, origin.part), NULL);
        g_autofree char *label = wl_results_label(row, keys);
        json_t *run = json_pack("{s:s, s:i}", "label", label, "part", (int)origin.part);
        json_array_append_new(runs, run);
        if (!follow(origin, row, run, error))
            return FALSE;
    }
    return TRUE;
}

/* The widget goes with the part of its last run. */
static gboolean make_steps(WlLesson *lesson, const char *key, Follow follow, GError **error)
{
    const WlConfig *selections = wl_config_member(lesson->group, key);
    if (!wl_items_check(selections, WL_CONFIG_VALUE, error))
        return FALSE;
    if (!selections || !lesson->rows)
        return TRUE;
    g_autoptr(json_t) runs = json_array();
    for (guint i = 0; i < wl_items_count(selections); i++) {
        g_autoptr(GArray) places =
            wl_rows_select(lesson->rows, wl_items_at(selections, i)->text, error);
        if (places && json_array_size(runs) + places->len > MOST_RUNS)
            return wl_refuse(error, "%s: %s takes at most %d runs; choose fewer",
                             selections->origin, key, MOST_RUNS);
        if (!places || !follow_rows(lesson, places, runs, follow, error))
            return wl_blame(error, "%s: %s: ", selections->origin, key);
    }
    double part = wl_row_number(json_array_get(runs, json_array_size(runs) - 1), "part");
    json_t *widget = add_widget(lesson, "steps", (guint)part);
    wl_row_set_text(widget, "kind", key);
    json_object_set(widget, "runs", runs);
    return TRUE;
}

gboolean wl_lesson_make_widgets(WlLesson *lesson, GError **error)
{
    const WlConfig *sliders = wl_config_member(lesson->group, "slider");
    if (!wl_items_check(sliders, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(sliders); i++)
        if (!make_slider(lesson, wl_items_at(sliders, i), error))
            return FALSE;
    return make_steps(lesson, "journey", follow_journey, error) &&
           make_steps(lesson, "rounds", follow_rounds, error);
}
