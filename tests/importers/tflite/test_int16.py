"""Each TFLite operator on quantised int16, against LiteRT's reference kernels."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import run_model
from tests.support.tflite_files import RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Constant, Input, LiteRT, one_node, window
from tests.support.tflite_int16 import convolution_net

SCALE = 0.00019
UNIT = {"out": ("int16", (2**-15, 0))}


def x(*shape, scale=SCALE, seed=0, dtype="int16", offset=0, spread=1):
    limits = np.iinfo(dtype)
    values = np.random.default_rng([seed, *shape]).integers(limits.min * spread, limits.max * spread + 1, shape)
    return Input(values.astype(dtype), (scale, offset))


def every(scale=SCALE, lowest=-(2**15), dtype="int16", offset=0):
    return Input(np.arange(lowest, np.iinfo(dtype).max + 1).astype(dtype), (scale, offset))


def out(scale=0.00031, dtype="int16", offset=0):
    return {"out": (dtype, (scale, offset))}


def weighted(*shape, axis=0, bias="int64", dtype="int8", per_channel=True):
    scales = np.linspace(0.1, 0.3, shape[axis] if per_channel else 1) / np.iinfo(dtype).max
    weights = Constant(x(*shape, dtype=dtype, seed=1).array, (scales, 0, axis))
    return [weights, bias and Constant(sample(shape[axis], spread=2e6).astype(bias), (scales * SCALE, 0, 0))]


def case(operator, *inputs, **options):
    return pytest.param(operator, inputs, options, id=operator)


def products():
    for bias in ("int64", "int32"):
        yield case("CONV_2D", x(2, 19, 18, 3), *weighted(5, 3, 2, 3, bias=bias), **window(SAME, 2, 3, RELU6), **out())
        dilated = window(VALID, 1, 1, dilation_h_factor=2)
        yield case("CONV_2D", x(1, 19, 9, 4), *weighted(18, 3, 3, 2, bias=bias), **dilated, **out())
    yield case("DEPTHWISE_CONV_2D", x(2, 8, 7, 3), *weighted(1, 3, 2, 6, axis=3), **window(SAME, 2, 1, RELU), **out())
    for bias in ("int64", "int32", None):
        weights, added = weighted(15, 3, 2, 3, bias=bias)
        inputs = [[2, 7, 9, 15], weights, x(2, 4, 3, 3), *[added] * bool(bias)]
        yield case("TRANSPOSE_CONV", *inputs, **window(SAME, 2, 3), **out())
        for dtype in ("int8", "int16"):
            yield case("FULLY_CONNECTED", x(20, 3, 8), *weighted(35, 12, bias=bias, dtype=dtype), **out())
    # These sums need more than 32 bits.
    ones = Constant(np.full((3, 900), 127, np.int8), (0.001, 0))
    yield case("FULLY_CONNECTED", Input(abs(x(9, 900).array) | 2**14, (SCALE, 0)), ones, None, **out(0.03))
    weights = Constant(*x(9, 8, dtype="uint8", scale=0.002, offset=121))
    bias = Constant(sample(9, spread=999).astype(np.int32), (0.00004, 0))
    yield case("FULLY_CONNECTED", x(99, 8, dtype="uint8", scale=0.02, offset=7), weights, bias, **out())
    yield case("BATCH_MATMUL", x(2, 9, 14), x(2, 16, 14, scale=1e-5), adj_y=True, **out())
    yield case("BATCH_MATMUL", x(3, 1, 14, 9), x(2, 14, 7, scale=1e-5), adj_x=True, **out())
    yield case("BATCH_MATMUL", x(2, 90, 14), weighted(14, 60, per_channel=False)[0], **out())


def functions():
    for scale in (0.00031, 0.00007):
        yield from (case(name, every(), **out(scale)) for name in ("RELU", "RELU6", "ABS", "QUANTIZE"))
        yield case("LEAKY_RELU", every(), alpha=0.2, **out(scale))
        yield case("EXP", every(), **out(50 * scale))
        yield from (case(name, every(lowest=1), **out(scale)) for name in ("LOG", "SQRT"))
        yield case("RSQRT", every(lowest=0), **out(scale))
    for scale in (2**-12, 2**-11, 2**-13, 1.0005 * 2**-12, SCALE, 1e-6, 0.01):
        yield from (case(name, every(scale), **UNIT) for name in ("LOGISTIC", "TANH"))
    yield case("NEG", every(lowest=-32767))
    yield case("QUANTIZE", every(), **out(0.039, "int8", -7))
    yield case("QUANTIZE", every(), **out(0.00003, "int32", 5))
    yield case("QUANTIZE", every(0.03, -128, "int8", 9), **out())
    yield case("QUANTIZE", every(0.03, 0, "uint8", 99), **out())
    for dtype, scale in (("int8", 0.04), ("int16", 0.00031)):
        yield case("QUANTIZE", x(999, dtype="int32", scale=1e-6, offset=99, spread=0.003), **out(scale, dtype))
    yield case("QUANTIZE", Input(sample(999, spread=8)), **out())
    yield case("DEQUANTIZE", every(), out="float32")


def pairs():
    for operands in ((x(999), x(999, scale=0.00013, seed=1)), (x(41, 1, scale=0.00003), x(37)), (x(99), x(1))):
        yield from (case(name, *operands, **out()) for name in ("ADD", "SUB"))
        yield case("MUL", *operands, **out(0.0009))
        yield case("ADD", *operands, fused_activation_function=RELU_N1_TO_1, **out(0.00005))
    yield case("MUL", x(999, spread=0.004), x(999, spread=0.004, seed=1), **out(2e-8))
    fractions = every(2**-15), x(2**16, scale=2**-15, seed=1)
    for dtype, offset in (("int8", 0), ("int8", -9), ("uint8", 128)):
        yield case("MUL", *fractions, **out(2**-7, dtype, offset))
    powers = x(999, scale=2**-12), x(999, scale=2**-14, seed=1)
    for name in ("ADD", "SUB"):
        for operands in (powers, powers[::-1]):
            yield from (case(name, *operands, pot_scale_int16=flag, **out(2**-12)) for flag in (False, True))
    # LiteRT's shift overflows for a small dividend.
    large = Input(x(999).array | 2**12, (SCALE, 0))
    yield case("DIV", Input(abs(large.array), (SCALE, 0)), Input(x(999, seed=1).array | 1, (0.0001, 0)), **out(0.001))
    yield case("PRELU", x(99, 20), Constant(*x(20, dtype="int8", scale=0.004)), **out())
    yield case("PRELU", x(99, 20, offset=50), Constant(*x(20, dtype="int8", scale=0.004, offset=3)), **out(offset=-8))
    yield from (case(name, x(9, 1), x(30)) for name in ("MAXIMUM", "MINIMUM"))
    near = x(99, 1, spread=0.003), x(30, spread=0.003)
    for name in ("LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "EQUAL", "NOT_EQUAL"):
        yield case(name, *near, out="bool")
    yield case("EQUAL", near[0], x(30, scale=0.0003, spread=0.003), out="bool")


def along_axes():
    for scale, beta in ((SCALE, 1.0), (0.00002, 0.7), (0.003, 1.0)):
        yield from (case("SOFTMAX", x(40, length, scale=scale), beta=beta, **UNIT) for length in (1, 11, 500))
    yield case("SOFTMAX", x(50, 11, dtype="int8", scale=0.05), beta=1.0, **out(2**-16, offset=-(2**15)))
    for kind in ("MAX", "AVERAGE"):
        for options in (window(SAME, 2, 1), window(VALID, 1, 3, RELU_N1_TO_1)):
            yield case(f"{kind}_POOL_2D", x(2, 7, 8, 19), filter_height=3, filter_width=2, **options)
    for sizes in ([11, 12], [3, 1], [14, 10], [7, 5]):
        for options in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            yield from (
                case(f"RESIZE_{name}", x(2, 7, 5, 3), sizes, **options) for name in ("BILINEAR", "NEAREST_NEIGHBOR")
            )
    for axes, keep in (([1, 2], True), ([-1], False)):
        yield case("MEAN", x(9, 3, 4, 20), axes, keep_dims=keep)
        yield case("MEAN", x(9, 3, 4, 20), axes, keep_dims=keep, **out(0.00007))
        yield case("SUM", x(9, 3, 4, 20), axes, keep_dims=keep, **out(0.0009))
    yield case("MEAN", x(1, 300, 300, 2), [1, 2], **out(1e-6))
    yield from (case(name, x(9, 3, 4), [1]) for name in ("REDUCE_MIN", "REDUCE_MAX"))
    yield case("REDUCE_PROD", x(30, 3, 20), [1], **out(0.003))
    yield case("REDUCE_PROD", x(2, 90, 2), [2, 0], **out(0.01))


def moves():
    yield case("PAD", x(2, 3, 4), [[0, 1], [2, 0], [1, 3]])
    yield case("PADV2", x(2, 3), [[0, 1], [2, 0]], Constant(*x(1)))
    yield case("MIRROR_PAD", x(3, 4), [[1, 2], [3, 0]])
    yield case("CONCATENATION", x(2, 3), x(2, 1), axis=1)
    yield case("PACK", x(2, 3), x(2, 3, seed=1), values_count=2)
    yield case("UNPACK", x(2, 3), out=2, num=2)
    yield case("RESHAPE", x(2, 3), [-1], **out())
    yield case("TRANSPOSE", x(2, 3, 4), [2, 0, 1])
    yield case("STRIDED_SLICE", x(4, 5), [3, 1], [0, 9], [-2, 2])
    yield case("SLICE", x(4, 5), [1, 1], [2, 3])
    yield case("SPLIT_V", x(7, 2), [2, -1], np.int32(0), out=2, num_splits=2)
    yield case("GATHER", x(3, 4), [3, 0], axis=1)
    yield case("GATHER_ND", x(3, 4), [[2, 0], [1, 1]])
    yield case("REVERSE_V2", x(3, 4), [1])
    yield case("BROADCAST_TO", x(3, 1), [2, 3, 4])
    yield case("SELECT_V2", Input(sample(30) > 0), x(30), x(30, seed=1), **out(SCALE))
    yield case("SPACE_TO_BATCH_ND", x(2, 5, 4, 3), [2, 3], [[1, 0], [0, 2]])
    yield case("BATCH_TO_SPACE_ND", x(12, 3, 2, 2), [2, 3], [[1, 0], [0, 2]])
    yield case("TOPK_V2", x(9, 30), np.int32(3), out=[out(SCALE)["out"], "int32"])
    yield case("CAST", x(9), out="int32")


CASES = [*products(), *functions(), *pairs(), *along_axes(), *moves()]


@pytest.mark.host_only
@pytest.mark.parametrize(("operator", "inputs", "options"), CASES)
def test_operator_has_the_bits_of_litert(operator, inputs, options):
    content, arrays = one_node(operator, inputs, **options)
    want = LiteRT(content).run(arrays)
    resizable, _ = one_node(operator, inputs, resizable=True, **options)
    for source, backend in ((content, "CpuAcc"), (resizable, "CpuAcc"), (content, "CpuRef")):
        for name, array in ann.load(source, backends=[backend]).run(arrays).items():
            np.testing.assert_array_equal(array, want[name], backend, strict=True)


@pytest.mark.parametrize(("operator", "inputs", "options"), CASES[::3])
def test_operator_has_the_same_bits_everywhere(operator, inputs, options):
    content, arrays = one_node(operator, inputs, **options)
    np.testing.assert_equal(run_model(content, arrays), ann.load(content, backends=["CpuRef"]).run(arrays))


@pytest.mark.host_only
@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("scale", [0.00031, 0.00007])
def test_gelu_differs_only_where_the_c_library_tips_a_knot_over(approximate, scale):
    content, arrays = one_node("GELU", [every()], approximate=approximate, **out(scale))
    errors = abs(ann.load(content).run(arrays)["t1"].astype(int) - LiteRT(content).run(arrays)["t1"])
    assert errors.max() <= 1
    assert np.count_nonzero(errors[::128]) <= 2


def real(item):
    return item.array * np.float64(np.float32(item.quantization[0]))


def result_of(operator, *inputs, **options):
    content, arrays = one_node(operator, inputs, **options)
    [result] = run_model(content, arrays).values()
    return result


WIDE, NARROW = x(999), x(999, scale=0.00005, seed=1)
DEFINITIONS = [
    ("SQUARED_DIFFERENCE", [WIDE, NARROW], 0.002, lambda a, b: (a - b) ** 2),
    ("MAXIMUM", [WIDE, NARROW], 0.0003, np.maximum),
    ("CONCATENATION", [WIDE, NARROW], 0.0003, np.append),
    ("PRELU", [WIDE, NARROW], 0.0004, lambda a, b: np.where(a < 0, a * b, a)),
    ("ADD", [WIDE, NARROW], 1e-9, np.add),
    ("HARD_SWISH", [WIDE], 0.0002, lambda a: a * np.clip(a / 6 + 0.5, 0, 1)),
    ("ELU", [WIDE], 0.0002, lambda a: np.where(a < 0, np.expm1(a), a)),
    ("TANH", [WIDE], 0.0002, np.tanh),
    ("RELU_N1_TO_1", [WIDE], 0.00004, lambda a: a.clip(-1, 1)),
    ("LOG_SOFTMAX", [WIDE], 0.001, lambda a: a - np.log(np.exp(a).sum())),
    ("L2_NORMALIZATION", [WIDE], 2**-15, lambda a: a / np.linalg.norm(a)),
]


@pytest.mark.parametrize(("operator", "inputs", "scale", "definition"), DEFINITIONS, ids=[x[0] for x in DEFINITIONS])
def test_what_litert_lacks_or_gets_wrong_is_within_a_step(operator, inputs, scale, definition):
    want = np.clip(definition(*map(real, inputs)) / scale, -(2**15), 2**15 - 1)
    assert abs(result_of(operator, *inputs, **out(scale)) - want).max() <= 1


def test_a_product_that_gives_bytes_goes_by_its_scales():
    want = np.clip(real(WIDE) * real(NARROW) / 0.09, -128, 127)
    assert abs(result_of("MUL", WIDE, NARROW, **out(0.09, "int8")) - want).max() <= 0.51


def test_tensors_of_two_scales_are_ordered_by_their_real_values():
    assert np.array_equal(result_of("LESS", WIDE, NARROW, out="bool"), real(WIDE) < real(NARROW))


def test_a_sum_beyond_32_bits_does_not_wrap_around():
    data = Input(np.full((1, 100_000), 30_000, np.int16), (2**-10, 0))
    assert result_of("SUM", data, [1], **out(128)).tolist() == [round(3e9 / 2**17)]


@pytest.mark.host_only
def test_channels_with_tiny_or_negative_scales_and_huge_biases():
    scales = np.float32([2e-3, 1e-7, 3e-9, 1e-9, -1e-3, 0])
    weights = Constant(x(6, 1, 1, 9, dtype="int8").array.clip(-127), (scales, 0, 0))
    bias = Constant(np.int64([99, 2**36, -(2**42) - 77, 2**43 + 1, 123456, 5]), (scales * SCALE, 0, 0))
    content, arrays = one_node("CONV_2D", [x(1, 30, 30, 9), weights, bias], **window(SAME, 1, 1), **out())
    got, want = (next(iter(model.run(arrays).values())) for model in (ann.load(content), LiteRT(content)))
    # LiteRT cuts a negative mantissa short in another way.
    assert abs(got[..., 4].astype(int) - want[..., 4]).max() <= 1
    assert np.array_equal(np.delete(got, 4, -1), np.delete(want, 4, -1))


@pytest.mark.host_only
@pytest.mark.parametrize("bias_type", ["int64", "int32"])
@pytest.mark.parametrize("kind", ["resnet", "mobilenet", "seanet"])
def test_a_whole_net_has_the_bits_of_litert(kind, bias_type):
    content, arrays = convolution_net(kind, bias_type)
    [want] = LiteRT(content).run(arrays).values()
    assert len(np.unique(want)) > 8
    np.testing.assert_equal(list(run_model(content, arrays).values()), [want])
