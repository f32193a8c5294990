/*   magic | body: clock biases, records | header, footer, other tables | magic, their offsets */
#include "workload/dumpi_file.h"

#include <string.h>

#include "base/error.h"

enum { FOOTER_COUNTS = 291 };
enum { TYPE_SIZES, FUNCTIONS, LABELS, HEADER, BODY, FOOTER, KEYS, SECTIONS };

#define MAGIC G_GUINT64_CONSTANT(0xffaadd44554d5049)
#define FOOTER_MAGIC 0xf007fee7U

struct WlDumpiFile {
    char *path;
    WlDumpiInput input;
    guint64 sections[SECTIONS];
    guint64 index; /* where it starts */
    WlDumpiTables tables;
    WlDumpiRecords records;
};

gboolean wl_dumpi_has_magic(const guint8 *bytes, gsize length)
{
    guint64 magic = GUINT64_TO_BE(MAGIC);
    return length >= sizeof magic && memcmp(bytes, &magic, sizeof magic) == 0;
}

/* Older files lack the first one to three offsets. */
static gboolean read_index(WlDumpiFile *file, GError **error)
{
    wl_dumpi_go_to(&file->input, 0, file->input.size);
    if (wl_dumpi_take(&file->input, 8) != MAGIC)
        return wl_refuse(error, "byte 0 is not the start of a DUMPI file; copy the file again");
    for (guint first = 0; first <= HEADER; first++) {
        guint64 length = 8 * (guint64)(SECTIONS - first + 1);
        if (length + 8 > file->input.size)
            continue;
        file->index = file->input.size - length;
        wl_dumpi_go_to(&file->input, file->index, file->input.size);
        if (wl_dumpi_take(&file->input, 8) != MAGIC)
            continue;
        gboolean fine = TRUE;
        for (guint i = first; i < SECTIONS; i++)
            fine &= (file->sections[i] = wl_dumpi_take(&file->input, 8)) <= file->index;
        return (fine && file->sections[HEADER] && file->sections[BODY]) ||
               wl_refuse(error,
                         "the index at byte %" G_GUINT64_FORMAT " is damaged; copy the file again",
                         file->index);
    }
    return wl_refuse(error,
                     "the file is cut short at byte %" G_GUINT64_FORMAT ", before its index; copy "
                     "it again, or record a run that reaches MPI_Finalize",
                     file->input.size);
}

/* A section ends where the next begins. Returns FALSE if the file does not have it. */
static gboolean enter(WlDumpiFile *file, guint section)
{
    guint64 end = file->index;
    for (guint i = 0; i < SECTIONS; i++)
        if (file->sections[i] > file->sections[section])
            end = MIN(end, file->sections[i]);
    wl_dumpi_go_to(&file->input, file->sections[section], end);
    return file->sections[section] != 0;
}

static gboolean check_section(const WlDumpiFile *file, guint section, const char *name,
                              GError **error)
{
    return !file->input.overrun ||
           wl_refuse(error, "the %s at byte %" G_GUINT64_FORMAT " is damaged; copy the file again",
                     name, file->sections[section]);
}

static void read_header(WlDumpiFile *file)
{
    WlDumpiTables *tables = &file->tables;
    tables->version = (guint32)wl_dumpi_take(&file->input, 3);
    tables->started_s = (gint64)wl_dumpi_take(&file->input, 8);
    gsize length = wl_dumpi_take(&file->input, 2);
    tables->host = g_malloc0(length + 1);
    for (gsize i = 0; i < length; i++)
        tables->host[i] = (char)wl_dumpi_take(&file->input, 1);
    wl_dumpi_skip(&file->input, wl_dumpi_take(&file->input, 2));
    if (file->input.at < file->input.end)
        wl_dumpi_take_array(&file->input, 4, tables->mesh_place);
}

static void read_footer(WlDumpiFile *file)
{
    WlDumpiTables *tables = &file->tables;
    tables->has_counts = TRUE;
    gboolean fine = wl_dumpi_take(&file->input, 8) == FOOTER_MAGIC;
    for (guint id = 0; id < WL_DUMPI_COUNTED_CALLS; id++)
        tables->calls[id] = (guint32)wl_dumpi_take(&file->input, 4);
    wl_dumpi_skip(&file->input, 4 * (FOOTER_COUNTS - WL_DUMPI_COUNTED_CALLS));
    for (guint id = 0; id < WL_DUMPI_COUNTED_CALLS; id++)
        tables->unrecorded[id] = (guint32)wl_dumpi_take(&file->input, 4);
    file->input.overrun |= !fine;
}

static gboolean read_tables(WlDumpiFile *file, GError **error)
{
    enter(file, HEADER);
    read_header(file);
    if (!check_section(file, HEADER, "header", error))
        return FALSE;
    if (enter(file, FOOTER))
        read_footer(file);
    if (!check_section(file, FOOTER, "footer", error))
        return FALSE;
    if (enter(file, TYPE_SIZES))
        wl_dumpi_take_array(&file->input, 4, file->tables.type_sizes);
    if (!check_section(file, TYPE_SIZES, "table of datatypes", error))
        return FALSE;
    enter(file, BODY);
    wl_dumpi_skip(&file->input, 8); /* the clocks' biases; only differences of times are used */
    return check_section(file, BODY, "call stream", error);
}

WlDumpiFile *wl_dumpi_file_open(const char *path, GError **error)
{
    g_autoptr(WlDumpiFile) file = g_new0(WlDumpiFile, 1);
    file->path = g_strdup(path);
    file->tables.mesh_place = g_array_new(FALSE, FALSE, sizeof(gint32));
    file->tables.type_sizes = g_array_new(FALSE, FALSE, sizeof(gint32));
    if (!wl_dumpi_input_open(&file->input, path, error))
        return NULL;
    if (!read_index(file, error) || !read_tables(file, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    wl_dumpi_records_init(&file->records, &file->input, file->tables.version);
    return g_steal_pointer(&file);
}

void wl_dumpi_file_free(WlDumpiFile *file)
{
    wl_dumpi_records_clear(&file->records);
    wl_dumpi_input_clear(&file->input);
    g_array_unref(file->tables.mesh_place);
    g_array_unref(file->tables.type_sizes);
    g_free(file->tables.host);
    g_free(file->path);
    g_free(file);
}

const WlDumpiTables *wl_dumpi_file_tables(const WlDumpiFile *file)
{
    return &file->tables;
}

const WlDumpiRecord *wl_dumpi_file_next(WlDumpiFile *file, GError **error)
{
    GError *fault = NULL;
    const WlDumpiRecord *record = wl_dumpi_records_next(&file->records, &fault);
    if (fault) {
        g_propagate_error(error, fault);
        wl_dumpi_file_blame(file, error);
    }
    return record;
}

gboolean wl_dumpi_file_blame(const WlDumpiFile *file, GError **error)
{
    const WlDumpiCall *call = file->records.record.call;
    return wl_blame(error, "%s, record %u (%s%sbyte %" G_GUINT64_FORMAT "): ", file->path,
                    file->records.record.number, call ? call->name : "", call ? " at " : "",
                    file->records.record_start);
}
