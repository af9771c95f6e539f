"""The files of the command line: pictures, beside the arrays of `storage`."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from armnn_py.cli.pictures import decode_picture, picture_format
from armnn_py.errors import InvalidArgumentError
from armnn_py.lfs import refuse_lfs_pointer
from armnn_py.storage import decode_arrays, reporting
from armnn_py.tensor import Array


def read(path: Path) -> Array | dict[str, Array] | Image.Image:
    """A .npy, .npz or picture, told by its content."""
    with reporting("read", path):
        content = path.read_bytes()
        refuse_lfs_pointer(content)
        if not content.startswith((np.lib.format.MAGIC_PREFIX, b"PK")):
            return decode_picture(io.BytesIO(content))
        return decode_arrays(content)


def encode_picture(picture: Image.Image, path: Path) -> bytes:
    file, name = io.BytesIO(), picture_format(path)
    options: dict[str, Any] = {"quality": 95} if name in ("JPEG", "WEBP") else {}
    try:
        picture.save(file, name, **options)
    except (OSError, ValueError) as error:
        raise InvalidArgumentError(f"cannot write {path}: {error}") from None
    return file.getvalue()
