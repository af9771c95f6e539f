"""Gives our importers damaged ONNX and TFLite files. Each must give results or an ArmnnError."""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))  # The originals come from the tests.

from armnn_py.cli.text import printable
from stress.mutants import kind_of, mutant
from stress.mutants.trial import ALLOWED, outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=2000, help="of mutants")
    parser.add_argument("--first", type=int, default=0, metavar="NUMBER")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the files that fail there")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.count)
    tally: Counter[tuple[str, str]] = Counter()
    for number, outcome in zip(numbers, outcomes(numbers)):
        tally[kind_of(number), outcome if outcome in ALLOWED else "FAILED"] += 1
        if outcome not in ALLOWED:
            print(f"mutant {number} ({kind_of(number)}): {printable(outcome)}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / str(number)).write_bytes(mutant(number).content)
    totals = Counter(map(kind_of, numbers))
    for (kind, outcome), count in sorted(tally.items()):
        print(f"{kind:14}{count:8} {count / totals[kind]:6.1%}  {outcome}")
    return int(any(outcome == "FAILED" for _, outcome in tally))


if __name__ == "__main__":
    sys.exit(main())
