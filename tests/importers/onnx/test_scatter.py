"""Gathers and scatters by element, and the nodes that come down to them."""

import ml_dtypes
import numpy as np
import pytest

from tests.support.nodes import check_nodes, check_refused, run_reference

TYPES = ["float32", "float64", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REDUCTIONS = ["none", "add", "mul", "max", "min", "mean"]


def numbers(shape, dtype="float32", size=9):
    return np.random.default_rng(size + len(shape)).integers(-size, size, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
@pytest.mark.parametrize(
    ("shape", "picked", "axis"),
    [
        ((5,), (1100,), 0),
        ((4, 5, 6), (3, 9, 5), 1),
        ((4, 5, 6), (4, 5, 1), -1),
        ((9, 40, 7, 3), (31, 39, 7, 2), 0),
        ((4, 5), (0, 5), 0),
    ],
)
def test_gather_elements(dtype, shape, picked, axis):
    x, i = numbers(shape, dtype), numbers(picked, "int32" if dtype == "bool" else "int64", shape[axis])
    box = tuple(slice(None if other == axis % x.ndim else size) for other, size in enumerate(picked))
    [y] = check_nodes(f"y = GatherElements <axis = {axis}> (x, i)", {"x": x, "i": i})
    np.testing.assert_array_equal(y, np.take_along_axis(x[box], i, axis))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatters_with_indices_that_repeat(dtype, reduction):
    x, options = numbers((4, 5, 19), dtype), {"opset": 29, "tolerance": 1e-6}
    inputs = {"x": x, "i": numbers((3, 8, 17), "int64", 5), "u": numbers((3, 8, 17), dtype)}
    check_nodes(
        f'y = ScatterElements <axis = 1, reduction = "{reduction}"> (x, i, u)', inputs, run_reference, **options
    )
    inputs = {"x": x, "i": numbers((2, 9, 2), "int64", 4), "u": numbers((2, 9, 19), dtype)}
    oracle = None if reduction == "mean" else run_reference
    check_nodes(f'y = ScatterND <reduction = "{reduction}"> (x, i, u)', inputs, oracle, **options)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_short_floats_are_rounded_once(dtype):
    inputs = {"x": np.zeros(1, dtype), "i": np.zeros(4096, np.int64), "u": np.ones(4096, dtype)}
    assert check_nodes('y = ScatterElements <reduction = "add"> (x, i, u)', inputs)[0] == 4096


@pytest.mark.parametrize(("value", "mean"), [(2**63 - 1, 2**63 - 2), (-(2**63), -(2**63))])
def test_the_mean_of_integers_is_exact(value, mean):
    inputs = {"x": np.int64([value]), "i": np.int64([0, 0]), "u": np.int64([value, value ^ 1])}
    assert check_nodes('y = ScatterElements <reduction = "mean"> (x, i, u)', inputs, opset=29)[0].item() == mean


@pytest.mark.parametrize("reduction", ["max", "min"])
def test_extremes_propagate_nan(reduction):
    inputs = {"x": np.float32([np.nan, 1, 1]), "i": np.int64([0, 1, 1]), "u": np.float32([1, np.nan, 1])}
    [y] = check_nodes(f'y = ScatterElements <reduction = "{reduction}"> (x, i, u)', inputs)
    np.testing.assert_array_equal(y, [np.nan, np.nan, 1])


@pytest.mark.parametrize("reduction", ["none", "add"])
def test_no_updates(reduction):
    x, u = numbers((3, 2)), numbers((0, 2))
    for op_type, i in (("ScatterElements", np.zeros((0, 2), int)), ("ScatterND", np.zeros((0, 1), int))):
        [y] = check_nodes(f'y = {op_type} <reduction = "{reduction}"> (x, i, u)', {"x": x, "i": i, "u": u})
        np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize("index", [3, -4, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize(
    "call", ["GatherElements(x, i)", "ScatterElements(x, i, u)", 'ScatterND <reduction = "add"> (x, i, u)']
)
def test_an_index_out_of_range_is_refused(call, index):
    check_refused("out of range", f"y = {call}", {"x": numbers((3, 1)), "i": np.int64([[index]]), "u": numbers((1, 1))})


def test_indices_of_the_wrong_shape_are_refused():
    x = numbers((3, 2))
    check_refused("beyond the data", "y = GatherElements(x, i)", {"x": x, "i": np.zeros((1, 3), int)})
    check_refused("rank", "y = GatherElements(x, i)", {"x": x, "i": np.zeros(1, int)})
    check_refused("out of range", "y = GatherElements(x, i)", {"x": x[:0], "i": np.zeros((1, 2), int)})


@pytest.mark.parametrize(("mode", "starts"), [("linear", [0, 4]), ("circular", [6, 2**62])])
@pytest.mark.parametrize("axis", [1, 2, -1])
@pytest.mark.parametrize("length", [0, 3])
def test_tensor_scatter(mode, starts, axis, length):
    x = numbers((2, 7, 7, 7))
    inputs = {"x": x, "u": x.take(range(length), axis) + 50, "s": np.int64(starts)}
    for operands in ("x, u, s", "x, u"):
        body = f'y = TensorScatter <axis = {axis}, mode = "{mode}"> ({operands})'
        check_nodes(body, inputs, run_reference, opset=24)


def test_writing_past_the_cache_is_refused():
    inputs = {"x": numbers((1, 4, 2)), "u": numbers((1, 2, 2)), "s": np.int64([3])}
    check_refused("out of range", "y = TensorScatter(x, u, s)", inputs, opset=24)


@pytest.mark.parametrize("time", [0, 1])
@pytest.mark.parametrize("rest", [(), (3, 2), (0,)])
def test_reverse_sequence(time, rest):
    inputs = {"x": numbers((4, 4, *rest)), "n": np.int64([0, 4, 1, 3])}
    check_nodes(f"y = ReverseSequence <time_axis = {time}, batch_axis = {1 - time}> (x, n)", inputs, run_reference)


@pytest.mark.parametrize("length", [-1, 4])
def test_a_length_outside_the_sequence_is_refused(length):
    check_refused("expected 0 to 3", "y = ReverseSequence(x, n)", {"x": numbers((3, 2)), "n": np.int64([1, length])})


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("depth", [0, 1, 5])
@pytest.mark.parametrize("dtype", ["int64", "float32", "int8"])
def test_one_hot(axis, depth, dtype):
    x = numbers((3, 8), dtype)
    [y] = check_nodes(f"y = OneHot <axis = {axis}> (x, d, v)", {"x": x, "d": np.array(depth), "v": np.int16([7, 2])})
    is_hot = (x[..., None] == np.arange(depth)) | (x[..., None] == np.arange(-depth, 0))
    np.testing.assert_array_equal(y, np.moveaxis(np.where(is_hot, 2, 7), -1, axis))


def test_one_hot_of_what_names_no_class():
    for x, opset in ((np.float32([np.nan, np.inf, -np.inf]), 11), (np.uint64([2**64 - 1]), 11), (np.int64([-1]), 9)):
        assert not check_nodes("y = OneHot(x, d, v)", {"x": x}, opset=opset, d=3, v=[0, 1])[0].any()
