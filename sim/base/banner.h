/* The lines that a batch system, a launcher or a module system prints above a program's output.
 *
 * They are those before a file's first line of content, if one of them is a rule of dashes or the
 * like, a labelled message ("srun: ..."), a sentence, or a variable such as SLURM_JOB_ID=7. */
#pragma once
#include <glib.h>

/* Whether a line, without its leading spaces, is one of a format's. It should also say so of a
 * mistyped one, which is then refused and not passed over. Blank lines and # comments do not come.
 */
typedef gboolean WlIsContent(const char *line);

/* Overwrites a banner with spaces, so that lines keep their numbers. The text is whole lines. */
void wl_banner_blank(char *text, gsize length, WlIsContent *is_content);
