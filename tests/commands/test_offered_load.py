"""Open-loop traffic against queueing theory. On ideal-100g a 1 KiB packet takes 81.92 ns."""

from support import Case, settings

PACKET_US = 1024 / 12500
IDEAL = ["--on", "ideal-100g"]
CROSSBAR = [*IDEAL, "--model", "packet", *settings(fabric__topology="single-switch")]


def md1_wait(load):
    return PACKET_US * load / (2 * (1 - load))


def offered(*loads):
    return ["--vary", "bench.offered_load=" + ",".join(map(str, loads))]


class KnownResults(Case):
    def test_an_output_queue_is_m_d_1(self):
        for row in self.rows("bench", "incast", *CROSSBAR, "--nodes", 33, "--iterations", 8000,
                             *offered(0.3, 0.5, 0.8), *settings(fabric__switch__queueing="output")):
            wait = md1_wait(row["offered_load"])
            self.close(row["queueing_us"], wait, 0.05)
            self.close(row["time_us"], 1 + PACKET_US + wait, 0.01)
            self.close(row["accepted_load"], row["offered_load"], 0.01)
            self.assertFalse(row["saturated"])

    def test_a_percentile_follows_erlangs_formula(self):
        """Up to one packet's time, P(wait <= t) = (1 - load) exp(load t / packet). At a load of
        0.6 the median is 0.372 of a packet."""
        row = self.row("bench", "permutation", *CROSSBAR, "--nodes", 8, "--iterations", 20000,
                       *offered(0.6))
        self.close(row["p50_us"], 1 + 1.372 * PACKET_US, 0.008)
        self.close(row["queueing_us"], md1_wait(0.6), 0.05)

    def test_one_fifo_an_input_saturates_near_58_6_percent(self):
        """Karol, Hluchyj and Morgan (1987) give 2 - sqrt(2) for a large switch."""
        below, above, far = self.rows("bench", "uniform", *CROSSBAR, "--nodes", 128,
                                      *offered(0.5, 0.7, 1.2),
                                      *settings(fabric__switch__queueing="input"))
        self.assertEqual([row["saturated"] for row in (below, above, far)], [False, True, True])
        for row in (above, far):
            self.close(row["accepted_load"], 2 - 2 ** 0.5, 0.025)
            self.assertIsNone(row["ci_high_us"])

    def test_a_taper_of_k_passes_a_kth_of_bisection_traffic(self):
        for row in self.rows("bench", "bisection", *IDEAL, "--model", "flow,packet", "--nodes", 32,
                             *offered(1.2), *settings(fabric__leaf_ports=8),
                             "--vary", "fabric.oversubscription=1,2,4"):
            self.close(row["accepted_load"], 1 / row["fabric.oversubscription"], 0.01)
            self.close(row["bandwidth_MBps"], 32 * 12500 * row["accepted_load"])

    def test_two_sources_on_one_uplink_are_enough_to_saturate(self):
        """Only those that collide fall behind, so the whole accepts nearly all."""
        rows = self.rows("bench", "permutation", *IDEAL, "--nodes", 16, *offered(0.55),
                         *settings(fabric__leaf_ports=4), "--vary", "fabric.routing=ecmp",
                         "--model", "packet", "--fabric")
        self.assertGreater(rows[0]["fabric"]["hottest"][0]["utilisation"], 0.99)
        self.assertGreater(rows[0]["accepted_load"], 0.4)
        self.assertTrue(rows[0]["saturated"])


class Usage(Case):
    SMALL = [*IDEAL, "--nodes", 8, "--model", "packet"]

    def test_the_usual_sweep_is_drawn(self):
        rows = self.rows("bench", "uniform", *self.SMALL, "-o", "out")
        self.assertEqual([row["bench.offered_load"] for row in rows],
                         [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.2])
        self.assertEqual([row["saturated"] for row in rows], [False] * 9 + [True])
        times = [row["time_us"] for row in rows]
        self.assertEqual(times, sorted(times))
        for name in ("latency", "throughput", "latency-tail"):
            self.assertTrue((self.folder / "out" / f"{name}.png").is_file(), name)

    def test_text_gives_no_latency_where_it_has_no_bound(self):
        text = self.run_wirelag("bench", "worst-case", *self.SMALL, *offered(0.5, 2)).stdout
        self.assertRegex(text, r"50\.0%.* us +steady\n.*200\.0%.* - +- +saturated\n")

    def test_incast_is_one_burst_unless_it_is_offered_a_load(self):
        self.assertNotIn("offered_load", self.row("bench", "incast", *self.SMALL, "--sizes", 8))

    def test_each_rail_has_its_sources(self):
        one, two = self.rows("bench", "permutation", *self.SMALL, *offered(0.5),
                             "--vary", "node.nic.count=1,2")
        self.close(two["bandwidth_MBps"], 2 * one["bandwidth_MBps"], 0.03)

    def test_a_loads_traffic_takes_its_share_and_ends_with_the_run(self):
        idle, loaded = self.rows("bench", "uniform", "--on", "ib-edr", "--nodes", 8, *offered(0.3),
                                 "--load", "idle,network", "--model", "packet",
                                 "--iterations", 2000, *settings(fabric__oversubscription=4))
        self.assertGreater(loaded["queueing_us"], 2 * idle["queueing_us"])

    def test_what_cannot_apply_is_refused(self):
        bench = ["bench", "uniform", *self.SMALL]
        for options, phrase in [(["--ppn", 2], "no ranks"), (["--suite", "imb"], "uniform"),
                                (["--progress", "yield"], "no core"), (["--pairs"], "uniform"),
                                (["--sizes", 0], "raise --sizes"), (offered(0), "offered_load"),
                                (settings(bench__warm_up="no"), "repeat one operation"),
                                (settings(fabric__link__bandwidth="unlimited"), "under 1 ns")]:
            self.refused(bench + options, phrase)
        self.refused(["bench", "bisection", *IDEAL, "--nodes", 7], "make it even")
        self.refused(["bench", "uniform", *IDEAL, "--nodes", 1], "at least 2 nodes")
        self.refused(["bench", "latency", *IDEAL, *offered(0.5)], "is for uniform")
        self.refused(["explain", "uniform", *self.SMALL, "--sizes", 1024], "--fabric")
        self.warned([*bench, *offered(0.5), "--load", "cpu"], "uses no core")
