"""The storage types in files, GGUF's blocks, BitCast, and the operators on wide integers and float64."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import armnn_py as ann
from armnn_py.checking.recording import read
from armnn_py.importers.onnx.packed import FORMATS
from armnn_py.tensor.digest import digest
from armnn_py.testing import assert_close, awkward, sample
from tests.support.data_types import STORAGE_TYPES, every_value
from tests.support.models import onnx_model, run_model, run_onnxruntime

CODES = [data_type for data_type in STORAGE_TYPES if data_type is not ann.DataType.FLOAT8_E8M0FNU]


def number_of(dtype):
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def model_of(body, inputs, opset=25, **constants):
    """Every size of an input is open."""
    model = onnx.load_from_string(onnx_model(f"g () => (y) {{ {body} }}", opset, **constants))
    for name, x in inputs.items():
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, number_of(x.dtype), [None] * x.ndim))
    return model.SerializeToString()


def run_natively(model, inputs):
    assert not ann.load(model).compiled.runner.program.python_steps
    return run_model(model, inputs)["y"]


def expected(model, inputs):
    with np.errstate(all="ignore"):
        return np.asarray(ReferenceEvaluator(model).run(None, inputs)[0])


def check_exactly(body, inputs, opset=25, **constants):
    model = model_of(body, inputs, opset, **constants)
    got, want = run_natively(model, inputs), expected(model, inputs)
    assert got.dtype == want.dtype
    np.testing.assert_array_equal(*(y.astype(float) if y.itemsize < 8 else y for y in (got, want)), strict=True)


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
@pytest.mark.parametrize("is_external", [False, True])
@pytest.mark.parametrize("count", [7, 300_001])
def test_initializers(data_type, is_external, count, tmp_path):
    weights, x = np.resize(every_value(data_type), count), every_value(data_type)
    model = onnx.load_from_string(model_of("y = Concat<axis=0>(x, w)", {"x": x}, 28, w=weights))
    onnx.save(
        model, path := tmp_path / "m.onnx", save_as_external_data=is_external, location="m.data", size_threshold=0
    )
    assert digest(ann.load(path).run({"x": x})["y"]) == digest(np.concatenate([x, weights]))


@pytest.mark.parametrize("data_type", STORAGE_TYPES[::5], ids=str)
def test_moves(data_type):
    x, indices = np.resize(every_value(data_type), (2, 3)), np.array([[1, 0, 1], [0, 1, 0]])
    for body in ("GatherElements(x, i)", "ScatterElements(x, i, x)", "Tile(x, two)", "Expand(x, sizes)", "Flatten(x)"):
        check_exactly(f"y = {body}", {"x": x}, i=indices, two=[2, 2], sizes=[2, 1, 1])
    check_exactly("y = Pad(x, pads, value)", {"x": x}, pads=[1, 0, 0, 2], value=x[0, 1])
    check_exactly("y = Identity(w)", {}, w=x)


def test_packed_data_that_is_cut_short():
    model = onnx.load_from_string(model_of("y = Cast<to=1>(w)", {}, w=every_value(ann.DataType.INT4)))
    model.graph.initializer[0].raw_data = bytes(7)
    with pytest.raises(ann.ParseError, match="cannot be read"):
        ann.load(model.SerializeToString())


@pytest.mark.parametrize("data_type", STORAGE_TYPES, ids=str)
def test_recordings(data_type, tmp_path):
    x = every_value(data_type)
    model = ann.load(model_of("y = Identity(x)", {"x": x}, 28))
    ann.record(model, {"x": x}, path := tmp_path / "r.npz")
    assert digest(read(path).outputs["y"]) == digest(x)
    assert ann.verify(model, path)


@pytest.mark.parametrize("data_type", CODES, ids=str)
@pytest.mark.parametrize("is_constant", [False, True])
def test_quantization(data_type, is_constant):
    x = sample(3, 21, spread=data_type.limits[1])
    for shape, attributes in (
        ((), "axis=1"),
        ((3,), "axis=0"),
        ((3, 6), "block_size=4"),
        ((2, 21), "axis=0, block_size=2"),
    ):
        zero = np.zeros(shape) if data_type.is_float else np.resize(every_value(data_type), shape)
        factors = {"s": sample(*shape, mean=1, spread=0.3), "z": zero.astype(data_type.dtype)}
        given, fixed = ({}, factors) if is_constant else (factors, {})
        for saturate in (0, 1):
            check_exactly(
                f"y = QuantizeLinear<{attributes}, saturate={saturate}>(x, s, z)", {"x": x} | given, 28, **fixed
            )
        codes = np.resize(every_value(data_type), x.shape)
        check_exactly(f"y = DequantizeLinear<{attributes}>(x, s, z)", {"x": codes} | given, 28, **fixed)


def test_scales_that_are_powers_of_two():
    scales = np.float32([[0.25, 8]]).astype(ann.DataType.FLOAT8_E8M0FNU.dtype)
    body = "q = QuantizeLinear<block_size=2, output_dtype=23>(x, s) y = DequantizeLinear<block_size=2>(q, s)"
    x = {"x": np.float32([[0.4, 9, 9, -20]])}
    assert run_natively(model_of(body, x, s=scales), x).tolist() == [[0.375, 1.5, 8, -16]]


def test_no_blocks():
    x = {"x": np.zeros((2, 0), ann.DataType.INT4.dtype), "s": np.zeros((2, 0), np.float32)}
    assert run_natively(model_of("y = DequantizeLinear<block_size=2>(x, s)", x), x).shape == (2, 0)


@pytest.mark.parametrize("format", FORMATS)
def test_gguf_blocks(format):
    elements, nbytes, _ = FORMATS[format]
    x = np.random.default_rng(0).integers(256, size=300 * nbytes, dtype=np.uint8)
    body = f'y = DequantizePacked<format="{format}", shape=[100, {3 * elements}]>(x)'
    check_exactly(body, {"x": x}, 29)
    check_exactly(body, {}, 29, x=x)


def test_bit_cast():
    for source, target in ("float32", "uint32"), ("int16", "float16"), ("uint64", "float64"), ("int4", "float4_e2m1fn"):
        x, dtype = awkward(source)[:8], ann.DataType.of(target).dtype
        model = model_of(f"y = BitCast<to={number_of(dtype)}>(x)", {"x": x}, 26)
        assert digest(run_natively(model, {"x": x})) == digest(x.view(dtype))
        assert digest(ann.load(model, backends=["CpuRef"]).run({"x": x})["y"]) == digest(x.view(dtype))
    x = {"x": np.uint8([0, 1, 255]).view(bool)}
    assert run_natively(model_of("y = BitCast<to=2>(x)", x, 26), x).tolist() == [0, 1, 1]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_integer_products_wrap_around(dtype):
    a, b = np.resize(awkward(dtype), (2, 5, 7)), np.resize(awkward(dtype), (7, 37))
    check_exactly("y = MatMul(a, b)", {"a": a, "b": b})
    check_exactly("y = MatMul(b, a)", {"a": a, "b": b[:3, :5].copy()})
    check_exactly("y = MatMul(a, b)", {"a": a[..., :0], "b": b[:0]})
    check_exactly('y = Einsum<equation="bij,jk->kb">(a, b)', {"a": a}, b=b)
    check_exactly("y = Gemm<alpha=2.0, beta=3.0>(a, b, c)", {"a": a[0] % 9}, b=b % 9, c=b[0] % 9)
    check_exactly("y = CumProd<reverse=1>(a, axis)", {"a": a | 1}, 26, axis=1)


def test_einsum_of_bytes():
    a = np.resize(awkward("int8"), (5, 7))
    check_exactly('y = Einsum<equation="ij,kj">(a, a)', {"a": a})


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 2, 2), (2, 3, 7, 7), (0, 3, 3), (2, 0, 0)])
def test_determinants(dtype, shape):
    x = {"x": sample(*shape, dtype=dtype)}
    model = model_of("y = Det(x)", x)
    assert_close(run_natively(model, x), ann.load(model, backends=["CpuRef"]).run(x)["y"])


def test_awkward_determinants():
    matrices = [np.diag([1e200, 1e200, 1e-200, 1e-200]), np.eye(4)[[1, 0, 2, 3]], np.ones((4, 4)), np.eye(4) * np.nan]
    x = {"x": np.stack(matrices)}
    assert_close(run_natively(model_of("y = Det(x)", x), x), np.array([1, -1, 0, np.nan]))


@pytest.mark.host_only
@pytest.mark.parametrize(
    "body",
    [
        "s = Softmax(x) l = LogSoftmax<axis=1>(x) y = Add(s, l)",
        "m = MatMul(x, w) b = Add(m, row) r = Relu(b) y = Add(r, x)",
        "y = LayerNormalization(x, row, row)",
        "p = Mul(x, x) v = ReduceMean<axes=[-1]>(p) r = Sqrt(v) y = Div(x, r)",
        "y = MaxPool<kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1>(x)",
        "t = Tanh(x) s = Sigmoid(t) e = Exp(s) y = Log(e)",
    ],
)
def test_float64_models_agree_with_onnxruntime(body):
    x = {"x": sample(2, 3, 6, dtype=float)}
    model = model_of(body, x, 17, w=sample(6, 6, dtype=float), row=sample(6, dtype=float))
    assert_close(run_natively(model, x), run_onnxruntime(model, x)["y"])


@pytest.mark.parametrize(
    "body",
    [
        'y = GridSample<padding_mode="reflection">(x, grid)',
        "y = DeformConv(x, w, offsets)",
        "y = Conv<strides=[2, 1]>(x, w)",
    ],
)
def test_float64_pictures_keep_every_digit(body):
    shapes = {"grid": (2, 3, 3, 2), "w": (4, 3, 2, 2), "offsets": (2, 8, 4, 5)}
    x = {"x": sample(2, 3, 5, 6, dtype=float)}
    model = model_of(body, x, 22, **{name: sample(*shape, dtype=float) for name, shape in shapes.items()})
    assert_close(run_natively(model, x), ann.load(model, backends=["CpuRef"]).run(x)["y"])
    # ONNX's reference keeps coordinates in float32.
    assert_close(run_natively(model, x), expected(model, x), 1e-5)


@pytest.mark.parametrize(
    ("body", "x", "reason"),
    [
        ("y = Add(x, x)", every_value(ann.DataType.INT4), "int4, which only stores numbers"),
        ('y = Cast<to=24, round_mode="away">(x)', sample(2), "away"),
        ("y = BitCast<to=7>(x)", sample(2), "float32 has 32 bits, but int64 has 64"),
        ("y = Det(x)", sample(2, 3), "square"),
        ("y = Gemm<alpha=0.5>(x, x)", np.eye(2, dtype=np.int32), "only whole ones"),
        ("y = QuantizeLinear<block_size=2>(x, x)", sample(2, 4), r"for blocks of 2, has shape \(2, 4\)"),
        ("y = QuantizeLinear<output_dtype=24>(x, x)", sample(), "float8_e8m0fnu; accepted"),
        ('y = DequantizePacked<format="gguf:iq1_s", shape=[256]>(x)', np.zeros(50, np.uint8), "supported: gguf:q1_0"),
        ('y = DequantizePacked<format="gguf:q4_0", shape=[33]>(x)', np.zeros(18, np.uint8), "multiple of 32"),
        ('y = DequantizePacked<format="gguf:q4_0", shape=[32]>(x)', np.zeros(17, np.uint8), r"expected \(18,\)"),
    ],
)
def test_refusals(body, x, reason):
    with pytest.raises(ann.ArmnnError, match=reason):
        ann.load(model_of(body, {"x": x}, 29)).run({"x": x})
