"""What an ONNX file stores, as the package's types: data types, declared tensors, weights and attributes."""

from pathlib import Path
from typing import Any

import onnx

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError
from armnn_py.importers.onnx.external import external_array
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_formula, is_known, named, unknown


def data_type_of(element_type: int) -> DataType:
    try:
        return DataType.of(onnx.helper.tensor_dtype_to_np_dtype(element_type))
    except (ArmnnError, KeyError):
        names = {number: name for name, number in onnx.TensorProto.DataType.items()}
        raise UnsupportedError(f"the data type {names.get(element_type, element_type)} is not supported") from None


def declared_info(value: onnx.ValueInfoProto) -> TensorInfo:
    if (shape := shape_in(value.type.tensor_type)) is None:
        raise UnsupportedError("it is no tensor of a stated rank")
    return TensorInfo(shape, data_type_of(value.type.tensor_type.elem_type))


def shape_in(declared: onnx.TypeProto.Tensor) -> Shape | None:
    return tuple(map(_size, declared.shape.dim)) if declared.HasField("shape") else None


def with_declared_names(inferred: TensorInfo, value: onnx.ValueInfoProto) -> TensorInfo:
    """Takes the file's name for each size that is no formula of the inputs'. Its numbers are too often stale."""
    names = [size.dim_param for size in value.type.tensor_type.shape.dim]
    if len(names) != inferred.rank or is_known(*inferred.shape):
        return inferred
    return inferred.with_shape(
        named(name) if name.strip("?") and not is_formula(size) else size for size, name in zip(inferred.shape, names)
    )


def _size(size: onnx.TensorShapeProto.Dimension) -> int:
    """Exporters write an unknown size as nothing, as -1 or as "?"."""
    if size.HasField("dim_value") and size.dim_value >= 0:
        return size.dim_value
    return named(size.dim_param) if size.dim_param.strip("?") else unknown()


def type_proto(info: TensorInfo) -> onnx.TypeProto:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(info.data_type.dtype)
    return onnx.helper.make_tensor_type_proto(element_type, [size if is_known(size) else None for size in info.shape])


def array_of(stored: onnx.TensorProto, path: Path | None) -> Array:
    """`path` is the model's."""
    info = TensorInfo(stored.dims, data_type_of(stored.data_type))
    try:
        if onnx.external_data_helper.uses_external_data(stored):
            return external_array(stored, info.data_type, path)
        return onnx.numpy_helper.to_array(stored)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise ParseError(f"the data cannot be read: {error}") from None


def attribute_value(attribute: onnx.AttributeProto, path: Path | None) -> Any:
    if attribute.ref_attr_name:
        raise ParseError(f"the attribute {attribute.name!r} refers to one of a function, outside any function")
    value = onnx.helper.get_attribute_value(attribute)
    if attribute.type == attribute.TENSOR:
        return array_of(value, path)
    if attribute.type == attribute.STRING:
        return value.decode(errors="replace")
    if attribute.type == attribute.STRINGS:
        return [item.decode(errors="replace") for item in value]
    return value
