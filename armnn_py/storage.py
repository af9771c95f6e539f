"""Arrays as .npy and .npz, and writing files so that a failure leaves what was there."""

import contextlib
import io
import os
import shutil
import tempfile
import tokenize
import urllib.parse
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError, with_context
from armnn_py.tensor import Array, DataType

# What NumPy lets through from a damaged file.
_DAMAGE = (EOFError, RuntimeError, SyntaxError, ValueError, tokenize.TokenError, zipfile.BadZipFile, zlib.error)


def decode_arrays(content: bytes) -> Array | dict[str, Array]:
    """A .npy or a .npz."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except _DAMAGE as error:
        problem = "it holds pickled objects, which are never loaded" if "pickle" in str(error) else error
        raise ParseError(f"NumPy's format cannot be read: {problem}") from None


def archive_key(name: str) -> str:
    """A tensor's key in a .npz: its name, but percent-encoded if it would be unsafe or ambiguous as a file's name."""
    is_plain = name.isprintable() and ".." not in name.split("/") and not {"\\", "%"} & set(name)
    return name if is_plain else urllib.parse.quote(name, safe="")


def encode_npy(array: Array) -> bytes:
    """The format has no bfloat16, which is stored as float32."""
    file = io.BytesIO()
    np.save(file, array.astype(np.float32) if array.dtype == DataType.BFLOAT16.dtype else array)
    return file.getvalue()


def encode_npz(arrays: Mapping[str, Array]) -> bytes:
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


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Writes each file beside its place, and moves them there only when all are complete."""
    with contextlib.ExitStack() as folders:
        moves = []
        for path, content in contents.items():
            with reporting("write", path):
                target = Path(os.path.realpath(path))
                # A temporary file would be private; one in a temporary folder has the usual permissions.
                draft = Path(folders.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=target.parent)), "draft")
                draft.write_bytes(content)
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
