"""Checks of sizes. One that is not settled when a model loads becomes a condition of its recipe, with its message."""

import contextlib
import contextvars
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.dimensions import (
    Dimension,
    Shape,
    any_of,
    broadcast_size,
    equal,
    is_known,
    maybe,
    placeholder,
    shapes_equal,
    surely,
    unnumbered,
)

Message = Callable[[], str]
Result = TypeVar("Result")


class Condition(NamedTuple):
    holds: int
    layer: str
    # The message: these texts, with the sizes between them.
    texts: list[str]
    sizes: list[int]

    @classmethod
    def of(cls, holds: int, layer: str, message: Message) -> "Condition":
        sizes: list[Any] = []

        def mark(size: Dimension) -> str:
            sizes.append(size)
            return f"\0{len(sizes) - 1}\0"

        token = placeholder.set(mark)
        try:
            pieces = message().split("\0") if isinstance(holds, Dimension) else [message()]
        finally:
            placeholder.reset(token)
        return cls(holds, layer, list(map(unnumbered, pieces[::2])), [sizes[int(number)] for number in pieces[1::2]])


_note: contextvars.ContextVar[Callable[[int, Message], None] | None] = contextvars.ContextVar("", default=None)


@contextlib.contextmanager
def noting(note: Callable[[int, Message], None] | None) -> Iterator[None]:
    """Meanwhile `require` calls `note(condition, message)` for what it cannot settle."""
    token = _note.set(note)
    try:
        yield
    finally:
        _note.reset(token)


def require(condition: int, message: Message) -> None:
    if not maybe(condition):
        raise InvalidArgumentError(message())
    if not surely(condition) and (note := _note.get()):
        note(condition, message)


def remembering(function: Callable[..., Result]) -> Callable[..., Result]:
    """Caches its results, and what it required for them. Models repeat their blocks."""

    @functools.cache
    def with_needs(*arguments: Hashable) -> tuple[Result, list[tuple[int, Message]]]:
        needs: list[tuple[int, Message]] = []
        with noting(lambda *need: needs.append(need)):
            return function(*arguments), needs

    def remembered(*arguments: Hashable) -> Result:
        result, needs = with_needs(*arguments)
        for need in needs:
            require(*need)
        return result

    return remembered


def either(a: int, b: int) -> int:
    """Of two sizes that must be equal, the one that says most: a number, else a formula, else the older variable.

    So the batch of a model stays one expression, however many inputs repeat it.
    """
    return min(a, b, key=lambda size: (not size.operands, size.serial) if isinstance(size, Dimension) else (-1, 0))


def same_shape(first: Shape, second: Shape, message: Message) -> Shape:
    require(shapes_equal(first, second), message)
    return tuple(map(either, first, second))


def broadcast(*shapes: Shape) -> Shape:
    """NumPy's rule."""
    result = []
    for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        distinct = [size for size in dict.fromkeys(sizes) if size != 1]
        whole = broadcast_size(*distinct) if len(distinct) != 1 else distinct[0]
        for size in distinct:
            if size != whole:
                fits = not is_known(size) and any_of(equal(size, 1), equal(size, whole))
                require(fits, lambda: f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(whole)
    return tuple(reversed(result))
