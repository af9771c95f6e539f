"""Changes the sizes of any operator's case. Which sizes must change together is found by asking the operator."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from armnn_py.testing.case import Case, resized
from armnn_py.workloads.core import Descriptor, WorkloadInfo

# How many sets of equal sizes are tried for one tie.
_MOST_SUBSETS = 130


class Knob(NamedTuple):
    """An axis of an input, or a whole number in a field."""

    owner: int | str
    position: int | None


Sizes = Mapping[Knob, int]
# Knobs that keep their proportions. Lengths are those of the first.
Tie = tuple[Knob, ...]


class Outline(NamedTuple):
    """A case without its values."""

    params: Descriptor
    info: WorkloadInfo


def sizes_of(case: Case) -> dict[Knob, int]:
    found = {Knob(n, axis): size for n, x in enumerate(case.info.inputs) for axis, size in enumerate(x.shape)}
    for name, value in vars(case.params).items():
        for position, item in enumerate(value) if isinstance(value, tuple) else [(None, value)]:
            if type(item) is int and "axi" not in name and name not in ("axes", "permutation"):
                found[Knob(name, position)] = item
    return {knob: size for knob, size in found.items() if size > 0}


def outline(case: Case, sizes: Sizes) -> Outline | None:
    """None if the operator does not allow these sizes."""
    shapes = [list(x.shape) for x in case.info.inputs]
    fields = dict(vars(case.params))
    for (owner, position), size in sizes.items():
        if isinstance(owner, int):
            shapes[owner][position or 0] = size
        elif position is None:
            fields[owner] = size
        else:
            fields[owner] = (*fields[owner][:position], size, *fields[owner][position + 1 :])
    params = case.params if fields == vars(case.params) else dataclasses.replace(case.params, **fields)
    inputs = [x if tuple(shape) == x.shape else resized(x, shape) for x, shape in zip(case.info.inputs, shapes)]
    info = case.info_for(params, inputs)
    return Outline(params, info) if info else None


def scaled(sizes: Sizes, tie: Tie, length: int) -> Sizes | None:
    """None if the proportions would not give whole numbers."""
    if any(sizes[knob] * length % sizes[tie[0]] for knob in tie):
        return None
    return {**sizes, **{knob: sizes[knob] * length // sizes[tie[0]] for knob in tie}}


def in_blocks(sizes: Sizes, tie: Tie, length: int) -> Sizes:
    """For sizes that count the blocks of the first, of which the last need not be full."""
    blocks = {knob: 1 << ((sizes[tie[0]] - 1) // sizes[knob]).bit_length() for knob in tie}
    return {**sizes, **{knob: -(-length // block) for knob, block in blocks.items()}}


def ties_of(case: Case) -> list[Tie]:
    """For each size that can change, the fewest that must change with it."""
    sizes, found = sizes_of(case), list[Tie]()

    def can_grow(tie: Tie) -> bool:
        return bool(outline(case, {knob: 3 * sizes[knob] for knob in tie}))

    for knob in sizes:
        if not any(knob in tie and sizes[knob] == sizes[tie[0]] for tie in found if isinstance(knob.owner, int)):
            tie = next(filter(can_grow, _candidates(knob, sizes)), ())
            for other in tie[1:] if len({sizes[each] for each in tie}) > 1 else ():
                tie = fewer if can_grow(fewer := tuple(each for each in tie if each != other)) else tie
            if tie and set(tie) not in map(set, found):
                found.append(tie)
    return found


def _candidates(knob: Knob, sizes: Sizes) -> Iterator[Tie]:
    """Some of the equal sizes; then those together with another size, or with all that equal that one."""
    equal = [other for other in sizes if sizes[other] == sizes[knob] and other != knob]
    subsets = (subset for count in range(len(equal) + 1) for subset in itertools.combinations(equal, count))
    yield from ((knob, *subset) for subset in itertools.islice(subsets, _MOST_SUBSETS if sizes[knob] > 1 else 1))
    unequal = [other for other in sizes if sizes[other] != sizes[knob]]
    classes = (tuple(other for other in unequal if sizes[other] == size) for size in dict.fromkeys(sizes.values()))
    groups = dict.fromkeys([*((other,) for other in unequal), *filter(None, classes)])
    for own in dict.fromkeys([(), tuple(equal)]):
        yield from ((knob, *own, *group) for group in [(), *groups])
