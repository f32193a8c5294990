"""Reads recordings that are written here, from docs/recording-format.md, and damaged ones."""

import os
import random
import resource
import shutil
import struct
import subprocess

from support import ROOT, WIRELAG, Case

(HEAD, TEXT, NAME, CALL, POLLS, END, COMMUNICATOR, SEND, RECEIVE, PROBE, COLLECTIVE, NEIGHBOURS,
 PUT, GET, EPOCH, DONE, CANCELLED, FREED, SKIPPED) = range(1, 20)
WORLD = 1
MELT = ROOT / "scenarios/traces/lammps-melt.wlt"

# A message takes 10 us, and nothing else takes any time.
MACHINE = ("--loggops", "L=10000,o=0,g=0,G=0,O=0,S=65535")


def varints(*numbers):
    data = bytearray()
    for number in numbers:
        while number >= 128:
            data.append(number % 128 + 128)
            number //= 128
        data.append(number)
    return bytes(data)


def encode(records):
    return b"".join(varints(kind, len(fields), *fields) for kind, *fields in records)


def frame(number, data):
    """A zstd frame of one raw block (RFC 8878, section 3.1.1)."""
    data = varints(number) + data
    return (struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data))
            + (len(data) << 3 | 1).to_bytes(3, "little") + data)


def file_of(*bodies, version=1):
    frames = b"".join(frame(number, body) for number, body in enumerate(bodies))
    length = 36 + len(frames)
    return struct.pack("<II8sIQq", 0x184D2A50, 28, b"wirelag", version, length, ~length) + frames


def head(rank, ranks, run=7):
    return encode([(HEAD, ranks, rank, run, 64), (TEXT, 0, *b"n%d" % (rank // 2)),
                   (NAME, 0, *b"MPI_Call")])


def call(*parts, gap_us=0, preempted_us=0, polled=False):
    return [(CALL, gap_us * 1000, preempted_us * 1000, 0, 0, int(polled)), *parts]


def message(kind, peer, tag=0, size=8, request=0, communicator=WORLD, flags=0):
    return (kind, communicator, request, flags, peer + 1, tag + 1, size)


def split_frames(data):
    """Yields each zstd frame, by walking its blocks."""
    start = 36
    while start < len(data):
        descriptor = data[start + 4]
        single = descriptor >> 5 & 1
        at = start + 5 + (not single) + (single, 2, 4, 8)[descriptor >> 6]
        last = False
        while not last:
            block = int.from_bytes(data[at:at + 3], "little")
            last, at = block & 1, at + 3 + (1 if block >> 1 & 3 == 1 else block >> 3)
        at += descriptor & 4
        yield data[start:at]
        start = at


def read_records(path):
    """Yields each record's kind and fields."""
    for compressed in split_frames(path.read_bytes()):
        data = subprocess.run(["zstd", "-dc"], input=compressed, capture_output=True, check=True)
        numbers, value, shift = [], 0, 0
        for byte in data.stdout:
            value, shift = value | byte % 128 << shift, shift + 7
            if byte < 128:
                numbers.append(value)
                value = shift = 0
        at = 1
        while at < len(numbers):
            end = at + 2 + numbers[at + 1]
            yield numbers[at], numbers[at + 2:end]
            at = end


class WrittenCase(Case):
    def trace(self, *ranks, finished=True):
        for rank, records in enumerate(ranks):
            body = encode(records + ([(END, 0, 0)] if finished else []))
            self.write(f"t/rank-{rank}.wlr", file_of(head(rank, len(ranks)), body))
        return "t"

    def finishes(self, *ranks, **options):
        trace = self.trace(*ranks, **options)
        return self.row("replay", trace, *MACHINE, "--per-rank")["rank_finish_us"]


class Replay(WrittenCase):
    def test_time_without_a_core_is_recorded_time_but_not_compute(self):
        self.assertEqual(self.finishes(call(gap_us=30, preempted_us=70)), [30])
        self.assertEqual(self.row("inspect", "t")["recorded_time_us"], 100)
        self.warned(["inspect", "t"], "shared cores")

    def test_a_wildcard_takes_the_message_that_it_really_got(self):
        receiver = (call(message(RECEIVE, -1, -1, request=5)) + call((DONE, 5, 3, 1, 8))
                    + call(message(RECEIVE, 1), gap_us=5))
        send = message(SEND, 0)
        finishes = self.finishes(receiver, call(send), call(send, gap_us=50))
        self.assertEqual(finishes, [50 + 10 + 5, 0, 50])

    def test_asking_who_shares_a_node_is_warned_of_at_another_placement(self):
        self.trace(*[[(NAME, 1, *b"MPI_Comm_split_type"), (CALL, 0, 0, 1, 0, 0)]] * 4)
        for options, differs in (([], False), (["--ppn", 2], False), (["--ppn", 1], True),
                                 (["--ppn", 4], True), (["--placement", "cyclic"], True)):
            warnings = self.document("replay", "t", "--on", "ib-hdr", *options)["warnings"]
            self.assertEqual("MPI_Comm_split_type" in str(warnings), differs, options)
        self.trace(*[[(NAME, 1, *b"MPI_Comm_split_type"), (CALL, 1000, 0, 1, 0, 0)]] * 4)
        self.warned(["replay", "t", "--on", "ib-hdr", "--ppn", 1, "--window", ":50%"], "split_type")

    def test_a_cancelled_send_is_no_message(self):
        self.trace(call(message(SEND, 1, request=3, flags=1)) + call((CANCELLED, 3)), [])
        self.assertEqual(self.row("replay", "t", *MACHINE)["messages"], 0)

    def test_a_receive_that_never_completes_is_reported(self):
        self.assertEqual(self.finishes(call(message(RECEIVE, -1, request=3), gap_us=1)), [1])
        self.warned(["inspect", "t"], "receives that the program never completes (1)")

    def test_copies_of_a_communicator_stay_apart_whatever_their_ids(self):
        def copies(*ids):
            return call(*[(COMMUNICATOR, id, WORLD, 0, 0, 2, 2) for id in ids])
        sender = (copies(5, 6) + call(message(SEND, 1, communicator=5))
                  + call(message(SEND, 1, communicator=6), gap_us=50))
        receiver = (copies(9, 5) + call(message(RECEIVE, 0, communicator=5))
                    + call(message(RECEIVE, 0, communicator=9), gap_us=5))
        self.assertEqual(self.finishes(sender, receiver), [50, 50 + 10 + 5])

    def test_a_spin_that_succeeds_is_a_wait_and_other_gaps_are_compute(self):
        for succeeds, work_us, expected, warning in (
                (True, 0, 10, "replayed as waiting"), (True, 9, 10, "replayed as waiting"),
                (True, 300, 300, "replayed as compute"), (False, 300, 800, "at most 64")):
            polls = (POLLS, 0, 0, 3 if work_us else 0, work_us * 1000, 500000, 0, 0, 10000, 200000)
            receiver = (call(message(RECEIVE, 1, request=2)) + [polls]
                        + call((DONE, 2, 2, 1, 8), polled=succeeds))
            self.assertEqual(self.finishes(receiver, call(message(SEND, 0)))[0], expected)
            self.warned(["inspect", "t"], warning)

    def test_an_epoch_waits_for_post_and_for_complete(self):
        window = call((COMMUNICATOR, 4, WORLD, 0, 0, 2, 2))
        origin = window + call((EPOCH, 4, 0, 0, 5, 2)) + call((EPOCH, 4, 0, 0, 6), gap_us=7)
        target = window + call((EPOCH, 4, 0, 0, 4, 1), gap_us=50) + call((EPOCH, 4, 0, 0, 7))
        self.assertEqual(self.finishes(origin, target), [50 + 10 + 7, 50 + 10 + 7 + 10])
        self.assertEqual(self.row("inspect", "t")["messages"], 0)

    def access(self, kind, flags=0):
        """Rank 0 reaches into rank 2, on another node, which computes for 1 ms."""
        window = call((COMMUNICATOR, 4, WORLD, 0, 0, 3, 2))
        return (window + call(message(kind, 2, communicator=4, flags=flags)), window,
                window + call(gap_us=1000))

    def test_an_access_is_a_round_trip(self):
        for kind in (PUT, GET):
            origin, other, _ = self.access(kind)
            self.assertEqual(self.finishes(origin, other, other)[0], 20)

    def test_an_access_waits_for_the_targets_core_over_tcp_or_to_accumulate(self):
        for system, kind, flags, waits in (("ib-hdr", PUT, 0, False), ("ib-hdr", GET, 0, False),
                                           ("ib-hdr", PUT, 8, True), ("gige", PUT, 0, True)):
            row = self.row("replay", self.trace(*self.access(kind, flags)), "--on", system,
                           "--per-rank")
            self.assertEqual(row["rank_finish_us"][0] > 1000, waits, (system, kind, flags))

    def test_a_probe_waits_for_the_message_and_leaves_it(self):
        receiver = call(message(PROBE, 1)) + call(message(RECEIVE, 1), gap_us=5)
        self.assertEqual(self.finishes(receiver, call(message(SEND, 0), gap_us=30))[0], 30 + 10 + 5)

    def test_ranks_cut_at_different_points_replay(self):
        receiver = call(message(RECEIVE, 1)) + call(message(RECEIVE, 1))
        self.trace(receiver, call(message(SEND, 0), gap_us=5), finished=False)
        self.warned(["inspect", "t"], "2 of 2 ranks never reached MPI_Finalize")
        self.assertEqual(self.row("replay", "t", *MACHINE)["time_us"], 15)

    def test_a_write_that_was_interrupted_is_ignored(self):
        self.write("t/rank-0.wlr", file_of(head(0, 1), encode(call(gap_us=4))) + b"\x28\xb5\x2f")
        self.assertEqual(self.row("replay", "t", *MACHINE)["time_us"], 4)

    def test_the_hosts_give_the_placement(self):
        self.assertEqual(self.row("replay", self.trace(*[[]] * 6), "--on", "ib-edr")["nodes"], 3)

    def test_the_bundled_recording_is_found_from_any_part(self):
        for path in (MELT, MELT / "rank-0.wlr", MELT / "rank-5.wlr"):
            row = self.row("replay", path, "--on", "ib-edr", "--ppn", 1)
            self.assertEqual((row["ranks"], row["skipped"]), (8, 0))


class Scale(WrittenCase):
    def test_many_ranks_need_few_open_files(self):
        ranks = 4096
        self.trace(*[call(message(SEND, (r + 1) % ranks), message(RECEIVE, (r - 1) % ranks))
                     for r in range(ranks)])
        row = self.document(
            "replay", "t", *MACHINE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))["rows"][0]
        self.assertEqual((row["messages"], row["time_us"]), (ranks, 10))

    def peak_kib(self, frames):
        """One wildcard receive stays open throughout, and so does not bound what is held."""
        step = encode(call(message(RECEIVE, -1, request=3), message(SEND, 0), (DONE, 3, 1, 1, 8),
                           gap_us=1))
        last = encode(call(message(SEND, 0, tag=1), (DONE, 2, 1, 2, 8)) + [(END, 0, 0)])
        self.write("t/rank-0.wlr", file_of(head(0, 1), encode(call(message(RECEIVE, -1, -1, 8, 2))),
                                           *[step * 3000] * frames, last))
        done = subprocess.run(["/usr/bin/time", "-f", "%M", WIRELAG, "replay", "t", *MACHINE],
                              cwd=self.folder, capture_output=True, text=True, check=True,
                              env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int(done.stderr.split()[-1])

    def test_a_trace_ten_times_longer_takes_the_same_memory(self):
        self.assertLess(self.peak_kib(1000), self.peak_kib(100) + 4096)


class Damage(WrittenCase):
    def test_each_fault_of_a_file_is_named(self):
        good = file_of(head(1, 2), encode([(END, 0, 0)]))
        for content, *phrases in (
                (good[:-3], f"byte {len(good) - 3}", "truncated"),
                (good[:20], "byte 20", "truncated"),
                (b"x" + good[1:], "byte 0", "not the start"),
                (good[:21] + b"x" + good[22:], "byte 20", "length is damaged"),
                (good[:36] + b"x" + good[37:], "byte 36", "frame that starts here is damaged"),
                (good[:45] + good[45:].replace(b"\0", b"\5", 3), "byte 36", "damaged"),
                (file_of(head(1, 2), version=2), "version is 2"),
                (file_of(head(1, 2, run=8)), "record 1", "different runs"),
                (file_of(head(1, 3)), "record 1", "different runs"),
                (file_of(head(0, 2)), "file of rank 0"),
                (file_of(encode(call())), "record 1", "does not start with its rank")):
            with self.subTest(phrases):
                self.trace([], [])
                self.write("t/rank-1.wlr", content)
                self.refused(["inspect", "t"], "t/rank-1.wlr", *phrases)

    def test_a_rank_too_few_or_too_many_is_named(self):
        self.trace([], [])
        self.write("t/rank-2.wlr", file_of(head(2, 3)))
        self.refused(["inspect", "t"], "t/rank-2.wlr", "different runs")
        for rank in (2, 1):
            (self.folder / f"t/rank-{rank}.wlr").unlink()
        self.refused(["inspect", "t"], "t/rank-1.wlr", "every rank")

    def test_each_fault_of_a_record_is_named(self):
        for record, phrase in (
                ((99,), "no known kind"), ((SEND, 1), "number of fields"),
                (message(SEND, 1), "peer is not in"), (message(SEND, 0, tag=-1), "tag"),
                (message(SEND, 0, size=2**41), "1 TiB"), ((DONE, 4), "never began"),
                (message(SEND, 0, communicator=8), "undefined"),
                ((COMMUNICATOR, 3, WORLD, 0, 0, 2, 2), "not ranks of this job"),
                ((COLLECTIVE, WORLD, 0, 0, 1, 1, 8), "does not fit"),
                ((NEIGHBOURS, WORLD, 0, 0, 3), "do not fit"), ((EPOCH, WORLD, 0, 0, 9), "no known"),
                ((CALL, 0, 0, 5, 0, 0), "no name"), ((CALL, 2**63, 0, 0, 0, 0), "100 days")):
            with self.subTest(phrase):
                self.refused(["inspect", self.trace(call(record))], "rank-0.wlr, record 5", phrase)

    def test_a_changed_byte_is_refused_or_changes_nothing(self):
        shutil.copytree(MELT, self.folder / "t")
        expected = self.run_wirelag("inspect", "t", "--json").stdout
        good = (MELT / "rank-0.wlr").read_bytes()
        draw = random.Random(1)
        for _ in range(40):
            at = draw.randrange(draw.choice((64, len(good))))
            self.write("t/rank-0.wlr",
                       good[:at] + bytes([good[at] ^ draw.randrange(1, 256)]) + good[at + 1:])
            done = subprocess.run([WIRELAG, "inspect", "t", "--json"], cwd=self.folder, text=True,
                                  capture_output=True, timeout=60)
            if (done.returncode, done.stdout) != (0, expected):
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertIn("rank-0.wlr, byte", done.stderr)

    def test_no_field_makes_it_crash(self):
        def program(peer):
            return call(
                (COMMUNICATOR, 3, WORLD, 0, 0, 2, 2),
                (COMMUNICATOR, 4, 0, 1, 1 - peer, 1, 0, peer, 1, 0),
                message(RECEIVE, -1, request=5, communicator=4), message(SEND, 0, communicator=4),
                (DONE, 5, 1, 1, 8), (COLLECTIVE, 3, 6, 0, 11, 0, 8, 8, 8), (DONE, 6),
                (NEIGHBOURS, WORLD, 7, 0, 1, peer + 1, peer + 1, 8), (FREED, 7),
                message(GET, peer, request=8, communicator=3), (DONE, 8), (EPOCH, 3, 0, 0, 0),
                (SKIPPED,), (POLLS, 1, 1, 2, 5000, 9, 0, 0, 10, 100))
        self.assertEqual(self.row("replay", self.trace(program(1), program(0)), "--on", "gige")
                         ["skipped"], 2)
        draw = random.Random(2)
        for _ in range(int(os.environ.get("WIRELAG_FUZZ_ROUNDS", 100))):
            records = [list(record) for record in program(1)]
            for record in draw.sample(records, draw.randint(1, 2)):
                record[draw.randrange(len(record))] = draw.choice(
                    (0, 1, 2, 3, draw.randrange(20), 2**31, 2**32, 2**40, 2**64 - 1))
            self.trace(records, program(0))
            done = subprocess.run([WIRELAG, "replay", "t", "--on", "gige"],
                                  cwd=self.folder, text=True, capture_output=True, timeout=60)
            self.assertIn(done.returncode, (0, 2, 3), f"{records}\n{done.stderr}")
