"""Elementwise operators say what they compute as an expression, and one native operator evaluates any of them.

So they share its broadcasting and threads, and a chain of them is just a larger expression, with the same bits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from armnn_py import _native
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Order, Relayout
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot

_OPERATIONS, _TYPES = _native.ElementOperation.__members__, _native.ElementType.__members__
_NO_ACTIVATION = _native.Activation(_native.ActivationFunction.__members__["identity"], 0, 0)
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
    activation: _native.Activation = _NO_ACTIVATION
    slot: Slot | None = None

    @classmethod
    def of(cls, slot: Slot) -> "Value":
        return cls(slot.info.data_type, slot=slot)

    @property
    def constant(self) -> Array | None:
        return self.slot.value if self.slot and self.slot.info.constant else None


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
        _native.ElementStep(
            _OPERATIONS[value.operation],
            _TYPES[str(value.data_type)],
            [numbers[operand] for operand in value.operands],
            value.activation,
        )
        for value in values
        if not value.slot
    ]
    inputs = [(_TYPES[str(slot.info.data_type)], slot.info.shape) for slot in slots]
    # A broadcast input of wide elements can have the output's bytes, and must not be taken for its twin.
    lookalike = any(x.info.size != output.info.size and x.info.nbytes == output.info.nbytes for x in slots)
    kernel = _native.Elementwise(program.target, output.info.shape, inputs, steps)
    program.add(kernel, slots, [output], in_place=0 if lookalike else len(slots))


Express = TypeVar("Express", bound=Callable[..., Value])
# By descriptor: `express(params, *inputs)` gives the output's value.
EXPRESSIONS: dict[type[Descriptor], Callable[..., Value]] = {}


def expresses(descriptor: type[Descriptor]) -> Callable[[Express], Express]:
    def register(express: Express) -> Express:
        EXPRESSIONS[descriptor] = express
        return express

    return register


def configure(params: Any, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
    """The `configure` of each operator that has an expression."""
    evaluate(program, EXPRESSIONS[type(params)](params, *map(Value.of, inputs)), outputs[0])


def relayout(params: Descriptor, inputs: Sequence[TensorInfo], order: Order) -> Relayout | None:
    """The `relayout` of an operator whose inputs broadcast."""
    # The layout pass can give a constant more axes, and a single value needs none.
    if all(
        info.rank == len(order) or (info.rank < len(order) and (info.constant or info.size == 1)) for info in inputs
    ):
        return Relayout(params, [order] * len(inputs), order)
    return None
