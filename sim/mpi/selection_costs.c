#include "mpi/selection_costs.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "mpi/coll/channels.h"

enum { RING, TREE, SWITCH };
enum { SMALLEST_CORRECTED = 64, MOST_CORRECTIONS = 40 };

/* The plateau begins when each rank has this many bytes on each of an adapter's two channels. */
enum { PLATEAU_PIECE = 64 };

typedef struct {
    const char *algorithm;
    int protocol, shape;
    WlTime base, inside, between, between_alone, posting;
    double plateau, efficiency, efficiency_inside;
    WlRate limits[3]; /* on one node, two, and more */
    WlRate limit_per_member;
    double corrections[MOST_CORRECTIONS];
    guint corrected;
} Cost;

struct WlCosts {
    const WlSystem *system;
    guint count;
    Cost each[];
};

#define AT(field) offsetof(Cost, field)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

G_STATIC_ASSERT(WL_FRAMING_LL == 1 && WL_FRAMING_LL128 == 2 && WL_FRAMING_SIMPLE == 3);

/* docs/models/collectives.md describes them. */
static const WlSetting FIELDS[] = {
    {"algorithm", WL_SETTING_TEXT, AT(algorithm), .fallback = NULL},
    {"protocol", WL_SETTING_CHOICE, AT(protocol), "none",
     .choices = WORDS("none", "ll", "ll128", "simple")},
    {"shape", WL_SETTING_CHOICE, AT(shape), NULL, .choices = WORDS("ring", "tree", "switch")},
    {"base", WL_SETTING_TIME, AT(base), "0", .high = 1e12},
    {"inside", WL_SETTING_TIME, AT(inside), "0", .high = 1e12},
    {"between", WL_SETTING_TIME, AT(between), "0", .high = 1e12},
    {"between_alone", WL_SETTING_TIME, AT(between_alone), "0", .high = 1e12},
    {"posting", WL_SETTING_TIME, AT(posting), "0", .high = 1e12},
    {"plateau", WL_SETTING_NUMBER, AT(plateau), "1", .low = 1, .high = 100},
    {"efficiency", WL_SETTING_NUMBER, AT(efficiency), "1", .low = 1e-3, .high = 1},
    {"efficiency_inside", WL_SETTING_NUMBER, AT(efficiency_inside), "0", .high = 1},
    {"limit_one_node", WL_SETTING_RATE, AT(limits[0]), "unlimited", .low = 1e3, .high = INFINITY},
    {"limit_two_nodes", WL_SETTING_RATE, AT(limits[1]), "unlimited", .low = 1e3, .high = INFINITY},
    {"limit", WL_SETTING_RATE, AT(limits[2]), "unlimited", .low = 1e3, .high = INFINITY},
    {"limit_per_member", WL_SETTING_RATE, AT(limit_per_member), "unlimited", .low = 1e3,
     .high = INFINITY},
    {"corrections", WL_SETTING_LIST, AT(corrections), .fallback = "none"},
};

static gboolean read_corrections(const WlConfig *list, Cost *cost, GError **error)
{
    static const WlSetting factor = {"", WL_SETTING_NUMBER, .low = 1e-3, .high = 1e3};
    if (list->shape != WL_CONFIG_LIST || list->children->len > MOST_CORRECTIONS)
        return wl_refuse(error, "give a list of up to %d factors in [ ]", MOST_CORRECTIONS);
    for (; cost->corrected < list->children->len; cost->corrected++) {
        const char *text = ((WlConfig *)list->children->pdata[cost->corrected])->text;
        if (!wl_setting_parse(&factor, text ? text : "", &cost->corrections[cost->corrected],
                              error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_field(const WlConfig *group, const WlSetting *field, Cost *cost,
                           GError **error)
{
    const WlConfig *given = wl_config_member(group, field->key);
    const char *text = given ? given->text : field->fallback;
    if (field->type == WL_SETTING_LIST)
        return !given || read_corrections(given, cost, error);
    return text ? wl_setting_parse(field, text, (char *)cost + field->offset, error)
                : wl_refuse(error, "needs one value; give it");
}

static gboolean read_cost(const WlConfig *group, Cost *cost, GError **error)
{
    if (group->shape != WL_CONFIG_GROUP)
        return wl_refuse(error, "%s: mpi.collectives.costs: write each estimate as a group in { }",
                         group->origin);
    for (guint i = 0; i < group->children->len; i++) {
        const WlConfig *member = group->children->pdata[i];
        int index = 0;
        if (!WL_CHOOSE_ROW(member->name, FIELDS, "key", &index, error) ||
            (strcmp(member->name, FIELDS[index].key) != 0 &&
             !wl_refuse(error, "write %s in lower case", FIELDS[index].key)))
            return wl_blame(error, "%s: mpi.collectives.costs: ", member->origin);
    }
    for (const WlSetting *field = FIELDS; field < FIELDS + G_N_ELEMENTS(FIELDS); field++) {
        const WlConfig *given = wl_config_member(group, field->key);
        if (!read_field(group, field, cost, error))
            return wl_blame(error,
                            "%s: mpi.collectives.costs: %s: ", (given ? given : group)->origin,
                            field->key);
    }
    return TRUE;
}

WlCosts *wl_costs_new(const WlSystem *system, GError **error)
{
    const WlConfig *list = system ? system->mpi.collectives.costs : NULL;
    guint count = list ? list->children->len : 0;
    g_autofree WlCosts *costs = g_malloc0(sizeof(WlCosts) + count * sizeof(Cost));
    costs->system = system;
    for (; costs->count < count; costs->count++)
        if (!read_cost(list->children->pdata[costs->count], &costs->each[costs->count], error))
            return NULL;
    return g_steal_pointer(&costs);
}

void wl_costs_free(WlCosts *costs)
{
    g_free(costs);
}

static const Cost *find_cost(const WlCosts *costs, const WlChoice *choice)
{
    for (const Cost *cost = costs->each; cost < costs->each + costs->count; cost++)
        if (strcmp(cost->algorithm, wl_choice_name(choice)) == 0 &&
            cost->protocol == (int)choice->settings[WL_KEY_PROTOCOL])
            return cost;
    return NULL;
}

gboolean wl_costs_cover(const WlCosts *costs, const WlChoice *choice)
{
    return find_cost(costs, choice) != NULL;
}

/* What a call offers an algorithm. */
typedef struct {
    double bytes;
    WlRate bandwidth;
    WlRate channel_limit; /* of one channel for each ring */
    guint32 rings;
} Room;

/* Among hosts, NCCL lays a ring or tree through each port that has a rank to drive it. */
static guint32 count_rings(const WlSystem *system, const WlCall *call)
{
    return call->rings ? call->rings->count : MIN(system->mpi.adapters, call->ppn);
}

static Room find_room(const WlSystem *system, const WlCall *call)
{
    guint32 rings = count_rings(system, call);
    double bytes = (double)(wl_has_blocks(call) ? call->total : call->block);
    if (call->rings)
        return (Room){bytes, call->rings->bandwidth,
                      rings * system->node.accelerator.channel_bandwidth, rings};
    return (Room){bytes,
                  call->nodes == 1 ? system->node.cpu.copy_bandwidth
                                   : rings * wl_nic_port_rate(system, 0, 0),
                  INFINITY, rings};
}

static double time_between(const Cost *cost, const WlCall *call)
{
    return (double)(call->size == call->nodes && cost->between_alone ? cost->between_alone
                                                                     : cost->between);
}

static double time_on_bus(const Cost *cost, const WlCall *call, const Room *room)
{
    double efficiency =
        call->nodes == 1 && cost->efficiency_inside ? cost->efficiency_inside : cost->efficiency;
    WlRate rate =
        fmin(room->bandwidth * efficiency, cost->limits[(call->nodes > 1) + (call->nodes > 2)]);
    if (cost->shape == TREE || cost->protocol == WL_FRAMING_LL128)
        rate = fmin(rate, room->channel_limit);
    return room->bytes * wl_picoseconds_per_byte(rate);
}

static double estimate_ring(const Cost *cost, const WlCall *call, const Room *room)
{
    gboolean crosses = call->nodes > 1;
    if (call->collective == WL_BCAST || call->collective == WL_REDUCE)
        return (double)(cost->base + (crosses ? cost->between : cost->inside)) +
               time_on_bus(cost, call, room);
    double laps = call->collective == WL_ALLREDUCE ? 2 : 1;
    double inside = (double)MAX(cost->inside, crosses ? cost->posting : 0);
    double latency = (double)cost->base + laps * (call->size - call->nodes) * inside +
                     laps * (call->nodes - 1) * time_between(cost, call);
    if (call->collective == WL_ALLREDUCE && crosses &&
        room->bytes >= (double)PLATEAU_PIECE * 2 * room->rings * call->size)
        latency *= cost->plateau;
    return latency + time_on_bus(cost, call, room) * laps * (call->size - 1) / call->size;
}

static double estimate_tree(const Cost *cost, const WlCall *call, const Room *room)
{
    guint doublings = g_bit_storage((gulong)room->bytes / SMALLEST_CORRECTED) - 1;
    double correction = doublings < cost->corrected ? cost->corrections[doublings] : 1;
    guint32 chain = call->size / call->nodes - 1;
    return (double)(cost->base + 2 * cost->inside * chain) +
           2 * (g_bit_storage(call->nodes) - 1) * time_between(cost, call) +
           2 * time_on_bus(cost, call, room) / correction;
}

static double estimate_switch(const Cost *cost, const WlCall *call, const Room *room)
{
    if (!call->rings || !call->rings->switches_reduce || call->size <= 2)
        return INFINITY;
    WlRate each = fmin(room->bandwidth / (call->size + 1), cost->limit_per_member);
    return (double)cost->base +
           room->bytes * wl_picoseconds_per_byte(call->size * each * cost->efficiency);
}

/* LL128 needs stores of 128 bytes to arrive whole, which only some paths promise. */
static double estimate(const Cost *cost, const WlCall *call, const Room *room)
{
    if (cost->protocol == WL_FRAMING_LL128 && call->rings && !call->rings->keeps_stores_whole)
        return G_MAXDOUBLE;
    return (cost->shape == RING   ? estimate_ring
            : cost->shape == TREE ? estimate_tree
                                  : estimate_switch)(cost, call, room);
}

WlChoice wl_costs_fastest(const WlCosts *costs, const GArray *choices, const WlCall *call)
{
    Room room = find_room(costs->system, call);
    WlChoice best = g_array_index(choices, WlChoice, 0);
    double least = INFINITY;
    for (guint i = 0; i < choices->len; i++) {
        const WlChoice *choice = &g_array_index(choices, WlChoice, i);
        double time = estimate(find_cost(costs, choice), call, &room);
        if (time < least) {
            least = time;
            best = *choice;
        }
    }
    return best;
}

void wl_costs_count_channels(const WlCosts *costs, const WlCall *call, WlChoice *choice)
{
    guint32 *channels = &choice->settings[WL_KEY_CHANNELS];
    if (!costs->system || !wl_choice_takes(choice, WL_KEY_CHANNELS))
        return;
    const WlLibrary *mpi = &costs->system->mpi;
    gboolean has_rings = wl_choice_takes(choice, WL_KEY_PROTOCOL);
    guint32 usual = has_rings ? WL_CHANNELS_PER_RING : WL_NVLS_CHANNELS;
    guint32 count = *channels   ? *channels
                    : has_rings ? usual * count_rings(costs->system, call)
                                : usual;
    count = MIN(count, mpi->most_channels);
    count = MAX(count, mpi->least_channels);
    *channels = *channels || count != usual ? count : 0;
}
