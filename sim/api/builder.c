/* A workload from a caller's calls, which go on a tape as a trace's do. */
#include <inttypes.h>

#include "api/handles.h"
#include "base/error.h"
#include "workload/tape.h"

typedef struct {
    WlRequestNumbers numbers;
    GHashTable *open; /* from the caller's requests, which are not reused, to the tape's */
    guint32 calls, collectives;
} Rank;

struct WirelagBuilder {
    WlWorkload *workload;
    Rank *ranks;
    GArray *collectives; /* WlOp, as the first rank to reach each one called it */
    GError *error;
};

WirelagBuilder *wirelag_builder_new(const char *name, int ranks)
{
    WirelagBuilder *builder = g_new0(WirelagBuilder, 1);
    name = name && *name ? name : "workload";
    if (ranks < 1 || ranks > WL_RANKS_LIMIT) {
        wl_error_set(&builder->error, WL_ERROR_INPUT, "%s: cannot have %d ranks; give 1 to %d",
                     name, ranks, WL_RANKS_LIMIT);
        ranks = 1;
    }
    builder->workload = wl_workload_new(name, "built", (guint32)ranks);
    builder->workload->place_name = "call";
    g_ptr_array_add(builder->workload->files, g_strdup(name));
    builder->ranks = g_new0(Rank, (gsize)ranks);
    builder->collectives = g_array_new(FALSE, FALSE, sizeof(WlOp));
    wl_tape_begin(builder->workload);
    return builder;
}

static gboolean blame(WirelagBuilder *builder, int rank)
{
    return wl_blame(&builder->error, "%s, call %u of rank %d: ", builder->workload->name,
                    builder->ranks[rank].calls, rank);
}

static gboolean begin_call(WirelagBuilder *builder, int rank)
{
    if (!builder || builder->error)
        return FALSE;
    if (rank < 0 || (guint32)rank >= builder->workload->ranks)
        return wl_refuse(&builder->error, "%s: there is no rank %d; give 0 to %u",
                         builder->workload->name, rank, builder->workload->ranks - 1);
    builder->ranks[rank].calls++;
    return TRUE;
}

static gboolean check(WirelagBuilder *builder, int rank, const char *what, int64_t value,
                      int64_t low, int64_t high)
{
    if (value >= low && value <= high)
        return TRUE;
    wl_error_set(&builder->error, WL_ERROR_INPUT,
                 "the %s is %" PRId64 "; give %" PRId64 " to %" PRId64, what, value, low, high);
    return blame(builder, rank);
}

static void add(WirelagBuilder *builder, int rank, WlOp op)
{
    op.place = builder->ranks[rank].calls;
    wl_tape_add(builder->workload, (guint32)rank, &op);
}

void wirelag_builder_compute(WirelagBuilder *builder, int rank, double microseconds)
{
    if (!begin_call(builder, rank))
        return;
    double picoseconds = microseconds * 1e6;
    if (picoseconds >= 0 && picoseconds < (double)WL_TIME_LIMIT) {
        add(builder, rank, (WlOp){.kind = WL_OP_COMPUTE, .amount = wl_time_round(picoseconds)});
        return;
    }
    wl_error_set(&builder->error, WL_ERROR_INPUT, "compute must take from 0 to 100 days");
    blame(builder, rank);
}

/* Returns the caller's request, which is the number of the call; 0 if there is none. */
static int add_message(WirelagBuilder *builder, int rank, WlOp op, gboolean is_blocking)
{
    gboolean any_peer = op.kind == WL_OP_RECEIVE && op.peer == WIRELAG_ANY;
    gboolean any_tag = op.kind == WL_OP_RECEIVE && op.tag == WIRELAG_ANY;
    if (!begin_call(builder, rank) ||
        !(any_peer || check(builder, rank, "peer", op.peer, 0, builder->workload->ranks - 1)) ||
        !(any_tag || check(builder, rank, "tag", op.tag, 0, G_MAXINT32)) ||
        !check(builder, rank, "size", op.amount, 0, WL_BYTES_LIMIT))
        return 0;
    op.peer = any_peer ? WL_ANY : op.peer;
    op.tag = any_tag ? WL_ANY : op.tag;
    Rank *own = &builder->ranks[rank];
    if (!is_blocking) {
        op.request = wl_request_take(&own->numbers);
        own->open = own->open ? own->open : g_hash_table_new(NULL, NULL);
        g_hash_table_insert(own->open, GUINT_TO_POINTER(own->calls), GUINT_TO_POINTER(op.request));
    }
    add(builder, rank, op);
    return (int)own->calls;
}

static WlOp message(WlOpKind kind, int peer, int tag, int64_t bytes)
{
    return (WlOp){.kind = (guint8)kind, .peer = peer, .tag = tag, .amount = bytes};
}

void wirelag_builder_send(WirelagBuilder *builder, int rank, int to, int tag, int64_t bytes)
{
    add_message(builder, rank, message(WL_OP_SEND, to, tag, bytes), TRUE);
}

void wirelag_builder_recv(WirelagBuilder *builder, int rank, int from, int tag, int64_t bytes)
{
    add_message(builder, rank, message(WL_OP_RECEIVE, from, tag, bytes), TRUE);
}

int wirelag_builder_isend(WirelagBuilder *builder, int rank, int to, int tag, int64_t bytes)
{
    return add_message(builder, rank, message(WL_OP_SEND, to, tag, bytes), FALSE);
}

int wirelag_builder_irecv(WirelagBuilder *builder, int rank, int from, int tag, int64_t bytes)
{
    return add_message(builder, rank, message(WL_OP_RECEIVE, from, tag, bytes), FALSE);
}

void wirelag_builder_wait(WirelagBuilder *builder, int rank, int request)
{
    if (!begin_call(builder, rank))
        return;
    Rank *own = &builder->ranks[rank];
    void *number = NULL;
    if (own->open &&
        g_hash_table_steal_extended(own->open, GINT_TO_POINTER(request), NULL, &number)) {
        add(builder, rank, (WlOp){.kind = WL_OP_WAIT, .request = GPOINTER_TO_UINT(number)});
        wl_request_return(&own->numbers, GPOINTER_TO_UINT(number));
        return;
    }
    wl_error_set(&builder->error, WL_ERROR_INPUT,
                 "the rank has no request %d, or has waited for it already", request);
    blame(builder, rank);
}

static void close_requests(Rank *rank)
{
    g_clear_pointer(&rank->open, g_hash_table_unref);
    wl_request_return_all(&rank->numbers);
}

void wirelag_builder_waitall(WirelagBuilder *builder, int rank)
{
    if (!begin_call(builder, rank))
        return;
    close_requests(&builder->ranks[rank]);
    add(builder, rank, (WlOp){.kind = WL_OP_WAIT_ALL});
}

static void add_collective(WirelagBuilder *builder, int rank, WlOp op)
{
    guint32 number = builder->ranks[rank].collectives++;
    if (number == builder->collectives->len)
        g_array_append_val(builder->collectives, op);
    const WlOp *first = &g_array_index(builder->collectives, WlOp, number);
    if (op.collective == first->collective && op.peer == first->peer &&
        op.amount == first->amount) {
        add(builder, rank, op);
        return;
    }
    wl_error_set(&builder->error, WL_ERROR_INPUT,
                 "this is %s with root %d and %" PRId64 " bytes, where rank %u has %s with root %d "
                 "and %" PRId64 " bytes; all ranks must make the same collective calls",
                 wl_collective_name(op.collective), op.peer, op.amount, first->member,
                 wl_collective_name(first->collective), first->peer, first->amount);
    blame(builder, rank);
}

void wirelag_builder_collective(WirelagBuilder *builder, int rank, const char *collective, int root,
                                int64_t bytes)
{
    WlCollective found = 0;
    if (!begin_call(builder, rank) ||
        !(wl_api_find_collective(collective, &found, &builder->error) || blame(builder, rank)))
        return;
    gboolean has_root = found != WL_ALLREDUCE && found >= WL_BCAST && found <= WL_SCATTERV;
    if (check(builder, rank, "root", root, 0, has_root ? builder->workload->ranks - 1 : 0) &&
        check(builder, rank, "size", bytes, 0, found == WL_BARRIER ? 0 : WL_BYTES_LIMIT))
        add_collective(builder, rank,
                       (WlOp){.kind = WL_OP_COLLECTIVE,
                              .collective = (guint8)found,
                              .peer = root,
                              .member = (guint32)rank,
                              .amount = bytes});
}

WirelagWorkload *wirelag_builder_finish(WirelagBuilder *builder, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    if (!wl_entry_needs(&entry, builder != NULL, "builder"))
        return NULL;
    g_autofree WirelagBuilder *done = builder;
    g_autofree Rank *ranks = done->ranks;
    g_autoptr(WlWorkload) workload = done->workload;
    g_autoptr(GArray) collectives = done->collectives;
    entry.error = done->error;
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        if (!entry.error && ranks[rank].open && g_hash_table_size(ranks[rank].open))
            wl_error_set(&entry.error, WL_ERROR_INPUT,
                         "%s: rank %u ends with requests that it has not waited for",
                         workload->name, rank);
        if (!entry.error && ranks[rank].collectives < collectives->len)
            wl_error_set(
                &entry.error, WL_ERROR_INPUT,
                "%s: rank %u makes %u of the %u collective calls; every rank must make each",
                workload->name, rank, ranks[rank].collectives, collectives->len);
        close_requests(&ranks[rank]);
    }
    if (entry.error || !wl_tape_seal(workload, &entry.error))
        return NULL;
    const char *name = workload->name;
    return wl_api_workload_new(name, g_steal_pointer(&workload));
}
