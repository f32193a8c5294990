#include "report/plot/figures.h"

static void clear_figure(void *figure)
{
    wl_picture_clear(&((WlFigure *)figure)->picture);
}

GArray *wl_figures_new(void)
{
    GArray *figures = g_array_new(FALSE, FALSE, sizeof(WlFigure));
    g_array_set_clear_func(figures, clear_figure);
    return figures;
}

void wl_figures_add(GArray *figures, const char *name, const char *title, WlPicture picture)
{
    WlFigure figure = {g_intern_string(name), g_intern_string(title), picture};
    g_array_append_val(figures, figure);
}
