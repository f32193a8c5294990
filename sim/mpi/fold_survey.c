#include "base/random.h"
#include "mpi/coll/steps.h"
#include "mpi/collective.h"
#include "mpi/fold.h"

enum {
    FEWEST_LINKED_NODES = 5, /* a ring or tree of fewer is part of a cell */
    TELLING_STEPS = 8,       /* of a ring or a tree, in which a strand sends to all its peers */
    MOST_KNOWN = 32,
    TELLING_LATENCY = 100, /* a message of this many times its latency does not depend on that */
};

/* The fabric's links count the connections of each kind, and of both. */
enum { OF_LINKS, OF_CELLS, OF_BOTH, LOADS };

typedef struct {
    WlHost *host;
    WlSurvey *survey;
    WlCollectiveCalls calls;
    WlPlaceFunction *place; /* of the job's rings or trees */
    guint32 (*loads)[LOADS];
    const char *fault;
} Surveyor;

/* One rank, as its ops are gone through. */
typedef struct {
    guint32 rank;
    guint64 work, place;
    double slowest_link;
    guint32 communicators[MOST_KNOWN], communicator_count;
    WlKey seen[MOST_KNOWN];
    guint32 seen_count;
} Rank;

typedef struct {
    guint32 peer;
    guint8 channel, nic, framing;
    WlBytes bytes;
} Send;

static void mix(guint64 *colour, guint64 value)
{
    *colour = wl_random(*colour, value);
}

static void begin_calls(const WlHost *host, WlCollectiveCalls *calls)
{
    wl_collective_calls_init(calls, host->job->workload, host->job->selection, host->job->seats,
                             NULL);
}

/* Adds a member's sends in the first steps of each strand. The peers are members. */
static void list_sends(const WlCall *call, guint64 steps, GArray *sends)
{
    const WlAlgorithm *algorithm = call->choice.algorithm;
    guint32 strands = algorithm->strands ? algorithm->strands(call) : 1;
    for (guint32 strand = 0; strand < strands; strand++) {
        WlCursor cursor = {.strand = (guint8)strand, .strands = (guint8)strands};
        for (WlStep step = WL_EMPTY_STEP;
             cursor.index < steps && algorithm->step(call, &cursor, &step);
             step = WL_EMPTY_STEP, cursor.index++) {
            Send send = {(guint32)step.to, step.channel, step.nic, step.framing, step.bytes};
            if (step.to != WL_NOBODY)
                g_array_append_val(sends, send);
        }
    }
}

static gboolean has_steps(const WlCall *call)
{
    return call->choice.algorithm->step && !call->choice.is_node_aware;
}

gboolean wl_survey_sends(WlHost *host, guint64 messages)
{
    const WlFolding *folding = host->job->folding;
    guint64 each = messages / host->job->workload->ranks + 1;
    guint64 count = 0;
    g_autoptr(GArray) sends = g_array_new(FALSE, FALSE, sizeof(Send));
    WlCollectiveCalls calls;
    begin_calls(host, &calls);
    WlOp op;
    for (guint32 step = 0; count < each && folding->foresee(folding->stream, 0, step, &op);
         step++) {
        WlCall call = op.kind == WL_OP_COLLECTIVE && !op.counts ? wl_collective_foresee(&calls, &op)
                                                                : (WlCall){0};
        if (call.choice.algorithm && has_steps(&call))
            list_sends(&call, TELLING_STEPS * each, g_array_set_size(sends, 0));
        count += call.choice.algorithm ? sends->len : op.kind == WL_OP_SEND;
    }
    wl_collective_calls_clear(&calls);
    return count >= each;
}

static guint32 find_cell(WlFoldNode *nodes, guint32 node)
{
    while (nodes[node].cell != node)
        node = nodes[node].cell = nodes[nodes[node].cell].cell;
    return node;
}

static WlMessage message_of(guint32 rank, Send send)
{
    return (WlMessage){.nic = send.nic,
                       .framing = send.framing,
                       .on_device = WL_AT_BOTH,
                       .post = {.source = (gint32)rank, .receiver = send.peer}};
}

/* Counts a connection between nodes on the fabric's links, and measures its path. */
static void load_route(const Surveyor *surveyor, guint32 rank, Send send, int kind, WlPath *path)
{
    const WlHost *host = surveyor->host;
    WlTopology *topology = host->cluster->topology;
    WlMessage message = message_of(rank, send);
    guint32 from = wl_message_port(host, rank, &message, 0);
    guint32 to = wl_topology_meet(topology, from, wl_message_port(host, send.peer, &message, 0));
    guint32 links[WL_LONGEST_ROUTE];
    for (guint32 i = topology->route(topology, from, to, links); i-- > 0;) {
        surveyor->loads[links[i]][kind]++;
        surveyor->loads[links[i]][OF_BOTH]++;
    }
    WlWay way = {from, to, WL_VIA_FABRIC, (guint8)wl_device_memory(host, rank),
                 (guint8)wl_device_memory(host, send.peer)};
    wl_cluster_path(host->cluster, way, path);
}

/* A peer is known by where it is from here, so that a cell which is alike is a copy moved along. */
static void add_to_cell(const Surveyor *surveyor, Rank *own, Send send)
{
    const WlSeat *seats = surveyor->host->job->seats;
    WlFoldNode *nodes = surveyor->survey->nodes;
    guint32 here = seats[own->rank].node, there = seats[send.peer].node;
    if (here == there)
        return;
    guint32 cells[] = {find_cell(nodes, here), find_cell(nodes, there)};
    nodes[MAX(cells[0], cells[1])].cell = MIN(cells[0], cells[1]);
    WlPath path;
    load_route(surveyor, own->rank, send, OF_CELLS, &path);
    mix(&own->work, (guint64)wl_time_round(path.cost * 1e6));
    if ((double)send.bytes * path.cost < TELLING_LATENCY * (double)path.latency)
        mix(&own->work, (guint64)path.latency);
}

static void mix_peer(const Surveyor *surveyor, Rank *own, guint32 peer)
{
    const WlSeat *seats = surveyor->host->job->seats;
    mix(&own->work, (guint64)(seats[peer].node - seats[own->rank].node) << 32 | seats[peer].core);
}

static void add_link(Surveyor *surveyor, Rank *own, guint32 slot, Send send)
{
    const WlHost *host = surveyor->host;
    const WlSeat *seats = host->job->seats;
    WlSurvey *survey = surveyor->survey;
    WlFoldLink link = {own->rank, send.peer, own->communicators[slot], send.channel, .latency = 0};
    if (seats[own->rank].node == seats[send.peer].node)
        return;
    WlMessage slice = message_of(own->rank, send);
    if (send.bytes > wl_device_eager_limit_on(host, &slice, wl_device_route(host, &slice)))
        surveyor->fault = "its slices pass through host memory in chunks";
    link.hop_time = wl_channels_hop_time(&host->system->mpi, &slice);
    for (guint32 i = survey->first_link[own->rank]; i < survey->links->len; i++) {
        WlFoldLink *other = wl_fold_link(survey, i);
        if (other->receiver == link.receiver && other->communicator == link.communicator &&
            other->channel == link.channel) {
            other->hop_time = MIN(other->hop_time, link.hop_time);
            return;
        }
    }
    WlPath path;
    load_route(surveyor, own->rank, send, OF_LINKS, &path);
    link.latency = path.latency;
    own->slowest_link = MAX(own->slowest_link, path.cost);
    mix(&own->place, (guint64)seats[send.peer].core << 32 | slot << 8 | send.channel);
    g_array_append_val(survey->links, link);
}

/* Whether the rank's connections for such an op are counted already. */
static gboolean is_seen(Rank *own, WlKey key)
{
    for (guint32 i = 0; i < MIN(own->seen_count, MOST_KNOWN); i++)
        if (own->seen[i].high == key.high && own->seen[i].low == key.low)
            return TRUE;
    own->seen[own->seen_count++ % MOST_KNOWN] = key;
    return FALSE;
}

static guint32 slot_of(Rank *own, guint32 communicator)
{
    guint32 slot = 0;
    while (slot < own->communicator_count && own->communicators[slot] != communicator)
        slot++;
    g_assert(slot < MOST_KNOWN);
    own->communicators[slot] = communicator;
    own->communicator_count += slot == own->communicator_count;
    return slot;
}

static void add_call(Surveyor *surveyor, Rank *own, const WlOp *op, const WlCall *call)
{
    const WlHost *host = surveyor->host;
    const guint32 *members =
        wl_workload_communicator(host->job->workload, op->communicator)->members;
    WlPlaceFunction *place = call->choice.algorithm->place;
    gboolean is_linked = place && call->nodes >= FEWEST_LINKED_NODES;
    if (!has_steps(call) || (!is_linked && 2 * call->nodes > host->cluster->nodes))
        surveyor->fault = "one of its collectives is neither NCCL's ring nor its tree";
    if (is_linked && surveyor->place && surveyor->place != place)
        surveyor->fault = "it has both rings and trees between nodes";
    if (surveyor->fault)
        return;
    mix(&own->work, (guint64)call->size << 32 | call->nodes);
    if (is_linked) {
        surveyor->place = place;
        mix(&own->place, place(call));
    } else {
        mix(&own->work, (guint64)call->member << 32 | call->root);
        for (guint32 i = 0; i < call->size; i++)
            mix_peer(surveyor, own, members ? members[i] : i);
    }
    if (call->nodes == 1)
        return;
    g_autoptr(GArray) sends = g_array_new(FALSE, FALSE, sizeof(Send));
    list_sends(call, place ? TELLING_STEPS : G_MAXUINT32, sends);
    for (guint i = 0; i < sends->len; i++) {
        Send send = g_array_index(sends, Send, i);
        send.peer = members ? members[send.peer] : send.peer;
        if (is_linked)
            add_link(surveyor, own, slot_of(own, op->communicator), send);
        else
            add_to_cell(surveyor, own, send);
        surveyor->survey->has_trees |= is_linked && place == wl_double_tree_place;
    }
}

static void add_op(Surveyor *surveyor, Rank *own, const WlOp *op)
{
    mix(&own->work, (guint64)op->request << 32 | (guint64)op->collective << 8 | op->kind);
    mix(&own->work, (guint64)op->amount);
    if (op->kind == WL_OP_SEND || op->kind == WL_OP_RECEIVE) {
        mix_peer(surveyor, own, (guint32)op->peer);
        if (op->kind == WL_OP_SEND && !is_seen(own, (WlKey){(guint32)op->peer, G_MAXUINT64}))
            add_to_cell(surveyor, own, (Send){(guint32)op->peer, .bytes = op->amount});
    } else if (op->kind == WL_OP_COLLECTIVE) {
        mix(&own->work, slot_of(own, op->communicator));
        if (op->counts || !wl_device_holds(surveyor->host, own->rank, op)) {
            surveyor->fault = "its blocks are uneven, or not all on accelerators";
        } else if (!is_seen(own, (WlKey){(guint64)op->communicator << 8 | op->collective,
                                         (guint64)op->amount})) {
            WlCall call = wl_collective_foresee(&surveyor->calls, op);
            if (call.choice.algorithm)
                add_call(surveyor, own, op, &call);
        }
    }
}

static void add_rank(Surveyor *surveyor, guint32 rank)
{
    const WlHost *host = surveyor->host;
    const WlFolding *folding = host->job->folding;
    WlSurvey *survey = surveyor->survey;
    WlSeat seat = host->job->seats[rank];
    Rank own = {.rank = rank, .work = seat.core, .place = seat.core};
    WlOp op;
    for (guint32 step = 0; !surveyor->fault && folding->foresee(folding->stream, rank, step, &op);
         step++)
        add_op(surveyor, &own, &op);
    survey->first_link[rank + 1] = survey->links->len;
    mix(&own.work, (guint64)wl_time_round(wl_system_node_speed(host->system, seat.node) * 1e9));
    survey->nodes[seat.node].work += own.work;
    survey->nodes[seat.node].place += own.place;
    survey->nodes[seat.node].link_cost = MAX(survey->nodes[seat.node].link_cost, own.slowest_link);
}

/* Whether some link between switches has more to carry, for its rate, than any endpoint's has. */
static gboolean is_crowded(const Surveyor *surveyor)
{
    const WlTopology *topology = surveyor->host->cluster->topology;
    double most[2][LOADS] = {{0}};
    for (guint32 link = 0; link < topology->links; link++) {
        if (!surveyor->loads[link][OF_BOTH])
            continue;
        WlRate rate = 0;
        WlTime latency = 0;
        topology->describe(topology, link, &rate, &latency);
        double *own = most[wl_topology_tier(topology, link) > 0];
        for (int kind = 0; kind < LOADS; kind++)
            own[kind] = MAX(own[kind], surveyor->loads[link][kind] / rate);
    }
    for (int kind = 0; kind < LOADS; kind++)
        if (most[TRUE][kind] > most[FALSE][kind] * 1.001)
            return TRUE;
    return FALSE;
}

const char *wl_survey_make(WlSurvey *survey, WlHost *host)
{
    guint32 ranks = host->job->workload->ranks, nodes = host->cluster->nodes;
    *survey = (WlSurvey){g_array_new(FALSE, FALSE, sizeof(WlFoldLink)), g_new0(guint32, ranks + 1),
                         g_new0(WlFoldNode, nodes), FALSE};
    Surveyor surveyor = {.host = host, .survey = survey};
    surveyor.loads = g_malloc0_n(host->cluster->topology->links, sizeof *surveyor.loads);
    begin_calls(host, &surveyor.calls);
    for (guint32 node = 0; node < nodes; node++)
        survey->nodes[node].cell = node;
    for (guint32 rank = 0; rank < ranks && !surveyor.fault; rank++)
        add_rank(&surveyor, rank);
    for (guint32 node = 0; node < nodes; node++)
        survey->nodes[node].cell = find_cell(survey->nodes, node);
    if (!surveyor.fault && host->job->folding->shares_links && is_crowded(&surveyor))
        surveyor.fault = "its routes crowd some links of the fabric";
    wl_collective_calls_clear(&surveyor.calls);
    g_free(surveyor.loads);
    return surveyor.fault;
}

void wl_survey_clear(WlSurvey *survey)
{
    g_clear_pointer(&survey->links, g_array_unref);
    g_free(survey->first_link);
    g_free(survey->nodes);
}
