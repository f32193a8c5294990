"""Saved runs: none is lost, and none is stale."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

from support import ROOT, STAR, WIRELAG, Case

LAMMPS = ROOT / "scenarios/traces/lammps-melt.wlt"
RING = ("send 1 0 100000; recv 1 0 8; allreduce 64 0",
        "recv 0 0 100000; send 0 0 8; allreduce 64 0")

# One command for each kind of result. A field that is not saved shows as a difference, or a crash.
KINDS = [
    "bench latency --on ib-hdr,gige --sizes 8,1MiB --load idle,noise --iterations 20",
    "bench allreduce --on ib-hdr --nodes 4 --ppn 2 --sizes 64 --per-rank --pairs",
    "bench allreduce --on dgx-a100 --ppn 2 --sizes 1MiB --suite nccl --memory device",
    "bench bandwidth --on ib-hdr --sizes 64 --suite imb",
    "bench bandwidth --on ib-hdr --sizes 64 --suite verbs",
    "bench overlap --on ib-hdr --sizes 1MiB",
    "bench remote-read --on gige --sizes 8 --iterations 20",
    "bench halo --on ib-hdr --nodes 8 --iterations 2",
    "bench incast --on roce-100 --nodes 4 --sizes 64KiB --iterations 2 --model flow,loggp,packet",
    "bench alltoall --on ib-hdr --nodes 4 --sizes 4KiB --model flow,packet --fabric",
    "bench halo --on gige,ib-hdr --nodes 4 --iterations 2 --cost --sensitivity",
    "bench uniform --on ib-hdr --nodes 4 --model flow,packet",
    "bench gpcnet --on ib-hdr --nodes 10 --iterations 2",
    "bench bcast --loggops L=2500 --nodes 4 --sizes 8",
    "explain latency --on ib-hdr",
    "replay ring.txt --on ib-hdr --load idle,cpu --per-rank --pairs",
    "replay ring.txt ring.txt --on ib-hdr --model flow,packet",
    "replay ring.goal --loggops L=2500",
    f"replay {LAMMPS} --on ib-hdr --window 0%:2%",
    "tune barrier --on ib-hdr --nodes 4",
]
GOAL = "num_ranks 2\nrank 0 {\na: send 80b to 1 tag 0\n}\nrank 1 {\na: recv 80b from 0 tag 0\n}\n"


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))


def heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Saved(Case):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.env = {**os.environ, "XDG_CACHE_HOME": str(self.cache)}

    def again(self, *arguments, **options):
        """The answer, and how many runs were taken from those saved."""
        done = self.run_wirelag(*arguments, "--json", env=self.env, **options)
        notes = [line for line in done.stderr.splitlines() if " saved before" in line]
        return done.stdout, int(notes[0].split()[1]) if notes else 0

    def keep(self, *arguments):
        """A shard keeps its runs, however quick they were."""
        return self.again(*arguments, "--shard", "1/1", "-o", "kept")

    def test_every_kind_of_result_comes_back_whole(self):
        self.trace(*RING, name="ring.txt")
        self.write("ring.goal", GOAL)
        for kind in KINDS:
            with self.subTest(kind):
                fresh, _ = self.again(*kind.split())
                self.keep(*kind.split())
                self.assertEqual(self.run_wirelag("merge", "kept", "--json").stdout, fresh)

    def test_a_changed_input_is_made_again(self):
        ring = self.trace(*RING)
        files = {
            "link.cfg": 'kind = "link"; base = "ib-hdr"; latency = "30 ns";',
            "base.cfg": 'base = "ib-hdr"; fabric = { link = "link.cfg"; };',
            "mine.cfg": 'base = "base.cfg"; node = { nic = { send_overhead = "30 ns"; }; };',
            "busy.cfg": 'kind = "load"; interruptions = { file = "stops.txt"; };',
            "stops.txt": "0 30\n1000 10\n",
            "ranks.txt": "a\nb\n",
            "job.sh": "export UCX_RNDV_THRESH=30\nmpirun ./a\n",
            "ring.goal": GOAL,
        }
        for name, text in files.items():
            self.write(name, text)
        options = ["--on", "mine.cfg", "--load", "busy.cfg", "--placement", "ranks.txt",
                   "--env-file", "job.sh"]
        edits = [(ring, name, "30", "90") for name in ("link.cfg", "mine.cfg", "stops.txt")] + [
            (ring, "job.sh", "30", "1000000"), (ring, "ranks.txt", "b", "a"),
            (ring, ring, "100000", "200000"), ("ring.goal", "ring.goal", "80b", "90b")]
        for trace, name, old, new in edits:
            with self.subTest(name):
                command = ["replay", trace, *options]
                before, _ = self.keep(*command)
                self.assertEqual(self.keep(*command), (before, 1))
                path = self.folder / name
                stamp = path.stat()
                path.write_text(path.read_text().replace(old, new))
                os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
                after, saved = self.keep(*command)
                self.assertEqual(saved, 0)
                self.assertNotEqual(after, before)

    def test_a_changed_option_is_made_again_and_a_longer_sweep_keeps_its_runs(self):
        command = ["bench", "halo", "--on", "gige", "--nodes", "4", "--sizes", "8,16"]
        self.keep(*command)
        for option in ("--seed 2", "--iterations 3", "--suite imb", "--ppn 2", "--pairs",
                       "--model loggp", "--progress yield", "--mpi mpich-4", "--placement cyclic",
                       "--set pattern.dimensions=1", "--set bench.warm_up=no",
                       "--vary pattern.compute=1us", "--vary pattern.compute=2us"):
            self.assertEqual(self.keep(*command, *option.split())[1], 0, option)
        self.assertEqual(self.keep(*command, "--fabric")[1], 0)
        self.assertEqual(self.keep(*command, "--fabric", "--sizes", "32", "--on", "ib-hdr")[1], 2)
        self.assertEqual(self.keep(*command, "--fresh")[1], 0)

    def test_another_build_trusts_no_saved_run(self):
        notes = subprocess.run(["readelf", "-n", WIRELAG], capture_output=True, text=True).stdout
        build = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
        other = self.folder / "other"
        shutil.copy(WIRELAG, other)
        command = ["bench", "latency", *STAR, "--sizes", "8", "--shard", "1/1", "-o", "kept"]
        self.again(*command)
        self.assertEqual(self.again(*command, executable=other)[1], 1)
        other.write_bytes(other.read_bytes().replace(build, build[::-1]))
        self.assertEqual(self.again(*command, executable=other)[1], 0)
        self.warned(["merge", "kept"], "another build")

    def test_a_torn_or_damaged_record_costs_one_run(self):
        command = ["bench", "latency", *STAR, "--sizes", "1..8"]
        whole, _ = self.keep(*command)
        path = self.folder / "kept/.runs"
        sound = path.read_bytes()
        middle = len(sound) * 7 // 16
        flipped = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1:]
        for content, saved in ((sound[:-1], 7), (sound[:-300], 7), (flipped, 7), (sound[:9], 0),
                               (b"", 0), (sound + bytes(999), 8)):
            path.write_bytes(content)
            self.assertEqual(self.keep(*command), (whole, saved))
            self.assertEqual(self.keep(*command), (whole, 8))
        path.write_bytes(sound.replace(b"format 1", b"format 2", 1))
        self.refused([*command, "-o", "kept"], "a newer wirelag", "--fresh")

    def test_a_full_disk_stops_the_study_and_loses_nothing_saved(self):
        command = ["bench", "latency", *STAR, "--sizes", "1..40", "--jobs", 1]
        fresh, _ = self.again(*command)
        done = self.run_wirelag(*command, "-o", "out", status=1, preexec_fn=limit_files)
        self.assertIn("cannot save a run", done.stderr)
        self.assertEqual(os.listdir(self.folder / "out"), [".runs"])
        begun = (self.folder / "out/.runs").read_bytes().count(b"wl-run")
        answer, saved = self.again(*command, "-o", "out")
        self.assertEqual(answer, fresh)
        self.assertIn(saved, (begun - 1, begun))
        self.assertGreater(saved, 4)

    def test_a_stopped_command_goes_on_without_a_folder(self):
        """The last run would take hours, so it is shortened once the others are saved."""
        self.write("s.cfg", 'bench = "latency"; on = "gige"; cases = ({ label = "quick"; sizes = '
                   '"9..12"; }, { label = "endless"; sizes = 8; iterations = 1000000000; });')
        for number in (signal.SIGINT, signal.SIGKILL):
            with subprocess.Popen([WIRELAG, "run", "s.cfg", "--jobs", "1"], env=self.env,
                                  cwd=self.folder, stderr=subprocess.PIPE, text=True,
                                  preexec_fn=heed_interrupts) as process:
                deadline = time.monotonic() + 60
                while time.monotonic() < deadline and 4 > sum(
                        path.read_bytes().count(b"wl-run") for path in self.cache.glob("*/*")):
                    time.sleep(0.01)
                process.send_signal(number)
                said = process.communicate()[1]
            self.assertEqual(process.returncode, -number)
            self.assertEqual("the same command goes on" in said, number == signal.SIGINT)
            plan = json.loads(self.again("run", "s.cfg", "--dry-run")[0])
            self.assertEqual((plan["runs"], plan["saved"]), (5, 4))
            endless = (self.folder / "s.cfg").read_text()
            self.write("s.cfg", endless.replace("1000000000", "1"))
            self.assertEqual(self.again("run", "s.cfg")[1], 4)
            self.assertEqual(os.listdir(self.cache), [])
            self.write("s.cfg", endless)

    def test_a_quick_command_leaves_nothing_when_its_reader_goes(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.run_wirelag("bench", "latency", *STAR, "--sizes", "8,16", env=self.env, stdout=writer,
                         status=-signal.SIGPIPE)
        self.assertEqual(os.listdir(self.cache), [])

    def test_a_cache_that_cannot_be_written_stops_nothing(self):
        self.write("cache", "a file")
        self.assertEqual(len(json.loads(self.again("bench", "latency", *STAR, "--sizes", "8,16")[0])
                             ["rows"]), 2)
        self.assertEqual(os.listdir(self.folder), ["cache"])
