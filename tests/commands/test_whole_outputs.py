"""An output is replaced whole or not at all. A limit on a file's size stands in for a full disk."""

import os
import resource
import signal
import subprocess
import time

import machines
from fixtures import MEASUREMENTS
from support import ROOT, STAR, WIRELAG, Case

MELT = ROOT / "scenarios/traces/lammps-melt.wlt"


class WholeOutputs(Case):
    def contents(self):
        """Saved runs are appended to as they end, and have tests of their own."""
        return {path: path.is_file() and path.read_bytes()
                for path in (self.folder / "out").rglob("*") if path.name != ".runs"}

    def leaves_the_old(self, old, new, room):
        (self.folder / "out").mkdir(exist_ok=True)
        self.run_wirelag(*old)
        before = self.contents()
        self.assertTrue(before)
        done = self.run_wirelag(*new, status=1, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (room, room)))
        self.assertIn("cannot write", done.stderr)
        self.assertEqual(self.contents(), before)

    def test_a_folder_whose_tables_fit_and_whose_plots_do_not(self):
        bench = ["bench", "latency", "-o", "out", "--sizes", "8,16", "--on"]
        self.leaves_the_old([*bench, "gige"], [*bench, "ib-hdr"], 12000)

    def test_tuned_rules_and_their_plots(self):
        tune = ["tune", "barrier", "-o", "out/rules", "--on", "ib-edr", "--nodes"]
        self.leaves_the_old([*tune, 2], [*tune, 4], 6000)

    def test_single_files(self):
        small = self.trace("compute 1")
        ports = self.write("ibstat.txt", machines.ibstat(machines.HDR))
        times = self.write("times.csv", MEASUREMENTS["csv"])
        for command in (["import", ports, "-o"],
                        ["calibrate", times, "--on", "ideal-100g", "-o"],
                        ["bench", "latency", *STAR, "--dry-run", "--save-scenario"],
                        ["replay", small, *STAR, "--timeline"],
                        ["convert", MELT, "--to", "goal", "-o"]):
            with self.subTest(command[0]):
                self.leaves_the_old(["bench", "barrier", *STAR, "--save-scenario", "out/a.cfg"],
                                    [*command, "out/a.cfg"], 40)

    def test_a_converted_trace_of_many_files(self):
        to = ["--to", "simgrid", "-o", "out/t.txt"]
        self.leaves_the_old(["convert", self.trace("compute 1"), *to], ["convert", MELT, *to], 2000)

    def test_a_signal_in_the_middle_of_a_write(self):
        trace = self.trace("compute 1; " * 200000, "compute 1; " * 200000)
        self.write("out/t", "old")
        for kind, number in (("goal", signal.SIGKILL), ("simgrid", signal.SIGTERM)):
            with subprocess.Popen([WIRELAG, "convert", trace, "--to", kind, "-o", "out/t"],
                                  cwd=self.folder, stdout=subprocess.DEVNULL) as process:
                self.stop_while_writing(process.pid)
                process.send_signal(number)
                process.send_signal(signal.SIGCONT)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(self.contents(), {self.folder / "out/t": b"old"})

    def stop_while_writing(self, pid):
        """Lets the process go on in short steps, until it has begun a file in out/."""
        while True:
            os.kill(pid, signal.SIGSTOP)
            self.assertTrue(os.WIFSTOPPED(os.waitpid(pid, os.WUNTRACED)[1]))
            for name in os.listdir(f"/proc/{pid}/fd"):
                link = f"/proc/{pid}/fd/{name}"
                if os.readlink(link).startswith(f"{self.folder.resolve()}/out/") \
                        and os.stat(link).st_size > 1000:
                    return
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.0005)

    def test_a_timeline_replaces_no_input(self):
        trace, system = self.trace("compute 1"), self.write("a.cfg", 'base = "gige";')
        scenario = self.write("s.cfg", f'kind = "scenario"; replay = "{trace}"; on = "{system}";')
        for command, lost in ((["replay", trace, "--on", system], trace),
                              (["replay", trace, "--on", "gige,a.cfg"], system),
                              (["run", scenario], scenario)):
            before = (self.folder / lost).read_bytes()
            self.refused([*command, "--timeline", lost], "would be lost")
            self.assertEqual((self.folder / lost).read_bytes(), before)

    def test_a_link_to_nothing_is_followed_and_a_loop_is_refused(self):
        convert = ["convert", self.trace("compute 1"), "--to", "goal", "-o"]
        (self.folder / "in").mkdir()
        (self.folder / "in/link").symlink_to("../real")
        self.run_wirelag(*convert, "in/link")
        self.assertIn("num_ranks 1", (self.folder / "real").read_text())
        (self.folder / "loop").symlink_to("loop")
        self.refused([*convert, "loop"], "symbolic links", status=1)

    def test_a_link_is_followed_and_permissions_are_kept(self):
        self.write("real", "old")
        (self.folder / "real").chmod(0o600)
        (self.folder / "link").symlink_to("real")
        self.run_wirelag("convert", self.trace("compute 1"), "--to", "goal", "-o", "link")
        self.assertIn("num_ranks 1", (self.folder / "real").read_text())
        self.assertEqual((self.folder / "real").stat().st_mode & 0o777, 0o600)
