"""The base of the descriptors: frozen dataclasses whose fields are brought to their annotated types."""

import dataclasses
import enum
import functools
import numbers
import operator
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, with_context
from armnn_py.system.tracing import untraced
from armnn_py.tensor.dimensions import Dimension


@dataclasses.dataclass(frozen=True, kw_only=True)
class Descriptor:
    """An operator's parameters. Lists become tuples, and an enum's member may be given by its name, in any case.

    Only types are checked here. Whether the values make sense is for `validate` to say.
    """

    @untraced
    def __post_init__(self) -> None:
        values = vars(self)
        cls: type = type(self)
        for name, reader in _field_readers(cls):
            try:
                values[name] = reader.read(values[name])
            except InvalidArgumentError as error:  # from a descriptor inside this one
                raise with_context(f"{cls.__name__}: {name} is {values[name]!r}", error) from None
            except (KeyError, OverflowError, TypeError, ValueError):
                raise InvalidArgumentError(
                    f"{type(self).__name__}: {name} is {values[name]!r}; expected {reader.expected}"
                ) from None

    def open_sizes(self) -> list[Any]:
        """Those among its fields."""
        return list(_open_sizes(self))

    def at(self, sizes: Callable[[int], int]) -> "Descriptor":
        """With each open size replaced by what `sizes` gives for it."""
        return _at(self, sizes) if self.open_sizes() else self

    @classmethod
    def from_shorthand(cls, value: object) -> "Descriptor":
        """What a field of this type makes of a value that is not one."""
        raise TypeError


def _open_sizes(value: object) -> Iterator[Dimension]:
    if isinstance(value, Dimension):
        yield value
    elif isinstance(value, (Descriptor, tuple)):
        for item in value if isinstance(value, tuple) else vars(value).values():
            yield from _open_sizes(item)


def _at(value: Any, sizes: Callable[[Any], int]) -> Any:
    if isinstance(value, Descriptor):
        return dataclasses.replace(value, **{name: _at(field, sizes) for name, field in vars(value).items()})
    if type(value) is tuple:
        return tuple(_at(item, sizes) for item in value)
    return sizes(value) if isinstance(value, Dimension) else value


class _Reader(typing.NamedTuple):
    read: Callable[[Any], Any]
    expected: str


@functools.cache
def _field_readers(cls: type) -> list[tuple[str, _Reader]]:
    annotations = typing.get_type_hints(cls)
    return [(field.name, _reader(annotations[field.name])) for field in dataclasses.fields(cls)]


def _reader(annotation: Any) -> _Reader:
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) in (types.UnionType, typing.Union):
        choices = [_reader(argument) for argument in arguments if argument is not type(None)]
        read = functools.partial(_read_any, choices, type(None) in arguments)
        return _Reader(read, " or ".join(choice.expected for choice in choices))
    if typing.get_origin(annotation) is tuple:
        item, length = _reader(arguments[0]), None if arguments[-1] is ... else len(arguments)
        return _Reader(
            functools.partial(_read_tuple, item, length), f"a sequence of {length or 'items'}, each {item.expected}"
        )
    if issubclass(annotation, enum.Enum):
        names = ", ".join(annotation.__members__)
        return _Reader(
            lambda value: value if type(value) is annotation else annotation[str.upper(value)], f"one of {names}"
        )
    if issubclass(annotation, Descriptor):
        return _Reader(
            lambda value: value if isinstance(value, annotation) else annotation.from_shorthand(value),
            f"an instance of {annotation.__name__}",
        )
    return _SCALARS[annotation]


def _read_any(choices: list[_Reader], optional: bool, value: object) -> object:
    if value is None and optional:
        return None
    for choice in choices[:-1]:
        try:
            return choice.read(value)
        except (KeyError, TypeError, ValueError):
            continue
    return choices[-1].read(value)


def _read_tuple(item: _Reader, length: int | None, value: Any) -> tuple[object, ...]:
    if isinstance(value, (str, set, dict)) or length not in (None, len(value)):
        raise TypeError
    return tuple(map(item.read, value))


def _read_float(value: Any) -> float:
    if not isinstance(value, (float, int, numbers.Real)):
        raise TypeError
    # -0.0 equals 0.0 and hashes alike, so a cache of workloads could not keep the two apart.
    return float(value) + 0.0


def _read_int(value: Any) -> Any:
    if isinstance(value, Dimension):
        return value
    if not -(2**63) <= operator.index(value) < 2**63:
        raise OverflowError
    return operator.index(value)


def _read_bool(value: object) -> bool:
    if not isinstance(value, (int, np.bool_)) or value not in (0, 1):
        raise TypeError
    return bool(value)


_SCALARS = {
    float: _Reader(_read_float, "a number"),
    int: _Reader(_read_int, "a whole number"),
    bool: _Reader(_read_bool, "True or False"),
}
