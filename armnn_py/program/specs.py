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


_DECLARED = {declared.name: declared for declared in _native.declared_types()}
_OPERATOR_NAMES = _native.operator_names()


def __getattr__(name: str) -> object:
    """A class is made on first use, since a job needs few of them."""
    if (declared := _DECLARED.get(name)) is None:
        raise AttributeError(f"there is no spec {name!r}")
    if declared.kind == _native.Kind.ENUMERATION:
        members = {member.upper(): number for number, member in enumerate(declared.members) if member != "none"}
        made = enum.Enum(name, members, module=__name__)
    elif name in _OPERATOR_NAMES:
        made = type(name, (Spec,), {"operator_name": _OPERATOR_NAMES[name]})
    else:
        made = type(name, (Record,), {})
    return globals().setdefault(name, made)
