/* What -o DIR writes, for any command. */
#pragma once
#include "cli/command.h"
#include "report/folder.h"

/* Makes the folder, and writes the results, the plots and the page, which names this command unless
 * the sheet already has one. */
gboolean wl_write_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                         const GArray *figures, GError **error);
