/* NetPIPE's screen output, and tables of bare numbers, among which is its np.out.
 *
 *   3.x   bytes   Mbit/s (2^20 bits)   seconds
 *   5.x   bytes   mean, least and most Gbit/s (10^9 bits)   microseconds
 *
 * Times are one way. A bare table is NetPIPE's if its rates and times agree so. */
#include <math.h>
#include <string.h>

#include "import/measurement/reading.h"

#define MEBIBIT (1048576.0 / 8)
#define GIGABIT (1e9 / 8)

static const WlPoint NETPIPE = {"latency", "NetPIPE", .suite = "osu"};

static gboolean starts_screen(WlReading *reading)
{
    return wl_reading_has(reading, " times -->") ||
           wl_reading_has(reading, "Streaming in one dir") ||
           wl_reading_has(reading, "in both directions simultaneously");
}

/* `letters` are the prefixes of the first powers of `step`. */
static double scale_of(const char *prefix, const char *letters, double step)
{
    const char *letter = *prefix ? strchr(letters, g_ascii_tolower(*prefix)) : NULL;
    return letter ? pow(step, (double)(letter - letters + 1)) : 1;
}

static void read_screen(WlReading *reading)
{
    wl_rows_begin(reading, NETPIPE, WL_RANKS_TWO, wl_launch_take(reading));
    while (wl_reading_next(reading)) {
        g_auto(GStrv) row = wl_reading_match(
            reading, "([\\d.]+) +([KMG]?)(?:B|bytes) +\\d+ times -->.* in +([\\d.]+) +([num]?)sec",
            reading->line);
        if (row) {
            wl_rows_add_time(reading, round(wl_text_number(row[1]) * scale_of(row[2], "kmg", 1000)),
                             wl_text_number(row[3]) * 1e6 / scale_of(row[4], "mun", 1000),
                             wl_text_rounding(row[3]));
        } else if (wl_reading_has(reading, " times -->")) {
            wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
        } else if (starts_screen(reading)) {
            wl_rows_begin(reading, (WlPoint){.test = "NetPIPE's streaming or two-way mode"},
                          WL_RANKS_TWO, (WlJobFacts){0});
        }
    }
}

/* Sets the row's time from the more precise of its rate and its time, if the two agree. */
static gboolean read_netpipe_row(const WlReading *reading, double *seconds, double *rounding)
{
    gboolean is_new = reading->words == 5;
    if ((reading->words != 3 && !is_new) || !wl_reading_has_numbers(reading, reading->words))
        return FALSE;
    double by_rate = reading->value[0] / (reading->value[1] * (is_new ? GIGABIT : MEBIBIT));
    double by_time = is_new ? reading->value[4] * 1e-6 : reading->value[2];
    double of_rate = reading->value[1] > 0 ? wl_text_rounding(reading->word[1]) : HUGE_VAL;
    double of_time = wl_text_rounding(reading->word[reading->words - 1]);
    *seconds = of_rate < of_time ? by_rate : by_time;
    *rounding = fmin(of_rate, of_time);
    return by_time > 0 && fabs(by_time / by_rate - 1) <= 2 * (of_rate + of_time) + 0.06;
}

static gboolean is_pair_of_numbers(const WlReading *reading)
{
    return reading->words == 2 && wl_reading_has_numbers(reading, 2) &&
           !strchr(reading->word[0], '.') && strchr(reading->word[1], '.');
}

static gboolean starts_bare(WlReading *reading)
{
    double seconds = 0;
    double rounding = 0;
    return read_netpipe_row(reading, &seconds, &rounding) || is_pair_of_numbers(reading);
}

/* What is left of OSU's output when its comments are filtered out. */
static void begin_osu_rows(WlReading *reading)
{
    WlJobFacts launch = wl_launch_take(reading);
    const char *name = wl_reading_guess_benchmark(reading, launch.command);
    gboolean is_rate = g_strcmp0(name, "bandwidth") == 0 || g_strcmp0(name, "bibandwidth") == 0;
    name = g_strcmp0(name, "message-rate") == 0 ? NULL : name;
    WlPoint like = {name, name, "osu",
                    .statistic = is_rate ? WL_STATISTIC_SPAN : WL_STATISTIC_MEAN};
    wl_rows_begin(reading, like,
                  is_rate || g_strcmp0(name, "latency") == 0 ? WL_RANKS_TWO : WL_RANKS_FIRST,
                  launch);
}

static void add_osu_row(WlReading *reading)
{
    const WlPoint *like = &reading->table.like;
    double rounding = wl_text_rounding(reading->word[1]);
    if (!like->benchmark)
        wl_reading_omit(reading, reading->number, 1,
                        "without a heading; if they are OSU's, name the benchmark after an @, as "
                        "in @2x1,latency");
    else if (like->statistic == WL_STATISTIC_SPAN)
        wl_rows_add_rate(reading, reading->value[0], reading->value[1] * 1e6,
                         strcmp(like->benchmark, "bandwidth") == 0 ? 1 : 2, rounding);
    else
        wl_rows_add_time(reading, reading->value[0], reading->value[1], rounding);
}

static void read_bare(WlReading *reading)
{
    double last_size = INFINITY;
    guint columns = 0;
    while (wl_reading_next(reading)) {
        double seconds = 0;
        double rounding = 0;
        gboolean is_netpipe = read_netpipe_row(reading, &seconds, &rounding);
        if (!is_netpipe && !is_pair_of_numbers(reading)) {
            if (wl_reading_has_numbers(reading, 2))
                wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
            continue;
        }
        if (reading->value[0] < last_size / 2 || reading->words != columns) {
            if (is_netpipe)
                wl_rows_begin(reading, NETPIPE, WL_RANKS_TWO, wl_launch_take(reading));
            else
                begin_osu_rows(reading);
        }
        last_size = reading->value[0];
        columns = reading->words;
        if (is_netpipe)
            wl_rows_add_time(reading, reading->value[0], seconds * 1e6, rounding);
        else
            add_osu_row(reading);
    }
}

const WlDialect wl_netpipe_dialect = {.starts = starts_screen, .read = read_screen};
const WlDialect wl_bare_dialect = {.starts = starts_bare, .read = read_bare, .is_bare = TRUE};
