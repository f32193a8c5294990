#include "mpi/coll/choice.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "mpi/coll/steps.h"
#include "system/library.h"

enum { MOST_NAMES = 32, DEFAULT_RADIX = 4 };

static const char *const INSIDES[] = {"binomial", "linear",         "k-nomial",
                                      "shared",   "release-gather", NULL};
static const char *const PROTOCOLS[] = {"ll", "ll128", "simple", NULL};

static const struct {
    const char *name;
    gint64 low, high;
    const char *const *words; /* for the values from `low` on */
} KEYS[WL_KEYS] = {
    [WL_KEY_SEGMENT] = {"segment", 0, G_MAXINT32, NULL},
    [WL_KEY_RADIX] = {"radix", 2, G_MAXINT32, NULL},
    [WL_KEY_WINDOW] = {"window", 0, G_MAXINT32, NULL},
    [WL_KEY_LEADERS] = {"leaders", 1, G_MAXINT32, NULL},
    [WL_KEY_INSIDE] = {"inside", WL_INSIDE_BINOMIAL, WL_INSIDES - 1, INSIDES},
    [WL_KEY_CHANNELS] = {"channels", 1, WL_MOST_CHANNELS, NULL},
    [WL_KEY_PROTOCOL] = {"protocol", WL_FRAMING_LL, WL_FRAMING_SIMPLE, PROTOCOLS},
};

static WlChoice plain(const WlAlgorithm *algorithm, gboolean is_node_aware)
{
    return (WlChoice){algorithm,
                      is_node_aware || algorithm->nodes == WL_NODES_ALWAYS,
                      {[WL_KEY_SEGMENT] = algorithm->segment,
                       [WL_KEY_RADIX] = DEFAULT_RADIX,
                       [WL_KEY_WINDOW] = algorithm->window,
                       [WL_KEY_LEADERS] = 1,
                       [WL_KEY_INSIDE] = WL_INSIDE_BINOMIAL,
                       [WL_KEY_PROTOCOL] = WL_FRAMING_SIMPLE}};
}

gboolean wl_choice_at(WlCollective collective, guint index, WlChoice *choice)
{
    for (gboolean by_node = FALSE; by_node <= TRUE; by_node++) {
        for (const WlAlgorithm *row = wl_algorithms(); row->name; row++) {
            if (row->collective == collective && (!by_node || row->nodes == WL_NODES_OPTIONAL) &&
                index-- == 0) {
                *choice = plain(row, by_node);
                return TRUE;
            }
        }
    }
    return FALSE;
}

const char *wl_choice_key_name(WlChoiceKey key)
{
    return KEYS[key].name;
}

static gboolean has_knomial_inside(const WlChoice *choice)
{
    return choice->is_node_aware && choice->settings[WL_KEY_INSIDE] == WL_INSIDE_KNOMIAL;
}

gboolean wl_choice_takes(const WlChoice *choice, WlChoiceKey key)
{
    if (key == WL_KEY_INSIDE || key == WL_KEY_LEADERS)
        return choice->is_node_aware && (key == WL_KEY_INSIDE || !wl_choice_uses_switches(choice));
    return (choice->algorithm->keys >> key & 1) ||
           (key == WL_KEY_RADIX && has_knomial_inside(choice));
}

static gboolean refuse_key(const WlChoice *choice, const char *name, GError **error)
{
    g_autoptr(GString) taken = g_string_new(NULL);
    for (WlChoiceKey key = 0; key < WL_KEYS; key++)
        if (wl_choice_takes(choice, key))
            g_string_append_printf(taken, "%s%s", taken->len ? ", " : "", KEYS[key].name);
    return wl_refuse(error, "the %s algorithm %s has no setting \"%s\"; it takes %s",
                     wl_collective_name(choice->algorithm->collective), wl_choice_name(choice),
                     name, taken->len ? taken->str : "none");
}

/* Whether the stage inside a node is a tree with the choice's radix. */
static gboolean has_radix(gint64 inside)
{
    return inside == WL_INSIDE_KNOMIAL || inside == WL_INSIDE_RELEASE_GATHER;
}

/* A tree needs two branches, but there may be a single chain. */
static gint64 lowest(const WlChoice *choice, WlChoiceKey key)
{
    gboolean is_chain = strcmp(choice->algorithm->name, "chain") == 0;
    gboolean has_tree = choice->is_node_aware && has_radix(choice->settings[WL_KEY_INSIDE]);
    return key == WL_KEY_RADIX && is_chain && !has_tree ? 1 : KEYS[key].low;
}

gboolean wl_choice_set(WlChoice *choice, WlChoiceKey key, gint64 value, GError **error)
{
    if (!wl_choice_takes(choice, key))
        return refuse_key(choice, KEYS[key].name, error);
    if (value < lowest(choice, key) || value > KEYS[key].high)
        return wl_refuse(error,
                         "%s is out of range; give %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                         KEYS[key].name, lowest(choice, key), KEYS[key].high);
    if (key == WL_KEY_INSIDE && has_radix(value) && choice->settings[WL_KEY_RADIX] < 2)
        return wl_refuse(error, "inside=%s needs a radix of 2 or more", INSIDES[value]);
    choice->settings[key] = (guint32)value;
    return TRUE;
}

static gboolean parse_value(const WlChoice *choice, WlChoiceKey key, const char *text,
                            gint64 *value, GError **error)
{
    if (KEYS[key].words) {
        int index = 0;
        gboolean is_known = wl_choose(text, KEYS[key].words, "value", &index, error);
        *value = KEYS[key].low + index;
        return is_known;
    }
    if (key != WL_KEY_SEGMENT)
        return wl_count_parse(text, lowest(choice, key), KEYS[key].high, value, error);
    double bytes = 0;
    if (!wl_quantity_parse(text, WL_QUANTITY_BYTES, &bytes, error))
        return FALSE;
    if (bytes > G_MAXINT32 || bytes > (double)(gint64)bytes)
        return wl_refuse(error, "give a whole number of bytes under 2 GiB");
    *value = (gint64)bytes;
    return TRUE;
}

/* Files each KEY=VALUE under its key. */
static gboolean sort_words(const WlChoice *choice, char **words, const char **values,
                           GError **error)
{
    for (; *words; words++) {
        char *equals = strchr(*words, '=');
        if (!**words)
            continue;
        if (!equals)
            return wl_refuse(error, "\"%s\" is no setting; write KEY=VALUE, such as segment=1KiB",
                             *words);
        *equals = '\0';
        WlChoiceKey key = 0;
        while (key < WL_KEYS && g_ascii_strcasecmp(*words, KEYS[key].name) != 0)
            key++;
        if (key == WL_KEYS)
            return refuse_key(choice, *words, error);
        if (values[key])
            return wl_refuse(error, "%s is given twice; keep one", KEYS[key].name);
        values[key] = equals + 1;
    }
    return TRUE;
}

static gboolean parse_setting(WlChoice *choice, WlChoiceKey key, const char *text, GError **error)
{
    gint64 value = 0;
    if (!text)
        return TRUE;
    if (!wl_choice_takes(choice, key))
        return refuse_key(choice, KEYS[key].name, error);
    if (!parse_value(choice, key, text, &value, error))
        return wl_blame(error, "%s: ", KEYS[key].name);
    return wl_choice_set(choice, key, value, error);
}

static gboolean parse_name(WlCollective collective, const char *name, WlChoice *choice,
                           GError **error)
{
    const char *names[MOST_NAMES + 1] = {NULL};
    WlChoice each;
    for (guint i = 0; i < MOST_NAMES && wl_choice_at(collective, i, &each); i++)
        names[i] = wl_choice_name(&each);
    g_autofree char *what = g_strconcat(wl_collective_name(collective), " algorithm", NULL);
    int index = 0;
    return wl_choose(name, names, what, &index, error) &&
           wl_choice_at(collective, (guint)index, choice);
}

gboolean wl_choice_parse(WlCollective collective, const char *text, WlChoice *choice,
                         GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    g_auto(GStrv) words = g_strsplit_set(bare, " \t\r\n", -1);
    const char *values[WL_KEYS] = {NULL};
    /* Whether there is a radix may depend on the stage inside. */
    if (!parse_name(collective, words[0] ? words[0] : "", choice, error) ||
        !sort_words(choice, words + 1, values, error) ||
        !parse_setting(choice, WL_KEY_INSIDE, values[WL_KEY_INSIDE], error))
        return FALSE;
    for (WlChoiceKey key = 0; key < WL_KEYS; key++)
        if (!parse_setting(choice, key, values[key], error))
            return FALSE;
    return TRUE;
}

const char *wl_choice_name(const WlChoice *choice)
{
    return choice->is_node_aware && !wl_choice_uses_switches(choice) ? choice->algorithm->node_name
                                                                     : choice->algorithm->name;
}

static void append_setting(GString *text, WlChoiceKey key, guint32 value)
{
    g_string_append_printf(text, "%s%s=", text->len ? " " : "", KEYS[key].name);
    if (KEYS[key].words)
        g_string_append(text, KEYS[key].words[value - KEYS[key].low]);
    else if (key != WL_KEY_SEGMENT || !value || value % (1 << 10))
        g_string_append_printf(text, "%u", value);
    else if (value % (1 << 20))
        g_string_append_printf(text, "%uKiB", value >> 10);
    else
        g_string_append_printf(text, "%uMiB", value >> 20);
}

char *wl_choice_detail(const WlChoice *choice)
{
    WlChoice usual = plain(choice->algorithm, FALSE);
    GString *text = g_string_new(NULL);
    for (WlChoiceKey key = 0; key < WL_KEYS; key++)
        if (wl_choice_takes(choice, key) && choice->settings[key] != usual.settings[key])
            append_setting(text, key, choice->settings[key]);
    return g_string_free(text, text->len == 0);
}

char *wl_choice_text(const WlChoice *choice)
{
    g_autofree char *detail = wl_choice_detail(choice);
    return g_strconcat(wl_choice_name(choice), detail ? " " : NULL, detail, NULL);
}

gboolean wl_choice_equal(const WlChoice *choice, const WlChoice *other)
{
    return choice->algorithm == other->algorithm && choice->is_node_aware == other->is_node_aware &&
           memcmp(choice->settings, other->settings, sizeof choice->settings) == 0;
}

static const WlAlgorithm *sibling(const WlChoice *choice, const char *name)
{
    const WlAlgorithm *row = wl_algorithms();
    while (row->collective != choice->algorithm->collective || strcmp(row->name, name) != 0)
        row++;
    return row;
}

/* Another form, with the settings that both take. */
static WlChoice recast(const WlChoice *choice, const WlAlgorithm *algorithm, gboolean is_node_aware)
{
    WlChoice other = plain(algorithm, is_node_aware);
    if (other.is_node_aware)
        other.settings[WL_KEY_INSIDE] = choice->settings[WL_KEY_INSIDE];
    for (WlChoiceKey key = 0; key < WL_KEYS; key++)
        if (wl_choice_takes(&other, key) && wl_choice_takes(choice, key))
            other.settings[key] = choice->settings[key];
    return other;
}

static const WlAlgorithm *without_switches(const WlChoice *choice)
{
    if (!wl_choice_uses_switches(choice))
        return choice->algorithm;
    return sibling(choice,
                   choice->algorithm->collective == WL_REDUCE ? "binomial" : "recursive-doubling");
}

WlChoice wl_choice_flat(const WlChoice *choice)
{
    return recast(choice, without_switches(choice), FALSE);
}

WlChoice wl_choice_resolve(const WlChoice *choice, const WlCall *call)
{
    if (wl_choice_uses_switches(choice))
        return call->nodes > 1 ? *choice : recast(choice, without_switches(choice), TRUE);
    WlChoice resolved =
        choice->is_node_aware && call->nodes >= call->size ? wl_choice_flat(choice) : *choice;
    WlCall among = *call;
    if (resolved.is_node_aware) {
        /* How many leaders there are then depends on each node's members; their stage resolves. */
        if (resolved.settings[WL_KEY_LEADERS] > 1 || call->nodes < 2)
            return resolved;
        among.size = call->nodes;
    }
    while (resolved.algorithm->fallback) {
        const char *name = resolved.algorithm->fallback(&among, &resolved);
        if (!name)
            break;
        resolved = recast(&resolved, sibling(&resolved, name), resolved.is_node_aware);
    }
    return resolved;
}

gboolean wl_choice_is_node_aware(const WlChoice *choice)
{
    return choice->is_node_aware;
}

gboolean wl_choice_uses_switches(const WlChoice *choice)
{
    return choice->algorithm->nodes == WL_NODES_ALWAYS;
}
