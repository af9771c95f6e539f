from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary
from armnn_py.importers.onnx.contrib.operands import fixed_width, refuse_if_set, rows_of
from armnn_py.importers.onnx.contrib.registry import imports
from armnn_py.importers.onnx.node import Node
from armnn_py.importers.ranges import positions
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.tensor import DataType
from armnn_py.workloads.core.checks import check_rank, check_shape, check_type
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.rotary_embedding import RotaryEmbeddingDescriptor


def _positions(node: Node, given: Tensor, batch: int, tokens: int) -> Tensor:
    """Of rank 2. A single number is where every sample starts."""
    check_type("position_ids", given.info, [DataType.INT64])
    if given.info.rank > 1:
        check_shape("position_ids", given.info, (batch, tokens))
        return given
    return binary(BinaryOperation.ADD, node, reshaped(node, given, 1, 1), positions(node, tokens))


def rotated(
    node: Node, heads: Tensor, cos: Tensor, sin: Tensor, ids: Tensor, head_axis: int, interleaved: bool
) -> Tensor:
    """`ids` picks a row of the tables for each token."""
    check_rank("cos_cache", cos.info, 2, 2)
    check_shape("sin_cache", sin.info, cos.info.shape)
    params = RotaryEmbeddingDescriptor(pairs=fixed_width("cos_cache", cos), interleaved=interleaved)
    tables = (unsqueezed(node, rows_of(node, "a table", table, ids), axes=[head_axis]) for table in (cos, sin))
    return node.add(params, heads, *tables)


# ONNX Runtime reads `scale` and does not use it.
@imports("RotaryEmbedding")
def rotary_embedding(
    node: Node,
    x: Tensor,
    position_ids: Tensor,
    cos: Tensor,
    sin: Tensor,
    *,
    interleaved: bool = False,
    is_packed_batching: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1,
) -> Tensor:
    refuse_if_set(is_packed_batching=is_packed_batching)
    check_rank("the input", x.info, 3, 4)
    check_rank("cos_cache", cos.info, 2, 2)
    width, turned, is_split = fixed_width("the input", x), 2 * fixed_width("cos_cache", cos), x.info.rank == 4
    if num_heads < 0 or (rotary_embedding_dim and not num_heads and not is_split):
        raise InvalidArgumentError(f"num_heads is {num_heads}; expected at least 1")
    size = width if is_split else width // num_heads if num_heads else turned
    if not 0 < turned <= size or turned != (rotary_embedding_dim or size) or width % size:
        raise InvalidArgumentError(
            f"the tables turn {turned} values of a head, which does not suit an input of {x.info.shape},"
            f" num_heads {num_heads} and rotary_embedding_dim {rotary_embedding_dim}"
        )
    heads = x if is_split else reshaped(node, x, (0,), (1,), num_heads or width // size, size)
    head_axis, token_axis = (1, 2) if is_split else (2, 1)
    ids = _positions(node, position_ids, x.info.shape[0], x.info.shape[token_axis])
    y = rotated(node, heads, cos, sin, ids, head_axis, interleaved)
    return y if is_split else reshaped(node, y, (0,), (1,), width)
