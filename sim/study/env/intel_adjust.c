/* I_MPI_ADJUST_*: "1:0-8192,65536;2:8193-1048576@16-64;3". The first entry that fits a call wins.
 *
 * An entry with algorithm 0 hands its calls to the library, past any later entry. A rule cannot
 * say that, so the entries are first cut into pieces that do not overlap. */
#include <string.h>

#include "base/error.h"
#include "study/env/intel.h"

#define ENDLESS ((gint64)1 << 62)

enum { MOST_ENTRIES = 512 };
enum { BYTES, RANKS };

typedef struct {
    const WlIntelAlgorithm *algorithm; /* NULL for 0 */
    gint64 from[2], beyond[2];         /* by BYTES and RANKS */
} Entry;

static gboolean parse_range(const char *text, Entry *entry, int axis)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    gint64 last = 0;
    if (!ends[0] ||
        !g_ascii_string_to_signed(g_strstrip(ends[0]), 10, 0, ENDLESS - 1, &entry->from[axis],
                                  NULL) ||
        !g_ascii_string_to_signed(g_strstrip(ends[ends[1] != NULL]), 10, entry->from[axis],
                                  G_MAXINT64, &last, NULL))
        return FALSE;
    entry->beyond[axis] = last < WL_BYTES_LIMIT ? last + 1 : ENDLESS;
    return TRUE;
}

static gboolean refuse_algorithm(WlCollective collective, const char *text, GError **error)
{
    g_autoptr(GString) list = g_string_new("0 (the default)");
    const WlIntelAlgorithm *each = NULL;
    for (int number = 1; (each = wl_intel_algorithm(collective, number)); number++)
        g_string_append_printf(list, "; %d %s", number, each->name);
    return wl_refuse(error, "\"%.80s\" is not a published algorithm's number; choose from %s", text,
                     list->str);
}

static gboolean parse_entry(WlCollective collective, const char *text, GArray *entries,
                            GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, ":", 2);
    gint64 number = -1;
    (void)g_ascii_string_to_signed(g_strstrip(halves[0]), 10, 0, G_MAXINT, &number, NULL);
    const Entry always = {wl_intel_algorithm(collective, number), {0, 0}, {ENDLESS, ENDLESS}};
    if (number && !always.algorithm)
        return refuse_algorithm(collective, halves[0], error);
    g_auto(GStrv) conditions = g_strsplit(halves[1] ? halves[1] : "", ",", -1);
    if (!*conditions)
        g_array_append_val(entries, always);
    for (char **condition = conditions; *condition; condition++) {
        g_auto(GStrv) ranges = g_strsplit(*condition, "@", 2);
        Entry entry = always;
        if (!ranges[0] || !parse_range(ranges[0], &entry, BYTES) ||
            (ranges[1] && !parse_range(ranges[1], &entry, RANKS)))
            return wl_refuse(error,
                             "\"%.80s\" is not a range; write bytes, low to high, and optionally "
                             "ranks, as in 2:0-8192 or 2:0-8192@16-64",
                             *condition);
        g_array_append_val(entries, entry);
    }
    return entries->len <= MOST_ENTRIES ||
           wl_refuse(error, "has more than %d ranges; merge some", MOST_ENTRIES);
}

/* The first entry that holds a point, and in *edge the next place along the axis where that may
 * change. Along RANKS it is the next for any size. */
static const WlIntelAlgorithm *look_up(const GArray *entries, const gint64 point[2], int axis,
                                       gint64 *edge)
{
    const Entry *first = NULL;
    *edge = ENDLESS;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        gboolean has_ranks =
            entry->from[RANKS] <= point[RANKS] && point[RANKS] < entry->beyond[RANKS];
        if (axis == BYTES && (!has_ranks || first))
            continue;
        if (entry->from[axis] > point[axis])
            *edge = MIN(*edge, entry->from[axis]);
        else if (entry->beyond[axis] > point[axis])
            *edge = MIN(*edge, entry->beyond[axis]);
        if (has_ranks && entry->from[BYTES] <= point[BYTES] && point[BYTES] < entry->beyond[BYTES])
            first = first ? first : entry;
    }
    return first ? first->algorithm : NULL;
}

static void append_range(GString *rules, const char *name, gint64 from, gint64 beyond)
{
    if (from)
        g_string_append_printf(rules, " and %s >= %" G_GINT64_FORMAT, name, from);
    if (beyond <= WL_BYTES_LIMIT)
        g_string_append_printf(rules, " and %s < %" G_GINT64_FORMAT, name, beyond);
}

static char *write_rules(const GArray *entries, WlCollective collective, gint64 radix)
{
    GString *rules = g_string_new(NULL);
    gint64 edge[2] = {0};
    for (gint64 ranks = 0; ranks <= WL_RANKS_LIMIT; ranks = edge[RANKS]) {
        (void)look_up(entries, (gint64[]){0, ranks}, RANKS, &edge[RANKS]);
        for (gint64 bytes = 0; bytes <= WL_BYTES_LIMIT; bytes = edge[BYTES]) {
            const WlIntelAlgorithm *algorithm =
                look_up(entries, (gint64[]){bytes, ranks}, BYTES, &edge[BYTES]);
            if (!algorithm)
                continue;
            g_autofree char *choice = wl_intel_choice(algorithm, radix);
            g_string_append(rules, rules->len ? "; if blocking" : "if blocking");
            append_range(rules, "ranks", ranks, edge[RANKS]);
            append_range(rules, collective == WL_REDUCE_SCATTER ? "total" : "bytes", bytes,
                         edge[BYTES]);
            g_string_append_printf(rules, "%s: %s", wl_env_enough_elements(choice), choice);
        }
    }
    return g_string_free(rules, FALSE);
}

static gboolean translate_collective(WlTranslation *translation, WlCollective collective,
                                     GError **error)
{
    g_autofree char *name = wl_intel_variable(collective);
    const WlConfig *variable = wl_env_take(translation, "%s", name);
    if (!variable)
        return TRUE;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_auto(GStrv) parts = g_strsplit(variable->text, ";", -1);
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part) && !parse_entry(collective, *part, entries, error))
            return wl_blame(error, "%s: ", variable->origin);
    gboolean has_radix = FALSE;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        has_radix |= entry->algorithm && wl_intel_has_radix(entry->algorithm);
        if (entry->from[BYTES] && !wl_intel_rule_size(collective, 1, 1))
            wl_env_warn(translation, variable,
                        "has a range that starts above 0 and never applies: every %s counts as 0 "
                        "bytes",
                        wl_collective_name(collective));
    }
    gint64 radix = 0;
    if (has_radix &&
        !wl_env_number(wl_env_take(translation, "%s_KN_RADIX", name), 2, 1024, &radix, error))
        return FALSE;
    g_autofree char *rules = write_rules(entries, collective, radix);
    return wl_env_override(translation, variable, collective, rules, error);
}

gboolean wl_intel_translate_adjust(WlTranslation *translation, GError **error)
{
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++) {
        if (!translate_collective(translation, each, error))
            return FALSE;
        g_autofree char *name = wl_intel_variable(each);
        wl_env_idle(translation, wl_env_take(translation, "%s_KN_RADIX", name),
                    "in the model unless a variable chooses that collective's k-nomial tree");
    }
    wl_env_idle_all(translation, "I_MPI_ADJUST_I",
                    "in the model, whose nonblocking calls follow the default rules");
    return TRUE;
}
