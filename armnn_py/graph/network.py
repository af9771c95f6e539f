"""Builds a graph, layer by layer."""

import contextlib
import copy
import dataclasses
import weakref
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from armnn_py.errors import ArmnnError, InvalidArgumentError, in_layer
from armnn_py.graph.branching import Way, branch_layer
from armnn_py.graph.control import ReadSizes
from armnn_py.graph.definition import HIGHEST_OPEN_RANK, Definition, Signature, port, rank_port
from armnn_py.graph.folding import fold
from armnn_py.graph.graph import Graph, Layer, Shaped, Tensor
from armnn_py.graph.looping import repeat_layer
from armnn_py.graph.symbols import traced
from armnn_py.tensor import Array, DataType, Quantization, TensorInfo
from armnn_py.tensor.conditions import Condition, Message, noting, remembering
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import Dimension, Shape, choose_among, equal, variable
from armnn_py.workloads.core import Descriptor, WorkloadInfo
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.movement.reshape import ReshapeDescriptor

# Folding may make so many bytes in all, plus a multiple of the constants that it reads. The rest is left to run.
_FOLDING_ALLOWANCE, _FOLDING_GROWTH = 2**28, 32


class _State(NamedTuple):
    before: Tensor
    after: Tensor
    initial: Array | None


class _Folding:
    """How much a model may still fold."""

    def __init__(self) -> None:
        self._foldable_bytes = _FOLDING_ALLOWANCE
        self._counted: weakref.WeakSet[Tensor] = weakref.WeakSet()

    def __call__(self, layer: Layer) -> list[Tensor] | None:
        given = {x for x in layer.inputs if x.is_constant and x not in self._counted}
        self._foldable_bytes += _FOLDING_GROWTH * sum(x.info.nbytes for x in given)
        constants = fold(layer, self._foldable_bytes)
        if constants and not isinstance(layer.params, ReshapeDescriptor):
            self._foldable_bytes -= sum(y.info.nbytes for y in constants)
        self._counted.update([*given, *(constants or ())])
        return constants


class Network:
    """A graph under construction. Each layer is checked, and its shapes inferred, as it is added.

    A layer that reads only constants is computed there and then.
    """

    def __init__(self) -> None:
        self._inputs: dict[str, Tensor] = {}
        self._outputs: dict[str, Tensor] = {}
        self._states: dict[str, _State] = {}
        self._layers: list[Layer] = []
        self._conditions: dict[int, Condition] = {}
        self._tensors: dict[Tensor, Layer | None] = {}  # with what makes each
        self._fold, self._infer = _Folding(), remembering(_infer)

    def inner(self) -> "Network":
        """For a branch or an attempt. It reads this one's tensors, and keeps its layers and conditions apart."""
        twin = copy.copy(self)
        vars(twin).update(_layers=[], _conditions={})
        return twin

    def add_input(
        self,
        name: str,
        shape: Iterable[int | str | None],
        data_type: object = DataType.FLOAT32,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """A size may be a name, or None, to be set by each run. Sizes must agree only where a layer needs that."""
        _check_new_name("input", name, self._inputs)
        if isinstance(shape, str) or not isinstance(shape, Iterable):
            raise InvalidArgumentError(f"input {name!r}: the shape is {shape!r}; expected a sequence of sizes")
        return self._add_input(name, Tensor(TensorInfo(map(_own_size, shape), data_type, quantization=quantization)))

    def add_input_of_any_rank(self, name: str, data_type: DataType) -> Tensor:
        _check_new_name("input", name, self._inputs)
        rank, _ = self.add_input(rank_port(name), [None, 0], DataType.BOOL).info.shape
        sizes = tuple(variable() for _ in range(HIGHEST_OPEN_RANK))
        shapes = [Shaped(equal(rank, count), sizes[len(sizes) - count :]) for count in range(len(sizes) + 1)]
        return self._add_input(name, Tensor(TensorInfo(sizes, data_type), shapes=shapes))

    def add_input_like(self, tensor: Tensor) -> Tensor:
        """An input of the tensor's type and shape. A constant is read directly."""
        own = self._add_input(str(len(self._inputs)), Tensor(tensor.info.with_shape(tensor.info.shape)))
        return own if tensor.value is None else tensor

    def _add_input(self, name: str, tensor: Tensor) -> Tensor:
        self._inputs[name] = tensor
        self._tensors[tensor] = None
        return tensor

    def add_constant(
        self, value: ArrayLike, data_type: object = None, quantization: Quantization | None = None
    ) -> Tensor:
        """Keeps a copy. Without a type, float64 is taken as float32."""
        array = conform(value, None if data_type is None else DataType.of(data_type)).copy()
        return Tensor.constant(array, like=TensorInfo(array.shape, array.dtype, quantization=quantization))

    def add_layer(
        self, params: Descriptor, *inputs: Tensor | ArrayLike, name: str = "", like: TensorInfo | None = None
    ) -> Tensor:
        """Adds a layer of the operator that `params` describes, and returns its output. Arrays become constants.

        `like` gives the output's type and quantisation, where the operator leaves those to the caller.
        """
        return self.add_layer_with_outputs(params, *inputs, name=name, like=like)[0]

    def add_layer_with_outputs(
        self, params: Descriptor, *inputs: Tensor | ArrayLike, name: str = "", like: TensorInfo | None = None
    ) -> list[Tensor]:
        """`add_layer` for an operator with several outputs."""
        operator = operator_of(params)
        name = name or f"{operator.name}_{len(self._layers)}"
        with self.checking(f"layer {name!r} ({operator.name})"):
            tensors = [self._own(x) if isinstance(x, Tensor) else self.add_constant(x) for x in inputs]
            outputs = list(map(Tensor, self._infer(params, *(x.info for x in tensors))))
            if like is not None:
                if not isinstance(like, TensorInfo):
                    raise InvalidArgumentError(f"like is {like!r}; expected a TensorInfo")
                outputs[0] = Tensor(like.with_shape(outputs[0].info.shape))
                operator.check(params, WorkloadInfo([x.info for x in tensors], [y.info for y in outputs]))
        if constants := self._fold(layer := Layer(name, params, tensors, outputs)):
            return constants
        with self.checking(str(layer)):
            result = traced(layer)
        return [result] if isinstance(result, Tensor) else self._append(result)

    def _append(self, layer: Layer) -> list[Tensor]:
        self._layers.append(layer)
        self._tensors.update(dict.fromkeys(layer.outputs, layer))
        return list(layer.outputs)

    @contextlib.contextmanager
    def checking(self, layer: str) -> Iterator[None]:
        """Meanwhile errors name this layer, and so do the conditions that `require` leaves to a run."""
        try:
            with self.noting(layer):
                yield
        except ArmnnError as error:
            raise in_layer(layer, error) from None

    def noting(self, layer: str) -> contextlib.AbstractContextManager[None]:
        def note(holds: int, message: Message) -> None:
            if holds not in self._conditions:
                self._conditions[holds] = Condition.of(holds, layer, message)

        return noting(note)

    def read_sizes(self, tensor: Tensor, low: int, high: int, name: str) -> Shape:
        """The elements of a tensor of int32, int64 or bool, or the bits of float32, as open sizes in this range."""
        variables = tuple(variable("", low, high, is_late=True) for _ in range(tensor.info.size))
        self._append(Layer(name, ReadSizes(variables=variables), [self._own(tensor)], []))
        return variables

    def with_shapes(self, tensor: Tensor, shapes: Sequence[Shaped], name: str) -> Tensor:
        """The same elements in the one of these shapes whose condition holds. They have different ranks."""
        if len(shapes) == 1:
            return self.add_layer(ReshapeDescriptor(shape=shapes[0].shape), tensor, name=name)
        result = Tensor(tensor.info.with_shape([tensor.info.size]), shapes=shapes)
        return self._append(Layer(name, ReshapeDescriptor(shape=result.info.shape), [tensor], [result]))[0]

    def take_over(self, inner: "Network") -> None:
        """Adds all that was added to a network inside this one."""
        graph = inner.graph_to({})
        self._layers += graph.layers
        for condition in graph.conditions:
            self._conditions.setdefault(condition.holds, condition)

    def add_branch(self, name: str, ways: Sequence[tuple[int, "Network", Sequence[Tensor]]]) -> list[Tensor]:
        """Each way is a condition, a network inside this one, and its results. Exactly one condition holds in a run."""
        results = list(ways[0][2])
        if len(ways) == 1:
            self.take_over(ways[0][1])
            return results
        varying = [number for number, y in enumerate(results) if any(way[2][number] is not y for way in ways)]
        graphs = [Way(holds, inner.graph_to({str(n): outputs[n] for n in varying})) for holds, inner, outputs in ways]
        for number, y in zip(varying, self._append(branch_layer(name, graphs))):
            results[number] = y
        return results

    def add_stand_in(self, tensor: Tensor) -> Tensor:
        """For what a loop carries into a round."""
        self._tensors[tensor] = None
        return tensor

    def add_loop(
        self,
        name: str,
        body: "Network",
        carried: Sequence[tuple[Tensor, Tensor, Tensor]],
        goes_on: int,
        first: Mapping[int, int],
        following: Mapping[int, int],
    ) -> list[Tensor]:
        """Each carried tensor is given before the loop, as its stand-in, and after a round. See `Repeat`."""
        initial, stand_ins, results = ({str(n): each[side] for n, each in enumerate(carried)} for side in range(3))
        graph = body.graph_to(results).with_inputs(stand_ins)
        return self._append(repeat_layer(name, list(initial.values()), graph, goes_on, first, following))

    def add_output(self, name: str, tensor: Tensor) -> None:
        _check_new_name("output", name, self._outputs)
        self._outputs[name] = self._own(tensor)

    def add_state(self, name: str, info: TensorInfo, initial: Array | None = None) -> Tensor:
        """A tensor that the caller carries on from run to run. Without an `initial` value it starts at zero."""
        if name in self._states:
            raise InvalidArgumentError(f"the network has a state {name!r} already")
        tensor = Tensor(info)
        self._states[name] = _State(tensor, tensor, initial)
        self._tensors[tensor] = None
        return tensor

    def update_state(self, name: str, tensor: Tensor) -> None:
        self._states[name] = self._states[name]._replace(after=self._own(tensor))

    def maker_of(self, tensor: Tensor) -> Layer | None:
        return self._tensors.get(tensor)

    def _own(self, tensor: Tensor) -> Tensor:
        if not isinstance(tensor, Tensor) or (not tensor.is_constant and tensor not in self._tensors):
            raise InvalidArgumentError(f"{tensor!r} is not a tensor of this network")
        return tensor

    def graph_of(self, outputs: Iterable[Tensor]) -> Graph:
        for index, tensor in enumerate(outputs):
            self.add_output(str(index), tensor)
        return self.definition().graph

    def definition(self) -> Definition:
        """The network as it is now."""
        if not self._outputs:
            raise InvalidArgumentError("the network has no output; call add_output")
        states = {name: state.before.info for name, state in self._states.items()}
        graph = self.graph_to(self._outputs | {port(name): state.after for name, state in self._states.items()})
        inputs = self._inputs | {port(name): state.before for name, state in self._states.items()}
        signature = Signature.of(self._inputs, self._outputs, states, graph.conditions)
        variables = {name: state.initial for name, state in self._states.items() if state.initial is not None}
        return Definition(dataclasses.replace(signature, variables=variables), _with_ranks(graph.with_inputs(inputs)))

    def graph_to(self, outputs: dict[str, Tensor]) -> Graph:
        return Graph({}, outputs, list(self._layers), list(self._conditions.values()))


def _infer(params: Descriptor, *inputs: TensorInfo) -> Sequence[TensorInfo]:
    return operator_of(params).outputs_for(params, inputs)


def _with_ranks(graph: Graph) -> Graph:
    """Brings each output whose rank varies to the highest that it can have."""
    outputs, layers, ranks = dict(graph.outputs), list(graph.layers), {}
    for name, tensor in graph.outputs.items():
        if tensor.shapes:
            conditions, shapes = zip(*tensor.shapes)
            padded = [(1,) * (len(shapes[-1]) - len(shape)) + shape for shape in shapes]
            outputs[name] = Tensor(tensor.info.with_shape(choose_among(conditions, sizes) for sizes in zip(*padded)))
            layers.append(Layer(name, ReshapeDescriptor(shape=outputs[name].info.shape), [tensor], [outputs[name]]))
            ranks[name] = choose_among(conditions, list(map(len, shapes)))
    return Graph(graph.inputs, outputs, layers, graph.conditions, ranks)


def _own_size(size: int | str | None) -> int:
    if isinstance(size, Dimension):
        return variable(size.name)
    return variable(size or "") if size is None or isinstance(size, str) else size


def _check_new_name(role: str, name: object, taken: Container[str]) -> None:
    if not isinstance(name, str):
        raise InvalidArgumentError(f"an {role}'s name is {name!r}; expected a string")
    if name in taken:
        raise InvalidArgumentError(f"the network has an {role} {name!r} already")
