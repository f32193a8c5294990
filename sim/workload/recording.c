#include "workload/trace.h"

static WlTraceRole recognise(G_GNUC_UNUSED const WlTraceSample *sample)
{
    return WL_TRACE_FOREIGN;
}

const WlTraceFormat wl_recording_format = {"wirelag", recognise, NULL};
