"""Gives the simulated cycles of one warm run on Arm cores, ours beside LiteRT's or ONNX Runtime's.

Needs Debian's qemu-user, g++-aarch64-linux-gnu and llvm-19. The simulation has no caches and no mispredicted branches.
"""

import argparse
import hashlib
import re
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from neon import timing
from neon.cases import CASES, GROUPS, written
from neon.cores import CORES
from neon.tracing import CACHE, PEER_WHEELS, Trace, traces

# Loads and stores that a core can start in a cycle, in bytes.
_BYTES_PER_CYCLE = 32


def peer_cycles(core: str, paths: Sequence[Path]) -> dict[Path, int]:
    """They are kept, since they change only with the model and the peer's version."""
    kept = {x: CACHE / hashlib.sha256(f"{core}{PEER_WHEELS}".encode() + x.read_bytes()).hexdigest() for x in paths}
    kept = {path: file.with_suffix(f".{path.stem}") for path, file in kept.items()}
    if missing := [path for path in paths if not kept[path].exists()]:
        for path, found in traces(core, "peer", missing).items():
            kept[path].write_text(str(*timing.cycles(core, found)))
    return {path: int(file.read_text()) for path, file in kept.items()}


def show_layers(core: str, layers: Sequence[Trace]) -> None:
    """A layer's limit is the time for its multiply-adds, or to load and store its tensors once."""
    for number, (trace, cycles) in enumerate(zip(layers, timing.cycles(core, layers))):
        about = trace.about
        rate = CORES[core].byte_rate if re.search("int8|blocks", about["kernel"]) else CORES[core].float_rate
        limit = max(about["operations"] // 2 // rate, about["bytes"] // _BYTES_PER_CYCLE)
        if about["kernel"] != "none":
            shapes = " -> ".join(" ".join("x".join(map(str, x)) for x in side) for side in about["shapes"])
            kind = f"{about['workload'].removeprefix('Neon').removesuffix('Workload')} {about['kernel']}"
            print(f"  {number:4}{cycles:12,}{limit:12,}{limit / cycles:6.0%}  {kind}  {shapes}")


def show_listing(trace: Trace) -> None:
    words = timing.words_of(trace.windows[len(trace.windows) // 2])
    print(*map(timing.assembly(set(words)).get, words), sep="\n")


def simulate(core: str, paths: Sequence[Path], options: argparse.Namespace) -> None:
    print(f"{core}, simulated; ratio = the peer's cycles / ours")
    theirs, ratios = peer_cycles(core, paths), {}
    by_layer = options.layers or options.listing is not None
    for path, (whole, *layers) in traces(core, "layers" if by_layer else "ours", paths).items():
        [ours] = timing.cycles(core, [whole])
        ratios[path.stem] = theirs[path] / ours
        counts = f"{whole.instructions:13,} instructions{ours:13,} cycles{theirs[path]:13,} the peer's"
        print(f"{path.stem:20}{counts}{ratios[path.stem]:7.2f}×", flush=True)
        if options.layers:
            print(f"  {'':4}{'Cycles':>12}{'Limit':>12}")
            show_layers(core, layers)
        if options.listing is not None:
            show_listing(layers[options.listing])
    for peer, group in GROUPS.items():
        if group.keys() <= ratios.keys():
            values = [ratios[name] for name in group]
            print(f"Beside {peer}: geometric mean {statistics.geometric_mean(values):.2f}×, lowest {min(values):.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser("neon", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"a file, or {', '.join(CASES)} (default: all)")
    parser.add_argument("--core", action="append", choices=list(CORES), help="may be repeated (default: all)")
    parser.add_argument("--layers", action="store_true", help="show each layer's cycles beside its limit")
    parser.add_argument("--listing", type=int, metavar="N", help="show instructions from the middle of layer N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [written(name, Path(folder)) for name in options.models or CASES]
        for core in options.core or CORES:
            simulate(core, paths, options)


if __name__ == "__main__":
    main()
