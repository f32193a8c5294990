/* A study's runs as a timeline in Chrome's trace-event JSON, which Perfetto opens: a process for
 * each row, a thread for each rank, a slice for each piece of work or wait, and an arrow for each
 * message. It is streamed while the runs are made again. */
#pragma once
#include "report/plot/figures.h"
#include "study/study.h"

/* Also adds a Gantt plot to the figures, if the study is small enough to have one. */
gboolean wl_timeline_write(const char *path, const WlStudy *study, const json_t *document,
                           GArray *figures, GError **error);
