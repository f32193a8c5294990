#include "report/study/columns.h"

#include <math.h>

#define NOTICEABLE 0.01 /* as a share of the mean time */

GArray *wl_columns_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(WlColumn));
}

void wl_columns_add(GArray *columns, const char *key)
{
    WlColumn column = wl_column_of(key);
    g_array_append_val(columns, column);
}

static void add_if_reached(GArray *columns, const json_t *rows, const char *key)
{
    if (wl_rows_reach(rows, key))
        wl_columns_add(columns, key);
}

static void add_if_apart(GArray *columns, const json_t *rows, const char *low, const char *high)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double mean = wl_row_number(row, "time_us");
        if (fmax(fabs(wl_row_number(row, low) - mean), fabs(wl_row_number(row, high) - mean)) >
            NOTICEABLE * mean) {
            wl_columns_add(columns, low);
            wl_columns_add(columns, high);
            return;
        }
    }
}

static gboolean is_any_uncertain(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (wl_row_number(json_array_get(rows, i), "ci_high_us") >
            wl_row_number(json_array_get(rows, i), "time_us"))
            return TRUE;
    return FALSE;
}

void wl_columns_add_times(GArray *columns, const json_t *rows)
{
    wl_columns_add(columns, "time_us");
    if (!wl_row_text(json_array_get(rows, 0), "benchmark"))
        g_array_index(columns, WlColumn, columns->len - 1).heading = "run time";
    if (is_any_uncertain(rows))
        g_array_append_vals(columns, &(WlColumn){"ci_high_us", "95% CI", WL_CELL_MARGIN}, 1);
    add_if_apart(columns, rows, "time_min_us", "time_max_us");
    add_if_apart(columns, rows, "p50_us", "p99_us");
    add_if_reached(columns, rows, "slowdown");
}

/* Whether every replay's bandwidth counts messages from the same size. */
static gboolean share_large_size(const json_t *rows)
{
    const json_t *first = json_object_get(json_array_get(rows, 0), "bandwidth_from_bytes");
    for (size_t i = 1; first && i < json_array_size(rows); i++)
        if (!json_equal(first, json_object_get(json_array_get(rows, i), "bandwidth_from_bytes")))
            return FALSE;
    return TRUE;
}

static const char LARGE_HEADING[] = "large msgs";

char *wl_columns_explain_large(const GArray *columns, const json_t *rows)
{
    for (guint i = 0; i < columns->len; i++) {
        if (g_array_index(columns, WlColumn, i).heading != LARGE_HEADING)
            continue;
        g_autofree char *size =
            wl_row_format(json_array_get(rows, 0), "bandwidth_from_bytes", WL_CELL_BYTES);
        return g_strdup_printf("Large msgs is one message's bandwidth, not the job's, and counts "
                               "only those of %s or more.",
                               share_large_size(rows) ? size : "the size beside it");
    }
    return NULL;
}

/* A replay's bandwidth is that of its large messages alone. */
static void add_bandwidth(GArray *columns, const json_t *rows)
{
    wl_columns_add(columns, "bandwidth_MBps");
    if (json_object_get(json_array_get(rows, 0), "bandwidth_from_bytes"))
        g_array_index(columns, WlColumn, columns->len - 1).heading = LARGE_HEADING;
    if (!share_large_size(rows))
        g_array_append_vals(columns, &(WlColumn){"bandwidth_from_bytes", "from", WL_CELL_BYTES}, 1);
}

void wl_columns_add_figures(GArray *columns, const json_t *rows)
{
    static const char *const keys[] = {"recorded_time_us",   "sharing_slowdown", "message_p50_us",
                                       "message_p99_us",     "pure_us",          "overlap",
                                       "useful_work",        "messages_per_s",   "bandwidth_MBps",
                                       "imb_messages_per_s", "imb_MBps",         "imb_MiBps",
                                       "algbw_GBps",         "busbw_GBps",       "usec_per_iter",
                                       "verbs_Mbitps"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (strcmp(keys[i], "bandwidth_MBps") == 0 && wl_rows_reach(rows, keys[i]))
            add_bandwidth(columns, rows);
        else
            add_if_reached(columns, rows, keys[i]);
    }
}

static void add_bucket(GArray *columns, const json_t *rows, const char *whole, const char *usual,
                       const char *rest)
{
    gboolean is_split = wl_rows_reach(rows, rest);
    add_if_reached(columns, rows, is_split ? usual : whole);
    add_if_reached(columns, rows, rest);
}

void wl_columns_add_cpu(GArray *columns, const json_t *rows)
{
    add_if_reached(columns, rows, "compute_us");
    add_bucket(columns, rows, "cpu_overhead_us", "cpu_user_us", "cpu_kernel_us");
    add_bucket(columns, rows, "cpu_wait_us", "cpu_spinning_us", "cpu_asleep_us");
    add_if_reached(columns, rows, "cpu_stolen_us");
}

void wl_table_add_columns(WlTable *table, const GArray *columns)
{
    wl_table_add(table, (const WlColumn *)(void *)columns->data, columns->len);
}
