/* Warns of the user's settings that have no effect on a system of this kind. */
#pragma once
#include "system/system.h"

void wl_system_warn_of_unused(const WlSystem *system, GPtrArray *warnings);

typedef struct {
    const char *prefix, *reason;
    const char *const *but; /* NULL, or the last words of keys that are used all the same */
} WlUnusedSettings;

/* As the next for each of them, in one pass over the settings. */
void wl_system_warn_each_unused(const WlSystem *system, const WlUnusedSettings *unused, gsize count,
                                GPtrArray *warnings);

/* Warns of each setting of the user's whose key starts so: it "has no effect REASON". */
void wl_system_warn_unused(const WlSystem *system, const char *prefix, const char *reason,
                           GPtrArray *warnings);
