#include "node/load.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/text.h"
#include "node/load_lists.h"

/* Periods for which a tick's phase lasts; an estimate. */
enum { STEADY_TICKS = 16 };

/* A run of this many periods passes once through a measured list. */
enum { PERIODS_IN_A_LIST = 100 };

#define LEAST_INTENSITY 1e-3
#define LONGEST_PERIOD (1000 * WL_SECOND)

enum { FIXED, EXPONENTIAL };

typedef struct {
    WlLoad load;
    guint32 processes;
    WlThief tick, daemon;
    int lengths;
    const char *list;
    WlTime list_unit;
} Description;

#define AT(field) offsetof(Description, field)

static const WlSetting ROWS[] = {
    {"load.intensity", WL_SETTING_NUMBER, AT(load.intensity), "1", 0, 100,
     .help = "Multiplies the competitors, and how often noise, traffic and copies come; 0 is idle"},
    {"load.competitor.processes", WL_SETTING_COUNT, AT(processes), "0", 0, 64,
     .help = "Processes that never sleep, on each rank's core"},
    {"load.competitor.time_slice", WL_SETTING_TIME, AT(load.time_slice), "4 ms", 1e6, 1e12,
     .help = "How long the scheduler runs one process"},
    {"load.competitor.context_switch", WL_SETTING_TIME, AT(load.context_switch), "0", 0, 1e9,
     .help = "Time lost at each change of process"},
    {"load.competitor.first_rank", WL_SETTING_COUNT, AT(load.first_rank), "0", 0, WL_RANKS_LIMIT,
     .help = "The ranks before this one have no competitors"},
    {"load.tick.period", WL_SETTING_TIME, AT(tick.period), "1 ms", 1e3, 100e12,
     .help = "Time between regular interruptions"},
    {"load.tick.duration", WL_SETTING_TIME, AT(tick.duration), "0", 0, 100e12,
     .help = "Length of each regular interruption"},
    {"load.daemon.period", WL_SETTING_TIME, AT(daemon.period), "10 ms", 1e3, 100e12,
     .help = "Mean time between random interruptions"},
    {"load.daemon.duration", WL_SETTING_TIME, AT(daemon.duration), "0", 0, 100e12,
     .help = "Mean length of a random interruption"},
    {"load.daemon.lengths", WL_SETTING_CHOICE, AT(lengths), "fixed",
     .help = "One of that length somewhere in each period, or exponential lengths and gaps",
     .choices = WL_WORDS("fixed", "exponential")},
    {"load.interruptions.file", WL_SETTING_TEXT, AT(list), "none",
     .help = "A text file of measured interruptions: a start and a length on each line"},
    {"load.interruptions.unit", WL_SETTING_TIME, AT(list_unit), "1 ns", 1, 1e12,
     .help = "What a number without a unit counts in that file"},
    {"load.network.utilisation", WL_SETTING_NUMBER, AT(load.network.utilisation), "0", 0, 1,
     .help = "The share of its link that another job's node tries to use"},
    {"load.network.pattern", WL_SETTING_CHOICE, AT(load.network.pattern), "uniform",
     .help = "Whom the other jobs' nodes send to",
     .choices = WL_WORDS("uniform", "all-to-all", "incast")},
    {"load.network.message", WL_SETTING_BYTES, AT(load.network.message), "16 MiB", 1024, 1 << 30,
     .help = "The size of their messages; a run's cost grows as this shrinks"},
    {"load.network.job_nodes", WL_SETTING_COUNT, AT(load.network.job_nodes), "8", 2, 1024,
     .help = "Nodes in each all-to-all or incast"},
    {"load.network.trace", WL_SETTING_TEXT, AT(load.network.trace), "none",
     .help = "A trace that the other jobs run again and again, in place of the pattern"},
    {"load.network.trace_ppn", WL_SETTING_COUNT, AT(load.network.trace_ppn), "1", 1, 65536,
     .help = "That trace's ranks on each node"},
    {"load.network.nodes", WL_SETTING_NUMBER, AT(load.network.nodes), "1", 0.01, 1000,
     .help = "Other jobs' nodes for each of ours, at least"},
    {"load.network.leaves", WL_SETTING_COUNT, AT(load.network.leaves), "4", 1, 1024,
     .help = "The fewest leaf switches that the jobs fill together"},
    {"load.pcie.utilisation", WL_SETTING_NUMBER, AT(load.pcie.utilisation), "0", 0, 1,
     .help = "The share of each NIC's slot, each way, that an accelerator's copies try to use"},
    {"load.pcie.copy", WL_SETTING_BYTES, AT(load.pcie.copy), "4 MiB", 8192, 1 << 30,
     .help = "The size of each copy"},
};

const WlSettingTable *wl_load_table(void)
{
    static const WlSettingTable table = {"load", "load.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}

/* Makes a thief come `intensity` times as often. */
static gboolean quicken(const WlLoad *load, WlThief *thief, const char *key, WlTime longest,
                        GError **error)
{
    gboolean was_possible = thief->duration < thief->period;
    thief->period = wl_time_round((double)thief->period / load->intensity);
    if (thief->duration < thief->period && thief->period <= longest)
        return TRUE;
    wl_error_set(error, WL_ERROR_INPUT, "%s",
                 thief->period > longest ? "makes the noise too rare to simulate; raise it"
                 : was_possible          ? "makes the noise leave the ranks no time; lower it"
                                : "leaves the ranks no time; make it shorter than the period");
    return wl_settings_blame(load->settings, was_possible ? "load.intensity" : key, error);
}

static gboolean add_thief(WlLoad *load, WlThief thief, gboolean varies, const char *key,
                          GError **error)
{
    if (!thief.duration)
        return TRUE;
    if (!quicken(load, &thief, key, LONGEST_PERIOD, error))
        return FALSE;
    load->period = MAX(load->period, wl_load_sampled_period(load, (double)thief.period));
    load->noise.each[load->noise.count++] = varies ? wl_thief_vary(&thief) : thief;
    return TRUE;
}

static gboolean add_list(WlLoad *load, WlTime unit, GError **error)
{
    static const char key[] = "load.interruptions.file";
    g_autofree char *path = wl_load_path(load, key);
    if (!path)
        return TRUE;
    WlThief *thief = &load->noise.each[load->noise.count];
    if (!wl_thief_read(thief, path, unit, error))
        return wl_settings_blame(load->settings, key, error);
    load->noise.count++;
    if (!quicken(load, thief, key, WL_LONGEST_LIST, error))
        return FALSE;
    wl_thief_fit_gaps(thief);
    double interval = (double)thief->period / MIN(thief->list->len - 1, PERIODS_IN_A_LIST);
    load->period = MAX(load->period, wl_load_sampled_period(load, interval));
    return TRUE;
}

static void apply_intensity(WlLoad *load, guint32 processes)
{
    double competitors = processes * load->intensity;
    load->competitors = (guint32)fmax(0, ceil(competitors - 1e-9));
    load->last_turn = load->competitors ? fmin(1, competitors - (load->competitors - 1)) : 1;
    load->network.utilisation *= load->intensity;
    load->pcie.utilisation *= load->intensity;
    if (load->intensity == 0 || g_ascii_strcasecmp(load->network.trace, "none") == 0)
        load->network.trace = NULL;
}

static gboolean read_load(WlLoad *load, GError **error)
{
    Description given = {*load, .tick.steady = STEADY_TICKS, .daemon.steady = 1};
    if (!wl_settings_fill(load->settings, &given, error))
        return FALSE;
    *load = given.load;
    apply_intensity(load, given.processes);
    if (load->intensity == 0)
        return TRUE;
    if (load->intensity < LEAST_INTENSITY) {
        wl_error_set(error, WL_ERROR_INPUT, "is too small; give 0, or at least %g",
                     LEAST_INTENSITY);
        return wl_settings_blame(load->settings, "load.intensity", error);
    }
    return add_thief(load, given.tick, FALSE, "load.tick.duration", error) &&
           add_thief(load, given.daemon, given.lengths == EXPONENTIAL, "load.daemon.duration",
                     error) &&
           add_list(load, given.list_unit, error);
}

WlLoad *wl_load_new(const WlSettings *settings, GError **error)
{
    g_autoptr(WlLoad) load = g_new0(WlLoad, 1);
    load->settings = wl_settings_copy(settings);
    return read_load(load, error) ? g_steal_pointer(&load) : NULL;
}

void wl_load_free(WlLoad *load)
{
    for (guint32 i = 0; i < load->noise.count; i++)
        g_clear_pointer(&load->noise.each[i].list, g_array_unref);
    g_clear_pointer(&load->network.script.transfers, g_array_unref);
    wl_settings_free(load->settings);
    g_free(load);
}

char *wl_load_path(const WlLoad *load, const char *key)
{
    const WlConfig *value = wl_settings_value(load->settings, key);
    if (!value || g_ascii_strcasecmp(value->text, "none") == 0)
        return NULL;
    return wl_path_beside(value->file, value->text);
}

const char *wl_load_disabler(const WlLoad *load, const char *key)
{
    Description given = {0};
    wl_settings_fill(load->settings, &given, NULL);
    const WlNetworkLoad *network = &given.load.network;
    gboolean has_trace = g_ascii_strcasecmp(network->trace, "none") != 0;
    const struct {
        const char *prefix;
        gboolean is_off;
        const char *disabler;
    } switches[] = {
        {"load.competitor.", !given.processes, "load.competitor.processes"},
        {"load.tick.", !given.tick.duration, "load.tick.duration"},
        {"load.daemon.", !given.daemon.duration, "load.daemon.duration"},
        {"load.interruptions.", !g_ascii_strcasecmp(given.list, "none"), "load.interruptions.file"},
        {"load.pcie.", given.load.pcie.utilisation == 0, "load.pcie.utilisation"},
        {"load.network.trace", !has_trace, "load.network.trace"},
        {"load.network.", !has_trace && network->utilisation == 0, "load.network.utilisation"},
        {"load.network.utilisation", has_trace, "load.network.trace"},
        {"load.network.pattern", has_trace, "load.network.trace"},
        {"load.network.message", has_trace, "load.network.trace"},
        {"load.network.job_nodes", has_trace, "load.network.trace"},
        {"load.network.job_nodes", network->pattern == WL_TRAFFIC_UNIFORM, "load.network.pattern"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(switches); i++)
        if (switches[i].is_off && g_str_has_prefix(key, switches[i].prefix))
            return switches[i].disabler;
    return NULL;
}

WlTime wl_load_round(const WlLoad *load)
{
    double turns = load->competitors ? load->competitors + load->last_turn : 0;
    return wl_time_round(turns * (double)(load->time_slice + load->context_switch));
}

WlTime wl_load_sampled_period(const WlLoad *load, double interval)
{
    return wl_time_round(interval * fmin(1, 4 * load->intensity));
}

WlTime wl_load_period(const WlLoad *load)
{
    return MAX(load->period, wl_load_round(load));
}
