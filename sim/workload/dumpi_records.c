#include "workload/dumpi_records.h"

#include "base/error.h"

enum { HAS_STATUSES = 0x03, HAS_CPU = 0x04, HAS_WALL = 0x08, HAS_THREAD = 0x40, HAS_PAPI = 0x80 };
enum { TYPE_STRUCT = 40, CART_GET = 105, LONGEST_STEP_BACK_S = 600 };

void wl_dumpi_records_init(WlDumpiRecords *records, WlDumpiInput *input, guint32 version)
{
    *records = (WlDumpiRecords){.input = input,
                                .version = version,
                                .items = g_array_sized_new(FALSE, FALSE, sizeof(gint32), 16),
                                .statuses = g_array_new(FALSE, FALSE, sizeof(WlDumpiStatus))};
}

void wl_dumpi_records_clear(WlDumpiRecords *records)
{
    g_clear_pointer(&records->items, g_array_unref);
    g_clear_pointer(&records->statuses, g_array_unref);
}

static void skip_texts(WlDumpiRecords *records, guint32 count)
{
    for (guint32 i = 0; i < count && !records->input->overrun; i++)
        wl_dumpi_skip(records->input, wl_dumpi_take_count(records->input, 1));
}

/* Seconds are stored in 16 bits, so they are counted on from the time before. */
static gboolean take_time(WlDumpiRecords *records, WlTime *time)
{
    guint16 seconds = (guint16)wl_dumpi_take(records->input, 2);
    guint64 nanoseconds = wl_dumpi_take(records->input, 4);
    gint64 step = records->clock_runs ? (guint16)(seconds - records->stored_s) : 0;
    records->elapsed_s += step > G_MAXUINT16 - LONGEST_STEP_BACK_S ? step - G_MAXUINT16 - 1 : step;
    records->stored_s = seconds;
    records->clock_runs = TRUE;
    if (nanoseconds > WL_SECOND / WL_NANOSECOND || records->elapsed_s < -LONGEST_STEP_BACK_S ||
        records->elapsed_s >= WL_TIME_LIMIT / WL_SECOND)
        return FALSE;
    *time = records->elapsed_s * WL_SECOND + (WlTime)nanoseconds * WL_NANOSECOND;
    return TRUE;
}

static gboolean take_times(WlDumpiRecords *records, guint mask)
{
    WlDumpiRecord *record = &records->record;
    record->clock = mask & HAS_WALL  ? WL_DUMPI_WALL_CLOCK
                    : mask & HAS_CPU ? WL_DUMPI_CPU_CLOCK
                                     : WL_DUMPI_NO_CLOCK;
    if ((mask & HAS_CPU) && (mask & HAS_WALL))
        wl_dumpi_skip(records->input, 12);
    record->start = record->stop;
    return record->clock == WL_DUMPI_NO_CLOCK ||
           (take_time(records, &record->start) && take_time(records, &record->stop));
}

static void take_statuses(WlDumpiRecords *records)
{
    for (guint32 left = wl_dumpi_take_count(records->input, 10); left && !records->input->overrun;
         left--) {
        WlDumpiStatus status;
        status.bytes = wl_dumpi_take_int(records->input);
        status.source = wl_dumpi_take_int(records->input);
        status.cancelled = wl_dumpi_take(records->input, 1) != 0;
        wl_dumpi_skip(records->input, 1);
        status.tag = records->version >= 0x000603 ? wl_dumpi_take_int(records->input) : -1;
        g_array_append_val(records->statuses, status);
    }
}

static void take_list(WlDumpiRecords *records, char letter)
{
    guint32 count = wl_dumpi_take_count(records->input, 4);
    if (letter == 'A' && records->version < 0x000602)
        wl_dumpi_skip(records->input, 4);
    for (guint32 i = 0; i < count && !records->input->overrun; i++) {
        if (letter == 'R')
            wl_dumpi_take_array(records->input, 4, records->items);
        else
            skip_texts(records, letter == 'U' ? wl_dumpi_take_count(records->input, 4) : 1);
    }
}

static gint64 take_argument(WlDumpiRecords *records, char letter, guint mask)
{
    switch (letter) {
    case 'b':
        return (gint64)wl_dumpi_take(records->input, 1);
    case 'h':
        return (gint64)wl_dumpi_take(records->input, 2);
    case 'i':
    case 'r':
    case 'o':
        return wl_dumpi_take_int(records->input);
    case 'l':
        return (gint64)wl_dumpi_take(records->input, 8);
    case 'B':
    case 'H':
    case 'I':
        wl_dumpi_take_array(records->input,
                            letter == 'B'   ? 1
                            : letter == 'H' ? 2
                                            : 4,
                            records->items);
        break;
    case 't':
        skip_texts(records, 1);
        break;
    case 's':
        if (mask & HAS_STATUSES)
            take_statuses(records);
        break;
    default:
        take_list(records, letter);
    }
    return 0;
}

static const char *layout_of(const WlDumpiRecords *records)
{
    if (records->record.id == CART_GET && records->version < 0x000608)
        return "ihiIIi";
    if (records->record.id == TYPE_STRUCT && records->version < 0x000609)
        return "iIiHh";
    return records->record.call->layout;
}

static void take_arguments(WlDumpiRecords *records, guint mask)
{
    WlDumpiRecord *record = &records->record;
    g_array_set_size(records->items, 0);
    g_array_set_size(records->statuses, 0);
    gint64 caller = 0;
    gint64 root = 0;
    guint count = 0;
    for (const char *letter = layout_of(records); *letter; letter++) {
        gboolean is_stored = *letter != '@' || caller == root;
        letter += *letter == '@';
        guint before = records->items->len;
        gint64 value = is_stored ? take_argument(records, *letter, mask) : 0;
        record->arguments[count++] = (WlDumpiArgument){value, NULL, records->items->len - before};
        caller = *letter == 'r' ? value : caller;
        root = *letter == 'o' ? value : root;
    }
    const gint32 *items = (const gint32 *)(void *)records->items->data;
    for (guint i = 0; i < count; items += record->arguments[i++].count)
        record->arguments[i].items = items;
    record->argument_count = count;
    record->statuses = (const WlDumpiStatus *)(void *)records->statuses->data;
    record->status_count = records->statuses->len;
}

static gboolean take_record(WlDumpiRecords *records, GError **error)
{
    WlDumpiRecord *record = &records->record;
    if (!record->call)
        return wl_refuse(error, "no call has the id %u, so the file is damaged; copy it again",
                         record->id);
    guint mask = (guint)wl_dumpi_take(records->input, 1);
    record->thread = mask & HAS_THREAD ? (guint)wl_dumpi_take(records->input, 2) : 0;
    gboolean has_valid_times = take_times(records, mask);
    if (mask & HAS_PAPI)
        wl_dumpi_skip(records->input, 16 * wl_dumpi_take(records->input, 1));
    take_arguments(records, mask);
    if (records->input->overrun)
        return wl_refuse(error, "the record runs past the end of the call stream, so the file is "
                                "damaged; copy it again");
    return has_valid_times ||
           wl_refuse(error, "the time is impossible, so the file is damaged; copy it again");
}

const WlDumpiRecord *wl_dumpi_records_next(WlDumpiRecords *records, GError **error)
{
    WlDumpiRecord *record = &records->record;
    if (records->input->at == records->input->end)
        return NULL;
    records->record_start = records->input->at;
    record->number++;
    record->id = (guint)wl_dumpi_take(records->input, 2);
    record->call = wl_dumpi_call(record->id);
    return record->id != WL_DUMPI_END_OF_STREAM && take_record(records, error) ? record : NULL;
}
