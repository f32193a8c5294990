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

/* A caller's algorithm. Each simulation has its own copy, to note a fault in. */
typedef struct {
    WlAlgorithm algorithm;
    WirelagAlgorithm *function;
    void *context;
    GError **fault; /* shared by a simulation's copies */
} WlGuest;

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
