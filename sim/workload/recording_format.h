/* The constants of wirelag's own trace format, which docs/recording-format.md describes. The
 * recorder includes this, so it needs nothing but the C library. */
#pragma once
#include <stdint.h>

#define WL_RECORDING_VERSION 1
#define WL_RECORDING_FILE_PREFIX "rank-"
#define WL_RECORDING_FILE_SUFFIX ".wlr"

/* What tells the recorder where to write, and which run this is. */
#define WL_RECORDING_FOLDER_VARIABLE "WIRELAG_RECORD"
#define WL_RECORDING_RUN_VARIABLE "WIRELAG_RECORD_RUN"

/* A file starts with a frame that zstd skips: these 16 bytes, and then three numbers. */
#define WL_RECORDING_MAGIC "\x50\x2a\x4d\x18\x1c\0\0\0wirelag"
enum {
    WL_RECORDING_VERSION_AT = 16,    /* 4 bytes */
    WL_RECORDING_LENGTH_AT = 20,     /* 8 bytes: the file's length, up to its last whole frame */
    WL_RECORDING_COMPLEMENT_AT = 28, /* 8 bytes: the same with every bit flipped */
    WL_RECORDING_PREAMBLE = 36,
    WL_RECORDING_LARGEST_FRAME = 1 << 26, /* decompressed */
    WL_RECORDING_WORLD = 1,               /* the id of MPI_COMM_WORLD */
    WL_RECORDING_TIGHT_NS = 1000,         /* a shorter gap between two polls holds no work */
};

typedef enum {
    WL_RECORD_HEAD = 1,
    WL_RECORD_TEXT,
    WL_RECORD_NAME,
    WL_RECORD_CALL,
    WL_RECORD_POLLS,
    WL_RECORD_END,
    /* The rest say what the last call did. */
    WL_RECORD_COMMUNICATOR,
    WL_RECORD_SEND,
    WL_RECORD_RECEIVE,
    WL_RECORD_PROBE,
    WL_RECORD_COLLECTIVE,
    WL_RECORD_NEIGHBOURS,
    WL_RECORD_PUT,
    WL_RECORD_GET,
    WL_RECORD_EPOCH,
    WL_RECORD_DONE,
    WL_RECORD_CANCELLED,
    WL_RECORD_FREED,
    WL_RECORD_SKIPPED,
    WL_RECORD_KINDS,
} WlRecordKind;

typedef enum { WL_TEXT_HOST, WL_TEXT_CPU, WL_TEXT_LIBRARY } WlRecordedText;

enum { WL_CALL_POLLED = 1 << 0, WL_CALL_OVERLAPS = 1 << 1 };

enum {
    WL_RECORDED_SYNCHRONOUS = 1 << 0,
    WL_RECORDED_BUFFERED = 1 << 1,
    WL_RECORDED_IMPLIED = 1 << 2,
    WL_RECORDED_ACCUMULATES = 1 << 3,
    WL_RECORDED_DEVICE = 1 << 4,
    WL_RECORDED_NO_CHECK = 1 << 5,
};

typedef enum {
    WL_RECORDED_BARRIER,
    WL_RECORDED_BCAST,
    WL_RECORDED_REDUCE,
    WL_RECORDED_ALLREDUCE,
    WL_RECORDED_GATHER,
    WL_RECORDED_GATHERV,
    WL_RECORDED_SCATTER,
    WL_RECORDED_SCATTERV,
    WL_RECORDED_ALLGATHER,
    WL_RECORDED_ALLGATHERV,
    WL_RECORDED_ALLTOALL,
    WL_RECORDED_ALLTOALLV,
    WL_RECORDED_REDUCE_SCATTER,
    WL_RECORDED_SCAN,
    WL_RECORDED_EXSCAN,
    WL_RECORDED_COLLECTIVES,
} WlRecordedCollective;

typedef enum {
    WL_EPOCH_FENCE,
    WL_EPOCH_LOCK,
    WL_EPOCH_FLUSH,
    WL_EPOCH_FLUSH_LOCAL,
    WL_EPOCH_POST,
    WL_EPOCH_START,
    WL_EPOCH_COMPLETE,
    WL_EPOCH_WAIT,
} WlEpochStep;

static inline void wl_recording_put_fixed(uint8_t *at, uint64_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t wl_recording_fixed(const uint8_t *at, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t)at[i] << 8 * i;
    return value;
}
