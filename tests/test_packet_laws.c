/* What must hold of the packet model on any fabric, under any traffic. */
#include "fabric_rig.h"
#include "suites.h"

#define PICK(random, ...)                                                                          \
    pick(random, (const char *const[]){__VA_ARGS__},                                               \
         G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))

static const char *pick(GRand *random, const char *const *words, guint32 count)
{
    return words[draw(random, 0, count - 1)];
}

static void add(GString *settings, const char *key, const char *value)
{
    g_string_append_printf(settings, "fabric.%s=%s ", key, value);
}

static GString *random_fabric(GRand *random)
{
    GString *settings = g_string_new(NULL);
    add(settings, "topology",
        PICK(random, "single-switch", "fat-tree", "dragonfly", "dragonfly+", "torus", "mesh",
             "hyperx", "rail-optimised", "multi-plane"));
    add(settings, "routing",
        PICK(random, "auto", "auto", "ecmp", "spray", "minimal", "valiant", "adaptive"));
    add(settings, "switch.ports", PICK(random, "8", "12", "16"));
    add(settings, "switch.forwarding", PICK(random, "cut-through", "store-and-forward"));
    add(settings, "switch.queueing", PICK(random, "virtual-output", "output", "input"));
    add(settings, "switch.buffer", PICK(random, "1100", "2500", "9000", "70000"));
    add(settings, "switch.shared_buffer", PICK(random, "0", "20000"));
    add(settings, "switch.lanes", PICK(random, "1", "1", "3"));
    add(settings, "link.mtu", "1000");
    add(settings, "link.flow_control", PICK(random, "credits", "credits", "pfc", "none"));
    add(settings, "link.congestion_control", PICK(random, "none", "dcqcn", "per-flow", "tcp"));
    add(settings, "link.latency", PICK(random, "0ns", "30ns", "400ns"));
    add(settings, "traffic_class", PICK(random, "0", "2"));

    add(settings, "failed.links", PICK(random, "none", "none", "5%", "15%"));
    add(settings, "failed.switches", PICK(random, "none", "none", "none", "10%"));
    add(settings, "slowed.links", PICK(random, "none", "20%"));
    return settings;
}

static void send_at_random(Rig *rig, GRand *random)
{
    guint32 ports = rig->cluster->ports;
    guint32 hot = draw(random, 0, ports - 1);
    WlTime time = 0;
    for (guint32 left = draw(random, 20, 6 * ports); left; left--) {
        guint32 from = draw(random, 0, ports - 1);
        guint32 to = draw(random, 0, 3) ? draw(random, 0, ports - 1) : hot;
        time += draw(random, 0, 3) ? 0 : draw(random, 0, 200000);
        if (from != to)
            rig_message(rig,
                        rig_send(rig, time, from, to, draw(random, 0, 1 << draw(random, 4, 16))))
                ->is_background = from % 3 == 0;
    }
}

static void assert_in_order_and_no_faster_than_a_link(const Rig *rig)
{
    guint32 ports = rig->cluster->ports;
    g_autofree WlTime *latest = g_new0(WlTime, (gsize)ports * ports);
    g_autofree double *received = g_new0(double, ports);
    g_autofree WlTime *ends = g_new0(WlTime, ports);
    for (guint32 i = 0; i < rig->messages->len; i++) {
        const RigMessage *message = rig_message(rig, i);
        WlTime *before = &latest[message->from * ports + message->to];
        g_assert_cmpint(message->arrived, >=, *before);
        *before = message->arrived;
        received[message->to] += (double)message->bytes;
        ends[message->to] = MAX(ends[message->to], message->arrived);
    }
    double cost = wl_picoseconds_per_byte(rig->system->fabric.link.bandwidth);
    for (guint32 port = 0; port < ports; port++)
        g_assert_cmpfloat((double)ends[port], >=, 0.999 * received[port] * cost);
}

/* A pause's headroom is the cable both ways, the switch's delay and the packets under way. */
static void assert_no_overflow(const Rig *rig)
{
    const WlFabric *fabric = &rig->system->fabric;
    const WlFabricCounts *counts = wl_network_counts(rig->network);
    g_assert_cmpuint(counts->retransmissions, ==, counts->drops);
    if (fabric->congestion.link.flow_control == WL_FLOW_CONTROL_NONE)
        return;
    g_assert_cmpuint(counts->drops, ==, 0);
    for (guint32 link = 0; link < rig->cluster->topology->links; link++) {
        double room = (double)fabric->congestion.switches.buffer;
        if (fabric->congestion.link.flow_control == WL_FLOW_CONTROL_PFC)
            room += (double)(2 * wl_cluster_link_latency(rig->cluster, link) +
                             fabric->switches.latency) /
                        wl_picoseconds_per_byte(fabric->link.bandwidth) +
                    3.0 * (double)(fabric->link.mtu + fabric->link.framing);
        g_assert_cmpfloat((double)counts->links[link].most_held, <=, room);
    }
}

static void every_byte_arrives_once(void)
{
    guint32 cases = g_test_slow() ? 20000 : 400;
    guint32 made = 0;
    guint64 drops = 0;
    guint64 pauses = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) settings = random_fabric(random);
        const char *system = PICK(random, "ideal-100g", "ib-hdr");
        g_autoptr(Rig) rig = rig_try(system, "packet", draw(random, 4, 72), settings->str);
        if (!rig)
            continue;
        g_test_message("%u: %s %s", seed, system, settings->str);
        send_at_random(rig, random);
        rig_run(rig);
        assert_in_order_and_no_faster_than_a_link(rig);
        assert_no_overflow(rig);
        made++;
        drops += wl_network_counts(rig->network)->drops;
        pauses += wl_network_counts(rig->network)->pauses;
    }
    g_assert_true(made > cases / 3 && drops && pauses);
}

/* Long messages that start at random, so that trains are cut at every stage of their way. */
static Rig *run_sparse_traffic(guint32 seed, const char *trains)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) settings = g_string_new("fabric.leaf_ports=2 ");
    add(settings, "trains", trains);
    add(settings, "link.flow_control", PICK(random, "credits", "pfc"));
    add(settings, "switch.forwarding", PICK(random, "cut-through", "store-and-forward"));
    const char *system = PICK(random, "ideal-100g", "ib-hdr", "ib-fdr", "slingshot");
    add(settings, "topology", "fat-tree");
    add(settings, "routing", "d-mod-k");
    Rig *rig = rig_new(system, "packet", 8, settings->str);
    for (guint32 i = 0; i < 6; i++) {
        guint32 from = draw(random, 0, 7);
        rig_send(rig, draw(random, 0, 400000000), from, (from + draw(random, 1, 7)) % 8,
                 draw(random, 0, 2) ? draw(random, 200000, 2000000) : 64);
    }
    rig_run(rig);
    return rig;
}

static void trains_change_no_time(void)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(Rig) with = run_sparse_traffic(seed, "yes");
        g_autoptr(Rig) without = run_sparse_traffic(seed, "no");
        g_test_message("%u: %s", seed, wl_settings_path(with->system->settings));
        g_assert_cmpuint(wl_network_counts(with->network)->packet_hops, ==,
                         wl_network_counts(without->network)->packet_hops);
        for (guint32 i = 0; i < with->messages->len; i++)
            g_assert_cmpfloat_with_epsilon(rig_latency(with, i) / rig_latency(without, i), 1, 0.01);
    }
}

/* Packet by packet, this would be a thousand million hops. */
static void a_train_carries_a_terabyte(void)
{
    g_autoptr(Rig) rig = rig_new("ideal-100g", "packet", 64, "");
    rig_send(rig, 0, 0, 63, 1000000000000);
    g_assert_cmpint(rig_run(rig), ==, 80 * WL_SECOND + 2 * WL_MICROSECOND);
}

void add_packet_law_tests(void)
{
    g_test_add_func("/packets/every-byte-arrives-once", every_byte_arrives_once);
    g_test_add_func("/packets/trains-change-no-time", trains_change_no_time);
    g_test_add_func("/packets/a-train-carries-a-terabyte", a_train_carries_a_terabyte);
}
