#include "workload/pattern.h"

#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "base/warnings.h"

#define AT(field) offsetof(WlPatternSettings, field)

#define MOST_BYTES 1e15

static const char *const NO_YES[] = {"no", "yes", NULL};
static const char *const PLACES[] = {"auto", "host", "device", NULL};

/* Those before pattern.dimensions are for every pattern. */
static const WlSetting ROWS[] = {
    {"pattern.compute", WL_SETTING_TIME, AT(compute), "0", 0, 100e12,
     .help = "Each rank's compute in one step"},
    {"pattern.flops", WL_SETTING_NUMBER, AT(work.flops), "0", 0, 1e18,
     .help = "The same as floating-point operations, which a roofline times"},
    {"pattern.bytes", WL_SETTING_BYTES, AT(work.bytes), "0", 0, MOST_BYTES,
     .help = "The memory that this compute reads and writes, for the roofline"},
    {"pattern.on", WL_SETTING_CHOICE, AT(work.on), "auto", .choices = PLACES,
     .help =
         "Where that runs; auto is where the buffers are, or the device if data is copied to it"},
    {"pattern.chunks", WL_SETTING_COUNT, AT(work.chunks), "1", 1, 4096,
     .help = "Pieces in which copies to and from the device overlap its kernel; 1 is staged"},
    {"pattern.to_device", WL_SETTING_BYTES, AT(work.to_device), "0", 0, (double)WL_BYTES_LIMIT,
     .help = "Copied from the host in each step, if the compute runs on the device"},
    {"pattern.from_device", WL_SETTING_BYTES, AT(work.from_device), "0", 0, (double)WL_BYTES_LIMIT,
     .help = "Copied back after it"},
    {"pattern.dimensions", WL_SETTING_COUNT, AT(dimensions), "3", 1, WL_MOST_DIMENSIONS,
     .help = "Dimensions of the grid of ranks"},
    {"pattern.overlap", WL_SETTING_CHOICE, AT(overlaps), "no", .choices = NO_YES,
     .help = "Whether the compute that uses a halo goes on while that is exchanged"},
    {"pattern.tests", WL_SETTING_COUNT, AT(tests), "0", 0, 1e6,
     .help = "Calls of MPI_Test, spread evenly over that compute"},
    {"pattern.stages", WL_SETTING_COUNT, AT(stages), "8", 1, 1e6,
     .help = "A step's blocks, gradient buckets, layers or micro-batches"},
    {"pattern.group", WL_SETTING_COUNT, AT(group), "auto", 1, WL_RANKS_LIMIT,
     .help = "Consecutive ranks that share one copy of a model; auto is all"},
    {"pattern.tensor", WL_SETTING_COUNT, AT(tensor), "8", 1, WL_RANKS_LIMIT,
     .help = "Consecutive ranks that share each layer, and make one stage of a group's pipeline"},
    {"pattern.layers", WL_SETTING_COUNT, AT(layers), "4", 1, 1000,
     .help = "Layers in each stage of that pipeline"},
    {"pattern.gradients", WL_SETTING_BYTES, AT(gradients), "128 MiB", 0, (double)WL_BYTES_LIMIT,
     .help = "One rank's gradients, which it sums with its like in the other groups"},
    {"pattern.second.flops", WL_SETTING_NUMBER, AT(second.flops), "0", 0, 1e18,
     .help = "The operations of offload's second kernel"},
    {"pattern.second.bytes", WL_SETTING_BYTES, AT(second.bytes), "0", 0, MOST_BYTES,
     .help = "The memory that it reads and writes"},
    {"pattern.second.on", WL_SETTING_CHOICE, AT(second.on), "auto", .choices = PLACES,
     .help = "Where it runs; auto is the host"},
};

const WlSettingTable *wl_pattern_table(void)
{
    static const WlSettingTable table = {"pattern", "pattern.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}

gboolean wl_pattern_uses(const WlPattern *pattern, const char *key)
{
    if (pattern->copies)
        return FALSE;
    if (pattern == &wl_offload_pattern &&
        (strcmp(key, "pattern.compute") == 0 || g_str_has_suffix(key, "_device")))
        return FALSE;
    for (const WlSetting *row = ROWS; strcmp(row->key, "pattern.dimensions") != 0; row++)
        if (strcmp(row->key, key) == 0)
            return TRUE;
    return strstr(pattern->settings, key) != NULL;
}

static gboolean copies(const WlComputation *work)
{
    return work->to_device || work->from_device || work->only_copies;
}

gboolean wl_pattern_has_roofline(const WlPatternSettings *settings)
{
    return settings->work.flops > 0 || settings->work.bytes || copies(&settings->work) ||
           settings->second.on != WL_ON_AUTO;
}

gboolean wl_pattern_offloads(const WlPatternSettings *settings)
{
    return settings->work.on == WL_ON_DEVICE || settings->second.on == WL_ON_DEVICE;
}

gboolean wl_pattern_read(const WlPattern *pattern, const WlSettings *given,
                         gboolean has_accelerator, WlPatternSettings *settings, GError **error)
{
    WlComputation *work = &settings->work;
    gboolean is_offload = pattern == &wl_offload_pattern;
    if (!wl_settings_fill(given, settings, error))
        return FALSE;
    if (is_offload && settings->second.on == WL_ON_AUTO)
        settings->second.on = WL_ON_HOST;
    const struct {
        gboolean holds;
        const char *key, *fault;
    } faults[] = {
        {settings->compute && wl_pattern_has_roofline(settings), "pattern.compute",
         "does not go with a roofline's flops, bytes and copies; give one or the other"},
        {work->on != WL_ON_AUTO && !wl_pattern_has_roofline(settings), "pattern.on",
         "places a roofline's compute; give pattern.flops or pattern.bytes"},
        {pattern == &wl_hybrid_parallel_pattern &&
             (double)settings->stages * settings->layers > 1e6,
         "pattern.stages", "times pattern.layers is over a million; lower one of them"},
        {settings->tests && !settings->overlaps, "pattern.tests",
         "is for compute that overlaps the exchange; set pattern.overlap=yes"},
        {work->chunks > 1 && !copies(work) && !is_offload, "pattern.chunks",
         "cuts the copies to and from the device; give pattern.to_device or pattern.from_device"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        if (faults[i].holds) {
            wl_error_set(error, WL_ERROR_INPUT, "%s", faults[i].fault);
            return wl_settings_blame(given, faults[i].key, error);
        }
    }
    if (work->on == WL_ON_AUTO && (is_offload || copies(work)))
        work->on = has_accelerator || copies(work) ? WL_ON_DEVICE : WL_ON_HOST;
    if (pattern && pattern->copies)
        *work = (WlComputation){.on = WL_ON_DEVICE, .chunks = pattern->copies, .only_copies = TRUE};
    return TRUE;
}

void wl_pattern_warn(const WlPattern *pattern, const WlPatternSettings *settings, guint32 ranks,
                     GPtrArray *warnings)
{
    const WlComputation *work = &settings->work;
    if (work->chunks > 1 &&
        (pattern == &wl_offload_pattern ? work->on == settings->second.on : work->on == WL_ON_HOST))
        wl_warn(warnings, "pattern.chunks has no effect where all the compute runs in one place, "
                          "as nothing is copied");
    guint32 width = settings->group ? MIN(settings->group, ranks) : ranks;
    if (settings->group && ranks % settings->group)
        wl_warn(warnings, "pattern.group=%u does not divide the job's ranks, so a group has fewer",
                settings->group);
    if (pattern == &wl_hybrid_parallel_pattern && width % settings->tensor)
        wl_warn(warnings, "pattern.tensor=%u does not divide a group's ranks, so a stage has fewer",
                settings->tensor);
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

void wl_pattern_add_strided(WlWorkload *workload, guint32 first, guint32 end, guint32 stride)
{
    guint32 size = (end - first + stride - 1) / stride;
    guint32 *members = g_new(guint32, size);
    for (guint32 i = 0; i < size; i++)
        members[i] = first + i * stride;
    wl_workload_add_communicator(workload, size, members);
}

void wl_pattern_add_rows(WlPatternRun *run, WlWorkload *workload, guint32 width)
{
    run->first_row = workload->communicators->len;
    for (guint32 first = 0; first < run->ranks; first += width)
        wl_pattern_add_strided(workload, first, MIN(first + width, run->ranks), 1);
}

gboolean wl_pattern_compute(const WlPatternRun *run, guint32 index, guint32 parts, WlOp *op)
{
    WlTime whole = run->settings.compute;
    *op = (WlOp){.kind = WL_OP_COMPUTE, .amount = whole / parts + (index < whole % parts)};
    if (wl_pattern_has_roofline(&run->settings))
        *op = (WlOp){.kind = WL_OP_KERNEL,
                     .amount = 1,
                     .tag = (gint32)parts,
                     .computation = &run->settings.work};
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
