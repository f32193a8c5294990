#include "workload/chakra_groups.h"

#include <string.h>

#include "base/error.h"
#include "base/pool.h"
#include "base/warnings.h"

typedef struct {
    const char *function;
    WlCollective collective;
    gboolean divided; /* comm_size is all the members' blocks together */
    gboolean uneven;  /* members may give different sizes */
    const char *assumption;
} Kind;

#define ROOT "rooted collectives name no root, so it is each group's lowest rank"

/* By comm_type. comm_size is a member's input, as ASTRA-sim's algorithms take it. */
static const Kind KINDS[] = {
    {"MPI_Allreduce", WL_ALLREDUCE, FALSE, FALSE, NULL},
    {"MPI_Reduce", WL_REDUCE, FALSE, FALSE, ROOT},
    {"MPI_Allgather", WL_ALLGATHER, FALSE, TRUE,
     "an all-gather's comm_size is taken as one rank's block, as in ASTRA-sim, and not as the "
     "whole result"},
    {"MPI_Gather", WL_GATHER, FALSE, TRUE, ROOT},
    {"MPI_Scatter", WL_SCATTER, TRUE, TRUE, ROOT},
    {"MPI_Bcast", WL_BCAST, FALSE, FALSE, ROOT},
    {"MPI_Alltoall", WL_ALLTOALL, TRUE, TRUE, NULL},
    {"MPI_Reduce_scatter", WL_REDUCE_SCATTER, TRUE, TRUE, NULL},
    {"MPI_Reduce_scatter_block", WL_REDUCE_SCATTER, TRUE, FALSE, NULL},
    {"MPI_Barrier", WL_BARRIER, FALSE, TRUE, NULL},
};

typedef struct {
    const Kind *kind;
    WlBytes size; /* the largest that a member gives */
} Call;

typedef struct {
    char *name;
    WlIndexList members;
    GArray *calls; /* Call */
    guint32 communicator;
    guint32 member; /* the place of the rank in hand */
    guint32 next;   /* that rank's next call */
} Group;

struct WlChakraGroups {
    WlWorkload *workload;
    const GPtrArray *files;
    GPtrArray *all;
    GHashTable *by_name;
};

static void free_group(void *data)
{
    Group *group = data;
    g_free(group->name);
    g_free(group->members.items);
    g_array_unref(group->calls);
    g_free(group);
}

WlChakraGroups *wl_chakra_groups_new(WlWorkload *workload, const GPtrArray *files)
{
    WlChakraGroups *groups = g_new(WlChakraGroups, 1);
    *groups = (WlChakraGroups){workload, files, g_ptr_array_new_with_free_func(free_group),
                               g_hash_table_new(g_str_hash, g_str_equal)};
    return groups;
}

void wl_chakra_groups_free(WlChakraGroups *groups)
{
    g_hash_table_unref(groups->by_name);
    g_ptr_array_unref(groups->all);
    g_free(groups);
}

gboolean wl_chakra_is_collective(const WlChakraNode *node)
{
    gint64 type = node->values[WL_CHAKRA_COMM_TYPE];
    return node->type == WL_CHAKRA_COLLECTIVE && wl_chakra_has(node, WL_CHAKRA_COMM_TYPE) &&
           type >= 0 && type < (gint64)G_N_ELEMENTS(KINDS) &&
           (wl_chakra_has(node, WL_CHAKRA_COMM_SIZE) || KINDS[type].collective == WL_BARRIER);
}

static Group *group_of(WlChakraGroups *groups, const WlChakraNode *node)
{
    const char *name = node->group && *node->group ? node->group : "0";
    Group *group = g_hash_table_lookup(groups->by_name, name);
    if (!group) {
        group = g_new0(Group, 1);
        group->name = g_strdup(name);
        group->calls = g_array_new(FALSE, FALSE, sizeof(Call));
        g_ptr_array_add(groups->all, group);
        g_hash_table_insert(groups->by_name, group->name, group);
    }
    return group;
}

static gboolean refuse_count(const WlChakraGroups *groups, const Group *group, guint32 rank,
                             guint32 count, GError **error)
{
    return wl_refuse(error,
                     "%s: has %u collectives in process group %.80s, but %s has %u; is one cut "
                     "short? Use the whole files of one run",
                     (char *)groups->files->pdata[rank], count, group->name,
                     (char *)groups->files->pdata[group->members.items[0]], group->calls->len);
}

static gboolean add_call(const WlChakraGroups *groups, Group *group, const WlChakraNode *node,
                         GError **error)
{
    Call call = {&KINDS[node->values[WL_CHAKRA_COMM_TYPE]], node->values[WL_CHAKRA_COMM_SIZE]};
    if (call.size < 0 || call.size > WL_BYTES_LIMIT)
        return wl_refuse(error, "comm_size is not from 0 to 1 TiB; correct it");
    if (group->members.count == 1)
        g_array_append_val(group->calls, call);
    if (group->next++ >= group->calls->len)
        return TRUE;
    Call *agreed = &g_array_index(group->calls, Call, group->next - 1);
    if (agreed->kind != call.kind || (agreed->size != call.size && !call.kind->uneven))
        return wl_refuse(error,
                         "collective %u of process group %.80s is %s of %" G_GINT64_FORMAT
                         " bytes here, but %s of %" G_GINT64_FORMAT
                         " in %s; use the files of one run, with ids in the order of the calls",
                         group->next, group->name, call.kind->function, call.size,
                         agreed->kind->function, agreed->size,
                         (char *)groups->files->pdata[group->members.items[0]]);
    if (agreed->size != call.size)
        wl_warn(groups->workload->warnings,
                "%s: the members of an %s give different sizes, and the largest is used for all",
                groups->workload->name, call.kind->function);
    agreed->size = MAX(agreed->size, call.size);
    return TRUE;
}

gboolean wl_chakra_groups_survey(WlChakraGroups *groups, guint32 rank, const WlChakraRank *graph,
                                 GError **error)
{
    g_autoptr(GPtrArray) joined = g_ptr_array_new();
    for (guint32 i = 0; i < graph->nodes->len; i++) {
        const WlChakraNode *node = wl_chakra_node(graph, graph->order[i]);
        if (!wl_chakra_is_collective(node))
            continue;
        Group *group = group_of(groups, node);
        if (!group->members.count || group->members.items[group->members.count - 1] != rank) {
            wl_index_list_add(&group->members, rank);
            group->next = 0;
            g_ptr_array_add(joined, group);
        }
        if (!add_call(groups, group, node, error))
            return wl_chakra_blame(groups->files->pdata[rank], node, error);
    }
    for (guint i = 0; i < joined->len; i++) {
        const Group *group = joined->pdata[i];
        if (group->next != group->calls->len)
            return refuse_count(groups, group, rank, group->next, error);
    }
    return TRUE;
}

static void warn_of_assumptions(WlWorkload *workload, const Group *group)
{
    if (group->members.count == 1) {
        wl_warn(workload->warnings,
                "%s: %s, so %s collectives move nothing and take no time; if the job had more "
                "ranks, put their files beside it",
                workload->name,
                workload->ranks == 1 ? "there is only one rank's file"
                                     : "a process group has only one rank",
                workload->ranks == 1 ? "the" : "its");
        return;
    }
    guint warned = 0;
    for (guint i = 0; i < group->calls->len; i++) {
        const Kind *kind = g_array_index(group->calls, Call, i).kind;
        if (kind->assumption && !(warned >> kind->collective & 1))
            wl_warn(workload->warnings, "%s: %s", workload->name, kind->assumption);
        warned |= 1U << kind->collective;
    }
}

gboolean wl_chakra_groups_seal(WlChakraGroups *groups, GError **error)
{
    WlWorkload *workload = groups->workload;
    for (guint i = 0; i < groups->all->len; i++) {
        Group *group = groups->all->pdata[i];
        const WlIndexList *members = &group->members;
        if (strcmp(group->name, "0") != 0) {
            group->communicator = wl_workload_add_communicator(
                workload, members->count,
                g_memdup2(members->items, members->count * sizeof *members->items));
        } else if (members->count < workload->ranks) {
            guint32 absent = 0;
            while (absent < members->count && members->items[absent] == absent)
                absent++;
            return refuse_count(groups, group, absent, 0, error);
        }
        group->member = group->next = 0;
        warn_of_assumptions(workload, group);
    }
    return TRUE;
}

gboolean wl_chakra_groups_fill(WlChakraGroups *groups, guint32 rank, const WlChakraNode *node,
                               WlOp *op, const char **function, GError **error)
{
    Group *group = group_of(groups, node);
    guint32 size = group->members.count;
    if (group->member >= size || group->members.items[group->member] != rank)
        return wl_refuse(error, "the file changed while it was read; try again");
    const Call *call = &g_array_index(group->calls, Call, group->next);
    op->kind = WL_OP_COLLECTIVE;
    op->collective = (guint8)call->kind->collective;
    op->communicator = group->communicator;
    op->member = group->member;
    op->amount = call->kind->divided ? (call->size + size - 1) / size : call->size;
    *function = call->kind->function;
    if (++group->next == group->calls->len) {
        group->next = 0;
        group->member++;
    }
    return TRUE;
}
