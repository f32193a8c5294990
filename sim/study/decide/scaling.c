#include "study/decide/scaling.h"

#include <math.h>

/* The size goes as this power of a rank's share of the work; NAN for a pattern of no known law. */
static double size_power(const WlPattern *pattern, const WlPatternSettings *settings)
{
    if (pattern == &wl_halo_pattern || pattern == &wl_cg_pattern)
        return 1 - 1.0 / MAX(settings->dimensions, 1);
    if (pattern == &wl_wavefront_pattern)
        return 0.5;
    if (pattern == &wl_fft_pattern || pattern == &wl_expert_parallel_pattern)
        return 1;
    if (pattern == &wl_data_parallel_pattern)
        return 0;
    /* More groups divide the batch, and a wider group divides the model. */
    if (pattern == &wl_tensor_parallel_pattern || pattern == &wl_pipeline_parallel_pattern)
        return settings->group ? 1 : 0;
    return (double)NAN;
}

gboolean wl_pattern_divides(const WlPattern *pattern)
{
    return !isnan(size_power(pattern, &(WlPatternSettings){0}));
}

static WlBytes scale_bytes(WlBytes bytes, double factor)
{
    return bytes ? llround(CLAMP((double)bytes * factor, 1, 1e15)) : 0;
}

void wl_run_divide(WlRun *run, guint32 from, guint32 to)
{
    WlPatternSettings *settings = &run->pattern;
    double share = (double)from / to;
    double growth = pow(share, size_power(run->benchmark.pattern, settings));
    run->bytes = MIN(scale_bytes(run->bytes, growth), WL_BYTES_LIMIT);
    settings->compute = wl_time_round((double)settings->compute * share);
    settings->work.flops *= share;
    settings->work.bytes = scale_bytes(settings->work.bytes, share);
    settings->work.to_device = scale_bytes(settings->work.to_device, share);
    settings->work.from_device = scale_bytes(settings->work.from_device, share);
}
