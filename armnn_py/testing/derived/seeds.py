"""Varies the written cases, and picks a few that differ in all that may make a back end take another path."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from armnn_py.errors import ArmnnError
from armnn_py.tensor import Array, DataType, TensorHandle, TensorInfo
from armnn_py.testing.case import Case, sharers
from armnn_py.testing.derived.fields import choices, holds_descriptor, written_cases
from armnn_py.testing.derived.resizing import ties_of
from armnn_py.testing.judging import results_of
from armnn_py.testing.sweep import ROUNDERS, Cases
from armnn_py.workloads.core import Descriptor, WorkloadInfo

T = TypeVar("T")
# A field's name and value, or the like for the tensors.
Trait = tuple[str, Hashable]
Accepts = Callable[[Descriptor, WorkloadInfo], bool]

# Beyond those that show each trait once, seeds that combine the traits anew are added up to this number.
_WANTED_SEEDS = 16
_LARGEST_SEED, _MOST_INPUTS = 4000, 30


class Seeds:
    """The ordinary cases of one operator that a back end accepts."""

    def __init__(self, descriptor: type[Descriptor], accepts: Accepts) -> None:
        self.descriptor, self.accepts = descriptor, accepts
        self.ties = functools.cache(ties_of)
        ordinary = sorted(filter(_is_ordinary, written_cases(descriptor)), key=_blandness)
        self._written = [case for case in ordinary if self._takes(case)]
        # A change may make a refused case acceptable.
        refused = [case for case in ordinary if case not in self._written]
        self._bases = [*covering(self._written, _traits_by_family), *covering(refused, _traits_by_family)]

    @functools.cached_property
    def variations(self) -> list[Case]:
        """Each change is tried together with each trait."""
        found: list[Case] = []
        covered: set[Hashable] = set()
        retyped = list(self._retyped())
        for base in [*self._bases, *retyped]:
            for change, apply in _changes(base):
                if covered >= (pairs := _pairs(change, base)):
                    continue
                if (case := apply()) and self._takes(case):
                    covered |= pairs
                    found.append(case)
        return [*filter(self._takes, retyped), *found]

    @functools.cached_property
    def chosen(self) -> list[Case]:
        """Those from which the other sweeps start."""
        plain = [case for case in self.variations if self._has_usual_parts(case)]
        pool = list(filter(is_telling, [*self._written, *plain] or self.variations))
        return covering(pool, _trait_pairs, covering(pool, _traits_by_family), _WANTED_SEEDS)

    def _has_usual_parts(self, case: Case) -> bool:
        """An odd fused activation would hide what the operator itself does."""
        values = vars(case.params).items()
        return all(value in choices(self.descriptor)[name][:2] for name, value in values if holds_descriptor(value))

    def _takes(self, case: Case) -> bool:
        return self.accepts(case.params, case.info)

    def _retyped(self) -> Iterator[Case]:
        """In each type that no case has yet."""
        accepted = {_kind(case) for case in self._written}
        for data_type in DataType:
            if (data_type, False) not in accepted:
                cases = [case for base in self._bases if (case := _in_type(base, data_type))]
                yield from [case for case in cases if self._takes(case)][:2] or cases[:2]


def every_field(seeds: Seeds) -> Cases:
    """Each value of each field, each fused activation and each type. Refuse in `check_support` what you lack."""
    return seeds.variations


def covering(
    items: Iterable[T], features: Callable[[T], set[Any]], given: Iterable[T] = (), most: int | None = None
) -> list[T]:
    """Adds to `given` the item with the most new features, until there are none. Of equals it takes the first."""
    found = list(given)
    covered = set[Any]().union(*map(features, found))
    left = [(item, features(item) - covered) for item in items]
    while (left := [pair for pair in left if pair[1]]) and (most is None or len(found) < most):
        best, new = max(left, key=lambda pair: len(pair[1]))
        found.append(best)
        left = [(item, own - new) for item, own in left]
    return found


def traits(case: Case) -> set[Trait]:
    inputs, known = case.info.inputs, choices(type(case.params))
    found: set[Trait] = {
        ("type", _kind(case)),
        ("ranks", tuple(x.rank for x in inputs)),
        ("constants", any(x.constant for x in inputs)),
        ("per channel", any(x.quantization and x.quantization.axis is not None for x in inputs)),
        ("axes of size 1", tuple(size == 1 for x in inputs[1:2] for size in x.shape)),
        ("in place", int(case.in_place)),
    }
    for name, value in vars(case.params).items():
        if name != "rounding" or is_quantized(case):
            found.add((name, value if value in known[name] and not holds_descriptor(value) else ...))
    return found


def is_quantized(case: Case) -> bool:
    """Only then does `rounding` matter."""
    return any(x.quantization for x in (*case.info.inputs, *case.info.outputs))


def _kind(case: Case) -> tuple[DataType, bool]:
    return case.info.inputs[0].data_type, bool(case.info.inputs[0].quantization)


def _family(case: Case) -> str:
    data_type, has_scale = _kind(case)
    return "quantised" if has_scale else "float" if data_type.is_float else "integer"


def _traits_by_family(case: Case) -> set[Hashable]:
    return {(_family(case), trait) for trait in traits(case)}


def _trait_pairs(case: Case) -> set[Hashable]:
    return set(map(frozenset, itertools.combinations(traits(case), 2)))


def _pairs(change: Trait, base: Case) -> set[Hashable]:
    name, value = change
    if holds_descriptor(value) and value not in choices(type(base.params))[name][:2]:
        return {(change, _family(base))}
    return {(change, trait) for trait in traits(base) if trait[0] != name}


def _changes(case: Case) -> Iterator[tuple[Trait, Callable[[], Case | None]]]:
    for name, values in choices(type(case.params)).items():
        for value in values if name != "rounding" or is_quantized(case) else ():
            if value != getattr(case.params, name):
                yield (name, value), functools.partial(_with_field, case, name, value)
    for number in sharers(case.params, case.info):
        if number != case.in_place:
            yield ("in place", number), functools.partial(case.with_options, in_place=number)
    if len(case.inputs) > 1:
        are_constant = not any(x.constant for x in case.info.inputs)
        yield ("constants", are_constant), functools.partial(_with_constants, case, are_constant)


def _with_field(case: Case, name: str, value: object) -> Case | None:
    # Only TFLite's fixed point defines int16 to the bit. With another field it may go through float32, and miss a tie.
    result = case.info.outputs[0]
    tolerance = case.tolerance or 1 if result.quantization and result.data_type is DataType.INT16 else case.tolerance
    try:
        return case.changed(dataclasses.replace(case.params, **{name: value}), judge="lenient", tolerance=tolerance)
    except ArmnnError:
        return None


def _with_constants(case: Case, are_constant: bool) -> Case | None:
    infos = [dataclasses.replace(x, constant=are_constant and number > 0) for number, x in enumerate(case.info.inputs)]
    return case.changed(inputs=list(map(TensorHandle, case.arrays, infos)))


def _in_type(case: Case, data_type: DataType) -> Case | None:
    """From float32, in all inputs that have it, or else in the first."""
    infos = case.info.inputs
    floats = [number for number, x in enumerate(infos) if x.data_type is DataType.FLOAT32]
    for numbers in (floats, floats[:1]) if floats else ():
        changed = [
            TensorInfo(x.shape, data_type, constant=x.constant) if number in numbers else x
            for number, x in enumerate(infos)
        ]
        if case.info_for(case.params, changed):
            arrays = [_converted(x, data_type) if n in numbers else x for n, x in enumerate(case.arrays)]
            tolerance = None if case.tolerance else case.tolerance
            return case.changed(inputs=list(map(TensorHandle, arrays, changed)), tolerance=tolerance, judge="lenient")
    return None


def _converted(array: Array, data_type: DataType) -> Array:
    values = array if data_type.is_float else np.rint(array * 40).astype(np.int64)
    low, high = data_type.limits
    return np.asarray(np.clip(values, max(low, -1000), min(high, 1000))).astype(data_type.dtype)


def is_telling(case: Case) -> bool:
    """A changed field may put an index out of range, or make all results the same."""
    if any(rounds(case.params) for rounds in ROUNDERS):
        return False
    try:
        first = results_of(case)[0].reshape(-1)
    except ArmnnError:
        return False
    return first.size < 2 or first.tobytes() != first[:1].tobytes() * first.size


def _is_ordinary(case: Case) -> bool:
    """Small and not empty, with floats that are moderate and varied."""
    if not case.is_row_major or case.judge != "plain" or not 0 < len(case.inputs) <= _MOST_INPUTS:
        return False
    if not all(0 < x.size <= _LARGEST_SEED for x in (*case.info.inputs, *case.info.outputs)):
        return False
    floats = [x.astype(np.float64) for x, info in zip(case.arrays, case.info.inputs) if info.data_type.is_float]
    return all(1e-6 < abs(x).max() < 200 and len(np.unique(x)) >= min(x.size, 6) for x in floats)


def _blandness(case: Case) -> tuple[Any, ...]:
    """float32 comes first, and then the shapes whose axes can be told apart."""
    first = case.info.inputs[0]
    repeats = first.rank - len(set(first.shape) - {1})
    return first.data_type is not DataType.FLOAT32, first.size < 16, repeats, first.size
