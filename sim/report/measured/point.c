#include "report/measured/point.h"

#include <math.h>
#include <string.h>

char *wl_point_series_name(const WlPoint *point)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s %ux%u", point->test, point->nodes, point->ppn);
    if (point->ranks != point->nodes * point->ppn)
        g_string_append_printf(name, " (%u ranks)", point->ranks);
    g_autofree char *mapping = point->mapping && strcmp(point->mapping, "random") != 0
                                   ? g_strconcat("by ", point->mapping, NULL)
                                   : g_strdup(point->mapping);
    g_auto(GStrv) settings = g_strsplit(point->settings ? point->settings : "", "\n", -1);
    const char *details[] = {point->memory, point->algorithm, mapping, point->load};
    for (gsize i = point->library ? 1 : 0; i < G_N_ELEMENTS(details); i++)
        if (details[i])
            g_string_append_printf(name, ", %s", details[i]);
    for (char **setting = settings; *setting; setting++)
        if (g_str_has_prefix(*setting, "env.") || strcmp(point->test, point->benchmark) == 0)
            g_string_append_printf(name, ", %s", strchr(*setting, '.') + 1);
    return g_string_free(name, FALSE);
}

void wl_row_set_point_inputs(json_t *row, const WlPoint *point)
{
    g_autofree char *series = wl_point_series_name(point);
    wl_row_set_text(row, "series", series);
    wl_row_set_text(row, "benchmark", point->benchmark);
    wl_row_set_text(row, "test", point->test);
    wl_row_set_text(row, "suite", point->suite);
    wl_row_set_count(row, "nodes", point->nodes);
    wl_row_set_count(row, "ppn", point->ppn);
    wl_row_set_count(row, "ranks", point->ranks);
    wl_row_set_count(row, "bytes", (guint64)point->bytes);
    wl_row_set_text(row, "memory", point->memory ? point->memory : "host");
    wl_row_set_text(row, "algorithm", point->algorithm);
    wl_row_set_text(row, "mapping", point->mapping);
}

void wl_row_set_point(json_t *row, const WlPoint *point, double predicted)
{
    static const char *const fields[] = {"time_us", "time_max_us", "bandwidth_MBps"};
    double megabytes = point->counted_bytes > 0 ? point->counted_bytes / 1e6 : (double)NAN;
    wl_row_set_point_inputs(row, point);
    wl_row_set_text(row, "measured_field",
                    fields[point->counted_bytes > 0 ? WL_STATISTIC_SPAN : point->statistic]);
    wl_row_set_time(row, "measured_us", point->time);
    wl_row_set_time(row, "time_us", predicted);
    wl_row_set_number(row, "error", predicted / point->time - 1);
    wl_row_set_number(row, "measured_MBps", megabytes * (double)WL_SECOND / point->time);
    wl_row_set_number(row, "bandwidth_MBps", megabytes * (double)WL_SECOND / predicted);
    wl_row_set_count(row, "repeats", point->repeats);
    wl_row_set_number(row, "spread", point->repeats > 1 ? point->spread : (double)NAN);
    wl_row_set_text(row, "flag",
                    point->flags & WL_POINT_SENDS_NOTHING ? "sends-nothing"
                    : point->flags & WL_POINT_INSIDE_NODE ? "inside-node"
                                                          : NULL);
    wl_row_set_text(row, "file", point->file);
    wl_row_set_count(row, "line", point->line);
}
