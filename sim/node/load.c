#include "node/load.h"

#include "base/error.h"
#include "base/random.h"

/* Schedulers of different cores drift apart, so no pair of ranks keeps a lucky or unlucky phase.
 * The number of rounds for which a phase lasts is an estimate. */
enum { STEADY_SLICES = 4, STEADY_TICKS = 16 };

typedef struct {
    guint32 processes;
    WlTime time_slice;
    WlTime context_switch;
    WlThief tick;
    WlThief daemon;
} Description;

#define AT(field) offsetof(Description, field)

static const WlSetting ROWS[] = {
    {"load.competitor.processes", WL_SETTING_COUNT, AT(processes), "0", 0, 64,
     .help = "Processes that never sleep, on each rank's core"},
    {"load.competitor.time_slice", WL_SETTING_TIME, AT(time_slice), "4 ms", 1e6, 1e12,
     .help = "How long the scheduler runs one process"},
    {"load.competitor.context_switch", WL_SETTING_TIME, AT(context_switch), "0", 0, 1e9,
     .help = "Time lost at each change of process"},
    {"load.tick.period", WL_SETTING_TIME, AT(tick.period), "1 ms", 1e3, 100e12,
     .help = "Time between regular interruptions"},
    {"load.tick.duration", WL_SETTING_TIME, AT(tick.duration), "0", 0, 100e12,
     .help = "Length of each regular interruption"},
    {"load.daemon.period", WL_SETTING_TIME, AT(daemon.period), "10 ms", 1e3, 100e12,
     .help = "Mean time between random interruptions"},
    {"load.daemon.duration", WL_SETTING_TIME, AT(daemon.duration), "0", 0, 100e12,
     .help = "Length of each random interruption"},
};

const WlSettingTable *wl_load_table(void)
{
    static const WlSettingTable table = {"load", "load.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}

static gboolean add_thief(WlLoad *load, WlThief thief, const WlSettings *settings, const char *key,
                          GError **error)
{
    if (thief.duration >= thief.period) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "leaves the ranks no time; make it shorter than the period");
        return wl_settings_blame(settings, key, error);
    }
    if (thief.duration)
        load->thieves[load->count++] = thief;
    return TRUE;
}

gboolean wl_load_init(WlLoad *load, const WlSettings *settings, GError **error)
{
    Description given = {.tick.steady = STEADY_TICKS, .daemon.steady = 1};
    if (!wl_settings_fill(settings, &given, error))
        return FALSE;
    WlTime round = (given.processes + 1) * (given.time_slice + given.context_switch);
    WlThief competitor = {round, given.processes ? round - given.time_slice : 0, STEADY_SLICES};
    *load = (WlLoad){0};
    return add_thief(load, given.tick, settings, "load.tick.duration", error) &&
           add_thief(load, given.daemon, settings, "load.daemon.duration", error) &&
           add_thief(load, competitor, settings, "load.competitor.processes", error);
}

const char *wl_load_lacks(const WlSettings *settings, const char *key)
{
    Description given = {0};
    if (!wl_settings_fill(settings, &given, NULL))
        return NULL;
    if (g_str_has_prefix(key, "load.competitor."))
        return given.processes ? NULL : "load.competitor.processes";
    if (g_str_has_prefix(key, "load.tick."))
        return given.tick.duration ? NULL : "load.tick.duration";
    return given.daemon.duration ? NULL : "load.daemon.duration";
}

WlTime wl_load_period(const WlLoad *load)
{
    WlTime longest = 0;
    for (guint32 i = 0; i < load->count; i++)
        longest = MAX(longest, load->thieves[i].period);
    return longest;
}

/* What is left of the first `time` of a pattern that begins with a theft. */
static WlTime left_of(const WlThief *thief, WlTime time)
{
    return time / thief->period * (thief->period - thief->duration) +
           MAX(0, time % thief->period - thief->duration);
}

/* Draw 0 of a thief's stream shifts its epochs, and draw k + 1 is the phase of epoch k. */
static WlTime own_time(const WlThief *thief, guint64 stream, WlTime wall)
{
    WlTime length = thief->steady * thief->period;
    wall += wl_random_below(stream, 0, length);
    gint64 epoch = wall / length;
    WlTime phase = wl_random_below(stream, (guint64)epoch + 1, thief->period);
    return epoch * thief->steady * (thief->period - thief->duration) +
           left_of(thief, wall % length + phase) - left_of(thief, phase);
}

static WlTime wall_time(const WlThief *thief, guint64 stream, WlTime own)
{
    WlTime left = thief->period - thief->duration;
    WlTime length = thief->steady * thief->period;
    gint64 epoch = (own - 1) / (thief->steady * left);
    if (epoch > WL_TIME_LIMIT / length + 1)
        return WL_TIME_LIMIT;
    WlTime phase = wl_random_below(stream, (guint64)epoch + 1, thief->period);
    WlTime before = own - 1 - epoch * thief->steady * left + left_of(thief, phase);
    WlTime within = before / left * thief->period + thief->duration + before % left + 1 - phase;
    return MIN(WL_TIME_LIMIT, epoch * length + within - wl_random_below(stream, 0, length));
}

WlTime wl_load_own_time(const WlLoad *load, guint64 stream, WlTime wall)
{
    for (guint32 i = 0; i < load->count; i++)
        wall = own_time(&load->thieves[i], wl_random(stream, i), wall);
    return wall;
}

WlTime wl_load_wall_time(const WlLoad *load, guint64 stream, WlTime own)
{
    for (guint32 i = load->count; i-- > 0 && own < WL_TIME_LIMIT;)
        own = wall_time(&load->thieves[i], wl_random(stream, i), own);
    return own;
}
