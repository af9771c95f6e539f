"""Replays the results that Arm NN and oneDNN gave. Each module here serves some of the files' ops."""

from armnn_py import UnsupportedError
from stress.vectors import armnn, formats, layer_norm, resampling, rnn  # noqa: F401
from stress.vectors.case import REPLAYERS, Case, read_cases

__all__ = ["Case", "read_cases", "replay"]


def replay(case: Case) -> None:
    """Raises AssertionError for a wrong result, and ArmnnError for a case that cannot run."""
    if case.op not in REPLAYERS:
        raise UnsupportedError(f"no workload runs {case.op}")
    REPLAYERS[case.op](case)
