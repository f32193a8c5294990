#!/usr/bin/env python3
"""Read wirelag's JSON, and find the message size at which each system gets half of its best rate.

Usage: wirelag bench latency --on gige,ib-hdr --json | half_bandwidth.py
"""

import json
import sys
from collections import defaultdict


def main() -> None:
    document = json.load(sys.stdin)
    if document["format"] != 1:
        sys.exit(f"cannot read format {document['format']}")
    for warning in document["warnings"]:
        print("warning:", warning, file=sys.stderr)

    rates: dict[str, dict[int, float]] = defaultdict(dict)
    for row in document["rows"]:
        # A field that does not apply is null, and the row of a run that failed has few fields.
        if row.get("bandwidth_MBps") is not None:
            rates[row["system"]][row["bytes"]] = row["bandwidth_MBps"]

    for system, by_size in rates.items():
        best = max(by_size.values())
        half = min(size for size, rate in by_size.items() if rate >= best / 2)
        print(f"{system}: {best:.0f} MB/s at best, and half of that from {half} bytes")


if __name__ == "__main__":
    main()
