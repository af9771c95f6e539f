"""Errors that are the package's own, and also of the built-in kind that a PyArmNN script catches."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from armnn_py.errors import ArmnnError, InvalidArgumentError

_Value = TypeVar("_Value")


@functools.cache
def _also(kind: type[ArmnnError], builtin: type[Exception]) -> type[ArmnnError]:
    return kind if issubclass(kind, builtin) else type(kind.__name__, (kind, builtin), {"__module__": kind.__module__})


@contextlib.contextmanager
def runtime_errors() -> Iterator[None]:
    """RuntimeError is what PyArmNN makes of Arm NN's exceptions."""
    try:
        yield
    except ArmnnError as error:
        kind: type = type(error)
        raise _also(kind, RuntimeError)(str(error)) from None


def type_error(message: str) -> ArmnnError:
    return _also(InvalidArgumentError, TypeError)(message)


def check_kind(what: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        raise type_error(f"{what} is a {type(value).__name__}; expected {kinds[0].__name__}")


def look_up(what: str, key: object, known: Mapping[Any, _Value]) -> _Value:
    if key not in known:
        listing = ", ".join(map(repr, known)) or "none"
        raise _also(InvalidArgumentError, RuntimeError)(f"there is no {what} {key!r}; there are: {listing}")
    return known[key]
