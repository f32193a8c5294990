/* Slurm's host lists. A name may have several pairs of brackets, as in "rack[1-2]n[01-16]". */
#include <string.h>

#include "base/error.h"
#include "import/machine/fabric.h"

enum { LONGEST_NAME = 255, LONGEST_NUMBER = 18, MOST_BRACKETS = 16 };

typedef struct {
    WlDescription *description;
    GPtrArray *names;
    guint32 room;
    GString *name; /* so far */
} Expansion;

static gboolean read_number(const char **at, guint64 *number, int *digits)
{
    gsize length = strspn(*at, "0123456789");
    if (!length || length > LONGEST_NUMBER)
        return FALSE;
    *digits = (int)length;
    *number = g_ascii_strtoull(*at, NULL, 10);
    *at += *digits;
    return TRUE;
}

static gboolean add_name(Expansion *expansion, GError **error)
{
    if (!expansion->room--)
        return wl_refuse(error, "the lists hold more than %d names; is a range mistyped?",
                         WL_MOST_SEEN_POINTS);
    g_ptr_array_add(expansion->names,
                    (void *)wl_keep(expansion->description, "%s", expansion->name->str));
    return TRUE;
}

static gboolean expand(Expansion *expansion, const char *rest, int depth, GError **error)
{
    gsize plain = strcspn(rest, "[]");
    if (expansion->name->len + plain > LONGEST_NAME || depth > MOST_BRACKETS)
        return wl_refuse(error, "a name is longer than %d characters; is a comma missing?",
                         LONGEST_NAME);
    gsize stem = g_string_append_len(expansion->name, rest, (gssize)plain)->len;
    const char *at = rest + plain;
    if (!*at)
        return add_name(expansion, error);
    const char *close = *at == '[' ? strchr(at, ']') : NULL;
    while (at != close) {
        guint64 first = 0;
        guint64 last = 0;
        int width = 0;
        int digits = 0;
        at++;
        gboolean is_read = close && read_number(&at, &first, &width);
        last = first;
        if (is_read && *at == '-') {
            at++;
            is_read = read_number(&at, &last, &digits);
        }
        if (!is_read || last < first || (*at != ',' && *at != ']'))
            return wl_refuse(
                error, "cannot read \"%.60s\"; write ranges upwards, as in n[01-08,12]", rest);
        for (guint64 number = first; number <= last; number++) {
            g_string_append_printf(g_string_truncate(expansion->name, stem), "%0*" G_GUINT64_FORMAT,
                                   width, number);
            if (!expand(expansion, close + 1, depth + 1, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean wl_hostlist_expand(WlDescription *description, const char *list, GPtrArray *names,
                            guint32 *room, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    Expansion expansion = {description, names, *room, name};
    for (const char *at = list; *at; at += *at != '\0') {
        const char *start = at;
        for (gboolean is_inside = FALSE; *at && (is_inside || !strchr(", \t", *at)); at++)
            is_inside = *at == '[' || (is_inside && *at != ']');
        g_autofree char *item = g_strndup(start, (gsize)(at - start));
        g_string_truncate(name, 0);
        if (*item && !expand(&expansion, item, 0, error))
            return FALSE;
    }
    *room = expansion.room;
    return TRUE;
}
