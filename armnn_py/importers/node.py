"""What an importer function of any format is given, to add its layers with.

Sizes may be open: see tensor/dimensions.py. An input that holds sizes, bounds or counts is read as such sizes, whether
it is constant, follows from shapes, or comes from the data:

    begin = node.numbers("starts", starts)

Where the choice of layers depends on an input's value, just ask for it, as if it were a constant:

    axes = node.integers("axes", axes_tensor)    # or node.constant("scales", tensor), for the array

If the model computes it, the function is abandoned there, and a `Deferred` layer calls it again while the model runs,
with real sizes and that value. The same happens if the function needs the number of an open size. That is slow, so it
is for what exporters hardly write. Until then the outputs are taken to have the first input's type and rank, and
unknown sizes. Where that is wrong, or more is known, say so first:

    node.expect_rank(x, x.info.rank - node.length(axes_tensor))    # or node.expect(an info for each output)

Refuse unsupported attributes before asking for a value, so that the refusal comes at load.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.control import NotKnownYet, Sizes
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.graph.symbols import symbols_of
from armnn_py.importers.deferral import add_deferred
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import HIGHEST, LOWEST, Unsettled, is_known, settle, unknown
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor

# Takes a `Node` and the node's inputs, and adds its layers.
Function = Callable[..., Tensor | Sequence[Tensor]]

N = TypeVar("N", bound="Node")

_MOST_NUMBERS = 1024


@functools.cache
def signature_of(function: Function) -> inspect.Signature:
    return inspect.signature(function)


@functools.cache
def keywords_of(function: Function) -> frozenset[str]:
    """The attributes or options that it reads."""
    return frozenset(p.name for p in signature_of(function).parameters.values() if p.kind is p.KEYWORD_ONLY)


@dataclass
class Node:
    network: Network
    name: str
    opset: int  # in TFLite, the operator's version
    output_count: int
    # What sets its random numbers apart. The place is the model's seed, then a name for each node around it, and for
    # itself, that no other node there has. The iterations, which may be open, are those of the loops around it.
    place: tuple[str, ...] = ()
    iterations: tuple[int, ...] = ()
    # What the function has said of its outputs, with `expect`.
    expected: Sequence[TensorInfo] = ()
    is_rank_open: bool = False
    # In a deferred call, the inputs whose values can be had.
    at_hand: Container[Tensor] = ()

    def add(self, params: Descriptor, *inputs: Tensor | Array | None, like: TensorInfo | None = None) -> Tensor:
        """Adds a layer under the node's name. Inputs that are None are left out. `like` is as in `add_layer`."""
        return self.network.add_layer(params, *(x for x in inputs if x is not None), name=self.name, like=like)

    def add_with_outputs(self, params: Descriptor, *inputs: Tensor | Array | None) -> list[Tensor]:
        return self.network.add_layer_with_outputs(params, *(x for x in inputs if x is not None), name=self.name)

    def tensor_of(self, sizes: int | Sequence[int], data_type: DataType = DataType.INT64) -> Tensor:
        """A scalar or a vector of int32, int64 or bool, which holds these sizes."""
        shape, values = ([len(sizes)], tuple(sizes)) if isinstance(sizes, Sequence) else ([], (sizes,))
        if any(is_known(value) and not LOWEST <= value <= HIGHEST for value in values):
            raise InvalidArgumentError(f"the sizes {values} do not fit in int64")
        return self.add(Sizes(outputs=(TensorInfo(shape, data_type),), values=values))

    def numbers(self, role: str, tensor: Tensor, low: int = LOWEST, high: int = HIGHEST) -> list[int]:
        """The elements of a tensor of integers, as sizes. `low` and `high` are for a range that is certain."""
        info = tensor.info
        is_readable = is_known(*info.shape) and 0 < info.size <= _MOST_NUMBERS and tensor not in self.at_hand
        if tensor.value is not None or info.data_type.is_float or not is_readable:
            return self.integers(role, tensor)
        symbols = list(symbols_of(tensor).flat)
        if None not in symbols:
            return symbols
        if info.data_type is DataType.BOOL:
            low, high = 0, 1
        elif info.data_type not in (DataType.INT32, DataType.INT64):
            tensor = self.add(CastDescriptor(data_type=DataType.INT64), tensor)
        read = self.network.read_sizes(tensor, low, high, self.name)
        return [variable if symbol is None else symbol for symbol, variable in zip(symbols, read)]

    def number(self, role: str, tensor: Tensor, low: int = LOWEST, high: int = HIGHEST) -> int:
        """`numbers`, of an input that holds one."""
        return _only(role, self.numbers(role, tensor, low, high))

    def float_bits(self, tensor: Tensor) -> list[int]:
        """The bits of each element of a short float32 tensor that the model computes, as sizes."""
        read = self.network.read_sizes(tensor, -(2**31), 2**31 - 1, self.name)
        pairs = zip(symbols_of(tensor).flat, read)
        return [variable if value is None else int(np.float32(value).view(np.int32)) for value, variable in pairs]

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
        return _only(role, self.integers(role, tensor))

    def length(self, tensor: Tensor) -> int:
        """The number of elements in a list of axes or sizes, on which the outputs' rank depends."""
        self.is_rank_open |= not is_known(tensor.info.size)
        settle(tensor.info.size)
        return tensor.info.size

    def expect_rank(self, like: Tensor, rank: int) -> None:
        """`expect` for one output of this rank, of the type of `like`."""
        self.expect(like.info.with_shape(unknown() for _ in range(rank)))

    def expect(self, *outputs: TensorInfo) -> None:
        """What the outputs will be, should the function be deferred."""
        self.expected = outputs

    def call(self, function: Function, *inputs: Tensor | None) -> list[Tensor]:
        """`function(node, *inputs)`, now or deferred. Call it yourself to wait for a tensor that you have computed."""
        node = self.within(self.network.inner())
        try:
            with node.network.noting(f"node {self.name!r}"):
                results = listed(function(node, *inputs))
        except NotKnownYet as need:
            _check_is_input(need, inputs)
        except Unsettled:
            pass
        else:
            self.network.take_over(node.network)
            return results
        given = [tensor for tensor in inputs if tensor is not None]
        outputs = node.expected or [
            given[0].info.with_shape(unknown() for _ in given[0].info.shape) for _ in range(self.output_count)
        ]
        expand = functools.partial(_expand, function, self.within(Network()), [x is not None for x in inputs])
        return add_deferred(self.network, self.name, expand, given, self.predicted(outputs), node.is_rank_open)

    def predicted(self, outputs: Sequence[TensorInfo]) -> Sequence[TensorInfo]:
        """The expected outputs, with what the format adds to them."""
        return outputs

    def within(self: N, network: Network) -> N:
        """The same node, for another call, which adds its layers to this network."""
        return dataclasses.replace(self, network=network, expected=(), is_rank_open=False)


def _only(role: str, values: Sequence[int]) -> int:
    if len(values) != 1:
        raise InvalidArgumentError(f"{role} has {len(values)} elements; expected one integer")
    return values[0]


def _check_is_input(need: NotKnownYet, inputs: Sequence[Tensor | None]) -> None:
    if need.tensor not in inputs:
        raise UnsupportedError(f"{need.role} is computed by the model; only a constant is supported here") from None


def listed(result: Tensor | Sequence[Tensor]) -> list[Tensor]:
    return [result] if isinstance(result, Tensor) else list(result)


def _expand(function: Function, node: Node, present: Sequence[bool], tensors: Sequence[Tensor]) -> Graph:
    network = Network()
    own = [network.add_input_like(tensor) for tensor in tensors]
    remaining, node = iter(own), dataclasses.replace(node.within(network), at_hand=own)
    try:
        with network.noting(f"node {node.name!r}"):
            result = function(node, *(next(remaining) if p else None for p in present))
    except NotKnownYet as need:
        _check_is_input(need, own)
        raise NotKnownYet(need.role, tensors[own.index(need.tensor)]) from None
    return network.graph_of(listed(result))
