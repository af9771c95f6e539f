import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, awkward, sample
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES


@pytest.mark.parametrize("source", ALL_TYPES)
def test_every_pair_of_types(source):
    for target in ALL_TYPES:
        check(ann.CastDescriptor(data_type=target), awkward(source), tolerance=0)


def test_floats_are_truncated_and_saturate():
    x = [-np.inf, -300, -1.9, -0.9, np.nan, 1.9, 300, np.inf]
    assert ann.ops.cast(x, np.int8).tolist() == [-128, -128, -1, 0, 0, 1, 127, 127]
    assert ann.ops.cast(x, "uint64").tolist() == [0, 0, 0, 0, 0, 1, 300, 2**64 - 1]
    assert ann.ops.cast([*x, -0.0], bool).tolist() == [True] * 8 + [False]


def test_integers_wrap_around():
    assert ann.ops.cast(np.array([200, 256, -129]), "int8").tolist() == [-56, 0, 127]


@pytest.mark.parametrize("shape", [(), (0,), (3, 1500)])
def test_shapes(shape):
    check(ann.CastDescriptor(data_type="int64"), sample(*shape, dtype=np.float16, spread=100))


def test_the_output_has_the_type_asked_for():
    assert_refused(ann.CastDescriptor(data_type="int8"), [(2,)], [(2,)], "output 0 is float32")
