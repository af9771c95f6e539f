import itertools

import numpy as np
import pytest

import armnn_py as ann
from tests.support.bits import TARGETS
from tests.support.models import asset, onnx_model, peer, photo, run_model, workloads_run
from tests.support.quantized import random_bytes

SIGNS = list(itertools.product(["int8", "uint8"], repeat=2))


def extremes(shape, dtype, seed=0):
    """The first two slices are all lowest and all highest, and the rest a mix of the two."""
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    values = np.random.default_rng(seed).choice(ends, shape)
    values[0], values[1] = ends
    return values


def run_node(node, arrays, computed, result="int32"):
    """Those of the arrays named in `computed` are the model's inputs, and the others its constants."""
    inputs = {name: arrays[name] for name in computed}
    declared = [f"{x.dtype}{list(x.shape) or ''} {name}".replace("float32", "float") for name, x in inputs.items()]
    constants = {name: x for name, x in arrays.items() if name not in inputs}
    text = f"g ({', '.join(declared)}) => ({result} y) {{ y = {node}({', '.join(arrays)}) }}"
    return run_model(onnx_model(text.replace(f"({result} y)", f"({result}[] y)"), 21, **constants), inputs)["y"]


def zero_points(x_type, w_type):
    """Both ends of both types, as constants and as inputs."""
    ends = [np.array([np.iinfo(t).min, np.iinfo(t).max], t) for t in (x_type, w_type)]
    for (p, q), computed in zip(itertools.product(*ends), ["x", "xp", "xwq", "xwpq"]):
        for names in {"x", computed}:
            yield np.array(p), np.array(q), names


@pytest.mark.parametrize(("x_type", "w_type"), SIGNS)
def test_mat_mul_integer_at_extreme_values(x_type, w_type):
    x, w = extremes((4, 130), x_type), extremes((5, 130), w_type, 1).T.copy()
    for p, q, computed in zero_points(x_type, w_type):
        got = run_node("MatMulInteger", {"x": x, "w": w, "p": p, "q": q}, computed)
        np.testing.assert_array_equal(got, (x.astype(np.int64) - p) @ (w.astype(np.int64) - q))


@pytest.mark.parametrize(("x_type", "w_type"), SIGNS)
def test_conv_integer_at_extreme_values(x_type, w_type):
    x, w = extremes((3, 20, 3, 3), x_type), extremes((3, 20, 3, 3), w_type, 1)
    for p, q, computed in zero_points(x_type, w_type):
        got = run_node("ConvInteger<pads=[1,1,1,1]>", {"x": x, "w": w, "p": p, "q": q}, computed)
        padded = np.pad(x.astype(np.int64) - p, [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
        np.testing.assert_array_equal(got, np.einsum("nchwyx,ocyx->nohw", windows, w.astype(np.int64) - q))


@pytest.mark.host_only
@pytest.mark.parametrize("computed", ["x", "xp", "xq", "xwpq"])
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "p_shape", "q_shape"),
    [
        ((3, 5), (5, 4), (3,), (4,)),
        ((2, 3, 5), (2, 5, 4), (2, 3, 1), (2, 1, 4)),
        ((5,), (5, 4), (), (4,)),
        ((3, 5), (5,), (3,), ()),
        ((5,), (2, 5, 4), (), (2, 1, 4)),
        ((5,), (2, 5, 4), (1,), (4,)),
        ((5,), (5, 4), (), (1, 4)),
        ((2, 3, 5), (5,), (2, 3, 1), (1,)),
        ((5,), (5,), (1,), (1,)),
    ],
)
def test_zero_points_of_rows_and_columns(x_shape, w_shape, p_shape, q_shape, computed):
    random = np.random.default_rng(0)
    arrays = {
        name: random_bytes(random, shape, np.uint8) for name, shape in zip("xwpq", (x_shape, w_shape, p_shape, q_shape))
    }
    x, w, p, q = (array.astype(np.int64) for array in arrays.values())
    rows = (-1, 1) if p.ndim == 1 and x.ndim > 1 else p.shape
    want = (x - p.reshape(rows)) @ (w - q)
    np.testing.assert_array_equal(run_node("MatMulInteger", arrays, computed), want.astype(np.int32), strict=True)

    s, t = (np.asarray(2.0 ** random.integers(-5, -2, shape), np.float32) for shape in (p_shape, q_shape))
    names = {"s": s, "t": t, "u": np.float32(4), "z": np.uint8(128), **arrays}
    real = ((x - p.reshape(rows)) * s.reshape(rows)) @ ((w - q) * t)
    got = run_node("QLinearMatMul", {name: names[name] for name in "xspwtquz"}, computed, "uint8")
    np.testing.assert_array_equal(got, (np.rint(real / 4) + 128).clip(0, 255).astype(np.uint8), strict=True)


@pytest.mark.parametrize("node", ["MatMulInteger", "ConvInteger"])
def test_long_sums_are_exact_or_refused(node):
    def total(x, w, p, computed):
        shapes = [(1, -1), (-1, 1)] if node == "MatMulInteger" else [(1, -1, 1)] * 2
        x, w = (np.full(40000, value, np.uint8).reshape(shape) for value, shape in zip((x, w), shapes))
        return run_node(node, {"x": x, "w": w, "p": np.uint8(p)}, computed).item()

    assert total(200, 255, 0, "x") == total(200, 255, 0, "xw") == 200 * 255 * 40000
    assert total(0, 100, 255, "xp") == -255 * 100 * 40000
    with pytest.raises(ann.InvalidArgumentError, match="a sum which the int32 output cannot hold"):
        total(255, 255, 0, "x")
    with pytest.raises(ann.UnsupportedError, match="could leave int32"):
        total(0, 255, 255, "xp")


@pytest.mark.parametrize("computed", ["x", "xs"])
def test_scales_of_zero_or_below(computed):
    along = {"s": np.float32([0.5, 0, -0.5]), "z": np.int8([1, 2, 3])}
    x = np.float32([[-1] * 3, [0] * 3, [2] * 3])
    stored = run_node("QuantizeLinear", {"x": x, **along}, computed, "int8")
    assert stored.tolist() == [[-1, -128, 5], [1, -128, 3], [5, 127, -1]]
    np.testing.assert_array_equal(
        run_node("DequantizeLinear", {"x": stored, **along}, computed, "float"), x * [1, 0, 1]
    )

    data = {"x": np.uint8([[[1], [9]]]), "r": np.float32(2), "p": np.uint8(3), "w": np.full((3, 2, 1), 7, np.int8)}
    result = {"u": np.float32(-1), "v": np.uint8(100), "b": np.int32([10, 20, 30])}
    assert run_node("QLinearConv", data | along | result, computed, "uint8").ravel().tolist() == [66, 100, 146]


def test_a_scale_of_bfloat16():
    x, scale = (np.array(values, ann.DataType.BFLOAT16.dtype) for values in ([7, 5], 2))
    assert run_node("QuantizeLinear", {"x": x, "s": scale}, "x", "uint8").tolist() == [4, 2]


def test_a_scale_of_integers_is_refused():
    with pytest.raises(ann.UnsupportedError, match="division by the scale is in int32"):
        run_node("QuantizeLinear", {"x": np.int32([7]), "s": np.int32(2)}, "x", "uint8")


@pytest.mark.parametrize("computed", ["x", "xsz"])
def test_quantize_linear_along_an_axis(computed):
    x = np.float32([[0.5, 1.5, -2.5, 900], [1, 3, 5, -900]])
    arrays = {"x": x, "s": np.float32([1, 2]), "z": np.int8([1, -3])}
    got = run_node("QuantizeLinear<axis=0>", arrays, computed, "int8")
    assert got.tolist() == [[1, 3, -1, 127], [-3, -1, -1, -128]]


@pytest.mark.parametrize(("scale", "match"), [(np.inf, "finite"), ([1, 2], "2 scales")])
def test_bad_scales_are_refused(scale, match):
    text = "g (float[3] x) => (float[3] y) { w = DequantizeLinear<axis=0>(q, s) y = Add(x, w) }"
    with pytest.raises(ann.ParseError, match=match):
        ann.load(onnx_model(text, q=np.int8([1, 2, 3]), s=np.float32(scale)))


def with_pairs(nodes):
    """Each `name = Op(...)` is followed by a pair, and later nodes read `name`."""
    lines = []
    for line in nodes.strip().splitlines():
        name, node = line.strip().split(" = ")
        pair = f"{name}_q = QuantizeLinear({name}_f, s, z) {name} = DequantizeLinear({name}_q, s, z)"
        lines.append(line if name.startswith("raw") else f"{name}_f = {node} {pair}")
    return " ".join(lines)


def test_pairs_around_layers_become_integer_layers():
    random = np.random.default_rng(0)
    scales = np.float32(random.uniform(0.001, 0.003, 4))
    nodes = with_pairs("""
        a = Identity(x)
        raw_w = DequantizeLinear<axis=0>(w, w_scales)
        raw_b = DequantizeLinear<axis=0>(b, b_scales)
        raw_c = Conv<pads=[1,1,1,1]>(a, raw_w, raw_b)
        c = Relu(raw_c)
        d = Add(c, a)
        e = Sigmoid(d)
        f = Mul(d, e)
        g = Concat<axis=2>(f, a)
        h = MaxPool<kernel_shape=[2,2]>(g)
        i = GlobalAveragePool(h)
        j = Flatten(i)
        raw_v = DequantizeLinear<axis=0>(v, w_scales)
        y = Gemm<transB=1>(j, raw_v, raw_b)
    """)
    constants = {"s": np.float32(0.0437), "z": np.int8(-5), "w_scales": scales, "b_scales": scales * np.float32(0.0437)}
    constants |= {
        "w": random_bytes(random, (4, 4, 3, 3)),
        "v": random_bytes(random, (4, 4)),
        "b": np.int32([900, -70, 0, 5]),
    }
    model = onnx_model(f"g (float[N,4,5,5] x) => (float[N,4] y) {{ {nodes} }}", **constants)
    inputs = {"x": random.standard_normal((3, 4, 5, 5), np.float32)}
    workloads = workloads_run(ann.load(model), inputs)
    assert (workloads.count("Quantize"), workloads.count("Dequantize")) == (1, 1)
    got, want = run_model(model, inputs)["y"], ann.load(model, backends=["CpuRef"]).run(inputs)["y"]
    assert np.ptp(want) > 0.5
    np.testing.assert_allclose(got, want, atol=0.044)


@pytest.mark.parametrize(
    ("depth", "weight", "w_scale", "bias", "scale", "is_fused"),
    [
        (40000, 100, 1, 0, 2**24, True),
        (70000, 127, 1, 0, 2**25, False),
        (1, 127, 2**-31, 1, 2**-7, True),
        (9000, 127, 2**-31, 1, 2**-7, False),
        (1, 0, 1, 0.4, 2**-7, False),
    ],
)
def test_a_layer_stays_in_floats_if_integers_would_be_less_right(depth, weight, w_scale, bias, scale, is_fused):
    text = f"""g (uint8[1,{depth}] x) => (uint8[1,1] y) {{
        a = DequantizeLinear(x, one) v = DequantizeLinear(w, t) f = Gemm(a, v, b) y = QuantizeLinear(f, s) }}"""
    numbers = {"one": np.float32(1), "t": np.float32(w_scale), "s": np.float32(scale), "b": np.float32([bias])}
    model = onnx_model(text, w=np.full((depth, 1), weight, np.int8), **numbers)
    inputs = {"x": np.full((1, depth), 255, np.uint8)}
    assert run_model(model, inputs)["y"].item() == round((255 * depth * weight * w_scale + bias) / scale)
    assert ("Quantize" not in workloads_run(ann.load(model), inputs)) == is_fused


def test_a_layer_whose_float_result_is_needed_stays_in_floats():
    nodes = with_pairs("a = Identity(x)\ny = Tanh(a)")
    text = f"g (float[4] x) => (float[4] y, float[4] y_f) {{ {nodes} }}"
    outputs = run_model(onnx_model(text, s=np.float32(0.25), z=np.int8(0)), {"x": np.float32([0, 0.5, 1, -2])})
    np.testing.assert_allclose(outputs["y_f"], np.tanh([0, 0.5, 1, -2]), rtol=1e-6)
    assert outputs["y"].tolist() == [0, 0.5, 0.75, -1]


def cosine_with_onnxruntime(path, inputs):
    """Its optimised kernels saturate on some x86 CPUs, so they are switched off."""
    runtime = peer("onnxruntime")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")
    [want] = runtime.InferenceSession(str(path), options).run(None, inputs)
    [got] = run_model(path, inputs, [target for target in TARGETS if target[0] != "scalar"] or TARGETS).values()
    cosine = np.vdot(got, want) / np.linalg.norm(got) / np.linalg.norm(want)
    print(f"cosine {cosine:.5f}")
    return cosine


@pytest.mark.host_only
def test_style_predict_qdq():
    path = asset("models/style_predict_qdq.onnx")
    model = ann.load(path)
    inputs = dict.fromkeys(model.inputs, photo("astronaut")[:, :, ::2, ::2].transpose(0, 2, 3, 1).copy())
    assert cosine_with_onnxruntime(path, inputs) >= 0.99
    assert workloads_run(model, inputs).count("Dequantize") == 1


@pytest.mark.host_only
def test_quantized_minilm():
    path = peer("huggingface_hub").hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    ids = np.random.default_rng(0).integers(1000, 30000, (2, 24))
    assert (
        cosine_with_onnxruntime(path, {"input_ids": ids, "attention_mask": ids**0, "token_type_ids": ids * 0}) >= 0.99
    )
