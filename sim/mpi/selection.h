/* Which algorithm runs a collective. A library's rule for each is a setting, such as
 * "recursive-doubling, from 8 KiB rabenseifner". The size is the op's `amount`. */
#pragma once
#include "mpi/coll/algorithm.h"
#include "system/system.h"

#define WL_MOST_RULES 8

typedef struct {
    struct {
        WlBytes from;
        const WlAlgorithm *algorithm; /* NULL after the last rule */
    } rules[WL_COLLECTIVES][WL_MOST_RULES + 1];
} WlSelection;

/* Reads the rules of a system, or the default ones if it is NULL. */
gboolean wl_selection_init(WlSelection *selection, const WlSystem *system, GError **error);

/* Makes every collective that has an algorithm of this name use it at all sizes. */
void wl_selection_force(WlSelection *selection, const char *name);

const WlAlgorithm *wl_selection_choose(const WlSelection *selection, WlCollective collective,
                                       WlBytes bytes);
