/* The packet model against known results. Links carry a byte a nanosecond, and packets are of 1,000
 * bytes, so a packet takes a microsecond. */
#include <math.h>

#include "fabric_rig.h"
#include "suites.h"

#define US ((double)WL_MICROSECOND)
#define PLAIN "fabric.link.bandwidth=1GB/s fabric.link.mtu=1000 fabric.link.latency=100ns "
#define STAR PLAIN "fabric.topology=single-switch "
/* Two leaves of 16 nodes, which one cable joins through a spine. */
#define DUMBBELL                                                                                   \
    PLAIN "fabric.leaf_ports=16 fabric.oversubscription=16 fabric.switch.buffer=32000 "            \
          "fabric.switch.queueing=virtual-output "
#define TCP "fabric.link.flow_control=none fabric.link.congestion_control=tcp "

#define assert_near(value, expected, tolerance)                                                    \
    g_assert_cmpfloat_with_epsilon((double)(value) / (expected), 1, tolerance)

static Rig *packets(guint32 nodes, const char *settings)
{
    return rig_new("ideal-100g", "packet", nodes, settings);
}

static const WlFabricCounts *counts(const Rig *rig)
{
    return wl_network_counts(rig->network);
}

static double lone_message(const char *settings, WlBytes bytes)
{
    g_autoptr(Rig) rig = packets(2, settings);
    rig_send(rig, 0, 0, 1, bytes);
    return (double)rig_run(rig);
}

static void storing_first_adds_a_packet_at_a_switch(void)
{
    assert_near(lone_message(STAR "fabric.switch.latency=300ns", 10500), 11 * US, 1e-9);
    assert_near(lone_message(STAR "fabric.switch.latency=300ns "
                                  "fabric.switch.forwarding=store-and-forward",
                             10500),
                12 * US, 1e-9);
}

/* A credit comes back a packet's time and two cables' after its packet left. */
static void a_small_buffer_limits_a_long_link(void)
{
    double time =
        lone_message(STAR "fabric.link.latency=10us fabric.switch.buffer=4000", 4000 * 1000);
    assert_near(time, 1000 * 21 * US, 0.002);
}

/* The part of the links' rate that saturated inputs deliver, with uniform destinations. */
static double saturation(const char *settings)
{
    enum { PORTS = 64, EACH = 1500, FROM_US = 200, TO_US = 1200 };
    g_autoptr(Rig) rig = packets(PORTS, settings);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint32 i = 0; i < PORTS * EACH; i++)
        rig_send(rig, i / PORTS * WL_MICROSECOND, i % PORTS,
                 (i + draw(random, 1, PORTS - 1)) % PORTS, 1000);
    rig_run(rig);
    guint32 delivered = 0;
    for (guint32 i = 0; i < PORTS * EACH; i++)
        delivered += rig_message(rig, i)->arrived >= FROM_US * WL_MICROSECOND &&
                     rig_message(rig, i)->arrived < TO_US * WL_MICROSECOND;
    return delivered / (double)PORTS / (TO_US - FROM_US);
}

/* Karol, Hluchyj and Morgan, 1987. */
static void one_queue_an_input_saturates_at_58_6_percent(void)
{
    assert_near(saturation(STAR "fabric.switch.queueing=input"), 2 - sqrt(2), 0.02);
    g_assert_cmpfloat(saturation(STAR "fabric.switch.queueing=virtual-output"), >, 0.93);
}

static void lanes_relieve_head_of_line_blocking(void)
{
    g_assert_cmpfloat(saturation(STAR "fabric.switch.queueing=input fabric.switch.lanes=8"), >,
                      0.8);
}

/* Pollaczek and Khinchine: the mean wait is load / (2 (1 - load)) services. */
static void an_output_queue_is_m_d_1(void)
{
    enum { SENDERS = 200, MESSAGES = 120000 };
    for (int tenths = 3; tenths <= 7; tenths += 4) {
        double load = tenths / 10.0;
        g_autoptr(Rig) rig = packets(SENDERS + 1, STAR "fabric.switch.queueing=output");
        g_autoptr(GRand) random = g_rand_new_with_seed(2);
        double time = 0;
        for (guint32 i = 0; i < MESSAGES; i++) {
            time -= log(1 - g_rand_double(random)) * US / load;
            rig_send(rig, (WlTime)time, draw(random, 1, SENDERS), 0, 1000);
        }
        rig_run(rig);
        double wait = 0;
        for (guint32 i = 0; i < MESSAGES; i++)
            wait += (rig_latency(rig, i) - 1.2 * US) / MESSAGES;
        assert_near(wait, load / (2 * (1 - load)) * US, 0.05);
    }
}

typedef struct {
    double rate;    /* of the bystander's stream, as a part of a link's */
    double latency; /* of its small message, in microseconds */
    double incast;  /* the time that the incast takes, over the least possible */
    WlFabricCounts counts;
} Bystander;

/* Seven nodes of one leaf and one of the other send to a node of the second. A bystander shares
 * only the cable between the leaves, of which the incast's eighth needs an eighth. */
static Bystander watch_bystander(const char *settings, gboolean streams)
{
    enum { BYTES = 6000 * 1000, STREAM = 4000 * 1000 };
    g_autoptr(Rig) rig = packets(32, settings);
    rig_message(rig, rig_send(rig, 0, 0, 16, BYTES))->is_background = TRUE;
    for (guint32 node = 17; node < 24; node++)
        rig_message(rig, rig_send(rig, 0, node, 16, BYTES))->is_background = TRUE;
    guint32 own = rig_send(rig, 10 * WL_MILLISECOND, 1, 31, streams ? STREAM : 8);
    double end = (double)rig_run(rig);
    return (Bystander){STREAM * 1000.0 / rig_latency(rig, own), rig_latency(rig, own) / US,
                       end / (8.0 * BYTES * 1000), *counts(rig)};
}

/* The shared cable's buffer fills with the incast's packets, which leave at an eighth of the rate,
 * and the switch before it lets one of the bystander's in for each of those. */
static void congestion_spreads_to_a_bystander(void)
{
    Bystander credits = watch_bystander(DUMBBELL, TRUE);
    assert_near(credits.rate, 1.0 / 8, 0.05);
    assert_near(credits.incast, 1, 0.001);
    Bystander pfc = watch_bystander(DUMBBELL "fabric.link.flow_control=pfc", TRUE);
    assert_near(pfc.rate, 1.0 / 8, 0.1);
    g_assert_cmpuint(pfc.counts.pauses, >, 0);
    g_assert_cmpuint(pfc.counts.drops + credits.counts.drops, ==, 0);
}

static void per_flow_control_spares_a_bystander(void)
{
    const char *settings = DUMBBELL "fabric.link.congestion_control=per-flow "
                                    "fabric.link.target_delay=3us";
    Bystander stream = watch_bystander(settings, TRUE);
    g_assert_cmpfloat(stream.rate, >, 0.75);
    assert_near(stream.incast, 1, 0.03);
    g_assert_cmpfloat(watch_bystander(settings, FALSE).latency, <, 2);
    g_assert_cmpfloat(watch_bystander(DUMBBELL, FALSE).latency, >, 200);
}

static void dcqcn_spares_a_bystander_and_most_pauses(void)
{
    Bystander alone = watch_bystander(DUMBBELL "fabric.link.flow_control=pfc", TRUE);
    Bystander both = watch_bystander(DUMBBELL "fabric.link.flow_control=pfc "
                                              "fabric.link.congestion_control=dcqcn "
                                              "fabric.switch.buffer=200000",
                                     TRUE);
    g_assert_cmpuint(both.counts.marks, >, 0);
    g_assert_cmpuint(both.counts.pauses * 20, <, alone.counts.pauses);
    g_assert_cmpfloat(both.rate, >, 0.5);
    g_assert_cmpfloat(both.incast, <, 1.25);
}

static void a_higher_class_passes_the_congestion(void)
{
    assert_near(watch_bystander(DUMBBELL "fabric.traffic_class=1", TRUE).rate, 1, 0.01);
    assert_near(
        watch_bystander(DUMBBELL "fabric.traffic_class=1 fabric.switch.arbitration=fair", TRUE)
            .rate,
        7.0 / 8, 0.03);
}

/* 10, 20, 40 and 80 segments go in four round trips of 2 ms, and the last takes half of one. */
static void tcp_doubles_its_window_each_round_trip(void)
{
    const char *settings = STAR TCP "fabric.link.latency=500us";
    assert_near(lone_message(settings, 150 * 1000), 7080 * US, 0.002);
    assert_near(lone_message(settings, 151 * 1000), 9000 * US, 0.002);
}

static void tcp_sends_a_window_each_round_trip(void)
{
    assert_near(lone_message(STAR TCP "fabric.link.latency=500us mpi.tcp.window=10000", 10000000),
                1000 * 2001 * US, 0.002);
}

static double tcp_incast(guint32 senders, WlBytes each, WlFabricCounts *counted)
{
    g_autoptr(Rig) rig =
        packets(senders + 1, STAR TCP "fabric.link.latency=10us fabric.switch.buffer=64000");
    for (guint32 node = 1; node <= senders; node++)
        rig_send(rig, 0, node, 0, each);
    double goodput = (double)(senders * each) * 1000 / (double)rig_run(rig);
    *counted = *counts(rig);
    g_assert_cmpuint(counted->retransmissions, ==, counted->drops);
    return goodput;
}

static void two_tcp_streams_recover_without_a_time_out(void)
{
    WlFabricCounts counted;
    g_assert_cmpfloat(tcp_incast(2, 20 * 1000 * 1000, &counted), >, 0.97);
    g_assert_cmpuint(counted.drops, >, 0);
    g_assert_cmpuint(counted.timeouts, ==, 0);
}

/* Phanishayee et al., 2008: some sender loses its whole window, and all wait out its 200 ms. */
static void a_tcp_incast_collapses(void)
{
    WlFabricCounts counted;
    g_assert_cmpfloat(tcp_incast(48, 64000, &counted), <, 48 * 64000 / 200e6);
    g_assert_cmpuint(counted.timeouts, >, 0);
}

void add_packet_tests(void)
{
    g_test_add_func("/packets/storing-first-adds-a-packet",
                    storing_first_adds_a_packet_at_a_switch);
    g_test_add_func("/packets/small-buffer-limits-a-long-link", a_small_buffer_limits_a_long_link);
    g_test_add_func("/packets/input-queue-saturates", one_queue_an_input_saturates_at_58_6_percent);
    g_test_add_func("/packets/lanes-relieve-blocking", lanes_relieve_head_of_line_blocking);
    g_test_add_func("/packets/output-queue-is-m-d-1", an_output_queue_is_m_d_1);
    g_test_add_func("/packets/congestion-spreads", congestion_spreads_to_a_bystander);
    g_test_add_func("/packets/per-flow-spares-a-bystander", per_flow_control_spares_a_bystander);
    g_test_add_func("/packets/dcqcn-spares-a-bystander", dcqcn_spares_a_bystander_and_most_pauses);
    g_test_add_func("/packets/higher-class-passes", a_higher_class_passes_the_congestion);
    g_test_add_func("/packets/tcp-slow-start", tcp_doubles_its_window_each_round_trip);
    g_test_add_func("/packets/tcp-window", tcp_sends_a_window_each_round_trip);
    g_test_add_func("/packets/tcp-fast-retransmit", two_tcp_streams_recover_without_a_time_out);
    g_test_add_func("/packets/tcp-incast-collapses", a_tcp_incast_collapses);
}
