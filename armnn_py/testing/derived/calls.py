"""Executes ordinary cases in the ways that a runner may."""

from armnn_py.testing.case import Case
from armnn_py.testing.derived.seeds import Seeds, is_telling
from armnn_py.testing.derived.sizes import axes_of, stretched
from armnn_py.testing.ordeals import decoy
from armnn_py.testing.sweep import Cases


def unusual_buffers(seeds: Seeds) -> Cases:
    """Buffers are aligned only to their elements, also where sizes fill whole vectors. Inputs may be read-only."""
    for case in [*_varied(seeds), *_longer(seeds, 64)]:
        yield case.with_options(ordeal="misaligned")
    for case in _varied(seeds):
        yield case.with_options(ordeal="read_only")


def repeated_calls(seeds: Seeds) -> Cases:
    """Each execution brings new data, in the same buffers or others. Other workloads of the class live beside it."""
    cases = _varied(seeds)
    for case, other in zip(cases, [*cases[1:], *_longer(seeds, 64)[:1]]):
        yield case.with_options(beside=other.with_options(in_place=False))
    for case in cases:
        yield case.with_options(ordeal="again")
        yield case.with_options(beside=case.with_arrays(list(map(decoy, case.arrays)), in_place=False))


def two_threads(seeds: Seeds) -> Cases:
    """Two threads execute one workload at once, each with its own buffers. They must share no working memory."""
    for case in _longer(seeds, 2053):
        yield case.with_options(ordeal="threads", in_place=False)


def _varied(seeds: Seeds) -> list[Case]:
    return seeds.chosen[:12]


def _longer(seeds: Seeds, length: int) -> list[Case]:
    """Along the last axis that can grow, or else as they are."""
    found = []
    for seed in seeds.chosen[:5]:
        axes = [axis for axis in axes_of(seeds, seed) if axis.tie[0].owner == 0]
        longer = filter(None, (stretched(seeds, axis, length) for axis in reversed(axes)))
        found.append(next(filter(is_telling, longer), seed))
    return found
