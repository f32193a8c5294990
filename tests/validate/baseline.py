"""The baseline: LogGP's latency, gap and time for a byte, fitted by least squares to the points
that calibrate fitted, in the textbook formulas of Thakur, Rabenseifner and Gropp (2005)."""

import math
from typing import Any

Row = dict[str, Any]
Terms = tuple[float, float, float]      # latencies, gaps and bytes
COLLECTIVES = ("barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall", "reduce_scatter")


def collective_terms(name: str, ranks: int, size: float) -> Terms:
    steps, share = math.ceil(math.log2(ranks)), (ranks - 1) / ranks
    if name == "allreduce":
        return (steps, 0, steps * size) if size <= 2048 else (2 * steps, 0, 2 * share * size)
    if name in ("bcast", "reduce"):
        return (steps, 0, steps * size) if size < 12288 else (2 * steps, 0, 2 * share * size)
    if name == "alltoall" and size <= 256:
        return steps, 0, steps * size * ranks / 2
    if name == "alltoall" or size * ranks >= 512 * 1024:
        return ranks - 1, 0, (ranks - 1) * size
    return steps, 0, (ranks - 1) * size


def terms_of(row: Row) -> Terms:
    name, ranks, size = row["benchmark"], row["ranks"], row["bytes"]
    if name in ("bandwidth", "bibandwidth", "message-rate"):
        return 0, 1, size
    if name == "exchange":
        return 1, 1, 2 * size
    if name not in COLLECTIVES:
        return 1, 0, size
    is_whole = name == "reduce_scatter" or (row["suite"] == "nccl" and name.startswith("all")
                                            and name != "allreduce")
    return collective_terms(name, ranks, size / ranks if is_whole else size)


def fit(rows: list[Row]) -> list[float]:
    """Makes the relative errors least, one parameter at a time, and keeps each at 0 or above."""
    scaled = [[term / row["measured_us"] for term in terms_of(row)] for row in rows]
    values = [0.0, 0.0, 0.0]
    for _ in range(200):
        for which in range(3):
            weight = sum(terms[which] ** 2 for terms in scaled)
            pull = sum(terms[which] * (1 - math.fsum(t * v for t, v in zip(terms, values)))
                       for terms in scaled)
            values[which] = max(0.0, values[which] + pull / weight) if weight else 0.0
    values[1] = values[1] or values[0] / 4      # without a stream, a usual share of the latency
    return values


class LogGP:
    """One fit inside a node and one between nodes. Each stands in for the other if need be."""

    def __init__(self, rows: list[Row]) -> None:
        self.fits = [fit([row for row in rows if (row["nodes"] > 1) == between] or rows)
                     for between in (False, True)]

    def predict(self, row: Row) -> float:
        return math.fsum(t * v for t, v in zip(terms_of(row), self.fits[row["nodes"] > 1]))
