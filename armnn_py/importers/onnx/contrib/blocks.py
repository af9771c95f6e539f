"""The operators whose weights are codes in blocks."""

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, clamped, compare, number
from armnn_py.importers.onnx.contrib.operands import fixed_width, refuse_if_set
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.onnx.quantized import dequantize_linear
from armnn_py.importers.shapes import reshaped
from armnn_py.importers.slices import box
from armnn_py.lowering.indexed import INDEX_TYPES
from armnn_py.tensor import DataType
from armnn_py.tensor.dimensions import Shape, is_known
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_rank, check_shape, check_type, normalized_axes
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.movement.pad import PadDescriptor
from armnn_py.workloads.products.gather_weights import GatherWeightsDescriptor
from armnn_py.workloads.products.mat_mul_n_bits import MatMulNBitsDescriptor

_QUANTIZES_INPUT = 4


def _check_coding(bits: int, block_size: int) -> None:
    if bits not in (2, 4, 8) or block_size < 16 or block_size % 16:
        raise InvalidArgumentError(
            f"bits is {bits} and block_size {block_size}; expected 2, 4 or 8, and a multiple of 16"
        )


def _shaped(node: Node, role: str, x: Tensor, shape: Shape) -> Tensor:
    """It may also be flat."""
    if x.info.rank != 1:
        check_shape(role, x.info, shape)
    check_shape(role, x.info.with_shape([x.info.size]), (x.info.with_shape(shape).size,))
    return x if x.info.shape == shape else reshaped(node, x, *shape)


def _unpacked(node: Node, role: str, x: Tensor, bits: int, shape: Shape) -> Tensor:
    """A byte for each code. Each row starts on a new byte of `x`."""
    *rows, count = shape
    x = _shaped(node, role, x, (*rows, nbytes := -(-count * bits // 8)))
    if bits == 8:
        return x
    shifts = Tensor.constant(np.arange(0, 8, bits, dtype=np.uint8))
    shifted = binary(BinaryOperation.SHIFT_RIGHT, node, reshaped(node, x, *rows, nbytes, 1), shifts)
    fields = binary(BinaryOperation.AND, node, shifted, number(2**bits - 1, x))
    return box(node, reshaped(node, fields, *rows, nbytes * 8 // bits), {len(rows): (0, count)})


@imports("MatMulNBits")
def mat_mul_n_bits(
    node: Node,
    x: Tensor,
    codes: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    g_idx: Tensor | None,
    bias: Tensor | None,
    *,
    K: int,
    N: int,
    block_size: int,
    accuracy_level: int = 0,
    bits: int = 4,
    weight_prepacked: int = 0,
) -> Tensor:
    refuse_if_set(weight_prepacked=weight_prepacked)
    if g_idx:
        raise UnsupportedError("g_idx is given; only blocks in their plain order are supported")
    _check_coding(bits, block_size)
    if min(K, N) < 0:
        raise InvalidArgumentError(f"K is {K} and N is {N}; expected sizes")
    shape, block_bytes = (N, -(-K // block_size)), block_size * bits // 8
    if codes.info.rank == 2:
        codes = reshaped(node, _shaped(node, "B", codes, (N, shape[1] * block_bytes)), *shape, block_bytes)
    are_whole = zero_points is None or zero_points.info.data_type is DataType.UINT8
    if zero_points and are_whole:
        zero_points = _unpacked(node, "zero_points", zero_points, bits, shape)
    params = MatMulNBitsDescriptor(
        bits=bits,
        block_size=block_size,
        depth=K,
        use_zero_points=bool(zero_points),
        quantize_input=accuracy_level == _QUANTIZES_INPUT and are_whole,
    )
    codes, scales = _shaped(node, "B", codes, (*shape, block_bytes)), _shaped(node, "scales", scales, shape)
    return node.add(params, x, codes, scales, zero_points and _shaped(node, "zero_points", zero_points, shape), bias)


def _rows_of_bytes(
    node: Node, data: Tensor, indices: Tensor, scales: Tensor, zero_points: Tensor | None, bits: int, block_size: int
) -> Tensor:
    """From a matrix that stays packed."""
    (rows, nbytes), block_bytes = data.info.shape, block_size * bits // 8
    if missing := -nbytes % block_bytes:
        data = node.add(PadDescriptor(padding=((0, 0), (0, missing))), data)
    product = MatMulNBitsDescriptor(
        bits=bits, block_size=block_size, depth=nbytes * 8 // bits, use_zero_points=bool(zero_points)
    )
    codes = reshaped(node, data, rows, (nbytes + missing) // block_bytes, block_bytes)
    params = GatherWeightsDescriptor(product=product, data_type=scales.info.data_type)
    return node.add(params, indices, codes, scales, zero_points)


@imports("GatherBlockQuantized")
def gather_block_quantized(
    node: Node,
    data: Tensor,
    indices: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    *,
    bits: int = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Tensor:
    _check_coding(bits, block_size)
    check_type("the data", data.info, [DataType.UINT8, DataType.INT4, DataType.UINT4])
    check_type("the tensor of scales", scales.info, NARROW_FLOATS)
    check_type("the index tensor", indices.info, INDEX_TYPES)
    check_rank("the tensor of scales", scales.info, rank := data.info.rank, rank)
    [axis], [along] = (normalized_axes([each], rank) for each in (gather_axis, quantize_axis))
    if not is_known(count := data.info.shape[axis]) or not 0 < count < 2**31:
        raise UnsupportedError(f"the data has shape {data.info.shape}; axis {axis} must have a fixed size above 0")
    inside = clamped(node, indices, number(-count, indices), number(count - 1, indices))
    if is_packed := data.info.data_type is DataType.UINT8:
        if (axis, along) != (0, rank - 1) or rank < 2:
            raise UnsupportedError("data in uint8 is gathered along its first axis, and has its blocks along the last")
        width = fixed_width("the data", data) * 8 // bits
        zero_points = zero_points and _unpacked(node, "zero_points", zero_points, bits, scales.info.shape)
    if is_packed and rank == 2:
        y = _rows_of_bytes(node, data, inside, scales, zero_points, bits, block_size)
    else:
        if is_packed:
            data = _unpacked(node, "the data", data, bits, (*data.info.shape[:-1], width))
            zero_points = zero_points or number(2 ** (bits - 1), data)
        table = dequantize_linear(node, data, scales, zero_points, axis=along, block_size=block_size)
        y = node.add(GatherDescriptor(axis=axis), table, inside)
    # As in ONNX Runtime, an index that is out of range gives zeros.
    is_inside = compare(ComparisonOperation.EQUAL, node, inside, indices)
    spread = reshaped(node, is_inside, *indices.info.shape, *[1] * (rank - 1 - axis))
    return node.add(WhereDescriptor(), spread, y, number(0, y))
