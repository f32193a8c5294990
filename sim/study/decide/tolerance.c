/* How much latency can be added before the job loses 1, 2 or 5% of its speed.
 *
 * The loss is nearly a convex, piecewise linear function of the added latency: flat while the delay
 * hides behind other work, and then as steep as the messages on the critical path are many. Each
 * round tries one point for each loss that is not yet placed: along the line through the nearest
 * points, and from the third round on, every other time, halfway between them, which ends the
 * search at a sharp corner too. */
#include <math.h>

#include "study/decide/stages.h"

#define FIRST_TRY ((double)WL_MICROSECOND)
#define MOST_GROWTH 32.0
#define PRECISION 0.005 /* of the loss, or failing that, of the latency */
#define RESOLUTION 4.0  /* picoseconds */
enum { MOST_ROUNDS = 40 };

typedef struct {
    double added, loss;
} Point;

typedef struct {
    GArray *points;
    gboolean has_failed; /* in a run, which ends its search */
} Curve;

typedef struct {
    guint candidate;
    double added;
} Try;

static int compare_points(const void *a, const void *b)
{
    double first = ((const Point *)a)->added;
    double second = ((const Point *)b)->added;
    return (first > second) - (first < second);
}

static double along(Point from, Point to, double loss)
{
    return from.added + (to.added - from.added) * (loss - from.loss) / (to.loss - from.loss);
}

/* As estimate(), where point `above` is the first to reach the loss. */
static double estimate_between(const GArray *points, guint above, double loss, gboolean bisects,
                               double *added)
{
    Point low = g_array_index(points, Point, above - 1);
    Point high = g_array_index(points, Point, above);
    *added = along(low, high, loss);
    if (high.loss <= loss * (1 + PRECISION) ||
        high.added - low.added <= fmax(PRECISION * high.added, RESOLUTION))
        return 0;
    if (bisects)
        return low.added > 0 ? sqrt(low.added * high.added) : high.added / 4;
    /* Past a corner, the two points above lie on the line that is wanted. */
    gboolean has_higher = above + 1 < points->len && low.loss < loss / 2;
    double back =
        has_higher ? along(high, g_array_index(points, Point, above + 1), loss) : (double)NAN;
    return back > *added && back < high.added ? back : *added;
}

/* Sets the best estimate, and returns the latency to try next, or 0 if the estimate is good. The
 * points are sorted, and the first is the origin. */
static double estimate(const GArray *points, double loss, gboolean bisects, double *added)
{
    guint above = 1;
    while (above < points->len && g_array_index(points, Point, above).loss < loss * (1 - PRECISION))
        above++;
    if (above < points->len)
        return estimate_between(points, above, loss, bisects, added);
    Point low = g_array_index(points, Point, above - 1);
    *added = INFINITY;
    if (above == 1 || low.added >= WL_MOST_ADDED_LATENCY)
        return above == 1 ? FIRST_TRY : 0;
    Point before = g_array_index(points, Point, above - 2);
    double ahead = low.loss > before.loss ? along(before, low, loss) : (double)INFINITY;
    return fmin(CLAMP(ahead, (bisects ? 2 : 1) * low.added, MOST_GROWTH * low.added),
                WL_MOST_ADDED_LATENCY);
}

static gboolean add_try(const WlCandidate *candidate, Try try, GArray *tries, WlTrials *trials,
                        GError **error)
{
    const Try *last = tries->len ? &g_array_index(tries, Try, tries->len - 1) : NULL;
    /* Half goes to each adapter, in whole picoseconds. */
    try.added = 2 * fmax(round(try.added / 2), 1);
    if (last && last->candidate == try.candidate && last->added == try.added)
        return TRUE;
    g_array_append_val(tries, try);
    for (guint i = 0; i < candidate->tasks->len; i++)
        if (!wl_run_add_latency(wl_trials_add(trials, wl_candidate_task(candidate, i)), try.added,
                                trials->systems, error))
            return FALSE;
    return TRUE;
}

static gboolean plan_round(const WlDecision *decision, const Curve *curves, guint round,
                           GArray *tries, WlTrials *trials, GError **error)
{
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        for (guint level = 0; level < WL_TOLERANCES; level++) {
            double *tolerance = &candidate->sensitivity.tolerances[level];
            double next = estimate(curves[i].points, WL_TOLERATED_LOSSES[level] / 100.0,
                                   round > 2 && round % 2, tolerance);
            if (next > 0 && curves[i].has_failed)
                *tolerance = (double)NAN;
            else if (next > 0 && round < MOST_ROUNDS &&
                     !add_try(candidate, (Try){i, next}, tries, trials, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void take_round(const WlDecision *decision, Curve *curves, const GArray *tries,
                       const WlTrials *trials)
{
    for (guint i = 0; i < tries->len; i++) {
        Try try = g_array_index(tries, Try, i);
        const WlCandidate *candidate = wl_decision_candidate(decision, try.candidate);
        Curve *curve = &curves[try.candidate];
        curve->has_failed = wl_trials_failure(trials, candidate) != NULL;
        if (curve->has_failed)
            continue;
        guint first = i * decision->mix->len;
        double before = candidate->sensitivity.time;
        double after = wl_trials_take_job(trials, candidate, &first);
        Point point = {try.added, (after - before) / fmax(before, 1)};
        g_array_sort(g_array_append_val(curve->points, point), compare_points);
    }
}

static void clear_curve(void *curve)
{
    g_array_unref(((Curve *)curve)->points);
}

gboolean wl_decision_find_tolerances(WlDecision *decision, WlRunner *runner, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(Curve));
    g_array_set_clear_func(all, clear_curve);
    Curve *curves = &g_array_index(g_array_set_size(all, decision->candidates->len), Curve, 0);
    for (guint i = 0; i < all->len; i++)
        curves[i].points = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Point)), 1);
    for (guint round = 0;; round++) {
        g_autoptr(WlTrials) trials = wl_trials_new();
        g_autoptr(GArray) tries = g_array_new(FALSE, FALSE, sizeof(Try));
        if (!plan_round(decision, curves, round, tries, trials, error))
            return FALSE;
        if (!tries->len)
            return TRUE;
        if (!wl_trials_run(trials, NULL, runner, error))
            return FALSE;
        take_round(decision, curves, tries, trials);
    }
}
