"""Windows, placements and several traces at once."""

from support import ROOT, SHARED, STAR, Case, needs_shared, settings

LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"


class Windows(Case):
    def test_a_window_of_an_untimed_trace_counts_ops(self):
        trace = self.trace("compute 8e3; send 1 0 0;" * 100, "recv 0 0 0; compute 1e3;" * 100)
        row = self.row("replay", trace, *STAR, "--window", "25%:75%")
        self.assertEqual(row["messages"], 50)
        self.close(row["time_us"], 50 * 8 + 2 + 1)

    def test_a_message_across_the_edge_is_left_out_on_both_sides(self):
        trace = self.trace("send 1 0 0; compute 1e3; compute 1e3; compute 1e3",
                           "compute 1e3; compute 1e3; compute 1e3; recv 0 0 0")
        for window in (":50%", "50%:"):
            document = self.document("replay", trace, *STAR, "--window", window)
            self.assertIn("partners lie outside it: 1", document["warnings"][0])
            self.assertEqual((document["rows"][0]["messages"], document["rows"][0]["skipped"]),
                             (0, 1))

    def check_halves(self, trace, prompt=True):
        """In a `prompt` trace receives follow their sends closely, so few span the middle."""
        whole, *halves = (self.row("replay", trace, "--on", "ib-hdr", "--window", window)
                          for window in (":", ":50%", "50%:"))
        self.assertEqual(whole["time_us"], self.row("replay", trace, "--on", "ib-hdr")["time_us"])
        self.close(sum(half["recorded_time_us"] for half in halves), whole["recorded_time_us"])
        self.close(sum(half["compute_us"] for half in halves), whole["compute_us"])
        lost = whole["messages"] - sum(half["messages"] for half in halves)
        crossing = sum(half["skipped"] - whole["skipped"] for half in halves)
        self.assertTrue(0 <= 2 * lost <= crossing, "both ends of a lost message are counted")
        if prompt:
            self.assertLessEqual(lost, whole["messages"] / 10)
        return halves[0]

    def test_two_halves_of_a_recording_make_the_whole(self):
        first = self.check_halves(LAMMPS)
        by_time = self.row("replay", LAMMPS, "--on", "ib-hdr",
                           "--window", f"0:{first['recorded_time_us']}us")
        self.close(by_time["time_us"], first["time_us"])

    @needs_shared
    def test_two_halves_of_published_traces_make_the_whole(self):
        for trace in ("otf2/partdiff-16", "otf2/collectives-10", "dumpi/bluegene-7"):
            self.check_halves(SHARED / "corpus" / trace)
        self.check_halves(SHARED / "corpus/otf2/thread-multiple-4", prompt=False)

    def test_a_window_with_nothing_in_it_is_pointed_out(self):
        replay = ["replay", self.trace("compute 1; compute 2"), *STAR, "--window"]
        self.warned([*replay, "90%:"], "holds nothing")
        self.refused([*replay, "150%:200%"], "starts at 100% or later")

    def test_bad_windows_are_refused(self):
        for trace, window, phrase in (
                (LAMMPS, "1h:2h", "after the trace's end"), (LAMMPS, "60%:40%", "empty"),
                (LAMMPS, "5", "FROM:TO"), (LAMMPS, "1:2", "no unit"),
                (self.trace("barrier"), "1s:2s", "percentages"),
                (self.write("t.goal", "num_ranks 1\nrank 0 {\n}"), ":5%", "dependency graph")):
            self.refused(["replay", trace, *STAR, "--window", window], "--window", phrase)


class Placements(Case):
    def pairs_time(self, *options):
        """Ranks 0 and 1 talk, and so do 2 and 3. Inside a node that takes no time."""
        trace = self.trace("send 1 0 1e6", "recv 0 0 1e6", "send 3 0 1e6", "recv 2 0 1e6")
        return [row["time_us"] for row in self.rows("replay", trace, *STAR, *options)]

    def test_block_and_cyclic(self):
        self.all_close(self.pairs_time("--ppn", 2, "--placement", "block,cyclic"), [0, 2002])

    def test_random_follows_the_seed(self):
        times = [self.pairs_time("--ppn", 2, "--placement", "random", "--seed", seed)[0]
                 for seed in (*range(20), 0)]
        self.assertEqual(set(times), {0, 1002, 2002})
        self.assertEqual(times[0], times[-1])

    def test_rank_files(self):
        for text, expected in (("a\nb\nb\na\n", 1002), ("# hosts\nn1\r\nn1\r\nn2\r\nn2", 0),
                               ("rank 3=+n1 slot=0\nrank 0=+n0 slot=0:1\nrank 1=+n1\nrank 2=+n0\n",
                                2002)):
            self.all_close(self.pairs_time("--placement", self.write("ranks", text)), [expected])

    def test_numbers_in_a_rank_file_are_nodes_of_the_fabric(self):
        rows = self.rows("bench", "latency", "--on", "ideal-100g", "--sizes", 0, "--placement",
                         self.write("near.txt", "0\n1") + "," + self.write("far.txt", "0\n63"))
        self.assertEqual([(row["nodes"], row["time_us"]) for row in rows], [(2, 1), (2, 2)])

    def test_bad_rank_files_are_refused(self):
        trace = self.trace("", "")
        for text, *phrases in (("a\n", "places 1 rank,"), ("rank 1=a\n", "not place rank 0"),
                               ("rank 0=a\nrank 0=b\n", "r.txt:2", "twice"),
                               ("a slots=2\n", "r.txt:1", "once for each rank"),
                               ("a:2\n", "r.txt:1"), ("rank x\n", "r.txt:1")):
            self.refused(["replay", trace, *STAR, "--placement", self.write("r.txt", text)],
                         *phrases)
        self.refused(["replay", trace, *STAR, "--placement", "ciclic"], 'mean "cyclic"')

    def test_another_cpu_is_pointed_out_unless_a_speed_is_given(self):
        command = ["replay", LAMMPS, "--on", "ib-hdr", "--ppn", 1]
        self.warned(command, "node.cpu.speed=FACTOR")
        same, double = (self.document(*command, *settings(node__cpu__speed=speed))
                        for speed in (1, 2))
        self.assertNotIn("FACTOR", "".join(same["warnings"]))
        self.close(double["rows"][0]["compute_us"], same["rows"][0]["compute_us"] / 2)


class SeveralTraces(Case):
    def test_jobs_slow_each_other_only_where_they_share_a_link(self):
        """Leaves have two nodes and one uplink. By turns, both jobs cross between the leaves."""
        short = self.trace("send 1 0 125e4", "recv 0 0 125e4", name="short.txt")
        long = self.trace("send 1 0 375e4", "recv 0 0 375e4", name="long.txt")
        rows = self.rows("replay", short, long, "--on", "ideal-100g", "--placement", "block,cyclic",
                         *settings(fabric__leaf_ports=2, fabric__oversubscription=2))
        self.assertEqual([row["trace"] for row in rows], [short, long] * 2)
        self.all_close([row["time_us"] for row in rows], [101, 301, 202, 402])
        self.all_close([row["sharing_slowdown"] for row in rows], [1, 1, 202 / 102, 402 / 302])

    def test_formats_can_be_mixed_and_do_not_match_each_other(self):
        goal = self.write("t.goal", "num_ranks 2\nrank 0 {\nsend 8b to 1\n}\nrank 1 {\n}")
        self.refused(["replay", goal, self.trace("", "recv 0 0 8"), *STAR], "deadlock", status=3)
        self.refused(["replay", goal, goal, "--loggops", "L=1"], "several traces")
