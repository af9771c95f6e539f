"""Elementwise operators say what they compute as an expression. A chain of them is a larger one, with the same bits."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from armnn_py.lowering.expression import Value, evaluate
from armnn_py.program import ProgramBuilder, Slot
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import Order
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Relayout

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
