"""Reads a model file. The importers are loaded on first use, since their libraries are slow to import."""

import os
from collections.abc import Sequence
from pathlib import Path

from armnn_py import _native, hub
from armnn_py.backends import WorkloadFactory
from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError, with_context
from armnn_py.graph import Model, Network
from armnn_py.limits import MemoryBudget, check_room
from armnn_py.tensor import TensorInfo

Source = str | os.PathLike[str] | bytes | bytearray | memoryview


def load(
    path_or_bytes: Source,
    threads: int | None = None,
    isa: str | None = None,
    backends: Sequence[str | WorkloadFactory] = ("CpuAcc",),
    *,
    max_memory: int | None = None,
    winograd: bool = True,
) -> Model:
    """Loads an ONNX or TFLite model from a path, bytes or `hf://OWNER/REPO/FILE`.

    One that cannot run is refused here, with every node at fault.
    """
    with MemoryBudget(max_memory).applied():
        network = read_network(path_or_bytes)
    return Model(network, threads, isa, backends, max_memory=max_memory, winograd=winograd)


def read_network(source: Source) -> Network:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return _parse(bytes(source), path=None)
    if not isinstance(source, (str, os.PathLike)):
        raise InvalidArgumentError(f"the model is a {type(source).__name__}; expected a path or the file's bytes")
    path = Path(hub.local_path(source) if isinstance(source, str) else source)
    try:
        check_room(str(path), path.stat().st_size)
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InvalidArgumentError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    try:
        return _parse(content, path)
    except ArmnnError as error:
        raise with_context(str(path), error) from None


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def declared_signature(content: bytes) -> tuple[dict[str, TensorInfo], dict[str, TensorInfo]]:
    """What a file says about its inputs and outputs, for a model that cannot be loaded."""
    if is_tflite(content):
        from armnn_py.importers.tflite.graph import declared_signature
    else:
        from armnn_py.importers.onnx.signature import declared_signature
    return declared_signature(content)


def _parse(content: bytes, path: Path | None) -> Network:
    if content.startswith(b"version https://git-lfs"):
        raise ParseError("this is a Git LFS pointer, not a model; fetch the file with `git lfs pull`")
    with _native.StandardFloatMode():
        if is_tflite(content):
            from armnn_py.importers.tflite import import_tflite

            return import_tflite(content)
        from armnn_py.importers.onnx import import_onnx

        return import_onnx(content, path)
