"""Whether the sums of a layer with weights stay within int32, whatever its data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.tensor import Array, BlockedFormat, TensorInfo
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.quantization.checks import limits_of, quantization_of
from armnn_py.workloads.quantization.real_values import scales_and_offsets

LOWEST_SUM, HIGHEST_SUM = -(2**31), 2**31 - 1
LARGEST_PRODUCT = 255 * 255


def gain_of(weights: TensorInfo) -> int:
    """What undoes a `scale_adjust`."""
    return round(1 / (weights.format.scale_adjust or 1)) if isinstance(weights.format, BlockedFormat) else 1


def summed_axes(params: Any, weights: TensorInfo) -> tuple[int, ...]:
    if isinstance(params, BatchMatMulDescriptor):
        return (max(weights.rank - 2 + params.transpose_y, 0),)
    if isinstance(params, FullyConnectedDescriptor):
        return (int(params.transpose_weights),)
    return tuple(range(1, weights.rank))


def _centred_limits(info: TensorInfo) -> tuple[int, int]:
    (lowest, highest), offsets = limits_of(info), quantization_of(info).offsets
    return lowest - max(offsets, default=0), highest - min(offsets, default=0)


def room_for_bias(
    data: TensorInfo, weights: TensorInfo, values: Array | None, axes: Sequence[int]
) -> tuple[Array, Array]:
    """The lowest and highest bias of each output channel that keep its sums in int32. `values` are the weights'."""
    (low, high), gain = _centred_limits(data), gain_of(weights)
    if values is None:
        depth = math.prod(weights.shape[axis] for axis in axes)
        corners = np.outer((low, high), _centred_limits(weights)) * gain * depth
        return LOWEST_SUM - corners.min(), HIGHEST_SUM - corners.max()
    centred = values - scales_and_offsets(weights)[1].astype(np.int16)
    above, below = (gain * side(centred, 0).sum(tuple(axes), np.int64) for side in (np.maximum, np.minimum))
    return LOWEST_SUM - low * above - high * below, HIGHEST_SUM - high * above - low * below


def may_wrap(
    data: TensorInfo, weights: TensorInfo, values: Array | None, axes: Sequence[int], bias: Array | None = None
) -> bool:
    """Nothing is held against a depth that is not known yet."""
    depth, added = math.prod(weights.shape[axis] for axis in axes), np.asarray(0 if bias is None else bias, np.int64)
    if not is_known(depth) or depth * gain_of(weights) * LARGEST_PRODUCT + int(abs(added).max(initial=0)) < 2**31:
        return False
    lowest, highest = room_for_bias(data, weights, values, axes)
    return bool(np.any((added < lowest) | (added > highest)))
