/* For scanners of lines exactly as programs write them, from wl_lines_peek(). Each function moves
 * *at past what it takes. After a failure *at means nothing, and the line goes to a careful parser.
 */
#pragma once
#include "base/lines.h"
#include "base/scan.h"

/* Up to 18 digits. Their count repeats from line to line, so an unrolled loop is well predicted. */
static WL_ALWAYS_INLINE gboolean wl_plain_number(const char **at, guint64 *value)
{
    const guchar *text = (const guchar *)*at;
    guint64 number = (guint64)text[0] - '0';
    if (G_UNLIKELY(number > 9))
        return FALSE;
#pragma GCC unroll 8
    for (int i = 1; i <= 18; i++) {
        guint64 digit = (guint64)text[i] - '0';
        if (digit > 9) {
            *value = number;
            *at += i;
            return TRUE;
        }
        number = 10 * number + digit;
    }
    return FALSE;
}

/* A literal of 1, 2, or 4 to 16 bytes, in two comparisons that may overlap. */
static WL_ALWAYS_INLINE gboolean wl_plain_text(const char **at, const char *text)
{
    gsize length = strlen(text);
    gsize width = length >= 8 ? 8 : length >= 4 ? 4 : 1;
    guint64 words[2][2] = {0};
    for (gsize end = 0; end < 2; end++) {
        memcpy(&words[end][0], *at + end * (length - width), width);
        memcpy(&words[end][1], text + end * (length - width), width);
    }
    if (words[0][0] != words[0][1] || words[1][0] != words[1][1])
        return FALSE;
    *at += length;
    return TRUE;
}

static WL_ALWAYS_INLINE gboolean wl_plain_line_end(const char **at)
{
    if (G_UNLIKELY(**at != '\n')) {
        *at += **at == ' ';
        *at += **at == '\0';
    }
    return *(*at)++ == '\n';
}
