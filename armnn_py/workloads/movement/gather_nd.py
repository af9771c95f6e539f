"""GatherNd reads slices at coordinates, which lie along the last axis of the indices. ScatterNd writes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.index_walk import ScatterReduction, scatter_along, walk_of_coordinates
from armnn_py.lowering.indexed import INDEX_TYPES, Indexing, checked_indices, gather, scatter
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import either, require
from armnn_py.tensor.dimensions import Shape, maybe, settle, shapes_equal
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type
from armnn_py.workloads.movement.scattering import check_updates, scattered

__all__ = ["GatherNdDescriptor", "GatherNdQueueDescriptor", "NeonGatherNdWorkload", "RefGatherNdWorkload"]


@dataclass(frozen=True, kw_only=True)
class GatherNdDescriptor(core.Descriptor):
    """The data and the indices share their first `batch_dims` axes. Indices count as they do in Gather."""

    batch_dims: int = 0


@dataclass(frozen=True, kw_only=True)
class ScatterNdDescriptor(core.Descriptor):
    """The inputs are the data, the indices and the updates."""

    reduction: ScatterReduction = ScatterReduction.REPLACE


def picked_shape(data: TensorInfo, indices: TensorInfo, batch_dims: int = 0) -> Shape:
    check_type("the index tensor", indices, INDEX_TYPES)
    require(
        0 <= batch_dims < indices.rank and shapes_equal(data.shape[:batch_dims], indices.shape[:batch_dims]),
        lambda: (
            f"the indices have shape {indices.shape}; expected the first {batch_dims} sizes of {data.shape}, and more"
        ),
    )
    depth = indices.shape[-1]
    settle(depth)  # the result's rank depends on it
    if not 1 <= depth <= data.rank - batch_dims:
        raise InvalidArgumentError(f"each index has {depth} coordinates; expected 1 to {data.rank - batch_dims}")
    batch = map(either, data.shape[:batch_dims], indices.shape)
    return (*batch, *indices.shape[batch_dims:-1], *data.shape[batch_dims + depth :])


def configure_gather(
    params: GatherNdDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data, indices = inputs
    indexing = Indexing(data.info.shape, params.batch_dims, indices.info.shape[-1], batched=params.batch_dims > 0)
    gather(program, data, indexing, indices, outputs[0])


def reference_gather(params: GatherNdDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, indices = inputs
    indices = checked_indices(indices, data.shape[params.batch_dims :][: indices.shape[-1]])
    return [data[(*np.indices(indices.shape[:-1])[: params.batch_dims], *np.moveaxis(indices, -1, 0))]]


def infer_scatter(params: ScatterNdDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, indices, updates = inputs
    check_updates(data, updates, picked_shape(data, indices), params.reduction)
    return [data.with_shape(data.shape)]


def configure_scatter(
    params: ScatterNdDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    data, indices, updates = inputs
    if params.reduction is not ScatterReduction.REPLACE:
        scatter_along(program, walk_of_coordinates(data.info, indices.info), params.reduction, inputs, outputs[0])
        return
    program.copy_bytes(data, outputs[0], in_place=1)
    if maybe(updates.info.size):
        with program.only_if(updates.info.size):
            scatter(program, updates, Indexing(data.info.shape, 0, indices.info.shape[-1]), indices, outputs[0])


def reference_scatter(params: ScatterNdDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, indices, updates = inputs
    coordinates = np.moveaxis(checked_indices(indices, data.shape[: indices.shape[-1]]), -1, 0)
    return [scattered(data, tuple(coordinates), updates, params.reduction)]


GATHER_ND = core.Operator(
    name="GatherNd",
    descriptor=GatherNdDescriptor,
    manual=core.Manual(
        types="all", covers="Slices at coordinates, which count as Gather's indices do; batch axes", ops="gather_nd"
    ),
    input_counts=[2],
    infer=lambda params, inputs: [inputs[0].with_shape(picked_shape(inputs[0], inputs[1], params.batch_dims))],
    configure=configure_gather,
    reference=reference_gather,
    takes_float64=True,
    takes_storage_types=True,
)
SCATTER_ND = core.Operator(
    name="ScatterNd",
    descriptor=ScatterNdDescriptor,
    input_counts=[3],
    infer=infer_scatter,
    configure=configure_scatter,
    reference=reference_scatter,
    takes_float64=True,
    takes_storage_types=True,
)


class GatherNdQueueDescriptor(core.QueueDescriptor, operator=GATHER_ND):
    """Inputs: the data, and int32 or int64 indices with the coordinates along their last axis. Outputs: the result."""


class NeonGatherNdWorkload(core.NeonWorkload, operator=GATHER_ND):
    """GatherNd on CpuAcc."""


class RefGatherNdWorkload(core.RefWorkload, operator=GATHER_ND):
    """GatherNd on CpuRef."""


class NeonScatterNdWorkload(core.NeonWorkload, operator=SCATTER_ND):
    """ScatterNd on CpuAcc."""


class RefScatterNdWorkload(core.RefWorkload, operator=SCATTER_ND):
    """ScatterNd on CpuRef."""
