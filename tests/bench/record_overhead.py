#!/usr/bin/env python3
"""Measure how much recording slows LAMMPS's melt example, and fail if it is 3% or more.

Usage: record_overhead.py WIRELAG OUTDIR

Plain and recorded runs alternate, with a rank on each core (8 at most). A shared machine's speed
drifts by far more than 3%, so each recorded run is compared with the plain one before it, and the
median counts.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

MELT = "/usr/share/lammps/examples/melt/in.melt"
TARGET = 0.03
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


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        sys.exit(__doc__)
    trace = Path(arguments[1]) / "lammps-melt.wlt"
    ranks = min(8, len(os.sched_getaffinity(0)))
    lammps = ["mpirun.openmpi", "--use-hwthread-cpus", "-n", str(ranks), "lmp", "-in", MELT,
              "-log", "none"]
    recorder = [str(Path(arguments[0]).resolve()), "record", "-o", str(trace), "--force", "--"]
    runs = [(measure(lammps), measure(recorder + lammps)) for _ in range(ROUNDS)]
    print(f"Recording LAMMPS melt on {ranks} ranks, median of {ROUNDS}; target {TARGET:.0%}")
    missed = False
    for part in runs[0][0]:
        plain_s, recorded_s = sorted(((plain[part], recorded[part]) for plain, recorded in runs),
                                     key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]
        slowdown = recorded_s / plain_s - 1
        missed |= slowdown >= TARGET
        print(f"  {part:14} {plain_s:.4f} s plain, {recorded_s:.4f} s recorded: {slowdown:+.1%}"
              f"{'  MISSED' if slowdown >= TARGET else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
