#!/usr/bin/env python3
"""Run a real request-and-reply program on this machine, and set wirelag's predictions beside it.

Usage: validate.py WIRELAG REMOTE_READ

The model is given the idle run's mean and the scheduler's slice, and nothing else. The exit status
is 1 if a prediction misses its limit. The machine must be quiet.
"""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SECONDS = 4
GAP_US = 100
POLLING_ERROR = 0.15
COMPETING_FACTOR = 2
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


@dataclass(frozen=True)
class Times:
    mean_us: float
    median_us: float


@dataclass(frozen=True)
class Condition:
    name: str
    interval_us: int = 0
    competes: bool = False
    yields: bool = False

    def limit(self) -> str:
        return f"factor {COMPETING_FACTOR}" if self.competes else f"{POLLING_ERROR:.0%}"

    def allows(self, ratio: float) -> bool:
        if self.competes:
            return 1 / COMPETING_FACTOR <= ratio <= COMPETING_FACTOR
        return abs(ratio - 1) <= POLLING_ERROR


IDLE = Condition("idle")
PREDICTED = [
    *(Condition(f"checks every {interval} us", interval) for interval in (10, 100, 1000)),
    Condition("competing process, spin", competes=True),
    Condition("competing process, yield", competes=True, yields=True),
]


def output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"validate: {error}")
    if done.returncode:
        sys.exit(f"validate: {' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def warn_if_busy() -> None:
    if os.getloadavg()[0] > len(os.sched_getaffinity(0)) - 1:
        print(f"warning: the load average is {os.getloadavg()[0]:.1f}, and other processes will "
              "disturb the measurements", file=sys.stderr)


def core_of(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


class Machine:
    """Runs the real program on two CPUs, of different cores where there are any."""

    def __init__(self, program: str):
        first, *others = sorted(os.sched_getaffinity(0))
        if not others:
            sys.exit("validate: needs two CPUs, and may use only one")
        self.program = program
        self.cpus = (first, min(others, key=lambda cpu: core_of(cpu) == core_of(first)))

    @contextlib.contextmanager
    def competitor(self) -> Iterator[None]:
        """A process that never sleeps, on the target's CPU. It ends by itself if orphaned."""
        loop = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100000))"
        with subprocess.Popen([sys.executable, "-c", loop]) as process:
            try:
                os.sched_setaffinity(process.pid, {self.cpus[1]})
                yield
            finally:
                process.kill()

    def run(self, yields: bool, *arguments: int) -> Times:
        count, mean_us, median_us = output_of(
            ["mpirun.openmpi", "--use-hwthread-cpus", "--bind-to", "none", "-n", "2",
             "--mca", "mpi_yield_when_idle", str(int(yields)),
             self.program, *map(str, (*self.cpus, SECONDS, *arguments))]).split()
        if not int(count):
            sys.exit("validate: the program took no samples")
        return Times(float(mean_us), float(median_us))

    def slice_us(self) -> float:
        with self.competitor():
            return self.run(False).median_us

    def measure(self, condition: Condition) -> Times:
        with self.competitor() if condition.competes else contextlib.nullcontext():
            return self.run(condition.yields, GAP_US, condition.interval_us)


class Model:
    """Two ranks on a node of the catalogue, with the idle run's delay between their cores."""

    def __init__(self, wirelag: str, idle_us: float, slice_us: float):
        self.wirelag = wirelag
        self.slice_us = slice_us
        self.latency_us = 0.0
        self.latency_us = max(0, idle_us - self.predict(IDLE).mean_us) / 2

    def predict(self, condition: Condition) -> Times:
        settings = ["mpi.shm=vader", f"mpi.shm.latency={self.latency_us:.6f}us",
                    f"bench.gap={GAP_US}us", "bench.request_size=8"]
        if condition.competes:
            settings += ["load.competitor.first_rank=1",
                         f"load.competitor.time_slice={self.slice_us:.3f}us"]
        progress = (f"poll:{condition.interval_us}us" if condition.interval_us
                    else "yield" if condition.yields else "spin")
        (row,) = json.loads(output_of(
            [self.wirelag, "bench", "remote-read", "--on", "ib-hdr", "--mpi", "openmpi-4.1",
             "--nodes", "1", "--ppn", "2", "--sizes", "64", "--progress", progress,
             "--load", "cpu" if condition.competes else "idle", "--json",
             *(f"--set={setting}" for setting in settings)]))["rows"]
        return Times(row["time_us"], row["p50_us"])


def print_line(*cells: str) -> None:
    name, *numbers, verdict = cells
    print(f"{name:26}{''.join(f'{cell:>11}' for cell in numbers)}  {verdict}".rstrip(), flush=True)


def print_row(condition: Condition, measured: Times, predicted: Times, verdict: str) -> None:
    print_line(condition.name, f"{measured.mean_us:.2f}", f"{predicted.mean_us:.2f}",
               f"{predicted.mean_us / measured.mean_us - 1:+.1%}",
               f"{measured.median_us:.2f}", f"{predicted.median_us:.2f}", verdict)


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        sys.exit(__doc__)
    machine = Machine(arguments[1])
    warn_if_busy()
    idle = machine.measure(IDLE)
    model = Model(arguments[0], idle.mean_us, machine.slice_us())
    print(f"8-byte requests and 64-byte replies through shared memory, {GAP_US} us apart, on CPUs "
          f"{machine.cpus[0]} and {machine.cpus[1]}.\n"
          f"Fitted: {model.latency_us:.3f} us between the cores. "
          f"Measured: a time slice of {model.slice_us:.0f} us.\n")
    print_line("", "mean (us)", "", "", "median (us)", "", "")
    print_line("condition", "measured", "model", "error", "measured", "model", "")
    print_row(IDLE, idle, model.predict(IDLE), "fitted")
    missed = False
    for condition in PREDICTED:
        measured, predicted = machine.measure(condition), model.predict(condition)
        holds = condition.allows(predicted.mean_us / measured.mean_us)
        missed |= not holds
        print_row(condition, measured, predicted,
                  f"predicted, {'within' if holds else 'MISSED'} {condition.limit()}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
