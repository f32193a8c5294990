/* The options of the fabric report, and of the benchmarks that load a fabric. For axes.c. */
#pragma once
#include "study/request.h"
#include "study/simulate.h"

/* For a run that has its benchmark, if any. Makes `incast` open-loop if it is offered a load, and
 * refuses the options that such benchmarks cannot use. */
gboolean wl_fabric_options_read(WlRun *common, const WlRequest *request, GError **error);
