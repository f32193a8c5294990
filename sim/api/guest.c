/* A caller's collective algorithm, run as one of ours. */
#include "api/handles.h"
#include "base/error.h"
#include "base/suggest.h"
#include "mpi/coll/choice.h"
#include "mpi/coll/steps.h"

enum { MOST_STEPS = 4000000 }; /* of one rank in one call */

int64_t wirelag_step_block(const WirelagStep *step, int rank)
{
    if (!step || rank < 0 || rank >= step->ranks)
        return 0;
    const WlCall *call = step->call;
    if (!call)
        return step->bytes;
    return (guint32)rank < call->size ? wl_blocks(call, (guint32)rank, 1) : 0;
}

static gboolean check_peer(const char *member, int peer, int ranks, GError **error)
{
    return peer == WIRELAG_NOBODY || (peer >= 0 && peer < ranks) ||
           wl_refuse(error, "`%s` is %d; give a rank from 0 to %d, or WIRELAG_NOBODY", member, peer,
                     ranks - 1);
}

static gboolean check_step(const WirelagStep *step, const WirelagStep *given, GError **error)
{
    if (step->call != given->call || step->rank != given->rank || step->ranks != given->ranks ||
        step->root != given->root || step->bytes != given->bytes || step->index != given->index)
        return wl_refuse(error, "it changes what is given; set only from, to, copy_bytes, "
                                "send_bytes, reduce_bytes and no_wait");
    if (!check_peer("from", step->from, step->ranks, error) ||
        !check_peer("to", step->to, step->ranks, error))
        return FALSE;
    const int64_t sizes[] = {step->copy_bytes, step->send_bytes, step->reduce_bytes};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i] < 0 || sizes[i] > WL_BYTES_LIMIT)
            return wl_refuse(error, "sizes must be from 0 to 1 TiB");
    if (step->send_bytes && step->to == WIRELAG_NOBODY)
        return wl_refuse(error, "it has send_bytes, but sends to nobody");
    if (step->no_wait && step->reduce_bytes)
        return wl_refuse(error, "it cannot reduce without waiting");
    return step->index < MOST_STEPS ||
           wl_refuse(error, "it has too many steps; return false after the last");
}

gboolean wl_guest_ask(const WlGuest *guest, const WlCall *call, guint32 index, WlStep *step)
{
    GError **fault = guest->findings->fault;
    const WirelagStep given = {.call = call,
                               .rank = (int)call->member,
                               .ranks = (int)call->size,
                               .root = (int)call->root,
                               .bytes = call->bytes,
                               .index = index,
                               .from = WIRELAG_NOBODY,
                               .to = WIRELAG_NOBODY};
    WirelagStep answer = given;
    if (*fault || !guest->function(&answer, guest->context))
        return FALSE;
    if (!check_step(&answer, &given, fault))
        return wl_blame(fault, "the %s algorithm %s, at step %u of rank %u of %u: ",
                        wl_collective_name(call->collective), guest->algorithm.name, index,
                        call->member, call->size);
    step->from = answer.from == WIRELAG_NOBODY ? WL_NOBODY : answer.from;
    step->to = answer.to == WIRELAG_NOBODY ? WL_NOBODY : answer.to;
    step->bytes = answer.send_bytes;
    step->copied = answer.copy_bytes;
    step->reduced = answer.reduce_bytes;
    step->spared = answer.no_wait ? WL_SPARE_ALL : 0;
    return TRUE;
}

static gboolean ask_for_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    const WlGuest *guest = (const WlGuest *)call->choice.algorithm;
    if (cursor->index == 0)
        wl_guest_vet(guest, call);
    return wl_guest_ask(guest, call, cursor->index, step);
}

gboolean wl_api_find_collective(const char *name, WlCollective *collective, GError **error)
{
    const char *names[WL_COLLECTIVES + 1] = {NULL};
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        names[each] = wl_collective_name(each);
    int index = 0;
    gboolean is_known = wl_choose(name ? name : "", names, "collective", &index, error);
    *collective = (WlCollective)index;
    return is_known;
}

static gboolean is_taken(const WirelagSystem *system, WlCollective collective, const char *name)
{
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++) {
        g_autofree char *ours = wl_choice_respell(name, 1U << each);
        WlChoice choice;
        if (wl_choice_parse(each, ours, &choice, NULL))
            return TRUE;
    }
    for (guint i = 0; i < system->algorithms->len; i++) {
        const WlAlgorithm *added = &g_array_index(system->algorithms, WlGuest, i).algorithm;
        if (added->collective == collective && strcmp(added->name, name) == 0)
            return TRUE;
    }
    return strcmp(name, "all") == 0;
}

bool wirelag_system_add_algorithm(WirelagSystem *system, const char *collective, const char *name,
                                  WirelagAlgorithm *algorithm, void *context, WirelagError **error)
{
    g_auto(WlEntry) entry = wl_entry_begin(error);
    WlCollective found = 0;
    if (!wl_entry_needs(&entry, system && name && algorithm, "system, name or algorithm") ||
        !wl_api_find_collective(collective, &found, &entry.error))
        return false;
    if (found == WL_GATHERV || found == WL_SCATTERV || found == WL_ALLTOALLV)
        return wl_refuse(&entry.error,
                         "%s takes no added algorithm, as no rank knows all its sizes", collective);
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return wl_refuse(
            &entry.error,
            "\"%.60s\" cannot name an algorithm; use small letters, digits and hyphens", name);
    if (is_taken(system, found, name))
        return wl_refuse(&entry.error, "the algorithm's name \"%s\" is taken; choose another",
                         name);
    WlGuest guest = {.algorithm = {.name = g_intern_string(name),
                                   .collective = found,
                                   .step = ask_for_step,
                                   .nodes = WL_NODES_NEVER},
                     .function = algorithm,
                     .context = context};
    g_array_append_val(system->algorithms, guest);
    return true;
}
