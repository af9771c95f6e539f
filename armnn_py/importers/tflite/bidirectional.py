"""Recurrent layers that run both ways, as two of one direction."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from armnn_py.errors import ParseError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.slices import cut
from armnn_py.importers.tflite.node import Node, imports
from armnn_py.importers.tflite.plain_rnn import sequence_rnn
from armnn_py.importers.tflite.recurrent import sequence_lstm
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import unknown
from armnn_py.workloads.core.checks import check_rank, check_type
from armnn_py.workloads.movement.concat import ConcatDescriptor

Inputs = Sequence[Tensor | None]


class _Direction(NamedTuple):
    inputs: Inputs  # as the layer of one direction takes them, after its data
    auxiliary_weights: Inputs  # one for each of the leading inputs, which are the weights of the data


def _joined(node: Node, own: Tensor | None, auxiliary: Tensor | None) -> Tensor | None:
    if not own and not auxiliary:
        return None
    if not own or not auxiliary:
        raise ParseError("the auxiliary input, or some of its weights, is left out")
    for tensor in (own, auxiliary):
        check_type("a tensor of a layer with auxiliary weights", tensor.info, [DataType.FLOAT32])
    return node.add(ConcatDescriptor(axis=-1), own, auxiliary)


def _both_ways(
    node: Node,
    layer: Callable[..., list[Tensor]],
    x: Tensor,
    auxiliary: Tensor | None,
    directions: Sequence[_Direction],
    time_major: bool,
    merges: bool,
) -> list[Tensor]:
    """With weights of its own, an auxiliary input is more features. Without, it is the second direction's data."""
    check_rank("the input", x.info, 3, 3)
    sequences, states = list[Tensor](), list[Tensor]()
    outputs = [x.info.with_shape((*x.info.shape[:2], unknown())) for _ in range(1 if merges else 2)]
    node.expect(*outputs, *node.results[len(outputs) :])
    for step, (inputs, extra) in zip((1, -1), directions):
        data = auxiliary if auxiliary and step < 0 else x
        if any(weights for each in directions for weights in each.auxiliary_weights):
            data = _joined(node, x, auxiliary) or x
            inputs = [*map(functools.partial(_joined, node), inputs, extra), *inputs[len(extra) :]]
        in_order = {int(not time_major): (None, None, step)}
        y, *last = layer(node.within(node.network), cut(node, data, in_order), *inputs, time_major=time_major)
        sequences.append(cut(node, y, in_order))
        states += last
    return [node.add(ConcatDescriptor(axis=2), *sequences), *states] if merges else sequences + states


@imports("BIDIRECTIONAL_SEQUENCE_LSTM", updates=range(35, 39))
def lstm(
    node: Node,
    x: Tensor,
    *inputs: Tensor | None,
    fused_activation_function: int,
    cell_clip: float,
    proj_clip: float,
    merge_outputs: bool,
    time_major: bool,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    if len(inputs) != 47:
        raise ParseError(f"it has {len(inputs) + 1} inputs; expected 48")
    layer = functools.partial(
        sequence_lstm,
        fused_activation_function=fused_activation_function,
        cell_clip=cell_clip,
        proj_clip=proj_clip,
        asymmetric_quantize_inputs=asymmetric_quantize_inputs,
    )
    forward = _Direction([*inputs[:17], *inputs[34:36]], inputs[39:43])
    backward = _Direction([*inputs[17:34], *inputs[36:38]], inputs[43:])
    return _both_ways(node, layer, x, inputs[38], [forward, backward], time_major, merge_outputs)


@imports("BIDIRECTIONAL_SEQUENCE_RNN", updates=(4, 8))
def rnn(
    node: Node,
    x: Tensor,
    *inputs: Tensor | None,
    time_major: bool,
    fused_activation_function: int,
    merge_outputs: bool,
    asymmetric_quantize_inputs: bool,
) -> list[Tensor]:
    if len(inputs) != 11 or not all(inputs[:8]):
        raise ParseError(f"it has {len(inputs) + 1} inputs; expected 12, of which only the last 3 may be left out")
    layer = functools.partial(
        sequence_rnn,
        fused_activation_function=fused_activation_function,
        asymmetric_quantize_inputs=asymmetric_quantize_inputs,
    )
    directions = _Direction(inputs[:4], inputs[9:10]), _Direction(inputs[4:8], inputs[10:])
    return _both_ways(node, layer, x, inputs[8], directions, time_major, merge_outputs)
