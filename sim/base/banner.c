#include "base/banner.h"

#include <string.h>

#include "base/limits.h"

static gboolean is_sentence(const char *line)
{
    guint words = 0;
    for (const char *at = line; *at; at += strspn(at, " \t")) {
        words += g_ascii_isalpha(at[0]) && g_ascii_isalpha(at[1]);
        at += strcspn(at, " \t");
        if (at[-1] == ':' && words && *at)
            return TRUE;
    }
    return words >= 3;
}

static gboolean is_of_a_banner(const char *line)
{
    gsize name = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    return strspn(line, "=-*_+~") >= 4 || is_sentence(line) ||
           (name >= 4 && line[name + strspn(line + name, " \t")] == '=');
}

void wl_banner_blank(char *text, gsize length, WlIsContent *is_content)
{
    const char *limit = text + MIN(length, WL_BANNER_LIMIT);
    const char *content = NULL;
    gboolean is_banner = FALSE;
    for (char *line = text, *end = NULL; line < limit && !content; line = end + 1) {
        end = memchr(line, '\n', (gsize)(text + length - line));
        if (!end)
            return;
        *end = '\0';
        const char *start = line + strspn(line, " \t\f\v\r");
        if (*start && *start != '#') {
            content = is_content(start) ? line : NULL;
            is_banner = is_banner || (!content && is_of_a_banner(start));
        }
        *end = '\n';
    }
    for (char *at = text; is_banner && content && at < content; at++) {
        if (*at == '#')
            at += strcspn(at, "\n");
        else if (*at && *at != '\n')
            *at = ' ';
    }
}
