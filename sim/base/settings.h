/* Settings, declared once in a table that drives parsing, --set, spelling hints, `show` and the
 * reference page.
 *
 * Values are laid over each other: the defaults, a file's `base`, the parts that the file names,
 * its own values, then the command line's. Naming a part resets every key under it. */
#pragma once
#include "base/config.h"

typedef enum {
    WL_SETTING_COUNT,  /* guint32 */
    WL_SETTING_NUMBER, /* double */
    WL_SETTING_PRICE,  /* double, in US dollars; NAN if "unknown", and -1 if "auto" */
    WL_SETTING_POWER,  /* double, in watts; likewise */
    WL_SETTING_TIME,   /* WlTime */
    WL_SETTING_BYTES,  /* WlBytes */
    WL_SETTING_RATE,   /* WlRate */
    WL_SETTING_FLOPS,  /* double */
    WL_SETTING_CHOICE, /* int: the place among `choices` */
    WL_SETTING_TEXT,   /* const char * */
    WL_SETTING_PART,   /* const char *: the name of a file whose keys go under this one */
    WL_SETTING_LIST,   /* const WlConfig *, or NULL */
} WlSettingType;

typedef struct {
    const char *key;
    WlSettingType type;
    gsize offset;         /* of its field in the struct that wl_settings_fill() fills */
    const char *fallback; /* the default; NULL if a value must be given */
    double low, high;     /* the range of a number; a count is 0 if "auto" or "unknown" */
    const char *help;
    const char *const *choices; /* of a choice; of a part, choices[0] is its kind */
    gboolean survives_part;     /* keeps its value when the part above it is replaced */
} WlSetting;

typedef struct {
    const char *kind;   /* of the files that it describes */
    const char *prefix; /* stands before every key, but not in files: "load." */
    const WlSetting *rows;
    gsize count;
} WlSettingTable;

typedef struct WlSettings WlSettings;

WlSettings *wl_settings_new(const WlSettingTable *table);
WlSettings *wl_settings_copy(const WlSettings *settings);
void wl_settings_free(WlSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSettings, wl_settings_free)

/* Applies the file that wl_catalogue_find() finds for the name. */
gboolean wl_settings_load(WlSettings *settings, const char *name, const char *beside,
                          GError **error);

/* The same for a group in another file, which holds what a file of its own would. */
gboolean wl_settings_load_group(WlSettings *settings, const WlConfig *group, GError **error);

/* Applies WlConfig values whose names are whole keys. Parts go first, whatever the order. */
gboolean wl_settings_apply(WlSettings *settings, const GPtrArray *values, GError **error);

/* Writes every value to its field. Text and lists stay owned by the settings. */
gboolean wl_settings_fill(const WlSettings *settings, void *target, GError **error);

/* The value given for a key of the table, or NULL if it has its default. */
const WlConfig *wl_settings_value(const WlSettings *settings, const char *key);

/* The same by the key's row. */
const WlConfig *wl_settings_value_at(const WlSettings *settings, gsize row);

/* Whether the user gave the key's value, and not the catalogue or the default. */
gboolean wl_settings_is_users(const WlSettings *settings, const char *key);

/* By its row, such a value, or else NULL. */
const WlConfig *wl_settings_users_at(const WlSettings *settings, gsize row);

/* Puts the key, and where its value was given, before an error that is set. Returns FALSE. */
gboolean wl_settings_blame(const WlSettings *settings, const char *key, GError **error);

/* The loaded file's path and description ("" if it has none). */
const char *wl_settings_path(const WlSettings *settings);
const char *wl_settings_description(const WlSettings *settings);

const WlSettingTable *wl_settings_table(const WlSettings *settings);

/* Reads text as one row's value into `field`, which has the type that the row names. */
gboolean wl_setting_parse(const WlSetting *row, const char *text, void *field, GError **error);

/* The values that a row takes, in words: "0 to 100 s". */
char *wl_setting_range(const WlSetting *row);

/* Whether the key is one of that group's or part's, at any depth. */
gboolean wl_setting_is_under(const char *key, const char *group);

/* The row for a key, or NULL. */
const WlSetting *wl_setting_find(const WlSettingTable *table, const char *key);
