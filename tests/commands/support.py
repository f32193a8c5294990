"""What the command tests share. WIRELAG names the program under test."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
WIRELAG = Path(os.environ.get("WIRELAG", ROOT / "out/bin/wirelag")).resolve()

needs_shared = unittest.skipUnless(SHARED.is_dir(), "../shared is absent")


def read_tsv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


class Case(unittest.TestCase):
    """Runs wirelag in a scratch folder of the test's own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def run_wirelag(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "timeout": 300, "cwd": self.folder, **options}
        done = subprocess.run([WIRELAG, *map(str, arguments)], stderr=subprocess.PIPE, text=True,
                              stdin=subprocess.DEVNULL, **options)
        self.assertEqual(done.returncode, status, f"{arguments}\n{done.stderr}")
        return done

    def document(self, *arguments, **options):
        return json.loads(self.run_wirelag(*arguments, "--json", **options).stdout)

    def rows(self, *arguments):
        return self.document(*arguments)["rows"]

    def row(self, *arguments):
        (only,) = self.rows(*arguments)
        return only

    def benchmarks_of_one_job(self):
        """All but open-loop traffic, which has no MPI, and gpcnet, which is several jobs."""
        others = {"uniform", "permutation", "worst-case", "bisection", "gpcnet"}
        return [row["name"] for row in self.rows("list", "benchmarks") if row["name"] not in others]

    def refused(self, arguments, *phrases, status=2):
        """The command fails with nothing on standard output, and its message has each phrase."""
        done = self.run_wirelag(*arguments, status=status)
        self.assertEqual(done.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def survives(self, arguments, file):
        """On damaged input the command succeeds, or fails cleanly and names the file."""
        done = subprocess.run([WIRELAG, *arguments], cwd=self.folder, timeout=60,
                              capture_output=True)
        self.assertIn(done.returncode, (0, 2, 3), done.stderr)
        self.assertTrue(done.returncode == 0 or file in done.stderr, done.stderr)

    def warned(self, arguments, phrase):
        self.assertIn(phrase, "\n".join(self.document(*arguments)["warnings"]))

    def close(self, value, expected, tolerance=1e-6):
        self.assertAlmostEqual(value, expected, delta=abs(expected) * tolerance + 2e-6)

    def trace(self, *ranks, name="trace.txt"):
        """A SimGrid trace in one file, from each rank's actions separated by semicolons."""
        return self.write(name, "".join(f"{rank} {action.strip()}\n"
                                        for rank, actions in enumerate(ranks)
                                        for action in f"init; {actions}; finalize".split(";")
                                        if action.strip()))

    def finishes(self, *arguments):
        """Each rank's finish time in a replay, in microseconds."""
        return self.row("replay", *arguments, "--per-rank")["rank_finish_us"]

    def all_close(self, values, expected, tolerance=1e-6):
        self.assertEqual(len(values), len(expected))
        for value, wanted in zip(values, expected):
            self.close(value, wanted, tolerance)


def settings(**values):
    """--set options, with __ for each dot in a key."""
    return [word for key, value in values.items()
            for word in ("--set", f"{key.replace('__', '.')}={value}")]


# Free hosts on one switch: a message takes 2 us, and 1 us for each 1,000 bytes.
STAR = ["--on", "ideal-100g", *settings(fabric__topology="single-switch",
                                        fabric__link__bandwidth="1GB/s",
                                        fabric__link__latency="1us")]
