#include <math.h>

#include "report/trace/inspection.h"

typedef struct {
    const WlStatistics *traces[2];
    guint32 ranks; /* 0 if they cannot be compared one by one */
    gboolean timed;
    double *largest; /* by rank: the largest change in one function */
    const char **in; /* and that function */
} Comparison;

/* The time of a function, or of compute if `totals` is NULL and `is_compute`. */
static double time_of(const WlStatistics *trace, const WlCallTotals *totals, gboolean is_compute,
                      guint32 rank)
{
    return is_compute ? trace->compute[rank] : totals ? (double)totals[rank].time : 0;
}

static void set_totals(json_t *entry, const Comparison *comparison,
                       const WlCallTotals *const totals[2], gboolean is_compute)
{
    static const char *const keys[2][3] = {{"first_us", "first_calls", "first_bytes"},
                                           {"second_us", "second_calls", "second_bytes"}};
    double means[2] = {0};
    for (gsize side = 0; side < 2; side++) {
        const WlStatistics *trace = comparison->traces[side];
        WlCallTotals sum = {0};
        for (guint32 rank = 0; rank < trace->trace->ranks; rank++) {
            means[side] += time_of(trace, totals[side], is_compute, rank) / trace->trace->ranks;
            sum.calls += totals[side] ? totals[side][rank].calls : 0;
            sum.bytes += totals[side] ? totals[side][rank].bytes : 0;
        }
        means[side] = is_compute || comparison->timed ? means[side] : (double)NAN;
        wl_row_set_time(entry, keys[side][0], means[side]);
        json_object_set_new(entry, keys[side][1],
                            is_compute ? json_null() : json_integer((json_int_t)sum.calls));
        json_object_set_new(entry, keys[side][2],
                            is_compute ? json_null() : json_integer((json_int_t)sum.bytes));
    }
    wl_row_set_time(entry, "change_us", means[1] - means[0]);
}

/* `name` is NULL for compute. */
static json_t *compare_function(Comparison *comparison, const char *name)
{
    const WlCallTotals *const totals[2] = {
        name ? wl_statistics_function(comparison->traces[0], name) : NULL,
        name ? wl_statistics_function(comparison->traces[1], name) : NULL};
    json_t *entry = json_object();
    wl_row_set_text(entry, "name", name ? name : "compute");
    set_totals(entry, comparison, totals, !name);
    guint32 worst = 0;
    double worst_change = 0;
    for (guint32 rank = 0; rank < comparison->ranks; rank++) {
        double change = time_of(comparison->traces[1], totals[1], !name, rank) -
                        time_of(comparison->traces[0], totals[0], !name, rank);
        if (fabs(change) > fabs(worst_change)) {
            worst = rank;
            worst_change = change;
        }
        if (name && fabs(change) > comparison->largest[rank]) {
            comparison->largest[rank] = fabs(change);
            comparison->in[rank] = name;
        }
    }
    gboolean is_known = worst_change != 0 && (!name || comparison->timed);
    json_object_set_new(entry, "worst_rank", is_known ? json_integer(worst) : json_null());
    wl_row_set_time(entry, "worst_change_us", is_known ? worst_change : (double)NAN);
    return entry;
}

json_t *wl_inspection_difference(const WlStatistics *first, const WlStatistics *second)
{
    guint32 ranks = first->trace->ranks == second->trace->ranks ? first->trace->ranks : 0;
    g_autofree double *largest = g_new0(double, ranks + 1);
    g_autofree const char **in = g_new0(const char *, ranks + 1);
    Comparison comparison = {{first, second},
                             ranks,
                             first->trace->counts.recorded_time >= 0 &&
                                 second->trace->counts.recorded_time >= 0,
                             largest,
                             in};
    json_t *functions = json_pack("[o]", compare_function(&comparison, NULL));
    for (gsize side = 0; side < 2; side++) {
        const GArray *known = comparison.traces[side]->trace->profile->functions;
        for (guint i = 0; i < known->len; i++) {
            const WlFunction *function = &g_array_index(known, WlFunction, i);
            if (function->ranks && (side == 0 || !wl_statistics_function(first, function->name)))
                json_array_append_new(functions, compare_function(&comparison, function->name));
        }
    }
    json_t *by_rank = json_array();
    for (guint32 rank = 0; rank < ranks; rank++) {
        json_t *entry = json_pack("{s:I}", "rank", (json_int_t)rank);
        wl_row_set_time(entry, "compute_change_us", second->compute[rank] - first->compute[rank]);
        wl_row_set_time(entry, "mpi_change_us",
                        comparison.timed ? second->in_mpi[rank] - first->in_mpi[rank]
                                         : (double)NAN);
        wl_row_set_text(entry, "function", comparison.timed ? in[rank] : NULL);
        json_array_append_new(by_rank, entry);
    }
    wl_rows_sort(functions, "change_us");
    wl_rows_sort(by_rank, "compute_change_us");
    return json_pack("{s:o, s:o}", "functions", functions, "ranks", by_rank);
}
