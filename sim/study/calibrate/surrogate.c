#include "study/calibrate/surrogate.h"

#include <cminpack.h>
#include <math.h>

#include "base/median.h"
#include "base/random.h"

enum { SAMPLES = 4 * WL_DRAWS, MOST_STEPS = 60 };
static const double FREEDOM = 4;       /* of Student's t */
static const double FOLLOWING = 0.7;   /* of another unknown's change, what moves a prior */
static const double FARTHEST = 12;     /* from a prior's centre, in ln(cost) */
static const double LEAST_SHARE = 0.1; /* of a time, below which the line is not believed */

/* The variables are ln((cost + floor) / (centre + floor)). */
typedef struct {
    const WlSurrogate *surrogate;
    double slack;          /* times the noise */
    const double *jitters; /* by residual, in standard deviations; or NULL */
} Problem;

static double cost_at(const WlUnknown *unknown, double variable)
{
    double floor = unknown->rule->floor;
    double cost = (unknown->centre + floor) * exp(CLAMP(variable, -FARTHEST, FARTHEST)) - floor;
    return CLAMP(cost, unknown->low, unknown->high);
}

static double variable_at(const WlUnknown *unknown, double cost)
{
    return log((cost + unknown->rule->floor) / (unknown->centre + unknown->rule->floor));
}

/* The root of rho, with the sign of z. */
static double soften(double z, double *slope)
{
    double root = copysign(sqrt((FREEDOM + 1) * log1p(z * z / FREEDOM)), z);
    *slope = fabs(z) < 1e-6 ? sqrt((FREEDOM + 1) / FREEDOM)
                            : (FREEDOM + 1) * z / (FREEDOM + z * z) / root;
    return root;
}

static double noise_of(const WlCalibration *calibration, guint index)
{
    const WlPoint *point = wl_calibration_point(calibration, index);
    double noise = calibration->noise[point->nodes > 1];
    return sqrt(noise * noise + point->rounding * point->rounding +
                point->spread * point->spread / MAX(point->repeats, 1));
}

static double prior_miss(const WlCalibration *calibration, const double *variables, guint index)
{
    const WlUnknown *unknown = wl_unknown(calibration, index);
    double led = unknown->follows < 0 ? 0 : FOLLOWING * variables[unknown->follows];
    return (variables[index] - led) / unknown->sigma;
}

double wl_misfit(const WlCalibration *calibration, const double *costs, const double *times)
{
    g_autofree double *variables = g_new0(double, calibration->unknowns->len + 1);
    double sum = 0, unused = 0;
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        variables[j] = variable_at(wl_unknown(calibration, j), costs[j]);
        sum += pow(soften(prior_miss(calibration, variables, j), &unused), 2);
    }
    for (guint i = 0; i < calibration->points->len; i++) {
        double miss = log(MAX(times[i], 1) / wl_calibration_point(calibration, i)->time);
        sum += pow(soften(miss / noise_of(calibration, i), &unused), 2);
    }
    return sum;
}

static void predict(const WlSurrogate *surrogate, const double *variables, double *times)
{
    const WlCalibration *calibration = surrogate->calibration;
    gsize count = calibration->points->len;
    for (gsize i = 0; i < count; i++)
        times[i] = surrogate->times[i];
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        double change = cost_at(wl_unknown(calibration, j), variables[j]) - surrogate->costs[j];
        for (gsize i = 0; i < count; i++)
            times[i] += surrogate->slopes[j * count + i] * change;
    }
    for (gsize i = 0; i < count; i++)
        times[i] = fmax(times[i], fmax(LEAST_SHARE * surrogate->times[i], 1));
}

/* `weights` has each residual's slope in its point's time, or in its own variable. */
static void fill_jacobian(const WlSurrogate *surrogate, const double *variables,
                          const double *weights, double *jacobian, gsize rows)
{
    const WlCalibration *calibration = surrogate->calibration;
    gsize count = calibration->points->len;
    memset(jacobian, 0, rows * calibration->unknowns->len * sizeof *jacobian);
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        const WlUnknown *unknown = wl_unknown(calibration, j);
        double cost = cost_at(unknown, variables[j]);
        gboolean is_beyond = fabs(variable_at(unknown, cost) - variables[j]) > 1e-9;
        for (gsize i = 0; i < count && !is_beyond; i++)
            jacobian[j * rows + i] =
                weights[i] * surrogate->slopes[j * count + i] * (cost + unknown->rule->floor);
        jacobian[j * rows + count + j] = weights[count + j];
        if (unknown->follows >= 0)
            jacobian[(gsize)unknown->follows * rows + count + j] = -FOLLOWING * weights[count + j];
    }
}

static int evaluate(void *data, int rows, G_GNUC_UNUSED int columns, const double *variables,
                    double *residuals, double *jacobian, int stride, int request)
{
    const Problem *problem = data;
    const WlCalibration *calibration = problem->surrogate->calibration;
    guint count = calibration->points->len;
    g_autofree double *weights = g_new0(double, (gsize)rows);
    predict(problem->surrogate, variables, weights);
    for (guint i = 0; i < (guint)rows; i++) {
        double z = 0, scale = 0, slope = 0;
        if (i < count) {
            double noise = problem->slack * noise_of(calibration, i);
            z = log(weights[i] / wl_calibration_point(calibration, i)->time) / noise;
            scale = noise * weights[i];
        } else {
            z = prior_miss(calibration, variables, i - count);
            scale = wl_unknown(calibration, i - count)->sigma;
        }
        double root = soften(z + (problem->jitters ? problem->jitters[i] : 0), &slope);
        weights[i] = slope / scale;
        if (request == 1)
            residuals[i] = root;
    }
    if (request == 2)
        fill_jacobian(problem->surrogate, variables, weights, jacobian, (gsize)stride);
    return 0;
}

static double descend(Problem problem, double *variables)
{
    const WlCalibration *calibration = problem.surrogate->calibration;
    gsize n = calibration->unknowns->len, m = calibration->points->len + n;
    g_autofree double *room = g_new0(double, m *(n + 2) + 5 * n);
    g_autofree int *pivots = g_new(int, n + 1);
    double *residuals = room, *jacobian = room + 2 * m, *scales = jacobian + m * n;
    for (gsize j = 0; j < n; j++)
        scales[j] = 1;
    int calls = 0, jacobians = 0;
    if (n)
        lmder(evaluate, &problem, (int)m, (int)n, variables, residuals, jacobian, (int)m, 1e-5,
              1e-4, 0, MOST_STEPS, scales, 2, 1, 0, &calls, &jacobians, pivots, scales + n,
              scales + 2 * n, scales + 3 * n, scales + 4 * n, room + m);
    evaluate(&problem, (int)m, (int)n, variables, residuals, jacobian, (int)m, 1);
    return pow(enorm((int)m, residuals), 2);
}

static double *find_variables(const WlSurrogate *surrogate)
{
    const WlCalibration *calibration = surrogate->calibration;
    double *variables = g_new0(double, calibration->unknowns->len + 1);
    for (guint j = 0; j < calibration->unknowns->len; j++)
        variables[j] = variable_at(wl_unknown(calibration, j), surrogate->costs[j]);
    return variables;
}

double wl_surrogate_solve(const WlSurrogate *surrogate, double *costs)
{
    const WlCalibration *calibration = surrogate->calibration;
    g_autofree double *near = find_variables(surrogate);
    g_autofree double *wide = find_variables(surrogate);
    double from_near = descend((Problem){surrogate, 1, NULL}, near);
    /* With more slack at first, a series that is far off is not taken for outliers. */
    descend((Problem){surrogate, 4, NULL}, wide);
    double from_wide = descend((Problem){surrogate, 1, NULL}, wide);
    for (guint j = 0; j < calibration->unknowns->len; j++)
        costs[j] = cost_at(wl_unknown(calibration, j), (from_wide < from_near ? wide : near)[j]);
    return MIN(from_near, from_wide);
}

/* Box and Muller. */
static double draw_normal(guint64 stream)
{
    double radius = wl_random_fraction(stream, 0);
    double angle = wl_random_fraction(stream, 1);
    return sqrt(-2 * log(radius)) * cos(2 * G_PI * angle);
}

static void sum_up(WlUnknown *unknown, const double *changes)
{
    double variable = variable_at(unknown, unknown->cost);
    double value = wl_unknown_value(unknown, unknown->cost);
    double squares = 0, factors[SAMPLES];
    for (guint sample = 0; sample < SAMPLES; sample++) {
        double factor =
            wl_unknown_value(unknown, cost_at(unknown, variable + changes[sample])) / value;
        factor = isnan(factor) || !(value > 0) ? 1 : CLAMP(factor, 0.05, 20);
        squares += changes[sample] * changes[sample];
        factors[sample] = factor;
        if (sample < WL_DRAWS)
            unknown->draws[sample] = factor;
    }
    unknown->spread =
        (wl_quantile(factors, SAMPLES, 0.84) - wl_quantile(factors, SAMPLES, 0.16)) / 2;
    unknown->is_determined = sqrt(squares / SAMPLES) < unknown->rule->sigma / 2;
}

void wl_surrogate_draw(const WlSurrogate *surrogate)
{
    const WlCalibration *calibration = surrogate->calibration;
    gsize n = calibration->unknowns->len, m = calibration->points->len + n;
    g_autofree double *changes = g_new0(double, n *SAMPLES + 1);
    g_autofree double *jitters = g_new(double, m);
    g_autofree double *best = find_variables(surrogate);
    descend((Problem){surrogate, 1, NULL}, best);
    for (guint sample = 0; sample < SAMPLES; sample++) {
        /* Draws come in opposite pairs, so that a few of them centre on the fit. */
        for (gsize i = 0; i < m; i++)
            jitters[i] = (sample % 2 ? -1 : 1) * draw_normal(wl_random(sample / 2, i));
        g_autofree double *variables = g_memdup2(best, (n + 1) * sizeof *best);
        descend((Problem){surrogate, 1, jitters}, variables);
        for (gsize j = 0; j < n; j++)
            changes[j * SAMPLES + sample] = variables[j] - best[j];
    }
    for (guint j = 0; j < n; j++)
        sum_up(wl_unknown(calibration, j), &changes[(gsize)j * SAMPLES]);
}
