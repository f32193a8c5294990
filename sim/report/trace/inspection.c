#include "report/trace/inspection.h"

#include <math.h>

#include "base/warnings.h"
#include "report/answer.h"
#include "report/study/results.h"
#include "report/study/summary.h"

enum { HEAVIEST_PAIRS = 8, RANKS_SHOWN = 8 };

static gboolean is_timed(const WlStatistics *statistics)
{
    return statistics->trace->counts.recorded_time >= 0;
}

static json_t *list_functions(const WlStatistics *statistics)
{
    const WlWorkload *trace = statistics->trace;
    json_t *list = json_array();
    for (guint i = 0; i < trace->profile->functions->len; i++) {
        const WlFunction *function = &g_array_index(trace->profile->functions, WlFunction, i);
        WlCallTotals sum = {0};
        double time = is_timed(statistics) ? 0 : (double)NAN;
        for (guint32 rank = 0; function->ranks && rank < trace->ranks; rank++) {
            sum = (WlCallTotals){sum.calls + function->ranks[rank].calls,
                                 sum.bytes + function->ranks[rank].bytes,
                                 MAX(sum.time, function->ranks[rank].time)};
            time += (double)function->ranks[rank].time;
        }
        if (!sum.calls)
            continue;
        json_t *entry = json_object();
        wl_row_set_text(entry, "name", function->name);
        wl_row_set_count(entry, "calls", sum.calls);
        wl_row_set_count(entry, "bytes", sum.bytes);
        wl_row_set_time(entry, "time_us", time / trace->ranks);
        wl_row_set_time(entry, "time_max_us",
                        is_timed(statistics) ? (double)sum.time : (double)NAN);
        wl_row_set_number(entry, "share",
                          time / trace->ranks / (double)trace->counts.recorded_time);
        json_array_append_new(list, entry);
    }
    wl_rows_sort(list, is_timed(statistics) ? "time_us" : "calls");
    return list;
}

static json_t *list_sizes(const WlTally *messages)
{
    json_t *list = json_array();
    for (int class = 0; class < WL_SIZE_CLASSES; class ++) {
        if (!messages->sizes[class].messages)
            continue;
        json_t *entry = json_object();
        wl_row_set_count(entry, "from_bytes", ((guint64)1 << class) / 2);
        wl_row_set_count(entry, "below_bytes", (guint64)1 << class);
        wl_row_set_count(entry, "messages", messages->sizes[class].messages);
        wl_row_set_count(entry, "bytes", (guint64)messages->sizes[class].bytes);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *list_times(const double *picoseconds, guint32 count)
{
    json_t *list = json_array();
    for (guint32 i = 0; i < count; i++)
        json_array_append_new(list, json_real(wl_microseconds(picoseconds[i])));
    return list;
}

static void set_balance(json_t *row, const WlStatistics *statistics)
{
    guint32 ranks = statistics->trace->ranks;
    guint32 busiest = 0;
    double compute = 0;
    double in_mpi = is_timed(statistics) ? 0 : (double)NAN;
    for (guint32 rank = 0; rank < ranks; rank++) {
        compute += statistics->compute[rank] / ranks;
        in_mpi += statistics->in_mpi[rank] / ranks;
        busiest = statistics->compute[rank] > statistics->compute[busiest] ? rank : busiest;
    }
    wl_row_set_time(row, "mpi_us", in_mpi);
    wl_row_set_time(row, "compute_us", compute);
    wl_row_set_time(row, "compute_max_us", statistics->compute[busiest]);
    wl_row_set_count(row, "busiest_rank", busiest);
    wl_row_set_number(row, "imbalance", statistics->compute[busiest] / compute - 1);
}

json_t *wl_inspection_document(const WlInspection *inspection)
{
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    for (guint i = 0; i < inspection->count; i++)
        wl_warnings_add_all(warnings, inspection->traces[i]->trace->warnings);
    const WlStatistics *last = inspection->traces[inspection->count - 1];
    if (last->trace->ranks != inspection->traces[0]->trace->ranks)
        wl_warn(warnings,
                "the traces have different numbers of ranks, so only their means are compared");
    json_t *document = wl_document_new("inspect", warnings);
    for (guint i = 0; i < inspection->count; i++) {
        const WlStatistics *statistics = inspection->traces[i];
        json_t *row = wl_document_add_row(document);
        if (inspection->count > 1)
            wl_row_set_text(row, "trace", statistics->trace->name);
        wl_row_set_text(row, "trace_format", statistics->trace->format);
        wl_row_set_trace_counts(row, statistics->trace);
        set_balance(row, statistics);
        json_object_set_new(row, "functions", list_functions(statistics));
        json_object_set_new(row, "sizes", list_sizes(statistics->messages));
        if (inspection->pairs)
            json_object_set_new(row, "pairs", wl_json_pairs(statistics->messages->pairs));
        if (inspection->per_rank) {
            json_object_set_new(row, "rank_compute_us",
                                list_times(statistics->compute, statistics->trace->ranks));
            json_object_set_new(row, "rank_mpi_us",
                                is_timed(statistics)
                                    ? list_times(statistics->in_mpi, statistics->trace->ranks)
                                    : json_null());
        }
    }
    if (inspection->count == 2)
        json_object_set_new(document, "difference",
                            wl_inspection_difference(inspection->traces[0], last));
    return document;
}

static int compare_weight(const void *a, const void *b)
{
    return (((const WlPair *)a)->bytes < ((const WlPair *)b)->bytes) -
           (((const WlPair *)a)->bytes > ((const WlPair *)b)->bytes);
}

static void add_matrix(WlSheet *sheet, const WlStatistics *statistics, const json_t *row)
{
    if (json_object_get(row, "pairs")) {
        wl_sheet_add_pairs(sheet, "Who sends to whom", json_object_get(row, "pairs"));
        return;
    }
    g_autoptr(GArray) heaviest = g_array_copy(statistics->messages->pairs);
    g_array_sort(heaviest, compare_weight);
    g_autofree char *heading =
        heaviest->len > HEAVIEST_PAIRS
            ? g_strdup_printf("The heaviest of %u pairs (--pairs lists all)", heaviest->len)
            : g_strdup("Who sends to whom");
    g_autoptr(json_t) pairs =
        wl_json_pairs(g_array_set_size(heaviest, MIN(heaviest->len, HEAVIEST_PAIRS)));
    wl_sheet_add_pairs(sheet, heading, pairs);
}

static void add_ranks(WlSheet *sheet, const json_t *row)
{
    static const WlColumn columns[] = {{"rank", "rank", WL_CELL_COUNT},
                                       {"compute", "compute", WL_CELL_MICROSECONDS},
                                       {"mpi", "in MPI", WL_CELL_MICROSECONDS}};
    const json_t *compute = json_object_get(row, "rank_compute_us");
    g_autoptr(json_t) list = json_array();
    for (size_t rank = 0; rank < json_array_size(compute); rank++)
        json_array_append_new(
            list, json_pack("[I, O, O?]", (json_int_t)rank, json_array_get(compute, rank),
                            json_array_get(json_object_get(row, "rank_mpi_us"), rank)));
    wl_sheet_add_list(sheet, "Ranks", list, columns, G_N_ELEMENTS(columns));
}

static void add_one(WlSheet *sheet, const WlStatistics *statistics, const json_t *row)
{
    static const WlColumn functions[] = {
        {"name", "function", WL_CELL_TEXT},
        {"calls", "calls", WL_CELL_COUNT},
        {"bytes", "bytes", WL_CELL_COUNT},
        {"time_us", "mean rank", WL_CELL_MICROSECONDS},
        {"time_max_us", "slowest rank", WL_CELL_MICROSECONDS},
        {"share", "of the run", WL_CELL_PERCENT},
    };
    static const WlColumn sizes[] = {{"from_bytes", "from", WL_CELL_BYTES},
                                     {"below_bytes", "below", WL_CELL_BYTES},
                                     {"messages", "messages", WL_CELL_COUNT},
                                     {"bytes", "bytes", WL_CELL_COUNT}};
    if (json_array_size(json_object_get(row, "functions")))
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "Calls", json_object_get(row, "functions")),
                     functions);
    if (json_array_size(json_object_get(row, "sizes")))
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "Sizes of point-to-point messages",
                                        json_object_get(row, "sizes")),
                     sizes);
    add_matrix(sheet, statistics, row);
}

static void add_difference(WlSheet *sheet, const json_t *difference)
{
    static const WlColumn functions[] = {
        {"name", "function", WL_CELL_TEXT},
        {"change_us", "change", WL_CELL_MICROSECONDS},
        {"first_us", "first", WL_CELL_MICROSECONDS},
        {"second_us", "second", WL_CELL_MICROSECONDS},
        {"worst_rank", "most at rank", WL_CELL_COUNT},
        {"worst_change_us", "by", WL_CELL_MICROSECONDS},
        {"first_calls", "first's calls", WL_CELL_COUNT},
        {"second_calls", "second's", WL_CELL_COUNT},
        {"first_bytes", "first's bytes", WL_CELL_COUNT},
        {"second_bytes", "second's", WL_CELL_COUNT},
    };
    static const WlColumn ranks[] = {
        {"rank", "rank", WL_CELL_COUNT},
        {"compute_change_us", "compute", WL_CELL_MICROSECONDS},
        {"mpi_change_us", "in MPI", WL_CELL_MICROSECONDS},
        {"function", "most in", WL_CELL_TEXT},
    };
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "What changed, for the mean rank",
                                    json_object_get(difference, "functions")),
                 functions);
    g_autoptr(json_t) first_ranks = json_copy(json_object_get(difference, "ranks"));
    while (json_array_size(first_ranks) > RANKS_SHOWN)
        json_array_remove(first_ranks, json_array_size(first_ranks) - 1);
    if (json_array_size(first_ranks))
        WL_TABLE_ADD(
            wl_sheet_add_table(
                sheet,
                "The ranks whose compute changed most; the others' waits may follow from them",
                first_ranks),
            ranks);
}

WlSheet *wl_inspection_sheet(const WlInspection *inspection, const json_t *document)
{
    static const WlColumn overview[] = {
        {"trace", "trace", WL_CELL_TEXT},
        {"trace_format", "format", WL_CELL_TEXT},
        {"recorded_time_us", "recorded", WL_CELL_MICROSECONDS},
        {"mpi_us", "in MPI", WL_CELL_MICROSECONDS},
        {"compute_us", "compute", WL_CELL_MICROSECONDS},
        {"compute_max_us", "most", WL_CELL_MICROSECONDS},
        {"busiest_rank", "at rank", WL_CELL_COUNT},
        {"imbalance", "imbalance", WL_CELL_PERCENT},
    };
    json_t *rows = json_object_get(document, "rows");
    const WlStatistics *first = inspection->traces[0];
    g_autofree char *both =
        inspection->count == 2
            ? g_strdup_printf("%s against %s", inspection->traces[1]->trace->name,
                              first->trace->name)
            : NULL;
    WlSheet *sheet = wl_sheet_new(both ? both : first->trace->name);
    wl_sheet_answer_inspection(sheet, document);
    for (guint i = 0; i < inspection->count; i++)
        wl_summary_add_trace_counts(sheet,
                                    !both ? "Trace"
                                    : i   ? "Second"
                                          : "First",
                                    json_array_get(rows, i));
    WL_TABLE_ADD(wl_sheet_add_table(sheet, NULL, rows), overview);
    wl_sheet_add_line(
        sheet,
        "Times are for the mean rank. Imbalance is how far the most compute exceeds the mean.%s",
        first->counts_flops || inspection->traces[inspection->count - 1]->counts_flops
            ? " A flop counts as a nanosecond."
            : "");
    if (both)
        add_difference(sheet, json_object_get(document, "difference"));
    else
        add_one(sheet, first, json_array_get(rows, 0));
    for (guint i = 0; i < inspection->count; i++) {
        add_ranks(sheet, json_array_get(rows, i));
        if (both)
            wl_sheet_add_pairs(sheet, "Who sends to whom",
                               json_object_get(json_array_get(rows, i), "pairs"));
    }
    return sheet;
}
