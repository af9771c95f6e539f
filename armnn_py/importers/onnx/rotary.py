from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import ByDefinition, Node, imports
from armnn_py.importers.shapes import reshaped, unsqueezed
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import check_rank
from armnn_py.workloads.elementwise.rotary_embedding import RotaryEmbeddingDescriptor
from armnn_py.workloads.movement.gather import GatherDescriptor


@imports("RotaryEmbedding", since=23)
def rotary_embedding(
    node: Node,
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    position_ids: Tensor | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Tensor:
    check_rank("the input", x.info, 3, 4)
    width, is_split = x.info.shape[-1], x.info.rank == 4
    if not is_known(width):
        raise ByDefinition
    if not is_split and (num_heads < 1 or width % num_heads):
        raise InvalidArgumentError(f"num_heads is {num_heads}; it must divide the {width} features of the input")
    heads = x if is_split else reshaped(node, x, (0,), (1,), num_heads, width // num_heads)
    tables = [node.add(GatherDescriptor(), table, position_ids) if position_ids else table for table in (cos, sin)]
    for table in tables:
        check_rank("a table, at the positions of the tokens,", table.info, 3, 3)
    pairs = (rotary_embedding_dim or heads.info.shape[3]) // 2
    params = RotaryEmbeddingDescriptor(pairs=pairs, interleaved=bool(interleaved))
    y = node.add(params, heads, *(unsqueezed(node, table, axes=[1 if is_split else 2]) for table in tables))
    return y if is_split else reshaped(node, y, (0,), (1,), width)
