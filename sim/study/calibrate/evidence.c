/* Which of the measured points are fitted. A fit simulates each about a hundred times, so it takes
 * sizes that are well apart, and then the cheapest points as far as its budget goes. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/median.h"
#include "base/warnings.h"
#include "study/calibrate/calibration.h"
#include "study/prediction.h"
#include "workload/benchmark.h"

enum { SETTING_UP = 100 /* messages' worth, for any run */, SMALL = 256, WINDOW = 64 };
static const double BUDGET = 130e3;     /* messages, for all the points once */
static const double LEAST_RATIO = 1.4;  /* between two sizes of a series */
static const double COSTLY_RATIO = 2.5; /* the same for collectives */
static const double TWO_PLACES = 1.6;   /* between repeats that cannot be of one pair of cores */

static gboolean is_paired(const WlPoint *point, WlBenchmark *benchmark)
{
    *benchmark = (WlBenchmark){.shape = WL_PATTERN};
    wl_benchmark_find(point->benchmark, benchmark, NULL);
    return wl_benchmark_is_paired(benchmark);
}

double wl_point_work(const WlPoint *point)
{
    WlBenchmark benchmark;
    double ranks = point->ranks, bytes = (double)point->bytes;
    double packets = CLAMP(bytes / 8192, 1, 4);
    if (is_paired(point, &benchmark))
        return SETTING_UP +
               3 * ranks * packets * (wl_benchmark_has_window(&benchmark) ? WINDOW : 1);
    if (strcmp(point->benchmark, "gpcnet") == 0)
        return INFINITY;
    double each = 2 * ceil(log2(ranks));
    if (wl_point_is_nccls(point) && benchmark.shape == WL_ONE_COLLECTIVE &&
        benchmark.collective != WL_ALLTOALL)
        each = fmax(2 * ranks * CLAMP(bytes / 16384 / ranks, 1, 8), bytes / 0x1p20);
    else if (wl_benchmark_calls(&benchmark, WL_ALLTOALL) ||
             (wl_benchmark_calls(&benchmark, WL_ALLGATHER) && bytes * ranks > 0x1p16))
        each = ranks * packets;
    return SETTING_UP + (wl_point_is_nccls(point) ? 6 : 3) * ranks * each;
}

static const WlPoint *sample_of(const WlMeasurements *measurements, const WlPoint *point, guint i)
{
    return &g_array_index(measurements->samples, WlPoint, point->first_sample + i);
}

/* The medians of the repeats that are near the fastest, and near the slowest. */
static void find_extremes(const WlMeasurements *measurements, const WlPoint *point, double *fastest,
                          double *slowest)
{
    guint count = MAX(point->repeats, 1), tail = MAX(count / 4, 1);
    g_autofree double *times = g_new(double, count);
    for (guint i = 0; i < count; i++)
        times[i] = sample_of(measurements, point, i)->time;
    wl_median(times, count);
    *fastest = wl_median(times, tail);
    *slowest = wl_median(times + count - tail, tail);
}

/* Files do not say which cores a ping-pong ran on, and it is usual to try several. */
static gboolean mixes_places(const WlMeasurements *measurements, const WlPoint *like)
{
    if (like->nodes != 1 || like->ranks != 2 || like->mapping ||
        strcmp(like->benchmark, "latency") != 0)
        return FALSE;
    guint small = 0, apart = 0;
    for (guint i = 0; i < measurements->points->len; i++) {
        const WlPoint *point = &g_array_index(measurements->points, WlPoint, i);
        double fastest = 0, slowest = 0;
        if (point->series != like->series || point->bytes > SMALL)
            continue;
        find_extremes(measurements, point, &fastest, &slowest);
        small++;
        apart += slowest > TWO_PLACES * fastest;
    }
    return 4 * apart > 3 * small;
}

static void add_places(WlCalibration *calibration, WlPoint near)
{
    near.spread = 0;
    WlPoint far = near;
    find_extremes(calibration->measurements, &near, &near.time, &far.time);
    far.mapping = g_intern_static_string("socket");
    g_array_append_val(calibration->points, near);
    g_array_append_val(calibration->points, far);
    wl_warn(calibration->notes,
            "The ping-pongs inside a node differ too much to be repeats. The fastest are taken to "
            "be between neighbouring cores, and the slowest between sockets.");
}

/* One system has one library, and NCCL's points go to it only if there is nothing else. */
static gboolean is_for_nccl(const WlMeasurements *measurements, const WlRequest *options)
{
    const WlConfig *given = wl_request_first(options, WL_OPTION_MPI);
    guint nccl = 0;
    for (guint i = 0; i < measurements->points->len; i++)
        nccl += (guint)wl_point_is_nccls(&g_array_index(measurements->points, WlPoint, i));
    return nccl &&
           (given ? strstr(given->text, "nccl") != NULL : nccl == measurements->points->len);
}

static gboolean is_apart(const WlPoint *point, const WlPoint *last, const WlPoint *next)
{
    WlBenchmark benchmark;
    double ratio = is_paired(point, &benchmark) ? LEAST_RATIO : COSTLY_RATIO;
    return !last || last->series != point->series || !next || next->series != point->series ||
           (double)point->bytes >= ratio * (double)last->bytes;
}

static void take_points(WlCalibration *calibration, gboolean wants_nccl)
{
    const GArray *all = calibration->measurements->points;
    const WlPoint *last = NULL;
    guint loaded = 0, of_nccl = 0, of_mpi = 0;
    gboolean is_mixed = FALSE;
    for (guint i = 0; i < all->len; i++) {
        const WlPoint *point = &g_array_index(all, WlPoint, i);
        gboolean is_loaded = point->load && strcmp(point->load, "idle") != 0;
        gboolean is_foreign = wl_point_is_nccls(point) && !wants_nccl;
        loaded += (guint)is_loaded;
        of_nccl += (guint)is_foreign;
        if (is_loaded || is_foreign || (point->flags & WL_POINT_SENDS_NOTHING) ||
            !is_apart(point, last, i + 1 < all->len ? point + 1 : NULL))
            continue;
        if (!last || last->series != point->series)
            is_mixed = mixes_places(calibration->measurements, point);
        last = point;
        of_mpi += wants_nccl && !point->library && !g_str_has_suffix(point->benchmark, "-device");
        if (is_mixed)
            add_places(calibration, *point);
        else
            g_array_append_val(calibration->points, *point);
    }
    if (loaded)
        wl_warn(calibration->warnings, "points that were measured under a load are not fitted: %u",
                loaded);
    if (of_nccl)
        wl_warn(calibration->warnings,
                "%u points of NCCL are not fitted, as a system has one library; calibrate again "
                "with --mpi nccl-2, --on this system and only their files",
                of_nccl);
    if (of_mpi)
        wl_warn(calibration->warnings,
                "points of MPI are fitted as if NCCL had run them, as a system has one library; "
                "give only NCCL's files, or leave out --mpi");
}

/* The lowest go first. A collective's later sizes give way to other series' earlier ones. */
static double *find_priorities(const WlCalibration *calibration)
{
    double *priorities = g_new(double, calibration->points->len + 1);
    for (guint i = 0, earlier = 0; i < calibration->points->len; i++) {
        const WlPoint *point = wl_calibration_point(calibration, i);
        WlBenchmark benchmark;
        earlier = i && point[-1].series == point->series ? earlier + 1 : 0;
        priorities[i] = wl_point_work(point) * (is_paired(point, &benchmark) ? 1 : 1 + earlier);
    }
    return priorities;
}

static int compare_places(const void *a, const void *b, void *priorities)
{
    double first = ((double *)priorities)[*(const guint *)a];
    double second = ((double *)priorities)[*(const guint *)b];
    return (first > second) - (first < second);
}

static void keep_to_budget(WlCalibration *calibration)
{
    guint count = calibration->points->len, kept = 0;
    g_autofree double *priorities = find_priorities(calibration);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_places, priorities);
    g_autofree gboolean *fits = g_new0(gboolean, count + 1);
    double left = BUDGET;
    for (guint i = 0; i < count; i++) {
        guint place = g_array_index(order, guint, i);
        double work = wl_point_work(wl_calibration_point(calibration, place));
        fits[place] = work <= left;
        left -= fits[place] ? work : 0;
    }
    for (guint i = 0; i < count; i++)
        if (fits[i])
            *wl_calibration_point(calibration, kept++) = *wl_calibration_point(calibration, i);
    calibration->too_costly = count - kept;
    g_array_set_size(calibration->points, kept);
    if (calibration->too_costly)
        wl_warn(calibration->warnings,
                "%u large points are not fitted, as they take too long to simulate in every "
                "round; `wirelag validate` predicts them",
                calibration->too_costly);
}

gboolean wl_calibration_gather(WlCalibration *calibration, const WlRequest *options, GError **error)
{
    take_points(calibration, is_for_nccl(calibration->measurements, options));
    keep_to_budget(calibration);
    return calibration->points->len ||
           wl_refuse(error, "the files have nothing that can be fitted; add a small idle run, such "
                            "as osu_latency and osu_bw between two ranks");
}
