"""Arrays as .npy and .npz, and writing files so that a failure leaves what was there."""

import contextlib
import io
import math
import os
import shutil
import tempfile
import urllib.parse
import warnings
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError, with_context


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


def check_writable(path: Path) -> None:
    """Finds the usual mistakes before the work is done."""
    if not path.parent.is_dir():
        raise InvalidArgumentError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise InvalidArgumentError(f"cannot write {path}: it exists, and is not a regular file")


def check_apart(written: Iterable[Path], read: Iterable[Path]) -> None:
    """Refuses to write a file that is also read, or to write one twice, by whatever names."""
    taken = {identity(path): f"it would replace {path}, which this command reads" for path in read}
    for path in written:
        if (key := identity(path)) in taken:
            raise InvalidArgumentError(f"cannot write {path}: {taken[key]}")
        taken[key] = f"another result goes to the same file, {path}"


def identity(path: Path) -> Hashable:
    """Equal for all the names of one file, even before it exists."""
    # Resolved as `write_all` does, for which "missing/../file" is "file".
    try:
        status = os.stat(path := Path(os.path.realpath(path)))
    except (OSError, ValueError):
        return path
    return status.st_dev, status.st_ino


def write_all(contents: Mapping[Path, bytes | Iterable[bytes | memoryview]]) -> None:
    """Writes each file, whole or in parts, beside its place, and moves them there only when all are complete."""
    with contextlib.ExitStack() as folders:
        moves = []
        for path, content in contents.items():
            with reporting("write", path):
                target = Path(os.path.realpath(path))
                # A temporary file would be private; one in a temporary folder has the usual permissions.
                draft = Path(folders.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=target.parent)), "draft")
                with draft.open("wb") as file:
                    file.writelines([content] if isinstance(content, bytes) else content)
                if target.exists():
                    shutil.copymode(target, draft)
                moves.append((draft, target))
        for draft, target in moves:
            with reporting("write", target):
                draft.replace(target)


@contextlib.contextmanager
def reporting(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidArgumentError(f"cannot {verb} {path}: {error.strerror or error}") from None
    except ArmnnError as error:
        raise with_context(str(path), error) from None
