"""Every text reader gives the clean file's result for a file as people really save it."""

import re

from fixtures import FIXTURES
from support import Case, settings

BANNER = """==========================================================
Job ID: 4711 (alice's queue: standard)
SLURM_JOB_NODELIST=n[01-02]
SLURM_NNODES=2
Resources: nodes=2:ppn=4
srun: job 4711 queued and waiting for resources
2024-05-01 12:00:07 prologue ran on 2 nodes
Loading gcc/12.2.0
----------------------------------------------------------
"""

# Letter case has a meaning in XML's names, in a shell's, and in Netgauge's g and G.
KEEP_CASE = {"hwloc", "nccl-topology", "platform", "script", "parameters", "netgauge"}


def outside_quotes(change, text):
    """A lesson's own names, in `values`, stay as its formulas have them."""
    return re.sub(r'"[^"]*"|small =|large =|[^"]',
                  lambda m: m[0] if m[0][1:] else change(m[0]), text)


def forms(name, text):
    """Changes that cannot hide each other are made together, which saves runs."""
    yield "a byte-order mark, CRLF and no last newline", (
        "\ufeff" + text.rstrip("\n").replace("\n", "\r\n")).encode()
    yield "UTF-16 from PowerShell, under a banner", (
        "\ufeff" + (BANNER + text).replace("\n", "\r\n")).encode("utf-16-le")
    yield "tabs and blank lines", (
        "\n" + outside_quotes(lambda c: c.replace(" ", "\t"), text).replace("\n", "\n \n")).encode()
    yield "no-break spaces", text.replace(" ", "\u00a0").encode()
    if name not in KEEP_CASE:
        recase = outside_quotes if FIXTURES[name].name.endswith(".cfg") else lambda f, t: f(t)
        yield "other letter case", recase(str.swapcase, text).encode()


def figures(value):
    """An answer's numbers, but for the lines that it cites. Its text quotes names and paths."""
    if isinstance(value, dict):
        return {key: figures(item) for key, item in value.items() if key != "line"}
    if isinstance(value, list):
        return [figures(item) for item in value]
    return None if isinstance(value, str) else value


class SavedForms(Case):
    def answer(self, fixture, content, folder):
        for name, text in {**fixture.beside, fixture.name: content}.items():
            self.write(f"{folder}/{name}", text)
        return figures(self.document(*(word.format(f"{folder}/{fixture.name}", folder=folder)
                                       for word in fixture.command)))

    def test_every_reader_under_every_form(self):
        for name, fixture in FIXTURES.items():
            with self.subTest(reader=name):
                clean = self.answer(fixture, fixture.text, name)
                self.assertTrue(clean["rows"])
                for form, content in forms(name, fixture.text):
                    with self.subTest(form=form):
                        self.assertEqual(self.answer(fixture, content, f"à moi/{name}"), clean)

    def test_a_mistyped_first_line_is_no_banner(self):
        for name, first in (("system", "nodes 4"), ("system", "cores = four of them"),
                            ("simgrid", "0 begin now please"), ("hostfile", "a slots=2"),
                            ("interruptions", "0 to 5 us"), ("rules", "one")):
            fixture = FIXTURES[name]
            for file, text in {**fixture.beside, fixture.name: f"{first}\n{fixture.text}"}.items():
                self.write(f"{name}/{file}", text)
            self.refused([word.format(f"{name}/{fixture.name}", folder=name)
                          for word in fixture.command], f"{fixture.name}:1")

    def test_a_setting_in_two_cases_is_given_twice(self):
        self.refused(["check", self.write("a.cfg", 'base = "gige";\nBASE = "ib-hdr";')], "a.cfg:2")


class Columns(Case):
    def test_validate_takes_the_library_progress_and_path_from_our_own_csv(self):
        for options in (["--mpi", "mpich-4,openmpi-1.5", "--progress", "spin,interrupt"],
                        ["--memory", "device", "--path", "direct,staged"]):
            self.write("own.csv", self.run_wirelag("bench", "latency", "--on", "dgx-a100",
                                                   "--sizes", "64KiB", *options, "--csv").stdout)
            rows = self.rows("validate", "own.csv", "--on", "dgx-a100")
            self.assertEqual(len({row["time_us"] for row in rows}), 4 if "--mpi" in options else 2)
            for row in rows:
                self.assertAlmostEqual(row["error"], 0, 5)

    def test_a_column_is_used_refused_or_warned_of(self):
        self.write("a.csv", "benchmark,nodes,ppn,bytes,time_us,mpi\nlatency,2,1,8,1.5,OurMPI 2\n")
        self.refused(["validate", "a.csv", "--on", "ib-edr"], "a.csv:2", "OurMPI 2")
        self.assertEqual(self.document("validate", "a.csv", "--on", "ib-edr", "--mpi", "mpich-4")
                         ["warnings"], [])
        self.write("mine.cfg", 'base = "ib-edr"; mpi = "mpich-4";')
        self.warned(["validate", "a.csv", "--on", "mine.cfg"], "the system's, mpich-4, is used")


class Quantities(Case):
    """On ideal-100g's one switch, a message takes two latencies and its size over the rate."""

    def command(self, rate="100Gb/s", latency="1.2us", size="4096"):
        return ["bench", "latency", "--on", "ideal-100g", "--sizes", size,
                "--vary", f"fabric.link.bandwidth={rate}",
                "--vary", f"fabric.link.latency={latency}",
                *settings(fabric__topology="single-switch")]

    def test_as_people_write_them(self):
        for option, spellings in {
                "rate": ["100Gb/s", "100 Gbps", "12.5 GB/s", "100 gbps", "100 Gbit", "12.5GBps",
                         "100\u00a0Gbit/s", "12500 MByte/sec", "0.1 Tb/s", "1e11 bit/s"],
                "latency": ["1.2us", "1.2 µs", "1.2 \u03bcs", "1.2\u202fµsec", "1200 NS",
                            "1.2 microseconds", "1.2 usecs", "1.2e-6 s"],
                "size": ["4k", "4K", "4KiB", "4 kib", "4096 B", "4096 bytes", "4.096 kB"]}.items():
            rows = self.rows(*self.command(**{option: ",".join(spellings)}))
            self.assertEqual(len(rows), len(spellings))
            for row in rows:
                self.close(row["time_us"], 2 * 1.2 + 4096 / 12500)

    def test_an_ambiguous_one_is_refused_with_both_readings(self):
        for rate in ("100", "100G", "100 gb/s", "100 GBPS", "100Gb", "100 GB"):
            self.refused(self.command(rate=rate), '"100 Gbit/s"', '"100 GB/s"')
        self.refused(self.command(size="4KB"), "4000 or 4096 bytes")
        self.refused(self.command(size="8Mb"), "1000000 or 8000000 bytes")
        self.refused(self.command(latency="1,200 ns;1 us"), "1200 or 1.200")
