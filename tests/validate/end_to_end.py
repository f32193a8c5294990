#!/usr/bin/env python3
"""Measure this machine twice, record a program on one transport, and predict it on the other.

Usage: end_to_end.py WIRELAG EXCHANGE FOLDER

`wirelag measure` runs over Open MPI's shared memory and over its loopback TCP, and a system is
calibrated on each. The program is recorded over shared memory only. The exit status is 1 if the
replay on the TCP system misses the program's real time there by more than 15%. The machine must be
quiet. FOLDER keeps the files.
"""

import json
import statistics
import sys
from pathlib import Path

from validate import ENVIRONMENT, output_of, warn_if_busy

RUNS = 3
# A virtual machine's speed changes from one minute to the next, so one round proves little.
ROUNDS = 5
SECONDS = "8"
LIMIT = 0.15
TRANSPORTS = {"shared memory": "self,vader", "loopback TCP": "self,tcp"}
ENVIRONMENT["OMPI_MCA_btl_tcp_if_include"] = "lo"


def launcher(btl: str) -> list[str]:
    return ["mpirun.openmpi", "--use-hwthread-cpus", "--bind-to", "hwthread", "-n", "2",
            "--mca", "btl", btl]


def calibrate(wirelag: str, btl: str, stem: Path) -> str:
    output_of([wirelag, "measure", "-o", f"{stem}.csv", "--seconds", SECONDS, "--", *launcher(btl)])
    output_of([wirelag, "calibrate", f"{stem}.csv", "--on", "ib-hdr", "--env", "OMPI_MCA_pml=ob1",
               "--env", f"OMPI_MCA_btl={btl}", "-o", f"{stem}.cfg"])
    return f"{stem}.cfg"


def compare(wirelag: str, program: str, trace: str, transport: str) -> float:
    """Prints one row, and returns its error."""
    btl = TRANSPORTS[transport]

    def run() -> list[list[str]]:
        return [output_of([*launcher(btl), program]).split() for _ in range(RUNS)]

    runs = run()
    system = calibrate(wirelag, btl, Path(trace).with_name(btl.split(",")[1]))
    runs += run()
    real, calm = (statistics.median(float(one[i]) / 1000 for one in runs) for i in (0, 1))
    (row,) = json.loads(output_of([wirelag, "replay", trace, "--on", system, "--json"]))["rows"]
    predicted: float = row["time_us"] / 1000
    error = predicted / real - 1
    print(f"{transport:16}{real:11.1f}{calm:14.1f}{predicted:11.1f}{error:+8.1%}", flush=True)
    return error


def main(arguments: list[str]) -> int:
    if len(arguments) != 3:
        sys.exit(__doc__)
    wirelag, program, folder = arguments[0], arguments[1], Path(arguments[2])
    folder.mkdir(parents=True, exist_ok=True)
    warn_if_busy()
    trace = str(folder / "exchange.wlt")
    output_of([wirelag, "record", "-o", trace, "--force", "--",
               *launcher(TRANSPORTS["shared memory"]), program])
    print(f"Two ranks, recorded over shared memory. A real time is the median of {RUNS} runs before"
          f" measuring and {RUNS} after.\n\n{'transport':16}{'real (ms)':>11}{'undisturbed':>14}"
          f"{'predicted':>11}{'error':>8}")
    compare(wirelag, program, trace, "shared memory")
    error = statistics.median(compare(wirelag, program, trace, "loopback TCP")
                              for _ in range(ROUNDS))
    print(f"\nOver TCP the median error, {error:+.1%}, "
          f"{'is within' if abs(error) <= LIMIT else 'MISSED'} {LIMIT:.0%}.")
    return int(abs(error) > LIMIT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
