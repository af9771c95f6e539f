"""Channels-last 1×1 and depthwise convolutions in a row, run a few rows at a time. Only fusion makes one."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from armnn_py.lowering.convolve import geometry_of, pack_weights
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import all_of, surely
from armnn_py.workloads import core
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.activation import native_activation
from armnn_py.workloads.products import convolution
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of, padded_axes, with_known_channels
from armnn_py.workloads.products.epilogue import fuses_residual, split_inputs
from armnn_py.workloads.products.pointwise_with_prelu import PointwiseWithPreluDescriptor

Link = ConvolutionDescriptor | PointwiseWithPreluDescriptor
T = TypeVar("T")
MOST_LINKS = 8


@dataclass(frozen=True, kw_only=True)
class ConvolutionChainDescriptor(core.Descriptor):
    """The inputs are the data, then each link's others, of which it has `counts`."""

    links: tuple[Link, ...]
    counts: tuple[int, ...]


def convolution_of(link: Link) -> ConvolutionDescriptor:
    return link.convolution if isinstance(link, PointwiseWithPreluDescriptor) else link


def _with_operands(params: ConvolutionChainDescriptor, inputs: Sequence[T]) -> Iterator[tuple[Link, list[T]]]:
    others = iter(inputs[1:])
    return ((link, list(itertools.islice(others, count))) for link, count in zip(params.links, params.counts))


def _infos(params: ConvolutionChainDescriptor, inputs: Sequence[TensorInfo]) -> list[core.WorkloadInfo]:
    infos, data = [], inputs[0]
    for link, others in _with_operands(params, inputs):
        infos.append(info := core.WorkloadInfo([data, *others], operator_of(link).infer(link, [data, *others])))
        [data] = info.outputs
    return infos


def configure(
    params: ConvolutionChainDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    layers, operands, conditions = [], [inputs[0]], []
    infos = _infos(params, [x.info for x in inputs])
    for (link, others), info in zip(_with_operands(params, inputs), infos):
        own = convolution_of(link)
        slopes = [others.pop()] if own is not link else []
        given = [inputs[0].viewed_as(info.inputs[0]), *others]
        data, weights, bias, residual = split_inputs(own, given)
        data, filters = with_known_channels(own, data, weights.info), weights.info.shape[0]
        axes = padded_axes(axes_of(own, data.info, weights.info), own.padding_mode)
        layers.append(
            specs.ChainedConvolution(
                geometry=geometry_of(data.info, axes, filters, own.groups),
                epilogue=specs.Epilogue(has_residual=own.residual, activation=native_activation(own.activation)),
                has_slopes=bool(slopes),
            )
        )
        packed = pack_weights(program, weights, DataLayout.NHWC, own.groups)
        operands += [packed, *(bias or [program.filled(TensorInfo([filters]), 0)]), *residual, *slopes]
        conditions.append(fuses_residual(own, given)[1])
    with program.only_if(is_chained := all_of(*conditions)):
        program.add(specs.ConvolutionChainSpec(layers=layers), operands, outputs)
    if surely(is_chained):
        return
    # At sizes where a residual broadcasts, the links run one by one.
    with program.only_if(1 - is_chained):
        data = inputs[0]
        for (link, others), info in zip(_with_operands(params, inputs), infos):
            result = outputs[0] if info is infos[-1] else program.temporary(info.outputs[0])
            operator_of(link).configure(link, [data, *others], [result], program)
            data = result


def reference(params: ConvolutionChainDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    data = inputs[0]
    for (link, others), own in zip(_with_operands(params, inputs), _infos(params, info.inputs)):
        [data] = operator_of(link).reference(link, [data, *others], own)
    return [data]


def operations(params: ConvolutionChainDescriptor, info: core.WorkloadInfo) -> int:
    data, total = info.inputs[0], 0
    for link, (weights, *_) in _with_operands(params, info.inputs):
        [data] = convolution.infer(replace(convolution_of(link), residual=False), [data, weights])
        total += 2 * data.size * math.prod(weights.shape[1:])
    return total


OPERATOR = core.Operator(
    name="ConvolutionChain",
    descriptor=ConvolutionChainDescriptor,
    input_counts=range(3, 2 + 4 * MOST_LINKS),
    infer=lambda params, inputs: list(_infos(params, inputs)[-1].outputs),
    configure=configure,
    reference=reference,
    operations=operations,
)


class NeonConvolutionChainWorkload(core.NeonWorkload, operator=OPERATOR):
    """The tensors between the links stay in the cache."""


class RefConvolutionChainWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
