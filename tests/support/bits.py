"""The same-bits promise between two CPUs: the kit's checks, with their digests kept for conftest.py to compare."""

import os

import armnn_py as ann
from armnn_py.tensor.digest import digest
from armnn_py.testing import assert_same_bits, check_case
from armnn_py.testing.assertions import all_targets
from armnn_py.testing.subject import LocalSubject

# Under qemu only NEON runs, and its digests are compared with the host's.
EMULATED = "ARMNN_PY_EMULATED" in os.environ
BEST = ann.available_isas()[0]
TARGETS = [(BEST, 2)] if EMULATED else all_targets()

recorded = []


def kept(arrays):
    recorded.extend(map(digest, arrays))
    return arrays


def same_bits(run, targets=TARGETS):
    return kept(assert_same_bits(run, targets))


class RecordedCpuAcc(LocalSubject):
    def __init__(self, targets=TARGETS):
        super().__init__("CpuAcc", targets)

    def run(self, case, more_seconds=0):
        outcomes = super().run(case)
        kept(outcomes[0].outputs)
        return outcomes


def check(params, *inputs, **options):
    return kept(check_case(params, *inputs, targets=TARGETS, **options))
