"""Formulas of elementwise steps and reductions, which serve in float64 where float32 has a kernel of its own."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.lowering.along_axes import gathered
from armnn_py.lowering.conversions import element_type
from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate, function_of
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape


def in_float64(*slots: Slot) -> bool:
    return any(slot.info.data_type is DataType.FLOAT64 for slot in slots)


def double(slot: Slot, shape: Shape | None = None) -> Value:
    """The slot's elements in float64, in its own shape or in another."""
    return cast(Value.of(slot if shape is None else slot.viewed_as(slot.info.with_shape(shape))), DataType.FLOAT64)


def number(program: ProgramBuilder, value: float) -> Value:
    return Value.of(program.constant(np.array(value, np.float64)))


def stored(program: ProgramBuilder, x: Value, shape: Shape) -> Slot:
    """A tensor that holds the value, which broadcasts to this shape."""
    if x.slot and x.slot.info.shape == shape:
        return x.slot
    evaluate(program, x, result := program.temporary(TensorInfo(shape, x.data_type)))
    return result


class Lines:
    """The lines along some axes of float64 tensors of one shape. What they reduce to broadcasts against them."""

    def __init__(self, program: ProgramBuilder, shape: Shape, axes: Sequence[int]) -> None:
        self._program, self._shape, self._axes = program, shape, axes
        self.length = math.prod(shape[axis] for axis in axes)
        self.reduced_shape = tuple(1 if axis in axes else size for axis, size in enumerate(shape))

    def reduce(self, reduction: str, x: Value) -> Value:
        data, view = gathered(self._program, stored(self._program, x, self._shape), self._axes)
        kernel = specs.PlainReduceSpec(
            view=view, type=element_type(x.data_type), reduction=specs.Reduction[reduction.upper()]
        )
        self._program.add(kernel, [data], [result := self._program.temporary(data.info.with_shape(self.reduced_shape))])
        return Value.of(result)

    def once(self, x: Value) -> Value:
        """Computes what is the same along each line, so that it is not computed again for each element."""
        return Value.of(stored(self._program, x, self.reduced_shape))

    def log_sum_exp(self, shifted: Value) -> Value:
        """Of lines whose largest element is 0. Its 1 is left out of the sum, where it would swamp small terms."""
        zero, one = number(self._program, 0), number(self._program, 1)
        is_peak = Value(DataType.BOOL, "equal", [shifted, zero])
        others = self.reduce("sum", Value(DataType.FLOAT64, "where", [is_peak, zero, function_of("exp", shifted)]))
        peaks = self.reduce("sum", cast(is_peak, DataType.FLOAT64))
        return self.once(function_of("log1p", others + (peaks - one)))

    def standardized(self, x: Value, eps: float) -> Value:
        centred = x - self.reduce("mean", x)
        return centred * self.inverse_deviation(self.reduce("mean", centred * centred), eps)

    def inverse_deviation(self, variance: Value, eps: float) -> Value:
        """It is finite, so that a constant line gives zeros even without an `eps`."""
        inverse = function_of("rsqrt", variance + number(self._program, eps))
        return self.once(arithmetic("minimum", inverse, number(self._program, float(np.finfo(np.float64).max))))
