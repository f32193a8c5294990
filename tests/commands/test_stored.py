"""What each release stored, kept in tests/stored/RELEASE, still opens whole. Never write those
files again: when a format's version rises, add a folder. No prediction is checked.

Each was written by its own command, and the scenario, results and shards by STUDY. The recording
is of tests/programs/messages.c on two ranks. shard.json's directory was made anonymous."""

import csv
import json
import shutil

from support import ROOT, Case

STUDY = ["bench", "latency", "--on", "gige,ib-hdr", "--sizes", "8,4KiB"]
RUNS = [("gige", 8), ("gige", 4096), ("ib-hdr", 8), ("ib-hdr", 4096)]


def runs(rows):
    return [(row["system"], int(row["bytes"])) for row in rows]


class Release01(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/stored/0.1", self.folder, dirs_exist_ok=True)

    def stored(self, name):
        return json.loads((self.folder / name).read_text())

    def change(self, name, old, new):
        content = (self.folder / name).read_bytes()
        self.assertIn(old, content)
        self.write(name, content.replace(old, new, 1))

    def test_systems_parts_and_loads(self):
        for options in (["--on", "system.cfg"], ["--on", "imported.cfg"],
                        ["--on", "calibrated.cfg"],
                        ["--on", "10gbe", "--set", "node.nic=./part.cfg"],
                        ["--on", "ib-hdr", "--load", "load.cfg"]):
            row = self.row("bench", "latency", "--sizes", 8, "--iterations", 10, *options)
            self.assertGreater(row["time_us"], 0)
        row = self.row("show", "imported.cfg")
        self.assertEqual([row[key] for key in ("nodes", "sockets", "nics", "accelerators")],
                         [3, 2, 2, 4])

    def test_scenarios_and_lessons(self):
        self.assertEqual(runs(self.rows("run", "scenario.cfg")), RUNS)
        self.assertEqual(len(self.document("learn", "lesson.cfg")["lesson"]["choices"]), 4)

    def test_a_recording(self):
        row = self.row("replay", "recording.wlt", "--on", "ib-hdr")
        self.assertEqual([row[key] for key in ("ranks", "messages", "bytes_sent", "skipped")],
                         [2, 2 * 20, 2 * (2**20 - 1), 0])

    def test_measurements(self):
        with open(self.folder / "measured.csv") as file:
            latencies = {row[3] for row in csv.reader(file) if row[0] == "latency"}
        document = self.document("validate", "measured.csv", "--list")
        self.assertEqual(document["warnings"], [])
        self.assertEqual({str(row["bytes"]) for row in document["rows"]
                          if row["benchmark"] == "latency"}, latencies)
        self.assertEqual([(row["bytes"], row["repeats"]) for row in
                          self.rows("validate", "results/results.csv", "--list")],
                         [(8, 2), (4096, 2)])

    def test_results_keep_every_field_and_column(self):
        old, new = self.stored("results/results.json"), self.document(*STUDY)
        self.assertEqual((new["format"], runs(new["rows"])), (old["format"], runs(old["rows"])))
        for was, now in zip([old, *old["rows"]], [new, *new["rows"]]):
            self.assertLessEqual(set(was), set(now))
        with open(self.folder / "results/results.csv") as file:
            headings = next(csv.reader(file))
        self.assertLessEqual(set(headings), set(next(csv.reader(
            self.run_wirelag(*STUDY, "--csv").stdout.splitlines()))))

    def test_saved_runs_are_made_again_and_that_is_said(self):
        done = self.run_wirelag(*STUDY, "--shard", "1/2", "-o", "shard1", "--json")
        self.assertIn("another build", done.stderr)
        self.assertEqual(json.loads(done.stdout)["rows"], self.rows(*STUDY, "--shard", "1/2"))
        self.refused(["merge", "shard1", "shard2"], "another build")

    def test_shards_merge_to_the_rows_that_they_stored(self):
        rows = [row for shard in "12" for row in self.stored(f"shard{shard}/results.json")["rows"]]
        self.assertEqual(sorted(runs(rows)), RUNS)
        self.warned(["merge", "shard2", "shard1", "-o", "all"], "another build")
        self.assertEqual(self.stored("all/results.json")["rows"], rows)
        self.change("shard2/results.json", b'"study": "', b'"study": "0')
        self.refused(["merge", "shard1", "shard2"], "2/2 is unfinished")

    def test_a_newer_version_of_each_is_refused(self):
        settings = (b"format = 1", b"format = 2")
        in_json = (b'"format": 1', b'"format": 2')
        for name, change, command, phrase in (
                *((name, settings, ["check", name], "upgrade") for name in (
                    "system.cfg", "part.cfg", "load.cfg", "scenario.cfg", "lesson.cfg")),
                ("recording.wlt/rank-1.wlr", (b"wirelag\0\1", b"wirelag\0\2"),
                 ["inspect", "recording.wlt"], "version is 2"),
                ("measured.csv", (b"format 1", b"format 2"), ["validate", "measured.csv", "--list"],
                 "newer"),
                ("shard1/.runs", (b"format 1", b"format 2"), [*STUDY, "-o", "shard1"], "newer"),
                ("shard2/results.json", in_json, ["merge", "shard1", "shard2"], "newer"),
                ("shard1/shard.json", in_json, ["merge", "shard1", "shard2"], "newer")):
            self.change(name, *change)
            self.refused(command, name, phrase)
