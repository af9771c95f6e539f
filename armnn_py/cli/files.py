"""The input files of the command line."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from armnn_py.cli.picture_files import Picture, decode_picture, picture_suffixes
from armnn_py.cli.sounds import Sound, decode_wav, is_wav
from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.system.lfs import refuse_lfs_pointer
from armnn_py.system.numpy_files import Archive, decode_npy
from armnn_py.system.storage import reporting
from armnn_py.tensor import Array

FORMATS = "pictures (PNG, JPEG, TIFF, WebP, BMP and others), WAV, NumPy's .npy and .npz, and ONNX's .pb"


class OnnxTensor(NamedTuple):
    name: str
    values: Array


def read(path: Path) -> Array | Archive | Picture | Sound | OnnxTensor:
    """Each is told by its content, but for a .pb, which has no mark of its own."""
    with reporting("read", path):
        content = path.read_bytes()
        refuse_lfs_pointer(content)
        if content.startswith(np.lib.format.MAGIC_PREFIX):
            return decode_npy(content)
        if content.startswith(b"PK"):
            return Archive(content)
        if is_wav(content):
            return decode_wav(content, str(path))
        if path.suffix.lower() == ".pb":
            return _decode_tensor(content, path)
        if (picture := decode_picture(content)) is None:
            raise ParseError(f"the format is not one that can be read, or the file is damaged. Inputs are {FORMATS}")
        return picture


def inputs_in(folder: Path) -> list[Path]:
    """The files whose names say that they are inputs, in the order of those names."""
    suffixes = {*picture_suffixes(), ".wav", ".npy", ".npz"}
    with reporting("read", folder):
        visible = [path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir()]
    if not (found := sorted(path for path in visible if path.suffix.lower() in suffixes)):
        raise InvalidArgumentError(f"the folder {folder} holds no input. Inputs are {FORMATS}")
    return found


def _decode_tensor(content: bytes, path: Path) -> OnnxTensor:
    import onnx
    from google.protobuf.message import DecodeError

    from armnn_py.importers.onnx.stored import array_of

    try:
        stored = onnx.load_tensor_from_string(content)
    except (DecodeError, UnicodeDecodeError):
        stored = onnx.TensorProto()
    if not stored.data_type:
        raise ParseError("this is not one of ONNX's tensors, or it is damaged or cut short")
    return OnnxTensor(stored.name, array_of(stored, path))
