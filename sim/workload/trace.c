#include "workload/trace.h"

#include <unistd.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/scan.h"
#include "base/source.h"
#include "base/text.h"

enum { SAMPLE_BYTES = 512, SAMPLE_LINES = 10000, DEEPEST_SEARCH = 2 };

static const WlTraceFormat *const FORMATS[] = {&wl_recording_format, &wl_otf2_format,
                                               &wl_dumpi_format,     &wl_chakra_format,
                                               &wl_goal_format,      &wl_simgrid_format};

typedef struct {
    const WlTraceFormat *format;
    WlTraceRole role;
} Guess;

/* An action after its rank, an index's entry, or the start of a schedule or of DUMPI's meta file.
 */
static gboolean may_start_trace(const char *line)
{
    if (g_ascii_isdigit(*line) && strchr(" \t", line[strspn(line, "0123456789")]))
        return TRUE;
    const char *extension = wl_text_find(line, ".txt");
    return *line == '/' || wl_text_starts(line, "num_ranks") || wl_text_starts(line, "rank ") ||
           wl_text_starts(line, "hostname=") || wl_text_starts(line, "numprocs=") ||
           (!strchr(line, ':') && !strchr(line, '=') &&
            (extension || (strchr(line, '/') && !strchr(line, ' '))));
}

WlLines *wl_trace_open_text(const char *path, GError **error)
{
    return wl_lines_open_below_banner(path, may_start_trace, error);
}

static char *first_line(const char *path)
{
    g_autoptr(WlLines) lines = wl_trace_open_text(path, NULL);
    for (const char *line;
         lines && wl_lines_number(lines) < SAMPLE_LINES && (line = wl_lines_next(lines, NULL));) {
        line = wl_skip_spaces(line);
        if (*line && *line != '#' && strncmp(line, "// ", 3) != 0)
            return g_strndup(line, 4096);
    }
    return g_strdup("");
}

/* Reads up to SAMPLE_BYTES, stopping at a fault, which is left for the real reading. */
static gsize read_sample(WlSource *source, guint8 *bytes)
{
    gsize length = 0;
    for (gssize got = 1; got > 0 && length < SAMPLE_BYTES; length += (gsize)MAX(got, 0))
        got = wl_source_read(source, bytes + length, SAMPLE_BYTES - length, NULL);
    return length;
}

/* Tries one format, or all if `only` is NULL. */
static Guess guess_format(const char *path, const WlTraceFormat *only)
{
    WlSource *source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? wl_source_open(path, NULL) : NULL;
    if (!source)
        return (Guess){0};
    guint8 content[SAMPLE_BYTES];
    guint8 raw[SAMPLE_BYTES];
    gsize length = read_sample(source, content);
    WlTraceSample sample = {path, content, length, content, length, NULL};
    if (source->decoder) {
        gssize got = pread(source->descriptor, raw, sizeof raw, 0);
        sample.bytes = raw;
        sample.length = (gsize)MAX(got, 0);
    }
    wl_source_free(source);
    g_autofree char *line = first_line(path);
    sample.line = line;
    for (gsize i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        WlTraceRole role =
            !only || only == FORMATS[i] ? FORMATS[i]->recognise(&sample) : WL_TRACE_FOREIGN;
        if (role != WL_TRACE_FOREIGN)
            return (Guess){FORMATS[i], role};
    }
    return (Guess){0};
}

WlTraceRole wl_trace_role(const WlTraceFormat *format, const char *path)
{
    return guess_format(path, format).role;
}

gboolean wl_trace_is_one(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) || guess_format(path, NULL).format;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *wl_trace_list_folder(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

/* Adds a file that stands for each trace in a folder or, if it has none, in the folders below. */
static void find_traces(const char *folder, int depth, GPtrArray *found)
{
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    guint before = found->len;
    const char *piece = NULL;
    for (guint i = 0; i < paths->len; i++) {
        WlTraceRole role = guess_format(paths->pdata[i], NULL).role;
        if (role == WL_TRACE_WHOLE)
            g_ptr_array_add(found, g_strdup(paths->pdata[i]));
        else if (role == WL_TRACE_PIECE && !piece)
            piece = paths->pdata[i];
    }
    if (found->len == before && piece)
        g_ptr_array_add(found, g_strdup(piece));
    if (found->len > before || depth == DEEPEST_SEARCH)
        return;
    for (guint i = 0; i < paths->len && found->len < 2; i++)
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_DIR))
            find_traces(paths->pdata[i], depth + 1, found);
}

static char *trace_in_folder(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    find_traces(folder, 0, found);
    if (found->len == 1)
        return g_strdup(found->pdata[0]);
    if (found->len)
        wl_error_set(error, WL_ERROR_INPUT, "%s: holds several traces, such as %s and %s; name one",
                     folder, (char *)found->pdata[0], (char *)found->pdata[1]);
    else
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: holds no trace that wirelag reads; name a trace's file", folder);
    return NULL;
}

/* Damaged compression hides a file's format, and is then the fault to report. */
static gboolean check_compression(const char *path, GError **error)
{
    g_autoptr(WlSource) source = wl_source_open(path, error);
    guint8 bytes[16 * SAMPLE_BYTES];
    gssize got = source && source->decoder;
    while (got > 0)
        got = wl_source_read(source, bytes, sizeof bytes, error);
    return source && (got == 0 || wl_blame(error, "%s: ", path));
}

static void refuse_file(const char *path, GError **error)
{
    if (!check_compression(path, error))
        return;
    GError *unreadable = NULL;
    g_autoptr(WlLines) lines = wl_lines_open(path, &unreadable);
    gboolean empty = lines && !wl_lines_next(lines, &unreadable);
    if (!lines) {
        g_propagate_error(error, unreadable);
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", FORMATS[i]->name);
    wl_error_set(error, WL_ERROR_INPUT, "%s:1: %s; give a trace in one of these formats: %s", path,
                 empty && !unreadable ? "the file is empty" : "this is not the start of a trace",
                 names->str);
    g_clear_error(&unreadable);
}

WlWorkload *wl_trace_read(const char *path, GError **error)
{
    if (wl_catalogue_is_bundled(path))
        return wl_trace_read_bundled(path, error);
    g_autofree char *file =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? trace_in_folder(path, error) : g_strdup(path);
    if (!file)
        return NULL;
    Guess guess = guess_format(file, NULL);
    if (!guess.format) {
        refuse_file(file, error);
        return NULL;
    }
    return guess.format->read(file, error);
}
