#include "study/validation.h"

#include "base/error.h"
#include "base/warnings.h"
#include "study/changes.h"
#include "study/fitted.h"

static void warn_of_idle_options(const WlRequest *request, const WlMeasurements *measurements,
                                 GPtrArray *warnings)
{
    const WlConfig *mpi = wl_request_first(request, WL_OPTION_MPI);
    const WlConfig *algorithm = wl_request_first(request, WL_OPTION_ALGORITHM);
    for (guint i = 0; i < measurements->points->len; i++) {
        const WlPoint *point = &g_array_index(measurements->points, WlPoint, i);
        WlBenchmark benchmark = {0};
        if (mpi && wl_point_runs_on(point, mpi->text))
            mpi = NULL;
        if (algorithm && wl_benchmark_find(point->benchmark, &benchmark, NULL) &&
            wl_benchmark_collectives(&benchmark))
            algorithm = NULL;
    }
    if (mpi)
        wl_warn(warnings, "%s has no effect, as these tools run on NCCL or verbs, and not on MPI",
                mpi->origin);
    if (algorithm)
        wl_warn(warnings, "%s has no effect, as no collective was measured", algorithm->origin);
}

/* A point does not say that its buffers were the host's, so a system's own place would pass unseen.
 */
static void warn_of_systems_memory(const WlRequest *request, const WlMeasurements *measurements,
                                   const WlSettings *system, GPtrArray *warnings)
{
    const WlConfig *memory = wl_settings_value(system, "mpi.memory");
    g_autoptr(WlChanges) changes = wl_changes_new(request, NULL);
    if (!wl_settings_is_users(system, "mpi.memory") ||
        wl_request_first(request, WL_OPTION_MEMORY) ||
        (changes && wl_changes_find(changes, "mpi.memory")) ||
        g_ascii_strcasecmp(memory->text, "host") == 0 ||
        g_ascii_strcasecmp(memory->text, "auto") == 0)
        return;
    for (guint i = 0; i < measurements->points->len; i++) {
        const WlPoint *point = &g_array_index(measurements->points, WlPoint, i);
        if (!point->memory && !wl_point_is_nccls(point))
            wl_warn(warnings,
                    "%s: shows no device buffers, but is simulated with mpi.memory = \"%s\" from "
                    "%s; --memory chooses",
                    point->file, memory->text, memory->origin);
    }
}

WlSettings *wl_validation_prepare(const WlRequest *request, const WlMeasurements *measurements,
                                  GPtrArray *warnings, GError **error)
{
    if (request->values[WL_OPTION_ON]->len != 1) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "measurements are set against one system; give it as in --on ib-hdr "
                     "(`wirelag list systems` names them)");
        return NULL;
    }
    if (!measurements->points->len) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "the files hold figures that `wirelag calibrate` can use, but no benchmark's "
                     "times; add a benchmark's output");
        return NULL;
    }
    wl_warnings_add_all(warnings, measurements->warnings);
    warn_of_idle_options(request, measurements, warnings);
    WlSettings *system = wl_study_load_settings(
        wl_system_table(), wl_request_first(request, WL_OPTION_ON), warnings, error);
    if (system)
        warn_of_systems_memory(request, measurements, system, warnings);
    return system;
}

WlValidation *wl_validation_new(const WlPredictor *predictor, const WlMeasurements *measurements,
                                GError **error)
{
    const WlPoint *points = (const WlPoint *)(void *)measurements->points->data;
    guint count = measurements->points->len;
    g_autoptr(WlValidation) validation = g_new0(WlValidation, 1);
    *validation = (WlValidation){measurements, .times = g_new0(double, count),
                                 .fitted = g_new0(gboolean, count), .warnings = wl_warnings_new()};
    validation->system =
        wl_validation_prepare(predictor->request, measurements, validation->warnings, error);
    WlPredictor own = *predictor;
    own.warnings = validation->warnings;
    own.follows_columns = TRUE;
    if (!validation->system || !wl_predict(&own, NULL, points, count, validation->times, error))
        return NULL;
    validation->system_name = wl_request_first(predictor->request, WL_OPTION_ON)->text;
    for (guint i = 0; i < count; i++)
        validation->fitted[i] = wl_point_is_fitted(measurements, &points[i], validation->system);
    return g_steal_pointer(&validation);
}

void wl_validation_free(WlValidation *validation)
{
    g_clear_pointer(&validation->system, wl_settings_free);
    g_free(validation->times);
    g_free(validation->fitted);
    g_ptr_array_unref(validation->warnings);
    g_free(validation);
}

static gboolean mark_range(const WlConfig *range, const GArray *points, gboolean *is_kept,
                           GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range->text, ":", 2);
    double low = 0;
    double high = 0;
    if (!wl_quantity_parse(ends[0], WL_QUANTITY_BYTES, &low, error) ||
        !wl_quantity_parse(ends[1] ? ends[1] : ends[0], WL_QUANTITY_BYTES, &high, error))
        return wl_blame(error, "%s: ", range->origin);
    for (guint i = 0; i < points->len; i++) {
        double bytes = (double)g_array_index(points, WlPoint, i).bytes;
        is_kept[i] |= bytes >= low && bytes <= high;
    }
    return TRUE;
}

gboolean wl_measurements_keep_sizes(WlMeasurements *measurements, const WlRequest *request,
                                    GError **error)
{
    const GPtrArray *ranges = request->values[WL_OPTION_SIZES];
    GArray *points = measurements->points;
    if (!ranges->len)
        return TRUE;
    g_autofree gboolean *is_kept = g_new0(gboolean, points->len + 1);
    for (guint i = 0; i < ranges->len; i++)
        if (!mark_range(ranges->pdata[i], points, is_kept, error))
            return FALSE;
    guint kept = 0;
    for (guint i = 0; i < points->len; i++)
        if (is_kept[i])
            g_array_index(points, WlPoint, kept++) = g_array_index(points, WlPoint, i);
    g_array_set_size(points, kept);
    return kept > 0 || wl_refuse(error, "%s: none of these sizes was measured; widen the range",
                                 ((WlConfig *)ranges->pdata[0])->origin);
}
