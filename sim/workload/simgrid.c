/* Finds the files of a SimGrid time-independent trace: one file for all ranks, an index with a path
 * on each line, or a folder of per-rank files without one. */
#include "base/catalogue.h"
#include "base/error.h"
#include "base/lines.h"
#include "base/scan.h"
#include "base/source.h"
#include "workload/simgrid_actions.h"
#include "workload/tape.h"
#include "workload/trace.h"

/* The rank that an action line starts with, or -1. */
static gint64 rank_of(const char *line)
{
    gint64 rank = -1;
    const char *end = wl_read_integer(wl_skip_spaces(line), &rank);
    return end && (*end == ' ' || *end == '\t') && g_ascii_isalpha(*wl_skip_spaces(end)) ? rank
                                                                                         : -1;
}

/* SimGrid takes an index's paths from the working directory of the run, which the trace does not
 * record. So try the index's folder, its parent, and ours; then the path's last parts, for a trace
 * that has been moved. The file may have been compressed since.
 * Returns NULL if none has it. */
static char *resolve(const char *index, const char *entry)
{
    g_autofree char *folder = g_path_get_dirname(index);
    const char *const bases[][2] = {{folder, ""}, {folder, ".."}, {".", ""}};
    for (gsize i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autofree char *path = g_path_is_absolute(entry)
                                    ? g_strdup(entry)
                                    : g_build_filename(bases[i][0], bases[i][1], entry, NULL);
        char *found = wl_source_find(path);
        if (found)
            return found;
    }
    for (const char *tail = strchr(entry, '/'); tail; tail = strchr(tail + 1, '/')) {
        g_autofree char *path = g_build_filename(folder, tail, NULL);
        char *found = wl_source_find(path);
        if (found)
            return found;
    }
    return NULL;
}

/* An index's entries, and the line of each. */
static gboolean read_index(const char *index, GPtrArray *entries, GArray *numbers, GError **error)
{
    GError *failure = NULL;
    g_autoptr(WlLines) lines = wl_trace_open_text(index, &failure);
    for (char *line; !failure && (line = wl_lines_next(lines, &failure));) {
        if (!*g_strstrip(line) || *line == '#')
            continue;
        guint32 number = wl_lines_number(lines);
        g_ptr_array_add(entries, g_strdup(line));
        g_array_append_val(numbers, number);
        if (entries->len > WL_RANKS_LIMIT)
            wl_error_set(&failure, WL_ERROR_INPUT, "%s: lists more than %d ranks", index,
                         WL_RANKS_LIMIT);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static char *find_entry(const char *index, const char *entry, guint32 line, GError **error)
{
    char *path = resolve(index, entry);
    if (!path)
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s:%u: there is no file \"%.200s\" beside the index or in its parent "
                     "folder; restore it, or correct the path",
                     index, line, entry);
    return path;
}

/* Tries the likeliest place without a search, which would cost as much as reading a short file. */
static WlLines *open_entry(const char *index, const char *entry, guint32 line, GError **error)
{
    g_autofree char *beside = wl_path_beside(index, entry);
    WlLines *lines = wl_trace_open_text(beside, NULL);
    g_autofree char *path = lines ? NULL : find_entry(index, entry, line, error);
    return path ? wl_trace_open_text(path, error) : lines;
}

typedef struct {
    guint32 first; /* the rank of the first action */
    guint32 highest;
    guint32 highest_line;
    guint32 distinct;
    gboolean cut_off; /* by a fault in reading */
} RanksSeen;

/* Looks at each line's rank, or only at the first. Other faults are left for the real reading. */
static RanksSeen survey(const char *path, gboolean only_first)
{
    RanksSeen seen = {0};
    g_autoptr(GByteArray) present = (GByteArray *)g_array_new(FALSE, TRUE, 1);
    g_autoptr(GError) fault = NULL;
    g_autoptr(WlLines) lines = wl_trace_open_text(path, NULL);
    for (const char *line;
         lines && !(only_first && seen.distinct) && (line = wl_lines_next(lines, &fault));) {
        gint64 rank = rank_of(line);
        if (rank < 0 || rank >= WL_RANKS_LIMIT)
            continue;
        if (rank >= present->len) {
            g_byte_array_set_size(present, (guint)rank + 1);
            seen.highest = (guint32)rank;
            seen.highest_line = wl_lines_number(lines);
        }
        if (!seen.distinct)
            seen.first = (guint32)rank;
        seen.distinct += !present->data[rank];
        present->data[rank] = 1;
    }
    seen.cut_off = fault != NULL;
    return seen;
}

/* Whether two names are the same but for their digits and their compression. */
static gboolean are_siblings(const char *a, const char *b)
{
    const char *a_end = a + wl_source_stem_length(a);
    const char *b_end = b + wl_source_stem_length(b);
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (a == a_end || b == b_end || *a != *b)
            return a == a_end && b == b_end;
    }
}

/* Whether a file is a compressed copy of another one beside it. */
static gboolean is_copy(const char *path)
{
    gsize length = wl_source_stem_length(path);
    if (!path[length])
        return FALSE;
    g_autofree char *stem = g_strndup(path, length);
    g_autofree char *first = wl_source_find(stem);
    return g_strcmp0(first, path) != 0;
}

/* Sets the error that keeps a file's first action from being read. */
static void refuse_unreadable(const char *path, GError **error)
{
    g_autoptr(WlLines) lines = wl_trace_open_text(path, error);
    for (gboolean more = lines != NULL; more;)
        more = wl_lines_next(lines, error) != NULL;
}

/* The files, in rank order, of the trace that one rank's file belongs to. They are those of its
 * folder with a like name, if no two of them are of one rank; otherwise it stands alone. */
static GPtrArray *gather_siblings(const char *piece, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(piece);
    g_autofree char *name = g_path_get_basename(piece);
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!are_siblings(name, strrchr(path, '/') + 1) || is_copy(path))
            continue;
        RanksSeen seen = survey(path, TRUE);
        if (seen.cut_off) {
            refuse_unreadable(path, error);
            return NULL;
        }
        if (!seen.distinct)
            continue;
        if (seen.first >= files->len)
            g_ptr_array_set_size(files, (gint)seen.first + 1);
        if (files->pdata[seen.first]) {
            g_ptr_array_set_size(files, 0);
            break;
        }
        files->pdata[seen.first] = g_strdup(path);
    }
    guint missing = 0;
    if (g_ptr_array_find(files, NULL, &missing)) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: is one rank's file, and none beside it has rank %u; restore it, or name "
                     "the trace's index",
                     piece, missing);
        return NULL;
    }
    if (files->len < 2) {
        g_ptr_array_set_size(files, 0);
        g_ptr_array_add(files, g_strdup(piece));
    }
    return g_steal_pointer(&files);
}

/* With `index_lines`, the files are entries of the index `name`. */
static WlWorkload *read_files(const char *name, const GPtrArray *files, const GArray *index_lines,
                              const RanksSeen *surveyed, GError **error)
{
    guint32 ranks = files->len;
    if (ranks == 1) {
        RanksSeen seen = surveyed ? *surveyed : survey(files->pdata[0], FALSE);
        ranks = seen.highest + 1;
        if (seen.distinct && seen.distinct < ranks && !seen.cut_off) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "%s:%u: rank %u is here, but only %u ranks have actions; give every rank "
                         "from 0 at least an init",
                         (char *)files->pdata[0], seen.highest_line, seen.highest, seen.distinct);
            return NULL;
        }
    }
    g_autoptr(WlWorkload) workload = wl_workload_new(name, wl_simgrid_format.name, ranks);
    wl_tape_begin(workload);
    g_autoptr(WlSimgridReader) reader = wl_simgrid_reader_new(workload);
    for (guint32 i = 0; i < files->len; i++) {
        g_autoptr(WlLines) lines =
            index_lines
                ? open_entry(name, files->pdata[i], g_array_index(index_lines, guint32, i), error)
                : wl_trace_open_text(files->pdata[i], error);
        if (!lines ||
            !wl_simgrid_read_file(reader, lines, files->len > 1 ? i : WL_SIMGRID_ALL_RANKS, error))
            return NULL;
    }
    return wl_simgrid_finish(reader, error) ? g_steal_pointer(&workload) : NULL;
}

static WlWorkload *read_indexed(const char *index, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (!read_index(index, entries, lines, error))
        return NULL;
    if (entries->len != 1)
        return read_files(index, entries, lines, NULL, error);
    g_ptr_array_add(entries,
                    find_entry(index, entries->pdata[0], g_array_index(lines, guint32, 0), error));
    g_ptr_array_remove_index(entries, 0);
    return entries->pdata[0] ? read_files(index, entries, NULL, NULL, error) : NULL;
}

static WlWorkload *read_simgrid(const char *path, GError **error)
{
    if (wl_trace_role(&wl_simgrid_format, path) == WL_TRACE_WHOLE &&
        survey(path, TRUE).distinct == 0)
        return read_indexed(path, error);
    RanksSeen seen = survey(path, FALSE);
    g_autoptr(GPtrArray) files =
        seen.distinct == 1 ? gather_siblings(path, error) : g_ptr_array_new_with_free_func(g_free);
    if (files && !files->len)
        g_ptr_array_add(files, g_strdup(path));
    return files ? read_files(path, files, NULL, &seen, error) : NULL;
}

/* Whether the lines in a sample are of more than one rank. */
static gboolean mixes_ranks(const WlTraceSample *sample)
{
    g_autofree char *text = g_strndup((const char *)sample->content, sample->content_length);
    gint64 first = rank_of(sample->line);
    for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'))
        if (rank_of(end + 1) >= 0 && rank_of(end + 1) != first)
            return TRUE;
    return FALSE;
}

static WlTraceRole recognise(const WlTraceSample *sample)
{
    if (rank_of(sample->line) >= 0)
        return mixes_ranks(sample) ? WL_TRACE_WHOLE : WL_TRACE_PIECE;
    g_autofree char *entry = g_strstrip(g_strdup(sample->line));
    g_autofree char *first = *entry ? resolve(sample->path, entry) : NULL;
    /* An index whose first file is lost or damaged should still be told so. */
    RanksSeen seen = first ? survey(first, TRUE) : (RanksSeen){0};
    entry[wl_source_stem_length(entry)] = '\0';
    gboolean is_index = seen.distinct || ((!first || seen.cut_off) &&
                                          g_str_has_suffix(entry, ".txt") && !strchr(entry, ' '));
    return is_index ? WL_TRACE_WHOLE : WL_TRACE_FOREIGN;
}

const WlTraceFormat wl_simgrid_format = {"SimGrid TI", recognise, read_simgrid};
