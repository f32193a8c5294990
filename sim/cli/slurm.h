/* --slurm: a job array with a task for each shard, and a job that merges them. */
#pragma once
#include "cli/arguments.h"

/* Writes the two scripts, submits them unless this is a dry run, and prints what it did. */
gboolean wl_slurm_submit(const WlArguments *arguments, guint runs, GError **error);
