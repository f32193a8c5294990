#!/usr/bin/env python3
"""Measure wirelag's CPU time and memory beside SimGrid's and LogGOPSim's, and check the targets.

Usage: compare.py WIRELAG OUTDIR

Each figure is for whole processes, reading the trace included. The two programs take turns, so
that both meet the same noise, and the turn with the median ratio is reported.
LogGOPSim runs if LOGGOPSIM_DIR names a folder that has its txt2bin and LogGOPSim.
"""

import json
import os
import re
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

WORKLOADS = [("halo3d", 1024), ("allreduce", 512), ("alltoall", 256), ("incast", 4096),
             ("randperm", 2048)]
RUNS = 7
LOGGOPS = "L=2500,o=1500,g=1000,G=6,O=0,S=65535"
# SimGrid's plain flow model, with the two options that make it fastest.
SIMGRID_NEUTRAL = [
    "-no-privatize", "-platform", "platform.xml", "-hostfile", "hostfile", "-replay", "trace.txt",
    "--cfg=contexts/stack-size:128", "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0", "--cfg=network/latency-factor:1",
    "--cfg=network/bandwidth-factor:1", "--cfg=network/weight-S:0",
]


@dataclass
class Cost:
    cpu_s: float
    memory_mib: float
    output: str


def measure(command: list[str], folder: Path) -> Cost:
    """GNU time gives the peak memory: a child of this process would inherit Python's."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(["/usr/bin/time", "-o", "peak", "-f", "%M", *command], cwd=folder,
                          capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed in {folder}:\n{done.stderr[-2000:]}")
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(cpu_s, int((folder / "peak").read_text()) / 1024, done.stdout + done.stderr)


def number_after(label: str, text: str) -> float:
    found = re.search(label + r"\s*([0-9.e+-]+)", text)
    if not found:
        sys.exit(f"no '{label}' in:\n{text[-2000:]}")
    return float(found[1])


class Bench:
    def __init__(self, wirelag: Path, out: Path) -> None:
        self.wirelag = wirelag
        self.out = out
        self.misses = 0

    def workload(self, name: str, ranks: int) -> Path:
        folder = self.out / f"{name}-{ranks}"
        if not (folder / "complete").exists():
            generator = Path(__file__).with_name("make_workload.py")
            subprocess.run([sys.executable, generator, name, str(ranks), folder], check=True,
                           stdout=subprocess.DEVNULL)
            (folder / "complete").touch()
        return folder

    def ours(self, folder: Path, abstract: bool) -> Cost:
        how = ["trace.goal", "--loggops", LOGGOPS] if abstract else \
              ["trace.txt", "--on", "ideal-100g", "--model", "flow"]
        return measure([str(self.wirelag), "replay", *how, "--json"], folder)

    def check(self, claim: str, value: float, target: str, met: bool) -> None:
        print(f"{'ok  ' if met else 'MISS'} {claim}: {value:.3g} (target: {target})")
        self.misses += not met

    def against(self, peer: str, loggopsim: Path | None) -> list[tuple[Cost, Cost]]:
        print(f"\n{'':22}{'wirelag':>30}{peer:>32}")
        print(f"{'workload':10}{'ranks':>6}{'':6}"
              + f"{'CPU s':>8}{'MiB':>6}{'predicted us':>16}  " * 2 + f"{'ratio':>6}")
        results = []
        for name, ranks in WORKLOADS:
            folder = self.workload(name, ranks)
            turns = [(self.ours(folder, loggopsim is not None),
                      run_loggopsim(loggopsim, folder) if loggopsim else run_simgrid(folder, ranks))
                     for _ in range(RUNS)]
            turns.sort(key=lambda turn: turn[1][0].cpu_s / turn[0].cpu_s)
            ours, (theirs, their_us) = turns[RUNS // 2]
            our_us = json.JSONDecoder().raw_decode(ours.output)[0]["rows"][0]["time_us"]
            print(f"{name:10}{ranks:6}{'':6}{ours.cpu_s:8.3f}{ours.memory_mib:6.0f}{our_us:16.1f}  "
                  f"{theirs.cpu_s:8.3f}{theirs.memory_mib:6.0f}{their_us:16.1f}  "
                  f"{theirs.cpu_s / ours.cpu_s:6.1f}", flush=True)
            results.append((ours, theirs))
        return results

    def simgrid(self) -> None:
        results = self.against("SimGrid", None)
        ratios = [theirs.cpu_s / ours.cpu_s for ours, theirs in results]
        memory = max(ours.memory_mib / theirs.memory_mib for ours, theirs in results)
        mean = geometric_mean(ratios)
        self.check("speed over SimGrid's, geometric mean", mean, "20 or more", mean >= 20)
        self.check("speed over SimGrid's, least", min(ratios), "5 or more", min(ratios) >= 5)
        self.check("memory over SimGrid's, most", memory, "under 1", memory < 1)

    def loggopsim(self) -> None:
        if not os.environ.get("LOGGOPSIM_DIR"):
            print("\nskipped LogGOPSim: LOGGOPSIM_DIR is not set")
            return
        results = self.against("LogGOPSim", Path(os.environ["LOGGOPSIM_DIR"]).resolve())
        ratios = [theirs.cpu_s / ours.cpu_s for ours, theirs in results]
        mean = geometric_mean(ratios)
        self.check("speed over LogGOPSim's, geometric mean", mean, "4 or more", mean >= 4)
        self.check("speed over LogGOPSim's, least", min(ratios), "4 or more", min(ratios) >= 4)

    def incast(self) -> None:
        print()
        for abstract in (False, True):
            small, large = (min(self.ours(self.workload("incast", ranks), abstract).cpu_s
                                for _ in range(RUNS))
                            for ranks in (4096, 16384))
            self.check(f"incast at 16,384 ranks over 4,096, {'loggops' if abstract else 'flow'}",
                       large / small, "6 or less", large / small <= 6)

    def length(self) -> None:
        """Both traces are too long to be held in memory, which a short one is."""
        peaks = []
        for steps in (20_000, 200_000):
            folder = self.out / f"ring-{steps}"
            folder.mkdir(parents=True, exist_ok=True)
            step = "".join(f"{rank} compute 1000\n{rank} irecv {(rank - 1) % 16} 0 4096\n"
                           f"{rank} send {(rank + 1) % 16} 0 4096\n{rank} waitall\n"
                           for rank in range(16))
            with open(folder / "trace.txt", "w") as trace:
                trace.writelines(step for _ in range(steps))
            command = [str(self.wirelag), "replay", "trace.txt", "--on", "ib-hdr"]
            peaks.append(measure(command, folder).memory_mib)
            (folder / "trace.txt").unlink()
        growth = peaks[1] / peaks[0]
        self.check(f"memory for a trace ten times longer, over {peaks[0]:.0f} MiB", growth,
                   "1.1 or less", growth <= 1.1)


def run_simgrid(folder: Path, ranks: int) -> tuple[Cost, float]:
    cost = measure(["smpirun", "-np", str(ranks), *SIMGRID_NEUTRAL], folder)
    return cost, number_after("Simulation time", cost.output) * 1e6


def run_loggopsim(build: Path, folder: Path) -> tuple[Cost, float]:
    convert = measure([str(build / "txt2bin"), "-i", "trace.goal", "-o", "trace.bin"], folder)
    options = [word for pair in LOGGOPS.split(",") for word in f"-{pair}".split("=")]
    simulate = measure([str(build / "LogGOPSim"), "-f", "trace.bin", *options], folder)
    cost = Cost(convert.cpu_s + simulate.cpu_s, max(convert.memory_mib, simulate.memory_mib), "")
    return cost, number_after(r"Maximum finishing time at host \d+:", simulate.output) / 1e3


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        sys.exit(__doc__)
    # SimGrid keeps a file open for each rank.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    bench = Bench(Path(arguments[0]).resolve(), Path(arguments[1]).resolve())
    bench.simgrid()
    bench.loggopsim()
    bench.incast()
    bench.length()
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
