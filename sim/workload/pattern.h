/* Communication patterns of real applications, at any rank count, for jobs that are not yet written
 * or are too big to record. Each is one step of its application, and runs as a benchmark. */
#pragma once
#include "base/settings.h"
#include "workload/workload.h"

typedef struct {
    WlTime compute;
    WlComputation work;   /* in place of that */
    WlComputation second; /* offload's */
    guint32 dimensions;
    gboolean overlaps;
    guint32 tests;
    guint32 stages;
    guint32 group; /* 0: all ranks */
    guint32 tensor, layers;
    WlBytes gradients;
} WlPatternSettings;

const WlSettingTable *wl_pattern_table(void);

/* Whether compute is given as flops and bytes, and whether any is set to run on an accelerator. */
gboolean wl_pattern_has_roofline(const WlPatternSettings *settings);
gboolean wl_pattern_offloads(const WlPatternSettings *settings);

typedef struct WlPatternRun WlPatternRun;

typedef struct {
    const char *name;
    const char *description;
    const char *size_meaning; /* what --sizes gives */
    WlBytes usual_size;
    guint32 collectives;  /* a bit for each that it calls */
    const char *settings; /* the keys that it uses, beside those of its compute */
    void (*prepare)(WlPatternRun *run, WlWorkload *workload); /* may be NULL */
    /* A rank's op number `step`. Returns FALSE past the last. */
    gboolean (*step)(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op);
    gboolean paces_itself; /* no barrier goes between its steps */
    guint32 copies;        /* if it only copies, how many in a step; each is an operation */
} WlPattern;

#define WL_MOST_DIMENSIONS 6

struct WlPatternRun {
    WlPatternSettings settings;
    guint32 ranks;
    WlBytes bytes;
    guint32 extents[WL_MOST_DIMENSIONS]; /* of its grid; the first changes fastest */
    guint32 first_row, first_column;     /* communicators */
};

extern const WlPattern wl_halo_pattern, wl_wavefront_pattern, wl_fft_pattern, wl_cg_pattern,
    wl_data_parallel_pattern, wl_tensor_parallel_pattern, wl_pipeline_parallel_pattern,
    wl_expert_parallel_pattern, wl_hybrid_parallel_pattern, wl_offload_pattern, wl_sendrecv_pattern,
    wl_exchange_pattern, wl_to_device_pattern, wl_from_device_pattern;

gboolean wl_pattern_uses(const WlPattern *pattern, const char *key);

/* Fills in a pattern's settings, and refuses those that contradict each other. */
gboolean wl_pattern_read(const WlPattern *pattern, const WlSettings *given,
                         gboolean has_accelerator, WlPatternSettings *settings, GError **error);

/* Warns of the settings that a job of so many ranks cannot follow. */
void wl_pattern_warn(const WlPattern *pattern, const WlPatternSettings *settings, guint32 ranks,
                     GPtrArray *warnings);

/* For the patterns: */

/* Sets the extents of the squarest grid of that many dimensions. */
void wl_pattern_make_grid(WlPatternRun *run, guint32 dimensions);

/* Adds a communicator for each `width` consecutive ranks, and sets first_row. */
void wl_pattern_add_rows(WlPatternRun *run, WlWorkload *workload, guint32 width);

/* Adds a communicator of the ranks from `first` on and below `end`, in steps of `stride`. */
void wl_pattern_add_strided(WlWorkload *workload, guint32 first, guint32 end, guint32 stride);

/* An op that computes part `index` of `parts` of the step's compute. Returns TRUE. */
gboolean wl_pattern_compute(const WlPatternRun *run, guint32 index, guint32 parts, WlOp *op);

/* A send or a receive; with no peer (-1), an op that does nothing. Returns TRUE. */
gboolean wl_pattern_message(WlOpKind kind, gint64 peer, gint32 tag, WlBytes bytes, guint32 request,
                            WlOp *op);

/* Returns TRUE. */
gboolean wl_pattern_collective(WlCollective collective, guint32 communicator, guint32 member,
                               WlBytes bytes, WlOp *op);
