import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import Quantization, TensorHandle, TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import TAILS, constant, make, quantized
from armnn_py.testing.cases.quantized import WITH_WEIGHTS, WITHOUT_WEIGHTS, stored_case
from armnn_py.testing.sweep import Cases, sweeps

_UNIT = TensorInfo((), "int16", quantization=Quantization(2**-15))


def _stored_as(scale: float, offset: int = 0, dtype: str = "int16") -> TensorInfo:
    return TensorInfo((), dtype, quantization=Quantization(scale, offset))


def _random(shape: tuple[int, ...], like: TensorInfo, seed: int = 0) -> TensorHandle:
    limits = np.iinfo(dtype := like.data_type.dtype)
    values = np.random.default_rng([seed, *shape]).integers(limits.min, limits.max + 1, shape)
    return TensorHandle(values.astype(dtype), like.with_shape(shape))


def _layers(x: TensorHandle, weights: TensorHandle, bias_type: str, like: TensorInfo, **fields: Any) -> Cases:
    """The channels of `x` and of the weights are axis 1. A product takes them flattened."""
    count, depth = weights.info.shape[0], weights.info.size // weights.info.shape[0]
    bias = constant(sample(count, spread=1e6).astype(bias_type))
    for descriptor in WITH_WEIGHTS[:2]:
        yield stored_case(make(descriptor, padding=1, **fields), x, constant(weights), bias, like=like)
    matrix = TensorHandle(weights.buffer.reshape(count, depth), weights.info.with_shape((count, depth)))
    rows = TensorHandle(np.resize(x.buffer, (5, depth)), x.info.with_shape((5, depth)))
    yield stored_case(make(ann.FullyConnectedDescriptor, **fields), rows, constant(matrix), bias, like=like)
    if "activation" not in fields:
        yield stored_case(make(ann.BatchMatMulDescriptor, transpose_y=True, **fields), rows, matrix, like=like)


@sweeps(*WITH_WEIGHTS)
def int16_products() -> Cases:
    """int16 data with int8 or int16 weights. The type of the bias is part of TFLite's rounding."""
    for (rounding, bias_type), channels in zip(itertools.product(ann.Rounding, ["int64", "int32"]), TAILS[2::2]):
        offset = 0 if bias_type == "int64" else -300
        x, like = _random((1, channels, 4, 5), _stored_as(2e-4, offset)), _stored_as(1e-3 * channels**0.5, offset)
        shape, scales = (channels + 2, channels, 3, 2), sample(channels + 2, mean=0.01, spread=0.002)
        weights = quantized(_random(shape, _stored_as(1, 0, "int8")).to_numpy(), scales, axis=0)
        yield from _layers(x, weights, bias_type, like, rounding=rounding, activation="relu")
        yield from _layers(x, weights, bias_type, _stored_as(0.2, 3, "int8"), rounding=rounding)
        yield from _layers(x, _random(shape, _stored_as(4e-5)), bias_type, like, rounding=rounding)


@sweeps(*WITH_WEIGHTS)
def int16_long_sums() -> Cases:
    """Values at their limits: these sums need more than 32 bits."""
    x, weights = np.full((1, 150, 2, 2), -(2**15), np.int16), np.full((3, 150, 2, 2), -128, np.int8)
    yield from _layers(quantized(x, 1.0), quantized(weights, 1.0), "int64", _stored_as(1e5), rounding="tflite")


@sweeps(*WITHOUT_WEIGHTS)
def int16_data() -> Cases:
    """int16 in and out, with and without offsets, and mixed with bytes. The result is within one step."""
    for rounding, (second, result) in itertools.product(
        ann.Rounding,
        [
            (_stored_as(1e-4), _stored_as(3e-4)),
            (_stored_as(1e-4, 700), _stored_as(3e-4, -900)),
            (_stored_as(0.02, 5, "int8"), _stored_as(0.06, 120, "uint8")),
        ],
    ):
        x, y, fields = _random((2, 3, 4, 19), _stored_as(2e-4)), _random((19,), second), {"rounding": rounding}
        layers: list[tuple[Any, ...]] = [
            *((make(ann.ActivationDescriptor, function=name, **fields), x) for name in ("leaky_relu", "gelu")),
            *(
                (make(ann.ElementwiseBinaryDescriptor, operation=name, **fields), x, y)
                for name in ("sub", "mul", "div")
            ),
            (ann.PreluDescriptor(**fields), x, y),
            *(
                (make(ann.PoolingDescriptor, algorithm=name, kernel=2, padding=1, **fields), x)
                for name in ("max", "average")
            ),
            *((make(ann.ReduceDescriptor, operation=name, axes=(1,), **fields), x) for name in ("mean", "product")),
            (make(ann.LpNormalizationDescriptor, **fields), x),
            (make(ann.ConcatDescriptor, **fields), y, _random((5,), x.info)),
            (make(ann.ResamplingDescriptor, method="linear", sizes=(7, 9), convention="tflite", **fields), x),
        ]
        for params, *inputs in layers:
            yield stored_case(params, *inputs, like=result, steps=1)
            if result.quantization == Quantization(3e-4):
                yield stored_case(params, *inputs, like=x.info, steps=1)
        if not result.quantization or not result.quantization.offset:
            yield stored_case(make(ann.ActivationDescriptor, function="tanh", **fields), x, like=_UNIT, steps=1)
            for axis in (1, -1, (1, 3)):
                yield stored_case(make(ann.SoftmaxDescriptor, axis=axis, **fields), x, like=_UNIT, steps=1)


@sweeps(ann.ElementwiseBinaryDescriptor, ann.SoftmaxDescriptor)
def int16_tails() -> Cases:
    """Lengths around each vector size, in TFLite's fixed point. The longest is shared among threads."""
    for length in (*TAILS, 50_021):
        x, y = (_random((length,), _stored_as(scale), seed) for seed, scale in enumerate((2e-4, 1e-4)))
        for name in ("add", "mul"):
            params = make(ann.ElementwiseBinaryDescriptor, operation=name, rounding="tflite")
            yield stored_case(params, x, y, like=_stored_as(5e-4))
        yield stored_case(make(ann.SoftmaxDescriptor, rounding="tflite"), x, like=_UNIT)
