"""Builds the `Network` of a TFLite file: its inputs, outputs and state, around the layers of one subgraph."""

import dataclasses
import itertools
from collections.abc import Container, Mapping

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Tensor
from armnn_py.importers.builder import loading
from armnn_py.importers.tflite.complex import refuse_complex
from armnn_py.importers.tflite.file import File, StoredSignature
from armnn_py.importers.tflite.node import IMPORTERS, Variables
from armnn_py.importers.tflite.reader import Calls, Reader
from armnn_py.importers.tflite.scales import flipped_bits, is_usual
from armnn_py.importers.tflite.signatures import chosen_signature
from armnn_py.importers.tflite.stored import resizable_info, state_info
from armnn_py.planning.input_shapes import InputShapes
from armnn_py.tensor.dimensions import variable
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.quantization.reinterpret import ReinterpretDescriptor


def import_tflite(content: bytes, shapes: InputShapes, signature: str | None = None) -> Definition:
    ports = chosen_signature(file := File(content), signature)
    shapes.check_names(ports.inputs)
    # A variable keeps its shape, unless reading shows that the model changes it.
    resized: set[str] = set()
    while more := (model := _Model(file, ports, resized)).read(shapes) - resized:
        resized |= more
    definition = model.network.definition()
    inputs, outputs = ({name: model.reader.names[i] for name, i in x.items()} for x in (ports.inputs, ports.outputs))
    aliases = {"inputs": inputs, "outputs": outputs} if signature is not None and ports.subgraph == 0 else {}
    described = dataclasses.replace(definition.signature, aliases=aliases)
    return dataclasses.replace(definition, signature=described, names=model.computed())


class _Model:
    def __init__(self, file: File, ports: StoredSignature, resized: Container[str]) -> None:
        self._ports, self._resized, self._graph = ports, resized, file.subgraph(ports.subgraph)
        self.network, self._calls = Network(), Calls(file, ports.subgraph)
        self.reader = Reader(self._graph, self.network, self._calls, {})

    def read(self, shapes: InputShapes) -> set[str]:
        """Gives the variables whose shapes change."""
        reader = self.reader
        for name, index in self._ports.inputs.items():
            with reader.defining([index], "input", name):
                reader.tensors[index] = self._input(name, index, shapes)
        states, before = self._state_tensors(), self._variables()
        after = reader.read(before)
        for index, name in states.items():
            if tensor := reader.tensors.get(index):
                self.network.update_state(name, tensor)
        for name in before.keys() & after.keys():
            with reader.defining([], "variable", name):
                self._update(name, before[name], after[name])
        for name, index in self._ports.outputs.items():
            with reader.defining([], "output", name):
                if found := reader.look_up(index):
                    if not isinstance(found, Tensor):
                        raise UnsupportedError("it is a variable's handle")
                    self.network.add_output(name, self._output(index, found))
        with loading():
            reader.raise_faults()
        return {name for name, x in before.items() if x.info.shape != after[name].info.shape}

    def computed(self) -> dict[str, Tensor]:
        """By their indices, since names may repeat: those whose elements are as LiteRT holds them."""
        found = ((index, x, self.reader.tensors.get(index)) for index, x in enumerate(self._graph.tensors))
        return {
            str(index): tensor
            for index, stored, tensor in found
            if isinstance(tensor, Tensor) and not tensor.is_constant and not stored.is_variable
            if is_usual(stored) and stored.type != "COMPLEX64"
        }

    def _state_tensors(self) -> Mapping[int, str]:
        """Those that a node such as an LSTM updates in place."""
        used = [*(index for node in self._graph.nodes for index in node.inputs), *self._graph.outputs]
        states = {}
        for index in dict.fromkeys(index for index in used if index is not None and index not in self.reader.tensors):
            stored, name = self._graph.tensors[index], self.reader.names[index]
            if stored.is_variable and not stored.data.size:
                with self.reader.defining([index], "tensor", name):
                    self.reader.tensors[index] = self.network.add_state(name, state_info(stored))
                    states[index] = name
        return states

    def _variables(self) -> Variables:
        """A subgraph that is called once gives them their first values. It is computed here, at load."""
        steering = (x for x in self._graph.nodes if x.operator in IMPORTERS and IMPORTERS[x.operator].steers)
        values: Variables = {}
        for node in itertools.takewhile(lambda x: x.operator in ("CALL_ONCE", "VAR_HANDLE"), steering):
            if (index := node.options.get("init_subgraph_index")) is not None:
                self._calls.initializers.add(index)
                with self.reader.defining([], "subgraph", str(index)):
                    _, values = self._calls.read(index, Network(), [], values)
        states = {}
        for name, first in values.items():
            with self.reader.defining([], "variable", name):
                if first.value is None:
                    raise UnsupportedError("its first value cannot be computed at load")
                shape = [variable() for _ in first.info.shape] if name in self._resized else first.info.shape
                states[name] = self.network.add_state(name, first.info.with_shape(shape), first.value)
        return states

    def _update(self, name: str, before: Tensor, after: Tensor) -> None:
        if after.shapes or after.info.rank != before.info.rank:
            raise UnsupportedError(f"its rank changes: it starts as {before.info}")
        if after.info.data_type is not before.info.data_type:
            raise ParseError(f"it starts as {before.info}, and is assigned {after.info}")
        self.network.update_state(name, after)

    def _input(self, name: str, index: int, shapes: InputShapes) -> Tensor:
        """With a scale of zero or below, an input or output is the file's integers, and shows no quantisation."""
        info = resizable_info(stored := self._graph.tensors[index])
        shape = shapes.of(name, info.shape) or ()
        if is_usual(stored) or not info.quantization:
            return self.network.add_input(name, shape, info.data_type, info.quantization)
        plain = self._flipped(index, self.network.add_input(name, shape, info.data_type))
        return self.network.add_layer(ReinterpretDescriptor(), plain, name=self.reader.names[index], like=info)

    def _output(self, index: int, tensor: Tensor) -> Tensor:
        refuse_complex(self._graph.tensors[index])
        if is_usual(self._graph.tensors[index]) or not tensor.info.quantization:
            return tensor
        plain = self.network.add_layer(ReinterpretDescriptor(), tensor, name=self.reader.names[index])
        return self._flipped(index, plain)

    def _flipped(self, index: int, x: Tensor) -> Tensor:
        flips = flipped_bits(self._graph.tensors[index], self.reader.declared(index))
        params = ElementwiseBinaryDescriptor(operation=BinaryOperation.XOR)
        return x if flips is None else self.network.add_layer(params, x, flips, name=self.reader.names[index])
