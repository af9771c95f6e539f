import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, awkward
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_every_operation(dtype):
    x = awkward(dtype)
    for operation in ann.ComparisonOperation:
        check(ann.ComparisonDescriptor(operation=operation), x[:, None], x)


def test_nan_and_zeros():
    assert ann.ops.compare([np.nan, -0.0, 1], 0, "not_equal").tolist() == [True, False, True]
    assert ann.ops.compare([np.nan, -0.0, 1], 0, "greater_or_equal").tolist() == [False, True, True]


def test_refusals():
    params, truth = ann.ComparisonDescriptor(operation="less"), ann.TensorInfo((2,), "bool")
    assert_refused(params, [(2,), ann.TensorInfo((2,), "int8")], [truth], "input 1 has data type int8")
    assert_refused(params, [(2,), (2,)], [(2,)], "output 0 is float32")
