#include "workload/timing.h"

#include "base/error.h"
#include "workload/benchmark.h"

typedef struct {
    WlTimingSettings timing;
    const char *root, *collective;
} Given;

#define AT(field) offsetof(Given, timing.field)

static const char *const AUTO_YES_NO[] = {"auto", "yes", "no", NULL};
static const char *const SIDES[] = {"two-sided", "one-sided", NULL};

static const WlSetting ROWS[] = {
    {"bench.window", WL_SETTING_COUNT, AT(window), "64", 1, 65536,
     .help = "Messages that a bandwidth benchmark sends before it waits, and that a source of "
             "open-loop traffic or of gpcnet's incast keeps outstanding"},
    {WL_OFFERED_LOAD_KEY, WL_SETTING_NUMBER, AT(offered_load), "1", 1e-3, 100,
     .help = "Open-loop traffic as a share of a link's rate; swept from 0.1 unless it is given"},
    {"bench.barrier", WL_SETTING_CHOICE, AT(barrier), "auto", .choices = AUTO_YES_NO,
     .help = "Whether an untimed barrier separates operations; auto is as the suite has it"},
    {"bench.root", WL_SETTING_TEXT, offsetof(Given, root), "auto",
     .help = "A collective's root: a rank, rotate for the next rank at each call, or auto"},
    {"bench.warm_up", WL_SETTING_CHOICE, AT(warm_up), "auto", .choices = AUTO_YES_NO,
     .help = "Whether an untimed operation comes first"},
    {"bench.skip", WL_SETTING_CHOICE, AT(skip), "auto", .choices = AUTO_YES_NO,
     .help = "no simulates even the iterations that are known to repeat between two interruptions"},
    {"bench.fold", WL_SETTING_CHOICE, AT(fold), "auto", .choices = AUTO_YES_NO,
     .help = "Whether, with NCCL, one node stands in for all that do alike; auto is from 4 million "
             "messages an operation, or 50 million with trees"},
    {"bench.message_budget", WL_SETTING_COUNT, AT(message_budget), "auto", 1, 4e9,
     .help = "Messages after which a benchmark stops repeating"},
    {"bench.precision", WL_SETTING_NUMBER, AT(precision), "0.02", 1e-4, 1,
     .help = "A random run repeats until the 95% interval is within this fraction of the mean"},
    {"bench.collective", WL_SETTING_TEXT, offsetof(Given, collective), "none",
     .help = "The nonblocking collective that overlap times in place of a receive"},
    {"bench.tests", WL_SETTING_COUNT, AT(tests), "0", 0, 1e6,
     .help = "Calls of MPI_Test, spread evenly over the compute of overlap"},
    {"bench.read", WL_SETTING_CHOICE, AT(one_sided), "two-sided", .choices = SIDES,
     .help = "Whether remote-read sends a request that the target answers, or uses a get"},
    {"bench.gap", WL_SETTING_TIME, AT(gap), "100 us", 0, 1e12,
     .help = "The mean time for which a rank of remote-read works between reads"},
    {"bench.service", WL_SETTING_TIME, AT(service), "0", 0, 1e12,
     .help = "The target's CPU time to find the data for a two-sided read"},
    {"bench.request_size", WL_SETTING_BYTES, AT(request_size), "8", 0, (double)WL_BYTES_LIMIT,
     .help = "The size of a two-sided read's request; --sizes gives the reply's"},
};

const WlSettingTable *wl_timing_table(void)
{
    static const WlSettingTable table = {"bench", "bench.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}

static gboolean refuse_unless(gboolean applies, const WlSettings *settings, const char *key,
                              const char *purpose, GError **error)
{
    const WlConfig *given = wl_settings_value(settings, key);
    return applies || !given ||
           wl_refuse(error, "%s: %s is for %s; leave it out", given->origin, key, purpose);
}

static gboolean check_keys(const WlBenchmark *benchmark, gboolean is_counted,
                           const WlSettings *settings, GError **error)
{
    static const char uncounted[] = "runs whose length --iterations does not fix";
    static const char repeated[] = "benchmarks that repeat one operation";
    gboolean loads_fabric = wl_benchmark_loads_fabric(benchmark);
    gboolean reads = benchmark->shape == WL_REMOTE_READ;
    const struct {
        const char *key;
        gboolean applies;
        const char *purpose;
    } uses[] = {
        {"bench.window", wl_benchmark_has_window(benchmark) || loads_fabric,
         "bandwidth, bibandwidth, message-rate, gpcnet and open-loop traffic"},
        {WL_OFFERED_LOAD_KEY, benchmark->shape == WL_OFFERED,
         "uniform, permutation, worst-case, bisection and incast"},
        {"bench.warm_up", !loads_fabric, repeated},
        {"bench.skip", !loads_fabric, repeated},
        {"bench.precision", benchmark->shape != WL_GPCNET, "benchmarks other than gpcnet"},
        {"bench.barrier", !loads_fabric, repeated},
        {"bench.barrier", !wl_benchmark_paces_itself(benchmark),
         "incast, patterns and collectives other than barrier"},
        {"bench.fold", benchmark->shape == WL_ONE_COLLECTIVE || benchmark->shape == WL_PATTERN,
         "collectives and patterns"},
        {"bench.root", wl_benchmark_has_root(benchmark), "collectives that have a root"},
        {"bench.skip", !is_counted, uncounted},
        {"bench.message_budget", !is_counted, uncounted},
        {"bench.precision", !is_counted, uncounted},
        {"bench.tests", benchmark->overlaps, "overlap and nonblocking collectives"},
        {"bench.read", reads, "remote-read"},
        {"bench.gap", reads, "remote-read"},
        {"bench.service", reads, "remote-read"},
        {"bench.request_size", reads, "remote-read"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(uses); i++)
        if (!refuse_unless(uses[i].applies, settings, uses[i].key, uses[i].purpose, error))
            return FALSE;
    return TRUE;
}

static gboolean read_root(WlTimingSettings *timing, const char *text, GError **error)
{
    gint64 root = 0;
    if (g_ascii_strcasecmp(text, "auto") == 0)
        timing->rotation = WL_AS_THE_SUITE;
    else if (g_ascii_strcasecmp(text, "rotate") == 0)
        timing->rotation = WL_YES;
    else if (wl_count_parse(text, 0, WL_RANKS_LIMIT - 1, &root, NULL))
        timing->rotation = WL_NO;
    else
        return wl_refuse(error, "\"%.40s\" is no root; write a rank, rotate or auto", text);
    timing->root = (guint32)root;
    return TRUE;
}

gboolean wl_timing_read(WlTimingSettings *timing, WlBenchmark *benchmark, gboolean is_counted,
                        const WlSettings *settings, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++)
        if (!refuse_unless(benchmark->name != NULL, settings, ROWS[i].key, "benchmarks", error))
            return FALSE;
    Given given = {0};
    gboolean is_overlap = g_strcmp0(benchmark->name, "overlap") == 0;
    if (!wl_settings_fill(settings, &given, error) ||
        !refuse_unless(is_overlap, settings, "bench.collective", "overlap", error))
        return FALSE;
    if (is_overlap && !wl_benchmark_set_collective(benchmark, given.collective, error))
        return wl_settings_blame(settings, "bench.collective", error);
    if (!read_root(&given.timing, given.root, error))
        return wl_settings_blame(settings, "bench.root", error);
    *timing = given.timing;
    timing->describes_request = wl_settings_value(settings, "bench.service") ||
                                wl_settings_value(settings, "bench.request_size");
    return check_keys(benchmark, is_counted, settings, error);
}
