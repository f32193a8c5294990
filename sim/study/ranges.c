#include "study/ranges.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/suggest.h"
#include "base/units.h"

typedef enum { LINEAR, LOGARITHMIC, RANDOM, LOG_RANDOM } Spacing;

typedef struct {
    const char *text, *unit;
    double value; /* in the quantity's own unit */
    double scale; /* what one of `unit` is in that */
} End;

typedef struct {
    End from, to;
    gboolean is_whole;
    guint32 count;
    Spacing spacing;
} Range;

gboolean wl_is_range(const char *text)
{
    return g_ascii_isdigit(*text) && strstr(text, "..") && !strstr(text, "/..");
}

gboolean wl_range_is_random(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return wl_is_range(text) && g_str_has_suffix(lower, "random");
}

static gboolean read_number(End *end, char *text)
{
    char *unit = NULL;
    end->text = g_strstrip(text);
    end->value = g_ascii_strtod(text, &unit);
    end->unit = unit;
    end->scale = 1;
    return g_ascii_isdigit(*text) && isfinite(end->value);
}

static gboolean find_scale(const End *end, WlQuantity quantity, double *scale)
{
    g_autofree char *one = g_strconcat("1", end->unit, NULL);
    *scale = 1;
    return (!*end->unit && end->value == 0) || wl_quantity_parse(one, quantity, scale, NULL);
}

/* A unit that is no quantity's, such as watts, must be the same at both ends. */
static gboolean read_ends(Range *range, char *from, char *to, GError **error)
{
    if (!read_number(&range->from, from) || !read_number(&range->to, to))
        return wl_refuse(error, "its ends are not numbers; write FROM..TO:N, as in 1us..5us:9");
    for (WlQuantity quantity = WL_QUANTITY_NUMBER; quantity <= WL_QUANTITY_FLOPS; quantity++) {
        double scales[2];
        if (find_scale(&range->from, quantity, &scales[0]) &&
            find_scale(&range->to, quantity, &scales[1])) {
            range->from.value *= range->from.scale = scales[0];
            range->to.value *= range->to.scale = scales[1];
            return TRUE;
        }
    }
    return strcmp(range->from.unit, range->to.unit) == 0 ||
           wl_refuse(error, "its ends are not of one kind; give each its unit, as in 1us..5us:9");
}

static gboolean are_whole(const Range *range)
{
    return floor(range->from.value) == range->from.value &&
           floor(range->to.value) == range->to.value;
}

static gboolean read_steps(Range *range, char *const *words, GError **error)
{
    static const char *const spacings[] = {"linear", "log", "random", "log-random", NULL};
    gint64 count = 0;
    int spacing = LINEAR;
    if (range->to.value <= range->from.value)
        return wl_refuse(error, "it does not rise; put the smaller end first");
    if (!words[0]) {
        double span = range->to.value - range->from.value;
        if (*range->from.unit || *range->to.unit || !are_whole(range))
            return wl_refuse(error, "it does not say how many values to take; add :N, as in :10");
        if (span >= WL_RANGE_LIMIT)
            return wl_refuse(error,
                             "it has over %d values; add :N to say how many to take, as in :10",
                             WL_RANGE_LIMIT);
        range->count = (guint32)span + 1;
        range->is_whole = TRUE;
        return TRUE;
    }
    if (!wl_count_parse(words[0], 2, WL_RANGE_LIMIT, &count, error) ||
        (words[1] && !wl_choose(g_strstrip(words[1]), spacings, "spacing", &spacing, error)))
        return FALSE;
    range->count = (guint32)count;
    range->spacing = (Spacing)spacing;
    return range->from.value > 0 || (spacing != LOGARITHMIC && spacing != LOG_RANDOM) ||
           wl_refuse(error, "a logarithmic scale has no 0; start above it");
}

static char *format_value(const Range *range, double value)
{
    const End *end = value >= range->to.scale || !range->from.value ? &range->to : &range->from;
    if (!range->is_whole)
        return g_strdup_printf("%.6g%s", value / end->scale, end->unit);
    if (fmod(value, end->scale) != 0)
        end = &range->from;
    return fmod(value, end->scale) == 0 ? g_strdup_printf("%.0f%s", value / end->scale, end->unit)
                                        : g_strdup_printf("%.0f", value);
}

/* The value that far along the range, from 0 to 1. A random whole number's ends get a full share.
 */
static double value_at(const Range *range, double share)
{
    gboolean is_cut = range->is_whole && range->spacing >= RANDOM;
    double from = range->from.value;
    double to = range->to.value + (is_cut ? 1 : 0);
    double value = range->spacing == LOGARITHMIC || range->spacing == LOG_RANDOM
                       ? from * pow(to / from, share)
                       : from + (to - from) * share;
    return is_cut ? MIN(floor(value), range->to.value) : range->is_whole ? round(value) : value;
}

static GStrv list_values(const Range *range, guint64 stream)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autofree guint32 *strata = g_new(guint32, range->count);
    for (guint32 i = 0; i < range->count; i++)
        strata[i] = i;
    wl_random_shuffle(wl_random(stream, 0), strata, range->count);
    gboolean is_random = range->spacing >= RANDOM;
    double last = -1;
    for (guint32 i = 0; i < range->count; i++) {
        double within = wl_random_fraction(wl_random(stream, 1), i);
        double value = value_at(range, is_random ? (strata[i] + within) / range->count
                                                 : (double)i / (range->count - 1));
        g_autofree char *text = format_value(range, value);
        if (is_random || value > last)
            g_strv_builder_add(values, text);
        last = value;
    }
    return g_strv_builder_end(values);
}

GStrv wl_range_expand(const char *text, WlRangeKind kind, guint64 stream, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    g_auto(GStrv) words = g_strsplit(*ends[1] ? ends[1] : " ", ":", 3);
    Range range = {0};
    gboolean fine = read_ends(&range, ends[0], words[0], error);
    range.is_whole =
        kind == WL_RANGE_WHOLE || (kind == WL_RANGE_AS_ITS_ENDS && fine && are_whole(&range) &&
                                   !strchr(range.from.text, '.') && !strchr(range.to.text, '.'));
    if (fine && read_steps(&range, words + 1, error))
        return list_values(&range, stream);
    g_prefix_error(error, "the range %.60s: ", text);
    return NULL;
}
