#!/usr/bin/env python3
"""Run libFuzzer on each parser for so many CPU seconds, and report what each did.

Usage: run.py FOLDER SECONDS JOBS [TARGET...]

FOLDER holds bin/fuzzer. It gets each target's corpus, which the next run starts from, its log, and
any input that showed a fault. Once that is mended, move the input to tests/fuzz/found/TARGET/.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# The files whose literals make a target's dictionary, which so keeps up with the parser.
SOURCES = {
    "lines": ["base/banner.c"],
    "quantity": ["base/units.c", "study/ranges.c"],
    "system": ["system/**/*.c", "node/load.c"],
    "scenario": ["study/scenario*.c", "study/request.c", "study/measured.c", "report/lesson/*.c"],
    "options": ["study/request.c", "system/*_settings.c", "workload/benchmark.c",
                "workload/timing.c", "workload/pattern.c", "study/ranges.c"],
    "collective-rules": ["mpi/selection_[rc]*.c", "mpi/coll/algorithm.c", "mpi/coll/choice.c"],
    "formula": ["report/lesson/formula.c", "report/lesson/selection.c"],
    "interruptions": ["base/units.c"],
    "rank-file": ["study/rank_file.c"],
    "script": ["study/env/*.c"],
    "openmpi-rules": ["study/env/openmpi_rules.c"],
    "measurements": ["import/measurement/*.c"],
    "description": ["import/machine/*.c"],
    "xml": ["import/machine/hwloc.c", "import/machine/nccl.c", "import/machine/simgrid*.c"],
    "simgrid": ["workload/simgrid*.c"],
    "goal": ["workload/goal*.c"],
    "chakra": ["workload/chakra*.c"],
}
EDGES = ["0", "-1", "4194303", "2147483648", "4294967295", "9223372036854775807", "1e308", "nan",
         "inf", "\\x0aNEXT FILE\\x0a"]


def write_dictionary(target: str, path: Path) -> None:
    words = set(EDGES)
    for pattern in SOURCES.get(target, []):
        for source in (ROOT / "sim").glob(pattern):
            for literal in re.findall(r'"([\w.:/#=@ -]{2,48})"', source.read_text(), re.ASCII):
                if literal.count(" ") < 3 and not literal.endswith(".h"):
                    words.update([literal, *filter(None, literal.split("."))])
    path.write_text("".join(f'"{word}"\n' for word in sorted(words)))


def wait(process: subprocess.Popen[bytes], seconds: float) -> tuple[int, float]:
    """libFuzzer's own limit is on the wall clock. SIGUSR1 ends it in good order."""
    while True:
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        if ended:
            process.returncode = os.waitstatus_to_exitcode(status)
            return process.returncode, usage.ru_utime + usage.ru_stime
        fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        if sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") >= seconds:
            os.kill(process.pid, signal.SIGUSR1)
        time.sleep(0.25)


def last_number(pattern: str, log: str) -> int:
    return int(([0] + re.findall(pattern, log))[-1])


def fuzz(folder: Path, target: str, seconds: float) -> bool:
    own = folder / "targets" / target
    (own / "corpus").mkdir(parents=True, exist_ok=True)
    write_dictionary(target, own / "dictionary")
    starts = filter(Path.is_dir, (folder / "seeds" / target, HERE / "found" / target))
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as scratch, open(own / "log", "w") as output:
        process = subprocess.Popen(
            [folder / "bin/fuzzer", own / "corpus", *starts, f"-dict={own}/dictionary",
             f"-artifact_prefix={own}/", "-max_len=16384", "-len_control=10", "-timeout=0",
             "-report_slow_units=600", "-print_final_stats=1"],
            env={**os.environ, "FUZZ_TARGET": target, "TMPDIR": scratch, "WIRELAG_PATH": "",
                 "G_SLICE": "always-malloc", "UBSAN_OPTIONS": "print_stacktrace=1",
                 "LSAN_OPTIONS": f"suppressions={HERE}/leaks.supp:print_suppressions=0",
                 "ASAN_OPTIONS": "handle_abort=1:handle_sigtrap=1:malloc_context_size=12"},
            cwd=scratch, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        status, used = wait(process, seconds)
    log = (own / "log").read_text(errors="replace")
    executions = last_number(r"number_of_executed_units: (\d+)", log)
    edges = last_number(r" cov: (\d+)", log)
    verdict = f"FAULT: see {own}/log" if status or not executions else "ok"
    print(f"{target:18}{used:12.0f}{executions:12}{edges:8}  {verdict}", flush=True)
    return verdict == "ok"


def main(arguments: list[str]) -> int:
    if len(arguments) < 3:
        sys.exit(__doc__)
    folder = Path(arguments[0]).resolve()
    known = subprocess.check_output([folder / "bin/fuzzer"], text=True).split()
    targets = arguments[3:] or known
    if not set(targets) <= set(known):
        sys.exit(f"the targets are: {' '.join(known)}")
    subprocess.run([sys.executable, "-B", ROOT / "tests/commands/seeds.py", folder / "seeds"],
                   check=True)
    print(f"{'target':18}{'CPU seconds':>12}{'executions':>12}{'edges':>8}", flush=True)
    with ThreadPoolExecutor(int(arguments[2])) as pool:
        verdicts = list(pool.map(lambda target: fuzz(folder, target, float(arguments[1])), targets))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
