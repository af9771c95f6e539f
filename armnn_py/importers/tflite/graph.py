"""Walks a TFLite file and builds a `Network`, collecting every node that cannot be imported."""

import functools
import itertools
from collections import Counter
from typing import Any, cast

import numpy as np

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError, with_context
from armnn_py.graph import Network
from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Tensor
from armnn_py.importers.builder import Builder, described, loading
from armnn_py.importers.node import listed
from armnn_py.importers.ranks import Reading, read_all
from armnn_py.importers.tflite.custom_options import CUSTOM_OPERATORS
from armnn_py.importers.tflite.file import File, StoredNode, read_file
from armnn_py.importers.tflite.node import IMPORTERS, Importer, Node
from armnn_py.importers.tflite.scales import flipped_bits, is_usual
from armnn_py.importers.tflite.stored import constant_of, declared_info, resizable_info, state_info
from armnn_py.planning.input_shapes import InputShapes
from armnn_py.tensor import TensorInfo
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.quantization.reinterpret import ReinterpretDescriptor


def import_tflite(content: bytes, shapes: InputShapes) -> Definition:
    return Reader(read_file(content)).read(shapes).definition()


def declared_signature(content: bytes) -> tuple[dict[str, TensorInfo], dict[str, TensorInfo]]:
    """The inputs and the outputs of a model that cannot be loaded, without those that no `TensorInfo` can describe."""
    file = read_file(content)
    named = list(zip(tensor_names(file), file.tensors))
    inputs, outputs = (described((named[i] for i in side), resizable_info) for side in (file.inputs, file.outputs))
    return inputs, outputs


def tensor_names(file: File) -> list[str]:
    """A name that is empty, or that several of the inputs, outputs and states share, gets the tensor's index."""
    visible = {*file.inputs, *file.outputs, *(index for index, x in enumerate(file.tensors) if x.is_variable)}
    counts = Counter(file.tensors[index].name for index in visible)
    return [x.name if x.name and counts[x.name] <= 1 else f"{x.name}#{index}" for index, x in enumerate(file.tensors)]


class Reader(Builder[int]):
    def __init__(self, file: File) -> None:
        super().__init__(Network(), {})
        self._file, self._names = file, tensor_names(file)
        self._states: set[int] = set()

    def read(self, shapes: InputShapes) -> Network:
        shapes.check_names([self._names[index] for index in self._file.inputs])
        for index in dict.fromkeys(self._file.inputs):
            with self.defining([index], "input", self._names[index]):
                self.tensors[index] = self._input(index, shapes)
        states = [index for index, stored in enumerate(self._file.tensors) if stored.is_variable]
        read_all(
            self, list(itertools.starmap(self._reading, enumerate(self._file.nodes))), [*self._file.outputs, *states]
        )
        for index in self._states:
            if tensor := self.tensors.get(index):
                self.network.update_state(self._names[index], tensor)
        for index in dict.fromkeys(self._file.outputs):
            with self.defining([], "output", self._names[index]):
                if tensor := self._look_up(index):
                    self.network.add_output(self._names[index], self._output(index, tensor))
        with loading():
            self.raise_faults()
        return self.network

    def _reading(self, position: int, node: StoredNode) -> Reading:
        # The converter joins the names of all that it fused, with the last to run in front.
        name = self._names[node.outputs[0]].partition(";")[0] if node.outputs else f"#{position}"
        reads = [index for index in node.inputs if index is not None]
        states = [index for index in reads if self._file.tensors[index].is_variable]

        def read(reader: Reader) -> None:
            # Looked up here, since all branches share the constants and the states.
            for index in reads:
                if index not in reader.tensors:
                    self._look_up(index)
            with reader.defining(node.outputs, "node", name, node.operator):
                reader._read_node(node, name)

        return Reading(name, reads, [*node.outputs, *states], read)

    def _input(self, index: int, shapes: InputShapes) -> Tensor:
        """With a scale of zero or below, an input or output is the file's integers, and shows no quantisation."""
        stored, name = self._file.tensors[index], self._names[index]
        info = resizable_info(stored)
        shape = shapes.of(name, info.shape) or ()
        if is_usual(stored) or not info.quantization:
            return self.network.add_input(name, shape, info.data_type, info.quantization)
        plain = self._flipped(index, self.network.add_input(name, shape, info.data_type))
        return self.network.add_layer(ReinterpretDescriptor(), plain, name=name, like=info)

    def _output(self, index: int, tensor: Tensor) -> Tensor:
        if is_usual(self._file.tensors[index]) or not tensor.info.quantization:
            return tensor
        return self._flipped(index, self.network.add_layer(ReinterpretDescriptor(), tensor, name=self._names[index]))

    def _flipped(self, index: int, x: Tensor) -> Tensor:
        flips = flipped_bits(self._file.tensors[index], self._declared(index))
        params = ElementwiseBinaryDescriptor(operation=BinaryOperation.XOR)
        return x if flips is None else self.network.add_layer(params, x, flips, name=self._names[index])

    def _look_up(self, index: int) -> Tensor | None:
        if index not in self.tensors:
            stored = self._file.tensors[index]
            with self.defining([index], "tensor", self._names[index]):
                if stored.is_variable and not stored.data.size:
                    self.tensors[index] = self.network.add_state(self._names[index], state_info(stored))
                    self._states.add(index)
                elif stored.data.size or not declared_info(stored).size:
                    self.tensors[index] = constant_of(stored)
                else:
                    raise ParseError("it has no data, and is read before anything produces it")
        return cast(Tensor | None, self.tensors[index])

    def _declared(self, index: int) -> TensorInfo:
        try:
            return declared_info(self._file.tensors[index])
        except ArmnnError as error:
            raise with_context(f"tensor {self._names[index]!r}", error) from None

    def _read_node(self, stored: StoredNode, name: str) -> None:
        importer = _importer_of(stored)
        inputs = [None if index is None else self._look_up(index) for index in stored.inputs]
        options = {option: value for option, value in stored.options.items() if option in importer.options}
        _check_form(importer, stored, options)
        updated = [index for position, index in enumerate(stored.inputs) if position in importer.updates]
        written = [*stored.outputs, *(index for index in updated if index is not None)]
        if self.lacks(index for index in stored.inputs if index is not None):
            self.give_up(written)
            return
        node = Node(
            self.network,
            name,
            stored.version,
            len(written),
            results=[self._declared(index) for index in written],
            intermediates=[self._declared(index).quantization for index in stored.intermediates],
            signs=[
                np.where(self._file.tensors[index].scales < 0, -1, 1)
                for index, tensor in zip(stored.inputs, inputs)
                if index is not None and tensor and tensor.info.quantization
            ],
        )
        self.tensors.update(zip(written, node.call(functools.partial(_as_declared, importer, options), *inputs)))


def _importer_of(stored: StoredNode) -> Importer:
    if stored.is_custom and stored.operator not in CUSTOM_OPERATORS:
        raise UnsupportedError("the custom operator is not supported")
    if stored.operator not in IMPORTERS:
        raise UnsupportedError("the operator is not supported")
    importer = IMPORTERS[stored.operator]
    if unread := [f"{name}={stored.options[name]}" for name in stored.changed_options if name not in importer.options]:
        raise UnsupportedError(f"the option(s) {', '.join(unread)} are not supported")
    return importer


def _check_form(importer: Importer, stored: StoredNode, options: dict[str, Any]) -> None:
    if not stored.outputs:
        raise ParseError("it has no output")
    try:
        arguments = importer.signature.bind("node", *stored.inputs, **options).arguments
    except TypeError as error:
        raise ParseError(f"its {len(stored.inputs)} input(s) and its options do not fit: {error}") from None
    for name, value in arguments.items():
        parameter = importer.signature.parameters[name]
        given = value if parameter.kind is parameter.VAR_POSITIONAL else [value]
        if None in given and parameter.default is not None and parameter.annotation != Tensor | None:
            raise ParseError(f"the input {name!r} is left out")


def _as_declared(importer: Importer, options: dict[str, Any], node: Node, *inputs: Tensor | None) -> list[Tensor]:
    outputs = listed(importer.function(node, *inputs, **options))
    if len(outputs) != node.output_count:
        raise ParseError(f"it has {node.output_count} output(s); expected {len(outputs)}")
    for output, declared in zip(outputs, node.results):
        if output.info.data_type is not declared.data_type:
            raise ParseError(f"its result is {output.info}, but the file declares {declared.data_type}")
    # A node that only moves its data keeps the integers, as in LiteRT, whatever scale the file gives the result.
    return list(map(node.relabelled, outputs, node.results))
