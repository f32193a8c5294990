#include "report/measured/validation.h"

#include <math.h>

#include "base/median.h"
#include "report/basis.h"

enum { MOST_POINTS_ON_A_TERMINAL = 200 };

/* Of the points from `first` to before `end`; `fitted` is TRUE, FALSE, or -1 for both. */
static json_t *summarise(const WlValidation *validation, guint first, guint end, int fitted)
{
    g_autofree double *errors = g_new(double, end - first + 1);
    g_autofree double *sizes = g_new(double, end - first + 1);
    guint count = 0;
    guint near = 0;
    guint fitted_count = 0;
    for (guint i = first; i < end; i++) {
        const WlPoint *point = &g_array_index(validation->measurements->points, WlPoint, i);
        double ratio = validation->times[i] / point->time;
        if ((point->flags & WL_POINT_SENDS_NOTHING) ||
            (fitted >= 0 && validation->fitted[i] != fitted))
            continue;
        near += ratio >= 0.5 && ratio <= 2;
        fitted_count += validation->fitted[i] ? 1 : 0;
        errors[count] = ratio - 1;
        sizes[count++] = fabs(ratio - 1);
    }
    json_t *summary = json_object();
    wl_row_set_count(summary, "points", count);
    wl_row_set_count(summary, "fitted_points", fitted_count);
    wl_row_set_number(summary, "median_error", wl_median(sizes, count));
    wl_row_set_number(summary, "p90_error", wl_quantile(sizes, count, 0.9));
    wl_row_set_number(summary, "bias", wl_median(errors, count));
    wl_row_set_number(summary, "within_2x", count ? (double)near / count : (double)NAN);
    return summary;
}

static json_t *summarise_series(const WlValidation *validation)
{
    const GArray *points = validation->measurements->points;
    json_t *list = json_array();
    for (guint first = 0, end = 0; first < points->len; first = end) {
        const WlPoint *like = &g_array_index(points, WlPoint, first);
        while (end < points->len && g_array_index(points, WlPoint, end).series == like->series)
            end++;
        json_t *summary = summarise(validation, first, end, -1);
        g_autofree char *name = wl_point_series_name(like);
        wl_row_set_text(summary, "series", name);
        json_array_append_new(list, summary);
    }
    return list;
}

json_t *wl_validation_document(const WlValidation *validation)
{
    const WlMeasurements *measurements = validation->measurements;
    guint count = measurements->points->len;
    json_t *document = wl_document_new("validate", validation->warnings);
    for (guint i = 0; i < count; i++) {
        json_t *row = wl_document_add_row(document);
        wl_row_set_text(row, "system", validation->system_name);
        wl_row_set_point(row, &g_array_index(measurements->points, WlPoint, i),
                         validation->times[i]);
        json_object_set_new(row, "fitted", json_boolean(validation->fitted[i]));
    }
    json_t *summary = summarise(validation, 0, count, -1);
    json_object_set_new(summary, "predicted", summarise(validation, 0, count, FALSE));
    json_object_set_new(summary, "fitted", summarise(validation, 0, count, TRUE));
    wl_row_set_count(summary, "skipped", measurements->skipped);
    wl_row_set_count(summary, "direct_figures", measurements->directs->len);
    json_object_set_new(document, "summary", summary);
    json_object_set_new(document, "series", summarise_series(validation));
    return document;
}

static void add_answer(WlSheet *sheet, const json_t *summary, const char *kind)
{
    const json_t *own = json_object_get(summary, kind);
    double points = wl_row_number(own, "points");
    if (points > 0)
        wl_sheet_add_answer(
            sheet,
            "Over %.0f %s point%s the median error is %.1f%%, the 90th percentile "
            "is %.1f%%, and %.0f%% are within a factor of 2.",
            points, kind, points == 1 ? "" : "s", 100 * wl_row_number(own, "median_error"),
            100 * wl_row_number(own, "p90_error"), 100 * wl_row_number(own, "within_2x"));
}

static void add_advice(WlSheet *sheet, const json_t *summary)
{
    const json_t *predicted = json_object_get(summary, "predicted");
    if (wl_row_number(predicted, "points") == 0 && wl_row_number(summary, "points") > 0)
        wl_sheet_add_answer(sheet, "The system was calibrated on all of them, so this does not "
                                   "show how well it predicts.");
    else if (wl_row_number(predicted, "bias") < -0.2)
        wl_sheet_add_answer(sheet, "The machine is slower than its model: `wirelag diagnose` "
                                   "looks for a fault, and `wirelag calibrate` fits the model.");
}

static void add_points(WlSheet *sheet, const json_t *document)
{
    static const WlColumn columns[] = {
        {"series", "measurement", WL_CELL_TEXT},
        {"bytes", "size", WL_CELL_BYTES},
        {"measured_us", "measured", WL_CELL_MICROSECONDS},
        {"time_us", "predicted", WL_CELL_MICROSECONDS},
        {"error", "error", WL_CELL_ERROR},
        {"measured_MBps", "measured rate", WL_CELL_MEGABYTES_A_SECOND},
        {"bandwidth_MBps", "predicted rate", WL_CELL_MEGABYTES_A_SECOND},
        {"runs", "runs", WL_CELL_COUNT},
        {"spread", "spread", WL_CELL_PERCENT},
        {"basis", "point", WL_CELL_TEXT},
        {"flag", "flag", WL_CELL_TEXT},
    };
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(document, "rows"));
    gboolean repeats = wl_rows_reach(rows, "spread");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        wl_row_set_text(row, "basis",
                        json_is_true(json_object_get(row, "fitted")) ? "fitted" : "predicted");
        if (repeats)
            json_object_set(row, "runs", json_object_get(row, "repeats"));
    }
    gboolean are_many = json_array_size(rows) > MOST_POINTS_ON_A_TERMINAL;
    if (are_many)
        wl_sheet_add_paragraph(sheet, "`--csv`, `--json` and `-o DIR` give every point.");
    wl_sheet_keep_to_page(sheet, are_many);
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "Each point", rows), columns);
    wl_sheet_keep_to_page(sheet, FALSE);
}

static void add_notes(WlSheet *sheet, const WlValidation *validation, const json_t *summary)
{
    const WlMeasurements *measurements = validation->measurements;
    g_autoptr(GString) notes = g_string_new("An error is predicted over measured time, less 1.");
    if (wl_row_number(summary, "points") < measurements->points->len)
        g_string_append(notes, " Collectives that send nothing are in no summary.");
    if (measurements->skipped)
        g_string_append_printf(notes, " Rows left out, as the warnings say: %u.",
                               measurements->skipped);
    if (measurements->directs->len)
        g_string_append_printf(notes,
                               " Figures that are no benchmark's time, and only for calibrate: %u.",
                               measurements->directs->len);
    wl_sheet_add_paragraph(sheet, notes->str);
}

WlSheet *wl_validation_sheet(const WlValidation *validation, const json_t *document)
{
    static const WlColumn columns[] = {
        {"series", "measurement", WL_CELL_TEXT},
        {"points", "points", WL_CELL_COUNT},
        {"fitted_points", "fitted", WL_CELL_COUNT},
        {"median_error", "median error", WL_CELL_PERCENT},
        {"p90_error", "90th percentile", WL_CELL_PERCENT},
        {"bias", "bias", WL_CELL_ERROR},
    };
    const json_t *summary = json_object_get(document, "summary");
    json_t *series = json_object_get(document, "series");
    g_autofree char *title =
        g_strconcat("Measured against predicted on ", validation->system_name, NULL);
    WlSheet *sheet = wl_sheet_new(title);
    add_answer(sheet, summary, "predicted");
    add_answer(sheet, summary, "fitted");
    add_advice(sheet, summary);
    if (json_array_size(series) > 1)
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "Each measurement", series), columns);
    add_points(sheet, document);
    add_notes(sheet, validation, summary);
    wl_sheet_rest_on_settings(sheet, validation->system_name, validation->system);
    return sheet;
}
