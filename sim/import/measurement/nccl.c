/* nccl-tests. A row is a size, a count, a type, in some versions an operation and a root, and then
 * a time, two bandwidths and a check, out of place and in place. The time out of place is used. It
 * is in milliseconds in the first version, whose check is headed "res". NCCL_DEBUG's lines may fall
 * between a row's root and its time. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/warnings.h"
#include "import/measurement/reading.h"

enum { RESULT_COLUMNS = 8 };

typedef struct {
    const char *test; /* as the output names it */
    WlJobFacts launch;
    GPtrArray *hosts;
    const char *algorithm, *protocol;
    const char *variant; /* for which the run is left out; else NULL */
    gboolean has_headings, has_root, is_in_milliseconds;
    gboolean is_open; /* the table has begun */
    double size;      /* of a row whose time is still to come; else NAN */

    /* What the rows have shown. */
    gboolean reduces, is_rooted, has_blocks, skips_in_place;
    double bus_factor;
} Nccl;

/* Our own CSV has the column busbw_GBps. */
static gboolean starts(WlReading *reading)
{
    return wl_reading_has(reading, "# nccl-tests version") ||
           wl_reading_has(reading, "# Collective test starting") ||
           wl_reading_has(reading, "# nThread ") || wl_reading_has(reading, "# Using devices") ||
           (wl_reading_has(reading, "algbw") && wl_reading_has(reading, "busbw") &&
            !wl_reading_has(reading, "busbw_GBps"));
}

/* The bytes in the row's type, such as float or int8; 0 if this is no row. */
static double type_size(WlReading *reading)
{
    if (!wl_reading_has_numbers(reading, 2))
        return 0;
    g_auto(GStrv) type =
        wl_reading_match(reading, "^(?:u?int(8|32|64)|(half|bfloat16)|(float)|(double)|f8e\\dm\\d)",
                         reading->word[2]);
    return !type      ? 0
           : *type[1] ? wl_text_number(type[1]) / 8
           : *type[2] ? 2
           : *type[3] ? 4
           : *type[4] ? 8
                      : 1;
}

static gboolean starts_bare(WlReading *reading)
{
    return (type_size(reading) > 0 && reading->words > RESULT_COLUMNS) ||
           (*reading->word[0] == '#' &&
            (wl_reading_has(reading, "ALGO=") || wl_reading_has(reading, "PROTO=")));
}

/* Versions before 2.16 do not print the test's name. */
static const char *infer_benchmark(const Nccl *nccl)
{
    if (nccl->is_rooted)
        return nccl->has_blocks ? NULL : nccl->reduces ? "reduce" : "bcast";
    if (nccl->has_blocks)
        return nccl->skips_in_place ? "alltoall" : nccl->reduces ? "reduce_scatter" : "allgather";
    return nccl->reduces && !nccl->skips_in_place ? "allreduce" : "sendrecv";
}

static void name_table(WlReading *reading, const Nccl *nccl, WlPoint *like)
{
    like->benchmark = nccl->test ? wl_benchmark_respell(nccl->test)
                                 : wl_reading_guess_benchmark(reading, nccl->launch.command);
    if (!nccl->test && (!like->benchmark || wl_text_find("latency bandwidth", like->benchmark))) {
        like->benchmark = g_intern_string(infer_benchmark(nccl));
        if (like->benchmark)
            wl_warn(reading->into->warnings,
                    "%s: does not name its test, and its columns are those of %s; if it is "
                    "another, name that after an @, as in @alltoall",
                    reading->path, like->benchmark);
    }
    like->test = nccl->test        ? nccl->test
                 : like->benchmark ? like->benchmark
                                   : "an unnamed gather or scatter";
    like->suite = g_intern_string(g_strcmp0(like->benchmark, "sendrecv") == 0 ? "osu" : "nccl");
    if (g_strcmp0(like->benchmark, "alltoallv") == 0)
        wl_point_leave_out(like, "with its uneven blocks");
    if (nccl->variant)
        wl_point_leave_out(like, nccl->variant);
}

static void end_table(WlReading *reading, Nccl *nccl)
{
    WlPoint *like = &reading->table.like;
    if (nccl->is_open) {
        name_table(reading, nccl, like);
        WlJobFacts job = wl_job_of_hosts(nccl->hosts);
        like->nodes = job.nodes;
        like->ppn = job.ppn;
        like->ranks = job.ranks;
        like->mapping = job.mapping;
        /* An allreduce's bus bandwidth is 2 (n - 1) / n of the other. */
        double ranks = 2 / (2 - nccl->bus_factor);
        if (!job.ranks && g_strcmp0(like->benchmark, "allreduce") == 0 && ranks > 1.5 &&
            ranks < 17 && fabs(ranks - round(ranks)) < 0.1)
            like->ranks = (guint32)round(ranks);
    }
    if (!isnan(nccl->size))
        wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
    wl_rows_end(reading);
    nccl->is_open = FALSE;
    nccl->size = NAN;
}

static void begin_table(WlReading *reading, Nccl *nccl)
{
    WlPoint like = {.library = WL_NCCL_LIBRARY, .memory = "device"};
    if (nccl->algorithm)
        wl_point_add_setting(&like, "env.NCCL_ALGO=%s", nccl->algorithm);
    if (nccl->protocol)
        wl_point_add_setting(&like, "env.NCCL_PROTO=%s", nccl->protocol);
    wl_rows_begin(reading, like, WL_RANKS_FIRST, nccl->launch);
    nccl->is_open = TRUE;
    nccl->has_blocks = nccl->skips_in_place = FALSE;
    nccl->bus_factor = 0;
}

static void read_result(WlReading *reading, Nccl *nccl, guint column)
{
    const double *value = reading->value + column;
    wl_rows_add_time(reading, nccl->size, value[0] * (nccl->is_in_milliseconds ? 1000 : 1),
                     wl_text_rounding(reading->word[column]));
    nccl->size = NAN;
    if (value[1] >= 10)
        nccl->bus_factor = value[2] / value[1];
    nccl->skips_in_place = !isnan(value[3]) && wl_text_is(reading->word[column + 7], "N/A");
}

static void read_row(WlReading *reading, Nccl *nccl)
{
    if (!nccl->is_open)
        begin_table(reading, nccl);
    if (!isnan(nccl->size))
        wl_reading_omit(reading, reading->number, 1, "without a usable size and result");
    nccl->size = reading->value[0];
    nccl->has_blocks |= reading->value[0] > reading->value[1] * type_size(reading);
    gboolean has_operation = g_ascii_isalpha(*reading->word[3]);
    guint column = has_operation ? 4 : 3;
    nccl->reduces = has_operation && !wl_text_is(reading->word[3], "none");
    gboolean has_root =
        nccl->has_headings ? nccl->has_root : reading->words > column + RESULT_COLUMNS;
    nccl->is_rooted = has_root && *reading->word[column] != '-';
    column += has_root ? 1 : 0;
    if (!isnan(reading->value[column] + reading->value[column + 1] + reading->value[column + 2]))
        read_result(reading, nccl, column);
}

static void read_forced_choice(WlReading *reading, Nccl *nccl)
{
    g_auto(GStrv) forced = wl_reading_match(
        reading, "(?-i)(?:\\bNCCL_|\\s)(ALGO|PROTO)(?:=| set by environment to )([\\w,^]+)",
        reading->line);
    const char **choice = forced && *forced[1] == 'A' ? &nccl->algorithm : &nccl->protocol;
    if (forced && *choice != g_intern_string(forced[2])) {
        end_table(reading, nccl);
        *choice = g_intern_string(forced[2]);
    }
}

/* Options under which a row's time is not that of one call by all the ranks. */
static void read_variant(WlReading *reading, Nccl *nccl)
{
    if (wl_reading_find(reading, "agg iters: *(\\d+)") > 1)
        nccl->variant = "with calls aggregated (-m)";
    else if (wl_reading_has(reading, "Blocking Enabled"))
        nccl->variant = "with the host waiting for each call (-z)";
    else if (wl_reading_has(reading, " cputime "))
        nccl->variant = "with the host's time (-C)";
    else if (wl_reading_find(reading, "Rank +\\d+ +Group +(\\d+)") > 0)
        nccl->variant = "in several groups at once";
}

static void read_comment(WlReading *reading, Nccl *nccl)
{
    g_auto(GStrv) test = wl_reading_match(reading, "test starting: *(\\S+)", reading->line);
    g_auto(GStrv) host = wl_reading_match(reading, "Rank +\\d+ .*?\\bon +(\\S+)", reading->line);
    gboolean lists_devices = wl_reading_has(reading, "Using devices");
    if (test || lists_devices || wl_reading_has(reading, "nThread ") ||
        wl_reading_has(reading, "Avg bus band") || wl_text_starts(reading->word[0], "##"))
        end_table(reading, nccl);
    if (test)
        nccl->test = g_intern_string(test[1]);
    if (lists_devices)
        g_ptr_array_set_size(nccl->hosts, 0);
    if (host)
        g_ptr_array_add(nccl->hosts, g_strdup(host[1]));
    if (wl_reading_has(reading, "nThread ")) {
        g_ptr_array_set_size(nccl->hosts, 0);
        nccl->launch = wl_launch_take(reading);
        /* A process may drive several GPUs. */
        nccl->launch.ranks = nccl->launch.ppn = 0;
        nccl->variant = NULL;
    }
    read_variant(reading, nccl);
    if (wl_reading_has(reading, "algbw")) {
        nccl->has_headings = TRUE;
        nccl->has_root = wl_reading_has(reading, " root ");
        nccl->is_in_milliseconds = wl_text_is(reading->word[reading->words - 1], "res");
    }
    if (wl_reading_has(reading, "Avg bus band") && nccl->has_headings)
        nccl->test = nccl->algorithm = nccl->protocol = NULL;
}

static void read_nccl(WlReading *reading)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    Nccl nccl = {.hosts = hosts, .size = NAN};
    while (wl_reading_next(reading)) {
        if (type_size(reading) > 0) {
            read_row(reading, &nccl);
        } else if (!isnan(nccl.size) && wl_reading_has_numbers(reading, 3)) {
            read_result(reading, &nccl, 0);
        } else {
            if (*reading->word[0] == '#')
                read_comment(reading, &nccl);
            read_forced_choice(reading, &nccl);
        }
    }
    end_table(reading, &nccl);
}

const WlDialect wl_nccl_dialect = {.starts = starts, .read = read_nccl};
const WlDialect wl_bare_nccl_dialect = {.starts = starts_bare, .read = read_nccl, .is_bare = TRUE};
