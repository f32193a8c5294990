"""Which algorithm a library's rules pick, and how a result tells of it."""

import csv
import io
import math
import re

from support import ROOT, STAR, Case, settings

COLLECTIVES = ("barrier bcast reduce allreduce gather gatherv scatter scatterv allgather "
               "allgatherv alltoall alltoallv reduce_scatter scan exscan").split()
LIBRARIES = sorted(path.stem for path in ROOT.glob("models/collectives/*.cfg"))
ONCE = ["--iterations", 1, *settings(bench__warm_up="no")]
K, M = 1 << 10, 1 << 20


def algorithms(row):
    return [choice for choice in row["choices"] if choice["kind"] == "algorithm"]


def own(row):
    """The benchmark's own algorithm, with its settings."""
    (choice,) = (each for each in algorithms(row) if each["subject"] == row["benchmark"])
    return " ".join(filter(None, (choice["name"], choice["detail"])))


def bcast(rules, *options):
    return ["bench", "bcast", *STAR, *ONCE, *settings(mpi__collectives__bcast=rules), *options]


class Language(Case):
    def picks(self, rules, *options):
        return [own(row) for row in self.rows(*bcast(rules, *options))]

    def test_steps_begin_at_their_size(self):
        self.assertEqual(
            self.picks("linear, from 100 binary, from 1 KiB chain radix=2", "--nodes", 4,
                       "--sizes", "99,100,1023,1024"),
            ["linear", "binary", "binary", "chain radix=2"])

    def test_conditions_agree_with_python(self):
        shapes = [(nodes, ppn, size) for nodes in (2, 3, 8) for ppn in (1, 3)
                  for size in (6, 64, 4096)]
        for condition in ("ranks < 8 and bytes >= 64", "ranks == pof2", "nodes != nodes_pof2",
                          "total - 2 * bytes / 4 * 3 > 100 + ppn * 50", "count <= ranks - 8",
                          "bytes / 8 / 2 > 1.5e0 * nodes and ppn > 1"):
            expected = []
            for nodes, ppn, size in shapes:
                ranks = nodes * ppn
                names = {"ranks": ranks, "nodes": nodes, "ppn": ppn, "bytes": size,
                         "total": ranks * size, "count": -(-size // 4),
                         "pof2": 1 << int(math.log2(ranks)),
                         "nodes_pof2": 1 << int(math.log2(nodes))}
                expected.append("linear" if eval(condition, names) else "binary")
            self.assertEqual(self.picks(f"if {condition}: linear; binary", "--nodes", "2,3,8",
                                        "--ppn", "1,3", "--sizes", "6,64,4096"), expected)

    def test_the_option_then_the_overrides_then_the_library(self):
        options = ["--nodes", 4, "--sizes", "8,1KiB",
                   *settings(mpi__overrides__bcast="default, from 1KiB binary")]
        self.assertEqual(self.picks("linear", *options), ["linear", "binary"])
        self.assertEqual(self.picks("linear", *options, "--algorithm", "pipeline segment=1KiB"),
                         ["pipeline segment=1KiB"] * 2)

    def test_a_call_without_a_rule_falls_to_the_default_and_says_so(self):
        document = self.document(*bcast("if ranks > 4: linear", "--nodes", 4, "--sizes", 8))
        self.assertEqual(document["rows"][0]["algorithm"], "binomial")
        self.assertIn("no rule applies", document["rows"][0]["rule"])
        self.assertIn("without an algorithm", document["warnings"][0])

    def test_many_sizes_in_one_run_each_get_their_own_pick(self):
        calls = "; ".join(f"bcast {size} 0 2" for size in range(1, 1001))
        row = self.row("replay", self.trace(calls, calls, calls), *STAR,
                       *settings(mpi__collectives__bcast="linear, from 301 binary"))
        self.assertEqual({choice["name"]: choice["count"] for choice in algorithms(row)},
                         {"linear": 3 * 300, "binary": 3 * 700})

    def test_faults_name_the_line_the_rule_and_the_cure(self):
        for rules, *phrases in (
                ("if ranks < 4: linear; binomal", "rule 2", '"binomial"'),
                ("if rank < 4: linear; binary", '"ranks"'),
                ("if ranks = 4: linear", "=="),
                ("if ranks < 4 or ppn > 1: linear", "second rule"),
                ("if (ranks < 4): linear", "without parentheses"),
                ("if ranks < 4 linear", "colon"),
                ("ranks < 4: linear", 'with "if"'),
                ("if bytes < 4KQ: linear", "4KQ"),
                ("linear, binary", "from SIZE"),
                ("linear, from 8 binary, from 8 chain", "must rise"),
                ("linear, from binary", "a size is needed"),
                ("linear, from 8", "missing"),
                ("linear; binary", "never reached"),
                ("linear | binary", "fastest of"),
                ("fastest of linear | binary", "no estimate"),
                ("linear (for now)", "stand-in"),
                ("linear segment=1KiB", "no setting"),
                (" ; ", "no rule")):
            text = rules.replace('"', r'\"')
            path = self.write("own.cfg", f'base = "ib-hdr";\n\nmpi = {{ overrides = {{ bcast = '
                                         f'"{text}"; }}; }};')
            self.refused(["check", path], "own.cfg:3", "mpi.overrides.bcast", *phrases)

    def test_a_faulty_estimate_is_refused(self):
        for fields, phrase in (('shape = "ring";', "algorithm"), ('shap = "ring";', '"shape"'),
                               ('algorithm = "ring"; shape = "ring"; base = "1 parsec";', "base")):
            path = self.write("own.cfg", f'kind = "collectives";\ncosts = ({{ {fields} }});')
            self.refused(["check", path], "own.cfg:2", phrase)


class Adjustments(Case):
    def test_settings_adjust_the_picks_that_take_them(self):
        rows = self.rows(*bcast("linear, from 1KiB node-k-nomial", "--nodes", 4, "--ppn", 4,
                                "--sizes", "8,4KiB", "--vary", "mpi.node_aware=yes,no",
                                *settings(mpi__segment=512, mpi__radix=3, mpi__leaders=2)))
        self.assertEqual([own(row) for row in rows],
                         ["linear", "node-k-nomial segment=512 radix=3 leaders=2",
                          "linear", "k-nomial segment=512 radix=3"])

    def test_a_setting_that_nothing_uses_is_warned_of(self):
        for setting in ("mpi.segment=1KiB", "mpi.radix=3", "mpi.leaders=2", "mpi.node_aware=no"):
            self.warned(bcast("linear", "--sizes", 8, "--set", setting), "has no effect")
        self.assertEqual(self.document("bench", "bcast", *STAR, "--sizes", 8, "--algorithm",
                                       "linear,chain", "--set", "mpi.radix=3")["warnings"], [])

    def test_a_forced_algorithm_that_gives_way_says_so(self):
        document = self.document("bench", "allreduce", *STAR, "--nodes", 6, "--sizes", 8,
                                 "--algorithm", "ring")
        self.assertEqual(own(document["rows"][0]), "recursive-doubling")
        self.assertIn("recursive-doubling ran in its place", document["warnings"][0])

    def test_all_tries_only_what_can_apply(self):
        def tried(*options):
            return [row["algorithm"] for row in self.rows(
                "bench", "barrier", *STAR, "--nodes", 4, "--algorithm", "all", *options)]
        flat = ["linear", "tree", "double-ring", "recursive-doubling", "dissemination"]
        self.assertCountEqual(tried(), flat)
        self.assertCountEqual(tried("--ppn", 2), flat + ["node-" + name for name in flat])
        self.assertCountEqual(tried("--vary", "fabric.switch.reduces=no,yes"), 2 * flat + ["sharp"])

    def test_sharp_on_one_rank_a_node_is_flat_already(self):
        aware, flat = self.rows("bench", "allreduce", "--on", "ib-hdr", "--nodes", "16",
                                "--ppn", "1", "--sizes", "8", "--algorithm", "sharp",
                                "--set", "fabric.switch.reduces=yes",
                                "--vary", "mpi.node_aware=yes,no")
        self.assertEqual((aware["protocol"], flat["protocol"]), ("in-switches", "in-switches"))

    def test_sharp_needs_switches_that_reduce(self):
        for options in (["--algorithm", "ring,sharp"], settings(mpi__overrides__allreduce="sharp")):
            self.refused(["bench", "allreduce", *STAR, *options], "fabric.switch.reduces")

    def test_a_forced_choice_is_checked(self):
        self.refused(["bench", "bcast", *STAR, "--algorithm", "pipeline segmnt=1"], "takes segment")
        self.refused(["bench", "bcast", *STAR, "--algorithm", "pipelin segment=1"], '"pipeline"')


class Libraries(Case):
    def picks(self, collective, library, nodes, sizes, *options):
        return [own(row) for row in self.rows(
            "bench", collective, *STAR, *ONCE, "--mpi", library, "--nodes", nodes,
            "--sizes", ",".join(map(str, sizes)), *options)]

    def test_every_library_has_its_own_rule_for_every_call(self):
        for collective in COLLECTIVES:
            document = self.document("bench", collective, *STAR, *ONCE,
                                     "--mpi", ",".join(LIBRARIES), "--nodes", "1,3", "--ppn", "2,3",
                                     *([] if collective == "barrier" else ["--sizes", "4,1MiB"]))
            self.assertEqual([text for text in document["warnings"] if "GPU" not in text], [])
            for row in document["rows"]:
                self.assertIn("models/collectives/", row["rule"])
                if row["mpi"].startswith("intel"):
                    self.assertTrue(row["stand_in"])
                elif row["mpi"].startswith("openmpi"):
                    self.assertIsNone(algorithms(row)[0]["stand_in"])

    def test_open_mpi_1_5_reduces_by_its_fitted_lines(self):
        """P > a k + b with k in KiB, so the last size of each rule is 1024 (P - b) / a."""
        lines = ((0.6016, 1.3496), (0.0410, 9.7128), (0.0422, 1.1614), (0.0033, 1.6761))
        last = [int(1024 * (16 - b) / a) for a, b in lines]
        names = ["binomial", "binomial segment=1KiB", "pipeline segment=1KiB",
                 "binary segment=32KiB", "pipeline segment=32KiB", "pipeline"]
        self.assertEqual(
            self.picks("reduce", "openmpi-1.5", 16,
                       [size + more for size in (2047, *last) for more in (0, 1)]),
            [name for pair in zip(names, names[1:]) for name in pair])

    def test_open_mpi_4_1_follows_its_table_and_fallbacks(self):
        self.assertEqual(self.picks("allreduce", "openmpi-4.1", 6, (8, 16, 8 * K - 4, 8 * K)),
                         ["recursive-doubling"] * 3 + ["rabenseifner"])
        self.assertEqual(self.picks("allgather", "openmpi-4.1", "32,33", (1020, K, 64 * K)),
                         ["recursive-doubling", "neighbour-exchange", "ring",
                          "bruck", "ring", "ring"])

    def test_a_composite_reports_itself_and_lists_its_inner_calls(self):
        row = self.row("bench", "allreduce", *STAR, *ONCE, "--mpi", "openmpi-4.1", "--nodes", 128,
                       "--sizes", 8)
        self.assertEqual(row["algorithm"], "reduce-bcast")
        self.assertEqual([(choice["subject"], choice["name"]) for choice in algorithms(row)],
                         [("allreduce", "reduce-bcast"), ("reduce", "binomial"),
                          ("bcast", "binary")])

    def test_nonblocking_calls_have_their_own_rules(self):
        def chosen(library):
            row = self.row("bench", "overlap", *STAR, "--mpi", library, "--nodes", 8, "--sizes", 8,
                           *settings(bench__collective="allreduce"))
            return ([choice["name"] for choice in algorithms(row)],
                    bool(algorithms(row)[0]["stand_in"]))
        self.assertEqual(chosen("openmpi-4.1"),
                         (["reduce-bcast", "binomial", "binomial-doubling"], False))
        self.assertEqual(chosen("openmpi-1.5"), (["recursive-doubling"], True))

    def test_mpich_splits_by_node(self):
        self.assertEqual(self.picks("allreduce", "mpich-4", 4, (8, 12, 16), "--ppn", "1,4"),
                         ["recursive-doubling"] * 2 + ["rabenseifner"] +
                         ["node-recursive-doubling inside=release-gather"] * 2 +
                         ["node-rabenseifner inside=release-gather"])

    def test_nccl_picks_its_least_estimate(self):
        """NCCL's formulas for a broadcast along a ring between nodes, at 1,000 bytes a us."""
        sizes = [1 << power for power in range(10, 22)]
        protocols = {" protocol=ll": (6.6 + 2.7, 0.5), " protocol=ll128": (14 + 4, 0.92),
                     "": (8.4 + 14, 1)}
        expected = ["nccl-ring" + min(protocols, key=lambda name, size=size: protocols[name][0] +
                                      size / 1000 / protocols[name][1]) for size in sizes]
        self.assertEqual(len(set(expected)), 3)
        self.assertEqual(self.picks("bcast", "nccl-2", 4, sizes), expected)

    def test_nccl_turns_from_tree_to_ring_where_its_estimates_cross(self):
        """With LL on 16 nodes, a tree waits for 2 x 4 hops of 5 us and a ring for 2 x 15."""
        corrections = {16: 0.7, 15: 0.7, 14: 0.7, 13: 0.7, 12: 0.7, 11: 0.8, 10: 0.9}
        expected = []
        for power in range(10, 16):
            wire = (1 << power) / 1000
            tree = 6.8 + 40 + 2 * wire * 3.8 / 0.92 / corrections[power]
            ring = 6.6 + 150 + 2 * 15 / 16 * wire / 0.5
            expected.append(f"nccl-{'tree' if tree < ring else 'ring'} protocol=ll")
        self.assertEqual(len(set(expected)), 2)
        self.assertEqual(self.picks("allreduce", "nccl-2", 16, [1 << p for p in range(10, 16)],
                                    "--env", "NCCL_PROTO=LL"), expected)


class Reports(Case):
    def test_a_row_names_the_rule_and_its_line(self):
        path = self.write("own.cfg", 'base = "ib-hdr";\nmpi = { overrides = {\n'
                                     'bcast = "if ranks < 4: linear, from 64 binary"; }; };')
        row = self.row("bench", "bcast", "--on", path, "--sizes", 64)
        self.assertRegex(row["rule"], r"if ranks < 4, from 64 B \(.*own.cfg:3\)")

    def test_a_stand_in_shows_in_every_form(self):
        command = bcast("linear (stand-in: a <guess>; really)", "--sizes", 8)
        self.assertIn("a <guess>; really", self.run_wirelag(*command, "-o", "out").stdout)
        self.assertIn("a &lt;guess&gt;; really", (self.folder / "out/report.html").read_text())
        (row,) = csv.DictReader(io.StringIO(self.run_wirelag(*command, "--csv").stdout))
        self.assertEqual(row["stand_in"], "true")
        self.assertEqual(algorithms(self.row(*command))[0]["stand_in"], "a <guess>; really")

    def test_the_summary_has_a_line_for_each_choice(self):
        rules = "if ranks > 2: chain; linear, from 64 binary, from 256 linear"
        text = self.run_wirelag(*bcast(rules, "--sizes", "8:1KiB", "--nodes", "2,4",
                                       "--model", "flow,loggp")).stdout
        lines = [re.split(r"  +", line.strip())[1:4]
                 for line in text.split("What the library chose")[1].splitlines()
                 if line.strip().startswith("bcast ")]
        self.assertEqual(lines, [["linear", "8 B to 32 B", "2 nodes"],
                                 ["binary", "64 B to 128 B", "2 nodes"],
                                 ["linear", "256 B to 1 KiB", "2 nodes"],
                                 ["chain", "all", "4 nodes"]])
