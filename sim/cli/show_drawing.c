#include "cli/show_drawing.h"

#include <string.h>

#include "cli/answer.h"
#include "report/basis.h"
#include "report/system/node_plot.h"
#include "report/system/topology_plot.h"

static gboolean has_ending(const char *path, const char *ending)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ending);
}

gboolean wl_is_picture_file(const char *target)
{
    return has_ending(target, ".svg") || has_ending(target, ".png") || has_ending(target, ".pdf");
}

gboolean wl_is_drawing(const char *target)
{
    g_autofree char *name = g_path_get_basename(target);
    return wl_is_picture_file(target) || has_ending(target, "/") ||
           g_file_test(target, G_FILE_TEST_IS_DIR) || !strchr(name, '.');
}

static WlSheet *describe(const WlCluster *cluster, const json_t *row)
{
    const char *name = wl_row_text(row, "name");
    const char *description = wl_row_text(row, "description");
    g_autofree char *price = wl_row_format(row, "price_usd", WL_CELL_DOLLARS);
    WlSheet *sheet = wl_sheet_new(description && *description ? description : name);
    double nodes = wl_row_number(row, "nodes"), cores = wl_row_number(row, "cores");
    wl_sheet_add_answer(sheet, "%s has %.0f node%s of %.0f core%s. Its fabric: %s.", name, nodes,
                        nodes == 1 ? "" : "s", cores, cores == 1 ? "" : "s",
                        wl_row_text(row, "topology"));
    if (json_is_number(json_object_get(row, "price_usd")))
        wl_sheet_add_answer(sheet, "Its parts cost %s.", price);
    wl_sheet_rest_on_settings(sheet, name, cluster->system->settings);
    return sheet;
}

gboolean wl_show_draw(const WlArguments *arguments, const WlCluster *cluster,
                      const json_t *document, GString *text, GError **error)
{
    const char *target = arguments->output;
    const char *name = arguments->operands[0];
    gboolean is_file = wl_is_picture_file(target);
    gboolean is_fabric = wl_arguments_flag(arguments, "fabric") != NULL;
    g_autoptr(GArray) figures = wl_figures_new();
    if (!is_fabric)
        wl_figures_add(figures, "node", "A node", wl_node_plot(cluster->system, name));
    if (is_fabric || !is_file)
        wl_figures_add(figures, "fabric", "The fabric", wl_topology_plot(cluster->topology, name));
    if (!is_file) {
        g_autoptr(WlSheet) sheet =
            describe(cluster, json_array_get(json_object_get(document, "rows"), 0));
        g_string_append_printf(text, "\nThe drawings and report.html are in %s\n", target);
        return wl_write_report(arguments, document, sheet, figures, error);
    }
    const WlFigure *figure = &g_array_index(figures, WlFigure, 0);
    GBytes *bytes = has_ending(target, ".svg")   ? figure->picture.svg
                    : has_ending(target, ".png") ? figure->picture.png
                                                 : figure->picture.pdf;
    g_string_append_printf(text, "\nDrew the %s in %s\n", figure->name, target);
    return wl_graphics_load(error) &&
           wl_file_write(target, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}
