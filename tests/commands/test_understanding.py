"""What a replay and `inspect` tell of a run: the critical path, waits, links and timelines."""

import json
import xml.etree.ElementTree as ElementTree
from collections import defaultdict

from support import ROOT, SHARED, STAR, Case, needs_shared, settings

HANDSHAKE = [*STAR, *settings(mpi__matching="on-arrival", mpi__rdma__eager_limit=1000)]
PARTS = ["compute", "overhead", "latency", "transfer", "queueing", "stolen"]
LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"


def path_of(row):
    return [row[f"critical_{part}_us"] for part in PARTS]


class CriticalPath(Case):
    def test_it_follows_the_chain_that_ends_last(self):
        trace = self.trace("compute 1e5; send 1 0 1000", "compute 9e4; recv 0 0 1000; send 2 0 500",
                           "compute 5e4; recv 1 0 500; compute 7e3")
        costs = settings(node__nic__send_overhead="3us", node__nic__receive_overhead="5us")
        self.all_close(path_of(self.row("replay", trace, *HANDSHAKE, *costs)),
                       [107, 16, 4, 1.5, 0, 0])

    def test_other_traffic_shows_as_queueing(self):
        trace = self.trace("irecv 1 0 1e6; irecv 2 0 3e6; waitall", "send 0 0 1e6", "send 0 0 3e6")
        row = self.row("replay", trace, *STAR)
        self.all_close(path_of(row), [0, 0, 2, 3000, 1000, 0])
        first, second = row["busiest_links"][:2]
        self.assertEqual((first["name"], first["bytes"]), ("the switch to node 0", 4000000))
        self.assertEqual(second["name"], "node 2 to the switch")
        self.close(first["utilisation"], 4000 / 4002)

    def test_a_message_does_not_queue_behind_its_own_pieces(self):
        trace = self.trace("send 1 0 1000001", "recv 0 0 1000001")
        for change in (dict(mpi__transport="tcp"),
                       dict(mpi__rdma__eager_limit="2MB", mpi__rdma__segment="8KiB")):
            path = path_of(self.row("replay", trace, *HANDSHAKE[:-2], *settings(**change)))
            self.close(path[PARTS.index("queueing")], 0)

    def test_it_crosses_threads(self):
        goal = self.write("t.goal", "num_ranks 1\nrank 0 {\na: calc 5000 cpu 1\nb: calc 2000\n"
                          "c: calc 1000\nb requires a\n}")
        self.all_close(path_of(self.row("replay", goal, *STAR)), [7, 0, 0, 0, 0, 0])

    def test_its_parts_add_up_on_a_real_program(self):
        for row in self.rows("replay", LAMMPS, "--on", "gige,ib-hdr,ideal-100g", "--ppn", "1,4",
                             "--model", "flow,loggp", "--load", "idle,noise"):
            self.close(sum(path_of(row)), row["time_us"], 1e-12)
            self.assertGreaterEqual(min(path_of(row)), 0, row)
            self.assertGreaterEqual(row["critical_compute_us"], 0.9 * row["compute_us"])
            self.assertLessEqual(row["late_sender_us"] + row["late_receiver_us"],
                                 row["cpu_wait_us"] + row["cpu_overhead_us"] + row["cpu_stolen_us"])
            if row["ppn"] == 1:
                self.assertLessEqual(row["busiest_links"][0]["utilisation"], 1)

    def test_the_table_says_which_messages_its_bandwidth_counts(self):
        large = self.trace("send 1 0 8; send 1 0 1e6", "recv 0 0 8; recv 0 0 1e6", name="large.txt")
        small = self.trace("send 1 0 1000", "recv 0 0 1000", name="small.txt")
        self.assertRegex(self.run_wirelag("replay", large, *STAR).stdout,
                         "(?s)large msgs.* only those of 64 KiB or more")
        self.assertRegex(self.run_wirelag("replay", large, small, *STAR).stdout,
                         r"large msgs +from.*\n.*B/s +64 KiB.*\n.*B/s +256 B")

    def test_late_senders_and_late_receivers(self):
        for ranks, expected in (
                (["compute 1e5; send 1 0 8", "compute 4e4; recv 0 0 8"], [60, 0]),
                (["compute 2e4; send 1 0 1e5", "compute 1e5; recv 0 0 1e5"], [0, 80]),
                (["irecv 1 0 8; irecv 2 0 8; waitall", "compute 3e4; send 0 0 8",
                  "compute 9e4; send 0 0 8"], [90, 0])):
            for system in (STAR, HANDSHAKE):
                row = self.row("replay", self.trace(*ranks), *system)
                self.all_close([row[key] * len(ranks)
                                for key in ("late_sender_us", "late_receiver_us")], expected)


class Timeline(Case):
    def test_slices_tile_each_rank_and_arrows_join_them(self):
        for machine in (["--on", "gige,ib-hdr", "--load", "idle,noise"], ["--loggops", "L=2500"]):
            rows = self.rows("replay", self.trace(*["compute 1e5; allreduce 1e5 0; barrier"] * 3),
                             *machine, "--per-rank", "--pairs", "--timeline", "t.json")
            events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
            ends = defaultdict(float)
            for event in (event for event in events if event["ph"] == "X"):
                self.close(event["ts"], ends[event["pid"], event["tid"]])
                ends[event["pid"], event["tid"]] = event["ts"] + event["dur"]
            for process, row in enumerate(rows, 1):
                self.all_close([ends[process, rank + 1] for rank in range(3)],
                               row["rank_finish_us"])
            for phase in "sf":
                self.assertEqual(sum(event["ph"] == phase for event in events),
                                 sum(pair[2] for row in rows for pair in row["pairs"]))
            self.assertLessEqual({"compute", "wait", "progress"},
                                 {event["name"] for event in events})
            ElementTree.parse(self.folder / "t.json.gantt.svg")

    def test_a_large_run_has_no_gantt_plot(self):
        self.rows("bench", "barrier", *STAR, "--nodes", 65, "--timeline", "t.json", "-o", "out")
        self.assertFalse((self.folder / "out/gantt.svg").exists())
        self.rows("bench", "barrier", *STAR, "--nodes", 64, "--timeline", "t.json", "-o", "out")
        self.assertTrue((self.folder / "out/gantt.svg").exists())


class EagerOnly(Case):
    def warnings(self, trace):
        return [self.document("replay", trace, *machine)["warnings"]
                for machine in (["--on", "gige"], STAR, ["--loggops", "L=1"])]

    def test_a_program_that_needs_buffering_is_pointed_out(self):
        goal = "".join(f"rank {rank} {{\na: send 8b to {1 - rank}\nb: recv 8b from {1 - rank}\n"
                       "b requires a\n}\n" for rank in (0, 1))
        for trace in (self.trace("send 1 0 8; recv 1 0 8", "send 0 0 8; recv 0 0 8"),
                      self.trace("send 1 0 8; barrier", "barrier; recv 0 0 8", name="b.txt"),
                      self.write("t.goal", "num_ranks 2\n" + goal)):
            for (warning,) in self.warnings(trace):
                self.assertIn("only while its sends are eager", warning)
                self.assertIn(f"at {trace}:", warning)

    def test_a_safe_program_is_not(self):
        for ranks in (["send 1 0 8; recv 1 0 8", "recv 0 0 8; send 0 0 8"],
                      ["bsend 1 0 8; recv 1 0 8", "send 0 0 8; recv 0 0 8"],
                      ["send 1 0 8; send 2 0 8", "recv 0 0 8", "recv 0 0 8"]):
            self.assertEqual(self.warnings(self.trace(*ranks)), [[]] * 3)


class Inspect(Case):
    def test_statistics_of_a_small_trace(self):
        trace = self.trace("compute 1e6; send 1 0 100; send 1 0 127; isend 2 0 128; "
                           "waitall; barrier",
                           "compute 2e6; recv 0 0 100; recv 0 0 127; barrier",
                           "compute 6e6; recv 0 0 128; barrier")
        row = self.row("inspect", trace, "--pairs", "--per-rank", "-o", "out")
        self.assertEqual({entry["name"]: (entry["calls"], entry["bytes"])
                          for entry in row["functions"]},
                         {"MPI_Send": (2, 227), "MPI_Isend": (1, 128), "MPI_Recv": (3, 355),
                          "MPI_Waitall": (1, 0), "MPI_Barrier": (3, 0)})
        self.assertEqual([(entry["from_bytes"], entry["messages"]) for entry in row["sizes"]],
                         [(64, 2), (128, 1)])
        self.assertEqual(row["pairs"], [[0, 1, 2, 227], [0, 2, 1, 128]])
        self.assertEqual((row["rank_compute_us"], row["busiest_rank"], row["imbalance"]),
                         ([1000, 2000, 6000], 2, 1))
        for name in ("functions", "sizes", "ranks", "matrix"):
            ElementTree.parse(self.folder / f"out/{name}.svg")

    def test_a_collective_counts_what_each_member_gives_or_else_gets(self):
        """Three ranks; blocks are of 10 bytes, or of 10, 20 and 30. The root is rank 0."""
        trace = self.trace(*(f"alltoall 10 10; alltoallv 60 10 20 30 {3 * own} {own} {own} {own}; "
                             f"allgatherv {own} 10 20 30; reducescatter 10 20 30 0; scatter 10 10; "
                             f"scatterv 10 20 30 {own}; gatherv {own} 10 20 30"
                             for own in (10, 20, 30)))
        self.assertEqual({entry["name"]: entry["bytes"]
                          for entry in self.row("inspect", trace)["functions"]},
                         {"MPI_Alltoall": 3 * 30, "MPI_Alltoallv": 3 * 60, "MPI_Allgatherv": 60,
                          "MPI_Reduce_scatter": 3 * 60, "MPI_Scatter": 30 + 10 + 10,
                          "MPI_Scatterv": 60 + 20 + 30, "MPI_Gatherv": 60})

    def test_two_traces_show_what_differs(self):
        good = self.trace(*["compute 1e6; barrier"] * 4, name="good.txt")
        slow = self.trace(*[f"compute {9 if rank == 2 else 1}e6; barrier; bcast 8"
                            for rank in range(4)], name="slow.txt")
        difference = self.document("inspect", good, slow, "-o", "out")["difference"]
        compute = difference["functions"][0]
        self.assertEqual((compute["name"], compute["change_us"], compute["worst_rank"]),
                         ("compute", 2000, 2))
        self.assertEqual((difference["ranks"][0]["rank"],
                          difference["ranks"][0]["compute_change_us"]),
                         (2, 8000))
        self.assertIn(("MPI_Bcast", 0, 4), [(entry["name"], entry["first_calls"],
                                             entry["second_calls"])
                                            for entry in difference["functions"]])
        self.warned(["inspect", good, self.trace("")], "different numbers of ranks")

    @needs_shared
    def test_calls_are_those_that_the_formats_own_tools_count(self):
        for trace, expected in (
                ("otf2/partdiff-16", {"MPI_Sendrecv": 300, "MPI_Allreduce": 160, "MPI_Send": 23}),
                ("dumpi/bluegene-7", {"MPI_Isend": 588, "MPI_Waitall": 98, "MPI_Alltoall": 49})):
            row = self.row("inspect", SHARED / "corpus" / trace)
            calls = {entry["name"]: entry["calls"] for entry in row["functions"]}
            self.assertEqual({name: calls[name] for name in expected}, expected)
            self.close(row["compute_us"] + row["mpi_us"], row["recorded_time_us"], 0.1)

    @needs_shared
    def test_changes_in_calls_and_compute_add_up_to_the_change_in_time(self):
        document = self.document("inspect", SHARED / "corpus/otf2/pingpong-2",
                                 SHARED / "corpus/otf2/pingpong-papi-2")
        first, second = (row["recorded_time_us"] for row in document["rows"])
        self.close(sum(entry["change_us"] for entry in document["difference"]["functions"]),
                   second - first, 0.1)
