"""Follows arithmetic on shapes at load, so that none of it runs with the model.

A small integer tensor that derives from a shape carries `symbols`: an array of objects, each a number, a `Dimension`,
or None for an element that only a run can tell. So a reshape to `[batch, length, 12, 32]` has those very sizes.
"""

import functools
import operator
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from armnn_py.errors import ArmnnError
from armnn_py.graph.control import Control, Sizes
from armnn_py.graph.graph import Layer, Tensor
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import (
    all_of,
    any_of,
    choose,
    equal,
    floor_divide,
    is_known,
    is_size,
    maximum,
    minimum,
    surely,
)
from armnn_py.workloads.core import Descriptor, WorkloadInfo
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor, ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.slice import SliceDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation

_MOST_ELEMENTS = 64
_TYPES = (DataType.INT32, DataType.INT64, DataType.BOOL)
_MOVES = (ConcatDescriptor, ReshapeDescriptor, SliceDescriptor, TileDescriptor, TransposeDescriptor)
_Formula = Callable[..., int | None]


def symbols_of(tensor: Tensor) -> Array:
    """The tensor's shape must be known."""
    if tensor.value is not None:
        return tensor.value.astype(np.int64 if tensor.info.data_type is DataType.BOOL else object).astype(object)
    return np.full(tensor.info.shape, None) if tensor.symbols is None else tensor.symbols


def traced(layer: Layer) -> Layer | Tensor:
    """The layer with symbols on its output; or, if those tell all, one that reads nothing, or a constant."""
    try:
        found = _trace(layer)
    except ArmnnError:
        found = None
    if found is None:
        return layer
    info = layer.outputs[0].info
    symbols = np.array(found, object).reshape(info.shape)
    if any(item is None for item in symbols.flat):
        return Layer(layer.name, layer.params, layer.inputs, [Tensor(info, symbols=symbols)])
    if info.data_type is DataType.INT32:
        fits = all_of(*(bound for item in symbols.flat for bound in (item >= -(2**31), item < 2**31)))
        require(fits, lambda: f"the sizes {tuple(symbols.flat)} do not fit in int32")
    if is_known(*symbols.flat):
        return Tensor.constant(symbols.astype(info.data_type.dtype))
    return Layer(layer.name, Sizes(outputs=(info,), values=tuple(symbols.flat)), [], [Tensor(info, symbols=symbols)])


def _is_small(tensor: Tensor, types: Container[DataType]) -> bool:
    info = tensor.info
    return is_known(*info.shape) and info.size <= _MOST_ELEMENTS and info.data_type in types and not info.quantization


def _trace(layer: Layer) -> Any:
    params, inputs = layer.params, layer.inputs
    if isinstance(params, Control):
        return params.values if isinstance(params, Sizes) else None
    moves = isinstance(params, _MOVES)
    if not any(x.symbols is not None or (moves and x.is_constant) for x in inputs):
        return None
    # A float vector that joins constants with computed values tells which scales of a Resize are 1.
    types = (*_TYPES, DataType.FLOAT32) if isinstance(params, ConcatDescriptor) else _TYPES
    if len(layer.outputs) != 1 or not all(_is_small(x, types) for x in (*inputs, *layer.outputs)):
        return None
    arrays, result = [symbols_of(tensor) for tensor in inputs], layer.outputs[0].info
    if isinstance(params, GatherDescriptor) and inputs[1].value is not None:
        arrays[1], moves = inputs[1].value, True
    if moves:
        return layer.operator.reference(params, arrays, WorkloadInfo([x.info for x in inputs], [result]))[0]
    if (formula := _formula(params)) is None:
        return None
    apply = functools.partial(_applied, formula, 2 ** (8 * result.data_type.itemsize - 1))
    if isinstance(params, ReduceDescriptor):
        return [functools.reduce(apply, arrays[0].flat)] if result.size == 1 and arrays[0].size else None
    return list(map(apply, *(array.flat for array in np.broadcast_arrays(*arrays))))


def _applied(formula: _Formula, limit: int, *items: Any) -> int | None:
    """What overflows, or is likely to, is left to the kernel, which wraps around."""
    if any(item is None for item in items) or (result := formula(*items)) is None:
        return None
    if is_known(result):
        return int(result) if -limit <= result < limit else None
    is_huge = any(is_known(item) and abs(item) >= 2**31 for item in items)
    return None if is_huge and formula in (operator.add, operator.sub, operator.mul) else result


def _divide(a: int, b: int) -> int | None:
    """It rounds towards zero."""
    if not is_size(b) or b == 0:
        return None
    return choose(a < 0, -floor_divide(-a, b), floor_divide(a, b))


def _on_truths(formula: _Formula) -> _Formula:
    return lambda *items: formula(*items) if all(is_size(item) and surely(item <= 1) for item in items) else None


_BINARY: dict[BinaryOperation, _Formula] = {
    BinaryOperation.ADD: operator.add,
    BinaryOperation.SUB: operator.sub,
    BinaryOperation.MUL: operator.mul,
    BinaryOperation.DIV: _divide,
    BinaryOperation.FLOOR_DIV: lambda a, b: floor_divide(a, b) if is_size(b) and b != 0 else None,
    BinaryOperation.MINIMUM: minimum,
    BinaryOperation.MAXIMUM: maximum,
    BinaryOperation.MODULO: lambda a, b: a % b if surely(b > 0) else None,
    BinaryOperation.REMAINDER: lambda a, b: a % b if surely(b > 0) and is_size(a) else None,
    BinaryOperation.AND: _on_truths(all_of),
    BinaryOperation.OR: _on_truths(any_of),
    BinaryOperation.XOR: _on_truths(lambda a, b: 1 - equal(a, b)),
}
_COMPARISONS: dict[ComparisonOperation, _Formula] = {
    ComparisonOperation.EQUAL: equal,
    ComparisonOperation.NOT_EQUAL: lambda a, b: 1 - equal(a, b),
    ComparisonOperation.LESS: operator.lt,
    ComparisonOperation.LESS_OR_EQUAL: operator.le,
    ComparisonOperation.GREATER: operator.gt,
    ComparisonOperation.GREATER_OR_EQUAL: operator.ge,
}
_REDUCTIONS: dict[ReduceOperation, _Formula] = {
    ReduceOperation.SUM: operator.add,
    ReduceOperation.PRODUCT: operator.mul,
    ReduceOperation.MIN: minimum,
    ReduceOperation.MAX: maximum,
}


def _formula(params: Descriptor) -> _Formula | None:
    match params:
        case ElementwiseBinaryDescriptor(activation=None):
            return _BINARY.get(params.operation)
        case ComparisonDescriptor():
            return _COMPARISONS[params.operation]
        case ReduceDescriptor():
            return _REDUCTIONS.get(params.operation)
        case WhereDescriptor():
            return choose
        case CastDescriptor():
            return (lambda a: 1 - equal(a, 0)) if params.data_type is DataType.BOOL else lambda a: a
    return None
