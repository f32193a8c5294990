/* HPC Challenge's hpccoutf.txt: the summary's ping-pongs and rings, at 8 and 2,000,000 bytes.
 *
 * Its ping-pongs are between one pair of the job's ranks at a time. A ring's figures are for one
 * message, and each step sends two. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/measurement/reading.h"

#define SMALL 8
#define LARGE 2000000

enum { MEAN, WORST, NATURAL, RANDOM, KINDS };

static const char *const LATENCY_KEYS[KINDS] = {
    "AvgPingPongLatency_usec=", "MaxPingPongLatency_usec=", "NaturallyOrderedRingLatency_usec=",
    "RandomlyOrderedRingLatency_usec="};
static const char *const BANDWIDTH_KEYS[KINDS] = {
    "AvgPingPongBandwidth_GBytes=", "MinPingPongBandwidth_GBytes=",
    "NaturallyOrderedRingBandwidth_GBytes=", "RandomlyOrderedRingBandwidth_GBytes="};

typedef struct {
    double value;
    guint32 line; /* 0 if it is absent */
} Entry;

typedef struct {
    guint32 ranks;
    Entry latency[KINDS], bandwidth[KINDS];
} Summary;

static gboolean starts(WlReading *reading)
{
    return wl_reading_has(reading, "HPC Challenge Benchmark") ||
           wl_reading_has(reading, "CommWorldProcs=");
}

static void add_rows(WlReading *reading, const Summary *summary, guint kind, double messages)
{
    guint32 present = reading->number;
    if ((reading->number = summary->latency[kind].line))
        wl_rows_add_time(reading, SMALL, messages * summary->latency[kind].value, 0);
    if ((reading->number = summary->bandwidth[kind].line))
        wl_rows_add_rate(reading, LARGE, summary->bandwidth[kind].value * 1e9, messages, 0);
    wl_rows_end(reading);
    reading->number = present;
}

/* The mean stands for the network only if few pairs share a node. */
static void add_ping_pong(WlReading *reading, const Summary *summary, WlJobFacts launch)
{
    WlJobFacts job = wl_job_allocation(reading, &launch, summary->ranks);
    WlPoint like = {"latency", "HPCC ping-pong", .suite = "osu"};
    like.ranks = summary->ranks == 2 ? 2 : 0;
    if (job.nodes) {
        like.nodes = MIN(job.nodes, 2);
        like.ppn = 2 / like.nodes;
    }
    wl_rows_begin(reading, like, job.nodes || like.ranks ? WL_RANKS_TWO : WL_RANKS_FIRST,
                  (WlJobFacts){0});
    add_rows(reading, summary, job.ppn > 1 && job.nodes > 1 && job.nodes < 8 ? WORST : MEAN, 1);
}

static void add_summary(WlReading *reading, const Summary *summary)
{
    if (summary->ranks < 2)
        return;
    WlJobFacts launch = wl_launch_take(reading);
    add_ping_pong(reading, summary, launch);
    for (guint kind = NATURAL; kind <= RANDOM; kind++) {
        WlPoint like = {"exchange",
                        "HPCC ring",
                        "osu",
                        .mapping = kind == RANDOM ? "random" : NULL,
                        .ranks = summary->ranks,
                        .statistic = WL_STATISTIC_MAX};
        wl_rows_begin(reading, like, summary->ranks == 2 ? WL_RANKS_TWO : WL_RANKS_FIRST, launch);
        add_rows(reading, summary, kind, 2);
    }
}

static void read_entry(const WlReading *reading, const char *key, Entry *entry)
{
    if (wl_text_starts(reading->word[0], key))
        *entry = (Entry){wl_text_number(reading->word[0] + strlen(key)), reading->number};
}

static void read_hpcc(WlReading *reading)
{
    Summary summary = {0};
    while (wl_reading_next(reading)) {
        if (wl_reading_has(reading, "CommWorldProcs=")) {
            add_summary(reading, &summary);
            summary = (Summary){.ranks = wl_number_count(wl_reading_find(reading, "Procs=(\\d+)"))};
        }
        for (guint kind = 0; kind < KINDS; kind++) {
            read_entry(reading, LATENCY_KEYS[kind], &summary.latency[kind]);
            read_entry(reading, BANDWIDTH_KEYS[kind], &summary.bandwidth[kind]);
        }
    }
    add_summary(reading, &summary);
}

const WlDialect wl_hpcc_dialect = {.starts = starts, .read = read_hpcc};
