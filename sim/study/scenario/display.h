/* The settings that say how a part is shown: columns, plot, ratio and side_by_side. */
#pragma once
#include "study/scenario/scenario.h"

/* After its cases have been read. */
gboolean wl_part_read_display(WlScenarioPart *part, GError **error);
