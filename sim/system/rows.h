/* For the files that each declare some of a system's settings; system_settings.c joins them. */
#pragma once
#include <math.h>

#include "system/system.h"

#define AT(field) offsetof(WlSystem, field)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define COUNT(key, field, fallback, low, high, text)                                               \
    {                                                                                              \
        key, WL_SETTING_COUNT, AT(field), fallback, low, high, .help = (text)                      \
    }
#define TIME(key, field, fallback, text)                                                           \
    {                                                                                              \
        key, WL_SETTING_TIME, AT(field), fallback, 0, 100e12, .help = (text)                       \
    }
#define BYTES(key, field, fallback, low, high, text)                                               \
    {                                                                                              \
        key, WL_SETTING_BYTES, AT(field), fallback, low, high, .help = (text)                      \
    }
#define RATE(key, field, fallback, text)                                                           \
    {                                                                                              \
        key, WL_SETTING_RATE, AT(field), fallback, 1e3, INFINITY, .help = (text)                   \
    }
#define CHOICE(key, field, fallback, words, text)                                                  \
    {                                                                                              \
        key, WL_SETTING_CHOICE, AT(field), fallback, .help = (text), .choices = (words)            \
    }
#define PART(key, field, kind, text)                                                               \
    {                                                                                              \
        key, WL_SETTING_PART, AT(field), "custom", .help = (text), .choices = WORDS(kind)          \
    }
#define TEXT(key, field, fallback, text)                                                           \
    {                                                                                              \
        key, WL_SETTING_TEXT, AT(field), fallback, .help = (text)                                  \
    }
#define FLAG(key, field, fallback, text) CHOICE(key, field, fallback, WORDS("no", "yes"), text)

#define LARGEST ((double)WL_BYTES_LIMIT)

typedef struct {
    const WlSetting *rows;
    gsize count;
} WlRows;

extern const WlRows wl_node_rows, wl_nic_rows, wl_accelerator_rows, wl_library_rows, wl_price_rows,
    wl_congestion_rows;
extern const WlRows wl_caches_rows;
