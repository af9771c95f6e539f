"""Each TFLite operator on floats and plain integers, against LiteRT's reference kernels."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import chooses_layers_late
from tests.support.tflite_files import (
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Builder,
    Constant,
    Input,
    LiteRT,
    one_node,
    window,
)

pytestmark = pytest.mark.host_only


def x(*shape, seed=0, **distribution):
    return Input(sample(*shape, seed=seed, **{"spread": 2.5, **distribution}))


def positive(*shape):
    return x(*shape, mean=2, spread=1)


def whole(*shape, seed=0):
    """Of both signs, and never 0."""
    return Input(sample(*shape, seed=seed, spread=6).astype(np.int32) | 1)


def truths(*shape, seed=0):
    return Input(sample(*shape, seed=seed) > 0)


def weights(*shape):
    return sample(*shape, seed=1, spread=0.3)


def hybrid(*shape, axis=None):
    steps = sample(*shape, spread=70).astype(np.int8)
    return Constant(steps, (0.01, 0) if axis is None else (np.linspace(0.002, 0.01, shape[axis]), 0, axis))


def case(operator, *inputs, **options):
    return pytest.param(operator, inputs, options, id=operator)


ANY_SIGN = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND SIGN SIN"
BINARY = ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"]
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
REDUCTIONS = ["MEAN", "SUM", "REDUCE_PROD", "REDUCE_MIN", "REDUCE_MAX"]
RESIZES = ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"]
CASES = [
    *(case(name, x(3, 37)) for name in [*ANY_SIGN.split(), "SQUARE", "TANH", "LOG_SOFTMAX", "ZEROS_LIKE"]),
    *(case(name, positive(3, 37)) for name in ("LOG", "SQRT", "RSQRT")),
    *(case(name, whole(3, 7)) for name in ("ABS", "NEG", "SIGN", "ZEROS_LIKE")),
    case("GELU", x(50), approximate=True),
    case("LEAKY_RELU", x(50), alpha=0.3),
    case("PRELU", x(2, 3, 4, 5), weights(1, 1, 5)),
    case("PRELU", x(2, 3, 4, 5), x(3, 1, 1)),
    *(case(name, x(2, 1, 5), x(3, 1, seed=1)) for name in BINARY),
    *(case(name, whole(2, 1, 9), whole(7, 1, seed=1)) for name in BINARY),
    *(case("ADD", x(40), x(40, seed=1), fused_activation_function=f) for f in (RELU, RELU6, RELU_N1_TO_1)),
    *(case("MUL", whole(40), whole(40, seed=1), fused_activation_function=f) for f in (RELU, RELU6)),
    case("POW", positive(4, 5), x(5, spread=1)),
    case("ADD_N", x(4, 5), x(4, 5, seed=1), x(4, 5, seed=2)),
    case("BITWISE_XOR", whole(9), whole(9, seed=1)),
    *(case(name, whole(9, 1), whole(20, seed=1), out="bool") for name in COMPARISONS),
    *(case(name, truths(4, 1), truths(5)) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    case("LOGICAL_NOT", truths(9)),
    case("SELECT", truths(4), x(4, 4), x(4, 4, seed=1), out="float32"),
    case("SELECT_V2", truths(4), x(4, 4), x(1, seed=1), out="float32"),
    *(case("CAST", x(30), out=name) for name in ("int32", "int64", "bool")),
    case("CAST", whole(30), out="float32"),
    case("DEQUANTIZE", x(30, dtype=np.float16), out="float32"),
    case("CONV_2D", x(2, 9, 8, 3), weights(5, 3, 2, 3), weights(5), **window(SAME, 2, 3, RELU6)),
    case("CONV_2D", x(1, 9, 9, 4), weights(6, 3, 3, 2), weights(6), **window(VALID, 1, 1, dilation_h_factor=2)),
    case("CONV_2D", x(1, 6, 7, 3), x(4, 2, 2, 3), x(4), **window(SAME, 1, 1, RELU, dilation_w_factor=3)),
    case("DEPTHWISE_CONV_2D", x(2, 8, 7, 3), weights(1, 3, 2, 6), weights(6), **window(SAME, 2, 1, RELU)),
    case("DEPTHWISE_CONV_2D", x(1, 9, 9, 5), weights(1, 3, 3, 5), **window(VALID, 1, 1, dilation_w_factor=2)),
    case("CONV_3D", x(1, 5, 6, 7, 2), weights(2, 3, 2, 2, 3), weights(3), **window(SAME, 1, 2, RELU, stride_d=3)),
    case("CONV_3D", x(1, 5, 6, 7, 2), weights(2, 3, 2, 2, 3), **window(VALID, 1, 1, stride_d=1, dilation_d_factor=2)),
    *(
        case("TRANSPOSE_CONV", [2, *sizes, 5], weights(5, 3, 2, 3), x(2, 4, 3, 3), weights(5), out="float32", **options)
        for sizes, options in [
            ((8, 9), window(SAME, 2, 3)),
            ((7, 7), window(SAME, 2, 3, RELU)),
            ((9, 8), window(VALID, 2, 3)),
            ((10, 10), window(VALID, 2, 3)),
        ]
    ),
    case("FULLY_CONNECTED", x(2, 3, 4), weights(5, 6), weights(5), fused_activation_function=RELU),
    case("FULLY_CONNECTED", x(2, 3, 4), weights(5, 4), None, keep_num_dims=True),
    *(case("CONV_2D", x(2, 4, 5, 3), hybrid(5, 3, 2, 3, axis=a), weights(5), **window(SAME, 1, 2)) for a in (None, 0)),
    case("DEPTHWISE_CONV_2D", x(2, 4, 5, 3, mean=1), hybrid(1, 3, 2, 3, axis=3), weights(3), **window(SAME, 1, 2)),
    *(
        case("FULLY_CONNECTED", x(3, 9, mean=1), hybrid(5, 9, axis=axis), weights(5), asymmetric_quantize_inputs=flag)
        for axis, flag in ((None, False), (None, True), (0, True))
    ),
    case("FULLY_CONNECTED", Input(np.zeros((2, 9), np.float32)), hybrid(5, 9), weights(5)),
    case("BATCH_MATMUL", x(2, 4, 3), hybrid(2, 4, 6), adj_x=True),
    case("EMBEDDING_LOOKUP", Input(np.int32([2, 0, 2])), hybrid(3, 5, axis=0), out="float32"),
    case("BATCH_MATMUL", x(2, 1, 3, 4), x(5, 4, 6)),
    case("BATCH_MATMUL", x(2, 4, 3), x(2, 6, 4), adj_x=True, adj_y=True),
    case("BATCH_MATMUL", x(2, 3, 4), weights(6, 4), adj_y=True),
    *(
        case(f"{kind}_POOL_2D", x(2, 7, 8, 3), filter_height=3, filter_width=2, **options)
        for kind in ("MAX", "AVERAGE", "L2")
        for options in (window(SAME, 2, 1), window(VALID, 1, 3, RELU_N1_TO_1))
    ),
    case("MAX_POOL_2D", x(2, 2, 8, 3), filter_height=3, filter_width=2, **window(VALID, 2, 2)),
    case("AVERAGE_POOL_2D", x(2, 2, 1, 3), filter_height=7, filter_width=4, **window(SAME, 2, 2)),
    *(
        case(name, x(2, 26, 5, 3), [22, 12], **options)
        for name in RESIZES
        for options in ({}, {"align_corners": True}, {"half_pixel_centers": True})
    ),
    *(case(name, x(2, 3, 4), [0, -1, 2]) for name in REDUCTIONS),
    *(case(name, whole(2, 3, 4), np.int32(1), keep_dims=True) for name in REDUCTIONS),
    *(case(name, truths(9, 2), [1]) for name in ("REDUCE_ANY", "REDUCE_ALL")),
    case("L2_NORMALIZATION", x(2, 3, 7)),
    case("L2_NORMALIZATION", x(2, 3, spread=1e-7)),
    case("ARG_MAX", whole(3, 20, 2), [1], out="int32", output_type=2),
    case("ARG_MIN", x(3, 20), [-1], out="int64", output_type=4),
    case("TOPK_V2", whole(3, 20), np.int32(4), out=["int32", "int32"]),
    case("CUMSUM", x(3, 5), np.int32(0), exclusive=True, reverse=True),
    case("SOFTMAX", x(2, 3, 7), beta=0.6),
    *(case("SHAPE", x(2, 3), out=name, out_type=code) for name, code in (("int32", 2), ("int64", 4))),
    case("RANK", x(2, 3), out="int32"),
    case("RESHAPE", x(2, 3, 4), [4, -1]),
    case("RESHAPE", x(2, 3, 4), new_shape=[-1, 2, 1]),
    case("RESHAPE", x(1, 1), new_shape=[0]),
    case("SQUEEZE", x(1, 3, 1, 2)),
    case("SQUEEZE", x(1, 3, 1, 2), squeeze_dims=[-2]),
    case("EXPAND_DIMS", x(2, 3), np.int32(-1)),
    case("BROADCAST_TO", x(3, 1), [2, 3, 4]),
    case("FILL", [2, 3], x(), out="float32"),
    case("RANGE", Input(np.array(9, np.int32)), np.int32(-2), np.int32(-3)),
    case("TILE", x(2, 3), [2, 3]),
    case("TRANSPOSE", x(2, 3, 4), [2, 0, 1]),
    case("CONCATENATION", x(2, 3), x(2, 1), weights(2, 2), axis=-1),
    *(case("PACK", x(2, 3), x(2, 3, seed=1), axis=axis, values_count=2) for axis in (0, -1)),
    case("UNPACK", x(2, 3, 4), out=3, axis=-2, num=3),
    case("SPLIT", np.int32(-1), x(2, 6), out=["float32"] * 3, num_splits=3),
    case("SPLIT_V", x(7, 2), [2, -1, 1], np.int32(0), out=3, num_splits=3),
    case("SLICE", x(4, 5, 6), [1, 0, 2], [2, -1, -1]),
    case("STRIDED_SLICE", x(4, 5, 6), [3, -9, 1], [-9, 99, -1], [-2, 2, 1]),
    case("STRIDED_SLICE", x(4, 5, 6), [1, -1], [2, 0], [-1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2),
    case("STRIDED_SLICE", x(4, 5, 6), [0, 0, 1], [0, 0, 4], [1, 1, 2], new_axis_mask=1, ellipsis_mask=2),
    case("STRIDED_SLICE", x(4, 5), [1, 2], [2, 2], [1, 1], offset=True),
    case("REVERSE_V2", x(2, 3, 4), [1, 2]),
    case("GATHER", x(3, 4, 5), Input(np.int32([[3, 0], [1, 1]])), axis=-2),
    case("GATHER", x(2, 4, 5), Input(np.int64([[3, 0, 2], [1, 1, 0]])), axis=1, batch_dims=1),
    case("GATHER", x(2, 3, 4, 5), Input(np.int32([[[3, 0]], [[1, 2]]])), axis=2, batch_dims=-2),
    case("GATHER_ND", x(3, 4, 5), Input(np.int32([[2, 3], [0, 1]]))),
    case("EMBEDDING_LOOKUP", Input(np.int32([2, 0, 2])), weights(3, 5), out="float32"),
    case("PAD", x(2, 3, 4), [[0, 1], [2, 0], [1, 3]]),
    case("PADV2", x(2, 3), np.int64([[0, 1], [2, 0]]), np.float32([-1.5])),
    *(case("MIRROR_PAD", x(3, 4), [[1, 2], [3, 0]], mode=mode) for mode in (0, 1)),
    case("DEPTH_TO_SPACE", x(2, 2, 3, 18), block_size=3),
    case("SPACE_TO_DEPTH", x(2, 4, 6, 3), block_size=2),
    case("SPACE_TO_BATCH_ND", x(2, 5, 4, 3), [2, 3], [[1, 0], [0, 2]]),
    case("EMBEDDING_LOOKUP", Input(np.int32([2, 0])), hybrid(3, 5, axis=0), out="float32"),
    case("WHERE", truths(3, 4), out="int64"),
    case("SPACE_TO_BATCH_ND", x(2, 5, 3), [3], [[1, 0]]),
    case("BATCH_TO_SPACE_ND", x(12, 3, 2, 2), [2, 3], [[1, 0], [0, 2]]),
    case("BATCH_TO_SPACE_ND", x(6, 2, 2), [3], [[0, 0]]),
]


def compare(content, inputs, **oracle):
    want = LiteRT(content, **oracle).run(inputs)
    got = ann.load(content).run(inputs)
    assert list(got) == list(want)
    for name, array in got.items():
        assert array.dtype == want[name].dtype
        assert_close(array, want[name])


@pytest.mark.parametrize(("operator", "inputs", "options"), CASES)
def test_operator(operator, inputs, options):
    compare(*one_node(operator, inputs, **options))


@pytest.mark.parametrize(("operator", "inputs", "options"), CASES)
def test_operator_with_every_size_left_open(operator, inputs, options):
    content, arrays = one_node(operator, inputs, resizable=True, **options)
    want = LiteRT(one_node(operator, inputs, **options)[0]).run(arrays)
    model = ann.load(content)
    for name, array in model.run(arrays).items():
        assert_close(array, want[name])
    # The channels set the number of groups, and the number of coordinates sets the rank.
    assert chooses_layers_late(model) == (operator in ("CONV_2D", "DEPTHWISE_CONV_2D", "GATHER_ND"))


@pytest.mark.parametrize(("operator", "inputs", "options"), [c for c in CASES if list in map(type, c.values[1])])
def test_operator_whose_parameters_come_with_each_run(operator, inputs, options):
    inputs = [Input(np.int32(item)) if isinstance(item, list) else item for item in inputs]
    if operator in REDUCTIONS:
        options = {**options, "keep_dims": True}
    compare(*one_node(operator, inputs, **options))


@pytest.mark.parametrize("operator", ["FLOOR_DIV", "FLOOR_MOD"])
@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float32"])
def test_floor_division_is_exact(operator, dtype):
    if dtype == "float32":
        left, right = [1, 6, -6, 0.3, -0.9, 0, -1e-30, 12345.6], [0.1, -0.1, 0.2, 0.3, 3, -7, 1e30, np.inf]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        left, right = [low, low + 1, low + 5, -7, 0, 6, high - 1, high], [low, -100, -2, 1, 3, high]
    content, inputs = one_node(operator, [Input(np.array(left, dtype)[:, None]), Input(np.array(right, dtype))])
    np.testing.assert_equal(ann.load(content).run(inputs), LiteRT(content).run(inputs))


def test_floor_division_of_open_sizes_is_followed_at_load():
    file = Builder()
    x = file.input("x", (-1, 6))
    halved = file.add("FLOOR_DIV", file.add("SHAPE", x, out=file.tensor("int32"), out_type=2), [1, 4])
    model = ann.load(file.build(file.add("FILL", halved, np.float32(2), out=file.tensor(name="y"))))
    assert model.outputs["y"].shape[1] == 1
    assert model.run({"x": np.zeros((3, 6), np.float32)})["y"].tolist() == [[2]] * 3


@pytest.mark.parametrize("bounds", [(0, 0.3, 0.1), (1, -0.2, -0.3), (0.5, 100, 0.1), (0, 2.1, 0.7)])
def test_float_range_has_the_length_and_bits_of_litert(bounds):
    content, inputs = one_node("RANGE", [Input(np.array(bound, np.float32)) for bound in bounds])
    np.testing.assert_equal(ann.load(content).run(inputs), LiteRT(content).run(inputs))


def test_local_response_normalization():
    """The reference kernel leaves the window's last channel out, unlike LiteRT's default one and TensorFlow."""
    file = one_node("LOCAL_RESPONSE_NORMALIZATION", [x(2, 2, 3, 7)], radius=2, bias=1.5, alpha=0.3, beta=0.6)
    compare(*file, kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


def test_shapes_that_the_model_computes_from_a_resizable_input():
    file = Builder()
    image = file.input("image", (-1, -1, 4, 3))
    shape = file.add("SHAPE", image, out=file.tensor("int32"), out_type=2)
    batch, height = (file.add("STRIDED_SLICE", shape, [i], [i + 1], [1], shrink_axis_mask=1) for i in (0, 1))
    taller = file.add("MUL", height, np.int32(2))
    sizes = file.add("PACK", batch, taller, np.int32(8), np.int32(2), values_count=4)
    larger = file.add("TRANSPOSE_CONV", sizes, weights(2, 3, 3, 3), image, out=file.tensor(), **window(SAME, 2, 2))
    content = file.build(file.add("RESHAPE", larger, file.add("PACK", batch, np.int32(-1), values_count=2)))
    for shape in [(1, 2, 4, 3), (3, 5, 4, 3)]:
        compare(content, {"image": sample(*shape)})
