"""Imported fabrics give the times that their cables imply, and public files their known counts."""

import machines
from machines import cluster, platform
from support import SHARED, Case, needs_shared, read_tsv
from test_import import Importing

MEGABYTE = 10 ** 6


class Fabrics(Importing):
    def test_both_layouts_of_ibnetdiscover_give_hosts_with_rails(self):
        for layout in (machines.ibnetdiscover, machines.ibnetdiscover_ports):
            row = self.imported(layout(machines.cables(11)))
            self.assertEqual([row[key] for key in ("nodes", "switches", "links", "nics")],
                             [11, 3, 24, 2])
            self.assertRegex((self.folder / "out.cfg").read_text(), r'"node9",\s+"node10"')
            along = self.path("socket1", "node1.socket1")["latency_us"]
            across = self.path("socket1", "node1.socket0")["latency_us"]
            self.close(across - along, 2 * 0.025 + 2 * 0.130)

    def test_a_narrow_cable_is_pointed_out_and_modelled(self):
        said = self.imported(machines.ibnetdiscover(machines.cables(3, slow=0)))["said"]
        self.assertRegex(said, r"below capability: .*node1 mlx5_0 to leaf 0 port 1 \(1xHDR\)")
        ratio = (self.path("socket0", "node2.socket0")["bandwidth_MBps"]
                 / self.path("socket0", "node1.socket0")["bandwidth_MBps"])
        self.close(ratio, 1 / 4, 1e-3)

    def test_slurms_uplinks_carry_their_hosts(self):
        self.write("half.cfg", 'base = "ideal-100g"; fabric = { oversubscription = 2; };')
        trace = self.trace(*[f"send {rank + 4} 0 {MEGABYTE} 2" for rank in range(4)],
                           *[f"recv {rank} 0 {MEGABYTE} 2" for rank in range(4)])
        for base, taper in (("ideal-100g", 1), ("half.cfg", 2)):
            row = self.imported(machines.SLURM, options=["--on", base])
            self.assertEqual((row["nodes"], row["switches"]), (8, 3))
            self.assertRegex((self.folder / "out.cfg").read_text(), r"too[\s#]+low")
            self.close(self.row("replay", trace, "--on", "out.cfg")["time_us"],
                       4 * 0.5 + taper * MEGABYTE / 12500, 0.01)

    def test_host_lists(self):
        self.imported("SwitchName=s Nodes=r[1-2]n[08-09,7]-ib,\\\n  s # the last\n")
        self.assertIn('"r1n08-ib", "r1n09-ib", "r1n7-ib", "r2n08-ib", "r2n09-ib", "r2n7-ib", "s"',
                      (self.folder / "out.cfg").read_text())

    def test_parts_that_nothing_joins_are_joined_and_said_to_be(self):
        row = self.imported("SwitchName=a Nodes=n[1-2] Switches=c\nSwitchName=c Switches=a\n"
                            "SwitchName=b Nodes=n3\n")
        self.assertIn("2 parts that are not connected", row["said"])
        self.run_wirelag("bench", "allreduce", "--on", "out.cfg", "--nodes", 3, "--sizes", 8)


class Platforms(Case):
    def time(self, text, *messages):
        """Until the last of these (source, destination, bytes) arrives, if all start at once."""
        ranks = 1 + max(max(message[:2]) for message in messages)
        actions = [[] for _ in range(ranks)]
        for source, destination, size in messages:
            actions[source].append(f"isend {destination} 0 {size} 2")
            actions[destination].append(f"irecv {source} 0 {size} 2")
        trace = self.trace(*["; ".join(each + ["waitall"] * bool(each)) for each in actions])
        return self.row("replay", trace, "--on", self.write("platform.xml", text))["time_us"]

    def test_a_backbone_is_crossed_once_and_shared_by_all(self):
        text = platform(cluster(4, 'bb_bw="800Mbps" bb_lat="0.5ms"'))
        self.close(self.time(text, (0, 1, 0)), 10 + 500 + 10)
        self.close(self.time(text, (0, 1, MEGABYTE), (3, 2, MEGABYTE)), 520 + 20000, 0.005)

    def test_sharing_policies(self):
        for policy, factor in (("SHARED", 2), ("SPLITDUPLEX", 1), ("FATPIPE", 1)):
            text = platform('<host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>'
                            f'<link id="l" bandwidth="100MBps" sharing_policy="{policy}"/>'
                            '<route src="a" dst="b"><link_ctn id="l" direction="UP"/></route>')
            self.close(self.time(text, (0, 1, MEGABYTE), (1, 0, MEGABYTE)), factor * 1e4, 0.005)
        fat = platform(cluster(4, 'bb_bw="50MBps" bb_sharing_policy="FATPIPE"'))
        self.close(self.time(fat, (0, 1, MEGABYTE), (2, 3, MEGABYTE)), 20 + 20000, 0.005)

    def test_a_limiter_caps_both_directions_together(self):
        text = platform(cluster(2, 'limiter_link="125MBps"'))
        self.close(self.time(text, (0, 1, MEGABYTE), (1, 0, MEGABYTE)), 20 + 16000, 0.005)

    def test_cluster_topologies_have_their_hop_counts(self):
        for hosts, name, parameters, hops in (
                (16, "FAT_TREE", "2;4,4;1,2;1,2", {3: 2, 4: 4}),
                (8, "FAT_TREE", "3;2,2,2;1,2,2;1,1,1", {1: 2, 2: 4, 7: 6}),
                (20, "TORUS", "5,4", {1: 1, 4: 1, 2: 2, 12: 4}),
                (16, "DRAGONFLY", "2,1;2,1;2,1;2", {1: 2, 2: 3, 6: 4, 8: 4, 14: 6})):
            text = platform(cluster(hosts, f'topology="{name}" topo_parameters="{parameters}"'))
            for host, links in hops.items():
                self.close(self.time(text, (0, host, 0)), 10 * links)

    def test_zones_are_joined_at_their_gateways(self):
        text = platform(cluster(2, 'bb_bw="1GBps" bb_lat="100us"', "a") + cluster(2, name="b")
                        + '<link id="wan" bandwidth="1GBps" latency="1ms"/>'
                        '<zoneRoute src="a" dst="b" gw_src="aa_router" gw_dst="bb_router">'
                        '<link_ctn id="wan"/></zoneRoute>')
        self.close(self.time(text, (3, 0, 0)), 10 + 1000 + 100 + 10)

    def test_a_full_zone_keeps_its_route_and_floyd_takes_the_fewest_links(self):
        inside = ("".join(f'<host id="{name}" speed="1Gf"/>' for name in "abc")
                  + "".join(f'<link id="{n}" bandwidth="1GBps" latency="{n}us"/>'
                            for n in (1, 2, 4, 8, 16))
                  + '<route src="a" dst="c"><link_ctn id="1"/></route>'
                  '<route src="c" dst="b"><link_ctn id="2"/></route><route src="a" dst="b">'
                  '<link_ctn id="4"/><link_ctn id="8"/><link_ctn id="16"/></route>')
        self.close(self.time(platform(inside), (0, 1, 0)), 28)
        self.close(self.time(platform(inside, "Floyd"), (0, 1, 0)), 3)

    def test_listed_routes_are_checked(self):
        chain = ", ".join(f'{{ from = "p{i}"; to = "p{i + 1}"; }}' for i in range(201))
        for links, phrase in (
                ('{ from = "p0"; to = "p201"; one_way = "yes"; }', "no route leads from p201"),
                ('{ from = "p0"; to = "p201"; via = ["x"]; }', 'no link is called "x"'),
                ('{ from = "p0"; to = "p201"; via = []; }', "crosses no link"),
                ('{ name = "x"; sharing = "half"; }', "duplex"), (chain, "more than 200 links")):
            self.refused(["check", self.write("a.cfg", 'base = "ideal-100g"; fabric = { topology = '
                                              f'"routes"; hosts = ["p0", "p201"]; '
                                              f"links = ({links}); }};")], "a.cfg:1", phrase)

    def test_hosts_have_their_own_cores(self):
        text = platform(cluster(2, 'core="4"') + '<host id="x" speed="1Gf" core="3"/>'
                        '<link id="l" bandwidth="1GBps"/>'
                        '<route src="x" dst="cc_router"><link_ctn id="l"/></route>')
        self.assertEqual(self.row("bench", "barrier", "--on", self.write("p.xml", text),
                                  "--nodes", 3, "--ppn", "full")["ranks"], 4 + 4 + 3)

    def test_hosts_have_their_own_speeds(self):
        text = platform(cluster(2).replace("1Gf", "250kf") + '<host id="x" speed="1Mf"/>'
                        '<link id="l" bandwidth="1GBps"/>'
                        '<route src="x" dst="cc_router"><link_ctn id="l"/></route>')
        trace = self.trace(*["compute 1000"] * 3)
        self.all_close(self.finishes(trace, "--on", self.write("p.xml", text)), [4000, 4000, 1000])


@needs_shared
class Corpus(Case):
    def each(self, folder):
        """Imports and simulates each file, and compares every count that both sides have."""
        for expected in read_tsv(SHARED / "corpus" / folder / "EXPECTED.tsv"):
            name = expected["file"]
            row = self.row("import", SHARED / "corpus" / folder / name, "-o", "out.cfg")
            for key, count in row["sources"][0]["found"].items():
                if expected.get(key, "-") != "-":
                    self.assertEqual(count, int(expected[key]), (name, key))
            time = self.row("bench", "allreduce", "--on", "out.cfg", "--sizes", 8,
                            "--nodes", min(row["nodes"], 4))["time_us"]
            self.assertTrue(0.9 < time < (1e4 if "simgrid" in folder else 200), (name, time))
            yield row, {key: int(text) for key, text in expected.items() if text.isdigit()}

    def test_hwloc(self):
        for row, known in self.each("hwloc"):
            self.assertEqual((row["sockets"], row["cores"], row["accelerators"]),
                             (known["packages"], known["cores"],
                              known["gpus"] + known["xeon_phi_cards"]))
            self.assertEqual(row["ports"], max(known["rdma_os_devices"], 1))

    def test_gpu_nodes(self):
        for folder, nics in (("nccl-topo", "pci_nics"), ("nvidia-smi-topo", "nics")):
            for row, known in self.each(folder):
                self.assertEqual((row["accelerators"], row["nics"]),
                                 (known["gpus"], max(known[nics], 1)))

    def test_ports(self):
        """From the `detail` column: the active ports of the main network, and their Gb/s."""
        self.assertEqual([(row["ports"], round(row["link_MBps"] / 125))
                          for row, _ in self.each("ibstat")],
                         [(4, 100), (8, 200), (8, 400), (6, 400), (1, 55), (8, 200), (1, 200),
                          (4, 100), (8, 400)])

    def test_ibnetdiscover(self):
        for row, known in self.each("ibnetdiscover"):
            if known["links"] > 100:
                self.assertEqual((row["switches"], row["links"]),
                                 (known["switches"], known["links"] - known["aggregation_nodes"]))

    def test_slurm(self):
        for row, known in self.each("slurm-topology"):
            self.assertEqual((row["nodes"], row["switches"]),
                             (known["hosts"], known["switches"] or known["blocks"] + 1))

    def test_simgrid(self):
        for row, known in self.each("simgrid-platform"):
            self.assertEqual(row["nodes"], known["hosts"])
