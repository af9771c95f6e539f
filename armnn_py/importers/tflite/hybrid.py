"""Hybrid layers have float data and int8 weights. LiteRT quantises the data on each run, and multiplies integers.

Here the layer is a float one, on dequantised weights and on data that is rounded to the same 8-bit grid.
"""

from collections.abc import Sequence

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.graph.widened import Coded, Widened, is_worth_keeping
from armnn_py.importers.arithmetic import converted
from armnn_py.importers.tflite.node import Node
from armnn_py.importers.tflite.scales import true_scales
from armnn_py.tensor import DataType
from armnn_py.workloads.quantization.real_values import scales_and_offsets
from armnn_py.workloads.quantization.round_to_grid import RoundToGridDescriptor, RowGrid


def operands(
    node: Node, x: Tensor, weights: Tensor, asymmetric: bool = True, axes: Sequence[int] = ()
) -> tuple[Tensor, Tensor]:
    """A layer's data and weights, as they are unless it is hybrid. By default each sample has a grid of its own."""
    if x.info.data_type is DataType.FLOAT32 and weights.info.quantization:
        x = on_byte_grid(node, x, axes or range(1, x.info.rank), asymmetric)
    return x, float_weights(node, weights) if x.info.data_type is DataType.FLOAT32 else weights


def float_weights(node: Node, weights: Tensor) -> Tensor:
    if weights.info.quantization is None:
        return converted(node, weights, DataType.FLOAT32) if weights.info.data_type.is_float else weights
    # Old files call them uint8 although they are signed.
    steps, offsets = node.constant("the weights", weights), scales_and_offsets(weights.info)[1]
    if steps.dtype == np.uint8:
        steps, offsets = steps.view(np.int8), offsets.astype(np.int8)
    if is_worth_keeping(weights.info) and steps.dtype == np.int8:
        return Widened(Coded.of(steps, true_scales(weights.info), offsets), DataType.FLOAT32)
    with np.errstate(over="ignore"):
        return Tensor.constant((steps.astype(np.float32) - offsets.astype(np.float32)) * true_scales(weights.info))


def on_byte_grid(node: Node, x: Tensor, axes: Sequence[int], asymmetric: bool) -> Tensor:
    """The elements along `axes` share a grid."""
    grid = RowGrid.ASYMMETRIC if asymmetric else RowGrid.SYMMETRIC
    return node.add(RoundToGridDescriptor(grid=grid, axis=tuple(axes)), x)
