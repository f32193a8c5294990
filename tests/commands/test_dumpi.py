"""Binary SST DUMPI traces, written here from the format's description."""

import collections
import gzip
import random
import resource
import struct

from support import SHARED, Case, needs_shared, read_tsv

MAGIC = b"\xff\xaa\xddDUMPI"
NULL, WORLD, SELF = 1, 2, 3
BYTE, INT, DOUBLE, DERIVED = 5, 9, 14, 28
SIZES = [0, 0, 1, 1, 1, 1, 4, 2, 2, 4, 4, 8, 8, 4, 8] + [0] * 13 + [24]
# Nothing costs anything but a latency of 10 us.
LATENCY = ["--loggops", "L=10000,o=0,g=0,G=0,O=0,S=1000000"]

# Lower case: an integer. Upper case: an array of them. s: statuses.
CALLS = {
    "Send": (0, "ihiih"), "Recv": (1, "ihiihs"), "Ssend": (4, "ihiih"), "Isend": (8, "ihiihi"),
    "Irecv": (12, "ihiihi"), "Wait": (13, "is"), "Test": (14, "iis"), "Request_free": (15, "i"),
    "Waitany": (16, "iIis"), "Testany": (17, "iIiis"), "Waitall": (18, "iIs"),
    "Testall": (19, "iIis"), "Waitsome": (20, "iIiIs"), "Testsome": (21, "iIiIs"),
    "Iprobe": (22, "iihis"), "Probe": (23, "iihs"), "Cancel": (24, "i"),
    "Send_init": (26, "ihiihi"), "Recv_init": (30, "ihiihi"), "Start": (31, "i"),
    "Startall": (32, "iI"), "Sendrecv": (33, "ihiiihiihs"), "Sendrecv_replace": (34, "ihiiiihs"),
    "Type_vector": (36, "iiihh"), "Type_struct": (40, "iIIHh"), "Type_free": (47, "h"),
    "Barrier": (52, "h"), "Bcast": (53, "ihih"), "Gather": (54, "iihihih"),
    "Gatherv": (55, "iiihihh"), "Gatherv at root": (55, "iiihihIIh"), "Scatter": (56, "iihihih"),
    "Scatterv": (57, "iihihihII"), "Allgather": (58, "ihihh"), "Allgatherv": (59, "iihIIhh"),
    "Alltoall": (60, "ihihh"), "Alltoallv": (61, "iIIhIIhh"), "Reduce": (62, "ihbih"),
    "Allreduce": (65, "ihbh"), "Reduce_scatter": (66, "iIhbh"), "Scan": (67, "ihbh"),
    "Comm_group": (72, "hh"), "Group_union": (73, "hhh"), "Group_intersection": (74, "hhh"),
    "Group_difference": (75, "hhh"), "Group_incl": (76, "hiIh"), "Group_excl": (77, "hiIh"),
    "Group_range_incl": (78, "hiiIh"), "Comm_size": (81, "hi"), "Comm_rank": (82, "hi"),
    "Comm_dup": (84, "hh"), "Comm_create": (85, "hhh"), "Comm_split": (86, "hiih"),
    "Comm_free": (87, "h"), "Intercomm_create": (91, "hihiih"), "Cart_create": (99, "hiIIih"),
    "Graph_create": (101, "ihiIIih"), "Cart_sub": (111, "ihIh"), "Wtime": (122, ""),
    "Init": (124, "i"), "Finalize": (125, ""), "Put": (143, "ihiiihh"), "Win_complete": (144, "h"),
    "Win_create": (145, "iihhh"), "Win_fence": (146, "bh"), "Win_free": (147, "h"),
    "Win_post": (150, "hbh"), "Win_start": (151, "hbh"), "Win_wait": (154, "h"),
    "Alltoallw": (155, "iIIHIIHh"), "Pcontrol": (128, ""),
}


def encode(letter, value):
    if letter == "s":
        return struct.pack(">i", len(value)) + b"".join(struct.pack(">iibbi", *s) for s in value)
    if letter.isupper():
        return struct.pack(f">i{len(value)}{letter.lower()}", len(value), *value)
    return struct.pack(">" + letter, value)


def status(source, tag=0, cancelled=0):
    return [(0, source, cancelled, 0, tag)]


class Rank:
    """One rank's file. Every call takes a microsecond; `after` is the compute before it."""

    def __init__(self, host, start_s=0):
        self.host, self.now_us = host, start_s * 10**6
        self.records, self.counts, self.unrecorded = [], collections.Counter(), {}
        self.call("Init", 0)

    def call(self, name, *arguments, after=0):
        number, layout = CALLS[name]
        self.now_us += after + 1
        times = b"".join(struct.pack(">Hi", us // 10**6 % 65536, us % 10**6 * 1000)
                         for us in (self.now_us - 1, self.now_us))
        self.counts[number] += 1
        self.records.append(struct.pack(">hBh", number, 0x4f, 0) + bytes(12) + times
                            + b"".join(map(encode, layout, arguments)))
        return self

    def finish(self):
        self.call("Finalize")
        body = bytes(8) + b"".join(self.records) + struct.pack(">h", 293)
        header = (b"\x0d\0\0" + struct.pack(">qh", 10**9, len(self.host)) + self.host.encode()
                  + bytes(10))
        footer = struct.pack(">q582i", 0xf007fee7, *(self.counts[i] for i in range(291)),
                             *(self.unrecorded.get(i, 0) for i in range(291)))
        at = [8, 8 + len(body), 8 + len(body + header), 8 + len(body + header + footer)]
        return (MAGIC + body + header + footer + encode("I", SIZES) + MAGIC
                + struct.pack(">7q", at[3], 0, 0, at[1], at[0], at[2], 0))


def job(count):
    return [Rank(f"host{rank}") for rank in range(count)]


def varied_job():
    ranks = job(2)
    for me, rank in enumerate(ranks):
        rank.call("Comm_split", WORLD, 0, -me, 4).call("Comm_group", 4, 3)
        rank.call("Group_range_incl", 3, 1, 1, [1, 0, -1], 4).call("Comm_create", 4, 4, 5)
        rank.call("Cart_create", 5, 2, [2, 1], [0, 0], 0, 6).call("Cart_sub", 2, 6, [1, 0], 7)
        rank.call("Type_struct", 2, [1, 2], [0, 8], [DOUBLE, INT], DERIVED)
        rank.call("Irecv", 1, DERIVED, -1, -1, 7, 2).call("Isend", 1, DERIVED, 1 - me, 0, 7, 3)
        rank.call("Test", 2, 0, []).call("Waitsome", 2, [2, 3], 2, [0, 1], status(1 - me) * 2)
        rank.call("Alltoallv", 2, [1, 2], [0, 1], INT, [1, 2], [0, 1], INT, 6, after=3)
        rank.call("Win_create", 8, 1, 1, WORLD, 2).call("Put", 1, INT, 1 - me, 0, 1, INT, 2)
        rank.call("Win_fence", 0, 2).call("Bcast", 1, INT, 1, WORLD)
    return ranks


class DumpiCase(Case):
    def trace(self, ranks):
        for old in self.folder.glob("t/*"):
            old.unlink()
        for number, rank in enumerate(ranks):
            self.write(f"t/app-{number:04}.bin", rank.finish())
        return self.write("t/app.meta", f"hostname=a\nnumprocs={len(ranks)}\nfileprefix=/old/app\n")

    def replay(self, ranks):
        return self.row("replay", self.trace(ranks), *LATENCY, "--per-rank", "--pairs")

    def pairs(self, ranks, bytes_from=0):
        return {(a, b): size for a, b, _, size in self.replay(ranks)["pairs"] if size >= bytes_from}


class Messages(DumpiCase):
    def test_compute_is_the_time_between_calls_that_communicate(self):
        a, b = ranks = job(2)
        a.call("Wtime", after=40).call("Send", 3, DOUBLE, 1, 7, WORLD, after=59)
        b.call("Recv", 9, DOUBLE, 0, 7, WORLD, []).call("Wtime", after=4)
        row = self.replay(ranks)
        self.assertEqual(row["rank_finish_us"], [100, 100 + 10 + 5])
        self.assertEqual((row["messages"], row["bytes_sent"], row["recorded_time_us"]),
                         (1, 24, 101))

    def test_seconds_wrap_round(self):
        rank = Rank("a", start_s=65535).call("Barrier", SELF, after=3 * 10**6)
        self.assertEqual(self.replay([rank])["time_us"], 3 * 10**6)

    def test_hosts_give_the_placement(self):
        trace = self.trace([Rank(host) for host in "aabbc"])
        row = self.row("replay", trace, "--on", "ib-hdr")
        self.assertEqual((row["nodes"], row["ppn"]), (3, 2))

    def test_a_synchronous_send_waits_for_its_receive(self):
        a, b = ranks = job(2)
        a.call("Ssend", 1, INT, 1, 0, WORLD)
        b.call("Recv", 1, INT, 0, 0, WORLD, [], after=500)
        row = self.row("replay", self.trace(ranks), "--on", "ideal-100g", "--per-rank")
        self.assertGreaterEqual(row["rank_finish_us"][0], 500)

    def test_every_way_of_completing_waits_for_the_message(self):
        for call in [("Wait", 2, []), ("Test", 2, 1, []), ("Waitany", 2, [1, 2], 1, []),
                     ("Testany", 2, [1, 2], 1, 1, []), ("Waitall", 2, [1, 2], []),
                     ("Testall", 1, [2], 1, []), ("Waitsome", 2, [1, 2], 1, [1], []),
                     ("Testsome", 2, [1, 2], 1, [1], [])]:
            with self.subTest(call[0]):
                a, b = ranks = job(2)
                a.call("Send", 1, INT, 1, 0, WORLD, after=100)
                b.call("Irecv", 1, INT, 0, 0, WORLD, 2).call(*call).call("Wtime", after=6)
                self.assertEqual(self.replay(ranks)["time_us"], 100 + 10 + 7)

    def wildcard_job(self, first, between=0):
        a, b, c = ranks = job(3)
        a.call("Irecv", 1, INT, -1, -1, WORLD, 2)
        for _ in range(between):
            a.call("Isend", 1, INT, -2, 0, WORLD, 3).call("Wait", 3, [])
        a.call("Wait", 2, first).call("Recv", 1, INT, -1, -1, WORLD, [], after=1000)
        b.call("Send", 1, INT, 0, 5, WORLD)
        c.call("Send", 1, INT, 0, 6, WORLD, after=300)
        return ranks

    def test_a_wildcard_matches_whom_its_status_names(self):
        self.assertEqual(self.replay(self.wildcard_job(status(2, 6)))["time_us"], 1310)
        self.assertEqual(self.replay(self.wildcard_job(status(2, 6), 70000))["time_us"], 1310)
        self.assertEqual(self.replay(self.wildcard_job([]))["time_us"], 1010)

    def test_proc_null_in_both_spellings(self):
        for nobody, known in [(-2, False), (-1, False), (-1, True)]:
            a, b = ranks = job(2)
            a.call("Sendrecv", 2, INT, 1, 0, 2, INT, nobody, 0, WORLD, status(nobody, -1) * known)
            b.call("Sendrecv_replace", 2, INT, nobody, 0, 0, 0, WORLD, [])
            row = self.replay(ranks)
            self.assertEqual((row["messages"], row["skipped"], row["time_us"]), (1, 0, 10))

    def test_proc_null_mixed_with_wildcards_is_refused(self):
        a, b = ranks = job(2)
        a.call("Recv", 1, INT, -1, 0, WORLD, []).call("Recv", 1, INT, -1, 0, WORLD, [])
        b.call("Send", 1, INT, 0, 0, WORLD)
        self.refused(["inspect", self.trace(ranks)], "app-0000.bin", "MPI_PROC_NULL", "statuses")

    def test_persistent_requests_start_again(self):
        a, b = ranks = job(2)
        a.call("Send_init", 2, INT, 1, 0, WORLD, 2)
        b.call("Recv_init", 2, INT, 0, 0, WORLD, 2)
        for _ in range(3):
            a.call("Start", 2, after=50).call("Wait", 2, [])
            b.call("Startall", 1, [2]).call("Wait", 2, [])
        row = self.replay(ranks)
        self.assertEqual((row["messages"], row["bytes_sent"], row["time_us"]), (3, 24, 1 + 160))

    def test_a_cancelled_receive_takes_no_message(self):
        for ending in [("Wait", 2, status(0, cancelled=1)), ("Wait", 2, []), ("Request_free", 2)]:
            a, b = ranks = job(2)
            a.call("Send", 1, INT, 1, 0, WORLD, after=20)
            b.call("Irecv", 1, INT, 0, 0, WORLD, 2).call("Cancel", 2).call(*ending)
            b.call("Recv", 1, INT, 0, 0, WORLD, [])
            row = self.replay(ranks)
            self.assertEqual((row["skipped"], row["time_us"]), (0, 30))

    def test_a_tight_spin_is_a_wait_and_a_loose_one_is_compute(self):
        for gap, expected in [(2, 10), (50, 100 * 50)]:
            a, b = ranks = job(2)
            a.call("Send", 1, INT, 1, 0, WORLD)
            b.call("Irecv", 1, INT, 0, 0, WORLD, 2).call("Test", 2, 0, [])
            for left in reversed(range(100)):
                b.call("Test", 2, left == 0, [], after=gap)
            self.assertEqual(self.replay(ranks)["time_us"], expected)

    def test_a_spin_that_never_succeeds_is_compute(self):
        rank = Rank("a")
        for _ in range(10):
            rank.call("Iprobe", 0, 0, WORLD, 0, [], after=2)
        self.assertEqual(self.replay([rank])["time_us"], 20)

    def test_a_reused_datatype_handle_has_each_of_its_sizes(self):
        a, b = ranks = job(2)
        a.call("Send", 1, DERIVED, 1, 0, WORLD)
        a.call("Type_vector", 10, 3, 5, DOUBLE, DERIVED).call("Send", 2, DERIVED, 1, 0, WORLD)
        a.call("Type_free", DERIVED).call("Type_struct", 2, [1, 3], [0, 8], [DOUBLE, BYTE], DERIVED)
        a.call("Send", 1, DERIVED, 1, 0, WORLD)
        self.assertEqual(self.pairs(ranks), {(0, 1): 24 + 2 * 240 + 11})


class Collectives(DumpiCase):
    def test_bytes_between_two_ranks(self):
        """With two ranks, every algorithm sends the same. Sides that are in place say 0."""
        for first, second, there, back in [
            (("Bcast", 5, INT, 1, WORLD), None, 0, 20),
            (("Reduce", 5, INT, 3, 1, WORLD), None, 20, 0),
            (("Allreduce", 5, INT, 3, WORLD), None, 20, 20),
            (("Allgather", 0, NULL, 5, INT, WORLD), None, 20, 20),
            (("Alltoall", 0, NULL, 5, INT, WORLD), None, 20, 20),
            (("Allgatherv", 2, 0, NULL, [3, 7], [0, 3], INT, WORLD), None, 12, 28),
            (("Reduce_scatter", 2, [3, 7], INT, 3, WORLD), None, 28, 12),
            (("Gather", 0, 0, NULL, 0, WORLD, 5, INT), ("Gather", 1, 5, INT, 0, WORLD), 0, 20),
            (("Scatter", 0, 0, NULL, 0, WORLD, 5, INT), ("Scatter", 1, 5, INT, 0, WORLD), 20, 0),
            (("Gatherv at root", 0, 2, 0, NULL, 0, WORLD, [3, 7], [0, 3], INT),
             ("Gatherv", 1, 2, 7, INT, 0, WORLD, 0), 0, 28),
            (("Scatterv", 0, 2, INT, 0, NULL, 0, WORLD, [3, 7], [0, 3]),
             ("Scatterv", 1, 2, 0, 7, INT, 0, WORLD), 28, 0),
            (("Alltoallv", 2, [1, 2], [0, 0], INT, [1, 3], [0, 0], INT, WORLD),
             ("Alltoallv", 2, [3, 4], [0, 0], INT, [2, 4], [0, 0], INT, WORLD), 8, 12),
            (("Alltoallw", 2, [1, 1], [0, 0], [INT, DOUBLE], [1, 1], [0, 0], [INT, INT], WORLD),
             None, 8, 4),
        ]:
            with self.subTest(first[0]):
                a, b = ranks = job(2)
                a.call(*first)
                b.call(*(second or first))
                pairs = self.pairs(ranks)
                self.assertEqual((pairs.get((0, 1), 0), pairs.get((1, 0), 0)), (there, back))

    def check_chains(self, ranks, *communicators):
        """Each member of handle 9 sends to the next, and that shows who the members are."""
        expected = set()
        for members in communicators:
            for place, member in enumerate(members):
                ranks[member].call("Comm_rank", 9, place).call("Comm_size", 9, len(members))
                if place:
                    ranks[members[place - 1]].call("Send", 1000, INT, place, 0, 9)
                    ranks[member].call("Recv", 1000, INT, place - 1, 0, 9, [])
                    expected.add((members[place - 1], member))
        self.assertEqual(set(self.pairs(ranks, 4000)), expected)
        self.assertEqual(self.row("inspect", "t")["collectives"], 0)

    def test_split_orders_by_key_and_then_by_rank(self):
        ranks = job(7)
        for me, rank in enumerate(ranks):
            rank.call("Comm_split", WORLD, me % 2, -(me // 4), 4 + me if me < 6 else NULL)
            if me < 6:
                rank.call("Comm_dup", 4 + me, 20).call("Comm_free", 4 + me).call("Comm_dup", 20, 9)
        self.check_chains(ranks, [4, 0, 2], [5, 1, 3])

    def test_groups(self):
        ranks = job(6)
        for me, rank in enumerate(ranks):
            rank.call("Comm_group", WORLD, 3).call("Group_range_incl", 3, 1, 1, [5, 0, -2], 4)
            rank.call("Group_incl", 3, 3, [2, 1, 0], 5).call("Group_union", 4, 5, 6)  # 5 3 1 2 0
            rank.call("Group_excl", 3, 1, [3], 7).call("Group_intersection", 6, 7, 8)  # 5 1 2 0
            rank.call("Group_difference", 3, 8, 9)
            rank.call("Comm_create", WORLD, 9 if me in (3, 4) else 8, 9)
        self.check_chains(ranks, [5, 1, 2, 0], [3, 4])

    def test_a_split_of_the_columns_of_a_grid(self):
        ranks = job(7)
        for me, rank in enumerate(ranks):
            rank.call("Cart_create", WORLD, 2, [3, 2], [0, 0], 0, 4 if me < 6 else NULL)
            if me < 6:
                rank.call("Cart_sub", 2, 4, [1, 0], 5).call("Comm_split", 5, 0, -me, 9)
        self.check_chains(ranks, [4, 2, 0], [5, 3, 1])

    def test_a_graph_takes_the_first_ranks(self):
        ranks = job(3)
        for me, rank in enumerate(ranks):
            rank.call("Graph_create", 2, WORLD, 2, [1, 2], [1, 0], 0, 9 if me < 2 else NULL)
        self.check_chains(ranks, [0, 1])

    def test_window_calls_synchronise_and_are_not_the_programs_messages(self):
        a, b = ranks = job(2)
        for me, rank in enumerate(ranks):
            rank.call("Win_create", 8, 1, 1, WORLD, 2)
            rank.call("Comm_group", WORLD, 3).call("Group_incl", 3, 1, [1 - me], 4)
        a.call("Win_post", 4, 0, 2, after=98).call("Win_wait", 2)
        b.call("Win_start", 4, 0, 2).call("Win_complete", 2)
        row = self.replay(ranks)
        self.assertEqual(row["rank_finish_us"], [10 + 100 + 20, 10 + 100 + 10])
        self.assertEqual((row["messages"], row["collectives"], row["skipped"]), (0, 0, 0))

    def test_what_is_left_out_is_counted_and_named(self):
        rank = Rank("a").call("Intercomm_create", SELF, 0, WORLD, 0, 0, 4).call("Barrier", 4)
        rank.call("Irecv", 1, INT, 0, 0, WORLD, 2).call("Probe", -1, 0, WORLD, [])
        rank.call("Wait", 77, [])
        rank.counts[0] = rank.unrecorded[0] = 5
        document = self.document("inspect", self.trace([rank]))
        self.assertEqual(document["rows"][0]["skipped"], 5 + 5)
        for phrase in ["MPI_Intercomm_create (1)", "MPI_Barrier on a communicator", "MPI_Irecv of",
                       "MPI_Probe with a wildcard", "MPI_Send that DUMPI did not record (5)",
                       "MPI_Wait for a request"]:
            self.assertIn(phrase, document["warnings"][0])


class Files(DumpiCase):
    def test_any_file_or_the_folder_names_the_trace_compressed_or_not(self):
        meta = self.trace(varied_job())
        plain = self.row("replay", meta, *LATENCY)
        first = self.folder / "t/app-0000.bin"
        self.write("t/app-0000.bin.gz", gzip.compress(first.read_bytes()))
        first.unlink()
        for name in [meta, "t", "t/app-0000.bin.gz", "t/app-0001.bin"]:
            self.assertEqual(self.row("replay", name, *LATENCY), plain)
        (self.folder / meta).unlink()
        self.assertEqual(self.row("replay", "t", *LATENCY), plain)

    def test_many_ranks_need_few_open_files(self):
        data = Rank("a").call("Barrier", WORLD).finish()
        for rank in range(4096):
            self.write(f"t/app-{rank:04}.bin", data)
        row, = self.document(
            "replay", "t/app-0000.bin", *LATENCY,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))["rows"]
        self.assertEqual((row["ranks"], row["time_us"]), (4096, 12 * 10))

    def test_a_missing_rank(self):
        meta = self.trace(job(3))
        (self.folder / "t/app-0002.bin").unlink()
        self.refused(["inspect", meta], "app.meta", "rank 2 of 3", "restore")

    def test_a_meta_file_without_a_size(self):
        self.refused(["inspect", self.write("a.meta", "hostname=a\n")], "a.meta", "numprocs=")

    def test_a_truncated_file(self):
        meta = self.trace(job(2))
        self.write("t/app-0001.bin", Rank("a").finish()[:100])
        self.refused(["inspect", meta], "app-0001.bin", "cut short at byte 100")

    def test_files_that_disagree(self):
        for call, phrase in [(("Barrier", WORLD), "collective calls"),
                             (("Comm_size", WORLD, 4), "returned 4"),
                             (("Recv", 1, INT, 0, 0, WORLD, []), "sends it 0")]:
            ranks = job(2)
            ranks[1].call(*call)
            self.refused(["inspect", self.trace(ranks)], "app-0001.bin", phrase, "one run")

    def test_impossible_records(self):
        for call, phrase in [(("Pcontrol",), "no call has the id 128"),
                             (("Send", 1, INT, 5, 0, WORLD), "rank 5 is not in"),
                             (("Send", -1, INT, 0, 0, WORLD), "-1 items"),
                             (("Send", 1, 99, 0, 0, WORLD), "datatype 99"),
                             (("Waitany", 1, [2], 3, []), "request 3"),
                             (("Reduce_scatter", 2, [1, 1], INT, 3, WORLD), "2 counts for 1")]:
            trace = self.trace([Rank("a").call(*call)])
            self.refused(["inspect", trace], "app-0000.bin, record 2", "byte 49", phrase)

    def test_a_stream_that_lacks_calls_in_the_footer(self):
        rank = Rank("a")
        rank.counts[52] = 3
        self.refused(["inspect", self.trace([rank])], "MPI_Barrier", "footer counts 3")

    def test_random_damage_never_crashes(self):
        meta = self.trace(varied_job())
        whole = (self.folder / "t/app-0001.bin").read_bytes()
        draw = random.Random(1)
        for _ in range(60):
            data = bytearray(whole)
            for _ in range(2):
                data[draw.randrange(-200, 1000)] = draw.choice([0, 1, 2, 127, 255])
            self.write("t/app-0001.bin", bytes(data))
            self.survives(["replay", meta, *LATENCY], b"app-000")

    @needs_shared
    def test_the_corpus(self):
        for expected in read_tsv(SHARED / "corpus/dumpi/EXPECTED.tsv"):
            with self.subTest(expected["file"]):
                row = self.row("replay", SHARED / "corpus/dumpi" / expected["file"], "--on", "gige")
                self.assertEqual(
                    [row[key] for key in ("ranks", "messages", "bytes_sent", "collectives")],
                    [int(expected[key])
                     for key in ("ranks", "p2p_sends", "p2p_bytes", "collective_calls")])
                self.assertEqual(row["skipped"], 0)
                inspected = self.row("inspect", SHARED / "corpus/dumpi" / expected["file"])
                self.assertLessEqual(inspected["mpi_us"], row["recorded_time_us"])
                # The reference's time includes MPI_Init and MPI_Finalize.
                self.assertTrue(row["compute_us"] <= row["recorded_time_us"]
                                <= float(expected["longest_rank_s"]) * 1e6)
