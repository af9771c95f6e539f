import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import ElementwiseBinaryDescriptor as Descriptor
from armnn_py.testing import assert_refused, awkward, sample
from tests.support.accuracy import floats_between, ulps
from tests.support.bits import check
from tests.support.data_types import INTEGER_TYPES

OPERATIONS = [operation.name for operation in ann.BinaryOperation]
ARITHMETIC = [name for name in OPERATIONS if name not in ("AND", "OR", "XOR", "SHIFT_LEFT", "SHIFT_RIGHT")]


def assert_same_floats(got, want):
    """Signs of zeros included."""
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[got == 0]))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
@pytest.mark.parametrize("operation", ARITHMETIC)
def test_floats(operation, dtype):
    check(Descriptor(operation=operation), sample(3, 37, dtype=dtype, mean=1), sample(37, dtype=dtype))


@pytest.mark.parametrize(
    ("operation", "exact"),
    [("add", np.add), ("mul", np.multiply), ("div", np.divide), ("remainder", np.fmod), ("modulo", np.mod)],
)
def test_correctly_rounded_operations(operation, exact):
    x = np.concatenate([awkward(np.float32), floats_between(0, 2**32, 123_456_789)])
    [got] = check(Descriptor(operation=operation), x[:, None], x)
    with np.errstate(all="ignore"):
        assert_same_floats(got, exact(x[:, None], x))


def test_minimum_and_maximum_propagate_nan_and_order_the_zeros():
    left = np.tile(np.array([0.0, -0.0, -0.0, 0.0, np.nan, 1, np.nan, np.inf], np.float32), 5)
    right = np.tile(np.array([-0.0, 0.0, -0.0, 0.0, 1, np.nan, -np.inf, -np.nan], np.float32), 5)
    for operation, zeros in (("minimum", [-0.0, -0.0, -0.0, 0.0]), ("maximum", [0.0, 0.0, -0.0, 0.0])):
        [got] = check(Descriptor(operation=operation), left, right)
        assert_same_floats(got, np.tile([*zeros, *[np.nan] * 4], 5))


def test_special_cases_of_power():
    x = awkward(np.float32)
    [got] = check(Descriptor(operation="power"), x[:, None], x)
    with np.errstate(all="ignore"):
        assert_same_floats(got, (x[:, None].astype(np.float64) ** x).astype(np.float32))


def test_power_is_almost_correctly_rounded_up_to_overflow_and_underflow():
    x = np.concatenate([floats_between(1, 0x7F800000, 1_000_003), sample(2000, mean=1, spread=0.01)])
    # Roughly log2(x), without a function that differs between CPUs.
    rough = np.where(np.abs(x - 1) < 0.1, (x.astype(np.float64) - 1) * 1.44, x.view(np.int32) / 2**23 - 127)
    y = (sample(len(x), spread=100) / rough).astype(np.float32)
    [got] = check(Descriptor(operation="power"), x, y)
    assert ulps(got, x.astype(np.float64) ** y).max() <= 0.51


@pytest.mark.parametrize("exponent", [-1, -0.5, 0, 0.5, 1, 2, 3, 4, 5, 0.3])
def test_constant_exponents(exponent):
    power = ann.TensorHandle(np.full((1, 1), exponent, np.float32), ann.TensorInfo((1, 1), constant=True))
    x = sample(100, spread=5)
    [got] = check(Descriptor(operation="power"), x, power)
    if exponent == 2:
        assert (got == x * x).all()


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integers(dtype):
    x = awkward(dtype)
    for operation in OPERATIONS:
        check(Descriptor(operation=operation), x[:, None], x)


def test_what_hardware_leaves_open_for_integers():
    low, high = -(2**31), 2**31 - 1
    for operation, left, right, want in [
        ("add", [high], [1], [low]),
        ("div", [low, 7, -7], [-1, 0, 2], [low, 0, -3]),
        ("floor_div", [low, 7, -7, low], [-1, 0, 2, 3], [low, 0, -4, low // 3]),
        ("remainder", [low, 7, -7], [-1, 0, 2], [0, 0, -1]),
        ("modulo", [low, 7, -7], [-1, 0, 2], [0, 0, 1]),
        ("power", [2, -1, 0, 0, 2], [-1, -3, -1, 0, 31], [0, -1, 0, 1, low]),
        ("shift_left", [1, 1, 1], [31, 32, -1], [low, 0, 0]),
        ("shift_right", [-8, -8, 8], [1, 32, -1], [-4, -1, 0]),
    ]:
        assert ann.ops.elementwise_binary(np.array(left, np.int32), right, operation).tolist() == want


@pytest.mark.parametrize("operation", ["and", "or", "xor"])
def test_logic(operation):
    check(Descriptor(operation=operation), sample(5, 1) > 0, sample(5, 37) > 0)


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 5, 8, 9, 16, 17, 49, 512, 513, 1024, 1025, 2500])
def test_rows_and_columns_around_each_block(columns):
    rows = 2100 // columns + 1
    x = sample(2, rows, columns)
    for other in ((columns,), (2, 1, columns), (rows, 1), (2, 1, 1)):
        check(Descriptor(operation="sub"), x, sample(*other))
    check(Descriptor(operation="sub"), sample(2, rows, 1), sample(columns))


@pytest.mark.parametrize(
    ("left", "right"), [((), ()), ((), (5,)), ((0, 3), (3,)), ((7, 1), (0,)), ((5, 9000, 3), (5, 1, 3))]
)
def test_scalars_empty_tensors_and_threads(left, right):
    check(Descriptor(operation="sub", activation="relu"), sample(*left), sample(*right, seed=1))


@given(mutually_broadcastable_shapes(num_shapes=2, max_dims=6, max_side=7))
def test_any_broadcast(shapes):
    left, right = (sample(*shape, seed=seed) for seed, shape in enumerate(shapes.input_shapes))
    assert (ann.ops.elementwise_binary(left, right, "sub") == left - right).all()


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_in_place(side, dtype):
    operands = [sample(3, dtype=dtype, spread=50)] * 2
    operands[side] = sample(700, 3, dtype=dtype, spread=50)
    want = operands[0] - operands[1]
    assert (ann.ops.elementwise_binary(*operands, "sub", out=operands[side]) == want).all()


def test_a_number_takes_the_type_of_the_array():
    assert ann.ops.elementwise_binary(2, np.ones(2, np.float16), "add").dtype == np.float16
    assert ann.ops.elementwise_binary([1, 2], 2, "div").tolist() == [0.5, 1]
    with pytest.raises(ann.InvalidArgumentError, match="right: the data type is float64; expected int8"):
        ann.ops.elementwise_binary(np.ones(2, np.int8), 0.5, "mul")


@pytest.mark.parametrize(
    ("fields", "left", "right", "match"),
    [
        ({"operation": "add"}, "float32", "int32", "input 1 has data type int32; accepted: float32"),
        ({"operation": "add"}, "bool", "bool", "input 0 of ADD has data type bool"),
        ({"operation": "xor"}, "float32", "float32", "input 0 of XOR has data type float32"),
        ({"operation": "shift_left"}, "bool", "bool", "input 0 of SHIFT_LEFT has data type bool"),
        ({"operation": "add", "activation": "relu"}, "int32", "int32", "the activation has data type int32"),
    ],
)
def test_refused_types(fields, left, right, match):
    infos = [ann.TensorInfo((2,), data_type) for data_type in (left, right)]
    assert_refused(Descriptor(**fields), infos, infos[:1], match)


def test_shapes_that_do_not_broadcast():
    assert_refused(Descriptor(operation="add"), [(2, 3), (2,)], [(2, 3)], r"\(2, 3\) and \(2,\) do not broadcast")


@pytest.mark.parametrize(("dtype", "activation"), [("int8", None), ("float16", "abs")])
def test_a_long_chain_of_the_longest_links(dtype, activation):
    network, params = ann.Network(), Descriptor(operation="floor_div", activation=activation)
    y, divisors = (network.add_input(name, (3,), dtype) for name in "xd")
    for _ in range(40):
        y = network.add_layer(params, y, divisors)
    network.add_output("y", y)
    results = ann.Model(network).run({"x": np.array([100, 100, 100], dtype), "d": np.array([1, 2, -1], dtype)})
    assert results["y"].tolist() == [100, 0, 100]
