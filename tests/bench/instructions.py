#!/usr/bin/env python3
"""Count the instructions that a message costs, and fail if a count has grown by more than 10%.

Usage: instructions.py WIRELAG OUTDIR [--store]    (--store rewrites the stored counts)

Callgrind's counts repeat exactly, however busy the machine is. Each case is run at two sizes, and
the difference is divided by that of their messages, so that starting and reporting cancel out. The
stored counts are those of the default compiler flags, and are kept for each kind of processor.
"""

import json
import platform
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from subprocess import run

from harness import LOGGOPS, Bench, count_messages, number_after

STORED = Path(__file__).with_name("instructions.json")
MOST_GROWTH = 1.1


@dataclass
class Case:
    name: str
    command: str  # {} is a size, or the folder of the workload with that many ranks
    sizes: tuple[int, int]
    workload: str = ""


def replay(workload: str, sizes: tuple[int, int], system: str = "ideal-100g") -> Case:
    return Case(f"{workload} on {system}", f"replay {{}}/trace.txt --on {system}", sizes, workload)


CASES = [
    replay("halo3d", (8, 64)),
    replay("allreduce", (4, 32)),
    replay("alltoall", (16, 128)),
    replay("incast", (256, 2048)),
    replay("randperm", (32, 256)),
    replay("halo3d", (8, 64), "ib-hdr"),
    replay("allreduce", (4, 32), "ib-hdr"),
    Case("allreduce on LogGOPS", f"replay {{}}/trace.goal --loggops {LOGGOPS}", (4, 32),
         "allreduce"),
    Case("a collective with loggp",
         "bench allreduce --on ib-hdr --model loggp --nodes 64 --sizes 8 --iterations {}", (1, 11)),
    Case("a pipeline of segments",
         "bench reduce --on ib-ddr --mpi openmpi-1.5 --nodes 2 --ppn 4 --sizes 2MiB "
         "--algorithm pipeline --set bench.warm_up=no --iterations {}", (1, 2)),
    Case("linear alltoall on a taper",
         "bench alltoall --on ib-hdr --nodes 32 --sizes 32KiB --algorithm linear --set "
         "fabric.leaf_ports=8 --set fabric.oversubscription=2 --iterations {}", (1, 2)),
    Case("a crowd of flows",
         "bench alltoall --on ideal-100g --nodes {} --sizes 32KiB --algorithm linear --set "
         "fabric.oversubscription=4 --set bench.warm_up=no --iterations 1", (2, 192)),
    Case("NCCL's ring",
         "bench allreduce --on dgx-h100 --mpi nccl-2 --nodes 2 --ppn 8 --sizes 16MiB "
         "--algorithm ring --iterations {}", (1, 2)),
    Case("16 packets through a switch",
         "bench incast --on ib-hdr --model packet --nodes 9 --sizes 64KiB --iterations {}",
         (1, 41)),
]


def count(bench: Bench, case: Case, size: int) -> tuple[float, int]:
    """The instructions of the whole process, and its messages."""
    filler = bench.workload(case.workload, size).name if case.workload else size
    done = run(["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", bench.wirelag,
                *case.command.format(filler).split(), "--jobs", "1", "--json"],
               cwd=bench.out, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{case.name} failed:\n{done.stderr[-2000:]}")
    row = json.loads(done.stdout)["rows"][0]
    return number_after("Collected :", done.stderr), count_messages(row)


def count_all(bench: Bench) -> dict[str, int]:
    def per_message(case: Case) -> int:
        (few_instructions, few), (instructions, many) = (count(bench, case, size)
                                                         for size in case.sizes)
        return round((instructions - few_instructions) / (many - few))

    # Cases share workloads, which the threads must not write at once.
    for case in CASES:
        for size in case.sizes if case.workload else ():
            bench.workload(case.workload, size)
    with ThreadPoolExecutor(2) as pool:
        return dict(zip((case.name for case in CASES), pool.map(per_message, CASES)))


def instructions(bench: Bench) -> None:
    """Instructions for each message, against the stored counts"""
    stored = json.loads(STORED.read_text()).get(platform.machine())
    if stored is None:
        print(f"skipped: no counts are stored for {platform.machine()}")
        return
    for name, now in count_all(bench).items():
        if name not in stored:
            sys.exit(f"no count is stored for {name}; run make store-instructions")
        bench.at_most(name, now, int(stored[name] * MOST_GROWTH))
        if now * MOST_GROWTH < stored[name]:
            print(f"     that is well below {stored[name]:,}: keep it with make store-instructions")


def main(arguments: list[str]) -> int:
    if len(arguments) < 2 or arguments[2:] not in ([], ["--store"]):
        sys.exit(__doc__)
    bench = Bench(Path(arguments[0]), Path(arguments[1]))
    if arguments[2:]:
        stored = json.loads(STORED.read_text()) | {platform.machine(): count_all(bench)}
        STORED.write_text(json.dumps(stored, indent=2) + "\n")
    else:
        instructions(bench)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
