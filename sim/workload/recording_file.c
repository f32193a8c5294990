#include "workload/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/error.h"

enum { READ_BYTES = 1 << 16 };

struct WlRecordingFile {
    char *path;
    int descriptor;
    guint64 length, offset; /* of what counts; of the next byte to read */
    guint64 frames;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer input;
    ZSTD_outBuffer frame;
    gsize at; /* in the frame */
    GArray *fields;
    WlRecord record;
    guint8 compressed[READ_BYTES];
};

static const guint8 FEWEST_FIELDS[WL_RECORD_KINDS] = {
    [WL_RECORD_HEAD] = 4,         [WL_RECORD_TEXT] = 1,       [WL_RECORD_NAME] = 2,
    [WL_RECORD_CALL] = 5,         [WL_RECORD_POLLS] = 9,      [WL_RECORD_END] = 2,
    [WL_RECORD_COMMUNICATOR] = 6, [WL_RECORD_SEND] = 6,       [WL_RECORD_RECEIVE] = 6,
    [WL_RECORD_PROBE] = 6,        [WL_RECORD_COLLECTIVE] = 6, [WL_RECORD_NEIGHBOURS] = 4,
    [WL_RECORD_PUT] = 6,          [WL_RECORD_GET] = 6,        [WL_RECORD_EPOCH] = 4,
    [WL_RECORD_DONE] = 1,         [WL_RECORD_CANCELLED] = 1,  [WL_RECORD_FREED] = 1,
};

gboolean wl_recording_has_magic(const guint8 *bytes, gsize length)
{
    return length >= WL_RECORDING_VERSION_AT &&
           memcmp(bytes, WL_RECORDING_MAGIC, WL_RECORDING_VERSION_AT) == 0;
}

gint64 wl_recording_rank_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!g_str_has_prefix(name, WL_RECORDING_FILE_PREFIX))
        return -1;
    const char *digits = name + strlen(WL_RECORDING_FILE_PREFIX);
    gsize length = strspn(digits, "0123456789");
    return length && length < 10 && strcmp(digits + length, WL_RECORDING_FILE_SUFFIX) == 0
               ? g_ascii_strtoll(digits, NULL, 10)
               : -1;
}

static gboolean refuse_byte(const WlRecordingFile *file, guint64 offset, const char *fault,
                            GError **error)
{
    return wl_refuse(error, "%s, byte %" G_GUINT64_FORMAT ": %s; copy or record the trace again",
                     file->path, offset, fault);
}

static gboolean read_preamble(WlRecordingFile *file, guint64 size, GError **error)
{
    guint8 bytes[WL_RECORDING_PREAMBLE];
    if (pread(file->descriptor, bytes, sizeof bytes, 0) != sizeof bytes)
        return refuse_byte(file, size, "the file is truncated within its preamble", error);
    if (!wl_recording_has_magic(bytes, sizeof bytes))
        return refuse_byte(file, 0, "this is not the start of a wirelag recording", error);
    guint64 version = wl_recording_fixed(bytes + WL_RECORDING_VERSION_AT, 4);
    if (version != WL_RECORDING_VERSION)
        return wl_refuse(error,
                         "%s, byte %d: the format's version is %" G_GUINT64_FORMAT
                         ", and this wirelag reads version %d; use the wirelag that recorded it",
                         file->path, WL_RECORDING_VERSION_AT, version, WL_RECORDING_VERSION);
    file->length = wl_recording_fixed(bytes + WL_RECORDING_LENGTH_AT, 8);
    if (file->length != ~wl_recording_fixed(bytes + WL_RECORDING_COMPLEMENT_AT, 8) ||
        file->length < WL_RECORDING_PREAMBLE)
        return refuse_byte(file, WL_RECORDING_LENGTH_AT, "the file's length is damaged", error);
    g_autofree char *fault = g_strdup_printf(
        "the file is truncated, as %" G_GUINT64_FORMAT " bytes were written", file->length);
    return size >= file->length || refuse_byte(file, size, fault, error);
}

WlRecordingFile *wl_recording_file_open(const char *path, GError **error)
{
    g_autoptr(WlRecordingFile) file = g_new0(WlRecordingFile, 1);
    file->path = g_strdup(path);
    file->fields = g_array_new(FALSE, FALSE, sizeof(guint64));
    file->decompressor = ZSTD_createDCtx();
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: %s; a trace needs the file of every rank, so copy the whole folder, or "
                     "record to one that all nodes share",
                     path, status.st_mode ? "not a regular file" : g_strerror(errno));
        return NULL;
    }
    if (!read_preamble(file, (guint64)status.st_size, error))
        return NULL;
    wl_recording_file_rewind(file);
    return g_steal_pointer(&file);
}

void wl_recording_file_free(WlRecordingFile *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    ZSTD_freeDCtx(file->decompressor);
    g_array_unref(file->fields);
    g_free(file->frame.dst);
    g_free(file->path);
    g_free(file);
}

void wl_recording_file_rewind(WlRecordingFile *file)
{
    ZSTD_DCtx_reset(file->decompressor, ZSTD_reset_session_only);
    file->offset = WL_RECORDING_PREAMBLE;
    file->input = (ZSTD_inBuffer){file->compressed, 0, 0};
    file->frames = file->frame.pos = file->at = file->record.number = 0;
}

static inline gboolean take_numbers(WlRecordingFile *file, guint64 *values, guint64 count)
{
    const guint8 *bytes = file->frame.dst;
    gsize at = file->at;
    gsize end = file->frame.pos;
    for (guint64 i = 0; i < count; i++) {
        if (at == end)
            return FALSE;
        guint64 byte = bytes[at++];
        guint64 value = byte & 0x7f;
        for (int shift = 7; byte & 0x80; shift += 7) {
            if (shift >= 64 || at == end)
                return FALSE;
            byte = bytes[at++];
            value |= (byte & 0x7f) << shift;
        }
        values[i] = value;
    }
    file->at = at;
    return TRUE;
}

static guint64 position(const WlRecordingFile *file)
{
    return file->offset - (file->input.size - file->input.pos);
}

/* Returns NULL, or what is wrong. */
static const char *decompress_frame(WlRecordingFile *file)
{
    ZSTD_outBuffer *frame = &file->frame;
    frame->pos = file->at = 0;
    for (gsize wanted = 1; wanted;) {
        if (frame->pos == frame->size) {
            if (frame->size >= WL_RECORDING_LARGEST_FRAME)
                return "a frame is larger than the format allows";
            frame->size = MAX(READ_BYTES, 2 * frame->size);
            frame->dst = g_realloc(frame->dst, frame->size);
        }
        if (file->input.pos == file->input.size) {
            gssize got = pread(file->descriptor, file->compressed,
                               MIN(READ_BYTES, file->length - file->offset), (off_t)file->offset);
            if (got < 0)
                return g_strerror(errno);
            file->offset += (guint64)got;
            file->input = (ZSTD_inBuffer){file->compressed, (gsize)got, 0};
        }
        gsize before = frame->pos;
        wanted = ZSTD_decompressStream(file->decompressor, frame, &file->input);
        if (ZSTD_isError(wanted))
            return ZSTD_getErrorName(wanted);
        if (wanted && !file->input.size && frame->pos == before)
            return "it runs past the end of the file";
    }
    return NULL;
}

static gboolean read_frame(WlRecordingFile *file, GError **error)
{
    guint64 start = position(file);
    if (start == file->length)
        return FALSE;
    const char *cause = decompress_frame(file);
    guint64 number = 0;
    if (!cause && (!take_numbers(file, &number, 1) || number != file->frames++))
        cause = "it is out of order";
    if (!cause)
        return TRUE;
    g_autofree char *fault = g_strdup_printf("the frame that starts here is damaged (%s)", cause);
    return refuse_byte(file, start, fault, error);
}

static gboolean parse_record(WlRecordingFile *file, GError **error)
{
    guint64 kind = 0;
    guint64 count = 0;
    if (!take_numbers(file, &kind, 1) || kind == 0 || kind >= WL_RECORD_KINDS)
        return wl_refuse_record(error, "the record is of no known kind");
    if (!take_numbers(file, &count, 1) || count < FEWEST_FIELDS[kind] ||
        count > file->frame.pos - file->at)
        return wl_refuse_record(error, "the record has the wrong number of fields");
    if (count > file->fields->len)
        g_array_set_size(file->fields, (guint)count);
    guint64 *fields = (guint64 *)(void *)file->fields->data;
    if (!take_numbers(file, fields, count))
        return wl_refuse_record(error, "the record runs past the end of its frame");
    file->record = (WlRecord){(WlRecordKind)kind, file->record.number, (guint32)count, fields};
    return TRUE;
}

const WlRecord *wl_recording_file_next(WlRecordingFile *file, GError **error)
{
    while (file->at == file->frame.pos)
        if (!read_frame(file, error))
            return NULL;
    file->record.number++;
    if (parse_record(file, error))
        return &file->record;
    wl_recording_file_blame(file, error);
    return NULL;
}

gboolean wl_recording_file_blame(const WlRecordingFile *file, GError **error)
{
    return wl_blame(error, "%s, record %u: ", file->path, file->record.number);
}
