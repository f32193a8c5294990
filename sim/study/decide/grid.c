#include "study/decide/grid.h"

static void add_grids(GArray *grids, WlGrid grid, guint32 axis, guint32 left)
{
    if (axis + 1 == grid.axes) {
        grid.extents[axis] = left;
        g_array_append_val(grids, grid);
        return;
    }
    for (guint32 extent = 1; extent <= left; extent++) {
        grid.extents[axis] = extent;
        if (left % extent == 0)
            add_grids(grids, grid, axis + 1, left / extent);
    }
}

GArray *wl_grids_list(guint32 ranks, guint32 axes)
{
    GArray *grids = g_array_new(FALSE, FALSE, sizeof(WlGrid));
    add_grids(grids, (WlGrid){.axes = axes}, 0, ranks);
    return grids;
}

guint32 wl_grid_direction(const WlGrid *grid, guint32 from, guint32 to, WlDirection *direction)
{
    guint32 moved = 0;
    *direction = (WlDirection){{0}};
    for (guint32 axis = 0; axis < grid->axes; axis++) {
        guint32 extent = grid->extents[axis];
        guint32 ahead = (to % extent + extent - from % extent) % extent;
        if (ahead > 1 && ahead < extent - 1)
            return 0;
        direction->moves[axis] = (gint8)(ahead > 1 ? -1 : (int)ahead);
        moved += ahead > 0;
        from /= extent;
        to /= extent;
    }
    return moved;
}

guint32 wl_grid_neighbour(const WlGrid *grid, guint32 rank, WlDirection direction, int sign)
{
    guint32 neighbour = 0;
    guint32 stride = 1;
    for (guint32 axis = 0; axis < grid->axes; axis++) {
        guint32 extent = grid->extents[axis];
        guint32 ahead = (guint32)((int)extent + sign * direction.moves[axis]);
        neighbour += (rank / stride + ahead) % extent * stride;
        stride *= extent;
    }
    return neighbour;
}

double wl_grid_border_ratio(const WlGrid *from, const WlGrid *to, WlDirection direction)
{
    double ratio = 1;
    for (guint32 axis = 0; axis < from->axes; axis++)
        if (!direction.moves[axis])
            ratio *= (double)from->extents[axis] / to->extents[axis];
    return ratio;
}

guint wl_direction_number(WlDirection direction)
{
    guint number = 0;
    for (guint32 axis = 0; axis < WL_GRID_AXES; axis++)
        number = 3 * number + (guint)(direction.moves[axis] + 1);
    return number;
}

char *wl_grid_name(const WlGrid *grid)
{
    GString *name = g_string_new(NULL);
    for (guint32 axis = 0; axis < grid->axes; axis++)
        g_string_append_printf(name, "%s%u", axis ? "x" : "", grid->extents[axis]);
    return g_string_free(name, FALSE);
}
