"""Transpose: moves the elements so that the axes come in another order."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.strided import transpose
from armnn_py.tensor import TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import normalized_axes

__all__ = ["NeonTransposeWorkload", "RefTransposeWorkload", "TransposeDescriptor", "TransposeQueueDescriptor"]


@dataclass(frozen=True, kw_only=True)
class TransposeDescriptor(core.Descriptor):
    """As in `numpy.transpose`: axis i of the output is axis `permutation[i]` of the input. None reverses the axes."""

    permutation: tuple[int, ...] | None = None


def order_of(params: TransposeDescriptor, rank: int) -> core.Order:
    if params.permutation is None:
        return tuple(reversed(range(rank)))
    if len(params.permutation) != rank:
        raise InvalidArgumentError(f"permutation is {params.permutation}, but the input has rank {rank}")
    return normalized_axes(params.permutation, rank)


def infer(params: TransposeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    return [data.transposed(order_of(params, data.rank))]


def configure(
    params: TransposeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    transpose(program, inputs[0], order_of(params, inputs[0].info.rank), outputs[0])


OPERATOR = core.Operator(
    name="Transpose",
    descriptor=TransposeDescriptor,
    manual=core.Manual(types="all", covers="Any permutation", ops="transpose"),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: [inputs[0].transpose(params.permutation)],
    takes_per_channel=True,
    takes_float64=True,
    takes_storage_types=True,
)


class TransposeQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type. Outputs: the result."""


class NeonTransposeWorkload(core.NeonWorkload, operator=OPERATOR):
    """Transpose on CpuAcc."""


class RefTransposeWorkload(core.RefWorkload, operator=OPERATOR):
    """Transpose on CpuRef."""
