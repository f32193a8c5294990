/* A parsed settings file: a tree of text values, each of which knows where it was written. */
#pragma once
#include <glib.h>

/* The version of the settings files that this release reads and writes. */
#define WL_CONFIG_FORMAT 1

typedef enum { WL_CONFIG_VALUE, WL_CONFIG_GROUP, WL_CONFIG_LIST } WlConfigShape;

typedef struct {
    WlConfigShape shape;
    char *name;          /* NULL for the root and for a list's elements */
    char *text;          /* of a value; numbers and booleans are text too */
    char *file;          /* NULL for a value from the command line */
    char *origin;        /* "file:line", or the option that gave it */
    char *note;          /* the comment on its line, or NULL; the catalogue cites sources there */
    GPtrArray *children; /* WlConfig, of a group or list */
} WlConfig;

/* Reads a file (see wl_catalogue_read()) and checks its `format`. */
WlConfig *wl_config_load(const char *path, GError **error);

/* The same for text that is in no file, as if it were in that one. */
WlConfig *wl_config_parse(const char *path, const char *text, GError **error);

WlConfig *wl_config_new_value(const char *name, const char *text, const char *origin);
WlConfig *wl_config_ref(WlConfig *config);
void wl_config_unref(WlConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlConfig, wl_config_unref)

/* An empty array that unrefs the WlConfigs put in it. */
GPtrArray *wl_config_array_new(void);

/* A group's member, or NULL. */
WlConfig *wl_config_member(const WlConfig *group, const char *name);

/* The text of a group's member, or NULL if it has no such value. */
const char *wl_config_text(const WlConfig *group, const char *name);

/* Whether a group has a member of any of the NULL-terminated names. */
gboolean wl_config_has_any(const WlConfig *group, const char *const *names);

/* What a file describes: its `kind`; without one, "scenario" if it names a workload, "load" if it
 * has a load's groups, and otherwise "system". */
const char *wl_config_kind(const WlConfig *root);
