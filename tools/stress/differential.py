"""Compares random graphs across instruction sets and threads, with CpuRef and ONNX Runtime, and without passes."""

import argparse
import faulthandler
import sys
from collections import Counter
from pathlib import Path

import onnx

import armnn_py as ann
from stress.random_graphs import random_graph
from stress.random_graphs.comparison import compare, digest_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="of graphs")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--write-digests", type=Path, metavar="FILE", help="add each graph's digest to this file")
    parser.add_argument("--check-digests", type=Path, metavar="FILE", help="only compare with another build's or CPU's")
    parser.add_argument("--show", action="store_true", help="print each graph")
    options = parser.parse_args()
    faulthandler.enable()
    stored = dict(map(str.split, options.check_digests.read_text().splitlines())) if options.check_digests else None
    tally: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.count):
        draft = random_graph(seed)
        if options.show:
            print(onnx.printer.to_text(onnx.load_model_from_string(draft.model())), flush=True)
        tally["graphs"] += 1
        try:
            if stored is None:
                found = compare(draft, tally)
            elif (found := digest_of(ann.load(draft.model()).run(draft.inputs))) != stored[str(seed)]:
                raise AssertionError("the bits differ from the stored ones")
        except Exception as error:
            tally["failures"] += 1
            print(f"seed {seed}: {type(error).__name__}: {' '.join(str(error).split())}", flush=True)
            continue
        if options.write_digests:
            with options.write_digests.open("a") as file:
                print(seed, found, file=file)
    print(*(f"{count:8} {what}" for what, count in sorted(tally.items())), sep="\n")
    return 1 if tally["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
