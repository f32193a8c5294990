"""Locales, pipes, and machines that lack the graphics libraries."""

import os
import signal
import subprocess

from support import WIRELAG, Case

LONG = ("list", "settings")  # more than any buffer of the C library's
SHORT = ("bench", "latency", "--on", "gige", "--sizes", "8")


class Locales(Case):
    def everything(self, **variables):
        """What a decision prints and writes, from decimals and capital I's."""
        self.write("Straße.cfg", 'base = "ib-edr"; node = { cpu = { speed = 1.5; }; };')
        done = self.run_wirelag("bench", "latency", "--on", "Straße.cfg,IB-HDR", "--cost",
                                "--sizes", "1.5KIB", "--set", "fabric.link.latency=0.25us",
                                "--progress", "SPIN", "--load", "NOISE", "-o", "out", "--fresh",
                                env={**os.environ, **variables})
        files = {path.name: path.read_bytes() for path in (self.folder / "out").glob("[!.]*")}
        self.assertIn(".svg", " ".join(files))
        return {"stdout": done.stdout, "stderr": done.stderr, **files}

    def test_output_is_the_same_in_every_locale(self):
        expected = self.everything(LC_ALL="C")
        self.assertTrue(expected["stdout"].replace("Straße", "").isascii())
        for language, characters in (("de_DE", "ISO-8859-1"), ("tr_TR", "ISO-8859-9")):
            subprocess.run(["localedef", "-i", language, "-f", characters, self.folder / language],
                           check=True)
            variables = {"LOCPATH": str(self.folder), "LC_ALL": language}
            point = subprocess.check_output(["/usr/bin/locale", "decimal_point"], env=variables)
            self.assertEqual(point, b",\n")
            found = self.everything(**variables)
            self.assertEqual([name for name in expected if found[name] != expected[name]], [])


class Streams(Case):
    def test_a_closed_pipe_ends_it_quietly(self):
        for command in (LONG, SHORT):
            reader, writer = os.pipe()
            os.close(reader)
            done = self.run_wirelag(*command, stdout=writer, status=-signal.SIGPIPE)
            os.close(writer)
            self.assertEqual(done.stderr, "")

    def test_a_full_disk_is_named(self):
        with open("/dev/full", "w") as full:
            for command in (LONG, SHORT, ("bench", "--help"), ("--version",)):
                done = self.run_wirelag(*command, stdout=full, status=1)
                self.assertIn("standard output: No space left", done.stderr)

    def test_a_closed_output_is_an_error(self):
        done = self.run_wirelag(*SHORT, preexec_fn=lambda: os.close(1), status=1)
        self.assertIn("standard output: Bad file descriptor", done.stderr)

    def test_a_terminal_gets_what_a_pipe_gets_and_no_colour(self):
        reader, writer = os.openpty()
        self.run_wirelag(*SHORT, stdout=writer, env={**os.environ, "TERM": "xterm-256color"})
        os.close(writer)
        shown = os.read(reader, 4096).decode()
        os.close(reader)
        self.assertEqual(shown.replace("\r", ""), self.run_wirelag(*SHORT).stdout)
        self.assertNotIn("\x1b", shown)


class Graphics(Case):
    def test_they_are_not_loaded_at_the_start(self):
        self.assertNotRegex(subprocess.check_output(["ldd", WIRELAG], text=True), "cairo|pango")

    def test_only_plots_need_them(self):
        self.write("libpangocairo-1.0.so.0", "damaged")
        without = {**os.environ, "LD_LIBRARY_PATH": str(self.folder)}
        self.run_wirelag(*SHORT, env=without)
        for command in ((*SHORT, "--on", "ib-hdr", "-o", "out"), ("show", "gige", "-o", "n.svg")):
            done = self.run_wirelag(*command, env=without, status=1)
            self.assertIn("plots need Pango", done.stderr)
        self.assertEqual(list(self.folder.rglob("*.svg")), [])
