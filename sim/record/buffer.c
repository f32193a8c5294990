#include "record/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *wl_resize(void *memory, size_t count, size_t size)
{
    void *resized = realloc(memory, (count ? count : 1) * size);
    if (!resized) {
        (void)fputs("wirelag: the recorder is out of memory\n", stderr);
        abort();
    }
    return resized;
}

void wl_buffer_reserve(WlBuffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->length >= more)
        return;
    buffer->capacity = 2 * (buffer->length + more);
    buffer->data = wl_resize(buffer->data, buffer->capacity, 1);
}

void wl_buffer_append(WlBuffer *buffer, const WlBuffer *more)
{
    if (!more->length)
        return;
    wl_buffer_reserve(buffer, more->length);
    memcpy(buffer->data + buffer->length, more->data, more->length);
    buffer->length += more->length;
}

void wl_buffer_record(WlBuffer *buffer, WlRecordKind kind, size_t more, const uint64_t *fields,
                      size_t count)
{
    wl_buffer_number(buffer, kind);
    wl_buffer_number(buffer, count + more);
    for (size_t i = 0; i < count; i++)
        wl_buffer_number(buffer, fields[i]);
}

void wl_buffer_text(WlBuffer *buffer, WlRecordKind kind, uint64_t number, const char *text)
{
    size_t length = strcspn(text, "\n");
    WL_PUT_RECORD(buffer, kind, length, number);
    for (size_t i = 0; i < length; i++)
        wl_buffer_number(buffer, (uint8_t)text[i]);
}
