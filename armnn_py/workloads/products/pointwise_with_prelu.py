"""A channels-last 1×1 convolution in float32, and the Prelu after it. Only fusion makes one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.convolve import pack_weights
from armnn_py.lowering.expression import Value, arithmetic, evaluate
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import surely
from armnn_py.workloads import core
from armnn_py.workloads.elementwise.activation import native_activation
from armnn_py.workloads.products import convolution
from armnn_py.workloads.products.convolution import ConvolutionDescriptor
from armnn_py.workloads.products.epilogue import fuses_residual, split_inputs


@dataclass(frozen=True, kw_only=True)
class PointwiseWithPreluDescriptor(core.Descriptor):
    """The inputs are the convolution's, then a slope for each output channel."""

    convolution: ConvolutionDescriptor


def infer(params: PointwiseWithPreluDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return convolution.infer(params.convolution, inputs[:-1])


def configure(
    params: PointwiseWithPreluDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, weights, bias, residual = split_inputs(params.convolution, inputs[:-1])
    _, is_fused = fuses_residual(params.convolution, inputs[:-1])
    product = specs.MatMulSpec(
        rows=math.prod(data.info.shape[:-1]),
        depth=weights.info.shape[-1],
        columns=weights.info.shape[0],
        has_bias=bool(bias),
        has_residual=bool(residual),
        has_slopes=True,
        activation=native_activation(None),
    )
    with program.only_if(is_fused):
        packed = pack_weights(program, weights, DataLayout.NHWC, 1)
        program.add(product, [data, packed, *bias, *residual, inputs[-1]], outputs)
    if not surely(is_fused):
        with program.only_if(1 - is_fused):
            sums = program.temporary(outputs[0].info)
            convolution.configure(params.convolution, inputs[:-1], [sums], program)
            evaluate(program, arithmetic("prelu", Value.of(sums), Value.of(inputs[-1])), outputs[0])


def reference(params: PointwiseWithPreluDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [y] = convolution.reference(params.convolution, inputs[:-1], info)
    return [np.where(y < 0, y * inputs[-1], y)]


OPERATOR = core.Operator(
    name="PointwiseWithPrelu",
    descriptor=PointwiseWithPreluDescriptor,
    input_counts=[3, 4, 5],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: convolution.OPERATOR.operations(params.convolution, info),
)


class NeonPointwiseWithPreluWorkload(core.NeonWorkload, operator=OPERATOR):
    """The slopes are applied before the sums leave their registers."""


class RefPointwiseWithPreluWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
