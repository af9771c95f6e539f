"""Weights that are stored beside the model's file.

A model can return its weights as an output, so it may name only files that are plainly weights. docs/robustness.md has
the rule.
"""

import math
import re
from pathlib import Path

import numpy as np
import onnx

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.system.lfs import refuse_lfs_pointer
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, DataType

# The numbers are those of weights that are split among several files.
_EXTENSION = re.compile(r"\.((onnx_?)?data(_\d+)?|bin|pb|safetensors|weights?)", re.IGNORECASE)
# What onnx.save makes up for want of a name. Nobody can guess another file's.
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-1[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
# torch.onnx writes "_" for these, in the file that it names after a tensor.
_UNSAFE_IN_A_NAME = re.compile(r'[\\/:?"<>|]')
# Hugging Face's cache has a file's content in CACHE/REPOSITORY/blobs/DIGEST, or in CACHE/blobs/DI/DIGEST.
_BLOB = re.compile(r"(?P<cache>.*)/([^/]+/blobs|blobs/[0-9a-f]{2})/[0-9a-f]{40,64}")


def external_array(stored: onnx.TensorProto, data_type: DataType, model_path: Path | None) -> Array:
    if model_path is None:
        raise UnsupportedError("the weights are in another file, so load the model by its path")
    fields = _fields(stored)
    offset, count = int(fields.get("offset", 0)), math.prod(stored.dims)
    nbytes, location = -(-count * data_type.bits // 8), location_of(stored)
    path = _permitted_file(location, model_path, stored.name, nbytes)
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(64), location)
    if int(fields.get("length", nbytes)) != nbytes:
        raise ParseError(f"the data's length is {fields['length']}; its shape and type need {nbytes}")
    size = path.stat().st_size
    if not 0 <= offset <= size - nbytes:
        raise ParseError(f"the data is {nbytes} bytes from offset {offset}, but {location} has only {size}")
    check_room("the data", count * data_type.itemsize)
    if data_type.bits < 8:
        packed = np.fromfile(path, np.uint8, nbytes, offset=offset).tobytes()
        return onnx.numpy_helper.to_array(
            onnx.TensorProto(data_type=stored.data_type, dims=stored.dims, raw_data=packed)
        )
    return np.fromfile(path, data_type.dtype, count, offset=offset).reshape(stored.dims)


def location_of(stored: onnx.TensorProto) -> str:
    """As the model has it, unchecked."""
    return _fields(stored).get("location", "")


def _fields(stored: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in stored.external_data}


def _permitted_file(location: str, model_path: Path, tensor: str, nbytes: int) -> Path:
    # An outline has its weights in the model's own file.
    if location == model_path.name:
        return model_path
    path = (model_path.parent / location).resolve()
    names = [Path(location), _name_behind_links(path, model_path) or Path(location)]
    if any(name.is_absolute() or ".." in name.parts for name in names):
        raise ParseError(f"the data's location {location!r} is outside the model's folder")
    if any(part.startswith(".") for name in names for part in name.parts):
        raise ParseError(f"the data's location {location!r} is hidden, or leads to what is; such files are never read")
    if not path.is_file():
        raise ParseError(f"the data's location is {location!r}, and the model's folder has no such file")
    own_names = (tensor, _UNSAFE_IN_A_NAME.sub("_", tensor))
    for name in names:
        is_its_own = len(name.parts) == 1 and name.name in own_names and path.stat().st_size == nbytes
        if not (is_its_own or _EXTENSION.fullmatch(name.suffix) or _UUID.fullmatch(str(name))):
            with path.open("rb") as file:
                refuse_lfs_pointer(file.read(64), location)
            raise ParseError(
                f"the data's location {location!r} is not a file of weights: {str(name)!r} must have an extension such"
                f" as .data, .onnx_data or .bin, or else lie beside the model with the tensor's name and {nbytes} bytes"
            )
    return path


def _name_behind_links(path: Path, model_path: Path) -> Path | None:
    """From the model's folder or that of its own link's target, or else absolute. A blob in its cache has no name."""
    target = model_path.resolve()
    weights, model = _BLOB.fullmatch(str(path)), _BLOB.fullmatch(str(target))
    if weights and model and weights["cache"] == model["cache"]:
        return None
    if path.parent == target.parent:
        return Path(path.name)
    folder = model_path.parent.resolve()
    return path.relative_to(folder) if path.is_relative_to(folder) else path
