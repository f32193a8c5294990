/* The Intel MPI Benchmarks, from their time as Pallas's. Columns are found by their headings. Only
 * times and message rates are used, as Mbytes were 2^20 bytes before 2017. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/warnings.h"
#include "import/measurement/reading.h"
#include "workload/benchmark.h"

enum { NO_COLUMN = WL_MOST_WORDS - 1, LATER_WINDOW = 256 };

/* Releases, as 100 times the year, plus the update. */
enum {
    FIRST_IN_MEGABYTES = 201700,
    FIRST_TO_SCATTER_BLOCKS = 201901, /* Reduce_scatter's size is each rank's block */
    FIRST_WITH_LATER_WINDOW = 202102,
};

typedef struct {
    double release; /* NAN without a banner */
    WlJobFacts launch;
    const char *variant; /* for which the whole run is left out; else NULL */
    gboolean is_on_device;
    guint32 window;
    guint32 map_rows; /* of a -map that reorders the ranks; else 0 */
    gboolean sizes_are_blocks;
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
    static const char *const on[] = {"1", "on", "yes", "true", "enable", NULL};
    return !groups ? so_far : wl_text_is_one_of(groups[1], on) ? "yes" : "no";
}

static Imb read_banner(WlReading *reading)
{
    double update = wl_reading_find(reading, "MPI Benchmark\\D*\\d+(?:\\.| Update )(\\d\\d?)");
    Imb imb = {100 * wl_reading_find(reading, "MPI Benchmark\\D*(\\d+)") + fmax(update, 0),
               .launch = wl_launch_take(reading), .is_on_device = wl_reading_has(reading, "(GPU)")};
    imb.window = imb.release >= FIRST_WITH_LATER_WINDOW ? LATER_WINDOW : WL_USUAL_WINDOW;
    /* Its benchmarks have MPI-1's names, but pair other ranks and time writing their buffers. */
    imb.variant = wl_reading_has(reading, "IMB-P2P") ? "of IMB-P2P" : NULL;
    return imb;
}

static void read_options(WlReading *reading, Imb *imb)
{
    imb->sync = read_switch(reading, "\\s-sync +(\\w+)", imb->sync);
    imb->root_shift = read_switch(reading, "\\s-root_shift +(\\w+)", imb->root_shift);
    g_auto(GStrv) memory = wl_reading_match(reading, "\\s-mem_alloc_type +(\\w+)", reading->line);
    if (memory)
        imb->is_on_device = wl_text_is(memory[1], "device");
    if (memory && wl_text_is(memory[1], "shared"))
        imb->variant = "with managed memory";
    guint32 window = wl_number_count(wl_reading_find(reading, "\\s-window_size +(\\d+)"));
    imb->window = window ? window : imb->window;
    guint32 rows = wl_number_count(wl_reading_find(reading, "\\s-map +(\\d+)x(?!1\\b)"));
    imb->map_rows = rows > 1 ? rows : imb->map_rows;
}

/* -map PxQ takes every Pth rank in turn, which on full nodes of P deals them to the nodes. */
static void follow_map(WlReading *reading, WlPoint *like, const Imb *imb)
{
    WlJobFacts job = wl_job_allocation(reading, &imb->launch, 0);
    if (!imb->map_rows || job.nodes < 2 || job.ppn == 1)
        return;
    if (job.ppn == imb->map_rows && g_strcmp0(job.mapping, "node") != 0)
        like->mapping = "node";
    else
        wl_point_leave_out(like, "with a -map whose columns are not the job's nodes");
}

static gboolean scatters_blocks(WlReading *reading, const WlPoint *like, const Imb *imb)
{
    if (!like->benchmark || !strstr(like->benchmark, "reduce_scatter"))
        return FALSE;
    if (wl_text_find(like->test, "_block"))
        return TRUE;
    if (isnan(imb->release))
        wl_warn(reading->into->warnings,
                "%s: has no banner, so %.80s's sizes are taken for each rank's block, as from "
                "IMB 2019 Update 1 on; give the whole output",
                reading->path, like->test);
    return !(imb->release < FIRST_TO_SCATTER_BLOCKS);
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
    WlPoint like = {wl_benchmark_respell(name[1]), name[1],
                    imb->release < FIRST_IN_MEGABYTES ? "imb-3" : "imb",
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
        wl_point_set_window(&like, imb->window);
    }
    like.suite = benchmark.overlaps ? "imb" : benchmark.pattern ? "osu" : like.suite;
    gboolean is_pair = is_ping_ping || benchmark.shape == WL_PING_PONG;
    imb->sizes_are_blocks = scatters_blocks(reading, &like, imb);
    follow_map(reading, &like, imb);
    if (imb->variant)
        wl_point_leave_out(&like, imb->variant);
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
    if (groups > 1 && table->layout != WL_RANKS_NEIGHBOURS)
        wl_point_leave_out(like, "in several groups at once");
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
        wl_rows_add_time(reading, imb->sizes_are_blocks ? size * like->ranks : size, value,
                         rounding);
}

static void read_imb(WlReading *reading)
{
    Imb imb = {0};
    for (gboolean is_first = TRUE; wl_reading_next(reading); is_first = FALSE) {
        if (is_banner(reading) || is_first)
            imb = read_banner(reading);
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
