/* CSV: ours, that of `bench --csv` and `measure`, and people's own tables. Unlike a job log it has
 * no foreign lines, so a bad cell is an error. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/warnings.h"
#include "import/measurement/cells.h"
#include "import/measurement/columns.h"
#include "import/measurement/own_format.h"
#include "import/measurement/reading.h"
#include "workload/suite.h"

typedef struct {
    WlReading *reading;
    WlCsvColumns columns;
    WlJobFacts launch;
    GStrv cells;       /* of the present row */
    GStrv first_cells; /* of the first */
    WlPoint like;      /* of the open table */
    gboolean is_measures;
    gboolean has_point, has_comma; /* among the results of a table with semicolons */
} Csv;

static const char *const DIRECTS[WL_DIRECT_KINDS] = {
    WL_MEASURE_SEND_OVERHEAD, WL_MEASURE_RECEIVE_OVERHEAD, WL_MEASURE_GAP,
    WL_MEASURE_EAGER_LIMIT,   WL_MEASURE_COPY_RATE,        WL_MEASURE_REDUCE_RATE,
    WL_MEASURE_NOISE_PERIOD,  WL_MEASURE_NOISE_DURATION,   "peer-rate",
    "peer-latency",
};

static gboolean is_heading(const WlReading *reading)
{
    g_auto(WlCsvColumns) columns = {0};
    /* A sentence whose spaces have become tabs is told by its numbers. */
    for (guint i = 0; i < reading->words && wl_cells_delimiter(reading->cells) == '\t'; i++)
        if (!isnan(reading->value[i]))
            return FALSE;
    return isnan(reading->value[0]) && strpbrk(reading->line, "sS") &&
           !wl_reading_has(reading, "Transfer Size (Bytes)") &&
           wl_csv_columns_read(&columns, reading->cells);
}

static gboolean starts(WlReading *reading)
{
    /* The tools' own headings may have tabs. */
    return wl_reading_has(reading, WL_MEASURE_HEADING) ||
           ((*reading->word[0] != '#' || strpbrk(reading->line, ",;")) && is_heading(reading));
}

/* "" where the cell or its column is missing. */
static const char *cell(const Csv *csv, WlColumnRole role)
{
    static const char *const blanks[] = {"-", "NA", "N/A", "null", "None", NULL};
    const char *text =
        wl_csv_columns_have(&csv->columns, role) ? csv->cells[csv->columns.place[role]] : "";
    return wl_text_is_one_of(text, blanks) ? "" : text;
}

static void refuse_cell(const Csv *csv, WlColumnRole role, const char *expected)
{
    wl_reading_fail(csv->reading, "%.40s is \"%.40s\"; write %s",
                    csv->columns.headings[csv->columns.place[role]], cell(csv, role), expected);
}

/* Reads a number in the unit of its own cell, or else of its heading. */
static double read_quantity(const Csv *csv, WlColumnRole role, const char *text,
                            WlQuantity quantity)
{
    const char *unit = csv->columns.unit[role];
    g_autofree char *whole =
        isnan(wl_text_number(text)) ? g_strdup(text) : g_strjoin(" ", text, unit, NULL);
    g_autoptr(GError) cause = NULL;
    double value = NAN;
    if (!wl_quantity_parse(whole, quantity, &value, &cause))
        wl_reading_fail(csv->reading, "%.40s: %s", csv->columns.headings[csv->columns.place[role]],
                        cause->message);
    return value;
}

/* In microseconds, or MB a second; NAN for a blank. A comma is a decimal one only where it cannot
 * part cells, and where no point is. */
static double read_result(Csv *csv, WlColumnRole role)
{
    g_autofree char *text = g_strdup(cell(csv, role));
    if (!*text)
        return NAN;
    if (csv->columns.delimiter == ';') {
        csv->has_point |= strchr(text, '.') != NULL;
        csv->has_comma |= strchr(text, ',') != NULL;
        g_strdelimit(text, ",", '.');
    }
    if (csv->has_point && csv->has_comma)
        refuse_cell(csv, role,
                    "every result with one decimal mark, and no thousands marks: the table has "
                    "both points and commas");
    double number = wl_text_number(text);
    if (isnan(number) || csv->columns.unit[role])
        number = read_quantity(csv, role, text,
                               role == WL_COLUMN_BANDWIDTH ? WL_QUANTITY_RATE : WL_QUANTITY_TIME) /
                 1e6;
    if (!(number > 0))
        refuse_cell(csv, role, "a number above 0");
    return number;
}

static guint32 read_count(const Csv *csv, WlColumnRole role)
{
    guint32 count = wl_number_count(wl_text_number(cell(csv, role)));
    if (*cell(csv, role) && !count)
        refuse_cell(csv, role, "a whole number from 1 to 4194304");
    return count;
}

static double read_size(const Csv *csv, gboolean is_needed)
{
    const char *text = cell(csv, WL_COLUMN_BYTES);
    const char *point = strchr(text, '.');
    gboolean may_be_thousands = point && strspn(point + 1, "0123456789") == 3 && !point[4];
    double bytes = 0;
    if (!wl_csv_columns_have(&csv->columns, WL_COLUMN_BYTES) && is_needed)
        wl_reading_fail(csv->reading, "the table has no column for the size; head it bytes");
    else if (*text && !may_be_thousands)
        bytes = read_quantity(csv, WL_COLUMN_BYTES, text, WL_QUANTITY_BYTES);
    if (!csv->reading->failure &&
        (*text ? may_be_thousands || bytes > (double)WL_BYTES_LIMIT : is_needed))
        refuse_cell(csv, WL_COLUMN_BYTES, "a size up to 1 TiB, such as 4096 or 4 KiB");
    return bytes;
}

static const char *read_word(const Csv *csv, WlColumnRole role, const char *const *choices)
{
    g_autofree char *word = g_ascii_strdown(cell(csv, role), -1);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    g_autofree char *expected = g_strconcat("one of ", all, NULL);
    if (*word && !g_strv_contains(choices, word))
        refuse_cell(csv, role, expected);
    return *word ? g_intern_string(word) : NULL;
}

/* NULL for a blank, and for the word that says nothing. */
static const char *read_unless(const Csv *csv, WlColumnRole role, const char *nothing)
{
    const char *text = cell(csv, role);
    return *text && !wl_text_is(text, nothing) ? g_intern_string(text) : NULL;
}

static const char *read_mapping(const Csv *csv)
{
    static const char *const words[] = {"block",  "cyclic", "random", "core",
                                        "socket", "node",   NULL};
    const char *word = read_word(csv, WL_COLUMN_PLACEMENT, words);
    return g_strcmp0(word, "block") == 0    ? NULL
           : g_strcmp0(word, "cyclic") == 0 ? g_intern_string("node")
                                            : word;
}

/* Our own results name every algorithm, and their rule says which were forced. */
static const char *read_algorithm(const Csv *csv)
{
    static const char *const names[][2] = {{"", NULL},
                                           {"default", NULL},
                                           {"auto", NULL},
                                           {"binarytree", "binary"},
                                           {"binomialtree", "binomial"},
                                           {"splitbinarytree", "split-binary"},
                                           {"recursivedoubling", "recursive-doubling"},
                                           {"doublering", "double-ring"},
                                           {"basiclinear", "linear"}};
    const char *name = cell(csv, WL_COLUMN_ALGORITHM);
    g_autofree char *plain = wl_name_squeeze(name);
    if (wl_csv_columns_have(&csv->columns, WL_COLUMN_RULE) &&
        !strstr(cell(csv, WL_COLUMN_RULE), "(--algorithm)"))
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (strcmp(plain, names[i][0]) == 0)
            return g_intern_string(names[i][1]);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_intern_string(lower);
}

/* NCCL and verbs run beside a machine's MPI, so they are the measurement's. NULL for any other. */
static const char *library_apart(const char *name)
{
    return name && g_str_has_prefix(name, "nccl") ? WL_NCCL_LIBRARY
           : g_strcmp0(name, "verbs") == 0        ? WL_VERBS_LIBRARY
                                                  : NULL;
}

/* Swept settings of the benchmark are the measurement's. Those of the machine are not. */
static void read_settings(const Csv *csv, WlPoint *like)
{
    static const char *const machine[] = {"system", "model", NULL};
    for (guint i = 0; csv->columns.headings[i]; i++) {
        const char *key = csv->columns.headings[i];
        gboolean is_key = strchr(key, '.') && wl_csv_columns_have(&csv->columns, WL_COLUMN_SYSTEM);
        if ((g_str_has_prefix(key, "bench.") || g_str_has_prefix(key, "pattern.")) &&
            *csv->cells[i])
            wl_point_add_setting(like, "%s=%s", key, csv->cells[i]);
        else if ((is_key || g_strv_contains(machine, key)) &&
                 strcmp(csv->cells[i], csv->first_cells[i]) != 0)
            wl_warn(csv->reading->into->warnings,
                    "%s: has rows that differ in %.60s, which are taken as repeats on one machine",
                    csv->reading->path, key);
    }
}

static gboolean read_benchmark(const Csv *csv, WlBenchmark *benchmark)
{
    WlReading *reading = csv->reading;
    const char *given = cell(csv, WL_COLUMN_BENCHMARK);
    const char *name = wl_csv_columns_have(&csv->columns, WL_COLUMN_BENCHMARK)
                           ? wl_benchmark_respell(given)
                           : wl_reading_guess_benchmark(reading, csv->launch.command);
    g_autoptr(GError) cause = NULL;
    if (!name && !wl_csv_columns_have(&csv->columns, WL_COLUMN_BENCHMARK))
        wl_reading_fail(reading, "nothing names the benchmark; add a column headed benchmark, or "
                                 "name it after the file's, as in @allreduce");
    else if (!wl_benchmark_find(name ? name : given, benchmark, &cause))
        wl_reading_fail(reading, "%s", cause->message);
    return !reading->failure;
}

static WlPoint describe_row(const Csv *csv, const WlBenchmark *benchmark)
{
    static const char *const suites[] = {"osu", "imb", "imb-3", "nccl", "verbs", NULL};
    static const char *const memories[] = {"host", "device", "host-device", "device-host", NULL};
    const char *suite = read_word(csv, WL_COLUMN_SUITE, suites);
    const char *memory = read_word(csv, WL_COLUMN_MEMORY, memories);
    const char *library = cell(csv, WL_COLUMN_LIBRARY);
    gboolean is_imbs = csv->launch.command && strstr(csv->launch.command, "IMB-");
    WlPoint like = {
        g_intern_string(benchmark->name),
        benchmark->name,
        suite ? suite : g_intern_string(is_imbs ? "imb" : "osu"),
        .library = g_intern_string(library_apart(*library ? library : suite)),
        .mpi = library_apart(library) ? NULL : read_unless(csv, WL_COLUMN_LIBRARY, "loggops"),
        .progress = read_unless(csv, WL_COLUMN_PROGRESS, ""),
        .path = read_unless(csv, WL_COLUMN_PATH, "auto"),
        .memory = g_strcmp0(memory, "host") == 0 ? NULL : memory,
        .algorithm = read_algorithm(csv),
        .mapping = read_mapping(csv),
        .load = read_unless(csv, WL_COLUMN_LOAD, "idle"),
        .nodes = read_count(csv, WL_COLUMN_NODES),
        .ppn = read_count(csv, WL_COLUMN_PPN),
        .ranks = read_count(csv, WL_COLUMN_RANKS),
        .statistic = *cell(csv, WL_COLUMN_TIME)       ? WL_STATISTIC_MEAN
                     : *cell(csv, WL_COLUMN_TIME_MAX) ? WL_STATISTIC_MAX
                                                      : WL_STATISTIC_SPAN,
    };
    double room = (double)like.nodes * like.ppn;
    if (room > WL_RANKS_LIMIT || (room > 0 && like.ranks > room))
        wl_reading_fail(csv->reading, "nodes times ppn must hold the ranks, and be at most %d",
                        WL_RANKS_LIMIT);
    read_settings(csv, &like);
    return like;
}

/* The messages of its size that `bench` counts in a benchmark's bandwidth. */
static double count_messages(const Csv *csv, const WlBenchmark *benchmark)
{
    const WlPoint *like = &csv->like;
    double ranks = like->ranks ? like->ranks : (double)like->nodes * like->ppn;
    if (!ranks)
        ranks = MAX(wl_job_allocation(csv->reading, &csv->launch, 0).ranks, 2);
    if ((benchmark->pattern && !benchmark->pattern->copies) || benchmark->overlaps ||
        wl_benchmark_calls(benchmark, WL_BARRIER))
        wl_reading_fail(csv->reading, "%s has no bandwidth; give its time_us", benchmark->name);
    return benchmark->shape == WL_ONE_COLLECTIVE || benchmark->pattern ? 1
           : benchmark->shape == WL_INCAST                             ? ranks - 1
           : benchmark->shape == WL_WINDOW_BOTH_WAYS                   ? ranks
                                                                       : ranks / 2;
}

static void add_point(Csv *csv, const WlBenchmark *benchmark)
{
    static const WlColumnRole results[] = {WL_COLUMN_TIME, WL_COLUMN_TIME_MAX, WL_COLUMN_BANDWIDTH};
    WlReading *reading = csv->reading;
    WlPoint like = describe_row(csv, benchmark);
    WlColumnRole role = results[like.statistic];
    gboolean is_barrier =
        benchmark->shape == WL_ONE_COLLECTIVE && benchmark->collective == WL_BARRIER;
    double bytes = read_size(csv, !is_barrier);
    double value = bytes > 0 || wl_text_number(cell(csv, role)) != 0 ? read_result(csv, role) : 0;
    if (reading->failure)
        return;
    if (!wl_points_share_series(&like, &csv->like)) {
        csv->like = like;
        wl_rows_begin(reading, like,
                      wl_benchmark_is_paired(benchmark) ? WL_RANKS_HALVES : WL_RANKS_FIRST,
                      csv->launch);
        reading->table.is_certain =
            csv->is_measures || wl_csv_columns_have(&csv->columns, WL_COLUMN_SYSTEM);
    }
    double rounding = wl_text_rounding(cell(csv, role));
    if (role == WL_COLUMN_BANDWIDTH && *cell(csv, role))
        wl_rows_add_rate(reading, bytes, value * 1e6, count_messages(csv, benchmark), rounding);
    else
        wl_rows_add_time(reading, bytes, value, rounding);
}

static gboolean add_direct(Csv *csv)
{
    WlDirectKind kind = 0;
    while (kind < WL_DIRECT_KINDS && !wl_text_is(cell(csv, WL_COLUMN_BENCHMARK), DIRECTS[kind]))
        kind++;
    if (kind == WL_DIRECT_KINDS)
        return FALSE;
    gboolean is_limit = kind == WL_DIRECT_EAGER_LIMIT;
    gboolean is_rate = g_str_has_suffix(DIRECTS[kind], "-rate");
    double bytes = read_size(csv, is_limit);
    double value =
        is_limit ? bytes : 1e6 * read_result(csv, is_rate ? WL_COLUMN_BANDWIDTH : WL_COLUMN_TIME);
    guint32 nodes = read_count(csv, WL_COLUMN_NODES);
    if (isnan(value))
        wl_reading_fail(csv->reading, "%s needs a %s", DIRECTS[kind],
                        is_rate ? "bandwidth_MBps" : "time_us");
    wl_reading_add_direct(csv->reading, kind, nodes > 1 ? 2 : 1, is_limit ? 0 : bytes, value);
    return TRUE;
}

static void read_row(Csv *csv)
{
    WlReading *reading = csv->reading;
    g_auto(GStrv) cells = wl_cells_split(reading->cells, csv->columns.delimiter);
    guint count = g_strv_length(cells);
    guint needed = g_strv_length(csv->columns.headings);
    while (count > needed && !*cells[count - 1])
        count--;
    if (count > needed) {
        wl_reading_fail(reading,
                        "has %u cells under %u headings; write numbers with a decimal point and no "
                        "thousands marks, and quote text that holds a comma",
                        count, needed);
        return;
    }
    cells = g_renew(char *, cells, MAX(needed, g_strv_length(cells)) + 1);
    for (; count < needed; count++) {
        cells[count] = g_strdup("");
        cells[count + 1] = NULL;
    }
    csv->cells = cells;
    if (!csv->first_cells)
        csv->first_cells = g_strdupv(cells);
    WlBenchmark benchmark;
    if (!*cell(csv, WL_COLUMN_BYTES) && !*cell(csv, WL_COLUMN_TIME) &&
        !*cell(csv, WL_COLUMN_TIME_MAX) && !*cell(csv, WL_COLUMN_BANDWIDTH))
        wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
    else if (!add_direct(csv) && read_benchmark(csv, &benchmark))
        add_point(csv, &benchmark);
    csv->cells = NULL;
}

static void read_heading(Csv *csv)
{
    WlReading *reading = csv->reading;
    const WlCsvColumns *columns = &csv->columns;
    wl_csv_columns_clear(&csv->columns);
    g_clear_pointer(&csv->first_cells, g_strfreev);
    wl_csv_columns_read(&csv->columns, reading->cells);
    csv->launch = wl_launch_take(reading);
    csv->like = (WlPoint){0};
    csv->has_point = csv->has_comma = FALSE;
    if (columns->repeated)
        wl_reading_fail(reading, "two columns are headed %.40s; keep one", columns->repeated);
    if (wl_csv_columns_have(columns, WL_COLUMN_MEASURED))
        wl_reading_fail(reading, "is a comparison, whose time_us is predicted; give the files "
                                 "that it was made from");
    if (!wl_csv_columns_have(columns, WL_COLUMN_TIME) &&
        !wl_csv_columns_have(columns, WL_COLUMN_TIME_MAX) &&
        !wl_csv_columns_have(columns, WL_COLUMN_BANDWIDTH))
        wl_reading_fail(reading, "has no column of results; head one time_us, time_max_us or "
                                 "bandwidth_MBps (10^6 bytes a second)");
}

static void read_csv(WlReading *reading)
{
    Csv csv = {.reading = reading};
    gboolean is_unfinished = FALSE;
    while (wl_reading_next(reading)) {
        const char *start = reading->line + strspn(reading->line, " \t,;\"");
        if (wl_reading_has(reading, WL_MEASURE_HEADING)) {
            csv.is_measures = is_unfinished = TRUE;
            if (wl_reading_find(reading, "format (\\d+)") != WL_MEASURE_FORMAT)
                wl_reading_fail(reading,
                                "is not of format %d, which this release reads; measure again, or "
                                "use a newer wirelag",
                                WL_MEASURE_FORMAT);
        } else if (starts(reading)) {
            read_heading(&csv);
        } else if (*start && *start != '#' && csv.columns.headings) {
            read_row(&csv);
        }
        is_unfinished &= !wl_reading_has(reading, WL_MEASURE_END);
    }
    if (is_unfinished)
        wl_reading_fail(reading, "the measurements stop before their last line; measure again");
    wl_csv_columns_clear(&csv.columns);
    g_strfreev(csv.first_cells);
}

const WlDialect wl_csv_dialect = {.starts = starts, .read = read_csv};
