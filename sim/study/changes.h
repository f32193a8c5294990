/* The settings that a request changes (--set, --loggops, --env) and sweeps (--vary). */
#pragma once
#include "base/settings.h"
#include "study/request.h"

/* A key that starts so is a library's variable; see env/environment.h. */
#define WL_ENV_PREFIX "env."

typedef struct {
    GPtrArray *fixed;  /* WlConfig, named by its key */
    GPtrArray *sweeps; /* for each key, a GPtrArray of such values */
    GPtrArray *drawn;  /* the sweeps that are random samples, which step together as one */
    guint64 seed;
} WlChanges;

WlChanges *wl_changes_new(const WlRequest *request, GError **error);
void wl_changes_free(WlChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlChanges, wl_changes_free)

/* How many combinations the sweeps have. */
double wl_changes_count(const WlChanges *changes);

/* The swept values of one combination, as a new array. The last sweep changes fastest. */
GPtrArray *wl_changes_pick(const WlChanges *changes, guint combination);

/* Applies the fixed values and those picked: the "load." and "pattern." keys to those settings, and
 * the rest, but for variables, to a machine's. `picked` and `extra`, more values, may be NULL. */
gboolean wl_changes_apply(const WlChanges *changes, const GPtrArray *picked, const GPtrArray *extra,
                          WlSettings *settings, GError **error);

/* A fixed or swept value whose key starts so, or NULL. */
const WlConfig *wl_changes_find(const WlChanges *changes, const char *prefix);

/* Every WlSetting that --set takes. */
GPtrArray *wl_all_settings(void);
