/* --save-scenario FILE. Both do nothing without that flag. */
#pragma once
#include "cli/arguments.h"

/* Refuses, before a long study, a file that must not be replaced or text that a file cannot hold.
 */
gboolean wl_arguments_check_scenario(const WlArguments *arguments, GError **error);

gboolean wl_arguments_save_scenario(const WlArguments *arguments, GError **error);
