"""The native module, built from cpp/python. The headers under cpp/operators say what each operator does."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

class _Enum:
    __members__: ClassVar[dict[str, Self]]
    name: str

# module.cpp

MAX_THREADS: int

class Isa(_Enum): ...
class FloatType(_Enum): ...

class Target:
    isa: Isa
    threads: int
    def __init__(self, isa: Isa, threads: int) -> None: ...

class StandardFloatMode:
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Operator:
    variant: str
    scratch_bytes: int

def available_isas() -> list[Isa]: ...
def aligned_empty(shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]: ...
def saturate_fma(target: Target, rounds: int, /) -> int: ...

# program.cpp

_Port = tuple[str, Sequence[int], np.dtype[Any]]

class Shortcut:
    def __init__(
        self,
        program: Program,
        inputs: Sequence[_Port],
        outputs: Sequence[_Port],
        settings: dict[int, bytes],
        handed_on: list[Any],
        idle_arenas: list[Any],
    ) -> None: ...
    def run(self, inputs: object, out: object) -> dict[str, Any] | None: ...

class Program:
    scratch_size: int
    def __init__(
        self,
        scratch_bytes: int,
        input_bytes: Sequence[int],
        output_bytes: Sequence[int],
        constants: Sequence[NDArray[Any]],
        steps: Sequence[tuple[Operator, Sequence[tuple[int, int]], Sequence[tuple[int, int]], int]],
        step_names: Sequence[str],
        in_place: int,
    ) -> None: ...
    def execute(
        self, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], scratch: NDArray[Any], first: int, end: int, /
    ) -> None: ...

# elementwise.cpp

MAX_ELEMENTWISE_INPUTS: int

class ActivationFunction(_Enum): ...
class ElementOperation(_Enum): ...

class Activation:
    def __init__(self, function: ActivationFunction, a: float, b: float) -> None: ...

class ElementStep:
    def __init__(
        self, operation: ElementOperation, result: ElementType, operands: Sequence[int], activation: Activation
    ) -> None: ...

class Elementwise(Operator):
    def __init__(
        self,
        target: Target,
        shape: Sequence[int],
        inputs: Sequence[tuple[ElementType, Sequence[int]]],
        steps: Sequence[ElementStep],
    ) -> None: ...

class ConvertFloats(Operator):
    def __init__(self, target: Target, count: int, input_type: FloatType, output_type: FloatType) -> None: ...

# movement.cpp

class IndexTable:
    def __init__(self, input_size: int, indices: NDArray[np.int64]) -> None: ...

class IndexedCopy(Operator):
    def __init__(
        self,
        target: Target,
        scatters: bool,
        outer: int,
        sizes: Sequence[int],
        block_bytes: int,
        count: int,
        run: int,
        index_bytes: int,
        batched: bool,
    ) -> None: ...

class Remap(Operator):
    def __init__(self, target: Target, tables: Sequence[IndexTable], block_bytes: int, fill: bytes) -> None: ...

class ElementType:
    __members__: ClassVar[dict[str, ElementType]]

class Convert(Operator):
    def __init__(
        self,
        target: Target,
        input_type: ElementType,
        output_type: ElementType,
        shape: Sequence[int],
        scale_strides: Sequence[int] | None,
        flush_denormals: bool,
    ) -> None: ...

class Compensate(Operator):
    def __init__(self, shape: Sequence[int], sum_strides: Sequence[int]) -> None: ...

class WinogradWeights(Operator):
    def __init__(self, target: Target, transform: Sequence[float], batch: int, count: int) -> None: ...

class StridedCopy(Operator):
    def __init__(
        self,
        target: Target,
        element_bytes: int,
        shape: Sequence[int],
        input_strides: Sequence[int],
        output_strides: Sequence[int],
    ) -> None: ...

# resampling.cpp

class SampleType(_Enum): ...

class TapTable:
    def __init__(
        self, input_size: int, starts: NDArray[np.int64], indices: NDArray[np.int64], weights: NDArray[np.float32]
    ) -> None: ...

class SampleScaling:
    def __init__(self, input_offset: float, ratio: float, output_offset: float, ties_away: bool) -> None: ...

class Bilinear(Operator):
    @staticmethod
    def takes(table: TapTable) -> bool: ...
    def __init__(self, target: Target, planes: int, rows: TapTable, columns: TapTable, block: int) -> None: ...

class Blend(Operator):
    def __init__(
        self,
        target: Target,
        input_type: SampleType,
        output_type: SampleType,
        planes: int,
        rows: TapTable,
        columns: TapTable | None,
        block: int,
        scaling: SampleScaling,
    ) -> None: ...

# normalization.cpp

class InstanceNorm(Operator):
    def __init__(
        self,
        target: Target,
        type: FloatType,
        batch: int,
        channels: int,
        positions: int,
        channels_last: bool,
        eps: float,
        activation: Activation,
    ) -> None: ...

# layer_norm.cpp

class NormMatrix:
    def __init__(self, type: FloatType, rows: int, width: int, eps: float, centred: bool) -> None: ...

class Statistics(_Enum): ...

class LayerNorm(Operator):
    def __init__(self, target: Target, matrix: NormMatrix, statistics: Statistics) -> None: ...

class LayerNormBackward(Operator):
    def __init__(self, target: Target, matrix: NormMatrix, constant_statistics: bool, trains: bool) -> None: ...

class GroupNorm(Operator):
    def __init__(
        self, target: Target, matrix: NormMatrix, groups: int, group_channels: int, activation: Activation
    ) -> None: ...

# reduction.cpp

class AxisView:
    def __init__(self, outer: int, length: int, inner: int) -> None: ...

class Reduction(_Enum): ...

def reduce(target: Target, view: AxisView, reduction: Reduction) -> Operator: ...
def softmax(target: Target, view: AxisView, beta: float, logarithm: bool) -> Operator: ...
def lp_normalize(target: Target, view: AxisView, norm: Reduction, eps: float) -> Operator: ...
def find_extreme(target: Target, view: AxisView, largest: bool, last: bool) -> Operator: ...
def cumulative_sum(target: Target, view: AxisView, exclusive: bool, reverse: bool) -> Operator: ...
def local_response(target: Target, view: AxisView, size: int, alpha: float, beta: float, bias: float) -> Operator: ...
def top_k(target: Target, view: AxisView, kind: str, element_bytes: int, k: int, largest: bool) -> Operator: ...

class PoolingAlgorithm(_Enum): ...

class PoolingAxis:
    def __init__(
        self, size: int, kernel: int, stride: int, dilation: int, before: int, divisors: NDArray[np.float32]
    ) -> None: ...

class Pooling(Operator):
    def __init__(
        self, target: Target, algorithm: PoolingAlgorithm, batch: int, axes: Sequence[PoolingAxis], channels: int
    ) -> None: ...

# products.cpp

PANEL_WIDTH: int

class PackPanels(Operator):
    def __init__(self, target: Target, batch: int, columns: int, depth: int, by_columns: bool) -> None: ...

class MatMul(Operator):
    def __init__(
        self,
        target: Target,
        batch_shape: Sequence[int],
        left_strides: Sequence[int],
        right_strides: Sequence[int],
        rows: int,
        depth: int,
        columns: int,
        has_bias: bool,
        has_residual: bool,
        activation: Activation,
        has_slopes: bool = False,
    ) -> None: ...

class Attention(Operator):
    def __init__(
        self,
        target: Target,
        batch_shape: Sequence[int],
        strides: Sequence[Sequence[int]],
        queries: int,
        depth: int,
        keys: int,
        features: int,
        scale: float,
        has_mask: bool,
    ) -> None: ...

# convolution.cpp

class ConvolutionAxis:
    def __init__(self, source: IndexTable, kernel: int, stride: int, dilation: int) -> None: ...

class ConvolutionGeometry:
    def __init__(
        self,
        batch: int,
        depth: ConvolutionAxis,
        height: ConvolutionAxis,
        width: ConvolutionAxis,
        input_channels: int,
        output_channels: int,
        groups: int,
    ) -> None: ...

class Epilogue:
    def __init__(self, has_residual: bool, activation: Activation) -> None: ...

def direct_convolution(target: Target, geometry: ConvolutionGeometry, epilogue: Epilogue, /) -> Operator: ...
def winograd_convolution(
    target: Target, geometry: ConvolutionGeometry, epilogue: Epilogue, tile: int, tap_stride: int, /
) -> Operator: ...

MAX_INT8_DEPTH: int

class RnnCell:
    __members__: ClassVar[dict[str, RnnCell]]

class CellFunctions:
    def __init__(
        self,
        is_usual: bool,
        gate: Activation,
        candidate: Activation,
        output: Activation,
        gate_clip: float,
        cell_clip: float,
        projection_clip: float,
        couple_gates: bool,
    ) -> None: ...

class RnnDirection:
    def __init__(self, is_reversed: bool, functions: CellFunctions) -> None: ...

class SequenceStrides:
    def __init__(self, direction: int, step: int, row: int) -> None: ...

class ByteGrid:
    def __init__(self, scale: float, shift: float) -> None: ...

class RnnLayer:
    def __init__(
        self,
        cell: RnnCell,
        directions: Sequence[RnnDirection],
        steps: int,
        batch: int,
        input_size: int,
        hidden_size: int,
        projection_size: int,
        input: SequenceStrides,
        output: SequenceStrides,
        has_peephole: bool,
        has_initial_hidden: bool,
        has_initial_cell: bool,
        has_lengths: bool,
        grid: ByteGrid | None,
        has_channel_scales: bool,
    ) -> None: ...

class Rnn(Operator):
    def __init__(self, target: Target, layer: RnnLayer) -> None: ...

class FixedFactor:
    def __init__(self, mantissa: int, exponent: int, /) -> None: ...

class LstmBytes:
    def __init__(self, factor: FixedFactor, offset: int, low: int, high: int, /) -> None: ...

class QuantizedGate:
    def __init__(
        self,
        from_input: FixedFactor,
        from_state: FixedFactor,
        from_cell: FixedFactor | None,
        from_norm: FixedFactor | None,
        flat_variance: int,
        /,
    ) -> None: ...

class QuantizedLstmLayer:
    def __init__(
        self,
        steps: int,
        batch: int,
        input_size: int,
        units: int,
        state_size: int,
        batch_major: bool,
        gates: Sequence[QuantizedGate],
        input_offset: int,
        state_offset: int,
        cell_fraction_bits: int,
        cell_low: int,
        cell_high: int,
        hidden: LstmBytes,
        projection: LstmBytes | None,
    ) -> None: ...

class QuantizedLstm(Operator):
    def __init__(self, target: Target, layer: QuantizedLstmLayer, /) -> None: ...

class RnnQuantize(Operator):
    def __init__(self, target: Target, count: int, grid: ByteGrid, is_inverse: bool) -> None: ...

# quantized.cpp

class ByteRange:
    def __init__(self, is_signed: bool, offset: int, low: int, high: int, /) -> None: ...

class Arithmetic(_Enum): ...

class Rescaling:
    def __init__(
        self,
        arithmetic: Arithmetic,
        factors: NDArray[Any],
        mantissas: NDArray[Any],
        exponents: NDArray[Any],
        range: ByteRange,
        /,
    ) -> None: ...
    @property
    def can_be_fused(self) -> bool: ...

class ByteOperands:
    def __init__(
        self,
        input_is_signed: bool,
        input_offset: int,
        weights_are_signed: bool,
        weight_offsets: NDArray[Any],
        gain: int,
        per_sample: bool,
        has_bias: bool,
        has_compensation: bool,
    ) -> None: ...

class QuantizedConvolution(Operator):
    def __init__(
        self, target: Target, shape: ConvolutionGeometry, operands: ByteOperands, rescaling: Rescaling | None, /
    ) -> None: ...
    @property
    def packer(self) -> Operator: ...
    @property
    def packed_bytes(self) -> int: ...
    @property
    def fold(self) -> int: ...

class Broadcast:
    def __init__(self, shape: Sequence[int], left: Sequence[int], right: Sequence[int], /) -> None: ...

class ByteEncoding:
    def __init__(self, is_signed: bool, offset: int, /) -> None: ...

class LinearGuess:
    def __init__(
        self, inputs_are_signed: bool, left: int, right: int, start: int, shift: int, margin: int, range: ByteRange, /
    ) -> None: ...

class ByteWindows:
    def __init__(self, size: int, dilation: int, starts: NDArray[Any], counts: NDArray[Any], /) -> None: ...

class BytePoolingMethod(_Enum): ...

def look_up(target: Target, count: int, /) -> Operator: ...
def look_up_pairs(target: Target, broadcast: Broadcast, guess: LinearGuess | None, /) -> Operator: ...
def multiply_pairs(
    target: Target, broadcast: Broadcast, left: ByteEncoding, right: ByteEncoding, rescaling: Rescaling, /
) -> Operator: ...
def rescale(target: Target, rows: int, rescaling: Rescaling, /) -> Operator: ...
def pool_bytes(
    target: Target,
    method: BytePoolingMethod,
    stored: ByteEncoding,
    batch: int,
    axes: Sequence[ByteWindows],
    channels: int,
    /,
) -> Operator: ...
def quantize_bytes(target: Target, count: int, scale: float, ties_away: bool, range: ByteRange, /) -> Operator: ...
def dequantize_bytes(target: Target, count: int, scale: float, stored: ByteEncoding, /) -> Operator: ...
def softmax_bytes(
    target: Target, view: AxisView, input_is_signed: bool, output_is_signed: bool, exponentials: NDArray[Any], /
) -> Operator: ...
