#!/usr/bin/env python3
"""Measure wirelag's speed and memory, and fail if a target is missed.

Usage: bench.py WIRELAG OUTDIR [PART...]    (all the parts by default)
"""

import sys
from pathlib import Path

import growth
import instructions
import packets
import peers
import ranks
import record_overhead
import studies
from harness import Bench

PARTS = {part.__name__: part for part in (
    instructions.instructions, studies.start, peers.simgrid, peers.detail, peers.loggopsim,
    ranks.million, ranks.dense, ranks.training, growth.growth, studies.scenario, studies.sweep,
    packets.packets, record_overhead.recorder,
)}


def main(arguments: list[str]) -> int:
    if len(arguments) < 2 or set(arguments[2:]) - set(PARTS):
        parts = "".join(f"\n  {name:14}{part.__doc__}" for name, part in PARTS.items())
        sys.exit(f"{__doc__}{parts}")
    bench = Bench(Path(arguments[0]), Path(arguments[1]))
    for name in arguments[2:] or PARTS:
        print(f"\n== {name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name](bench)
    print(f"\n{len(bench.misses)} missed", *bench.misses, sep="\n  ")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
