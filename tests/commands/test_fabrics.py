"""Topologies, routing, failures and mixed nodes in the flow model, against closed forms."""

import math
import random
import re
import xml.etree.ElementTree as ElementTree

from support import Case, settings

TOPOLOGIES = ("single-switch,fat-tree,rail-optimised,multi-plane,dragonfly,dragonfly+,torus,mesh,"
              "hyperx")
ALONE_US = 8000     # 100 MB at ideal-100g's 12.5 GB/s


def fabric(topology, **values):
    return settings(fabric__topology=topology,
                    **{f"fabric__{key}": value for key, value in values.items()})


class Fabric(Case):
    def permutation(self, targets, size="1e8"):
        sources = {target: rank for rank, target in enumerate(targets)}
        return self.trace(*(f"sendRecv {size} {target} {size} {sources[rank]} 6 6"
                            for rank, target in enumerate(targets)))

    def shift(self, ranks, distance):
        return self.permutation([(rank + distance) % ranks for rank in range(ranks)])

    def shares(self, trace, options, routings):
        """The slowest flow's share of a link's bandwidth, under each routing."""
        return [ALONE_US / row["time_us"]
                for row in self.rows("replay", trace, "--on", "ideal-100g", *options,
                                     "--vary", f"fabric.routing={routings}")]


class Topologies(Fabric):
    def test_every_topology_works_on_every_system(self):
        systems = ",".join(row["name"] for row in self.rows("list", "systems"))
        rows = self.rows("bench", "barrier", "--on", systems, "--nodes", 9,
                         "--vary", f"fabric.topology={TOPOLOGIES}")
        self.assertEqual(len(rows), len(systems.split(",")) * 9)
        self.assertTrue(all(row["time_us"] > 0 for row in rows))

    def test_a_lone_stream_has_its_links_rate_on_every_topology(self):
        for row in self.rows("replay", self.trace("send 31 0 1e8", *[""] * 30, "recv 0 0 1e8"),
                             "--on", "ideal-100g", "--vary", f"fabric.topology={TOPOLOGIES}"):
            self.close(row["time_us"], ALONE_US, 1e-3)

    def test_show_gives_the_textbook_figures(self):
        """Switches, cables between them, hops between them, and cables across the bisection."""
        for options, nodes, expected in (
                (fabric("torus", dimensions="4x4x8"), 128, (128, 384, 8, 32)),
                (fabric("mesh", dimensions="8x8"), 64, (64, 112, 14, 8)),
                (fabric("hyperx", dimensions="4x4", leaf_ports=4), 64, (16, 48, 2, 16)),
                (fabric("fat-tree", switch__ports=8), 128, (80, 256, 4, 64)),
                (fabric("fat-tree", switch__ports=12, oversubscription=2), 96, (16, 48, 2, 24)),
                (fabric("fat-tree", switch__ports=4, levels=4), 32, (56, 96, 6, 16)),
                (fabric("dragonfly+", switch__ports=4, group_switches=2), 20, (20, 30, 3, None)),
                (fabric("dragonfly", switch__ports=8, group_switches=4), 72, (36, 90, 3, None))):
            row = self.row("show", "ideal-100g", "--nodes", nodes, *options)
            exact = round(row["bisection_MBps"] / 12500) if row["bisection_is"] == "exact" else None
            self.assertEqual((row["switches"], row["links"] - nodes, row["diameter"] - 2, exact),
                             expected, options)

    def test_show_prices_the_fabric(self):
        row = self.row("show", "ideal-100g", "--nodes", 64, *fabric(
            "mesh", dimensions="8x8", switch__price=100, link__price=7, switch__power="10W",
            link__power="1W"))
        self.assertEqual((row["fabric_price_usd"], row["fabric_power_w"]),
                         (64 * 100 + 176 * 7, 64 * 10 + 176))

    def test_a_drawing_stays_small_for_a_large_fabric(self):
        for topology in ("fat-tree", "dragonfly", "torus"):
            self.run_wirelag("show", "ib-ndr", "--nodes", 8192, "--fabric", "-o", "drawn.svg",
                             *fabric(topology))
            self.assertLess(len(list(ElementTree.parse(self.folder / "drawn.svg").iter())), 4000)

    def test_a_rail_keeps_to_its_leaf_and_a_plane_to_itself(self):
        def shares_leaf(topology, target):
            cables = self.row("show", "dgx-h100", "--cables", *fabric(topology))["cables"]
            ends = dict(cable["name"].split(" to ") for cable in cables
                        if cable["tier"] == "node links")
            return ends["node 0 NIC 3"] == ends[target]
        for topology in ("rail-optimised", "multi-plane"):
            self.assertTrue(shares_leaf(topology, "node 31 NIC 3"))
            self.assertFalse(shares_leaf(topology, "node 0 NIC 4"))

    def test_cables_faster_than_their_switches_get_a_warning(self):
        self.warned(["show", "ib-hdr", *settings(fabric__link="ib-ndr")], "are faster than")
        slower = self.document("show", "ib-hdr", *settings(fabric__link="ib-edr"))
        self.assertEqual(slower["warnings"], [])

    def test_what_cannot_be_built_is_refused(self):
        for options, phrase in (
                (fabric("fat-tree", routing="valiant"), "choose from auto, d-mod-k, ecmp,"),
                (fabric("dragonfly", routing="dor"), "minimal, spray, valiant, adaptive"),
                (fabric("torus", routing="adaptve"), 'mean "adaptive"'),
                (fabric("torus", dimensions="4x4", leaf_ports=1), "room for 16 nodes"),
                (fabric("torus", dimensions="4x"), "is no grid"),
                (fabric("mesh", dimensions="1x300"), "more than 200 hops"),
                (fabric("hyperx", dimensions="9x9", switch__ports=8), "cannot hold"),
                (fabric("dragonfly", switch__ports=4), "cannot join"),
                (fabric("dragonfly+", switch__ports=8, leaf_ports=5), "do not fit"),
                (fabric("fat-tree", switch__ports=8, levels=2), "need 3 levels"),
                (fabric("multi-plane", planes=64, nodes=4_000_000), "more than 134217728 cables"),
                (fabric("multi-plane", planes=3) + settings(node__nic__count=2), "evenly")):
            self.refused(["bench", "barrier", "--on", "ideal-100g", "--nodes", 64, *options],
                         phrase)
        self.warned(["show", "ib-hdr", *fabric("torus", levels=3)], "fabric.levels has no effect")


class Routing(Fabric):
    def test_a_taper_divides_bisection_traffic(self):
        for taper in (2, 3):
            self.all_close(self.shares(self.shift(96, 48), fabric(
                "fat-tree", leaf_ports=6, levels=3, oversubscription=taper),
                "d-mod-k,spray,adaptive"), [1 / taper] * 3, 1e-3)
        self.all_close(self.shares(self.shift(40, 8), fabric(
            "dragonfly", leaf_ports=2, group_switches=4, trunk=4), "minimal,spray"),
            [1 / 2] * 2, 1e-3)

    def test_ecmp_loses_what_collisions_predict(self):
        """Each of 32 leaves hashes 32 flows onto 32 uplinks, and as many come down. A flow keeps
        the whole rate if no other picks either of its links; one that shares a link with k others
        takes k + 1 times as long, less the little that slower ones leave it."""
        order = random.Random(1).sample(range(1024), 1024)
        trace = self.trace(*(f"send {1024 + target} 0 1e8" for target in order),
                           *(f"recv {order.index(target)} 0 1e8" for target in range(1024)))
        options = fabric("fat-tree", leaf_ports=32)
        times = [finish / ALONE_US for finish in self.finishes(
            trace, "--on", "ideal-100g", *options, *settings(fabric__routing="ecmp"))[1024:]]
        picks = 1 / 32
        at_most = [sum(math.comb(31, k) * picks ** k * (1 - picks) ** (31 - k)
                       for k in range(others + 1)) ** 2 for others in range(32)]
        self.close(sum(time < 1.01 for time in times) / len(times), at_most[0], 0.2)
        slowdown = 1 + sum(1 - chance for chance in at_most)
        self.assertTrue(0.9 * slowdown < sum(times) / len(times) < 1.03 * slowdown)
        self.close(self.shares(trace, options, "spray")[0], 1, 1e-3)

    def test_adaptive_beats_minimal_on_a_dragonflys_worst_case(self):
        """Each of 19 groups of 18 nodes sends to the next, by one cable or by 17 detours."""
        minimal, valiant, adaptive = self.shares(self.shift(342, 18), fabric("dragonfly"),
                                                 "minimal,valiant,ugal")
        self.close(minimal, 1 / 18, 1e-3)
        self.close(valiant, 17 / 36, 0.01)
        self.assertTrue(0.85 / 2 < adaptive <= 1 / 2, adaptive)

    def test_adaptive_takes_no_detour_on_an_idle_dragonfly(self):
        trace = self.trace("send 71 0 1e8", *[""] * 70, "recv 0 0 1e8")
        row = self.row("replay", trace, "--on", "ideal-100g", *fabric("dragonfly"))
        self.assertEqual([link["bytes"] for link in row["busiest_links"]
                          if re.match(r"group 0 .* to group [1-8]", link["name"])], [1e8])

    def test_a_tornado_on_a_ring(self):
        """Three hops round a ring of eight; at best five eighths go that way, and the rest back."""
        ordered, valiant, adaptive = self.shares(self.shift(8, 3), fabric("torus", dimensions=1),
                                                 "dimension-order,valiant,adaptive")
        self.close(ordered, 1 / 3, 1e-3)
        self.close(valiant, 1 / 2, 0.15)
        self.assertTrue(0.8 * 8 / 15 < adaptive <= 8 / 15, adaptive)

    def test_small_messages_adapt_too(self):
        trace = self.trace(*("; ".join([f"isend {(rank + 8) % 72} 0 4000"] * 50
                                       + [f"recv {(rank - 8) % 72} 0 4000"] * 50)
                             for rank in range(72)))
        minimal, adaptive = self.shares(trace, fabric("dragonfly"), "minimal,adaptive")
        self.assertGreater(adaptive, 2 * minimal)


class Failures(Fabric):
    def test_traffic_takes_what_is_left(self):
        """Four nodes share a leaf's four uplinks. Spraying waits for the slowest of them."""
        for damage, expected in (
                ({"failed__switches": "spine 0"}, [3 / 4, 3 / 4]),
                ({"failed__links": "spine 1 to leaf 0, leaf 0 to spine 2"}, [1 / 2, 1 / 2]),
                ({"failed__switches": "50%"}, [1 / 2, 1 / 2]),
                ({"slowed__switches": "spine 0"}, [1 / 2, 3.5 / 4]),
                ({"slowed__links": "node 3", "slowed__speed": 0.1}, [0.1, 0.1])):
            options = fabric("fat-tree", leaf_ports=4, **damage)
            self.all_close(self.shares(self.shift(16, 8), options, "spray,adaptive"), expected,
                           1e-3)

    def test_a_route_goes_the_long_way_round_a_broken_ring(self):
        row = self.row("replay", self.trace("send 1 0 0", "recv 0 0 0"), "--on", "ideal-100g",
                       *fabric("torus", dimensions=1, nodes=8,
                               failed__links="switch 0 to switch 1"))
        self.close(row["time_us"], 0.5 * (2 + 7))

    def test_a_model_that_overlooks_faults_says_so(self):
        for model, links, warns in (("flow", "leaf 0 to spine 0, leaf 1 to spine 1", True),
                                    ("flow", "leaf 0 to spine 0, leaf 0 to spine 1", False),
                                    ("flow", "spine 0, spine 1", False),
                                    ("loggp", "leaf 0 to spine 0", True)):
            said = self.document("bench", "barrier", "--on", "ideal-100g", "--nodes", 16,
                                 "--model", model,
                                 *fabric("fat-tree", routing="spray", failed__links=links))
            self.assertEqual("faults" in str(said["warnings"]), warns)

    def test_a_nodes_name_stands_for_the_cables_of_all_its_nics(self):
        row = self.row("show", "dgx-a100", *settings(fabric__slowed__links="node 2"))
        self.assertEqual(row["slowed_links"], 8)

    def test_no_sum_comes_down_before_the_slowest_cable_has_carried_its_vector(self):
        row = self.row("bench", "allreduce", "--on", "ideal-100g", "--nodes", 6, "--sizes", "100MB",
                       "--iterations", 1, "--algorithm", "sharp segment=100MB",
                       *fabric("single-switch", switch__reduces="yes", slowed__links="node 1",
                               slowed__speed=0.25))
        self.close(row["time_min_us"], 4 * ALONE_US, 0.001)
        self.close(row["time_max_us"], 4 * ALONE_US, 0.001)

    def test_a_run_that_escapes_a_slow_node_says_so(self):
        slow = ["--on", "ib-hdr", "--nodes", 4, "--sizes", 8, "--iterations", 1,
                *settings(fabric__slowed__links="node 1")]
        self.warned(["bench", "allreduce", *slow, "--load", "network"], "to other nodes")

    def test_a_random_share_follows_its_seed(self):
        def removed(share, seed):
            row = self.row("show", "ideal-100g", "--nodes", 64, "--cables",
                           *fabric("fat-tree", failed__links=share, fault_seed=seed))
            return {cable["name"] for cable in row["cables"] if cable["state"] == "removed"}
        few, more, other = removed("12.5%", 1), removed(0.25, 1), removed("12.5%", 2)
        self.assertEqual((len(few), len(more)), (8, 16))
        self.assertTrue(few < more and few != other)

    def test_a_partition_names_the_nodes_cut_off(self):
        for damage, phrase in (({"failed__switches": "leaf 0"},
                                "with node 0, node 1, node 2, node 3 cut off"),
                               ({"failed__links": "node 9"}, "with node 9 cut off"),
                               ({"failed__switches": "spin 0"}, 'mean "spine 0"'),
                               ({"failed__switches": "node 0"}, "is no switch"),
                               ({"failed__links": "leaf 0 to leaf 1"}, "has no cable"),
                               ({"slowed__links": "120%"}, "out of range")):
            self.refused(["bench", "barrier", "--on", "ideal-100g", "--nodes", 16,
                          *fabric("fat-tree", leaf_ports=4, **damage)], phrase)


class MixedNodes(Fabric):
    def system(self, groups):
        return self.write("mixed.cfg", 'base = "ideal-100g";\nfabric = { link = { price = 0; }; '
                          'switch = { price = 0; }; };\nnode = { cores = 2; price = 1000; '
                          f'nic = {{ price = 0; }};\ngroups = ({groups}); }};\n')

    def test_groups_differ_in_speed_bandwidth_cores_and_price(self):
        system = self.system('{ name = "fast"; count = 1; speed = 4; cores = 4; price = 5000; },'
                             '{ count = 2; bandwidth = "10 Gbit/s"; cores = 1; }')
        self.all_close(self.finishes(self.trace(*["compute 1e6"] * 4), "--on", system),
                       [250, 1000, 1000, 1000])
        self.all_close(self.finishes(self.trace("send 3 0 1e8", "send 2 0 1e8", "recv 1 0 1e8",
                                                "recv 0 0 1e8"), "--on", system)[2:],
                       [10 * ALONE_US, ALONE_US], 1e-3)
        row = self.row("bench", "barrier", "--on", system, "--nodes", 4, "--ppn", "full")
        self.assertEqual((row["ranks"], row["price_usd"]), (4 + 1 + 1 + 2, 8000))

    def test_read_requests_take_their_share_of_a_slot_that_a_groups_cables_fill(self):
        """Upwards go the writes, 24 bytes over each 256, and 24 for each read of 512."""
        system = self.write("fast.cfg", 'base = "ib-hdr"; fabric = { link = { bandwidth = '
                            '"100 Gbit/s"; }; }; node = { groups = ({ count = 2; '
                            'bandwidth = "800 Gbit/s"; }); };')
        slot = self.row("show", system)["node"]["links"][0]["bandwidth_MBps"] * 280 / 256
        row = self.row("bench", "bibandwidth", "--on", system, "--sizes", "64MiB")
        self.close(row["bandwidth_MBps"], 2 * slot / (1 + 24 / 256 + 24 / 512), 0.005)

    def test_ranks_take_turns_only_on_the_node_with_too_few_cores(self):
        arguments = [self.trace(*["compute 1e9"] * 4), "--ppn", 2,
                     "--on", self.system("{ count = 1; cores = 1; }")]
        self.all_close(self.finishes(*arguments), [2e6, 2e6, 1e6, 1e6], 0.01)
        self.warned(["replay", *arguments], "2 ranks on a node share 1 core,")

    def test_a_bad_group_is_refused(self):
        for groups, phrase in (('{ count = 1; nic = "connectx-7"; }', "cannot differ"),
                               ("{ speed = 2; }", "needs a count"),
                               ("{ count = 1; sped = 2; }", 'mean "speed"'),
                               ("{ count = 1; bandwidth = 100; }", "unit"),
                               (",".join(["{ count = 1; }"] * 17), "more than 16")):
            self.refused(["check", self.system(groups)], "mixed.cfg:4", phrase)


class ListedCables(Fabric):
    ROOMS = [("a", "s", ""), ("b", "s", ""), ("c", "t", ""), ("d", "t", "")]

    def listed(self, links, topology="graph", base="ideal-100g", more="", named=""):
        hosts = ", ".join(f'"{end}"' for end, _, _ in links if end[0] not in "st")
        entries = ", ".join(f'{{ from = "{a}"; to = "{b}"; {own} }}' for a, b, own in links)
        return self.write("listed.cfg", f'''base = "{base}"; {more}
            fabric = {{ topology = "{topology}"; hosts = [{hosts}];
                        links = ({named} {entries}); }};''')

    def rates(self, system, *options):
        return [row["bandwidth_MBps"] for row in self.rows(
            "bench", "bandwidth", "--on", system, "--sizes", "256KiB", "--iterations", 1, *options)]

    def test_d_mod_k_spreads_a_shift_over_parallel_cables_both_ways(self):
        links = [(f"n{node}", f"s{node // 4}", "") for node in range(8)]
        links += [(f"s{leaf}", "top", "") for leaf in range(2) for _ in range(4)]
        row = self.row("replay", self.shift(8, 4), "--on", self.listed(links))
        self.close(row["time_us"], ALONE_US, 1e-3)
        self.warned(["show", self.listed(links, "routes")], "parallel cables")

    def test_the_management_network_replaces_listed_figures(self):
        links = [(end, "s", 'bandwidth = "400 Gbit/s";') for end in "ab"]
        options = settings(fabric__management="gige", mpi__network="management")
        for topology in ("graph", "routes"):
            system = self.listed(links, topology)
            self.close(self.rates(system, *options)[0], 125 * 1448 / 1538, 0.02)
            self.warned(["show", system, *options, *settings(fabric__slowed__links="a")],
                        "cabled as the fabric is")

    def test_shares_of_a_rate_follow_the_nodes_cables_or_say_so(self):
        fast = [(a, b, 'bandwidth = "400 Gbit/s";') for a, b, _ in self.ROOMS]
        system = self.listed(fast + [("s", "t", "")])
        self.close(self.row("show", system)["bisection_share"], 100 / 800)
        self.warned(["show", system, *settings(fabric__link__bandwidth="1Gbit/s")], "the 4 of 5")
        self.warned(["bench", "uniform", "--on", system, "--nodes", 4, "--iterations", 5,
                     *settings(bench__offered_load=0.5)], "bench.offered_load is a share")
        self.warned(["bench", "latency", "--on", system, "--sizes", 8, "--iterations", 1,
                     "--load", "network"], "load.network.utilisation is a share")

    def test_a_link_that_no_route_takes_is_no_node_s_cable(self):
        system = self.listed([("a", "s", ""), ("b", "s", "")], "routes", named='{ name = "x"; },')
        told = self.document("bench", "uniform", "--on", system, "--nodes", 2, "--iterations", 5,
                             *settings(bench__offered_load=0.5))["warnings"]
        self.assertNotIn("is a share", "".join(told))

    def test_a_groups_bandwidth_is_that_of_each_cable_of_a_trunk(self):
        system = self.listed([(end, "s", "trunk = 2;") for end in "ab"],
                             more='node = { groups = ({ count = 2; bandwidth = "1 GB/s"; }); };')
        self.close(self.row("show", system)["bisection_MBps"], 2000)

    def test_a_named_link_is_one_cable_that_is_slowed_by_name_and_not_by_a_group(self):
        system = self.listed([("a", "b", 'via = ["wan"];'), ("b", "s", "")], "routes",
                             more='node = { groups = ({ count = 1; bandwidth = "9 GB/s"; }); };',
                             named='{ name = "wan"; sharing = "none"; bandwidth = "1 GB/s"; },')
        row = self.row("show", system, "--cables", *settings(fabric__slowed__links="wan"))
        self.assertEqual((row["links"], row["slowed_links"]), (2, 1))
        self.assertEqual([cable["bandwidth_MBps"] for cable in row["cables"]], [500, 12500])
        self.warned(["show", system], "no effect on the named links")

    def test_a_buffer_left_open_suits_a_long_cable_and_a_short_one_is_told_of(self):
        links = [("a", "s", ""), ("b", "t", ""), ("s", "t", 'latency = "20 us";')]
        self.close(*self.rates(self.listed(links), "--model", "flow,packet"), 0.02)
        system = self.listed(links, base="ib-hdr")
        for size, warns in (("1MiB", True), (8, False)):
            said = self.document("bench", "latency", "--on", system, "--sizes", size)
            self.assertEqual("credits" in str(said["warnings"]), warns)


class Ratios(Fabric):
    def test_a_taper_that_removes_no_cable_gets_a_warning(self):
        for options, phrase in ((fabric("dragonfly", trunk=2), "where fabric.trunk is set"),
                                (fabric("hyperx", dimensions="8x8"), "too little to remove")):
            self.warned(["show", "ib-hdr", "--nodes", 64, *options,
                         *settings(fabric__oversubscription=2)], phrase)

    def test_an_eager_pairwise_alltoall_is_said_to_be_unstable_only_on_a_taper(self):
        for taper, size, algorithm, warns in ((4, "1KiB", "pairwise", True),
                                              (1, "1KiB", "pairwise", False),
                                              (4, "1MiB", "pairwise", False),
                                              (4, "1KiB", "bruck", False)):
            said = self.document("bench", "alltoall", "--on", "ideal-100g", "--nodes", 16,
                                 "--sizes", size, "--algorithm", algorithm,
                                 *settings(fabric__leaf_ports=4, fabric__oversubscription=taper))
            self.assertEqual("unstable" in str(said["warnings"]), warns)

    def test_a_taper_may_be_written_as_a_ratio(self):
        row = self.row("show", "ideal-100g", "--nodes", 256,
                       *fabric("fat-tree", oversubscription="4:1"))
        self.close(row["bisection_share"], 0.25, 1e-6)
