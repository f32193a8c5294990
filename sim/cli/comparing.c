#include "cli/comparing.h"

#include "report/folder.h"
#include "study/validation.h"

gboolean wl_comparing_begin(WlComparing *comparing, const WlArguments *arguments, GError **error)
{
    guint threads = wl_arguments_threads(arguments, error);
    comparing->request = wl_request_new();
    if (!threads || !wl_arguments_fill_request(arguments, comparing->request, error))
        return FALSE;
    comparing->measurements =
        wl_measurements_read((const char *const *)arguments->operands, NULL, error);
    if (!comparing->measurements ||
        !wl_measurements_keep_sizes(comparing->measurements, comparing->request, error))
        return FALSE;
    wl_progress_bar_init(&comparing->bar);
    comparing->predictor = (WlPredictor){comparing->request,     threads,         NULL,
                                         wl_progress_bar_update, &comparing->bar, FALSE};
    return !arguments->output || wl_folder_prepare(arguments->output, error);
}

void wl_comparing_clear(WlComparing *comparing)
{
    g_clear_pointer(&comparing->request, wl_request_free);
    g_clear_pointer(&comparing->measurements, wl_measurements_free);
}
