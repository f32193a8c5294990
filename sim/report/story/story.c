#include "report/story/story.h"

#include <string.h>

#include "base/warnings.h"
#include "report/study/comparison.h"
#include "report/study/results.h"
#include "study/fields.h"
#include "study/scenario/values.h"

const char *wl_story_key(const char *aspect, const char *field)
{
    g_autofree char *key = g_strconcat(aspect, ":", field, NULL);
    return g_intern_string(key);
}

const char *wl_story_figure_name(const WlScenarioPart *part, guint chart)
{
    const char *stem = part->name ? part->name : "plot";
    g_autofree char *name = chart ? g_strdup_printf("%s_%u", stem, chart + 1) : g_strdup(stem);
    return g_intern_string(name);
}

static void add_once(json_t *list, json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return;
    json_array_append(list, value);
}

static void set_measured(json_t *view, json_t *row, const WlMeasured *series, const WlCase *run)
{
    const WlMeasuredPoint *point = wl_measured_find(series, run);
    if (!point)
        return;
    const char *field = series->field;
    double value = wl_measured_value(point, run);
    wl_row_set_number(row, wl_story_key("measured", field), value);
    wl_row_set_number(row, wl_story_key("error", field), wl_row_number(row, field) / value - 1);
    wl_row_set_text(row, wl_story_key("basis", field), point->fitted ? "fitted" : "predicted");
    wl_row_set_text(row, wl_story_key("credit", field), series->credit);
    g_autoptr(json_t) name = json_string(field);
    add_once(json_object_get(view, "measured"), name);
    add_once(json_object_get(view, "credits"), json_object_get(row, wl_story_key("credit", field)));
}

static void add_case(json_t *view, const WlScenarioPart *part, const WlScenarioCase *one)
{
    g_autoptr(json_t) results = wl_results_from_study(one->study, "run");
    add_once(json_object_get(view, "workloads"), json_object_get(results, "workload"));
    const json_t *varied = json_object_get(results, "varied");
    for (size_t i = 0; i < json_array_size(varied); i++)
        add_once(json_object_get(view, "varied"), json_array_get(varied, i));
    for (guint i = 0; i < one->study->cases->len; i++) {
        json_t *row = wl_document_add_row(view);
        wl_row_set_text(row, "part", part->name);
        wl_row_set_text(row, "case", one->label);
        json_object_update(row, json_array_get(json_object_get(results, "rows"), i));
        for (guint j = 0; j < one->measured->len; j++)
            set_measured(view, row, &g_array_index(one->measured, WlMeasured, j),
                         &g_array_index(one->study->cases, WlCase, i));
    }
}

/* A row's counterpart in the first case agrees with it in whatever that case sweeps. */
static void set_ratios(json_t *view, const WlScenarioPart *part)
{
    const WlScenarioCase *first = part->cases->pdata[0];
    json_t *rows = json_object_get(view, "rows");
    g_autoptr(json_t) base =
        json_pack("{s:O, s:[]}", "varied", json_object_get(view, "varied"), "rows");
    for (guint i = 0; i < first->study->cases->len; i++)
        json_array_append(json_object_get(base, "rows"), json_array_get(rows, i));
    g_autoptr(GPtrArray) keys = wl_results_all_differing(base, NULL, "case");
    wl_rows_set_ratios(rows, keys, "case", first->label, part->ratio, "ratio");
}

static json_t *view_of(const WlScenarioPart *part)
{
    json_t *view = json_pack("{s:[], s:[], s:[], s:[], s:[]}", "rows", "varied", "workloads",
                             "measured", "credits");
    for (guint i = 0; i < part->cases->len; i++)
        add_case(view, part, part->cases->pdata[i]);
    g_autofree char *names = wl_json_join(json_object_get(view, "workloads"), ", ");
    wl_row_set_text(view, "workload", names);
    if (part->ratio)
        set_ratios(view, part);
    return view;
}

static json_t *add_plain_row(json_t *document, json_t *run, const json_t *fields)
{
    static const char *const aspects[] = {"measured", "error", "basis", "credit"};
    json_t *row = wl_document_add_row(document);
    json_object_update(row, run);
    json_object_set(row, "time_mean_us", json_object_get(run, "time_us"));
    for (size_t i = 0; i < json_array_size(fields); i++)
        for (gsize j = 0; j < G_N_ELEMENTS(aspects); j++)
            json_object_del(row,
                            wl_story_key(aspects[j], json_string_value(json_array_get(fields, i))));
    return row;
}

/* A measured rate counts as the time that the operation would take at that rate. */
static void set_comparison(json_t *row, const json_t *run, const char *field)
{
    double predicted = wl_row_number(run, field);
    double measured = wl_row_number(run, wl_story_key("measured", field));
    if (wl_field_find(field, NULL)->unit == WL_UNIT_MEGABYTES_A_SECOND) {
        wl_row_set_number(row, "measured_MBps", measured);
        wl_row_set_number(row, "bandwidth_error", predicted / measured - 1);
        measured = wl_row_number(run, "time_us") * predicted / measured;
        predicted = wl_row_number(run, "time_us");
    }
    wl_row_set_number(row, "time_us", predicted);
    wl_row_set_text(row, "measured_field", field);
    wl_row_set_number(row, "measured_us", measured);
    wl_row_set_number(row, "error", predicted / measured - 1);
}

/* A run has a row for each of its measurements, in which time_us is the figure that was measured.
 */
static void add_rows(json_t *document, json_t *run, const json_t *fields)
{
    gboolean is_measured = FALSE;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const char *field = json_string_value(json_array_get(fields, i));
        const char *basis = wl_row_text(run, wl_story_key("basis", field));
        if (!basis)
            continue;
        is_measured = TRUE;
        json_t *row = add_plain_row(document, run, fields);
        set_comparison(row, run, field);
        json_object_set_new(row, "fitted", json_boolean(strcmp(basis, "fitted") == 0));
        json_object_set(row, "credit", json_object_get(run, wl_story_key("credit", field)));
    }
    if (!is_measured)
        add_plain_row(document, run, fields);
}

static void set_paragraphs(json_t *object, const char *key, const WlConfig *paragraphs)
{
    json_t *list = json_array();
    for (guint i = 0; i < wl_items_count(paragraphs); i++)
        json_array_append_new(list, wl_json_text(wl_items_at(paragraphs, i)->text));
    json_object_set_new(object, key, list);
}

static void warn_if_absent(const WlScenarioPart *part, const json_t *view, const char *key,
                           GPtrArray *warnings)
{
    const json_t *rows = json_object_get(view, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), key);
        if (value && !json_is_null(value))
            return;
    }
    wl_warn(warnings, "%s: none of these runs has a value for %s", part->source->origin, key);
}

static void warn_of_absent_fields(const WlScenarioPart *part, const json_t *view,
                                  GPtrArray *warnings)
{
    for (guint i = 0; i < part->columns->len; i++)
        warn_if_absent(part, view, part->columns->pdata[i], warnings);
    for (guint i = 0; i < part->charts->len; i++)
        for (const char *const *y = g_array_index(part->charts, WlChart, i).y; *y; y++)
            warn_if_absent(part, view, *y, warnings);
    const json_t *measured = json_object_get(view, "measured");
    for (size_t i = 0; i < json_array_size(measured); i++)
        warn_if_absent(part, view, json_string_value(json_array_get(measured, i)), warnings);
    if (part->ratio)
        warn_if_absent(part, view, "ratio", warnings);
}

static void add_part(json_t *document, const WlScenarioPart *part, const json_t *view)
{
    json_t *entry = json_object();
    wl_row_set_text(entry, "name", part->name);
    wl_row_set_text(entry, "heading", part->heading);
    set_paragraphs(entry, "text", part->text);
    set_paragraphs(entry, "after", part->after);
    json_object_set(entry, "workload", json_object_get(view, "workload"));
    json_object_set(entry, "varied", json_object_get(view, "varied"));
    json_array_append_new(json_object_get(document, "parts"), entry);
    const json_t *runs = json_object_get(view, "rows");
    for (size_t i = 0; i < json_array_size(runs); i++)
        add_rows(document, json_array_get(runs, i), json_object_get(view, "measured"));
}

WlStory *wl_story_new(const WlScenario *scenario, gboolean is_shard)
{
    WlStory *story = g_new0(WlStory, 1);
    story->scenario = scenario;
    story->parts = json_array();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    wl_warnings_add_all(warnings, scenario->warnings);
    for (guint i = 0; i < scenario->parts->len; i++) {
        json_array_append_new(story->parts, view_of(scenario->parts->pdata[i]));
        if (!is_shard)
            warn_of_absent_fields(scenario->parts->pdata[i], json_array_get(story->parts, i),
                                  warnings);
    }
    story->document = wl_document_new("run", warnings);
    wl_row_set_text(story->document, "description", scenario->description);
    set_paragraphs(story->document, "text", scenario->text);
    set_paragraphs(story->document, "after", scenario->after);
    json_object_set_new(story->document, "parts", json_array());
    for (guint i = 0; i < scenario->parts->len; i++)
        add_part(story->document, scenario->parts->pdata[i], json_array_get(story->parts, i));
    return story;
}

void wl_story_free(WlStory *story)
{
    json_decref(story->document);
    json_decref(story->parts);
    g_free(story);
}
