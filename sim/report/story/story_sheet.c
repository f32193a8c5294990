#include <string.h>

#include "report/answer.h"
#include "report/basis.h"
#include "report/labels.h"
#include "report/story/story.h"
#include "report/study/columns.h"
#include "report/study/comparison.h"
#include "report/study/fabric.h"
#include "report/study/summary.h"
#include "study/scenario/values.h"

/* Adds the column if it is not there. */
static guint place_of(GArray *columns, const char *key)
{
    for (guint i = 0; i < columns->len; i++)
        if (strcmp(g_array_index(columns, WlColumn, i).key, key) == 0)
            return i;
    wl_columns_add(columns, key);
    return columns->len - 1;
}

static GArray *choose_columns(const WlScenarioPart *part, const json_t *view, const GPtrArray *keys)
{
    const json_t *rows = json_object_get(view, "rows");
    const json_t *measured = json_object_get(view, "measured");
    GArray *columns = wl_columns_new();
    for (guint i = 0; i < part->columns->len; i++)
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)keys, part->columns->pdata[i],
                                              g_str_equal, NULL))
            wl_columns_add(columns, part->columns->pdata[i]);
    if (!part->columns->len && !part->side_by_side) {
        wl_columns_add_times(columns, rows);
        wl_columns_add_figures(columns, rows);
    } else if (!part->columns->len && !part->ratio && !json_array_size(measured)) {
        wl_columns_add(columns, "time_us");
    }
    if (part->ratio && !g_ptr_array_find_with_equal_func(part->columns, "ratio", g_str_equal, NULL))
        g_array_insert_vals(columns, place_of(columns, part->ratio) + 1,
                            (WlColumn[]){wl_column_of("ratio")}, 1);
    for (size_t i = 0; i < json_array_size(measured); i++) {
        const char *field = json_string_value(json_array_get(measured, i));
        const WlColumn beside[] = {
            {wl_story_key("measured", field), "measured", wl_column_of(field).style},
            {wl_story_key("error", field), "error", WL_CELL_ERROR},
            {wl_story_key("basis", field), "", WL_CELL_TEXT},
        };
        g_array_insert_vals(columns, place_of(columns, field) + 1, beside, G_N_ELEMENTS(beside));
    }
    return columns;
}

/* Side by side, there is room only for each basis's first letter. */
static json_t *abbreviate(const json_t *view)
{
    json_t *rows = json_deep_copy(json_object_get(view, "rows"));
    const json_t *measured = json_object_get(view, "measured");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t j = 0; j < json_array_size(measured); j++) {
            const char *key = wl_story_key("basis", json_string_value(json_array_get(measured, j)));
            const char *basis = wl_row_text(json_array_get(rows, i), key);
            if (basis)
                json_object_set_new(json_array_get(rows, i), key, json_stringn(basis, 1));
        }
    }
    return rows;
}

static void add_table(WlSheet *sheet, const WlScenarioPart *part, const json_t *view)
{
    g_autoptr(GPtrArray) keys = wl_results_all_differing(view, "system", part->side_by_side);
    g_autoptr(GArray) columns = choose_columns(part, view, keys);
    g_autoptr(json_t) abbreviated = part->side_by_side ? abbreviate(view) : NULL;
    if (abbreviated)
        wl_sheet_add_side_by_side(sheet, abbreviated, keys, part->side_by_side, columns);
    else
        wl_table_add_columns(
            wl_sheet_add_keyed_table(sheet, NULL, json_object_get(view, "rows"), keys), columns);
    if (abbreviated && columns->len == 1 && !part->ratio)
        wl_sheet_add_line(sheet, "Each cell is the %s.",
                          g_array_index(columns, WlColumn, 0).heading);
    g_autofree char *note = wl_columns_explain_large(columns, json_object_get(view, "rows"));
    if (note)
        wl_sheet_add_line(sheet, "%s", note);
}

static void add_notes(WlSheet *sheet, const WlScenarioPart *part, const json_t *view)
{
    g_autofree char *shared = wl_results_subtitle(view);
    wl_sheet_add_line(sheet, "Simulated: %s.", shared);
    if (part->ratio)
        wl_sheet_add_line(sheet, "Ratios are of %s, to that of \"%s\".",
                          wl_column_of(part->ratio).heading,
                          ((WlScenarioCase *)part->cases->pdata[0])->label);
    const json_t *credits = json_object_get(view, "credits");
    for (size_t i = 0; i < json_array_size(credits); i++) {
        const char *credit = json_string_value(json_array_get(credits, i));
        wl_sheet_add_line(sheet, "Measured: %s%s", credit,
                          g_str_has_suffix(credit, ".") ? "" : ".");
    }
    if (json_array_size(credits) && part->side_by_side)
        wl_sheet_add_line(
            sheet, "f marks a point that the model was fitted to, and p one that it predicts.");
}

void wl_story_open_part(WlSheet *sheet, const WlStory *story, guint place)
{
    const WlScenarioPart *part = story->scenario->parts->pdata[place];
    if (part->name)
        wl_sheet_add_heading(sheet, part->heading ? part->heading : part->name);
    wl_sheet_add_written(sheet, part->text);
}

void wl_story_finish_part(WlSheet *sheet, const WlStory *story, guint place)
{
    const WlScenarioPart *part = story->scenario->parts->pdata[place];
    const json_t *view = json_array_get(story->parts, place);
    for (guint i = 0; i < part->charts->len; i++)
        wl_sheet_place_figure(sheet, wl_story_figure_name(part, i));
    add_table(sheet, part, view);
    add_notes(sheet, part, view);
    wl_summary_add_details(sheet, view);
    wl_sheet_add_written(sheet, part->after);
    wl_part_add_fabric(part, sheet, NULL);
}

void wl_story_add_basis(WlSheet *sheet, const WlStory *story)
{
    for (guint i = 0; i < story->scenario->parts->len; i++) {
        const WlScenarioPart *part = story->scenario->parts->pdata[i];
        for (guint j = 0; j < part->cases->len; j++)
            wl_sheet_rest_on_study(sheet, ((WlScenarioCase *)part->cases->pdata[j])->study);
    }
}

/* The author's conclusion, unless options may have made it untrue. */
static void add_answer(WlSheet *sheet, const WlStory *story)
{
    enum { MOST_PARTS = 3 };
    const WlScenario *scenario = story->scenario;
    const char *conclusion =
        scenario->after && !scenario->is_changed ? wl_items_at(scenario->after, 0)->text : " ";
    wl_sheet_keep_to_page(sheet, TRUE);
    if (*conclusion != ' ')
        wl_sheet_add_answer(sheet, "%.*s", (int)strcspn(conclusion, "\n"), conclusion);
    for (guint i = 0; *conclusion == ' ' && i < MIN(scenario->parts->len, MOST_PARTS); i++) {
        const WlScenarioPart *part = scenario->parts->pdata[i];
        wl_sheet_answer_study(sheet, json_array_get(story->parts, i),
                              part->heading ? part->heading : part->name);
    }
    wl_sheet_keep_to_page(sheet, FALSE);
    wl_sheet_answer_errors(sheet, json_object_get(story->document, "rows"));
}

static void add_stand_ins(WlSheet *sheet, const json_t *rows)
{
    g_autoptr(json_t) told = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *choices = json_object_get(json_array_get(rows, i), "choices");
        for (size_t j = 0; j < json_array_size(choices); j++) {
            const char *text = wl_row_text(json_array_get(choices, j), "stand_in");
            g_autofree char *line =
                g_strconcat(wl_row_text(json_array_get(rows, i), "mpi"), ", ",
                            wl_row_text(json_array_get(choices, j), "subject"), ": ", text, NULL);
            if (!text || json_object_get(told, line))
                continue;
            if (!json_object_size(told))
                wl_sheet_add_heading(sheet, "Stand-ins for what is not published");
            json_object_set_new(told, line, json_true());
            wl_sheet_add_line(sheet, "%s.", line);
        }
    }
}

WlSheet *wl_story_sheet(const WlStory *story)
{
    const WlScenario *scenario = story->scenario;
    WlSheet *sheet =
        wl_sheet_new(scenario->description ? scenario->description : scenario->root->file);
    if (scenario->is_changed)
        wl_sheet_add_line(sheet, "Options have changed this scenario, so its text may not describe "
                                 "these figures.");
    wl_sheet_add_written(sheet, scenario->text);
    for (guint i = 0; i < scenario->parts->len; i++) {
        wl_story_open_part(sheet, story, i);
        wl_story_finish_part(sheet, story, i);
    }
    if (scenario->after && wl_config_member(scenario->root, "parts"))
        wl_sheet_add_heading(sheet, "In the end");
    wl_sheet_add_written(sheet, scenario->after);
    add_stand_ins(sheet, json_object_get(story->document, "rows"));
    add_answer(sheet, story);
    wl_story_add_basis(sheet, story);
    return sheet;
}
