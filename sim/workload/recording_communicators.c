/* Gives a communicator one number on all ranks, although each rank has its own id for it.
 *
 * Those with the same parent and the same members are a family. MPI makes the members create them
 * in the same order, so the nth of a family is the same one everywhere. Numbers are used again
 * after 1,024, which bounds memory for a program that makes and frees one in every step. */
#include <string.h>

#include "workload/recording_rank.h"

enum { LARGEST_FAMILY = 1024 };

/* A family's key is these words, and then the members. */
enum { KEY_PARENT, KEY_FIRST_SIDE, KEY_MEMBERS };
#define SIDE_CHANNEL G_MAXUINT32 /* as KEY_FIRST_SIDE */

typedef struct {
    GArray *numbers;
    guint32 rank, made; /* the rank being read, and how many it has made */
} Family;

static void free_family(void *family)
{
    g_array_unref(((Family *)family)->numbers);
    g_free(family);
}

GHashTable *wl_recording_new_families(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_family);
}

static guint32 next_in_family(WlRecordedRank *rank, const GArray *key)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key->data, key->len * sizeof(guint32));
    Family *family = g_hash_table_lookup(rank->recording->families, bytes);
    if (!family) {
        family = g_new0(Family, 1);
        family->numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
        g_hash_table_insert(rank->recording->families, g_bytes_ref(bytes), family);
    }
    const guint32 *words = (const guint32 *)(const void *)key->data;
    if (family->rank != rank->rank || words[KEY_FIRST_SIDE] == SIDE_CHANNEL)
        family->made = 0;
    family->rank = rank->rank;
    guint32 index = family->made++ % LARGEST_FAMILY;
    if (index == family->numbers->len) {
        guint32 size = key->len - KEY_MEMBERS;
        guint32 number = wl_workload_add_communicator(
            rank->workload, size, g_memdup2(words + KEY_MEMBERS, size * sizeof(guint32)));
        g_array_append_val(family->numbers, number);
    }
    return g_array_index(family->numbers, guint32, index);
}

static void free_communicator(void *data)
{
    WlRankCommunicator *communicator = data;
    g_clear_pointer(&communicator->unflushed, g_array_unref);
    g_clear_pointer(&communicator->origins, g_array_unref);
    g_clear_pointer(&communicator->targets, g_array_unref);
    g_free(communicator);
}

GHashTable *wl_rank_new_communicators(const WlRecordedRank *rank)
{
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, free_communicator);
    WlRankCommunicator world = {WL_WORLD, rank->rank, .peers = rank->workload->ranks};
    g_hash_table_insert(table, GSIZE_TO_POINTER(WL_RECORDING_WORLD),
                        g_memdup2(&world, sizeof world));
    return table;
}

WlRankCommunicator *wl_rank_communicator(const WlRecordedRank *rank, guint64 id, GError **error)
{
    WlRankCommunicator *found = g_hash_table_lookup(rank->communicators, GSIZE_TO_POINTER(id));
    if (!found)
        (void)wl_refuse_record(error, "the communicator is undefined");
    return found;
}

static GArray *new_key(guint32 parent, guint32 first_side)
{
    const guint32 words[KEY_MEMBERS] = {parent, first_side};
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), words, KEY_MEMBERS);
}

static gboolean append_members(GArray *key, const WlRecord *record, guint32 ranks)
{
    for (guint32 i = 3; i + 2 < record->count; i += 3) {
        guint64 member = record->fields[i];
        guint64 folded = record->fields[i + 2];
        guint64 step = folded & 1 ? ~(folded >> 1) : folded >> 1;
        for (guint64 left = record->fields[i + 1]; left; left--, member += step) {
            if (member >= ranks || key->len - KEY_MEMBERS == ranks)
                return FALSE;
            guint32 word = (guint32)member;
            g_array_append_val(key, word);
        }
    }
    return TRUE;
}

/* Each side of an intercommunicator lists itself first. Both must make the same list of it. */
static void order_sides(GArray *key, WlRankCommunicator *own, guint32 remote)
{
    guint32 *members = &g_array_index(key, guint32, KEY_MEMBERS);
    guint32 local = key->len - KEY_MEMBERS - remote;
    gboolean swaps = members[local] < members[0];
    own->peers = remote;
    own->first_peer = swaps ? 0 : local;
    g_array_index(key, guint32, KEY_FIRST_SIDE) = swaps ? remote : local;
    if (!swaps)
        return;
    g_autofree guint32 *near = g_memdup2(members, local * sizeof *members);
    memmove(members, members + local, remote * sizeof *members);
    memcpy(members + remote, near, local * sizeof *members);
    own->member += remote;
}

gboolean wl_rank_take_communicator(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    const WlRankCommunicator *parent =
        record->fields[1] ? wl_rank_communicator(rank, record->fields[1], error) : NULL;
    if (record->fields[1] && !parent)
        return FALSE;
    g_autoptr(GArray) key = new_key(parent ? parent->number + 1 : 0, 0);
    guint64 remote = record->fields[2];
    if (!append_members(key, record, rank->workload->ranks) || remote >= key->len - KEY_MEMBERS)
        return wl_refuse_record(error, "the communicator's members are not ranks of this job");
    WlRankCommunicator own = {.peers = key->len - KEY_MEMBERS};
    while (g_array_index(key, guint32, KEY_MEMBERS + own.member) != rank->rank)
        if (++own.member == own.peers - remote)
            return wl_refuse_record(error, "the rank is not in its own communicator");
    if (remote)
        order_sides(key, &own, (guint32)remote);
    own.number = next_in_family(rank, key);
    g_hash_table_insert(rank->communicators, GSIZE_TO_POINTER(record->fields[0]),
                        g_memdup2(&own, sizeof own));
    return TRUE;
}

gboolean wl_rank_peer(const WlRecordedRank *rank, const WlRankCommunicator *communicator,
                      guint64 field, gint32 *peer, GError **error)
{
    if (field == 0 || field > communicator->peers)
        return wl_refuse_record(error, "the peer is not in the communicator");
    const guint32 *members =
        wl_workload_communicator(rank->workload, communicator->number)->members;
    *peer = (gint32)(members ? members[communicator->first_peer + field - 1] : field - 1);
    return TRUE;
}

guint32 wl_rank_side_channel(WlRecordedRank *rank, WlRankCommunicator *communicator)
{
    if (communicator->side_channel)
        return communicator->side_channel;
    const WlCommunicator *whole = wl_workload_communicator(rank->workload, communicator->number);
    g_autoptr(GArray) key = new_key(communicator->number + 1, SIDE_CHANNEL);
    for (guint32 i = 0; i < whole->size; i++)
        g_array_append_vals(key, whole->members ? &whole->members[i] : &i, 1);
    return communicator->side_channel = next_in_family(rank, key);
}
