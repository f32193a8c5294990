#include "base/prescan.h"

#include <string.h>

#include "base/banner.h"
#include "base/catalogue.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

typedef struct {
    WlPrescan *out;
    GPtrArray *open_files; /* the chain of includes, as canonical paths */
    guint includes;
    gsize bytes;         /* of all the files */
    gboolean keeps_case; /* of names, in this group */
    gsize name;          /* where the last name stands in the output */
    guint depth;
    guint settings[WL_NESTING_LIMIT + 1]; /* in each group that is open */
    gsize comma;                          /* where the last comma stands in the output */
    char last; /* the last token: '0' for a number, 'a' for a name, else its first character */
} Scanner;

typedef struct {
    const char *file;
    const char *at;
    guint32 line;
} Source;

static gboolean scan_file(Scanner *scanner, const char *path, GError **error);

static void begin_line(Scanner *scanner, const Source *source)
{
    WlSourceLine line = {source->file, source->line, NULL};
    if (scanner->out->lines->len)
        g_string_append_c(scanner->out->text, '\n');
    g_array_append_val(scanner->out->lines, line);
}

static void scan_line_comment(Scanner *scanner, Source *source)
{
    source->at += strspn(source->at, "#/ \t");
    gsize length = strcspn(source->at, "\n");
    GArray *lines = scanner->out->lines;
    g_array_index(lines, WlSourceLine, lines->len - 1).comment =
        g_string_chunk_insert_len(scanner->out->strings, source->at, (gssize)length);
    source->at += length;
}

static gboolean scan_block_comment(Scanner *scanner, Source *source, GError **error)
{
    const char *end = strstr(source->at + 2, "*/");
    if (!end)
        return wl_refuse(error, "the comment that starts here is never closed; add */");
    for (; source->at < end + 2; source->at++) {
        if (*source->at == '\n') {
            source->line++;
            begin_line(scanner, source);
        }
    }
    g_string_append_c(scanner->out->text, ' ');
    return TRUE;
}

/* The length of the string that starts at `at`, with its quotes; 0 if it is not closed. */
static gsize string_length(const char *at)
{
    for (gsize i = 1; at[i] && at[i] != '\n'; i++) {
        if (at[i] == '"')
            return i + 1;
        if (at[i] == '\\' && (at[i + 1] == '"' || at[i + 1] == '\\'))
            i++;
    }
    return 0;
}

static gboolean scan_string(Scanner *scanner, Source *source, GError **error)
{
    gsize length = string_length(source->at);
    if (!length)
        return wl_refuse(error, "a string is not closed on its line; add or remove a \"");
    if (scanner->last == '0')
        return wl_refuse(error, "a string follows a number; put both in one pair of quotes");
    if (!g_utf8_validate_len(source->at, length, NULL))
        return wl_refuse(error, "a string is not valid UTF-8; save the file as UTF-8");
    g_string_append_len(scanner->out->text, source->at, (gssize)length);
    source->at += length;
    scanner->last = '"';
    return TRUE;
}

/* A comma before three digits may part thousands, as in a price. */
static gboolean refuse_comma(const char *number, int length, const char *rest, GError **error)
{
    int digits = (int)strspn(rest, "0123456789");
    if (digits != 3)
        return wl_refuse(error, "a comma in a number; write %.*s.%.*s, or put a list in [ ]",
                         length, number, digits, rest);
    GString *whole = g_string_new_len(number, length);
    g_string_append_len(whole, rest, (gssize)strspn(rest, "0123456789,"));
    g_string_replace(whole, ",", "", 0);
    g_autofree char *thousands = g_string_free(whole, FALSE);
    return wl_refuse(error,
                     "a comma in a number; write %.60s if it parts thousands, or %.*s.%.3s if it "
                     "is a decimal point, or put a list in [ ]",
                     thousands, length, number, rest);
}

static gboolean scan_number(Scanner *scanner, Source *source, GError **error)
{
    char *end = NULL;
    (void)g_ascii_strtod(source->at, &end);
    int length = (int)(end - source->at);
    const char *after = end + MIN(2, strspn(end, "L"));
    const char *next = after + strspn(after, " \t");
    if (length == 0)
        return wl_refuse(error, "a stray \"%c\"; put text in quotes", *source->at);
    /* Quoted, two values in a row would be joined into one. */
    if (scanner->last == '0' || scanner->last == '"')
        return wl_refuse(error, "%.*s follows another value; add a comma, or remove the space",
                         length, source->at);
    gsize word = strcspn(next, " \t\n=:;,)]}");
    char follows = next[word + strspn(next + word, " \t")];
    if (g_ascii_isalpha(*next) && (next == after || (follows != '=' && follows != ':')))
        return wl_refuse(error, "a value with a unit or letters needs quotes; write \"%.*s\"",
                         (int)(next + word - source->at), source->at);
    if ((scanner->last == '=' || scanner->last == ':') && *after == ',' &&
        g_ascii_isdigit(after[1]))
        return refuse_comma(source->at, length, after + 1, error);
    g_string_append_printf(scanner->out->text, "\"%.*s\"", length, source->at);
    source->at = after;
    scanner->last = '0';
    return TRUE;
}

static void scan_name(Scanner *scanner, Source *source)
{
    gsize length = 1;
    while (g_ascii_isalnum(source->at[length]) || source->at[length] == '_' ||
           source->at[length] == '-')
        length++;
    GString *text = scanner->out->text;
    scanner->name = text->len;
    for (; length; length--, source->at++)
        g_string_append_c(text, scanner->keeps_case ? *source->at : g_ascii_tolower(*source->at));
    scanner->last = 'a';
}

static gboolean scan_include(Scanner *scanner, Source *source, GError **error)
{
    const char *quote = source->at + strlen("@include");
    quote += strspn(quote, " \t");
    gsize length = *quote == '"' ? string_length(quote) : 0;
    if (!length)
        return wl_refuse(error, "@include needs a file name in quotes");
    if (++scanner->includes > WL_INCLUDES_LIMIT)
        return wl_refuse(error, "more than %d includes; merge some files", WL_INCLUDES_LIMIT);
    g_autofree char *name = g_strndup(quote + 1, length - 2);
    g_autofree char *path = wl_path_beside(source->file, name);
    if (!scan_file(scanner, path, error))
        return wl_blame(error, "@include: ");
    source->at = quote + length;
    begin_line(scanner, source);
    return TRUE;
}

/* The names in a lesson's `values` are its author's, to whom g and G may differ. */
static gboolean opens_own_names(const Scanner *scanner)
{
    const char *name = scanner->out->text->str + scanner->name;
    return g_str_has_prefix(name, "values") && !name[6 + strspn(name + 6, " \n=:")];
}

static gboolean scan_punctuation(Scanner *scanner, Source *source, GError **error)
{
    char mark = *source->at++;
    if (mark == '@' || (guchar)mark > 127)
        return wl_refuse(error,
                         "a stray character outside quotes; use plain \" quotes around text");
    if (strchr("{([", mark)) {
        if (scanner->depth == WL_NESTING_LIMIT)
            return wl_refuse(error, "nested more than %d deep; flatten it", WL_NESTING_LIMIT);
        scanner->settings[++scanner->depth] = 0;
        scanner->keeps_case = mark == '{' && opens_own_names(scanner);
    } else if (strchr("})]", mark)) {
        scanner->depth -= scanner->depth > 0;
        scanner->keeps_case = FALSE;
        if (scanner->last == ',')
            scanner->out->text->str[scanner->comma] = ' ';
    } else if (mark == ',') {
        scanner->comma = scanner->out->text->len;
    } else if (strchr("=:", mark) && ++scanner->settings[scanner->depth] > WL_GROUP_LIMIT) {
        return wl_refuse(error, "more than %d settings in one group; use a list", WL_GROUP_LIMIT);
    }
    g_string_append_c(scanner->out->text, mark);
    scanner->last = mark;
    return TRUE;
}

static gboolean scan_token(Scanner *scanner, Source *source, GError **error)
{
    char first = *source->at;
    if (first == '\n') {
        source->at++;
        source->line += *source->at != '\0';
        begin_line(scanner, source);
    } else if (g_ascii_isspace(first)) {
        g_string_append_c(scanner->out->text, ' ');
        source->at++;
    } else if (first == '#' || strncmp(source->at, "//", 2) == 0) {
        scan_line_comment(scanner, source);
    } else if (strncmp(source->at, "/*", 2) == 0) {
        return scan_block_comment(scanner, source, error);
    } else if (first == '"') {
        return scan_string(scanner, source, error);
    } else if (g_ascii_isalpha(first)) {
        scan_name(scanner, source);
    } else if (first == '.' && scanner->last == 'a') {
        return wl_refuse(error,
                         "a name cannot hold dots; nest groups: fabric = { link = { ... }; };");
    } else if (g_ascii_isdigit(first) || strchr("+-.", first)) {
        return scan_number(scanner, source, error);
    } else if (wl_text_starts(source->at, "@include")) {
        return scan_include(scanner, source, error);
    } else {
        return scan_punctuation(scanner, source, error);
    }
    return TRUE;
}

static gboolean scan_text(Scanner *scanner, const char *path, const char *text, GError **error)
{
    Source source = {g_string_chunk_insert(scanner->out->strings, path), text, 1};
    begin_line(scanner, &source);
    while (*source.at)
        if (!scan_token(scanner, &source, error))
            return wl_blame(error, "%s:%u: ", path, source.line);
    return TRUE;
}

/* A name alone, a name and one value, or a line with any of the syntax's marks. */
static gboolean may_be_setting(const char *line)
{
    const char *after = line + strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_.");
    const char *value = after + strspn(after, " \t:");
    const char *end = line + strcspn(line, "#");
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    gboolean has_name = g_ascii_islower(*line) && strchr(" \t:=", *after);
    return strchr("@/", *line) || strchr(";{([", end[-1]) || strchr(line, '{') ||
           (strchr(line, '"') && strchr(line, '=')) ||
           (has_name && (*value == '=' || !g_ascii_isalpha(*value) || !strpbrk(value, " \t")));
}

static gboolean scan_file(Scanner *scanner, const char *path, GError **error)
{
    g_autofree char *canonical = g_canonicalize_filename(path, NULL);
    if (g_ptr_array_find_with_equal_func(scanner->open_files, canonical, g_str_equal, NULL))
        return wl_refuse(error, "%s includes itself; remove the cycle", path);
    g_autofree char *text = wl_catalogue_read(path, error);
    if (!text)
        return FALSE;
    gsize length = strlen(text);
    scanner->bytes += length;
    if (scanner->bytes > WL_SETTINGS_LIMIT)
        return wl_refuse(error, "%s takes the text past %d MiB; include less", path,
                         WL_SETTINGS_LIMIT >> 20);
    wl_banner_blank(text, length, may_be_setting);
    g_ptr_array_add(scanner->open_files, g_steal_pointer(&canonical));
    if (!scan_text(scanner, path, text, error))
        return FALSE;
    g_ptr_array_remove_index(scanner->open_files, scanner->open_files->len - 1);
    return TRUE;
}

WlPrescan *wl_prescan_file(const char *path, const char *text, GError **error)
{
    g_autoptr(WlPrescan) scan = g_new0(WlPrescan, 1);
    scan->text = g_string_new(NULL);
    scan->lines = g_array_new(FALSE, FALSE, sizeof(WlSourceLine));
    scan->strings = g_string_chunk_new(1024);
    g_autoptr(GPtrArray) open_files = g_ptr_array_new_with_free_func(g_free);
    Scanner scanner = {.out = scan, .open_files = open_files};
    gboolean is_read =
        text ? scan_text(&scanner, path, text, error) : scan_file(&scanner, path, error);
    return is_read ? g_steal_pointer(&scan) : NULL;
}

void wl_prescan_free(WlPrescan *scan)
{
    g_string_free(scan->text, TRUE);
    g_array_unref(scan->lines);
    g_string_chunk_free(scan->strings);
    g_free(scan);
}
