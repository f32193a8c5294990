"""The network models against closed forms."""

import random

from support import SHARED, STAR, Case, needs_shared, read_tsv, settings

FLOWS = SHARED / "peers/flows"


def graph(hosts, links):
    """Links are (from, to, GB/s, us); a rate of None has no limit."""
    listed = ",\n".join(
        f'{{ from = "{a}"; to = "{b}"; latency = "{us} us"; '
        f'bandwidth = "{f"{rate} GB/s" if rate else "unlimited"}"; }}' for a, b, rate, us in links)
    names = ", ".join(f'"h{host}"' for host in range(hosts))
    return (f'base = "ideal-100g";\n'
            f'fabric = {{ topology = "graph"; hosts = [{names}]; links = ({listed}); }};\n')


def attach(*switches):
    return [(f"h{host}", switch, None, 0) for host, switch in enumerate(switches)]


DUMBBELL = graph(4, attach(*"aabb") + [("a", "b", 1, 1)])
PLATFORMS = {
    "two_flows": DUMBBELL,
    "staggered": DUMBBELL,
    "parking_lot": graph(8, attach(*"aabcdbcd")
                         + [("a", "b", 1, 0), ("b", "c", 0.5, 0), ("c", "d", 2, 0)]),
    "incast": graph(5, [(f"h{host}", "s", 1, 1) for host in range(5)]),
    "full_duplex": graph(2, [("h0", "h1", 1, 1)]),
    "oversubscribed": 'base = "ideal-100g"; fabric = { oversubscription = 2; leaf_ports = 4; '
                      'link = { bandwidth = "1 GB/s"; latency = "1 us"; }; };',
    "latency_bias": graph(4, attach(*"aabc") + [("a", "b", 1, 1), ("b", "c", 1, 2)]),
}


def plain_star(flows):
    """End times of (start, source, destination, bytes) at 1,000 bytes a us on each port."""
    left = {index: flow[3] for index, flow in enumerate(flows)}
    ends, now = {}, 0.0
    while left:
        rising = {index for index in left if flows[index][0] <= now}
        rates = {}
        while rising:
            ports = {(side, flows[index][side]) for index in rising for side in (1, 2)}
            level, side, port = min(
                ((1000 - sum(rate for index, rate in rates.items() if flows[index][side] == port))
                 / sum(flows[index][side] == port for index in rising), side, port)
                for side, port in ports)
            rates.update({index: level for index in rising if flows[index][side] == port})
            rising -= rates.keys()
        then = min([now + left[index] / rate for index, rate in rates.items()]
                   + [flows[index][0] for index in left if flows[index][0] > now])
        for index, rate in rates.items():
            left[index] -= rate * (then - now)
            if left[index] < 1e-3:
                ends[index] = then
                del left[index]
        now = then
    return ends


class Flows(Case):
    @needs_shared
    def test_flows_end_at_their_exact_times(self):
        for entry in read_tsv(FLOWS / "expected.tsv"):
            system = self.write("system.cfg", PLATFORMS[entry["case"]])
            finishes = self.finishes(FLOWS / entry["case"] / "trace.txt", "--on", system)
            expected = int(entry["exact_no_envelope_ns"])
            if (entry["case"], entry["src"]) == ("latency_bias", "0"):
                expected = 3003000  # plain max-min, where SimGrid weights by latency
            if (entry["case"], entry["src"]) == ("full_duplex", "0"):
                expected = 2001000  # this rank also waits for the longer flow
            self.assertEqual(round(finishes[int(entry["src"])] * 1000), expected, entry)

    def test_random_traffic_agrees_with_a_plain_solver(self):
        for seed in range(25):
            rng = random.Random(seed)
            pairs = rng.sample([(a, b) for a in range(7) for b in range(7) if a != b], 20)
            delays = [rng.randrange(500) for _ in range(7)]
            flows = [(max(delays[a], delays[b]) + 2, a, b, rng.randint(70000, 900000))
                     for a, b in pairs]
            trace = self.trace(*(
                f"compute {delays[rank] * 1000};"
                + "".join(f"isend {b} 0 {size};" for _, a, b, size in flows if a == rank)
                + "".join(f"irecv {a} 0 {size};" for _, a, b, size in flows if b == rank)
                + "waitall" for rank in range(7)))
            ends = plain_star(flows)
            self.all_close(self.finishes(trace, *STAR), [
                max([end for index, end in ends.items() if rank in flows[index][1:3]],
                    default=delays[rank]) for rank in range(7)])

    def test_a_connection_drains_in_order(self):
        trace = self.trace("isend 1 0 100000; isend 1 1 100000; wait 0 1 0; compute 1e6",
                           "irecv 0 0 100000; irecv 0 1 100000; waitall")
        self.all_close(self.finishes(trace, *STAR), [102 + 1000, 202])

    def test_small_messages_use_capacity(self):
        trace = self.trace("".join(f"irecv {rank} 0 4000;" for rank in range(1, 51)) + "waitall",
                           *["send 0 0 4000"] * 50)
        row = self.row("replay", trace, *STAR)
        self.close(row["time_us"], 2 + 50 * 4)
        self.close(row["message_p50_us"], 2 + 25 * 4, 0.01)

    def test_small_messages_and_a_flow_share_a_port_without_loss(self):
        trace = self.trace("irecv 1 0 1e6;" + "irecv 2 0 1000;" * 200 + "waitall",
                           "compute 10000; send 0 0 1e6", "send 0 0 1000; compute 500;" * 200)
        self.close(self.finishes(trace, *STAR)[0], 2 + 1200, 0.002)

    def test_a_small_message_queues_behind_flows(self):
        trace = self.trace("".join(f"irecv {rank} 0 1e6;" for rank in range(2, 6))
                           + "recv 1 0 0; compute 1e7", "compute 1e5; send 0 0 0",
                           *["send 0 0 1e6"] * 4)
        self.close(self.finishes(trace, *STAR)[0], 100 + 2 + 4 * 4.096 / 2 + 10000, 1e-9)

    def test_a_nic_sends_on_a_bounded_number_of_connections(self):
        trace = self.trace("isend 1 0 1e5; isend 2 0 1e5; isend 3 0 1e5; waitall",
                           *["recv 0 0 1e5"] * 3)
        self.all_close(self.finishes(trace, *STAR), [302] * 4)
        self.all_close(self.finishes(trace, *STAR, *settings(node__nic__connections=2)),
                       [302, 202, 202, 302])

    def test_the_models_agree_without_contention(self):
        for benchmark in ("latency", "bandwidth"):
            flow, loggp = (self.rows("bench", benchmark, "--on", "gige,ib-hdr,ideal-100g",
                                     "--sizes", "1:4MiB", "--model", model)
                           for model in ("flow", "loggp"))
            self.all_close([row["time_us"] for row in flow], [row["time_us"] for row in loggp],
                           1e-6 if benchmark == "latency" else 0.02)

    def test_loggp_shares_nics_and_no_links(self):
        system = self.write("dumbbell.cfg", DUMBBELL)
        trace = self.trace("send 2 0 1e6", "send 3 0 1e6", "recv 0 0 1e6", "recv 1 0 1e6")
        self.all_close(self.finishes(trace, "--on", system, "--model", "loggp"), [1001] * 4)
        row = self.row("bench", "incast", *STAR, "--model", "loggp", "--nodes", 5, "--sizes", "1MB")
        self.close(row["time_us"], 4002)


class Topologies(Case):
    def shift(self, ranks, distance):
        return self.trace(*(f"sendRecv 1e7 {(rank + distance) % ranks} 1e7 "
                            f"{(rank - distance) % ranks} 6 6" for rank in range(ranks)))

    def test_a_taper_divides_bisection_bandwidth(self):
        rows = self.rows("replay", self.shift(64, 32), "--on", "ideal-100g",
                         "--vary", "fabric.oversubscription=1,2,4,16")
        self.all_close([row["time_us"] for row in rows], [2 + 800 * k for k in (1, 2, 4, 16)])

    def test_hashed_routes_collide_where_d_mod_k_does_not(self):
        plain, hashed = self.rows("replay", self.shift(64, 32), "--on", "ideal-100g",
                                  "--vary", "fabric.routing=d-mod-k,ecmp")
        self.assertGreaterEqual(hashed["time_us"], 1.99 * plain["time_us"])

    def test_hashed_routes_follow_the_seed(self):
        links = [str(self.row("replay", self.shift(64, 32), "--on", "ideal-100g", "--seed", seed,
                              *settings(fabric__routing="ecmp"))["busiest_links"])
                 for seed in (1, 2, 1)]
        self.assertNotEqual(links[0], links[1])
        self.assertEqual(links[0], links[2])

    def test_the_fabrics_packets_do_not_matter_inside_a_node(self):
        small, large = self.rows("bench", "alltoall", "--on", "ib-hdr", "--nodes", 1, "--ppn", 32,
                                 "--sizes", "2KiB", "--vary", "fabric.link.mtu=1500,4096")
        self.assertEqual(small["time_us"], large["time_us"])

    def test_a_misspelt_host_in_a_rank_file_is_refused(self):
        self.refused(["bench", "latency", "--on", self.write("four.cfg", DUMBBELL),
                      "--placement", self.write("ranks", "h0\nh9\n")], "ranks:", '"h9"')

    def test_latency_counts_every_cable_and_switch(self):
        switches = settings(fabric__switch__ports=4, fabric__switch__latency="100ns")
        for far, cables in ((1, 2), (2, 4), (15, 6)):
            trace = self.trace(*(f"send {far} 0 0" if rank == 0 else "recv 0 0 0" * (rank == far)
                                 for rank in range(16)))
            self.close(self.finishes(trace, "--on", "ideal-100g", *switches)[far],
                       0.5 * cables + 0.1 * (cables - 1))

    def test_store_and_forward_adds_one_packet_and_headers_cost_bandwidth(self):
        ethernet = settings(fabric__switch__forwarding="store-and-forward", fabric__link__mtu=1500,
                            fabric__link__header=52, fabric__link__framing=38)
        rows = self.rows("bench", "latency", *STAR, *ethernet, "--sizes", "10,14480")
        self.all_close([row["time_us"] for row in rows], [2 + 2 * 0.1, 2 + 11 * 1.538])

    def test_a_graph_takes_shortest_paths_and_spreads_over_them(self):
        system = self.write("diamond.cfg", graph(4, attach(*"aabb") + [
            ("a", "x", 1, 1), ("x", "b", 1, 1), ("a", "y", 1, 1), ("y", "b", 1, 1),
            ("a", "p", 9, 0), ("p", "q", 9, 0), ("q", "b", 9, 0)]))
        self.all_close(self.finishes(self.shift(4, 2), "--on", system), [10002] * 4)
        row = self.row("show", system)
        self.assertEqual((row["nodes"], row["switches"], row["links"]), (4, 6, 11))

    def test_a_bad_graph_is_refused(self):
        for text, phrase in (
                (graph(3, attach(*"aab")), "joins h2 to h0"),
                (graph(3, [("h0", "h1", 1, 1), ("h0", "h2", 1, 1)]), "joins h2 to h1"),
                (graph(2, [("h0", "h0", 1, 1)]), "two different ends"),
                (DUMBBELL.replace('"h3"]', '"h0"]'), "a repeat"),
                (DUMBBELL.replace("latency", "latncy"), 'did you mean "latency"'),
                (DUMBBELL.replace("1 GB/s", "1"), "bad.cfg:6: fabric.links: bandwidth"),
                ('base = "gige"; fabric = { topology = "graph"; };', "needs the lists")):
            self.refused(["check", self.write("bad.cfg", text)], "bad.cfg:", phrase)
        self.refused(["bench", "barrier", "--on", self.write("four.cfg", DUMBBELL), "--nodes", 5],
                     "lists 4 nodes and the job needs 5")
