"""Weights stay as small as their file has them, and are never widened on the way."""

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph.widened import Coded
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, workloads_run
from tests.support.nodes import run_reference
from tests.support.tflite_files import Builder

DEPTH, COLUMNS = 192, 304
X = {"x": sample(5, DEPTH)}


def held_bytes(model):
    return model.compiled.runner.program.native.constant_bytes


def integers(dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max + 1, shape).astype(dtype)


def check_narrow(source, bits, monkeypatch, workloads=("MatMulNBits",), inputs=X):
    expected = ann.load(source, backends=["CpuRef"]).run(inputs)["y"]
    monkeypatch.setattr(Coded, "floats", pytest.fail)
    model = ann.load(source)
    assert held_bytes(model) < (bits + 4) / 8 * DEPTH * COLUMNS
    assert [name for name in workloads_run(model, inputs) if name in workloads] == list(workloads)
    assert_close(y := run_model(source, inputs)["y"], expected, tolerance=1e-4)
    return y


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, np.int8, np.uint8])
@pytest.mark.parametrize(
    ("attributes", "scales"),
    [
        ("", ()),
        ("<axis = 1>", (COLUMNS,)),
        ("<axis = 0, block_size = 32>", (6, COLUMNS)),
        ("<axis = 0, block_size = 128>", (2, COLUMNS)),
    ],
)
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_dequantised_weights(dtype, attributes, scales, has_zero_points, monkeypatch):
    body = f"w = DequantizeLinear {attributes} (q, s{', z' * has_zero_points}) p = MatMul(x, w) y = Add(p, b)"
    constants = {
        "q": integers(dtype, DEPTH, COLUMNS),
        "s": (abs(sample(*scales)) + np.float32(0.1)) / np.float32(64),
        "b": sample(COLUMNS),
    }
    constants |= {"z": integers(dtype, *scales)} if has_zero_points else {}
    source = onnx_model(f"g (float[n, {DEPTH}] x) => (y) {{ {body} }}", 25, **constants)
    y = check_narrow(source, ml_dtypes.iinfo(dtype).bits, monkeypatch)
    assert_close(y, run_reference(source, X)["y"], tolerance=1e-4)


@pytest.mark.parametrize(
    ("attributes", "scales"), [("<axis = 0>", (DEPTH,)), ("<axis = 0, block_size = 10>", (20, COLUMNS))]
)
def test_other_blocks_are_widened(attributes, scales):
    body = f"w = DequantizeLinear {attributes} (q, s) y = MatMul(x, w)"
    source = onnx_model(
        f"g (float[n, {DEPTH}] x) => (y) {{ {body} }}",
        21,
        q=integers(np.int8, DEPTH, COLUMNS),
        s=sample(*scales, spread=0.01),
    )
    assert_close(run_model(source, X)["y"], run_reference(source, X)["y"], tolerance=1e-4)


TIED = "e = Gather(w, i) t = Transpose(w) y = MatMul(e, t)"
TABLES = {
    "codes": (
        "w = DequantizeLinear <block_size = 64> (q, s)",
        4,
        {"q": integers(ml_dtypes.int4, COLUMNS, DEPTH), "s": sample(COLUMNS, 3)},
    ),
    "float16": ("w = Cast <to = 1> (h)", 16, {"h": sample(COLUMNS, DEPTH, dtype=np.float16)}),
    "bfloat16": ("w = Cast <to = 1> (h)", 16, {"h": sample(COLUMNS, DEPTH, dtype=ml_dtypes.bfloat16)}),
    "float32": ("", 32, {"w": sample(COLUMNS, DEPTH)}),
}


@pytest.mark.parametrize("name", TABLES)
def test_tied_embeddings_are_held_once(name, monkeypatch):
    body, bits, constants = TABLES[name]
    source = onnx_model(f"g (int32[n] i) => (y) {{ {body} {TIED} }}", 21, **constants)
    check_narrow(source, bits, monkeypatch, ["GatherWeights"], {"i": np.int32([0, 17, COLUMNS - 1, -COLUMNS, -1])})
    with pytest.raises(ann.InvalidArgumentError, match="out of range"):
        ann.load(source).run({"i": [COLUMNS]})


def test_embeddings_that_differ_in_one_bit_are_not_tied():
    table = sample(COLUMNS, DEPTH)
    table[-1, -1], other = 0, table.T.copy()
    other[-1, -1] = -0.0
    source = onnx_model("g (int64[n] i) => (y) { e = Gather(w, i) y = MatMul(e, t) }", w=table, t=other)
    assert workloads_run(ann.load(source), {"i": [1]}) == ["Gather", "FullyConnected"]


def test_a_float16_model_keeps_its_weights():
    source = onnx_model(
        f"g (float16[n, {DEPTH}] x) => (y) {{ y = MatMul(x, w) }}", w=sample(DEPTH, COLUMNS, dtype="float16")
    )
    assert held_bytes(ann.load(source)) == 2 * DEPTH * COLUMNS


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_tflite_weights(is_hybrid, monkeypatch):
    file = Builder()
    if is_hybrid:
        weights = file.constant(
            integers(np.int8, COLUMNS, DEPTH), (list((abs(sample(COLUMNS)) + 0.1) / 64), [0] * COLUMNS, 0)
        )
    else:
        weights = file.add("DEQUANTIZE", file.constant(sample(COLUMNS, DEPTH, dtype="float16")), out=file.tensor())
    y = file.add("FULLY_CONNECTED", file.input("x", (5, DEPTH)), weights, None, out=file.tensor(name="y"))
    check_narrow(file.build(y), 8 if is_hybrid else 16, monkeypatch, ["MatMulNBits" if is_hybrid else "FullyConnected"])
