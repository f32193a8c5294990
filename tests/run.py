#!/usr/bin/env python3
"""Run the unit tests and the command tests, and end with one line that counts them.

Usage: run.py BIN [WORD | -WORD]...

BIN holds wirelag and unit-tests. A WORD runs only the command tests with it in their names, and a
-WORD leaves those out.
"""

import os
import subprocess
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, repeat
from pathlib import Path

COMMANDS = Path(__file__).parent / "commands"
NEED_THE_CORES = {"test_oracle", "test_record"}

Outcome = tuple[Counter[str], str]  # the counts, and what to say of the tests that did not pass


def list_unit_tests(program: Path) -> list[str]:
    listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if line.startswith("/")]


def run_unit_test(program: Path, name: str) -> Outcome:
    """Each test has its own process, since a failed GLib assertion aborts."""
    done = subprocess.run([program, "-p", name], capture_output=True, text=True, timeout=600)
    if done.returncode == 0 and f"ok 1 {name}" in done.stdout:
        return Counter(passed=1), ""
    return Counter(failed=1), f"FAIL: {name}\n{done.stdout}{done.stderr}\n"


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def run_module(name: str, words: list[str]) -> Outcome:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words if word[0] != "-"] or None
    result = unittest.TestResult()
    unittest.TestSuite(
        test for test in flatten(loader.discover(str(COMMANDS), name))
        if not any(word[0] == "-" and word[1:] in test.id() for word in words)).run(result)
    faults = result.failures + result.errors
    report = [f"FAIL: {test}\n{trace}\n" for test, trace in faults]
    report += [f"skipped: {test.id()}: {reason}\n" for test, reason in result.skipped]
    failed = len({test.id().split()[0] for test, _ in faults})
    skipped = len(result.skipped)
    counts = Counter(passed=result.testsRun - failed - skipped, failed=failed, skipped=skipped)
    return counts, "".join(report)


def run_all(unit_tests: Path, words: list[str]) -> list[Outcome]:
    """Tests run side by side, but for those that start MPI programs, whose ranks spin."""
    modules = sorted(COMMANDS.glob("test_*.py"))
    alone = [module.name for module in modules if module.stem in NEED_THE_CORES]
    together = [module.name for module in modules if module.stem not in NEED_THE_CORES]
    units = list_unit_tests(unit_tests) if all(word[0] == "-" for word in words) else []
    with ProcessPoolExecutor() as pool:
        outcomes = list(chain(pool.map(run_module, together, repeat(words)),
                              pool.map(run_unit_test, repeat(unit_tests), units)))
    return outcomes + [run_module(name, words) for name in alone]


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    programs = Path(arguments[0]).resolve()
    os.environ["WIRELAG"] = str(programs / "wirelag")
    sys.dont_write_bytecode = True
    outcomes = run_all(programs / "unit-tests", arguments[1:])
    print("".join(report for _, report in outcomes), end="")
    counts: Counter[str] = sum((counts for counts, _ in outcomes), Counter())
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
