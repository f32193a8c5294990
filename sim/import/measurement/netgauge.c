/* Netgauge's loggp and one_one patterns, in microseconds.
 *
 * loggp's L is half the round trip of one byte. Its g and G are a line fitted to the gaps so far,
 * so each size's gap is taken from that line. The rate that it prints, in gigabits under the name
 * of GiB, is not used. */
#include <math.h>

#include "import/measurement/reading.h"

static gboolean starts(WlReading *reading)
{
    return wl_reading_has(reading, "Netgauge v") ||
           (wl_reading_has(reading, " o_s=") && wl_reading_has(reading, " o_r="));
}

static void add_loggp_figures(WlReading *reading, guint32 nodes)
{
    double size = wl_reading_find(reading, "(?-i)\\bs=(\\S+)");
    double gap = wl_reading_find(reading, "(?-i)\\bg=(\\S+)") +
                 (size - 1) * wl_reading_find(reading, "(?-i)\\bG=(\\S+)");
    double unit = (double)WL_MICROSECOND;
    wl_reading_add_direct(reading, WL_DIRECT_SEND_OVERHEAD, nodes, size,
                          unit * wl_reading_find(reading, "o_s=(\\S+)"));
    wl_reading_add_direct(reading, WL_DIRECT_RECEIVE_OVERHEAD, nodes, size,
                          unit * wl_reading_find(reading, "o_r=(\\S+)"));
    wl_reading_add_direct(reading, WL_DIRECT_GAP, nodes, size, unit * gap);
}

/* Returns on how many nodes it ran. */
static guint32 add_latency(WlReading *reading, double latency)
{
    wl_rows_add_time(reading, 1, latency, 0);
    wl_rows_end(reading);
    return reading->table.like.nodes == 1 ? 1 : 2;
}

static void read_netgauge(WlReading *reading)
{
    guint32 nodes = 0;
    for (gboolean is_first = TRUE; wl_reading_next(reading); is_first = FALSE) {
        if (is_first || wl_reading_has(reading, "Netgauge v")) {
            wl_rows_begin(reading, (WlPoint){"latency", "Netgauge", .suite = "osu"}, WL_RANKS_TWO,
                          wl_launch_take(reading));
            nodes = 0;
        }
        double latency = wl_reading_find(reading, "(?-i)\\bL=(\\S+)");
        g_auto(GStrv) row =
            wl_reading_match(reading, "^\\s*(\\d+) bytes\\s+->\\s+([\\d.]+) us", reading->line);
        if (row)
            wl_rows_add_time(reading, wl_text_number(row[1]), wl_text_number(row[2]),
                             wl_text_rounding(row[2]));
        if (!isnan(latency)) {
            nodes = nodes ? nodes : add_latency(reading, latency);
            add_loggp_figures(reading, nodes);
        }
    }
}

const WlDialect wl_netgauge_dialect = {.starts = starts, .read = read_netgauge};
