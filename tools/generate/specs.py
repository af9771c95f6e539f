"""The stub of armnn_py/program/specs.py, from the fields that the headers under cpp/ list."""

from armnn_py import _native
from armnn_py._native import Kind, ValueType

_HEAD = '''"""`tools/python -m generate` writes this file. The headers under cpp/ say what the fields mean."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from numpy.typing import NDArray

# A field that can follow from the shapes of a model's inputs.
Size: TypeAlias = int

class Record: ...

class Spec(Record):
    operator_name: ClassVar[str]
'''
_SIMPLE = {
    Kind.FLAG: "bool",
    Kind.INTEGER: "int",
    Kind.SIZE: "Size",
    Kind.REAL: "float",
    Kind.TABLE: "NDArray[Any]",
}


def _annotation(field: ValueType) -> str:
    if field.kind == Kind.LIST:
        return f"Sequence[{_annotation(field.parts[0])}]"
    if field.kind == Kind.OPTIONAL:
        return f"{_annotation(field.parts[0])} | None"
    if field.kind == Kind.ENUMERATION and field.has_default:
        return f"{field.name} | None"
    return _SIMPLE.get(field.kind, field.name)


def _declaration(declared: ValueType) -> str:
    if declared.kind == Kind.ENUMERATION:
        head = f"class {declared.name}(enum.Enum):"
        lines = [f"{member.upper()} = ..." for member in declared.members if member != "none"]
    else:
        base = "Spec" if declared.name in _native.operator_names() else "Record"
        head = f"@dataclass(kw_only=True)\nclass {declared.name}({base}):"
        fields = zip(declared.members, declared.parts)
        lines = [f"{name}: {_annotation(field)}{' = ...' * field.has_default}" for name, field in fields]
    return "\n    ".join([head, *lines]) + "\n"


def text() -> str:
    return "\n".join([_HEAD, *map(_declaration, _native.declared_types())])
