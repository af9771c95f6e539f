"""The values that a descriptor's fields can take, read from their annotations and from the written cases."""

import dataclasses
import enum
import functools
import typing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from armnn_py.testing.case import Case
from armnn_py.testing.sweep import SWEEPS
from armnn_py.workloads.core import Descriptor

# Of the numbers and tuples that the written cases give one field.
_MOST_BORROWED = 6

T = TypeVar("T")


def _cached(function: Callable[[type[Descriptor]], T]) -> Callable[[type[Descriptor]], T]:
    """mypy takes a dataclass's class for unhashable."""
    return typing.cast(Callable[[type[Descriptor]], T], functools.cache(function))


@_cached
def written_cases(descriptor: type[Descriptor]) -> list[Case]:
    return [case for sweep in SWEEPS[descriptor] for case in sweep.own_cases()]


def field_types(descriptor: type[Descriptor]) -> dict[str, list[Any]]:
    """The classes that each field's annotation mentions, also inside unions and tuples."""
    annotations = typing.get_type_hints(descriptor)
    return {field.name: list(_classes_in(annotations[field.name])) for field in dataclasses.fields(descriptor)}


@_cached
def choices(descriptor: type[Descriptor]) -> dict[str, list[Any]]:
    """For each field: all values of an enum or a bool, all that are written of a descriptor, and some of the rest."""
    found, defaults = {}, {field.name: field.default for field in dataclasses.fields(descriptor)}
    for name, classes in field_types(descriptor).items():
        seen = list(dict.fromkeys(getattr(case.params, name) for case in written_cases(descriptor)))
        listed = [value for cls in classes for value in _all_values(cls)]
        if isinstance(defaults[name], tuple) and listed and isinstance(listed[0], Descriptor):
            listed = [(value,) for value in listed]
        found[name] = list(dict.fromkeys([*seen[:_MOST_BORROWED], *listed, *_other_number(classes, seen)]))
    return found


def holds_descriptor(value: object) -> bool:
    return isinstance(value, Descriptor) or (isinstance(value, tuple) and any(map(holds_descriptor, value)))


def _other_number(classes: list[type], seen: list[Any]) -> list[float]:
    """So that a number varies even if no written case has thought of it."""
    first = next((value for value in seen if type(value) in (int, float)), None)
    if first is not None:
        return [first + 1 if type(first) is int else first * 1.5 or 0.5]
    return [0.5] if classes[0] is float else []


def _classes_in(annotation: Any) -> Iterator[type]:
    if arguments := typing.get_args(annotation):
        for argument in arguments:
            yield from _classes_in(argument)
    elif isinstance(annotation, type):
        yield annotation


def _all_values(cls: type) -> list[Any]:
    if issubclass(cls, enum.Enum):
        return list(cls)
    if issubclass(cls, Descriptor):
        return list(dict.fromkeys(case.params for case in written_cases(cls))) if cls in SWEEPS else []
    return [False, True] if cls is bool else []
