#include "workload/pattern.h"

#include <math.h>

#include "base/units.h"

#define AT(field) offsetof(WlPatternSettings, field)

static const WlSetting ROWS[] = {
    {"pattern.compute", WL_SETTING_TIME, AT(compute), "0", 0, 100e12,
     .help = "Each rank's compute in one step"},
    {"pattern.dimensions", WL_SETTING_COUNT, AT(dimensions), "3", 1, WL_MOST_DIMENSIONS,
     .help = "Dimensions of the grid of ranks"},
    {"pattern.stages", WL_SETTING_COUNT, AT(stages), "8", 1, 1e6,
     .help = "A step's blocks, gradient buckets, layers or micro-batches"},
    {"pattern.group", WL_SETTING_COUNT, AT(group), "auto", 1, WL_RANKS_LIMIT,
     .help = "Consecutive ranks that share one copy of a model; auto is all"},
};

const WlSettingTable *wl_pattern_table(void)
{
    static const WlSettingTable table = {"pattern", "pattern.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}

/* From the smallest up, each extent is the largest divisor that is no more than its fair root. */
void wl_pattern_make_grid(WlPatternRun *run, guint32 dimensions)
{
    guint32 left = run->ranks;
    for (guint32 axis = dimensions; axis-- > 0;) {
        guint32 extent = (guint32)(pow(left, 1.0 / (axis + 1)) + 1e-6);
        while (left % extent)
            extent--;
        run->extents[axis] = extent;
        left /= extent;
    }
}

void wl_pattern_add_rows(WlPatternRun *run, WlWorkload *workload, guint32 width)
{
    run->first_row = workload->communicators->len;
    for (guint32 first = 0; first < run->ranks; first += width) {
        guint32 size = MIN(width, run->ranks - first);
        guint32 *members = g_new(guint32, size);
        for (guint32 i = 0; i < size; i++)
            members[i] = first + i;
        wl_workload_add_communicator(workload, size, members);
    }
}

gboolean wl_pattern_compute(const WlPatternRun *run, guint32 index, guint32 parts, WlOp *op)
{
    WlTime whole = run->settings.compute;
    *op = (WlOp){.kind = WL_OP_COMPUTE, .amount = whole / parts + (index < whole % parts)};
    return TRUE;
}

gboolean wl_pattern_message(WlOpKind kind, gint64 peer, gint32 tag, WlBytes bytes, guint32 request,
                            WlOp *op)
{
    if (peer < 0)
        *op = (WlOp){.kind = WL_OP_COMPUTE};
    else
        *op = (WlOp){.kind = (guint8)kind,
                     .peer = (gint32)peer,
                     .tag = tag,
                     .amount = bytes,
                     .request = request};
    return TRUE;
}

gboolean wl_pattern_collective(WlCollective collective, guint32 communicator, guint32 member,
                               WlBytes bytes, WlOp *op)
{
    *op = (WlOp){.kind = WL_OP_COLLECTIVE,
                 .collective = (guint8)collective,
                 .communicator = communicator,
                 .member = member,
                 .amount = bytes};
    return TRUE;
}
