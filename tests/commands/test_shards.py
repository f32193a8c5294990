"""Shards, merge, failed runs, and the scripts for Slurm. tests/slurm/ has a real one."""

import csv
import io
import json
import os
import subprocess

from support import STAR, Case

SWEEP = ["bench", "allreduce", *STAR, "--nodes", "2..4", "--sizes", "8,1KiB", "--seed", "1,2"]
NAMES = ["<script>", "=1+1", "it's \"a, b\" $(touch made) `touch made`", "two\n#SBATCH --x\nlines"]
# Both ranks send first, so they finish only if the message is eager.
HEAD_ON = ("send 1 0 1000; recv 1 0 1000", "send 0 0 1000; recv 0 0 1000")


class Shards(Case):
    def split(self, command, count, stem="part"):
        folders = [f"{stem}{i}" for i in range(1, count + 1)]
        return folders, [self.rows(*command, "--shard", f"{i}/{count}", "-o", folder)
                         for i, folder in enumerate(folders, 1)]

    def contents(self, name):
        return {path.name: path.read_bytes() for path in (self.folder / name).glob("[!.]*.*")}

    def test_one_run_is_singular(self):
        command = ["bench", "latency", *STAR, "--sizes", 8]
        self.run_wirelag(*command, "--shard", "1/1", "-o", "part")
        done = self.run_wirelag(*command, "--shard", "1/1", "-o", "part")
        self.assertIn("1 of 1 run was saved", done.stderr)
        self.assertIn("the study's 1 run.", done.stdout)
        self.assertIn("1 run in 1 task are",
                      self.run_wirelag(*command, "--slurm", "--dry-run", "-o", "array").stdout)

    def test_every_run_is_in_one_shard_and_the_shards_are_even(self):
        whole = self.rows(*SWEEP)
        for count in (1, 5, 13):
            folders, parts = self.split(SWEEP, count)
            self.assertCountEqual(sum(parts, []), whole)
            self.assertLessEqual(max(map(len, parts)) - min(map(len, parts)), 1)
            self.assertEqual(self.rows("merge", *reversed(folders)), whole)

    def test_a_merged_story_has_the_same_files_from_any_folder(self):
        self.write("mine.cfg", 'base = "ib-hdr";')
        self.write("s.cfg", """bench = "latency"; sizes = [8, 64]; load = ["idle", "noise"];
            iterations = 5; ratio = "time_us"; text = "Words.";
            cases = ({ label = "old"; on = "gige"; }, { label = "new"; on = "mine.cfg"; });""")
        self.run_wirelag("run", "s.cfg", "-o", "whole")
        folders, _ = self.split(["run", "s.cfg"], 3)
        self.run_wirelag("merge", *(f"../{name}" for name in folders), "-o", "../merged",
                         cwd=self.folder / "whole")
        whole, merged = self.contents("whole"), self.contents("merged")
        self.assertLessEqual({"results.json", "results.csv", "report.html"}, set(whole))
        self.assertEqual({name for name, _ in whole.items() ^ merged.items()}, set())

    def test_a_decision_has_its_first_round_sharded(self):
        command = ["bench", "halo", "--on", "gige,ib-hdr", "--nodes", 4, "--cost", "--sensitivity"]
        folders, _ = self.split(command, 2)
        self.assertEqual(self.document("merge", *folders), self.document(*command))

    def test_merge_names_what_is_missing(self):
        folders, _ = self.split(SWEEP, 8)
        self.refused(["merge", *folders[:2], *folders[3:7], "-o", "out"], "shards 3/8, 8/8")
        self.refused(["merge", "part1", "part1", "absent"], "shards 2/8 to 8/8", "both shard 1/8")
        self.refused(["merge", *folders, "absent"], "absent holds no shard")
        saved = self.folder / "part4/.runs"
        saved.write_bytes(saved.read_bytes()[:-1])
        self.refused(["merge", *folders, "-o", "out"], "unfinished: shard 4/8", "1 of the 12")
        self.assertFalse((self.folder / "out").exists())

    def test_merge_follows_inputs_that_moved_and_says_what_a_copy_lost(self):
        self.write("mine.cfg", 'base = "ib-hdr";')
        command = ["bench", "latency", "--on", "gige,mine.cfg", "--sizes", 8]
        whole, moved = self.rows(*command), self.folder / "moved"
        folders, _ = self.split(command, 2)
        moved.mkdir()
        (self.folder / "mine.cfg").rename(moved / "mine.cfg")
        self.refused(["merge", *folders], "mine.cfg: cannot open", "run it where they are")
        self.assertEqual(self.document("merge", "../part1", "../part2", cwd=moved)["rows"], whole)
        (moved / "mine.cfg").rename(self.folder / "mine.cfg")
        (self.folder / "part2/.runs").unlink()
        self.refused(["merge", *folders], "part2 lacks the hidden file .runs")

    def test_a_shard_does_not_warn_of_a_ratio_that_needs_another(self):
        self.write("s.cfg", """bench = "latency"; sizes = 8; ratio = "time_us"; columns = ["ratio"];
            cases = ({ label = "old"; on = "gige"; }, { label = "new"; on = "ib-hdr"; });""")
        for shard in ("1/2", "2/2"):
            self.assertEqual(self.document("run", "s.cfg", "--shard", shard)["warnings"], [])

    def test_merge_refuses_another_study(self):
        self.write("mine.cfg", 'base = "ib-hdr";')
        command = ["bench", "latency", "--on", "mine.cfg", "--sizes", "8,16"]
        self.split(command, 2)
        self.split([*command, "--seed", 2], 2, "other")
        self.split(command, 3, "third")
        self.refused(["merge", "part1", "other2"], "other2 is a shard of another study")
        self.refused(["merge", "part1", "third2"], "one of 3 shards")
        self.refused([*command, "--shard", "2/2", "-o", "part1"], "holds shard 1/2")
        self.write("mine.cfg", 'base = "ib-edr";')
        self.refused(["merge", "part1", "part2"], "has changed")
        self.rows(*command, "--shard", "2/2", "-o", "part2")
        self.refused(["merge", "part1", "part2"], "another study")

    def test_a_damaged_description_is_refused(self):
        self.split(SWEEP, 1)
        sound = json.loads((self.folder / "part1/shard.json").read_text())
        for change in ({"shard": 2}, {"shards": 10**9}, {"command": []}, {"command": [1]},
                       {"command": ["record"]}, {"command": [*sound["command"], "--slurm"]},
                       {"study": None}):
            self.write("part1/shard.json", json.dumps({**sound, **change}))
            self.refused(["merge", "part1"], "shard.json: is damaged")
        self.write("part1/shard.json", json.dumps({"format": 2}))
        self.refused(["merge", "part1"], "a newer wirelag")

    def test_flags_that_make_no_sense_are_refused(self):
        for flags, phrase in (("--shard 0/2", "I from 1"), ("--shard 3/2", "I from 1"),
                              ("--shard 2", "I/N"), ("--shard 1/2 --slurm", "does not go with"),
                              ("--shard 1/2 --timeline t.json", "does not go with"),
                              ("--tasks 2", "is for --slurm"), ("--slurm --tasks 0", "--tasks"),
                              ("--slurm --sbatch short", "sbatch's options"),
                              ("--slurm --sbatch=--array=1-2", "--tasks N")):
            self.refused([*SWEEP, *flags.split()], phrase)
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_failed_run_has_its_row_and_stops_no_other(self):
        command = ["replay", self.trace(*HEAD_ON), "--loggops", "L=1000,o=0,g=0,G=0",
                   "--vary", "loggops.S=2000,10,3000"]
        done = self.run_wirelag(*command, "-o", "whole", status=3)
        self.assertIn("1 run failed", done.stderr)
        self.assertRegex(done.stdout, "Runs that failed[^$]*10 +deadlock")
        rows = json.loads(self.contents("whole")["results.json"])["rows"]
        self.assertEqual([(row["loggops.S"], row["time_us"], row["ranks"]) for row in rows],
                         [(2000, 1, 2), (10, None, 2), (3000, 1, 2)])
        self.assertEqual(["deadlock" in row.get("failed", "") for row in rows],
                         [False, True, False])
        self.assertTrue(b"deadlock" in self.contents("whole")["report.html"])
        for shard, status in ((1, 0), (2, 3), (3, 0)):
            self.run_wirelag(*command, "--shard", f"{shard}/3", "-o", shard, status=status)
        self.run_wirelag("merge", 1, 2, 3, "-o", "merged", status=3)
        self.assertTrue(self.contents("merged") == self.contents("whole"))

    def test_no_case_takes_the_place_of_a_failed_one_in_a_ratio(self):
        self.write("s.cfg", f"""replay = "{self.trace(*HEAD_ON)}"; ratio = "time_us"; cases = (
            {{ label = "stuck"; loggops = "S=10"; }},
            {{ label = "eager"; loggops = "S=2000"; }});""")
        rows = self.document("run", "s.cfg", status=3)["rows"]
        self.assertEqual([(row["case"], row.get("ratio"), "failed" in row) for row in rows],
                         [("eager", None, False), ("stuck", None, True)])

    def test_odd_names_stay_text_in_the_csv(self):
        systems = ", ".join(f'{{ name = {json.dumps(name)}; base = "gige"; }}' for name in NAMES)
        self.write("s.cfg", f'bench = "latency"; sizes = 8; on = ({systems});')
        self.assertEqual([row["system"] for row in self.rows("run", "s.cfg")], NAMES)
        table = csv.DictReader(io.StringIO(self.run_wirelag("run", "s.cfg", "--csv").stdout))
        self.assertEqual([row["system"] for row in table], [NAMES[0], "'=1+1", *NAMES[2:]])

    def test_the_slurm_scripts_keep_odd_names_as_text(self):
        names = [self.write(name.replace(",", "") + ".cfg", 'base = "gige";') for name in NAMES]
        command = ["bench", "latency", "--sizes", 8, "--on", ",".join(names)]
        out = NAMES[2] + NAMES[3]
        plan = self.row(*command, "--slurm", "--dry-run", "--tasks", 2, "-o", out)
        self.assertEqual((plan["runs"], plan["tasks"], plan["array_job"]), (4, 2, None))
        scripts = self.folder / out / "slurm"
        for script, task in (("array.sh", "1"), ("array.sh", "2"), ("merge.sh", "")):
            subprocess.run(["sh", script], cwd=scripts, check=True, capture_output=True,
                           env={**os.environ, "SLURM_ARRAY_TASK_ID": task})
        self.assertEqual(json.loads(self.contents(out)["results.json"]), self.document(*command))
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_without_slurm_the_scripts_are_left(self):
        done = self.run_wirelag(*SWEEP, "--slurm", "-o", "out", env={"PATH": "/absent"}, status=1)
        self.assertIn("cannot run sbatch", done.stderr)
        self.assertEqual(set(self.contents("out/slurm")), {"array.sh", "merge.sh"})
