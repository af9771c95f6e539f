"""Activation: a function of each element. Other descriptors take it in an `activation` field, to have it fused."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.expression import Value, cast, function_of, widened
from armnn_py.program import specs
from armnn_py.program.specs import ActivationFunction
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_holds, check_type
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.activation_formulas import FORMULAS
from armnn_py.workloads.elementwise.expressed import expresses

__all__ = [
    "ActivationDescriptor",
    "ActivationFunction",
    "ActivationQueueDescriptor",
    "NeonActivationWorkload",
    "RefActivationWorkload",
]


@dataclass(frozen=True, kw_only=True)
class ActivationDescriptor(core.Descriptor):
    """None stands for the usual value of `a` or `b`. A field of this type also takes just a function.

    BOUNDED_RELU is min(a, max(b, x)), LINEAR is a·x + b, HARD_SIGMOID is that held within [0, 1], TANH is a·tanh(b·x)
    and SILU is x·sigmoid(a·x). `a` is the slope of LEAKY_RELU, the threshold of THRESHOLDED_RELU and SHRINK, and the
    alpha of ELU, SELU and CELU. `b` is the scale of SELU, and how far SHRINK moves a value towards 0.
    """

    function: ActivationFunction
    a: float | None = None
    b: float | None = None
    rounding: core.Rounding = core.Rounding.ARMNN

    @classmethod
    def from_shorthand(cls, value: object) -> "ActivationDescriptor":
        return cls(function=value)  # type: ignore[arg-type]


class WithActivation(core.Descriptor):
    """The base of the descriptors whose operator can end in an activation. Each declares the field, in its place."""

    activation: ActivationDescriptor | None


def fused_activation(params: core.Descriptor) -> ActivationDescriptor | None:
    return params.activation if isinstance(params, WithActivation) else None


def arguments_of(params: ActivationDescriptor) -> dict[str, float]:
    given = {name: value for name, value in (("a", params.a), ("b", params.b)) if value is not None}
    return {**FORMULAS[params.function].defaults, **given}


def check_activation(params: ActivationDescriptor | None) -> None:
    if params is None:
        return
    for name, value in arguments_of(params).items():
        if name not in FORMULAS[params.function].defaults:
            raise InvalidArgumentError(f"{name} is {value}, but {params.function.name} has no parameter {name}")
        if math.isnan(value):
            raise InvalidArgumentError(f"{name} of {params.function.name} is nan; expected a number")
        # A bound beyond float32 does to any float32 what an infinite one does.
        if params.function is not ActivationFunction.BOUNDED_RELU:
            check_holds(f"{name} of {params.function.name}", value, DataType.FLOAT32)
    if params.function is ActivationFunction.CELU and params.a == 0:
        raise InvalidArgumentError("a of CELU is 0; expected any other number, since it divides")


def has_float64_kernel(params: ActivationDescriptor | None) -> bool:
    return params is None or FORMULAS[params.function].in_float64


def ends_in_float64_kernel(params: WithActivation) -> bool:
    return has_float64_kernel(params.activation)


def native_activation(params: ActivationDescriptor | None) -> specs.Activation:
    if params is None:
        return specs.Activation(a=0, b=0)
    arguments = arguments_of(params)
    return specs.Activation(function=params.function, a=arguments.get("a", 0), b=arguments.get("b", 0))


def reference_activation(params: ActivationDescriptor | None, x: Array) -> Array:
    return FORMULAS[params.function].reference(x, **arguments_of(params)) if params else x


def infer(params: ActivationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("the input", inputs[0], FLOATS)
    check_activation(params)
    return [inputs[0].with_shape(inputs[0].shape)]


def activated(params: ActivationDescriptor | None, x: Value) -> Value:
    """The activation of a float32 or float64 value."""
    return x if params is None else function_of(params.function.name, x, **arguments_of(params))


@expresses(ActivationDescriptor)
def express(params: ActivationDescriptor, x: Value) -> Value:
    return cast(activated(params, widened(x)), x.data_type)


OPERATOR = core.Operator(
    name="Activation",
    descriptor=ActivationDescriptor,
    manual=core.Manual(
        types="floats, quantised",
        covers="ReLU and its kin, GELU, SiLU, hard swish, rounding, roots, exponentials, trigonometry; in place. See"
        " [accuracy](accuracy.md)",
        ops="activation",
    ),
    input_counts=[1],
    infer=infer,
    configure=expressed.configure,
    reference=lambda params, inputs, info: [reference_activation(params, inputs[0])],
    relayout=lambda params, inputs, order: core.Relayout(params, [order], order),
    in_place=1,
    takes_float64=has_float64_kernel,
)


class ActivationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result, which may be the same buffer."""


class NeonActivationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Activation on CpuAcc."""


class RefActivationWorkload(core.RefWorkload, operator=OPERATOR):
    """Activation on CpuRef."""
