"""The instruction set and the number of threads that workloads run on, and the memory that they may use."""

import functools
import itertools
import operator
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, UnsupportedError

_SYSTEM_ROOT = Path("/")
# Of the best core's capacity. This lies between the little cores of big.LITTLE and the middle ones of three kinds.
_LITTLE_SHARE = 0.62


def available_isas() -> list[str]:
    """The instruction sets that this CPU runs: the best first, "scalar" last."""
    return [isa.name for isa in _native.available_isas()]


def make_target(isa: str | None, threads: int | None) -> _native.Target:
    """What is None comes from ARMNN_PY_ISA and ARMNN_PY_THREADS, or else is the most that the machine has."""
    return _native.Target(_pick_isa(isa), _pick_threads(threads))


def _pick_isa(asked: str | None) -> _native.Isa:
    source = "ARMNN_PY_ISA" if asked is None else "isa"
    available = _native.available_isas()
    if asked is None:
        asked = os.environ.get(source) or available[0].name
    isa = _native.Isa.__members__.get(str(asked).lower())
    if isa is None:
        raise InvalidArgumentError(f"{source} is {asked!r}; this CPU runs {', '.join(available_isas())}")
    if isa not in available:
        raise UnsupportedError(f"{source} is {asked!r}, which this CPU lacks; it runs {', '.join(available_isas())}")
    return isa


def _pick_threads(asked: int | None) -> int:
    source = "ARMNN_PY_THREADS" if asked is None else "threads"
    given = (os.environ.get(source) or usable_cores()) if asked is None else asked
    try:
        threads = int(given) if isinstance(given, str) else operator.index(given)
    except (TypeError, ValueError):
        threads = 0
    if not 1 <= threads <= _native.MAX_THREADS:
        raise InvalidArgumentError(f"{source} is {given!r}; expected a whole number from 1 to {_native.MAX_THREADS}")
    return threads


def usable_cores() -> int:
    allowed = (
        big_cores(_SYSTEM_ROOT, frozenset(os.sched_getaffinity(0))) if sys.platform == "linux" else os.cpu_count() or 1
    )
    return min(allowed, cgroup_cores(_SYSTEM_ROOT) or allowed, _native.MAX_THREADS)


@functools.cache
def big_cores(root: Path, allowed: frozenset[int]) -> int:
    """Little cores would keep these waiting at each step's end. Linux moves busy threads to the big ones by itself."""
    texts = [_text(root / f"sys/devices/system/cpu/cpu{number}/cpu_capacity").strip() for number in allowed]
    if not all(text.isdecimal() and int(text) for text in texts):
        return len(allowed)
    capacities = list(map(int, texts))
    return sum(capacity > _LITTLE_SHARE * max(capacities) for capacity in capacities)


@functools.cache
def usable_memory() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(installed, cgroup_memory(_SYSTEM_ROOT) or installed)


@functools.cache
def cgroup_cores(root: Path) -> int | None:
    """The tightest CPU quota on this process. Spinning threads beyond it are throttled."""
    settings = _cgroup_settings(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    limits = (re.fullmatch(r"(\d+)\s+(\d+)\s*", text) for text in settings)
    return min((max(int(limit[1]) // int(limit[2]), 1) for limit in limits if limit), default=None)


def cgroup_memory(root: Path) -> int | None:
    settings = _cgroup_settings(root, "memory", ["memory.limit_in_bytes"], ["memory.max"])
    return min((int(text) for text in settings if text.strip().isdecimal()), default=None)


def _cgroup_settings(root: Path, controller: str, version_1: list[str], version_2: list[str]) -> Iterator[str]:
    """The joined contents of the named files, for this process's cgroup and each one above it."""
    for controllers, path in re.findall(r"^\d+:(.*?):/(.*)$", _text(root / "proc/self/cgroup"), re.MULTILINE):
        if not controllers or controller in controllers.split(","):
            # Controllers that share a mount give it their names, in any order.
            orders = map(",".join, itertools.permutations(controllers.split(",")[:4]))
            for mount, group in itertools.product(
                {*orders, controller if controllers else ""}, (Path(path), *Path(path).parents)
            ):
                folder = root / "sys/fs/cgroup" / mount / group
                yield " ".join(_text(folder / name) for name in (version_1 if controllers else version_2))


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
