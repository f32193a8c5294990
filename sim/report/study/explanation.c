#include "report/study/explanation.h"

#include <math.h>
#include <string.h>

#include "report/answer.h"
#include "report/plot/waterfall.h"
#include "report/study/choices.h"
#include "report/study/results.h"

enum { BAR_WIDTH = 32 };

static const WlBarPart KINDS[WL_SPENT_KINDS + 1] = {
    [WL_SPENT_COMPUTING] = {"compute", WL_COMPUTE_COLOUR},
    [WL_SPENT_IN_SOFTWARE] = {"overhead", WL_OVERHEAD_COLOUR},
    [WL_SPENT_IN_FLIGHT] = {"latency", WL_WAIT_COLOUR},
    [WL_SPENT_TRANSFERRING] = {"transfer", 0x009e73},
    [WL_SPENT_QUEUEING] = {"queueing", 0xcc79a7},
    [WL_SPENT_WAITING] = {"waiting", WL_STOLEN_COLOUR},
};

const char *wl_spent_name(WlSpent kind)
{
    return KINDS[kind].name;
}

json_t *wl_explanation_stages(const WlExplanation *explanation)
{
    json_t *stages = json_array();
    for (guint i = 0; i < explanation->stages->len; i++) {
        const WlExplainedStage *stage = &g_array_index(explanation->stages, WlExplainedStage, i);
        json_t *entry = json_object();
        wl_row_set_text(entry, "name", stage->name);
        wl_row_set_time(entry, "time_us", stage->time);
        wl_row_set_text(entry, "kind", KINDS[stage->kind].name);
        wl_row_set_number(entry, "count", stage->count);
        json_array_append_new(stages, entry);
    }
    return stages;
}

static void set_explanation(json_t *row, const WlExplanation *explanation)
{
    json_object_set(row, "time_mean_us", json_object_get(row, "time_us"));
    wl_row_set_time(row, "time_us", explanation->time);
    wl_row_set_text(row, "explains", explanation->follows_slowest ? "time_max_us" : "time_mean_us");
    json_object_set_new(row, "stages", wl_explanation_stages(explanation));
    wl_row_set_text(row, "bottleneck", explanation->bottleneck);
    wl_row_set_number(row, "bottleneck_MBps",
                      explanation->bottleneck ? explanation->bottleneck_rate / 1e6 : (double)NAN);
    wl_row_set_number(row, "L_ns", explanation->effective.L / WL_NANOSECOND);
    wl_row_set_number(row, "o_ns", explanation->effective.o / WL_NANOSECOND);
    wl_row_set_number(row, "g_ns", explanation->effective.g / WL_NANOSECOND);
    wl_row_set_number(row, "G_ns_per_byte", explanation->effective.G / WL_NANOSECOND);
}

json_t *wl_explanation_document(const WlStudy *study, const GPtrArray *explanations)
{
    json_t *document = wl_results_from_study(study, "explain");
    for (guint i = 0; i < explanations->len; i++)
        set_explanation(json_array_get(json_object_get(document, "rows"), i),
                        explanations->pdata[i]);
    return document;
}

static char *title_of(const json_t *document, const json_t *row)
{
    g_autoptr(GPtrArray) keys = wl_results_inputs_and_size(document, "system", NULL);
    g_autofree char *label = wl_results_label(row, keys);
    g_autofree char *time = wl_row_format(row, "time_us", WL_CELL_MICROSECONDS);
    return g_strconcat(label, ": ", time, NULL);
}

static const char *figure_name(const json_t *rows, size_t index)
{
    g_autofree char *name = g_strdup_printf("waterfall_%zu", index + 1);
    return json_array_size(rows) > 1 ? g_intern_string(name) : "waterfall";
}

/* From and to are shares of the whole. A stage too short for a character of its own is a |. */
static char *draw_bar(double from, double to)
{
    int first = MIN(BAR_WIDTH - 1, (int)lround(from * BAR_WIDTH));
    int end = (int)lround(to * BAR_WIDTH);
    GString *bar = g_string_new(NULL);
    for (int i = 0; i < MAX(end, first + 1); i++)
        g_string_append_c(bar, i < first ? ' ' : (to - from) * BAR_WIDTH >= 0.5 ? '#' : '|');
    return g_string_free(bar, FALSE);
}

static void add_stages(WlSheet *sheet, const char *title, const json_t *row)
{
    static const WlColumn columns[] = {{"name", "stage", WL_CELL_TEXT},
                                       {"time_us", "time", WL_CELL_MICROSECONDS},
                                       {"share", "share", WL_CELL_PERCENT},
                                       {"passes", "count", WL_CELL_DECIMAL},
                                       {"bar", "", WL_CELL_DRAWING}};
    g_autoptr(json_t) stages = json_deep_copy(json_object_get(row, "stages"));
    double before = 0;
    for (size_t i = 0; i < json_array_size(stages); i++) {
        json_t *stage = json_array_get(stages, i);
        double share = wl_row_number(stage, "time_us") / wl_row_number(row, "time_us");
        g_autofree char *bar = draw_bar(before, before + share);
        g_autofree char *passes =
            wl_quantity_format(wl_row_number(stage, "count"), WL_QUANTITY_NUMBER);
        wl_row_set_number(stage, "share", share);
        wl_row_set_text(stage, "passes", passes);
        wl_row_set_text(stage, "bar", bar);
        before += share;
    }
    WL_TABLE_ADD(wl_sheet_add_table(sheet, title, stages), columns);
}

static void add_notes(WlSheet *sheet, const json_t *row)
{
    if (g_strcmp0(wl_row_text(row, "explains"), "time_max_us") == 0) {
        g_autofree char *mean = wl_row_format(row, "time_mean_us", WL_CELL_MICROSECONDS);
        wl_sheet_add_line(
            sheet, "This is the critical path to the slowest rank. The mean rank takes %s.", mean);
    }
    if (json_is_true(json_object_get(row, "random"))) {
        g_autofree char *count = wl_row_format(row, "iterations", WL_CELL_COUNT);
        wl_sheet_add_line(sheet, "The stages are means over %s iterations.", count);
    }
    g_autofree char *rate = wl_row_format(row, "bottleneck_MBps", WL_CELL_MEGABYTES_A_SECOND);
    if (wl_row_text(row, "bottleneck"))
        wl_sheet_add_line(sheet, "The slowest resource on the path, at %s: %s.", rate,
                          wl_row_text(row, "bottleneck"));
    double gap = wl_row_number(row, "G_ns_per_byte");
    g_autofree char *stream =
        wl_quantity_format(gap > 0 ? 1e9 / gap : (double)INFINITY, WL_QUANTITY_RATE);
    wl_sheet_add_line(
        sheet, "Idle and spinning, %s: L = %.0f ns, o = %.0f ns, g = %.0f ns, G = %.3g ns/B (%s).",
        wl_row_number(row, "nodes") > 1 ? "between nodes" : "inside a node",
        wl_row_number(row, "L_ns"), wl_row_number(row, "o_ns"), wl_row_number(row, "g_ns"), gap,
        stream);
}

WlSheet *wl_explanation_sheet(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autofree char *heading = wl_results_heading(document);
    WlSheet *sheet = wl_sheet_new(heading);
    wl_sheet_answer_explanation(sheet, document);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *title = title_of(document, json_array_get(rows, i));
        wl_sheet_place_figure(sheet, figure_name(rows, i));
        add_stages(sheet, title, json_array_get(rows, i));
        add_notes(sheet, json_array_get(rows, i));
    }
    wl_sheet_add_choices(sheet, document);
    return sheet;
}

static WlWaterfallStep step_of(const json_t *stage)
{
    guint kind = 0;
    while (strcmp(KINDS[kind].name, wl_row_text(stage, "kind")) != 0)
        kind++;
    return (WlWaterfallStep){wl_row_text(stage, "name"), kind,
                             wl_row_number(stage, "time_us") * WL_MICROSECOND};
}

GArray *wl_explanation_figures(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autofree char *subtitle = wl_results_heading(document);
    GArray *figures = wl_figures_new();
    for (size_t i = 0; i < MIN(json_array_size(rows), WL_MOST_WATERFALLS); i++) {
        const json_t *stages = json_object_get(json_array_get(rows, i), "stages");
        g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(WlWaterfallStep));
        for (size_t j = 0; j < json_array_size(stages); j++)
            g_array_append_vals(steps, (WlWaterfallStep[]){step_of(json_array_get(stages, j))}, 1);
        g_autofree char *title = title_of(document, json_array_get(rows, i));
        WlFigure figure = {figure_name(rows, i), g_intern_string(title),
                           wl_waterfall_draw(steps, KINDS, title, subtitle)};
        g_array_append_val(figures, figure);
    }
    return figures;
}
