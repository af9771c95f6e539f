"""The native operators' specs, with the records and enums in them, as the headers under cpp/ declare them.

specs.pyi lists them. `tools/python -m generate` writes it.
"""

import enum
from types import SimpleNamespace

from armnn_py import _native


class Record(SimpleNamespace):
    """Its fields are given by name. A flag, a list, and whatever may be None can be left out."""


class Spec(Record):
    """All that a native operator is made from, besides the target."""

    operator_name: str


def _define() -> None:
    operator_names = _native.operator_names()
    for declared in _native.declared_types():
        name = declared.name
        if declared.kind == _native.Kind.ENUMERATION:
            members = {member.upper(): number for number, member in enumerate(declared.members) if member != "none"}
            globals()[name] = enum.Enum(name, members, module=__name__)
        elif name in operator_names:
            globals()[name] = type(name, (Spec,), {"operator_name": operator_names[name]})
        else:
            globals()[name] = type(name, (Record,), {})


_define()
