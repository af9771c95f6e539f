"""Follows arithmetic on shapes at load, when some sizes are not known yet.

A small integer tensor that derives from a Shape layer carries `symbols`: an array of objects, each a number, a
`Dimension`, or None for an element that nothing is known about. So a reshape to `[batch, length, 12, 32]` is seen to
keep its first two axes, and needs no planning on values.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armnn_py.errors import ArmnnError
from armnn_py.graph.graph import Layer, Tensor
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.dimensions import is_known, is_size
from armnn_py.workloads.core import Descriptor, WorkloadInfo
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.shape import ShapeDescriptor, sizes_of
from armnn_py.workloads.movement.slice import SliceDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor

_MOST_ELEMENTS = 64
_TYPES = (DataType.INT32, DataType.INT64, DataType.BOOL)
_MOVES = (ConcatDescriptor, ReshapeDescriptor, SliceDescriptor, TileDescriptor, TransposeDescriptor)


def symbols_of(tensor: Tensor) -> Array:
    """The tensor's shape must be known."""
    if tensor.value is not None:
        return tensor.value.astype(object)
    return np.full(tensor.info.shape, None) if tensor.symbols is None else tensor.symbols


def traced(layer: Layer) -> Sequence[Tensor]:
    """The layer's outputs, with symbols where they can be told, or as constants where those are all numbers."""
    try:
        found = _trace(layer)
    except ArmnnError:
        found = None
    if found is None:
        return layer.outputs
    info = layer.outputs[0].info
    symbols = np.array(found, object).reshape(info.shape)
    if all(item is not None and is_known(item) and abs(item) < 2**31 for item in symbols.flat):
        return [Tensor.constant(symbols.astype(info.data_type.dtype))]
    return [Tensor(info, symbols=symbols)]


def _is_small(tensor: Tensor) -> bool:
    return is_known(*tensor.info.shape) and tensor.info.size <= _MOST_ELEMENTS and tensor.info.data_type in _TYPES


def _trace(layer: Layer) -> Any:
    params, inputs = layer.params, layer.inputs
    if isinstance(params, ShapeDescriptor):
        return sizes_of(params, inputs[0].info, object)
    moves = isinstance(params, _MOVES)
    if not any(x.symbols is not None or (moves and x.value is not None) for x in inputs):
        return None
    if len(layer.outputs) != 1 or not all(map(_is_small, [*inputs, *layer.outputs])):
        return None
    arrays = [symbols_of(tensor) for tensor in inputs]
    if isinstance(params, GatherDescriptor) and inputs[1].value is not None:
        arrays[1], moves = inputs[1].value, True
    if moves:
        info = WorkloadInfo([tensor.info for tensor in inputs], [layer.outputs[0].info])
        return layer.operator.reference(params, arrays, info)[0]
    formula = _formula(params)
    if formula is None:
        return None
    operands = zip(*(array.flat for array in np.broadcast_arrays(*arrays)))
    results: list[Any] = [None if any(item is None for item in items) else formula(*items) for items in operands]
    # What overflows is left to the kernel, which wraps around.
    limit = 2 ** (8 * layer.outputs[0].info.data_type.itemsize - 1)
    return [None if item is not None and (item < -limit or item >= limit) else item for item in results]


def _divide(a: int, b: int) -> int | None:
    """Division rounds towards zero, so `//` serves only where neither side is negative."""
    return a // b if is_size(a) and is_size(b) and not b == 0 else None  # noqa: SIM201


def _equal(a: int, b: int) -> bool | None:
    if is_known(a - b):
        return a == b
    return False if (a < 0 and is_size(b)) or (b < 0 and is_size(a)) else None


_ARITHMETIC: dict[BinaryOperation, Callable[..., object]] = {
    BinaryOperation.ADD: operator.add,
    BinaryOperation.SUB: operator.sub,
    BinaryOperation.MUL: operator.mul,
    BinaryOperation.DIV: _divide,
}


def _formula(params: Descriptor) -> Callable[..., object] | None:
    match params:
        case ElementwiseBinaryDescriptor(activation=None):
            return _ARITHMETIC.get(params.operation)
        case ComparisonDescriptor(operation=ComparisonOperation.EQUAL):
            return _equal
        case WhereDescriptor():
            return lambda condition, a, b: a if condition else b
        case CastDescriptor() if params.data_type is not DataType.BOOL:
            return lambda a: a + 0
    return None
