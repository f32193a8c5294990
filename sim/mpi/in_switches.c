/* Reductions in the switches, as with SHARP. Each leader sends its vector up a tree of switches,
 * which add the vectors as they pass, and the sum comes down to all.
 *
 * So nothing comes down before the last leader has sent, and each leader's link carries one vector
 * each way. That is modelled by a message from each leader to the next, held until all have been
 * posted, and delayed to the latency of the longest route, with fabric.switch.reduce_latency for
 * each switch on the way up. Where links differ, none arrives before the slowest could.
 *
 * Left out: the switches' limits on groups and on buffers, and that early leaders' data leaves
 * early. */
#include "mpi/message.h"

/* The messages with one tag that wait, oldest first. A leader may be several segments ahead. */
typedef struct {
    gint64 key;
    GQueue held;
    WlMap counts; /* by leader */
} Sum;

typedef struct {
    guint32 message;
    WlCause cause;
} Held;

static void free_sum(void *data)
{
    Sum *sum = data;
    g_queue_clear_full(&sum->held, g_free);
    wl_map_clear(&sum->counts);
    g_free(sum);
}

static Sum *find_sum(WlProtocols *protocols, const WlPost *post)
{
    gint64 key = (gint64)post->context << 32 | (guint32)post->tag;
    if (!protocols->sums)
        protocols->sums = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_sum);
    Sum *sum = g_hash_table_lookup(protocols->sums, &key);
    if (!sum) {
        sum = g_new0(Sum, 1);
        sum->key = key;
        g_hash_table_insert(protocols->sums, &sum->key, sum);
    }
    return sum;
}

/* Takes out each leader's oldest message. */
static GPtrArray *take_one_each(const WlHost *host, Sum *sum)
{
    GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);
    WlMap seen = {0};
    for (GList *link = sum->held.head, *next; link; link = next) {
        WlKey leader = {(guint32)wl_message(host, ((Held *)link->data)->message)->post.source, 0};
        next = link->next;
        if (wl_map_claim(&seen, leader)->value++)
            continue;
        WlMapSlot *count = wl_map_find(&sum->counts, leader);
        if (--count->value == 0)
            wl_map_remove(&sum->counts, count);
        g_ptr_array_add(taken, link->data);
        g_queue_delete_link(&sum->held, link);
    }
    wl_map_clear(&seen);
    return taken;
}

static WlWay way_of(const WlHost *host, const WlMessage *message)
{
    return (WlWay){.via = (guint8)wl_message_transport(host, message)->via,
                   .from = wl_message_port(host, (guint32)message->post.source, message, 0),
                   .to = wl_message_port(host, message->post.receiver, message, 0)};
}

/* Of a message's own route; `switches` are on it. */
static WlTime latency_of(const WlHost *host, const WlMessage *message, guint32 *switches)
{
    g_autoptr(GArray) legs = wl_cluster_legs(host->cluster, way_of(host, message));
    WlTime latency = 0;
    *switches = 0;
    for (guint i = 0; i < legs->len; i++) {
        latency += g_array_index(legs, WlLeg, i).delay;
        *switches += g_array_index(legs, WlLeg, i).kind == WL_LEG_SWITCH;
    }
    return latency;
}

/* Adds to each delay what the slowest leader's vector takes longer than that leader's own. */
static void wait_for_slowest(const WlHost *host, const GPtrArray *taken, WlTime *delays)
{
    g_autofree double *times = g_new(double, taken->len);
    double slowest = 0;
    for (guint i = 0; i < taken->len; i++) {
        const WlMessage *message = wl_message(host, ((Held *)taken->pdata[i])->message);
        WlPath path;
        wl_cluster_path(host->cluster, way_of(host, message), &path);
        times[i] = (double)message->post.bytes * path.cost;
        slowest = MAX(slowest, times[i]);
    }
    for (guint i = 0; i < taken->len; i++)
        delays[i] += wl_time_round(slowest - times[i]);
}

static void release(WlHost *host, const GPtrArray *taken)
{
    g_autofree WlTime *latencies = g_new(WlTime, taken->len);
    const WlCause *last = &((Held *)taken->pdata[0])->cause;
    WlTime longest = 0;
    g_autofree WlTime *delays = g_new0(WlTime, taken->len);
    if (!(host->cluster->link_cost > 0))
        wait_for_slowest(host, taken, delays);
    for (guint i = 0; i < taken->len; i++) {
        const Held *held = taken->pdata[i];
        guint32 switches = 0;
        latencies[i] = latency_of(host, wl_message(host, held->message), &switches);
        longest = MAX(longest, latencies[i] + (switches + 1) / 2 *
                                                  host->system->fabric.switches.reduce_latency);
        last = held->cause.time > last->time ? &held->cause : last;
    }
    for (guint i = 0; i < taken->len; i++) {
        guint32 index = ((Held *)taken->pdata[i])->message;
        const WlMessage *message = wl_message(host, index);
        const WlTransport *transport = wl_message_transport(host, message);
        WlTime fetch = message->post.bytes > transport->inline_limit ? transport->fetch_delay : 0;
        wl_packet_transmit(host, index, WL_PACKET_EAGER, message->post.bytes, 0, last,
                           fetch + longest - latencies[i] + delays[i]);
        wl_message_release(host, index);
    }
}

void wl_in_switches_send(WlHost *host, WlHostThread *actor, guint32 message, guint32 leaders)
{
    WlMessage *state = wl_message(host, message);
    const WlTransport *transport = wl_message_transport(host, state);
    state->is_direct = state->post.bytes > transport->inline_limit || state->framing;
    state->holders++;
    if (state->is_direct && !state->framing)
        wl_register(host, actor, WL_BUFFER_SENT, state->post.bytes);
    wl_spend_on_sending(host, actor, transport, state->is_direct ? 0 : state->post.bytes);
    Sum *sum = find_sum(host->protocols, &state->post);
    Held held = {message, wl_cause_of_thread(host, actor)};
    g_queue_push_tail(&sum->held, g_memdup2(&held, sizeof held));
    wl_map_claim(&sum->counts, (WlKey){actor->rank, 0})->value++;
    if (sum->counts.count < leaders)
        return;
    g_autoptr(GPtrArray) taken = take_one_each(host, sum);
    release(host, taken);
    if (!sum->held.length)
        g_hash_table_remove(host->protocols->sums, &sum->key);
}
