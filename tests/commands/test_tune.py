"""tune, and what it writes: fed back to wirelag, and given to the real Open MPI."""

import csv
import re
import subprocess
import xml.etree.ElementTree
from collections import Counter

from support import Case
from test_record import ENVIRONMENT, build

DYNAMIC = "OMPI_MCA_coll_tuned_use_dynamic_rules"
FILE = "OMPI_MCA_coll_tuned_dynamic_rules_filename"
WITH_RULES = ("--env", f"{DYNAMIC}=1", "--env", f"{FILE}=rules")
JOBS = ("--on", "ib-edr", "--nodes", "3,8", "--ppn", 2, "--sizes", "64,16KiB,512KiB")


def times(rows, key="time_us"):
    return [row[key] for row in rows]


class Tune(Case):
    def test_a_rules_file_fed_back_gives_the_winners_times(self):
        for library, name in (("openmpi-4.1", "bcast"), ("openmpi-4.1", "alltoall"),
                              ("openmpi-4.1", "reduce_scatter"), ("openmpi-1.5", "scatter"),
                              ("openmpi-1.5", "reduce")):
            with self.subTest(library=library, name=name):
                job = (name, *JOBS, "--mpi", library)
                tuned = self.rows("tune", *job, "-o", "rules")
                self.all_close(times(self.rows("bench", *job, *WITH_RULES)), times(tuned))
                self.all_close(times(self.rows("bench", *job)), times(tuned, "default_time_us"))
                if library == "openmpi-4.1":
                    self.assertGreater(max(times(tuned, "gain")), 1.03)

    def test_intels_lines_fed_back_give_the_winners_times(self):
        for name in ("allreduce", "bcast", "reduce_scatter"):
            job = (name, *JOBS, "--mpi", "intel-2021")
            tuned = self.rows("tune", *job, "-o", "adjust.sh")
            self.assertGreater(max(times(tuned, "gain")), 1.03)
            self.all_close(times(self.rows("bench", *job, "--env-file", "adjust.sh")), times(tuned))
            value = subprocess.check_output(
                ["sh", "-c", f". ./adjust.sh; printenv I_MPI_ADJUST_{name.upper()}"],
                cwd=self.folder, text=True)
            for entry in value.strip().split(";"):
                self.assertRegex(entry, r"^\d+:\d+-\d+@\d+-\d+$")

    def test_reproducible_sums_never_fall_back_on_recursive_doubling(self):
        row = self.row("tune", "allreduce", "--on", "ib-edr", "--mpi", "intel-2021", "--nodes", 4,
                       "--sizes", 8, "--env", "I_MPI_CBWR=2")
        self.assertNotIn("recursive-doubling", row["algorithm"])

    def test_no_algorithm_that_can_be_forced_beats_the_winner(self):
        tuned = self.rows("tune", "allreduce", *JOBS, "--suite", "imb")
        forced = self.rows("bench", "allreduce", *JOBS, "--suite", "imb", "--env", f"{DYNAMIC}=1",
                           "--vary", "env.OMPI_MCA_coll_tuned_allreduce_algorithm=1,2,3,4,5,6")
        for row in tuned:
            best = min(other["time_max_us"] for other in forced
                       if (other["ranks"], other["bytes"]) == (row["ranks"], row["bytes"]))
            self.assertLessEqual(row["time_max_us"], best * (1 if row["winner_number"] else 1.03))
            self.close(row["gain"], row["default_time_max_us"] / row["time_max_us"])

    def test_near_ties_and_slower_roots_keep_the_default(self):
        rows = self.rows("tune", "reduce", "gather", *JOBS)
        self.assertEqual({bool(row["winner_number"]) for row in rows}, {False, True})
        for row in rows:
            self.assertTrue(row["gain"] > 1.03 if row["winner_number"] else row["gain"] == 1)
            self.assertLessEqual(row["time_max_us"], 1.03 * row["default_time_max_us"])

    def test_what_was_not_tried_keeps_the_default(self):
        self.assertTrue(self.row("tune", "bcast", "--on", "gige", "--nodes", 8, "--sizes", "1MiB",
                                 "-o", "rules")["winner_number"])
        for row in self.rows("bench", "bcast", "--on", "gige", "--nodes", "7,8,9", "--sizes",
                             "512KiB,1MiB,1500KiB,2MiB", *WITH_RULES):
            self.assertEqual(FILE in row["rule"],
                             row["ranks"] == 8 and 1 << 19 < row["bytes"] < 1 << 21)

    def test_it_writes_plots_and_says_how_to_switch_the_file_on(self):
        job = ("tune", "bcast", "barrier", "--on", "gige", "--nodes", "4,6", "-o", "new/a b")
        text = self.run_wirelag(*job).stdout
        self.assertIn(f"export {DYNAMIC}=1", text)
        self.write("job.sh", "\n".join(re.findall("export .*", text)))
        written = (self.folder / "new/a b").read_text()
        rows = list(csv.DictReader(self.run_wirelag(*job, "--csv", "-j", 1).stdout.splitlines()))
        self.assertEqual((self.folder / "new/a b").read_text(), written)
        self.close(self.row("bench", "barrier", "--on", "gige", "--nodes", 6, "--env-file",
                            "job.sh")["time_us"], float(rows[-1]["time_us"]))
        for plot in ("winners", "gain"):
            xml.etree.ElementTree.parse(self.folder / f"new/a b.{plot}.svg")
            self.assertEqual((self.folder / f"new/a b.{plot}.png").read_bytes()[1:4], b"PNG")

    def test_a_refusal_gives_the_cure_and_leaves_the_old_file(self):
        self.write("rules", "old")
        for options, phrase in (
                (["bcast", "--mpi", "mpich-4"], "--algorithm all"),
                (["gatherv"], "no setting that chooses"),
                (["latency"], "unknown collective"),
                ([""], "unknown collective"),
                (["bcast,bcast"], "twice"),
                (["bcast", "--on", "ib-hdr"], "tune each apart"),
                (["bcast", "--nodes", "2,4", "--ppn", "1,2"], "cannot tell apart"),
                (["bcast", "--nodes", 1], "rank"),
                (["bcast", "--set", "mpi.segment=1KiB"], "which tune is to choose"),
                (["bcast", "--env-file", "rules"], "would be lost"),
                (["bcast", "--env", f"{DYNAMIC}=1", "--env",
                  "OMPI_MCA_coll_tuned_bcast_algorithm=3"], "NAME=unset")):
            self.refused(["tune", *options, "--on", "gige", "-o", "rules"], phrase)
        self.refused(["tune", "bcast", "--on", "gige", "-o", "rules/x"], "cannot write", status=1)
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()],
                         [("rules", "old")])


class RealOpenMpi(Case):
    def real_pairs(self, ranks, name, size, **variables):
        """What Open MPI's monitoring counts for one call."""
        for old in self.folder.glob("counts.*"):
            old.unlink()
        monitoring = {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": "2",
                      "OMPI_MCA_pml_monitoring_enable_output": "3",
                      "OMPI_MCA_pml_monitoring_filename": "counts"}
        subprocess.run(["mpirun.openmpi", "-n", str(ranks), build("mpicc.openmpi", "one_call.c"),
                        name, str(size)], env={**ENVIRONMENT, **monitoring, **variables},
                       cwd=self.folder, check=True, timeout=120, stdin=subprocess.DEVNULL)
        messages, payload = Counter(), Counter()
        for path in self.folder.glob("counts.*"):
            for *pair, sent, count in re.findall(r"^[EI]\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs",
                                                 path.read_text(), re.M):
                messages[tuple(map(int, pair))] += int(count)
                payload[tuple(map(int, pair))] += int(sent)
        return sorted([*pair, messages[pair], payload[pair]] for pair in messages)

    def agreed_pairs(self, ranks, name, size):
        real = self.real_pairs(ranks, name, size, **{DYNAMIC: "1", FILE: "rules"})
        self.assertEqual(real, self.row("bench", name, "--on", "gige", "--nodes", ranks, "--sizes",
                                        size, "--pairs", *WITH_RULES)["pairs"])
        return real

    def test_it_follows_a_rules_file_from_tune(self):
        rows = self.rows("tune", "bcast", "reduce", "--on", "gige", "--nodes", "5,7", "--sizes",
                         "1KiB,1MiB", "--suite", "imb", "-o", "rules")
        for name, ranks in (("bcast", 5), ("reduce", 7)):
            best = max((row for row in rows if (row["benchmark"], row["ranks"]) == (name, ranks)),
                       key=lambda row: row["gain"])
            followed = self.agreed_pairs(ranks, name, best["bytes"])
            self.assertNotEqual(followed, self.real_pairs(ranks, name, best["bytes"]))
            forced = self.row("bench", name, "--on", "gige", "--nodes", ranks, "--sizes",
                              best["bytes"], "--pairs", "--set",
                              f"mpi.overrides.{name}={best['winner']}")
            self.assertEqual(followed, forced["pairs"])

    def test_it_counts_a_rules_files_sizes_as_we_do(self):
        # For 5 ranks, each collective changes algorithm between its two sizes, but for scan.
        self.write("rules", "4\n" + "".join(
            f"{number} 1 64 2  0 {low} 0 0  2000 {high} 0 0\n"
            for number, low, high in ((3, 3, 2), (15, 2, 1), (12, 1, 3), (14, 2, 1))))
        for name, below, above in (("alltoall", 396, 400), ("scatter", 396, 400),
                                   ("reduce_scatter", 1980, 2000), ("scan", 4, 4000)):
            shapes = [[pair[:3] for pair in self.agreed_pairs(5, name, size)]
                      for size in (below, above)]
            self.assertEqual(shapes[0] == shapes[1], name == "scan")
