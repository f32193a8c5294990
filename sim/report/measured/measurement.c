#include "report/measured/measurement.h"

#include <math.h>
#include <string.h>

#include "base/median.h"
#include "base/warnings.h"
#include "report/sheet.h"

#define UNSTEADY_SPREAD 0.15
#define BUSY_SHARE 0.05
enum { SMALL = 8, CACHED = 256 << 10, UNCACHED = 64 << 20 };

static const WlColumn FIGURES[] = {
    {"latency_us", "latency", WL_CELL_MICROSECONDS},
    {"bandwidth_MBps", "peak bandwidth", WL_CELL_MEGABYTES_A_SECOND},
    {"send_overhead_us", "send overhead", WL_CELL_MICROSECONDS},
    {"receive_overhead_us", "receive overhead", WL_CELL_MICROSECONDS},
    {"gap_us", "gap", WL_CELL_MICROSECONDS},
    {"eager_limit_bytes", "eager limit", WL_CELL_BYTES},
};

static const WlColumn CORE_FIGURES[] = {
    {"cached_copy_MBps", "copy of 256 KiB", WL_CELL_MEGABYTES_A_SECOND},
    {"copy_MBps", "of 64 MiB", WL_CELL_MEGABYTES_A_SECOND},
    {"cached_reduce_MBps", "sum of 256 KiB", WL_CELL_MEGABYTES_A_SECOND},
    {"reduce_MBps", "of 64 MiB", WL_CELL_MEGABYTES_A_SECOND},
    {"noise_period_us", "interrupted every", WL_CELL_MICROSECONDS},
    {"noise_duration_us", "for", WL_CELL_MICROSECONDS},
};

static void add_pair(json_t *document, const WlMeasurements *measurements, guint32 nodes)
{
    double latency = NAN;
    double peak = NAN;
    for (guint i = 0; i < measurements->points->len; i++) {
        const WlPoint *point = &g_array_index(measurements->points, WlPoint, i);
        if (point->nodes == nodes && point->bytes == SMALL &&
            strcmp(point->benchmark, "latency") == 0)
            latency = point->time;
        if (point->nodes == nodes && point->counted_bytes > 0)
            peak = fmax(peak, point->counted_bytes / wl_microseconds(point->time));
    }
    if (isnan(latency))
        return;
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "where", nodes == 1 ? "inside a node" : "between nodes");
    wl_row_set_count(row, "nodes", nodes);
    wl_row_set_time(row, "latency_us", latency);
    wl_row_set_number(row, "bandwidth_MBps", peak);
    wl_row_set_time(row, "send_overhead_us",
                    wl_measurements_direct(measurements, WL_DIRECT_SEND_OVERHEAD, nodes, SMALL));
    wl_row_set_time(row, "receive_overhead_us",
                    wl_measurements_direct(measurements, WL_DIRECT_RECEIVE_OVERHEAD, nodes, SMALL));
    wl_row_set_time(row, "gap_us",
                    wl_measurements_direct(measurements, WL_DIRECT_GAP, nodes, SMALL));
    double limit = wl_measurements_direct(measurements, WL_DIRECT_EAGER_LIMIT, nodes, 0);
    json_object_set_new(row, "eager_limit_bytes",
                        isnan(limit) ? json_null() : json_integer((json_int_t)limit));
}

static json_t *describe_core(const WlMeasurements *measurements)
{
    json_t *core = json_object();
    for (guint i = 0; i < 4; i++)
        wl_row_set_number(core, CORE_FIGURES[i].key,
                          wl_measurements_direct(
                              measurements, i < 2 ? WL_DIRECT_COPY_RATE : WL_DIRECT_REDUCE_RATE, 0,
                              i % 2 ? UNCACHED : CACHED) /
                              1e6);
    wl_row_set_time(core, "noise_period_us",
                    wl_measurements_direct(measurements, WL_DIRECT_NOISE_PERIOD, 0, 0));
    wl_row_set_time(core, "noise_duration_us",
                    wl_measurements_direct(measurements, WL_DIRECT_NOISE_DURATION, 0, 0));
    return core;
}

static void warn_of_disturbance(const WlMeasurements *measurements, const json_t *core,
                                GPtrArray *warnings)
{
    const GArray *points = measurements->points;
    g_autofree double *spreads = g_new(double, points->len + 1);
    for (guint i = 0; i < points->len; i++)
        spreads[i] = g_array_index(points, WlPoint, i).spread;
    double spread = wl_median(spreads, points->len);
    double lost = wl_row_number(core, "noise_duration_us") / wl_row_number(core, "noise_period_us");
    if (lost > BUSY_SHARE)
        wl_warn(warnings,
                "other work took %.0f%% of a core's time; unless jobs run so too, measure again on "
                "quiet nodes, with each rank bound to a core",
                100 * lost);
    else if (spread > UNSTEADY_SPREAD)
        wl_warn(warnings,
                "the figures changed by about %.0f%% from round to round; measure again on quiet "
                "nodes, with each rank bound to a core",
                100 * spread);
}

json_t *wl_measurement_document(const WlMeasurements *measurements, const char *path)
{
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    json_t *core = describe_core(measurements);
    warn_of_disturbance(measurements, core, warnings);
    json_t *document = wl_document_new("measure", warnings);
    add_pair(document, measurements, 1);
    add_pair(document, measurements, 2);
    json_object_set_new(document, "core", core);
    wl_row_set_text(document, "file", path);
    return document;
}

char *wl_measurement_text(const json_t *document)
{
    static const WlColumn where[] = {{"where", "pair", WL_CELL_TEXT}};
    json_t *rows = json_object_get(document, "rows");
    g_autoptr(json_t) cores = json_pack("[O]", json_object_get(document, "core"));
    g_autofree char *title = g_strconcat("Measured into ", wl_row_text(document, "file"), NULL);
    g_autoptr(WlSheet) sheet = wl_sheet_new(title);
    WlTable *table = wl_sheet_add_table(sheet, NULL, rows);
    WL_TABLE_ADD(table, where);
    WL_TABLE_ADD(table, FIGURES);
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "One core", cores), CORE_FIGURES);
    if (json_array_size(rows) == 1)
        wl_sheet_add_paragraph(
            sheet, wl_row_number(json_array_get(rows, 0), "nodes") == 1
                       ? "All ranks were on one node, so this says nothing of a network."
                       : "Rank 0 had its node to itself, so this says nothing of shared memory.");
    wl_sheet_add_paragraph(sheet,
                           "Give the file to `wirelag calibrate`, `validate` or `diagnose`.");
    return wl_sheet_text(sheet);
}
