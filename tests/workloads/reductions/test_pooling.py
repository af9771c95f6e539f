import dataclasses

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import PoolingDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, peer, run_model, run_onnxruntime, workloads_run

every_algorithm = pytest.mark.parametrize("algorithm", ["max", "average", "l2", "sum"])


def check_both_layouts(params, x):
    [first] = check(params, x)
    [last] = check(dataclasses.replace(params, data_layout="NHWC"), np.moveaxis(x, 1, -1).copy())
    np.testing.assert_array_equal(first, np.moveaxis(last, -1, 1))
    return first


@every_algorithm
@pytest.mark.parametrize(
    ("shape", "fields"),
    [
        ((1, 3, 50, 5), {"kernel": 4, "strides": (1, 2), "dilations": (1, 2), "padding": 2}),
        ((2, 3, 40), {"kernel": 5, "padding": 2}),
        ((1, 17, 8, 37), {"kernel": 2, "strides": 2}),
        ((1, 8, 9, 8), {"kernel": 3, "strides": 2, "padding": 1, "ceil_mode": True, "count_include_pad": True}),
        ((2, 1, 9, 20), {"kernel": (4, 1), "strides": (3, 2), "padding": "same_lower"}),
        ((1, 33, 7, 9), {"kernel": 3, "dilations": (2, 3), "padding": ((2, 0), (1, 4)), "ceil_mode": True}),
        ((2, 5, 5, 6, 7), {"kernel": (2, 3, 2), "strides": (2, 1, 3), "padding": 1}),
        ((1, 9, 2, 3), {"kernel": 2, "padding": 3}),
        ((1, 2, 0, 3), {"kernel": 2, "padding": 1}),
        ((0, 2, 4, 4), {"kernel": 2}),
        ((2, 19, 7, 7), {}),
        ((1, 2, 13001), {"kernel": 5, "strides": 3, "dilations": 2, "padding": 7, "ceil_mode": True}),
        ((2, 9, 1, 700), {"kernel": (1, 3), "padding": (0, (200, 150)), "count_include_pad": True}),
    ],
)
def test_windows(algorithm, shape, fields):
    check_both_layouts(Descriptor(algorithm=algorithm, **fields), sample(*shape))


def test_threads_share_the_rows():
    check_both_layouts(Descriptor(kernel=3, strides=2, padding=1), sample(2, 16, 64, 50))


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_halves(dtype):
    check(Descriptor(algorithm="l2", kernel=3), sample(1, 2, 6, 6, mean=300, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_the_maximum_of_quantised_bytes(dtype):
    x = sample(1, 3, 5, 5, spread=70, dtype=np.int32).astype(dtype)
    info = ann.TensorInfo(x.shape, dtype, quantization=ann.Quantization(0.5, 3))
    [y] = check(Descriptor(kernel=2, padding=2), ann.TensorHandle(x, info))
    assert y[0, 0, 0, 0] == np.iinfo(dtype).min


def test_nan_reaches_only_its_windows():
    x = sample(1, 9, 6, 6)
    x[0, 4, 2, 3] = np.nan
    assert np.isnan(check_both_layouts(Descriptor(kernel=3, padding=1), x)).sum() == 9


def test_refusals():
    x = [(1, 2, 4, 4)]
    assert_refused(Descriptor(kernel=5), x, x, "larger than the padded input")
    assert_refused(Descriptor(kernel=2, strides=0), x, x, "strides is 0")
    assert_refused(Descriptor(kernel=(2, 2, 2)), x, x, "kernel is .* expected 2 items")
    assert_refused(Descriptor(kernel=2, padding=-1), x, x, "padding is -1")
    assert_refused(Descriptor(strides=2), x, x, "kernel is None")
    assert_refused(Descriptor(), [(1, 2, 0)], x, "not empty")
    assert_refused(Descriptor(kernel=2), [(4, 4)], x, "rank 2")
    assert_refused(Descriptor(algorithm="average"), [ann.TensorInfo(x[0], "int8")], x, "AVERAGE has data type int8")


@pytest.mark.host_only
def test_sizes_and_divisors_are_pytorchs():
    torch = peer("torch")
    for size, kernel, stride, padding in np.ndindex(3, 4, 3, 3):
        x, kernel, stride, padding = sample(1, 1, size + 4), kernel + 1, stride + 1, min(padding, (kernel + 1) // 2)
        for ceil_mode, include in np.ndindex(2, 2):
            want = torch.nn.functional.avg_pool1d(
                torch.from_numpy(x), kernel, stride, padding, ceil_mode > 0, include > 0
            )
            fields = {"strides": stride, "padding": padding, "ceil_mode": ceil_mode, "count_include_pad": include}
            assert_close(ann.ops.pool(x, "average", kernel, **fields), want.numpy())


@pytest.mark.host_only
@pytest.mark.parametrize(
    "call",
    [
        'MaxPool<kernel_shape=[3,2], auto_pad="SAME_UPPER", strides=[2,2]>',
        "MaxPool<kernel_shape=[2,2], dilations=[2,1], ceil_mode=1, strides=[2,3], storage_order=0>",
        "AveragePool<kernel_shape=[3,3], pads=[1,0,2,1], count_include_pad=1, dilations=[1,2]>",
        "GlobalAveragePool",
        "GlobalMaxPool",
    ],
)
def test_onnx_between_convolutions(call):
    text = f"g (float[1,3,H,W] x) => (float[1,3,?,?] y) {{ a = Conv(x, w) b = {call}(a) y = Conv(b, w) }}"
    model, x = onnx_model(text, w=sample(3, 3, 1, 1)), {"x": sample(1, 3, 9, 10)}
    assert_close(run_model(model, x)["y"], run_onnxruntime(model, x)["y"])
    assert "Convolution Pooling Convolution" in " ".join(workloads_run(ann.load(model), x))


@every_algorithm
@pytest.mark.parametrize(("short_input", "rows"), [("empty", 0), ("padded", 1), ("clipped", 1)])
def test_an_input_shorter_than_the_window(algorithm, short_input, rows):
    params = Descriptor(algorithm=algorithm, kernel=4, strides=3, count_include_pad=True, short_input=short_input)
    assert check_both_layouts(params, sample(2, 9, 2, 7)).shape == (2, 9, rows, 2)
    assert check_both_layouts(params, sample(2, 9, 1, 7)).shape == (2, 9, 0, 2)
    assert_refused(dataclasses.replace(params, kernel=7), [(2, 9, 1, 7)], [(2, 9, 0, 1)], "larger than the padded")


@pytest.mark.parametrize("algorithm", ["max", "average"])
@pytest.mark.parametrize("rounding", ["armnn", "tflite", "onnx"])
def test_short_quantised_inputs(algorithm, rounding):
    x = sample(1, 3, 1, 7, spread=70, dtype=np.int32).astype(np.int8)
    info = ann.TensorInfo(x.shape, np.int8, quantization=ann.Quantization(0.5, 3))
    params = Descriptor(algorithm=algorithm, kernel=(2, 3), strides=2, short_input="clipped", rounding=rounding)
    [y] = check(params, ann.TensorHandle(x, info))
    np.testing.assert_array_equal(y, check(dataclasses.replace(params, kernel=(1, 3)), ann.TensorHandle(x, info))[0])


@pytest.mark.host_only
@pytest.mark.parametrize("opset", [18, 19])
@pytest.mark.parametrize("call", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,", "LpPool<"])
@pytest.mark.parametrize("fields", ["pads=[0,0,0,0]", "pads=[1,0,0,1]", "ceil_mode=1", 'auto_pad="SAME_UPPER"'])
def test_short_inputs_as_in_onnxruntime(opset, call, fields):
    pool = f"{call} kernel_shape=[5,3], strides=[3,2], {fields}>"
    model = onnx_model(
        f"g (float[1,3,H,W] x) => (float[1,3,?,?] y, int64[4] s) {{ y = {pool}(x) s = Shape(y) }}", opset
    )
    loaded = ann.load(model)
    for height, width in ((1, 7), (2, 2), (3, 1), (4, 2), (3, 8)):
        x = {"x": sample(1, 3, height, width)}
        got, want = loaded.run(x), run_onnxruntime(model, x)
        assert got["s"].tolist() == want["s"].tolist()
        assert_close(got["y"], want["y"])
