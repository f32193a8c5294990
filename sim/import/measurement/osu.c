/* The OSU Micro-Benchmarks, 3 to 7. A row is a size and a result, or for a barrier just the result;
 * later figures (-f, percentiles) are not used. Latency is half a round trip, and MB is
 * 10^6 bytes. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/measurement/reading.h"

typedef struct {
    gboolean has_sizes, is_open;
    double last_size;
} Osu;

static gboolean starts(WlReading *reading)
{
    return wl_reading_has(reading, "# OSU ");
}

static const char *name_benchmark(WlReading *reading, const char *title, gboolean is_nonblocking)
{
    g_auto(GStrv) collective =
        wl_reading_match(reading, "^(\\S+)(?: Personalized Exchange)? Latency$", title);
    if (!collective || g_ascii_strcasecmp(collective[1], "Multi") == 0)
        return wl_benchmark_respell(title);
    g_autofree char *name = g_strconcat(is_nonblocking ? "i" : "", collective[1], NULL);
    return wl_benchmark_respell(name);
}

static const char *name_test(const char *benchmark, gboolean is_multiple)
{
    static const char *const names[][2] = {
        {"bandwidth", "bw"}, {"bibandwidth", "bibw"}, {"message-rate", "mbw_mr"}};
    const char *own = is_multiple && strcmp(benchmark, "latency") == 0 ? "multi_lat" : benchmark;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        own = strcmp(benchmark, names[i][0]) == 0 ? names[i][1] : own;
    g_autofree char *test = g_strconcat("osu_", own, NULL);
    return g_intern_string(test);
}

static gboolean is(const WlPoint *like, const char *benchmark)
{
    return g_strcmp0(like->benchmark, benchmark) == 0;
}

/* H is the host, D the device, and M managed memory. */
static void place_buffers(WlPoint *like, const char *sender, const char *receiver)
{
    gboolean sends = wl_text_starts(sender, "D");
    gboolean receives = wl_text_starts(receiver, "D");
    like->memory = g_intern_string(sends ? (receives ? "device" : "device-host")
                                         : (receives ? "host-device" : NULL));
    if (wl_text_starts(sender, "M") || wl_text_starts(receiver, "M"))
        wl_point_leave_out(like, "with managed memory");
}

/* The output shows neither osu_bw's window nor, in the later releases, where the buffers were. The
 * congestion tests have osu_bw's banner. */
static void read_command(WlReading *reading)
{
    WlPoint *like = &reading->table.like;
    const char *command = reading->table.launch.command ? reading->table.launch.command : "";
    g_auto(GStrv) window =
        wl_reading_match(reading, "(?-i)osu_.*\\s(?:-W|--window-size)[ =]*(\\d+)", command);
    g_auto(GStrv) ends =
        wl_reading_match(reading, "(?-i)osu_.*\\s(H|D|M[HD]?) +(H|D|M[HD]?)(?:\\s|$)", command);
    g_auto(GStrv) fan =
        wl_reading_match(reading, "bw_(fan_in|fan_out)", *command ? command : reading->path);
    if (window && (is(like, "bandwidth") || is(like, "bibandwidth")))
        wl_point_set_window(like, wl_text_number(window[1]));
    if (ends)
        place_buffers(like, ends[1], ends[2]);
    if (fan && is(like, "bandwidth"))
        wl_point_leave_out(like, fan[1]);
}

static void read_banner(WlReading *reading, Osu *osu)
{
    g_auto(GStrv) parts = wl_reading_match(
        reading, "# OSU (MPI|[NR]CCL)(-\\w+)? (Non-blocking )?(.*?) Test", reading->line);
    g_autofree char *title = g_strstrip(g_strdup(wl_text_find(reading->line, "# OSU ") + 2));
    WlPoint like = {.test = title, .suite = "osu"};
    like.benchmark = parts ? name_benchmark(reading, parts[4], *parts[3]) : NULL;
    gboolean is_multiple = parts && wl_text_starts(parts[4], "Multi");
    if (parts && like.benchmark) {
        like.test = name_test(like.benchmark, is_multiple);
        like.library = wl_text_is(parts[1], "MPI") ? NULL : WL_NCCL_LIBRARY;
        like.memory = *parts[2] || like.library ? "device" : NULL;
        if (wl_text_is(parts[2], "-MANAGED"))
            wl_point_leave_out(&like, "with managed memory");
    }
    gboolean is_rate =
        is(&like, "bandwidth") || is(&like, "bibandwidth") || is(&like, "message-rate");
    like.statistic = is_rate ? WL_STATISTIC_SPAN : WL_STATISTIC_MEAN;
    wl_rows_begin(reading, like,
                  is_multiple                       ? WL_RANKS_HALVES
                  : is_rate || is(&like, "latency") ? WL_RANKS_TWO
                                                    : WL_RANKS_FIRST,
                  wl_launch_take(reading));
    read_command(reading);
    *osu = (Osu){!is(&like, "barrier") && !is(&like, "ibarrier"), TRUE, -1};
}

static void read_comment(WlReading *reading, Osu *osu)
{
    WlRowTable *table = &reading->table;
    WlPoint *like = &table->like;
    guint32 pairs = wl_number_count(wl_reading_find(reading, "pairs: *(\\d+)"));
    g_auto(GStrv) ends =
        wl_reading_match(reading, "Send Buffer on (\\w).* Receive Buffer on (\\w)", reading->line);
    like->ranks = pairs ? 2 * pairs : like->ranks;
    /* With -p, the pairs are made of the launch's first ranks. */
    if (pairs && table->launch.ranks > like->ranks + 1)
        table->layout = WL_RANKS_FIRST;
    if (is(like, "message-rate"))
        wl_point_set_window(like, wl_reading_find(reading, "window size: *(\\d+)"));
    if (ends)
        place_buffers(like, ends[1], ends[2]);
    if (wl_reading_has(reading, "window size: varied"))
        wl_point_leave_out(like, "with varied windows");
    if (wl_reading_has(reading, "Transmit Size"))
        wl_point_leave_out(like, "with derived datatypes");
    if (wl_reading_has(reading, "Size") || wl_reading_has(reading, "(us)"))
        *osu = (Osu){osu->has_sizes, TRUE, -1};
}

static void read_row(WlReading *reading, Osu *osu)
{
    const WlPoint *like = &reading->table.like;
    guint column = osu->has_sizes ? 1 : 0;
    double size = osu->has_sizes ? reading->value[0] : 0;
    double value = reading->value[column];
    double rounding = wl_text_rounding(reading->word[column]);
    if (reading->words <= column || (isnan(value) && reading->words > 2))
        return;
    /* Sizes rise. Numbers that follow the table are the job script's. */
    if (!osu->is_open || size <= osu->last_size) {
        osu->is_open = FALSE;
        if (osu->has_sizes)
            wl_reading_omit(reading, reading->number, 1, "that no OSU heading precedes");
        return;
    }
    osu->last_size = size;
    if (wl_reading_has(reading, " Fail"))
        wl_reading_omit(reading, reading->number, 1, "that failed OSU's validation");
    else if (is(like, "message-rate") && !like->ranks)
        wl_reading_omit(reading, reading->number, 1, "of osu_mbw_mr without its line of pairs");
    else if (like->statistic == WL_STATISTIC_SPAN)
        wl_rows_add_rate(reading, size, value * 1e6,
                         is(like, "bibandwidth") ? 2 : MAX(like->ranks / 2.0, 1), rounding);
    else
        wl_rows_add_time(reading, size, value, rounding);
}

static void read_osu(WlReading *reading)
{
    Osu osu = {0};
    while (wl_reading_next(reading)) {
        if (starts(reading))
            read_banner(reading, &osu);
        else if (*reading->word[0] == '#')
            read_comment(reading, &osu);
        else if (wl_reading_has_numbers(reading, 1))
            read_row(reading, &osu);
    }
}

const WlDialect wl_osu_dialect = {.starts = starts, .read = read_osu};
