"""Fourier: the discrete Fourier transform of signals, or of their frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.lowering.conversions import in_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, floor_divide, is_known
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class FourierDescriptor(core.Descriptor):
    """The signal's last two axes are its samples and their parts: real, or real and imaginary.

    It is cut or padded with zeros to `length`. With a `frame_step` it is cut into whole frames instead, and the output
    has an axis for those before its bins. A second input is a window, which multiplies each frame.

    `onesided` leaves out the bins above length / 2. With `inverse`, it is the input that lacks them, and the result is
    real. A bin that a real signal makes real has an imaginary part of exactly 0.
    """

    length: int
    frame_step: int | None = None
    inverse: bool = False
    onesided: bool = False


def infer(params: FourierDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    signal, length, step = inputs[0], params.length, params.frame_step
    check_type("the signal", signal, FLOATS)
    check_rank("the signal", signal, 2, 64)
    *outer, samples, parts = signal.shape
    require(
        all_of(parts >= 1, parts <= 2), lambda: f"the signal has shape {signal.shape}; expected a last size of 1 or 2"
    )
    require(all_of(length >= 1, length < 2**56), lambda: f"the transform's length is {length}; expected 1 to 2^56")
    for window in inputs[1:]:
        check_type("the window", window, [signal.data_type])
        check_shape("the window", window, (length,))
    if step is not None:
        require(step >= 1, lambda: f"frame_step is {step}; expected 1 or more")
        require(samples >= length, lambda: f"the signal has {samples} samples; expected at least a frame of {length}")
        outer.append(floor_divide(samples - length, step) + 1)
    if params.onesided:
        return [signal.with_shape([*outer, length, 1] if params.inverse else [*outer, length // 2 + 1, 2])]
    return [signal.with_shape([*outer, length, 2])]


def has_small_factors(length: int) -> bool:
    """Whether it is sure to have no prime factor above 7. Other lengths take several times the work."""
    return is_known(length) and (2 * 3 * 5 * 7) ** 64 % length == 0


@in_float32
def configure(
    params: FourierDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    signal, *window = inputs
    *outer, samples, parts = signal.info.shape
    transform = specs.FourierTransform(
        length=params.length, parts=parts, inverse=params.inverse, onesided=params.onesided
    )
    floats = params.length * (2 if has_small_factors(params.length) else 12)
    roots = specs.FourierTableSpec(transform=transform, floats=floats)
    if is_known(parts):
        table = program.derive("roots", [], TensorInfo([floats]), lambda p, _, target: p.add(roots, [], [target]))
    else:
        program.add(roots, [], [table := program.temporary(TensorInfo([floats]))])
    kernel = specs.FourierSpec(
        transform=transform,
        rows=math.prod(outer),
        samples=samples,
        frames=1 if params.frame_step is None else outputs[0].info.shape[-3],
        frame_step=0 if params.frame_step is None else params.frame_step,
        has_window=bool(window),
    )
    program.add(kernel, [signal, table, *window], outputs)


def reference(params: FourierDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    length, is_real = params.length, inputs[0].shape[-1] == 1
    signal = inputs[0][..., 0] if is_real else inputs[0][..., 0] + 1j * inputs[0][..., 1]
    if params.frame_step is not None:
        signal = np.lib.stride_tricks.sliding_window_view(signal, length, -1)[..., :: params.frame_step, :]
    signal = np.pad(signal[..., :length], [(0, 0)] * (signal.ndim - 1) + [(0, max(length - signal.shape[-1], 0))])
    for window in inputs[1:]:
        signal = signal * window
    if params.inverse and params.onesided:
        return [np.fft.irfft(signal, length)[..., None]]
    bins = np.fft.ifft(signal) if params.inverse else np.fft.fft(signal)
    result = np.stack([bins.real, bins.imag], -1)
    if is_real:
        result[..., 2 * np.arange(length) % length == 0, 1] = 0
    return [result[..., : info.outputs[0].shape[-2], :]]


def operations(params: FourierDescriptor, info: core.WorkloadInfo) -> int:
    """By convention, 5 n log2(n) for a complex transform, and half of that for a real one."""
    [output], parts = info.outputs, info.inputs[0].shape[-1]
    length = output.shape[-2] if params.inverse or not params.onesided else 2 * output.shape[-2] - 2
    return math.prod(output.shape[:-2]) * 5 * length * (length - 1).bit_length() * parts // 2


OPERATOR = core.Operator(
    name="Fourier",
    descriptor=FourierDescriptor,
    input_counts=[1, 2],
    infer=infer,
    configure=configure,
    reference=reference,
    operations=operations,
)


class NeonFourierWorkload(core.NeonWorkload, operator=OPERATOR):
    """Fourier on CpuAcc."""


class RefFourierWorkload(core.RefWorkload, operator=OPERATOR):
    """Fourier on CpuRef."""
