/* Decides on which nodes a table's ranks ran. */
#include <math.h>
#include <string.h>

#include "base/warnings.h"
#include "import/measurement/reading.h"
#include "workload/benchmark.h"

/* No network delivers a message this soon, and no shared memory takes this long. */
#define FASTEST_NETWORK (600.0 * WL_NANOSECOND)
#define SLOWEST_SHARED_MEMORY (2500.0 * WL_NANOSECOND)
enum { LARGEST_SMALL_MESSAGE = 1024 };

static guint32 divide_up(guint32 whole, guint32 parts)
{
    return (whole + parts - 1) / parts;
}

static gboolean is_cyclic(const char *mapping)
{
    return g_strcmp0(mapping, "node") == 0;
}

/* Any two of the three give the third. */
static gboolean complete(WlJobFacts *job)
{
    if (job->ranks == 2 && job->mapping && !job->nodes && !job->ppn)
        job->nodes = is_cyclic(job->mapping) ? 2 : 1;
    if (job->ranks && job->nodes && !job->ppn)
        job->ppn = divide_up(job->ranks, job->nodes);
    if (job->ranks && job->ppn && !job->nodes)
        job->nodes = divide_up(job->ranks, job->ppn);
    if (!job->ranks)
        job->ranks = wl_number_count((double)job->nodes * job->ppn);
    return job->nodes && job->ppn && job->ranks;
}

WlJobFacts wl_job_allocation(WlReading *reading, const WlJobFacts *launch, guint32 ranks)
{
    WlJobFacts job = *launch;
    job.ranks = job.ranks ? job.ranks : ranks;
    if (!complete(&job)) {
        job = reading->suffix.nodes ? reading->suffix : reading->echoed;
        job.ranks = launch->ranks ? launch->ranks : job.ranks ? job.ranks : job.ppn ? 0 : ranks;
        if (!complete(&job))
            job = (WlJobFacts){.ranks = launch->ranks};
    }
    job.mapping = reading->suffix.mapping ? reading->suffix.mapping : launch->mapping;
    return job;
}

/* The time of the table's smallest message if it is a ping-pong, and otherwise NAN. */
static double small_latency(const WlRowTable *table)
{
    double least = NAN;
    for (guint i = 0; i < table->rows->len && strcmp(table->like.benchmark, "latency") == 0; i++) {
        const WlPoint *row = &g_array_index(table->rows, WlPoint, i);
        if (row->bytes <= LARGEST_SMALL_MESSAGE)
            least = fmin(least, row->time);
    }
    return least;
}

static guint32 first_line(const WlReading *reading)
{
    return g_array_index(reading->table.rows, WlPoint, 0).line;
}

static void move_inside(WlReading *reading, guint32 ranks, const char *reason)
{
    WlPoint *like = &reading->table.like;
    like->nodes = 1;
    like->ranks = like->ppn = MAX(2, ranks - ranks % 2);
    like->flags = WL_POINT_INSIDE_NODE;
    wl_warn(reading->into->warnings,
            "%s: %.80s ran inside one node, and is taken as such and not as the network's: %s",
            reading->path, like->test, reason);
}

static void spread(WlPoint *like, guint32 nodes)
{
    like->nodes = MIN(nodes, like->ranks);
    like->ppn = divide_up(like->ranks, like->nodes);
    like->nodes = is_cyclic(like->mapping) ? like->nodes : divide_up(like->ranks, like->ppn);
}

static void place_neighbours(WlReading *reading, const WlJobFacts *job)
{
    WlPoint *like = &reading->table.like;
    gboolean are_packed = job->ppn > 1 && !is_cyclic(like->mapping);
    like->mapping = is_cyclic(like->mapping) ? NULL : like->mapping;
    spread(like, job->nodes);
    if (job->nodes > 1 && are_packed && !(small_latency(&reading->table) > SLOWEST_SHARED_MEMORY))
        move_inside(reading, MIN(like->ranks, job->ppn),
                    "it pairs consecutive ranks, and the job packs them; if they were dealt to "
                    "the nodes in turn, add ,cyclic after the job's size");
}

static void place(WlReading *reading, const WlJobFacts *job)
{
    WlPoint *like = &reading->table.like;
    WlRankLayout layout = reading->table.layout;
    if (layout == WL_RANKS_NEIGHBOURS) {
        place_neighbours(reading, job);
    } else if (layout != WL_RANKS_FIRST || is_cyclic(like->mapping)) {
        spread(like, job->nodes);
    } else {
        like->ppn = MIN(job->ppn, like->ranks);
        like->nodes = divide_up(like->ranks, like->ppn);
    }
}

/* Pairs are usually run between two nodes. Of more ranks in a collective, nothing is usual. */
static gboolean assume(WlReading *reading)
{
    WlRowTable *table = &reading->table;
    WlPoint *like = &table->like;
    gboolean is_paired = table->layout != WL_RANKS_FIRST;
    like->ranks = like->ranks || !is_paired ? like->ranks : 2;
    if (!like->ranks || (like->ranks > 1 && !is_paired && (like->ranks > 2 || table->is_subset))) {
        wl_reading_omit(reading, first_line(reading), table->rows->len,
                        "whose job's size is not given; add it to the file's name, as in "
                        "%s@16x32 for 16 nodes of 32 ranks",
                        reading->path);
        return FALSE;
    }
    spread(like, like->mapping && !is_cyclic(like->mapping) && like->ranks == 2 ? 1 : 2);
    like->flags |= WL_POINT_ASSUMED_JOB;
    if ((like->ranks > 2 || table->is_subset || !is_paired) &&
        !(small_latency(table) < FASTEST_NETWORK))
        wl_warn(reading->into->warnings,
                "%s: does not say where its ranks ran, so it is taken as @%ux%u; add the job's "
                "size to the file's name",
                reading->path, like->nodes, like->ppn);
    return TRUE;
}

static void warn_of_idle_suffix(WlReading *reading)
{
    const WlPoint *like = &reading->table.like;
    const WlJobFacts *suffix = &reading->suffix;
    if (suffix->nodes && (like->nodes > suffix->nodes || like->ppn > suffix->ppn))
        wl_warn(reading->into->warnings,
                "%s: says that %.80s ran on %u nodes of %u ranks, which stands in place of @%ux%u",
                reading->path, like->test, like->nodes, like->ppn, suffix->nodes, suffix->ppn);
}

/* A log's suffix may fit its pairs and not its collectives. Between two ranks, a small collective
 * takes a few messages at most. */
static gboolean is_too_slow_for_two(const WlReading *reading)
{
    enum { MOST_MESSAGES = 8 };
    const WlPoint *like = &reading->table.like;
    const WlPoint *row = &g_array_index(reading->table.rows, WlPoint, 0);
    if (like->memory || like->library || row->bytes > LARGEST_SMALL_MESSAGE)
        return FALSE;
    double latency = NAN;
    for (guint i = 0; i < reading->into->samples->len; i++) {
        const WlPoint *other = &g_array_index(reading->into->samples, WlPoint, i);
        if (other->file == like->file && other->bytes <= LARGEST_SMALL_MESSAGE &&
            strcmp(other->benchmark, "latency") == 0)
            latency = fmax(latency, other->time);
    }
    return row->time > MOST_MESSAGES * latency;
}

static gboolean find_place(WlReading *reading)
{
    WlRowTable *table = &reading->table;
    WlPoint *like = &table->like;
    if (table->layout == WL_RANKS_TWO)
        like->ranks = 2;
    WlJobFacts stated = {like->nodes, like->ppn, .ranks = like->ranks};
    if (complete(&stated)) {
        like->nodes = stated.nodes;
        like->ppn = stated.ppn;
        like->ranks = stated.ranks;
        return TRUE;
    }
    WlJobFacts job = wl_job_allocation(reading, &table->launch, table->is_subset ? 0 : like->ranks);
    if (!like->ranks && !table->launch.ranks && job.ranks == 2 && is_too_slow_for_two(reading)) {
        wl_reading_omit(reading, first_line(reading), table->rows->len,
                        "of %.80s, which is far too slow beside the file's ping-pongs to have had "
                        "2 ranks; give the file again with its own size, as in @16x32,%s",
                        like->test, like->benchmark);
        return FALSE;
    }
    like->ranks = like->ranks ? like->ranks : job.ranks;
    like->mapping = like->mapping ? like->mapping : job.mapping;
    if (!job.nodes)
        return assume(reading);
    if (table->layout != WL_RANKS_TWO && like->ranks > (guint64)job.nodes * job.ppn) {
        reading->number = first_line(reading);
        wl_reading_fail(reading,
                        "%.80s ran on %u ranks, which %u nodes of %u cannot hold; give the job's "
                        "size after the file's name, as in @%ux%u",
                        like->test, like->ranks, job.nodes, job.ppn,
                        divide_up(like->ranks, job.ppn), job.ppn);
        return FALSE;
    }
    place(reading, &job);
    return TRUE;
}

/* Mappings that make no difference to a job are not told apart. */
static void simplify_mapping(WlPoint *like)
{
    if (like->ppn == 1 ||
        (g_strcmp0(like->mapping, "core") == 0 && like->ppn == 2 && like->nodes == 1) ||
        (like->nodes == 1 && g_strcmp0(like->mapping, "socket") != 0 &&
         g_strcmp0(like->mapping, "core") != 0))
        like->mapping =
            g_strcmp0(like->mapping, "random") == 0 && like->nodes > 2 ? like->mapping : NULL;
}

gboolean wl_job_settle(WlReading *reading)
{
    WlRowTable *table = &reading->table;
    WlPoint *like = &table->like;
    if (!find_place(reading))
        return FALSE;
    if (!(like->flags & WL_POINT_INSIDE_NODE) && table->layout != WL_RANKS_TWO)
        warn_of_idle_suffix(reading);
    if (like->nodes > 1 && !table->is_certain && small_latency(table) < FASTEST_NETWORK)
        move_inside(reading, like->ppn,
                    "no network delivers a message in under 0.6 us; run it with one rank a node");
    simplify_mapping(like);
    WlBenchmark benchmark;
    g_autoptr(GError) cause = NULL;
    if (wl_benchmark_find(like->benchmark, &benchmark, &cause) &&
        wl_benchmark_check(&benchmark, like->ranks, &cause))
        return TRUE;
    wl_reading_omit(reading, first_line(reading), table->rows->len, "that cannot be simulated: %s",
                    cause->message);
    return FALSE;
}
