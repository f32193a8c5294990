"""bench gpcnet, and the two scenarios about congestion."""

from support import STAR, Case, settings

SMALL = ["bench", "gpcnet", "--nodes", 20, "--ppn", 2, "--iterations", 1,
         *settings(bench__window=4)]


class Victims(Case):
    def test_on_one_switch_they_share_no_link_and_times_have_closed_forms(self):
        """A ring's exchange is 2 us and two packets. A node sends 16 x 128 KiB at 1 GB/s, and its
        barrier of four ranks takes two steps, as does the sum."""
        row = self.row("bench", "gpcnet", *STAR, "--nodes", 20, "--ppn", 1, "--iterations", 1,
                       "--model", "packet")
        self.assertEqual(row["victim_nodes"], 4)
        self.close(row["latency_alone_us"], 2.016 / 2, 0.005)
        self.close(row["allreduce_alone_us"], 2 * 2.008, 0.005)
        self.close(row["bandwidth_alone_MBps"], 2 ** 21 / (2 ** 21 / 1000 + 6), 0.05)
        for test in ("latency", "bandwidth", "allreduce"):
            self.all_close([row[f"{test}_impact"], row[f"{test}_impact_p99"]], [1, 1], 0.01)

    def test_every_role_ends_on_any_transport_and_protocol(self):
        for options in (["--on", "gige"], ["--on", "ib-hdr", "--sizes", "0,256KiB"],
                        ["--on", "ib-ddr", "--mpi", "openmpi-1.5", "--model", "packet"]):
            for row in self.rows(*SMALL, *options):
                self.assertTrue(row["converged"])
                self.assertGreater(row["allreduce_us"], 0)

    def test_a_higher_traffic_class_shields_them(self):
        same, higher = self.rows(
            "bench", "gpcnet", "--on", "ib-hdr", "--model", "packet", "--nodes", 24, "--ppn", 6,
            "--iterations", 1, *settings(fabric__leaf_ports=6, fabric__oversubscription=6),
            "--vary", "fabric.traffic_class=0,1")
        self.assertGreater(same["latency_impact"], 5)
        self.assertLess(higher["latency_impact"], 1.5)

    def test_what_cannot_apply_is_refused_and_the_flow_model_is_warned_of(self):
        self.refused(["bench", "gpcnet", *STAR, "--nodes", 9], "at least 10 nodes")
        self.refused([*SMALL, *STAR, "--placement", "random"], "does not apply to gpcnet")
        self.refused([*SMALL, *STAR, "--timeline", "t.json"], "--fabric")
        self.warned([*SMALL, *STAR], "use --model packet")


class Scenarios(Case):
    def test_congestion_control_hides_what_is_otherwise_an_order_of_magnitude(self):
        controlled, bare = self.rows("run", "congestors")
        self.assertGreater(bare["latency_impact_p99"], 10)
        self.assertGreater(bare["allreduce_impact_p99"], 10)
        for test in ("latency", "bandwidth", "allreduce"):
            self.assertLess(controlled[f"{test}_impact"], 1.1)
            self.assertLess(controlled[f"{test}_impact_p99"], 1.25)
        self.assertIn("incast", bare["fabric"]["hottest"][0]["jobs"][0]["name"])

    def test_adaptive_routes_beat_minimal_ones_severalfold_on_a_dragonflys_worst_case(self):
        """Eight nodes share the one cable to the next group."""
        minimal, adaptive = self.rows("run", "saturation", "--part", "dragonfly")
        self.close(minimal["accepted_load"], 1 / 8, 0.1)
        self.assertGreater(adaptive["ratio"], 3)
