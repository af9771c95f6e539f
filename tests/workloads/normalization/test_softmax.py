import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import SoftmaxDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, run_model, run_onnxruntime

both_forms = pytest.mark.parametrize("logarithm", [False, True])


@both_forms
@pytest.mark.parametrize(("length", "lines"), [(1, 3), (2, 130), (15, 1), (16, 17), (33, 5), (100, 300), (2050, 3)])
def test_rows_and_columns_around_each_block(logarithm, length, lines):
    x = sample(lines, length, spread=3)
    [rows] = check(Descriptor(logarithm=logarithm), x)
    [columns] = check(Descriptor(axis=0, logarithm=logarithm), x.T.copy())
    assert rows.tobytes() == columns.T.tobytes()


@pytest.mark.parametrize("axis", [0, 1, -2, (1, 2), (0, 2), (3, 0), (), None])
def test_axes(axis):
    [y] = check(Descriptor(axis=axis, beta=0.7), sample(2, 3, 4, 5))
    np.testing.assert_allclose(y.sum(axis), 1, 1e-6)


@both_forms
@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_large_inputs(logarithm, dtype):
    check(Descriptor(logarithm=logarithm), sample(4, 50, mean=10_000, spread=100, dtype=dtype))


def test_small_probabilities_keep_their_precision():
    x = np.arange(0, -80, -1, np.float32)
    np.testing.assert_allclose(*check(Descriptor(), x), np.exp(x.astype(float)) * (1 - np.exp(-1)), 1e-6)


@both_forms
def test_masks_infinities_and_nan(logarithm):
    x = sample(4, 37)
    x[0, 5:], x[1], x[2, 36], x[3, 1] = -np.inf, -np.inf, np.inf, np.nan
    for axis, data in ((1, x), (0, x.T.copy())):
        [y] = check(Descriptor(axis=axis, logarithm=logarithm), data)
        assert np.isnan(y).sum(axis).tolist() == [0, 37, 37, 37]


@pytest.mark.parametrize("function", [ann.ops.softmax, ann.ops.log_softmax])
@pytest.mark.parametrize("axis", [0, 2, (0, 2)])
def test_in_place(function, axis):
    x = sample(3, 4, 35)
    np.testing.assert_array_equal(function(x, axis), function(x, axis, out=x))


def test_empty():
    assert check(Descriptor(), sample(3, 0))[0].shape == (3, 0)


def test_refusals():
    assert_refused(Descriptor(axis=2), [(2, 3)], [(2, 3)], "from -2 to 1")
    for beta in (0, -1, np.inf, np.nan):
        assert_refused(Descriptor(beta=beta), [(2, 3)], [(2, 3)], "beta is")


@pytest.mark.host_only
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("attribute", ["", "<axis=0>", "<axis=2>"])
def test_onnx_flattens_before_opset_13(op, opset, attribute):
    body = f"t = Transpose<perm=[0,3,1,2]>(x) y = {op}{attribute}(t)"
    model, x = onnx_model(f"g (float[2,3,4,5] x) => (float[2,5,3,4] y) {{ {body} }}", opset), {"x": sample(2, 3, 4, 5)}
    assert_close(run_model(model, x)["y"], run_onnxruntime(model, x)["y"])
