#!/usr/bin/env python3
"""Install wirelag by each route into a scratch folder, delete its source, and use it.

Usage: routes.py 'ROUTE...' [SCENARIO...]    (all scenarios by default)

The builds take CC, CFLAGS and the like from the environment, or from the make that runs this.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Shared memory and loopback only, as any user.
MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
       "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
       "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
       "OMPI_MCA_btl_vader_single_copy_mechanism": "none"}
LAUNCHER = ("mpirun.openmpi", "-n", "2")


def run(folder: Path, *words: str | Path, status: int = 0, **variables: str) -> str:
    """Gives the standard output, or the standard error of a command that is meant to fail."""
    done = subprocess.run(words, cwd=folder, env={**os.environ, **MPI, **variables}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, close_fds=False)
    if done.returncode != status:
        sys.exit(f"{shlex.join(map(str, words))} gave status {done.returncode}:\n{done.stderr}")
    return done.stderr if status else done.stdout


def require(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"not so: {claim}")


def make(source: Path, *words: str) -> str:
    return run(source, "make", "OUT=out", *words)


def pack(folder: Path) -> Path:
    run(ROOT, "make", "dist", f"OUT={folder}")
    (tarball,) = folder.glob("*.tar.gz")
    return tarball


def unpack(tarball: Path, folder: Path) -> Path:
    run(folder, "tar", "xf", tarball)
    return folder / tarball.name.removesuffix(".tar.gz")


def use(prefix: Path, work: Path, scenarios: list[str]) -> None:
    def rows(*words: str) -> list[dict[str, float]]:
        found: list[dict[str, float]] = json.loads(run(work, wirelag, *words, "--json"))["rows"]
        return found

    wirelag = prefix / "bin/wirelag"
    work.mkdir()
    run(work, "mpicc.openmpi", "-w", "-o", "app", ROOT / "tests/programs/messages.c")
    run(work, wirelag, "record", "-o", "app.wlt", "--", *LAUNCHER, "./app")
    slow, fast = rows("replay", "app.wlt", "--on", "gige,ib-hdr", "--ppn", "1", "-o", "replay")
    require(slow["ranks"] == 2 and slow["time_us"] > fast["time_us"] > 0, "the recording replays")
    require(list(work.glob("replay/*.png")), "the replay is plotted")
    run(work, wirelag, "measure", "--seconds", "0.1", "-o", "here.csv", "--", *LAUNCHER)
    require(rows("validate", "here.csv", "--list"), "this machine is measured")
    for name in scenarios or [str(row["name"]) for row in rows("list", "scenarios")]:
        require(rows("run", name), f"{name} gives rows")
    for name in ["1"] if scenarios else [str(row["name"]) for row in rows("list", "lessons")]:
        require(rows("learn", name), f"lesson {name} gives rows")
    require("EXIT STATUS" in run(work, "man", "-M", prefix / "share/man", "wirelag"), "it has man")
    require((prefix / "share/bash-completion/completions/wirelag").is_file(), "it has completion")
    print(f"ok: {work.name} records, replays, measures and runs scenarios", flush=True)


def embed(prefix: Path, work: Path) -> None:
    flags = run(work, "pkg-config", "--cflags", "--libs", "wirelag",
                PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    examples = [path for path in (prefix / "share/doc/wirelag/examples").glob("*.c")
                if "wirelag.h" in path.read_text()]
    require(examples, "the examples are installed")
    for example in examples:
        run(work, "cc", "-o", example.stem, example, *shlex.split(flags))
        run(work, f"./{example.stem}", LD_LIBRARY_PATH=str(prefix / "lib"))
    print("ok: the examples build on the installed library", flush=True)


def use_bare(prefix: Path, work: Path) -> None:
    wirelag = prefix / "bin/wirelag"
    work.mkdir()
    (work / "traces.otf2").write_text("an anchor")
    loaded = run(work, "ldd", wirelag)
    require("hwloc" not in loaded and "otf2" not in loaded and "format2" not in loaded,
            "it loads neither hwloc nor OTF2")
    run(work, wirelag, "run", "networks")
    for words, missing in ((("inspect", "traces.otf2"), "without OTF2"),
                           (("import", "--this-machine"), "without hwloc"),
                           (("record", "-o", "t.wlt", "--", "true"), "MPI"),
                           (("measure", "-o", "m.csv", "--", *LAUNCHER), "MPI")):
        require(missing in run(work, wirelag, *words, status=1), f"{words[0]} says {missing}")
    print("ok: without OTF2, hwloc and MPI it runs, and names what is missing", flush=True)


def check_tarball(scratch: Path, scenarios: list[str]) -> None:
    tarball = pack(scratch)
    source = unpack(tarball, scratch)
    prefix = scratch / "prefix"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/another").touch()
    make(source, "install", f"PREFIX={prefix}")
    make(source, "deb")
    (package,) = source.glob("out/*.deb")
    run(scratch, "apt-get", "--simulate", "install", package)
    run(scratch, "dpkg-deb", "--extract", package, "unpacked")
    make(source, "install", f"PREFIX={scratch}/a bare one", "WITHOUT=otf2 hwloc mpi")
    shutil.rmtree(source)

    use(prefix, scratch / "tarball", scenarios)
    embed(prefix, scratch / "tarball")
    use(scratch / "unpacked/usr", scratch / "package", scenarios)
    use_bare(scratch / "a bare one", scratch / "bare")
    make(unpack(tarball, scratch), "uninstall", f"PREFIX={prefix}")
    require(sorted(prefix.rglob("*")) == [prefix / "bin", prefix / "bin/another"],
            "uninstall leaves just what was there before")


def check_clone(scratch: Path, scenarios: list[str]) -> None:
    run(scratch, "git", "clone", "--depth", "1", ROOT.as_uri(), "source")
    stage, prefix = scratch / "stage", scratch / "never-made"
    make(scratch / "source", "install", f"DESTDIR={stage}", f"PREFIX={prefix}")
    shutil.rmtree(scratch / "source")
    staged = Path(f"{stage}{prefix}")
    require(not prefix.exists(), "nothing is written outside DESTDIR")
    require(str(stage) not in (staged / "lib/pkgconfig/wirelag.pc").read_text(),
            "wirelag.pc does not name DESTDIR")
    use(staged, scratch / "clone", scenarios)
    run(ROOT, "make", "uninstall", f"DESTDIR={stage}", f"PREFIX={prefix}")
    require(not list(stage.iterdir()), "uninstall empties DESTDIR")


def check_conda(scratch: Path, scenarios: list[str]) -> None:
    """Follows the manual's recipe to the letter, in an empty home."""
    section = (ROOT / "docs/installing.md").read_text().split("## Without root")[1]
    recipe = section.split("```bash\n")[1].split("```")[0]
    source = unpack(pack(scratch), scratch)
    run(source, "bash", "-ec", recipe, HOME=str(scratch), MAMBA_ROOT_PREFIX=str(scratch / "mamba"),
        OUT="out")
    shutil.rmtree(source)
    require(f"{scratch}/wirelag-env/lib/libglib" in run(scratch, "ldd", ".local/bin/wirelag"),
            "it loads conda-forge's GLib")
    use(scratch / ".local", scratch / "conda", scenarios)


def main(routes: list[str], scenarios: list[str]) -> None:
    checks = {"tarball": check_tarball, "clone": check_clone, "conda": check_conda}
    require(set(routes) <= set(checks), f"ROUTES are among {', '.join(checks)}")
    for route in routes:
        if route == "clone" and not (ROOT / ".git").exists():
            print("skipped: a clone, as this is no git checkout")
        elif route == "conda" and not shutil.which("micromamba"):
            print("skipped: conda-forge's libraries, as micromamba is absent")
        else:
            with tempfile.TemporaryDirectory() as scratch:
                checks[route](Path(scratch), scenarios)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1].split(), sys.argv[2:])
