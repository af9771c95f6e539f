"""Builds a graph, layer by layer."""

import weakref
from collections.abc import Container, Iterable
from typing import NamedTuple

from numpy.typing import ArrayLike

from armnn_py.errors import ArmnnError, InvalidArgumentError, in_layer
from armnn_py.graph.definition import Definition, Signature, port
from armnn_py.graph.folding import fold
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.symbols import traced
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import named, unknown
from armnn_py.workloads.core import Descriptor, WorkloadInfo
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.movement.reshape import ReshapeDescriptor

# Folding may make so many bytes in all, plus a multiple of the constants that it reads. The rest is left to run.
_FOLDING_ALLOWANCE, _FOLDING_GROWTH = 2**28, 32


class _State(NamedTuple):
    before: Tensor
    after: Tensor


class Network:
    """A graph under construction. Each layer is checked, and its shapes inferred, as it is added.

    A layer that reads only constants is computed there and then.
    """

    def __init__(self) -> None:
        self._inputs: dict[str, Tensor] = {}
        self._outputs: dict[str, Tensor] = {}
        self._states: dict[str, _State] = {}
        self._layers: list[Layer] = []
        self._tensors: set[Tensor] = set()
        self._foldable_bytes = _FOLDING_ALLOWANCE
        self._counted: weakref.WeakSet[Tensor] = weakref.WeakSet()

    def add_input(
        self,
        name: str,
        shape: Iterable[int | str | None],
        data_type: object = DataType.FLOAT32,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """A size may be a name, or None, to be set by each run. Sizes of one name must then be equal."""
        _check_new_name("input", name, self._inputs)
        if isinstance(shape, str) or not isinstance(shape, Iterable):
            raise InvalidArgumentError(f"input {name!r}: the shape is {shape!r}; expected a sequence of sizes")
        sizes = [unknown() if size is None else named(size) if isinstance(size, str) else size for size in shape]
        self._inputs[name] = tensor = Tensor(TensorInfo(sizes, data_type, quantization=quantization))
        self._tensors.add(tensor)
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
        try:
            tensors = [self._own(x) if isinstance(x, Tensor) else self.add_constant(x) for x in inputs]
            outputs = [Tensor(info) for info in operator.outputs_for(params, [x.info for x in tensors])]
            if like is not None:
                if not isinstance(like, TensorInfo):
                    raise InvalidArgumentError(f"like is {like!r}; expected a TensorInfo")
                outputs[0] = Tensor(like.with_shape(outputs[0].info.shape))
                operator.check(params, WorkloadInfo([x.info for x in tensors], [y.info for y in outputs]))
        except ArmnnError as error:
            raise in_layer(f"layer {name!r} ({operator.name})", error) from None
        layer = Layer(name, params, tensors, outputs)
        if constants := self._fold(layer):
            return constants
        outputs = list(traced(layer))
        if outputs[0].value is None:
            self._layers.append(Layer(name, params, tensors, outputs))
            self._tensors.update(outputs)
        return outputs

    def add_output(self, name: str, tensor: Tensor) -> None:
        _check_new_name("output", name, self._outputs)
        self._outputs[name] = self._own(tensor)

    def _fold(self, layer: Layer) -> list[Tensor] | None:
        given = {x for x in layer.inputs if x.value is not None and x not in self._counted}
        self._foldable_bytes += _FOLDING_GROWTH * sum(x.info.nbytes for x in given)
        constants = fold(layer, self._foldable_bytes)
        if constants and not isinstance(layer.params, ReshapeDescriptor):
            self._foldable_bytes -= sum(y.info.nbytes for y in constants)
        self._counted.update([*given, *(constants or ())])
        return constants

    def add_state(self, name: str, info: TensorInfo) -> Tensor:
        """A tensor that is zero when a run starts, unless the caller carries it on from the run before."""
        tensor = Tensor(info)
        self._states[name] = _State(tensor, tensor)
        self._tensors.add(tensor)
        return tensor

    def update_state(self, name: str, tensor: Tensor) -> None:
        self._states[name] = _State(self._states[name].before, self._own(tensor))

    def add_input_like(self, tensor: Tensor) -> Tensor:
        """An input that stands for a tensor of an enclosing graph. A constant is read directly."""
        own = Tensor(tensor.info.with_shape(tensor.info.shape), symbols=tensor.symbols)
        self._inputs[str(len(self._inputs))] = own
        self._tensors.add(own)
        return own if tensor.value is None else tensor

    def _own(self, tensor: Tensor) -> Tensor:
        if not isinstance(tensor, Tensor) or (tensor.value is None and tensor not in self._tensors):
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
        inputs, outputs = ({name: x.info for name, x in side.items()} for side in (self._inputs, self._outputs))
        states = {name: state.before.info for name, state in self._states.items()}
        graph = Graph(
            self._inputs | {port(name): state.before for name, state in self._states.items()},
            self._outputs | {port(name): state.after for name, state in self._states.items()},
            list(self._layers),
        )
        return Definition(Signature(inputs, outputs, states), graph)


def _check_new_name(role: str, name: object, taken: Container[str]) -> None:
    if not isinstance(name, str):
        raise InvalidArgumentError(f"an {role}'s name is {name!r}; expected a string")
    if name in taken:
        raise InvalidArgumentError(f"the network has an {role} {name!r} already")
