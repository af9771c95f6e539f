"""Several elementwise layers in one pass over memory, with the bits that they give one by one. Only fusion makes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from armnn_py.errors import ArmnnError, UnsupportedError, with_context
from armnn_py.lowering.expression import Value
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise import expressed
from armnn_py.workloads.elementwise.expressed import EXPRESSIONS, expresses

T = TypeVar("T")


@dataclass(frozen=True)
class Link:
    params: core.Descriptor
    operands: tuple[int, ...]  # values are numbered through the chain's inputs, then through the links' results
    name: str = field(compare=False)  # of the layer that it was, for errors


@dataclass(frozen=True, kw_only=True)
class ElementwiseChainDescriptor(core.Descriptor):
    """The last link gives the output."""

    links: tuple[Link, ...]

    def __post_init__(self) -> None:
        """No user writes these fields, so there is nothing to convert."""


def _result(
    params: ElementwiseChainDescriptor, inputs: Sequence[T], apply: Callable[[core.Descriptor, list[T]], T]
) -> T:
    values = list(inputs)
    for link in params.links:
        try:
            values.append(apply(link.params, [values[operand] for operand in link.operands]))
        except ArmnnError as error:
            raise with_context(f"its step {link.name!r}", error) from None
    return values[-1]


def infer(params: ElementwiseChainDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return [_result(params, inputs, lambda link, operands: operator_of(link).outputs_for(link, operands)[0])]


@expresses(ElementwiseChainDescriptor)
def express(params: ElementwiseChainDescriptor, *inputs: Value) -> Value:
    return _result(params, inputs, lambda link, operands: EXPRESSIONS[type(link)](link, *operands))


def reference(params: ElementwiseChainDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    raise UnsupportedError("a chain runs only on CpuAcc")


OPERATOR = core.Operator(
    name="ElementwiseChain",
    descriptor=ElementwiseChainDescriptor,
    input_counts=range(1, 2**31),
    infer=infer,
    configure=expressed.configure,
    reference=reference,
    operations=lambda params, info: len(params.links) * info.outputs[0].size,
    takes_float64=True,
    takes_storage_types=True,
)


class NeonElementwiseChainWorkload(core.NeonWorkload, operator=OPERATOR):
    """The chain on CpuAcc. No other back end is handed a fused layer."""
