#include "base/suggest.h"

#include <string.h>

#include "base/error.h"

enum { LONGEST_NAME = 64, MOST_LISTED = 24 };

/* Insertions, deletions, substitutions and swaps of neighbours that turn a into b. */
static gsize edit_distance(const char *a, const char *b)
{
    gsize rows = MIN(strlen(a), LONGEST_NAME);
    gsize columns = MIN(strlen(b), LONGEST_NAME);
    gsize cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (gsize i = 0; i <= rows; i++) {
        for (gsize j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            gsize differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

/* Whether the word is that dotted key with its first parts left off, as "link.latency" is. */
static gboolean is_ending(const char *word, const char *name)
{
    g_autofree char *ending = g_strconcat(".", word, NULL);
    return g_str_has_suffix(name, ending);
}

/* What other tools, or vendors, call some of our things. */
static const char *find_synonym(const char *word, const char *const *names)
{
    static const char *const pairs[][2] = {{"pingpong", "latency"},
                                           {"ping-pong", "latency"},
                                           {"bw", "bandwidth"},
                                           {"price", "quote"},
                                           {"--ranks", "--nodes"},
                                           {"--np", "--nodes"},
                                           {"fabric.taper", "fabric.oversubscription"}};
    for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_ascii_strcasecmp(word, pairs[i][0]) == 0 && g_strv_contains(names, pairs[i][1]))
            return pairs[i][1];
    return NULL;
}

/* NULL unless several dotted keys end in the word. */
static char *list_endings(const char *word, const char *const *names)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (; *names; names++)
        if (is_ending(word, *names))
            g_ptr_array_add(found, (char *)*names);
    if (found->len < 2 || found->len > MOST_LISTED)
        return NULL;
    g_autofree char *list = g_strjoinv(", ", (char **)found->pdata);
    return g_strconcat("did you mean one of ", list, "?", NULL);
}

char *wl_suggest(const char *word, const char *const *names)
{
    const char *synonym = find_synonym(word, names);
    char *hint =
        synonym ? g_strdup_printf("did you mean \"%s\"?", synonym) : list_endings(word, names);
    if (hint)
        return hint;
    const char *nearest = NULL;
    gsize least = G_MAXSIZE;
    gsize count = 0;
    for (; names[count]; count++) {
        gsize apart = is_ending(word, names[count]) ? 1 : edit_distance(word, names[count]);
        if (apart < least) {
            least = apart;
            nearest = names[count];
        }
    }
    if (!nearest)
        return g_strdup("there are none to choose from");
    if (least <= MIN(3, (strlen(word) + 1) / 3))
        return g_strdup_printf("did you mean \"%s\"?", nearest);
    if (count > MOST_LISTED)
        return g_strdup_printf("the nearest is \"%s\"", nearest);
    GString *list = g_string_new("choose from ");
    for (gsize i = 0; i < count; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", names[i]);
    return g_string_free(list, FALSE);
}

gboolean wl_choose(const char *word, const char *const *names, const char *what, int *index,
                   GError **error)
{
    for (int i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(word, names[i]) == 0) {
            *index = i;
            return TRUE;
        }
    }
    g_autofree char *hint = wl_suggest(word, names);
    return wl_refuse(error, "unknown %s \"%.80s\"; %s", what, word, hint);
}

gboolean wl_choose_row(const char *word, const void *rows, gsize count, gsize row_size,
                       const char *what, int *index, GError **error)
{
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (gsize i = 0; i < count; i++)
        memcpy(&names[i], (const char *)rows + i * row_size, sizeof names[i]);
    return wl_choose(word, names, what, index, error);
}
