/* Settings that change what a benchmark does, and how it is repeated and timed. */
#pragma once
#include "base/settings.h"
#include "base/units.h"

typedef struct WlBenchmark WlBenchmark;

enum { WL_AS_THE_SUITE, WL_YES, WL_NO };

#define WL_OFFERED_LOAD_KEY "bench.offered_load"

/* The loads that are swept where none is given. */
#define WL_USUAL_OFFERED_LOADS "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1.2"

typedef struct {
    double offered_load;
    guint32 window;
    int barrier, warm_up, rotation, skip, fold; /* of the three above */
    guint32 root;
    guint32 message_budget; /* 0: by the kind of run */
    double precision;
    guint32 tests;
    gboolean one_sided;
    WlTime gap, service;
    WlBytes request_size;
    gboolean describes_request; /* the user set the service or the request's size */
} WlTimingSettings;

const WlSettingTable *wl_timing_table(void);

/* Reads the settings, which may change the benchmark's operation, and refuses those that it cannot
 * use. A trace's benchmark has no name. `is_counted` says that --iterations is given. */
gboolean wl_timing_read(WlTimingSettings *timing, WlBenchmark *benchmark, gboolean is_counted,
                        const WlSettings *settings, GError **error);
