"""Arrays as .npy and .npz."""

import contextlib
import io
import math
import urllib.parse
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armnn_py.errors import ParseError


def decode_npy(content: bytes) -> NDArray[Any]:
    npy = np.lib.format
    with _reporting_damage():
        file = io.BytesIO(content)
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise ValueError("it holds pickled objects, which are never loaded")
        if not 0 <= math.prod(shape) * dtype.itemsize <= len(content) - file.tell():
            raise ValueError(f"it is damaged or cut short, with too little data for the shape {shape}")
        return npy.read_array(io.BytesIO(content), allow_pickle=False)


class Archive(Mapping[str, NDArray[Any]]):
    """A .npz. Only the arrays that are asked for are decoded, so the rest may be anything."""

    def __init__(self, content: bytes) -> None:
        with _reporting_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._members = {name.removesuffix(".npy"): name for name in self._zip.namelist()}

    def __getitem__(self, key: str) -> NDArray[Any]:
        member = self._members[key]
        with _reporting_damage():
            content = self._zip.read(member)
        return decode_npy(content)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


@contextlib.contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A header is parsed as Python, with all its warnings.
            yield
    except Exception as error:  # The errors of NumPy, zipfile and its codecs have no other base in common.
        raise ParseError(f"NumPy's format cannot be read: {' '.join(str(error).split()) or repr(error)}") from None


def archive_key(name: str) -> str:
    """A tensor's key in a .npz: its name, but percent-encoded if it would be unsafe or ambiguous as a file's name."""
    is_plain = name.isprintable() and ".." not in name.split("/") and not {"\\", "%"} & set(name)
    return name if is_plain else urllib.parse.quote(name, safe="")


def encode_npy(array: NDArray[Any]) -> bytes:
    """The format lacks the types of ml_dtypes. Their floats are stored as float32, and their integers as int8."""
    if array.dtype.type.__module__ == "ml_dtypes":
        array = array.astype(np.float32 if "float" in array.dtype.name else np.int8)
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def encode_npz(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    # numpy.savez would take a tensor named "file" or "allow_pickle" for its own argument.
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(f"{archive_key(name)}.npy", encode_npy(array))
    return file.getvalue()
