"""libwirelag, through programs that are built with its header and its pkg-config file."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import ROOT, STAR, WIRELAG, Case

LIB = WIRELAG.parent.parent / "lib"
HEADER = ROOT / "sim/api/wirelag.h"
MELT = ROOT / "scenarios/traces/lammps-melt.wlt"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def sanitizer_flags():
    """A program must be built with the sanitizers that the library was."""
    needed = output("readelf", "-d", LIB / "libwirelag.so")
    return [f"-fsanitize={name}" for short, name in
            (("asan", "address"), ("ubsan", "undefined"), ("tsan", "thread"))
            if f"lib{short}" in needed]


def library_flags():
    flags = output("pkg-config", "--cflags", "--libs", LIB / "pkgconfig/wirelag.pc").split()
    return [*sanitizer_flags(), *flags, f"-Wl,-rpath,{LIB}"]


class Library(Case):
    @classmethod
    def setUpClass(cls):
        built = tempfile.TemporaryDirectory()
        cls.addClassCleanup(built.cleanup)
        cls.checks, cls.example = Path(built.name, "checks"), Path(built.name, "example")
        for source, program in (("tests/library/checks.c", cls.checks),
                                ("examples/multiplying_allreduce.c", cls.example)):
            output("cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread",
                   ROOT / source, "-o", program, *library_flags())

    def call(self, *words):
        """The library itself prints nothing, and never ends the process."""
        done = subprocess.run([self.checks, *map(str, words)], capture_output=True, text=True,
                              cwd=self.folder, timeout=60)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def built(self, ranks, calls):
        return self.call("build", "ideal-100g", ranks, *calls.split(), *STAR[2:], "--per-rank")

    def test_it_exports_the_headers_functions_and_nothing_else(self):
        declared = set(re.findall(r"^\w.*\b(wirelag_\w+)\(", HEADER.read_text(), re.M))
        symbols = output("nm", "-D", LIB / "libwirelag.so")
        self.assertEqual(set(re.findall(r" [BDRT] (\w+)", symbols)), declared)
        if b"GCOV_PREFIX" in (LIB / "libwirelag.so").read_bytes():
            symbols = re.sub(" U (exit|fprintf)", "", symbols)  # gcov's own, in `make coverage`
        self.assertNotRegex(symbols, r" U (exit|_exit|f?printf|f?puts|g_print|g_printerr|setlocale|"
                                     r"signal|sigaction|setenv|chdir|mallopt)\b")
        self.assertIn("[libwirelag.so.1]", output("readelf", "-d", LIB / "libwirelag.so"))

    def test_the_header_serves_cpp_and_the_version_is_the_programs(self):
        self.write("a.cc", "#include <wirelag.h>\nextern \"C\" int puts(const char *);\n"
                           "int main() { puts(wirelag_version()); }\n")
        output("c++", "-Wall", "-Wpedantic", "-Werror", "a.cc", *library_flags(), cwd=self.folder)
        self.assertEqual(output(self.folder / "a.out").strip(),
                         self.run_wirelag("--version").stdout.split()[1])

    def test_it_gives_the_commands_json(self):
        self.write("own.cfg", 'base = "ib-edr"; fabric = { link = { latency = "1 us"; }; };')
        for command, operand, system, *options in (
                ("bench", "allreduce", "own.cfg", "--nodes=4,5", "--ppn", "2", "--sizes=8,64KiB",
                 "--vary", "node.nic.latency=1us,2us", "--pairs", "--mpi=mpich-4"),
                ("bench", "incast", "gige", "--nodes=9", "--sizes=4KiB", "--model=packet"),
                ("bench", "bcast", "L=100,o=2.5", "--nodes=8", "--sizes=8", "--algorithm=all"),
                ("replay", MELT, "gige", "--ppn=1", "--window=10%:20%", "--load=idle,noise")):
            machine = "--loggops" if "=" in system else "--on"
            self.assertEqual(self.call(command, operand, system, *options),
                             self.run_wirelag(command, operand, machine, system, *options,
                                              "--json").stdout)

    def test_a_built_workload_takes_what_its_messages_do(self):
        row, = json.loads(self.built(2, "compute 0 10  isend 0 1 100000  compute 0 50  wait 0 "
                                        "recv 1 any 100000  send 1 0 1000  irecv 0 1 1000  "
                                        "waitall 0"))["rows"]
        self.close(row["rank_finish_us"][0], 10 + (2 + 100) + (2 + 1))
        self.assertEqual((row["messages"], row["bytes_sent"]), (2, 101000))
        row, = json.loads(self.built(2, "compute 1 5  bcast 0 1 3000  bcast 1 1 3000"))["rows"]
        self.close(row["rank_finish_us"][0], 5 + 2 + 3)

    def test_a_builder_reports_its_first_fault(self):
        for ranks, calls, fault in (
                (0, "compute 0 1", "2 mine: cannot have 0 ranks"),
                (2, "compute 2 1  send 0 5 8", "2 mine: there is no rank 2"),
                (2, "compute 1 1  send 1 -1 8", "2 mine, call 2 of rank 1: the peer is -1"),
                (2, "recv 0 -1 8", "the peer is -1"),
                (2, "send 0 any 8", "the peer is"),
                (2, "bcast 0 0 8  bcast 1 1 8", "root 1 and 8 bytes, where rank 0 has .* root 0"),
                (2, "bcast 0 0 8  bcast 1 0 9", "9 bytes, where rank 0"),
                (2, "bcast 0 0 8  reduce 1 0 8", "is reduce .* has bcast"),
                (2, "bcast 0 0 8", "rank 1 makes 0 of the 1 collective calls"),
                (2, "send 0 1 -8", "the size is -8"),
                (2, "compute 0 nan", "compute must take from 0"),
                (2, "isend 0 1 8  wait 0  wait 0", "call 3 of rank 0: the rank has no request"),
                (2, "isend 0 1 8", "rank 0 ends with requests"),
                (2, "allreduse 0 0 8", 'did you mean "allreduce"'),
                (2, "allreduce 0 1 8", "the root is 1"),
                (2, "compute 1 1  recv 1 0 8", "3 on ideal-100g: deadlock(.|\n)*mine, call 2")):
            self.assertRegex(self.built(ranks, calls), fault)

    def test_errors_are_values(self):
        for words, fault in ((("bench", "latency", "ib-hdx"), "^2 .*ib-hdr"),
                             (("bench", "latancy", "gige"), '^2 .*did you mean "latency"'),
                             (("bench", "latency", "Q=1"), "^2 .*loggops.Q"),
                             (("replay", "none.txt", "gige"), "^2 none.txt"),
                             (("bench", "latency", "gige", "--node=2"), 'mean "--nodes"'),
                             (("bench", "latency", "gige", "--nodes"), "--nodes has no value"),
                             (("bench", "latency", "gige", "--on=ib-hdr"), "^2 unknown option"),
                             (("bench", "latency", "gige", "--budget=1k"), "^2 unknown option"),
                             (("replay", MELT, "gige", "--window=x"), "^2 --window")):
            self.assertRegex(self.call(*words), fault)
        self.assertRegex(self.call("nulls"), r"^(2 the .* is NULL\n){3}0 1\n$")

    def test_fields_are_read_by_name(self):
        lines = self.call("fields", "time_us", "system", "pairs/1/0", "pairs/2/0", "random",
                          "price_usd", "time").splitlines()
        self.assertEqual(lines[:8], ["1 -", "nan ideal-100g", "1 -", "nan -", "0 -", "nan -",
                                     "nan -", "1 rows, and then nan"])
        self.assertRegex("\n".join(lines[8:]), "^--sizes has no effect on a barrier[^\n]*$")

    def test_an_added_algorithm_costs_what_the_same_bundled_one_does(self):
        rows = json.loads(self.call("add", "allgather", "mine", "", "--nodes=3", "--ppn=2",
                                    "--sizes=8,1MiB", "--algorithm=all", "--pairs"))["rows"]
        ring, mine = ([(row["time_us"], row["pairs"]) for row in rows if row["algorithm"] == name]
                      for name in ("ring", "mine"))
        self.assertEqual((len(mine), mine), (2, ring))

    def test_a_faulty_algorithm_is_an_error(self):
        for collective, name, fault, chosen, message in (
                ("allgather", "mine", "peer", "mine", "^2 .*step 0 of rank .*: `to` is 4"),
                ("allgather", "mine", "size", "mine", "^2 .*sizes must be"),
                ("allgather", "mine", "stuck", "mine", "^3 .*deadlock"),
                ("allgather", "mine", "", "mine radix=2", "takes no settings"),
                ("bcast", "mine", "", "mine", "unknown algorithm"),
                ("allgather", "knomial", "", "ring", "is taken"),
                ("allgather", "Mine", "", "ring", "use small letters"),
                ("alltoallv", "mine", "", "ring", "no rank knows")):
            self.assertRegex(self.call("add", collective, name, fault, "--nodes=4", "--sizes=8",
                                       "--algorithm", chosen), message)

    def vetted(self, collective, fault, nodes=5):
        return self.call("vet", collective, fault, f"--nodes={nodes}", "--algorithm=hub",
                         *([] if collective == "barrier" else ["--sizes=40,80"]))

    def test_steps_must_carry_data_to_every_rank_that_needs_it(self):
        """Half of a hub only leads to the root."""
        for collective in ("barrier", "bcast", "reduce", "allreduce", "gather", "scatter", "scan",
                           "allgather", "allgatherv", "alltoall", "reduce_scatter", "exscan"):
            self.assertEqual(json.loads(self.vetted(collective, ""))["warnings"], [])
            self.assertRegex(self.vetted(collective, "half"),
                             "^{" if collective in ("reduce", "gather") else
                             "^2 .*on 5 ranks: rank 1 needs to hear from rank 0")
        self.assertRegex(self.vetted("allreduce", "", 100), "^{")
        self.assertRegex(self.vetted("allreduce", "no wait", 100), "rank 1 needs to hear")

    def test_a_students_slips_are_told(self):
        for fault, message in (("endless", "^2 .*too many steps"), ("-1", "^2 .*`from` is -1"),
                               ("given", "^2 .*changes what is given"),
                               ("lost", "^2 .*rank 0 sends a message that rank 1 never receives")):
            self.assertRegex(self.vetted("allreduce", fault), message)
        for collective, fault, message in (
                ("allreduce", "short", "rank 0 receives 4 bytes, and needs (40|80);"),
                ("allgather", "short", "rank 0 receives 4 bytes, and needs (160|320);"),
                ("allreduce", "reduces none", "reduce 0 bytes, and need to reduce (160|320);")):
            warning, = json.loads(self.vetted(collective, fault))["warnings"]
            self.assertRegex(warning, message)

    def test_threads_share_a_system_and_a_workload(self):
        trace = self.trace(*["allgather 5000 5000; allreduce 8 0; compute 1000;" * 50] * 8)
        self.assertEqual(self.call("share", trace, "--algorithm=mine,ring", "--ppn=1,4"), "4\n")

    def test_the_callers_locale_neither_matters_nor_changes(self):
        if not Path("/usr/share/i18n/locales/de_DE").exists():
            self.skipTest("the locales package is absent")
        output("localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE")
        words = ["bench", "latency", "ib-hdr", "--sizes=8", "--vary=node.nic.gap=1.5ns..2.5ns:3"]
        done = subprocess.run([self.checks, "locale", *words], capture_output=True, text=True,
                              env={**os.environ, "LOCPATH": self.folder, "LC_ALL": "de_DE"})
        self.assertEqual((done.stdout, done.stderr), (self.call(*words), "1,5"))

    def test_the_example_algorithm_meets_its_closed_form(self):
        """A round of k - 1 exchanges takes L + ko, and there are log_k P of them."""
        rows = re.findall(r"(\d+) ranks +(\S+) +([\d.]+) us", output(self.example))
        self.assertEqual(len(rows), 4)
        for ranks, name, time in rows:
            radix = {"multiplying": 4, "recursive-doubling": 2}[name]
            self.close(float(time), math.log(int(ranks), radix) * (2.5 + radix * 0.1))

    def test_the_python_example_finds_latency_times_bandwidth(self):
        """n / (2 us + n / 1 GB/s) is half of the link's rate at 2,000 bytes."""
        document = self.run_wirelag("bench", "latency", *STAR, "--sizes", "1900,2000,2100,1GiB",
                                    "--json").stdout
        example = ROOT / "examples/half_bandwidth.py"
        self.assertEqual(output(sys.executable, example, input=document),
                         "ideal-100g: 1000 MB/s at best, and half of that from 2000 bytes\n")
