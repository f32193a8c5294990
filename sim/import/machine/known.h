/* The table that matches devices to the catalogue, models/devices/known.cfg. A known.cfg of the
 * kind "devices" in the working folder or $WIRELAG_PATH is searched before it. */
#pragma once
#include "base/config.h"
#include "import/machine/description.h"

typedef struct {
    const WlConfig *entry; /* NULL if nothing matched */
    gboolean is_sure;      /* the device's id or name matched, and the part is no stand-in */
} WlMatch;

/* The tables' roots, in the order to search them. */
GPtrArray *wl_known_load(GError **error);

/* Checks one table's shape, and that the parts that it names exist. */
gboolean wl_known_check(const WlConfig *root, GError **error);

/* Searches a list for the first key that some entry matches. The first `sure` keys identify a
 * product. Keys may be NULL. */
WlMatch wl_known_find(const GPtrArray *tables, const char *list, const char *const *keys,
                      guint count, guint sure);

/* Every entry of a list. */
GPtrArray *wl_known_entries(const GPtrArray *tables, const char *list);

static inline const char *wl_match_text(WlMatch match, const char *key)
{
    return match.entry ? wl_config_text(match.entry, key) : NULL;
}

/* 0 if the entry has none. */
WlRate wl_match_rate(WlMatch match);
