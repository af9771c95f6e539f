"""The layer that makes ranges, and the node in each of its types."""

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.workloads.movement.range import NeonRangeWorkload, RangeDescriptor
from tests.support.models import onnx_model, run_model


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
@pytest.mark.parametrize("accumulates", [False, True])
@pytest.mark.parametrize("count", [0, 1, 70])
def test_both_back_ends_add_steps(dtype, accumulates, count):
    start, step = np.array([-7.1, 3.3]).astype(dtype)
    network = ann.Network()
    inputs = [network.add_input(name, (), dtype) for name in ("start", "step")]
    network.add_output("y", network.add_layer(RangeDescriptor(count=count, accumulates=accumulates), *inputs))
    want = [start]
    while len(want) < count:
        want.append(want[-1] + step if accumulates else start + step * step.dtype.type(len(want)))
    given, want = {"start": start, "step": step}, np.array(want[:count], dtype)
    np.testing.assert_array_equal(run_model(network, given)["y"], want, strict=True)
    np.testing.assert_allclose(ann.Model(network, backends=[ann.CpuRef]).run(given)["y"], want, 1e-6)


@pytest.mark.parametrize(
    ("start", "step", "count", "reason"),
    [
        (((), "int32"), ((), "int32"), 2, "the start has data type int32"),
        (((), "int64"), ((), "float32"), 2, "the step has data type float32"),
        (((2,), "int64"), ((), "int64"), 2, "the start has rank 1"),
        (((), "int64"), ((), "int64"), -1, "count is -1"),
    ],
)
def test_validation(start, step, count, reason):
    inputs, outputs = [ann.TensorInfo(*start), ann.TensorInfo(*step)], [ann.TensorInfo([2], start[1])]
    assert reason in NeonRangeWorkload.validate(inputs, outputs, RangeDescriptor(count=count)).reason


def range_model(dtype):
    kind = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))).lower()
    return onnx_model(f"g ({kind} a, {kind} b, {kind} c) => (y) {{ y = Range(a, b, c) }}")


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["int16", "int32", "int64", "float32", "float64"])
def test_constant_and_computed_bounds_give_the_same_bits(dtype):
    model = ann.load(range_model(dtype))
    for bounds in [(0, 9, 1.1), (30000, -30000, -7000.7), (3, 3, 1), (5, 1, 2), (0.1, 1000, 1.3)]:
        given = dict(zip("abc", np.array(bounds).astype(dtype)))
        want = np.arange(*(x.item() for x in given.values()))
        want = (given["a"].item() + np.arange(len(want)) * given["c"].item()).astype(dtype)
        np.testing.assert_array_equal(model.run(given)["y"], want, strict=True)
        constant = ann.load(onnx_model("g () => (y) { y = Range(a, b, c) }", **given))
        np.testing.assert_array_equal(constant.run({})["y"], want, strict=True)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("dtype", "bounds"),
    [
        *(("int64", bounds) for bounds in [(0, 5, 0), (0, 2**31, 1), (-(2**63), 2**63 - 1, 1), (2**62, -(2**62), -1)]),
        *(("float32", bounds) for bounds in [(0, 5, 0), (5, 0, 0), (0, np.nan, 1), (0, np.inf, 1), (0, 1, 1e-20)]),
    ],
)
def test_a_range_without_end_is_refused(dtype, bounds):
    with pytest.raises(ann.InvalidArgumentError, match=r"'y'.*fewer than 2\^31 steps"):
        ann.load(range_model(dtype)).run(dict(zip("abc", np.array(bounds, dtype))))
