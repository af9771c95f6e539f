"""Scales that tell one formula from another, and scales of zero or below, against LiteRT's reference kernels."""

import numpy as np
import pytest

import armnn_py as ann
from tests.support.tflite_files import SAME, Constant, Input, LiteRT, one_node, window

pytestmark = pytest.mark.host_only


def assert_same_as_litert(operator, inputs, options):
    content, arrays = one_node(operator, inputs, **options)
    want = LiteRT(content).run(arrays)
    for backend in ("CpuAcc", "CpuRef"):
        np.testing.assert_equal(ann.load(content, backends=[backend]).run(arrays), want, f"{operator} on {backend}")


def nodes(dtype, seed, a, b, channels=None):
    """`a` and `b` are the operands' scales, and `channels` multiplies the second for each of 4 output channels.

    Each result's scale makes the factor a short fraction but for one rounding, which then settles a great many ties.
    """
    random, shift = np.random.default_rng(seed), 128 * (dtype == "uint8")
    a, b = np.float32([a, b])
    size_a, size_b = abs(a) or np.float32(0.1), abs(b) or np.float32(0.1)

    def x(*shape, scale=a, reach=128):
        return Input((random.integers(-reach, reach, shape) + shift).astype(dtype), (scale, shift - 3))

    def out(scale):
        return {"out": (dtype, (scale * np.float32(random.choice([1, 2, 4 / 3, 8 / 5])), shift + 5))}

    def weighted(*shape, axis=0):
        scales = b * np.float32([1] if channels is None else channels)
        bias = Constant(random.integers(-99, 99, 4, np.int32), (a * scales, 0, 0))
        return Constant(x(*shape, reach=3).array, (scales, shift, axis)), bias

    product, (filters, bias) = 4 * size_a * size_b, weighted(4, 2, 2, 2)
    yield "CONV_2D", [x(1, 9, 9, 2), filters, bias], window(SAME, 1, 1) | out(product)
    yield "DEPTHWISE_CONV_2D", [x(1, 9, 9, 4), *weighted(1, 2, 2, 4, axis=3)], window(SAME, 1, 1) | out(product)
    yield "TRANSPOSE_CONV", [[1, 8, 8, 4], filters, x(1, 4, 4, 2), bias], window(SAME, 2, 2) | out(product)
    if channels is not None or min(a, b) >= 0:
        yield "FULLY_CONNECTED", [x(99, 3), *weighted(4, 3)], out(product)
    if channels is not None:
        yield "DEQUANTIZE", [filters], {"out": "float32"}
        return
    yield "MUL", [x(999), x(999, scale=b, reach=9)], out(product)
    if a >= 0:
        yield "PRELU", [x(999), Constant(*x(999, scale=b, reach=9))], out(product)
        yield "PRELU", [x(999), x(999, scale=b)], out(size_a)
    yield "DEQUANTIZE", [x(99)], {"out": "float32"}
    yield "RESHAPE", [x(99), [9, 11]], {}
    yield "MEAN", [x(999, 2), [1]], out(size_a)
    yield from ((name, [x(999)], out(size_a)) for name in ("RELU", "RELU6", "QUANTIZE"))
    if min(a, b) <= 0:
        return
    yield "LEAKY_RELU", [x(999)], {"alpha": 0.3} | out(a * np.float32(0.3))
    yield "HARD_SWISH", [x(999)], out(a)
    yield from ((name, [x(999), x(999, scale=a / 2)], out(a)) for name in ("ADD", "SUB"))
    large = np.arange(shift + 20, shift + 128).astype(dtype)
    yield "DIV", [Input(large[:, None], (a, shift)), Input(large, (b, shift))], out(a / b / 32)
    if shift:
        yield "CONCATENATION", [x(999), x(999, scale=a * 3)], out(a)
    else:
        yield "BATCH_MATMUL", [x(2, 19, 3), x(2, 3, 19, scale=b, reach=4)], out(product)
        yield "SQUARED_DIFFERENCE", [x(999, reach=20), x(999, reach=20)], out(8 * a * a)
        yield "ABS", [x(999)], out(a)
        yield "SQRT", [Input(large, (a, 0))], out(np.sqrt(a) / 8)
        yield "RSQRT", [Input(large, (a, 19))], out(1 / np.sqrt(a) / 128)


@pytest.mark.parametrize(("dtype", "channels"), [("int8", None), ("uint8", None), ("int8", [1, 0.5, 1.5, 2])])
@pytest.mark.parametrize("seed", range(6))
def test_scales_are_multiplied_as_in_litert(dtype, channels, seed):
    for node in nodes(dtype, seed, *np.random.default_rng(seed).uniform(0.01, 0.1, 2), channels):
        assert_same_as_litert(*node)


@pytest.mark.parametrize(
    ("a", "b", "channels"),
    [(0.03, 0.07, [1, 0, -1, 2]), (0, 0.07, None), (0.03, 0, None), (-0.03, 0.07, None), (0.03, -0.07, None)],
)
def test_scales_of_zero_or_below(a, b, channels):
    for node in nodes("int8", 0, a, b, channels):
        assert_same_as_litert(*node)


def test_a_result_with_a_scale_below_zero():
    x = Input(np.linspace(-9, 9, 99, dtype=np.float32))
    assert_same_as_litert("QUANTIZE", [x], {"out": ("uint8", (-0.05, 100))})


def test_hybrid_weights_with_scales_of_zero_or_below():
    weights = Constant(np.int8([[1, -128], [3, 4], [-128, 6]]), ([0.5, 0, -0.25], 0, 0))
    content, inputs = one_node("FULLY_CONNECTED", [Input(np.float32([[127, 2]])), weights, np.float32([1, 2, 3])])
    assert [y.tolist() for y in ann.load(content).run(inputs).values()] == [[[-63.5, 2, 4064]]]


def test_a_cast_takes_a_scale_of_zero_but_none_below():
    assert_same_as_litert("CAST", [Input(np.uint8([0, 7, 255]), (0, 0))], {"out": "float32"})
    with pytest.raises(ann.UnsupportedError, match="scale below zero"):
        ann.load(one_node("CAST", [Input(np.uint8([7]), (-1, 0))], out="float32")[0])
