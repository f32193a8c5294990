/* A diagnosis simulates each point about a hundred times, so it takes a sample of them. */
#include <math.h>
#include <string.h>

#include "study/diagnose/trial.h"

enum { MOST_POINTS = 60, FEWEST_SIZES = 6, MOST_SERIES = 10 };
#define MOST_MESSAGES 5e4 /* in one operation */

typedef struct {
    const WlPoint *first;
    guint count;
    guint rank; /* among its benchmark's series, from the cheapest */
    double messages;
} Series;

static double count_messages(const WlPoint *point)
{
    if (point->victims)
        return INFINITY;
    gboolean is_dense =
        strstr(point->benchmark, "alltoall") || strstr(point->benchmark, "allgather");
    gboolean has_window =
        strstr(point->benchmark, "bandwidth") || strstr(point->benchmark, "-rate");
    return point->ranks * (is_dense ? point->ranks : has_window ? 64 : 4 * log2(point->ranks + 1));
}

static int by_cost(const void *first, const void *second)
{
    const Series *a = first;
    const Series *b = second;
    return (a->messages > b->messages) - (a->messages < b->messages);
}

static int by_turn(const void *first, const void *second)
{
    const Series *a = first;
    const Series *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int by_place(const void *first, const void *second)
{
    const Series *a = first;
    const Series *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

static gboolean are_alike(const WlPoint *a, const WlPoint *b)
{
    return a->benchmark == b->benchmark && a->memory == b->memory &&
           (a->nodes > 1) == (b->nodes > 1) && (a->ppn > 1) == (b->ppn > 1);
}

/* Each kind of series has its cheapest taken before any has a second. */
static void choose_series(GArray *all)
{
    g_array_sort(all, by_cost);
    Series *series = (Series *)(void *)all->data;
    guint affordable = MIN(all->len, 1);
    while (affordable < all->len && series[affordable].messages <= MOST_MESSAGES)
        affordable++;
    for (guint i = 0; i < affordable; i++)
        for (guint j = 0; j < i && series[i].rank < MOST_SERIES; j++)
            series[i].rank += are_alike(series[i].first, series[j].first) ? 1 : 0;
    g_array_set_size(all, affordable);
    g_array_sort(all, by_turn);
    g_array_set_size(all, MIN(affordable, MOST_SERIES));
    g_array_sort(all, by_place);
}

static GArray *list_series(const GArray *points)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Series));
    for (guint i = 0; i < points->len; i++) {
        const WlPoint *point = &g_array_index(points, WlPoint, i);
        Series *last = all->len ? &g_array_index(all, Series, all->len - 1) : NULL;
        if (point->flags & WL_POINT_SENDS_NOTHING)
            continue;
        if (last && last->first->series == point->series)
            last->count++;
        else
            g_array_append_vals(all, &(Series){point, 1, 0, count_messages(point)}, 1);
    }
    return all;
}

GArray *wl_points_sample(const GArray *points)
{
    g_autoptr(GArray) all = list_series(points);
    GArray *sample = g_array_new(FALSE, FALSE, sizeof(WlPoint));
    choose_series(all);
    for (guint i = 0; i < all->len; i++) {
        const Series *series = &g_array_index(all, Series, i);
        guint sizes = MIN(series->count, MAX(MOST_POINTS / all->len, FEWEST_SIZES));
        for (guint j = 0; j < sizes; j++) {
            WlPoint point =
                series->first[sizes > 1 ? (guint64)j * (series->count - 1) / (sizes - 1) : 0];
            point.algorithm = point.load = NULL;
            g_array_append_val(sample, point);
        }
    }
    return sample;
}
