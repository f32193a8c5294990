#include "node/core.h"

void wl_core_init(WlCore *core, const WlLoad *load, guint64 stream)
{
    *core = (WlCore){.load = load->count ? load : NULL, .stream = stream};
    core->own = wl_load_own_time(load, stream, 0);
}

static void move(WlCore *core, WlTime clock, WlTime own, WlTime *bucket)
{
    *bucket += own - core->own;
    core->times.stolen += (clock - core->clock) - (own - core->own);
    core->clock = clock;
    core->own = own;
}

void wl_core_work_loaded(WlCore *core, WlTime work, WlTime *bucket)
{
    if (work == 0 || core->clock >= WL_TIME_LIMIT)
        return;
    WlTime own = wl_time_add(core->own, work);
    move(core, wl_load_wall_time(core->load, core->stream, own), own, bucket);
}

void wl_core_pass_loaded(WlCore *core, WlTime until, WlTime *bucket)
{
    move(core, until, wl_load_own_time(core->load, core->stream, until), bucket);
}
