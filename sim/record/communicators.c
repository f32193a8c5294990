#include "record/communicators.h"

#include <stdlib.h>

#include "record/transfers.h"

/* Stands for the exchange in which members agree on a new context: an estimate. */
enum { AGREEMENT_BYTES = 8 };

int *wl_group_places(MPI_Group group, MPI_Group whole, int *size)
{
    PMPI_Group_size(group, size);
    int *own = wl_resize(NULL, (size_t)*size, sizeof(int));
    int *places = wl_resize(NULL, (size_t)*size, sizeof(int));
    for (int i = 0; i < *size; i++)
        own[i] = i;
    if (*size)
        PMPI_Group_translate_ranks(group, *size, own, whole, places);
    free(own);
    return places;
}

/* Appends one side's ranks as runs of (first, count, step), and returns how many ranks there are,
 * or 0 if one is not in the world. */
static int append_runs(WlBuffer *runs, size_t *fields, MPI_Group group)
{
    int size = 0;
    int *ranks = wl_group_places(group, wl_recorder.world, &size);
    PMPI_Group_free(&group);
    for (int i = 0; i < size; i++)
        if (ranks[i] == MPI_UNDEFINED)
            size = 0;
    for (int first = 0; first < size; *fields += 3) {
        int step = first + 1 < size ? ranks[first + 1] - ranks[first] : 0;
        int count = 1;
        while (first + count < size && ranks[first + count] - ranks[first + count - 1] == step)
            count++;
        wl_buffer_number(runs, (uint64_t)ranks[first]);
        wl_buffer_number(runs, (uint64_t)count);
        wl_buffer_number(runs, (uint64_t)(step < 0 ? -2 * step - 1 : 2 * step));
        first += count;
    }
    free(ranks);
    return size;
}

static uint32_t find(MPI_Comm communicator)
{
    return wl_handles_find(&wl_recorder.handles, WL_KEY(WL_COMMUNICATORS, communicator, NULL));
}

static void forget(WlHandleKey key)
{
    uint32_t id = wl_handles_find(&wl_recorder.handles, key);
    if (id)
        wl_handles_remove(&wl_recorder.handles, id);
}

/* Gives `key` an id, with the members of `like`. Returns 0 if some are outside the world. */
static uint32_t define(WlHandleKey key, MPI_Comm like, uint32_t parent)
{
    forget(key);
    WlBuffer runs = {0};
    size_t fields = 0;
    MPI_Group group = MPI_GROUP_NULL;
    int is_inter = 0;
    int remote = 0;
    PMPI_Comm_test_inter(like, &is_inter);
    PMPI_Comm_group(like, &group);
    int size = append_runs(&runs, &fields, group);
    if (is_inter) {
        PMPI_Comm_remote_group(like, &group);
        remote = append_runs(&runs, &fields, group);
    }
    uint32_t id = size && (remote || !is_inter) ? wl_handles_add(&wl_recorder.handles, key) : 0;
    if (id) {
        wl_handle(id)->size = size;
        wl_handle(id)->is_inter = is_inter;
        PMPI_Comm_rank(like, &wl_handle(id)->member);
        WL_ADD(WL_RECORD_COMMUNICATOR, fields, id, parent, (uint64_t)remote);
        wl_buffer_append(&wl_recorder.parts, &runs);
    }
    free(runs.data);
    return id;
}

void wl_communicators_start(void)
{
    PMPI_Comm_group(MPI_COMM_WORLD, &wl_recorder.world);
    uint32_t world =
        wl_handles_add(&wl_recorder.handles, WL_KEY(WL_COMMUNICATORS, MPI_COMM_WORLD, NULL));
    PMPI_Comm_size(MPI_COMM_WORLD, &wl_handle(world)->size);
    PMPI_Comm_rank(MPI_COMM_WORLD, &wl_handle(world)->member);
    define(WL_KEY(WL_COMMUNICATORS, MPI_COMM_SELF, NULL), MPI_COMM_SELF, 0);
}

static uint32_t skip_unless(uint32_t id)
{
    if (!id)
        wl_add_skipped();
    return id;
}

uint32_t wl_communicator_id(MPI_Comm communicator)
{
    return skip_unless(find(communicator));
}

uint32_t wl_window_id(MPI_Win window)
{
    return skip_unless(wl_handles_find(&wl_recorder.handles, WL_KEY(WL_WINDOWS, window, NULL)));
}

static void add_agreement(uint32_t communicator, const MPI_Request *request)
{
    uint32_t id = wl_request_open(request, communicator != 0);
    if (skip_unless(communicator))
        WL_ADD(WL_RECORD_COLLECTIVE, 0, communicator, id, WL_RECORDED_IMPLIED,
               WL_RECORDED_ALLREDUCE, 0, AGREEMENT_BYTES);
}

void wl_add_window(MPI_Win window, MPI_Comm communicator)
{
    uint32_t parent = find(communicator);
    add_agreement(parent, NULL);
    define(WL_KEY(WL_WINDOWS, window, NULL), communicator, parent);
}

/* For a call that all of the parent's members make. */
static void add_child(MPI_Comm parent, MPI_Comm made)
{
    add_agreement(find(parent), NULL);
    if (made != MPI_COMM_NULL)
        define(WL_KEY(WL_COMMUNICATORS, made, NULL), made, find(parent));
}

/* For a call that only the new communicator's members make. */
static void add_by_members(uint32_t parent, MPI_Comm made)
{
    if (made != MPI_COMM_NULL)
        add_agreement(define(WL_KEY(WL_COMMUNICATORS, made, NULL), made, parent), NULL);
}

/* The copy cannot be asked for its members until the request is complete. */
static void add_future_copy(MPI_Comm parent, MPI_Comm made, const MPI_Request *request)
{
    add_agreement(find(parent), request);
    define(WL_KEY(WL_COMMUNICATORS, made, NULL), parent, find(parent));
}

WL_WRAP(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), add_child(comm, *made))

WL_WRAP(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made),
        add_child(comm, *made))

WL_WRAP(Comm_idup, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request), (comm, made, request),
        add_future_copy(comm, *made, request))

#if MPI_VERSION >= 4
WL_WRAP(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
        (comm, info, made, request), add_future_copy(comm, *made, request))
#endif

WL_WRAP(Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *made), (comm, colour, key, made),
        add_child(comm, *made))

WL_WRAP(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made),
        (comm, type, key, info, made), add_child(comm, *made))

WL_WRAP(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made),
        add_child(comm, *made))

WL_WRAP(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made),
        (comm, group, tag, made), add_by_members(find(comm), *made))

WL_WRAP(Cart_create,
        (MPI_Comm comm, int count, const int *sizes, const int *periods, int reorder,
         MPI_Comm *made),
        (comm, count, sizes, periods, reorder, made), add_child(comm, *made))

WL_WRAP(Cart_sub, (MPI_Comm comm, const int *kept, MPI_Comm *made), (comm, kept, made),
        add_child(comm, *made))

WL_WRAP(Graph_create,
        (MPI_Comm comm, int count, const int *index, const int *edges, int reorder, MPI_Comm *made),
        (comm, count, index, edges, reorder, made), add_child(comm, *made))

WL_WRAP(Dist_graph_create,
        (MPI_Comm comm, int count, const int *sources, const int *degrees, const int *targets,
         const int *weights, MPI_Info info, int reorder, MPI_Comm *made),
        (comm, count, sources, degrees, targets, weights, info, reorder, made),
        add_child(comm, *made))

WL_WRAP(Dist_graph_create_adjacent,
        (MPI_Comm comm, int ins, const int *sources, const int *in_weights, int outs,
         const int *targets, const int *out_weights, MPI_Info info, int reorder, MPI_Comm *made),
        (comm, ins, sources, in_weights, outs, targets, out_weights, info, reorder, made),
        add_child(comm, *made))

WL_WRAP(Intercomm_create,
        (MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag, MPI_Comm *made),
        (local, leader, bridge, remote_leader, tag, made), add_by_members(0, *made))

WL_WRAP(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *made), (comm, high, made),
        add_child(comm, *made))

WL_WRAP(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *made), (info, comm, made),
        wl_add_window(*made, comm))

/* The handle is forgotten first, since another thread may be given it as soon as it is free. */
static int release(WlMpiFunction function, int (*real)(MPI_Comm *), MPI_Comm *comm)
{
    WlCall call = wl_call_begin(function);
    pthread_mutex_lock(&wl_recorder.lock);
    if (comm && *comm != MPI_COMM_WORLD && *comm != MPI_COMM_SELF)
        forget(WL_KEY(WL_COMMUNICATORS, *comm, NULL));
    pthread_mutex_unlock(&wl_recorder.lock);
    wl_call_returned(&call, real(comm));
    return wl_call_end(&call);
}

WL_WRAPPER(Comm_free, MPI_Comm *comm)
{
    return release(WL_MPI_Comm_free, PMPI_Comm_free, comm);
}

WL_WRAPPER(Comm_disconnect, MPI_Comm *comm)
{
    return release(WL_MPI_Comm_disconnect, PMPI_Comm_disconnect, comm);
}
