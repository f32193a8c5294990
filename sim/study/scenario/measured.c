#include "study/scenario/measured.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "study/fields.h"
#include "study/scenario/values.h"

static gboolean is_by_size(const WlMeasured *series)
{
    return strcmp(series->by, "bytes") == 0;
}

/* Ignores spaces, so that "10 us" is "10us". */
static gboolean reads_the_same(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static gboolean add_point(WlMeasured *series, WlMeasuredPoint point, const char *value,
                          GError **error)
{
    double bytes = 0;
    if (!wl_quantity_parse(value, series->is_rate ? WL_QUANTITY_RATE : WL_QUANTITY_TIME,
                           &point.value, error) ||
        (point.at && is_by_size(series) &&
         !wl_quantity_parse(point.at, WL_QUANTITY_BYTES, &bytes, error)))
        return wl_blame(error, "%s: ", point.origin);
    if (point.value < 1 || isinf(point.value))
        return wl_refuse(error, "%s: a measured %s must be above 0, and finite", point.origin,
                         series->is_rate ? "rate" : "time");
    point.value /= 1e6;
    if (bytes > (double)WL_BYTES_LIMIT)
        return wl_refuse(error, "%s: %.60s is larger than the limit of 1 TiB", point.origin,
                         point.at);
    point.bytes = (WlBytes)bytes;
    for (guint i = 0; point.at && i < series->points->len; i++) {
        const WlMeasuredPoint *other = &g_array_index(series->points, WlMeasuredPoint, i);
        if (is_by_size(series) ? other->bytes == point.bytes : reads_the_same(other->at, point.at))
            return wl_refuse(error, "%s: %.60s is measured twice; keep one", point.origin,
                             point.at);
    }
    g_array_append_val(series->points, point);
    return TRUE;
}

static gboolean read_point(WlMeasured *series, const WlConfig *entry, gboolean fitted,
                           GError **error)
{
    const char *words[3] = {NULL, NULL, fitted ? "fitted" : "predicted"};
    guint count = wl_items_count(entry);
    for (guint i = 0; count <= G_N_ELEMENTS(words) && i < count; i++)
        words[i] = wl_items_at(entry, i)->text;
    fitted = g_strcmp0(words[2], "fitted") == 0;
    if (!words[0] || !words[1] || (!fitted && g_strcmp0(words[2], "predicted") != 0))
        return wl_refuse(error,
                         "%s: this is not a list of points; write points = ( (8, \"1.2 us\"), "
                         "(64, \"1.5 us\", \"fitted\") );",
                         entry->origin);
    return add_point(series,
                     (WlMeasuredPoint){.at = words[0], .fitted = fitted, .origin = entry->origin},
                     words[1], error);
}

static gboolean read_field(WlMeasured *series, const WlConfig *group, GError **error)
{
    if (!wl_group_read_text(group, "field", &series->field, error))
        return FALSE;
    const WlField *field = wl_field_find(series->field, error);
    if (!field)
        return wl_blame(error, "%s: ", wl_config_member(group, "field")->origin);
    series->field = field->key;
    series->is_rate = field->unit == WL_UNIT_MEGABYTES_A_SECOND;
    return field->unit == WL_UNIT_MICROSECONDS || series->is_rate ||
           wl_refuse(
               error,
               "%s: %s is not a time or a rate; give a field that ends in _us, or bandwidth_MBps",
               wl_config_member(group, "field")->origin, field->key);
}

static gboolean read_series(WlMeasured *series, const WlConfig *group, GError **error)
{
    static const char *const names[] = {"credit", "field", "fitted", "by", "points", "value", NULL};
    const WlConfig *points = wl_config_member(group, "points");
    const char *value = NULL;
    gboolean fitted = FALSE;
    if (!wl_group_check(group, names, error) || !read_field(series, group, error) ||
        !wl_group_read_text(group, "credit", &series->credit, error) ||
        !wl_group_read_text(group, "by", &series->by, error) ||
        !wl_group_read_text(group, "value", &value, error) ||
        !wl_group_read_flag(group, "fitted", &fitted, error))
        return FALSE;
    if (!series->credit || !wl_config_member(group, "fitted"))
        return wl_refuse(error,
                         "%s: a measurement says who made it, and whether the model was fitted to "
                         "it; add credit = \"...\"; and fitted = true; or false",
                         group->origin);
    if (value ? points || wl_config_member(group, "by") : !wl_items_count(points))
        return wl_refuse(error,
                         "%s: a measurement has either value = \"1.2 us\"; or points = ( (8, "
                         "\"1.2 us\") );",
                         group->origin);
    for (guint i = 0; i < wl_items_count(points); i++)
        if (!read_point(series, wl_items_at(points, i), fitted, error))
            return FALSE;
    return !value || add_point(series, (WlMeasuredPoint){.fitted = fitted, .origin = group->origin},
                               value, error);
}

static void clear_series(void *series)
{
    g_array_unref(((WlMeasured *)series)->points);
}

GArray *wl_measured_read(const WlConfig *setting, GError **error)
{
    g_autoptr(GArray) measured = g_array_new(FALSE, FALSE, sizeof(WlMeasured));
    g_array_set_clear_func(measured, clear_series);
    if (!wl_items_check(setting, WL_CONFIG_GROUP, error))
        return NULL;
    for (guint i = 0; i < wl_items_count(setting); i++) {
        WlMeasured series = {.field = "time_us",
                             .by = "bytes",
                             .source = wl_items_at(setting, i),
                             .points = g_array_new(FALSE, FALSE, sizeof(WlMeasuredPoint))};
        g_array_append_val(measured, series);
        if (!read_series(&g_array_index(measured, WlMeasured, i), series.source, error))
            return NULL;
    }
    return g_steal_pointer(&measured);
}

void wl_measured_lend_sizes(const GArray *measured, WlRequest *request)
{
    if (!measured->len || wl_request_first(request, WL_OPTION_SIZES))
        return;
    const WlMeasured *series = &g_array_index(measured, WlMeasured, 0);
    for (guint i = 0; is_by_size(series) && i < series->points->len; i++) {
        const char *size = g_array_index(series->points, WlMeasuredPoint, i).at;
        if (size)
            g_ptr_array_add(request->values[WL_OPTION_SIZES],
                            wl_request_derive(series->source, "sizes", size));
    }
}

gboolean wl_measured_survives(const WlMeasured *series, WlOption option)
{
    switch (option) {
    case WL_OPTION_PART:
    case WL_OPTION_ITERATIONS:
    case WL_OPTION_MODEL:
    case WL_OPTION_SEED:
    case WL_OPTION_PER_RANK:
    case WL_OPTION_PAIRS:
    case WL_OPTION_FABRIC:
        return TRUE;
    default:
        return g_array_index(series->points, WlMeasuredPoint, 0).at &&
               strcmp(is_by_size(series) ? "sizes" : series->by, wl_option_info(option)->name) == 0;
    }
}

/* NULL if points cannot be told apart by that input. */
static char *input_of(const WlCase *one, const char *by)
{
    if (strcmp(by, "progress") == 0 && one->run.system)
        return g_strdup(one->run.system->mpi.progress.text);
    if (strcmp(by, "load") == 0)
        return g_strdup(one->load_name);
    if (strcmp(by, "nodes") == 0 || strcmp(by, "ppn") == 0)
        return g_strdup_printf("%u", *by == 'n' ? one->run.nodes : one->run.ppn);
    for (guint i = 0; i < one->varied->len; i++) {
        const WlConfig *value = one->varied->pdata[i];
        if (strcmp(value->name, by) == 0)
            return g_strdup(value->text);
    }
    return NULL;
}

static gboolean answers(const WlCase *one, const WlMeasured *series, const WlMeasuredPoint *point)
{
    if (!point->at || is_by_size(series))
        return !point->at || point->bytes == one->run.bytes;
    g_autofree char *input = input_of(one, series->by);
    return input && reads_the_same(input, point->at);
}

gboolean wl_measured_check(const WlMeasured *series, const WlStudy *study, guint *unanswered,
                           GError **error)
{
    const WlCase *cases = &g_array_index(study->cases, WlCase, 0);
    g_autofree char *input = input_of(cases, series->by);
    if (!input && !is_by_size(series))
        return wl_refuse(error,
                         "%s: by = \"%.60s\" names no input; write bytes, progress, load, nodes, "
                         "ppn or a key of vary",
                         series->source->origin, series->by);
    if (series->is_rate && wl_request_first(study->request, WL_OPTION_REPLAY))
        return wl_refuse(error,
                         "%s: a rate is compared with a benchmark's; for a trace, give a time",
                         series->source->origin);
    guint repeats = MAX(study->request->values[WL_OPTION_MODEL]->len, 1) *
                    MAX(study->request->values[WL_OPTION_SEED]->len, 1);
    for (guint i = 0; i < series->points->len; i++) {
        const WlMeasuredPoint *point = &g_array_index(series->points, WlMeasuredPoint, i);
        guint runs = 0;
        for (guint j = 0; j < study->cases->len; j++)
            runs += answers(&cases[j], series, point) ? 1 : 0;
        if (runs > repeats)
            return wl_refuse(error,
                             "%s: %u different runs would be compared with this measurement; give "
                             "it a case of its own, with the options that it was measured under",
                             point->origin, runs / MAX(repeats, 1));
        *unanswered += runs ? 0 : 1;
    }
    return TRUE;
}

double wl_measured_value(const WlMeasuredPoint *point, const WlCase *one)
{
    return point->is_span ? one->result->benchmark.bytes_per_operation / point->value
                          : point->value;
}

const WlMeasuredPoint *wl_measured_find(const WlMeasured *series, const WlCase *one)
{
    for (guint i = 0; i < series->points->len; i++)
        if (answers(one, series, &g_array_index(series->points, WlMeasuredPoint, i)))
            return &g_array_index(series->points, WlMeasuredPoint, i);
    return NULL;
}
