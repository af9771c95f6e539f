import dataclasses
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from stress.vectors.case import Case, replays

_TYPES = {"f32": "float32", "bf16": "bfloat16", "s32": "int32", "s8": "int8", "u8": "uint8"}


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


def _reordered(case: Case, info: ann.TensorInfo) -> Array:
    source = case.inputs["src"]
    if case.params.get("src_dtype") == "bf16":
        source = source.view(ml_dtypes.bfloat16)
    return ann.ops.reorder(source, info, scales=case.inputs.get("scales"), mask=case.params["mask"]).buffer


@replays("reorder")
def reorder(case: Case) -> None:
    info = ann.TensorInfo(case.inputs["src"].shape, _TYPES[case.params["dst_dtype"]], format=case.params["tag"])
    _expect_descriptor(info, case.params["desc"])
    result = _reordered(case, info)
    case.expect("dst", result.view(np.uint16) if case.params["dst_dtype"] == "bf16" else result)


@replays("reorder_s8s8")
def reorder_s8s8(case: Case) -> None:
    p = case.params
    info = ann.TensorInfo(case.inputs["src"].shape, "int8", format=p["tag"])
    info = info.with_extra(compensation_mask=p["compensation_mask"], scale_adjust=p["scale_adjust"])
    _expect_descriptor(info, p["desc"])
    np.testing.assert_equal(info.blocking.extra_flags, p["extra_flags"])
    case.expect("dst", _reordered(case, info).view(np.uint8))


@replays("reorder_wino")
def reorder_wino(case: Case) -> None:
    p = case.params
    format = ann.WinogradFormat(**{field.name: p[field.name] for field in dataclasses.fields(ann.WinogradFormat)})
    info = ann.TensorInfo(case.inputs["src"].shape, _TYPES[p["dst_dtype"]], format=format)
    np.testing.assert_equal((format.r, format.alpha, info.size_in_bytes), (p["r"], p["alpha"], p["size"]))
    result = _reordered(case, info)
    if p["dst_dtype"] == "f32":
        case.expect("dst", result, 2e-6)
        return
    # A value near a tie may round either way, so the compensation is checked against our own weights.
    weights, sums = np.split(result, [format.compensation_offset])
    np.testing.assert_allclose(weights.astype(int), case.outputs["dst"].view(np.int8)[: weights.size], atol=1)
    blocks = weights.reshape(4, 4, format.oc // format.oc_block, -1, format.oc_block, format.ic_block)
    expected = -128 * blocks.sum((3, 5), np.int32).reshape(4, 4, -1)
    expected[1, 1] = 0
    np.testing.assert_array_equal(sums.view(np.int32), expected.reshape(-1))
