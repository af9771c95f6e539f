"""Gathering and scattering by coordinates. All but the two common forms run in NumPy."""

from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import reshaped
from armnn_py.lowering.indexed import INDEX_TYPES, checked_indices
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, is_known
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type, normalized_axes
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor, ScatterNdDescriptor, infer_scatter
from armnn_py.workloads.movement.numpy_function import NumPyDescriptor

_REDUCTIONS = {"none": None, "add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum, "mean": np.add}


def _check_reduction(name: str) -> None:
    if name not in _REDUCTIONS:
        raise UnsupportedError(f"reduction is {name!r}; supported: {', '.join(_REDUCTIONS)}")


def _averaged(data: Array, coordinates: Any, updates: Array) -> Array:
    """The sums are in a type that they cannot overflow."""
    is_float = DataType.of(data.dtype).is_float
    wide = np.float64 if is_float else object
    totals = _scattered(data.astype(wide), coordinates, updates.astype(wide), "add")
    counts = _scattered(np.ones(data.shape, wide), coordinates, np.ones(updates.shape, wide), "add")
    return np.asarray(totals / counts if is_float else totals // counts).astype(data.dtype)


def _scattered(data: Array, coordinates: Any, updates: Array, reduction: str) -> Array:
    """The updates are applied one by one, in order."""
    if reduction == "mean":
        return _averaged(data, coordinates, updates)
    result, combine = data.copy(), _REDUCTIONS[reduction]
    if combine is None:
        result[coordinates] = updates
    elif combine in (np.maximum, np.minimum) and DataType.of(data.dtype).is_float:
        combine.at(result, coordinates, updates)
        # Between zeros of both signs NumPy's choice depends on the CPU.
        negative, tie = np.signbit(data), np.logical_and if combine is np.maximum else np.logical_or
        tie.at(negative, coordinates, np.signbit(updates))
        result[result == 0] = np.where(negative, -0.0, 0.0)[result == 0]
    else:
        combine.at(result, coordinates, updates)
    return result


def _check_elements(data: TensorInfo, indices: TensorInfo, axis: int) -> None:
    check_type("the index tensor", indices, INDEX_TYPES)
    check_rank("the index tensor", indices, data.rank, data.rank)
    require(
        all_of(*(count <= size for other, (count, size) in enumerate(zip(indices.shape, data.shape)) if other != axis)),
        lambda: f"the indices have shape {indices.shape}, beyond the data's {data.shape}",
    )


def _element_coordinates(data: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    coordinates: list[Array] = list(np.indices(indices.shape, sparse=True))
    coordinates[axis] = checked_indices(indices, data.shape[axis])
    return tuple(coordinates)


@imports("GatherND")
def gather_nd(node: Node, x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    node.is_rank_open = not is_known(*indices.info.shape[-1:])
    return node.add(GatherNdDescriptor(batch_dims=batch_dims), x, indices)


@imports("GatherElements")
def gather_elements(node: Node, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    [axis] = normalized_axes([axis], x.info.rank)

    def infer(data: TensorInfo, indices: TensorInfo) -> list[TensorInfo]:
        _check_elements(data, indices, axis)
        return [data.with_shape(indices.shape)]

    def compute(data: Array, indices: Array) -> list[Array]:
        return [data[_element_coordinates(data, indices, axis)]]

    return node.add(NumPyDescriptor(infer=infer, compute=compute), x, indices)


@imports("Scatter", "ScatterElements")
def scatter_elements(
    node: Node, x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none"
) -> Tensor:
    _check_reduction(reduction)
    [axis] = normalized_axes([axis], x.info.rank)

    def infer(data: TensorInfo, indices: TensorInfo, updates: TensorInfo) -> list[TensorInfo]:
        _check_elements(data, indices, axis)
        check_type("the update tensor", updates, [data.data_type])
        check_shape("the update tensor", updates, indices.shape)
        return [data.with_shape(data.shape)]

    def compute(data: Array, indices: Array, updates: Array) -> list[Array]:
        return [_scattered(data, _element_coordinates(data, indices, axis), updates, reduction)]

    return node.add(NumPyDescriptor(infer=infer, compute=compute), x, indices, updates)


@imports("ScatterND")
def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    _check_reduction(reduction)
    params = ScatterNdDescriptor()
    if not is_known(*indices.info.shape[-1:]):
        # The ranks tell how many coordinates an index has.
        depth = x.info.rank - updates.info.rank + indices.info.rank - 1
        check_shape("the index tensor", indices.info, (*indices.info.shape[:-1], depth))
        indices = reshaped(node, indices, *indices.info.shape[:-1], depth)
    if reduction == "none":
        return node.add(params, x, indices, updates)

    def compute(data: Array, indices: Array, updates: Array) -> list[Array]:
        coordinates = np.moveaxis(checked_indices(indices, data.shape[: indices.shape[-1]]), -1, 0)
        return [_scattered(data, tuple(coordinates), updates, reduction)]

    return node.add(NumPyDescriptor(infer=lambda *xs: infer_scatter(params, xs), compute=compute), x, indices, updates)


@imports("TensorScatter")
def tensor_scatter(
    node: Node, cache: Tensor, update: Tensor, starts: Tensor | None = None, *, axis: int = -2, mode: str = "linear"
) -> Tensor:
    [axis] = normalized_axes([axis], cache.info.rank)
    if axis == 0 or mode not in ("linear", "circular"):
        raise InvalidArgumentError(f"axis is {axis} and mode {mode!r}; expected a later axis, and linear or circular")

    def infer(cache: TensorInfo, update: TensorInfo, starts: TensorInfo | None = None) -> list[TensorInfo]:
        check_type("the update", update, [cache.data_type])
        check_shape("the update", update, (*cache.shape[:axis], *update.shape[axis:][:1], *cache.shape[axis + 1 :]))
        if starts:
            check_type("write_indices", starts, INDEX_TYPES)
            check_shape("write_indices", starts, cache.shape[:1])
        return [cache.with_shape(cache.shape)]

    def compute(cache: Array, update: Array, starts: Array | None = None) -> list[Array]:
        result, size = cache.copy(), cache.shape[axis]
        for sample, rows in enumerate(np.moveaxis(update, axis, 1)):
            places = np.arange(len(rows)) + (0 if starts is None else starts[sample])
            np.moveaxis(result, axis, 1)[
                sample, checked_indices(places % size if mode == "circular" else places, size)
            ] = rows
        return [result]

    return node.add(NumPyDescriptor(infer=infer, compute=compute), cache, update, starts)


@imports("ReverseSequence")
def reverse_sequence(node: Node, x: Tensor, lengths: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    axes = normalized_axes([batch_axis, time_axis], x.info.rank)

    def infer(data: TensorInfo, lengths: TensorInfo) -> list[TensorInfo]:
        check_type("sequence_lens", lengths, INDEX_TYPES)
        check_shape("sequence_lens", lengths, (data.shape[batch_axis],))
        return [data.with_shape(data.shape)]

    def compute(data: Array, lengths: Array) -> list[Array]:
        result = data.copy()
        for sequence, length in zip(np.moveaxis(result, axes, (0, 1)), lengths):
            if not 0 <= length <= len(sequence):
                raise InvalidArgumentError(f"a length is {length}; expected 0 to {len(sequence)}")
            sequence[:length] = sequence[:length][::-1]
        return [result]

    return node.add(NumPyDescriptor(infer=infer, compute=compute), x, lengths)
