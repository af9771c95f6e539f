"""Nodes that move blocks of pixels to or from the channels or the batch."""

from armnn_py.graph.graph import Tensor
from armnn_py.importers.shapes import resized
from armnn_py.importers.tflite.movement import pairs_of
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.tensor import DataLayout
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.movement.depth_to_space import DepthToSpaceDescriptor, SpaceToDepthDescriptor
from armnn_py.workloads.movement.space_to_batch import BatchToSpaceNdDescriptor, SpaceToBatchNdDescriptor


@imports("DEPTH_TO_SPACE")
def depth_to_space(node: Node, x: Tensor, *, block_size: int) -> Tensor:
    return node.add(DepthToSpaceDescriptor(block_size=block_size, data_layout=DataLayout.NHWC), x)


@imports("SPACE_TO_DEPTH")
def space_to_depth(node: Node, x: Tensor, *, block_size: int) -> Tensor:
    return node.add(SpaceToDepthDescriptor(block_size=block_size, data_layout=DataLayout.NHWC), x)


def _blocks(node: Node, x: Tensor, block_shape: Tensor) -> tuple[int, ...]:
    check_rank("the input", x.info, 3, 4)
    node.expect(resized(x, range(x.info.rank - 1)))
    return tuple(node.integers("block_shape", block_shape))


@imports("SPACE_TO_BATCH_ND")
def space_to_batch(node: Node, x: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
    blocks, amounts = _blocks(node, x, block_shape), pairs_of(node, "paddings", paddings, x.info.rank - 2)
    return node.add(SpaceToBatchNdDescriptor(block_shape=blocks, padding=amounts, data_layout=DataLayout.NHWC), x)


@imports("BATCH_TO_SPACE_ND")
def batch_to_space(node: Node, x: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
    blocks, amounts = _blocks(node, x, block_shape), pairs_of(node, "crops", crops, x.info.rank - 2)
    return node.add(BatchToSpaceNdDescriptor(block_shape=blocks, crops=amounts, data_layout=DataLayout.NHWC), x)
