"""What the benchmarks share: running a program and counting its cost, and checking a target."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import make_workload

LOGGOPS = "L=2500,o=1500,g=1000,G=6,O=0,S=65535"


@dataclass
class Cost:
    """Of a whole process and its children."""

    cpu_s: float
    wall_s: float
    memory_mib: float
    stdout: str
    stderr: str

    @property
    def rows(self) -> Any:
        return json.loads(self.stdout)["rows"]

    @property
    def messages(self) -> int:
        return count_messages(self.rows[0])


def count_messages(row: Any) -> int:
    """All that a run simulated, those of collectives, barriers and warm-ups included."""
    by_protocol = sum(each["count"] for each in row["choices"] or [] if each["kind"] == "protocol")
    return int(by_protocol or row["messages"])


def median_cost(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.cpu_s)
    return ordered[len(ordered) // 2]


def number_after(label: str, text: str) -> float:
    found = re.search(label + r"\s*([0-9.e+-]+)", text)
    if not found:
        sys.exit(f"no '{label}' in:\n{text[-2000:]}")
    return float(found[1])


class Bench:
    def __init__(self, wirelag: Path, out: Path) -> None:
        self.wirelag = wirelag.resolve()
        self.out = out.resolve()
        self.out.mkdir(parents=True, exist_ok=True)
        self.misses: list[str] = []

    def measure(self, command: Iterable[object], folder: Path | None = None) -> Cost:
        """GNU time gives the peak memory: a child of this process would inherit Python's."""
        words = [str(word) for word in command]
        peak = self.out / "peak"
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        began = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-o", str(peak), "-f", "%M", *words],
                              cwd=folder or self.out, capture_output=True, text=True, check=False,
                              env={**os.environ, "XDG_CACHE_HOME": str(self.out / "cache")})
        wall_s = time.perf_counter() - began
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed in {folder or self.out}:\n{done.stderr[-2000:]}")
        cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(cpu_s, wall_s, int(peak.read_text()) / 1024, done.stdout, done.stderr)

    def run(self, *words: object, folder: Path | None = None, turns: int = 1) -> Cost:
        """One of wirelag's commands: the turn with the median CPU time."""
        return median_cost(self.measure([self.wirelag, *words, "--json"], folder)
                           for _ in range(turns))

    def workload(self, name: str, ranks: int) -> Path:
        """A folder with trace.txt, trace.goal and SimGrid's platform."""
        folder = self.out / f"{name}-{ranks}"
        if not (folder / "complete").exists():
            make_workload.write(name, ranks, folder)
            (folder / "complete").touch()
        return folder

    def check(self, claim: str, value: float, target: str, met: bool) -> None:
        line = f"{claim}: {value:,.{0 if value >= 100 else 2}f} (target: {target})"
        print(f"{'ok  ' if met else 'MISS'} {line}", flush=True)
        if not met:
            self.misses.append(line)

    def at_least(self, claim: str, value: float, limit: float) -> None:
        self.check(claim, value, f"{limit:,g} or more", value >= limit)

    def at_most(self, claim: str, value: float, limit: float) -> None:
        self.check(claim, value, f"{limit:,g} or less", value <= limit)
