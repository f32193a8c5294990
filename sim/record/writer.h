/* One rank's file. Each flush adds a zstd frame and then updates the length in the preamble, so
 * the file is valid whenever the process is killed. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <zstd.h>

#include "record/buffer.h"

typedef struct {
    WlBuffer records; /* for the next frame */
    WlBuffer frame;
    ZSTD_CCtx *compressor;
    uint64_t frames, length;
    size_t empty_length; /* of `records`, when it holds only the frame's number */
    int descriptor;      /* -1 once closed, or once a write has failed */
    char path[PATH_MAX];
} WlWriter;

/* Never replaces a file. These say on standard error why they fail. */
bool wl_writer_open(WlWriter *writer, const char *folder, int rank);
void wl_writer_flush(WlWriter *writer);
void wl_writer_close(WlWriter *writer);
