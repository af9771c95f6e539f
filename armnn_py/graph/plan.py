"""Turns a graph into a program, for one set of input shapes."""

from collections.abc import Sequence
from typing import NamedTuple

from armnn_py import _native
from armnn_py.errors import ArmnnError, with_context
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads.core import ProgramBuilder, Slot, WorkloadInfo
from armnn_py.workloads.core.program import Program
from armnn_py.workloads.core.program_builder import PackedConstants


class Plan(NamedTuple):
    program: Program
    outputs: Sequence[TensorInfo]


def make_plan(graph: Graph, shapes: Sequence[Shape], target: _native.Target, packed: PackedConstants) -> Plan:
    program = ProgramBuilder(target, packed)
    infos = _infer(graph, shapes)
    slots = {tensor: program.input(infos[tensor]) for tensor in graph.inputs.values()}
    results = [(name, tensor, program.output(infos[tensor])) for name, tensor in graph.outputs.items()]
    # A layer writes straight into the caller's array.
    destinations = {tensor: slot for _, tensor, slot in results}

    def slot_of(tensor: Tensor) -> Slot:
        if tensor.value is not None and tensor not in slots:
            slots[tensor] = program.constant(tensor.value, tensor.info)
        return slots[tensor]

    for layer in graph.layers:
        outputs = [destinations.get(tensor) or program.temporary(infos[tensor]) for tensor in layer.outputs]
        slots.update(zip(layer.outputs, outputs))
        try:
            workload = layer.backend.workloads[type(layer.params)]
            workload.add_to(program, layer.name, layer.params, [slot_of(tensor) for tensor in layer.inputs], outputs)
        except ArmnnError as error:
            raise with_context(str(layer), error) from None
    for name, tensor, slot in results:
        if slot_of(tensor) is not slot:
            program.begin("CopyMemGenericWorkload", name)
            program.forward(slot_of(tensor), slot)
    return Plan(program.finish(name_steps=True), [slot.info for _, _, slot in results])


def _infer(graph: Graph, shapes: Sequence[Shape]) -> dict[Tensor, TensorInfo]:
    """Every tensor's info with real sizes, checked as its back end's workload checks it."""
    infos = {tensor: tensor.info for tensor in graph.reader_counts() if tensor.value is not None}
    infos |= {tensor: tensor.info.with_shape(shape) for tensor, shape in zip(graph.inputs.values(), shapes)}
    for layer in graph.layers:
        inputs = [infos[tensor] for tensor in layer.inputs]
        try:
            inferred = layer.operator.outputs_for(layer.params, inputs)
            outputs = [tensor.info.with_shape(info.shape) for tensor, info in zip(layer.outputs, inferred)]
            layer.backend.workloads[type(layer.params)].check(layer.params, WorkloadInfo(inputs, outputs))
        except ArmnnError as error:
            raise with_context(str(layer), error) from None
        infos.update(zip(layer.outputs, outputs))
    return infos
