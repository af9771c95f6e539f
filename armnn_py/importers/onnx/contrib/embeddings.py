"""The start of a BERT: the layer norm of the sum of each token's word, position and segment rows."""

from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, compare, converted, number
from armnn_py.importers.onnx.contrib.norms import normalized
from armnn_py.importers.onnx.contrib.operands import check_serves_batch, rows_of, widened, zeros
from armnn_py.importers.onnx.contrib.qlinear import real_values
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.slices import box
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.comparison import ComparisonOperation
from armnn_py.workloads.reductions.reduce import ReduceDescriptor, ReduceOperation


class _Table(NamedTuple):
    values: Tensor
    # Of bytes, which are looked up before they become floats.
    scale: Tensor | None = None
    zero_point: Tensor | None = None

    def rows(self, node: Node, role: str, ids: Tensor) -> Tensor:
        return self._real(node, rows_of(node, role, self.values, ids))

    def first_rows(self, node: Node, role: str, count: int) -> Tensor:
        check_rank(role, self.values.info, 2, 2)
        rows = self.values.info.shape[0]
        require(count <= rows, lambda: f"there are {count} tokens, and {role} has {rows} rows")
        return self._real(node, box(node, self.values, {0: (0, count)}))

    def _real(self, node: Node, x: Tensor) -> Tensor:
        return real_values(node, x, self.scale, self.zero_point) if self.scale else widened(node, "a table", x)


def _sum(
    node: Node,
    word_ids: Tensor,
    position_ids: Tensor | None,
    segment_ids: Tensor | None,
    words: _Table,
    positions: _Table,
    segments: _Table | None,
) -> Tensor:
    check_rank("input_ids", word_ids.info, 2, 2)
    terms = [words.rows(node, "the word table", word_ids)]
    if position_ids:
        check_rank("position_ids", position_ids.info, 2, 2)
        check_serves_batch("position_ids", position_ids, word_ids.info.shape)
        terms.append(positions.rows(node, "the position table", position_ids))
    else:
        terms.append(positions.first_rows(node, "the position table", word_ids.info.shape[1]))
    if segment_ids and segments:
        check_shape("segment_ids", segment_ids.info, word_ids.info.shape)
        terms.append(segments.rows(node, "the segment table", segment_ids))
    elif segment_ids or segments:
        raise InvalidArgumentError("there is only one of segment_ids and their table; expected both or neither")
    for table in filter(None, (positions, segments)):
        check_shape("a table", table.values.info, (table.values.info.shape[0], words.values.info.shape[1]))
    return binary(BinaryOperation.ADD, node, *terms)


def _lengths(node: Node, ids: Tensor, mask: Tensor | None) -> Tensor:
    """The count of ones in each row, which Attention reads as the end of its keys."""
    if mask is None:
        return zeros(node, ids.info.shape[:1], DataType.INT32)
    check_shape("the mask", mask.info, ids.info.shape)
    ones = converted(node, compare(ComparisonOperation.EQUAL, node, mask, number(1, mask)), DataType.INT32)
    return node.add(ReduceDescriptor(operation=ReduceOperation.SUM, axes=1), ones)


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
    tables = _Table(words), _Table(positions), _Table(segments) if segments else None
    total, own = _sum(node, ids, position_ids, segment_ids, *tables), words.info.data_type
    y = normalized(node, total, gamma, beta, epsilon)
    return [converted(node, y, own), _lengths(node, ids, mask), converted(node, total, own)]


@imports("QEmbedLayerNormalization")
def q_embed_layer_normalization(
    node: Node,
    ids: Tensor,
    segment_ids: Tensor | None,
    words: Tensor,
    positions: Tensor,
    segments: Tensor | None,
    gamma: Tensor,
    beta: Tensor,
    mask: Tensor | None,
    word_scale: Tensor,
    position_scale: Tensor,
    segment_scale: Tensor | None,
    gamma_scale: Tensor,
    beta_scale: Tensor,
    word_zero_point: Tensor,
    position_zero_point: Tensor,
    segment_zero_point: Tensor | None,
    gamma_zero_point: Tensor,
    beta_zero_point: Tensor,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> list[Tensor]:
    tables = (
        _Table(words, word_scale, word_zero_point),
        _Table(positions, position_scale, position_zero_point),
        _Table(segments, segment_scale, segment_zero_point) if segments else None,
    )
    gamma = real_values(node, gamma, gamma_scale, gamma_zero_point)
    beta = real_values(node, beta, beta_scale, beta_zero_point)
    y = normalized(node, _sum(node, ids, None, segment_ids, *tables), gamma, beta, epsilon)
    return [y, _lengths(node, ids, mask)]
