"""What an importer function of any format is given, to add its layers with.

Where the layers depend on an input's value, just ask for it, as if it were a constant:

    axes = node.integers("axes", axes_tensor)    # or node.constant("scales", tensor), for the array

If the model computes it, the function is abandoned there, and is called again when a plan has the value: folded from
shapes, or after running the model so far. `node.shape` does the same for real sizes. Until then the outputs are taken
to have the first input's type and rank, and unknown sizes. Where that is wrong, or more is known, say so first:

    node.expect_rank(x, x.info.rank - node.length("axes", axes_tensor))    # or node.expect(an info for each output)

Refuse unsupported attributes before asking for a value, so that the refusal comes at load.
"""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.deferred import DeferredDescriptor, NotKnownYet
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_known, unknown
from armnn_py.workloads.core import Descriptor


class RankNotKnown(Exception):
    """A node's outputs have a rank that depends on this tensor, so the nodes after it cannot be read yet."""

    def __init__(self, role: str, tensor: Tensor) -> None:
        super().__init__(role)
        self.role, self.tensor = role, tensor


# Takes a `Node` and the node's inputs, and adds its layers.
Function = Callable[..., Tensor | Sequence[Tensor]]


def keywords_of(function: Function) -> frozenset[str]:
    """The attributes or options that it reads."""
    return frozenset(p.name for p in inspect.signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY)


@dataclass
class Node:
    network: Network
    name: str
    opset: int  # in TFLite, the operator's version
    output_count: int
    # What the function has said of its outputs, with `expect`.
    expected: Sequence[TensorInfo] | None = ()
    keeps_axes: bool = True

    def add(self, params: Descriptor, *inputs: Tensor | Array | None, like: TensorInfo | None = None) -> Tensor:
        """Adds a layer under the node's name. Inputs that are None are left out. `like` is as in `add_layer`."""
        return self.network.add_layer(params, *(x for x in inputs if x is not None), name=self.name, like=like)

    def add_with_outputs(self, params: Descriptor, *inputs: Tensor | Array | None) -> list[Tensor]:
        return self.network.add_layer_with_outputs(params, *(x for x in inputs if x is not None), name=self.name)

    def constant(self, role: str, tensor: Tensor) -> Array:
        """The value of one of the function's inputs, now or when it is called again."""
        if tensor.value is None and tensor.info.size == 0 and is_known(*tensor.info.shape):
            return np.empty(tensor.info.shape, tensor.info.data_type.dtype)
        if tensor.value is None:
            raise NotKnownYet(role, tensor)
        return tensor.value

    def integers(self, role: str, tensor: Tensor) -> list[int]:
        """`constant`, as a flat list."""
        if tensor.info.data_type.is_float:
            raise InvalidArgumentError(f"{role} has data type {tensor.info.data_type}; expected integers")
        return list(map(int, self.constant(role, tensor).flat))

    def integer(self, role: str, tensor: Tensor) -> int:
        """`constant`, of an input that holds one number."""
        values = self.integers(role, tensor)
        if len(values) != 1:
            raise InvalidArgumentError(f"{role} has {len(values)} elements; expected one integer")
        return values[0]

    def size(self, role: str, tensor: Tensor, axis: int) -> int:
        """`shape` for one axis. The others may stay open."""
        size = tensor.info.shape[axis]
        return size if is_known(size) else self.shape(role, tensor)[axis]

    def shape(self, role: str, tensor: Tensor) -> Shape:
        """The real sizes of one of the function's inputs, now or when it is called again."""
        if not is_known(*tensor.info.shape):
            raise NotKnownYet(role, tensor)
        return tensor.info.shape

    def length(self, role: str, tensor: Tensor) -> int:
        """The number of elements in a list of axes or sizes, on which the outputs' rank depends."""
        if not is_known(*tensor.info.shape):
            self.expect_any_rank()
        return math.prod(self.shape(role, tensor))

    def expect_rank(self, like: Tensor, rank: int) -> None:
        """`expect` for one output of this rank, of the type of `like`."""
        self.expect(like.info.with_shape(unknown() for _ in range(rank)), keeps_axes=rank == like.info.rank)

    def expect_any_rank(self) -> None:
        """Not even the outputs' rank can be told yet."""
        self.expected = None

    def expect(self, *outputs: TensorInfo, keeps_axes: bool = True) -> None:
        """What the outputs will be. `keeps_axes` is false if their axes are not those of the first input."""
        self.expected, self.keeps_axes = outputs, keeps_axes

    def call(self, function: Function, *inputs: Tensor | None) -> list[Tensor]:
        """`function(node, *inputs)`, now or deferred. Call it yourself to plan on a tensor that you have computed."""
        node = self.within(self.network)
        try:
            return listed(function(node, *inputs))
        except NotKnownYet as need:
            _check_is_input(need, inputs)
            if node.expected is None:
                raise RankNotKnown(need.role, need.tensor) from None
        first = next(filter(None, inputs)).info
        outputs = node.expected or [first.with_shape(unknown() for _ in first.shape) for _ in range(self.output_count)]
        return self.defer(function, inputs, outputs, node.keeps_axes)

    def defer(
        self,
        function: Function,
        inputs: Sequence[Tensor | None],
        outputs: Sequence[TensorInfo],
        keeps_axes: bool = False,
    ) -> list[Tensor]:
        """Adds a layer for which each plan calls `function(node, *inputs)`."""
        present = [tensor is not None for tensor in inputs]
        expand = functools.partial(_expand, function, self.within(Network()), present)
        params = DeferredDescriptor(expand=expand, outputs=tuple(outputs), keeps_axes=keeps_axes)
        return self.add_with_outputs(params, *inputs)

    def defer_by_rank(
        self,
        probe: Callable[..., Sequence[Tensor]],
        function: Callable[..., Sequence[Tensor]],
        inputs: Sequence[Tensor],
        outputs: Sequence[TensorInfo],
    ) -> list[Tensor]:
        """`defer` for many layers, which wait only for the ranks of the results of `probe(node, *inputs)`.

        A plan shows its sizes to the probe alone. `function(infos, node, *inputs)` gets the results' infos with every
        size open, and the inputs as they are now. So no fusion can depend on the size of the batch.
        """
        node, present = self.within(Network()), [True] * len(inputs)

        @functools.cache
        def graph_for(*found: tuple[int, DataType]) -> Graph:
            infos = [TensorInfo([unknown() for _ in range(rank)], data_type) for rank, data_type in found]
            return _expand(functools.partial(function, infos), node, present, inputs)

        def expand(tensors: Sequence[Tensor]) -> Graph:
            results = _expand(probe, node, present, tensors).outputs.values()
            return graph_for(*((y.info.rank, y.info.data_type) for y in results))

        return self.add_with_outputs(DeferredDescriptor(expand=expand, outputs=tuple(outputs)), *inputs)

    def within(self, network: Network) -> "Node":
        """The same node, for another call, which adds its layers to this network."""
        return dataclasses.replace(self, network=network, expected=(), keeps_axes=True)


def _check_is_input(need: NotKnownYet | RankNotKnown, inputs: Sequence[Tensor | None]) -> None:
    if need.tensor not in inputs:
        raise UnsupportedError(f"{need.role} is computed by the model; only a constant is supported here") from None


def listed(result: Tensor | Sequence[Tensor]) -> list[Tensor]:
    return [result] if isinstance(result, Tensor) else list(result)


def _expand(
    function: Function,
    node: Node,
    present: Sequence[bool],
    tensors: Sequence[Tensor],
) -> Graph:
    network = Network()
    own = [network.add_input_like(tensor) for tensor in tensors]
    remaining = iter(own)
    try:
        result = function(node.within(network), *(next(remaining) if p else None for p in present))
    except (NotKnownYet, RankNotKnown) as need:
        # What a branch or a function computes within itself may become known with the sizes that it is given.
        sizes = (x for x in own if x.value is None and x.info.rank <= 1 and not x.info.data_type.is_float)
        needed = need.tensor if need.tensor in own else next(sizes, need.tensor)
        _check_is_input(NotKnownYet(need.role, needed), own)
        raise NotKnownYet(need.role, tensors[own.index(needed)]) from None
    return network.graph_of(listed(result))
