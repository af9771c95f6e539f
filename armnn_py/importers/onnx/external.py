"""Weights that are stored beside the model's file."""

import math
from pathlib import Path

import numpy as np
import onnx

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.lfs import refuse_lfs_pointer
from armnn_py.limits import check_room
from armnn_py.tensor import Array, DataType


def external_array(stored: onnx.TensorProto, data_type: DataType, model_path: Path | None) -> Array:
    if model_path is None:
        raise UnsupportedError("the weights are in another file, so load the model by its path")
    fields = {entry.key: entry.value for entry in stored.external_data}
    path = file_of(stored, model_path)
    offset, count = int(fields.get("offset", 0)), math.prod(stored.dims)
    nbytes, size = count * data_type.itemsize, path.stat().st_size
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(64), path.name)
    if int(fields.get("length", nbytes)) != nbytes:
        raise ParseError(f"the data's length is {fields['length']}; its shape and type need {nbytes}")
    if not 0 <= offset <= size - nbytes:
        raise ParseError(f"the data is {nbytes} bytes from offset {offset}, but {path.name} has only {size}")
    check_room("the data", nbytes)
    return np.fromfile(path, data_type.dtype, count, offset=offset).reshape(stored.dims)


def file_of(stored: onnx.TensorProto, model_path: Path) -> Path:
    """A link may also lead to where the model's own link does, which is how Hugging Face's cache keeps files."""
    location = {entry.key: entry.value for entry in stored.external_data}.get("location", "")
    relative, folder = Path(location), model_path.parent
    path = (folder / relative).resolve()
    is_inside = path.is_relative_to(folder.resolve()) or path.parent == model_path.resolve().parent
    if relative.is_absolute() or ".." in relative.parts or not is_inside:
        raise ParseError(f"the data's location {location!r} is outside the model's folder")
    if not path.is_file():
        raise ParseError(f"the data's location is {location!r}, and the model's folder has no such file")
    return path
