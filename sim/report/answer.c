#include "report/answer.h"

#include <math.h>
#include <string.h>

#include "base/median.h"
#include "report/labels.h"

enum { MOST_EXPLAINED = 3 };
#define CLOSE 0.01 /* times that differ by less are not told apart */

/* Owns the pieces of its sentences. */
typedef struct {
    WlSheet *sheet;
    const json_t *document, *rows;
    GPtrArray *pieces;
    const char *subject; /* until the first sentence takes it */
} Writer;

static Writer begin(WlSheet *sheet, const json_t *document)
{
    wl_sheet_keep_to_page(sheet, TRUE);
    return (Writer){sheet, document, json_object_get(document, "rows"),
                    g_ptr_array_new_with_free_func(g_free), NULL};
}

static void finish(Writer *writer)
{
    wl_sheet_keep_to_page(writer->sheet, FALSE);
    g_ptr_array_unref(writer->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, finish)

static const char *keep(const Writer *writer, char *piece)
{
    g_ptr_array_add(writer->pieces, piece);
    return piece;
}

static const char *show(const Writer *writer, const json_t *row, const char *key, WlCellStyle style)
{
    return keep(writer, wl_row_format(row, key, style));
}

static const char *time_of(const Writer *writer, const json_t *row)
{
    return show(writer, row, "time_us", WL_CELL_MICROSECONDS);
}

static const char *name_row(const Writer *writer, const json_t *row, const GPtrArray *keys)
{
    return keep(writer, wl_results_label(row, keys));
}

static const char *times_as_long(const Writer *writer, double ratio)
{
    return keep(writer, isinf(ratio)   ? g_strdup("longer")
                        : ratio < 1.5  ? g_strdup_printf("%.2g%% longer", 100 * (ratio - 1))
                        : ratio < 99.5 ? g_strdup_printf("%.2g times as long", ratio)
                                       : g_strdup_printf("%.0f times as long", ratio));
}

/* The row with the most of a field, or with a sign of -1 the least; NULL if none has it. */
static const json_t *find_extreme(const json_t *rows, const char *key, double sign,
                                  const json_t *but)
{
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double value = sign * wl_row_number(row, key);
        if (row != but && !isnan(value) && (!best || value > sign * wl_row_number(best, key)))
            best = row;
    }
    return best;
}

static json_t *rows_like(const json_t *rows, const json_t *model, const char *key)
{
    json_t *like = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (wl_rows_agree(json_array_get(rows, i), model, key))
            json_array_append(like, json_array_get(rows, i));
    return like;
}

static gboolean are_close(const json_t *faster, const json_t *slower)
{
    return wl_row_number(slower, "time_us") <= (1 + CLOSE) * wl_row_number(faster, "time_us") ||
           wl_row_number(slower, "ci_low_us") <= wl_row_number(faster, "ci_high_us");
}

static void add_sentence(Writer *writer, GString *text)
{
    if (writer->subject)
        g_string_prepend(g_string_prepend(text, ": "), writer->subject);
    text->str[0] = g_ascii_toupper(text->str[0]);
    wl_sheet_add_answer(writer->sheet, "%s", text->str);
    writer->subject = NULL;
}

/* Of rows of one size and load. */
static void compare(Writer *writer, const json_t *rows, const GPtrArray *keys)
{
    const json_t *best = find_extreme(rows, "time_us", -1, NULL);
    const json_t *next = find_extreme(rows, "time_us", -1, best);
    const json_t *worst = find_extreme(rows, "time_us", 1, best);
    if (!best)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (wl_row_number(best, "bytes") > 0)
        g_string_printf(text, "at %s, ", show(writer, best, "bytes", WL_CELL_BYTES));
    g_string_append(text, wl_row_text(best, "benchmark") ? "one operation" : "the job");
    if (wl_results_differ(writer->document, "load") &&
        g_strcmp0(wl_row_text(best, "load"), "idle") != 0)
        g_string_append_printf(text, " under the %s load", wl_row_text(best, "load"));
    if (!worst) {
        g_string_append_printf(text, " takes %s on %s.", time_of(writer, best),
                               name_row(writer, best, keys));
    } else if (are_close(best, worst)) {
        g_string_append_printf(text, " takes %s", time_of(writer, best));
        if (strcmp(time_of(writer, best), time_of(writer, worst)) != 0)
            g_string_append_printf(text, " to %s", time_of(writer, worst));
        g_string_append_printf(text, " in the %zu cases, which are too close to call.",
                               json_array_size(rows));
    } else {
        g_string_append_printf(text, " is fastest with %s (%s)", name_row(writer, best, keys),
                               time_of(writer, best));
        if (are_close(best, next))
            g_string_append_printf(text, ", though %s is too close to call (%s)",
                                   name_row(writer, next, keys), time_of(writer, next));
        g_string_append_printf(
            text, ". It takes %s with %s (%s).",
            times_as_long(writer, wl_row_number(worst, "time_us") / wl_row_number(best, "time_us")),
            name_row(writer, worst, keys), time_of(writer, worst));
    }
    add_sentence(writer, text);
}

static void tell_range(const Writer *writer, const json_t *rows, const char *key, const char *lead,
                       WlCellStyle style)
{
    const json_t *least = find_extreme(rows, key, -1, NULL);
    const json_t *most = find_extreme(rows, key, 1, NULL);
    if (!most)
        return;
    g_autoptr(GPtrArray) keys = wl_results_all_differing(writer->document, "system", NULL);
    const char *low = show(writer, least, key, style);
    const char *high = show(writer, most, key, style);
    if (strcmp(low, high) == 0)
        wl_sheet_add_answer(writer->sheet, "%s %s.", lead, high);
    else
        wl_sheet_add_answer(writer->sheet, "%s from %s (%s) to %s (%s).", lead, low,
                            name_row(writer, least, keys), high, name_row(writer, most, keys));
}

static void tell_loads(const Writer *writer)
{
    g_autoptr(json_t) loaded = json_array();
    for (size_t i = 0; i < json_array_size(writer->rows); i++)
        if (g_strcmp0(wl_row_text(json_array_get(writer->rows, i), "load"), "idle") != 0)
            json_array_append(loaded, json_array_get(writer->rows, i));
    tell_range(writer, loaded, "slowdown", "Under load, the time over that of the idle machine is",
               WL_CELL_RATIO);
}

static void tell_cpu(const Writer *writer, const json_t *row, gboolean is_alone)
{
    double compute = wl_row_number(row, "compute_us");
    double overhead = wl_row_number(row, "cpu_overhead_us");
    double wait = wl_row_number(row, "cpu_wait_us");
    double total = compute + overhead + wait + wl_row_number(row, "cpu_stolen_us");
    if (total > 0)
        wl_sheet_add_answer(writer->sheet,
                            "%s mean rank computes for %.0f%% of its time, spends %.0f%% on the "
                            "overhead of messages, and waits for %.0f%%.",
                            is_alone ? "The" : "In the fastest case, the", 100 * compute / total,
                            100 * overhead / total, 100 * wait / total);
}

void wl_sheet_answer_study(WlSheet *sheet, const json_t *document, const char *subject)
{
    g_auto(Writer) writer = begin(sheet, document);
    writer.subject = subject;
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, NULL, "load");
    if (!keys->len)
        g_ptr_array_add(keys, (char *)"system");
    g_autoptr(json_t) rows = rows_like(writer.rows, json_array_get(writer.rows, 0), "load");
    const json_t *smallest = find_extreme(rows, "bytes", -1, NULL);
    const json_t *largest = find_extreme(rows, "bytes", 1, NULL);
    g_autoptr(json_t) small = smallest ? rows_like(rows, smallest, "bytes") : json_incref(rows);
    compare(&writer, small, keys);
    if (largest != smallest) {
        g_autoptr(json_t) large = rows_like(rows, largest, "bytes");
        compare(&writer, large, keys);
    }
    if (subject)
        return;
    if (wl_results_are_replays(document))
        tell_cpu(&writer, find_extreme(rows, "time_us", -1, NULL), json_array_size(rows) == 1);
    tell_range(&writer, writer.rows, "overlap", "The share that hides behind compute is",
               WL_CELL_PERCENT);
    tell_range(&writer, writer.rows, "useful_work", "The share of useful work is", WL_CELL_PERCENT);
    tell_loads(&writer);
}

void wl_sheet_answer_errors(WlSheet *sheet, const json_t *rows)
{
    g_auto(Writer) writer = begin(sheet, NULL);
    for (int fitted = 0; fitted < 2; fitted++) {
        g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            double error = 100 * fabs(wl_row_number(row, json_object_get(row, "bandwidth_error")
                                                             ? "bandwidth_error"
                                                             : "error"));
            if (!isnan(error) && json_is_true(json_object_get(row, "fitted")) == fitted)
                g_array_append_val(errors, error);
        }
        guint count = errors->len;
        if (!count)
            continue;
        double *sorted = &g_array_index(errors, double, 0);
        double median = wl_median(sorted, count);
        wl_sheet_add_answer(writer.sheet,
                            "Against %u measurement%s that it was %sfitted to, the model's median "
                            "error is %.0f%%, and its largest %.0f%%.",
                            count, count > 1 ? "s" : "", fitted ? "" : "not ", median,
                            sorted[count - 1]);
    }
}

void wl_sheet_answer_explanation(WlSheet *sheet, const json_t *document)
{
    g_auto(Writer) writer = begin(sheet, document);
    g_autoptr(GPtrArray) keys = wl_results_inputs_and_size(document, "system", NULL);
    for (size_t i = 0; i < MIN(json_array_size(writer.rows), MOST_EXPLAINED); i++) {
        const json_t *row = json_array_get(writer.rows, i);
        const json_t *stage = find_extreme(json_object_get(row, "stages"), "time_us", 1, NULL);
        if (stage)
            wl_sheet_add_answer(
                sheet, "With %s, one operation takes %s. Its longest stage is %s: %s, or %.0f%%.",
                name_row(&writer, row, keys), time_of(&writer, row), wl_row_text(stage, "name"),
                time_of(&writer, stage),
                100 * wl_row_number(stage, "time_us") / wl_row_number(row, "time_us"));
    }
}

void wl_sheet_answer_inspection(WlSheet *sheet, const json_t *document)
{
    g_auto(Writer) writer = begin(sheet, document);
    size_t count = json_array_size(writer.rows);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(writer.rows, i);
        const json_t *call = find_extreme(json_object_get(row, "functions"), "time_us", 1, NULL);
        g_autoptr(GString) text = g_string_new(count == 1 ? "the" : i ? "the second" : "the first");
        g_string_append_printf(text,
                               " trace's %s ranks send %s messages, and make %s collective calls.",
                               show(&writer, row, "ranks", WL_CELL_COUNT),
                               show(&writer, row, "messages", WL_CELL_COUNT),
                               show(&writer, row, "collectives", WL_CELL_COUNT));
        if (call && wl_row_number(row, "mpi_us") > 0)
            g_string_append_printf(
                text, " The mean rank computes for %s, and is in MPI for %s, of which %s takes %s.",
                show(&writer, row, "compute_us", WL_CELL_MICROSECONDS),
                show(&writer, row, "mpi_us", WL_CELL_MICROSECONDS), wl_row_text(call, "name"),
                time_of(&writer, call));
        add_sentence(&writer, text);
    }
    wl_sheet_add_assumption(sheet, "Nothing here is simulated: the counts and times are the "
                                   "trace's own, from the machine that it was recorded on.");
}
