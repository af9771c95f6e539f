"""A convolution or dense layer with constant bytes for weights, which quantises its float32 data as it runs."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.convolve import Axis
from armnn_py.lowering.remap import unchanged
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, DataType, Quantization, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape, check_type
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.activation import (
    ActivationDescriptor,
    WithActivation,
    check_activation,
    native_activation,
    reference_activation,
)
from armnn_py.workloads.products import convolution
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.quantized_convolve import Weights, byte_product
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import BYTES
from armnn_py.workloads.quantization.dynamic import quantized
from armnn_py.workloads.quantization.real_values import scales_and_offsets


@dataclass(frozen=True, kw_only=True)
class DynamicProductDescriptor(WithActivation):
    """The inputs are the data, and the weights, which have one offset or one for each output channel.

    The output is the int32 sums. With a constant scale for each output channel, and then any constant bias, it is
    float32 instead.
    """

    product: ConvolutionDescriptor | FullyConnectedDescriptor
    weight_offsets: tuple[int, ...] = (0,)
    activation: ActivationDescriptor | None = None

    def channel_axis(self, rank: int) -> int:
        is_first = isinstance(self.product, ConvolutionDescriptor) and self.product.data_layout is DataLayout.NCHW
        return 1 if is_first else rank - 1


def _with_offsets(params: DynamicProductDescriptor, weights: TensorInfo) -> TensorInfo:
    offsets, product = params.weight_offsets, params.product
    axis = int(isinstance(product, FullyConnectedDescriptor) and not product.transpose_weights)
    quantization = Quantization([1.0] * len(offsets), offsets, axis if len(offsets) > 1 else None)
    return dataclasses.replace(weights, quantization=quantization)


def infer(params: DynamicProductDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, weights, *tables = inputs
    check_type("the input", data, [DataType.FLOAT32])
    check_type("the weights tensor", weights, BYTES)
    check_activation(params.activation)
    [output] = operator_of(params.product).outputs_for(params.product, form.as_floats(inputs[:2]))
    _with_offsets(params, weights)
    for table in tables:
        check_type("the scales or the bias", table, [DataType.FLOAT32])
        check_shape("the scales or the bias", table, (output.shape[params.channel_axis(output.rank)],))
    if not all(x.constant for x in inputs[1:]) or (params.activation and not tables):
        raise InvalidArgumentError("the weights, scales and bias must be constant, and an activation needs scales")
    return [output if tables else TensorInfo(output.shape, DataType.INT32)]


def configure(
    params: DynamicProductDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    (data, weights, *tables), [output], product = inputs, outputs, params.product
    weights = weights.viewed_as(_with_offsets(params, weights.info))
    scales, biases = [np.asarray(x.value) for x in tables] + [np.empty(0, np.float32)] * (2 - len(tables))

    def add(data: core.Slot, weights: core.Slot, result: core.Slot, axes: Sequence[Axis], groups: int) -> None:
        data, fields = byte_product(program, data, Weights(weights), result.info, axes, groups)
        activation = native_activation(params.activation)
        kernel = specs.DynamicConvolutionSpec(**fields, scales=scales, biases=biases, activation=activation)
        program.add(kernel, [data, weights], [result])

    if isinstance(product, FullyConnectedDescriptor):
        weights = weights if product.transpose_weights else transposed(program, weights, (1, 0))
        rows = math.prod(data.info.shape[:-1])
        data, output = (
            x.viewed_as(x.info.with_shape((1, rows, n))) for x, n in zip((data, output), weights.info.shape[::-1])
        )
        add(data, weights, output, [Axis(unchanged(rows))], 1)
        return
    layout, rank = product.data_layout, data.info.rank
    axes = convolution.padded_axes(convolution.axes_of(product, data.info, weights.info), product.padding_mode)
    data, order = convolution.with_known_channels(product, data, weights.info), layout.order_to(DataLayout.NHWC, rank)
    result = output if layout is DataLayout.NHWC else program.temporary(output.info.transposed(order))
    add(transposed(program, data, order), transposed(program, weights, order), result, axes, product.groups)
    if result is not output:
        transpose(program, result, DataLayout.NHWC.order_to(layout, rank), output)


def reference(params: DynamicProductDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data, weights, *tables = inputs
    stored, scale, offset = quantized(data)
    _, offsets = scales_and_offsets(_with_offsets(params, info.inputs[1]))
    centred = [stored.astype(np.int64) - offset, weights.astype(np.int64) - offsets]
    sums = np.asarray(form.float_reference(params.product, centred, info))
    if not tables:
        return [sums.astype(np.int32)]
    scales, *biases = (x.reshape(-1, *[1] * (sums.ndim - 1 - params.channel_axis(sums.ndim))) for x in tables)
    return [reference_activation(params.activation, sum(biases, sums * scale * scales))]


def relayout(params: DynamicProductDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    if not isinstance(params.product, ConvolutionDescriptor):
        return None
    moved = convolution.relayout(params.product, inputs, order)
    product = dataclasses.replace(params.product, data_layout=DataLayout.NHWC)
    return moved._replace(params=dataclasses.replace(params, product=product))


OPERATOR = core.Operator(
    name="DynamicProduct",
    descriptor=DynamicProductDescriptor,
    input_counts=[2, 3, 4],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=relayout,
    operations=lambda params, info: operator_of(params.product).operations(params.product, info),
)


class NeonDynamicProductWorkload(core.NeonWorkload, operator=OPERATOR):
    """It scales each block of sums while that is in the cache."""


class RefDynamicProductWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
