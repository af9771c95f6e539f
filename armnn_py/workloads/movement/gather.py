"""Gather: picks slices along an axis, as `numpy.take` does."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.lowering.indexed import INDEX_TYPES, Indexing, checked_indices, gather
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type, normalized_axes

__all__ = ["GatherDescriptor", "GatherQueueDescriptor", "NeonGatherWorkload", "RefGatherWorkload"]


@dataclass(frozen=True, kw_only=True)
class GatherDescriptor(core.Descriptor):
    """A negative index counts from the end. One that is out of range is an error, and leaves the output undefined."""

    axis: int = 0


def infer(params: GatherDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, indices = inputs
    check_type("the index tensor", indices, INDEX_TYPES)
    [axis] = normalized_axes([params.axis], data.rank)
    return [data.with_shape([*data.shape[:axis], *indices.shape, *data.shape[axis + 1 :]])]


def configure(
    params: GatherDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data, indices = inputs
    gather(program, data, Indexing(data.info.shape, params.axis % data.info.rank), indices, outputs[0])


def reference(params: GatherDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, indices = inputs
    return [data.take(checked_indices(indices, data.shape[params.axis]), params.axis)]


def relayout(params: GatherDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    data, indices = inputs
    if data.rank != len(order) or (indices.rank == data.rank and not indices.constant):
        return None
    axis = params.axis % data.rank
    becomes = [*([a] for a in range(axis)), range(axis, axis + indices.rank)]
    becomes += [[a + indices.rank - 1] for a in range(axis + 1, data.rank)]
    return core.Relayout(
        GatherDescriptor(axis=order.index(axis)), [order], tuple(a for old in order for a in becomes[old])
    )


OPERATOR = core.Operator(
    name="Gather",
    descriptor=GatherDescriptor,
    manual=core.Manual(
        types="all",
        covers="Any axis; int32 or int64 indices, negative ones too. An index out of range is an error",
        ops="gather",
    ),
    input_counts=[2],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    takes_float64=True,
    takes_storage_types=True,
)


class GatherQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, of any type, and the indices, int32 or int64. Outputs: the result."""


class NeonGatherWorkload(core.NeonWorkload, operator=OPERATOR):
    """Gather on CpuAcc."""


class RefGatherWorkload(core.RefWorkload, operator=OPERATOR):
    """Gather on CpuRef."""
