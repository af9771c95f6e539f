"""Moves an addition into the convolution or dense layer that makes one of its operands."""

import dataclasses

from armnn_py.graph.graph import Layer
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Value, binary, clue, fusion, layer
from armnn_py.tensor.dimensions import Shape, shapes_differ
from armnn_py.workloads.core.checks import FLOATS
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor


def _are_alike(first: Shape, second: Shape) -> bool:
    return not shapes_differ(first, second) and [size == 1 for size in first] == [size == 1 for size in second]


_product: Pattern[ConvolutionDescriptor | FullyConnectedDescriptor] = layer(
    (ConvolutionDescriptor, FullyConnectedDescriptor)
)
_plain = clue(_product).having(
    "have no activation or residual yet", lambda params: not (params.activation or params.residual)
)
_residual = Value().giving("add floats", lambda tensor: tensor.info.data_type in FLOATS)
# Open sizes that turn out to differ still broadcast.
_sum = binary(BinaryOperation.ADD, _plain, _residual, activated_too=True).where(
    "add tensors of the same shape", lambda match: _are_alike(match[_residual].info.shape, match[_product].info.shape)
)


@fusion("residuals", _sum, grows=True)
def fuse_residuals(match: Match) -> Rewritten:
    product = match.layer(_product)
    params = dataclasses.replace(match.params(_product), residual=True, activation=match.params(_sum).activation)
    return [Layer(product.name, params, [*product.inputs, match[_residual]], match.last.outputs)]
