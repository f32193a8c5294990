"""The packet model as a user meets it. tests/test_packets.c holds it to known results."""

from support import ROOT, Case, settings

LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"


class Packets(Case):
    def agree(self, *arguments):
        rows = self.rows(*arguments, "--model", "flow,packet")
        flows = [row for row in rows if row["model"] == "flow"]
        packets = [row for row in rows if row["model"] == "packet"]
        self.assertEqual(len(flows), len(packets))
        for flow, packet in zip(flows, packets):
            with self.subTest(system=flow["system"], bytes=flow.get("bytes")):
                self.close(packet["time_us"], flow["time_us"],
                           0.02 if (flow["bytes"] or 0) >= 65536 else 0.05)

    def test_agrees_with_flow_on_every_system_without_contention(self):
        systems = ",".join(row["name"] for row in self.rows("list", "systems"))
        self.agree("bench", "latency", "--on", systems, "--sizes", "0,8,1KiB,5000,64KiB,1MiB")
        self.agree("bench", "bandwidth", "--on", systems, "--sizes", "8,64KiB")

    def test_agrees_with_flow_across_every_topology(self):
        trace = self.trace("send 199 0 100; recv 199 0 1000000", *[""] * 198,
                           "recv 0 0 100; send 0 0 1000000")
        for topology in ("fat-tree", "dragonfly", "dragonfly+", "torus", "mesh", "hyperx"):
            times = [row["time_us"] for row in
                     self.rows("replay", trace, "--on", "ib-hdr", "--model", "flow,packet",
                               *settings(fabric__topology=topology))]
            self.close(times[1], times[0], 0.02)

    def test_agrees_with_flow_on_devices_and_inside_a_node(self):
        self.agree("bench", "latency", "--on", "dgx-h100,gh200", "--memory", "device",
                   "--sizes", "8,4MiB")
        self.agree("bench", "allreduce", "--on", "ib-hdr", "--nodes", 1, "--ppn", 8,
                   "--sizes", "8,1MiB")

    def test_replays_a_recording(self):
        self.agree("replay", LAMMPS, "--on", "ib-edr,roce-100", "--ppn", 1)

    def test_copies_share_the_slot_with_packets(self):
        idle, loaded = self.rows("bench", "bandwidth", "--on", "ib-hdr", "--model", "packet",
                                 "--sizes", "256KiB", "--load", "idle,pcie", "--iterations", 4,
                                 *settings(load__pcie__utilisation=1))
        self.assertLess(loaded["bandwidth_MBps"], 0.6 * idle["bandwidth_MBps"])

    def test_the_neighbours_packets_spend_the_budget(self):
        # 50,000 messages are worth 400,000 hops. The bursts under way at the end add to those.
        row = self.row("bench", "latency", "--on", "ib-hdr", "--sizes", 8, "--load", "network",
                       "--model", "packet", *settings(bench__message_budget=50000))
        self.assertTrue(300_000 < row["packet_hops"] < 1_500_000, row["packet_hops"])
        self.assertFalse(row["converged"])

    def test_explains_a_message(self):
        row = self.row("explain", "latency", "--on", "gige", "--sizes", "100KiB",
                       "--model", "packet")
        self.close(sum(stage["time_us"] for stage in row["stages"]), row["time_us"], 1e-4)

    def test_flow_says_when_an_incast_would_drop_packets(self):
        incast = ["bench", "incast", "--on", "gige", "--nodes", 40, "--iterations", 2]
        self.warned([*incast, "--sizes", "64KiB"], "only --model packet shows")
        packets = self.document(*incast, "--sizes", "64KiB", "--model", "packet")
        self.assertGreater(packets["rows"][0]["timeouts"], 0)
        self.assertNotIn("--model packet", str(packets["warnings"]))
        self.assertNotIn("--model packet", str(self.document(*incast, "--sizes", "2KiB")))
        self.assertEqual(self.row(*incast, "--sizes", "2KiB", "--model", "packet")["drops"], 0)

    def test_flow_says_when_a_taper_would_drop_packets(self):
        shift = self.trace(*(f"sendRecv 1e6 {(rank + 16) % 32} 1e6 {(rank + 16) % 32} 6 6"
                             for rank in range(32)))
        for taper in (1, 4):
            replay = ["replay", shift, "--on", "gige",
                      *settings(fabric__topology="fat-tree", fabric__leaf_ports=16,
                                fabric__oversubscription=taper)]
            self.assertEqual("between switches" in str(self.document(*replay)["warnings"]),
                             taper > 1)
            self.assertEqual(self.row(*replay, "--model", "packet")["drops"] > 0, taper > 1)

    def test_settings_are_used_or_refused(self):
        latency = ["bench", "latency", "--on", "ib-hdr", "--sizes", 8]
        self.warned([*latency, *settings(fabric__switch__buffer="1MiB")],
                    "fabric.switch.buffer has no effect except with --model packet")
        self.warned([*latency, "--model", "packet", *settings(fabric__link__ecn__low="1KiB")],
                    "unless fabric.link.congestion_control is dcqcn")
        self.refused([*latency, *settings(fabric__switch__buffer=100)], "cannot hold one packet")
        self.refused([*latency, *settings(fabric__link__ecn__high=100)], "fabric.link.ecn.low")
