#include "node/thieves.h"

#include "base/random.h"

/* The last theft that starts by a time in the period, which may count only the core's own time. */
static const WlTheft *find_theft(const GArray *list, WlTime time, gboolean is_own)
{
    const WlTheft *theft = &g_array_index(list, WlTheft, 0);
    for (guint count = list->len - 1; count > 1; count -= count / 2) {
        const WlTheft *middle = theft + count / 2;
        theft = middle->start - (is_own ? middle->taken : 0) <= time ? middle : theft;
    }
    return theft;
}

/* What is left of the first `time` of a pattern that begins with a theft. */
static WlTime left_of(const WlThief *thief, WlTime time)
{
    WlTime whole = time / thief->period * (thief->period - thief->duration);
    time %= thief->period;
    if (!thief->list)
        return whole + MAX(0, time - thief->duration);
    const WlTheft *theft = find_theft(thief->list, time, FALSE);
    return whole + MAX(theft->start - theft->taken, time - theft[1].taken);
}

static WlTime phase_of(const WlThief *thief, guint64 stream, gint64 epoch)
{
    WlTime drawn = wl_random_below(stream, (guint64)epoch + 1, thief->period);
    return thief->phase ? (drawn + thief->phase) % thief->period : drawn;
}

/* Draw 0 of a thief's stream shifts its epochs, and draw k + 1 is the phase of epoch k. */
static WlTime own_time(const WlThief *thief, guint64 stream, WlTime wall)
{
    WlTime length = thief->steady * thief->period;
    wall += wl_random_below(stream, 0, length);
    gint64 epoch = wall / length;
    WlTime phase = phase_of(thief, stream, epoch);
    return epoch * thief->steady * (thief->period - thief->duration) +
           left_of(thief, wall % length + phase) - left_of(thief, phase);
}

/* Lowers *clear to how much more of its own time the core then has without a break. */
static WlTime wall_time(const WlThief *thief, guint64 stream, WlTime own, WlTime *clear)
{
    WlTime left = thief->period - thief->duration;
    WlTime length = thief->steady * thief->period;
    gint64 epoch = (own - 1) / (thief->steady * left);
    if (epoch > WL_TIME_LIMIT / length + 1)
        return WL_TIME_LIMIT;
    WlTime phase = phase_of(thief, stream, epoch);
    WlTime before = own - 1 - epoch * thief->steady * left + left_of(thief, phase);
    WlTime taken = thief->duration, next_theft = left;
    if (thief->list) {
        const WlTheft *next = find_theft(thief->list, before % left, TRUE) + 1;
        taken = next->taken;
        next_theft = MIN(left, next->start - next->taken);
    }
    WlTime unbroken = MIN(next_theft - before % left - 1, (epoch + 1) * thief->steady * left - own);
    *clear = MIN(*clear, unbroken);
    WlTime within = before / left * thief->period + taken + before % left + 1 - phase;
    return MIN(WL_TIME_LIMIT, epoch * length + within - wl_random_below(stream, 0, length));
}

WlTime wl_thieves_own_time(const WlThieves *thieves, guint64 stream, WlTime wall)
{
    for (guint32 i = 0; i < thieves->count; i++)
        wall = own_time(&thieves->each[i], wl_random(stream, i), wall);
    return wall;
}

WlTime wl_thieves_wall_time_and_clear(const WlThieves *thieves, guint64 stream, WlTime own,
                                      WlTime *clear)
{
    *clear = WL_TIME_LIMIT;
    for (guint32 i = thieves->count; i-- > 0 && own < WL_TIME_LIMIT;)
        own = wall_time(&thieves->each[i], wl_random(stream, i), own, clear);
    *clear = MIN(*clear, WL_TIME_LIMIT - own);
    return own;
}

WlTime wl_thieves_wall_time(const WlThieves *thieves, guint64 stream, WlTime own)
{
    return wl_thieves_wall_time_and_clear(thieves, stream, own, &(WlTime){0});
}
