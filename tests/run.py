#!/usr/bin/env python3
"""Run the unit tests and the command tests, and end with one line that counts them.

Usage: run.py BIN [PATTERN]    (BIN holds wirelag and unit-tests; PATTERN picks command tests)
"""

import os
import subprocess
import sys
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

COMMANDS = Path(__file__).parent / "commands"
NEED_THE_CORES = {"test_oracle", "test_record"}


def passes(program: Path, name: str) -> bool:
    """Each test has its own process, since a failed GLib assertion aborts."""
    done = subprocess.run([program, "-p", name], capture_output=True, text=True, timeout=600)
    passed = done.returncode == 0 and f"ok 1 {name}" in done.stdout
    if not passed:
        print(f"FAIL: {name}\n{done.stdout}{done.stderr}")
    return passed


def run_unit_tests(program: Path) -> Counter[str]:
    listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True).stdout
    names = [line for line in listing.splitlines() if line.startswith("/")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Counter("passed" if passed else "failed"
                       for passed in pool.map(passes, repeat(program), names))


def run_module(name: str, pattern: str | None) -> tuple[Counter[str], str]:
    """Gives the counts, and what there is to say of the tests that did not pass."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*"] if pattern else None
    result = unittest.TestResult()
    loader.discover(str(COMMANDS), name).run(result)
    faults = result.failures + result.errors
    report = [f"FAIL: {test}\n{trace}\n" for test, trace in faults]
    report += [f"skipped: {test.id()}: {reason}\n" for test, reason in result.skipped]
    failed = len({test.id().split()[0] for test, _ in faults})
    skipped = len(result.skipped)
    counts = Counter(passed=result.testsRun - failed - skipped, failed=failed, skipped=skipped)
    return counts, "".join(report)


def run_command_tests(pattern: str | None) -> Counter[str]:
    """Modules run side by side, but for those that start MPI programs, whose ranks spin."""
    modules = sorted(COMMANDS.glob("test_*.py"))
    alone = [module.name for module in modules if module.stem in NEED_THE_CORES]
    together = [module.name for module in modules if module.stem not in NEED_THE_CORES]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(run_module, together, repeat(pattern)))
    results += [run_module(name, pattern) for name in alone]
    print("".join(report for _, report in results), end="")
    return sum((counts for counts, _ in results), Counter())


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
