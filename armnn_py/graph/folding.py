"""Computes a layer whose result is settled before the model runs, with the kernels that would have run it."""

import dataclasses
from collections.abc import Sequence

from armnn_py import _native
from armnn_py.backends import CpuRef
from armnn_py.errors import ArmnnError, TooLargeError
from armnn_py.graph.control import Control
from armnn_py.graph.graph import Layer, Tensor
from armnn_py.graph.widened import widened
from armnn_py.system.limits import check_room
from armnn_py.system.target import make_target
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import is_known
from armnn_py.tensor.handle import empty
from armnn_py.workloads.core import ProgramBuilder, WorkloadInfo
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor


def fold(layer: Layer, most_bytes: int) -> list[Tensor] | None:
    """The layer's outputs as constants, or None. A layer that fails is left to fail if and when it runs."""
    if not all(x.is_constant for x in layer.inputs) or isinstance(layer.params, Control) or layer.params.open_sizes():
        return None
    if not all(is_known(*tensor.info.shape) for tensor in layer.outputs):
        return None
    if matrix := widened(layer):
        return [matrix]
    values = [tensor.value for tensor in layer.inputs if tensor.value is not None]
    if isinstance(layer.params, ReshapeDescriptor):
        return [Tensor.constant(values[0].reshape(layer.outputs[0].info.shape), like=layer.outputs[0].info)]
    if (nbytes := sum(tensor.info.nbytes for tensor in layer.outputs)) > most_bytes:
        return None
    # Refused rather than left unfolded, since what is folded must not depend on the machine.
    check_room(f"{layer}: the result", nbytes)
    try:
        with _native.StandardFloatMode():
            results = _execute(layer, values)
    except TooLargeError:
        raise
    except ArmnnError:
        return None
    constants = [Tensor.constant(result, like=tensor.info) for result, tensor in zip(results, layer.outputs)]
    if isinstance(layer.params, DequantizeDescriptor):
        return [dataclasses.replace(constants[0], stored=layer.inputs[0])]
    return constants


def _execute(layer: Layer, values: Sequence[Array]) -> list[Array]:
    info = WorkloadInfo([tensor.info for tensor in layer.inputs], [tensor.info for tensor in layer.outputs])
    workload = (layer.backend if values else CpuRef).workloads[type(layer.params)]
    workload.check(layer.params, info)
    builder = ProgramBuilder(make_target(None, 1))
    inputs = [builder.constant(value, tensor) for value, tensor in zip(values, info.inputs)]
    workload.add_to(builder, layer.params, inputs, [builder.output(tensor) for tensor in info.outputs], layer.name)
    builder.compute(results := [empty(tensor) for tensor in info.outputs])
    return results
