#include "study/scenario/measured_files.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/fitted.h"
#include "study/scenario/values.h"
#include "study/validation.h"

/* These choose among the series. */
static const WlOption CHOOSERS[] = {WL_OPTION_BENCH, WL_OPTION_NODES, WL_OPTION_PPN,
                                    WL_OPTION_SIZES};

typedef struct {
    const WlScenarioCase *source;
    const WlConfig *setting;
    WlRequest *options;
    WlMeasurements *measurements;
    WlSettings *system;
} Files;

static void clear_files(Files *files)
{
    wl_request_free(files->options);
    g_clear_pointer(&files->measurements, wl_measurements_free);
    g_clear_pointer(&files->system, wl_settings_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, clear_files)

gboolean wl_case_names_files(const WlScenarioCase *one)
{
    const WlConfig *setting = wl_config_member(one->source, "measured");
    return wl_items_count(setting) && wl_items_at(setting, 0)->text;
}

static gboolean allows(const WlRequest *request, WlOption option, const char *text)
{
    const GPtrArray *values = request->values[option];
    for (guint i = 0; i < values->len; i++)
        if (g_ascii_strcasecmp(((WlConfig *)values->pdata[i])->text, text) == 0)
            return TRUE;
    return !values->len;
}

static gboolean choose_points(Files *files, GError **error)
{
    GArray *points = files->measurements->points;
    guint kept = 0;
    for (guint i = 0; i < points->len; i++) {
        const WlPoint point = g_array_index(points, WlPoint, i);
        g_autofree char *nodes = g_strdup_printf("%u", point.nodes);
        g_autofree char *ppn = g_strdup_printf("%u", point.ppn);
        if (allows(files->options, WL_OPTION_BENCH, point.benchmark) &&
            allows(files->options, WL_OPTION_NODES, nodes) &&
            allows(files->options, WL_OPTION_PPN, ppn))
            g_array_index(points, WlPoint, kept++) = point;
    }
    if (points->len && !kept)
        return wl_refuse(error,
                         "%s: nothing in these files has the bench, nodes and ppn that are asked "
                         "for; leave those out, or give a file's job size as FILE@NODESxPPN",
                         files->setting->origin);
    g_array_set_size(points, kept);
    if (!wl_measurements_keep_sizes(files->measurements, files->options, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(CHOOSERS); i++)
        g_ptr_array_set_size(files->options->values[CHOOSERS[i]], 0);
    return TRUE;
}

static gboolean read_files(Files *files, GPtrArray *warnings, GError **error)
{
    const WlConfig *setting = files->setting;
    g_autofree const char **names = g_new0(const char *, wl_items_count(setting) + 1);
    for (guint i = 0; i < wl_items_count(setting); i++)
        names[i] = wl_items_at(setting, i)->text;
    files->measurements = wl_measurements_read(names, setting->file, error);
    if (!files->measurements)
        return wl_blame(error, "%s: ", setting->origin);
    if (!choose_points(files, error))
        return FALSE;
    files->system = wl_validation_prepare(files->options, files->measurements, warnings, error);
    return files->system || wl_blame(error, "%s: ", setting->origin);
}

static void add_points(const Files *files, const WlPoint *points, guint count, GArray *measured)
{
    static const char *const fields[] = {[WL_STATISTIC_MEAN] = "time_us",
                                         [WL_STATISTIC_MAX] = "time_max_us",
                                         [WL_STATISTIC_SPAN] = "bandwidth_MBps"};
    g_autofree char *credit = g_path_get_basename(points->file);
    WlMeasured series = {.field = fields[points->statistic],
                         .is_rate = points->statistic == WL_STATISTIC_SPAN,
                         .by = "bytes",
                         .credit = g_intern_string(credit),
                         .source = files->setting,
                         .points = g_array_new(FALSE, FALSE, sizeof(WlMeasuredPoint))};
    for (const WlPoint *point = points; point < points + count; point++) {
        WlMeasuredPoint own = {.at = count > 1 ? "" : NULL,
                               .bytes = point->bytes,
                               .value = wl_microseconds(point->time),
                               .is_span = series.is_rate,
                               .fitted =
                                   wl_point_is_fitted(files->measurements, point, files->system),
                               .origin = files->setting->origin};
        g_array_append_val(series.points, own);
    }
    g_array_append_val(measured, series);
}

static gboolean is_taken(const GPtrArray *cases, const char *label)
{
    for (guint i = 0; i < cases->len; i++)
        if (g_strcmp0(((WlScenarioCase *)cases->pdata[i])->label, label) == 0)
            return TRUE;
    return FALSE;
}

/* Interned. The case's own label will do for its only series. */
static const char *name_series(const Files *files, const WlPoint *like, gboolean is_alone,
                               const GPtrArray *cases)
{
    const char *own = files->source->label;
    if (own && is_alone)
        return own;
    g_autoptr(GString) label = g_string_new(own);
    g_string_append_printf(label, "%s%s, %ux%u", own ? ", " : "",
                           like->test ? like->test : like->benchmark, like->nodes, like->ppn);
    if (like->algorithm)
        g_string_append_printf(label, ", %s", like->algorithm);
    gsize length = label->len;
    for (guint number = 2; is_taken(cases, label->str); number++)
        g_string_append_printf(g_string_truncate(label, length), " (%u)", number);
    return g_intern_string(label->str);
}

static gboolean add_series(const Files *files, const WlPoint *points, guint count, GPtrArray *cases,
                           GError **error)
{
    WlScenarioCase *one = g_new0(WlScenarioCase, 1);
    *one = (WlScenarioCase){
        .label = name_series(files, points, count == files->measurements->points->len, cases),
        .source = files->source->source,
        .request = wl_request_new(),
        .measured = wl_measured_read(NULL, NULL),
        .hosts = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(cases, one);
    add_points(files, points, count, one->measured);
    one->study = wl_series_study(files->options, points, count, one->request, one->hosts, error);
    return one->study != NULL;
}

gboolean wl_case_plan_files(const WlScenarioCase *one, const WlRequest *options, GPtrArray *cases,
                            GPtrArray *warnings, GError **error)
{
    g_auto(Files)
        files = {one, wl_config_member(one->source, "measured"), wl_request_new(), NULL, NULL};
    wl_request_overlay(files.options, one->request);
    wl_request_overlay(files.options, options);
    if (!read_files(&files, warnings, error))
        return FALSE;
    const WlPoint *points = &g_array_index(files.measurements->points, WlPoint, 0);
    guint count = files.measurements->points->len;
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && points[end].series == points[first].series)
            end++;
        if (!add_series(&files, points + first, end - first, cases, error))
            return FALSE;
    }
    return TRUE;
}
