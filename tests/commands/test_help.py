"""--help and its examples, the man page, and completion."""

import os
import re
import shutil
import subprocess

import machines
from support import ROOT, WIRELAG, Case
from test_measurements import OSU_ALLREDUCE, OSU_LATENCY, imb_ping_pong
from test_record import ENVIRONMENT, build


class Helped(Case):
    def complete(self, *words):
        return self.run_wirelag("help", "--complete", *words).stdout.splitlines()

    def help(self, *command):
        return self.run_wirelag(*command, "--help").stdout

    def examples(self, *command):
        text = self.help(*command).split("\nExamples:\n")[1]
        return [line.strip() for line in text.replace("\\\n", "").splitlines()]


class Examples(Helped):
    def write_users_files(self):
        for name in ("app.wlt", "good.wlt", "slow.wlt"):
            shutil.copytree(ROOT / "scenarios/traces/incast", self.folder / name)
        self.run_wirelag("convert", "app.wlt", "-o", "app.goal")
        for name, text in {
            "my-study.cfg": 'bench = "allreduce"; on = "ib-hdr"; sizes = "8";',
            "mine.cfg": 'base = "ib-edr";',
            "our-quote.cfg": self.row("show", "ib-hdr", "-o", "copy.cfg")["text"],
            "node.xml": machines.hwloc(2),
            "ibstat.txt": machines.ibstat(machines.HDR, machines.HDR),
            "ibnetdiscover.txt": machines.ibnetdiscover(machines.cables(4)),
            "topology.conf": machines.SLURM,
            "osu_latency.txt": OSU_LATENCY + "8 1.3\n",
            "osu_bw.txt": "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n4096 9000\n",
            "osu_allreduce.txt": OSU_ALLREDUCE,
            "job.log": OSU_ALLREDUCE,
            "pingpong.txt": imb_ping_pong(1.4),
            "pingpong-shm.txt": imb_ping_pong(0.3),
            "cluster.csv": "benchmark,nodes,ppn,bytes,time_us\nlatency,2,1,8,1.5\n",
        }.items():
            self.write(name, text)

    def run_examples(self, commands, change=lambda line: line):
        path = f"{self.folder}:{WIRELAG.parent}:{os.environ['PATH']}"
        for command in commands:
            examples = self.examples(*command.split())
            self.assertIn(f"wirelag {command}", "\n".join(examples))
            for line in examples:
                with self.subTest(line):
                    done = subprocess.run(change(line), shell=True, cwd=self.folder, text=True,
                                          env={**ENVIRONMENT, "PATH": path}, timeout=300,
                                          stdin=subprocess.DEVNULL, capture_output=True)
                    self.assertEqual(done.returncode, 0, done.stderr)

    def test_every_example_runs(self):
        self.write_users_files()
        self.run_examples(["", *(set(self.complete("")) - {"record", "measure"})])

    def test_the_examples_that_start_mpi_programs_run(self):
        """Each launcher starts its ranks here, and measuring is cut short."""
        shutil.copy(build("mpicc.openmpi", "messages.c"), self.folder / "app")
        (self.folder / "mpirun").symlink_to(shutil.which("mpirun.openmpi"))
        self.write("srun", '#!/bin/sh\nshift 2\nexec mpirun "$@"\n')
        (self.folder / "srun").chmod(0o755)
        self.run_examples(["record", "measure"],
                          lambda line: line.replace(" measure ", " measure --seconds 0.1 "))


class Help(Helped):
    def test_version(self):
        self.assertRegex(self.run_wirelag("--version").stdout, r"\Awirelag \d+\.\d+\.\d+\n\Z")

    def test_jobs_may_be_written_as_for_make(self):
        self.run_wirelag("run", "networks", "-j2")
        self.refused(["run", "networks", "-j0"], "--jobs")

    def test_a_launchers_help_is_not_ours(self):
        self.refused(["measure", "--", "mpirun", "--help"], "needs -o FILE")

    def test_the_man_page_is_sound_and_has_all_that_help_has(self):
        done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n"],
                              input=self.run_wirelag("help", "--man").stdout, text=True,
                              capture_output=True, check=True)
        self.assertEqual(done.stderr, "")
        page = " ".join(done.stdout.replace("\\\n", "").split())
        for command in self.complete(""):
            entries = re.findall(r"^  (-.*(?:\n {20}.*)*)", self.help(command), re.M)
            self.assertTrue(entries)
            for text in entries + self.examples(command):
                self.assertIn(" ".join(text.split()), page)


class Completion(Helped):
    def in_bash(self, line):
        """What replaces the text after the line's last space, = or :."""
        script = ('source "$1"; COMP_LINE=$2; COMP_POINT=${#2}; _wirelag "$0" "${2##*[ =:]}"; '
                  'echo "${COMPREPLY[@]}"')
        return subprocess.check_output(
            ["bash", "-c", script, WIRELAG, ROOT / "packaging/wirelag.bash", line],
            text=True).split()

    def test_words_in_bash(self):
        for line, expected in {
            "re": ["replay", "record"],
            "help cal": ["calibrate"],
            "bench lat": ["latency"],
            "bench latency --ite": ["--iterations"],
            "replay x --ite": [],
            "bench latency --on gi": ["gige"],
            "bench latency --on=gi": ["gige"],
            "bench latency --on gige,ib-h": ["gige,ib-hdr"],
            "bench latency --set fabric.overs": ["fabric.oversubscription="],
            "bench latency --env UCX_TL": ["UCX_TLS="],
            "bench latency -o ": [],
            "run buy-t": ["buy-taper"],
            "learn over": ["overlap"],
            "record -o x -- mpirun -": [],
        }.items():
            self.assertEqual(self.in_bash(f"wirelag {line}"), expected, line)

    def test_names_are_those_that_list_gives(self):
        for kind, words in {"systems": "bench --on", "benchmarks": "bench", "scenarios": "run",
                            "libraries": "bench --mpi", "loads": "bench --load",
                            "lessons": "learn"}.items():
            self.assertCountEqual(self.complete(*words.split(), ""),
                                  [row["name"] for row in self.rows("list", kind)])

    def test_an_options_words_are_those_that_it_accepts(self):
        for option in "--model --placement --progress --suite --goal --memory --path".split():
            said = self.run_wirelag("bench", "latency", "--on", "dgx-a100", option, "zzzzzzzz",
                                    status=2).stderr
            self.assertCountEqual([word.rstrip(":") for word in self.complete("bench", option, "")],
                                  said.strip().split("choose from ")[1].split(", "))
