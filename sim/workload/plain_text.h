/* For scanners of lines exactly as programs write them, from wl_lines_peek(). Each function moves
 * *at past what it takes. After a failure *at means nothing, and the line goes to a careful parser.
 */
#pragma once
#include "base/lines.h"
#include "base/scan.h"

/* For a scanner's loop. All that it calls becomes part of it, so that an op's constant fields fold.
 * Without `hot`, its many ways out make the compiler take the usual path for a rare one. */
#define WL_SCANNER __attribute__((flatten, noinline, hot))

/* Up to 18 digits. Their count repeats from line to line, so an unrolled loop is well predicted. */
WL_HOT gboolean wl_plain_number(const char **at, guint64 *value)
{
    const guchar *text = (const guchar *)*at;
    guint64 number = (guint64)text[0] - '0';
    if (G_UNLIKELY(number > 9))
        return FALSE;
#pragma GCC unroll 18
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

/* 1, 4 or 8 bytes, with the first one lowest. */
WL_HOT guint64 wl_plain_bytes(const char *at, gsize count)
{
    guint64 word = 0;
    guint32 half = 0;
    if (count == 8)
        memcpy(&word, at, sizeof word);
    else if (count == 4)
        memcpy(&half, at, sizeof half);
    return count == 1 ? (guchar)*at : GUINT64_FROM_LE(word) | GUINT32_FROM_LE(half);
}

/* A literal of 1, 2, or 4 to 16 bytes, in two comparisons that may overlap. */
WL_HOT gboolean wl_plain_text(const char **at, const char *text)
{
    gsize length = strlen(text);
    gsize width = length >= 8 ? 8 : length >= 4 ? 4 : 1;
    gsize last = length - width;
    if (wl_plain_bytes(*at, width) != wl_plain_bytes(text, width) ||
        wl_plain_bytes(*at + last, width) != wl_plain_bytes(text + last, width))
        return FALSE;
    *at += length;
    return TRUE;
}

WL_HOT gboolean wl_plain_line_end(const char **at)
{
    if (G_UNLIKELY(**at != '\n')) {
        *at += **at == ' ';
        *at += **at == '\0';
    }
    return *(*at)++ == '\n';
}
