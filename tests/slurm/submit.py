#!/usr/bin/env python3
"""Submit studies to a real Slurm, which is started for the purpose, and check what comes back.

Usage: submit.py WIRELAG
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from cluster import ask, cluster, wait_until

ODD = "<script> =1+1 it's \"a\" $(touch made) 5%a\n#SBATCH --hold"
STUDY = ["bench", "allreduce", "--on", f"{ODD}.cfg,ib-hdr", "--nodes", "2..4", "--sizes", "8,1KiB"]
ANSWER = ("results.json", "results.csv", "report.html")


class Submissions(unittest.TestCase):
    wirelag: Path
    env: dict[str, str]

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / f"{ODD}.cfg").write_text('base = "gige";')

    def command(self, *words: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([self.wirelag, *words], cwd=self.folder, env=self.env,
                              capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def submit(self, *words: str) -> tuple[int, int]:
        (row,) = json.loads(self.command(*words, "--slurm", "--json").stdout)["rows"]
        return row["array_job"], row["merge_job"]

    def wait(self) -> None:
        wait_until(lambda: not ask(self.env, "squeue", "--noheader"), "the jobs")

    def same_answer(self, first: str, second: str) -> None:
        for name in ANSWER:
            self.assertTrue((self.folder / first / name).read_bytes() ==
                            (self.folder / second / name).read_bytes(), name)

    def test_an_array_and_its_merge_give_the_unsharded_answer(self) -> None:
        self.command(*STUDY, "--save-scenario", "s.cfg", "--dry-run")
        self.command("run", "s.cfg", "-o", "whole")
        array, merge = self.submit("run", "s.cfg", "--tasks", "3", "--jobs", "2", "-o", ODD,
                                   "--sbatch", "-p other --comment 'a b'")
        task = ask(self.env, "scontrol", "show", "job", f"{array}_3")
        for fact in ("Partition=other", "Comment=a b", "CPUs/Task=2"):
            self.assertIn(fact, task)
        self.wait()
        self.assertIn("JobState=COMPLETED", ask(self.env, "scontrol", "show", "job", str(merge)))
        self.same_answer("whole", ODD)
        self.assertEqual(len(list((self.folder / ODD).glob("slurm/*.log"))), 4)
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_a_lost_task_is_named_and_the_same_command_makes_only_its_runs(self) -> None:
        words = [*STUDY, "--tasks", "2", "-o", "out"]
        array, merge = self.submit(*words, "--sbatch=--hold")
        self.assertIn(f"Dependency=afterany:{array}",
                      ask(self.env, "scontrol", "show", "job", str(merge)))
        ask(self.env, "scancel", f"{array}_2")
        ask(self.env, "scontrol", "release", f"{array}_1,{merge}")
        self.wait()
        logs = self.folder / "out/slurm"
        self.assertIn("missing: shard 2/2", (logs / "merge.log").read_text())
        self.submit(*words)
        self.wait()
        self.assertIn("6 of 6 runs were saved before", (logs / "shard-1.log").read_text())
        self.command(*STUDY, "-o", "whole")
        self.same_answer("whole", "out")

    def test_what_sbatch_refuses_is_told(self) -> None:
        done = self.command(*STUDY, "--slurm", "--sbatch", "-p absent", status=1)
        self.assertIn("invalid partition", done.stderr)
        self.assertIn("sbatch did not take", done.stderr)


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        sys.exit(__doc__)
    Submissions.wirelag = Path(arguments[0]).resolve()
    with cluster() as env:
        Submissions.env = env
        tests = unittest.defaultTestLoader.loadTestsFromTestCase(Submissions)
        return 0 if unittest.TextTestRunner().run(tests).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
