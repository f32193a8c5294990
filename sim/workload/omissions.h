/* Counts what a reader leaves out, by name, for one warning that lists it all. */
#pragma once
#include "workload/workload.h"

typedef GTree WlOmissions;

WlOmissions *wl_omissions_new(void);
void wl_omissions_free(WlOmissions *omissions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOmissions, wl_omissions_free)

/* Copies `what`. */
void wl_omissions_add(WlOmissions *omissions, const char *what, guint64 count);

/* Adds them to the workload's count of skipped calls, and warns of them after `reason`. */
void wl_omissions_report(WlOmissions *omissions, WlWorkload *workload, const char *reason);
