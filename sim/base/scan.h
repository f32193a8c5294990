/* Takes words and numbers off the front of a line, for the trace readers' hot paths. Each function
 * moves *at past what it takes and the spaces after it, and leaves it alone if it fails. */
#pragma once
#include <glib.h>
#include <string.h>

#include "base/hot.h"

static inline const char *wl_skip_spaces(const char *at)
{
    at += *at == ' ';
    while (G_UNLIKELY((guchar)*at <= ' ' && (*at == ' ' || *at == '\t')))
        at++;
    return at;
}

static inline gboolean wl_is_word_character(char character)
{
    static const guint64 bits[4] = {0x03ff000000000000U,
                                    0x07fffffe87fffffeU}; /* 0-9; A-Z, _, a-z */
    return (gboolean)(bits[(guchar)character / 64] >> (guchar)character % 64 & 1);
}

/* Takes a whole word, given in lower case, in any letter case. */
static inline gboolean wl_scan_keyword(const char **at, const char *word)
{
    gsize length = strlen(word);
    for (gsize i = 0; i < length; i++)
        if ((*at)[i] != word[i] && ((*at)[i] | 0x20) != word[i])
            return FALSE;
    if (wl_is_word_character((*at)[length]))
        return FALSE;
    *at = wl_skip_spaces(*at + length);
    return TRUE;
}

static inline gboolean wl_scan_character(const char **at, char character)
{
    if (**at != character)
        return FALSE;
    *at = wl_skip_spaces(*at + 1);
    return TRUE;
}

/* Reads up to 18 digits, with an optional minus sign. Returns where they end, or NULL. */
static inline const char *wl_read_integer(const char *at, gint64 *value)
{
    gboolean negative = *at == '-';
    const char *digits = at + negative;
    guint64 magnitude = 0;
    at = digits;
    for (guint digit; (digit = (guint)(guchar)*at - '0') < 10; at++)
        magnitude = 10 * magnitude + digit;
    if (at == digits || at - digits > 18)
        return NULL;
    *value = negative ? -(gint64)magnitude : (gint64)magnitude;
    return at;
}

/* The next word as text for an error message, in quotes, or "the end of the line". */
static inline char *wl_scan_describe(const char *at)
{
    if (!*at)
        return g_strdup("the end of the line");
    g_autofree char *word = g_strndup(at, MIN(40, strcspn(at, " \t")));
    g_autofree char *escaped = g_strescape(word, NULL);
    return g_strdup_printf("\"%s\"", escaped);
}
