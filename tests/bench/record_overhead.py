"""How much recording slows LAMMPS's melt example.

Plain and recorded runs alternate, with a rank on each core (8 at most). A shared machine's speed
drifts by far more than 3%, so each recorded run is compared with the plain one before it, and the
median counts.
"""

import os
import re
import subprocess
import sys
import time

from harness import Bench

MELT = "/usr/share/lammps/examples/melt/in.melt"
TARGET_PERCENT = 3
ROUNDS = 61
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMP_NUM_THREADS": "1",
}


def measure(command: list[str]) -> dict[str, float]:
    start = time.perf_counter()
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=600)
    whole_s = time.perf_counter() - start
    loop = re.search(r"Loop time of (\S+)", done.stdout)
    if done.returncode or not loop:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return {"time steps": float(loop[1]), "whole command": whole_s}


def recorder(bench: Bench) -> None:
    """What recording costs the recorded program"""
    trace = bench.out / "lammps-melt.wlt"
    ranks = min(8, len(os.sched_getaffinity(0)))
    lammps = ["mpirun.openmpi", "--use-hwthread-cpus", "-n", str(ranks), "lmp", "-in", MELT,
              "-log", "none"]
    record = [str(bench.wirelag), "record", "-o", str(trace), "--force", "--"]
    runs = [(measure(lammps), measure(record + lammps)) for _ in range(ROUNDS)]
    for part in runs[0][0]:
        plain_s, recorded_s = sorted(((plain[part], recorded[part]) for plain, recorded in runs),
                                     key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]
        percent = 100 * (recorded_s / plain_s - 1)
        bench.check(f"percent added to the {plain_s:.3f} s of LAMMPS's {part} on {ranks} ranks",
                    percent, f"under {TARGET_PERCENT}", percent < TARGET_PERCENT)
