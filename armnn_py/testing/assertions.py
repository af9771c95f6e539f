"""Comparisons of arrays whose messages say where the worst element is."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from armnn_py.system.target import available_isas
from armnn_py.tensor import Array
from armnn_py.tensor.difference import absolute_errors, index_of
from armnn_py.tensor.digest import digest

# An instruction set and a number of threads.
Target = tuple[str, int]

# A step of the type, for the 16-bit floats. Integers are exact.
_TOLERANCES = {"float32": 1e-5, "float64": 1e-12, "float16": 2**-10, "bfloat16": 2**-7}


def all_targets() -> list[Target]:
    """Each instruction set on one thread, then the best on two and on three."""
    isas = available_isas()
    return [*((isa, 1) for isa in isas), (isas[0], 2), (isas[0], 3)]


def describe(target: Target) -> str:
    return f"{target[0]} with {target[1]} thread(s)"


def assert_close(got: Array, want: Array, tolerance: float | None = None) -> None:
    """|got − want| ≤ tolerance · (1 + |want|), with NaN and infinities in the same places.

    The default is 1e-5 for float32, and one step for the 16-bit floats. For integers it counts steps, by default 0.
    """
    if problem := mismatch(got, want, tolerance):
        raise AssertionError(problem)


def mismatch(got: Array, want: Array, tolerance: float | None) -> str:
    """What `assert_close` has to say, if anything."""
    if got.shape != want.shape:
        return f"the shape is {got.shape}; expected {want.shape}"
    tolerance = _TOLERANCES.get(got.dtype.name, 0) if tolerance is None else tolerance
    errors = absolute_errors(got, want)
    if got.dtype.kind not in "iub":
        with np.errstate(all="ignore"):
            errors = errors / (1 + np.nan_to_num(np.abs(want.astype(np.float64))))
    [wrong] = np.nonzero(errors.reshape(-1) > tolerance)
    if not len(wrong):
        return ""
    worst, first, last = (index_of(position, got.shape) for position in (errors.argmax(), wrong[0], wrong[-1]))
    problem = (
        f"{len(wrong)} of {got.size} elements are off by more than {tolerance:g}, from index {first} to {last}. "
        f"The worst is at index {worst}: {got[worst]!s}, where {want[worst]!s} is expected"
    )
    is_poison = (got.reshape(-1)[wrong].view(np.uint8).reshape(len(wrong), -1) == 0xFF).all(axis=1)
    if is_poison.all() or (got.itemsize > 1 and is_poison.any()):
        problem += f". {is_poison.sum()} of them have all bits set, as if they were never written"
    return problem


def assert_same_bits(
    run: Callable[[str, int], Iterable[Array]], targets: Sequence[Target] | None = None
) -> list[Array]:
    """Calls `run(isa, threads)`, which returns arrays, on each target. They must agree. Returns the first's."""
    first, *others = targets or all_targets()
    expected = list(run(*first))
    digests = list(map(digest, expected))
    for target in others:
        for number, (got, want, wanted) in enumerate(zip(run(*target), expected, digests, strict=True)):
            if digest(got) != wanted:
                detail = mismatch(got, want, 0) or "only the type or the sign of a zero differs"
                raise AssertionError(
                    f"{describe(target)} gives other bits than {describe(first)} in output {number}: {detail}"
                )
    return expected
