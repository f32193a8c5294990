/* The Intel MPI Benchmarks, from their time as Pallas's. Columns are found by their headings. Only
 * times and message rates are used, as Mbytes were 2^20 bytes before 2017. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/measurement/reading.h"
#include "workload/benchmark.h"

enum { NO_COLUMN = WL_MOST_WORDS - 1 };

typedef struct {
    const char *suite;
    WlJobFacts launch;
    gboolean is_on_device;
    const char *sync, *root_shift; /* "yes", "no", or NULL for the version's default */
    guint columns, size_column, result_column;
} Imb;

static gboolean is_banner(WlReading *reading)
{
    return *reading->word[0] == '#' && wl_reading_has(reading, "MPI Benchmark") &&
           (wl_reading_has(reading, "Intel") || wl_reading_has(reading, "PALLAS"));
}

static gboolean starts(WlReading *reading)
{
    return is_banner(reading) || wl_reading_has(reading, "# Benchmarking ");
}

static const char *read_switch(WlReading *reading, const char *pattern, const char *so_far)
{
    g_auto(GStrv) groups = wl_reading_match(reading, pattern, reading->line);
    static const char *const on[] = {"1", "on", "yes", "enable", NULL};
    return !groups ? so_far : g_strv_contains(on, groups[1]) ? "yes" : "no";
}

static void read_options(WlReading *reading, Imb *imb)
{
    imb->sync = read_switch(reading, "\\s-sync +(\\w+)", imb->sync);
    imb->root_shift = read_switch(reading, "\\s-root_shift +(\\w+)", imb->root_shift);
    imb->is_on_device |= wl_reading_has(reading, "-mem_alloc_type device");
}

static void follow_options(WlPoint *like, const Imb *imb, const WlBenchmark *benchmark)
{
    if (benchmark->shape != WL_ONE_COLLECTIVE)
        return;
    if (imb->sync && !wl_benchmark_paces_itself(benchmark))
        wl_point_add_setting(like, "bench.barrier=%s", imb->sync);
    if (imb->root_shift && wl_benchmark_has_root(benchmark))
        wl_point_add_setting(like, "bench.root=%s", *imb->root_shift == 'y' ? "rotate" : "0");
}

static void begin_section(WlReading *reading, Imb *imb)
{
    g_auto(GStrv) name =
        wl_reading_match(reading, "# Benchmarking +(?:Multi-)?(\\S*)", reading->line);
    WlPoint like = {wl_benchmark_respell(name[1]), name[1], imb->suite,
                    .memory = imb->is_on_device ? "device" : NULL};
    gboolean is_ping_ping = wl_text_starts(name[1], "PingPing");
    if (is_ping_ping) {
        like.benchmark = "bibandwidth";
        like.suite = "osu";
        wl_point_add_setting(&like, "bench.window=1");
    }
    WlBenchmark benchmark = {.shape = WL_PATTERN};
    if (like.benchmark && wl_benchmark_find(like.benchmark, &benchmark, NULL))
        follow_options(&like, imb, &benchmark);
    if (wl_benchmark_has_window(&benchmark) && !is_ping_ping) {
        like.suite = "imb";
        like.statistic = WL_STATISTIC_MAX;
    }
    like.suite = benchmark.overlaps ? "imb" : benchmark.pattern ? "osu" : like.suite;
    gboolean is_pair = is_ping_ping || benchmark.shape == WL_PING_PONG;
    wl_rows_begin(reading, like, is_pair ? WL_RANKS_NEIGHBOURS : WL_RANKS_FIRST, imb->launch);
    imb->columns = 0;
}

static void read_ranks(WlReading *reading)
{
    WlRowTable *table = &reading->table;
    WlPoint *like = &table->like;
    double groups = wl_reading_find(reading, "\\( *(\\d+) groups? of");
    double ranks = wl_reading_find(reading, "(?:#processes *=|groups? of) *(\\d+)");
    table->is_subset |= wl_reading_has(reading, "additional process");
    if (!isnan(ranks))
        like->ranks = wl_number_count(isnan(groups) ? ranks : groups * ranks);
    if (groups > 1 && table->layout != WL_RANKS_NEIGHBOURS && like->benchmark) {
        g_autofree char *test = g_strconcat(like->test, " in several groups at once", NULL);
        like->benchmark = NULL;
        like->test = g_intern_string(test);
    }
}

static guint find_column(const WlReading *reading, const char *heading)
{
    for (guint i = 0; i < reading->words; i++)
        if (wl_text_is(reading->word[i], heading))
            return i;
    return NO_COLUMN;
}

static void read_headings(WlReading *reading, Imb *imb)
{
    static const char *const results[] = {"t_avg[usec]", "t[usec]", "t_ovrl[usec]", "Msg/sec"};
    WlRowTable *table = &reading->table;
    imb->columns = reading->words;
    imb->size_column = find_column(reading, "#bytes");
    imb->result_column = NO_COLUMN;
    for (gsize i = 0; i < G_N_ELEMENTS(results) && imb->result_column == NO_COLUMN; i++)
        imb->result_column = find_column(reading, results[i]);
    if (table->like.statistic == WL_STATISTIC_MAX && !table->is_subset)
        table->layout = WL_RANKS_HALVES;
}

static void read_row(WlReading *reading, const Imb *imb)
{
    const WlPoint *like = &reading->table.like;
    double size = imb->size_column == NO_COLUMN ? 0 : reading->value[imb->size_column];
    double value =
        reading->words >= imb->columns ? reading->value[imb->result_column] : (double)NAN;
    double rounding = wl_text_rounding(reading->word[imb->result_column]);
    if (wl_reading_has(reading, "out-of-mem") || wl_reading_has(reading, "time-out") ||
        wl_reading_has(reading, "int-overflow"))
        wl_reading_omit(reading, reading->number, 1, "for which IMB ran out of time or memory");
    else if (!wl_reading_has_numbers(reading, 2))
        return;
    else if (like->statistic == WL_STATISTIC_MAX)
        wl_rows_add_message_rate(
            reading, size, value,
            like->ranks / (g_strcmp0(like->benchmark, "bandwidth") ? 1.0 : 2.0), rounding);
    else
        wl_rows_add_time(reading, size, value, rounding);
}

static void read_imb(WlReading *reading)
{
    Imb imb = {.suite = "imb"};
    for (gboolean is_first = TRUE; wl_reading_next(reading); is_first = FALSE) {
        if (is_banner(reading) || is_first) {
            double version = wl_reading_find(reading, "MPI Benchmark\\D*(\\d+)");
            imb = (Imb){version < 2017 ? "imb-3" : "imb", .launch = wl_launch_take(reading)};
        }
        if (wl_reading_has(reading, "# Benchmarking ")) {
            begin_section(reading, &imb);
        } else if (wl_reading_has(reading, "#repetitions")) {
            read_headings(reading, &imb);
        } else if (wl_reading_has(reading, "entering MPI_Finalize")) {
            imb.columns = 0;
        } else if (*reading->word[0] == '#' && !imb.columns) {
            read_options(reading, &imb);
            read_ranks(reading);
        } else if (imb.columns && wl_reading_has_numbers(reading, 1)) {
            read_row(reading, &imb);
        }
    }
}

const WlDialect wl_imb_dialect = {.starts = starts, .read = read_imb};
