#include "node/load_lists.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/random.h"

enum { VARIED_THEFTS = 1024 };

static void add_theft(GArray *list, WlTime start, WlTime taken)
{
    WlTheft theft = {start, taken};
    g_array_append_val(list, theft);
}

void wl_thief_fit_gaps(WlThief *thief)
{
    WlTheft *end = &g_array_index(thief->list, WlTheft, thief->list->len - 1);
    WlTime left = thief->period - thief->duration;
    double stretch = (double)left / (double)(end->start - end->taken);
    for (WlTheft *theft = &g_array_index(thief->list, WlTheft, 0); theft < end; theft++)
        theft->start = theft->taken +
                       MIN(left, wl_time_round((double)(theft->start - theft->taken) * stretch));
    end->start = thief->period;
}

/* Running sums, from 0 to 1, of the exponential distribution's quantiles in a shuffled order. */
static double *sum_quantiles(guint count, guint64 stream)
{
    double *sums = g_new0(double, count + 1);
    for (guint i = 1; i <= count; i++) {
        gint64 other = 1 + wl_random_below(stream, i, i);
        sums[i] = sums[other];
        sums[other] = -log((i - 0.5) / count);
    }
    for (guint i = 1; i <= count; i++)
        sums[i] += sums[i - 1];
    for (guint i = 1; i <= count; i++)
        sums[i] /= sums[count];
    return sums;
}

WlThief wl_thief_vary(const WlThief *means)
{
    guint count = (guint)MIN(VARIED_THEFTS, WL_LONGEST_LIST / means->period);
    WlThief thief = {count * means->period, count * means->duration, .steady = 1,
                     .list = g_array_sized_new(FALSE, FALSE, sizeof(WlTheft), count + 1)};
    g_autofree double *gaps = sum_quantiles(count, 1);
    g_autofree double *lengths = sum_quantiles(count, 2);
    for (guint i = 0; i < count; i++) {
        WlTime taken = wl_time_round(lengths[i] * (double)thief.duration);
        add_theft(thief.list,
                  taken + wl_time_round(gaps[i] * (double)(thief.period - thief.duration)), taken);
    }
    add_theft(thief.list, thief.period, thief.duration);
    return thief;
}

#define SEPARATORS " \t,;\""

/* Reads a number, with the unit after it if there is one, and moves *text to the next. */
static gboolean scan_time(const char **text, WlTime unit, double *time, GError **error)
{
    const char *start = *text;
    char *end = NULL;
    *time = g_ascii_strtod(start, &end) * (double)unit;
    if (end == start || !isfinite(*time) || *time < 0)
        return wl_refuse(error,
                         "cannot read a time at \"%.30s\"; write a start and a length, such "
                         "as \"1.5ms 20us\"",
                         start);
    const char *word = end + strspn(end, " \t");
    gboolean has_unit = g_ascii_isalpha(*word) || (guchar)*word > 127;
    const char *after = has_unit ? word + strcspn(word, SEPARATORS) : end;
    *text = after + strspn(after, SEPARATORS);
    if (*text == after && *after)
        return wl_refuse(
            error, "cannot read \"%.30s\"; put a space between the start and the length", start);
    g_autofree char *whole = has_unit ? g_strndup(start, (gsize)(after - start)) : NULL;
    return !whole || wl_quantity_parse(whole, WL_QUANTITY_TIME, time, error);
}

typedef struct {
    GArray *list;
    WlTime unit;
    double first_start;
    WlTime taken, end; /* of the last interruption */
} Reading;

static gboolean read_theft(Reading *reading, const char *text, GError **error)
{
    double start = 0;
    double length = 0;
    if (!scan_time(&text, reading->unit, &start, error) ||
        !scan_time(&text, reading->unit, &length, error))
        return FALSE;
    if (*text)
        return wl_refuse(error, "has more than two values; write only a start and a length, with "
                                "a point for decimals");
    if (!reading->list->len)
        reading->first_start = start;
    start -= reading->first_start;
    if (start + length > (double)WL_LONGEST_LIST / 2 ||
        reading->list->len == WL_INTERRUPTIONS_LIMIT)
        return wl_refuse(error,
                         "the list passes 12 hours or %d lines; shorten it, or check "
                         "load.interruptions.unit",
                         WL_INTERRUPTIONS_LIMIT);
    if (start + 1 < (double)reading->end)
        return wl_refuse(error, "starts before the interruption above it has ended; list them in "
                                "order, each start before its length");
    WlTime at = MAX(wl_time_round(fmax(start, 0)), reading->end);
    add_theft(reading->list, at, reading->taken);
    reading->taken += wl_time_round(length);
    reading->end = at + wl_time_round(length);
    return TRUE;
}

/* What a spreadsheet writes, and would be misread as a comment or a fraction. */
static gboolean check_cells(const char *line, GError **error)
{
    if (*line == '#' && g_regex_match_simple("^#(N/A|[A-Z/0]+[!?])[,;\t]", line, G_REGEX_RAW, 0))
        return wl_refuse(error, "has a spreadsheet's error in place of a time; mend or remove it");
    if (strchr(line, ';') &&
        g_regex_match_simple("(^|;)[1-9]\\d{0,2}(\\.\\d{3})+(;|$)", line, G_REGEX_RAW, 0))
        return wl_refuse(error, "a point may group thousands here; write numbers without grouping, "
                                "or put commas between the columns");
    return TRUE;
}

/* Titles and column names, which have no digit, may come before the values. */
static gboolean read_thefts(Reading *reading, WlLines *lines, GError **error)
{
    GError *failure = NULL;
    for (char *line = NULL; (line = wl_lines_next(lines, &failure));) {
        if (!check_cells(line, error))
            return wl_lines_blame(lines, error);
        line[strcspn(line, "#")] = '\0';
        line += strspn(line, SEPARATORS);
        if (!*line)
            continue;
        if ((reading->list->len || strpbrk(line, "0123456789")) &&
            !read_theft(reading, line, error))
            return wl_lines_blame(lines, error);
    }
    if (!failure)
        return TRUE;
    g_propagate_error(error, failure);
    return FALSE;
}

/* It starts with a number, and that is no date, time of day or place in a list. */
static gboolean may_be_theft(const char *line)
{
    char *end = NULL;
    line += strspn(line, SEPARATORS);
    (void)g_ascii_strtod(line, &end);
    return end != line && (!*end || !strchr("-/:)", *end));
}

gboolean wl_thief_read(WlThief *thief, const char *path, WlTime unit, GError **error)
{
    g_autoptr(WlLines) lines = wl_lines_open_below_banner(path, may_be_theft, error);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(WlTheft));
    Reading reading = {.list = list, .unit = unit};
    if (!lines || !read_thefts(&reading, lines, error))
        return FALSE;
    WlTime gaps = reading.end - reading.taken;
    if (list->len < 2 || gaps == 0 || reading.taken == 0)
        return wl_refuse(error,
                         "%s: needs at least two interruptions with a gap between them; write a "
                         "start and a length on each line",
                         path);
    WlTime period = reading.end + gaps / (list->len - 1);
    add_theft(list, period, reading.taken);
    *thief = (WlThief){period, reading.taken, .steady = 1, .list = g_steal_pointer(&list)};
    return TRUE;
}
