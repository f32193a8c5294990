/* Takes libraries' variables from a job script, a pasted command line, a list of NAME=VALUE lines
 * or Open MPI's mca-params.conf. Nothing is run, and no other file is read.
 *
 * The variables are those that the last launch sees; in a file with no launch, all that it sets. */
#pragma once
#include "base/config.h"

/* `given` is the option that names the file. Its variables go over those in the array. */
gboolean wl_script_read(const WlConfig *given, GPtrArray *variables, GPtrArray *warnings,
                        GError **error);

/* Takes a variable, in place of any of that name. An empty one only removes that. */
void wl_variables_put(GPtrArray *variables, WlConfig *variable);

/* A variable in a list, or NULL. */
WlConfig *wl_variables_find(const GPtrArray *variables, const char *name);
