"""How a layer's int32 sums become its output."""

import enum
from typing import Any, NamedTuple

import numpy as np

from armnn_py import _native
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.quantized.checks import quantization_of
from armnn_py.workloads.quantized.fixed_point import Multiplier
from armnn_py.workloads.quantized.real_values import native_range, rounded, scales_and_offsets, stored_bounds


class Arithmetic(enum.Enum):
    FIXED_POINT = enum.auto()  # rounds twice
    TIES_TO_EVEN = enum.auto()
    TIES_AWAY = enum.auto()
    FLOAT64 = enum.auto()  # with ties away from zero


_USUAL = {
    Rounding.ARMNN: Arithmetic.TIES_AWAY,
    Rounding.ONNX: Arithmetic.TIES_TO_EVEN,
    Rounding.TFLITE: Arithmetic.FIXED_POINT,
}


class Rescaling(NamedTuple):
    """There is a factor for each channel, which is the last axis, or one for all."""

    arithmetic: Arithmetic
    factors: Array
    multiplier: Multiplier  # the factors, for FIXED_POINT
    output: TensorInfo
    bounds: tuple[int, int]

    @classmethod
    def of_products(
        cls, params: Any, a: TensorInfo, b: TensorInfo, output: TensorInfo, arithmetic: Arithmetic | None = None
    ) -> "Rescaling":
        """With the descriptor's activation, and by default the arithmetic that its rounding usually has."""
        working: type[np.floating[Any]] = np.float64 if params.rounding is Rounding.TFLITE else np.float32
        left, right, unit = (scales_and_offsets(info)[0].astype(working).ravel() for info in (a, b, output))
        with np.errstate(over="ignore"):
            finite = np.nan_to_num(left * right / unit)
        bounds = stored_bounds(getattr(params, "activation", None), output, params.rounding)
        return cls(arithmetic or _USUAL[params.rounding], finite, Multiplier.of(finite), output, bounds)

    def native(self, channels: int) -> _native.Rescaling:
        factors, mantissas, exponents = (np.full(channels, values) for values in (self.factors, *self.multiplier))
        return _native.Rescaling(
            _native.Arithmetic.__members__[self.arithmetic.name.lower()],
            factors.astype(np.float64),
            mantissas.astype(np.int32),
            exponents.astype(np.int32),
            native_range(self.output, *self.bounds),
        )

    def add_step(self, program: core.ProgramBuilder, sums: core.Slot, target: core.Slot) -> None:
        """For FIXED_POINT, where the kernel that made the sums did not rescale them."""
        channels = sums.info.shape[-1]
        program.add(
            _native.rescale(program.target, sums.info.size // channels, self.native(channels)), [sums], [target]
        )

    def reference(self, sums: Array) -> Array:
        if self.arithmetic is Arithmetic.FIXED_POINT:
            steps = self.multiplier.times(sums)
        else:
            dtype = np.float64 if self.arithmetic is Arithmetic.FLOAT64 else np.float32
            product = np.nan_to_num(sums.astype(dtype) * self.factors.astype(dtype)).astype(np.float64)
            steps = rounded(product, Rounding.ONNX if self.arithmetic is Arithmetic.TIES_TO_EVEN else Rounding.ARMNN)
        return np.asarray(np.clip(steps + quantization_of(self.output).offset, *self.bounds))
