#include "base/lines.h"

#include <gio/gunixinputstream.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/source.h"

enum { BLOCK = 64 * 1024, PADDING = 40 };

struct WlLines {
    char *path;
    WlSource *source;
    GInputStream *decoded; /* only where the file is UTF-16 */
    char *buffer;
    gsize capacity;
    gsize next;     /* where the next line starts */
    gsize complete; /* the end of the last whole line in the buffer */
    gsize filled;
    gboolean ended;
    WlIsContent *is_content; /* until the first lines are in hand */
    guint32 number;
};

static void decode_from(WlLines *lines, const char *charset)
{
    g_autoptr(GInputStream) raw = g_unix_input_stream_new(lines->source->descriptor, FALSE);
    g_autoptr(GCharsetConverter) converter = g_charset_converter_new("UTF-8", charset, NULL);
    lines->decoded = g_converter_input_stream_new(raw, G_CONVERTER(converter));
}

WlLines *wl_lines_open(const char *path, GError **error)
{
    g_autoptr(WlLines) lines = g_new0(WlLines, 1);
    lines->path = g_strdup(path);
    lines->source = wl_source_open(path, error);
    if (!lines->source)
        return NULL;
    const guint8 *mark = lines->source->magic;
    if (memcmp(mark, "\xff\xfe", 2) == 0 || memcmp(mark, "\xfe\xff", 2) == 0)
        decode_from(lines, "UTF-16");
    lines->capacity = lines->source->decoder || lines->decoded
                          ? BLOCK
                          : (gsize)CLAMP(lines->source->size + 1, 256, BLOCK);
    lines->buffer = g_malloc(lines->capacity + PADDING);
    return g_steal_pointer(&lines);
}

WlLines *wl_lines_open_below_banner(const char *path, WlIsContent *is_content, GError **error)
{
    WlLines *lines = wl_lines_open(path, error);
    if (lines)
        lines->is_content = is_content;
    return lines;
}

void wl_lines_free(WlLines *lines)
{
    if (lines->decoded)
        g_object_unref(lines->decoded);
    if (lines->source)
        wl_source_free(lines->source);
    g_free(lines->buffer);
    g_free(lines->path);
    g_free(lines);
}

static gssize read_bytes(WlLines *lines, char *space, gsize room, GError **error)
{
    if (!lines->decoded)
        return wl_source_read(lines->source, space, room, error);
    gsize got = 0;
    return g_input_stream_read_all(lines->decoded, space, room, &got, NULL, error) ? (gssize)got
                                                                                   : -1;
}

static gboolean read_more(WlLines *lines, GError **error)
{
    if (lines->filled == lines->capacity) {
        if (lines->capacity >= WL_LINE_LIMIT)
            return wl_refuse(error, "%s:%u: the line is longer than %d MiB; is this a text file?",
                             lines->path, lines->number + 1, WL_LINE_LIMIT >> 20);
        lines->capacity = MIN(2 * lines->capacity, WL_LINE_LIMIT);
        lines->buffer = g_realloc(lines->buffer, lines->capacity + PADDING);
    }
    char *space = lines->buffer + lines->filled;
    gsize room = lines->capacity - lines->filled;
    g_autoptr(GError) cause = NULL;
    gssize got = read_bytes(lines, space, room, &cause);
    if (got < 0)
        return wl_refuse(error, "%s:%u: %s%s", lines->path, lines->number + 1,
                         lines->decoded ? "cannot read: " : "", cause->message);
    const char *nul = memchr(space, 0, (gsize)got);
    if (nul) {
        guint32 line = lines->number + 1;
        for (const char *at = lines->buffer; at < nul; at++)
            line += *at == '\n';
        return wl_refuse(error,
                         "%s:%u: has a NUL byte, so it is binary or damaged; give a text file",
                         lines->path, line);
    }
    lines->filled += (gsize)got;
    lines->ended = got == 0;
    memset(lines->buffer + lines->filled, 0, PADDING);
    return TRUE;
}

/* Where the last whole line ends. A final CR is held back, as its LF may be still to come. */
static gsize end_of_whole_lines(const WlLines *lines)
{
    for (gsize end = lines->filled; end > 0; end--)
        if (lines->buffer[end - 1] == '\n' ||
            (lines->buffer[end - 1] == '\r' && end < lines->filled))
            return end;
    return 0;
}

static void end_lines_alike(char *text, gsize length)
{
    char *end = text + length;
    for (char *at = text; (at = memchr(at, '\r', (gsize)(end - at))); at++)
        *at = at + 1 < end && at[1] == '\n' ? '\0' : '\n';
}

/* It looks into the padding too, and so may say no in vain. */
static gboolean is_ascii(const char *text, gsize length)
{
    guint64 bits[4] = {0};
    for (gsize at = 0; at < length; at += sizeof bits) {
        guint64 words[4];
        memcpy(words, text + at, sizeof words);
        for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
            bits[i] |= words[i];
    }
    return !((bits[0] | bits[1] | bits[2] | bits[3]) & 0x8080808080808080U);
}

/* What word processors, web pages and files joined by cat leave in text, and nobody sees. */
static void replace_invisibles(WlLines *lines)
{
    static const struct {
        const char *bytes;
        gboolean is_space;
    } invisibles[] = {{"\u00a0", TRUE}, {"\u202f", TRUE},  {"\u2007", TRUE},
                      {"\u2009", TRUE}, {"\ufeff", FALSE}, {"\u200b", FALSE}};
    const char *end = lines->buffer + lines->complete;
    char *out = lines->buffer;
    for (const char *at = out; at < end;) {
        gsize i = (guchar)*at < 0xc2 ? G_N_ELEMENTS(invisibles) : 0;
        while (i < G_N_ELEMENTS(invisibles) &&
               memcmp(at, invisibles[i].bytes, strlen(invisibles[i].bytes)) != 0)
            i++;
        if (i == G_N_ELEMENTS(invisibles)) {
            *out++ = *at++;
            continue;
        }
        at += strlen(invisibles[i].bytes);
        if (invisibles[i].is_space)
            *out++ = ' ';
    }
    memmove(out, end, lines->filled - lines->complete);
    lines->filled -= (gsize)(end - out);
    lines->complete -= (gsize)(end - out);
}

static gboolean refill(WlLines *lines, GError **error)
{
    lines->filled -= lines->complete;
    memmove(lines->buffer, lines->buffer + lines->complete, lines->filled);
    lines->next = lines->complete = 0;
    while (!lines->complete && !lines->ended) {
        if (!read_more(lines, error))
            return FALSE;
        if (lines->ended && lines->filled)
            lines->buffer[lines->filled++] = '\n';
        lines->complete = end_of_whole_lines(lines);
    }
    end_lines_alike(lines->buffer, lines->complete);
    if (!is_ascii(lines->buffer, lines->complete))
        replace_invisibles(lines);
    if (lines->is_content)
        wl_banner_blank(lines->buffer, lines->complete, lines->is_content);
    lines->is_content = NULL;
    return lines->complete > 0;
}

char *wl_lines_next(WlLines *lines, GError **error)
{
    if (G_UNLIKELY(lines->next == lines->complete) && !refill(lines, error))
        return NULL;
    char *line = lines->buffer + lines->next;
    char *end = memchr(line, '\n', lines->complete - lines->next);
    *end = '\0';
    lines->next = (gsize)(end + 1 - lines->buffer);
    lines->number++;
    return line;
}

WlLinesAhead wl_lines_peek(const WlLines *lines)
{
    return (WlLinesAhead){lines->buffer + lines->next, lines->buffer + lines->complete,
                          lines->number};
}

void wl_lines_skip(WlLines *lines, WlLinesAhead rest)
{
    lines->next = (gsize)(rest.at - lines->buffer);
    lines->number = rest.number;
}

const char *wl_lines_path(const WlLines *lines)
{
    return lines->path;
}

guint32 wl_lines_number(const WlLines *lines)
{
    return lines->number;
}

gboolean wl_lines_blame(const WlLines *lines, GError **error)
{
    return wl_blame(error, "%s:%u: ", lines->path, MAX(1, lines->number));
}

/* Counts the bytes of a compressed file, and keeps none. A fault is left for the real reading. */
static gboolean is_larger(const char *path, gsize limit)
{
    g_autoptr(WlSource) source = wl_source_open(path, NULL);
    if (!source || !source->decoder)
        return source && source->size > limit;
    g_autofree char *block = g_malloc(BLOCK);
    gsize size = 0;
    for (gssize got; size <= limit && (got = wl_source_read(source, block, BLOCK, NULL)) > 0;)
        size += (gsize)got;
    return size > limit;
}

char *wl_lines_read_all(const char *path, gsize limit, GError **error)
{
    if (is_larger(path, limit)) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: is larger than %zu MiB; is it the right file?",
                     path, limit >> 20);
        return NULL;
    }
    g_autoptr(WlLines) lines = wl_lines_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    GError *failure = NULL;
    for (const char *line; (line = wl_lines_next(lines, &failure));)
        g_string_append_c(g_string_append(text, line), '\n');
    if (failure) {
        g_propagate_error(error, failure);
        return NULL;
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
