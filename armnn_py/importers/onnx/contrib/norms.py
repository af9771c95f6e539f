"""Layer norms of a sum: of a residual, or of embeddings."""

import dataclasses

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number, unary
from armnn_py.importers.onnx.contrib.operands import biased, rows_of, widened
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.layer_normalization import layer_normalization
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.shapes import repeated
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, any_of, equal, shapes_equal
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation


def _normalized(node: Node, x: Tensor, gamma: Tensor, beta: Tensor | None, epsilon: float, rms: bool = False) -> Tensor:
    params = LayerNormalizationDescriptor(eps=epsilon, axis=-1, use_scale=True, use_shift=bool(beta), rms=rms)
    return node.add(params, x, widened(node, "gamma", gamma), beta and widened(node, "beta", beta))


def _check_serves_batch(role: str, own: Tensor, shape: tuple[int, ...]) -> None:
    """It has this shape, or that of one sample."""
    given = (1,) * (len(shape) - own.info.rank) + own.info.shape
    require(
        all_of(shapes_equal(given[1:], shape[1:]), any_of(equal(given[0], 1), equal(given[0], shape[0]))),
        lambda: f"{role} has shape {own.info.shape}; expected {shape}, or that for a batch of 1",
    )


def _sum(node: Node, x: Tensor, skip: Tensor, bias: Tensor | None) -> Tensor:
    check_rank("the input", x.info, 2, 3)
    check_rank("skip", skip.info, 2, x.info.rank)
    _check_serves_batch("skip", skip, x.info.shape)
    # In this order, the bias and then the residual move into the product that makes x.
    shifted = biased(node, widened(node, "the input", x), bias and widened(node, "the bias", bias))
    return binary(BinaryOperation.ADD, node, shifted, widened(node, "skip", skip))


@imports("SkipLayerNormalization")
def skip_layer_normalization(
    node: Node,
    x: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None,
    bias: Tensor | None,
    *,
    epsilon: float = 1e-12,
) -> list[Tensor]:
    total, own = _sum(node, x, skip, bias), x.info.data_type
    y = converted(node, _normalized(node, total, gamma, beta, epsilon), own)
    if node.output_count == 1:
        return [y]
    # Models read the sum and hardly ever the statistics, so these have a layer of their own, which is then dropped.
    with_statistics = dataclasses.replace(node, output_count=3)
    _, mean, inverse = layer_normalization(with_statistics, total, widened(node, "gamma", gamma), epsilon=epsilon)
    return [y, mean, inverse, converted(node, total, own)]


@imports("SkipSimplifiedLayerNormalization")
def skip_simplified_layer_normalization(
    node: Node, x: Tensor, skip: Tensor, gamma: Tensor, bias: Tensor | None, *, epsilon: float = 1e-12
) -> list[Tensor]:
    total, own = _sum(node, x, skip, bias), x.info.data_type
    y = converted(node, _normalized(node, total, gamma, None, epsilon, rms=True), own)
    if node.output_count == 1:
        return [y]
    squares = binary(BinaryOperation.MUL, node, total, total)
    power = node.add(ReduceDescriptor(operation=ReduceOperation.MEAN, axes=-1, keep_dims=True), squares)
    inverse = unary(ActivationFunction.RSQRT, node, binary(BinaryOperation.ADD, node, power, number(epsilon, power)))
    mean = _zeros(node, power.info.shape, DataType.FLOAT32)
    return [y, mean, inverse, converted(node, total, own)]


def _zeros(node: Node, shape: tuple[int, ...], data_type: DataType) -> Tensor:
    return repeated(node, Tensor.constant(np.zeros([1] * len(shape), data_type.dtype)), shape)


def _first_rows(node: Node, table: Tensor, count: int) -> Tensor:
    check_rank("the position table", table.info, 2, 2)
    rows = table.info.shape[0]
    require(count <= rows, lambda: f"there are {count} tokens, and the position table has {rows} rows")
    return box(node, table, {0: (0, count)})


# `mask_index_type` only says whether the second output is meant to be read.
@imports("EmbedLayerNormalization")
def embed_layer_normalization(
    node: Node,
    ids: Tensor,
    segment_ids: Tensor | None,
    words: Tensor,
    positions: Tensor,
    segments: Tensor | None,
    gamma: Tensor,
    beta: Tensor,
    mask: Tensor | None,
    position_ids: Tensor | None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> list[Tensor]:
    check_rank("input_ids", ids.info, 2, 2)
    if bool(segment_ids) != bool(segments):
        raise InvalidArgumentError("there is only one of segment_ids and their table; expected both or neither")
    for role, tensor in (("segment_ids", segment_ids), ("the mask", mask)):
        if tensor:
            check_shape(role, tensor.info, ids.info.shape)
    terms = [rows_of(node, "the word table", words, ids)]
    if position_ids:
        check_rank("position_ids", position_ids.info, 2, 2)
        _check_serves_batch("position_ids", position_ids, ids.info.shape)
        terms.append(rows_of(node, "the position table", positions, position_ids))
    else:
        terms.append(_first_rows(node, positions, ids.info.shape[1]))
    if segment_ids and segments:
        terms.append(rows_of(node, "the segment table", segments, segment_ids))
    for table in filter(None, (positions, segments)):
        check_shape("a table", table.info, (table.info.shape[0], words.info.shape[1]))
    total = binary(BinaryOperation.ADD, node, *(widened(node, "a table", term) for term in terms))
    y, own = _normalized(node, total, gamma, beta, epsilon), words.info.data_type
    lengths = _count_of_ones(node, mask) if mask else _zeros(node, ids.info.shape[:1], DataType.INT32)
    return [converted(node, y, own), lengths, converted(node, total, own)]


def _count_of_ones(node: Node, mask: Tensor) -> Tensor:
    ones = converted(node, compare(ComparisonOperation.EQUAL, node, mask, number(1, mask)), DataType.INT32)
    return node.add(ReduceDescriptor(operation=ReduceOperation.SUM, axes=1), ones)
