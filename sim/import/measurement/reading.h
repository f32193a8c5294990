/* What the dialects' readers share. A file is read line by line. When a line starts a dialect, its
 * reader takes over until a line starts another, and turns what it knows into tables: one run of
 * one benchmark over several sizes. Lines that nobody knows are a job log's, and are passed over.
 */
#pragma once
#include "base/digest.h"
#include "base/lines.h"
#include "import/measurement.h"

#define WL_MOST_WORDS 32
#define WL_NCCL_LIBRARY "nccl-2"
#define WL_VERBS_LIBRARY "verbs"

/* What is known of a job; 0 and NULL where nothing is. */
typedef struct {
    guint32 nodes, ppn, ranks;
    const char *mapping;
    const char *command; /* the line that launched it */
} WlJobFacts;

/* Where a benchmark's ranks are, among those of the job. */
typedef enum {
    WL_RANKS_FIRST,      /* the first so many */
    WL_RANKS_TWO,        /* a launch of its own, with two */
    WL_RANKS_HALVES,     /* a launch of its own, whose halves form pairs */
    WL_RANKS_NEIGHBOURS, /* pairs of consecutive ranks */
} WlRankLayout;

typedef struct {
    WlPoint like; /* all that its rows share; `nodes`, `ppn` and `ranks` are 0 unless stated */
    WlRankLayout layout;
    gboolean is_subset;  /* other ranks of its launch were waiting */
    gboolean is_certain; /* its placement is beyond doubt */
    WlJobFacts launch;
    GArray *rows; /* WlPoint */
} WlRowTable;

typedef struct WlDialect WlDialect;

typedef struct {
    WlMeasurements *into;
    const char *path;
    WlJobFacts suffix;
    GStrv wanted; /* the benchmarks that the suffix names; NULL for all */

    /* The present line, without a launcher's labels, and its first words. */
    const char *line;  /* with spaces for tabs */
    const char *cells; /* with its tabs */
    guint32 number;
    guint words;
    const char *word[WL_MOST_WORDS];
    double value[WL_MOST_WORDS]; /* NAN for a word that is no number */

    WlRowTable table;
    GError *failure; /* once it is set, no more lines come */

    /* For reading.c, launch.c and job.c. */
    WlLines *lines;
    GString *text, *spaced, *split;
    WlHasher *digest;
    GHashTable *patterns;
    const WlDialect *dialect;
    gboolean is_held, has_ended;
    WlJobFacts pending;       /* from the lines since the last run */
    guint launches;           /* different ones among those */
    gboolean names_benchmark; /* one of them does */
    GPtrArray *hosts;         /* by rank, from those lines too */
    WlJobFacts echoed;        /* what the job script printed of its allocation */
    GPtrArray *omissions;
} WlReading;

struct WlDialect {
    gboolean (*starts)(WlReading *reading);
    /* Calls wl_reading_next() until it gives FALSE. The first line is the one that started it. */
    void (*read)(WlReading *reading);
    gboolean is_bare; /* rows without a header, which cannot interrupt another dialect */
};

extern const WlDialect wl_osu_dialect, wl_imb_dialect, wl_nccl_dialect, wl_bare_nccl_dialect,
    wl_hpcc_dialect, wl_perftest_dialect, wl_verbs_dialect, wl_netpipe_dialect, wl_netgauge_dialect,
    wl_cuda_dialect, wl_peer_dialect, wl_gpcnet_dialect, wl_csv_dialect, wl_bare_dialect;

/* Adds a file's samples and direct figures, with `into`, `path`, `suffix` and `wanted` set. */
gboolean wl_reading_run(WlReading *reading, GError **error);

/* Lines (reading.c) */

gboolean wl_reading_next(WlReading *reading);

gboolean wl_reading_has(const WlReading *reading, const char *text);

/* The groups of a regular expression, from 1, in any letter case; NULL if the text has no match. */
GStrv wl_reading_match(WlReading *reading, const char *pattern, const char *text);

/* The first group of a match in the present line, as a number; NAN if there is none. */
double wl_reading_find(WlReading *reading, const char *pattern);

/* Whether the line has that many words at least, and they are numbers. */
gboolean wl_reading_has_numbers(const WlReading *reading, guint count);

/* A whole text as a finite number, or NAN. */
double wl_text_number(const char *text);

/* Half of a printed number's last digit, over the number. */
double wl_text_rounding(const char *text);

/* A number as a count of ranks or nodes; 0 if it cannot be one. */
guint32 wl_number_count(double number);

/* Ends the reading with an error at the present line. */
void wl_reading_fail(WlReading *reading, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Counts rows that are left out. The reason completes "left out 3 rows ...". */
void wl_reading_omit(WlReading *reading, guint32 line, guint rows, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Tables (rows.c) */

/* Ends the open table, and begins one. Without a `benchmark` its rows are counted as left out. */
void wl_rows_begin(WlReading *reading, WlPoint like, WlRankLayout layout, WlJobFacts launch);
void wl_rows_end(WlReading *reading);

/* Adds a row whose time is in microseconds. */
void wl_rows_add_time(WlReading *reading, double bytes, double microseconds, double rounding);

/* Adds a row whose rate, in bytes a second, counts `messages` of that size in each operation. */
void wl_rows_add_rate(WlReading *reading, double bytes, double rate, double messages,
                      double rounding);

/* The same from messages a second, which says as much of an empty message. */
void wl_rows_add_message_rate(WlReading *reading, double bytes, double rate, double messages,
                              double rounding);

/* Marks a run as one that is not simulated. `variant` follows its test's name in the warning. */
void wl_point_leave_out(WlPoint *point, const char *variant);

void wl_point_add_setting(WlPoint *point, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum { WL_USUAL_WINDOW = 64 };

/* Sets bench.window, if the number is a count and not the usual one. */
void wl_point_set_window(WlPoint *point, double number);

void wl_reading_add_direct(WlReading *reading, WlDirectKind kind, guint32 nodes, double bytes,
                           double value);

/* Names (names.c) */

/* Our name for a benchmark as any tool spells it, interned; NULL if there is none. */
const char *wl_benchmark_respell(const char *name);

/* The one benchmark that the suffix names, or else that the command or the file's name mentions;
 * NULL if there is none. `command` may be NULL. */
const char *wl_reading_guess_benchmark(const WlReading *reading, const char *command);

/* Jobs (launch.c, job.c) */

/* Notes what the present line says of the next run's job. */
void wl_launch_notice(WlReading *reading);

/* What has been noted since the last call. */
WlJobFacts wl_launch_take(WlReading *reading);

/* The job whose ranks are on these hosts, in order. */
WlJobFacts wl_job_of_hosts(const GPtrArray *hosts);

/* The nodes and ranks a node that the launch, the suffix or the job script give, in that order.
 * `ranks` is 0, or what the tool says it was launched with. */
WlJobFacts wl_job_allocation(WlReading *reading, const WlJobFacts *launch, guint32 ranks);

/* Completes the open table's `like`. Returns FALSE if its job's size cannot be known. */
gboolean wl_job_settle(WlReading *reading);
