"""Activation: a function of each element. Other descriptors take it in an `activation` field, to have it fused."""

import enum
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_type
from armnn_py.workloads.core.steps import in_float32

__all__ = [
    "ActivationDescriptor",
    "ActivationFunction",
    "ActivationQueueDescriptor",
    "NeonActivationWorkload",
    "RefActivationWorkload",
]


class ActivationFunction(enum.Enum):
    RELU = enum.auto()
    BOUNDED_RELU = enum.auto()
    LEAKY_RELU = enum.auto()
    LINEAR = enum.auto()
    SIGMOID = enum.auto()
    TANH = enum.auto()
    EXP = enum.auto()
    ABS = enum.auto()
    SQRT = enum.auto()
    SQUARE = enum.auto()


# Each function in float64, with the defaults of those of `a` and `b` that it takes.
_FORMULAS: dict[ActivationFunction, tuple[Callable[..., Array], dict[str, float]]] = {
    ActivationFunction.RELU: (lambda x: np.maximum(x, 0), {}),
    ActivationFunction.BOUNDED_RELU: (lambda x, a, b: np.minimum(np.maximum(x, b), a), {"a": 6, "b": 0}),
    ActivationFunction.LEAKY_RELU: (lambda x, a: np.where(x < 0, a * x, x), {"a": 0.01}),
    ActivationFunction.LINEAR: (lambda x, a, b: a * x + b, {"a": 1, "b": 0}),
    ActivationFunction.SIGMOID: (lambda x: 1 / (1 + np.exp(-x)), {}),
    ActivationFunction.TANH: (lambda x, a, b: a * np.tanh(b * x), {"a": 1, "b": 1}),
    ActivationFunction.EXP: (np.exp, {}),
    ActivationFunction.ABS: (np.abs, {}),
    ActivationFunction.SQRT: (np.sqrt, {}),
    ActivationFunction.SQUARE: (np.square, {}),
}


@dataclass(frozen=True, kw_only=True)
class ActivationDescriptor(core.Descriptor):
    """`a` and `b` are Arm NN's: BOUNDED_RELU is min(a, max(b, x)), LINEAR is a·x + b, TANH is a·tanh(b·x), and `a` is
    the slope of LEAKY_RELU. None stands for the usual value. A field of this type also takes just a function.
    """

    function: ActivationFunction
    a: float | None = None
    b: float | None = None

    @classmethod
    def from_shorthand(cls, value: object) -> "ActivationDescriptor":
        return cls(function=value)  # type: ignore[arg-type]


def _arguments(params: ActivationDescriptor) -> dict[str, float]:
    given = {name: value for name, value in (("a", params.a), ("b", params.b)) if value is not None}
    return _FORMULAS[params.function][1] | given


def check_activation(params: ActivationDescriptor | None) -> None:
    if params is None:
        return
    for name, value in _arguments(params).items():
        if name not in _FORMULAS[params.function][1]:
            raise InvalidArgumentError(f"{name} is {value}, but {params.function.name} has no parameter {name}")
        if math.isnan(value):
            raise InvalidArgumentError(f"{name} of {params.function.name} is nan; expected a number")


def native_activation(params: ActivationDescriptor | None) -> _native.Activation:
    arguments = _arguments(params) if params else {}
    function = _native.ActivationFunction.__members__[params.function.name.lower() if params else "identity"]
    return _native.Activation(function, arguments.get("a", 0), arguments.get("b", 0))


def reference_activation(params: ActivationDescriptor | None, x: Array) -> Array:
    return _FORMULAS[params.function][0](x, **_arguments(params)) if params else x


def infer(params: ActivationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], FLOATS)
    check_activation(params)
    return [inputs[0].with_shape(inputs[0].shape)]


@in_float32
def configure(
    params: ActivationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    kernel = _native.Activate(program.target, inputs[0].info.size, native_activation(params))
    program.add(kernel, inputs, outputs, in_place=1)


OPERATOR = core.Operator(
    name="Activation",
    descriptor=ActivationDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [reference_activation(params, inputs[0])],
    relayout=lambda params, inputs, order: core.Relayout(params, [order], order),
    in_place=1,
)


class ActivationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which may be the same buffer."""


class NeonActivationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Activation on CpuAcc."""


class RefActivationWorkload(core.RefWorkload, operator=OPERATOR):
    """Activation on CpuRef."""
