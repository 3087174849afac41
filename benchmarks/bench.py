"""`make bench`: each speed target as a ratio, with both sides measured in turn."""

import argparse
import os
import statistics
import sys

from groups import GROUPS
from timing import NAME

from slurmlab.lab import resources


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"no such group: {', '.join(unknown)}")
    if resources.is_a_lab(resources.owned(NAME)):
        parser.error(f"a lab named {NAME} is there already. Remove it with down.yml first")
    print(f"{os.cpu_count()} cores, medians of {options.rounds}; the longest are timed once")
    missed = False
    for name in options.groups or GROUPS:
        rounds = [list(GROUPS[name]()) for _ in range(options.rounds)]
        for rows in zip(*rounds, strict=True):
            what, _, _, target = rows[0]
            measured = statistics.median(row[1] for row in rows)
            unit = statistics.median(row[2] for row in rows)
            ratio, bound = measured / unit, float(target.split()[-1])
            is_met = ratio >= bound if "least" in target else ratio <= bound
            missed |= not is_met
            figures = f"{measured:8.3f} / {unit:8.3f} = {ratio:6.2f}"
            print(f"{what:42} {figures}  {target}{'' if is_met else '  MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
