#!/usr/bin/env python3
"""Run the unit tests and the command tests, and end with one line that counts them.

Usage: run.py BIN [PATTERN]    (BIN holds wirelag and unit-tests; PATTERN picks command tests)
"""

import os
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path


def run_unit_tests(program: Path) -> Counter[str]:
    """Each test has its own process, since a failed GLib assertion aborts."""
    listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True).stdout
    counts: Counter[str] = Counter()
    for name in (line for line in listing.splitlines() if line.startswith("/")):
        done = subprocess.run([program, "-p", name], capture_output=True, text=True, timeout=600)
        passed = done.returncode == 0 and f"ok 1 {name}" in done.stdout
        counts["passed" if passed else "failed"] += 1
        if not passed:
            print(f"FAIL: {name}\n{done.stdout}{done.stderr}")
    return counts


def run_command_tests(pattern: str | None) -> Counter[str]:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*"] if pattern else None
    suite = loader.discover(str(Path(__file__).parent / "commands"))
    result = unittest.TestResult()
    suite.run(result)
    faults = result.failures + result.errors
    for test, trace in faults:
        print(f"FAIL: {test}\n{trace}")
    for test, reason in result.skipped:
        print(f"skipped: {test.id()}: {reason}")
    failed = len({test.id().split()[0] for test, _ in faults})
    skipped = len(result.skipped)
    return Counter(passed=result.testsRun - failed - skipped, failed=failed, skipped=skipped)


def main(arguments: list[str]) -> int:
    if not 1 <= len(arguments) <= 2:
        sys.exit(__doc__)
    programs = Path(arguments[0]).resolve()
    os.environ["WIRELAG"] = str(programs / "wirelag")
    sys.dont_write_bytecode = True
    pattern = arguments[1] if len(arguments) == 2 else None
    counts = run_command_tests(pattern)
    if not pattern:
        counts += run_unit_tests(programs / "unit-tests")
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
