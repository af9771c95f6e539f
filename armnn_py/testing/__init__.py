"""The kit for testing workloads, ours or another back end's, against CpuRef. A failure is an `AssertionError`.

`pytest --pyargs armnn_py.testing --backend NAME` runs the conformance suite.
"""

from armnn_py.testing.assertions import assert_close, assert_same_bits
from armnn_py.testing.buffers import awkward, guarded, poisoned, sample
from armnn_py.testing.case import Case
from armnn_py.testing.checks import assert_refused, check_case, run_case
from armnn_py.testing.conformance import check, check_workload

__all__ = [
    "Case",
    "assert_close",
    "assert_refused",
    "assert_same_bits",
    "awkward",
    "check",
    "check_case",
    "check_workload",
    "guarded",
    "poisoned",
    "run_case",
    "sample",
]
