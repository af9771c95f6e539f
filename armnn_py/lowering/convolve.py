"""The native steps of a float32 convolution: the choice of kernel, and the weights as that kernel wants them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py import _native
from armnn_py.lowering.panels import panels
from armnn_py.lowering.remap import is_unchanged, listed, remap, unchanged
from armnn_py.lowering.strided import transposed
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import DataLayout, TensorInfo
from armnn_py.tensor.dimensions import settle


class Axis(NamedTuple):
    """`source` gives the index that each position of the padded axis reads."""

    source: specs.IndexTable
    kernel: int = 1
    stride: int = 1
    dilation: int = 1


class Winograd(NamedTuple):
    """What Winograd's method takes besides: see cpp/operators/products/convolution.hpp."""

    tile: int
    tap_stride: int
    inputs: Sequence[Slot]


def _matrices(filters: int, group_inputs: int, groups: int) -> int:
    """Groups that are narrower than a panel share theirs, where the kernels can tell them apart."""
    if groups > 1:
        settle(filters, group_inputs)
    return 1 if group_inputs == 1 or (group_inputs in (2, 4, 8) and filters == groups * group_inputs) else groups


def panel_format(weights: TensorInfo, layout: DataLayout, groups: int) -> str | None:
    """The tag that says how the direct kernels pack these weights, if a tag can."""
    filters, group_inputs, _ = layout.split(weights.shape)
    if _matrices(filters, group_inputs, groups) > 1 and filters // groups % _native.PANEL_WIDTH:
        return None
    inner = "".join("abcde"[axis] for axis in layout.order_to(DataLayout.NHWC, weights.rank)[1:])
    return f"A{inner}{_native.PANEL_WIDTH}a"


def pack_weights(program: ProgramBuilder, weights: Slot, layout: DataLayout, groups: int) -> Slot:
    info = weights.info
    filters, group_inputs, kernel = layout.split(info.shape)
    if not info.is_row_major:
        return weights
    matrices = _matrices(filters, group_inputs, groups)
    ohwi = transposed(program, weights, layout.order_to(DataLayout.NHWC, info.rank))
    return panels(program, ohwi, matrices, filters // matrices, math.prod(kernel) * group_inputs, by_columns=True)


def is_pointwise(axes: Sequence[Axis]) -> bool:
    return all(axis.kernel == axis.stride == 1 and is_unchanged(axis.source) for axis in axes)


def repeated_for_multiplier(program: ProgramBuilder, data: Slot, groups: int, filters: int) -> tuple[Slot, int]:
    """The data and the groups. A depthwise layer with a multiplier first repeats each channel for its outputs."""
    *pixels, channels = data.info.shape
    if groups > 1:
        settle(channels, filters)
    if not 1 < groups == channels < filters:
        return data, groups
    repeated = program.temporary(data.info.with_shape((*pixels, filters)))
    pixels_of = data.viewed_as(data.info.with_shape((math.prod(pixels), channels)))
    remap(program, pixels_of, [None, listed(channels, np.arange(filters) // (filters // channels))], repeated)
    return repeated, filters


def geometry_of(data: TensorInfo, axes: Sequence[Axis], filters: int, groups: int) -> specs.ConvolutionGeometry:
    batch, *_, channels = data.shape
    missing = [Axis(unchanged(1))] * (3 - len(axes))
    depth, height, width = (specs.ConvolutionAxis(**axis._asdict()) for axis in [*missing, *axes])
    return specs.ConvolutionGeometry(
        batch=batch,
        depth=depth,
        height=height,
        width=width,
        input_channels=channels,
        output_channels=filters,
        groups=groups,
    )


def _with_long_rows(data: TensorInfo, axes: Sequence[Axis]) -> tuple[TensorInfo, list[Axis]]:
    """The same layer without its axes of one position. Samples of one dimension become the rows of one picture."""
    batch, *sizes, channels = data.shape
    real = [(size, axis) for size, axis in zip(sizes, axes) if not (size == 1 and is_unchanged(axis.source))]
    if len(real) == 1:
        batch, real = 1, [(batch, Axis(unchanged(batch))), *real]
    return data.with_shape((batch, *(size for size, _ in real), channels)), [axis for _, axis in real]


def convolve(
    program: ProgramBuilder,
    inputs: Sequence[Slot],
    output: Slot,
    axes: Sequence[Axis],
    groups: int,
    activation: specs.Activation,
    winograd: Winograd | None = None,
) -> None:
    """The inputs are channels-last data, what `pack_weights` or `winograd_weights` made, the bias and any residual."""
    data, *others = inputs
    filters, has_residual = output.info.shape[-1], len(inputs) > 3
    if is_pointwise(axes) and groups == 1:
        pixels, channels = math.prod(output.info.shape[:-1]), data.info.shape[-1]
        product = specs.MatMulSpec(
            rows=pixels,
            depth=channels,
            columns=filters,
            has_bias=True,
            has_residual=has_residual,
            activation=activation,
        )
        program.add(product, inputs, [output])
        return

    data, groups = repeated_for_multiplier(program, data, groups, filters)
    geometry = geometry_of(*_with_long_rows(data.info, axes), filters, groups)
    epilogue = specs.Epilogue(has_residual=has_residual, activation=activation)
    kernel: specs.Spec
    if winograd:
        kernel = specs.WinogradConvolutionSpec(
            geometry=geometry, epilogue=epilogue, tile=winograd.tile, tap_stride=winograd.tap_stride
        )
        others += winograd.inputs
    else:
        kernel = specs.DirectConvolutionSpec(geometry=geometry, epilogue=epilogue)
    program.add(kernel, [data, *others], [output])
