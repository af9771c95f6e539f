"""A model's inputs and outputs, which may be sequences and optionals."""

import numpy as np
import onnx

from armnn_py.errors import UnsupportedError
from armnn_py.graph import Network
from armnn_py.graph.definition import HIGHEST_OPEN_RANK, TABLE_COLUMNS, Container, presence_port, table_port
from armnn_py.graph.graph import Tensor
from armnn_py.importers.containers import Form, Listed, Maybe, Packed, Value
from armnn_py.importers.node import Node
from armnn_py.importers.onnx.stored import data_type_of, shape_in
from armnn_py.planning.input_shapes import InputShapes
from armnn_py.system.limits import check_room
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_known


def _unwrapped(declared: onnx.TypeProto) -> tuple[bool, bool, DataType, Shape | None]:
    """Whether it is optional, whether it is a sequence, and the tensors' type and shape."""
    if is_optional := declared.HasField("optional_type"):
        declared = declared.optional_type.elem_type
    if is_sequence := declared.HasField("sequence_type"):
        declared = declared.sequence_type.elem_type
    if not declared.HasField("tensor_type"):
        raise UnsupportedError("only tensors, sequences of tensors and optionals of those are supported")
    return is_optional, is_sequence, data_type_of(declared.tensor_type.elem_type), shape_in(declared.tensor_type)


def absent(declared: onnx.TypeProto) -> Tensor | Listed:
    """What an optional of this type holds while it has nothing."""
    _, is_sequence, data_type, shape = _unwrapped(declared)
    if is_sequence:
        return Listed(data_type, [])
    info = TensorInfo([size if is_known(size) else 0 for size in shape or ()], data_type)
    check_room("an empty optional", info.nbytes)
    return Tensor.constant(np.zeros(info.shape, data_type.dtype))


def add_input(
    network: Network, declared: onnx.ValueInfoProto, shapes: InputShapes, is_read: bool
) -> tuple[Value, Container | None]:
    is_optional, is_sequence, data_type, shape = _unwrapped(declared.type)
    shape = shapes.of(name := declared.name, shape)
    value: Tensor | Packed
    if is_sequence:
        # Exporters declare the shape of one item, which the others need not have.
        ranks = range(HIGHEST_OPEN_RANK + 1) if shape is None else [len(shape)]
        elements, table = (
            network.add_input(name, [None], data_type),
            network.add_input(table_port(name), [None, TABLE_COLUMNS], DataType.INT64),
        )
        value = Packed(elements, table, frozenset((None,) * rank for rank in ranks))
    elif shape is not None:
        value = network.add_input(name, shape, data_type)
    elif is_read:
        value = network.add_input_of_any_rank(name, data_type)
    else:
        raise UnsupportedError("it has no stated rank")
    if not (is_optional or is_sequence):
        return value, None
    whole = Maybe(network.add_input(presence_port(name), [], DataType.BOOL), value) if is_optional else value
    return whole, _container(Form.of(whole))


def add_output(network: Network, name: str, value: Value) -> Container | None:
    form = Form.of(value)
    with network.noting(f"output {name!r}"):
        parts = form.parts(Node(network, name, 0, 1), value)
    ports = [name, *[table_port(name)] * (form.outlines is not None), *[presence_port(name)] * form.is_optional]
    for port, tensor in zip(ports, parts):
        network.add_output(port, tensor)
    return None if isinstance(value, Tensor) else _container(form)


def _container(form: Form) -> Container:
    ranks = None if form.outlines is None else tuple(sorted(set(map(len, form.outlines))))
    return Container(form.is_optional, ranks)
