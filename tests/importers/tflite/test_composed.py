"""Nodes that become several layers: scatters, segments, searches and transposed convolutions."""

import itertools
import struct

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.importers.tflite.test_operators import case, compare, hybrid, truths, weights, whole, x
from tests.support.models import chooses_layers_late, run_model
from tests.support.tflite_files import RELU, SAME, TANH, VALID, Builder, Input, LiteRT, one_node, window


def indices(values, dtype="int32"):
    return Input(np.array(values, dtype))


def steps(*shape, seed=0):
    return Input(sample(*shape, seed=seed, spread=20).astype(np.int8), (0.1, 3))


def transposed_3d(sizes, padding, strides, dilations=(1, 1, 1), bias=None, activation=0):
    factors = {f"dilation_{axis}_factor": factor for axis, factor in zip("dhw", dilations)}
    options = window(padding, *strides[1:], activation, stride_d=strides[0], **factors)
    operands = [2, *sizes, 4], weights(2, 3, 2, 4, 3), x(2, 2, 3, 4, 3), bias
    return case("CONV_3D_TRANSPOSE", *operands, out="float32", **options)


SEGMENTS = [f"UNSORTED_SEGMENT_{name}" for name in ("SUM", "PROD", "MAX", "MIN")]
BOUNDARIES = np.float32([-3, -1, -1, 0.5, 3, 7])
CASES = [
    *(
        case("ONE_HOT", indices([[0, 3, -1], [4, 2, 1]], dtype), np.int32(4), on, off, axis=axis, out=on.dtype.name)
        for dtype, axis, (on, off) in [
            ("int32", -1, np.float32([2.5, -1])),
            ("int64", 0, np.int64([1, 0])),
            ("int32", 1, np.array([True, False])),
        ]
    ),
    case("ONE_HOT", indices(2), indices(3), indices(7), indices(-7), axis=0),
    *(case("BUCKETIZE", whole(5, 9), boundaries=BOUNDARIES[:count]) for count in (1, 3, 4, 6)),
    case("BUCKETIZE", Input(np.float32([-np.inf, -1, 0.4, 7, np.inf, np.nan])), boundaries=BOUNDARIES, out="int32"),
    case("BUCKETIZE", Input(np.float64([0.5 - 1e-12, 0.5])), boundaries=BOUNDARIES, out="int32"),
    case("ATAN2", x(3, 37), x(3, 37, seed=1)),
    case("SCATTER_ND", indices([[1], [3], [1]]), x(3, 5), [4, 5], out="float32"),
    case("SCATTER_ND", indices([[[1, 2], [0, 0]], [[1, 2], [2, 1]]]), whole(2, 2), [3, 3]),
    case("SCATTER_ND", indices([[1], [3], [1]]), truths(3, 5), [4, 5], out="bool"),
    case("SCATTER_ND", indices([[1], [2], [1]]), steps(3, 2), [4, 2], out=("int8", (0.1, 3))),
    case("SPARSE_TO_DENSE", indices([[0, 1], [2, 3]]), [3, 4], x(2), np.float32(-1), out="float32"),
    case("SPARSE_TO_DENSE", indices([4, 1], "int64"), [6], np.int32(7), np.int32(0), out="int32"),
    case("SPARSE_TO_DENSE", indices(2), [4], np.float32(7), np.float32(1), out="float32", validate_indices=True),
    *(
        case("DYNAMIC_UPDATE_SLICE", x(4, 5, 3), x(*shape, seed=1), starts)
        for shape in [(1, 5, 3), (4, 2, 3), (2, 3, 2), (4, 5, 3)]
        for starts in ([1, 2, 1], indices([-2, 9, 2], "int64"))
    ),
    case("DYNAMIC_UPDATE_SLICE", steps(3, 4), steps(1, 4, seed=1), [2, 0]),
    case("DYNAMIC_UPDATE_SLICE", truths(6), truths(2, seed=1), [3]),
    case("SEGMENT_SUM", x(5, 3), indices([0, 0, 1, 2, 2])),
    case("SEGMENT_SUM", whole(3), [0, 1, 1]),
    *(case(name, x(5, 3), indices([2, 0, -1, 2, -7]), np.int32(4)) for name in SEGMENTS),
    *(case(name, whole(2, 2, 3), indices([[2, 0], [0, 0]]), indices(3)) for name in SEGMENTS),
    case("UNIQUE", whole(40), out=["int32", "int32"], idx_out_type=2),
    case("UNIQUE", Input(np.float32([2, -0.0, 1, 0, 2])), out=["float32", "int64"], idx_out_type=4),
    case("REVERSE_SEQUENCE", x(3, 4, 2), indices([4, 0, 2]), seq_dim=1, batch_dim=0),
    case("REVERSE_SEQUENCE", x(2, 4, 5, 3), indices([3, 1, 4], "int64"), seq_dim=1, batch_dim=3),
    case("REVERSE_SEQUENCE", whole(2, 3, 4), indices([3, 1, 4]), seq_dim=2, batch_dim=1),
    case("WHERE", Input(np.float32([[[0, -0.0, np.nan], [1e-42, -1, 0]]])), out="int64"),
    case("WHERE", Input(np.zeros((2, 3), bool)), out="int64"),
    case("WHERE", Input(np.int8([0, 3, -1]), (0.1, 3)), out="int64"),
    case("WHERE", indices([[2**32, 0]], "int64"), out="int64"),
    case("MATRIX_DIAG", x(2, 3)),
    case("MATRIX_DIAG", whole(4)),
    *(case("MATRIX_SET_DIAG", x(2, *shape), x(2, 3, seed=1)) for shape in [(3, 3), (3, 5), (4, 3)]),
    case("BROADCAST_ARGS", indices([2, 1, 3]), [4, 1]),
    *(case("BITCAST", whole(3, 2), out=name) for name in ("uint32", "int64", "uint8")),
    case("BITCAST", x(5), out="int32"),
    case("RIGHT_SHIFT", indices([[-77], [2**30]]), indices([0, 3, 31])),
    case("RIGHT_SHIFT", indices([200, 7], "uint8"), indices([3, 1], "uint8")),
    transposed_3d((4, 6, 8), SAME, (2, 2, 2), bias=weights(4), activation=RELU),
    transposed_3d((3, 7, 4), SAME, (2, 3, 1)),
    transposed_3d((5, 7, 5), VALID, (2, 2, 1)),
    transposed_3d((4, 9, 8), VALID, (1, 2, 2), dilations=(2, 2, 1)),
    transposed_3d((2, 6, 4), SAME, (1, 2, 1), dilations=(1, 2, 3)),
    case("FULLY_CONNECTED", x(3, 16), hybrid(4, 16), weights(4), fused_activation_function=TANH),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("operator", "inputs", "options"), CASES)
def test_against_litert(operator, inputs, options):
    compare(*one_node(operator, inputs, **options))


@pytest.mark.parametrize(("operator", "inputs", "options"), CASES)
def test_on_every_cpu_with_every_size_left_open(operator, inputs, options):
    want = ann.load(one_node(operator, inputs, **options)[0], backends=["CpuRef"])
    content, arrays = one_node(operator, inputs, resizable=True, **options)
    for got, expected in zip(run_model(content, arrays).values(), want.run(arrays).values(), strict=True):
        assert_close(got, expected)
    # The result's rank is the length of its inputs.
    assert chooses_layers_late(ann.load(content)) == (operator == "BROADCAST_ARGS")


def test_atan2_of_zeros_infinities_and_far_apart_numbers():
    values = [0, 1e-44, 1e-30, 1, 3e38, np.inf, np.nan]
    y, x = np.float32(list(itertools.product([*values, *np.negative(values)], repeat=2))).T.copy()
    [got] = run_model(*one_node("ATAN2", [Input(y), Input(x)])).values()
    want = np.arctan2(y, x, dtype=np.float64)
    np.testing.assert_allclose(got, want, rtol=3e-7, atol=2e-45)
    assert np.array_equal(np.signbit(got[got == 0]), np.signbit(want[got == 0]))


def test_a_shift_beyond_the_bits_is_the_nearest_within_them():
    [got] = run_model(*one_node("RIGHT_SHIFT", [indices([[-77], [77]], "int8"), indices([-1, 8, 99], "int8")])).values()
    assert got.tolist() == [[-77, -1, -1], [77, 0, 0]]


@pytest.mark.parametrize(
    ("operator", "inputs", "options", "message"),
    [
        ("SCATTER_ND", [indices([[-1]]), whole(1), [4]], {}, "out of range"),
        ("SCATTER_ND", [indices([[4]]), whole(1), [4]], {}, "out of range"),
        ("SPARSE_TO_DENSE", [indices([-2]), [4], np.int32(1), np.int32(0)], {}, "out of range"),
        ("SEGMENT_SUM", [x(2), indices([-1, 1])], {}, "out of range"),
        ("SEGMENT_SUM", [x(2), indices([0])], {}, "segments has shape"),
        ("UNSORTED_SEGMENT_SUM", [x(2), indices([0, 2]), np.int32(2)], {}, "out of range"),
        ("UNSORTED_SEGMENT_MAX", [x(2), indices([0, 0]), indices(-1)], {}, "num_segments is -1"),
        ("ONE_HOT", [indices([0]), indices(-1), np.int32(1), np.int32(0)], {}, "depth is -1"),
        ("DYNAMIC_UPDATE_SLICE", [x(2, 3), x(1, 4), [0, 0]], {}, "exceeds the shape"),
        ("REVERSE_SEQUENCE", [x(1, 3), indices([4])], {"seq_dim": 1}, "seq_lengths has 1 element"),
        ("BUCKETIZE", [whole(2)], {"boundaries": np.float32([1, 0])}, "ascending"),
        ("BROADCAST_ARGS", [indices([2]), [3]], {}, "broadcast"),
        ("BITCAST", [whole(3)], {"out": "int64"}, r"expected \(2,\)"),
        ("ADD", [steps(2), steps(2)], {"fused_activation_function": TANH}, "TANH is supported on floats"),
    ],
)
def test_refusals(operator, inputs, options, message):
    content, arrays = one_node(operator, inputs, **options)
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(content).run(arrays)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("operator", "inputs", "options"),
    [
        case("CONV_2D", x(1, 4, 4, 2), weights(3, 3, 3, 2), weights(3), **window(SAME, 1, 1)),
        case("FULLY_CONNECTED", x(2, 5), weights(3, 5), None),
        case("AVERAGE_POOL_2D", x(1, 4, 4, 2), filter_height=2, filter_width=2, **window(VALID, 2, 2)),
        case("MUL", x(9), x(9, seed=1)),
    ],
)
def test_a_fused_tanh_is_applied_where_litert_skips_or_refuses_it(operator, inputs, options):
    content, arrays = one_node(operator, inputs, **options)
    [plain] = LiteRT(content).run(arrays).values()
    [got] = (
        ann.load(one_node(operator, inputs, **options | {"fused_activation_function": TANH})[0]).run(arrays).values()
    )
    assert_close(got, np.tanh(plain))


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("padding", "taps", "sizes"), [(SAME, 2, (4, 10)), (SAME, 4, (4, 10)), (SAME, 3, (4, 9)), (VALID, 3, (6, 11))]
)
def test_the_transposed_convolution_of_mediapipe(padding, taps, sizes):
    """LiteRT has it only among its default kernels. The strides are 2 across and 1 down."""
    file, stored = Builder(), struct.pack("3i", padding + 1, 2, 1)
    operands = file.input("x", (1, 4, 5, 3)), weights(2, taps, taps, 3), weights(2)
    y = file.add("Convolution2DTransposeBias", *operands, out=file.tensor(shape=(1, *sizes, 2)), stored=stored)
    compare(file.build(y), {"x": sample(1, 4, 5, 3)}, kernels="AUTO")
