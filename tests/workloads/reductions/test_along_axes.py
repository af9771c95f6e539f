"""ArgMinMax, TopK, CumulativeSum, and the Lp and local response normalizations."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, run_model, run_onnxruntime

TYPES = [np.float32, np.float16, bfloat16, np.int8, np.uint16, np.int64, np.uint64]


def with_ties(*shape, dtype=np.float32):
    return sample(*shape, spread=4, dtype=np.int64).astype(dtype)


def special_values():
    x = with_ties(5, 37)
    x[0, [3, 35]], x[1, [2, 20]], x[2], x[3], x[4, ::2] = np.nan, np.inf, -np.inf, 0.0, -np.inf
    x[3, ::3] = -0.0
    return x


@pytest.mark.parametrize("function", ["min", "max"])
@pytest.mark.parametrize("last", [False, True])
def test_arg_min_max(function, last):
    far_apart = sample(2, 4200)
    far_apart[:, [2100, 4100]], far_apart[:, [7, 4199]] = 9, -9
    arrays = [with_ties(3, 1), with_ties(130, 5), far_apart, special_values()]
    for x in arrays + [with_ties(4, 33, dtype=dtype) for dtype in TYPES]:
        check(ann.ArgMinMaxDescriptor(function=function, last=last), x)
        check(ann.ArgMinMaxDescriptor(function=function, last=last, axis=0, keep_dims=True), x.T.copy())


def test_arg_max_is_numpys():
    x = special_values()
    np.testing.assert_array_equal(ann.ops.arg_max(x), x.argmax(-1))
    np.testing.assert_array_equal(ann.ops.arg_min(x, 0), x.argmin(0))
    assert ann.ops.arg_max([1, 3, 2]) == 1


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("k", [0, 1, 5, 37])
def test_top_k(largest, k):
    extremes = np.array([2**63 - 1, -(2**63)]).repeat(20)[None]
    for x in [special_values(), extremes, *(with_ties(2, 100, dtype=dtype) for dtype in TYPES)]:
        check(ann.TopKDescriptor(k=k, largest=largest), x, tolerance=0)
    check(ann.TopKDescriptor(k=k, largest=largest, axis=1), sample(3, 400, 7), tolerance=0)


def test_top_k_puts_nan_first_and_keeps_ties_in_order():
    assert ann.ops.top_k([1, 2, np.nan, 2, np.inf], 4)[1].tolist() == [2, 4, 1, 3]


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_cumulative_sum(exclusive, reverse):
    for axis, dtype in zip([0, 1, 2, -1, 1, 0, 2], TYPES):
        x = abs(with_ties(2, 3, 130, dtype=dtype)) * dtype(3)
        check(ann.CumulativeSumDescriptor(axis=axis, exclusive=exclusive, reverse=reverse), x)
    check(ann.CumulativeSumDescriptor(exclusive=exclusive, reverse=reverse), sample(3000, mean=1), tolerance=1e-7)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("axis", [0, -1, (0, 2)])
def test_lp_normalization(p, axis):
    x = sample(3, 4, 35)
    x[:, 1] = 0
    for eps in (0, 2):
        check(ann.LpNormalizationDescriptor(p=p, axis=axis, eps=eps), x)
    check(ann.LpNormalizationDescriptor(p=p, axis=axis), (x * 1000).astype(np.float16))


@pytest.mark.parametrize("function", [ann.ops.cumulative_sum, ann.ops.lp_norm])
def test_in_place(function):
    x = sample(4, 35)
    np.testing.assert_array_equal(function(x), function(x, out=x))


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("size", [1, 2, 5, 100])
def test_local_response_normalization(layout, size):
    params = ann.LocalResponseNormalizationDescriptor(size=size, alpha=0.5, bias=2, data_layout=layout)
    check(params, sample(2, 19, 3, 7))
    check(params, sample(2, 6, dtype=np.float16))


def test_refusals():
    x = [(2, 3)]
    assert_refused(ann.ArgMinMaxDescriptor(), [(2, 0)], [(2,)], "not to be empty")
    assert_refused(ann.ArgMinMaxDescriptor(), x, [(2,)], "expected int64")
    assert_refused(ann.TopKDescriptor(k=4), x, x, "k is 4; expected 0 to 3")
    assert_refused(ann.CumulativeSumDescriptor(axis=2), x, x, "from -2 to 1")
    assert_refused(ann.LpNormalizationDescriptor(p=3), x, x, "p is 3")
    assert_refused(ann.LocalResponseNormalizationDescriptor(size=0), x, x, "size is 0")


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "y = ArgMax(t)"),
        (13, "y = ArgMin<axis=1, keepdims=0, select_last_index=1>(t)"),
        (9, "y, i = TopK<k=2, axis=1>(t)"),
        (11, "v, y = TopK<largest=0>(t, k)"),
        (14, "y = CumSum<reverse=1>(t, axis)"),
        (13, "y = LRN<size=3, alpha=0.3>(t)"),
        (13, "y = LpNormalization<axis=1, p=1>(t)"),
        (18, "y = LpPool<kernel_shape=[2,2], pads=[1,0,0,1], p=3>(t)"),
        (11, "y = GlobalLpPool(t)"),
    ],
)
def test_onnx_on_a_transposed_input(opset, body):
    text = f"g (float[N,4,5,6] x, int64[1] k, int64 axis) => (y) {{ t = Transpose<perm=[0,3,1,2]>(x) {body} }}"
    model, inputs = onnx_model(text, opset), {"x": with_ties(2, 4, 5, 6), "k": np.array([3]), "axis": np.array(-2)}
    assert_close(run_model(model, inputs)["y"], run_onnxruntime(model, inputs)["y"])
