"""Whether a model gives the same results elsewhere: on another machine, back end or runtime."""

from armnn_py.checking.comparison import LayerDifference, compare
from armnn_py.checking.verification import Verdict, record, verify

__all__ = ["LayerDifference", "Verdict", "compare", "record", "verify"]
