"""Expressions of elements. One native operator evaluates any of them, with its broadcasting and its threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from armnn_py.lowering.conversions import element_type
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import Array, DataType

_HALVES = (DataType.FLOAT16, DataType.BFLOAT16)
# The types that have no arithmetic kernels of their own, and those that hold their values.
_WIDER = {
    **dict.fromkeys(_HALVES, DataType.FLOAT32),
    **dict.fromkeys((DataType.INT8, DataType.INT16, DataType.UINT16), DataType.INT32),
    DataType.UINT32: DataType.INT64,
}


@dataclass(eq=False)
class Value:
    """An element of a slot, or the result of a native `ElementOperation` on other values."""

    data_type: DataType
    operation: str = ""
    operands: Sequence["Value"] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # the other fields of its `ElementStep`
    slot: Slot | None = None

    @classmethod
    def of(cls, slot: Slot) -> "Value":
        return cls(slot.info.data_type, slot=slot)

    @property
    def constant(self) -> Array | None:
        return self.slot.value if self.slot and self.slot.info.constant else None

    def __add__(self, other: "Value") -> "Value":
        return arithmetic("add", self, other)

    def __sub__(self, other: "Value") -> "Value":
        return arithmetic("sub", self, other)

    def __mul__(self, other: "Value") -> "Value":
        return arithmetic("mul", self, other)

    def __truediv__(self, other: "Value") -> "Value":
        return arithmetic("div", self, other)


def cast(x: Value, data_type: DataType) -> Value:
    if x.data_type is data_type:
        return x
    pair = (x.data_type, data_type)
    is_direct = DataType.FLOAT32 in pair or pair == (DataType.FLOAT64, DataType.FLOAT16)
    if not is_direct and any(side in _HALVES for side in pair):
        x = cast(x, DataType.FLOAT32)
    return Value(data_type, "cast", [x])


def widened(x: Value) -> Value:
    """In a type that has arithmetic."""
    return cast(x, _WIDER.get(x.data_type, x.data_type))


def arithmetic(operation: str, *operands: Value) -> Value:
    """The result is in the widened type."""
    wide = [widened(x) for x in operands]
    return Value(wide[0].data_type, operation, wide)


def function_of(name: str, x: Value, a: float = 0, b: float = 0) -> Value:
    """An `ActivationFunction` of a float32 or float64 value."""
    return Value(x.data_type, "activate", [x], {"function": specs.ActivationFunction[name.upper()], "a": a, "b": b})


def evaluate(program: ProgramBuilder, result: Value, output: Slot) -> None:
    """Adds the one step that computes `result` for each element of `output`."""
    values: dict[Value, None] = {}

    def visit(value: Value) -> None:
        if value not in values:
            for operand in value.operands:
                visit(operand)
            values[value] = None

    visit(Value(result.data_type, "cast", [result]) if result.slot else result)
    slots = [value.slot for value in values if value.slot]
    numbers = {value: number for number, value in enumerate(sorted(values, key=lambda value: not value.slot))}
    steps = [
        specs.ElementStep(
            operation=specs.ElementOperation[value.operation.upper()],
            result=element_type(value.data_type),
            operands=[numbers[operand] for operand in value.operands],
            **{"a": 0, "b": 0, **value.options},
        )
        for value in values
        if not value.slot
    ]
    inputs = [specs.ElementInput(type=element_type(slot.info.data_type), shape=slot.info.shape) for slot in slots]
    kernel = specs.ElementwiseSpec(shape=output.info.shape, inputs=inputs, steps=steps)
    program.add(kernel, slots, [output], in_place=len(slots))
