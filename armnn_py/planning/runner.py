"""Runs a model's program on a user's arrays."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from armnn_py import _native
from armnn_py.errors import ArmnnError, with_context
from armnn_py.graph.graph import Graph
from armnn_py.planning.names import check_names
from armnn_py.program import Program
from armnn_py.program.program import Driver
from armnn_py.system.limits import out_of_memory
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.handle import memory_for


class Runner:
    """Several threads may use one at once. It keeps nothing of the graph but its ports."""

    def __init__(self, program: Program, graph: Graph) -> None:
        self.program = program
        inputs, outputs = ({name: x.info for name, x in side.items()} for side in (graph.inputs, graph.outputs))
        self._defaults = {
            name: np.empty([0] * inputs[name].rank, inputs[name].data_type.dtype) for name in graph.options
        }
        self._inputs = {name: None for name in inputs if name not in self._defaults}.keys()
        self._outputs = outputs.keys()
        ports = [(name, info.data_type.dtype) for side in (inputs, outputs) for name, info in side.items()]
        conformers = functools.partial(conform_input, inputs), functools.partial(_conform_output, outputs)
        self._run = _native.NamedPorts(program.native, ports, *conformers).run

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        out: Mapping[str, Array] | None = None,
        driver: Driver | None = None,
        options: Mapping[str, Array] | None = None,
    ) -> dict[str, Array]:
        if type(inputs) is not dict or inputs.keys() != self._inputs:
            check_names("input", inputs, self._inputs, required=self._inputs)
            inputs = dict(inputs)
        if self._defaults:
            inputs = {**inputs, **self._defaults, **(options or {})}
        if out is not None and (type(out) is not dict or not out.keys() <= self._outputs):
            check_names("output", out, self._outputs, required=())
            out = dict(out)
        try:
            return self._run(inputs, out, driver or self.program.driver())
        except MemoryError as error:
            raise out_of_memory(error) from error


def conform_input(infos: Mapping[str, TensorInfo], name: str, value: object) -> Array:
    try:
        return conform(value, infos[name].data_type)
    except ArmnnError as error:
        raise with_context(f"input {name!r}", error) from None


def _conform_output(infos: Mapping[str, TensorInfo], name: str, value: object, shape: Sequence[int]) -> Array:
    try:
        return memory_for(infos[name].with_shape(shape), value)
    except ArmnnError as error:
        raise with_context(f"output {name!r}", error) from None
