/* A caller's collective algorithm, run as one of ours. */
#include "api/handles.h"
#include "base/error.h"
#include "base/suggest.h"
#include "mpi/coll/choice.h"
#include "mpi/coll/steps.h"

G_STATIC_ASSERT(WIRELAG_NOBODY == WL_NOBODY);

typedef struct {
    WirelagStep step;
    const WlCall *call;
} Question;

int64_t wirelag_step_block(const WirelagStep *step, int rank)
{
    const WlCall *call = ((const Question *)step)->call;
    if (rank < 0 || (guint32)rank >= call->size)
        return 0;
    return wl_blocks(call, (guint32)rank, 1);
}

/* NULL if there is none. */
static const char *fault_in(const WirelagStep *step, const WlCall *call)
{
    if (MIN(step->from, step->to) < WIRELAG_NOBODY || MAX(step->from, step->to) >= (int)call->size)
        return "from and to must be ranks of the call, or WIRELAG_NOBODY";
    const int64_t sizes[] = {step->copy_bytes, step->send_bytes, step->reduce_bytes};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i] < 0 || sizes[i] > WL_BYTES_LIMIT)
            return "sizes must be from 0 to 1 TiB";
    if (step->send_bytes && step->to == WIRELAG_NOBODY)
        return "it has send_bytes, but sends to nobody";
    if (step->no_wait && step->reduce_bytes)
        return "it cannot reduce without waiting";
    return step->index == G_MAXINT32 ? "it never ends" : NULL;
}

static gboolean ask_for_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    const WlGuest *guest = (const WlGuest *)call->choice.algorithm;
    Question question = {{(int)call->member, (int)call->size, (int)call->root, call->bytes,
                          cursor->index, .from = WIRELAG_NOBODY, .to = WIRELAG_NOBODY},
                         call};
    const WirelagStep *answer = &question.step;
    if (*guest->fault || !guest->function(&question.step, guest->context))
        return FALSE;
    const char *fault = fault_in(answer, call);
    if (fault)
        return wl_refuse(guest->fault, "the %s algorithm %s, at step %u of rank %u of %u: %s",
                         wl_collective_name(call->collective), guest->algorithm.name, cursor->index,
                         call->member, call->size, fault);
    step->from = answer->from;
    step->to = answer->to;
    step->bytes = answer->send_bytes;
    step->copied = answer->copy_bytes;
    step->reduced = answer->reduce_bytes;
    step->spared = answer->no_wait ? WL_SPARE_ALL : 0;
    return TRUE;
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
