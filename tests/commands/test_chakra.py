"""Chakra execution traces, written here in protobuf's wire format."""

import gzip
import random

from support import SHARED, Case, needs_shared, read_tsv

METADATA, COMPUTE, SEND, RECEIVE, COLLECTIVE = 1, 4, 5, 6, 7
ALL_REDUCE, ALL_GATHER, BROADCAST, ALL_TO_ALL, REDUCE_SCATTER = 0, 2, 5, 6, 7
# Nothing costs anything but a latency of 10 us.
LATENCY = ["--loggops", "L=10000,o=0,g=0,G=0,O=0,S=1000000"]


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def node(number, kind, needs=(), us=0, extra=b"", **attributes):
    message = field(1, number) + field(3, kind) + field(7, us) + extra
    message += field(5, b"".join(map(varint, needs)))
    for name, value in attributes.items():
        message += field(10, field(1, name) + field(29 if isinstance(value, str) else 9, value))
    return message


def collective(number, kind, size, needs=(), **attributes):
    return node(number, COLLECTIVE, needs, comm_type=kind, comm_size=size, **attributes)


def encode(nodes):
    return b"".join(varint(len(message)) + message for message in [field(1, "1.0.2"), *nodes])


def exchange(me, size=8):
    return [node(0, SEND, comm_dst=1 - me, comm_size=size),
            node(1, RECEIVE, [0], comm_src=1 - me, comm_size=size), node(2, COMPUTE, [1], us=5),
            collective(3, ALL_REDUCE, 8, [2], pg_name="7")]


class Chakra(Case):
    def trace(self, *ranks):
        for old in self.folder.glob("t/*"):
            old.unlink()
        for rank, nodes in enumerate(ranks):
            self.write(f"t/job.{rank}.et", encode(nodes))
        return "t"

    def replay(self, *ranks):
        return self.row("replay", self.trace(*ranks), *LATENCY, "--per-rank", "--pairs")

    def test_communication_overlaps_compute_unless_it_is_needed(self):
        for needs, expected in [([0], 100 + 7), ([0, 1], 100 + 10 + 7)]:
            nodes = [node(0, COMPUTE, us=100), collective(1, ALL_REDUCE, 8, [0]),
                     node(2, COMPUTE, needs, us=7)]
            row = self.replay(nodes, nodes)
            self.assertEqual((row["time_us"], row["compute_us"]), (max(expected, 110), 107))

    def test_host_and_device_compute_at_once_and_each_one_thing_at_a_time(self):
        nodes = [node(0, COMPUTE, us=30), node(1, COMPUTE, us=30),
                 node(2, COMPUTE, us=40, is_cpu_op=1), node(3, COLLECTIVE, us=35, is_cpu_op=1)]
        row = self.replay(nodes)
        self.assertEqual([row[key] for key in ("time_us", "compute_us", "collectives", "skipped")],
                         [75, 60, 0, 0])

    def test_control_dependencies_order_only_a_file_without_data_dependencies(self):
        old = [collective(0, ALL_REDUCE, 8), node(1, COMPUTE, us=4, extra=field(4, 0))]
        self.assertEqual(self.replay(old, old)["time_us"], 14)
        new = old + [node(2, COMPUTE, [1], us=1)]
        self.assertEqual(self.replay(new, new)["time_us"], 10)

    def test_ranks_may_all_send_first(self):
        self.assertEqual(self.replay(exchange(0), exchange(1))["time_us"], 10 + 5 + 10)
        trace = self.trace(exchange(0, 12_500_000), exchange(1, 12_500_000))
        self.close(self.row("replay", trace, "--on", "ideal-100g")["time_us"], 1005, 0.01)

    def test_collectives_keep_one_order_whichever_is_ready_first(self):
        def nodes(slow):
            return [node(0, COMPUTE, us=50), collective(1, BROADCAST, 8, [0] if slow else []),
                    collective(2, ALL_REDUCE, 8)]
        self.assertEqual(self.replay(nodes(True), nodes(False))["time_us"], 50 + 10 + 10)

    def test_comm_size_is_a_members_input(self):
        for kind, sent in [(ALL_GATHER, 3 * 4000), (REDUCE_SCATTER, 3000), (ALL_TO_ALL, 3000)]:
            trace = self.trace(*[[collective(0, kind, 4000)]] * 4)
            forced = ["--algorithm", "pairwise"] if kind == ALL_TO_ALL else []
            pairs = self.row("replay", trace, *LATENCY, "--pairs", *forced)["pairs"]
            self.assertEqual(sum(size for source, _, _, size in pairs if source == 0), sent)

    def test_a_process_group_is_the_ranks_that_name_it(self):
        row = self.replay(*([collective(0, BROADCAST, 100 + me % 2, pg_name=f"g{me % 2}")]
                            for me in range(4)))
        self.assertEqual(row["pairs"], [[0, 2, 1, 100], [1, 3, 1, 101]])

    def test_assumptions_are_stated(self):
        for ranks, kind, phrase in [(2, ALL_GATHER, "one rank's block"), (2, BROADCAST, "no root"),
                                    (1, ALL_REDUCE, "take no time")]:
            self.warned(["inspect", self.trace(*[[collective(0, kind, 8)]] * ranks)], phrase)
        uneven = self.trace([collective(0, ALL_TO_ALL, 8)], [collective(0, ALL_TO_ALL, 16)])
        self.warned(["inspect", uneven], "the largest is used")

    def test_what_is_left_out_is_counted_and_named(self):
        trace = self.trace([node(0, SEND, comm_size=8), node(1, COMPUTE, num_ops=-1),
                            collective(2, 77, 8), node(3, 2)])
        document = self.document("inspect", trace)
        self.assertEqual(document["rows"][0]["skipped"], 4)
        for phrase in ["without comm_dst", "num_ops", "comm_type", "memory loads"]:
            self.assertIn(phrase, document["warnings"][0])

    def test_a_copy_loses_the_time_of_nodes_without_a_duration(self):
        trace = self.trace([node(0, COMPUTE, num_ops=10**9)])
        for name in ("copy.goal", "copy.txt"):
            self.warned(["convert", trace, "-o", name], "no time in the copy: 1")

    def test_idle_gpus_get_a_warning(self):
        replay = ["replay", self.trace(*[[collective(0, ALL_REDUCE, 8)]] * 2), "--on", "dgx-h100"]
        self.warned(replay, "use --mpi nccl-2 --ppn 8")
        for choice in (["--mpi", "nccl-2"], ["--memory", "host"]):
            self.assertEqual(self.document(*replay, *choice)["warnings"], [])

    def test_start_times_give_the_recorded_time(self):
        trace = self.trace([node(0, COMPUTE, us=5, extra=field(6, 10**15)),
                            node(1, COMPUTE, us=7, extra=field(6, 10**15 + 20))])
        self.assertEqual(self.row("inspect", trace)["recorded_time_us"], 27)

    def test_any_file_names_the_trace_compressed_or_not(self):
        plain = self.row("replay", self.trace(exchange(0), exchange(1)), *LATENCY)
        self.write("t/job.0.et", gzip.compress(encode(exchange(0))))
        (self.folder / "t/job.1.et").unlink()
        self.write("t/job.1.et.gz", gzip.compress(encode(exchange(1))))
        for name in ["t", "t/job.0.et", "t/job.1.et.gz"]:
            self.assertEqual(self.row("replay", name, *LATENCY), plain)
        self.write("t/other.0.et", encode([node(0, COMPUTE)]))
        self.refused(["inspect", "t"], "several traces")

    def test_missing_ranks(self):
        self.trace(*[[node(0, COMPUTE)]] * 3)
        (self.folder / "t/job.1.et").unlink()
        self.refused(["inspect", "t"], "rank 1 of 3", "restore")
        self.refused(["inspect", self.trace(exchange(0))], "job.0.et, node 0", "peer is rank 1")
        groups = node(0, METADATA, extra=field(8, field(1, """['[{"group_size": 4}]']""")))
        self.refused(["inspect", self.trace([groups], [groups])], "job.0.et", "group of 4 ranks")

    def test_files_that_disagree(self):
        one, idle = [collective(5, ALL_REDUCE, 8)], [node(0, COMPUTE)]
        for ranks, phrase in [((one, [collective(6, BROADCAST, 8)]), "node 6: collective 1"),
                              ((one, [collective(5, ALL_REDUCE, 9)]), "of 9 bytes"),
                              ((one, one + [collective(6, ALL_REDUCE, 8)]), "has 2 collectives"),
                              ((one, idle), "has 0 collectives"),
                              ((exchange(0), idle), "more sends to rank 1")]:
            self.refused(["inspect", self.trace(*ranks)], "job.1.et", phrase, "one run")

    def test_impossible_graphs(self):
        for nodes, phrase in [([node(3, COMPUTE, [9])], "node 3: depends on node 9"),
                              ([node(3, COMPUTE), node(3, COMPUTE)], "two nodes have this id"),
                              ([node(3, COMPUTE, [4]), node(4, COMPUTE, [3])], "cycle"),
                              ([collective(3, ALL_REDUCE, -1)], "comm_size"),
                              ([node(3, 99)], "byte 8: field 3"), ([b"\xff"], "not valid protobuf"),
                              ([], "before its first node")]:
            self.refused(["inspect", self.trace(nodes)], "job.0.et", phrase)

    def test_a_truncated_file(self):
        self.write("job.0.et", encode([node(0, COMPUTE, us=5)])[:-1])
        self.refused(["inspect", "job.0.et"], "job.0.et, byte 8", "cut short")

    def test_random_damage_never_crashes(self):
        self.trace(exchange(0), exchange(1))
        draw = random.Random(1)
        for _ in range(60):
            data = bytearray(encode(exchange(1)))
            data[draw.randrange(len(data))] = draw.choice([0, 1, 2, 127, 255])
            self.write("t/job.1.et", bytes(data[:draw.randrange(4 * len(data))]))
            self.survives(["replay", "t", *LATENCY], b"job.")

    @needs_shared
    def test_the_corpus(self):
        for expected in read_tsv(SHARED / "corpus/chakra/EXPECTED.tsv"):
            with self.subTest(expected["file"]):
                row = self.row("replay", SHARED / "corpus/chakra" / expected["file"], *LATENCY)
                wrappers = int(expected["by_comm_type"].partition("none:")[2] or 0)
                self.assertEqual(
                    [row["ranks"], row["messages"], row["bytes_sent"],
                     row["collectives"] + wrappers, row["skipped"]],
                    [int(expected[key])
                     for key in ("ranks", "sends", "send_bytes", "collective_nodes")] + [0])
                if not wrappers:  # Where a trace has host nodes, compute is only the device's.
                    self.close(row["compute_us"] * row["ranks"], int(expected["compute_us"]))
