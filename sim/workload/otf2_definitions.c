#include "workload/otf2_definitions.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define ID(number) GUINT_TO_POINTER(number)

typedef struct {
    OTF2_GroupType type;
    gboolean global_ranks;
    guint32 size;
    guint64 members[];
} Group;

typedef struct {
    guint32 first, second;
} Pair;

/* Definitions may come in any order, so they are all gathered before any is used. */
typedef struct {
    WlOtf2Definitions *out;
    Group *world;          /* its members are locations */
    GHashTable *groups;    /* Group */
    GHashTable *tree;      /* Pair: a system tree node's class, and its parent */
    GHashTable *processes; /* Pair: a location group's system tree node */
    GArray *communicators; /* Pair: id and group */
    GArray *regions;       /* RegionRecord */
    GArray *locations;     /* WlOtf2Location, of CPU threads */
} Gathered;

typedef struct {
    OTF2_RegionRef id;
    OTF2_StringRef name;
    OTF2_Paradigm paradigm;
} RegionRecord;

#define UNUSED G_GNUC_UNUSED

static OTF2_CallbackCode on_clock(void *data, uint64_t ticks_per_second, UNUSED uint64_t offset,
                                  UNUSED uint64_t length, UNUSED uint64_t date)
{
    if (ticks_per_second)
        ((Gathered *)data)->out->picoseconds_per_tick =
            (double)WL_SECOND / (double)ticks_per_second;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    g_hash_table_insert(((Gathered *)data)->out->strings, ID(id), g_strdup(text));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_tree_node(void *data, OTF2_SystemTreeNodeRef id,
                                      UNUSED OTF2_StringRef name, OTF2_StringRef class_name,
                                      OTF2_SystemTreeNodeRef parent)
{
    g_hash_table_insert(((Gathered *)data)->tree, ID(id),
                        g_memdup2(&(Pair){class_name, parent}, sizeof(Pair)));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef id,
                                    UNUSED OTF2_StringRef name, UNUSED OTF2_LocationGroupType type,
                                    OTF2_SystemTreeNodeRef parent,
                                    UNUSED OTF2_LocationGroupRef creator)
{
    g_hash_table_insert(((Gathered *)data)->processes, ID(id),
                        g_memdup2(&(Pair){parent, 0}, sizeof(Pair)));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, UNUSED OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    WlOtf2Location location = {id, events, group};
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD)
        g_array_append_val(((Gathered *)data)->locations, location);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name,
                                   UNUSED OTF2_StringRef canonical,
                                   UNUSED OTF2_StringRef description, UNUSED OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm, UNUSED OTF2_RegionFlag flags,
                                   UNUSED OTF2_StringRef file, UNUSED uint32_t first_line,
                                   UNUSED uint32_t last_line)
{
    RegionRecord record = {id, name, paradigm};
    g_array_append_val(((Gathered *)data)->regions, record);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, UNUSED OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members)
{
    Gathered *gathered = data;
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    Group *group = g_malloc(sizeof *group + size * sizeof *members);
    *group = (Group){type, (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0, size};
    if (size)
        memcpy(group->members, members, size * sizeof *members);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
        g_free(gathered->world);
        gathered->world = group;
    } else {
        g_hash_table_insert(gathered->groups, ID(id), group);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *data, OTF2_CommRef id, UNUSED OTF2_StringRef name,
                                         OTF2_GroupRef group, UNUSED OTF2_CommRef parent,
                                         UNUSED OTF2_CommFlag flags)
{
    Pair pair = {id, group};
    g_array_append_val(((Gathered *)data)->communicators, pair);
    return OTF2_CALLBACK_SUCCESS;
}

static gboolean gather(OTF2_Reader *reader, Gathered *gathered)
{
    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    if (!source)
        return FALSE;
    OTF2_GlobalDefReaderCallbacks *calls = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(calls, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(calls, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(calls, on_tree_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(calls, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(calls, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(calls, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(calls, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(calls, on_communicator);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, calls, gathered);
    OTF2_GlobalDefReaderCallbacks_Delete(calls);
    uint64_t count = 0;
    return OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &count) == OTF2_SUCCESS;
}

/* By the start of the name after "MPI_"; the first that fits holds, and the rest are local. */
static const struct {
    const char *prefix;
    WlRegionKind kind;
    guint8 send_flags;
} CALLS[] = {
    {"Initialized", WL_REGION_LOCAL, 0},
    {"Init", WL_REGION_INIT, 0},
    {"Finalized", WL_REGION_LOCAL, 0},
    {"Finalize", WL_REGION_FINALIZE, 0},
    {"Sendrecv", WL_REGION_SENDRECV, 0},
    {"Ssend", WL_REGION_WAIT, WL_OP_SYNCHRONOUS},
    {"Issend", WL_REGION_WAIT, WL_OP_SYNCHRONOUS},
    {"Bsend", WL_REGION_WAIT, WL_OP_BUFFERED},
    {"Ibsend", WL_REGION_WAIT, WL_OP_BUFFERED},
    {"Wait", WL_REGION_WAIT, 0},
    {"Probe", WL_REGION_WAIT, 0},
    {"Mprobe", WL_REGION_WAIT, 0},
    {"Test_cancelled", WL_REGION_LOCAL, 0},
    {"Test", WL_REGION_TEST, 0},
    {"Iprobe", WL_REGION_TEST, 0},
    {"Improbe", WL_REGION_TEST, 0},
    {"Reduce_local", WL_REGION_LOCAL, 0},
    {"Get_accumulate", WL_REGION_UNKNOWN, 0},
    {"Get_", WL_REGION_LOCAL, 0},
    {"Win_get_", WL_REGION_LOCAL, 0},
    {"Win_set_", WL_REGION_LOCAL, 0},
    {"Comm_create_", WL_REGION_LOCAL, 0},
};

/* Calls that communicate, also with an I in front. */
static const char *const COMMUNICATING[] = {
    "Barrier",    "Bcast",       "Reduce",      "Allreduce",    "Gather",
    "Scatter",    "Allgather",   "Alltoall",    "Scan",         "Exscan",
    "Neighbor_",  "Comm_split",  "Comm_dup",    "Comm_idup",    "Comm_create",
    "Comm_spawn", "Cart_create", "Cart_sub",    "Graph_create", "Dist_graph_create",
    "Intercomm_", "Win_",        "Put",         "Get",          "Accumulate",
    "Rput",       "Rget",        "Raccumulate", "Fetch_and_op", "Compare_and_swap",
    "Mrecv",
};

static WlOtf2Region classify(const char *name, OTF2_Paradigm paradigm)
{
    if (!wl_text_starts(name, "MPI_") || paradigm == OTF2_PARADIGM_COMPILER)
        return (WlOtf2Region){WL_REGION_NOT_MPI, 0, .name = name};
    const char *call = name + strlen("MPI_");
    for (gsize i = 0; i < G_N_ELEMENTS(CALLS) && !wl_text_starts(call, "Comm_create_group"); i++)
        if (wl_text_starts(call, CALLS[i].prefix))
            return (WlOtf2Region){CALLS[i].kind, CALLS[i].send_flags, .name = name};
    for (gsize i = 0; i < G_N_ELEMENTS(COMMUNICATING); i++)
        if (wl_text_starts(call, COMMUNICATING[i]) ||
            (wl_text_starts(call, "I") && wl_text_starts(call + 1, COMMUNICATING[i])))
            return (WlOtf2Region){WL_REGION_UNKNOWN, 0, .name = name};
    return (WlOtf2Region){WL_REGION_LOCAL, 0, .name = name};
}

static void build_regions(const Gathered *gathered)
{
    for (guint i = 0; i < gathered->regions->len; i++) {
        const RegionRecord *record = &g_array_index(gathered->regions, RegionRecord, i);
        const char *name = g_hash_table_lookup(gathered->out->strings, ID(record->name));
        WlOtf2Region region = classify(name ? name : "", record->paradigm);
        if (region.kind == WL_REGION_NOT_MPI)
            continue;
        region.function = wl_profile_function(gathered->out->workload->profile, region.name);
        g_hash_table_insert(gathered->out->regions, ID(record->id),
                            g_memdup2(&region, sizeof region));
    }
}

static gboolean build_communicators(const Gathered *gathered, GError **error)
{
    WlWorkload *workload = gathered->out->workload;
    for (guint i = 0; i < gathered->communicators->len; i++) {
        Pair pair = g_array_index(gathered->communicators, Pair, i);
        const Group *group = g_hash_table_lookup(gathered->groups, ID(pair.second));
        if (!group)
            continue;
        WlOtf2Communicator communicator = {0, group->type == OTF2_GROUP_TYPE_COMM_SELF,
                                           group->global_ranks};
        guint32 *members = communicator.is_self ? NULL : g_new(guint32, group->size + 1);
        communicator.number =
            wl_workload_add_communicator(workload, members ? group->size : 1, members);
        for (guint32 member = 0; members && member < group->size; member++) {
            if (group->members[member] >= workload->ranks)
                return wl_refuse(error, "communicator %u has a member that is not a rank",
                                 pair.first);
            members[member] = (guint32)group->members[member];
        }
        g_hash_table_insert(gathered->out->communicators, ID(pair.first),
                            g_memdup2(&communicator, sizeof communicator));
    }
    return TRUE;
}

/* The system tree node of class "node" above a process; NULL if the trace names no hosts. */
static const Pair *host_of(const Gathered *gathered, guint32 process)
{
    const Pair *parent = g_hash_table_lookup(gathered->processes, ID(process));
    const Pair *node = parent ? g_hash_table_lookup(gathered->tree, ID(parent->first)) : NULL;
    for (guint steps = 0; node && steps < g_hash_table_size(gathered->tree); steps++) {
        if (g_strcmp0(g_hash_table_lookup(gathered->out->strings, ID(node->first)), "node") == 0)
            return node;
        node = g_hash_table_lookup(gathered->tree, ID(node->second));
    }
    return NULL;
}

static void build_placement(const Gathered *gathered)
{
    WlWorkload *workload = gathered->out->workload;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree guint32 *nodes = g_new(guint32, workload->ranks);
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        const GArray *threads = gathered->out->threads->pdata[rank];
        const Pair *host = host_of(gathered, g_array_index(threads, WlOtf2Location, 0).group);
        if (!host)
            return;
        if (!g_hash_table_contains(numbers, host))
            g_hash_table_insert(numbers, (void *)host, ID(g_hash_table_size(numbers)));
        nodes[rank] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, host));
    }
    workload->recorded_nodes = g_steal_pointer(&nodes);
}

static gboolean build_threads(const Gathered *gathered, GError **error)
{
    g_autoptr(GHashTable) unplaced = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < gathered->locations->len; i++)
        g_hash_table_add(unplaced, &g_array_index(gathered->locations, WlOtf2Location, i));
    g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);
    for (guint32 rank = 0; rank < gathered->world->size; rank++) {
        const WlOtf2Location *main_thread =
            g_hash_table_lookup(unplaced, &gathered->world->members[rank]);
        if (!main_thread)
            return wl_refuse(error, "rank %u has no thread of its own", rank);
        GArray *threads = g_array_new(FALSE, FALSE, sizeof *main_thread);
        g_ptr_array_add(gathered->out->threads, g_array_append_vals(threads, main_thread, 1));
        g_hash_table_insert(by_process, ID(main_thread->group), threads);
        g_hash_table_remove(unplaced, main_thread);
    }
    for (guint i = 0; i < gathered->locations->len; i++) {
        const WlOtf2Location *location = &g_array_index(gathered->locations, WlOtf2Location, i);
        GArray *threads = g_hash_table_lookup(by_process, ID(location->group));
        if (threads && g_hash_table_remove(unplaced, location))
            g_array_append_vals(threads, location, 1);
    }
    return TRUE;
}

static gboolean build(OTF2_Reader *reader, Gathered *gathered, const char *anchor, GError **error)
{
    if (!gather(reader, gathered))
        return wl_refuse(error,
                         "its definitions are missing or damaged; copy the whole archive again");
    if (!gathered->world || !gathered->world->size || gathered->world->size > WL_RANKS_LIMIT)
        return wl_refuse(
            error, "it defines no MPI ranks, or too many; record an MPI program, with MPI enabled");
    if (gathered->out->picoseconds_per_tick == 0)
        return wl_refuse(error, "it defines no clock; copy the whole archive again");
    gathered->out->workload = wl_workload_new(anchor, "OTF2", gathered->world->size);
    if (!build_threads(gathered, error) || !build_communicators(gathered, error))
        return FALSE;
    build_regions(gathered);
    build_placement(gathered);
    char *creator = NULL;
    OTF2_Reader_GetCreator(reader, &creator);
    gathered->out->from_scorep = creator && strstr(creator, "Score-P");
    free(creator);
    return TRUE;
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

WlOtf2Definitions *wl_otf2_definitions_read(OTF2_Reader *reader, const char *anchor, GError **error)
{
    g_autoptr(WlOtf2Definitions) definitions = g_new0(WlOtf2Definitions, 1);
    definitions->strings = new_table();
    definitions->regions = new_table();
    definitions->communicators = new_table();
    definitions->threads = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) groups = new_table();
    g_autoptr(GHashTable) tree = new_table();
    g_autoptr(GHashTable) processes = new_table();
    g_autoptr(GArray) communicators = g_array_new(FALSE, FALSE, sizeof(Pair));
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(RegionRecord));
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(WlOtf2Location));
    Gathered gathered = {definitions, NULL,          groups,  tree,
                         processes,   communicators, regions, locations};
    gboolean fine = build(reader, &gathered, anchor, error) || wl_blame(error, "%s: ", anchor);
    g_free(gathered.world);
    return fine ? g_steal_pointer(&definitions) : NULL;
}

void wl_otf2_definitions_free(WlOtf2Definitions *definitions)
{
    if (definitions->workload)
        wl_workload_free(definitions->workload);
    g_hash_table_unref(definitions->strings);
    g_hash_table_unref(definitions->regions);
    g_hash_table_unref(definitions->communicators);
    g_ptr_array_unref(definitions->threads);
    g_free(definitions);
}
