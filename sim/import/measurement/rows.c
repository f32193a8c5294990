/* Gathers a table's rows, and keeps them once its job is known. */
#include <math.h>

#include "import/measurement/reading.h"
#include "workload/benchmark.h"

#define LONGEST_TIME (1e4 * (double)WL_SECOND)

void wl_rows_begin(WlReading *reading, WlPoint like, WlRankLayout layout, WlJobFacts launch)
{
    wl_rows_end(reading);
    const char **texts[] = {&like.benchmark, &like.test,      &like.suite,   &like.library,
                            &like.memory,    &like.algorithm, &like.mapping, &like.load};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_intern_string(*texts[i]);
    like.file = g_intern_string(reading->path);
    like.repeats = 1;
    reading->table = (WlRowTable){like, layout, .launch = launch, .rows = reading->table.rows};
}

static gboolean is_wanted(const WlReading *reading)
{
    const WlPoint *like = &reading->table.like;
    return !reading->wanted ||
           (like->benchmark &&
            g_strv_contains((const char *const *)reading->wanted, like->benchmark));
}

static void keep_rows(WlReading *reading)
{
    const WlRowTable *table = &reading->table;
    WlBenchmark benchmark = {0};
    wl_benchmark_find(table->like.benchmark, &benchmark, NULL);
    for (guint i = 0; i < table->rows->len; i++) {
        const WlPoint *row = &g_array_index(table->rows, WlPoint, i);
        WlPoint sample = table->like;
        sample.bytes = row->bytes;
        sample.time = row->time;
        sample.counted_bytes = row->counted_bytes;
        sample.rounding = row->rounding;
        sample.line = row->line;
        if (benchmark.shape == WL_ONE_COLLECTIVE && benchmark.collective == WL_BARRIER)
            sample.bytes = 0;
        else if (benchmark.shape == WL_ONE_COLLECTIVE && !sample.bytes)
            sample.flags |= WL_POINT_SENDS_NOTHING;
        g_array_append_val(reading->into->samples, sample);
    }
}

void wl_rows_end(WlReading *reading)
{
    WlRowTable *table = &reading->table;
    guint rows = table->rows->len;
    if (rows && is_wanted(reading) && !reading->failure) {
        guint32 line = g_array_index(table->rows, WlPoint, 0).line;
        const char *test = table->like.test ? table->like.test : "a table";
        if (!table->like.benchmark)
            wl_reading_omit(reading, line, rows, "of %.80s, which wirelag does not simulate", test);
        else if (wl_job_settle(reading))
            keep_rows(reading);
    }
    g_array_set_size(table->rows, 0);
}

static void add_row(WlReading *reading, double bytes, double time, double messages, double rounding)
{
    gboolean has_size = bytes >= 0 && bytes <= (double)WL_BYTES_LIMIT && bytes == floor(bytes);
    if (has_size && time >= 1 && time < LONGEST_TIME) {
        WlPoint row = {.bytes = (WlBytes)bytes,
                       .time = time,
                       .counted_bytes = bytes * messages,
                       .rounding = rounding,
                       .line = reading->number};
        g_array_append_val(reading->table.rows, row);
    } else if (is_wanted(reading)) {
        wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
    }
}

void wl_rows_add_time(WlReading *reading, double bytes, double microseconds, double rounding)
{
    add_row(reading, bytes, microseconds * (double)WL_MICROSECOND, 0, rounding);
}

void wl_rows_add_rate(WlReading *reading, double bytes, double rate, double messages,
                      double rounding)
{
    wl_rows_add_message_rate(reading, bytes, rate / bytes, messages, rounding);
}

void wl_rows_add_message_rate(WlReading *reading, double bytes, double rate, double messages,
                              double rounding)
{
    add_row(reading, bytes, messages * (double)WL_SECOND / rate, messages, rounding);
}

void wl_point_leave_out(WlPoint *point, const char *variant)
{
    if (!point->benchmark)
        return;
    g_autofree char *test = g_strjoin(" ", point->test, variant, NULL);
    point->benchmark = NULL;
    point->test = g_intern_string(test);
}

void wl_point_add_setting(WlPoint *point, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *setting = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *all =
        point->settings ? g_strconcat(point->settings, "\n", setting, NULL) : g_strdup(setting);
    point->settings = g_intern_string(all);
}

void wl_point_set_window(WlPoint *point, double number)
{
    guint32 window = wl_number_count(number);
    if (window && window != WL_USUAL_WINDOW)
        wl_point_add_setting(point, "bench.window=%u", window);
}

void wl_reading_add_direct(WlReading *reading, WlDirectKind kind, guint32 nodes, double bytes,
                           double value)
{
    if (value >= 0 && isfinite(value) && bytes >= 0 && bytes <= (double)WL_BYTES_LIMIT) {
        WlDirect direct = {
            kind, nodes, (WlBytes)bytes, value, g_intern_string(reading->path), reading->number};
        g_array_append_val(reading->into->directs, direct);
    }
}
