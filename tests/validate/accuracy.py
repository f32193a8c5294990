"""Calibrates each published set of measurements on its `calibrate` files, and predicts its
`predict` files. Every set goes through the same steps; published.py has what is known of each.

It fails if a command does, or if under nine points in ten are within a factor of 2. The medians are
printed beside their aims."""

import argparse
import csv
import json
import math
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from baseline import COLLECTIVES, LogGP, Row
from published import FACTS, FILE_OPTIONS, LEFT_OUT, Facts

MEASURED = Path(__file__).resolve().parents[3] / "shared" / "measured"
BENCHMARKS = {"osu_latency": "latency", "osu_bw": "bandwidth", "osu_allreduce": "allreduce",
              "osu_mbw_mr": "message-rate"}
MEDIAN_AIM, WORST_AIM, WITHIN_AIM = 0.15, 0.25, 0.9


@dataclass(frozen=True)
class Effort:
    most_messages: float    # in one operation of a point
    stride: int             # every so many doublings of the size
    budget: int             # messages, after which a point stops repeating


QUICK, FULL = Effort(40e3, 3, 2000), Effort(110e3, 1, 4000)


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    too_costly: int = 0
    passed_over: int = 0
    unread: list[str] = field(default_factory=list)


def wirelag(options: argparse.Namespace, *arguments: str) -> Any:
    done = subprocess.run([options.wirelag, *arguments, "--json", "--jobs", "1"],
                          capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return json.loads(done.stdout)


def name_files(folder: Path, entries: list[dict[str, str]], whole: list[dict[str, str]]
               ) -> list[str]:
    """A file with its job's size. One that has both roles is cut down to the entry's benchmark."""
    names = []
    for entry in entries:
        words = ["x".join(entry[key].split("-")[-1] for key in ("nodes", "ppn"))]
        if len({other["role"] for other in whole if other["file"] == entry["file"]}) > 1:
            words.append(BENCHMARKS[entry["benchmark"]])
        names.append(f"{folder / entry['file']}@{','.join(words)}")
    return list(dict.fromkeys(names))


def count_messages(row: Row) -> float:
    """Roughly, in one operation."""
    name, ranks, size = row["benchmark"], int(row["ranks"]), int(row["bytes"])
    packets = min(max(size / 8192, 1), 3)
    if name == "alltoall" or (name == "allgather" and size * ranks > 50000):
        return ranks * ranks * packets
    if row["suite"] == "nccl" and name != "sendrecv":
        return ranks * max(2 * ranks * min(max(size / 16384 / ranks, 1), 8), size / 2 ** 19)
    if name in ("bandwidth", "bibandwidth", "message-rate"):
        return 32 * ranks * packets
    return ranks * math.log2(ranks) * packets


def predict_file(options: argparse.Namespace, name: str, system: Path, outcome: Outcome) -> None:
    effort = FULL if options.full else QUICK
    common = [name, "--on", str(system), *FILE_OPTIONS.get(Path(name.split("@")[0]).name, [])]
    rows = [row for row in wirelag(options, "validate", *common, "--list")["rows"]
            if row["flag"] != "sends-nothing"]
    sizes = sorted({row["bytes"] for row in rows})
    wanted = set(sizes[::effort.stride] if len(sizes) > 4 else sizes)
    costly = {row["bytes"] for row in rows if count_messages(row) > effort.most_messages}
    outcome.too_costly += sum(row["bytes"] in costly for row in rows)
    outcome.passed_over += sum(row["bytes"] not in costly | wanted for row in rows)
    if wanted - costly:
        predicted = wirelag(options, "validate", *common,
                            "--sizes", ",".join(map(str, sorted(wanted - costly))),
                            "--set", f"bench.message_budget={effort.budget}")["rows"]
        assert not any(row["fitted"] for row in predicted), f"{name} was fitted"
        outcome.rows += [row for row in predicted if row["flag"] != "sends-nothing"]


def describe(facts: Facts, blind: bool) -> list[str]:
    words = ["--memory", facts.memory] if facts.memory else []
    if blind:
        return words
    return words + ["--mpi", facts.mpi] + (["--on", facts.on] if facts.on else []) + [
        word for setting in facts.settings for word in ("--set", setting)]


def run_variant(options: argparse.Namespace, name: str, variant: str) -> Outcome:
    folder = MEASURED / name
    entries = read_manifest(name)
    facts = next(facts for pattern, facts in FACTS[name].items() if fnmatch(variant, pattern))
    given = [entry for entry in entries if entry["role"] == "calibrate" and (
        entry["variant"] == variant or fnmatch(entry["file"], facts.borrows))]
    asked = [entry for entry in entries
             if entry["role"] == "predict" and entry["variant"] == variant]
    system = options.output / f"{name}{'' if variant == '-' else '.' + variant}.cfg"
    outcome = Outcome()
    fitted = wirelag(options, "calibrate", *name_files(folder, given, entries),
                     *describe(facts, options.blind), "-o", str(system))
    for file in name_files(folder, asked, entries):
        try:
            predict_file(options, file, system, outcome)
        except RuntimeError as fault:
            outcome.unread.append(str(fault))
    baseline = LogGP(fitted["points"])
    for row in outcome.rows:
        row.update(set=name, variant=variant,
                   loggp_error=baseline.predict(row) / row["measured_us"] - 1)
    return outcome


def read_manifest(name: str) -> list[dict[str, str]]:
    with open(MEASURED / name / "MANIFEST.tsv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def sum_up(errors: list[float]) -> tuple[float, float, float]:
    """The median and 90th-percentile size of the errors, and the share within a factor of 2."""
    sizes = sorted(abs(error) for error in errors)
    return (statistics.median(sizes), sizes[math.ceil(0.9 * len(sizes)) - 1],
            sum(-0.5 <= error <= 1 for error in errors) / len(errors))


def report(outcomes: dict[str, list[Outcome]]) -> float:
    """Returns the share of all points that are within a factor of 2."""
    print("| set | points | too costly | passed over | median | 90% | within 2x | bias | "
          "collectives: median | LogGP: median | 90% | within 2x |\n|---|" + "--:|" * 11)
    medians, errors = {}, []
    for name, parts in outcomes.items():
        rows = [row for part in parts for row in part.rows]
        cells = [str(len(rows)), str(sum(part.too_costly for part in parts)),
                 str(sum(part.passed_over for part in parts))]
        if rows:
            own = [row["error"] for row in rows]
            cells += [f"{share:.0%}" for share in sum_up(own)] + [f"{statistics.median(own):+.0%}"]
            collective = [row["error"] for row in rows if row["benchmark"] in COLLECTIVES]
            cells.append(f"{sum_up(collective)[0]:.0%}" if collective else "")
            cells += [f"{share:.0%}" for share in sum_up([row["loggp_error"] for row in rows])]
            medians[name] = sum_up(own)[0]
            errors += own
        print(f"| `{name}` | {' | '.join(cells)} |")
    if errors:
        print(f"\nmedian over the sets: {statistics.median(medians.values()):.0%} "
              f"(the aim is {MEDIAN_AIM:.0%})\nsets above {WORST_AIM:.0%}: "
              f"{', '.join(name for name in medians if medians[name] > WORST_AIM) or 'none'}\n"
              f"within a factor of 2: {sum_up(errors)[2]:.0%} of {len(errors)} points "
              f"(the aim is {WITHIN_AIM:.0%})")
    return sum_up(errors)[2] if errors else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wirelag")
    parser.add_argument("output", type=Path, help="a folder for the systems and points.json")
    parser.add_argument("sets", nargs="*", help="SET or SET/VARIANT, with wildcards")
    parser.add_argument("--full", action="store_true", help="every size, and larger jobs")
    parser.add_argument("--blind", action="store_true", help="give calibrate no known facts")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_intermixed_args()
    if not MEASURED.is_dir():
        print("skipped: the published measurements in ../shared/measured are absent")
        return 0
    options.output.mkdir(parents=True, exist_ok=True)
    work = [(name, variant) for name in FACTS
            for variant in dict.fromkeys(entry["variant"] for entry in read_manifest(name))
            if any(fnmatch(name, pattern) or fnmatch(f"{name}/{variant}", pattern)
                   for pattern in options.sets or ["*"])]
    if not work:
        parser.error(f"no such set; there are {', '.join(FACTS)}")
    outcomes: dict[str, list[Outcome]] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        futures = [pool.submit(run_variant, options, *each) for each in work]
        for (name, _), future in zip(work, futures):
            try:
                outcome = future.result()
            except RuntimeError as fault:
                outcome = Outcome(unread=[str(fault)])
            outcomes.setdefault(name, []).append(outcome)
    parts = [part for each in outcomes.values() for part in each]
    (options.output / "points.json").write_text(
        json.dumps([row for part in parts for row in part.rows]), encoding="utf-8")
    within = report(outcomes)
    for name, reason in LEFT_OUT.items():
        print(f"left out: {name}, as {reason}")
    faults = [fault for part in parts for fault in part.unread]
    print("".join(f"\nfailed: {fault}" for fault in faults))
    is_whole = not options.sets and not options.blind
    return 1 if faults or (is_whole and within < WITHIN_AIM) else 0


if __name__ == "__main__":
    sys.exit(main())
