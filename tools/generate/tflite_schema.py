"""armnn_py/importers/tflite/schema.py, from the classes that flatc wrote for the package tflite."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import tflite
from flatbuffers import number_types

VERSION = f"tflite {tflite.__version__}"

_HEAD = f'''"""TFLite's schema, as of {VERSION}. `tools/python -m generate` writes this file.

That package takes longer to import than a model takes to load. flatbuffer.py says how to read these tables.
"""

# fmt: off
'''


def text() -> str:
    classes = {name: kind for name, kind in sorted(vars(tflite).items()) if inspect.isclass(kind)}
    lines = ["ENUMERATIONS: dict[str, dict[int, str]] = {"]
    for name, kind in classes.items():
        if "Init" not in vars(kind):
            members = {number: member for member, number in vars(kind).items() if not member.startswith("_")}
            lines += _entry(name, [f"{number}: {member!r}," for number, member in members.items()])
    lines += ["}", "", "TABLES: dict[str, dict[str, tuple[int, str, object]]] = {"]
    for name, kind in classes.items():
        if "Init" in vars(kind):
            lines += _entry(
                name, [f"{field!r}: {_field(kind, method)!r}," for field, method in accessors(kind).items()]
            )
    return _HEAD + "\n".join([*lines, "}\n"]).replace("'", '"')


def accessors(kind: type) -> dict[str, str]:
    """The method for each field of a table, by its name in the schema."""
    methods = (name for name, member in vars(kind).items() if inspect.isfunction(member))
    fields = (name for name in methods if not name.endswith(("Init", "AsNumpy", "Length", "IsNone")))
    return {re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(): name for name in fields}


def _field(kind: Any, method: str) -> tuple[int, str, object]:
    source = inspect.getsource(getattr(kind, method))
    slot, default = int(re.findall(r"Offset\((\d+)\)", source)[0]), None
    if flags := re.search(r"\.Get\(flatbuffers\.number_types\.(\w+)", source):
        form = getattr(number_types, flags[1]).packer_type.format[-1]
    elif table := re.search(r"obj = (\w+)\(\)", source):
        form = table[1]
    else:
        form = "string" if ".String(" in source else "union"
    if f"{method}Length" in vars(kind):
        form = f"[{form}]"
    elif flags:
        # A table with no fields gives the defaults.
        default = getattr(kind.GetRootAs(bytes([8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0])), method)()
    return slot, form, default


def _entry(name: str, items: list[str]) -> Iterator[str]:
    line = f"    {name!r}: {{"
    for item in items:
        if len(line) + len(item) > 117:
            yield line.rstrip()
            line = " " * 8
        line += f"{item} "
    yield line.removesuffix(", ") + "},"
