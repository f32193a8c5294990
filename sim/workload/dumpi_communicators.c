/* Rebuilds communicators, whose handles are local to each rank and whose members are not stored.
 *
 * All members of a parent construct its children in one order, so a child is named by its parent,
 * its place in that order and a colour; the first rank to reach it works out its members. Only a
 * split needs the other ranks' arguments. The survey files those under a "family": the same kind
 * of name, but with only the splits' colours, which need no knowledge of members. */
#include "base/random.h"
#include "workload/dumpi_rank.h"

enum { NULL_HANDLE = 1, WORLD_HANDLE, SELF_HANDLE };
enum { WORLD_FAMILY = 1, SELF_FAMILY };

#define FOR_WINDOW 0x80000000U

/* The collective calls that the first member to finish made on a communicator. */
typedef struct {
    guint32 rank; /* plus 1 */
    guint64 calls, digest;
} Agreement;

typedef struct {
    gint32 key;
    guint32 place;
} Candidate;

static void insert(WlDumpiRank *rank, gint64 handle, WlDumpiCommunicator *communicator)
{
    WlDumpiCommunicator *old = g_hash_table_lookup(rank->communicators, wl_dumpi_handle(handle));
    if (old)
        wl_dumpi_communicator_close(rank, old);
    if (communicator)
        g_hash_table_insert(rank->communicators, wl_dumpi_handle(handle), communicator);
    else
        g_hash_table_remove(rank->communicators, wl_dumpi_handle(handle));
}

void wl_dumpi_communicators_begin(WlDumpiRank *rank)
{
    WlDumpiCommunicator world = {
        .family = WORLD_FAMILY, .size = rank->trace->files->len, .member = rank->rank};
    WlDumpiCommunicator self = {.family = SELF_FAMILY, .number = rank->trace->self, .size = 1};
    insert(rank, WORLD_HANDLE, g_memdup2(&world, sizeof world));
    insert(rank, SELF_HANDLE, g_memdup2(&self, sizeof self));
}

void wl_dumpi_communicators_end(WlDumpiRank *rank)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, rank->communicators);
    for (void *communicator; g_hash_table_iter_next(&next, NULL, &communicator);)
        wl_dumpi_communicator_close(rank, communicator);
}

static void check_agreement(WlDumpiRank *rank, const WlDumpiCommunicator *communicator)
{
    WlDumpiTrace *trace = rank->trace;
    if (!trace->agreements)
        trace->agreements = g_array_new(FALSE, TRUE, sizeof(Agreement));
    if (communicator->number >= trace->agreements->len)
        g_array_set_size(trace->agreements, communicator->number + 1);
    Agreement *agreed = &g_array_index(trace->agreements, Agreement, communicator->number);
    if (!agreed->rank)
        *agreed = (Agreement){rank->rank + 1, communicator->calls, communicator->digest};
    else if (agreed->digest != communicator->digest)
        (void)wl_dumpi_refuse(rank,
                              "the %" G_GUINT64_FORMAT " collective calls so far on a communicator "
                              "of %u ranks differ in number, kind, root or size from the "
                              "%" G_GUINT64_FORMAT " in %s; use the whole files of one run",
                              communicator->calls, communicator->size, agreed->calls,
                              (char *)trace->files->pdata[agreed->rank - 1]);
}

void wl_dumpi_communicator_close(WlDumpiRank *rank, WlDumpiCommunicator *communicator)
{
    if (rank->trace->workload && communicator->size > 1)
        check_agreement(rank, communicator);
    if (communicator->dimensions)
        g_array_unref(communicator->dimensions);
    g_free(communicator);
}

WlDumpiCommunicator *wl_dumpi_communicator(WlDumpiRank *rank, gint64 handle)
{
    WlDumpiCommunicator *found = g_hash_table_lookup(rank->communicators, wl_dumpi_handle(handle));
    if (!found)
        wl_dumpi_omit(rank, " on a communicator whose members are unknown");
    return found;
}

gint32 wl_dumpi_world_rank(WlDumpiRank *rank, const WlDumpiCommunicator *communicator,
                           gint64 member)
{
    if (member < 0 || member >= communicator->size)
        return wl_dumpi_refuse(rank,
                               "rank %d is not in the communicator of %u; restore any missing "
                               "ranks' files, or copy this one again",
                               (int)member, communicator->size);
    if (communicator->members)
        return (gint32)communicator->members[member];
    return communicator->size == 1 ? (gint32)rank->rank : (gint32)member;
}

void wl_dumpi_emit_collective(WlDumpiRank *rank, WlDumpiCommunicator *communicator, WlOp op)
{
    op.kind = WL_OP_COLLECTIVE;
    op.communicator = communicator->number;
    op.member = communicator->member;
    gboolean sizes_differ = op.collective == WL_GATHERV || op.collective == WL_SCATTERV;
    communicator->calls++;
    communicator->digest =
        wl_random(communicator->digest + ((guint64)op.peer << 8 | op.collective) + 1,
                  sizes_differ ? 0 : (guint64)op.amount);
    wl_dumpi_emit(rank, op);
}

void wl_dumpi_imply(WlDumpiRank *rank, WlDumpiCommunicator *communicator, WlCollective collective,
                    WlBytes bytes)
{
    wl_dumpi_emit_collective(
        rank, communicator,
        (WlOp){.flags = WL_OP_IMPLIED, .collective = (guint8)collective, .amount = bytes});
}

void wl_dumpi_check_query(WlDumpiRank *rank)
{
    gint64 handle = wl_dumpi_value(rank, 0);
    const WlDumpiCommunicator *communicator =
        g_hash_table_lookup(rank->communicators, wl_dumpi_handle(handle));
    gboolean asks_size = rank->record->call->variant == WL_DUMPI_SIZE;
    if (!communicator)
        return;
    guint32 expected = asks_size ? communicator->size : communicator->member;
    if (wl_dumpi_value(rank, 1) == expected)
        return;
    (void)wl_dumpi_refuse(
        rank, "the call returned %d, but the trace's files make it %u; %s",
        (int)wl_dumpi_value(rank, 1), expected,
        communicator->dimensions && !asks_size
            ? "the library reordered a Cartesian communicator, so record with reorder = 0"
            : "use all the files of one run, under their own names");
}

static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a;
    const Candidate *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return left->place < right->place ? -1 : 1;
}

/* Which slice of its grid MPI_Cart_sub puts a member in. The last dimension varies fastest. */
static guint32 slice_of(const GArray *dimensions, const gint32 *remain, guint32 member)
{
    guint32 slice = 0;
    for (guint i = dimensions->len; i-- > 0;) {
        guint32 length = (guint32)g_array_index(dimensions, gint32, i);
        slice = remain[i] ? slice : slice * length + member % length;
        member /= length;
    }
    return slice;
}

/* What a constructor's arguments say of its result. */
typedef struct {
    WlDumpiCommunicatorCall call;
    guint32 order; /* among its parent's children */
    guint32 family;
    guint32 colour;
    guint32 size;         /* it draws on only so many of its parent's first members */
    const GArray *group;  /* of MPI_Comm_create */
    const gint32 *remain; /* of MPI_Cart_sub */
} Plan;

static guint32 add_communicator(WlDumpiRank *rank, const WlDumpiCommunicator *parent,
                                const Plan *plan)
{
    WlWorkload *workload = rank->trace->workload;
    if (plan->group)
        return wl_workload_add_communicator(
            workload, plan->group->len,
            g_memdup2(plan->group->data, plan->group->len * sizeof(guint32)));
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint32 place = 0; place < plan->size; place++) {
        Candidate candidate = {0, place};
        if (plan->call == WL_DUMPI_SPLIT) {
            const WlMapSlot *key = wl_map_find(
                &rank->trace->split_keys,
                (WlKey){plan->family, (guint32)wl_dumpi_world_rank(rank, parent, place)});
            if (!key)
                continue;
            candidate.key = (gint32)key->value;
        }
        if (!plan->remain || slice_of(parent->dimensions, plan->remain, place) == plan->colour)
            g_array_append_val(chosen, candidate);
    }
    g_array_sort(chosen, compare_candidates);
    guint32 *members = g_new(guint32, chosen->len);
    for (guint i = 0; i < chosen->len; i++)
        members[i] =
            (guint32)wl_dumpi_world_rank(rank, parent, g_array_index(chosen, Candidate, i).place);
    return wl_workload_add_communicator(workload, chosen->len, members);
}

static WlDumpiCommunicator *join(WlDumpiRank *rank, const WlDumpiCommunicator *parent,
                                 const Plan *plan)
{
    WlDumpiTrace *trace = rank->trace;
    guint32 owner = parent->number == trace->self ? rank->rank : 0;
    WlMapSlot *known = wl_map_claim(&trace->communicators,
                                    wl_key(parent->number, plan->order, plan->colour, owner));
    if (!known->value)
        known->value = add_communicator(rank, parent, plan);
    const WlCommunicator *made = wl_workload_communicator(trace->workload, known->value);
    WlDumpiCommunicator child = {.family = plan->family,
                                 .number = known->value,
                                 .size = made->size,
                                 .members = made->members};
    while (child.member < child.size && child.members[child.member] != rank->rank)
        child.member++;
    if (child.member < child.size)
        return g_memdup2(&child, sizeof child);
    (void)wl_dumpi_refuse(rank, "the caller is not in its new communicator" WL_DUMPI_DAMAGED);
    return NULL;
}

WlDumpiCommunicator *wl_dumpi_communicator_for_window(WlDumpiRank *rank,
                                                      WlDumpiCommunicator *parent)
{
    Plan plan = {
        .call = WL_DUMPI_DUP, .order = FOR_WINDOW | parent->windows++, .size = parent->size};
    return join(rank, parent, &plan);
}

/* Returns FALSE if the members cannot be known. */
static gboolean complete_plan(WlDumpiRank *rank, const WlDumpiCommunicator *parent, Plan *plan)
{
    const WlDumpiArgument *arguments = rank->record->arguments;
    gint64 size = parent->size;
    switch (plan->call) {
    case WL_DUMPI_CREATE:
        plan->group = wl_dumpi_group(rank, arguments[1].value);
        if (!plan->group || !plan->group->len)
            return FALSE;
        plan->colour = g_array_index(plan->group, guint32, 0);
        break;
    case WL_DUMPI_CART:
        size = 1;
        for (guint32 i = 0; i < arguments[2].count && size > 0 && size <= parent->size; i++)
            size *= arguments[2].items[i];
        break;
    case WL_DUMPI_GRAPH:
        size = arguments[2].value;
        break;
    case WL_DUMPI_CART_SUB:
        if (!parent->dimensions || parent->dimensions->len != arguments[2].count)
            return FALSE;
        plan->remain = arguments[2].items;
        plan->colour = slice_of(parent->dimensions, plan->remain, parent->member);
        break;
    default:
        break;
    }
    plan->size = (guint32)size;
    return (size > 0 && size <= parent->size) ||
           wl_dumpi_refuse(rank, "the topology does not fit the %u ranks" WL_DUMPI_DAMAGED,
                           parent->size);
}

static GArray *dimensions_of(const WlDumpiRank *rank, const WlDumpiCommunicator *parent,
                             const Plan *plan)
{
    if (plan->call == WL_DUMPI_DUP && parent->dimensions)
        return g_array_ref(parent->dimensions);
    if (plan->call != WL_DUMPI_CART && plan->call != WL_DUMPI_CART_SUB)
        return NULL;
    GArray *dimensions = g_array_new(FALSE, FALSE, sizeof(gint32));
    WlDumpiArgument list = rank->record->arguments[2];
    for (guint32 i = 0; i < list.count; i++) {
        if (plan->call == WL_DUMPI_CART)
            g_array_append_vals(dimensions, &list.items[i], 1);
        else if (list.items[i])
            g_array_append_val(dimensions, g_array_index(parent->dimensions, gint32, i));
    }
    return dimensions;
}

static WlDumpiCommunicator *construct(WlDumpiRank *rank, WlDumpiCommunicator *parent)
{
    WlDumpiTrace *trace = rank->trace;
    Plan plan = {.call = rank->record->call->variant, .order = parent->children++};
    gboolean splits = plan.call == WL_DUMPI_SPLIT;
    /* The members share colours and keys, or agree on a context. */
    wl_dumpi_imply(rank, parent, splits ? WL_ALLGATHER : WL_ALLREDUCE, splits ? 8 : 4);
    if (wl_dumpi_last_value(rank) == NULL_HANDLE)
        return NULL;
    plan.colour = splits ? (guint32)wl_dumpi_value(rank, 1) : 0;
    WlMapSlot *family =
        wl_map_claim(&trace->families, wl_key(parent->family, plan.order, plan.colour, 0));
    if (!family->value)
        family->value = SELF_FAMILY + trace->families.count;
    plan.family = family->value;
    if (!trace->workload) {
        if (splits)
            wl_map_claim(&trace->split_keys, (WlKey){plan.family, rank->rank})->value =
                (guint32)wl_dumpi_value(rank, 2);
        WlDumpiCommunicator surveyed = {.family = plan.family};
        return g_memdup2(&surveyed, sizeof surveyed);
    }
    WlDumpiCommunicator *child =
        complete_plan(rank, parent, &plan) ? join(rank, parent, &plan) : NULL;
    if (child)
        child->dimensions = dimensions_of(rank, parent, &plan);
    return child;
}

void wl_dumpi_define_communicator(WlDumpiRank *rank)
{
    guint call = rank->record->call->variant;
    gint64 old = wl_dumpi_value(rank, call == WL_DUMPI_GRAPH || call == WL_DUMPI_CART_SUB ? 1 : 0);
    WlDumpiCommunicator *parent = call == WL_DUMPI_FREE ? NULL : wl_dumpi_communicator(rank, old);
    insert(rank, wl_dumpi_last_value(rank), parent ? construct(rank, parent) : NULL);
}
