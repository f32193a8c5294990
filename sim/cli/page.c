#include "cli/page.h"

gboolean wl_write_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                         const GArray *figures, GError **error)
{
    g_autofree char *command = wl_arguments_command_line(arguments);
    wl_sheet_set_command(sheet, command);
    return wl_folder_prepare(arguments->output, error) &&
           wl_folder_write(arguments->output, document, sheet, figures, error);
}
