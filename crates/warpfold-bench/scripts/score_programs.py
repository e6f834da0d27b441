#!/usr/bin/env python3
"""Holds a run of whole programs against the H100 targets. Exits 1 if one is missing or the run falls short.

RESULTS.tsv is what `bench` writes for suites/programs.tsv.
"""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

from tables import SUITES, figure, read

# The least mean share of the limit, over the programs that memory binds, and the least that any of those may have.
MEAN = {"static": 0.88, "dynamic": 0.86}
FLOOR = 0.60
BEHIND_PEER = 1.10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--column", choices=MEAN, default="static")
    parser.add_argument("--table", type=Path, default=SUITES / "programs.tsv")
    args = parser.parse_args()

    results, cases = read(args.results), read(args.table)
    shares, leads, short = [], [], 0
    for key, row in cases.items():
        if (us := figure(results, key, args.column)) is None:
            sys.exit(f"error: {key[0]} is missing")
        share, best = float(row["limit"]) / us, min(float(row[peer]) for peer in ("eager", "inductor", "xla"))
        is_short = us > best * BEHIND_PEER
        if row["bound"] == "memory":
            shares.append(share)
            is_short |= share < FLOOR
        short += is_short
        leads.append(float(row["inductor"]) / us)
        print(
            f"{key[0]:24} {us:9.2f} us  best peer {best:8.2f}  {share:4.0%} of the limit{'  SHORT' * is_short}"
        )

    mean, lead = geometric_mean(shares), geometric_mean(leads)
    print(
        f"{len(cases)} {args.column} programs: {mean:.0%} of the limit, {lead:.2f}x inductor, {short} short"
    )
    return 0 if mean >= MEAN[args.column] and not short else 1


if __name__ == "__main__":
    sys.exit(main())
