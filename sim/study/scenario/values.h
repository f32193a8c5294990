/* Reading the values of a scenario's own settings. A `setting` that is NULL is not given. */
#pragma once
#include "base/config.h"

/* Where a list may stand, one item may stand for a list of one. */
guint wl_items_count(const WlConfig *setting);
const WlConfig *wl_items_at(const WlConfig *setting, guint index);

/* Refuses a list that is empty, or that holds anything but text or anything but groups. */
gboolean wl_items_check(const WlConfig *setting, WlConfigShape shape, GError **error);

/* Refuses a member that is not among the NULL-terminated names. */
gboolean wl_group_check(const WlConfig *group, const char *const *names, GError **error);

/* Both leave *value as it is if the group has no such member. */
gboolean wl_group_read_text(const WlConfig *group, const char *name, const char **value,
                            GError **error);
gboolean wl_group_read_flag(const WlConfig *group, const char *name, gboolean *value,
                            GError **error);
