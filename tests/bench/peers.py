"""The same five traces in wirelag, SimGrid and LogGOPSim, and on an ideal and a real system.

A figure is for whole processes, reading the trace included. wirelag runs both before and after each
run of a peer, so that the two meet the same noise, and each one's median counts.
"""

import os
import resource
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from harness import LOGGOPS, Bench, Cost, median_cost, number_after

WORKLOADS = [("halo3d", 4096), ("allreduce", 1024), ("alltoall", 1024), ("incast", 16384),
             ("randperm", 16384)]
OWN_TURNS = 3
# SimGrid's plain flow model, with the two options that make it fastest.
SIMGRID_NEUTRAL = [
    "-no-privatize", "-platform", "platform.xml", "-hostfile", "hostfile", "-replay", "trace.txt",
    "--cfg=contexts/stack-size:128", "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0", "--cfg=network/latency-factor:1",
    "--cfg=network/bandwidth-factor:1", "--cfg=network/weight-S:0",
]

# Runs a peer on a workload's folder and ranks, and gives its cost and the microseconds it predicts.
Peer = Callable[[Path, int], tuple[Cost, float]]


def race(bench: Bench, options: list[str], name: str, peer: Peer) -> list[tuple[Cost, Cost]]:
    print(f"{'':16}{'wirelag':>30}{name:>32}")
    print(f"{'workload':10}{'ranks':>6}" + f"{'CPU s':>8}{'MiB':>6}{'predicted us':>16}  " * 2
          + f"{'ratio':>6}")
    results = []
    for workload, ranks in WORKLOADS:
        folder = bench.workload(workload, ranks)
        before = [bench.run("replay", *options, folder=folder) for _ in range(OWN_TURNS)]
        theirs, their_us = peer(folder, ranks)
        after = [bench.run("replay", *options, folder=folder) for _ in range(OWN_TURNS)]
        ours = median_cost(before + after)
        print(f"{workload:10}{ranks:6}"
              f"{ours.cpu_s:8.3f}{ours.memory_mib:6.0f}{ours.rows[0]['time_us']:16.1f}  "
              f"{theirs.cpu_s:8.3f}{theirs.memory_mib:6.0f}{their_us:16.1f}  "
              f"{theirs.cpu_s / ours.cpu_s:6.1f}", flush=True)
        results.append((ours, theirs))
    return results


def simgrid(bench: Bench) -> None:
    """The flow model beside SimGrid's"""

    def replay(folder: Path, ranks: int) -> tuple[Cost, float]:
        cost = bench.measure(["smpirun", "-np", ranks, *SIMGRID_NEUTRAL], folder)
        return cost, number_after("Simulation time", cost.stderr) * 1e6

    # SimGrid keeps a file open for each rank.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    results = race(bench, ["trace.txt", "--on", "ideal-100g", "--model", "flow"], "SimGrid", replay)
    ratios = [theirs.cpu_s / ours.cpu_s for ours, theirs in results]
    bench.at_least("speed over SimGrid's, geometric mean", geometric_mean(ratios), 100)
    bench.at_least("speed over SimGrid's, least", min(ratios), 25)
    bench.at_most("memory over SimGrid's, most",
                  max(ours.memory_mib / theirs.memory_mib for ours, theirs in results), 0.25)


def loggopsim(bench: Bench) -> None:
    """--loggops beside LogGOPSim, if LOGGOPSIM_DIR names a folder that has it and its txt2bin"""
    if not os.environ.get("LOGGOPSIM_DIR"):
        print("skipped: LOGGOPSIM_DIR is not set")
        return
    build = Path(os.environ["LOGGOPSIM_DIR"]).resolve()
    parameters = [word for pair in LOGGOPS.split(",") for word in f"-{pair}".split("=")]

    def replay(folder: Path, _: int) -> tuple[Cost, float]:
        convert = bench.measure([build / "txt2bin", "-i", "trace.goal", "-o", "trace.bin"], folder)
        cost = bench.measure([build / "LogGOPSim", "-f", "trace.bin", *parameters], folder)
        (folder / "trace.bin").unlink()
        cost.cpu_s += convert.cpu_s
        cost.memory_mib = max(cost.memory_mib, convert.memory_mib)
        return cost, number_after(r"Maximum finishing time at host \d+:", cost.stdout) / 1e3

    results = race(bench, ["trace.goal", "--loggops", LOGGOPS], "LogGOPSim", replay)
    ratios = [theirs.cpu_s / ours.cpu_s for ours, theirs in results]
    bench.at_least("speed over LogGOPSim's, geometric mean", geometric_mean(ratios), 10)
    bench.at_least("speed over LogGOPSim's, least", min(ratios), 10)


def detail(bench: Bench) -> None:
    """What the whole node and library model costs"""
    for workload, ranks in WORKLOADS:
        folder = bench.workload(workload, ranks)
        turns = [[bench.run("replay", "trace.txt", "--on", system, folder=folder)
                  for system in ("ideal-100g", "ib-hdr")] for _ in range(OWN_TURNS)]
        ideal, real = (median_cost(costs) for costs in zip(*turns))
        bench.at_most(f"{workload} on ib-hdr, {real.cpu_s:.3f} s, over ideal-100g",
                      real.cpu_s / ideal.cpu_s, 3)
