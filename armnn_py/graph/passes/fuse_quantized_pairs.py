"""Makes a quantised layer of a float one whose inputs are all dequantised and whose output is quantised again.

That is how ONNX writes a quantised model. Elsewhere such a layer is meant to run in floats, and does.
"""

import dataclasses
from typing import Any, cast

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Rewritten, Unmet, Value, fusion, layer
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads.core import Descriptor, Rounding
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, WithActivation
from armnn_py.workloads.elementwise.binary import ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.movement.slice import SliceDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.normalization.lp_normalization import LpNormalizationDescriptor
from armnn_py.workloads.normalization.softmax import SoftmaxDescriptor
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.headroom import may_wrap, room_for_bias, summed_axes
from armnn_py.workloads.products.transpose_convolution import TransposeConvolutionDescriptor
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import scales_and_offsets
from armnn_py.workloads.quantization.words import has_words
from armnn_py.workloads.reductions.pooling import PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor
from armnn_py.workloads.resampling.descriptor import ResamplingDescriptor

# The descriptors that have a `rounding`. A test keeps this complete.
Rounded = (
    ActivationDescriptor
    | BatchMatMulDescriptor
    | ConcatDescriptor
    | ConvolutionDescriptor
    | ElementwiseBinaryDescriptor
    | FullyConnectedDescriptor
    | LpNormalizationDescriptor
    | PoolingDescriptor
    | PreluDescriptor
    | QuantizeDescriptor
    | ReduceDescriptor
    | ResamplingDescriptor
    | SoftmaxDescriptor
    | TransposeConvolutionDescriptor
)
_MOVES = (GatherDescriptor, PadDescriptor, ReshapeDescriptor, SliceDescriptor, TransposeDescriptor)
_WITH_WEIGHTS = (BatchMatMulDescriptor, ConvolutionDescriptor, FullyConnectedDescriptor, TransposeConvolutionDescriptor)


def _stored(match: Match, tensor: Tensor) -> Tensor | None:
    """The integers that the tensor is, or was dequantised from."""
    if not tensor.info.data_type.is_float:
        return tensor
    maker = match.producer(tensor)
    return maker.inputs[0] if maker and isinstance(maker.params, DequantizeDescriptor) else tensor.stored


_data = Value()
_work = (
    layer(Descriptor, _data)
    .having("compute something", lambda params: not isinstance(params, DequantizeDescriptor))
    .where("read a dequantised tensor", lambda match: (x := _stored(match, match[_data])) and x.info.quantization)
)
_activation = layer(
    ActivationDescriptor,
    _work.having(
        "have room for an activation", lambda params: isinstance(params, WithActivation) and not params.activation
    ),
)
_quantize = layer(QuantizeDescriptor, _activation | _work).having(
    "round as ONNX does", lambda params: params.rounding is Rounding.ONNX
)


@fusion("quantized", _quantize, quantized_too=True)
def fuse_quantized_pairs(match: Match) -> Rewritten:
    work, params, output = match.layer(_work), match.params(_work), match[_quantize]
    if _activation in match:
        params = dataclasses.replace(cast(Any, params), activation=match.params(_activation))
    if isinstance(params, Rounded):
        params = dataclasses.replace(params, rounding=Rounding.ONNX)
    elif not isinstance(params, _MOVES):
        return Unmet(work, "have a quantised form")
    has_bias = isinstance(params, _WITH_WEIGHTS) and len(work.inputs) == 3
    operands = work.inputs[:2] if has_bias else work.inputs
    inputs = [stored for x in operands if (stored := _stored(match, x))]
    if len(inputs) < len(operands):
        return Unmet(work, "have only dequantised inputs")
    if isinstance(params, _WITH_WEIGHTS) and has_words(*(x.info for x in (*inputs, output))):
        return Unmet(work, "be on bytes, since 16 bits multiply no faster than floats")
    infos = [x.info for x in inputs] + [TensorInfo(x.info.shape, DataType.INT32) for x in work.inputs[len(inputs) :]]
    if not (status := work.backend.is_supported(infos, [output.info], params)):
        return Unmet(work, f"be supported on integers ({status.reason})")
    if has_bias:
        if (bias := _integer_bias(params, work.inputs[2], inputs[0], inputs[1], output)) is None:
            return Unmet(work, "have constant weights, and a constant bias that fits its 32-bit sums")
        inputs.append(bias)
    elif isinstance(params, _WITH_WEIGHTS):
        data, weights = inputs
        if may_wrap(data.info, weights.info, weights.value, summed_axes(params, weights.info)):
            return Unmet(work, "have sums that fit 32 bits")
    return [dataclasses.replace(work, params=params, inputs=inputs, outputs=[output])]


def _integer_bias(params: Descriptor, bias: Tensor, data: Tensor, weights: Tensor, output: Tensor) -> Tensor | None:
    """In steps of the sums. None unless one that lets no sum wrap around is well within a step of the output."""
    if bias.value is None or weights.value is None:
        return None
    scale, scales, unit = (scales_and_offsets(x.info)[0].astype(np.float64).ravel() for x in (data, weights, output))
    lowest, highest = room_for_bias(data.info, weights.info, weights.value, summed_axes(params, weights.info))
    steps, wanted = scale * scales, bias.value.astype(np.float64)
    # Converters saturate the bias of a channel whose weights are tiny, and so leave its sums no room.
    counts = np.clip(np.rint(wanted / steps), lowest, highest)
    is_close = np.abs(counts * steps - wanted) <= unit / 16 + np.minimum(steps, unit) / 2
    return Tensor.constant(counts.astype(np.int32)) if np.all(is_close & (lowest <= highest)) else None
