"""Makes a failing case as small and as plain as it can be while it still fails."""

import dataclasses
import time
from collections.abc import Callable, Iterator

import numpy as np

from armnn_py.tensor import TensorHandle
from armnn_py.testing.case import Case
from armnn_py.testing.derived.resizing import Tie, outline, scaled, sizes_of, ties_of
from armnn_py.testing.reproduction import plainer

Fails = Callable[[Case], bool]
# Each crash costs a new process.
_SECONDS = 4


def shrink(case: Case, fails: Fails) -> Case:
    deadline = time.monotonic() + _SECONDS

    def adopt(other: Case | None) -> bool:
        nonlocal case
        if not (other and time.monotonic() < deadline and fails(other)):
            return False
        case = other
        return True

    while any(map(adopt, _simpler(case))):
        pass
    for _ in range(2 if case.is_row_major else 0):
        for tie in sorted(ties_of(case), key=lambda tie: -sizes_of(case)[tie[0]]):
            for keeps_end in (False, True):
                # The shortest that fails, if all longer ones do.
                passing, length = 0, 1
                while length < (failing := sizes_of(case)[tie[0]]):
                    if not adopt(_cropped(case, tie, length, keeps_end)):
                        passing = length
                    failing = sizes_of(case)[tie[0]]
                    length = max(min(2 * passing, (passing + failing) // 2), passing + 1)
    for number in range(len(case.inputs)):
        arrays = case.arrays
        any(
            adopt(case.with_arrays([*arrays[:number], x, *arrays[number + 1 :]]))
            for x in plainer(arrays[number], number)
        )
    return case


def _simpler(case: Case) -> Iterator[Case | None]:
    for option, plain in (("ordeal", None), ("beside", None), ("in_place", False)):
        if case.options[option]:
            yield case.with_options(**{option: plain})
    for field in dataclasses.fields(case.params):
        if field.default not in (dataclasses.MISSING, getattr(case.params, field.name)):
            yield case.changed(dataclasses.replace(case.params, **{field.name: field.default}))
    if len(case.inputs) > 1:
        yield from (case.changed(inputs=case.inputs[:count]) for count in range(1, len(case.inputs)))


def _cropped(case: Case, tie: Tie, length: int, keeps_end: bool) -> Case | None:
    if not (sizes := scaled(sizes_of(case), tie, length)) or not (found := outline(case, sizes)):
        return None
    inputs = []
    for array, info in zip(case.arrays, found.info.inputs):
        part = array[
            tuple(slice(old - new, old) if keeps_end else slice(new) for old, new in zip(array.shape, info.shape))
        ]
        inputs.append(TensorHandle(np.array(part, order="C"), info))
    return Case(found.params, *inputs, outputs=found.info.outputs, **case.options)
