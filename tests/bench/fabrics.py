"""Descriptions of fabrics of any size, as a site would have them: `fabrics.py KIND NODES FILE`."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

DOWN = 20  # of a switch's 40 ports
POD = DOWN * DOWN


def groups(count: int, size: int) -> list[range]:
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def fat_tree(nodes: int) -> Iterator[tuple[str, str]]:
    """The cables of three levels. The cores have as many ports as there are pods."""
    for leaf, members in enumerate(groups(nodes, DOWN)):
        yield from ((f"node{node}", f"leaf{leaf}") for node in members)
        yield from ((f"leaf{leaf}", f"spine{leaf // DOWN}-{up}") for up in range(DOWN))
    for pod in range(len(groups(nodes, POD))):
        for spine in range(DOWN):
            yield from ((f"spine{pod}-{spine}", f"core{spine}-{up}") for up in range(DOWN))


def ibnetdiscover(nodes: int) -> Iterator[str]:
    ports: dict[str, list[tuple[str, int]]] = {}
    for lower, upper in fat_tree(nodes):
        near, far = ports.setdefault(lower, []), ports.setdefault(upper, [])
        near.append((upper, len(far) + 1))
        far.append((lower, len(near)))
    labels = {name: f'"H-{number:016x}"' if name.startswith("node") else f'"S-{number:016x}"'
              for number, name in enumerate(ports, 1)}
    for name, peers in ports.items():
        kind, title = ("Ca", f"{name} mlx5_0") if name.startswith("node") else ("Switch", name)
        yield f'\nvendid=0x2c9\ndevid=0x101b\n{kind}\t{len(peers)} {labels[name]}\t\t# "{title}"'
        for port, (peer, peer_port) in enumerate(peers, 1):
            yield f'[{port}]\t{labels[peer]}[{peer_port}]\t\t# "{peer}" lid 1 4xHDR'


def slurm(nodes: int) -> Iterator[str]:
    leaves = groups(nodes, DOWN)
    pods = groups(len(leaves), DOWN)
    for leaf, members in enumerate(leaves):
        yield f"SwitchName=leaf{leaf} Nodes=node[{members[0]}-{members[-1]}]"
    for pod, members in enumerate(pods):
        yield f"SwitchName=spine{pod} Switches=leaf[{members[0]}-{members[-1]}]"
    yield f"SwitchName=core Switches=spine[0-{len(pods) - 1}]"


def platform(routing: str, inside: Iterator[str]) -> Iterator[str]:
    yield "<?xml version='1.0'?>"
    yield '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">'
    yield f'<platform version="4.1">\n<zone id="world" routing="{routing}">'
    yield from inside
    yield "</zone>\n</platform>"


def simgrid_routes(nodes: int) -> Iterator[str]:
    """The fat tree, with a link and a route for each cable."""
    def inside() -> Iterator[str]:
        cables = list(fat_tree(nodes))
        yield from (f'<host id="node{node}" speed="1Gf"/>' for node in range(nodes))
        yield from (f'<router id="{name}"/>' for name in dict.fromkeys(end for _, end in cables))
        for number in range(len(cables)):
            yield f'<link id="l{number}" bandwidth="25GBps" latency="100ns"/>'
        for number, (lower, upper) in enumerate(cables):
            yield f'<route src="{lower}" dst="{upper}"><link_ctn id="l{number}"/></route>'
    return platform("Floyd", inside())


def simgrid_racks(nodes: int) -> Iterator[str]:
    """A cluster for each rack, and one router between them all."""
    def inside() -> Iterator[str]:
        racks = groups(nodes, DOWN)
        yield '<zone id="middle" routing="None"><router id="core"/></zone>'
        for rack, members in enumerate(racks):
            yield (f'<cluster id="rack{rack}" prefix="node" suffix="" router_id="leaf{rack}" '
                   f'radical="{members[0]}-{members[-1]}" speed="1Gf" bw="25GBps" lat="100ns" '
                   'bb_bw="500GBps" bb_lat="100ns"/>')
        yield from (f'<link id="up{rack}" bandwidth="250GBps" latency="100ns"/>'
                    for rack in range(len(racks)))
        for rack in range(len(racks)):
            yield (f'<zoneRoute src="rack{rack}" dst="middle" gw_src="leaf{rack}" gw_dst="core">'
                   f'<link_ctn id="up{rack}"/></zoneRoute>')
    return platform("Floyd", inside())


KINDS: dict[str, Callable[[int], Iterator[str]]] = {
    "ibnetdiscover": ibnetdiscover,
    "slurm": slurm,
    "simgrid-routes": simgrid_routes,
    "simgrid-racks": simgrid_racks,
}


def write(kind: str, nodes: int, path: Path) -> None:
    path.write_text("".join(line + "\n" for line in KINDS[kind](nodes)))


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
