/* The records of one rank's file, a frame at a time. No record is given out before its frame's
 * checksum has been verified. */
#pragma once
#include <glib.h>

#include "workload/recording_format.h"

typedef struct WlRecordingFile WlRecordingFile;

typedef struct {
    WlRecordKind kind;
    guint32 number; /* in the file, from 1 */
    guint32 count;  /* at least as many as its kind needs */
    const guint64 *fields;
} WlRecord;

/* The first fields of the records from WL_RECORD_SEND to WL_RECORD_EPOCH. */
enum { WL_FIELD_COMMUNICATOR, WL_FIELD_REQUEST, WL_FIELD_FLAGS, WL_FIELD_OWN };

/* Those that follow in a send, receive, probe, put or get. */
enum { WL_FIELD_PEER = WL_FIELD_OWN, WL_FIELD_TAG, WL_FIELD_BYTES };

/* Refuses a record, and yields FALSE. */
#define wl_refuse_record(error, fault)                                                             \
    wl_refuse(error, "%s; the trace is damaged, so copy or record it again", fault)

gboolean wl_recording_has_magic(const guint8 *bytes, gsize length);

/* The rank in a name such as "rank-12.wlr", or -1. */
gint64 wl_recording_rank_of(const char *path);

WlRecordingFile *wl_recording_file_open(const char *path, GError **error);
void wl_recording_file_free(WlRecordingFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlRecordingFile, wl_recording_file_free)

void wl_recording_file_rewind(WlRecordingFile *file);

/* The next record, which lasts until the next call. NULL at the end, and on an error. */
const WlRecord *wl_recording_file_next(WlRecordingFile *file, GError **error);

/* Puts "path, record N: " before an error that is set, and returns FALSE. */
gboolean wl_recording_file_blame(const WlRecordingFile *file, GError **error);
