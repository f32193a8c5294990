#include "workload/simgrid_line.h"

#include <math.h>

#include "base/error.h"
#include "base/scan.h"

/* SimGrid's replay reads -555 as any source, and its tracer writes -333. */
enum { ANY_SOURCE = -555, TRACED_ANY_SOURCE = -333, ANY_TAG = -444, DERIVED_TYPE = -1 };

const guint8 wl_simgrid_type_sizes[WL_SIMGRID_TYPES] = {
    8, 4,  1, 2,  8,  4, 1,  8,  1, 1,  2,  4,  8,  8,  16, 4, 1,  1,  2, 4,
    8, 1,  2, 4,  8,  8, 16, 32, 8, 8,  8,  16, 16, 8,  8,  8, 16, 16, 4, 4,
    8, 16, 8, 16, 16, 4, 2,  4,  8, 16, 32, 1,  8,  16, 32, 0, 0,  1,  8, 8,
};

void wl_simgrid_expect(WlSimgridLine *line, const char *what)
{
    if (line->error)
        return;
    g_autofree char *found = wl_scan_describe(line->at);
    wl_error_set(&line->error, WL_ERROR_INPUT, "expected %s, but found %s", what, found);
    line->at = "";
}

static void fail_range(WlSimgridLine *line, const char *what, gint64 high)
{
    g_autofree char *range = g_strdup_printf("%s from 0 to %" G_GINT64_FORMAT, what, high);
    wl_simgrid_expect(line, range);
}

double wl_simgrid_take_number(WlSimgridLine *line, double low, double high, const char *what)
{
    gint64 whole = 0;
    const char *end = wl_read_integer(line->at, &whole);
    double value = (double)whole;
    if (G_UNLIKELY(!end || !wl_simgrid_ends_word(*end))) {
        char *real_end = NULL;
        value = g_ascii_strtod(line->at, &real_end);
        end = real_end;
    }
    if (G_UNLIKELY(end == line->at || !wl_simgrid_ends_word(*end) ||
                   !(value >= low && value <= high))) {
        wl_simgrid_expect(line, what);
        return 0;
    }
    line->at = wl_skip_spaces(end);
    return value;
}

/* Takes a number from 0 to high, or gives WL_ANY for either of the two codes. */
WL_HOT gint32 take_code(WlSimgridLine *line, gint64 high, const gint32 codes[2], const char *what)
{
    gint64 value = 0;
    const char *end = wl_read_integer(line->at, &value);
    gboolean is_code = codes && (value == codes[0] || value == codes[1]);
    if (G_UNLIKELY(!end || !wl_simgrid_ends_word(*end) ||
                   (!is_code && (value < 0 || value > high)))) {
        fail_range(line, what, high);
        return 0;
    }
    line->at = wl_skip_spaces(end);
    return is_code ? WL_ANY : (gint32)value;
}

gint32 wl_simgrid_take_rank(WlSimgridLine *line, gboolean may_be_any)
{
    static const gint32 any[] = {ANY_SOURCE, TRACED_ANY_SOURCE};
    return take_code(line, line->ranks - 1, may_be_any ? any : NULL, "a rank");
}

gint32 wl_simgrid_take_tag(WlSimgridLine *line, gboolean may_be_any)
{
    static const gint32 any[] = {ANY_TAG, ANY_TAG};
    return take_code(line, G_MAXINT32, may_be_any ? any : NULL, "a tag");
}

gint64 wl_simgrid_take_count(WlSimgridLine *line)
{
    return (gint64)wl_simgrid_take_number(line, 0, (double)WL_BYTES_LIMIT,
                                          "a count from 0 to 2^40");
}

gint64 wl_simgrid_take_flops(WlSimgridLine *line)
{
    return llround(1000 * wl_simgrid_take_number(line, 0, 8e15, "flops from 0 to 8e15"));
}

gint64 wl_simgrid_take_type_size(WlSimgridLine *line)
{
    static const gint32 derived[] = {DERIVED_TYPE, DERIVED_TYPE};
    if (!wl_simgrid_has_more(line))
        return line->usual_type_size;
    gint32 type = take_code(line, WL_SIMGRID_TYPES - 1, derived, "a datatype code");
    line->derived_types += type < 0;
    return type < 0 ? 0 : wl_simgrid_type_sizes[type];
}

guint32 wl_simgrid_count_words(const WlSimgridLine *line)
{
    guint32 words = 0;
    for (const char *at = line->at; *at && *at != '#'; words++)
        at = wl_skip_spaces(at + strcspn(at, " \t"));
    return words;
}
