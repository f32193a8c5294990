"""Tables, JSON, CSV, plots, the page and the progress bar."""

import csv
import io
import json
import os
import pty
import subprocess
import xml.etree.ElementTree as ElementTree

from support import STAR, WIRELAG, Case

INPUTS = "system mpi load progress model nodes ppn ranks bytes memory path".split()
BENCH = "benchmark time_us time_min_us time_max_us p50_us p99_us bandwidth_MBps cpu_overhead_us " \
        "cpu_kernel_us cpu_wait_us algorithm price_usd".split()
REPLAY = "time_us compute_us cpu_overhead_us cpu_kernel_us cpu_wait_us cpu_stolen_us " \
         "message_p50_us message_p99_us bandwidth_MBps price_usd messages bytes_sent collectives " \
         "skipped".split()


class Reports(Case):
    def commands(self):
        trace = self.trace("compute 1e6; send 1 0 1e5", "recv 0 0 1e5")
        return ((["bench", "latency", *STAR, "--sizes", "8,1000"], BENCH),
                (["replay", trace, *STAR, "--load", "idle,cpu"], REPLAY))

    def test_json_and_csv_hold_the_same_fields(self):
        for command, fields in self.commands():
            document = self.document(*command)
            self.assertEqual((document["format"], document["command"]), (1, command[0]))
            lines = list(csv.DictReader(io.StringIO(self.run_wirelag(*command, "--csv").stdout)))
            self.assertEqual(len(lines), 2)
            for row, line in zip(document["rows"], lines):
                for key in INPUTS + fields:
                    self.assertEqual(line[key], "" if row[key] is None else str(row[key]), key)

    def test_the_table_is_aligned_and_has_units(self):
        lines = self.run_wirelag(*self.commands()[0][0]).stdout.splitlines()[2:5]
        self.assertEqual(len({len(line) for line in lines}), 1)
        self.assertRegex(lines[2], r"ideal-100g +1000 B +3 us .* 333.3 MB/s")

    def test_a_folder_gets_results_plots_and_a_page(self):
        for command, _ in self.commands():
            printed = self.document(*command, "-o", "deep/out")
            out = self.folder / "deep/out"
            self.assertEqual(json.loads((out / "results.json").read_text()), printed)
            self.assertEqual((out / "results.csv").read_text(),
                             self.run_wirelag(*command, "--csv").stdout)
            for name in ("latency", "bandwidth", "cpu"):
                self.assertTrue((out / f"{name}.png").read_bytes().startswith(b"\x89PNG"))
                self.assertGreater(len(list(ElementTree.parse(out / f"{name}.svg").iter())), 50)
            self.assertIn("<td>ideal-100g</td>".replace("<td>", '"text">'),
                          (out / "report.html").read_text())

    def test_a_users_text_stays_text(self):
        names = [self.write(name, 'base = "gige";') for name in ("<script>.cfg", '=1+"1".cfg')]
        document = self.document("bench", "barrier", "--on", ",".join(names), "-o", "out")
        self.assertEqual([row["system"] for row in document["rows"]], names)
        self.assertNotIn("<script>", (self.folder / "out/report.html").read_text())
        self.assertNotIn("<script", (self.folder / "out/cpu.svg").read_text())
        with open(self.folder / "out/results.csv", newline="") as file:
            self.assertEqual([line["system"] for line in csv.DictReader(file)],
                             [names[0], "'" + names[1]])

    def test_an_output_that_fails_gives_status_1(self):
        command = self.commands()[0][0]
        self.refused([*command, "-o", self.write("file", "") + "/out"], "cannot write", status=1)
        with open("/dev/full", "w") as full:
            self.assertIn("standard output", self.run_wirelag(*command, stdout=full,
                                                              status=1).stderr)

    def test_bad_input_writes_nothing(self):
        self.refused(["bench", "latency", "--on", "absent", "-o", "out"], "unknown system")
        self.refused(["bench", "latency", "--on", "gige", "-o", "plot.png"], "needs a folder")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_long_run_shows_a_progress_bar_on_a_terminal(self):
        reader, writer = pty.openpty()
        with subprocess.Popen([WIRELAG, "bench", "barrier", "--on", "gige", "--iterations", "1e9"],
                              stderr=writer) as process:
            os.close(writer)
            shown = os.read(reader, 200)
            process.kill()
        os.close(reader)
        self.assertRegex(shown.decode(), r"\[[#.]+\] +\d+%  run 1 of 1")

    def test_every_command_has_help(self):
        usage = self.run_wirelag("--help").stdout
        for line in usage.split("\n\n")[2].splitlines():
            name = line.split()[0]
            self.assertIn(f"wirelag {name} ", self.run_wirelag(name, "--help").stdout)
