/* The names that a command line may hold, for help and completion. */
#pragma once
#include "study/request.h"

GStrv wl_benchmark_names(void);
GStrv wl_collective_names(void);
GStrv wl_scenario_names(void);
GStrv wl_lesson_names(void);

/* Of every bundled file. */
GStrv wl_file_names(void);

/* The values that an option may take, or NULL if they are numbers or files. One that ends in = or :
 * needs more after it. */
GStrv wl_option_names(WlOption option);
