"""Runs that are too big for the memory that the process may take."""
import json
import resource
import subprocess

from support import WIRELAG, Case

ALLREDUCE = ["bench", "allreduce", "--sizes", 8]
AT_ONCE = ["bench", "alltoall", "--sizes", 8, "--algorithm", "linear"]
LOGGOPS = ["--loggops", "L=2500,o=1500,g=1000,G=6,O=0,S=65535"]


def within(mebibytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))


class Memory(Case):
    def setUp(self):
        super().setUp()
        if subprocess.run([WIRELAG, "--version"], preexec_fn=within(300),
                          capture_output=True).returncode:
            self.skipTest("a sanitizer's shadow does not fit under ulimit -v")

    def test_a_large_run_is_refused_with_its_estimate_and_a_cheaper_model(self):
        done = self.run_wirelag(*ALLREDUCE, "--on", "ib-hdr", "--nodes", 1 << 20, "--model",
                                "packet", status=1, preexec_fn=within(1250))
        self.assertRegex(done.stderr, r"1048576 ranks needs about [\d.]+ GiB of memory, and ulimit "
                                      r"-v leaves [\d.]+ GiB; try --model loggp \(about ")

    def test_the_other_rows_are_kept(self):
        done = self.run_wirelag(*ALLREDUCE, "--on", "ideal-100g", "--nodes", "4,4000000,8",
                                "--json", status=1, preexec_fn=within(500))
        self.assertEqual([row["nodes"] for row in json.loads(done.stdout)["rows"]
                          if row.get("time_us")], [4, 8])
        self.assertIn("4000000 ranks needs about", done.stderr)

    def test_a_run_that_outgrows_the_memory_is_stopped(self):
        for machine in (["--on", "ideal-100g"], ["--on", "ib-hdr", "--model", "loggp"], LOGGOPS):
            done = self.run_wirelag(*AT_ONCE, *machine, "--nodes", "4,4096", "--jobs", 2, "--json",
                                    status=1, preexec_fn=within(500))
            self.assertIn("stopped for lack of memory", done.stderr)
            self.assertEqual(json.loads(done.stdout)["rows"][0]["nodes"], 4)

    def test_runs_that_fit_only_alone_take_turns(self):
        done = self.run_wirelag("bench", "latency", "--sizes", 8, "--on", "ideal-100g", "--nodes",
                                "200000,200002", "--jobs", 2, "--json", preexec_fn=within(700))
        self.assertEqual(len(json.loads(done.stdout)["rows"]), 2)
