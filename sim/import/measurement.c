#include "import/measurement.h"

#include <math.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/median.h"
#include "base/text.h"
#include "base/warnings.h"
#include "import/measurement/reading.h"

static gboolean read_job_size(const char *word, WlJobFacts *job)
{
    g_auto(GStrv) halves = g_strsplit_set(word, "xX", -1);
    if (g_strv_length(halves) != 2)
        return FALSE;
    job->nodes = wl_number_count(wl_text_number(halves[0]));
    job->ppn = wl_number_count(wl_text_number(halves[1]));
    return wl_number_count((double)job->nodes * job->ppn) > 0;
}

static gboolean read_suffix(WlReading *reading, const char *suffix, GStrv *wanted, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(*suffix ? suffix : " ", ",", -1);
    for (char **word = words; *word; word++) {
        const char *benchmark = wl_benchmark_respell(g_strstrip(*word));
        if (benchmark)
            g_strv_builder_add(names, benchmark);
        else if (wl_text_is_one_of(*word, WL_WORDS("cyclic", "socket")))
            reading->suffix.mapping =
                g_intern_string(wl_text_is(*word, "cyclic") ? "node" : "socket");
        else if (reading->suffix.nodes || !read_job_size(*word, &reading->suffix))
            return wl_refuse(error,
                             "%s: \"%.40s\" cannot follow the @; write one job size, such as 16x32 "
                             "for 16 nodes of 32 ranks, and then any of cyclic, socket and "
                             "benchmarks' names, with commas",
                             reading->path, *word);
    }
    *wanted = g_strv_builder_end(names);
    reading->wanted = **wanted ? *wanted : NULL;
    return TRUE;
}

/* An @ is the file's own if a file has that whole name. */
static gboolean read_file(WlMeasurements *into, const char *name, const char *beside,
                          GError **error)
{
    g_autofree char *path = wl_path_beside(beside, name);
    g_auto(GStrv) wanted = NULL;
    WlReading reading = {.into = into, .path = path};
    char *at = strrchr(path, '@');
    if (at && !strchr(at, '/') && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        *at = '\0';
        if (!read_suffix(&reading, at + 1, &wanted, error))
            return FALSE;
    }
    return wl_reading_run(&reading, error);
}

gboolean wl_points_share_series(const WlPoint *a, const WlPoint *b)
{
    return a->benchmark == b->benchmark && a->suite == b->suite && a->library == b->library &&
           a->memory == b->memory && a->algorithm == b->algorithm && a->mapping == b->mapping &&
           a->mpi == b->mpi && a->progress == b->progress && a->path == b->path &&
           a->load == b->load && a->settings == b->settings && a->nodes == b->nodes &&
           a->ppn == b->ppn && a->ranks == b->ranks && a->statistic == b->statistic &&
           a->victims == b->victims;
}

static guint hash_series(const void *key)
{
    const WlPoint *point = key;
    return g_direct_hash(point->benchmark) ^ g_direct_hash(point->settings) ^
           (point->nodes * 8191 + point->ranks);
}

static gboolean equal_series(const void *a, const void *b)
{
    return wl_points_share_series(a, b);
}

static void number_series(GArray *samples)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_series, equal_series);
    for (guint i = 0; i < samples->len; i++) {
        WlPoint *sample = &g_array_index(samples, WlPoint, i);
        const WlPoint *first = g_hash_table_lookup(firsts, sample);
        sample->series = first ? first->series : g_hash_table_size(firsts);
        if (!first)
            g_hash_table_add(firsts, sample);
    }
}

static int by_series_and_size(const void *first, const void *second)
{
    const WlPoint *a = first;
    const WlPoint *b = second;
    return a->series != b->series ? (a->series > b->series) - (a->series < b->series)
                                  : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static WlPoint merge(const WlPoint *samples, guint count)
{
    static const double deviations_in_a_sigma = 1.4826;
    g_autofree double *values = g_new(double, count);
    WlPoint point = samples[0];
    for (guint i = 0; i < count; i++) {
        values[i] = samples[i].time;
        point.flags |= samples[i].flags;
    }
    point.time = wl_median(values, count);
    for (guint i = 0; i < count; i++)
        values[i] = fabs(values[i] - point.time);
    point.spread = deviations_in_a_sigma * wl_median(values, count) / point.time;
    point.repeats = count;
    return point;
}

static void merge_repeats(WlMeasurements *measurements)
{
    number_series(measurements->samples);
    g_array_sort(measurements->samples, by_series_and_size);
    WlPoint *samples = (WlPoint *)(void *)measurements->samples->data;
    for (guint first = 0, end = 0; first < measurements->samples->len; first = end) {
        for (; end < measurements->samples->len &&
               by_series_and_size(&samples[first], &samples[end]) == 0;
             end++)
            samples[end].first_sample = end;
        WlPoint point = merge(&samples[first], end - first);
        g_array_append_val(measurements->points, point);
    }
}

WlMeasurements *wl_measurements_read(const char *const *names, const char *beside, GError **error)
{
    g_autoptr(WlMeasurements) measurements = g_new0(WlMeasurements, 1);
    measurements->points = g_array_new(FALSE, FALSE, sizeof(WlPoint));
    measurements->samples = g_array_new(FALSE, FALSE, sizeof(WlPoint));
    measurements->directs = g_array_new(FALSE, FALSE, sizeof(WlDirect));
    measurements->warnings = wl_warnings_new();
    for (const char *const *name = names; *name; name++)
        if (!read_file(measurements, *name, beside, error))
            return NULL;
    merge_repeats(measurements);
    return g_steal_pointer(&measurements);
}

void wl_measurements_free(WlMeasurements *measurements)
{
    g_array_unref(measurements->points);
    g_array_unref(measurements->samples);
    g_array_unref(measurements->directs);
    g_ptr_array_unref(measurements->warnings);
    g_free(measurements);
}

double wl_measurements_direct(const WlMeasurements *measurements, WlDirectKind kind, guint32 nodes,
                              WlBytes bytes)
{
    g_autofree double *values = g_new(double, measurements->directs->len + 1);
    guint count = 0;
    double nearest = INFINITY;
    for (guint i = 0; i < measurements->directs->len; i++) {
        const WlDirect *direct = &g_array_index(measurements->directs, WlDirect, i);
        double distance = fabs(log(((double)direct->bytes + 1) / ((double)bytes + 1)));
        if (direct->kind != kind || (nodes && direct->nodes != nodes) || distance > nearest)
            continue;
        count = distance < nearest ? 0 : count;
        nearest = distance;
        values[count++] = direct->value;
    }
    return wl_median(values, count);
}
