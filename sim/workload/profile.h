/* The calls that a trace records, by function and rank, as its reader finds them. */
#pragma once
#include "base/units.h"

typedef struct {
    guint64 calls;
    guint64 bytes; /* that the rank gave the call to send, or for a receive got from it */
    WlTime time;   /* spent in the calls; 0 if the trace has no times */
} WlCallTotals;

typedef struct {
    char *name;
    WlCallTotals *ranks; /* NULL until it is first called */
} WlFunction;

typedef struct {
    guint32 ranks;
    GArray *functions; /* WlFunction */
    GHashTable *numbers;
} WlProfile;

WlProfile *wl_profile_new(guint32 ranks);
void wl_profile_free(WlProfile *profile);

/* The number, from 1, of the function with that name, such as "MPI_Send". Look it up once. */
guint32 wl_profile_function(WlProfile *profile, const char *name);

gboolean wl_profile_has_calls(const WlProfile *profile, const char *name);

void wl_profile_add(WlProfile *profile, guint32 function, guint32 rank, WlCallTotals totals);
