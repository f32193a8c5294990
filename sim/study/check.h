/* Finds every fault of a file that can be found without simulating. */
#pragma once
#include "system/cluster.h"

/* Takes a path, or a catalogue name. Returns what the file is, such as "system", or NULL. */
char *wl_check_file(const char *name, GPtrArray *warnings, GError **error);

/* Checks a system's rules, and lays it out at its own size. */
WlCluster *wl_check_system(const WlSystem *system, GPtrArray *warnings, GError **error);
