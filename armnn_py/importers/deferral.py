"""Adds the layer for a node whose layers cannot be chosen at load, with variables for its unknown sizes."""

import functools
from collections.abc import Callable, Sequence

from armnn_py.errors import UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.control import Deferred
from armnn_py.graph.definition import HIGHEST_OPEN_RANK
from armnn_py.graph.graph import Graph, Shaped, Tensor
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import Shape, equal, parts_of, unknown


def add_deferred(
    network: Network,
    name: str,
    expand: Callable[[Sequence[Tensor]], Graph],
    inputs: Sequence[Tensor],
    expected: Sequence[TensorInfo],
    is_rank_open: bool,
) -> list[Tensor]:
    if is_rank_open:
        return _of_any_rank(network, name, expand, inputs, expected)
    symbols = (item for x in inputs if x.symbols is not None for item in x.symbols.flat)
    given = set(parts_of([*symbols, *(size for x in inputs for size in x.info.shape)]))
    # Where each variable stands: the output and the axis.
    places = {
        (number, axis): unknown()
        for number, info in enumerate(expected)
        for axis, size in enumerate(info.shape)
        if any(not part.operands and part not in given for part in parts_of([size]))
    }
    outputs = tuple(
        info.with_shape(places.get((number, axis), size) for axis, size in enumerate(info.shape))
        for number, info in enumerate(expected)
    )
    measure = functools.partial(_measure, [info.rank for info in outputs], list(places))
    params = Deferred(outputs=outputs, variables=tuple(places.values()), expand=expand, measure=measure)
    return network.add_layer_with_outputs(params, *inputs, name=name)


def _measure(ranks: Sequence[int], places: Sequence[tuple[int, int]], shapes: Sequence[Shape]) -> list[int]:
    for rank, shape in zip(ranks, shapes):
        if len(shape) != rank:
            raise UnsupportedError(f"an output has shape {shape}, but the model was loaded for rank {rank}")
    return [shapes[number][axis] for number, axis in places]


def _of_any_rank(
    network: Network,
    name: str,
    expand: Callable[[Sequence[Tensor]], Graph],
    inputs: Sequence[Tensor],
    expected: Sequence[TensorInfo],
) -> list[Tensor]:
    """Each output has a variable for its rank, then those for its sizes, with ones in front."""
    variables = [tuple(unknown() for _ in range(1 + HIGHEST_OPEN_RANK)) for _ in expected]
    outputs = tuple(info.with_shape(sizes[1:]) for info, sizes in zip(expected, variables))
    params = Deferred(outputs=outputs, variables=sum(variables, ()), expand=expand, measure=_measure_with_ranks)
    results = []
    for y, (rank, *sizes) in zip(network.add_layer_with_outputs(params, *inputs, name=name), variables):
        shapes = [Shaped(equal(rank, count), tuple(sizes[len(sizes) - count :])) for count in range(len(sizes) + 1)]
        results.append(network.with_shapes(y, shapes, name))
    return results


def _measure_with_ranks(shapes: Sequence[Shape]) -> list[int]:
    if (shape := max(shapes, key=len)) and len(shape) > HIGHEST_OPEN_RANK:
        raise UnsupportedError(f"an output has shape {shape}; a rank that varies may be at most {HIGHEST_OPEN_RANK}")
    return [size for shape in shapes for size in (len(shape), *[1] * (HIGHEST_OPEN_RANK - len(shape)), *shape)]
