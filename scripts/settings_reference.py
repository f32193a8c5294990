#!/usr/bin/env python3
"""Print docs/settings-reference.md, from the program's own tables.

Usage: settings_reference.py WIRELAG
"""

import json
import subprocess
import sys

HEAD = """\
# Settings reference

<!-- Written by `make reference` from the tables in sim/. Change a setting's help there. -->

Every key of a [settings file](settings.md), `--set` and `--vary`. The default is what a key has if
neither a base nor a part sets it; `wirelag show ib-hdr` prints the values of one system.
"""

# A key goes under the longest of these that it starts with. Each has the page that explains it.
GROUPS = {
    "node": "models/nodes.md",
    "node.cpu": "models/nodes.md#caches",
    "node.kernel": "models/loads.md",
    "node.bus": "models/nodes.md#buses",
    "node.nic": "models/nodes.md#adapters",
    "node.accelerator": "models/accelerators.md",
    "fabric": "models/fabrics.md",
    "fabric.link": "models/packets.md",
    "fabric.switch": "models/packets.md#switches",
    "mpi": "models/transports.md",
    "mpi.rdma": "models/transports.md",
    "mpi.tcp": "models/transports.md",
    "mpi.shm": "models/transports.md",
    "mpi.device": "models/accelerators.md#paths",
    "mpi.nccl": "models/accelerators.md#nccl",
    "mpi.collectives": "models/collectives.md#writing-rules",
    "mpi.overrides": "models/collectives.md#what-chooses",
    "calibration": "guides/calibration.md#uncertainty",
    "load": "models/loads.md#loads",
    "pattern": "commands.md#patterns",
    "bench": "guides/benchmarks.md",
    "loggops": "models/README.md#the-loggops-machine",
}


def group_of(key: str) -> str:
    return max((group for group in GROUPS if f"{key}.".startswith(f"{group}.")), key=len)


def table_line(row: dict[str, str]) -> str:
    default = f"`{row['default']}`" if row["default"] else "required"
    cells = [f"`{row['name']}`", default, row["range"], row["description"]]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page(wirelag: str) -> str:
    listing = subprocess.run([wirelag, "list", "settings", "--json"], capture_output=True,
                             check=True)
    rows = json.loads(listing.stdout)["rows"]
    text = HEAD
    for group, link in GROUPS.items():
        text += f"\n## {group}\n\n[What these do]({link})\n\n"
        text += "| key | default | range | meaning |\n| --- | --- | --- | --- |\n"
        text += "".join(table_line(row) for row in rows if group_of(row["name"]) == group)
    return text


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.buffer.write(page(sys.argv[1]).encode())
