#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_at(int descriptor, const uint8_t *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = pwrite(descriptor, bytes + done, length - done, (off_t)(offset + done));
        if (written <= 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool write_preamble(const WlWriter *writer)
{
    uint8_t preamble[WL_RECORDING_PREAMBLE] = WL_RECORDING_MAGIC;
    wl_recording_put_fixed(preamble + WL_RECORDING_VERSION_AT, WL_RECORDING_VERSION, 4);
    wl_recording_put_fixed(preamble + WL_RECORDING_LENGTH_AT, writer->length, 8);
    wl_recording_put_fixed(preamble + WL_RECORDING_COMPLEMENT_AT, ~writer->length, 8);
    return write_at(writer->descriptor, preamble, sizeof preamble, 0);
}

static void begin_frame(WlWriter *writer)
{
    writer->records.length = 0;
    wl_buffer_number(&writer->records, writer->frames++);
    writer->empty_length = writer->records.length;
}

bool wl_writer_open(WlWriter *writer, const char *folder, int rank)
{
    (void)mkdir(folder, 0777);
    (void)snprintf(writer->path, sizeof writer->path,
                   "%s/" WL_RECORDING_FILE_PREFIX "%d" WL_RECORDING_FILE_SUFFIX, folder, rank);
    writer->descriptor = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (writer->descriptor < 0) {
        if (errno != EEXIST || rank == 0)
            (void)fprintf(stderr, "wirelag: not recording: %s: %s; %s\n", writer->path,
                          strerror(errno),
                          errno == EEXIST ? "a trace holds one MPI job, so give each its own"
                                          : "choose a folder that every node can write to");
        return false;
    }
    writer->length = WL_RECORDING_PREAMBLE;
    writer->compressor = ZSTD_createCCtx();
    if (writer->compressor) {
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    }
    begin_frame(writer);
    return true;
}

static bool write_frame(WlWriter *writer)
{
    errno = ENOMEM;
    if (!writer->compressor)
        return false;
    wl_buffer_reserve(&writer->frame, ZSTD_compressBound(writer->records.length));
    size_t length = ZSTD_compress2(writer->compressor, writer->frame.data, writer->frame.capacity,
                                   writer->records.data, writer->records.length);
    if (ZSTD_isError(length) ||
        !write_at(writer->descriptor, writer->frame.data, length, writer->length))
        return false;
    writer->length += length;
    return write_preamble(writer);
}

static void report_failure(const WlWriter *writer)
{
    (void)fprintf(stderr, "wirelag: %s: %s; the trace ends here, and the program goes on\n",
                  writer->path, strerror(errno));
}

void wl_writer_flush(WlWriter *writer)
{
    if (writer->records.length == writer->empty_length)
        return;
    if (writer->descriptor >= 0 && !write_frame(writer)) {
        report_failure(writer);
        (void)close(writer->descriptor);
        writer->descriptor = -1;
    }
    begin_frame(writer);
}

void wl_writer_close(WlWriter *writer)
{
    wl_writer_flush(writer);
    if (writer->descriptor >= 0 && close(writer->descriptor) != 0)
        report_failure(writer);
    writer->descriptor = -1;
}
