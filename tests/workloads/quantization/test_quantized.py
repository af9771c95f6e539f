"""The quantised operators that have no weights."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, run_case
from tests.support.bits import check
from tests.support.quantized import ROUNDINGS, handle, output_for, random_tensor, stored_as

EVERY_BYTE = np.arange(256, dtype=np.uint8)


def check_exactly(params, inputs, like):
    return check(params, *inputs, outputs=output_for(params, inputs, like))[0]


def check_within_a_step(params, inputs, like):
    """For what CpuAcc computes in float32 and CpuRef in float64."""
    outputs = output_for(params, inputs, like)
    [got] = check(params, *inputs, outputs=outputs, tolerance=1)
    errors = np.abs(got.astype(int) - run_case(ann.CpuRef, params, *inputs, outputs=outputs)[0])
    assert errors.mean() < 0.05
    return got


@pytest.mark.parametrize(
    ("rounding", "want"),
    [("onnx", [-2, -2, 0, 0, 0, 2, 2]), ("armnn", [-3, -2, -1, 0, 1, 2, 3]), ("tflite", [-3, -2, -1, 0, 1, 2, 3])],
)
def test_quantize_ties_and_special_values(rounding, want):
    x = np.tile(np.float32([-2.5, -1.5, -0.5, 0.49999997, 0.5, 1.5, 2.5, np.nan, np.inf, -np.inf, 1e30]) / 4, (1, 9))
    # One scale has a kernel of its own.
    for like in stored_as("int8", 0.25, 3), stored_as("int8", [0.25], 3, 0, x.shape):
        y = check_exactly(ann.QuantizeDescriptor(rounding=rounding), [ann.TensorHandle(x)], like)
        assert y.ravel().tolist() == [*(step + 3 for step in want), 3, 127, -128, 127] * 9


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("count", [1, 21, 256])
def test_quantize_undoes_dequantize(dtype, count):
    x = handle(EVERY_BYTE[:count].view(dtype), 0.0371, -77)
    [real] = check(ann.DequantizeDescriptor(), x, tolerance=0)
    np.testing.assert_array_equal(check(ann.QuantizeDescriptor(), real, outputs=[x.info])[0], x.memory)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize("float_type", [np.float32, np.float16])
def test_quantize_and_dequantize_per_channel(dtype, float_type):
    x = np.random.default_rng(0).uniform(0, 1, (2, 3, 19)).astype(float_type)
    info = stored_as(dtype, [0.01, 0.02, 0.04], [0, 5, 9], 1, x.shape)
    [stored] = check(ann.QuantizeDescriptor(), x, outputs=[info])
    [y] = check(
        ann.DequantizeDescriptor(), ann.TensorHandle(stored, info), outputs=[ann.TensorInfo(x.shape, float_type)]
    )
    assert (np.abs(y - x).max((0, 2)) < [0.006, 0.011, 0.021]).all()


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_requantize(rounding):
    params, x = ann.QuantizeDescriptor(rounding=rounding), handle(EVERY_BYTE, 0.1)
    np.testing.assert_array_equal(check_exactly(params, [x], stored_as("int8", 0.1)), np.arange(-128, 128))
    check_exactly(params, [x], stored_as("int8", 0.137, 20))
    check_exactly(params, [x], stored_as("int16", 0.003))


@pytest.mark.parametrize(
    "function", ["relu", "bounded_relu", "leaky_relu", "sigmoid", "tanh", "hard_swish", "gelu", "abs"]
)
def test_activations(function):
    for dtype, rounding in (np.int8, "tflite"), (np.uint8, "onnx"):
        x = handle(np.resize(EVERY_BYTE, 300).view(dtype), 0.043, 7)
        params = ann.ActivationDescriptor(function=function, rounding=rounding)
        got = check_within_a_step(params, [x], stored_as(dtype, 0.021, -90))
        [real] = run_case(ann.CpuRef, params, *run_case(ann.CpuRef, ann.DequantizeDescriptor(), x))
        assert np.abs(got - (128 * (dtype is np.uint8) + np.clip(real / 0.021 - 90, -128, 127))).max() < 1.1


@pytest.mark.parametrize("operation", ["add", "sub"])
@pytest.mark.parametrize(
    ("dtype", "rounding", "scales"),
    [
        (np.int8, "tflite", (0.0394, 0.1042, 0.0509)),
        (np.uint8, "armnn", (0.5, 0.25, 1)),
        pytest.param(np.int8, "onnx", (0.1, 0.3, 0.2), marks=pytest.mark.host_only),
        pytest.param(np.uint8, "tflite", (1e-6, 3e3, 1e-5), marks=pytest.mark.host_only),
    ],
)
def test_sums_of_all_pairs(operation, dtype, rounding, scales):
    a, b = (
        handle(values.view(dtype), scale, -9)
        for values, scale in zip((EVERY_BYTE.repeat(256), np.tile(EVERY_BYTE, 256)), scales)
    )
    params = ann.ElementwiseBinaryDescriptor(
        operation=operation, rounding=rounding, activation="relu" if operation == "sub" else None
    )
    check_exactly(params, [a, b], stored_as(dtype, scales[2], 5))


@pytest.mark.parametrize("operation", ["add", "mul", "div", "maximum", "squared_difference", "prelu"])
def test_binary_operations_broadcast(operation):
    random = np.random.default_rng(0)
    for rounding, b_shape in ("tflite", (70,)), ("onnx", (2, 3, 1)):
        inputs = [random_tensor(random, (2, 3, 70), offset=4), random_tensor(random, b_shape, scale=0.02, offset=-30)]
        if operation == "prelu":
            params = ann.PreluDescriptor(rounding=rounding)
        else:
            params = ann.ElementwiseBinaryDescriptor(operation=operation, rounding=rounding)
        check_within_a_step(params, inputs, stored_as("int8", 0.1234, -3))


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_products_of_whole_rows(rounding):
    random = np.random.default_rng(0)
    inputs = [random_tensor(random, (9, 200), np.uint8, 0.031, 5), random_tensor(random, (200,), np.int8, 0.031, -3)]
    for scale in 0.077, 0.001:
        check_exactly(
            ann.ElementwiseBinaryDescriptor(operation="mul", rounding=rounding), inputs, stored_as("uint8", scale)
        )


@pytest.mark.parametrize("algorithm", ["max", "average"])
@pytest.mark.parametrize(
    ("shape", "fields"),
    [
        ((2, 5, 6, 70), {"kernel": 3, "strides": 2, "padding": "same", "data_layout": "NHWC"}),
        ((1, 3, 6, 7), {"kernel": (2, 3), "dilations": 2, "strides": 2, "padding": 1, "ceil_mode": True}),
        ((1, 4, 19), {"kernel": 2, "padding": 2, "data_layout": "NHWC"}),
        ((1, 2, 3, 4, 5), {"data_layout": "NHWC"}),
    ],
)
def test_pooling(algorithm, shape, fields):
    params = ann.PoolingDescriptor(algorithm=algorithm, rounding="tflite", **fields)
    for dtype in np.int8, np.uint8:
        x = random_tensor(np.random.default_rng(0), shape, dtype, offset=17)
        check_exactly(params, [x], x.info)
    check_within_a_step(params, [x], stored_as("int8", 0.0371, -5))


@pytest.mark.parametrize("axes", [(1, 2), -1, (0, 2), None, ()])
@pytest.mark.parametrize("operation", ["mean", "sum"])
def test_tflite_sums(operation, axes):
    x = random_tensor(np.random.default_rng(0), (2, 3, 7, 19), offset=-20)
    like = stored_as("int8", 0.03 if operation == "mean" else 0.9, -20)
    got = check_exactly(ann.ReduceDescriptor(operation=operation, axes=axes, rounding="tflite"), [x], like)
    in_floats = check_within_a_step(
        ann.ReduceDescriptor(operation=operation, axes=axes),
        [x],
        stored_as("int8", like.quantization.scale * 1.00003, -20),
    )
    assert np.abs(got.astype(int) - in_floats).max() <= 1


@pytest.mark.parametrize("axis", [-1, 1, (0, 2)])
@pytest.mark.parametrize(("dtype", "scale"), [(np.int8, 0.02), (np.uint8, 0.3)])
def test_softmax(axis, dtype, scale):
    x, like = random_tensor(np.random.default_rng(0), (3, 4, 11), dtype, scale), stored_as(dtype, 1 / 256, -128)
    got = check_exactly(ann.SoftmaxDescriptor(axis=axis, beta=0.7, rounding="tflite"), [x], like)
    in_floats = check_within_a_step(ann.SoftmaxDescriptor(axis=axis, beta=0.7), [x], like)
    assert np.abs(got.astype(int) - in_floats).max() <= 1


def test_a_softmax_too_flat_for_any_step_gives_zeros():
    x = handle(np.zeros(5000, np.int8), 0.1)
    assert (
        check_exactly(ann.SoftmaxDescriptor(rounding="tflite"), [x], stored_as("int8", 1 / 256, -128)) == -128
    ).all()


def test_refusals():
    x = stored_as("int8", 0.5, shape=(4,))
    assert_refused(ann.QuantizeDescriptor(), [(4,)], [ann.TensorInfo((4,), "int8")], "int8 with no quantisation")
    assert_refused(ann.QuantizeDescriptor(), [ann.TensorInfo((4,), "int8")], [x], "data type int8")
    assert_refused(ann.QuantizeDescriptor(), [(5,)], [x], "has shape")
    assert_refused(ann.DequantizeDescriptor(), [(4,)], [(4,)], "no quantisation")
    assert_refused(ann.DequantizeDescriptor(), [x], [x], "quantised int8")
    assert_refused(ann.ElementwiseBinaryDescriptor(operation="add"), [x, (4,)], [x], "input 1 has data type float32")
    assert_refused(ann.ElementwiseBinaryDescriptor(operation="xor"), [x, x], [x], "XOR")
    assert_refused(ann.ActivationDescriptor(function="relu"), [x], [(4,)], "output has data type float32")


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_concat_brings_each_input_to_the_output_scale(rounding):
    parts = [handle(np.int8([[1, -5]]), 0.5), handle(np.uint8([[128, 131, 255]]), 2), handle(np.int8([[7]]), 1, 2)]
    got = check_exactly(ann.ConcatDescriptor(axis=1, rounding=rounding), parts, stored_as("int8", 1, 2))
    assert got.tolist() == [[2, 0, 2, 8, 127, 7] if rounding == "onnx" else [3, -1, 2, 8, 127, 7]]


@pytest.mark.parametrize("fields", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
@pytest.mark.parametrize(("dtype", "sizes"), [(np.int8, (7, 3)), (np.uint8, (8, 11)), (np.int8, (4, 10))])
def test_tflite_bilinear(fields, dtype, sizes):
    x = random_tensor(np.random.default_rng(0), (1, 4, 5, 3), dtype, offset=30)
    fields = {"method": "linear", "sizes": sizes, "data_layout": "NHWC", "convention": "tflite", **fields}
    got = check_exactly(ann.ResamplingDescriptor(rounding="tflite", **fields), [x], x.info)
    assert np.abs(got.astype(int) - run_case(ann.CpuRef, ann.ResamplingDescriptor(**fields), x)[0]).max() <= 1


@pytest.mark.parametrize(("rounding", "want"), [("onnx", [0, 0, 1, 1]), ("armnn", [0, 1, 1, 1])])
def test_resampling_rounds_ties_as_asked(rounding, want):
    x = handle(np.int8([[[0, 1]]]), 1)
    params = ann.ResamplingDescriptor(method="linear", sizes=4, convention="armnn", rounding=rounding)
    assert check_exactly(params, [x], x.info).ravel().tolist() == want


def test_lp_normalization():
    x = random_tensor(np.random.default_rng(0), (5, 20), offset=3)
    check_within_a_step(ann.LpNormalizationDescriptor(), [x], stored_as("int8", 1 / 128))


def test_one_call_functions():
    stored = ann.ops.quantize([[1, -1], [1, 9]], [0.5, 0.25], [0, 250], axis=0, data_type="uint8")
    assert (stored.dtype, stored.tolist()) == (np.uint8, [[2, 0], [254, 255]])
    assert ann.ops.dequantize(stored, [0.5, 0.25], [0, 250], axis=0).tolist() == [[1, 0], [1, 1.25]]
    with pytest.raises(ann.InvalidArgumentError, match="3 scales"):
        ann.ops.quantize([1, 2], [1, 1, 1], axis=0)
