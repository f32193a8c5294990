#!/usr/bin/env python3
"""Measure the packet model's speed under contention, and on one case beside ns-3.

Usage: packets.py WIRELAG NS3_LEAVES OUTDIR

Times are whole processes' CPU time on one thread, the least of a few runs.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

from compare import Bench, measure, number_after

RUNS = 3
LEAVES, HOSTS_A_LEAF, BYTES, QUEUE_PACKETS = 4, 4, 10_000_000, 200
PACKET = 1502  # an IP packet of 1,500 bytes, and the 2 that ns-3's links add
LIKE_NS3 = {
    "leaf_ports": HOSTS_A_LEAF, "oversubscription": HOSTS_A_LEAF,
    "link.bandwidth": "10Gbit/s", "link.latency": "5us",
    "link.mtu": 1500, "link.header": 52, "link.framing": 2,
    "link.flow_control": "none", "link.congestion_control": "tcp",
    "switch.forwarding": "store-and-forward", "switch.buffer": QUEUE_PACKETS * PACKET,
}
SYSTEMS = ["ideal-100g", "ib-hdr", "roce-100", "10gbe"]
SIZES = [(32, 256 << 20), (256, 32 << 20)]  # nodes, and the bytes that each sends


def write_permutation(path: Path, targets: list[int], size: int) -> None:
    with open(path, "w") as trace:
        for rank, target in enumerate(targets):
            trace.write(f"{rank} irecv {targets.index(rank)} 0 {size}\n"
                        f"{rank} isend {target} 0 {size}\n{rank} waitall\n")


def replay(bench: Bench, system: str, fabric: dict[str, object],
           *options: str) -> tuple[float, Any]:
    """The CPU time, and the row."""
    command = [str(bench.wirelag), "replay", "packets.txt", "--on", system, "--model", "packet",
               "--jobs", "1", "--json",
               *options, *(f"--set=fabric.{key}={value}" for key, value in fabric.items())]
    best = min((measure(command, bench.out) for _ in range(RUNS)), key=lambda cost: cost.cpu_s)
    return best.cpu_s, json.JSONDecoder().raw_decode(best.output)[0]["rows"][0]


def under_contention(bench: Bench, nodes: int, size: int) -> None:
    """A random permutation on a tapered tree, with trains off, so that every hop is simulated."""
    order = list(range(nodes))
    random.Random(1).shuffle(order)
    targets = [order[(order.index(rank) + 1) % nodes] for rank in range(nodes)]
    write_permutation(bench.out / "packets.txt", targets, size)
    for system in SYSTEMS:
        cpu_s, row = replay(bench, system,
                            {"oversubscription": 4, "leaf_ports": 16, "trains": "no"})
        rate = row["packet_hops"] / cpu_s / 1e6
        bench.check(f"million packet-hops a second, {nodes} nodes of {system}", rate,
                    "10 or more", rate >= 10)


def beside_ns3(bench: Bench, program: Path) -> None:
    hosts = LEAVES * HOSTS_A_LEAF
    write_permutation(bench.out / "packets.txt",
                      [(rank + HOSTS_A_LEAF) % hosts for rank in range(hosts)], BYTES)
    cpu_s, row = replay(bench, "ideal-100g", LIKE_NS3, "--set=mpi.tcp.window=256KiB")
    theirs = measure([str(program), *map(str, (LEAVES, HOSTS_A_LEAF, BYTES, QUEUE_PACKETS))],
                     bench.out)
    if number_after("received", theirs.output) != hosts * BYTES:
        sys.exit(f"ns-3 did not deliver every byte:\n{theirs.output}")
    their_hops = number_after("hops", theirs.output)
    print(f"\n{'':10}{'CPU s':>8}{'packet-hops':>14}{'predicted us':>14}")
    print(f"{'wirelag':10}{cpu_s:8.3f}{row['packet_hops']:14}{row['time_us']:14.0f}")
    print(f"{'ns-3':10}{theirs.cpu_s:8.3f}{their_hops:14.0f}"
          f"{number_after('end_us', theirs.output):14.0f}")
    # Its acknowledgements are packets too, so this ratio is lower than that of the CPU times.
    ratio = (row["packet_hops"] / cpu_s) / (their_hops / theirs.cpu_s)
    bench.check("packet-hops a second over ns-3's", ratio, "20 or more", ratio >= 20)


def main(arguments: list[str]) -> int:
    if len(arguments) != 3:
        sys.exit(__doc__)
    wirelag, ns3, out = (Path(argument).resolve() for argument in arguments)
    out.mkdir(parents=True, exist_ok=True)
    bench = Bench(wirelag, out)
    for nodes, size in SIZES:
        under_contention(bench, nodes, size)
    beside_ns3(bench, ns3)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
