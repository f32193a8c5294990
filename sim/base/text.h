/* Words in other tools' files and in what people type, compared without regard to letter case. */
#pragma once
#include <glib.h>
#include <string.h>

static inline gboolean wl_text_is(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

static inline gboolean wl_text_starts(const char *text, const char *start)
{
    return g_ascii_strncasecmp(text, start, strlen(start)) == 0;
}

/* Where a word that is not empty first stands in the text, or NULL. */
static inline const char *wl_text_find(const char *text, const char *word)
{
    const char first[] = {g_ascii_tolower(*word), g_ascii_toupper(*word), '\0'};
    while ((text = strpbrk(text, first)) && !wl_text_starts(text, word))
        text++;
    return text;
}

/* `words` ends with NULL. */
static inline gboolean wl_text_is_one_of(const char *text, const char *const *words)
{
    while (*words && !wl_text_is(text, *words))
        words++;
    return *words != NULL;
}

#define WL_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
