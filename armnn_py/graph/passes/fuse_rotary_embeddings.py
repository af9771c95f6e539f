"""Makes one layer of `x * cos + concat(-second half of x, first half of x) * sin`, as Hugging Face's models have it."""

from armnn_py.graph.graph import Layer
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Unmet, Value, clue, fusion, layer, unary
from armnn_py.tensor import DataType
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import is_known, maybe, shapes_equal
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.rotary_embedding import RotaryEmbeddingDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.movement.slice import SliceDescriptor, slices_of

_x = Value().giving(
    "turn heads of floats that have a fixed size",
    lambda x: (
        x.info.data_type in (DataType.FLOAT32, DataType.FLOAT16) and x.info.rank > 0 and is_known(x.info.shape[-1])
    ),
)


def _half(number: int) -> Pattern[SliceDescriptor]:
    part = layer(SliceDescriptor, _x)

    def is_it(match: Match) -> bool:
        *others, last = slices_of(match.params(part), match[_x].info.rank)
        size = match[_x].info.shape[-1]
        is_plain = is_known(*(bound for bound in (last.start, last.stop) if bound is not None))
        is_alone = all(cut == slice(None, None, 1) for cut in others) and size > 0 and size % 2 == 0
        return is_plain and is_alone and last.indices(size) == (number * size // 2, (number + 1) * size // 2, 1)

    return part.where("take half of each head", is_it)


_joined = layer(ConcatDescriptor, unary(ActivationFunction.NEG, _half(1)), _half(0))
_swapped = clue(_joined).where(
    "join two halves along the last axis",
    lambda match: len(match.layer(_joined).inputs) == 2 and match[_joined].info.shape == match[_x].info.shape,
)
_cos, _sin = Value(), Value()


@fusion("rotary", _x * _cos + _swapped * _sin)
def fuse_rotary_embeddings(match: Match) -> Rewritten:
    x, cos, sin = (match[part].info for part in (_x, _cos, _sin))
    result = match.last.outputs[0].info
    if cos.shape != sin.shape or (cos.rank, cos.shape[-1:]) != (x.rank, x.shape[-1:]):
        return Unmet(match.last, "have tables of one shape, with an entry for each element of a head")
    if any(own == 1 != size for own, size in zip(x.shape, result.shape)) or not maybe(
        shapes_equal(x.shape, result.shape)
    ):
        return Unmet(match.last, "not repeat its input")
    require(shapes_equal(x.shape, result.shape), lambda: f"the heads have shape {x.shape}, and the angles {cos.shape}")
    params = RotaryEmbeddingDescriptor(pairs=x.shape[-1] // 2, full_tables=True)
    return [Layer(match.last.name, params, [match[part] for part in (_x, _cos, _sin)], match.last.outputs)]
