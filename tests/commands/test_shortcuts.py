"""What makes a run shorter must not change its answer."""

from support import Case, settings


class Shortcuts(Case):
    def test_skipped_iterations_count_as_if_they_had_run(self):
        for benchmark, job in [("latency", []), ("allreduce", ["--nodes", 3]),
                               ("bcast", ["--nodes", 4]), ("bandwidth", [])]:
            options = ["bench", benchmark, "--on", "ib-hdr", *job, "--sizes", 4096,
                       "--load", "noise", *settings(load__daemon__period="2ms")]
            skipping = self.row(*options)
            plain = self.row(*options, "--iterations", skipping["iterations"])
            for key in "time_us", "p50_us", "p99_us", "cpu_overhead_us", "cpu_wait_us":
                self.close(skipping[key], plain[key], 1e-5)

    def test_a_ping_pong_beside_competitors_converges(self):
        """Each core is free half the time, and both must be."""
        idle, busy = self.rows("bench", "latency", "--on", "ib-hdr", "--sizes", 8,
                               "--load", "idle,cpu")
        self.assertTrue(busy["converged"])
        self.close(busy["time_us"], 4 * idle["time_us"], 0.04)

    def test_a_textbook_machine_times_one_call_that_all_begin_at_once(self):
        for collective in "bcast", "reduce":
            row = self.row("bench", collective, "--loggops", "L=2500,o=0,g=0,G=0", "--nodes", 8,
                           "--sizes", 4, "--algorithm", "binomial")
            self.close(row["time_max_us"], 3 * 2.5)

    def test_a_small_crowd_is_exact(self):
        exact, usual = self.rows("bench", "alltoall", "--on", "ib-hdr", "--nodes", 24, "--sizes",
                                 "64KiB", "--algorithm", "linear", "--iterations", 1,
                                 "--vary", "fabric.rate_lag=0,0.05")
        self.assertEqual(usual["time_us"], exact["time_us"])

    def test_a_crowd_of_flows_is_within_a_hundredth_of_exact(self):
        for job in (["ib-hdr", "--nodes", 96, *settings(fabric__oversubscription=4)],
                    ["slingshot", "--nodes", 56],
                    ["ideal-100g", "--nodes", 80, *settings(fabric__topology="dragonfly")]):
            options = ["bench", "alltoall", "--on", *job, "--sizes", "64KiB",
                       "--algorithm", "linear", "--iterations", 1]
            lagging = self.row(*options)
            exact = self.row(*options, *settings(fabric__rate_lag=0))
            self.assertNotEqual(lagging["time_us"], exact["time_us"])
            for key in "time_us", "time_max_us":
                self.close(lagging[key], exact[key], 0.01)
