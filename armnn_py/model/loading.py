"""Reads a model file. The importers are loaded on first use, since their libraries are slow to import."""

import contextlib
import numbers
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from armnn_py import _native
from armnn_py.backends import WorkloadFactory
from armnn_py.errors import ArmnnError, InvalidArgumentError, UnsupportedError, with_context
from armnn_py.graph.definition import Definition
from armnn_py.model.compiled import Compiled, Settings, optimized
from armnn_py.model.exported.layout import is_exported
from armnn_py.model.exported.opening import ExportedFile
from armnn_py.model.model import Model
from armnn_py.planning.input_shapes import GivenShapes, InputShapes
from armnn_py.system import hub, storage
from armnn_py.system.lfs import refuse_lfs_pointer
from armnn_py.system.limits import MemoryBudget, check_room
from armnn_py.system.tracing import untraced
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.digest import sha256

if TYPE_CHECKING:
    import onnx

Source: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | onnx.ModelProto"

Declared: TypeAlias = tuple[dict[str, TensorInfo], dict[str, TensorInfo]]  # inputs and outputs

# A model keeps a file up to this size in memory. A larger one is read again, if a pickle or a recording needs it.
_MOST_KEPT_BYTES = 2**24
_HEADER_BYTES = 8


@untraced
def load(
    path_or_bytes: Source,
    threads: int | None = None,
    isa: str | None = None,
    backends: Sequence[str | WorkloadFactory] = ("CpuAcc",),
    *,
    max_memory: int | None = None,
    winograd: bool = True,
    shapes: GivenShapes | None = None,
    seed: int = 0,
    signature: str | None = None,
) -> Model:
    """Loads an ONNX, TFLite or exported model from a path, bytes, an `onnx.ModelProto` or `hf://OWNER/REPO/FILE`.

    One that cannot run is refused here, with every node at fault. `shapes` replaces what the file declares for some
    inputs. A size in it is a number, or else a name or None, which each run sets. `seed` is for random
    operators: a run is a function of the inputs and the seed. `signature` picks one of a TFLite file's, whose names
    the inputs and outputs then have.
    """
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or not 0 <= (seed := int(seed)) < 2**64:
        raise InvalidArgumentError(f"seed is {seed!r}; expected a whole number from 0 to 2^64 - 1")
    if not isinstance(signature, str | None):
        raise InvalidArgumentError(f"signature is {signature!r}; expected the name of one")
    settings = Settings(threads, isa, backends, max_memory, winograd, InputShapes(shapes).as_json(), seed, signature)
    source = local_path(path_or_bytes) if isinstance(path_or_bytes, (str, os.PathLike)) else path_or_bytes
    if file := exported_file(source):
        with storage.reporting("read", source) if isinstance(source, Path) else contextlib.nullcontext():
            return Model.of(file.compiled(settings))
    with MemoryBudget(max_memory).applied():
        origin, definition = read_model(source, shapes, seed, signature)
    ports, (planner, graph) = definition.signature, optimized(definition, settings)
    del definition  # it has every weight as the file does
    return Model.of(Compiled.planned(origin, ports, settings, planner, graph))


def exported_file(source: Source) -> ExportedFile | None:
    """None for any other source, even one that cannot be read."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return ExportedFile.copied(content) if is_exported(content := bytes(source)) else None
    if not (isinstance(source, Path) and os.path.isfile(source)):  # A pipe cannot be read twice.
        return None
    with storage.reporting("read", source), source.open("rb") as file:
        return ExportedFile.mapped(source) if is_exported(file.read(_HEADER_BYTES)) else None


class Choices(NamedTuple):
    """What `load` is told about reading a file."""

    shapes: InputShapes
    seed: int
    signature: str | None


def read_model(
    source: Source, shapes: GivenShapes | None = None, seed: int = 0, signature: str | None = None
) -> tuple["ModelFile", Definition]:
    choices = Choices(InputShapes(shapes), seed, signature)
    # Nobody has a ModelProto without having imported onnx.
    if isinstance(source, getattr(sys.modules.get("onnx"), "ModelProto", ())):
        from armnn_py.importers.onnx.whole import serialized

        source = serialized(source, "the model's weights")
    if isinstance(source, (bytes, bytearray, memoryview)):
        return (file := ModelFile(bytes(source), choices)), file.definition()
    if not isinstance(source, (str, os.PathLike)):
        raise InvalidArgumentError(f"the model is a {type(source).__name__}; expected a path, bytes or a ModelProto")
    path = local_path(source)
    try:
        check_room(str(path), size := path.stat().st_size)
        with path.open("rb") as stream:
            is_large = size > _MOST_KEPT_BYTES
            content = stream.read(_HEADER_BYTES if is_large else None)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InvalidArgumentError(f"cannot read {path}: {cause}") from None
    try:
        definition = _parse(_large_file(path, content) if is_large else content, path, choices)
    except ArmnnError as error:
        raise with_context(str(path), error) from None
    return ModelFile(None if is_large else content, choices, path.absolute()), definition


def local_path(name: str | os.PathLike[str]) -> Path:
    """A model that is named `hf://...` is downloaded, with its weights. Any other name is a path already."""
    if not (isinstance(name, str) and name.startswith(hub.SCHEME)):
        return Path(name)
    path = (file := hub.HubFile.named(name)).download()
    for location in _weight_locations(path):
        # Loading refuses the others, and says why.
        if not Path(location).is_absolute() and not any(part.startswith(".") for part in Path(location).parts):
            file.beside(location).download()
    return path


def files_of(path: Path) -> list[Path]:
    """A model's file, and those that it names for its weights."""
    return [path, *(path.parent / location for location in _weight_locations(path))]


def _weight_locations(path: Path) -> list[str]:
    if not path.is_file():  # A pipe cannot be read twice.
        return []
    with storage.reporting("read", path):
        with path.open("rb") as file:
            refuse_lfs_pointer(header := file.read(64))
        if is_tflite(header) or is_exported(header):
            return []
        return _locations_in(_large_file(path, header), path)


def _locations_in(content: bytes, path: Path) -> list[str]:
    if is_tflite(content):
        return []
    from armnn_py.importers.onnx.whole import external_locations

    return [name for name in external_locations(content) if name not in ("", path.name)]


def _large_file(path: Path, header: bytes) -> bytes:
    # An outline refers to the file by its name, which must be text for that.
    if is_tflite(header) or not path.name.isprintable():
        return path.read_bytes()
    from armnn_py.importers.onnx.outline import outline

    return outline(path)


class ModelFile:
    """The `Origin` of a model that was loaded."""

    def __init__(self, content: bytes | None, choices: Choices, path: Path | None = None, known_hash: str = "") -> None:
        self._kept, self._choices = content, choices
        self._path, self._hash, self._loaded_ns = path, known_hash, time.time_ns()
        self._folder = path and storage.identity(path.parent)

    def definition(self) -> Definition:
        if not (path := self._path):
            return _parse(self._content(), None, self._choices)
        # Not through `whole`, which would copy all the weights, and which ONNX limits to 2 GiB.
        if (content := self._kept) is None:
            self._check_unchanged(path)
            with storage.reporting("read", path), path.open("rb") as file:
                content = _large_file(path, file.read(_HEADER_BYTES))
        for location in _locations_in(content, path):
            self._check_unchanged(path.parent / location)
        return _parse(content, path, self._choices)

    def files(self) -> list[Path]:
        return files_of(self._path) if self._path else []

    def hash(self) -> str:
        """SHA-256 of the file, followed by any weights that it keeps in other files. Recordings hold this."""
        self._hash = self._hash or f"sha256:{sha256(self._parts())}"
        return self._hash

    def _parts(self) -> Iterator[bytes]:
        yield (content := self._content())
        if self._path and not is_tflite(content):
            from armnn_py.importers.onnx.whole import external_weights

            yield from (weights.tobytes() for weights in external_weights(content, self._path, self._check_unchanged))

    def whole(self) -> bytes:
        """A file that needs no other."""
        content = self._content()
        if not self._path or is_tflite(content):
            return content
        from armnn_py.importers.onnx.whole import with_weights_inside

        return with_weights_inside(content, self._path, self._check_unchanged)

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.whole(), self._choices, None, self.hash())

    def _content(self) -> bytes:
        if self._kept is not None:
            return self._kept
        assert self._path
        self._check_unchanged(self._path)
        return self._path.read_bytes()

    def _check_unchanged(self, path: Path) -> None:
        assert self._path
        # A folder or a link may have been switched to other files, which are older than the load.
        is_there = path.exists() and storage.identity(self._path.parent) == self._folder
        if not is_there or max(path.stat().st_ctime_ns, path.lstat().st_ctime_ns) > self._loaded_ns:
            raise InvalidArgumentError(f"{path} has changed or gone since the model was loaded; load it again")


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def declared_signature(content: bytes, signature: str | None = None) -> Declared:
    """What a file says about its inputs and outputs, for a model that cannot be loaded."""
    if is_tflite(content):
        from armnn_py.importers.tflite import signatures

        return signatures.declared_signature(content, signature)
    from armnn_py.importers.onnx.signature import declared_signature

    return declared_signature(content)


def signatures_in(path: Path) -> dict[str, Declared]:
    """Those of a TFLite file, in the order of their subgraphs."""
    if not path.is_file():  # A pipe cannot be read twice.
        return {}
    with storage.reporting("read", path), path.open("rb") as file:
        if not is_tflite(header := file.read(_HEADER_BYTES)):
            return {}
        from armnn_py.importers.tflite.signatures import declared_signatures

        return declared_signatures(header + file.read())


def _parse(content: bytes, path: Path | None, choices: Choices) -> Definition:
    refuse_lfs_pointer(content)
    if is_exported(content):
        raise UnsupportedError("this is an exported file, which only `load` opens, from a regular file or from bytes")
    with _native.StandardFloatMode():
        if is_tflite(content):
            from armnn_py.importers.tflite import import_tflite

            return import_tflite(content, choices.shapes, choices.signature)
        if choices.signature is not None:
            raise InvalidArgumentError(f"signature is {choices.signature!r}, but only a TFLite model has signatures")
        from armnn_py.importers.onnx import import_onnx

        return import_onnx(content, path, choices.shapes, choices.seed)
