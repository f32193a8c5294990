/* What lies behind the handles of wirelag.h, and what its files share. */
#pragma once
#include <locale.h>

#include "api/wirelag.h"
#include "base/error.h"
#include "base/settings.h"
#include "mpi/coll/algorithm.h"
#include "study/request.h"
#include "workload/workload.h"

struct WirelagSystem {
    WlOption option; /* on or loggops */
    char *name;      /* that option's value */
    WlSettings *settings;
    GPtrArray *warnings;
    GArray *algorithms; /* WlGuest */
};

struct WirelagWorkload {
    char *name;
    WlWorkload *trace; /* NULL for a benchmark */
};

/* Takes the trace, which may be NULL. */
WirelagWorkload *wl_api_workload_new(const char *name, WlWorkload *trace);

/* What one simulation finds out about its added algorithms. */
typedef struct {
    GError **fault;
    GPtrArray *warnings;
    GHashTable *vetted; /* a set of calls' digests */
} WlFindings;

/* A caller's algorithm. Each simulation has its own copy. */
typedef struct {
    WlAlgorithm algorithm;
    WirelagAlgorithm *function;
    void *context;
    WlFindings *findings;
} WlGuest;

/* Fills in a step of the call's member. FALSE past the last, or once there is a fault. */
gboolean wl_guest_ask(const WlGuest *guest, const WlCall *call, guint32 index, WlStep *step);

/* Follows every member's steps, without time, unless it has for a call like this one. Steps that
 * cannot be that collective are a fault, and too few bytes a warning. */
void wl_guest_vet(const WlGuest *guest, const WlCall *call);

gboolean wl_api_find_collective(const char *name, WlCollective *collective, GError **error);

/* One call of the library, held in a g_auto. While it lasts, the thread has the C locale, since
 * numbers are read and written the same way everywhere. At its end, `error` goes to the caller. */
typedef struct {
    GError *error;
    WirelagError **out;
    locale_t own, callers;
} WlEntry;

WlEntry wl_entry_begin(WirelagError **out);
void wl_entry_end(WlEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlEntry, wl_entry_end)

/* Refuses an argument that is NULL. */
static inline gboolean wl_entry_needs(WlEntry *entry, gboolean is_given, const char *what)
{
    return is_given || wl_refuse(&entry->error, "the %s is NULL", what);
}
