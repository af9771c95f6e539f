"""The file of a recording. docs/verifying.md defines the format.

Users keep these files, so every release reads every earlier format. A new field of the manifest that older readers may
ignore needs no new version. Any other change does, and so does a change to `digest` or to the model's hash.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.system import numpy_files, storage
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.conform import conform
from armnn_py.tensor.digest import digest, sha256

FORMAT_VERSION = 1
_VERSION_KEY = "armnn_py_recording"

FileName = str | os.PathLike[str]
T = TypeVar("T")


class LayerDigest(NamedTuple):
    layer: str
    workload: str
    digest: str


@dataclass(frozen=True)
class Recording:
    package_version: str
    model_hash: str
    machine: str  # for people to read
    backends: Sequence[str]
    winograd: bool
    shapes: Mapping[str, Any]
    seed: int
    signature: str | None
    inputs: Mapping[str, Array]
    outputs: Mapping[str, Array]
    layers: Sequence[LayerDigest]


def digest_of_all(arrays: Sequence[Array]) -> str:
    return sha256(digest(array).encode() for array in arrays)


def path_of(name: FileName) -> Path:
    if not isinstance(name, (str, os.PathLike)):
        raise InvalidArgumentError(f"the recording is a {type(name).__name__}; expected a path")
    return Path(name)


def write(recording: Recording, path: Path) -> None:
    manifest = vars(recording) | {"layers": [layer._asdict() for layer in recording.layers]}
    arrays = {_VERSION_KEY: np.array(FORMAT_VERSION, np.int64)}
    for role, tensors in (("input", recording.inputs), ("output", recording.outputs)):
        manifest[f"{role}s"] = [{"name": name, "type": x.dtype.name} for name, x in tensors.items()]
        for number, array in enumerate(tensors.values()):
            arrays[f"{role}_{number}"] = array.view(_stored_as(DataType.of(array.dtype)).dtype)
    arrays["manifest"] = np.array(json.dumps(manifest))
    storage.write_all({path: numpy_files.encode_npz(arrays)})


def read(path: Path) -> Recording:
    with storage.reporting("read", path):
        content = path.read_bytes()
        arrays = numpy_files.Archive(content) if content.startswith(b"PK") else None
        if arrays is None or _VERSION_KEY not in arrays:
            raise ParseError("this is not a recording; `armnn-py record` makes one")
        try:
            version = _field(_scalars(arrays, _VERSION_KEY), _VERSION_KEY, int)
            if version > FORMAT_VERSION:
                raise UnsupportedError(
                    f"the recording has format version {version}, and this release reads up to {FORMAT_VERSION};"
                    " upgrade armnn_py"
                )
            if version < 1:
                raise ValueError(f"its format version is {version}")
            return _from_format_1(arrays)
        except (RecursionError, ValueError) as error:
            raise ParseError(f"the recording is damaged: {error}") from None


def _from_format_1(arrays: Mapping[str, Array]) -> Recording:
    manifest = json.loads(_field(_scalars(arrays, "manifest"), "manifest", str))

    def tensors(role: str) -> dict[str, Array]:
        found = {}
        for number, entry in enumerate(_field(manifest, f"{role}s", list)):
            data_type, stored = DataType.of(_field(entry, "type", str)), _field(arrays, f"{role}_{number}", np.ndarray)
            if stored.dtype.name != str(_stored_as(data_type)):
                raise ValueError(f"{role}_{number} is {stored.dtype}; expected {data_type}")
            found[_field(entry, "name", str)] = conform(stored, _stored_as(data_type)).view(data_type.dtype)
        return found

    return Recording(
        package_version=_field(manifest, "package_version", str),
        model_hash=_field(manifest, "model_hash", str),
        machine=_field(manifest, "machine", str),
        backends=list(map(str, _field(manifest, "backends", list))),
        winograd=_field(manifest, "winograd", bool),
        shapes=_field(manifest, "shapes", dict) if "shapes" in manifest else {},
        seed=_field(manifest, "seed", int) if "seed" in manifest else 0,
        signature=None if manifest.get("signature") is None else _field(manifest, "signature", str),
        inputs=tensors("input"),
        outputs=tensors("output"),
        layers=[
            LayerDigest(*(_field(entry, key, str) for key in LayerDigest._fields))
            for entry in _field(manifest, "layers", list)
        ],
    )


def _stored_as(data_type: DataType) -> DataType:
    if data_type.is_storage:
        return DataType.UINT8
    return DataType.UINT16 if data_type is DataType.BFLOAT16 else data_type


def _scalars(arrays: Mapping[str, Array], key: str) -> dict[str, Any]:
    return {key: _field(arrays, key, np.ndarray).tolist()}


def _field(holder: object, key: str, kind: type[T]) -> T:
    value = holder.get(key) if isinstance(holder, Mapping) else None
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} is missing, or of the wrong type")
    return value
