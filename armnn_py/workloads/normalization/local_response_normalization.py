"""Local response normalization: `x / (bias + alpha · mean(x²))^beta`, with the mean over neighbouring values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.conversions import in_float32
from armnn_py.lowering.convolve import Axis
from armnn_py.lowering.expression import arithmetic, cast, evaluate, function_of
from armnn_py.lowering.formulas import Lines, double, in_float64, number
from armnn_py.lowering.plain_products import unfolded
from armnn_py.lowering.remap import stepping
from armnn_py.program import specs
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import minimum
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.axes import follow_data_layout
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_type
from armnn_py.workloads.reductions import pooling

__all__ = [
    "LocalResponseNormalizationDescriptor",
    "LocalResponseNormalizationQueueDescriptor",
    "NeonLocalResponseNormalizationWorkload",
    "RefLocalResponseNormalizationWorkload",
]

_LONGEST_SIDE = 255


@dataclass(frozen=True, kw_only=True)
class LocalResponseNormalizationDescriptor(core.Descriptor):
    """The mean is over `size` channels, with zeros beyond the ends. An even window has one more after than before.

    With `within_channel` it is over a window of that size along each spatial axis instead, up to 255.
    """

    size: int
    alpha: float = 1e-4
    beta: float = 0.75
    bias: float = 1.0
    data_layout: DataLayout = DataLayout.NCHW
    within_channel: bool = False


def infer(params: LocalResponseNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_rank("the input", data, *((3, 5) if params.within_channel else (2, MAX_RANK)))
    check_type("the input", data, FLOATS)
    if params.size < 1:
        raise InvalidArgumentError(f"size is {params.size}; expected at least 1")
    if params.within_channel and params.size > _LONGEST_SIDE:
        raise UnsupportedError(f"size is {params.size}; accepted within a channel: at most {_LONGEST_SIDE}")
    for name in ("alpha", "beta", "bias"):
        if not abs(getattr(params, name)) < 2.0**127:
            raise InvalidArgumentError(f"{name} is {getattr(params, name)}; expected a finite float32 value")
    return [data.with_shape(data.shape)]


def _normalize_doubles(
    params: LocalResponseNormalizationDescriptor,
    data: core.Slot,
    view: tuple[int, int, int],
    output: core.Slot,
    program: core.ProgramBuilder,
) -> None:
    outer, channels, inner = view
    before, after = (minimum(reach, channels) for reach in ((params.size - 1) // 2, params.size // 2))
    window = Axis(stepping(channels, before + channels + after, -before), before + 1 + after)
    taps = unfolded(program, data.viewed_as(data.info.with_shape(view)), [window], [channels], 1)
    lines = Lines(program, shape := (outer, channels, window.kernel, inner), [2])
    squares = lines.reduce("sum_square", double(taps, shape))
    base = function_of("linear", squares, params.alpha / params.size, params.bias)
    result = double(data, lines.reduced_shape) / arithmetic("power", base, number(program, params.beta))
    evaluate(program, result, output.viewed_as(output.info.with_shape(lines.reduced_shape)))


def _normalize_within(
    params: LocalResponseNormalizationDescriptor, data: core.Slot, output: core.Slot, program: core.ProgramBuilder
) -> None:
    # The root of a mean square is within the type's range, as a sum of squares may not be.
    window = pooling.PoolingDescriptor(
        algorithm=pooling.PoolingAlgorithm.L2,
        kernel=params.size,
        padding=(((params.size - 1) // 2, params.size // 2),) * (data.info.rank - 2),
        count_include_pad=True,
        data_layout=params.data_layout,
    )
    pooling.configure(window, [data], [roots := program.temporary(data.info.with_shape(data.info.shape))], program)
    base = function_of("linear", double(roots) * double(roots), params.alpha, params.bias)
    result = double(data) / arithmetic("power", base, number(program, params.beta))
    evaluate(program, cast(result, output.info.data_type), output)


@in_float32
def configure(
    params: LocalResponseNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if params.within_channel:
        _normalize_within(params, inputs[0], outputs[0], program)
        return
    batch, channels, spatial = params.data_layout.split(inputs[0].info.shape)
    positions = math.prod(spatial)
    outer, inner = (batch, positions) if params.data_layout is DataLayout.NCHW else (batch * positions, 1)
    if in_float64(*inputs):
        _normalize_doubles(params, inputs[0], (outer, channels, inner), outputs[0], program)
        return
    view = specs.AxisView(outer=outer, length=channels, inner=inner)
    kernel = specs.LocalResponseSpec(
        view=view, size=params.size, alpha=params.alpha, beta=params.beta, bias=params.bias
    )
    program.add(kernel, inputs, outputs)


def reference(
    params: LocalResponseNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo
) -> list[Array]:
    [x], sums = inputs, np.square(inputs[0])
    _, channels, spatial = params.data_layout.split(range(x.ndim))
    for axis in (axes := spatial if params.within_channel else [channels]):
        reaches = [min(reach, x.shape[axis]) for reach in ((params.size - 1) // 2, params.size // 2)]
        padded = np.pad(sums, [reaches if other == axis else [0, 0] for other in range(x.ndim)])
        sums = np.lib.stride_tricks.sliding_window_view(padded, sum(reaches) + 1, axis).sum(-1)
    return [x / (params.bias + params.alpha * sums / params.size ** len(axes)) ** params.beta]


OPERATOR = core.Operator(
    name="LocalResponseNormalization",
    descriptor=LocalResponseNormalizationDescriptor,
    manual=core.Manual(
        types="floats", covers="Across channels or within each; both layouts", ops="local_response_norm"
    ),
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
    relayout=follow_data_layout,
    takes_float64=True,
)


class LocalResponseNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data. Outputs: the result."""


class NeonLocalResponseNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Local response normalization on CpuAcc."""


class RefLocalResponseNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Local response normalization on CpuRef."""
