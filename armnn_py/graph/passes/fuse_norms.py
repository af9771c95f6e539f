"""Makes one layer of an instance, layer or RMS normalization that is written out. Scale and shift may be computed.

    centred   = x − mean(x)                                            (or x itself, for RMS normalization)
    variance  = mean(centred²)  or  max(mean(x²) − mean(x)², 0)        (a mean may be a sum and a division)
    result    = centred / sqrt(variance + eps) · scale + shift         (in the groupings that exporters use)

A model may compute one term twice, so the functions here make a new part for each place that the term has.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.matcher import (
    Match,
    Pattern,
    Rewritten,
    Unmet,
    Value,
    behind,
    binary,
    clue,
    constant,
    fusion,
    layer,
    number_in,
    reduce,
    unary,
)
from armnn_py.tensor import DataLayout
from armnn_py.tensor.dimensions import Shape, is_known
from armnn_py.workloads.core.axes import axes_of, reduced_shape
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.normalization.instance_normalization import InstanceNormalizationDescriptor
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

_F = ActivationFunction
_MOST_RESHAPES = 8

_x, _scale, _shift = Value(), Value(), Value()
_eps = Value().giving("add one finite number that is not negative", lambda tensor: 0 <= number_in(tensor) < math.inf)


def _reduced_axes(match: Match) -> set[tuple[int, ...]]:
    """Those of each statistic that has been found."""
    found = set()
    for member in match.layers:
        if isinstance(member.params, ReduceDescriptor):
            found.add(axes_of(member.params.axes, member.inputs[0].info.rank))
        elif isinstance(member.params, PoolingDescriptor):
            found.add(tuple(range(2, member.inputs[0].info.rank)))
    return found


def _axes(match: Match) -> tuple[int, ...]:
    [axes] = _reduced_axes(match)
    return axes


def _statistic(part: Pattern[Any]) -> Pattern[Any]:
    return _reshaped(
        part.where(
            "reduce the same axes as the other statistics",
            lambda match: len(_reduced_axes(match)) == 1 and _axes(match),
        )
    )


def _reshaped(part: Pattern[Any]) -> Pattern[Any]:
    """A reshape keeps statistics in their order, so only the shape in which they meet the data matters."""
    return behind(lambda params: isinstance(params, ReshapeDescriptor), part, _MOST_RESHAPES)


def _aligned(statistic: Pattern[Any]) -> Pattern[Any]:
    def broadcasts_back(match: Match) -> bool:
        return _has_shape(match[statistic], reduced_shape(match[_x].info.shape, _axes(match), keep_dims=True))

    return statistic.where("have size 1 along the reduced axes, and the data's sizes along the others", broadcasts_back)


def _mean(part: Pattern[Any]) -> Pattern[Any]:
    pooled = layer(PoolingDescriptor, part).having(
        "be a global average", lambda params: params == PoolingDescriptor(algorithm=PoolingAlgorithm.AVERAGE)
    )
    total, factor = _statistic(reduce(ReduceOperation.SUM, part)), constant()
    quotient = total / factor

    def is_by_count(match: Match) -> bool:
        count, number = math.prod(match[part].info.shape[axis] for axis in _axes(match)), number_in(match[factor])
        return is_known(count) and (number == count if quotient in match else abs(number * count - 1) < 2**-22)

    divided = (total * factor | quotient).where("divide by the number of elements summed", is_by_count)
    return _statistic(reduce(ReduceOperation.MEAN, part) | pooled) | _reshaped(divided)


def _square(part: Pattern[Any]) -> Pattern[Any]:
    return unary(_F.SQUARE, part) | part**2 | part * part


def _mean_square(part: Pattern[Any]) -> Pattern[Any]:
    square = _square(part)
    return _mean(square.where("keep its input's rank", lambda match: match[square].info.rank == match[part].info.rank))


def _variance() -> Pattern[Any]:
    of_squares, squared = _mean_square(_x), _square(_mean(_x))
    difference = (of_squares - squared).where(
        "subtract tensors of the same shape", lambda match: match[of_squares].info.shape == match[squared].info.shape
    )
    return (
        _mean_square(_x - _aligned(_mean(_x)))
        | _mean(binary(BinaryOperation.SQUARED_DIFFERENCE, _x, _aligned(_mean(_x))))
        | _reshaped(difference | binary(BinaryOperation.MAXIMUM, difference, 0) | unary(_F.RELU, difference))
    )


def _root_and_inverse(variance: Pattern[Any]) -> tuple[Pattern[Any], Pattern[Any]]:
    padded = _aligned(clue(variance + _eps))
    root = unary(_F.SQRT, padded) | padded**0.5
    return root, unary(_F.RSQRT, padded) | padded**-0.5 | unary(_F.RECIPROCAL, root) | root**-1 | 1 / root


def _normalized(centred: Pattern[Any], variance: Pattern[Any]) -> Pattern[Any]:
    root, inverse = _root_and_inverse(variance)
    scaled = (
        (centred * inverse | centred / root) * _scale
        | centred * (inverse * _scale | inverse)
        | (centred * _scale | centred) / root
    )
    return scaled + _shift | scaled


def _as_in_tensorflow() -> Pattern[Any]:
    _, inverse = _root_and_inverse(_variance())
    factor = inverse * _scale | inverse
    return _x * factor + (_shift - _aligned(_mean(_x)) * factor)


_rms = _normalized(_x, _mean_square(_x))
_norm = (
    (_normalized(_x - _aligned(_mean(_x)), _variance()) | _rms | _as_in_tensorflow())
    .giving("give floats", lambda tensor: tensor.info.data_type.is_float)
    .where("keep its input's rank", lambda match: match.last.outputs[0].info.rank == match[_x].info.rank)
)


@fusion("norms", _norm)
def fuse_norms(match: Match) -> Rewritten:
    if layout := _instance_layout(match):
        return _instance_norm(match, layout)
    if _varies_along(match, _axes(match)):
        return _layer_norm(match)
    return Unmet(match.last, "scale and shift along the reduced axes, or along the channels")


def _affine(match: Match) -> list[Tensor]:
    return [match[part] for part in (_scale, _shift) if part in match]


def _has_shape(tensor: Tensor, shape: Shape) -> bool:
    """Leading ones may be missing, as in broadcasting."""
    return (1,) * (len(shape) - tensor.info.rank) + tensor.info.shape == shape


def _varies_along(match: Match, axes: Sequence[int]) -> bool:
    """Whether the scale and the shift have x's sizes along these axes, and broadcast along the others."""
    shape = tuple(size if axis in axes else 1 for axis, size in enumerate(match[_x].info.shape))
    return all(_has_shape(tensor, shape) for tensor in _affine(match))


def _instance_layout(match: Match) -> DataLayout | None:
    """The layout in which this is instance normalization. Rank 3 needs a scale or a shift to be taken for one."""
    data = match[_x].info
    if _rms in match or not (3 if _affine(match) else 4) <= data.rank <= 5:
        return None
    for layout in DataLayout:
        _, channels, spatial = layout.split(range(data.rank))
        if spatial == _axes(match) and _varies_along(match, [channels]) and is_known(data.shape[channels]):
            return layout
    return None


def _instance_norm(match: Match, layout: DataLayout) -> list[Layer]:
    last, data, layers = match.last, match[_x].info, list[Layer]()
    _, axis, _ = layout.split(range(data.rank))
    affine = [
        _along(match[part], [axis], data.rank, last.name, layers)
        if part in match
        else Tensor.constant(np.full(data.shape[axis], absent, np.float32))
        for part, absent in ((_scale, 1), (_shift, 0))
    ]
    params = InstanceNormalizationDescriptor(eps=number_in(match[_eps]), data_layout=layout)
    return [*layers, Layer(last.name, params, [match[_x], *affine], last.outputs)]


def _layer_norm(match: Match) -> list[Layer]:
    last, x, axes, layers = match.last, match[_x], _axes(match), list[Layer]()
    rank = x.info.rank
    affine = [_along(tensor, axes, rank, last.name, layers) for tensor in _affine(match)]
    params = LayerNormalizationDescriptor(
        eps=number_in(match[_eps]),
        axis=-len(axes),
        use_scale=_scale in match,
        use_shift=_shift in match,
        rms=_rms in match,
    )
    order = (*(axis for axis in range(rank) if axis not in axes), *axes)
    if order == tuple(range(rank)):
        return [*layers, Layer(last.name, params, [x, *affine], last.outputs)]
    # These transposes cost nothing where the data is held in that order already, as it is after a convolution.
    rows, result = (Tensor(x.info.transposed(order)) for _ in range(2))
    return [
        *layers,
        Layer(last.name, TransposeDescriptor(permutation=order), [x], [rows]),
        Layer(last.name, params, [rows, *affine], [result]),
        Layer(last.name, TransposeDescriptor(permutation=tuple(map(order.index, range(rank)))), [result], last.outputs),
    ]


def _along(tensor: Tensor, axes: Sequence[int], rank: int, name: str, layers: list[Layer]) -> Tensor:
    """A scale or shift with just these of the `rank` axes that it broadcasts to. May append a layer."""
    own = [axis - rank + tensor.info.rank for axis in axes]
    shape = tuple(tensor.info.shape[axis] if axis >= 0 else 1 for axis in own)
    if tensor.value is not None:
        return Tensor.constant(tensor.value.reshape(shape))
    params = ReshapeDescriptor(shape=tuple((axis,) if axis >= 0 else 1 for axis in own))
    layers.append(Layer(name, params, [tensor], [Tensor(tensor.info.with_shape(shape))]))
    return layers[-1].outputs[0]
