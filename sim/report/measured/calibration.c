#include "report/measured/calibration.h"

#include <math.h>

#include "report/measured/point.h"
#include "study/calibrate/draws.h"

static void add_unknown(json_t *document, const WlUnknown *unknown)
{
    g_autofree char *given = wl_calibration_format(unknown->row, unknown->given);
    g_autofree char *value = wl_unknown_text(unknown, unknown->cost);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "setting", unknown->row->key);
    wl_row_set_text(row, "prior", given);
    wl_row_set_text(row, "value", value);
    wl_row_set_number(row, "uncertainty", unknown->spread);
    json_object_set_new(row, "determined",
                        json_boolean(unknown->is_determined || unknown->is_direct));
    wl_row_set_text(row, "how",
                    unknown->is_direct       ? "measured"
                    : unknown->is_determined ? "fitted"
                                             : "fitted, loosely");
}

static void add_switch(json_t *document, const WlSwitchFound *found)
{
    g_autofree char *how = wl_switch_describe(found);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "setting", found->rule->key);
    wl_row_set_text(row, "prior", found->given);
    wl_row_set_text(row, "value", found->value);
    wl_row_set_number(row, "uncertainty", NAN);
    json_object_set_new(row, "determined", json_true());
    wl_row_set_text(row, "how", how);
}

static json_t *describe_point(const WlCalibration *calibration, guint index)
{
    const WlPoint *point = wl_calibration_point(calibration, index);
    json_t *row = json_object();
    wl_row_set_point_inputs(row, point);
    wl_row_set_time(row, "measured_us", point->time);
    wl_row_set_time(row, "time_us", calibration->times[index]);
    wl_row_set_number(row, "error", calibration->times[index] / point->time - 1);
    json_object_set_new(row, "outlier",
                        json_boolean(wl_calibration_is_outlier(calibration, index)));
    return row;
}

json_t *wl_calibration_document(const WlCalibration *calibration)
{
    json_t *document = wl_document_new("calibrate", calibration->warnings);
    wl_row_set_text(document, "base", wl_request_first(calibration->request, WL_OPTION_ON)->text);
    wl_row_set_text(document, "mpi", calibration->system->mpi.model);
    wl_row_set_number(document, "error_before",
                      wl_calibration_error(calibration, calibration->before));
    wl_row_set_number(document, "error", wl_calibration_error(calibration, calibration->times));
    wl_row_set_count(document, "too_costly", calibration->too_costly);
    for (guint j = 0; j < calibration->unknowns->len; j++)
        if (wl_unknown_is_kept(wl_unknown(calibration, j)))
            add_unknown(document, wl_unknown(calibration, j));
    for (guint k = 0; k < calibration->switches->len; k++)
        if (wl_switch_is_kept(wl_switch_found(calibration, k)))
            add_switch(document, wl_switch_found(calibration, k));
    json_t *points = json_array();
    for (guint i = 0; i < calibration->points->len; i++)
        json_array_append_new(points, describe_point(calibration, i));
    json_object_set_new(document, "points", points);
    g_auto(GStrv) advice = wl_calibration_advice(calibration);
    json_object_set_new(document, "undetermined",
                        wl_json_texts((const char *const *)advice, g_strv_length(advice)));
    json_object_set_new(
        document, "notes",
        wl_json_texts((const char *const *)calibration->notes->pdata, calibration->notes->len));
    return document;
}

static void add_outliers(WlSheet *sheet, const json_t *points)
{
    enum { MOST_SHOWN = 8 };
    static const WlColumn columns[] = {
        {"test", "test", WL_CELL_TEXT},
        {"nodes", "nodes", WL_CELL_COUNT},
        {"ppn", "ppn", WL_CELL_COUNT},
        {"bytes", "size", WL_CELL_BYTES},
        {"measured_us", "measured", WL_CELL_MICROSECONDS},
        {"time_us", "fitted", WL_CELL_MICROSECONDS},
        {"error", "error", WL_CELL_ERROR},
    };
    g_autoptr(json_t) outliers = json_array();
    for (gsize i = 0; i < json_array_size(points); i++)
        if (json_is_true(json_object_get(json_array_get(points, i), "outlier")))
            json_array_append(outliers, json_array_get(points, i));
    gsize count = json_array_size(outliers);
    wl_rows_sort(outliers, "error");
    while (json_array_size(outliers) > MOST_SHOWN)
        json_array_remove(outliers, MOST_SHOWN);
    g_autofree char *heading = g_strdup_printf("Outliers, which had little say: %zu%s", count,
                                               count > MOST_SHOWN ? ", and the worst" : "");
    if (count)
        WL_TABLE_ADD(wl_sheet_add_table(sheet, heading, outliers), columns);
}

WlSheet *wl_calibration_sheet(const json_t *document, const char *path)
{
    static const WlColumn columns[] = {
        {"setting", "setting", WL_CELL_TEXT}, {"prior", "was", WL_CELL_TEXT},
        {"value", "now", WL_CELL_TEXT},       {"uncertainty", "+/-", WL_CELL_PERCENT},
        {"how", "how", WL_CELL_TEXT},
    };
    const json_t *points = json_object_get(document, "points");
    const json_t *undetermined = json_object_get(document, "undetermined");
    g_autofree char *title = g_strdup_printf(
        "%s with %s, calibrated", wl_row_text(document, "base"), wl_row_text(document, "mpi"));
    WlSheet *sheet = wl_sheet_new(title);
    wl_sheet_add_answer(sheet, "The median error of %zu fitted points went from %.1f%% to %.1f%%.",
                        json_array_size(points), 100 * wl_row_number(document, "error_before"),
                        100 * wl_row_number(document, "error"));
    WL_TABLE_ADD(wl_sheet_add_table(sheet, NULL, json_object_get(document, "rows")), columns);
    add_outliers(sheet, points);
    if (json_array_size(undetermined))
        wl_sheet_add_heading(sheet, "What the measurements do not determine");
    wl_sheet_add_paragraphs(sheet, undetermined);
    wl_sheet_add_heading(sheet, "Notes");
    wl_sheet_add_paragraphs(sheet, json_object_get(document, "notes"));
    g_autofree char *use =
        path ? g_strdup_printf("The system is in %s. A fit is no proof: `wirelag validate` sets it "
                               "against other runs.",
                               path)
             : g_strdup("Nothing was saved. -o SYSTEM.cfg writes the system.");
    wl_sheet_add_paragraph(sheet, use);
    return sheet;
}
