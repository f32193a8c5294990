#include "study/result_record.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"

enum { BLOCK = 32 };

typedef enum {
    END,
    NAME,     /* const char *, which is never freed; or any text in an array's element */
    WARNINGS, /* from wl_warnings_new() */
    ARRAY,    /* GArray */
} Kind;

typedef struct Pointer Pointer;
struct Pointer {
    Kind kind;
    gsize offset;
    const Pointer *inner; /* of an array whose elements hold text */
    gsize size;           /* of those elements */
};

static const Pointer IN_USE[] = {
    {NAME, offsetof(WlUse, subject), NULL, 0},
    {NAME, offsetof(WlUse, name), NULL, 0},
    {NAME, offsetof(WlUse, detail), NULL, 0},
    {NAME, offsetof(WlUse, rule), NULL, 0},
    {NAME, offsetof(WlUse, origin), NULL, 0},
    {NAME, offsetof(WlUse, stand_in), NULL, 0},
    {END, 0, NULL, 0},
};

static const Pointer IN_LINK[] = {{NAME, offsetof(WlLinkUse, name), NULL, 0}, {END, 0, NULL, 0}};

G_STATIC_ASSERT(WL_MOST_FIGURES == 4);

/* Every pointer in a WlResult. */
static const Pointer IN_RESULT[] = {
    {WARNINGS, offsetof(WlResult, warnings), NULL, 0},
    {ARRAY, offsetof(WlResult, uses), IN_USE, sizeof(WlUse)},
    {ARRAY, offsetof(WlResult, rank_finish), NULL, 0},
    {ARRAY, offsetof(WlResult, pairs), NULL, 0},
    {NAME, offsetof(WlResult, benchmark.suite), NULL, 0},
    {NAME, offsetof(WlResult, benchmark.figures[0].name), NULL, 0},
    {NAME, offsetof(WlResult, benchmark.figures[1].name), NULL, 0},
    {NAME, offsetof(WlResult, benchmark.figures[2].name), NULL, 0},
    {NAME, offsetof(WlResult, benchmark.figures[3].name), NULL, 0},
    {ARRAY, offsetof(WlResult, fabric.tiers), NULL, 0},
    {ARRAY, offsetof(WlResult, fabric.links), NULL, 0},
    {ARRAY, offsetof(WlResult, replay.sizes), NULL, 0},
    {ARRAY, offsetof(WlResult, replay.busiest_links), IN_LINK, sizeof(WlLinkUse)},
    {END, 0, NULL, 0},
};

static void put_number(GString *record, guint64 number)
{
    g_string_append_len(record, (const char *)&number, sizeof number);
}

static void put_text(GString *record, const char *text)
{
    g_string_append_len(record, text, (gssize)strlen(text) + 1);
}

static void put_pointers(GString *record, const char *whole, const Pointer *pointers);

static void put_array(GString *record, GArray *array, const Pointer *inner)
{
    gsize size = g_array_get_element_size(array);
    put_number(record, size);
    put_number(record, array->len);
    g_string_append_len(record, array->data, (gssize)(size * array->len));
    for (guint i = 0; inner && i < array->len; i++)
        put_pointers(record, array->data + i * size, inner);
}

/* The stored bytes of a pointer say whether it was NULL. */
static void put_pointers(GString *record, const char *whole, const Pointer *pointers)
{
    for (const Pointer *pointer = pointers; pointer->kind != END; pointer++) {
        void *target = NULL;
        memcpy(&target, whole + pointer->offset, sizeof target);
        if (!target)
            continue;
        if (pointer->kind == ARRAY) {
            put_array(record, target, pointer->inner);
        } else if (pointer->kind == WARNINGS) {
            const GPtrArray *warnings = target;
            put_number(record, warnings->len);
            for (guint i = 0; i < warnings->len; i++)
                put_text(record, warnings->pdata[i]);
        } else {
            put_text(record, target);
        }
    }
}

/* Most of a result belongs to other kinds of run, so only its blocks that are not all 0 are kept.
 * Padding is stored as it is: GCC 12's __builtin_clear_padding() also clears some of the data. */
static void put_plain(GString *record, const WlResult *result)
{
    static const char zeros[BLOCK];
    for (gsize at = 0; at < sizeof *result; at += BLOCK) {
        const char *block = (const char *)result + at;
        gsize length = MIN(BLOCK, sizeof *result - at);
        gboolean is_kept = memcmp(block, zeros, length) != 0;
        g_string_append_c(record, (char)is_kept);
        g_string_append_len(record, block, is_kept ? (gssize)length : 0);
    }
}

GBytes *wl_case_record(const WlCase *one)
{
    GString *record = g_string_new(NULL);
    put_number(record, one->failure ? (guint64)one->failure->code : 0);
    if (one->failure) {
        put_text(record, one->failure->message);
    } else {
        put_plain(record, one->result);
        put_pointers(record, (const char *)one->result, IN_RESULT);
    }
    return g_string_free_to_bytes(record);
}

/* Past the end it gives nothing, so that whatever is being built can still be finished and freed.
 */
typedef struct {
    const char *at;
    gsize left;
    gboolean is_short;
} Reader;

static const char *take(Reader *reader, guint64 length)
{
    reader->is_short |= length > reader->left;
    if (reader->is_short)
        return NULL;
    reader->left -= length;
    reader->at += length;
    return reader->at - length;
}

static guint32 take_number(Reader *reader)
{
    guint64 number = 0;
    const char *bytes = take(reader, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return (guint32)number;
}

static const char *take_text(Reader *reader)
{
    const char *text = take(reader, strnlen(reader->at, reader->left) + 1);
    return text ? text : "";
}

static void take_pointers(Reader *reader, char *whole, const Pointer *pointers);

static GArray *take_array(Reader *reader, const Pointer *pointer)
{
    const Pointer *inner = pointer->inner;
    guint32 size = take_number(reader);
    guint32 count = take_number(reader);
    reader->is_short |= inner && size != pointer->size;
    const char *elements = take(reader, (guint64)size * count);
    GArray *array = g_array_new(FALSE, FALSE, MAX(size, 1));
    if (elements && size)
        g_array_append_vals(array, elements, count);
    for (gsize i = 0; inner && i < array->len; i++)
        take_pointers(reader, array->data + i * size, inner);
    return array;
}

static GPtrArray *take_warnings(Reader *reader)
{
    GPtrArray *warnings = wl_warnings_new();
    for (guint32 left = take_number(reader); left && !reader->is_short; left--)
        wl_warn(warnings, "%s", take_text(reader));
    return warnings;
}

static void take_pointers(Reader *reader, char *whole, const Pointer *pointers)
{
    for (const Pointer *pointer = pointers; pointer->kind != END; pointer++) {
        const void *target = NULL;
        memcpy(&target, whole + pointer->offset, sizeof target);
        if (!target)
            continue;
        if (pointer->kind == ARRAY)
            target = take_array(reader, pointer);
        else if (pointer->kind == WARNINGS)
            target = take_warnings(reader);
        else
            target = g_intern_string(take_text(reader));
        memcpy(whole + pointer->offset, &target, sizeof target);
    }
}

static WlResult *take_plain(Reader *reader)
{
    g_autofree WlResult *result = g_new0(WlResult, 1);
    for (gsize at = 0; at < sizeof *result; at += BLOCK) {
        gsize length = MIN(BLOCK, sizeof *result - at);
        const char *is_kept = take(reader, 1);
        const char *block = is_kept && *is_kept ? take(reader, length) : NULL;
        if (block)
            memcpy((char *)result + at, block, length);
    }
    return reader->is_short ? NULL : g_steal_pointer(&result);
}

gboolean wl_case_restore(WlCase *one, GBytes *record)
{
    Reader reader = {g_bytes_get_data(record, NULL), g_bytes_get_size(record), FALSE};
    guint32 code = take_number(&reader);
    if (code) {
        wl_error_set(&one->failure, (WlErrorCode)code, "%s", take_text(&reader));
        return TRUE;
    }
    g_autoptr(WlResult) result = take_plain(&reader);
    if (!result)
        return FALSE;
    take_pointers(&reader, (char *)result, IN_RESULT);
    reader.is_short |= !result->warnings;
    result->warnings = result->warnings ? result->warnings : wl_warnings_new();
    if (reader.is_short || reader.left)
        return FALSE;
    one->result = g_steal_pointer(&result);
    return TRUE;
}
