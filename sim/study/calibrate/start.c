/* The system that a calibration starts from: the user's, or else the catalogue's that comes nearest
 * to a few of the points, unfitted. */
#include <math.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "study/axes.h"
#include "study/calibrate/calibration.h"
#include "study/calibrated.h"
#include "study/env/environment.h"

enum { SAMPLE = 12, CHEAP = 4000 /* messages */ };
static const double PEAK_WEIGHT = 0.5; /* of the fastest point, beside the mean of the sample */
static const double UNUSUAL = 0.3;     /* what counts against an unusual kind of node */

static void assume(WlRequest *request, WlOption option, const char *text)
{
    g_ptr_array_add(request->values[option],
                    wl_config_new_value(wl_option_info(option)->name, text, "calibrate"));
}

static gboolean sets(const WlRequest *request, const char *prefix)
{
    const GPtrArray *values = request->values[WL_OPTION_SET];
    for (guint i = 0; i < values->len; i++)
        if (g_str_has_prefix(((WlConfig *)values->pdata[i])->text, prefix))
            return TRUE;
    return FALSE;
}

static WlSettings *apply_request(const WlRequest *request, const WlSettings *base,
                                 GPtrArray *warnings, GError **error)
{
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    g_autoptr(GPtrArray) scripted = changes ? wl_environment_read(request, warnings, error) : NULL;
    if (!scripted)
        return NULL;
    g_autoptr(WlSettings) settings = wl_settings_copy(base);
    g_autoptr(GPtrArray) given = wl_axes_pick_settings(request, 0);
    g_autoptr(GPtrArray) options = wl_options_spare_fit(given, base, warnings);
    g_autoptr(GArray) limits = wl_limits_new();
    WlEnvironment environment = {scripted, changes, NULL, options};
    return wl_changes_apply(changes, NULL, options, settings, error) &&
                   wl_environment_apply(&environment, settings, limits, warnings, error)
               ? g_steal_pointer(&settings)
               : NULL;
}

/* Makes the calibration's settings and system from its request. */
static gboolean build(WlCalibration *calibration, GPtrArray *warnings, GError **error)
{
    g_clear_pointer(&calibration->base, wl_settings_free);
    g_clear_pointer(&calibration->known, wl_settings_free);
    g_clear_pointer(&calibration->system, wl_system_free);
    const WlRequest *request = calibration->request;
    calibration->base = wl_study_load_settings(
        wl_system_table(), wl_request_first(request, WL_OPTION_ON), warnings, error);
    if (calibration->base)
        calibration->known = apply_request(request, calibration->base, warnings, error);
    if (calibration->known)
        calibration->system = wl_system_new(calibration->known, warnings, error);
    return calibration->system != NULL;
}

typedef struct {
    GArray *sample; /* WlPoint; the last has the highest rate */
    guint32 accelerators;
    gboolean spans_nodes;
} Needs;

static double rate_of(const WlPoint *point)
{
    return (double)point->bytes / point->time;
}

static Needs find_needs(const WlCalibration *calibration)
{
    const WlConfig *memory = wl_request_first(calibration->request, WL_OPTION_MEMORY);
    Needs needs = {.sample = g_array_new(FALSE, FALSE, sizeof(WlPoint))};
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        const char *place = memory ? memory->text : point->memory;
        needs.spans_nodes |= point->nodes > 1;
        if ((place && g_ascii_strcasecmp(place, "host") != 0) ||
            g_strcmp0(point->suite, "nccl") == 0)
            needs.accelerators = MAX(needs.accelerators, point->ppn);
    }
    g_autoptr(GPtrArray) telling = g_ptr_array_new();
    const WlPoint *peak = NULL;
    for (guint i = 0; i < calibration->points->len; i++) {
        WlPoint *point = wl_calibration_point(calibration, i);
        if (point->nodes == 1 && needs.spans_nodes && !needs.accelerators)
            continue;
        peak = !peak || rate_of(point) > rate_of(peak) ? point : peak;
        if (wl_point_work(point) <= CHEAP)
            g_ptr_array_add(telling, point);
    }
    guint count = telling->len < SAMPLE ? telling->len : SAMPLE;
    // cppcheck-suppress knownConditionTrueFalse ; it misses that the array has grown
    for (guint i = 0; i < count; i++)
        g_array_append_vals(needs.sample, telling->pdata[i * telling->len / count], 1);
    g_array_append_vals(needs.sample, peak, 1);
    return needs;
}

/* How far the request's system is from the sample; infinite if it cannot be the machine. */
static double find_distance(WlCalibration *calibration, const Needs *needs)
{
    g_autoptr(GPtrArray) unheard = wl_warnings_new();
    if (!build(calibration, unheard, NULL))
        return INFINITY;
    const WlSystem *system = calibration->system;
    const WlAccelerator *accelerator = &system->node.accelerator;
    gboolean has_own = wl_settings_is_users(calibration->known, "node.accelerator.count");
    guint count = needs->sample->len;
    g_autofree double *times = g_new(double, count);
    WlPredictor predictor = {calibration->request, calibration->threads, .follows_columns = TRUE};
    const WlPoint *points = (const WlPoint *)(void *)needs->sample->data;
    if (strstr(wl_settings_path(calibration->base), "/ideal") || accelerator->runs_ranks ||
        (!has_own && (accelerator->count < needs->accelerators ||
                      (accelerator->count && !needs->accelerators))) ||
        !wl_predict(&predictor, NULL, points, count, times, NULL))
        return INFINITY;
    gboolean is_usual = needs->accelerators ? system->node.wiring.peers.topology == WL_PEERS_SWITCH
                                            : system->node.caches.is_stand_in;
    double distance = is_usual ? 0 : UNUSUAL;
    for (guint i = 0; i < count; i++)
        distance += fabs(log(MAX(times[i], 1) / points[i].time)) / count;
    /* Software can keep a link from its rate, but nothing gets more out of it. */
    double slower = log(MAX(times[count - 1], 1) / points[count - 1].time);
    return distance + PEAK_WEIGHT * (slower > 0 ? 3 * slower : -slower);
}

static WlRequest *request_on(const WlRequest *request, const char *system, gboolean loops_back)
{
    WlRequest *candidate = wl_request_new();
    assume(candidate, WL_OPTION_ON, system);
    if (loops_back)
        assume(candidate, WL_OPTION_SET, "mpi.inside_node=network");
    wl_request_overlay(candidate, request);
    return candidate;
}

/* Points inside one node can only tell shared memory from sockets. If no system serves, the first
 * is kept, for its error. */
static void choose_system(WlCalibration *calibration)
{
    Needs needs = find_needs(calibration);
    gboolean is_local = !needs.spans_nodes && !needs.accelerators;
    g_auto(GStrv) names =
        is_local ? g_strsplit("ib-hdr 10gbe", " ", -1) : wl_catalogue_names("system");
    g_autoptr(WlRequest) given = g_steal_pointer(&calibration->request);
    WlRequest *best = request_on(given, needs.accelerators ? "dgx-h100" : "ib-hdr", FALSE);
    double least = INFINITY;
    for (char **name = names; *name; name++) {
        calibration->request = request_on(given, *name, is_local && name != names);
        double distance = find_distance(calibration, &needs);
        wl_request_free(distance < least ? best : calibration->request);
        best = distance < least ? calibration->request : best;
        least = MIN(least, distance);
    }
    calibration->request = best;
    calibration->chose_system = TRUE;
    g_array_unref(needs.sample);
}

static gboolean check_options(const WlRequest *options, GError **error)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (wl_option_info(option)->shape == WL_TAKES_LIST && options->values[option]->len > 1)
            return wl_refuse(error, "--%s: calibrate fits one machine; give one value",
                             wl_option_info(option)->name);
    return !sets(options, "calibration.") ||
           wl_refuse(error, "--set: calibrate writes the calibration settings; leave them out");
}

/* The mpi, progress and path on which all the points agree that state them. */
static WlPoint find_shared_columns(const WlCalibration *calibration)
{
    WlPoint shared = {0};
    const char **own[] = {&shared.mpi, &shared.progress, &shared.path};
    gboolean differs[G_N_ELEMENTS(own)] = {0};
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        const char *said[] = {point->mpi, point->progress, point->path};
        for (gsize j = 0; j < G_N_ELEMENTS(own); j++) {
            if (!said[j])
                continue;
            differs[j] |= *own[j] && *own[j] != said[j];
            *own[j] = differs[j] ? NULL : said[j];
            shared.line = shared.file ? shared.line : point->line;
            shared.file = shared.file ? shared.file : point->file;
        }
    }
    return shared;
}

/* The system takes what the files agree on, and the rest gets a warning. */
static gboolean take_columns(WlCalibration *calibration, GError **error)
{
    WlPoint shared = find_shared_columns(calibration);
    gboolean fine =
        wl_point_state_columns(&shared, TRUE, calibration->request, calibration->warnings, error);
    for (guint i = 0; fine && i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        if (!i || point->series != point[-1].series)
            fine = wl_point_state_columns(point, FALSE, calibration->request, calibration->warnings,
                                          error);
    }
    return fine;
}

static void note_assumptions(WlCalibration *calibration, const WlRequest *options)
{
    const WlSystem *system = calibration->system;
    if (calibration->chose_system)
        wl_warn(calibration->notes,
                "It starts from %s, the catalogue's system that is nearest to the measurements. "
                "--on names another.",
                wl_request_first(calibration->request, WL_OPTION_ON)->text);
    if (calibration->chose_system && !wl_request_first(options, WL_OPTION_MPI) &&
        !find_shared_columns(calibration).mpi && !system->mpi.device.has_kernels)
        wl_warn(calibration->warnings,
                "the library is taken to be %s, and its rules choose the collectives' algorithms; "
                "--mpi names the real one",
                system->mpi.model);
    if (sets(options, "bench.") || sets(options, "pattern."))
        wl_warn(calibration->warnings,
                "a benchmark's settings hold for the fit, but are no part of "
                "a system, so its file does not keep them");
    if (wl_request_first(options, WL_OPTION_SUITE))
        wl_warn(calibration->notes, "--suite is no part of a system; give it to `validate` too.");
}

/* The catalogue's stand-in has no size that a job should be held to. */
static gboolean leave_size_open(WlCalibration *calibration, GError **error)
{
    const WlSettings *known = calibration->known;
    if (!calibration->system->node.caches.is_stand_in || wl_settings_value(known, "node.cores") ||
        wl_settings_value(known, "node.fits_job") || wl_settings_is_users(known, "node.cpu.cores"))
        return TRUE;
    assume(calibration->request, WL_OPTION_SET,
           calibration->chose_system ? "node.fits_job=yes" : "node.fits_job=grow");
    wl_warn(calibration->notes, "Nothing gives the node's size, so it follows a job's ranks. "
                                "--set node.cores=N or --set node.cpu=NAME gives it.");
    g_autoptr(GPtrArray) told_before = wl_warnings_new();
    return build(calibration, told_before, error);
}

/* Intel's benchmarks come with its library, and other closed ones are nearer to that than to Open
 * MPI. NULL leaves it to the system. */
static const char *guess_library(const WlCalibration *calibration)
{
    const char *guess = NULL;
    for (guint i = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        if (g_str_has_prefix(point->test, "osu_"))
            return NULL;
        if (g_strcmp0(point->suite, "imb") == 0 && strcmp(point->test, point->benchmark) != 0)
            guess = "intel-2021";
    }
    return guess;
}

gboolean wl_calibration_start(WlCalibration *calibration, const WlRequest *options, GError **error)
{
    if (!check_options(options, error))
        return FALSE;
    calibration->request = wl_request_new();
    const WlPoint *first = wl_calibration_point(calibration, 0);
    gboolean is_nccl = wl_point_is_nccls(first);
    assume(calibration->request, WL_OPTION_SET,
           is_nccl ? "bench.message_budget=600" : "bench.message_budget=5000");
    wl_request_overlay(calibration->request, options);
    gboolean names_library = wl_request_first(options, WL_OPTION_MPI) != NULL;
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    if (wl_request_first(options, WL_OPTION_ON) && !build(calibration, told_later, error))
        return FALSE;
    if (is_nccl && !names_library &&
        !(calibration->system && calibration->system->mpi.device.has_kernels))
        assume(calibration->request, WL_OPTION_MPI, first->library);
    else if (!names_library && !calibration->system && guess_library(calibration) &&
             !wl_request_first(options, WL_OPTION_ENV) &&
             !wl_request_first(options, WL_OPTION_ENV_FILE))
        assume(calibration->request, WL_OPTION_MPI, guess_library(calibration));
    if (!calibration->system)
        choose_system(calibration);
    if (!take_columns(calibration, error) || !build(calibration, calibration->warnings, error))
        return FALSE;
    note_assumptions(calibration, options);
    return leave_size_open(calibration, error);
}

gboolean wl_calibration_is_fixed(const WlCalibration *calibration, const char *key)
{
    return wl_settings_is_users(calibration->known, key) &&
           wl_settings_value(calibration->known, key) != wl_settings_value(calibration->base, key);
}
