"""Works out the one layer that stands for several graphs, of which a run takes one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.control import Branch, Case, Control
from armnn_py.graph.graph import Graph, Layer, Shaped, Tensor, shapes_of
from armnn_py.tensor.dimensions import all_of, any_of, bounds, choose_among, parts_of, variable


class Way(NamedTuple):
    """The graph reads the tensors around it directly, and has no inputs."""

    condition: int
    graph: Graph


def branch_layer(name: str, ways: Sequence[Way]) -> Layer:
    exports = _Exports(ways)
    outputs = [_merged(results, ways, exports) for results in zip(*(way.graph.outputs.values() for way in ways))]
    made = {y for way in ways for layer in way.graph.layers for y in layer.outputs}
    read = dict.fromkeys(x for way in ways for x in way.graph.reader_counts() if not x.is_constant and x not in made)
    inputs = {str(number): x for number, x in enumerate(read)}
    variables = tuple(size for values in exports.values for size in values)
    cases = (
        Case(way.condition, way.graph.with_inputs(inputs), {size: values.get(size, 0) for size in variables})
        for way, values in zip(ways, exports.values)
    )
    params = Branch(outputs=tuple(y.info for y in outputs), variables=variables, cases=tuple(cases))
    return Layer(name, params, list(read), outputs)


class _Exports:
    """A size that a step of one way writes is unset if another is taken, so outside it has a variable of its own."""

    def __init__(self, ways: Sequence[Way]) -> None:
        self._inside = [
            {size for layer in way.graph.layers if isinstance(layer.params, Control) for size in layer.params.variables}
            for way in ways
        ]
        self._variables: list[dict[int, int]] = [{} for _ in ways]

    def outside(self, way: int, size: int) -> int:
        if self._inside[way].isdisjoint(parts_of([size])):
            return size
        low, high = bounds(size)
        return self._variables[way].setdefault(size, variable("", min(low, 0), max(high, 0), is_late=True))

    @property
    def values(self) -> list[dict[int, int]]:
        return [{outside: inside for inside, outside in way.items()} for way in self._variables]


def _merged(results: Sequence[Tensor], ways: Sequence[Way], exports: _Exports) -> Tensor:
    first = results[0].info
    by_rank = defaultdict(list)
    for number, (way, y) in enumerate(zip(ways, results)):
        if (y.info.data_type, y.info.quantization) != (first.data_type, first.quantization):
            raise InvalidArgumentError(f"an output is {first} in one branch and {y.info} in another")
        for condition, shape in shapes_of(y):
            outside = [exports.outside(number, size) for size in (condition, *shape)]
            by_rank[len(shape)].append(Shaped(all_of(way.condition, outside[0]), tuple(outside[1:])))
    shapes = [one_of(by_rank[rank]) for rank in sorted(by_rank)]
    if len(shapes) == 1:
        return Tensor(first.with_shape(shapes[0].shape))
    counts = [exports.outside(number, y.info.size) for number, y in enumerate(results)]
    return Tensor(first.with_shape([choose_among([way.condition for way in ways], counts)]), shapes=shapes)


def one_of(alike: Sequence[Shaped]) -> Shaped:
    """Shapes of one rank, as one."""
    conditions, shapes = zip(*alike)
    return Shaped(any_of(*conditions), tuple(choose_among(conditions, sizes) for sizes in zip(*shapes)))
