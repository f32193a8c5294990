"""Ten times the input may take 15 times the time and 12 times the memory."""

from collections.abc import Callable
from pathlib import Path

import fabrics
from harness import LOGGOPS, Bench, Cost

RING_RANKS = 16
TURNS = 3
ONE_HALO = ["bench", "halo", "--sizes", "8", "--iterations", "1", "--set", "bench.warm_up=no",
            "--set", "bench.barrier=no"]
# A barrier still starts the run. Open MPI's is a tree below 4,096 ranks, and from there sends
# log2(n) messages a rank, so left to itself the larger job would have 28 times the messages.
SAME_BARRIER = ["--set", "mpi.overrides.barrier=tree"]


def tenfold(bench: Bench, what: str, size: int, cost_of: Callable[[int], Cost],
            most_memory: float = 12) -> None:
    small, large = cost_of(size), cost_of(10 * size)
    bench.at_most(f"time for ten times {what}, over {small.cpu_s:.2f} s",
                  large.cpu_s / small.cpu_s, 15)
    bench.at_most(f"  and memory, over {small.memory_mib:.0f} MiB",
                  large.memory_mib / small.memory_mib, most_memory)


def write_simgrid_ring(path: Path, steps: int) -> None:
    step = "".join(f"{rank} compute 1000\n{rank} irecv {(rank - 1) % RING_RANKS} 0 4096\n"
                   f"{rank} send {(rank + 1) % RING_RANKS} 0 4096\n{rank} waitall\n"
                   for rank in range(RING_RANKS))
    with open(path, "w") as trace:
        trace.writelines(step for _ in range(steps))


def write_goal_ring(path: Path, steps: int) -> None:
    with open(path, "w") as trace:
        trace.write(f"num_ranks {RING_RANKS}\n")
        for rank in range(RING_RANKS):
            trace.write(f"rank {rank} {{\n")
            trace.writelines(f"l{2 * i}: send 4096b to {(rank + 1) % RING_RANKS} tag 0\n"
                             f"l{2 * i + 1}: recv 4096b from {(rank - 1) % RING_RANKS} tag 0\n"
                             + (f"l{2 * i} requires l{2 * i - 1}\n"
                                f"l{2 * i + 1} requires l{2 * i - 1}\n" if i else "")
                             for i in range(steps))
            trace.write("}\n")


def length(bench: Bench, name: str, write: Callable[[Path, int], None], *options: str) -> None:
    """Both traces are too long to be held in memory, which a short one is."""

    def replay(steps: int) -> Cost:
        write(bench.out / name, steps)
        cost = bench.run("replay", name, *options, turns=TURNS)
        (bench.out / name).unlink()
        return cost

    tenfold(bench, f"the length of {name}", 40_000, replay, most_memory=1.1)


def imported(bench: Bench, kind: str) -> None:
    def read(nodes: int) -> Cost:
        fabrics.write(kind, nodes, bench.out / "fabric.txt")
        (bench.out / f"fabric-{nodes}.cfg").unlink(missing_ok=True)
        return bench.run("import", "fabric.txt", "--on", "ib-hdr", "-o", f"fabric-{nodes}.cfg")

    def route(nodes: int) -> Cost:
        return bench.run(*ONE_HALO, *SAME_BARRIER, "--on", f"fabric-{nodes}.cfg", "--nodes", nodes,
                         "--placement", "random", turns=TURNS)

    tenfold(bench, f"the nodes, to import {kind}", 4000, read)
    tenfold(bench, "those nodes, to load them and route to each", 4000, route)


def growth(bench: Bench) -> None:
    """Ten times the trace's length, the ranks, and an imported fabric"""
    length(bench, "ring.txt", write_simgrid_ring, "--on", "ib-hdr")
    length(bench, "ring.goal", write_goal_ring, "--loggops", LOGGOPS)
    for system in ("ideal-100g", "ib-hdr"):
        tenfold(bench, f"the ranks of a halo on {system}", 10_000,
                lambda ranks: bench.run(*ONE_HALO, "--on", system, "--nodes", ranks, turns=TURNS))
    for kind in fabrics.KINDS:
        imported(bench, kind)
