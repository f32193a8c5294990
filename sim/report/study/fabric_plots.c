/* The fabric report's heat maps, and its plot of latencies. */
#include <math.h>

#include "report/labels.h"
#include "report/plot/heat_map.h"
#include "report/plot/scatter_plot.h"
#include "report/study/fabric.h"

enum { MOST_COLUMNS = 64, MOST_TIER_ROWS = 8, NODE_TIERS = 2 /* up and down */ };
#define BUSY 0.5

/* A tier's links fill its rows in order. Where they are too many, a cell shows the highest of
 * several. Links that carried nothing stay blank. */
static void add_tier(WlHeatMap *map, const WlFabricFigures *fabric, guint32 tier, guint32 columns,
                     gboolean of_waits)
{
    const WlTierFigures *own = &g_array_index(fabric->tiers, WlTierFigures, tier);
    guint32 block = (MAX(own->links, 1) - 1) / (columns * MOST_TIER_ROWS) + 1;
    guint32 cells = (own->links + block - 1) / block;
    g_autofree double *values = g_new0(double, MAX(cells, 1));
    for (guint32 cell = 0; cell < cells; cell++)
        values[cell] = NAN;
    for (guint32 i = 0, place = 0; i < fabric->links->len; i++) {
        const WlLinkFigures *link = &g_array_index(fabric->links, WlNamedLink, i).figures;
        if (link->tier != tier)
            continue;
        double *value = &values[place++ / block];
        if (link->bytes > 0)
            *value = fmax(*value, of_waits ? wl_microseconds(link->wait) : link->utilisation);
    }
    for (guint32 cell = 0; cell < cells; cell++) {
        guint32 first = (cell - cell % columns) * block;
        g_autofree char *row = cells > columns
                                   ? g_strdup_printf("%s: %u to %u", own->name, first,
                                                     MIN(first + columns * block, own->links) - 1)
                                   : g_strdup(own->name);
        g_autofree char *column = g_strdup_printf("%u", cell % columns);
        wl_heat_map_set(map, row, column, values[cell]);
    }
}

static void add_heat_map(GArray *figures, const WlFabricView *view, guint row, gboolean of_waits)
{
    const WlFabricFigures *fabric = wl_fabric_of(view->study, row);
    g_autofree char *subtitle = wl_fabric_label(view, row);
    static const WlAxis axes[] = {{"busy", WL_CELL_PERCENT, WL_SCALE_FROM_ZERO},
                                  {"mean wait", WL_CELL_MICROSECONDS, WL_SCALE_FROM_ZERO}};
    guint32 most = 1;
    for (guint i = 0; i < fabric->tiers->len; i++)
        most = MAX(most, g_array_index(fabric->tiers, WlTierFigures, i).links);
    guint32 columns = MIN(most, most > 2 * MOST_COLUMNS ? MOST_COLUMNS : MOST_COLUMNS / 2);
    const char *across =
        most > columns * MOST_TIER_ROWS ? "links in order; the highest in each block" : "link";
    g_autoptr(WlHeatMap) map = wl_heat_map_new("tier", across, axes[of_waits]);
    for (guint32 tier = 0; tier < fabric->tiers->len; tier++)
        add_tier(map, fabric, tier, columns, of_waits);
    g_autofree char *name = wl_fabric_map_name(view, row, of_waits);
    const char *title = of_waits ? "How long packets wait for each link" : "How busy each link is";
    wl_figures_add(figures, name, title, wl_heat_map_draw(map, title, subtitle));
}

static void add_tails(WlScatterPlot *plot, const WlFabricFigures *fabric, const char *label)
{
    for (guint32 i = 0; i < fabric->tail_count; i++) {
        g_autofree char *series = fabric->tail_count > 1
                                      ? g_strdup_printf("%s: %s", label, fabric->tails[i].name)
                                      : g_strdup(label);
        wl_scatter_plot_series(plot, series, WL_JOIN_LINE, NULL, NULL);
        for (gsize point = 0; point < WL_TAIL_POINTS; point++)
            wl_scatter_plot_add(plot, series,
                                (WlDot){.x = wl_microseconds(fabric->tails[i].tail.times[point]),
                                        .y = 1 / wl_tail_rarity(point)});
    }
}

/* A saturated run's latencies depend on its length, so they are left out. */
static void add_latencies(GArray *figures, const WlFabricView *view)
{
    const WlStudy *study = view->study;
    static const char title[] = "The tail of the latencies";
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < study->cases->len; i++) {
        const WlResult *result = g_array_index(study->cases, WlCase, i).result;
        if (wl_fabric_of(study, i) && result->fabric.tail_count && !result->offered.saturated)
            g_array_append_val(rows, i);
    }
    if (!rows->len)
        return;
    g_autoptr(WlScatterPlot) plot =
        wl_scatter_plot_new((WlAxis){"latency", WL_CELL_MICROSECONDS, WL_SCALE_AUTO},
                            (WlAxis){"share that is slower", WL_CELL_PERCENT, WL_SCALE_LOG});
    guint step = (rows->len - 1) / WL_SERIES_COLOURS + 1;
    for (guint i = (rows->len - 1) % step; i < rows->len; i += step) {
        guint row = g_array_index(rows, guint, i);
        g_autofree char *label = wl_fabric_label(view, row);
        add_tails(plot, &g_array_index(study->cases, WlCase, row).result->fabric, label);
    }
    g_autofree char *subtitle = wl_results_heading(view->document);
    g_autofree char *name = wl_fabric_tail_name(view);
    wl_figures_add(figures, name, title, wl_scatter_plot_draw(plot, title, subtitle));
}

/* A map that nobody asked for is left out where a few idle links of one switch are all it has. */
static gboolean is_worth_a_map(const WlCase *one)
{
    const WlFabricFigures *fabric = &one->result->fabric;
    gboolean is_worth = one->run.fabric == WL_FABRIC_ASKED || one->result->packets.are_counted;
    for (guint i = 0; fabric->hot_count && i < fabric->tiers->len; i++) {
        const WlTierFigures *tier = &g_array_index(fabric->tiers, WlTierFigures, i);
        is_worth |= tier->highest > BUSY || (i >= NODE_TIERS && tier->used);
    }
    return fabric->hot_count && is_worth;
}

void wl_figures_add_fabric(GArray *figures, const WlFabricView *view)
{
    const WlStudy *study = view->study;
    g_autoptr(GArray) shown = wl_fabric_shown_cases(study);
    for (guint i = 0; i < shown->len; i++) {
        guint row = g_array_index(shown, guint, i);
        const WlResult *result = g_array_index(study->cases, WlCase, row).result;
        if (!result || !is_worth_a_map(&g_array_index(study->cases, WlCase, row)))
            continue;
        add_heat_map(figures, view, row, FALSE);
        if (result->packets.are_counted)
            add_heat_map(figures, view, row, TRUE);
    }
    add_latencies(figures, view);
}
