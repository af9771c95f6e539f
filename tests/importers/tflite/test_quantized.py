"""Each TFLite operator on int8 and uint8, against LiteRT's reference kernels."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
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


def cases(dtype):
    """The operator, its inputs, and its options."""
    shift = 0 if dtype == "int8" else 128
    signed = not shift

    def x(*shape, scale=0.047, offset=-9, seed=0):
        values = np.random.default_rng([seed, *shape]).integers(-128, 128, shape) + shift
        return Input(values.astype(dtype), (scale, offset + shift))

    def every(scale=0.047, offset=-9):
        return Input((np.arange(-128, 128) + shift).astype(dtype), (scale, offset + shift))

    def out(scale=0.083, offset=11):
        return {"out": (dtype, (scale, offset + shift))}

    def weighted(*shape, axis=None, channels=0):
        """Weights and a bias. The old uint8 scheme has one scale, and a zero point."""
        scales = np.linspace(0.001, 0.003, shape[axis]) if signed and axis is not None else np.array([0.002])
        values = x(*shape, seed=1).array.clip(-127 if signed else 0)
        bias = sample(shape[axis or channels], spread=9000).astype(np.int32)
        return Constant(values, (scales, shift and 121, axis or 0)), Constant(bias, (scales * 0.047, 0, 0))

    def case(operator, *inputs, **options):
        return pytest.param(operator, inputs, options, id=f"{operator}-{dtype}")

    pair, probabilities = (x(256, 1), every(0.031, 20)), out(1 / 256, -128)
    yield from [
        case("CONV_2D", x(2, 9, 8, 3), *weighted(5, 3, 2, 3, axis=0), **window(SAME, 2, 3, RELU6), **out()),
        case("CONV_2D", x(1, 9, 9, 4), *weighted(6, 3, 3, 2), **window(VALID, 1, 1, dilation_h_factor=2), **out()),
        case("DEPTHWISE_CONV_2D", x(2, 8, 7, 3), *weighted(1, 3, 2, 6, axis=3), **window(SAME, 2, 1, RELU), **out()),
        case(
            "TRANSPOSE_CONV",
            [2, 7, 9, 5],
            weighted(5, 3, 2, 3, axis=0)[0],
            x(2, 4, 3, 3),
            **window(SAME, 2, 3),
            **out(),
        ),
        case("FULLY_CONNECTED", x(20, 3, 8), *weighted(15, 12), fused_activation_function=RELU, **out()),
        case("FULLY_CONNECTED", x(20, 3, 8), *weighted(15, 8, axis=0), keep_num_dims=True, **out()),
        *(case(name, *pair, **out()) for name in ("ADD", "SUB", "MUL")),
        case("PRELU", x(99, 256), every(0.004), **out()),
        case("ADD", *pair, fused_activation_function=RELU_N1_TO_1, **out(0.011)),
        *(case(name, x(9, 1), x(30)) for name in ("MAXIMUM", "MINIMUM")),
        *(case(name, *pair, out="bool") for name in ("LESS", "GREATER_EQUAL", "EQUAL")),
        case("SELECT_V2", Input(sample(30) > 0), x(30), x(30, seed=1), **out(0.047, -9)),
        *(case(name, every(), **out(0.03)) for name in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH")),
        case("LEAKY_RELU", every(), alpha=0.2, **out()),
        case("GELU", every(), **out()),
        case("LOGISTIC", every(), **probabilities),
        case("TANH", every(), **out(1 / 128, 0)),
        case("SOFTMAX", x(50, 11), beta=0.7, **probabilities),
        case("LOG_SOFTMAX", x(900, 11), **out(1 / 16, 127)),
        case("L2_NORMALIZATION", x(900, 11), **out(1 / 128, 0)),
        *(
            case(f"{kind}_POOL_2D", x(2, 7, 8, 3), filter_height=3, filter_width=2, **options)
            for kind in ("MAX", "AVERAGE")
            for options in (window(SAME, 2, 1), window(VALID, 1, 3, RELU_N1_TO_1))
        ),
        *(
            case(name, x(2, 7, 5, 3), sizes, **options)
            for sizes in ([11, 12], [3, 1], [14, 10])
            for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
            for options in ({}, {"align_corners": True}, {"half_pixel_centers": True})
        ),
        *(
            case(name, x(9, 3, 4, 20), axes, keep_dims=keep, **stored)
            for name in ("MEAN", "SUM")
            for axes, keep in (([1, 2], True), ([-1], False))
            for stored in ({}, out(0.13))
        ),
        *(case(name, x(9, 3, 4), [1]) for name in ("REDUCE_MIN", "REDUCE_MAX")),
        case("ARG_MAX", x(9, 30), [1], out="int32", output_type=2),
        case("TOPK_V2", x(9, 30), np.int32(3), out=[out(0.047, -9)["out"], "int32"]),
        case("QUANTIZE", Input(sample(999, spread=8)), **out()),
        *(case("QUANTIZE", every(), out=(other, (0.039, 77))) for other in ("int8", "uint8")),
        case("DEQUANTIZE", every(), out="float32"),
        case("CAST", every(), out="int32"),
        case("PAD", x(2, 3, 4), [[0, 1], [2, 0], [1, 3]]),
        case("PADV2", x(2, 3), [[0, 1], [2, 0]], Constant(*x(1))),
        case("MIRROR_PAD", x(3, 4), [[1, 2], [3, 0]]),
        case("CONCATENATION", x(2, 3), x(2, 1), axis=1),
        case("PACK", x(2, 3), x(2, 3, seed=1), values_count=2),
        case("RESHAPE", x(2, 3), [-1], **out()),
        case("TRANSPOSE", x(2, 3, 4), [2, 0, 1]),
        case("STRIDED_SLICE", x(4, 5), [3, 1], [0, 9], [-2, 2]),
        case("SPLIT_V", x(7, 2), [2, -1], np.int32(0), out=2, num_splits=2),
        case("GATHER", x(3, 4), [3, 0], axis=1),
        case("TILE", x(2, 3), [2, 3]),
        case("DEPTH_TO_SPACE", x(2, 2, 3, 8), block_size=2),
        case("SPACE_TO_BATCH_ND", x(2, 5, 4, 3), [2, 3], [[1, 0], [0, 2]]),
        case("BATCH_TO_SPACE_ND", x(12, 3, 2, 2), [2, 3], [[1, 0], [0, 2]]),
    ]
    # LiteRT has these for one sign only.
    if signed:
        yield case("BATCH_MATMUL", x(2, 9, 14), x(2, 16, 14, scale=0.003), adj_y=True, **out())
        yield case("BATCH_MATMUL", x(2, 90, 14), weighted(14, 60)[0], **out())
        yield case("REDUCE_PROD", x(30, 2), [1], **out(0.3))
        yield case("REDUCE_PROD", x(3, 40, 2, 9, scale=0.02), [2, 0], **out(0.05))
        yield case("SQUARED_DIFFERENCE", *pair, **out(0.4, -128))
        yield from (case(name, every(), **out()) for name in ("ABS", "ELU", "EXP"))
        yield from (case(name, every(offset=-128), **out(0.02, -128)) for name in ("RSQRT", "SQRT"))
    else:
        yield case("CONCATENATION", every(), every(0.031, 20), **out())
        # LiteRT's shift overflows for a dividend within two steps of zero.
        positive = np.arange(20, 256, dtype=dtype)
        yield case("DIV", Input(positive[:, None], (0.047, 9)), Input(positive, (0.031, 0)), **out())


@pytest.mark.parametrize(("operator", "inputs", "options"), [*cases("int8"), *cases("uint8")])
def test_operator(operator, inputs, options):
    content, arrays = one_node(operator, inputs, **options)
    want = LiteRT(content).run(arrays)
    for source in (content, one_node(operator, inputs, resizable=True, **options)[0]):
        for name, array in ann.load(source).run(arrays).items():
            assert (array.dtype, array.shape) == (want[name].dtype, want[name].shape)
            assert np.array_equal(array, want[name])


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_hybrid_data_is_rounded_as_in_litert_even_at_ties(asymmetric, backend):
    """Each row holds multiples of a quarter, between bounds of its own."""
    random = np.random.default_rng(0)
    low, high = random.integers(-9, 1, (2, 300, 1))
    rows = (random.integers(low, 1 - high, (300, 37)) / 4).astype(np.float32)
    identity = Constant(np.eye(37, dtype=np.int8), (1.0, 0))
    content, arrays = one_node("FULLY_CONNECTED", [Input(rows), identity, None], asymmetric_quantize_inputs=asymmetric)
    [got], [want] = (model.run(arrays).values() for model in (ann.load(content, backends=[backend]), LiteRT(content)))
    np.testing.assert_allclose(got, want, rtol=1e-6)


def test_inputs_and_outputs_show_their_quantisation():
    content, _ = one_node("RELU", [Input(np.zeros(2, np.uint8), (0.5, 3))], out=("uint8", (0.25, 7)))
    model = ann.load(content)
    assert model.inputs["x0"].quantization == ann.Quantization(0.5, 3)
    assert model.outputs["t1"].quantization == ann.Quantization(0.25, 7)


def test_int4_weights_on_int8_data():
    file, nibbles = Builder(), np.random.default_rng(0).bytes(15 * 8 // 2)
    x = file.input("x", (9, 8), "int8", (0.047, -9))
    weights = file.tensor("int4", (np.linspace(0.02, 0.05, 15), 0, 0), (15, 8), data=nibbles)
    content = file.build(file.add("FULLY_CONNECTED", x, weights, None, out=file.tensor("int8", (0.05, 3), name="y")))
    inputs = {"x": sample(9, 8, spread=70).astype(np.int8)}
    assert np.array_equal(ann.load(content).run(inputs)["y"], LiteRT(content).run(inputs)["y"])
