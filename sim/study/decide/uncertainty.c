/* The 95% interval of a job's time. Independent parts add as squares:
 *
 *   seeds        Student's interval of the mean over them; with one seed, the runs' own intervals
 *   parameters   the job is run again at each of a calibration's draws
 *   residual     the calibration's typical error, on the part of the time that is not compute
 *
 * Two candidates of one calibration err together, so only the difference of their errors counts
 * when they are compared. */
#include <math.h>

#include "base/batches.h"
#include "study/calibrate/draws.h"
#include "study/decide/stages.h"

#define NORMAL_95 1.959964

static const WlSystem *system_of(const WlCandidate *candidate)
{
    return wl_task_case(wl_candidate_task(candidate, 0), 0)->run.system;
}

static guint count_draws(const WlCandidate *candidate)
{
    return system_of(candidate) ? wl_calibration_draws(system_of(candidate)->settings) : 0;
}

gboolean wl_uncertainty_ask(const WlCandidate *candidate, WlTrials *trials, GError **error)
{
    for (guint draw = 0; draw < count_draws(candidate); draw++) {
        for (guint i = 0; i < candidate->tasks->len; i++) {
            WlRun *run = wl_trials_add(trials, wl_candidate_task(candidate, i));
            g_autoptr(GPtrArray) values = wl_calibration_draw(run->system->settings, draw, error);
            if (!values || !wl_run_change(run, values, trials->systems, error))
                return FALSE;
        }
    }
    return TRUE;
}

double wl_job_time_at_seed(const WlCandidate *candidate, guint seed)
{
    double time = 0;
    for (guint i = 0; i < candidate->tasks->len; i++)
        time += wl_candidate_task(candidate, i)->turns *
                wl_case_time(wl_task_case(wl_candidate_task(candidate, i), seed));
    return time;
}

/* One run averages over a load's phases, but not over seats, routes or neighbours. */
static double own_half_width(const WlCase *one, gboolean has_hashed_routes)
{
    const WlResult *result = one->result;
    if (has_hashed_routes || one->run.seating.order == WL_ORDER_RANDOM ||
        wl_load_has_neighbours(&one->run.load))
        return (double)NAN;
    if (one->run.trace)
        return (result->replay.ci_high - result->replay.ci_low) / 2;
    return result->benchmark.is_random ? result->benchmark.half_width : 0;
}

static double half_width_of_seeds(const WlCandidate *candidate, guint seeds)
{
    double squares = 0;
    for (guint i = 0; seeds == 1 && i < candidate->tasks->len; i++)
        squares += pow(wl_candidate_task(candidate, i)->turns *
                           own_half_width(wl_task_case(wl_candidate_task(candidate, i), 0),
                                          candidate->has_hashed_routes),
                       2);
    if (seeds == 1)
        return sqrt(squares);
    /* From the first, so that equal times give exactly 0. */
    double sum = 0;
    for (guint seed = 1; seed < seeds; seed++) {
        double step = wl_job_time_at_seed(candidate, seed) - wl_job_time_at_seed(candidate, 0);
        sum += step;
        squares += step * step;
    }
    return wl_student(seeds - 1) * sqrt((squares - sum * sum / seeds) / (seeds - 1) / seeds);
}

static double time_not_computing(const WlCandidate *candidate)
{
    double time = 0;
    for (guint i = 0; i < candidate->tasks->len; i++) {
        const WlCase *one = wl_task_case(wl_candidate_task(candidate, i), 0);
        double compute = one->run.trace
                             ? (double)one->result->replay.critical_path.parts[WL_PATH_COMPUTE]
                             : one->result->benchmark.cpu.compute;
        time += wl_candidate_task(candidate, i)->turns * fmax(wl_case_time(one) - compute, 0);
    }
    return time;
}

static double distance(const GArray *shifts, const GArray *others)
{
    double squares = 0;
    for (guint i = 0; i < shifts->len; i++)
        squares += pow(
            g_array_index(shifts, double, i) - (others ? g_array_index(others, double, i) : 0), 2);
    return sqrt(squares);
}

void wl_uncertainty_take(WlCandidate *candidate, const WlTrials *trials, guint *next)
{
    WlUncertainty *uncertainty = &candidate->uncertainty;
    uncertainty->seeds = wl_candidate_task(candidate, 0)->study->cases->len;
    uncertainty->of_seeds =
        half_width_of_seeds(candidate, uncertainty->seeds) / fmax(candidate->time, 1);
    guint draws = count_draws(candidate);
    if (!draws)
        return;
    const WlSystem *system = system_of(candidate);
    double fitted = fmax(wl_job_time_at_seed(candidate, 0), 1);
    uncertainty->calibration = wl_settings_value(system->settings, WL_PARAMETERS_KEY)->origin;
    uncertainty->shifts = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint draw = 0; draw <= draws; draw++) {
        double shift =
            draw < draws ? (wl_trials_take_job(trials, candidate, next) / fitted - 1) / sqrt(draws)
                         : system->calibration.residual * time_not_computing(candidate) / fitted;
        shift *= NORMAL_95;
        g_array_append_val(uncertainty->shifts, shift);
    }
    uncertainty->of_calibration = distance(uncertainty->shifts, NULL);
}

/* fmax() passes over a spread that is unknown. */
static double known_spread_of_seeds(const WlCandidate *candidate)
{
    return fmax(candidate->uncertainty.of_seeds, 0);
}

double wl_candidate_spread(const WlCandidate *candidate)
{
    return hypot(known_spread_of_seeds(candidate), candidate->uncertainty.of_calibration);
}

double wl_spread_between(const WlCandidate *one, const WlCandidate *other)
{
    const WlUncertainty *first = &one->uncertainty;
    const WlUncertainty *second = &other->uncertainty;
    gboolean err_together = first->calibration &&
                            g_strcmp0(first->calibration, second->calibration) == 0 &&
                            first->shifts->len == second->shifts->len;
    return hypot(hypot(known_spread_of_seeds(one), known_spread_of_seeds(other)),
                 err_together ? distance(first->shifts, second->shifts)
                              : hypot(first->of_calibration, second->of_calibration));
}
