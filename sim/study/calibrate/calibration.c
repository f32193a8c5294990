#include "study/calibrate/calibration.h"

#include <math.h>

#include "base/median.h"
#include "base/warnings.h"

static const double OUTLIER_SIGMAS = 4, LEAST_OUTLIER = 0.2, POOR_FIT = 0.15, SLOW_LINK = 0.85;
enum { STREAM_BYTES = 65536 };

double wl_calibration_error(const WlCalibration *calibration, const double *times)
{
    guint count = calibration->points->len;
    g_autofree double *errors = g_new(double, count + 1);
    for (guint i = 0; i < count; i++)
        errors[i] = fabs(times[i] / wl_calibration_point(calibration, i)->time - 1);
    return wl_median(errors, count);
}

gboolean wl_calibration_is_outlier(const WlCalibration *calibration, guint point)
{
    double miss = log(calibration->times[point] / wl_calibration_point(calibration, point)->time);
    return fabs(miss) >
           MAX(OUTLIER_SIGMAS *
                   calibration->noise[wl_calibration_point(calibration, point)->nodes > 1],
               LEAST_OUTLIER);
}

static void warn_of_misfit(WlCalibration *calibration)
{
    double error = wl_calibration_error(calibration, calibration->times);
    if (error > POOR_FIT)
        wl_warn(calibration->warnings,
                "the fitted system still misses half of the points by over %.0f%%; check that the "
                "files are of one machine and library, and that node.nic.slot, which is never "
                "fitted, is right; and see `wirelag diagnose`",
                100 * error);
}

/* One pair of ranks cannot tell a slow link from software that does not fill it. */
static void warn_of_slow_stream(WlCalibration *calibration)
{
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        if (point->nodes > 1 && point->ppn > 1 && point->bytes >= STREAM_BYTES)
            return;
    }
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        const WlUnknown *unknown = wl_unknown(calibration, j);
        double share = wl_unknown_value(unknown, unknown->cost) / unknown->given;
        if (g_str_equal(unknown->row->key, "fabric.link.bandwidth") && share < SLOW_LINK)
            wl_warn(calibration->warnings,
                    "the link is fitted at %.0f%% of its rate, from one rank a node; if software "
                    "held that back, full nodes are predicted too slow; add osu_mbw_mr with "
                    "several pairs, or --set fabric.link.bandwidth",
                    100 * share);
    }
}

static void clear_unknown(void *unknown)
{
    g_free(((WlUnknown *)unknown)->matters);
}

static void clear_switch(void *data)
{
    WlSwitchFound *found = data;
    g_free(found->matters);
    g_free(found->given);
    g_free(found->value);
}

WlCalibration *wl_calibrate(const WlRequest *options, const char *const *files, guint threads,
                            GError **error)
{
    g_autoptr(WlCalibration) calibration = g_new0(WlCalibration, 1);
    calibration->threads = threads;
    calibration->points = g_array_new(FALSE, FALSE, sizeof(WlPoint));
    calibration->unknowns = g_array_new(FALSE, FALSE, sizeof(WlUnknown));
    g_array_set_clear_func(calibration->unknowns, clear_unknown);
    calibration->switches = g_array_new(FALSE, FALSE, sizeof(WlSwitchFound));
    g_array_set_clear_func(calibration->switches, clear_switch);
    calibration->warnings = wl_warnings_new();
    calibration->notes = wl_warnings_new();
    calibration->measurements = wl_measurements_read(files, NULL, error);
    if (!calibration->measurements)
        return NULL;
    wl_warnings_add_all(calibration->warnings, calibration->measurements->warnings);
    if (!wl_calibration_gather(calibration, options, error) ||
        !wl_calibration_start(calibration, options, error))
        return NULL;
    wl_calibration_find_unknowns(calibration);
    if (!wl_calibration_fit(calibration, error))
        return NULL;
    warn_of_misfit(calibration);
    warn_of_slow_stream(calibration);
    return g_steal_pointer(&calibration);
}

void wl_calibration_free(WlCalibration *calibration)
{
    g_clear_pointer(&calibration->measurements, wl_measurements_free);
    g_clear_pointer(&calibration->request, wl_request_free);
    g_clear_pointer(&calibration->base, wl_settings_free);
    g_clear_pointer(&calibration->known, wl_settings_free);
    g_clear_pointer(&calibration->system, wl_system_free);
    g_array_unref(calibration->points);
    g_free(calibration->traits);
    g_free(calibration->times);
    g_free(calibration->before);
    g_array_unref(calibration->unknowns);
    g_array_unref(calibration->switches);
    g_ptr_array_unref(calibration->warnings);
    g_ptr_array_unref(calibration->notes);
    g_free(calibration);
}
