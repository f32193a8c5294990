/* Decodes one rank's binary DUMPI file: its tables, and then its records one by one. */
#pragma once
#include "workload/dumpi_records.h"

typedef struct {
    guint32 version; /* 0x010203 for 1.2.3 */
    gint64 started_s;
    char *host;
    GArray *mesh_place; /* gint32: the node's coordinates, on machines that have them */
    GArray *type_sizes; /* gint32, by datatype; empty in old files */
    gboolean has_counts;
    guint32 calls[WL_DUMPI_COUNTED_CALLS];
    guint32 unrecorded[WL_DUMPI_COUNTED_CALLS];
} WlDumpiTables;

typedef struct WlDumpiFile WlDumpiFile;

gboolean wl_dumpi_has_magic(const guint8 *bytes, gsize length);

/* The tables follow the records, so a compressed file is first unpacked into a spill. */
WlDumpiFile *wl_dumpi_file_open(const char *path, GError **error);
void wl_dumpi_file_free(WlDumpiFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlDumpiFile, wl_dumpi_file_free)

const WlDumpiTables *wl_dumpi_file_tables(const WlDumpiFile *file);

/* The next record, which lasts until the next call. NULL at the end, and on an error. */
const WlDumpiRecord *wl_dumpi_file_next(WlDumpiFile *file, GError **error);

/* Puts the path and the latest record's place before an error that is set. Returns FALSE. */
gboolean wl_dumpi_file_blame(const WlDumpiFile *file, GError **error);
