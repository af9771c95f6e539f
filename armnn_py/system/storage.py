"""Writing files so that a failure leaves what was there."""

import contextlib
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path

from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context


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
    import shutil
    import tempfile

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
