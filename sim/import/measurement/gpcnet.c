/* GPCNeT's tables of means. Bandwidths are MiB a second for each rank.
 *
 * network_load_test is `bench gpcnet`. Of network_test, which has no congestors, the two-sided
 * rings are `bench exchange`: a latency is half of a step, and a step sends two messages. */
#include <math.h>

#include "base/text.h"
#include "import/measurement/reading.h"
#include "workload/gpcnet.h"

#define MEBIBYTE 1048576.0

typedef struct {
    WlPoint job;
    gboolean has_congestors, is_congested;
} Gpcnet;

static gboolean starts(WlReading *reading)
{
    return wl_reading_has(reading, "Test with ") && wl_reading_has(reading, " MPI ranks (");
}

static void name_victims_test(const Gpcnet *gpcnet, const char *name, WlPoint *like)
{
    static const char *const tests[WL_VICTIM_TESTS][3] = {
        [WL_RING_LATENCY] = {"RR Two-sided Lat", "ring latency alone", "ring latency congested"},
        [WL_RING_BANDWIDTH] = {"RR Two-sided BW+Sync", "ring bandwidth alone",
                               "ring bandwidth congested"},
        [WL_VICTIMS_SUM] = {"Multiple Allreduce", "allreduce alone", "allreduce congested"},
    };
    for (WlVictimTest test = 0; test < WL_VICTIM_TESTS; test++) {
        if (wl_text_is(name, tests[test][0])) {
            like->benchmark = "gpcnet";
            like->test = tests[test][gpcnet->is_congested ? 2 : 1];
            like->victims = 1 + test + (gpcnet->is_congested ? WL_VICTIM_TESTS : 0);
        }
    }
}

/* Its rings join the ranks in one seat of each node. */
static void name_ring(const char *name, WlPoint *like)
{
    gboolean is_natural = wl_text_is(name, "Nat Two-sided BW");
    if (is_natural || wl_text_is(name, "RR Two-sided Lat") || wl_text_is(name, "RR Two-sided BW")) {
        like->benchmark = "exchange";
        like->test = "GPCNeT ring";
        like->mapping = is_natural ? "node" : "random";
    }
}

static void read_row(WlReading *reading, const Gpcnet *gpcnet)
{
    g_auto(GStrv) row = wl_reading_match(
        reading, "^\\s*\\| *(.+?) \\((\\d+) B\\) *\\| *(\\S+) *\\|[^|]*\\| *(usec|MiB/s/rank)",
        reading->line);
    if (!row)
        return;
    WlPoint like = gpcnet->job;
    like.test = "GPCNeT's other tests";
    if (gpcnet->has_congestors)
        name_victims_test(gpcnet, row[1], &like);
    else
        name_ring(row[1], &like);
    double bytes = wl_text_number(row[2]);
    double value = wl_text_number(row[3]);
    wl_rows_begin(reading, like, WL_RANKS_FIRST, (WlJobFacts){0});
    if (wl_text_is(row[4], "usec"))
        wl_rows_add_time(reading, bytes, like.victims ? value : 2 * value,
                         wl_text_rounding(row[3]));
    else
        wl_rows_add_rate(reading, bytes, value * MEBIBYTE,
                         like.victims ? (double)WL_RING_BYTES / bytes : 2,
                         wl_text_rounding(row[3]));
}

static void read_gpcnet(WlReading *reading)
{
    Gpcnet gpcnet = {0};
    while (wl_reading_next(reading)) {
        if (starts(reading))
            gpcnet = (Gpcnet){
                .job = {.suite = "osu",
                        .nodes = wl_number_count(wl_reading_find(reading, "\\((\\d+) nodes")),
                        .ranks = wl_number_count(wl_reading_find(reading, "(\\d+) MPI ranks"))}};
        gpcnet.has_congestors |= wl_reading_has(reading, "nodes running Congestion Tests");
        gpcnet.is_congested |= wl_reading_has(reading, "running with Congestion Tests");
        read_row(reading, &gpcnet);
    }
}

const WlDialect wl_gpcnet_dialect = {.starts = starts, .read = read_gpcnet};
