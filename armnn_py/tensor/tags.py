"""The grammar of oneDNN's format tags, such as `acdb`, `nChw16c` and `OIhw4i16o4i`."""

import functools
import re
from collections.abc import Sequence

from armnn_py.errors import InvalidArgumentError

# An inner block's size and axis.
Block = tuple[int, int]

_ALPHABET = "abcdefghijkl"
# The letters of aliases, in the order of the logical axes.
_FAMILIES = ("ncdhw", "goidhw", "tnc", "ldnc", "ldigo", "x")
_BLOCK = re.compile(r"([1-9][0-9]{0,17})([a-z])")
_TAG = re.compile(rf"([a-zA-Z]+)((?:{_BLOCK.pattern})*)")


@functools.lru_cache(maxsize=256)
def parse_tag(tag: str) -> tuple[tuple[int, ...], tuple[Block, ...]]:
    """The axes and the inner blocks, each outermost first."""

    def malformed(problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"the format tag {tag!r} is malformed: {problem}")

    match = _TAG.fullmatch(tag)
    if not match:
        raise malformed("expected a letter for each axis, then any blocks as a size and a letter, as in 'nChw8c'")
    letters, blocks = match[1].lower(), _BLOCK.findall(match[2])
    if len(set(letters)) < len(letters):
        raise malformed("it names an axis twice")
    family = next((f for f in (_ALPHABET[: len(letters)], *_FAMILIES) if set(letters) <= set(f)), None)
    if family is None:
        raise malformed(f"expected the first letters of {_ALPHABET}, or some from one of {', '.join(_FAMILIES)}")
    if {letter.lower() for letter in match[1] if letter.isupper()} != {letter for _, letter in blocks}:
        raise malformed("the axes that have blocks, and only those, must be capitals")
    axis_of = sorted(letters, key=family.index).index
    return tuple(map(axis_of, letters)), tuple((int(size), axis_of(letter)) for size, letter in blocks)


def spell_tag(order: Sequence[int], blocks: Sequence[Block] = ()) -> str:
    """The inverse of `parse_tag`, in the letters a to l."""
    blocked = {axis for _, axis in blocks}
    letters = (_ALPHABET[axis].upper() if axis in blocked else _ALPHABET[axis] for axis in order)
    return "".join(letters) + "".join(f"{size}{_ALPHABET[axis]}" for size, axis in blocks)
