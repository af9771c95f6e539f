"""How a layer's sums become its output."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.lowering.expression import evaluate
from armnn_py.lowering.formulas import double
from armnn_py.program import specs
from armnn_py.program.specs import Arithmetic
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import maximum
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise.activation import fused_activation
from armnn_py.workloads.quantization.checks import limits_of, quantization_of
from armnn_py.workloads.quantization.fixed_point import Multiplier
from armnn_py.workloads.quantization.real_values import native_range, rounded, scales_and_offsets, stored_bounds
from armnn_py.workloads.quantization.words import writing_words

_USUAL = {
    Rounding.ARMNN: Arithmetic.TIES_AWAY,
    Rounding.ONNX: Arithmetic.TIES_TO_EVEN,
    Rounding.TFLITE: Arithmetic.FIXED_POINT,
}
_IN_FIXED_POINT = (Arithmetic.FIXED_POINT, Arithmetic.SHORT_FIXED_POINT)


class Rescaling(NamedTuple):
    """There is a factor for each channel, which is the last axis, or one for all."""

    arithmetic: Arithmetic
    factors: Array
    multiplier: Multiplier  # the factors, in fixed point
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
        bounds = stored_bounds(fused_activation(params), output, params.rounding)
        return cls(arithmetic or _USUAL[params.rounding], finite, Multiplier.of(finite), output, bounds)

    @classmethod
    def between(cls, data: TensorInfo, output: TensorInfo) -> "Rescaling":
        """TFLite's, for sums in steps of `data`."""
        factor = scales_and_offsets(data)[0].astype(np.float64) / scales_and_offsets(output)[0]
        return cls(Arithmetic.FIXED_POINT, factor, Multiplier.of(factor), output, limits_of(output))

    @property
    def can_be_fused(self) -> bool:
        """Whether a product can apply it as it stores its sums."""
        return self.arithmetic is not Arithmetic.FIXED_POINT or bool(np.max(self.multiplier.exponent) < 0)

    def native(self) -> specs.Rescaling:
        is_fixed, unused = self.arithmetic in _IN_FIXED_POINT, np.empty(0)
        tables = (unused, *self.multiplier) if is_fixed else (self.factors, unused, unused)
        factors, mantissas, exponents = map(np.ravel, tables)
        return specs.Rescaling(
            arithmetic=self.arithmetic,
            factors=factors.astype(np.float64),
            mantissas=mantissas.astype(np.int32),
            exponents=exponents.astype(np.int32),
            range=native_range(self.output, *self.bounds),
        )

    def add_step(self, program: core.ProgramBuilder, sums: core.Slot, target: core.Slot, divisor: int = 1) -> None:
        """For FIXED_POINT, where the kernel that made the sums did not rescale them. `divisor` makes a mean."""
        rows = sums.info.size // self.factors.size
        program.add(specs.RescaleSpec(rows=rows, divisor=divisor, rescaling=self.native()), [sums], [target])

    def add_word_step(
        self,
        program: core.ProgramBuilder,
        sums: Sequence[core.Slot],
        target: core.Slot,
        bias: core.Slot | None = None,
        divisor: int = 1,
    ) -> None:
        """For a layer on or to int16. The `sums` are one tensor of float64, or one of int32 for each byte plane."""
        if bias:
            wide = TensorInfo(bias.info.shape, DataType.FLOAT64)
            bias = program.derive("float64", [bias], wide, lambda p, given, y: evaluate(p, double(given[0]), y))
        bias = bias or program.constant(np.zeros(self.factors.size))
        kernel = specs.RescaleWordsSpec(
            rows=target.info.size // maximum(bias.info.size, 1),
            channels=bias.info.size,
            divisor=divisor,
            parts=0 if sums[0].info.data_type is DataType.FLOAT64 else len(sums),
            rescaling=self.native(),
        )
        with writing_words(program, target) as words:
            program.add(kernel, [bias, *sums], [words])

    def reference(self, sums: Array) -> Array:
        if self.arithmetic is Arithmetic.FIXED_POINT:
            steps = self.multiplier.times(sums)
        elif self.arithmetic is Arithmetic.SHORT_FIXED_POINT:
            steps = self.multiplier.times_short(sums)
        else:
            dtype = np.float64 if self.arithmetic is Arithmetic.FLOAT64 else np.float32
            product = np.nan_to_num(sums.astype(dtype) * self.factors.astype(dtype)).astype(np.float64)
            steps = rounded(product, Rounding.ONNX if self.arithmetic is Arithmetic.TIES_TO_EVEN else Rounding.ARMNN)
        return np.asarray(np.clip(steps + quantization_of(self.output).offset, *self.bounds))
