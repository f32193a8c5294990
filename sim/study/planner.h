/* What planner.c, machines.c and loads.c share while they turn a request into runs. */
#pragma once
#include "study/axes.h"
#include "study/changes.h"
#include "study/study.h"

typedef struct {
    WlStudy *study;
    const WlAxes *axes;
    const WlChanges *changes;
    GPtrArray *loads;          /* WlSettings, before the changes */
    GArray *machines;          /* WlCase: all but the axes */
    const GPtrArray *scripted; /* the variables of --env-file */
} WlPlanner;

/* Fills an empty study from its request. `lent` may be NULL; see wl_study_new_with_trace(). */
gboolean wl_study_plan(WlStudy *study, WlWorkload *lent, GError **error);

gboolean wl_planner_read_loads(WlPlanner *planner, GError **error);

/* After the loads. */
gboolean wl_planner_read_machines(WlPlanner *planner, GError **error);

/* Adds the machine under each load. Changes to loads leave the idle machine idle. */
gboolean wl_planner_add_loads(WlPlanner *planner, WlCase machine, GError **error);
