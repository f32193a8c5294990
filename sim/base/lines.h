/* Streams a text file line by line, in constant memory, as people really save it.
 *
 * Lines come out as UTF-8 without their ending. A byte-order mark, UTF-16, CRLF, a lone CR and a
 * missing last newline are all accepted, and no-break spaces become spaces. A NUL byte, a line
 * past WL_LINE_LIMIT, and anything but a regular file are refused. UTF-8 text may be compressed
 * (base/source.h). */
#pragma once
#include "base/banner.h"

typedef struct WlLines WlLines;

WlLines *wl_lines_open(const char *path, GError **error);

/* The same, but the lines of a banner come as blank ones. */
WlLines *wl_lines_open_below_banner(const char *path, WlIsContent *is_content, GError **error);

void wl_lines_free(WlLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlLines, wl_lines_free)

const char *wl_lines_path(const WlLines *lines);

/* The next line, which the caller may change and which lasts until the next call. At least eight
 * bytes may be read from any place in it. Gives NULL at the end, and on an error, which it sets. */
char *wl_lines_next(WlLines *lines, GError **error);

/* For scanners that take plain lines straight from the buffer, and leave the rest to the above:
 * the whole lines that are in hand, perhaps none. Each ends in a newline, which follows a NUL where
 * the file has CRLF. At least 32 bytes may be read from any place in them. */
typedef struct {
    const char *at, *end;
    guint32 number; /* of the line before `at` */
} WlLinesAhead;

WlLinesAhead wl_lines_peek(const WlLines *lines);
void wl_lines_skip(WlLines *lines, WlLinesAhead rest); /* to the start of one of those lines */

/* The number, from 1, of the line given last. */
guint32 wl_lines_number(const WlLines *lines);

/* Puts "path:line: " before an error that is set, and returns FALSE. */
gboolean wl_lines_blame(const WlLines *lines, GError **error);

/* A whole file of at most `limit` bytes, each line ended by a newline. */
char *wl_lines_read_all(const char *path, gsize limit, GError **error);
