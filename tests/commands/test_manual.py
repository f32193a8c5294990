"""Runs every command that the README and docs/ show, and follows their links.

Each page has a scratch folder that looks like the repository's root. manual.py says how a page
marks its commands and files."""

import os
import re
import shutil
import subprocess
import sys

import machines
import manual
from support import ROOT, WIRELAG, Case
from test_library import LIB, sanitizer_flags

BUILDS = "builds the checkout that is under test"
INSTALLS = "belongs to installing, which has tests of its own"
LONG = "takes minutes, and quiet cores"
PUBLISHED = "needs the published measurements, and minutes"

# Of a make command among these, the test checks only that its targets exist.
NOT_RUN = {
    "make": BUILDS,
    "make library": BUILDS,
    "make demo": BUILDS,
    "make reference": "rewrites a page; a test below runs its script",
    "make -f sim/record/record.mk MPICC=mpicc": BUILDS,
    "make -f sim/measure/measure.mk MPICC=mpicc": BUILDS,
    "make install": INSTALLS,
    "sudo make install": INSTALLS,
    "make uninstall": INSTALLS,
    "make dist": INSTALLS,
    "make deb": INSTALLS,
    "make test-install": INSTALLS,
    "sudo apt install ./out/wirelag_*.deb": INSTALLS,
    "source ~/.local/share/bash-completion/completions/wirelag": INSTALLS,
    "micromamba create -y -p ~/wirelag-env -c conda-forge pkg-config glib libconfig pango cairo "
    "jansson zstd cminpack xxhash libhwloc libxml2-devel zlib expat xorg-xorgproto "
    "fonts-conda-forge": "downloads packages",
    "micromamba run -p ~/wirelag-env make -j4 install PREFIX=~/.local": INSTALLS,
    "make test": "is what runs this test",
    "make lint": "is a step of CI by itself",
    "make sanitize": "is a step of CI by itself",
    "make test ONLY=rendezvous": "is part of make test",
    "make bench": LONG,
    "LOGGOPSIM_DIR=/path/to/a/build make bench": LONG,
    "make bench PARTS=recorder": LONG,
    "make bench PARTS=million": LONG,
    "make instructions": "is a step of CI by itself",
    "make store-instructions": "rewrites the stored counts",
    "make validate": LONG,
    "make fuzz": LONG,
    "make validate-gpu": "needs a GPU",
    "make test-slurm": "starts Slurm's daemons",
    "python3 tests/validate/accuracy.py out/bin/wirelag out/accuracy --full": PUBLISHED,
    "python3 tests/validate/accuracy.py out/bin/wirelag out/accuracy --blind": PUBLISHED,
    "python3 tests/validate/accuracy.py out/bin/wirelag out/accuracy orfeo-thin": PUBLISHED,
}

# These take 10 s or more, and so run with another option.
SHORTENED = {
    "wirelag bench hybrid-parallel --on dgx-h100 --mpi nccl-2 --memory device --nodes 2048 --ppn 8 "
    "--sizes 256MiB --set pattern.group=128 --set pattern.stages=16 --set pattern.layers=8 "
    "--set pattern.gradients=6.3GB --set pattern.compute=6s": "--dry-run",
    "wirelag run reduce-768": "--dry-run",
    "wirelag bench gpcnet --on slingshot --model packet --ppn 32 --set node.nic.count=8 "
    "--iterations 1": "--dry-run",
    "wirelag measure -o cluster.csv -- srun -N 2 -n 4": "--seconds 1",
}

# Nothing else is started: a command that begins otherwise must be in NOT_RUN.
STARTS = re.compile(r"(wirelag|out/bin/\S+|\./\w+|cc|mpicc|printf|parallel|srun|lstopo|ibstat|"
                    r"nvidia-smi|sudo lspci|sudo ibnetdiscover)( |$)")
ASSIGNS = re.compile(r"(export )?\w+=\S+$")


def prints(text):
    return f"cat <<'END'\n{text}END"


# A cluster's tools, as shell scripts. This srun starts two ranks on this machine.
STAND_INS = {
    "sudo": '"$@"',
    "sbatch": "echo 42",
    "srun": """while case $1 in
            -N|-n) shift;;
            --export=*) passed=$(echo "${1#*ALL}" | sed 's/,/ -x /g');;
            *) false;;
        esac; do shift; done
        exec mpirun -n 2 $passed "$@" """,
    "lstopo": f"exec > $1\n{prints(machines.hwloc(2))}",
    "ibstat": prints(machines.ibstat(machines.HDR, machines.HDR)),
    "nvidia-smi": prints(machines.NVIDIA_SMI),
    "lspci": prints(machines.lspci()),
    "ibnetdiscover": prints(machines.ibnetdiscover(machines.cables(16))),
}


def osu(test, column, figure, sizes=(8, 4096, 65536, 1048576)):
    return (f"# OSU MPI {test} Test v5.6\n# Size {column}\n"
            + "".join(f"{size} {figure(size):.2f}\n" for size in sizes))


# What the pages suppose that the reader has, beside `app` and its recording.
READERS_FILES = {
    "job.sh": "#!/bin/sh\nexport UCX_TLS=ud,sm\nmpirun ./app\n",
    "a.cfg": 'base = "ib-hdr";',
    "b.cfg": 'base = "roce-100";',
    "osu_latency.txt": osu("Latency", "Latency (us)", lambda size: 1.3 + size / 11000),
    "osu_latency_shm.txt": osu("Latency", "Latency (us)", lambda size: 0.3 + size / 8000),
    "osu_bw.txt": osu("Bandwidth", "Bandwidth (MB/s)", lambda size: size / (0.2 + size / 12000)),
    "osu_allreduce.txt": osu("Allreduce Latency", "Avg Latency(us)", lambda size: 9, [8]),
}


class Commands(Case):
    def setUp(self):
        super().setUp()
        tools = self.folder / ".tools"
        compiler = " ".join(["exec", shutil.which("cc"), *sanitizer_flags(), '"$@"'])
        for name, script in {**STAND_INS, "cc": compiler}.items():
            (self.folder / self.write(tools / name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
        for name in ("examples", "scenarios"):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "out").mkdir()
        (self.folder / "out/bin").symlink_to(WIRELAG.parent)
        (self.folder / "out/lib").symlink_to(LIB)
        self.assignments = ""
        self.environment = {
            **os.environ, "HOME": str(self.folder), "XDG_CACHE_HOME": str(self.folder / ".cache"),
            "PATH": f"{tools}:{WIRELAG.parent}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(LIB / "pkgconfig"), "LD_LIBRARY_PATH": str(LIB),
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1"}

    def shell(self, text):
        return subprocess.run(["bash", "-o", "pipefail", "-c", self.assignments + text], text=True,
                              cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)

    def provide(self, text):
        for name in re.findall(r"[\w.]+", re.sub(r"(-o|>) \S+", "", text)):
            if (self.folder / name).exists():
                continue
            if name in READERS_FILES:
                self.write(name, READERS_FILES[name])
            elif name == "app.wlt":
                (self.folder / name).symlink_to(ROOT / "scenarios/traces/lammps-melt.wlt")
            elif name == "app":
                self.shell("mpicc -O2 examples/heat.c -o app")

    def run_command(self, command):
        text = command.text
        if ASSIGNS.match(text):
            self.assignments += text + "\n"
            return
        self.assertRegex(text, "^" + STARTS.pattern, "add it to NOT_RUN or to STARTS")
        self.provide(text)
        if text in SHORTENED:
            text = re.sub(r"^\S+ \S+", rf"\g<0> {SHORTENED[text]}", text)
        done = self.shell(text)
        # These depend on the speed of the build, and no page shows them.
        done.stdout = re.sub(r"(?m)^progress: .*\n", "", done.stdout)
        shows_an_error = re.match("wirelag: ", command.shown or "")
        self.assertIn(done.returncode, (2, 3) if shows_an_error else (0,), done.stdout)
        if command.shown is not None and not manual.agrees(command.shown, done.stdout):
            self.fail(f"the page shows\n{command.shown}\nbut it prints\n{done.stdout}")

    def follow(self, page):
        for step in manual.steps(page):
            if isinstance(step, manual.File):
                self.provide(step.text)
                self.write(step.name, step.text)
            elif step.text not in NOT_RUN:
                with self.subTest(step.text):
                    self.run_command(step)


for each in manual.PAGES:
    setattr(Commands, "test_" + re.sub(r"\W", "_", manual.name_of(each)),
            lambda self, page=each: self.follow(page))


class Pages(Case):
    def test_every_link_leads_somewhere(self):
        broken = []
        for page in manual.PAGES:
            for link in manual.links(page):
                path, _, anchor = link.partition("#")
                target = (page.parent / path) if path else page
                if not target.exists() or anchor and anchor not in manual.anchors(target):
                    broken.append(f"{manual.name_of(page)}: {link}")
        self.assertFalse(broken, "\n".join(broken))

    def test_the_readme_lists_every_page(self):
        listed = {(ROOT / link.partition("#")[0]) for link in manual.links(manual.PAGES[0])}
        self.assertEqual(set(manual.PAGES[1:]) - listed, set())

    def test_the_pages_that_the_code_names_exist(self):
        for folder in ("sim", "scripts", "scenarios", "models", "topologies", "examples"):
            for path in filter(os.path.isfile, (ROOT / folder).rglob("*")):
                for name in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes()):
                    self.assertTrue((ROOT / name.decode()).exists(), f"{path}: {name}")

    def test_the_settings_reference_is_current(self):
        made = subprocess.run([sys.executable, ROOT / "scripts/settings_reference.py", WIRELAG],
                              capture_output=True, check=True).stdout
        self.assertTrue(made == (ROOT / "docs/settings-reference.md").read_bytes(),
                        "docs/settings-reference.md is out of date; run `make reference`")

    def test_the_exceptions_are_all_in_the_manual_and_their_targets_exist(self):
        shown = {step.text for page in manual.PAGES for step in manual.steps(page)}
        self.assertEqual({*NOT_RUN, *SHORTENED} - shown, set())
        makefiles = [ROOT / "Makefile", *ROOT.glob("*/*.mk"), *ROOT.glob("*/*/*.mk")]
        targets = re.findall(r"^([\w-]+):", "".join(path.read_text() for path in makefiles), re.M)
        for words in re.findall(r"\bmake (.*)", "\n".join(NOT_RUN)):
            for word in re.sub(r"(^| )(-\w+|\w+=('.*'|\S+))", " ", words).split():
                self.assertTrue(word in targets or (ROOT / word).is_file(), words)

    def test_output_must_agree_but_for_small_changes(self):
        real = "a title\nsystem  time  gain\ngige    101 us  3.4%\n"
        for shown, agrees in (("...\ngige 100 us 2.9%", True), ("... gige ...", True),
                              ("...\ngige 95 us 3.4%", False), ("...\ngige 101 ms 3.4%", False),
                              ("...\ngige 101 us 5.0%", False), ("system ...", False),
                              ("... gige", False), ("... gige ... system ...", False)):
            self.assertEqual(manual.agrees(shown, real), agrees, shown)
