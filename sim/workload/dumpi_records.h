/* Decodes the call stream of a DUMPI file, by the layouts of dumpi_calls.h. */
#pragma once
#include "base/units.h"
#include "workload/dumpi_calls.h"
#include "workload/dumpi_input.h"

enum { WL_DUMPI_MOST_ARGUMENTS = 12 };

typedef struct {
    gint64 value;        /* of an integer; 0 if it is not stored */
    const gint32 *items; /* of an array; a list of arrays is flattened */
    guint32 count;
} WlDumpiArgument;

typedef struct {
    gint32 bytes, source, tag;
    gboolean cancelled;
} WlDumpiStatus;

typedef enum { WL_DUMPI_NO_CLOCK, WL_DUMPI_CPU_CLOCK, WL_DUMPI_WALL_CLOCK } WlDumpiClock;

typedef struct {
    guint id;
    const WlDumpiCall *call;
    guint32 number; /* from 1 */
    guint thread;
    WlDumpiClock clock;
    WlTime start, stop; /* from the second in which the file's first record starts */
    WlDumpiArgument arguments[WL_DUMPI_MOST_ARGUMENTS];
    guint argument_count;
    const WlDumpiStatus *statuses;
    guint32 status_count;
} WlDumpiRecord;

/* A zeroed one may be cleared. */
typedef struct {
    WlDumpiInput *input;
    guint32 version;
    WlDumpiRecord record;
    guint64 record_start; /* its first byte */
    GArray *items, *statuses;
    gboolean clock_runs;
    guint16 stored_s; /* the latest time's seconds, as stored */
    gint64 elapsed_s;
} WlDumpiRecords;

/* Borrows the input, whose section in hand is the records. */
void wl_dumpi_records_init(WlDumpiRecords *records, WlDumpiInput *input, guint32 version);
void wl_dumpi_records_clear(WlDumpiRecords *records);

/* The next record, which lasts until the next call. NULL at the end, and on an error. */
const WlDumpiRecord *wl_dumpi_records_next(WlDumpiRecords *records, GError **error);
