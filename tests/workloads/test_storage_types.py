"""The types of up to 8 bits that only store numbers: casts, moves, and what is refused."""

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py.system.numpy_files import decode_npy, encode_npy
from armnn_py.tensor.conform import conform
from armnn_py.tensor.digest import digest
from armnn_py.testing import assert_refused, awkward
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES, STORAGE_TYPES, every_value

POWERS = ann.DataType.FLOAT8_E8M0FNU
FLOATS = [data_type for data_type in STORAGE_TYPES if data_type.is_float]


def around_each_step(data_type, dtype):
    """Each value, each tie, and their neighbours, on to a step beyond the range."""
    values = every_value(data_type).astype(float)
    values = np.unique(abs(values[np.isfinite(values)]))
    values = np.append(values, 2 * values[-1] - values[-2])
    marks = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(dtype)
    marks = np.concatenate([marks, np.nextafter(marks, dtype(0)), np.nextafter(marks, dtype(np.inf))])
    return np.concatenate([marks, -marks, awkward(dtype)])


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
def test_casts_from_and_to_every_type(data_type):
    for other in (*ALL_TYPES, "float64"):
        check(ann.CastDescriptor(data_type=other), every_value(data_type), tolerance=0)
        check(ann.CastDescriptor(data_type=data_type), awkward(other), tolerance=0)
    for other in STORAGE_TYPES:
        check(ann.CastDescriptor(data_type=other), every_value(data_type), tolerance=0)
    assert digest(ann.ops.cast(every_value(data_type), "float32")) == digest(every_value(data_type).astype(np.float32))


@pytest.mark.parametrize("data_type", FLOATS, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding(data_type, dtype):
    x = around_each_step(data_type, dtype)
    for rounding in ann.PowerRounding if data_type is POWERS else ["up"]:
        for saturate in (True, False):
            params = ann.CastDescriptor(data_type=data_type, saturate=saturate, power_rounding=rounding)
            [y] = check(params, x, tolerance=0)
    if dtype is np.float32 and data_type is not POWERS:
        is_number = ~np.isnan(x)
        assert digest(y[is_number]) == digest(x[is_number].astype(data_type.dtype))


@pytest.mark.parametrize("data_type", FLOATS, ids=str)
def test_the_sign_of_a_nan_is_not_read(data_type):
    first, second = ann.ops.cast(np.float32([np.nan, -np.nan]), data_type).view(np.uint8)
    assert first == second


def test_powers_of_two():
    x = np.float32([0, 1, 1.25, 1.5, -3, np.inf, np.nan])
    for rounding, want in {"up": [1, 2, 2, 4], "down": [1, 1, 1, 2], "nearest": [1, 1, 2, 4]}.items():
        for saturate, (low, high) in {True: (2.0**-127, 2.0**127), False: (np.nan, np.nan)}.items():
            [y] = check(ann.CastDescriptor(data_type=POWERS, saturate=saturate, power_rounding=rounding), x)
            np.testing.assert_array_equal(y.astype(float), [low, *want, high, np.nan])


def test_the_unused_bits_of_an_integer_are_ignored():
    x = np.arange(-8, 8, dtype=np.int8)
    assert ann.ops.cast(x.view(ml_dtypes.int4), "int32").tolist() == x.tolist()


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
def test_moves(data_type):
    x = np.resize(every_value(data_type), (5, 19))
    check(ann.TransposeDescriptor(permutation=(1, 0)), x)
    check(ann.PadDescriptor(padding=((1, 0), (2, 3)), value=1), x)
    check(ann.PadDescriptor(padding=((1, 0), (2, 3)), mode="reflect"), x)
    check(ann.ConcatDescriptor(axis=1), x, x)
    check(ann.SliceDescriptor(begin=(1, 17), end=(4, 2), strides=(1, -2)), x)
    check(ann.GatherDescriptor(axis=1), x, np.int32([3, 0, 18]))
    check(ann.WhereDescriptor(), np.arange(19) % 3 == 0, x, x[::-1].copy())


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
def test_arithmetic_is_refused(data_type):
    x, reason = ann.TensorInfo((2, 2), data_type), f"{data_type}, which only stores numbers"
    for params in (ann.ElementwiseBinaryDescriptor(operation="add"), ann.BatchMatMulDescriptor()):
        assert_refused(params, [x, x], [x], reason)
    for params in (ann.ReduceDescriptor(operation="max"), ann.ArgMinMaxDescriptor(), ann.ReorderDescriptor()):
        assert_refused(params, [x], [x], reason)
    assert_refused(ann.ReorderDescriptor(), [(2, 2)], [x], reason)


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
def test_descriptions_and_files_keep_the_type(data_type):
    info, x = ann.TensorInfo((2, 3), data_type), every_value(data_type)
    assert ann.TensorInfo.from_json(info.to_json()) == info
    assert digest(conform(decode_npy(encode_npy(x)), data_type)) == digest(x)


@pytest.mark.parametrize(
    ("value", "name"), [(8, "int4"), (-1, "uint2"), (500.0, "float8_e4m3fn"), (7.5, "float4_e2m1fn"), (0, str(POWERS))]
)
def test_a_value_beyond_the_type_is_refused(value, name):
    with pytest.raises(ann.InvalidArgumentError, match=f"beyond {name}"):
        conform([value], ann.DataType.of(name))
