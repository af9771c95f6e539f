"""The ways in which a case is executed. Each gives the outputs of every execution on the case's own inputs."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import FrameType
from typing import Any

import numpy as np

from armnn_py.tensor import Array, DataType
from armnn_py.tensor.handle import empty
from armnn_py.testing.case import Case, Ordeal
from armnn_py.testing.rig import Rig

MakeRig = Callable[..., Rig]
# When the outputs were made, in words, and the outputs. They are valid until the next are asked for.
Results = Iterator[tuple[str, list[Array]]]

_NOT_THE_BACKENDS = {"armnn_py", "numpy", *sys.stdlib_module_names}
_MOST_INTERRUPTIONS = 60
_RACE_SECONDS = 0.04


def _once(make_rig: MakeRig, case: Case) -> Results:
    yield "", make_rig().execute()


def _misaligned(make_rig: MakeRig, case: Case) -> Results:
    inputs, outputs = len(case.info.inputs), len(case.info.outputs)
    for what, shifts in (
        ("all buffers", [1] * (inputs + outputs)),
        ("the inputs", [1 + number % 3 for number in range(inputs)] + [0] * outputs),
        ("the outputs", [0] * inputs + [3] * outputs),
        ("all buffers but the first", [0] + [4] * (inputs + outputs - 1)),
    ):
        yield f"with {what} aligned only to their elements", make_rig(at_end=False, shifts=shifts).execute()


def _again(make_rig: MakeRig, case: Case) -> Results:
    rig = make_rig()
    yield "", rig.execute()
    rig.execute_elsewhere(_decoys(case))
    rig.refill(case.arrays)
    yield "when executed again", rig.execute()
    rig = make_rig(sources=_decoys(case))
    rig.execute()
    rig.refill(case.arrays)
    yield "when executed again, with new data in the same buffers", rig.execute()
    rig = make_rig()
    rig.execute_elsewhere(_decoys(case))
    yield "after an execution on other buffers", rig.execute()


def _read_only(make_rig: MakeRig, case: Case) -> Results:
    yield from _once(make_rig, case)
    rig = make_rig()
    for fence in rig.reads:
        if fence not in rig.writes:
            fence.forbid_writes()
    yield "with read-only inputs", rig.execute()


def _threads(make_rig: MakeRig, case: Case) -> Results:
    rig, when = make_rig(), "while another thread executes the same workload"
    inputs = [x.array if info.constant else decoy for x, info, decoy in zip(rig.reads, case.info.inputs, _decoys(case))]
    outputs = list(map(empty, case.info.outputs))

    def rival() -> None:
        with np.errstate(all="ignore"):
            rig.workload.execute(inputs, outputs)

    def race() -> None:
        while time.monotonic() < deadline:
            rival()

    with ThreadPoolExecutor(2) as pool:
        yield when, pool.submit(_interrupted, rig.execute, lambda: pool.submit(rival)).result()
        # Native code cannot be stopped at will, so there the threads must meet by chance.
        deadline = time.monotonic() + _RACE_SECONDS
        racing = pool.submit(race)
        while not racing.done():
            rig.refill(case.arrays)
            yield when, rig.execute()
        racing.result()


def _interrupted(function: Callable[[], list[Array]], start_rival: Callable[[], Future[None]]) -> list[Array]:
    """Lets a whole execution pass before each line of the back end's Python, unless a lock holds it up."""
    lines: set[tuple[str, int]] = set()
    rivals: list[Future[None]] = []

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        line = frame.f_code.co_filename, frame.f_lineno
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package in _NOT_THE_BACKENDS or len(lines) >= _MOST_INTERRUPTIONS:
            return None
        if line not in lines and all(rival.done() for rival in rivals):
            lines.add(line)
            rivals.append(start_rival())
            wait(rivals[-1:], _RACE_SECONDS)
        return trace

    sys.settrace(trace)
    try:
        with np.errstate(all="ignore"):
            return function()
    finally:
        sys.settrace(None)
        for rival in rivals:
            rival.result()


def _decoys(case: Case) -> list[Array]:
    """Other values that are as valid as the case's own. Constants stay."""
    return [x if info.constant or not info.is_row_major else decoy(x) for x, info in zip(case.arrays, case.info.inputs)]


def decoy(array: Array) -> Array:
    if array.ndim > 1 and array.dtype in (np.int32, np.int64):
        return np.flip(array, tuple(range(array.ndim - 1))).copy()  # The last axis may hold coordinates.
    moved = np.roll(array.reshape(-1)[::-1], array.size // 3).reshape(array.shape)
    return np.asarray(moved * 0.5).astype(array.dtype) if DataType.of(array.dtype).is_float else moved


ORDEALS: dict[Ordeal | None, Callable[[MakeRig, Case], Results]] = {
    None: _once,
    "misaligned": _misaligned,
    "again": _again,
    "read_only": _read_only,
    "threads": _threads,
}
