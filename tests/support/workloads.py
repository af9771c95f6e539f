from armnn_py.testing import assert_close, assert_refused
from armnn_py.testing import run_case as run
from tests.support.bits import check

__all__ = ["assert_close", "assert_refused", "check", "run"]
