/* The threads that make a round's runs. For runner.c. */
#pragma once
#include "study/runner.h"

typedef struct {
    WlCase *one;
    const WlStudy *study;
    WlDigest key;
} WlTask;

/* Starts the tasks in their order, and saves each in the journal, if that is not NULL. Fails only
 * if one cannot be saved. */
gboolean wl_crew_run(WlRunner *runner, WlJournal *journal, const GArray *tasks, GError **error);
