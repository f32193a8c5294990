/* Finds the files of an SST DUMPI trace, PREFIX.meta and PREFIX-NNNN.bin, and reads them in turn.
 */
#include <string.h>

#include "base/lines.h"
#include "base/source.h"
#include "base/text.h"
#include "base/warnings.h"
#include "workload/dumpi_rank.h"
#include "workload/rank_files.h"
#include "workload/tape.h"
#include "workload/trace.h"

enum { DAY_S = 86400 };

/* The value on a meta file's line `key=value`, or NULL. */
static char *meta_value(const char *text, const char *key)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    gsize length = strlen(key);
    for (guint i = 0; lines[i]; i++)
        if (wl_text_starts(g_strchug(lines[i]), key) && lines[i][length] == '=')
            return g_strstrip(g_strdup(lines[i] + length + 1));
    return NULL;
}

/* The prefix may hold the folder that the job wrote to, but the files are sought beside the meta
 * file. `prefix` is given where a rank's file has shown it. */
static GPtrArray *files_of_meta(const char *meta, const char *prefix, GError **error)
{
    g_autofree char *text = wl_lines_read_all(meta, WL_SCRIPT_LIMIT, error);
    if (!text)
        return NULL;
    g_autofree char *count = meta_value(text, "numprocs");
    g_autofree char *named = meta_value(text, "fileprefix");
    gint64 ranks = 0;
    if (!count || !named || !wl_count_parse(count, 1, WL_RANKS_LIMIT, &ranks, NULL)) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: needs a line numprocs= with 1 to %d ranks, and a line fileprefix=; "
                     "restore them",
                     meta, WL_RANKS_LIMIT);
        return NULL;
    }
    const char *slash = strrchr(meta, '/');
    g_autofree char *name = g_path_get_basename(named);
    g_autofree char *beside =
        g_strdup_printf("%.*s%s-", slash ? (int)(slash + 1 - meta) : 0, meta, name);
    return wl_rank_files_find(meta, prefix ? prefix : beside, ".bin", (guint32)ranks, error);
}

static char *meta_of_prefix(const char *prefix)
{
    if (!g_str_has_suffix(prefix, "-"))
        return NULL;
    g_autofree char *meta = g_strdup_printf("%.*s.meta", (int)strlen(prefix) - 1, prefix);
    return wl_source_find(meta);
}

static gboolean is_meta(const char *path)
{
    g_autofree char *stem = g_strndup(path, wl_source_stem_length(path));
    return g_str_has_suffix(stem, ".meta");
}

static GPtrArray *find_files(const char *path, GError **error)
{
    if (is_meta(path))
        return files_of_meta(path, NULL, error);
    g_autofree char *prefix = NULL;
    if (wl_rank_file_parse(path, ".bin", &prefix) < 0) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: is a DUMPI file whose name gives no rank; name it as PREFIX-0000.bin",
                     path);
        return NULL;
    }
    g_autofree char *meta = meta_of_prefix(prefix);
    return meta ? files_of_meta(meta, prefix, error)
                : wl_rank_files_find(path, prefix, ".bin", 0, error);
}

/* On a Blue Gene, many nodes give one host's name, and only their coordinates differ. */
static guint32 node_of(GHashTable *nodes, const WlDumpiTables *tables)
{
    g_autoptr(GString) name = g_string_new(tables->host);
    for (guint i = 0; i < tables->mesh_place->len; i++)
        g_string_append_printf(name, " %d", g_array_index(tables->mesh_place, gint32, i));
    if (!g_hash_table_contains(nodes, name->str))
        g_hash_table_insert(nodes, g_strdup(name->str), GUINT_TO_POINTER(g_hash_table_size(nodes)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(nodes, name->str));
}

static gboolean read_files(WlDumpiTrace *trace, GError **error)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree guint32 *recorded_nodes = g_new(guint32, trace->files->len);
    gboolean has_hosts = TRUE;
    guint32 version = 0;
    double started_s = 0;
    for (guint32 rank = 0; rank < trace->files->len; rank++) {
        const char *path = trace->files->pdata[rank];
        g_autoptr(WlDumpiFile) file = wl_dumpi_file_open(path, error);
        if (!file)
            return FALSE;
        const WlDumpiTables *tables = wl_dumpi_file_tables(file);
        if (rank == 0) {
            version = tables->version;
            started_s = (double)tables->started_s;
        }
        if (tables->version != version || ABS((double)tables->started_s - started_s) > DAY_S)
            return wl_refuse(error, "%s: its header has another %s than %s; use one run's files",
                             path, tables->version != version ? "version" : "day",
                             (char *)trace->files->pdata[0]);
        has_hosts &= *tables->host != '\0';
        recorded_nodes[rank] = node_of(nodes, tables);
        if (!wl_dumpi_read_rank(trace, rank, file, error))
            return FALSE;
    }
    if (trace->workload && has_hosts)
        trace->workload->recorded_nodes = g_steal_pointer(&recorded_nodes);
    return TRUE;
}

static void add_warnings(const WlDumpiTrace *trace)
{
    WlWorkload *workload = trace->workload;
    wl_omissions_report(trace->omissions, workload, "these cannot be replayed, and are left out");
    g_autofree char *spin = wl_quantity_format((double)trace->longest_spin, WL_QUANTITY_TIME);
    if (trace->longest_spin > MAX(0, workload->counts.recorded_time / 100))
        wl_warn(workload->warnings,
                "%s: up to %s on a rank lies between the polls of tight loops, and is taken as "
                "waiting, not compute",
                workload->name, spin);
}

static WlWorkload *compile(WlDumpiTrace *trace, const char *name, GError **error)
{
    g_autoptr(WlWorkload) workload = wl_workload_new(name, wl_dumpi_format.name, trace->files->len);
    g_autoptr(WlOmissions) omissions = wl_omissions_new();
    workload->place_name = "record";
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        g_ptr_array_add(workload->files, g_strdup(trace->files->pdata[rank]));
        trace->balances[rank] =
            (WlDumpiBalance){.doubts_are_null = trace->balances[rank].doubts_are_null};
    }
    wl_tape_begin(workload);
    WlDumpiTrace compiling = *trace;
    compiling.workload = workload;
    compiling.omissions = omissions;
    compiling.self = wl_workload_add_communicator(workload, 1, NULL);
    gboolean fine = wl_outcomes_rewind(trace->outcomes, error) && read_files(&compiling, error) &&
                    wl_tape_seal(workload, error);
    trace->families = compiling.families;
    wl_map_clear(&compiling.communicators);
    if (compiling.agreements)
        g_array_unref(compiling.agreements);
    if (!fine)
        return NULL;
    add_warnings(&compiling);
    return g_steal_pointer(&workload);
}

/* A rank cannot receive more than it is sent. If its surplus is just its doubtful receives, those
 * were from MPI_PROC_NULL, and the trace must be compiled again. */
static gboolean check_balances(const WlDumpiTrace *trace, gboolean *again, GError **error)
{
    for (guint32 rank = 0; rank < trace->files->len; rank++) {
        WlDumpiBalance *balance = &trace->balances[rank];
        const char *path = trace->files->pdata[rank];
        if (balance->received <= balance->sent_to)
            continue;
        guint64 surplus = balance->received - balance->sent_to;
        if (surplus > balance->doubtful)
            return wl_refuse(error,
                             "%s: receives %" G_GUINT64_FORMAT " messages, but the trace sends it "
                             "%" G_GUINT64_FORMAT "; use one run's files, recorded with every send",
                             path, balance->received, balance->sent_to);
        if (surplus < balance->doubtful)
            return wl_refuse(error,
                             "%s: of %" G_GUINT64_FORMAT " receives without a status, some are "
                             "from MPI_ANY_SOURCE and some from MPI_PROC_NULL, which DUMPI stores "
                             "alike under MPICH; record with statuses, not MPI_STATUS_IGNORE",
                             path, balance->doubtful);
        *again = balance->doubts_are_null = TRUE;
    }
    return TRUE;
}

static WlWorkload *read_trace(WlDumpiTrace *trace, const char *name, GError **error)
{
    g_autoptr(WlWorkload) workload = read_files(trace, error) ? compile(trace, name, error) : NULL;
    gboolean again = FALSE;
    if (!workload || !check_balances(trace, &again, error))
        return NULL;
    if (!again)
        return g_steal_pointer(&workload);
    wl_workload_free(g_steal_pointer(&workload));
    return compile(trace, name, error);
}

static WlWorkload *read_dumpi(const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = find_files(path, error);
    if (!files)
        return NULL;
    g_autofree WlDumpiBalance *balances = g_new0(WlDumpiBalance, files->len);
    g_autoptr(WlOutcomes) outcomes = wl_outcomes_new(sizeof(WlDumpiOutcome));
    WlDumpiTrace trace = {.files = files, .outcomes = outcomes, .balances = balances};
    WlWorkload *workload = read_trace(&trace, path, error);
    wl_map_clear(&trace.families);
    wl_map_clear(&trace.split_keys);
    return workload;
}

/* Without a meta file, rank 0's stands for the trace, so that two in a folder are told apart. */
static WlTraceRole recognise(const WlTraceSample *sample)
{
    if (is_meta(sample->path))
        return wl_text_starts(sample->line, "hostname=") ||
                       wl_text_starts(sample->line, "numprocs=") ||
                       g_strstr_len((const char *)sample->content, (gssize)sample->content_length,
                                    "numprocs=")
                   ? WL_TRACE_WHOLE
                   : WL_TRACE_FOREIGN;
    g_autofree char *prefix = NULL;
    gint64 rank = wl_rank_file_parse(sample->path, ".bin", &prefix);
    g_autofree char *meta = prefix ? meta_of_prefix(prefix) : NULL;
    if (!meta && !wl_dumpi_has_magic(sample->content, sample->content_length))
        return WL_TRACE_FOREIGN;
    return rank == 0 && !meta ? WL_TRACE_WHOLE : WL_TRACE_PIECE;
}

const WlTraceFormat wl_dumpi_format = {"DUMPI", recognise, read_dumpi};
