#!/usr/bin/env python3
"""Fail on an include that points up the layers of sim/. Usage: check_layers.py SIM"""

import re
import sys
from pathlib import Path

LAYERS = ["base", "engine", "system", "resource", "network", "node", "workload", "mpi", "import",
          "study", "report", "api", "cli", "record", "measure"]


def main(root: Path) -> int:
    faults = 0
    for path in sorted(root.rglob("*.[ch]")):
        own = path.relative_to(root).parts[0]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'#include "(\w+)/', line)
            if include and LAYERS.index(include[1]) > LAYERS.index(own):
                print(f"{path}:{number}: {own} may not include {include[1]}, which is above it")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
