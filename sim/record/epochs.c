/* The synchronisation of one-sided calls. */
#include <stdlib.h>

#include "record/communicators.h"

static void add_step(WlEpochStep step, MPI_Win window, int assertions, const int *members,
                     int count)
{
    uint32_t id = wl_window_id(window);
    if (!id)
        return;
    WL_ADD(WL_RECORD_EPOCH, (size_t)count, id, 0,
           (assertions & MPI_MODE_NOCHECK) ? WL_RECORDED_NO_CHECK : 0, step);
    for (int i = 0; i < count; i++)
        wl_add_number((uint64_t)members[i] + 1);
}

static void add_for_all(WlEpochStep step, MPI_Win window)
{
    add_step(step, window, 0, NULL, 0);
}

static void add_for_one(WlEpochStep step, MPI_Win window, int assertions, int target)
{
    if (target != MPI_PROC_NULL)
        add_step(step, window, assertions, &target, 1);
}

static void add_for_group(WlEpochStep step, MPI_Win window, int assertions, MPI_Group group)
{
    MPI_Group whole = MPI_GROUP_NULL;
    int count = 0;
    PMPI_Win_get_group(window, &whole);
    int *members = wl_group_places(group, whole, &count);
    PMPI_Group_free(&whole);
    add_step(step, window, assertions, members, count);
    free(members);
}

#define FOR_ALL(name, step) WL_WRAP(name, (MPI_Win window), (window), add_for_all(step, window))
#define FOR_ONE(name, step)                                                                        \
    WL_WRAP(name, (int target, MPI_Win window), (target, window),                                  \
            add_for_one(step, window, 0, target))
#define FOR_GROUP(name, step)                                                                      \
    WL_WRAP(name, (MPI_Group group, int assertions, MPI_Win window), (group, assertions, window),  \
            add_for_group(step, window, assertions, group))

FOR_ONE(Win_unlock, WL_EPOCH_FLUSH)
FOR_ONE(Win_flush, WL_EPOCH_FLUSH)
FOR_ONE(Win_flush_local, WL_EPOCH_FLUSH_LOCAL)
FOR_ALL(Win_unlock_all, WL_EPOCH_FLUSH)
FOR_ALL(Win_flush_all, WL_EPOCH_FLUSH)
FOR_ALL(Win_flush_local_all, WL_EPOCH_FLUSH_LOCAL)
FOR_GROUP(Win_post, WL_EPOCH_POST)
FOR_GROUP(Win_start, WL_EPOCH_START)
FOR_ALL(Win_complete, WL_EPOCH_COMPLETE)
FOR_ALL(Win_wait, WL_EPOCH_WAIT)

WL_WRAP(Win_fence, (int assertions, MPI_Win window), (assertions, window),
        add_for_all(WL_EPOCH_FENCE, window))

WL_WRAP(Win_lock, (int type, int target, int assertions, MPI_Win window),
        (type, target, assertions, window), add_for_one(WL_EPOCH_LOCK, window, assertions, target))

WL_WRAP(Win_lock_all, (int assertions, MPI_Win window), (assertions, window),
        add_for_all(WL_EPOCH_LOCK, window))

WL_WRAPPER(Win_test, MPI_Win window, int *done)
{
    WlCall call = wl_poll_begin(WL_MPI_Win_test);
    if (wl_call_returned(&call, PMPI_Win_test(window, done)) && *done)
        add_for_all(WL_EPOCH_WAIT, window);
    return wl_call_end(&call);
}

/* No member returns until all have called it, as in a fence. */
WL_WRAPPER(Win_free, MPI_Win *window)
{
    WlCall call = wl_call_begin(WL_MPI_Win_free);
    MPI_Win before = window ? *window : MPI_WIN_NULL;
    uint32_t id = wl_call_returned(&call, PMPI_Win_free(window)) ? wl_window_id(before) : 0;
    if (id) {
        add_for_all(WL_EPOCH_FENCE, before);
        wl_handles_remove(&wl_recorder.handles, id);
    }
    return wl_call_end(&call);
}
