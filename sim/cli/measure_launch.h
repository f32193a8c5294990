/* Runs the measuring program under the user's launcher. */
#pragma once
#include <glib.h>

/* The path of the program for that ABI, "openmpi" or "mpich". With NULL, it is that of the MPI
 * whose launcher is in the command, or else on $PATH. */
char *wl_measure_find_program(const char *const *command, const char *abi, GError **error);

/* Adds the program to the command, runs it, and returns the file that it printed. Whatever else it
 * prints goes to standard error. */
char *wl_measure_launch(const char *const *command, const char *program, double seconds,
                        GError **error);
