#!/usr/bin/env python3
"""Plant faults in simulated systems, and count how often `diagnose` ranks the planted one first.

Usage: planted.py WIRELAG [TRIALS]

Each trial draws a system, moves a few of its figures by up to 5%, plants a fault of a random
degree, simulates benchmarks with a seed of its own, and adds 5% of noise to every time. `diagnose`
gets those times and the system's name. One trial in ten has no fault. The exit status is 1 if under
nine in ten are right.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOISE = 0.05
DRIFT = 0.05
LEAST_SLOWDOWN = 1.15  # of some benchmark; a draw that does less is no fault, and is drawn again
BUDGET = "bench.message_budget=100000"
SIZES = "8,256,4KiB,32KiB,256KiB,2MiB"
FEW_RUNS = [("latency", 2, 1), ("latency", 1, 2), ("bcast", 8, 1)]  # benchmark, nodes, ppn
RUNS = [*FEW_RUNS, ("bandwidth", 2, 1), ("allreduce", 4, 2)]

# The adapter's slot, as generation and width, and the link's Gbit/s.
HOSTS = {"ib-fdr": (3, 8, 54.5), "ib-edr": (3, 16, 100), "ib-hdr": (4, 16, 200),
         "ib-ndr": (5, 16, 400), "roce-100": (3, 16, 100), "omni-path": (3, 16, 100),
         "slingshot": (4, 16, 200)}
WITH_DEVICES = ["dgx-a100", "dgx-h100"]
CAUSES = ["tcp-fallback", "no-shared-memory", "narrow-slot", "slow-link", "far-socket",
          "poor-algorithm", "host-staging", "shared-core", "congestion", "none"]

Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    planted: str
    system: str
    options: list[str]
    found: str
    verdict: str


def draw_fault(cause: str, system: str, draw: random.Random) -> list[str]:
    generation, width, gigabits = HOSTS.get(system, (4, 16, 200))
    slot = draw.choice([f"pcie{generation}-x{width // 2}", f"pcie{generation}-x{width // 4}",
                        f"pcie{generation - 1}-x{width // 2}", f"pcie{generation}-x1"])
    share = draw.choice([0.5, 0.25, draw.uniform(0.05, 0.7)])
    algorithm = draw.choice(["allreduce=linear", "allreduce=ring", "allreduce=reduce-bcast",
                             "bcast=linear", "bcast=pipeline", "bcast=chain"])
    intensity = f"load.intensity={draw.uniform(0.7, 1.6):.2f}"
    faults: dict[str, list[str]] = {
        "tcp-fallback": ["--set", "mpi.transport=tcp"],
        "no-shared-memory": ["--set", "mpi.inside_node=network"],
        "narrow-slot": ["--set", f"node.nic.slot={slot}"],
        "slow-link": ["--set", f"fabric.link.bandwidth={gigabits * share:.1f}Gbit/s"],
        "far-socket": ["--set", "node.nic.attach=socket1",
                       "--set", f"node.socket_link.latency={draw.randrange(70, 220)}ns"],
        "poor-algorithm": ["--set", f"mpi.overrides.{algorithm}"],
        "host-staging": ["--path", draw.choice(["staged", "pipelined"])],
        "shared-core": ["--load", "cpu", "--set", intensity, "--set", BUDGET],
        "congestion": ["--load", "network", "--set", intensity, "--set", BUDGET],
        "none": [],
    }
    return faults[cause]


class Clinic:
    def __init__(self, wirelag: str, folder: Path, runs: list[tuple[str, int, int]]):
        self.runs = runs
        self.wirelag = wirelag
        self.folder = folder

    def answer(self, *arguments: str) -> Row:
        done = subprocess.run([self.wirelag, *arguments, "--json"], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"planted: wirelag {' '.join(arguments)} failed:\n{done.stderr}")
        document: Row = json.loads(done.stdout)
        return document

    def benchmarks(self, system: str, options: list[str]) -> list[Row]:
        memory = ["--memory", "device"] if system in WITH_DEVICES else []
        return [row for name, nodes, ppn in self.runs for row in self.answer(
            "bench", name, "--on", system, "--nodes", str(nodes), "--ppn", str(ppn),
            "--sizes", SIZES, *memory, *options)["rows"]]

    def drift(self, system: str, draw: random.Random) -> list[str]:
        """The real machine is never quite its model."""
        settings = self.answer("show", system)["rows"][0]["settings"]
        values = {row["key"]: row["value"] for row in settings}
        options = []
        for key in ("node.nic.latency", "node.nic.send_overhead", "mpi.shm.latency",
                    "node.cpu.copy_bandwidth", "node.cpu.reduce_bandwidth"):
            number, unit = values[key].split()
            factor = draw.uniform(1 - DRIFT, 1 + DRIFT)
            options += ["--set", f"{key}={float(number) * factor:.4g}{unit}"]
        return options

    def plant(self, cause: str, draw: random.Random) -> tuple[str, list[str], list[Row]]:
        for _ in range(50):
            system = draw.choice(WITH_DEVICES if cause == "host-staging" else list(HOSTS))
            machine = [*self.drift(system, draw), "--seed", str(draw.randrange(2, 10**6))]
            fault = draw_fault(cause, system, draw)
            sound = self.benchmarks(system, machine)
            faulty = self.benchmarks(system, machine + fault)
            factors = [bad["time_us"] / good["time_us"] for good, bad in zip(sound, faulty)]
            if not fault or (max(factors) >= LEAST_SLOWDOWN and math.prod(factors) > 1):
                return system, fault, faulty
        sys.exit(f"planted: no draw of {cause} slows any benchmark")

    def trial(self, seed: int) -> Outcome:
        draw = random.Random(seed)
        cause = CAUSES[seed % len(CAUSES)]
        system, fault, rows = self.plant(cause, draw)
        path = self.folder / f"trial-{seed}.csv"
        path.write_text("benchmark,nodes,ppn,bytes,memory,time_us\n" + "".join(
            f"{row['benchmark']},{row['nodes']},{row['ppn']},{row['bytes']},{row['memory']},"
            f"{row['time_us'] * draw.lognormvariate(0, NOISE):.5g}\n" for row in rows))
        document = self.answer("diagnose", str(path), "--on", system)
        return Outcome(cause, system, fault, document["rows"][0]["cause"], document["verdict"])


def main(arguments: list[str]) -> int:
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        clinic = Clinic(arguments[0], Path(folder), RUNS)
        outcomes = [clinic.trial(seed) for seed in range(int((arguments + ["50"])[1]))]
    print(f"{'planted':18}{'trials':>7}{'first':>7}  verdicts")
    for cause in CAUSES:
        own = [outcome for outcome in outcomes if outcome.planted == cause]
        verdicts = Counter(outcome.verdict for outcome in own)
        print(f"{cause:18}{len(own):7}{sum(outcome.found == cause for outcome in own):7}  "
              + ", ".join(f"{count} {name}" for name, count in verdicts.most_common()))
    missed = [outcome for outcome in outcomes if outcome.found != outcome.planted]
    for miss in missed:
        print(f"missed: {miss.system} {' '.join(miss.options)}: {miss.found} ({miss.verdict})")
    print(f"Ranked first: {len(outcomes) - len(missed)} of {len(outcomes)}; the aim is 9 in 10.")
    return int(len(missed) > len(outcomes) / 10)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
