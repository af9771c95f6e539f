"""A dense layer whose weights are codes of 2, 4 or 8 bits, with a scale for each block of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.narrow_weights import PackedWeights, packed_codes
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import equal
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, check_activation, native_activation
from armnn_py.workloads.products.epilogue import (
    Dense,
    check_addends,
    dense_in_float32,
    reference_epilogue,
    split_inputs,
)

__all__ = ["MatMulNBitsDescriptor", "MatMulNBitsQueueDescriptor", "NeonMatMulNBitsWorkload", "RefMatMulNBitsWorkload"]

_LONGEST_QUANTIZED_BLOCK = 2**16
_LEAST_PEAK = 2.0**-120


@dataclass(frozen=True, kw_only=True)
class MatMulNBitsDescriptor(Dense):
    """Weight (n, k) is `(code - zero point) * scale`, with those of block `k // block_size` of row n.

    `depth` is the number of inputs, where the last block is not full. Zero points default to `2 ** (bits - 1)`.
    `quantize_input` rounds each block of the data to 8 bits, and multiplies integers: see docs/language-models.md.
    """

    bits: int = 4
    block_size: int = 32
    depth: int | None = None
    use_zero_points: bool = False
    quantize_input: bool = False
    residual: bool = False
    gated: bool = False
    activation: ActivationDescriptor | None = None

    @property
    def weight_count(self) -> int:
        return 2 + self.use_zero_points

    def columns_and_depth(self, weights: Sequence[TensorInfo]) -> tuple[int, int]:
        codes, scales, *zero_points = weights
        if self.bits not in (2, 4, 8):
            raise InvalidArgumentError(f"bits is {self.bits}; expected 2, 4 or 8")
        if self.block_size < 16 or self.block_size % 16:
            raise InvalidArgumentError(f"block_size is {self.block_size}; expected a multiple of 16")
        check_type("the tensor of codes", codes, [DataType.UINT8])
        check_rank("the tensor of codes", codes, 3, 3)
        columns, blocks, _ = codes.shape
        depth = blocks * self.block_size if self.depth is None else self.depth
        require(depth >= 0, lambda: f"depth is {depth}; expected 0 or more")
        expected = (columns, -(-depth // self.block_size), self.block_size * self.bits // 8)
        check_shape("the tensor of codes", codes, expected, lambda: f"{depth} inputs in blocks of {self.block_size}")
        check_type("the tensor of scales", scales, NARROW_FLOATS)
        check_shape("the tensor of scales", scales, (columns, blocks))
        for tensor in zero_points:
            check_type(
                "the tensor of zero points", tensor, [DataType.UINT8, *NARROW_FLOATS * (not self.quantize_input)]
            )
            check_shape("the tensor of zero points", tensor, (columns, blocks))
        return columns, depth

    def packed(self, program: core.ProgramBuilder, weights: Sequence[core.Slot]) -> PackedWeights:
        _, depth = self.columns_and_depth([slot.info for slot in weights])
        return packed_codes(program, self.bits, self.block_size, depth, *weights)

    def matrix(self, weights: Sequence[Array]) -> Array:
        steps = _steps(self, weights).astype(np.float32) * weights[1].astype(np.float32)[..., None]
        return steps.reshape(len(steps), steps.shape[1] * self.block_size)[:, : self.depth].astype(np.float64)


def infer(params: MatMulNBitsDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    data, _, _, _ = split_inputs(params, inputs)
    check_rank("the input", data, 1, MAX_RANK)
    check_type("the input", data, NARROW_FLOATS)
    check_activation(params.activation)
    columns, depth = params.columns_and_depth(params.weights_in(inputs))
    if params.quantize_input and params.block_size > _LONGEST_QUANTIZED_BLOCK:
        raise UnsupportedError(f"block_size is {params.block_size}; with quantize_input, at most 65,536 is supported")
    require(
        equal(data.shape[-1], depth),
        lambda: f"the input {data.shape} has {data.shape[-1]} features, but the weights take {depth}",
    )
    return [check_addends(params, inputs, columns, data.with_shape((*data.shape[:-1], columns)))]


@dense_in_float32
def configure(
    params: MatMulNBitsDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    data, _, bias, residual = split_inputs(params, inputs)
    weights = params.packed(program, params.weights_in(inputs))
    kernel = specs.NarrowMatMulSpec(
        weights=weights.spec,
        rows=math.prod(data.info.shape[:-1]),
        quantizes_input=params.quantize_input,
        has_bias=bool(bias),
        has_residual=params.residual,
        is_gated=params.gated,
        activation=native_activation(params.activation),
    )
    program.add(kernel, [data, *weights.slots, *bias, *residual], outputs)


def _steps(params: MatMulNBitsDescriptor, weights: Sequence[Array]) -> Array:
    """Each code less its zero point, as (columns, blocks, block_size)."""
    codes, scales, *zero_points = weights
    fields = codes[..., None] >> np.arange(0, 8, params.bits, dtype=np.uint8) & (2**params.bits - 1)
    zero_point = zero_points[0][..., None] if zero_points else 2 ** (params.bits - 1)
    return np.asarray(fields.reshape(*scales.shape, params.block_size).astype(np.float64) - zero_point)


def _on_byte_grids(x: Array, size: int) -> Array:
    """Each block as its bytes stand for it. Which bytes those are is decided in float32."""
    padding = [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % size)]
    blocks = np.pad(x, padding).reshape(*x.shape[:-1], -(-x.shape[-1] // size), size).astype(np.float32)
    peaks = np.abs(blocks).max(-1, keepdims=True)
    rounded = np.rint(blocks * (127 / peaks)).astype(np.float64) * (peaks / 127)
    values = np.where(np.isfinite(peaks), np.where(peaks < _LEAST_PEAK, 0, rounded), np.nan)
    return values.reshape(*x.shape[:-1], blocks.shape[-2] * size)[..., : x.shape[-1]]


def reference(params: MatMulNBitsDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    x = _on_byte_grids(inputs[0], params.block_size) if params.quantize_input else inputs[0]
    return [reference_epilogue(params, inputs, x @ params.matrix(params.weights_in(inputs)).T)]


OPERATOR = core.Operator(
    name="MatMulNBits",
    descriptor=MatMulNBitsDescriptor,
    manual=core.Manual(
        types="floats, with codes in uint8",
        covers="FullyConnected with [weights in blocks](language-models.md#weights-in-blocks) of 2, 4 or 8 bits",
        ops="mat_mul_n_bits",
    ),
    input_counts=range(3, 7),
    infer=infer,
    configure=configure,
    reference=reference,
    operations=lambda params, info: 2 * info.outputs[0].size * info.inputs[0].shape[-1],
)


class MatMulNBitsQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the codes, the scales, any zero points, any bias and any residual. Outputs: the result.

    The codes are (outputs, blocks, block_size * bits / 8), with the earlier of a byte's in its low bits. Scales and
    zero points are (outputs, blocks).
    """


class NeonMatMulNBitsWorkload(core.NeonWorkload, operator=OPERATOR):
    """A dense layer with weights in blocks, on CpuAcc."""


class RefMatMulNBitsWorkload(core.RefWorkload, operator=OPERATOR):
    """A dense layer with weights in blocks, on CpuRef."""
