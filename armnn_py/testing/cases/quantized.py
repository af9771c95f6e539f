import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout, Quantization, TensorHandle, TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import FLOATS, TAILS, constant, make, quantized
from armnn_py.testing.checks import info_of
from armnn_py.testing.sweep import Case, Cases, sweeps
from armnn_py.workloads.core import Descriptor

_CONVERSIONS = ann.QuantizeDescriptor, ann.DequantizeDescriptor
WITH_WEIGHTS = (
    ann.ConvolutionDescriptor,
    ann.TransposeConvolutionDescriptor,
    ann.FullyConnectedDescriptor,
    ann.BatchMatMulDescriptor,
)
WITHOUT_WEIGHTS = (
    ann.ActivationDescriptor,
    ann.ElementwiseBinaryDescriptor,
    ann.PreluDescriptor,
    ann.PoolingDescriptor,
    ann.ReduceDescriptor,
    ann.SoftmaxDescriptor,
    ann.LpNormalizationDescriptor,
    ann.ConcatDescriptor,
    ann.ResamplingDescriptor,
)
_TYPES_AND_ROUNDINGS = list(itertools.product(["int8", "uint8"], ann.Rounding))


def _stored_as(dtype: str, scale: float, offset: int = 0) -> TensorInfo:
    """`offset` is int8's, and moves with the type's range."""
    return TensorInfo((), dtype, quantization=Quantization(scale, offset + 128 * (dtype == "uint8")))


def _random(shape: tuple[int, ...], like: TensorInfo, seed: int = 0) -> TensorHandle:
    values = np.random.default_rng([seed, *shape]).integers(0, 256, shape, np.uint8)
    return TensorHandle(values.view(like.data_type.dtype), like.with_shape(shape))


def stored_case(params: Descriptor, *inputs: Any, like: TensorInfo, steps: int = 0) -> Case:
    outputs = [like.with_shape(y.shape) for y in info_of(params, inputs, None).outputs]
    return Case(params, *inputs, outputs=outputs, tolerance=steps)


@sweeps(*_CONVERSIONS)
def tails() -> Cases:
    """Lengths around each vector size: the last elements need a shorter step. The longest is shared among threads."""
    stored = _stored_as("int8", 1 / 64, -3)
    for length in (0, *TAILS, 50_021):
        yield stored_case(ann.QuantizeDescriptor(), sample(length), like=stored)
        yield Case(ann.DequantizeDescriptor(), _random((length,), stored))


@sweeps(ann.QuantizeDescriptor)
def ties_and_saturation() -> Cases:
    """`rounding` settles ties. Values saturate, NaN is taken as 0, and the input may be quantised already."""
    x = np.concatenate([np.arange(-9, 10) / 8, [np.nan, np.inf, -np.inf, 1e30, -1e5]]).astype(np.float32)
    for dtype, rounding in itertools.product(["int8", "uint8", "int16"], ann.Rounding):
        params, stored = ann.QuantizeDescriptor(rounding=rounding), _stored_as(dtype, 0.25, 3)
        yield stored_case(params, x, like=stored)
        yield stored_case(params, _random((67,), _stored_as("uint8", 0.375, 9)), like=stored)


@sweeps(*_CONVERSIONS)
def per_channel() -> Cases:
    """Each index along the quantisation's axis has its own scale and offset. All axes have one size."""
    for axis, dtype in enumerate(FLOATS):
        stored = TensorInfo((3, 3, 3), "int8", quantization=Quantization([1 / 8, 1 / 32, 1 / 64], [0, 5, -9], axis))
        yield Case(ann.QuantizeDescriptor(), sample(3, 3, 3, dtype=dtype), outputs=[stored])
        yield Case(ann.DequantizeDescriptor(), _random(stored.shape, stored), outputs=[TensorInfo(stored.shape, dtype)])


def _layers(x: TensorHandle, weights: TensorHandle, like: TensorInfo, **fields: Any) -> Cases:
    """`x` is NHWC and `weights` OHWI. A product takes them flattened."""
    count = weights.info.shape[0]
    bias = constant(sample(count, spread=2000, dtype="int32"))
    for descriptor in WITH_WEIGHTS[:2]:
        params = make(descriptor, data_layout=DataLayout.NHWC, padding=1, **fields)
        yield stored_case(params, x, constant(weights), bias, like=like)
    matrix = TensorHandle(
        weights.buffer.reshape(count, -1), weights.info.with_shape((count, weights.info.size // count))
    )
    rows = TensorHandle(np.resize(x.buffer, (5, matrix.info.shape[1])), x.info.with_shape((5, matrix.info.shape[1])))
    yield stored_case(make(ann.FullyConnectedDescriptor, **fields), rows, constant(matrix), bias, like=like)
    if "activation" not in fields:
        yield stored_case(make(ann.BatchMatMulDescriptor, transpose_y=True, **fields), rows, matrix, like=like)


@sweeps(*WITH_WEIGHTS)
def quantized_products() -> Cases:
    """Padding is the input's offset, weights may have a scale for each output, and `rounding` must be met exactly."""
    for (dtype, rounding), channels in zip(_TYPES_AND_ROUNDINGS, TAILS[2::2], strict=True):
        x = _random((1, 4, 5, channels), _stored_as(dtype, 0.05, 11))
        weights = _random((channels + 2, 3, 2, channels), _stored_as(dtype, 0.02, -9))
        like = _stored_as(dtype, 0.3 * channels**0.5, -7)
        yield from _layers(x, weights, like, rounding=rounding)
        scales = sample(channels + 2, mean=0.02, spread=0.005)
        by_channel = quantized(weights.to_numpy().view(np.int8), scales, axis=0)
        yield from _layers(x, by_channel, like, rounding=rounding, activation="relu")


@sweeps(*WITH_WEIGHTS)
def exact_sums() -> Cases:
    """Bytes at their limits: a sum of two products overflows 16 bits. An int32 output takes the sums as they are."""
    x, weights = np.full((1, 3, 3, 17), 255, np.uint8), np.full((3, 2, 2, 17), -128, np.int8)
    yield from _layers(quantized(x, 1.0), quantized(weights, 1.0), TensorInfo((), "int32"))


@sweeps(*WITHOUT_WEIGHTS)
def quantized_data() -> Cases:
    """Each tensor has its own scale and offset. The result is within one step."""
    for dtype, rounding in _TYPES_AND_ROUNDINGS:
        x, y = _random((2, 3, 4, 19), _stored_as(dtype, 0.043, 7)), _random((19,), _stored_as(dtype, 0.02, -30))
        like = _stored_as(dtype, 0.057, -20)
        for function in ("relu", "tanh"):
            yield stored_case(
                make(ann.ActivationDescriptor, function=function, rounding=rounding), x, like=like, steps=1
            )
        for operation in ("add", "mul"):
            params = make(ann.ElementwiseBinaryDescriptor, operation=operation, rounding=rounding)
            yield stored_case(params, x, y, like=like, steps=1)
        yield stored_case(ann.PreluDescriptor(rounding=rounding), x, y, like=like, steps=1)
        average = make(ann.PoolingDescriptor, algorithm="average", kernel=2, padding=1, rounding=rounding)
        yield stored_case(average, x, like=x.info, steps=1)
        yield stored_case(
            make(ann.ReduceDescriptor, operation="mean", axes=(1, 2), rounding=rounding), x, like=like, steps=1
        )
        yield stored_case(ann.SoftmaxDescriptor(rounding=rounding), x, like=_stored_as(dtype, 1 / 256, -128), steps=1)
        yield stored_case(ann.LpNormalizationDescriptor(rounding=rounding), x, like=_stored_as(dtype, 1 / 128), steps=1)
        yield stored_case(ann.ConcatDescriptor(rounding=rounding), y, _random((5,), x.info), like=like, steps=1)
        linear = make(ann.ResamplingDescriptor, method="linear", sizes=(7, 9), convention="tflite", rounding=rounding)
        yield stored_case(linear, x, like=x.info, steps=1)
