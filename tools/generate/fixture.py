"""Writes this release's fixture of exported files: `tools/python -m generate.fixture`.

It holds small files that use every spec, their outputs, and a record of the specs. Once a release is out its fixture is
never made again, so raise `__version__` first.
"""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import _native
from armnn_py._native import Kind, ValueType
from armnn_py.model.exported.layout import decoded, tensor_in
from armnn_py.model.model import first_run
from armnn_py.system import numpy_files, storage
from armnn_py.tensor import Array
from generate import ROOT

FOLDER = ROOT / "tests/data/exported"
CURRENT = FOLDER / f"{_native.Exported.RELEASE}.zip"
COMMAND = "tools/python -m generate.fixture"
# A larger file is kept only for an operator that no other has.
_SMALL_BYTES = 16_000


def record_of_specs() -> dict[str, Any]:
    """What a file's meaning depends on, as far as names and types tell."""

    def spelled(field: ValueType) -> str:
        inner = [spelled(field.parts[0])] if field.kind in (Kind.LIST, Kind.OPTIONAL) else []
        return " ".join(filter(None, [field.kind.name.lower(), field.name, *inner]))

    def described(declared: ValueType) -> dict[str, str]:
        if declared.kind == Kind.ENUMERATION:
            return dict.fromkeys(declared.members, "member")
        return {name: spelled(x) + "?" * x.has_default for name, x in zip(declared.members, declared.parts)}

    types = {declared.name: described(declared) for declared in _native.declared_types()}
    types["SizeOperation"] = dict.fromkeys(_native.SIZE_OPERATIONS, "member")
    return {"format": _native.Exported.FORMAT, "arithmetic": _native.Exported.ARITHMETIC, "types": types}


def breaking_changes(old: dict[str, dict[str, str]], new: dict[str, dict[str, str]]) -> list[str]:
    """Between the types of two records: those after which an old file needs a migration."""
    changes = []
    for name, before in old.items():
        now = new.get(name, {})
        changes += [f"{name}.{key} is gone or has another type" for key in before if now.get(key) != before[key]]
        added = (key for key in now if key not in before and now[key] != "member" and not now[key].endswith("?"))
        changes += [f"{name}.{key} is new and has no default" for key in added]
    return changes


def features_of(content: bytes) -> set[tuple[str, ...]]:
    """The operators and other actions in a file, and the fields, flags and members that each one uses."""

    def walk(path: tuple[str, ...], value: Any) -> Iterator[tuple[str, ...]]:
        yield (*path, value) if isinstance(value, str) else path
        for key, item in value.items() if isinstance(value, dict) else ():
            yield from walk((*path, key), item)
        for item in value if isinstance(value, list) else ():
            yield from walk(path, item)

    actions = (step["action"] for step in decoded(np.frombuffer(content, np.uint8)).field("recipe")["steps"])
    return {path for x in actions for path in (walk((x["operator"],), x["spec"]) if "spec" in x else [tuple(x)])}


def unused_operators(features: set[tuple[str, ...]]) -> list[str]:
    return sorted(name for name in _native.operator_names().values() if (name,) not in features)


def recorded_run(content: bytes) -> Array:
    """All the outputs for a file's recorded inputs, as one list of numbers."""
    file, model = decoded(np.frombuffer(content, np.uint8)), ann.load(content)
    inputs = {name: tensor_in(file, x) for name, x in zip(model.inputs, file.field("recording")["inputs"])}
    return np.concatenate([[], *(y.astype(np.float64).ravel() for y in first_run(model, inputs).values())])


def _members() -> Iterator[tuple[str, bytes]]:
    from generate import fixture_models

    seen: set[tuple[str, ...]] = set()
    for name, content, is_wanted in fixture_models.candidates():
        features = features_of(content)
        if is_wanted or any(len(path) == 1 or len(content) <= _SMALL_BYTES for path in features - seen):
            seen |= features
            yield f"{name}.annx", content
            yield f"{name}.npy", numpy_files.encode_npy(recorded_run(content))
    if unused := unused_operators(seen):
        sys.exit(
            f"No model uses {', '.join(unused)}. Add a sweep, or a model or a spec to tools/generate/fixture_models.py."
        )
    yield "specs.json", json.dumps(record_of_specs(), indent=1, sort_keys=True).encode()


def main() -> None:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in _members():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    FOLDER.mkdir(exist_ok=True)
    storage.write_all({CURRENT: packed.getvalue()})
    print(f"Wrote {CURRENT} with {len(archive.namelist()) // 2} models of armnn_py {ann.__version__}.")


if __name__ == "__main__":
    main()
