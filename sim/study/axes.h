/* The options of a request that need no system, checked and turned into lists to sweep. Each list
 * has at least one entry. */
#pragma once
#include "study/request.h"
#include "study/simulate.h"

typedef struct {
    WlRun common;          /* the benchmark, first seed, iterations and details */
    GArray *nodes, *ppn;   /* guint32, as in WlRun */
    GArray *seeds;         /* guint64 */
    GArray *seatings;      /* WlSeating */
    GArray *sizes;         /* WlBytes */
    GPtrArray *models;     /* const WlNetworkModel */
    GPtrArray *algorithms; /* const char, or NULL for the library's choice */
} WlAxes;

WlAxes *wl_axes_new(const WlRequest *request, GError **error);
void wl_axes_free(WlAxes *axes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlAxes, wl_axes_free)

/* Fills in the algorithms, for a workload that calls these collectives (a bit for each). */
gboolean wl_axes_choose_algorithms(WlAxes *axes, const WlRequest *request, guint32 collectives,
                                   GError **error);

/* Fills a run's timing from the "bench." settings, and refuses those that its workload cannot use.
 */
gboolean wl_axes_read_timing(WlRun *run, const WlSettings *settings, GError **error);

/* Some options are settings of the system. These count their combinations, and give one as WlConfig
 * values that are named by their keys. */
double wl_axes_count_settings(const WlRequest *request);
GPtrArray *wl_axes_pick_settings(const WlRequest *request, guint combination);
