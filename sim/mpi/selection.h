/* Which algorithm runs a collective. The first of these that applies to a call picks it:
 *
 *   1. --algorithm
 *   2. the rules in mpi.overrides.NAME (selection_rules.h)
 *   3. the library's, in mpi.collectives.NAME
 *   4. that setting's default
 *
 * mpi.node_aware, mpi.segment, mpi.radix and mpi.leaders then adjust the pick, and one that cannot
 * serve the call gives way to its fallback. */
#pragma once
#include "mpi/coll/choice.h"
#include "mpi/uses.h"
#include "system/system.h"

/* Words in the `rule` of an algorithm's WlUse: its pick gave way, no rule applied, or it escaped an
 * override. The `rule` also holds the key of each setting that adjusted the pick. */
#define WL_RULE_GAVE_WAY "cannot serve"
#define WL_RULE_NONE_APPLIES "no rule applies"
#define WL_RULE_ONLY_BLOCKING "the override is only for blocking calls"

#define WL_FORCING_ORIGIN "--algorithm"

typedef struct WlSelection WlSelection;

/* Reads the rules of a system, which it borrows, or the default ones if that is NULL. Every
 * collective that has the choice `forced` uses it at all sizes; that may be NULL. */
WlSelection *wl_selection_new(const WlSystem *system, const char *forced, GError **error);
void wl_selection_free(WlSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSelection, wl_selection_free)

const WlSystem *wl_selection_system(const WlSelection *selection); /* may be NULL */

/* Forces only these collectives (a bit for each), in place of any forced before. */
gboolean wl_selection_force(WlSelection *selection, const char *forced, guint32 collectives,
                            GError **error);

/* Also forces an algorithm that is not in the table, which it borrows. */
void wl_selection_force_added(WlSelection *selection, const WlAlgorithm *algorithm);

/* One job's use of a selection. */
typedef struct WlChooser WlChooser;

/* What it chose is in `uses` by the time it is freed, in the order of first use; that may be NULL.
 */
WlChooser *wl_chooser_new(const WlSelection *selection, GArray *uses);
void wl_chooser_free(WlChooser *chooser);

/* The choice is resolved, and lasts as long as the chooser. */
const WlChoice *wl_chooser_choose(WlChooser *chooser, const WlCall *call, gboolean counted);
