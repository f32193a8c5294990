/* Whether an added algorithm's steps can be the collective that they claim to be.
 *
 * Steps do not say which data they carry, so these conditions are necessary and not sufficient:
 * every message is received; a chain of messages leads from each rank to all that need its data;
 * each rank receives at least what it lacks; and at least P - 1 vectors are added. The last two
 * only warn, since an algorithm may compress. Chains are followed from up to 64 witnesses, which
 * are the root and ranks spread evenly from it. */
#include "api/handles.h"
#include "base/warnings.h"
#include "mpi/coll/steps.h"

enum { MOST_WITNESSES = 64 };

typedef struct {
    guint64 heard;  /* a bit for each witness that has reached it */
    GQueue awaited; /* the sources of its unfinished receives */
    guint32 steps;  /* that it has taken */
    gboolean waits, has_ended, is_ready;
    double received;
} Member;

typedef struct {
    const WlGuest *guest;
    WlCall call;
    Member *members;
    GHashTable *under_way; /* Pair */
    GQueue ready;          /* members that may be able to go on */
    double reduced;
} Vetting;

typedef struct {
    guint32 from, to;
    GQueue messages; /* for each, what its sender had heard */
} Pair;

static guint hash_pair(const void *pair)
{
    return ((const Pair *)pair)->from * 0x9E3779B1U + ((const Pair *)pair)->to;
}

static gboolean is_same_pair(const void *first, const void *second)
{
    const Pair *a = first;
    const Pair *b = second;
    return a->from == b->from && a->to == b->to;
}

static void free_pair(void *pair)
{
    g_queue_clear_full(&((Pair *)pair)->messages, g_free);
    g_free(pair);
}

static void wake(Vetting *vetting, guint32 rank)
{
    if (!vetting->members[rank].is_ready)
        g_queue_push_tail(&vetting->ready, GUINT_TO_POINTER(rank));
    vetting->members[rank].is_ready = TRUE;
}

static void send_message(Vetting *vetting, guint32 from, const WlStep *step)
{
    Pair key = {.from = from, .to = (guint32)step->to};
    Pair *pair = g_hash_table_lookup(vetting->under_way, &key);
    if (!pair) {
        pair = g_memdup2(&key, sizeof key);
        g_hash_table_add(vetting->under_way, pair);
    }
    g_queue_push_tail(&pair->messages, g_memdup2(&vetting->members[from].heard, sizeof(guint64)));
    vetting->members[key.to].received += (double)step->bytes;
    wake(vetting, key.to);
}

/* FALSE if one of them has not been sent yet. */
static gboolean take_messages(Vetting *vetting, guint32 rank)
{
    Member *member = &vetting->members[rank];
    for (; member->awaited.length; g_queue_pop_head(&member->awaited)) {
        Pair key = {.from = GPOINTER_TO_UINT(member->awaited.head->data), .to = rank};
        Pair *pair = g_hash_table_lookup(vetting->under_way, &key);
        if (!pair)
            return FALSE;
        g_autofree guint64 *heard = g_queue_pop_head(&pair->messages);
        member->heard |= *heard;
        if (!pair->messages.length)
            g_hash_table_remove(vetting->under_way, &key);
    }
    return TRUE;
}

static void advance(Vetting *vetting, guint32 rank)
{
    Member *member = &vetting->members[rank];
    vetting->call.member = rank;
    member->is_ready = FALSE;
    while ((!member->waits || take_messages(vetting, rank)) && !member->has_ended) {
        WlStep step = WL_EMPTY_STEP;
        member->has_ended = !wl_guest_ask(vetting->guest, &vetting->call, member->steps++, &step);
        member->waits = !step.spared;
        vetting->reduced += (double)step.reduced;
        if (step.from != WL_NOBODY)
            g_queue_push_tail(&member->awaited, GINT_TO_POINTER(step.from));
        if (step.to != WL_NOBODY)
            send_message(vetting, rank, &step);
    }
}

static guint32 witness(const WlCall *call, guint32 number)
{
    return (guint32)((call->root + (guint64)number * call->size / MIN(call->size, MOST_WITNESSES)) %
                     call->size);
}

/* FALSE if the steps deadlock, which the simulation then explains. */
static gboolean follow(Vetting *vetting)
{
    const WlCall *call = &vetting->call;
    for (guint32 i = 0; i < MIN(call->size, MOST_WITNESSES); i++)
        vetting->members[witness(call, i)].heard = (guint64)1 << i;
    for (guint32 rank = 0; rank < call->size; rank++)
        wake(vetting, rank);
    while (vetting->ready.length)
        advance(vetting, GPOINTER_TO_UINT(g_queue_pop_head(&vetting->ready)));
    gboolean has_ended = TRUE;
    for (guint32 rank = 0; rank < call->size; rank++) {
        has_ended &= !vetting->members[rank].awaited.length;
        g_queue_clear(&vetting->members[rank].awaited);
    }
    return has_ended;
}

static gboolean depends_on(const WlCall *call, guint32 rank, guint32 source)
{
    switch (call->collective) {
    case WL_BARRIER:
        return TRUE;
    case WL_BCAST:
    case WL_SCATTER:
        return call->bytes && source == call->root;
    case WL_REDUCE:
    case WL_GATHER:
        return call->bytes && rank == call->root;
    case WL_SCAN:
    case WL_EXSCAN:
        return call->bytes && source < rank;
    default:
        return wl_blocks(call, call->collective == WL_REDUCE_SCATTER ? rank : source, 1) > 0;
    }
}

/* `whole` is the sum of all blocks. */
static double bytes_lacked(const WlCall *call, guint32 rank, double whole)
{
    double own = (double)wl_blocks(call, rank, 1);
    switch (call->collective) {
    case WL_GATHER:
        return rank == call->root ? whole - own : 0;
    case WL_ALLGATHER:
    case WL_ALLGATHERV:
    case WL_ALLTOALL:
        return whole - own;
    case WL_BCAST:
    case WL_SCATTER:
        return rank == call->root ? 0 : own;
    default:
        return depends_on(call, rank, rank ? 0 : 1) ? own : 0;
    }
}

static double bytes_to_reduce(const WlCall *call, double whole)
{
    switch (call->collective) {
    case WL_REDUCE:
    case WL_ALLREDUCE:
    case WL_SCAN:
        return (call->size - 1) * (double)call->bytes;
    case WL_EXSCAN:
        return (call->size - 2) * (double)call->bytes;
    case WL_REDUCE_SCATTER:
        return (call->size - 1) * whole;
    default:
        return 0;
    }
}

static gboolean check_messages(const Vetting *vetting, GError **error)
{
    const WlCall *call = &vetting->call;
    GHashTableIter pairs;
    void *lost = NULL;
    g_hash_table_iter_init(&pairs, vetting->under_way);
    const Pair *first = NULL;
    while (g_hash_table_iter_next(&pairs, &lost, NULL)) {
        const Pair *pair = lost;
        if (!first || (pair->from == first->from ? pair->to < first->to : pair->from < first->from))
            first = pair;
    }
    if (first)
        return wl_refuse(error, "rank %u sends a message that rank %u never receives", first->from,
                         first->to);
    for (guint32 rank = 0; rank < call->size; rank++)
        for (guint32 i = 0; i < MIN(call->size, MOST_WITNESSES); i++)
            if (!(vetting->members[rank].heard >> i & 1) &&
                depends_on(call, rank, witness(call, i)))
                return wl_refuse(error,
                                 "rank %u needs to hear from rank %u, but no chain of messages "
                                 "leads there",
                                 rank, witness(call, i));
    return TRUE;
}

/* NULL if there is none. */
static char *find_shortfall(const Vetting *vetting)
{
    const WlCall *call = &vetting->call;
    double whole = 0;
    for (guint32 rank = 0; rank < call->size; rank++)
        whole += (double)wl_blocks(call, rank, 1);
    for (guint32 rank = 0; rank < call->size; rank++)
        if (vetting->members[rank].received < bytes_lacked(call, rank, whole))
            return g_strdup_printf("rank %u receives %.0f bytes, and needs %.0f; see send_bytes",
                                   rank, vetting->members[rank].received,
                                   bytes_lacked(call, rank, whole));
    if (vetting->reduced < bytes_to_reduce(call, whole))
        return g_strdup_printf("the ranks reduce %.0f bytes, and need to reduce %.0f; see "
                               "reduce_bytes",
                               vetting->reduced, bytes_to_reduce(call, whole));
    return NULL;
}

/* An algorithm gets one warning, and not one for every size. */
static void judge(const Vetting *vetting)
{
    const WlFindings *findings = vetting->guest->findings;
    g_autofree char *name =
        g_strdup_printf("the %s algorithm %s, ", wl_collective_name(vetting->call.collective),
                        vetting->guest->algorithm.name);
    if (!check_messages(vetting, findings->fault)) {
        wl_blame(findings->fault, "%son %u ranks: ", name, vetting->call.size);
        return;
    }
    for (guint i = 0; i < findings->warnings->len; i++)
        if (g_str_has_prefix(findings->warnings->pdata[i], name))
            return;
    g_autofree char *shortfall = find_shortfall(vetting);
    if (shortfall)
        wl_warn(findings->warnings, "%son %u ranks, does too little: %s", name, vetting->call.size,
                shortfall);
}

/* Two calls with one digest only cost the second its vetting. */
static gboolean is_new(const WlGuest *guest, const WlCall *call)
{
    const guint64 prime = 0x9E3779B97F4A7C15U;
    guint64 digest = ((guint64)g_str_hash(guest->algorithm.name) << 8 | call->collective) * prime;
    digest = (digest ^ ((guint64)call->size << 32 | call->root)) * prime;
    for (guint32 rank = 0; rank < (call->counts ? call->size : 1); rank++)
        digest = (digest ^ digest >> 32 ^ (guint64)wl_blocks(call, rank, 1)) * prime;
    return g_hash_table_add(guest->findings->vetted, GSIZE_TO_POINTER(digest));
}

void wl_guest_vet(const WlGuest *guest, const WlCall *call)
{
    if (*guest->findings->fault || !is_new(guest, call))
        return;
    Vetting vetting = {.guest = guest, .call = *call};
    /* One member at a time first, so that endless steps are found before they fill the memory. */
    for (vetting.call.member = 0; vetting.call.member < call->size; vetting.call.member++) {
        WlStep step;
        for (guint32 index = 0; wl_guest_ask(guest, &vetting.call, index, &step);)
            index++;
    }
    g_autofree Member *members = vetting.members = g_new0(Member, call->size);
    g_autoptr(GHashTable) under_way = vetting.under_way =
        g_hash_table_new_full(hash_pair, is_same_pair, free_pair, NULL);
    if (follow(&vetting) && !*guest->findings->fault)
        judge(&vetting);
}
