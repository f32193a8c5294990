"""What a message costs as the job grows, and where it meets much other traffic."""

import subprocess
from dataclasses import dataclass

from harness import Bench, Cost

RANKS = [1 << power for power in range(10, 21, 2)]
ENOUGH_MESSAGES = 4_000_000
GIB = 1024
ALLREDUCE = ["bench", "allreduce", "--sizes", "8"]
# One algorithm at every size, and no barrier, whose messages a row does not count.
SAME_MESSAGES = ["--algorithm", "recursive-doubling", "--set", "bench.barrier=no",
                 "--set", "bench.warm_up=no"]
GPUS = ["--on", "dgx-h100", "--mpi", "nccl-2", "--memory", "device", "--nodes", 2048, "--ppn", 8]
# 405 billion parameters: 8 ways tensor, 16 ways pipeline and 128 ways data parallel.
LARGE_MODEL = ["--sizes", "256MiB", *(f"--set=pattern.{setting}" for setting in (
    "group=128", "stages=16", "layers=8", "gradients=6.3GB", "compute=6s"))]


@dataclass
class Series:
    name: str
    options: list[str]
    most_gib: int


SERIES = [
    Series("flow, ib-hdr", ["--on", "ib-hdr", "--model", "flow"], 2),
    Series("loggp, ib-hdr", ["--on", "ib-hdr", "--model", "loggp"], 1),
    Series("flow, ideal-100g", ["--on", "ideal-100g", "--model", "flow"], 2),
    Series("loggp, ideal-100g", ["--on", "ideal-100g", "--model", "loggp"], 1),
]

PLOT = """
set terminal svg size 760,420 font "sans-serif,13" background "white"
set output "speed.svg"
set title "The cost of simulating an 8-byte allreduce"
set logscale xy
set xrange [700:1500000]
set yrange [10:10000]
set xlabel "ranks"
set ylabel "CPU time for each message, ns"
set xtics nomirror ({ticks})
set ytics nomirror ("10" 10, "30" 30, "100" 100, "300" 300, "1,000" 1000, "3,000" 3000)
set border 3
set grid ytics linetype 1 linecolor "#e0e0e0"
set key outside right center Left reverse autotitle columnhead
set datafile separator tab
set colorsequence podo
plot for [column=2:{columns}] "speed.tsv" using 1:column with linespoints linewidth 2
"""


def nanoseconds(cost: Cost) -> float:
    return cost.cpu_s / cost.messages * 1e9


def allreduce(bench: Bench, series: Series, ranks: int) -> Cost:
    """A small job repeats, or starting the process would flatter the ratio to a large one."""
    iterations = ENOUGH_MESSAGES // (ranks * ranks.bit_length())
    return bench.run(*ALLREDUCE, *series.options, *SAME_MESSAGES, "--nodes", ranks,
                     "--iterations", max(1, iterations))


def draw(bench: Bench, columns: dict[str, list[float]]) -> None:
    rows = [["ranks", *columns]]
    rows += [[str(ranks), *(f"{costs[i]:.0f}" for costs in columns.values())]
             for i, ranks in enumerate(RANKS)]
    for row in rows:
        print("".join(f"{cell:>19}" for cell in row)[11:])
    (bench.out / "speed.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    ticks = ", ".join(f'"{ranks:,}" {ranks}' for ranks in RANKS)
    subprocess.run(["gnuplot"], cwd=bench.out, text=True, check=True,
                   input=PLOT.format(ticks=ticks, columns=len(rows[0])))


def million(bench: Bench) -> None:
    """Nanoseconds for each message of an 8-byte allreduce, up to a million ranks"""
    columns = {}
    for series in SERIES:
        costs = [allreduce(bench, series, ranks) for ranks in RANKS]
        columns[series.name] = [nanoseconds(cost) for cost in costs]
        usual = bench.run(*ALLREDUCE, *series.options, "--nodes", RANKS[-1])
        bench.at_most(f"{series.name}: MiB at {RANKS[-1]:,} ranks, in {usual.cpu_s:.0f} s",
                      max(usual.memory_mib, costs[-1].memory_mib), series.most_gib * GIB)
        bench.at_most(f"{series.name}: a message's cost there, over that at {RANKS[0]:,}",
                      nanoseconds(costs[-1]) / nanoseconds(costs[0]), 4)
    columns["one bare event"] = [float(bench.measure([bench.out / "queue", ranks]).stdout)
                                 for ranks in RANKS]
    draw(bench, columns)


def dense(bench: Bench) -> None:
    """32 KiB alltoalls, beside the halo exchange of the trace on the same fabric"""
    for fabric in ("oversubscription=4", "topology=dragonfly"):
        system = ["--on", "ideal-100g", "--set", f"fabric.{fabric}"]
        halo = nanoseconds(bench.run("replay", "trace.txt", *system,
                                     folder=bench.workload("halo3d", 4096), turns=3))
        for algorithm, ranks in (("pairwise", 4096), ("linear", 1024)):
            cost = bench.run("bench", "alltoall", *system, "--sizes", "32KiB", "--nodes", ranks,
                             "--algorithm", algorithm)
            bench.at_most(f"{algorithm} on {ranks:,} ranks, {fabric}: {cost.cpu_s:.1f} s, and "
                          f"{nanoseconds(cost):,.0f} ns a message over a halo's {halo:,.0f}",
                          nanoseconds(cost) / halo, 5)


def training(bench: Bench) -> None:
    """A training step on 16,384 GPUs, with NCCL"""
    steps: dict[str, list[str]] = {"hybrid-parallel": LARGE_MODEL, "data-parallel": []}
    for pattern, options in steps.items():
        cost = bench.run("bench", pattern, *GPUS, *options)
        bench.at_most(f"{pattern}: seconds", cost.cpu_s, 60)
        bench.at_most(f"{pattern}: MiB", cost.memory_mib, 4 * GIB)
