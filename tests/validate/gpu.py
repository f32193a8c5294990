#!/usr/bin/env python3
"""Set a real GPU's copies and kernels against a system's predictions, and fail past 20%.

Usage: gpu.py WIRELAG SYSTEM FILE...    (each FILE is gpu_costs' output; their medians count)
"""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from statistics import median
from typing import Any

MOST_ERROR = 0.2
SIZES = [64 << 10, 1 << 20, 16 << 20, 1 << 30]
COPY_STAGES = {"to_device": "copy to device", "from_device": "copy to host"}


def read_totals(files: list[str]) -> dict[tuple[str, int], float]:
    totals = defaultdict(list)
    for name in files:
        with open(name) as file:
            for row in csv.DictReader(line for line in file if not line.startswith("#")):
                totals[row["operation"], int(row["amount"])].append(float(row["total_us"]))
    return {key: median(times) for key, times in totals.items()}


def predict(wirelag: str, system: str, operation: str, amount: int) -> float | None:
    def row(command: str) -> Any:
        done = subprocess.run([wirelag, *command.split(), "--on", system, "--json"],
                              stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)["rows"][0]

    if operation in COPY_STAGES and amount in SIZES:
        staged = row(f"explain latency --memory device --path staged --sizes {amount}")
        stages = {stage["name"]: float(stage["time_us"]) for stage in staged["stages"]}
        return stages["launch"] / 2 + stages[COPY_STAGES[operation]]
    kernel = "bench offload --nodes 1 --sizes 0 --set pattern."
    if operation == "add" and amount in [16, *SIZES]:
        return float(row(f"{kernel}bytes={3 * amount}")["time_us"])
    return float(row(f"{kernel}flops={amount}")["time_us"]) if operation == "flops" else None


def main(arguments: list[str]) -> int:
    if len(arguments) < 3:
        sys.exit(__doc__)
    print(f"{'operation':12}{'amount':>16}{'measured us':>14}{'predicted us':>14}{'error':>8}")
    missed = False
    for (operation, amount), measured in sorted(read_totals(arguments[2:]).items()):
        predicted = predict(arguments[0], arguments[1], operation, amount)
        if predicted is None:
            continue
        error = predicted / measured - 1
        missed |= abs(error) > MOST_ERROR
        print(f"{operation:12}{amount:16,}{measured:14.1f}{predicted:14.1f}{error:+8.0%}"
              f"{'  MISSED' if abs(error) > MOST_ERROR else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
