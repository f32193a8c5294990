"""Input past each limit of docs/limits.md is refused by name, in little memory."""

import gzip
import re
import subprocess

from support import ROOT, WIRELAG, Case
from test_compressed import ZSTD_START, zstd_block

MIB = 1 << 20
BENCH = ["bench", "allreduce", "--on", "ib-hdr"]
IS_SANITIZED = b"__asan_init" in WIRELAG.read_bytes()


def zstd_run(start, byte, mebibytes):
    """That text, and then one byte over and over, in a few kilobytes."""
    return (ZSTD_START + zstd_block(0, len(start)) + start
            + (zstd_block(1, 1 << 17) + byte) * (8 * mebibytes) + b"\x01\0\0")


class Limits(Case):
    def stops(self, arguments, phrase):
        done = subprocess.run(["/usr/bin/time", "-o", "peak", "-qf", "%M", WIRELAG,
                               *map(str, arguments)], cwd=self.folder, capture_output=True,
                              text=True, timeout=120)
        self.assertEqual((done.returncode, done.stdout), (2, ""), (arguments, done.stderr))
        self.assertIn(phrase, done.stderr)
        if not IS_SANITIZED:
            self.assertLess(int((self.folder / "peak").read_text()) * 1024, 100e6, arguments)

    def sparse(self, name, mebibytes):
        with open(self.folder / name, "wb") as file:
            file.truncate(mebibytes * MIB + 1)
        return name

    def test_ranks(self):
        self.stops([*BENCH, "--nodes", 4194305], "4194304")
        self.stops([*BENCH, "--nodes", 4194304, "--ppn", 2], "4194304")
        self.stops([*BENCH, "--nodes", 4194304, "--ppn", 4096], "4194304")
        self.stops(["inspect", self.write("a.goal", "num_ranks 4194305\n")], "4194304")
        self.stops(["inspect", self.write("a.txt", "0 init\n4194304 init\n")], "a.txt:2")
        self.stops([*BENCH, "--placement", self.write("ranks", "rank 4194304=a\n")], "4194303")
        self.stops(["import", self.write("t.conf", "SwitchName=s Nodes=n[1-999999999]\n")],
                   "t.conf:1")

    def test_a_few_bytes_that_claim_the_most_ranks(self):
        self.stops(["inspect", self.write("a.goal", "num_ranks 4194304\n")], "a.goal")
        self.stops(["inspect", self.write("a.txt", "0 init\n4194303 init\n")], "a.txt")
        self.stops(["inspect", self.write("a.meta", "numprocs=4194304\nfileprefix=a\n")], "a.meta")
        self.stops([*BENCH, "--placement", self.write("ranks", "rank 4194303=a\n")], "rank 0")

    def test_sizes(self):
        self.stops([*BENCH, "--sizes", "1025GiB"], "1 TiB")
        self.stops(["inspect", self.trace(f"send 1 0 {2**40 + 1} 2", "")], "2^40")

    def test_runs(self):
        self.stops([*BENCH, "--nodes", "2..1001", "--seed", "1..201", "--sizes", 8], "200000")
        self.stops([*BENCH, "--vary", "node.cpu.speed=1..2:100001"], "100000")
        self.stops([*BENCH, "--seed", ",".join(["1..100000"] * 9)], "200000")
        self.stops([*BENCH, "--vary", "node.cpu.speed=" + ",".join(["1..2:100000"] * 9)], "200000")
        self.stops([*BENCH, "--shard", "1/100001"], "100000")
        self.stops([*BENCH, "--seed", "1..100001"], "100000")
        self.stops([*BENCH, "--cost", "--nodes", "2..1001", "--seed", "1..201", "--sizes", 8],
                   "200000")

    def test_variables(self):
        for count in (2001, 50000):
            line = "export " + " ".join(f"UCX_A{i}=1" for i in range(count))
            self.stops([*BENCH, "--env-file", self.write("job.sh", line)], "over 2000 variables")

    def test_nesting(self):
        self.stops(["check", self.write("a.cfg", "a = " + "(" * MIB)], "more than 64 deep")
        self.stops(["import", self.write("a.xml", "<topology>" + "<a>" * MIB)], "nested too deeply")
        self.stops(["check", self.write("a.cfg", 'base = "./a.cfg";')], "cycle")
        self.stops(["check", self.write("a.cfg", "".join(f"a{i}=1;" for i in range(1001)))], "1000")
        self.write("empty.cfg", "")
        self.stops(["check", self.write("a.cfg", '@include "empty.cfg"\n' * 257)], "256 includes")

    def test_lines_and_whole_files(self):
        line = self.write("line.zst", zstd_run(b"num_ranks 1\n", b"a", 33))
        self.stops(["inspect", line], "line.zst:2: the line is longer than 32 MiB")
        self.stops(["check", self.sparse("a.cfg", 32)], "larger than 32 MiB")
        self.write("part.cfg", "#" + " " * (12 * MIB))
        self.stops(["check", self.write("b.cfg", '@include "part.cfg"\n' * 3)], "past 32 MiB")
        self.stops(["import", self.sparse("a.xml", 128)], "larger than 128 MiB")
        self.stops(["import", self.write("b.xml", zstd_run(b"<a>", b"\n", 129))], "128 MiB")
        self.stops([*BENCH, "--env-file", self.sparse("job.sh", 1)], "larger than 1 MiB")

    def test_expansion(self):
        blank = self.write("a.zst", zstd_run(b"0 init\n", b"\n", 4096))
        for command in (["inspect", blank], ["validate", blank, "--on", "gige"]):
            self.stops(command, "over 256 MiB and 500 times")
        members = gzip.compress(b"num_ranks 1\n") + gzip.compress(b"\n" * 4 * MIB) * 100
        self.stops(["inspect", self.write("a.gz", members)], "over 256 MiB and 500 times")

    def test_the_manual_gives_every_limit(self):
        header = (ROOT / "sim/base/limits.h").read_text()
        page = (ROOT / "docs/limits.md").read_text()
        limits = re.findall(r"#define (WL_\w+) \(*(?:WlBytes\))?(\d+)(?: << (\d+))?", header)
        self.assertEqual(len(limits), header.count("#define"))
        for name, number, shift in limits:
            unit = {"10": " KiB", "20": " MiB", "40": " TiB"}.get(shift, "")
            figure = f"{int(number) << (0 if unit else int(shift or 0)):,}{unit}"
            self.assertRegex(page, rf"\| {figure}\b[^|]*\| `{name}`")
