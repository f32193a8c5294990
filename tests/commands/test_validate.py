"""validate, diagnose and measure."""

import json
import sys

from support import ROOT, STAR, WIRELAG, Case, settings
from test_record import ENVIRONMENT

sys.path.insert(0, str(ROOT / "tests/validate"))
import planted  # noqa: E402

HEAD = "benchmark,nodes,ppn,bytes,time_us\n"


class Validate(Case):
    def test_the_summary_and_the_plots(self):
        # STAR gives 3, 4 and 10 us.
        self.write("m.csv", HEAD + "latency,2,1,1000,3\nlatency,2,1,2000,5\nlatency,2,1,8000,40\n")
        summary = self.document("validate", "m.csv", *STAR, "-o", "out")["summary"]
        keys = ("points", "median_error", "p90_error", "within_2x")
        self.all_close([summary[key] for key in keys],
                       [3, 0.2, 0.2 + 0.8 * 0.55, 2 / 3], 1e-3)
        for name in ("report.html", "results.csv", "latency.png", "parity.svg"):
            self.assertTrue((self.folder / "out" / name).exists(), name)
        self.assertEqual(len(self.rows("validate", "m.csv", *STAR, "--sizes", "1500:1MiB")), 2)

    def test_only_the_run_that_was_calibrated_on_is_fitted(self):
        first = HEAD + "latency,2,1,8,1.5\nlatency,2,1,4096,3\nlatency,2,1,1048576,95\n"
        self.run_wirelag("calibrate", self.write("a.csv", first), "--on", "ib-edr", "-o", "fit.cfg")
        self.write("renamed.csv", first.replace("\n", "\r\n"))
        self.write("again.csv", first.replace("1.5", "1.6"))
        for name, system, fitted in (("renamed.csv", "fit.cfg", True), ("a.csv", "ib-edr", False),
                                     ("again.csv", "fit.cfg", False)):
            self.assertEqual([row["fitted"] for row in self.rows("validate", name, "--on", system)],
                             [fitted] * 3)

    def test_our_own_csv_keeps_nccl_apart_from_mpi(self):
        self.write("m.csv", self.run_wirelag(
            "bench", "allreduce", "--on", "dgx-a100", "--mpi", "openmpi-4.1,nccl-2", "--memory",
            "device", "--nodes", 2, "--sizes", "1MiB", "--csv").stdout)
        found = self.document("validate", "m.csv", "--on", "dgx-a100")
        self.assertEqual([round(row["error"], 6) for row in found["rows"]], [0, 0])
        self.assertEqual(found["warnings"], [])

    def test_our_own_csv_is_not_taken_for_nccl_tests(self):
        self.write("m.csv", self.run_wirelag(
            "bench", "allreduce", "--on", "dgx-a100", "--mpi", "nccl-2", "--suite", "nccl",
            "--sizes", "1MiB", "--csv").stdout)
        self.assertAlmostEqual(self.row("validate", "m.csv", "--on", "dgx-a100")["error"], 0)

    def test_our_own_csv_keeps_a_forced_algorithm_that_gave_way(self):
        self.write("m.csv", self.run_wirelag(
            "bench", "allreduce", "--on", "ib-edr", "--nodes", 4, "--algorithm", "segmented-ring",
            "--sizes", "4KiB", "--csv").stdout)
        self.assertAlmostEqual(self.row("validate", "m.csv", "--on", "ib-edr")["error"], 0)

    def test_one_machine_is_needed(self):
        self.write("m.csv", HEAD + "latency,2,1,8,1\n")
        self.refused(["validate", "m.csv"], "--on")
        self.refused(["diagnose", "m.csv", "--on", "gige,ib-edr"], "one system")
        self.refused(["validate", "m.csv", "--on", "gige", "--load", "idle,noise"], "one value")
        self.warned(["validate", "m.csv", "--on", "gige", "--algorithm", "ring"], "no effect")

    def test_copies_stream_at_the_rate_of_their_link(self):
        link = settings(node__accelerator__slot="coherent",
                        node__accelerator__host_link__bandwidth="10GB/s")
        for name in ("to-device", "from-device"):
            row = self.row("bench", name, "--on", "gh200", "--nodes", 1, "--sizes", "100MB", *link)
            self.close(row["bandwidth_MBps"], 10000, 0.01)

    def test_a_ring_step_sends_one_or_two_messages_from_each_rank(self):
        for name, messages in (("sendrecv", 1), ("exchange", 2)):
            row = self.row("bench", name, *STAR, "--nodes", 5, "--sizes", "1MB")
            self.close(row["time_us"], 2 + 1000 * messages, 0.005)


class Diagnose(Case):
    def simulate(self, name, *options):
        text = self.run_wirelag("bench", name, "--on", "ib-edr", "--sizes", "8,4KiB,64KiB,1MiB",
                                *options, "--csv")
        return self.write(f"{name}.csv", text.stdout)

    def diagnose(self, *files):
        return self.document("diagnose", *files, "--on", "ib-edr")

    def test_planted_faults_rank_first(self):
        clinic = planted.Clinic(str(WIRELAG), self.folder, planted.FEW_RUNS)
        for cause in ("no-shared-memory", "narrow-slot", "poor-algorithm"):
            self.assertEqual(clinic.trial(planted.CAUSES.index(cause)).found, cause)

    def test_the_setting_reproduces_the_fault(self):
        file = self.simulate("latency", "--env", "UCX_TLS=tcp")
        document = self.document("diagnose", file, "--on", "ib-edr", "-o", "out")
        best = document["rows"][0]
        self.assertEqual((document["verdict"], best["cause"]), ("fault", "tcp-fallback"))
        self.assertIn("mpirun", best["check"])
        self.assertIn("host-staging", [row["cause"] for row in document["untested"]])
        self.assertTrue((self.folder / "out/latency.png").exists())
        for row in self.rows("validate", file, "--on", "ib-edr", *best["setting"].split()):
            self.close(row["error"], 0)

    def test_nothing_is_wrong(self):
        document = self.diagnose(self.simulate("latency"))
        self.assertEqual((document["verdict"], document["rows"][0]["cause"]), ("healthy", "none"))

    def test_one_large_size_cannot_tell_a_slot_from_a_link(self):
        slot = settings(node__nic__slot="pcie3-x8")
        row = self.row("bench", "latency", "--on", "ib-edr", "--sizes", "4MiB", *slot)
        self.write("m.csv", HEAD + f"latency,2,1,4MiB,{row['time_us'] * 0.99}\n")
        document = self.diagnose("m.csv")
        self.assertEqual(document["verdict"], "ambiguous")
        self.assertLessEqual({"narrow-slot", "slow-link"},
                             {row["cause"] for row in document["rows"][:3]})
        self.assertEqual(document["telling"]["test"], "ib_write_bw")

    def test_no_cause_slows_only_the_middle_sizes(self):
        self.write("m.csv", HEAD + "latency,2,1,8,1.05\nlatency,2,1,256,90\nlatency,2,1,4096,150\n"
                   "latency,2,1,65536,8\nlatency,2,1,1048576,87\n")
        self.assertEqual(self.diagnose("m.csv")["verdict"], "unexplained")

    def test_measure_reports_a_shared_core_beside_sound_times(self):
        time = self.row("bench", "latency", "--on", "ib-edr", "--sizes", 8)["time_us"]
        self.write("m.csv", HEAD + f"latency,2,1,8,{time}\nnoise-period,1,1,0,8000\n"
                   "noise-duration,1,1,0,4000\n")
        document = self.diagnose("m.csv")
        self.assertEqual(document["rows"][0]["cause"], "shared-core")
        self.assertIn("50%", document["answer"])


class Measure(Case):
    def test_it_finds_the_eager_limit_that_open_mpi_was_given(self):
        limit = 16384
        document = self.document("measure", "-o", "m.csv", "--seconds", 0.2, "--json", "--",
                                 "mpirun.openmpi", "-n", 2, "--mca", "btl_vader_eager_limit", limit)
        (row,) = document["rows"]
        # The limit includes Open MPI's header.
        self.assertTrue(limit - 128 < row["eager_limit_bytes"] <= limit, row)
        self.assertGreater(document["core"]["copy_MBps"], 0)
        self.assertEqual({row["benchmark"] for row in self.rows("validate", "m.csv", *STAR)},
                         {"latency", "bandwidth", "sendrecv", "allreduce"})

    def document(self, *arguments):
        if arguments[0] != "measure":
            return super().document(*arguments)
        return json.loads(self.run_wirelag(*arguments, env=ENVIRONMENT).stdout)

    def test_a_failed_run_keeps_the_old_file(self):
        self.write("m.csv", "old")
        for command, status, phrase in ((["false"], 1, "false failed"),
                                        (["true"], 2, "did not run the measuring program"),
                                        (["no-such-launcher"], 2, "cannot run"),
                                        (["mpirun.mpich", "-n", 1], 2, "at least 2")):
            done = self.run_wirelag("measure", "-o", "m.csv", "--", *command, status=status,
                                    env=ENVIRONMENT)
            self.assertIn(phrase, done.stderr)
        self.assertEqual((self.folder / "m.csv").read_text(), "old")
        self.refused(["measure", "--", "mpirun"], "-o FILE")
