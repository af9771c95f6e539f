"""The same-bits promise: within one CPU here, and between two through the digests that conftest.py stores."""

import os

import armnn_py as ann
from armnn_py.tensor.digest import digest

# Under qemu only NEON runs, and its digests are compared with the host's.
EMULATED = "ARMNN_PY_EMULATED" in os.environ
BEST = ann.available_isas()[0]
# Pairs of instruction set and thread count.
TARGETS = [(BEST, 2)] if EMULATED else [*((isa, 1) for isa in ann.available_isas()), (BEST, 2), (BEST, 3)]

recorded = []


def same_bits(run, targets=TARGETS):
    """Calls `run(isa, threads)`, which returns arrays, on each target. They must agree. Returns the first."""
    first = expected = None
    for isa, threads in targets:
        arrays = list(run(isa, threads))
        digests = [digest(array) for array in arrays]
        if first is None:
            first, expected = arrays, digests
        assert digests == expected, f"{isa} with {threads} thread(s) gives other bits than {targets[0]}"
    recorded.extend(expected)
    return first
