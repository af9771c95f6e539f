from collections.abc import Callable
from typing import Any

import armnn_py as ann
from vectors.case import Case, replays


def _expect_descriptor(info: ann.TensorInfo, expected: dict[str, Any]) -> None:
    blocking = info.blocking
    found = {
        "dims": list(info.shape),
        "padded_dims": list(blocking.padded_shape),
        "padded_offsets": list(blocking.padded_offsets),
        "offset0": blocking.offset,
        "strides": list(blocking.strides),
        "inner_blks": [size for size, _ in blocking.inner_blocks],
        "inner_idxs": [axis for _, axis in blocking.inner_blocks],
        "size": info.size_in_bytes,
    }
    if found != expected:
        raise AssertionError(f"the descriptor is {found}; expected {expected}")


def _view(case: Case, take: Callable[[ann.TensorInfo], ann.TensorInfo]) -> ann.TensorInfo | None:
    """None where oneDNN refuses the view, and so must we."""
    parent, expected = ann.TensorInfo(case.params["parent_dims"], format=case.params["tag"]), case.params["desc"]
    try:
        info = take(parent)
    except ann.InvalidArgumentError:
        if expected is None:
            return None
        raise
    _expect_descriptor(info, expected)
    return info


@replays("submemory")
def submemory(case: Case) -> None:
    if info := _view(case, lambda parent: parent.submemory(case.params["dims"], case.params["offsets"])):
        case.expect("view", ann.TensorHandle(case.inputs["parent_buffer"], info).to_numpy())


@replays("reshape")
def reshape(case: Case) -> None:
    _view(case, lambda parent: parent.reshape(case.params["dims"]))


@replays("permute_axes")
def permute_axes(case: Case) -> None:
    _view(case, lambda parent: parent.permute_axes(case.params["perm"]))
