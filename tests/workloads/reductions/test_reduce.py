import itertools

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import ReduceDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, run_model, run_onnxruntime, workloads_run

every_operation = pytest.mark.parametrize("operation", [operation.name for operation in ann.ReduceOperation])


@every_operation
def test_rows_and_columns_around_each_block(operation):
    for length, lines in [(1, 3), (2, 17), (15, 1), (17, 129), (31, 4), (32, 16), (33, 5), (70, 9), (2049, 3)]:
        x = sample(lines, length, mean=1, spread=0.02)
        [rows] = check(Descriptor(operation=operation, axes=1), x)
        [columns] = check(Descriptor(operation=operation, axes=0), x.T.copy())
        assert rows.tobytes() == columns.tobytes()


@pytest.mark.parametrize("keep_dims", [False, True])
def test_every_set_of_axes(keep_dims):
    x = sample(2, 3, 4, 5)
    for axes in [None, -1, (3, -4), *(axes for count in range(5) for axes in itertools.combinations(range(4), count))]:
        assert_close(*check(Descriptor(axes=axes, keep_dims=keep_dims), x), x.sum(axes, keepdims=keep_dims))


@every_operation
def test_scalars_and_empty_tensors(operation):
    check(Descriptor(operation=operation), np.array(2, np.float32))
    for axes in (0, 1, (0, 2), None):
        check(Descriptor(operation=operation, axes=axes), sample(2, 0, 3))


@every_operation
def test_infinities_and_nan(operation):
    x = np.ones((5, 37), np.float32)
    x[0, 35], x[1, 2], x[2, 36], x[3] = np.nan, np.inf, -np.inf, -np.inf
    check(Descriptor(operation=operation, axes=1), x)
    check(Descriptor(operation=operation, axes=0), x.T.copy())


def test_negative_zero_is_below_zero():
    x = np.array([[0.0, -0.0], [-0.0, 0.0]], np.float32)
    assert np.signbit(*check(Descriptor(operation="min", axes=1), x)).all()
    assert not np.signbit(*check(Descriptor(operation="max", axes=1), x)).any()


def test_long_sums_stay_accurate_on_any_threads():
    check(Descriptor(operation="mean", axes=1), sample(3, 200_000, mean=1000), tolerance=3e-7)
    check(Descriptor(operation="mean", axes=1), sample(2, 5000, 20, mean=1000), tolerance=3e-7)


def test_log_sum_exp_does_not_overflow():
    check(Descriptor(operation="log_sum_exp", axes=1), sample(4, 40, spread=500))


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_halves_are_summed_in_float32(dtype):
    check(Descriptor(operation="l2", axes=1), sample(3, 500, mean=300, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integers(dtype):
    x = sample(4, 30, spread=60, dtype=np.int64).astype(dtype)
    for operation in ("sum", "min", "max", "product", "l1", "sum_square"):
        for axes in (1, None):
            check(Descriptor(operation=operation, axes=axes), x)
        check(Descriptor(operation=operation, axes=0), x[:0])
    for operation in ("mean", "l2"):
        check(Descriptor(operation=operation, axes=1), x if x.itemsize < 8 or x.min() < 0 else x % 100)


def test_integer_means_round_towards_zero():
    assert ann.ops.reduce(np.array([[-3, -4], [3, 4]]), "mean", 1).tolist() == [-3, 3]


def test_booleans():
    x = np.array([[True, False], [True, True], [False, False]])
    assert check(Descriptor(operation="min", axes=1), x)[0].tolist() == [False, True, False]
    assert check(Descriptor(operation="max", axes=1), x)[0].tolist() == [True, True, False]


def test_refusals():
    integers = ann.TensorInfo((0,), "int32")
    assert_refused(Descriptor(axes=2), [(2, 3)], [(2,)], r"axes are \(2,\)")
    assert_refused(Descriptor(axes=(1, -1)), [(2, 3)], [(2,)], "distinct")
    assert_refused(Descriptor(axes=1), [(2, 3)], [(2, 1)], r"expected \(2,\)")
    assert_refused(Descriptor(operation="log_sum"), [integers], [()], "LOG_SUM has data type int32")
    assert_refused(Descriptor(operation="mean"), [integers], [()], "MEAN of no integers")


@pytest.mark.parametrize("keep_dims", [False, True])
@pytest.mark.parametrize("axes", [1, (2, 3), (0, 2), None])
def test_it_follows_a_transposed_input(axes, keep_dims):
    x, network = sample(2, 3, 4, 5), ann.Network()
    moved = network.add_layer(ann.TransposeDescriptor(permutation=(0, 3, 1, 2)), network.add_input("x", [None] * 4))
    network.add_output("y", network.add_layer(Descriptor(axes=axes, keep_dims=keep_dims), moved))
    assert_close(run_model(network, {"x": x})["y"], x.transpose(0, 3, 1, 2).sum(axes, keepdims=keep_dims))
    assert workloads_run(ann.Model(network), {"x": x})[0] == "Reduce"


@pytest.mark.host_only
@pytest.mark.parametrize("op", ["Sum", "Mean", "Min", "Max", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"])
def test_onnx(op):
    x = {"x": sample(2, 3, 4, mean=1, spread=0.2)}
    for opset, call in [(11, "<axes=[0, -1]>(x)"), (13, "<keepdims=0>(x)"), (18, "<keepdims=0>(x, axes)")]:
        shape = "[]" if opset == 13 else "[?]" if opset == 18 else "[?,?,?]"
        text = f"g (float[2,3,4] x) => (float{shape} y) {{ y = Reduce{op} {call} }}"
        model = onnx_model(text, opset, axes=np.array([2, 0]))
        assert_close(run_model(model, x)["y"], run_onnxruntime(model, x)["y"])


@pytest.mark.parametrize("keep_dims", [0, 1])
def test_onnx_axes_as_an_input_of_the_model(keep_dims):
    text = f"g (float[2,3,4] x, int64[1] axes) => (y) {{ y = ReduceSum<keepdims={keep_dims}>(x, axes) }}"
    model, x = ann.load(onnx_model(text)), sample(2, 3, 4)
    for axis in (0, -1):
        assert_close(model.run({"x": x, "axes": [axis]})["y"], x.sum(axis, keepdims=bool(keep_dims)))
