/*   magic | body: clock biases, records | header, footer, other tables | magic, their offsets
 *
 * Integers are big-endian. A read past the end of a section gives zeros and sets `overrun`, which
 * is checked once a record or a table. */
#include "workload/dumpi_file.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/source.h"
#include "base/spill.h"

enum { BLOCK = 64 * 1024, MOST_ITEMS = 8 * WL_RANKS_LIMIT, FOOTER_COUNTS = 291 };
enum { HAS_STATUSES = 0x03, HAS_CPU = 0x04, HAS_WALL = 0x08, HAS_THREAD = 0x40, HAS_PAPI = 0x80 };
enum { TYPE_SIZES, FUNCTIONS, LABELS, HEADER, BODY, FOOTER, KEYS, SECTIONS };
enum { TYPE_STRUCT = 40, CART_GET = 105, LONGEST_STEP_BACK_S = 600 };

#define MAGIC G_GUINT64_CONSTANT(0xffaadd44554d5049)
#define FOOTER_MAGIC 0xf007fee7U

struct WlDumpiFile {
    char *path;
    WlSource *source; /* either this */
    WlSpill *spill;   /* or this */
    guint64 size;
    guint64 sections[SECTIONS];
    guint64 index; /* where it starts */
    WlDumpiTables tables;

    guint64 at, end; /* in the section in hand */
    gboolean overrun;
    guint64 buffer_start, buffer_end;
    guint8 *buffer;

    WlDumpiRecord record;
    guint64 record_start;
    GArray *items, *statuses;
    gboolean clock_runs;
    guint16 stored_s; /* the latest time's seconds, as stored */
    gint64 elapsed_s;
};

gboolean wl_dumpi_has_magic(const guint8 *bytes, gsize length)
{
    guint64 magic = GUINT64_TO_BE(MAGIC);
    return length >= sizeof magic && memcmp(bytes, &magic, sizeof magic) == 0;
}

static void load(WlDumpiFile *file)
{
    gsize length = MIN(BLOCK, file->size - file->at);
    file->buffer_start = file->at;
    file->buffer_end = file->at + length;
    if (file->source)
        file->overrun |= pread(file->source->descriptor, file->buffer, length, (off_t)file->at) !=
                         (gssize)length;
    else if (wl_spill_memory(file->spill))
        memcpy(file->buffer, wl_spill_memory(file->spill) + file->at, length);
    else
        wl_spill_read(file->spill, file->at, file->buffer, length);
}

static inline gboolean has_room(WlDumpiFile *file, guint64 bytes)
{
    file->overrun |= bytes > file->end - file->at;
    return !file->overrun;
}

static inline guint64 take(WlDumpiFile *file, guint bytes)
{
    if (has_room(file, bytes) &&
        G_UNLIKELY(file->at < file->buffer_start || file->at + bytes > file->buffer_end))
        load(file);
    if (file->overrun)
        return 0;
    guint64 value = 0;
    for (guint i = 0; i < bytes; i++)
        value = value << 8 | file->buffer[file->at++ - file->buffer_start];
    return value;
}

static inline gint32 take_int(WlDumpiFile *file)
{
    return (gint32)(guint32)take(file, 4);
}

static void skip(WlDumpiFile *file, guint64 bytes)
{
    if (has_room(file, bytes))
        file->at += bytes;
}

/* The length of a list whose items each take at least `width` bytes. A negative one is empty. */
static guint32 take_count(WlDumpiFile *file, guint width)
{
    gint32 count = take_int(file);
    file->overrun |= count > MOST_ITEMS;
    return count > 0 && has_room(file, (guint64)count * width) ? (guint32)count : 0;
}

static void take_array(WlDumpiFile *file, guint width, GArray *items)
{
    guint32 count = take_count(file, width);
    file->overrun |= items->len + count > MOST_ITEMS;
    for (guint32 i = 0; i < count && !file->overrun; i++) {
        gint32 item = (gint32)(guint32)take(file, width);
        g_array_append_val(items, item);
    }
}

static void skip_text(WlDumpiFile *file)
{
    skip(file, take_count(file, 1));
}

static void skip_texts(WlDumpiFile *file, guint32 count)
{
    for (guint32 i = 0; i < count && !file->overrun; i++)
        skip_text(file);
}

static void go_to(WlDumpiFile *file, guint64 start, guint64 end)
{
    file->at = start;
    file->end = end;
}

static gboolean unpack(WlDumpiFile *file, GError **error)
{
    file->spill = wl_spill_new();
    for (gssize got; (got = wl_source_read(file->source, file->buffer, BLOCK, error));) {
        if (got < 0)
            return FALSE;
        wl_spill_append(file->spill, file->buffer, (gsize)got);
    }
    wl_source_free(g_steal_pointer(&file->source));
    file->size = wl_spill_size(file->spill);
    return wl_spill_seal(file->spill, error);
}

/* Older files lack the first one to three offsets. */
static gboolean read_index(WlDumpiFile *file, GError **error)
{
    go_to(file, 0, file->size);
    if (take(file, 8) != MAGIC)
        return wl_refuse(error, "byte 0 is not the start of a DUMPI file; copy the file again");
    for (guint first = 0; first <= HEADER; first++) {
        guint64 length = 8 * (guint64)(SECTIONS - first + 1);
        if (length + 8 > file->size)
            continue;
        file->index = file->size - length;
        go_to(file, file->index, file->size);
        if (take(file, 8) != MAGIC)
            continue;
        gboolean fine = TRUE;
        for (guint i = first; i < SECTIONS; i++)
            fine &= (file->sections[i] = take(file, 8)) <= file->index;
        return (fine && file->sections[HEADER] && file->sections[BODY]) ||
               wl_refuse(error,
                         "the index at byte %" G_GUINT64_FORMAT " is damaged; copy the file again",
                         file->index);
    }
    return wl_refuse(error,
                     "the file is cut short at byte %" G_GUINT64_FORMAT ", before its index; copy "
                     "it again, or record a run that reaches MPI_Finalize",
                     file->size);
}

/* A section ends where the next begins. Returns FALSE if the file does not have it. */
static gboolean enter(WlDumpiFile *file, guint section)
{
    guint64 end = file->index;
    for (guint i = 0; i < SECTIONS; i++)
        if (file->sections[i] > file->sections[section])
            end = MIN(end, file->sections[i]);
    go_to(file, file->sections[section], end);
    return file->sections[section] != 0;
}

static gboolean check_section(const WlDumpiFile *file, guint section, const char *name,
                              GError **error)
{
    return !file->overrun ||
           wl_refuse(error, "the %s at byte %" G_GUINT64_FORMAT " is damaged; copy the file again",
                     name, file->sections[section]);
}

static void read_header(WlDumpiFile *file)
{
    WlDumpiTables *tables = &file->tables;
    tables->version = (guint32)take(file, 3);
    tables->started_s = (gint64)take(file, 8);
    gsize length = take(file, 2);
    tables->host = g_malloc0(length + 1);
    for (gsize i = 0; i < length; i++)
        tables->host[i] = (char)take(file, 1);
    skip(file, take(file, 2));
    if (file->at < file->end)
        take_array(file, 4, tables->mesh_place);
}

static void read_footer(WlDumpiFile *file)
{
    WlDumpiTables *tables = &file->tables;
    tables->has_counts = TRUE;
    gboolean fine = take(file, 8) == FOOTER_MAGIC;
    for (guint id = 0; id < WL_DUMPI_COUNTED_CALLS; id++)
        tables->calls[id] = (guint32)take(file, 4);
    skip(file, 4 * (FOOTER_COUNTS - WL_DUMPI_COUNTED_CALLS));
    for (guint id = 0; id < WL_DUMPI_COUNTED_CALLS; id++)
        tables->unrecorded[id] = (guint32)take(file, 4);
    file->overrun |= !fine;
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
        take_array(file, 4, file->tables.type_sizes);
    if (!check_section(file, TYPE_SIZES, "table of datatypes", error))
        return FALSE;
    enter(file, BODY);
    skip(file, 8); /* the clocks' biases; only differences of times are used */
    return check_section(file, BODY, "call stream", error);
}

WlDumpiFile *wl_dumpi_file_open(const char *path, GError **error)
{
    g_autoptr(WlDumpiFile) file = g_new0(WlDumpiFile, 1);
    file->path = g_strdup(path);
    file->buffer = g_malloc(BLOCK);
    file->items = g_array_sized_new(FALSE, FALSE, sizeof(gint32), 16);
    file->statuses = g_array_new(FALSE, FALSE, sizeof(WlDumpiStatus));
    file->tables.mesh_place = g_array_new(FALSE, FALSE, sizeof(gint32));
    file->tables.type_sizes = g_array_new(FALSE, FALSE, sizeof(gint32));
    file->source = wl_source_open(path, error);
    if (!file->source)
        return NULL;
    file->size = file->source->size;
    if ((file->source->decoder && !unpack(file, error)) || !read_index(file, error) ||
        !read_tables(file, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void wl_dumpi_file_free(WlDumpiFile *file)
{
    if (file->source)
        wl_source_free(file->source);
    if (file->spill)
        wl_spill_free(file->spill);
    g_array_unref(file->items);
    g_array_unref(file->statuses);
    g_array_unref(file->tables.mesh_place);
    g_array_unref(file->tables.type_sizes);
    g_free(file->tables.host);
    g_free(file->buffer);
    g_free(file->path);
    g_free(file);
}

const WlDumpiTables *wl_dumpi_file_tables(const WlDumpiFile *file)
{
    return &file->tables;
}

/* Seconds are stored in 16 bits, so they are counted on from the time before. */
static gboolean take_time(WlDumpiFile *file, WlTime *time)
{
    guint16 seconds = (guint16)take(file, 2);
    guint64 nanoseconds = take(file, 4);
    gint64 step = file->clock_runs ? (guint16)(seconds - file->stored_s) : 0;
    file->elapsed_s += step > G_MAXUINT16 - LONGEST_STEP_BACK_S ? step - G_MAXUINT16 - 1 : step;
    file->stored_s = seconds;
    file->clock_runs = TRUE;
    if (nanoseconds > WL_SECOND / WL_NANOSECOND || file->elapsed_s < -LONGEST_STEP_BACK_S ||
        file->elapsed_s >= WL_TIME_LIMIT / WL_SECOND)
        return FALSE;
    *time = file->elapsed_s * WL_SECOND + (WlTime)nanoseconds * WL_NANOSECOND;
    return TRUE;
}

static gboolean take_times(WlDumpiFile *file, guint mask)
{
    WlDumpiRecord *record = &file->record;
    record->clock = mask & HAS_WALL  ? WL_DUMPI_WALL_CLOCK
                    : mask & HAS_CPU ? WL_DUMPI_CPU_CLOCK
                                     : WL_DUMPI_NO_CLOCK;
    if ((mask & HAS_CPU) && (mask & HAS_WALL))
        skip(file, 12);
    record->start = record->stop;
    return record->clock == WL_DUMPI_NO_CLOCK ||
           (take_time(file, &record->start) && take_time(file, &record->stop));
}

static void take_statuses(WlDumpiFile *file)
{
    for (guint32 left = take_count(file, 10); left && !file->overrun; left--) {
        WlDumpiStatus status;
        status.bytes = take_int(file);
        status.source = take_int(file);
        status.cancelled = take(file, 1) != 0;
        skip(file, 1);
        status.tag = file->tables.version >= 0x000603 ? take_int(file) : -1;
        g_array_append_val(file->statuses, status);
    }
}

static void take_list(WlDumpiFile *file, char letter)
{
    guint32 count = take_count(file, 4);
    if (letter == 'A' && file->tables.version < 0x000602)
        skip(file, 4);
    for (guint32 i = 0; i < count && !file->overrun; i++) {
        if (letter == 'R')
            take_array(file, 4, file->items);
        else
            skip_texts(file, letter == 'U' ? take_count(file, 4) : 1);
    }
}

static gint64 take_argument(WlDumpiFile *file, char letter, guint mask)
{
    switch (letter) {
    case 'b':
        return (gint64)take(file, 1);
    case 'h':
        return (gint64)take(file, 2);
    case 'i':
    case 'r':
    case 'o':
        return take_int(file);
    case 'l':
        return (gint64)take(file, 8);
    case 'B':
    case 'H':
    case 'I':
        take_array(file, letter == 'B' ? 1 : letter == 'H' ? 2 : 4, file->items);
        break;
    case 't':
        skip_text(file);
        break;
    case 's':
        if (mask & HAS_STATUSES)
            take_statuses(file);
        break;
    default:
        take_list(file, letter);
    }
    return 0;
}

static const char *layout_of(const WlDumpiFile *file)
{
    if (file->record.id == CART_GET && file->tables.version < 0x000608)
        return "ihiIIi";
    if (file->record.id == TYPE_STRUCT && file->tables.version < 0x000609)
        return "iIiHh";
    return file->record.call->layout;
}

static void take_arguments(WlDumpiFile *file, guint mask)
{
    WlDumpiRecord *record = &file->record;
    g_array_set_size(file->items, 0);
    g_array_set_size(file->statuses, 0);
    gint64 caller = 0;
    gint64 root = 0;
    guint count = 0;
    for (const char *letter = layout_of(file); *letter; letter++) {
        gboolean is_stored = *letter != '@' || caller == root;
        letter += *letter == '@';
        guint before = file->items->len;
        gint64 value = is_stored ? take_argument(file, *letter, mask) : 0;
        record->arguments[count++] = (WlDumpiArgument){value, NULL, file->items->len - before};
        caller = *letter == 'r' ? value : caller;
        root = *letter == 'o' ? value : root;
    }
    const gint32 *items = (const gint32 *)(void *)file->items->data;
    for (guint i = 0; i < count; items += record->arguments[i++].count)
        record->arguments[i].items = items;
    record->argument_count = count;
    record->statuses = (const WlDumpiStatus *)(void *)file->statuses->data;
    record->status_count = file->statuses->len;
}

static gboolean take_record(WlDumpiFile *file, GError **error)
{
    WlDumpiRecord *record = &file->record;
    if (!record->call)
        return wl_refuse(error, "no call has the id %u, so the file is damaged; copy it again",
                         record->id);
    guint mask = (guint)take(file, 1);
    record->thread = mask & HAS_THREAD ? (guint)take(file, 2) : 0;
    gboolean has_valid_times = take_times(file, mask);
    if (mask & HAS_PAPI)
        skip(file, 16 * take(file, 1));
    take_arguments(file, mask);
    if (file->overrun)
        return wl_refuse(error, "the record runs past the end of the call stream, so the file is "
                                "damaged; copy it again");
    return has_valid_times ||
           wl_refuse(error, "the time is impossible, so the file is damaged; copy it again");
}

const WlDumpiRecord *wl_dumpi_file_next(WlDumpiFile *file, GError **error)
{
    WlDumpiRecord *record = &file->record;
    if (file->at == file->end)
        return NULL;
    file->record_start = file->at;
    record->number++;
    record->id = (guint)take(file, 2);
    record->call = wl_dumpi_call(record->id);
    if (record->id == WL_DUMPI_END_OF_STREAM)
        return NULL;
    if (take_record(file, error))
        return record;
    wl_dumpi_file_blame(file, error);
    return NULL;
}

gboolean wl_dumpi_file_blame(const WlDumpiFile *file, GError **error)
{
    const WlDumpiCall *call = file->record.call;
    return wl_blame(error, "%s, record %u (%s%sbyte %" G_GUINT64_FORMAT "): ", file->path,
                    file->record.number, call ? call->name : "", call ? " at " : "",
                    file->record_start);
}
