"""Whole commands by the wall clock. They need two cores with nothing else to do."""

import subprocess
import sys
import time
from statistics import median

from harness import Bench

TURNS = 7
STARTS = 101
STUDY = ["bench", "allreduce", "--on", "gige,10gbe,ib-edr,ib-hdr", "--nodes", "2,4,8,16,32",
         "--sizes", "8:4KiB", "--vary", "fabric.link.latency=10ns..1us:5", "--fresh"]


def start(bench: Bench) -> None:
    """A two-rank ping-pong, from starting the process to its end"""

    def milliseconds() -> float:
        began = time.perf_counter()
        subprocess.run([bench.wirelag, "bench", "latency", "--on", "ib-hdr", "--sizes", "8"],
                       stdout=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - began) * 1e3

    bench.at_most("milliseconds", median(milliseconds() for _ in range(STARTS)), 15)


def sweep(bench: Bench) -> None:
    """1,000 small runs, on one thread and on two"""
    turns = [(bench.run(*STUDY, "--jobs", 1), bench.run(*STUDY, "--jobs", 2)) for _ in range(TURNS)]
    if len({cost.stdout for turn in turns for cost in turn}) != 1 or len(turns[0][0].rows) != 1000:
        sys.exit("the study did not give the same 1,000 rows each time")
    bench.at_most("seconds on one thread", median(one.wall_s for one, _ in turns), 10)
    bench.at_least("speed of two threads over one",
                   median(one.wall_s / two.wall_s for one, two in turns), 1.8)


def scenario(bench: Bench) -> None:
    """The whole of reduce-768, on two threads"""
    cost = bench.run("run", "reduce-768", "--jobs", 2, "--fresh")
    bench.at_most(f"seconds, with {cost.cpu_s:.0f} of CPU time", cost.wall_s, 120)
