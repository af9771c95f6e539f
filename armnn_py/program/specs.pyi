"""`tools/python -m generate` writes this file. The headers under cpp/ say what the fields mean."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from numpy.typing import NDArray

# A field that can follow from the shapes of a model's inputs.
Size: TypeAlias = int

class Record: ...

class Spec(Record):
    operator_name: ClassVar[str]

class ElementType(enum.Enum):
    FLOAT32 = ...
    FLOAT16 = ...
    BFLOAT16 = ...
    INT8 = ...
    UINT8 = ...
    INT16 = ...
    UINT16 = ...
    INT32 = ...
    UINT32 = ...
    INT64 = ...
    UINT64 = ...
    FLOAT64 = ...
    BOOLEAN = ...

@dataclass(kw_only=True)
class AttentionSpec(Spec):
    batch_shape: Sequence[Size] = ...
    query_strides: Sequence[Size] = ...
    key_strides: Sequence[Size] = ...
    value_strides: Sequence[Size] = ...
    mask_strides: Sequence[Size] = ...
    bounds_strides: Sequence[Size] = ...
    sink_strides: Sequence[Size] = ...
    output_strides: Sequence[Size] = ...
    queries: Size
    depth: Size
    keys: Size
    features: Size
    cache_type: ElementType
    scale: float
    cap: float
    zero_for_nan: bool = ...
    zero_if_masked: bool = ...

@dataclass(kw_only=True)
class ChannelShuffleSpec(Spec):
    element_bytes: Size
    outer: Size
    groups: Size
    channels_per_group: Size
    inner: Size

@dataclass(kw_only=True)
class Broadcast(Record):
    shape: Sequence[Size] = ...
    left_strides: Sequence[Size] = ...
    right_strides: Sequence[Size] = ...

@dataclass(kw_only=True)
class WordFactor(Record):
    left_shift: int
    mantissa: int
    right_shift: int

@dataclass(kw_only=True)
class WordTerms(Record):
    left: WordFactor
    right: WordFactor
    subtracts: bool = ...

@dataclass(kw_only=True)
class ByteRange(Record):
    is_signed: bool = ...
    offset: int
    low: int
    high: int

@dataclass(kw_only=True)
class CombineWordsSpec(Spec):
    broadcast: Broadcast
    terms: WordTerms | None = ...
    to_output: WordFactor
    range: ByteRange

@dataclass(kw_only=True)
class CompensateSpec(Spec):
    shape: Sequence[Size] = ...
    sum_strides: Sequence[Size] = ...

@dataclass(kw_only=True)
class ConvertSpec(Spec):
    input_type: ElementType
    output_type: ElementType
    shape: Sequence[Size] = ...
    scale_strides: Sequence[Size] | None = ...
    flush_denormals: bool = ...

class PaddingMode(enum.Enum):
    CONSTANT = ...
    REFLECT = ...
    SYMMETRIC = ...
    EDGE = ...
    WRAP = ...

@dataclass(kw_only=True)
class IndexTable(Record):
    input_size: Size
    size: Size
    start: Size
    step: Size
    spacing: Size
    first: Size
    kept: Size
    mode: PaddingMode
    list: NDArray[Any] | None = ...

@dataclass(kw_only=True)
class ConvolutionAxis(Record):
    source: IndexTable
    kernel: Size
    stride: Size
    dilation: Size

@dataclass(kw_only=True)
class ConvolutionGeometry(Record):
    batch: Size
    depth: ConvolutionAxis
    height: ConvolutionAxis
    width: ConvolutionAxis
    input_channels: Size
    output_channels: Size
    groups: Size

class ActivationFunction(enum.Enum):
    RELU = ...
    BOUNDED_RELU = ...
    LEAKY_RELU = ...
    THRESHOLDED_RELU = ...
    LINEAR = ...
    SIGMOID = ...
    HARD_SIGMOID = ...
    TANH = ...
    ELU = ...
    SELU = ...
    CELU = ...
    GELU = ...
    GELU_TANH = ...
    SILU = ...
    HARD_SWISH = ...
    SOFTPLUS = ...
    SOFTSIGN = ...
    MISH = ...
    SHRINK = ...
    ABS = ...
    NEG = ...
    SIGN = ...
    FLOOR = ...
    CEIL = ...
    ROUND = ...
    SQUARE = ...
    SQRT = ...
    RSQRT = ...
    RECIPROCAL = ...
    EXP = ...
    EXPM1 = ...
    LOG = ...
    LOG1P = ...
    ERF = ...
    SIN = ...
    COS = ...
    TAN = ...
    ASIN = ...
    ACOS = ...
    ATAN = ...
    SINH = ...
    COSH = ...
    ASINH = ...
    ACOSH = ...
    ATANH = ...

@dataclass(kw_only=True)
class Activation(Record):
    function: ActivationFunction | None = ...
    a: float
    b: float

@dataclass(kw_only=True)
class Epilogue(Record):
    has_residual: bool = ...
    activation: Activation

@dataclass(kw_only=True)
class ChainedConvolution(Record):
    geometry: ConvolutionGeometry
    epilogue: Epilogue
    has_slopes: bool = ...

@dataclass(kw_only=True)
class ConvolutionChainSpec(Spec):
    layers: Sequence[ChainedConvolution] = ...

@dataclass(kw_only=True)
class CountTrueSpec(Spec):
    size: Size

@dataclass(kw_only=True)
class AxisView(Record):
    outer: Size
    length: Size
    inner: Size

@dataclass(kw_only=True)
class CumulativeSumSpec(Spec):
    view: AxisView
    exclusive: bool = ...
    reverse: bool = ...

@dataclass(kw_only=True)
class DecayBoxesSpec(Spec):
    boxes: Size
    most: Size

@dataclass(kw_only=True)
class ByteEncoding(Record):
    is_signed: bool = ...
    offset: int

@dataclass(kw_only=True)
class DequantizeBytesSpec(Spec):
    count: Size
    scale: float
    stored: ByteEncoding

@dataclass(kw_only=True)
class DetectBoxesSpec(Spec):
    batch: Size
    anchors: Size
    code_size: Size
    columns: Size
    classes: Size
    most: Size
    labels: Size
    most_of_a_class: Size
    lowest: float
    overlap: float
    scale_y: float
    scale_x: float
    scale_h: float
    scale_w: float

@dataclass(kw_only=True)
class DeterminantSpec(Spec):
    count: Size
    side: Size

@dataclass(kw_only=True)
class DirectConvolutionSpec(Spec):
    geometry: ConvolutionGeometry
    epilogue: Epilogue

class Arithmetic(enum.Enum):
    FIXED_POINT = ...
    TIES_TO_EVEN = ...
    TIES_AWAY = ...
    FLOAT64 = ...
    SHORT_FIXED_POINT = ...

@dataclass(kw_only=True)
class Rescaling(Record):
    arithmetic: Arithmetic | None = ...
    factors: NDArray[Any]
    mantissas: NDArray[Any]
    exponents: NDArray[Any]
    range: ByteRange

@dataclass(kw_only=True)
class DivideWordsSpec(Spec):
    broadcast: Broadcast
    left_offset: int
    right_offset: int
    rescaling: Rescaling

@dataclass(kw_only=True)
class ByteOperands(Record):
    input_is_signed: bool = ...
    input_offset: int
    weights_are_signed: bool = ...
    weight_offsets: NDArray[Any]
    gain: int
    per_sample: bool = ...
    has_bias: bool = ...
    has_compensation: bool = ...

@dataclass(kw_only=True)
class DynamicConvolutionSpec(Spec):
    geometry: ConvolutionGeometry
    operands: ByteOperands
    width_multiple: Size
    scales: NDArray[Any]
    biases: NDArray[Any]
    activation: Activation

@dataclass(kw_only=True)
class DynamicQuantizeSpec(Spec):
    count: Size

@dataclass(kw_only=True)
class ElementInput(Record):
    type: ElementType
    shape: Sequence[Size] = ...

class ElementOperation(enum.Enum):
    ADD = ...
    SUB = ...
    MUL = ...
    DIV = ...
    MINIMUM = ...
    MAXIMUM = ...
    SQUARED_DIFFERENCE = ...
    POWER = ...
    REMAINDER = ...
    MODULO = ...
    PRELU = ...
    BITWISE_AND = ...
    BITWISE_OR = ...
    BITWISE_XOR = ...
    SHIFT_LEFT = ...
    SHIFT_RIGHT = ...
    EQUAL = ...
    NOT_EQUAL = ...
    LESS = ...
    LESS_EQUAL = ...
    WHERE = ...
    MULTIPLY_ADD = ...
    ACTIVATE = ...
    CAST = ...
    DECODE = ...
    ENCODE = ...

class CodeKind(enum.Enum):
    UNSIGNED_INTEGER = ...
    SIGNED_INTEGER = ...
    FLOATING = ...
    POWER = ...

@dataclass(kw_only=True)
class Coding(Record):
    kind: CodeKind
    bits: int
    fraction_bits: int
    bias: int
    largest: int
    overflow: int
    infinity: int
    nan: int
    has_negative_zero: bool = ...
    increment: int

@dataclass(kw_only=True)
class ElementStep(Record):
    operation: ElementOperation
    result: ElementType
    operands: Sequence[int] = ...
    function: ActivationFunction | None = ...
    a: float
    b: float
    coding: Coding | None = ...

@dataclass(kw_only=True)
class ElementwiseSpec(Spec):
    shape: Sequence[Size] = ...
    inputs: Sequence[ElementInput] = ...
    steps: Sequence[ElementStep] = ...

@dataclass(kw_only=True)
class FindExtremeSpec(Spec):
    view: AxisView
    largest: bool = ...
    last: bool = ...

@dataclass(kw_only=True)
class FindTrueSpec(Spec):
    size: Size
    count: Size

@dataclass(kw_only=True)
class FourierTransform(Record):
    length: Size
    parts: Size
    inverse: bool = ...
    onesided: bool = ...

@dataclass(kw_only=True)
class FourierSpec(Spec):
    transform: FourierTransform
    rows: Size
    samples: Size
    frames: Size
    frame_step: Size
    has_window: bool = ...

@dataclass(kw_only=True)
class FourierTableSpec(Spec):
    transform: FourierTransform
    floats: Size

@dataclass(kw_only=True)
class IndexWalk(Record):
    shape: Sequence[Size] = ...
    strides: Sequence[Size] = ...
    picked_sizes: Sequence[Size] = ...
    picked_strides: Sequence[Size] = ...
    block: Size
    data_size: Size
    index_bytes: Size

@dataclass(kw_only=True)
class GatherElementsSpec(Spec):
    walk: IndexWalk
    element_bytes: Size

@dataclass(kw_only=True)
class NarrowWeights(Record):
    columns: Size
    depth: Size
    block_size: Size
    bits: int
    scale_type: ElementType
    zero_point_type: ElementType | None = ...

@dataclass(kw_only=True)
class GatherWeightsSpec(Spec):
    weights: NarrowWeights
    count: Size

@dataclass(kw_only=True)
class NormMatrix(Record):
    type: ElementType
    rows: Size
    width: Size
    eps: float
    centred: bool = ...

@dataclass(kw_only=True)
class GroupNormSpec(Spec):
    matrix: NormMatrix
    groups: Size
    group_channels: Size
    activation: Activation

@dataclass(kw_only=True)
class IndexedCopySpec(Spec):
    scatters: bool = ...
    batched: bool = ...
    outer: Size
    sizes: Sequence[Size] = ...
    block_bytes: Size
    count: Size
    run: Size
    index_bytes: Size

@dataclass(kw_only=True)
class InstanceNormSpec(Spec):
    type: ElementType
    batch: Size
    channels: Size
    positions: Size
    channels_last: bool = ...
    eps: float
    activation: Activation

class Statistics(enum.Enum):
    UNSEEN = ...
    WRITTEN = ...
    GIVEN = ...

@dataclass(kw_only=True)
class LayerNormSpec(Spec):
    matrix: NormMatrix
    statistics: Statistics

@dataclass(kw_only=True)
class LayerNormBackwardSpec(Spec):
    matrix: NormMatrix
    constant_statistics: bool = ...
    trains: bool = ...

@dataclass(kw_only=True)
class LocalResponseSpec(Spec):
    view: AxisView
    size: Size
    alpha: float
    beta: float
    bias: float

@dataclass(kw_only=True)
class LookUpSpec(Spec):
    count: Size

@dataclass(kw_only=True)
class LinearGuess(Record):
    inputs_are_signed: bool = ...
    left: int
    right: int
    start: int
    shift: int
    margin: int
    range: ByteRange

@dataclass(kw_only=True)
class LookUpPairsSpec(Spec):
    broadcast: Broadcast
    guess: LinearGuess | None = ...

@dataclass(kw_only=True)
class LookUpWordsSpec(Spec):
    count: Size
    input_bytes: int
    entry_bytes: int

class Reduction(enum.Enum):
    SUM = ...
    MEAN = ...
    MIN = ...
    MAX = ...
    PRODUCT = ...
    L1 = ...
    L2 = ...
    SUM_SQUARE = ...
    LOG_SUM = ...
    LOG_SUM_EXP = ...

@dataclass(kw_only=True)
class LpNormalizeSpec(Spec):
    view: AxisView
    norm: Reduction
    eps: float

@dataclass(kw_only=True)
class MatMulSpec(Spec):
    batch_shape: Sequence[Size] = ...
    left_strides: Sequence[Size] = ...
    right_strides: Sequence[Size] = ...
    rows: Size
    depth: Size
    columns: Size
    has_bias: bool = ...
    has_residual: bool = ...
    is_gated: bool = ...
    has_slopes: bool = ...
    activation: Activation

@dataclass(kw_only=True)
class MultinomialSpec(Spec):
    stream: Sequence[Size] = ...
    rows: Size
    classes: Size
    samples: Size

@dataclass(kw_only=True)
class MultiplyPairsSpec(Spec):
    broadcast: Broadcast
    left: ByteEncoding
    right: ByteEncoding
    rescaling: Rescaling

@dataclass(kw_only=True)
class NarrowMatMulSpec(Spec):
    weights: NarrowWeights
    rows: Size
    quantizes_input: bool = ...
    has_bias: bool = ...
    has_residual: bool = ...
    is_gated: bool = ...
    activation: Activation

@dataclass(kw_only=True)
class Ratio(Record):
    numerator: Size
    denominator: Size

class NearestMode(enum.Enum):
    ROUND_PREFER_FLOOR = ...
    ROUND_PREFER_CEIL = ...
    FLOOR = ...
    CEIL = ...
    SIMPLE = ...

@dataclass(kw_only=True)
class ResampledAxis(Record):
    source_size: Size
    size: Size
    scale: Ratio | None = ...
    factor_bits: Size | None = ...
    crop_start: Ratio | None = ...
    crop_end: Ratio | None = ...
    nearest_mode: NearestMode

class CoordinateMode(enum.Enum):
    HALF_PIXEL = ...
    HALF_PIXEL_SYMMETRIC = ...
    PYTORCH_HALF_PIXEL = ...
    ALIGN_CORNERS = ...
    ASYMMETRIC = ...
    TF_HALF_PIXEL_FOR_NN = ...
    TF_CROP_AND_RESIZE = ...

class CoordinatePrecision(enum.Enum):
    EXACT = ...
    FLOAT32 = ...
    TEN_BITS = ...

@dataclass(kw_only=True)
class NeighbourWeightsSpec(Spec):
    axis: ResampledAxis
    mode: CoordinateMode
    precision: CoordinatePrecision

@dataclass(kw_only=True)
class NormalizeBytesSpec(Spec):
    view: AxisView
    input_is_signed: bool = ...
    output_is_signed: bool = ...
    input_offset: int

@dataclass(kw_only=True)
class PackPanelsSpec(Spec):
    batch: Size
    columns: Size
    depth: Size
    by_columns: bool = ...
    has_halves: bool = ...

@dataclass(kw_only=True)
class PlainAccumulateSpec(Spec):
    view: AxisView
    type: ElementType
    exclusive: bool = ...
    reverse: bool = ...
    multiplies: bool = ...

@dataclass(kw_only=True)
class PlainFindExtremeSpec(Spec):
    view: AxisView
    type: ElementType
    largest: bool = ...
    last: bool = ...

@dataclass(kw_only=True)
class PlainMatMulSpec(Spec):
    type: ElementType
    batch_shape: Sequence[Size] = ...
    left_strides: Sequence[Size] = ...
    right_strides: Sequence[Size] = ...
    rows: Size
    depth: Size
    columns: Size

@dataclass(kw_only=True)
class PlainReduceSpec(Spec):
    view: AxisView
    type: ElementType
    reduction: Reduction

class BytePoolingMethod(enum.Enum):
    MAX = ...
    AVERAGE = ...
    SUM = ...

@dataclass(kw_only=True)
class PoolingAxis(Record):
    size: Size
    kernel: Size
    stride: Size
    dilation: Size
    before: Size
    after: Size
    outputs: Size

@dataclass(kw_only=True)
class PoolingWindows(Record):
    batch: Size
    depth: PoolingAxis
    height: PoolingAxis
    width: PoolingAxis
    channels: Size

@dataclass(kw_only=True)
class PoolBytesSpec(Spec):
    method: BytePoolingMethod
    stored: ByteEncoding
    has_words: bool = ...
    windows: PoolingWindows

class PoolingAlgorithm(enum.Enum):
    MAX = ...
    AVERAGE = ...
    L2 = ...
    SUM = ...

class PoolingDivisor(enum.Enum):
    INSIDE = ...
    PADDED = ...
    ONE = ...

@dataclass(kw_only=True)
class PoolingSpec(Spec):
    algorithm: PoolingAlgorithm
    divisor: PoolingDivisor
    windows: PoolingWindows

@dataclass(kw_only=True)
class PoolingIndicesSpec(Spec):
    type: ElementType
    windows: PoolingWindows
    column_major: bool = ...

@dataclass(kw_only=True)
class QuantizeBytesSpec(Spec):
    count: Size
    scale: float
    ties_away: bool = ...
    range: ByteRange

@dataclass(kw_only=True)
class QuantizedConvolutionSpec(Spec):
    geometry: ConvolutionGeometry
    operands: ByteOperands
    rescaling: Rescaling | None = ...
    width_multiple: Size

@dataclass(kw_only=True)
class FixedFactor(Record):
    mantissa: int
    exponent: int

@dataclass(kw_only=True)
class QuantizedGate(Record):
    from_input: FixedFactor
    from_state: FixedFactor
    from_cell: FixedFactor | None = ...
    from_norm: FixedFactor | None = ...
    flat_variance: int

@dataclass(kw_only=True)
class LstmBytes(Record):
    factor: FixedFactor
    offset: int
    low: int
    high: int

@dataclass(kw_only=True)
class QuantizedLstmSpec(Spec):
    steps: Size
    batch: Size
    input_size: Size
    units: Size
    state_size: Size
    batch_major: bool = ...
    gates: Sequence[QuantizedGate] = ...
    input_offset: int
    state_offset: int
    cell_fraction_bits: int
    cell_low: int
    cell_high: int
    hidden: LstmBytes
    projection: LstmBytes | None = ...

@dataclass(kw_only=True)
class QuantizedProductSpec(Spec):
    view: AxisView
    input_offset: int
    input_scale: float
    output_scale: float
    range: ByteRange

class Distribution(enum.Enum):
    UNIFORM = ...
    NORMAL = ...

@dataclass(kw_only=True)
class RandomSpec(Spec):
    distribution: Distribution
    stream: Sequence[Size] = ...
    count: Size

@dataclass(kw_only=True)
class RangeSpec(Spec):
    type: ElementType
    count: Size
    accumulates: bool = ...

@dataclass(kw_only=True)
class ReduceSpec(Spec):
    view: AxisView
    reduction: Reduction

@dataclass(kw_only=True)
class RemapSpec(Spec):
    tables: Sequence[IndexTable] = ...
    block_bytes: Size
    fill: NDArray[Any]

@dataclass(kw_only=True)
class ReorderCheckSpec(Spec):
    count: Size
    of_scales: bool = ...

class ResamplingMethod(enum.Enum):
    NEAREST = ...
    LINEAR = ...
    CUBIC = ...

@dataclass(kw_only=True)
class ResamplingRule(Record):
    method: ResamplingMethod
    mode: CoordinateMode
    precision: CoordinatePrecision
    antialias: bool = ...
    exclude_outside: bool = ...
    cubic_coefficient: float
    backward: bool = ...

@dataclass(kw_only=True)
class SampleScaling(Record):
    input_offset: float
    ratio: float
    output_offset: float
    ties_away: bool = ...

@dataclass(kw_only=True)
class ResampleSpec(Spec):
    input_type: ElementType
    output_type: ElementType
    axes: Sequence[ResampledAxis] = ...
    rule: ResamplingRule
    requantizes: bool = ...
    scaling: SampleScaling
    fill: NDArray[Any]

@dataclass(kw_only=True)
class RescaleSpec(Spec):
    rows: Size
    divisor: Size
    rescaling: Rescaling

@dataclass(kw_only=True)
class RescaleWordsSpec(Spec):
    rows: Size
    channels: Size
    divisor: Size
    parts: int
    rescaling: Rescaling

class RnnCell(enum.Enum):
    VANILLA = ...
    LSTM = ...
    GRU = ...
    LBR_GRU = ...

@dataclass(kw_only=True)
class CellFunctions(Record):
    is_usual: bool = ...
    gate: Activation
    candidate: Activation
    output: Activation
    gate_clip: float
    cell_clip: float
    projection_clip: float
    couple_gates: bool = ...

@dataclass(kw_only=True)
class RnnDirection(Record):
    is_reversed: bool = ...
    functions: CellFunctions

@dataclass(kw_only=True)
class SequenceStrides(Record):
    direction: Size
    step: Size
    row: Size

class RowGrid(enum.Enum):
    SYMMETRIC = ...
    ASYMMETRIC = ...

@dataclass(kw_only=True)
class ByteGrid(Record):
    scale: float
    shift: float

@dataclass(kw_only=True)
class RnnSpec(Spec):
    cell: RnnCell
    directions: Sequence[RnnDirection] = ...
    steps: Size
    batch: Size
    input_size: Size
    hidden_size: Size
    projection_size: Size
    input: SequenceStrides
    output: SequenceStrides
    has_peephole: bool = ...
    has_initial_hidden: bool = ...
    has_initial_cell: bool = ...
    has_lengths: bool = ...
    quantizes_state: bool = ...
    row_grid: RowGrid | None = ...
    grid: ByteGrid | None = ...
    has_channel_scales: bool = ...

@dataclass(kw_only=True)
class RnnQuantizeSpec(Spec):
    count: Size
    grid: ByteGrid
    is_inverse: bool = ...

@dataclass(kw_only=True)
class RoiAlignSpec(Spec):
    batch: Size
    height: Size
    width: Size
    channels: Size
    regions: Size
    output_height: Size
    output_width: Size
    samples: Size
    scale: float
    half_pixel: bool = ...
    is_max: bool = ...

@dataclass(kw_only=True)
class RotatePairsSpec(Spec):
    shape: Sequence[Size] = ...
    table_strides: Sequence[Size] = ...
    head_size: Size
    pairs: Size
    is_interleaved: bool = ...
    has_full_tables: bool = ...

@dataclass(kw_only=True)
class RoundRowsSpec(Spec):
    rows: Size
    length: Size
    is_symmetric: bool = ...

class ScatterReduction(enum.Enum):
    REPLACE = ...
    ADD = ...
    MUL = ...
    MAX = ...
    MIN = ...
    MEAN = ...

@dataclass(kw_only=True)
class ScatterElementsSpec(Spec):
    walk: IndexWalk
    type: ElementType
    reduction: ScatterReduction

@dataclass(kw_only=True)
class SoftmaxSpec(Spec):
    view: AxisView
    beta: float
    logarithm: bool = ...

@dataclass(kw_only=True)
class SoftmaxBytesSpec(Spec):
    view: AxisView
    input_is_signed: bool = ...
    output_is_signed: bool = ...
    exponentials: NDArray[Any]
    exponents: NDArray[Any]
    gives_words: bool = ...

@dataclass(kw_only=True)
class SoftmaxWordsSpec(Spec):
    rows: Size
    length: Size

@dataclass(kw_only=True)
class SplitWordsSpec(Spec):
    count: Size

@dataclass(kw_only=True)
class StoreLongSumsSpec(Spec):
    count: Size
    inner: Size
    rescaling: Rescaling | None = ...

@dataclass(kw_only=True)
class StridedCopySpec(Spec):
    element_bytes: Size
    shape: Sequence[Size] = ...
    input_strides: Sequence[Size] = ...
    output_strides: Sequence[Size] = ...

@dataclass(kw_only=True)
class SuppressBoxesSpec(Spec):
    batch: Size
    classes: Size
    boxes: Size
    most: Size
    by_centres: bool = ...
    has_lowest: bool = ...

@dataclass(kw_only=True)
class TopKSpec(Spec):
    view: AxisView
    type: ElementType
    k: Size
    largest: bool = ...

@dataclass(kw_only=True)
class UniqueSpec(Spec):
    type: ElementType
    rows: Size
    columns: Size
    sorts: bool = ...

@dataclass(kw_only=True)
class UnravelSpec(Spec):
    shape: Sequence[Size] = ...
    count: Size

@dataclass(kw_only=True)
class UpdateCacheSpec(Spec):
    samples: Size
    heads: Size
    old_rows: Size
    new_rows: Size
    output_rows: Size
    row_bytes: Size
    start: Size | None = ...
    keeps_later_rows: bool = ...

@dataclass(kw_only=True)
class WinogradConvolutionSpec(Spec):
    geometry: ConvolutionGeometry
    epilogue: Epilogue
    tile: int
    tap_stride: Size

@dataclass(kw_only=True)
class WinogradWeightsSpec(Spec):
    transform: NDArray[Any]
    batch: Size
    count: Size

@dataclass(kw_only=True)
class WriteSizesSpec(Spec):
    type: ElementType
    values: Sequence[Size] = ...
