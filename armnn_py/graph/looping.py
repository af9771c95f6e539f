"""Works out the layer for a loop: which sizes of its carried tensors vary, and which tensors only grow at their end."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.control import Repeat
from armnn_py.graph.graph import Graph, Layer, Shaped, Tensor, shapes_of
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import variable
from armnn_py.workloads.movement.concat import ConcatDescriptor


class Carried(NamedTuple):
    """What holds of a tensor in every round."""

    info: TensorInfo  # for the type
    # For each rank, the sizes. None is one that changes.
    shapes: Mapping[int, tuple[int | None, ...]]

    @classmethod
    def of(cls, tensor: Tensor) -> "Carried":
        return cls(tensor.info, {len(shape): shape for _, shape in shapes_of(tensor)})

    def with_room_for(self, tensor: Tensor) -> "Carried":
        if (tensor.info.data_type, tensor.info.quantization) != (self.info.data_type, self.info.quantization):
            raise InvalidArgumentError(f"a carried value is {self.info} before a round, and {tensor.info} after it")
        shapes = dict(self.shapes)
        for _, shape in shapes_of(tensor):
            former = shapes.get(len(shape), [None] * len(shape))
            shapes[len(shape)] = tuple(own if own == size else None for own, size in zip(former, shape))
        return self._replace(shapes=shapes)

    def stand_in(self) -> Tensor:
        """With a new variable for all that changes."""
        shapes = [tuple(_changing() if n is None else n for n in self.shapes[rank]) for rank in sorted(self.shapes)]
        if len(shapes) == 1:
            return Tensor(self.info.with_shape(shapes[0]))
        flags = (variable(high=1, is_late=True) for _ in shapes)
        return Tensor(self.info.with_shape([_changing()]), shapes=list(map(Shaped, flags, shapes)))

    def values(self, stand_in: Tensor, tensor: Tensor) -> dict[int, int]:
        """By the stand-in's variables, what they are for this tensor."""
        given = {len(shape): Shaped(holds, shape) for holds, shape in shapes_of(tensor)}
        values = {stand_in.info.size: tensor.info.size} if stand_in.shapes else {}
        for flag, own in shapes_of(stand_in):
            holds, shape = given.get(len(own), Shaped(0, (0,) * len(own)))
            values |= {flag: holds} if stand_in.shapes else {}
            values |= {size: value for size, value, fixed in zip(own, shape, self.shapes[len(own)]) if fixed is None}
        return values


def _changing() -> int:
    return variable(is_late=True)


def repeat_layer(
    name: str,
    initial: Sequence[Tensor],
    body: Graph,
    goes_on: int,
    first: Mapping[int, int],
    following: Mapping[int, int],
) -> Layer:
    """The body's inputs are the stand-ins. It reads the tensors around it directly."""
    producers, stand_ins = body.producers(), list(body.inputs.values())
    outputs, appends = dict(body.outputs), []
    for stand_in, (key, result) in zip(stand_ins, body.outputs.items()):
        piece = _appended(producers.get(result), stand_in)
        outputs[key] = piece or result
        appends.append(piece is not None)
    own = {*producers, *stand_ins}
    read = [x for x in body.reader_counts() if not x.is_constant and x not in own]
    graph = Graph({str(n): x for n, x in enumerate([*stand_ins, *read])}, outputs, body.layers, body.conditions)
    results = [Tensor(x.info, shapes=x.shapes) for x in stand_ins]
    params = Repeat(
        outputs=tuple(y.info for y in results),
        variables=tuple(first),
        body=graph,
        goes_on=goes_on,
        first=first,
        following=following,
        appends=tuple(appends),
    )
    return Layer(name, params, [*initial, *read], results)


def _appended(layer: Layer | None, stand_in: Tensor) -> Tensor | None:
    """What this layer puts behind the stand-in's last element, if that is all that it does."""
    if not layer or not isinstance(layer.params, ConcatDescriptor) or stand_in.info.quantization:
        return None
    is_at_end = set(stand_in.info.shape[: layer.params.axis % stand_in.info.rank]) <= {1}
    return layer.inputs[1] if is_at_end and len(layer.inputs) == 2 and layer.inputs[0] is stand_in else None
