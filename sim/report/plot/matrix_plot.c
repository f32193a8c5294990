#include "report/plot/matrix_plot.h"

#include "report/plot/heat_map.h"

enum { MOST_CELLS = 128 };

WlPicture wl_matrix_plot_draw(const WlTally *messages, const char *title, const char *subtitle)
{
    guint32 group = (messages->ranks - 1) / MOST_CELLS + 1;
    guint32 cells = (messages->ranks - 1) / group + 1;
    g_autofree double *bytes = g_new0(double, (gsize)cells *cells);
    for (guint i = 0; i < messages->pairs->len; i++) {
        const WlPair *pair = &g_array_index(messages->pairs, WlPair, i);
        bytes[pair->source / group * cells + pair->destination / group] += (double)pair->bytes;
    }
    g_autofree char *across =
        group > 1 ? g_strdup_printf("receiver, in blocks of %u ranks", group) : NULL;
    g_autoptr(WlHeatMap) map = wl_heat_map_new("sender", across ? across : "receiver",
                                               (WlAxis){"sent", WL_CELL_BYTES, WL_SCALE_LOG});
    for (guint32 cell = 0; cell < cells * cells; cell++) {
        g_autofree char *row = g_strdup_printf("%u", cell / cells * group);
        g_autofree char *column = g_strdup_printf("%u", cell % cells * group);
        wl_heat_map_set(map, row, column, bytes[cell]);
    }
    return wl_heat_map_draw(map, title, subtitle);
}
