"""The random operators. They draw in float32, and other types are converted from that."""

import json
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import clamped, compare, converted
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.digest import sha256
from armnn_py.workloads.core.checks import FLOATS, check_holds, check_type
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.signals.multinomial import MultinomialDescriptor
from armnn_py.workloads.signals.random import Distribution, RandomDescriptor


def _stream(node: Node, seed: float | None) -> tuple[int, ...]:
    digest = sha256([json.dumps([*node.place, None if seed is None else seed.hex()]).encode()])
    return (int(digest[:16], 16) >> 1, *node.iterations)


def _draw(
    node: Node, distribution: Distribution, shape: Sequence[int], offset: float, scale: float, seed: float | None
) -> Tensor:
    params = RandomDescriptor(distribution=distribution, shape=tuple(shape), stream=_stream(node, seed))
    return node.add(params, np.array(offset, np.float32), np.array(scale, np.float32))


def _float_type(dtype: int | None, like: Tensor | None = None) -> DataType:
    data_type = data_type_of(dtype) if dtype is not None else like.info.data_type if like else DataType.FLOAT32
    check_type("the output", TensorInfo((), data_type), FLOATS)
    return data_type


def _normal(
    node: Node, shape: Sequence[int], data_type: DataType, mean: float, scale: float, seed: float | None
) -> Tensor:
    if not (math.isfinite(mean) and math.isfinite(scale)):
        raise InvalidArgumentError(f"mean is {mean} and scale is {scale}; expected finite numbers")
    return converted(node, _draw(node, Distribution.NORMAL, shape, mean, scale, seed), data_type)


def _uniform(
    node: Node, shape: Sequence[int], data_type: DataType, low: float, high: float, seed: float | None
) -> Tensor:
    if not -math.inf < low <= high < math.inf:
        raise InvalidArgumentError(f"low is {low} and high is {high}; expected finite numbers, in that order")
    check_holds("high - low", high - low, DataType.FLOAT32)
    check_holds("the larger bound", max(-low, high), data_type)
    numbers = _draw(node, Distribution.UNIFORM, shape, low, high - low, seed)
    # Rounding must not bring a number up to `high`.
    narrow = np.float32 if data_type is DataType.FLOAT64 else data_type.dtype.type
    highest = narrow(high) if float(narrow(high)) < high else np.nextafter(narrow(high), narrow(-math.inf))
    bound = Tensor.constant(np.array(max(float(highest), low), np.float32))
    return converted(node, clamped(node, numbers, None, bound), data_type)


@imports("RandomNormal")
def random_normal(
    node: Node,
    *,
    shape: Sequence[int],
    dtype: int | None = None,
    mean: float = 0.0,
    scale: float = 1.0,
    seed: float | None = None,
) -> Tensor:
    return _normal(node, shape, _float_type(dtype), mean, scale, seed)


@imports("RandomNormalLike")
def random_normal_like(
    node: Node, x: Tensor, *, dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Tensor:
    return _normal(node, x.info.shape, _float_type(dtype, x), mean, scale, seed)


@imports("RandomUniform")
def random_uniform(
    node: Node,
    *,
    shape: Sequence[int],
    dtype: int | None = None,
    low: float = 0.0,
    high: float = 1.0,
    seed: float | None = None,
) -> Tensor:
    return _uniform(node, shape, _float_type(dtype), low, high, seed)


@imports("RandomUniformLike")
def random_uniform_like(
    node: Node, x: Tensor, *, dtype: int | None = None, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Tensor:
    return _uniform(node, x.info.shape, _float_type(dtype, x), low, high, seed)


@imports("Bernoulli", since=15)
def bernoulli(node: Node, p: Tensor, *, dtype: int | None = None, seed: float | None = None) -> Tensor:
    """ONNX's own definition as a function gives 1 with the probability 1 - p, against its text."""
    check_type("the input", p.info, FLOATS)
    numbers = _draw(node, Distribution.UNIFORM, p.info.shape, 0, 1, seed)
    hits = compare(ComparisonOperation.LESS, node, numbers, converted(node, p, DataType.FLOAT32))
    return converted(node, hits, p.info.data_type if dtype is None else data_type_of(dtype))


@imports("Multinomial", since=7)
def multinomial(
    node: Node, logits: Tensor, *, dtype: int | None = None, sample_size: int = 1, seed: float | None = None
) -> Tensor:
    check_type("the input", logits.info, FLOATS)
    data_type = DataType.INT32 if dtype is None else data_type_of(dtype)
    check_type("the output", TensorInfo((), data_type), [DataType.INT32, DataType.INT64])
    weights = node.add(SoftmaxDescriptor(), converted(node, logits, DataType.FLOAT32))
    classes = node.add(MultinomialDescriptor(samples=sample_size, stream=_stream(node, seed)), weights)
    return converted(node, classes, data_type)
