"""Runs every case of a vector file (see tests/data/README.md) on CpuAcc."""

import argparse
import sys
from pathlib import Path

import armnn_py as ann
from stress.vectors import read_cases, replay


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    try:
        cases = read_cases(parser.parse_args().file)
    except ann.ArmnnError as error:
        parser.error(str(error))
    failed = 0
    for case in cases:
        try:
            replay(case)
        except (ann.ArmnnError, AssertionError) as error:
            failed += 1
            print(f"{case.name}: {' '.join(str(error).split())[:200]}")
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
