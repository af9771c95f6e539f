import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, awkward, sample
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_types(dtype):
    x = awkward(dtype)
    check(ann.WhereDescriptor(), sample(len(x), len(x)) > 0, x[:, None], x, tolerance=0)


@pytest.mark.parametrize(
    "shapes", [[(), (3, 700), (700,)], [(700, 1), (), (3,)], [(2, 1, 9), (2, 5, 9), ()], [(0,)] * 3]
)
def test_each_input_broadcasts(shapes):
    condition, if_true, if_false = (sample(*shape, seed=seed) for seed, shape in enumerate(shapes))
    check(ann.WhereDescriptor(), np.asarray(condition > 0), if_true, if_false, tolerance=0)


def test_the_value_that_is_not_picked_leaves_no_trace():
    assert ann.ops.where([True, False], [1, np.nan], [np.inf, 2]).tolist() == [1, 2]


def test_refusals():
    truth = ann.TensorInfo((2,), "bool")
    assert_refused(ann.WhereDescriptor(), [(2,), (2,), (2,)], [(2,)], "the condition has data type float32")
    assert_refused(ann.WhereDescriptor(), [truth, (2,), truth], [(2,)], "input 2 has data type bool")
    assert_refused(ann.WhereDescriptor(), [truth, (2,), (3,)], [(2,)], "do not broadcast")
