"""Moves an addition into the convolution or dense layer that makes one of its operands, and a gate into a dense one."""

import dataclasses
from typing import Any, cast

from armnn_py.graph.graph import Layer
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Value, binary, clue, fusion, layer
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import Shape, shapes_differ
from armnn_py.workloads.core.checks import FLOATS
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.epilogue import Dense


def _are_alike(first: Shape, second: Shape) -> bool:
    return not shapes_differ(first, second) and [size == 1 for size in first] == [size == 1 for size in second]


_product: Pattern[Any] = layer((ConvolutionDescriptor, cast(Any, Dense)))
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


_gate = Value().giving("multiply float32", lambda tensor: tensor.info.data_type is DataType.FLOAT32)
_gated = binary(
    BinaryOperation.MUL,
    _plain.having("be a dense layer", lambda params: isinstance(params, Dense)),
    _gate,
    activated_too=True,
).where(
    "multiply tensors of the same shape", lambda match: _are_alike(match[_gate].info.shape, match[_product].info.shape)
)


@fusion("gated", _gated, grows=True)
def fuse_gates(match: Match) -> Rewritten:
    product, activation = match.layer(_product), match.params(_gated).activation
    params = dataclasses.replace(match.params(_product), residual=True, gated=True, activation=activation)
    return [Layer(product.name, params, [*product.inputs, match[_gate]], match.last.outputs)]
