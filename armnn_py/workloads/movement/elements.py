"""GatherElements and ScatterElements: an index stands for its own position, but for the coordinate along one axis.

The indices may have fewer axes than the data. Each then names a whole slice of the axes that are left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.index_walk import ScatterReduction, scatter_along, walk_of_elements
from armnn_py.lowering.indexed import INDEX_TYPES, checked_indices
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import Shape, all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type, normalized_axes
from armnn_py.workloads.movement.scattering import check_updates, scattered


@dataclass(frozen=True, kw_only=True)
class GatherElementsDescriptor(core.Descriptor):
    """The inputs are the data and the indices, which may count from the end."""

    axis: int = 0


@dataclass(frozen=True, kw_only=True)
class ScatterElementsDescriptor(core.Descriptor):
    """The inputs are the data, the indices and the updates."""

    axis: int = 0
    reduction: ScatterReduction = ScatterReduction.REPLACE


def _picked_shape(data: TensorInfo, indices: TensorInfo, axis: int) -> Shape:
    [axis] = normalized_axes([axis], data.rank)
    check_type("the index tensor", indices, INDEX_TYPES)
    check_rank("the index tensor", indices, axis + 1, data.rank)
    require(
        all_of(*(count <= size for other, (count, size) in enumerate(zip(indices.shape, data.shape)) if other != axis)),
        lambda: f"the indices have shape {indices.shape}, beyond the data's {data.shape}",
    )
    return (*indices.shape, *data.shape[indices.rank :])


def _coordinates(data: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    coordinates: list[Array] = list(np.indices(indices.shape))
    coordinates[axis % data.ndim] = checked_indices(indices, data.shape[axis])
    return tuple(coordinates)


def configure_gather(
    params: GatherElementsDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, indices = (x.info for x in inputs)
    walk = walk_of_elements(data, indices, params.axis)
    program.add(specs.GatherElementsSpec(walk=walk, element_bytes=data.data_type.itemsize), inputs, outputs)


def reference_gather(params: GatherElementsDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, indices = inputs
    return [data[_coordinates(data, indices, params.axis)]]


def infer_scatter(params: ScatterElementsDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, indices, updates = inputs
    check_updates(data, updates, _picked_shape(data, indices, params.axis), params.reduction)
    return [data.with_shape(data.shape)]


def configure_scatter(
    params: ScatterElementsDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    walk = walk_of_elements(inputs[0].info, inputs[1].info, params.axis)
    scatter_along(program, walk, params.reduction, inputs, outputs[0])


def reference_scatter(
    params: ScatterElementsDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> list[Array]:
    data, indices, updates = inputs
    if not updates.size:
        return [data]
    return [scattered(data, _coordinates(data, indices, params.axis), updates, params.reduction)]


GATHER_ELEMENTS = core.Operator(
    name="GatherElements",
    descriptor=GatherElementsDescriptor,
    input_counts=[2],
    infer=lambda params, inputs: [inputs[0].with_shape(_picked_shape(inputs[0], inputs[1], params.axis))],
    configure=configure_gather,
    reference=reference_gather,
    takes_float64=True,
    takes_storage_types=True,
)
SCATTER_ELEMENTS = core.Operator(
    name="ScatterElements",
    descriptor=ScatterElementsDescriptor,
    input_counts=[3],
    infer=infer_scatter,
    configure=configure_scatter,
    reference=reference_scatter,
    takes_float64=True,
    takes_storage_types=True,
)


class NeonGatherElementsWorkload(core.NeonWorkload, operator=GATHER_ELEMENTS):
    """GatherElements on CpuAcc."""


class RefGatherElementsWorkload(core.RefWorkload, operator=GATHER_ELEMENTS):
    """GatherElements on CpuRef."""


class NeonScatterElementsWorkload(core.NeonWorkload, operator=SCATTER_ELEMENTS):
    """ScatterElements on CpuAcc."""


class RefScatterElementsWorkload(core.RefWorkload, operator=SCATTER_ELEMENTS):
    """ScatterElements on CpuRef."""
