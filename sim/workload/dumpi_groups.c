/* MPI's group constructors, which a rank works out by itself. */
#include "workload/dumpi_rank.h"

enum { EMPTY_GROUP = 2 };

static GArray *new_group(void)
{
    return g_array_new(FALSE, FALSE, sizeof(guint32));
}

static void free_group(void *group)
{
    g_array_unref(group);
}

GHashTable *wl_dumpi_groups_new(void)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
    g_hash_table_insert(groups, wl_dumpi_handle(EMPTY_GROUP), new_group());
    return groups;
}

GArray *wl_dumpi_group(const WlDumpiRank *rank, gint64 handle)
{
    return g_hash_table_lookup(rank->groups, wl_dumpi_handle(handle));
}

static GArray *group_of(WlDumpiRank *rank, const WlDumpiCommunicator *communicator)
{
    GArray *group = communicator ? new_group() : NULL;
    for (guint32 i = 0; communicator && i < communicator->size; i++) {
        guint32 member = (guint32)wl_dumpi_world_rank(rank, communicator, i);
        g_array_append_val(group, member);
    }
    return group;
}

/* Appends the members of `from` that are in `filter`, or those that are not. */
static GArray *append_filtered(const WlDumpiRank *rank, GArray *to, const GArray *from,
                               const GArray *filter, gboolean inside)
{
    g_autofree guint8 *marks = g_new0(guint8, rank->trace->workload->ranks);
    for (guint i = 0; i < filter->len; i++)
        marks[g_array_index(filter, guint32, i)] = 1;
    for (guint i = 0; i < from->len; i++)
        if (marks[g_array_index(from, guint32, i)] == inside)
            g_array_append_val(to, g_array_index(from, guint32, i));
    return to;
}

static GArray *combine(const WlDumpiRank *rank, GArray *first, const GArray *second)
{
    guint variant = rank->record->call->variant;
    if (variant == WL_DUMPI_UNION)
        return append_filtered(rank, g_array_copy(first), second, first, FALSE);
    return append_filtered(rank, new_group(), first, second, variant == WL_DUMPI_INTERSECTION);
}

/* The members at the listed places, or at the ranges of first, last and stride. */
static GArray *pick(WlDumpiRank *rank, const GArray *group, WlDumpiArgument list, gboolean ranges)
{
    g_autoptr(GArray) picked = new_group();
    g_autofree guint8 *taken = g_new0(guint8, group->len + 1);
    guint32 width = ranges ? 3 : 1;
    for (guint32 i = 0; i + width <= list.count; i += width) {
        gint64 last = list.items[ranges ? i + 1 : i];
        gint64 stride = ranges ? list.items[i + 2] : 1;
        for (gint64 at = list.items[i]; stride < 0 ? at >= last : at <= last; at += stride) {
            if (at < 0 || at >= group->len || taken[at]++) {
                (void)wl_dumpi_refuse(
                    rank, "rank %d is repeated, or is not in the group of %u" WL_DUMPI_DAMAGED,
                    (int)at, group->len);
                return NULL;
            }
            g_array_append_val(picked, g_array_index(group, guint32, at));
        }
    }
    return g_steal_pointer(&picked);
}

static GArray *construct(WlDumpiRank *rank)
{
    guint variant = rank->record->call->variant;
    gint64 source = wl_dumpi_value(rank, 0);
    if (variant == WL_DUMPI_GROUP_OF)
        return group_of(rank, g_hash_table_lookup(rank->communicators, wl_dumpi_handle(source)));
    if (variant == WL_DUMPI_GROUP_OF_WINDOW)
        return group_of(rank, wl_dumpi_window_communicator(rank, source));
    GArray *group = wl_dumpi_group(rank, source);
    if (!group || variant == WL_DUMPI_GROUP_UNKNOWN)
        return NULL;
    if (variant <= WL_DUMPI_DIFFERENCE) {
        const GArray *second = wl_dumpi_group(rank, wl_dumpi_value(rank, 1));
        return second ? combine(rank, group, second) : NULL;
    }
    g_autoptr(GArray) picked =
        pick(rank, group, rank->record->arguments[2], variant >= WL_DUMPI_INCLUDE_RANGES);
    if (!picked || variant == WL_DUMPI_INCLUDE || variant == WL_DUMPI_INCLUDE_RANGES)
        return g_steal_pointer(&picked);
    return append_filtered(rank, new_group(), group, picked, FALSE);
}

/* MPI_Group_free is not followed, since a library may give one handle to several callers. */
void wl_dumpi_define_group(WlDumpiRank *rank)
{
    GArray *group = construct(rank);
    void *handle = wl_dumpi_handle(wl_dumpi_last_value(rank));
    if (group)
        g_hash_table_insert(rank->groups, handle, group);
    else
        g_hash_table_remove(rank->groups, handle);
}
