#include "cli/comparing.h"

#include "cli/paths.h"
#include "report/folder.h"
#include "study/validation.h"

/* `bench -o` leaves its results.csv where a report's would go. */
static gboolean check_output(const char *folder, const GArray *samples, GError **error)
{
    g_autofree char *table = g_build_filename(folder, "results.csv", NULL);
    for (guint i = 0; i < samples->len; i++) {
        const WlPoint *sample = &g_array_index(samples, WlPoint, i);
        if ((!i || sample->file != sample[-1].file) && wl_is_same_file(sample->file, table))
            return wl_refuse_lost_input(table, error);
    }
    return wl_folder_prepare(folder, error);
}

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
    return !arguments->output ||
           check_output(arguments->output, comparing->measurements->samples, error);
}

void wl_comparing_clear(WlComparing *comparing)
{
    g_clear_pointer(&comparing->request, wl_request_free);
    g_clear_pointer(&comparing->measurements, wl_measurements_free);
}
