"""The packet model's speed: whole processes' CPU time on one thread, the least of a few runs."""

import random
import sys
from pathlib import Path
from typing import Any

from harness import Bench, number_after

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
    command = ["replay", "packets.txt", "--on", system, "--model", "packet", "--jobs", "1",
               *options, *(f"--set=fabric.{key}={value}" for key, value in fabric.items())]
    best = min((bench.run(*command) for _ in range(RUNS)), key=lambda cost: cost.cpu_s)
    return best.cpu_s, best.rows[0]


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
        bench.at_least(f"million packet-hops a second, {nodes} nodes of {system}", rate, 10)


def beside_ns3(bench: Bench) -> None:
    hosts = LEAVES * HOSTS_A_LEAF
    write_permutation(bench.out / "packets.txt",
                      [(rank + HOSTS_A_LEAF) % hosts for rank in range(hosts)], BYTES)
    cpu_s, row = replay(bench, "ideal-100g", LIKE_NS3, "--set=mpi.tcp.window=256KiB")
    theirs = bench.measure([bench.out / "ns3_leaves", LEAVES, HOSTS_A_LEAF, BYTES, QUEUE_PACKETS])
    if number_after("received", theirs.stdout) != hosts * BYTES:
        sys.exit(f"ns-3 did not deliver every byte:\n{theirs.stdout}")
    their_hops = number_after("hops", theirs.stdout)
    print(f"\n{'':10}{'CPU s':>8}{'packet-hops':>14}{'predicted us':>14}")
    print(f"{'wirelag':10}{cpu_s:8.3f}{row['packet_hops']:14}{row['time_us']:14.0f}")
    print(f"{'ns-3':10}{theirs.cpu_s:8.3f}{their_hops:14.0f}"
          f"{number_after('end_us', theirs.stdout):14.0f}")
    # Its acknowledgements are packets too, so this ratio is lower than that of the CPU times.
    ratio = (row["packet_hops"] / cpu_s) / (their_hops / theirs.cpu_s)
    bench.at_least("packet-hops a second over ns-3's", ratio, 20)


def packets(bench: Bench) -> None:
    """The packet model under contention, and beside ns-3"""
    for nodes, size in SIZES:
        under_contention(bench, nodes, size)
    beside_ns3(bench)
