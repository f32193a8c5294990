"""Application patterns against closed forms. On FREE a message takes 1 us, whatever its size."""

from support import STAR, Case, settings

FREE = ["--on", "ideal-100g", *settings(fabric__topology="single-switch",
                                        fabric__link__bandwidth="unlimited")]
PATTERNS = "halo wavefront fft cg data-parallel tensor-parallel pipeline-parallel " \
           "expert-parallel hybrid-parallel".split()


class Patterns(Case):
    def step(self, name, nodes, size, machine=FREE, **values):
        options = settings(**{f"pattern__{key}": value for key, value in values.items()})
        row = self.row("bench", name, *machine, "--nodes", nodes, "--sizes", size, *options,
                       "--pairs", "--per-rank")
        return max(row["rank_finish_us"]), {(a, b): (n, sent) for a, b, n, sent in row["pairs"]}

    def test_halo(self):
        time, pairs = self.step("halo", 27, 100000, STAR, compute="50us")
        self.close(time, 50 + 2 + 6 * 100)
        self.assertEqual({b for a, b in pairs if a == 0}, {1, 2, 3, 6, 9, 18})
        _, pairs = self.step("halo", 12, 8, dimensions=2)
        self.assertEqual({b for a, b in pairs if a == 0}, {1, 3, 4, 8})

    def test_a_halo_hides_behind_compute_that_overlaps_it(self):
        for compute, longer in ((50, 602), (900, 900)):
            time, _ = self.step("halo", 27, 100000, STAR, compute=f"{compute}us", overlap="yes",
                                tests=9)
            self.close(time, longer)
        time, _ = self.step("cg", 64, 8, compute="10us", overlap="yes")
        self.close(time, 10 + 2 * 6)
        self.refused(["bench", "halo", *FREE, "--set", "pattern.tests=2"], "pattern.overlap=yes")

    def test_cg(self):
        time, _ = self.step("cg", 64, 8, compute="10us")
        self.close(time, 10 + 1 + 2 * 6)

    def test_wavefront_fills_and_drains_a_pipeline(self):
        """On a line of 5, the sweep goes out, back twice and out: it turns round twice."""
        time, pairs = self.step("wavefront", 5, 8, compute="120us", stages=3)
        self.close(time, 120 + 3 * 4 * (10 + 1))
        self.assertEqual(pairs[0, 1], (6, 48))

    def test_fft_transposes_rows_and_columns(self):
        _, pairs = self.step("fft", 12, 120000)
        self.assertEqual({b: sent for (a, b), (_, sent) in pairs.items() if a == 5},
                         {4: 30000, 6: 30000, 7: 30000, 1: 40000, 9: 40000})

    def test_data_parallel_overlaps_all_but_the_last_bucket(self):
        """On two ranks a bucket of 4,000 bytes is one exchange, of 2 + 4 us."""
        time, pairs = self.step("data-parallel", 2, 16000, STAR, compute="1200us", stages=4)
        self.close(time, 1200 + 6)
        self.assertEqual(pairs[0, 1], (4, 16000))

    def test_tensor_and_expert_parallel_stay_in_their_groups(self):
        for name, sent in (("tensor-parallel", 2000), ("expert-parallel", 1000)):
            time, pairs = self.step(name, 6, 2000, compute="36us", stages=3, group=2)
            self.close(time, 36 + 12)
            self.assertEqual(pairs, {(rank, rank ^ 1): (12, 12 * sent) for rank in range(6)})

    def test_pipeline_parallel_has_gpipes_bubble(self):
        time, _ = self.step("pipeline-parallel", 8, 8, compute="180us", stages=6, group=4)
        self.close(time, (6 + 4 - 1) * 180 / 6 + 2 * 3)

    def test_hybrid_parallel_is_all_three(self):
        time, pairs = self.step("hybrid-parallel", 12, 2000, compute="360us", stages=4, group=6,
                                tensor=2, layers=3, gradients=3000)
        # GPipe's bubble over 3 stages; a turn has 6 allreduces, and the last gradients follow.
        self.close(time, (4 + 3 - 1) * (360 / 4 + 2 * 6) + 2 * 2 + 1)
        expected = {}
        for rank in range(12):
            expected[rank, rank ^ 1] = (4 * 4 * 3, 4 * 4 * 3 * 2000)
            expected[rank, (rank + 6) % 12] = (3, 3000)
            if rank % 6 < 4:
                expected[rank, rank + 2] = expected[rank + 2, rank] = (4, 4 * 1000)
        self.assertEqual(pairs, expected)

    def test_every_pattern_runs_at_any_rank_count(self):
        self.assertLessEqual(set(PATTERNS),
                             {row["name"] for row in self.rows("list", "benchmarks")})
        for name in PATTERNS:
            for row in self.rows("bench", name, "--on", "gige,ib-hdr", "--nodes", "1,2,7,12",
                                 "--ppn", "1,3", "--sizes", "200000", "--iterations", 1,
                                 *settings(pattern__compute="1ms", node__cpu__speed=2)):
                self.close(row["compute_us"], 500, 1e-5)
                self.close(row["time_us"], 500 + row["cpu_overhead_us"] + row["cpu_wait_us"], 1e-5)

    def test_a_group_or_a_stage_that_is_short_of_ranks_is_warned_of(self):
        for group, tensor, keys in ((4, 2, []), (3, 1, ["group"]), (8, 2, ["group"]),
                                    (4, 3, ["tensor"]), (2, 4, ["tensor"])):
            options = settings(pattern__group=group, pattern__tensor=tensor, pattern__stages=1)
            warnings = self.document("bench", "hybrid-parallel", *FREE, "--nodes", 4, "--sizes", 8,
                                     "--iterations", 1, *options)["warnings"]
            self.assertEqual([text.split("=")[0] for text in warnings],
                             [f"pattern.{key}" for key in keys])

    def test_a_setting_that_a_pattern_does_not_use_is_refused(self):
        self.refused(["bench", "fft", *FREE, "--set", "pattern.group=2"], "does not use")
        self.refused(["bench", "latency", *FREE, "--set", "pattern.compute=1us"], "for patterns")
        self.refused(["bench", "halo", *FREE, "--set", "pattern.comput=1us"], "did you mean")
