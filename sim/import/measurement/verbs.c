/* The tools that use bare verbs: perftest, and ibv_rc_pingpong with its kin.
 *
 * perftest's MB are 2^20 bytes and its Gb 10^9 bits. Its latency is half a round trip for a send or
 * a write, and the whole for a read. ibv_rc_pingpong gives the whole round trip, and counts the
 * bytes of both directions. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/warnings.h"
#include "import/measurement/reading.h"

/* perftest never lets its queue run empty, and a long window comes near that. */
enum { STREAM_WINDOW = 512, PINGPONG_MTU = 1024 };

typedef struct {
    const char *operation; /* "send", "write", "read" or "atomic"; NULL without a banner */
    gboolean is_both_ways, is_on_device;
    const char *variant;        /* for which the run is left out; else NULL */
    const char *local, *remote; /* LIDs, or on Ethernet GIDs */
    const char **unaddressed;   /* the one of those whose GID comes next */
    guint column;               /* of the result; 0 outside a table */
    double unit;                /* of a bandwidth, in bytes a second; 0 for a latency */
} Perftest;

static GStrv match_banner(WlReading *reading)
{
    if (!wl_reading_has(reading, " Test"))
        return NULL;
    return wl_reading_match(
        reading,
        "^\\s*(?:RDMA_)?(Send|Write|Read|Atomic)(?:_imm)?\\b.*?(Bidirectional )?(?:Post List )?"
        "(?:BW|Latency) (forwarding |Multicast )*Test",
        reading->line);
}

static gboolean is_heading(const WlReading *reading)
{
    return wl_reading_has(reading, "#bytes") && wl_reading_has(reading, "#iterations");
}

static gboolean allocates_on_device(const WlReading *reading)
{
    return wl_reading_has(reading, "allocated ") && wl_reading_has(reading, " GPU buffer");
}

static gboolean starts_perftest(WlReading *reading)
{
    g_auto(GStrv) banner = match_banner(reading);
    return banner || is_heading(reading) || allocates_on_device(reading);
}

static void read_setting(WlReading *reading, Perftest *test)
{
    g_auto(GStrv) address =
        wl_reading_match(reading, "(local|remote) address: +LID (?:0x)?0*(\\w*)", reading->line);
    if (address) {
        const char **end = wl_text_is(address[1], "local") ? &test->local : &test->remote;
        *end = *address[2] ? g_intern_string(address[2]) : NULL;
        test->unaddressed = *end ? NULL : end;
    } else if (test->unaddressed && wl_text_is(reading->word[0], "GID:")) {
        *test->unaddressed = g_intern_string(reading->word[1]);
    } else if (wl_text_is(reading->word[0], "Dual-port") && wl_text_is(reading->word[2], "ON")) {
        test->variant = "on two ports at once";
    }
}

/* A heading's place among the columns. Only "BW peak[...]" and the like have two words. */
static guint find_column(const WlReading *reading, const char *prefix, const char **heading)
{
    for (guint i = 0, column = 0; i < reading->words; i++) {
        *heading = reading->word[i];
        if (wl_text_starts(*heading, prefix))
            return column;
        column += !wl_text_is(*heading, "BW") && !wl_text_is(*heading, "#");
    }
    return 0;
}

static const char *guess_operation(WlReading *reading)
{
    g_autofree char *name = g_path_get_basename(reading->path);
    g_auto(GStrv) named = wl_reading_match(reading, "(?-i)(send|write|read)[^a-z]", name);
    if (reading->wanted && g_strv_contains((const char *const *)reading->wanted, "remote-read"))
        return "read";
    if (reading->wanted && g_strv_contains((const char *const *)reading->wanted, "latency"))
        return "send";
    if (!named)
        wl_warn(reading->into->warnings,
                "%s: has no banner, so its latencies are taken as half a round trip; for "
                "ib_read_lat, add @remote-read to its name",
                reading->path);
    return named ? g_intern_string(named[1]) : "send";
}

static void begin_table(WlReading *reading, Perftest *test)
{
    const char *heading = "";
    guint rate = find_column(reading, "average[", &heading);
    test->unit = !rate ? 0 : wl_text_find(heading, "Gb") ? 1e9 / 8 : 1 << 20;
    test->column = rate ? rate : find_column(reading, "t_typical", &heading);
    test->column = test->column ? test->column : find_column(reading, "t_avg", &heading);
    const char *operation = test->operation ? test->operation
                            : rate          ? NULL
                                            : guess_operation(reading);
    g_autofree char *name = operation ? g_strconcat("ib_", operation, rate ? "_bw" : "_lat", NULL)
                                      : g_strdup("perftest");
    WlPoint like = {"latency", name, "osu", WL_VERBS_LIBRARY,
                    .memory = test->is_on_device ? "device" : NULL};
    if (rate) {
        like.benchmark = test->is_both_ways ? "bibandwidth" : "bandwidth";
        like.statistic = WL_STATISTIC_SPAN;
        wl_point_add_setting(&like, "bench.window=%d", STREAM_WINDOW);
    } else if (g_strcmp0(operation, "read") == 0) {
        like.benchmark = "remote-read";
        wl_point_add_setting(&like, "bench.read=one-sided");
    }
    if (g_strcmp0(operation, "atomic") == 0)
        like.benchmark = NULL;
    if (test->variant)
        wl_point_leave_out(&like, test->variant);
    if (test->local && test->local == test->remote) {
        like.nodes = 1;
        like.flags = WL_POINT_INSIDE_NODE;
        wl_warn(reading->into->warnings,
                "%s: %s ran inside one node, and is taken as such and not as the network's: both "
                "ends have one address",
                reading->path, name);
    }
    wl_rows_begin(reading, like, WL_RANKS_TWO, (WlJobFacts){0});
    reading->table.is_certain = test->local && test->remote;
}

static void read_perftest(WlReading *reading)
{
    Perftest test = {0};
    gboolean has_gpu_buffer = FALSE;
    while (wl_reading_next(reading)) {
        g_auto(GStrv) banner = match_banner(reading);
        if (banner) {
            g_autofree char *operation = g_ascii_strdown(banner[1], -1);
            test = (Perftest){g_intern_string(operation), *banner[2] != '\0',
                              .is_on_device = has_gpu_buffer,
                              .variant = *banner[3] ? "by multicast or forwarding" : NULL};
        } else if (allocates_on_device(reading)) {
            has_gpu_buffer = test.is_on_device = TRUE;
        } else if (is_heading(reading)) {
            begin_table(reading, &test);
            has_gpu_buffer = FALSE;
        } else if (test.column && wl_reading_has_numbers(reading, 3)) {
            double value = reading->value[test.column];
            double rounding = wl_text_rounding(reading->word[test.column]);
            if (test.unit > 0)
                wl_rows_add_rate(reading, reading->value[0], value * test.unit,
                                 test.is_both_ways ? 2 : 1, rounding);
            else
                wl_rows_add_time(reading, reading->value[0], value, rounding);
        } else {
            read_setting(reading, &test);
        }
    }
}

static gboolean starts_pingpong(WlReading *reading)
{
    return wl_reading_has(reading, " bytes in ") && wl_reading_has(reading, "Mbit/sec");
}

static void read_pingpong(WlReading *reading)
{
    WlPoint like = {"latency", "ibv_rc_pingpong", "verbs", .library = WL_VERBS_LIBRARY};
    wl_point_add_setting(&like, "fabric.link.mtu=%d", PINGPONG_MTU);
    double bytes = NAN;
    while (wl_reading_next(reading)) {
        if (starts_pingpong(reading)) {
            bytes = reading->value[0];
        } else if (wl_reading_has(reading, "usec/iter")) {
            wl_rows_begin(reading, like, WL_RANKS_TWO, (WlJobFacts){0});
            wl_rows_add_time(reading, bytes / reading->value[0] / 2, reading->value[6] / 2,
                             wl_text_rounding(reading->word[6]));
            bytes = NAN;
        }
    }
}

const WlDialect wl_perftest_dialect = {.starts = starts_perftest, .read = read_perftest};
const WlDialect wl_verbs_dialect = {.starts = starts_pingpong, .read = read_pingpong};
