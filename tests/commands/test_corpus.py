"""Every published OTF2, SimGrid TI and GOAL trace replays, with the counts that others found."""

import shutil

from support import SHARED, Case, needs_shared, read_tsv

CORPUS = SHARED / "corpus"
SYSTEMS = "gige,10gbe,ib-ddr,ib-edr,ib-hdr,ideal-100g"


@needs_shared
class Corpus(Case):
    def replay_everywhere(self, path, **expected):
        rows = self.rows("replay", path, "--on", SYSTEMS, "--model", "flow,loggp", "--per-rank")
        rows += self.rows("replay", path, "--on", "gige,ib-hdr", "--load", "cpu,noise", "--ppn", 1,
                          "--per-rank")
        rows += self.rows("replay", path, "--loggops", "L=2500", "--per-rank")
        for row in rows:
            self.assertEqual({key: row[key] for key in expected},
                             {key: int(value) for key, value in expected.items()}, path)
            self.assertEqual(row["time_us"], max(row["rank_finish_us"]))
            buckets = sum(row[key] for key in ("compute_us", "cpu_overhead_us", "cpu_wait_us",
                                               "cpu_stolen_us"))
            self.close(buckets, sum(row["rank_finish_us"]) / row["ranks"], 1e-12)
        return {row["system"]: row for row in rows if row["load"] == "idle"}

    def test_otf2(self):
        for entry in read_tsv(CORPUS / "otf2/EXPECTED.tsv"):
            row = self.replay_everywhere(
                CORPUS / "otf2" / entry["file"], ranks=entry["ranks"], messages=entry["p2p_sends"],
                bytes_sent=entry["p2p_bytes"], collectives=entry["collective_records"])["ib-hdr"]
            self.assertEqual(row["nodes"], int(entry["hosts"]))
            self.assertLess(row["compute_us"], row["recorded_time_us"])
            self.assertLess(row["recorded_time_us"], float(entry["duration_s"]) * 1e6)

    def test_goal(self):
        for entry in read_tsv(CORPUS / "goal/EXPECTED.tsv"):
            row = self.replay_everywhere(
                CORPUS / "goal" / entry["file"], ranks=entry["ranks"], messages=entry["sends"],
                bytes_sent=entry["send_bytes"], collectives=0, skipped=0)["ib-hdr"]
            self.close(row["compute_us"] * row["ranks"], int(entry["calc_sum"]) / 1000)

    def test_simgrid(self):
        for entry in read_tsv(CORPUS / "simgrid-ti/EXPECTED.tsv"):
            row = self.replay_everywhere(
                CORPUS / "simgrid-ti" / entry["file"], ranks=entry["ranks"],
                messages=entry["p2p_sends"], bytes_sent=entry["p2p_bytes"],
                collectives=entry["collective_lines"], skipped=0)["ideal-100g"]
            self.assertGreaterEqual(row["compute_us"] * row["ranks"] * (1 + 1e-9),
                                    int(entry["compute_flops"]) / 1000)

    def test_any_file_or_folder_of_a_trace_names_it(self):
        for ranks, paths in ((10, ["otf2/collectives-10/traces.otf2", "otf2/collectives-10/traces",
                                   "otf2/collectives-10/traces/3.evt",
                                   "otf2/collectives-10/traces.def"]),
                             (32, ["simgrid-ti/app-32/smpi_replay.txt",
                                   "simgrid-ti/app-32/ti_traces_32_1",
                                   "simgrid-ti/app-32/ti_traces_32_1/ti_trace17.txt"]),
                             (2, ["simgrid-ti/split-2/replay/split_traces",
                                  "simgrid-ti/split-2/replay/actions0.txt"])):
            for path in paths:
                self.assertEqual(self.row("inspect", CORPUS / path)["ranks"], ranks, path)
        self.refused(["inspect", CORPUS / "goal"], "several traces")

    def test_calls_without_records_are_reported(self):
        document = self.document("inspect", CORPUS / "otf2/collectives-10")
        self.assertIn("MPI_Iallreduce (360)", document["warnings"][0])
        self.assertEqual(document["rows"][0]["skipped"], 3 * 360 + 20)

    def test_threads_that_send_run_beside_the_main_one(self):
        """Nearly all of this run is sleep in its threads, so any network takes as long."""
        row = self.row("replay", CORPUS / "otf2/thread-multiple-4", "--on", "ib-hdr")
        self.close(row["time_us"], row["recorded_time_us"], 0.01)

    def test_a_damaged_archive_is_refused(self):
        for name, keep in (("traces/1.evt", 0.5), ("traces/1.evt", None), ("traces/0.def", None),
                           ("traces.def", 0.5), ("traces.otf2", 0.1)):
            copy = self.folder / f"{name.replace('/', '-')}-{keep}"
            shutil.copytree(CORPUS / "otf2/pingpong-2", copy, copy_function=shutil.copyfile)
            for folder in (copy, copy / "traces"):
                folder.chmod(0o755)
            whole = (copy / name).read_bytes()
            (copy / name).unlink()
            if keep:
                (copy / name).write_bytes(whole[:int(len(whole) * keep)])
            self.refused(["replay", copy, "--on", "gige"], "damaged", "copy the whole archive")
