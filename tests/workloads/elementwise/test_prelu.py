import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check


@pytest.mark.parametrize("alpha", [(), (5, 1, 1), (3,), (1, 5, 7, 3)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "int64"])
def test_alpha_broadcasts(alpha, dtype):
    check(ann.PreluDescriptor(), sample(2, 5, 7, 3, dtype=dtype, spread=9), sample(*alpha, dtype=dtype, spread=9))


def test_alpha_touches_only_negative_values():
    np.testing.assert_array_equal(ann.ops.prelu([-2, 0, 2, np.nan], np.inf), [-np.inf, 0, 2, np.nan])


def test_refusals():
    assert_refused(ann.PreluDescriptor(), [(2, 3), (2,)], [(2, 3)], "do not broadcast")
    assert_refused(ann.PreluDescriptor(), [(2,), ann.TensorInfo((2,), "int8")], [(2,)], "alpha has data type int8")
