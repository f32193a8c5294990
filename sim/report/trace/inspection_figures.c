/* With two traces, each bar plot has both, and each has its own matrix. */
#include "report/plot/bar_plot.h"
#include "report/plot/matrix_plot.h"
#include "report/trace/inspection.h"

enum { MOST_FUNCTIONS = 16, MOST_RANK_BARS = 32 };

static const WlBarPart PLAIN[] = {{"", WL_COMPUTE_COLOUR}, {NULL, 0}};

static const char *heading_of(const WlInspection *inspection, guint index)
{
    return inspection->count > 1 ? inspection->traces[index]->trace->name : "";
}

static WlFigure functions(const WlInspection *inspection, const json_t *rows, const char *subtitle)
{
    gboolean timed = TRUE;
    for (guint i = 0; i < inspection->count; i++)
        timed &= inspection->traces[i]->trace->counts.recorded_time >= 0;
    g_autoptr(WlBarPlot) plot =
        wl_bar_plot_new(PLAIN, timed ? WL_QUANTITY_TIME : WL_QUANTITY_NUMBER);
    for (guint i = 0; i < inspection->count; i++) {
        const json_t *list = json_object_get(json_array_get(rows, i), "functions");
        wl_bar_plot_add_panel(plot, heading_of(inspection, i), FALSE);
        for (size_t j = 0; j < MIN(json_array_size(list), MOST_FUNCTIONS); j++) {
            const json_t *entry = json_array_get(list, j);
            double value = timed ? wl_row_number(entry, "time_us") * WL_MICROSECOND
                                 : wl_row_number(entry, "calls");
            wl_bar_plot_add(plot, json_string_value(json_object_get(entry, "name")), "", &value);
        }
    }
    const char *title = timed ? "Time in the costliest functions, for the mean rank"
                              : "Calls of the commonest functions";
    return (WlFigure){"functions", title, wl_bar_plot_draw(plot, title, subtitle)};
}

static WlFigure sizes(const WlInspection *inspection, const json_t *rows, const char *subtitle)
{
    static const char title[] = "Point-to-point messages by size";
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(PLAIN, WL_QUANTITY_NUMBER);
    for (guint i = 0; i < inspection->count; i++) {
        const json_t *list = json_object_get(json_array_get(rows, i), "sizes");
        wl_bar_plot_add_panel(plot, heading_of(inspection, i), FALSE);
        for (size_t j = 0; j < json_array_size(list); j++) {
            const json_t *entry = json_array_get(list, j);
            g_autofree char *from = wl_row_format(entry, "from_bytes", WL_CELL_BYTES);
            g_autofree char *below = wl_row_format(entry, "below_bytes", WL_CELL_BYTES);
            g_autofree char *label = g_strdup_printf("%s to under %s", from, below);
            wl_bar_plot_add(plot, label, "", &(double){wl_row_number(entry, "messages")});
        }
    }
    return (WlFigure){"sizes", title, wl_bar_plot_draw(plot, title, subtitle)};
}

/* Where ranks are many, a bar shows the one of its group that computes most. */
static WlFigure ranks(const WlInspection *inspection, const char *subtitle)
{
    static const WlBarPart parts[] = {
        {"compute", WL_COMPUTE_COLOUR}, {"in MPI", WL_WAIT_COLOUR}, {NULL, 0}};
    static const char title[] = "Each rank's time";
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(parts, WL_QUANTITY_TIME);
    for (guint i = 0; i < inspection->count; i++) {
        const WlStatistics *statistics = inspection->traces[i];
        guint32 count = statistics->trace->ranks;
        guint32 group = (count - 1) / MOST_RANK_BARS + 1;
        wl_bar_plot_add_panel(plot, heading_of(inspection, i), FALSE);
        for (guint32 first = 0; first < count; first += group) {
            guint32 last = MIN(first + group, count) - 1;
            guint32 most = first;
            for (guint32 rank = first; rank <= last; rank++)
                most = statistics->compute[rank] > statistics->compute[most] ? rank : most;
            g_autofree char *label =
                group > 1 ? g_strdup_printf("rank %u, busiest of %u to %u", most, first, last)
                          : g_strdup_printf("rank %u", most);
            wl_bar_plot_add(plot, label, "",
                            (double[]){statistics->compute[most], statistics->in_mpi[most]});
        }
    }
    return (WlFigure){"ranks", title, wl_bar_plot_draw(plot, title, subtitle)};
}

GArray *wl_inspection_figures(const WlInspection *inspection, const json_t *document)
{
    static const char title[] = "Bytes of point-to-point messages between ranks";
    const json_t *rows = json_object_get(document, "rows");
    const char *subtitle = inspection->count > 1 ? "" : inspection->traces[0]->trace->name;
    WlFigure bars[] = {functions(inspection, rows, subtitle), sizes(inspection, rows, subtitle),
                       ranks(inspection, subtitle)};
    GArray *figures = g_array_append_vals(wl_figures_new(), bars, G_N_ELEMENTS(bars));
    for (guint i = 0; i < inspection->count; i++) {
        const char *name = inspection->traces[i]->trace->name;
        WlFigure matrix = {i ? "matrix-second" : "matrix", title,
                           wl_matrix_plot_draw(inspection->traces[i]->messages, title, name)};
        g_array_append_val(figures, matrix);
    }
    return figures;
}
