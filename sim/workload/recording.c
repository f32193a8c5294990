/* Reads what `wirelag record` writes: a folder with a file for each rank. Rank 0's is the anchor,
 * which the others must agree with. See docs/recording-format.md. */
#include <string.h>

#include "base/warnings.h"
#include "workload/recording_rank.h"
#include "workload/tape.h"
#include "workload/trace.h"

#define SIGNIFICANT 0.01
#define SIGNIFICANT_PREEMPTION 0.1 /* of the compute */

typedef struct {
    guint64 ranks, rank, run, cpus;
    char *host, *cpu;
} Head;

static void clear_head(Head *head)
{
    g_free(head->host);
    g_free(head->cpu);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Head, clear_head)

typedef struct {
    guint32 number, ranks;
} Host;

typedef struct {
    WlRecording recording;
    const char *folder;
    Head anchor;
    GHashTable *hosts;
    gboolean is_crowded; /* a host had more ranks than CPUs */
} Reader;

static char *path_of(const char *folder, guint64 rank)
{
    g_autofree char *name = g_strdup_printf(
        WL_RECORDING_FILE_PREFIX "%" G_GUINT64_FORMAT WL_RECORDING_FILE_SUFFIX, rank);
    return g_build_filename(folder, name, NULL);
}

static void take_text(const WlRecord *record, char **text)
{
    g_free(*text);
    *text = g_malloc0(record->count);
    for (guint32 i = 1; i < record->count; i++)
        (*text)[i - 1] =
            (char)(record->fields[i] < 0x7f && record->fields[i] >= ' ' ? record->fields[i]
                                                                        : (guint64)'?');
}

static gboolean read_head(WlRecordingFile *file, Head *head, GError **error)
{
    GError *failure = NULL;
    const WlRecord *record = wl_recording_file_next(file, &failure);
    if (record && record->kind == WL_RECORD_HEAD) {
        *head = (Head){.ranks = record->fields[0],
                       .rank = record->fields[1],
                       .run = record->fields[2],
                       .cpus = record->fields[3]};
        while ((record = wl_recording_file_next(file, &failure)) && record->kind == WL_RECORD_TEXT)
            if (record->fields[0] <= WL_TEXT_CPU)
                take_text(record, record->fields[0] == WL_TEXT_HOST ? &head->host : &head->cpu);
    }
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (head->rank < head->ranks && head->ranks <= WL_RANKS_LIMIT && head->host)
        return TRUE;
    (void)wl_refuse_record(error, "the file does not start with its rank, job size and host");
    return wl_recording_file_blame(file, error);
}

static gboolean check_head(const Reader *reader, const Head *head, guint32 rank, const char *path,
                           GError **error)
{
    if (head->ranks != reader->anchor.ranks || head->run != reader->anchor.run)
        return wl_refuse(error,
                         "%s, record 1: this file (of %" G_GUINT64_FORMAT " ranks) and rank 0's "
                         "(of %" G_GUINT64_FORMAT ") are from different runs; keep each run's "
                         "files in a folder of their own",
                         path, head->ranks, reader->anchor.ranks);
    return head->rank == rank ||
           wl_refuse(error,
                     "%s, record 1: this is the file of rank %" G_GUINT64_FORMAT
                     "; give each file the name that it was recorded with",
                     path, head->rank);
}

static void seat(Reader *reader, const Head *head)
{
    WlWorkload *workload = reader->recording.workload;
    Host *host = g_hash_table_lookup(reader->hosts, head->host);
    if (!host) {
        host = g_new0(Host, 1);
        host->number = g_hash_table_size(reader->hosts);
        g_hash_table_insert(reader->hosts, g_strdup(head->host), host);
    }
    workload->recorded_nodes[head->rank] = host->number;
    reader->is_crowded |= ++host->ranks > head->cpus && head->cpus;
    if (head->cpu && workload->recorded_cpu && strcmp(head->cpu, workload->recorded_cpu) != 0)
        wl_warn(workload->warnings,
                "%s: rank 0 ran on %s and others on %s; each rank's compute is as it was recorded",
                workload->name, workload->recorded_cpu, head->cpu);
}

static gboolean read_rank(Reader *reader, guint32 rank, GError **error)
{
    char *path = path_of(reader->folder, rank);
    g_ptr_array_add(reader->recording.workload->files, path);
    g_autoptr(WlRecordingFile) file = wl_recording_file_open(path, error);
    g_auto(Head) head = {0};
    if (!file || !read_head(file, &head, error) || !check_head(reader, &head, rank, path, error))
        return FALSE;
    seat(reader, &head);
    return wl_recording_compile_rank(&reader->recording, rank, file, error);
}

static gboolean read_anchor(Reader *reader, const char *given, GError **error)
{
    g_autofree char *path = path_of(reader->folder, 0);
    g_autoptr(WlRecordingFile) file = wl_recording_file_open(path, error);
    if (!file || !read_head(file, &reader->anchor, error))
        return FALSE;
    g_autofree char *beyond = path_of(reader->folder, reader->anchor.ranks);
    gint64 rank = wl_recording_rank_of(given);
    if (rank < 0)
        return wl_refuse(error,
                         "%s: has been renamed; name the trace's folder, or a file such as %s",
                         given, path);
    gboolean is_outside = (guint64)rank >= reader->anchor.ranks;
    if (is_outside || g_file_test(beyond, G_FILE_TEST_EXISTS))
        return wl_refuse(error,
                         "%s: the job of %s had only %" G_GUINT64_FORMAT " ranks, so they are from "
                         "different runs; keep each run's files in a folder of their own",
                         is_outside ? given : beyond, path, reader->anchor.ranks);
    return TRUE;
}

static void warn_of_calls(const WlRecording *recording)
{
    WlWorkload *workload = recording->workload;
    wl_omissions_report(recording->skipped, workload,
                        "some calls failed, or are of a kind that cannot be replayed, so they "
                        "and their time are left out");
    if (recording->overlapping)
        wl_warn(workload->warnings,
                "%s: %" G_GUINT64_FORMAT " calls ran beside another thread's; a rank's calls are "
                "replayed one at a time, in the order that they returned",
                workload->name, recording->overlapping);
    if (recording->device_transfers)
        wl_warn(workload->warnings,
                "%s: %" G_GUINT64_FORMAT " transfers used a GPU's memory, and are replayed from an "
                "accelerator unless --memory says otherwise",
                workload->name, recording->device_transfers);
    g_autofree char *cut = wl_quantity_format((double)recording->earliest_cut, WL_QUANTITY_TIME);
    if (recording->cut_ranks)
        wl_warn(workload->warnings,
                "%s: the job was cut short: %u of %u ranks never reached MPI_Finalize, and the "
                "first of their traces stops after %s; only the part up to the cut is replayed",
                workload->name, recording->cut_ranks, workload->ranks, cut);
}

static char *per_rank(const WlRecording *recording, double time)
{
    return wl_quantity_format(time / recording->workload->ranks, WL_QUANTITY_TIME);
}

static void warn_of_time(const Reader *reader)
{
    const WlRecording *recording = &reader->recording;
    WlWorkload *workload = recording->workload;
    /* Not a share of the recorded time, which shared cores can inflate many times over. */
    double least = SIGNIFICANT * (recording->compute + recording->spun);
    g_autofree char *preempted = per_rank(recording, recording->preempted);
    g_autofree char *spun = per_rank(recording, recording->spun);
    g_autofree char *worked = per_rank(recording, recording->worked);
    g_autofree char *polled = per_rank(recording, recording->polled);
    if (recording->preempted > SIGNIFICANT_PREEMPTION * recording->compute &&
        recording->preempted > SIGNIFICANT * recording->elapsed)
        wl_warn(workload->warnings,
                "%s: the ranks shared cores while it was recorded; the %s that each waited for "
                "one, on average, is not counted as compute, but the recorded time includes it",
                workload->name, preempted);
    else if (reader->is_crowded)
        wl_warn(workload->warnings,
                "%s: the ranks shared cores while it was recorded, which inflates the recorded "
                "time%s; give each rank a core",
                workload->name, recording->preempted > 0 ? "" : " and the compute");
    if (recording->spun > least)
        wl_warn(workload->warnings,
                "%s: %s a rank passed between tests or probes under 1 us apart, and is replayed as "
                "waiting; if the program did work there, the prediction is too low by up to that",
                workload->name, spun);
    if (recording->worked > least)
        wl_warn(workload->warnings,
                "%s: %s a rank passed in longer gaps between tests or probes, and is replayed as "
                "compute; if the program only idled there until a message came, the prediction is "
                "too high by up to that",
                workload->name, worked);
    if (recording->polled > least)
        wl_warn(workload->warnings,
                "%s: at most 64 of a run of fruitless tests or probes are replayed, which leaves "
                "out the %s a rank that the others took",
                workload->name, polled);
}

static WlWorkload *read_ranks(Reader *reader, GError **error)
{
    g_autoptr(WlWorkload) workload =
        wl_workload_new(reader->folder, wl_recording_format.name, (guint32)reader->anchor.ranks);
    g_autoptr(GHashTable) families = wl_recording_new_families();
    g_autoptr(WlOmissions) skipped = wl_omissions_new();
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    reader->recording =
        (WlRecording){.workload = workload, .families = families, .skipped = skipped};
    reader->hosts = hosts;
    workload->place_name = "record";
    workload->recorded_cpu = g_strdup(reader->anchor.cpu);
    workload->recorded_nodes = g_new0(guint32, workload->ranks);
    wl_tape_begin(workload);
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        if (!read_rank(reader, rank, error))
            return NULL;
    if (!wl_tape_seal(workload, error))
        return NULL;
    workload->is_cut = reader->recording.cut_ranks > 0;
    warn_of_calls(&reader->recording);
    warn_of_time(reader);
    return g_steal_pointer(&workload);
}

static WlWorkload *read_recording(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    Reader reader = {.folder = folder};
    WlWorkload *workload = read_anchor(&reader, path, error) ? read_ranks(&reader, error) : NULL;
    clear_head(&reader.anchor);
    return workload;
}

/* The name is enough, so that a file whose start is damaged gets this reader's message. */
static WlTraceRole recognise(const WlTraceSample *sample)
{
    gint64 rank = wl_recording_rank_of(sample->path);
    if (rank == 0)
        return WL_TRACE_WHOLE;
    return rank > 0 || wl_recording_has_magic(sample->bytes, sample->length) ? WL_TRACE_PIECE
                                                                             : WL_TRACE_FOREIGN;
}

const WlTraceFormat wl_recording_format = {"wirelag", recognise, read_recording};
