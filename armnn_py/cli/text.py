"""Names and quantities, as people read them."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import is_known

_MOST_NAMED = 3


def printable(text: str) -> str:
    """Spells out control characters, so that a name from a file cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def without_controls(text: str) -> str:
    """`printable` for prose, which keeps its lines, its tabs and the invisible characters of its script."""
    return "".join(printable(c) if unicodedata.category(c) == "Cc" and c not in "\n\t" else c for c in text)


def duration(seconds: float) -> str:
    return _scaled(seconds * 1e6, ["µs", "ms", "s"])


def byte_count(count: int) -> str:
    return _scaled(count, ["B", "kB", "MB", "GB"])


def big_number(count: int) -> str:
    return _scaled(count, ["", "k", "M", "G", "T"]).rstrip()


def size(dimension: int) -> int | str | None:
    """A number, a name, or None for an open size that has no plain name."""
    if is_known(dimension):
        return dimension
    return None if {"?", "["} & set(str(dimension)) else str(dimension)


def shape(sizes: Iterable[int | str | None]) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def shapes(by_name: Mapping[str, Sequence[int]], form: str = "{} {}") -> str:
    """Of many tensors with one shape, such as a decoder's caches, only the first is named."""
    names: dict[str, list[str]] = {}
    for name, sizes in by_name.items():
        names.setdefault(shape(sizes), []).append(name)
    parts = []
    for name, sizes in by_name.items():
        if len(alike := names[shape(sizes)]) <= _MOST_NAMED:
            parts.append(form.format(name, shape(sizes)))
        elif name == alike[0]:
            parts.append(f"{form.format(name, shape(sizes))} (as are {len(alike) - 1} more)")
    return ", ".join(parts)


def tensor(info: TensorInfo) -> str:
    return f"{info.data_type} {shape(map(size, info.shape))}"


def _scaled(value: float, units: Sequence[str]) -> str:
    """Three digits, in the largest of the units, each 1000 times the one before, that the value reaches."""
    for unit in units[:-1]:
        if value < 999.5:
            return f"{value:.3g} {unit}"
        value /= 1000
    return f"{value:.{3 if value < 999.5 else 6}g} {units[-1]}"
