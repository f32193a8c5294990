#include "base/lines.h"

#include <gio/gunixinputstream.h>
#include <string.h>

#include "base/error.h"
#include "base/source.h"

enum { BLOCK = 64 * 1024, LONGEST_LINE = 64 * 1024 * 1024, PADDING = 40 };

struct WlLines {
    char *path;
    WlSource *source;
    GInputStream *decoded; /* only where the file is UTF-16 */
    char *buffer;
    gsize capacity;
    gsize next;     /* where the next line starts */
    gsize complete; /* the end of the last whole line in the buffer */
    gsize filled;
    gboolean begun, ended;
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
    lines->capacity =
        lines->source->decoder ? BLOCK : (gsize)CLAMP(lines->source->size + 1, 256, BLOCK);
    lines->buffer = g_malloc(lines->capacity + PADDING);
    return g_steal_pointer(&lines);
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

static gboolean read_more(WlLines *lines, GError **error)
{
    if (lines->filled == lines->capacity) {
        if (lines->capacity >= LONGEST_LINE)
            return wl_refuse(error, "%s:%u: the line is longer than 64 MiB; is this a text file?",
                             lines->path, lines->number + 1);
        lines->capacity *= 2;
        lines->buffer = g_realloc(lines->buffer, lines->capacity + PADDING);
    }
    char *space = lines->buffer + lines->filled;
    gsize room = lines->capacity - lines->filled;
    g_autoptr(GError) cause = NULL;
    gssize got = lines->decoded ? g_input_stream_read(lines->decoded, space, room, NULL, &cause)
                                : wl_source_read(lines->source, space, room, &cause);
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
    if (!lines->begun && got >= 3 && memcmp(space, "\xef\xbb\xbf", 3) == 0) {
        lines->filled -= 3;
        memmove(space, space + 3, lines->filled);
    }
    lines->begun = TRUE;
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

static void normalise(char *text, gsize length)
{
    char *end = text + length;
    for (char *at = text; (at = memchr(at, '\r', (gsize)(end - at))); at++)
        *at = at + 1 < end && at[1] == '\n' ? '\0' : '\n';
    for (char *at = text; (at = memchr(at, 0xc2, (gsize)(end - at))); at++)
        if ((guchar)at[1] == 0xa0)
            at[0] = at[1] = ' ';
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
    normalise(lines->buffer, lines->complete);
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

char *wl_lines_read_all(const char *path, gsize limit, GError **error)
{
    g_autoptr(WlLines) lines = wl_lines_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    GError *failure = NULL;
    for (const char *line; !failure && (line = wl_lines_next(lines, &failure));) {
        g_string_append_c(g_string_append(text, line), '\n');
        if (text->len > limit)
            wl_error_set(&failure, WL_ERROR_INPUT,
                         "%s: is larger than %zu MiB; is it the right file?", path, limit >> 20);
    }
    if (failure) {
        g_propagate_error(error, failure);
        return NULL;
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
