/* A growing buffer of records. A zeroed one is empty. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "workload/recording_format.h"

typedef struct {
    uint8_t *data;
    size_t length, capacity;
} WlBuffer;

/* As realloc(), but it ends the program if memory has run out. */
void *wl_resize(void *memory, size_t count, size_t size);

void wl_buffer_reserve(WlBuffer *buffer, size_t more);
void wl_buffer_append(WlBuffer *buffer, const WlBuffer *more);

static inline void wl_buffer_number(WlBuffer *buffer, uint64_t value)
{
    if (buffer->capacity - buffer->length < 10)
        wl_buffer_reserve(buffer, 10);
    uint8_t *at = buffer->data + buffer->length;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->length = (size_t)(at - buffer->data);
}

/* Writes a record's first fields. The caller adds `more` numbers after them. */
void wl_buffer_record(WlBuffer *buffer, WlRecordKind kind, size_t more, const uint64_t *fields,
                      size_t count);

#define WL_PUT_RECORD(buffer, kind, more, ...)                                                     \
    wl_buffer_record(buffer, kind, more, (const uint64_t[]){__VA_ARGS__},                          \
                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* A record of one number, and then the first line of a text. */
void wl_buffer_text(WlBuffer *buffer, WlRecordKind kind, uint64_t number, const char *text);
