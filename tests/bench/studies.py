#!/usr/bin/env python3
"""Time a study of 1,000 small runs on one thread and on two, and check the targets.

Usage: studies.py WIRELAG

The times are of whole processes, by the wall clock: planning, saving each run, and printing JSON.
They need two cores with nothing else to do.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

TURNS = 7
STUDY = ["bench", "allreduce", "--on", "gige,10gbe,ib-edr,ib-hdr", "--nodes", "2,4,8,16,32",
         "--sizes", "8:4KiB", "--vary", "fabric.link.latency=10ns..1us:5", "--json"]


def measure(wirelag: str, threads: int) -> tuple[float, bytes]:
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        done = subprocess.run([wirelag, *STUDY, "--jobs", str(threads)], stdout=subprocess.PIPE,
                              env={**os.environ, "XDG_CACHE_HOME": cache}, check=True)
        return time.perf_counter() - began, done.stdout


def check(claim: str, value: float, target: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {claim}: {value:.3g} (target: {target})")
    return met


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        sys.exit(__doc__)
    turns = [(measure(arguments[0], 1), measure(arguments[0], 2)) for _ in range(TURNS)]
    answers = {answer for turn in turns for _, answer in turn}
    if len(answers) != 1 or len(json.loads(answers.pop())["rows"]) != 1000:
        sys.exit("the study did not give the same 1,000 rows each time")
    alone = median(one[0] for one, _ in turns)
    gain = median(one[0] / two[0] for one, two in turns)
    results = [check("seconds for 1,000 small runs, on one thread", alone, "under 10", alone < 10),
               check("speed of two threads over one", gain, "1.8 or more", gain >= 1.8)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
