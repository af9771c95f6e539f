"""The operators of `com.microsoft`, one node at a time, against ONNX Runtime."""

import contextlib
import dataclasses
import itertools

import ml_dtypes
import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.importers.onnx.contrib.registry import DOMAIN, FUNCTIONS
from tests.support.models import peer, run_model, workloads_run

RANDOM = np.random.default_rng(0)
# Only open sizes have these values: the batch, the tokens, the keys of cross attention and those of the past.
B, S, K, P = 3, 5, 7, 13
OPEN = {B, 2 * B, S, K, P, P + S}


@dataclasses.dataclass(frozen=True)
class Fed:
    """An operand that is an input of the model. The others are constants."""

    value: np.ndarray


@dataclasses.dataclass(frozen=True)
class Case:
    op_type: str
    operands: tuple
    attributes: dict
    outputs: tuple = ("y",)

    @property
    def inputs(self):
        return {f"x{index}": np.asarray(x.value) for index, x in enumerate(self.operands) if isinstance(x, Fed)}

    def model(self, is_open=False):
        def declared(name, x):
            shape = [None if is_open and size in OPEN else size for size in x.shape]
            return onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), shape)

        names = ["" if x is None else f"x{index}" for index, x in enumerate(self.operands)]
        constants = {name: x for name, x in zip(names, self.operands) if name and name not in self.inputs}
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(self.op_type, names, self.outputs, domain=DOMAIN, **self.attributes)],
            "g",
            list(itertools.starmap(declared, self.inputs.items())),
            [onnx.ValueInfoProto(name=name) for name in self.outputs if name],
            [onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()],
        )
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(DOMAIN, 1)]
        return onnx.helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()

    def with_operands(self, operands):
        return dataclasses.replace(self, operands=tuple(operands))


def case(op_type, *operands, outputs=("y",), **attributes):
    return Case(op_type, operands, attributes, outputs)


def floats(*shape, spread=0.5):
    return RANDOM.normal(0, spread, shape).astype(np.float32)


def fed(*shape):
    return Fed(floats(*shape))


def ints(values, dtype=np.int32):
    return Fed(np.array(values, dtype))


def ids(count, *shape, dtype=np.int32):
    return ints(RANDOM.integers(count, size=shape), dtype)


def stored(dtype, *shape):
    """Signed bytes stay small, since ONNX Runtime's sums of two products saturate on some CPUs."""
    return RANDOM.integers(*((-64, 64) if dtype is np.int8 else (0, 256)), shape).astype(dtype)


def encoding(dtype, scale, offset=3):
    return np.float32(scale), dtype(offset + (0 if dtype is np.int8 else 128))


def quantized(dtype, scale, *shape):
    return Fed(stored(dtype, *shape)), *encoding(dtype, scale)


def scales(*shape):
    return RANDOM.uniform(0.002, 0.006, shape).astype(np.float32)


def fused_cases():
    yield case("Gelu", fed(B, S, 16))
    yield case("BiasGelu", fed(B, S, 16), floats(16))
    yield case("FastGelu", fed(B, S, 16))
    yield case("FastGelu", fed(B, S, 16), floats(16))
    yield case("QuickGelu", fed(B, S, 16))
    yield case("QuickGelu", fed(B, S, 16), alpha=1.0)
    yield case("FusedMatMul", fed(B, S, 8), floats(4, 8), transB=1, alpha=0.25)
    yield case("FusedMatMul", fed(B, 8, S), fed(B, 8, K), transA=1)
    yield case("FusedMatMul", fed(8), fed(B, 8, K), transA=1)
    yield case("FusedMatMul", fed(S, 8), fed(8), transB=1)
    yield case("FusedMatMul", fed(S, B, 2, 8), fed(K, B, 2, 8), transBatchA=1, transBatchB=1, transB=1)
    gemm = fed(B, 8), floats(4, 8), floats(4)
    for name in ("Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"):
        yield case("FusedGemm", *gemm, transB=1, alpha=2.0, beta=0.5, activation=name)
    for name in ("LeakyRelu", "Elu", "ThresholdedRelu"):
        yield case("FusedGemm", *gemm, transB=1, activation=name, activation_alpha=0.3)
    for name, second in (("HardSigmoid", "beta"), ("ScaledTanh", "beta"), ("Selu", "gamma")):
        yield case("FusedGemm", *gemm, transB=1, activation=name, activation_alpha=0.3, **{f"activation_{second}": 0.7})
    conv = fed(B, 4, S, K), floats(8, 2, 3, 3), floats(8)
    window = {"group": 2, "pads": [1] * 4}
    yield case("FusedConv", *conv, fed(B, 8, S, K), activation="Relu", **window)
    yield case("FusedConv", *conv[:2], activation="HardSwish", strides=[2, 1], **window)
    for name, values in (("LeakyRelu", [0.2]), ("Clip", [-0.3, 0.6]), ("HardSigmoid", [0.3, 0.4])):
        yield case("FusedConv", *conv, activation=name, activation_params=values, **window)


def norm_cases():
    x, row = fed(B, S, 16), floats(16)
    for op_type, rest in (("SkipLayerNormalization", [floats(16)]), ("SkipSimplifiedLayerNormalization", [])):
        yield case(op_type, x, fed(B, S, 16), row)
        yield case(op_type, x, fed(S, 16), row, *rest, epsilon=0.1)
        yield case(op_type, fed(S, 16), fed(S, 16), row, *rest)
        yield case(op_type, x, fed(1, S, 16), row, *rest, floats(16), outputs=("y", "", "", "sum"))
        yield case(op_type, x, fed(B, S, 16), row, *rest, floats(16), outputs=("y", "mean", "inverse", "sum"))
    words, places, norm = floats(20, 16), floats(9, 16), (row, floats(16))
    embed = "EmbedLayerNormalization"
    yield case(embed, ids(20, B, S), None, words, places, None, *norm, outputs=("y", "lengths"))
    both = ids(20, B, S), ids(2, B, S), words, places, floats(2, 16), *norm, ids(2, B, S)
    for given in (None, ids(9, B, S), ids(9, 1, S)):
        yield case(embed, *both, given, outputs=("y", "lengths", "sum"), epsilon=0.01)
    for dtype in (np.uint8, np.int8):
        tables = [stored(dtype, *shape) for shape in ((20, 16), (9, 16), (2, 16), (16,), (16,))]
        encodings = *scales(5), *stored(dtype, 5)
        yield case(f"Q{embed}", *both[:2], *tables, both[-1], *encodings, outputs=("y", "lengths"))


def rotary_cases():
    def tables(half):
        return floats(20, half), floats(20, half)

    for interleaved, places in itertools.product((0, 1), (ids(20, B, S, dtype=np.int64), ints([4], np.int64))):
        yield case("RotaryEmbedding", fed(B, S, 16), places, *tables(4), interleaved=interleaved)
        yield case("RotaryEmbedding", fed(B, 2, S, 8), places, *tables(4), interleaved=interleaved)
        partly = {"num_heads": 2, "rotary_embedding_dim": 4, "interleaved": interleaved}
        yield case("RotaryEmbedding", fed(B, S, 16), places, *tables(2), **partly)


def attention_cases():
    def masks(keys):
        return [ints([keys, 2, 1]), ints([keys, 4, 3, 1, 0, 2]), ids(2, B, keys), ids(2, B, S, keys)]

    projection = fed(B, S, 12), floats(12, 48), floats(48)
    for mask, causal in itertools.product([None, *masks(S)], (0, 1)):
        yield case("Attention", *projection, mask, num_heads=2, unidirectional=causal, mask_filter_value=-3.0)
    yield case("Attention", *projection, ints([S, 2, 0]), num_heads=4, mask_filter_value=-3e38)
    yield case("Attention", *projection, None, None, fed(1, 2, S, S), num_heads=2, scale=0.9)
    yield case("Attention", *projection, num_heads=2, qkv_hidden_sizes=[12, 12, 24])
    cached = {"num_heads": 2, "unidirectional": 1, "outputs": ("y", "present")}
    yield case("Attention", *projection, **cached)
    yield case("Attention", *projection, ints([P + S, P, 2]), fed(2, B, 2, P, 8), **cached)

    query, cross = fed(B, S, 16), (fed(B, K, 16), fed(B, K, 24))
    for mask in [None, masks(K)[0], *masks(K)[2:]]:
        yield case("MultiHeadAttention", query, *cross, floats(56), mask, num_heads=2, mask_filter_value=-3.0)
    yield case("MultiHeadAttention", query, *cross, None, masks(K)[0], fed(B, 1, S, K), num_heads=2, scale=0.9)
    yield case("MultiHeadAttention", query, fed(B, 2, K, 8), fed(B, 2, K, 8), floats(48), num_heads=2)
    own, cached["outputs"] = (query, fed(B, S, 16), fed(B, S, 16), floats(48)), ("y", "keys", "values")
    yield case("MultiHeadAttention", *own, **cached)
    yield case("MultiHeadAttention", *own, None, None, fed(B, 2, P, 8), fed(B, 2, P, 8), **cached)

    for dtype, columns in ((np.int8, ()), (np.uint8, (48,))):
        x, scale, zero = quantized(np.uint8, 0.01, B, S, 12)
        given = x, stored(dtype, 12, 48), floats(48), Fed(scale), scales(*columns), ints([S, 2, 1]), Fed(zero)
        yield case("QAttention", *given, stored(dtype, *columns), num_heads=2)
    past = {"num_heads": 2, "unidirectional": 1, "outputs": ("y", "present")}
    yield case("QAttention", *given[:5], None, zero, stored(dtype, 48), fed(2, B, 2, P, 8), **past)


def product_cases():
    for dtype, columns in itertools.product((np.int8, np.uint8), ((), (12,))):
        b, b_scale, b_zero = stored(dtype, 16, 12), scales(*columns), stored(dtype, *columns)
        a, a_scale, a_zero = quantized(np.uint8, 0.01, B, S, 16)
        yield case("MatMulIntegerToFloat", a, b, Fed(a_scale), b_scale, Fed(a_zero), b_zero, floats(12))
        yield case("DynamicQuantizeMatMul", fed(B, S, 16), b, b_scale, b_zero, floats(12))
        bias = RANDOM.integers(-3000, 3000, 12).astype(np.int32)
        gemm = *quantized(np.uint8, 0.01, B, 16), b.T, b_scale, b_zero
        yield case("QGemm", *gemm, bias, transB=1, alpha=0.5)
        yield case("QGemm", *gemm, bias, *encoding(np.uint8, 0.03), transB=1, alpha=0.5)
    yield case("MatMulIntegerToFloat", a, Fed(stored(np.int8, B, 16, K)), a_scale, scales(1))
    yield case("DynamicQuantizeMatMul", fed(B, S, 16), stored(np.int8, 16, 12), scales())
    gemm = *quantized(np.int8, 0.01, 16, B), stored(np.int8, 16, 12), *encoding(np.int8, 0.01)
    for c in (None, ids(3000, B, 12), np.int32([700])):
        yield case("QGemm", *gemm, c, *encoding(np.int8, 0.02), transA=1, alpha=-1.0)


def lstm_cases():
    for dtype, direction, columns in ((np.int8, "forward", ()), (np.uint8, "bidirectional", (32,))):
        count = 1 + (direction == "bidirectional")
        zero = np.full((count, *columns), 128 if dtype is np.uint8 else 0, dtype)
        weights = stored(dtype, count, 12, 32), stored(dtype, count, 8, 32)
        encodings = scales(count, *columns), zero, 4 * scales(count, *columns), zero
        options = {"hidden_size": 8, "direction": direction, "outputs": ("y", "h", "c")}
        yield case("DynamicQuantizeLSTM", fed(S, B, 12), *weights, *[None] * 5, *encodings, **options)
        rest = floats(count, 64), None, fed(count, B, 8), fed(count, B, 8), floats(count, 24)
        yield case("DynamicQuantizeLSTM", fed(S, B, 12), *weights, *rest, *encodings, **options)


def qlinear_cases():
    for dtype in (np.uint8, np.int8):
        x, other, y = quantized(dtype, 0.031, B, 4, S, K), quantized(dtype, 0.017, 4, 1, K), encoding(dtype, 0.043)
        yield case("QLinearAdd", *x, *other, *y)
        yield case("QLinearAdd", x[0], Fed(x[1]), x[2], *other, y[0])
        yield case("QLinearMul", *x, *other, *y)
        yield case("QLinearSigmoid", *x, *encoding(dtype, 1 / 256, -128))
        yield case("QLinearLeakyRelu", *x, *y, alpha=0.2)
        for opset in (12, 13):
            yield case("QLinearSoftmax", *x, *encoding(dtype, 1 / 256, -128), axis=2, opset=opset)
        yield case("QLinearConcat", *y, *x, *quantized(dtype, 0.05, B, 2, S, K), axis=1)
        yield case("QLinearWhere", ids(2, B, 4, S, K, dtype=bool), *x, *other, *y)
        for last in (0, 1):
            yield case("QLinearGlobalAveragePool", *x, *y, channels_last=last)
            window = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "strides": [2, 1], "channels_last": last}
            yield case("QLinearAveragePool", *x, *y, count_include_pad=last, **window)
            yield case(
                "QLinearAveragePool", *x, *y, kernel_shape=[4, 3], strides=[2, 3], ceil_mode=1, count_include_pad=last
            )
            image = quantized(dtype, 0.031, *((B, S, K, 4) if last else (B, 4, S, K)))
            weights = stored(np.int8, 8, 4, 3, 2), scales(8) / 4, np.zeros(8, np.int8)
            yield case("QLinearConv", *image, *weights, *y, np.arange(8, dtype=np.int32) * 99, **window)
    yield case("QuantizeLinear", fed(B, S), *encoding(np.uint16, 0.001))
    yield case("DequantizeLinear", Fed(stored(np.int8, B, 4)), scales(4), stored(np.int8, 4), axis=1)


def block_cases():
    for bits, size in itertools.product((2, 4, 8), (16, 64)):
        blocks = -(-100 // size)
        weights = stored(np.uint8, 9, blocks, size * bits // 8), scales(9, blocks)
        zeros, fields = stored(np.uint8, 9, -(-blocks * bits // 8)), {"bits": bits, "block_size": size}
        yield case("MatMulNBits", fed(B, S, 100), *weights, K=100, N=9, **fields)
        yield case("MatMulNBits", fed(B, 100), *weights, zeros, None, floats(9), K=100, N=9, **fields)
        table, indices = stored(np.uint8, 9, 112 * bits // 8), ints([[0, 8, -9, 4, 9]] * B, np.int64)
        yield case("GatherBlockQuantized", table, indices, scales(9, -(-112 // size)), zeros, **fields)
    codes, fields = stored(np.uint8, 20, 3, 16), {"K": 96, "N": 20, "block_size": 32}
    yield case("MatMulNBits", fed(B, S, 96), codes, scales(60), stored(np.uint8, 40), accuracy_level=4, **fields)
    yield case("MatMulNBits", fed(B, 96), codes, scales(20, 3), floats(20, 3) + 8, accuracy_level=4, **fields)
    yield case("GatherBlockQuantized", codes, ids(20, B), scales(20, 3, 2), block_size=16, quantize_axis=2)
    for dtype, axis in ((ml_dtypes.int4, 0), (ml_dtypes.uint4, 1)):
        table, zeros = (RANDOM.integers(0, 8, (70, count)).astype(dtype) for count in (70, 5))
        yield case("GatherBlockQuantized", table, ids(70, B, S), scales(70, 5), zeros, block_size=16, gather_axis=axis)


def grouped_attention_cases():
    def attention(tokens, past, lengths, *others, is_packed=False, **attributes):
        heads = [fed(B, tokens, 128), None, None] if is_packed else [fed(B, tokens, width) for width in (64, 32, 32)]
        pasts = [fed(B, 2, past, 16) if past else None for _ in range(2)]
        operands = *heads, *pasts, ints(np.subtract(lengths, 1)), ints(max(lengths)), *others
        return case(
            "GroupQueryAttention", *operands, outputs=("y", "k", "v"), num_heads=4, kv_num_heads=2, **attributes
        )

    tables, steps = (floats(30, 8), floats(30, 8)), [P + 1] * B
    yield attention(S, 0, [S] * B, scale=0.5, softcap=2.0)
    yield attention(S, P, [S, 2, 4], *tables, do_rotary=1, is_packed=True)
    yield attention(S, 0, [S] * B, *tables, ints([[6] * S] * B, np.int64), do_rotary=1, local_window_size=2)
    yield attention(1, P, steps, *tables, ints([[3], [9], [1]], np.int64), do_rotary=1, rotary_interleaved=1)
    yield attention(1, P, [4, 9, 1], local_window_size=3, smooth_softmax=1)
    yield attention(1, P, steps, None, None, None, fed(B, 1, 1, P + 1), floats(4))


FAMILIES = (
    fused_cases,
    norm_cases,
    rotary_cases,
    attention_cases,
    product_cases,
    lstm_cases,
    qlinear_cases,
    block_cases,
    grouped_attention_cases,
)
ALL = [each for family in FAMILIES for each in family()]
CASES = [pytest.param(each, id=f"{each.op_type}-{index}") for index, each in enumerate(ALL)]


def first(op_type):
    return next(each for each in ALL if each.op_type == op_type)


def expected_of(case):
    options = peer("onnxruntime").SessionOptions()
    # Each of its threads would quantise a share of an LSTM's states.
    options.intra_op_num_threads = 1
    return peer("onnxruntime").InferenceSession(case.model(), options).run(None, case.inputs)


def assert_agree(outputs, expected, tolerance=2e-5):
    for y, wanted in zip(outputs.values(), expected, strict=True):
        assert (y.shape, y.dtype) == (wanted.shape, wanted.dtype)
        if y.dtype.itemsize == 1:
            steps = np.abs(y.astype(int) - wanted)
            assert steps.max() <= 1
            assert steps.mean() < 0.02
        else:
            np.testing.assert_allclose(y, wanted, tolerance, tolerance)


def test_every_operator_has_a_case():
    assert {each.op_type for each in ALL} == set(FUNCTIONS)


@pytest.mark.host_only
@pytest.mark.parametrize("case", CASES)
def test_agrees_with_onnx_runtime(case):
    expected = expected_of(case)
    assert_agree(ann.load(case.model(is_open=True)).run(case.inputs), expected)
    assert_agree(ann.load(case.model()).run(case.inputs), expected)
    assert_agree(ann.load(case.model(), backends=["CpuRef"]).run(case.inputs), expected)


@pytest.mark.parametrize("case", CASES)
def test_has_the_same_bits_everywhere_and_no_python_step(case):
    run_model(case.model(is_open=True), case.inputs)
    assert not ann.load(case.model(is_open=True)).compiled.runner.program.python_steps


@pytest.mark.host_only
@pytest.mark.parametrize("case", CASES)
def test_an_empty_batch(case):
    def emptied(shape):
        return tuple(0 if size in (B, 2 * B) else size for size in shape)

    model = ann.load(case.model(is_open=True))
    outputs = model.run({name: np.resize(x, emptied(x.shape)) for name, x in case.inputs.items()})
    full = model.run(case.inputs)
    assert all(y.size == 0 or y.shape == full[name].shape for name, y in outputs.items())


@pytest.mark.host_only
@pytest.mark.parametrize("case", CASES)
def test_operands_of_other_shapes_and_types_get_an_error_or_a_result(case):
    for index, operand in enumerate(case.operands):
        x = np.asarray(operand.value if isinstance(operand, Fed) else 1 if operand is None else operand)
        for wrong in (None, x[None], x.ravel()[:1].reshape(()), x.ravel()[:0], x.astype(bool)):
            changed = case.with_operands([*case.operands[:index], wrong, *case.operands[index + 1 :]])
            with contextlib.suppress(ann.ArmnnError):
                ann.load(changed.model(is_open=True)).run(changed.inputs)


@pytest.mark.host_only
@pytest.mark.parametrize(
    "op_type", ["Attention", "MultiHeadAttention", "SkipLayerNormalization", "RotaryEmbedding", "MatMulNBits"]
)
def test_float16_is_computed_in_float32(op_type):
    def converted(x, *dtypes):
        if isinstance(x, Fed):
            return Fed(converted(x.value, *dtypes))
        return x.astype(np.float16).astype(dtypes[0]) if x is not None and x.dtype == np.float32 else x

    half, whole = (
        first(op_type).with_operands(converted(x, dtype) for x in first(op_type).operands)
        for dtype in (np.float16, np.float32)
    )
    assert_agree(run_model(half.model(), half.inputs), [y.astype(np.float16) for y in expected_of(whole)], 1e-3)


@pytest.mark.parametrize(
    ("op_type", "workloads"),
    [
        ("Attention", ["FullyConnected"] * 3 + ["Attention"]),
        ("FusedConv", ["Convolution"]),
        ("QLinearAdd", ["ElementwiseBinary"]),
        ("QLinearGlobalAveragePool", ["Pooling"]),
    ],
)
def test_reaches_the_fused_workloads(op_type, workloads):
    run = workloads_run(ann.load(first(op_type).model(is_open=True)), first(op_type).inputs)
    assert [name for name in run if name not in ("Reshape", "Reinterpret", "Transpose")] == workloads


@pytest.mark.parametrize(
    ("case", "error", "message"),
    [
        (case("MoE", fed(4)), ann.UnsupportedError, "MoE.*'com.microsoft' is not supported"),
        (
            first("MatMulNBits").with_operands([*first("MatMulNBits").operands, None, ids(2, 100)]),
            ann.UnsupportedError,
            "g_idx",
        ),
        (case("Gelu", fed(4), approximate="tanh"), ann.UnsupportedError, "'approximate' are not supported"),
        (case("Gelu", fed(4), fed(4)), ann.UnsupportedError, "only the first 1 input"),
        (case("Gelu", fed(4), outputs=("y", "z")), ann.UnsupportedError, "only the first 1 output"),
        (case("BiasGelu", fed(4)), ann.ParseError, r"input 1 \(bias\) is missing"),
        (case("BiasGelu", fed(4), floats(1)), ann.ParseError, "the bias has shape"),
        (case("QuickGelu", fed(4), alpha=1), ann.ParseError, "'alpha' has type INT; expected FLOAT"),
        (case("Attention", fed(1, 2, 4), floats(4, 12)), ann.ParseError, "'num_heads' is missing"),
        (case("Attention", fed(1, 2, 4), floats(4, 12), num_heads=0), ann.ParseError, "must divide"),
        (case("Attention", fed(1, 2, 4), floats(4, 13), num_heads=2), ann.ParseError, "do not split"),
        (case("Attention", fed(1, 2, 4), floats(4, 12), num_heads=2, do_rotary=1), ann.UnsupportedError, "do_rotary"),
        (case("Attention", fed(1, 2, 4), floats(4, 12), num_heads=2, unidirectional=2), ann.ParseError, "0 or 1"),
        (
            case("MultiHeadAttention", *[fed(1, 2, 4)] * 3, *[None] * 3, *[fed(1, 2, 3, 2)] * 2, num_heads=2),
            ann.UnsupportedError,
            "no outputs for the present",
        ),
        (case("MultiHeadAttention", fed(1, 2, 2, 3, 4), num_heads=2), ann.UnsupportedError, "packed"),
        (
            case("MultiHeadAttention", fed(1, 2, 4), fed(1, 3, 4), fed(1, 3, 4), num_heads=2, unidirectional=1),
            ann.ParseError,
            "2 queries and 3 new keys",
        ),
        (case("FusedGemm", fed(2, 4), floats(4, 4), activation="Swish"), ann.UnsupportedError, "activation is"),
        (case("FusedGemm", fed(2, 4), floats(4, 4), activation="Elu"), ann.ParseError, "0 parameter"),
    ],
)
def test_refusals(case, error, message):
    with pytest.raises(error, match=message):
        ann.load(case.model())


@pytest.mark.parametrize("y_scale", [1.0, 2**31 * 1e-8 / 20.5])
def test_a_saturated_bias_is_exact_and_needs_no_python_step(y_scale):
    b, bias = stored(np.int8, 16, 4), np.int32([-(2**31), 2**31 - 1, 0, 5])
    a = Fed(stored(np.uint8, 50, 16)), *encoding(np.uint8, 1)
    given = case("QGemm", *a, b, *encoding(np.int8, 1e-8), bias, *encoding(np.uint8, y_scale))
    assert not ann.load(given.model()).compiled.runner.program.python_steps
    expected = ann.load(given.model(), backends=["CpuRef"]).run(given.inputs)
    np.testing.assert_equal(run_model(given.model(), given.inputs), expected)


def test_inputs_without_a_name_may_follow():
    given = case("Gelu", fed(4), None, None)
    assert ann.load(given.model()).run(given.inputs)["y"].shape == (4,)


@pytest.mark.parametrize(
    ("op_type", "name", "value", "message"),
    [
        ("EmbedLayerNormalization", "x0", np.full((B, S), -1, np.int32), "index"),
        ("EmbedLayerNormalization", "x0", np.full((B, S), 20, np.int32), "index"),
        ("EmbedLayerNormalization", "x0", np.zeros((B, 10), np.int32), "position table has 9 rows"),
        ("GroupQueryAttention", "x6", np.array(S - 1, np.int32), "total_sequence_length is 4"),
        ("RotaryEmbedding", "x1", np.full((B, S), -1), "index"),
        ("RotaryEmbedding", "x1", np.zeros((B, 1), np.int64), "position_ids has shape"),
        ("QAttention", "x5", np.ones(B + 1, np.int32), "the mask has shape"),
        ("SkipLayerNormalization", "x1", floats(B, 1, 16), "skip has shape"),
    ],
)
def test_bad_data(op_type, name, value, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.load(first(op_type).model(is_open=True)).run(first(op_type).inputs | {name: value})
