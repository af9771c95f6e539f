"""A reorder keeps the real values of quantised tensors."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import run_case, sample
from tests.support.bits import check
from tests.support.quantized import stored_as

SHAPE = (3, 5, 3, 3)
REAL, SCALES = sample(*SHAPE), np.float32([0.02, 0.03, 0.05])
STORED = [
    stored_as("int8", 0.03, shape=SHAPE),
    stored_as("uint8", 0.04, -20, shape=SHAPE).with_format("nhwc"),
    stored_as("int16", SCALES / 9, [1, 2, 3], 0, SHAPE).with_format("nChw8c"),
    stored_as("int8", SCALES, 0, 0, SHAPE).with_format("OIhw4i16o4i").with_extra(scale_adjust=0.5),
]


def steps_of(info):
    scales = np.reshape(info.quantization.scales, (-1, 1, 1, 1))
    return scales / (info.blocking.scale_adjust or 1)


def real_values(x):
    return (x.to_numpy() - np.reshape(x.info.quantization.offsets, (-1, 1, 1, 1))) * steps_of(x.info)


@pytest.mark.parametrize("source", STORED)
def test_real_values_are_kept(source):
    check(ann.ReorderDescriptor(), REAL, outputs=[source])
    x = ann.ops.reorder(REAL, source)
    assert (abs(real_values(x) - REAL) <= 0.501 * steps_of(source)).all()
    np.testing.assert_allclose(ann.ops.reorder(x, "nhwc", "float32").to_numpy(), real_values(x), rtol=1e-6)
    for target in STORED:
        check(ann.ReorderDescriptor(), x, outputs=[target])
        assert (abs(real_values(ann.ops.reorder(x, target)) - real_values(x)) <= 0.501 * steps_of(target)).all()


def test_scales_that_agree_with_the_quantisation():
    packed = ann.ops.reorder(REAL, STORED[3].with_extra(compensation_mask=1), scales=1 / SCALES, mask=1)
    restored = ann.ops.reorder(packed, "oihw", "float32", scales=SCALES, mask=1).to_numpy()
    assert abs(restored - REAL).max() < 0.0251


def test_plain_integers_are_the_stored_ones():
    steps = (REAL * 30).astype(np.int8)
    labelled = ann.ops.reorder(steps, STORED[0].with_format("nhwc"))
    np.testing.assert_array_equal(ann.ops.reorder(labelled, ann.TensorInfo(SHAPE, "int8")).to_numpy(), steps)


@pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef])
@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        ([REAL, np.float32([2])], STORED[0], "contradict"),
        ([REAL, np.float32([25])], STORED[1], "offset"),
        ([REAL.astype(np.int32)], STORED[0], "steps or real values"),
        ([REAL], STORED[0].with_format("OIhw4i16o4i").with_extra(compensation_mask=1), "not whole"),
    ],
)
def test_what_is_ambiguous_is_refused(backend, inputs, output, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        run_case(backend, ann.ReorderDescriptor(), *inputs, outputs=[output])
