"""The checks and the reference that ScatterElements and ScatterNd share."""

import numpy as np

from armnn_py.lowering.index_walk import ScatterReduction
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads.core.checks import FLOATS, INTEGERS, check_shape, check_type

_COMBINE = {
    ScatterReduction.ADD: np.add,
    ScatterReduction.MUL: np.multiply,
    ScatterReduction.MAX: np.maximum,
    ScatterReduction.MIN: np.minimum,
}


def check_updates(data: TensorInfo, updates: TensorInfo, shape: Shape, reduction: ScatterReduction) -> None:
    if reduction is not ScatterReduction.REPLACE:
        bools = () if reduction is ScatterReduction.MEAN else (DataType.BOOL,)
        check_type(f"the input of {reduction.name}", data, (*FLOATS, *INTEGERS, *bools))
    check_type("the update tensor", updates, [data.data_type])
    check_shape("the update tensor", updates, shape)


def _averaged(data: Array, coordinates: tuple[Array, ...], updates: Array) -> Array:
    is_float = data.dtype.kind == "f"
    wide = np.float64 if is_float else object
    totals = scattered(data.astype(wide), coordinates, updates.astype(wide), ScatterReduction.ADD)
    counts = scattered(np.ones(data.shape, wide), coordinates, np.ones(updates.shape, wide), ScatterReduction.ADD)
    return np.asarray(totals / counts if is_float else totals // counts).astype(data.dtype)


def scattered(data: Array, coordinates: tuple[Array, ...], updates: Array, reduction: ScatterReduction) -> Array:
    """`coordinates` are for the leading axes, and have one shape."""
    if reduction is ScatterReduction.MEAN:
        return _averaged(data, coordinates, updates)
    result = data.copy()
    if reduction is ScatterReduction.REPLACE:
        for position in np.ndindex(coordinates[0].shape):
            result[tuple(axis[position] for axis in coordinates)] = updates[position]
        return result
    _COMBINE[reduction].at(result, coordinates, updates)
    if reduction in (ScatterReduction.MAX, ScatterReduction.MIN) and data.dtype.kind == "f":
        # Between zeros of both signs NumPy's choice depends on the CPU.
        negative, tie = np.signbit(data), np.logical_and if reduction is ScatterReduction.MAX else np.logical_or
        tie.at(negative, coordinates, np.signbit(updates))
        result[result == 0] = np.where(negative, -0.0, 0.0)[result == 0]
    return result
