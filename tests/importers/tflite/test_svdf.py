"""SVDF, over enough runs to fill its memory."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.bits import same_bits
from tests.support.tflite_files import RELU, TANH, Builder, LiteRT

BATCH, FEATURES, FILTERS = 3, 19, 12


def svdf(kind, rank=2, memory=4, has_bias=True, state_scale=2**-11, result_scale=0.0625, **options):
    file, in_bytes = Builder(), kind == "int8"

    def constant(dtype, scale, spread, *shape):
        steps = sample(*shape, seed=len(file.tensors), spread=spread)
        return steps * np.float32(scale) if dtype == "float32" else file.constant(steps.astype(dtype), (scale, 0))

    x = file.input("x", (BATCH, FEATURES), *(("int8", (0.03, -7)) if in_bytes else ()))
    narrow = "float32" if kind == "float" else "int8"
    features = constant(narrow, 0.007, 40, FILTERS, FEATURES)
    times = (
        constant("int16", 2**-12, 2000, FILTERS, memory) if in_bytes else constant(narrow, 0.01, 40, FILTERS, memory)
    )
    bias = constant("int32" if in_bytes else "float32", 2**-23, 4e6, FILTERS // rank) if has_bias else None
    stored = ("int16", (state_scale, 0)) if in_bytes else ("float32", None)
    state = file.tensor(*stored, (BATCH, FILTERS * memory), "state", variable=True)
    y = file.tensor(*(("int8", (result_scale, 11)) if in_bytes else ()), name="y")
    options = {"fused_activation_function": RELU if in_bytes else 0} | options
    return file.build(file.add("SVDF", x, features, times, bias, state, out=y, rank=rank, **options))


def stream(kind):
    for seed in range(7):
        yield {
            "x": sample(BATCH, FEATURES, seed=seed, spread=40).astype(np.int8)
            if kind == "int8"
            else sample(BATCH, FEATURES, seed=seed)
        }


def results(model, kind):
    state = model.new_state()
    return [model.run(inputs, state=state)["y"] for inputs in stream(kind)]


CASES = [
    *((kind, options) for kind in ("float", "hybrid") for options in ({}, {"fused_activation_function": TANH})),
    ("float", {"rank": 1, "memory": 1, "has_bias": False, "fused_activation_function": RELU}),
    ("hybrid", {"rank": 3, "asymmetric_quantize_inputs": True}),
    ("int8", {}),
    ("int8", {"rank": 1, "has_bias": False, "result_scale": 0.037}),
    # The state saturates, and its factor is above 1.
    ("int8", {"rank": 4, "state_scale": 1e-4}),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("kind", "options"), CASES)
def test_against_litert(kind, options):
    oracle = LiteRT(content := svdf(kind, **options))
    for got, inputs in zip(results(ann.load(content), kind), stream(kind)):
        assert len(np.unique(got)) > 3
        assert_close(got, oracle.run(inputs)["y"], 0 if kind == "int8" else 1e-5)


@pytest.mark.parametrize("kind", ["float", "int8"])
def test_on_every_cpu(kind):
    content = svdf(kind)
    got = same_bits(lambda isa, threads: results(ann.load(content, threads, isa), kind))
    assert_close(
        np.stack(got), np.stack(results(ann.load(content, backends=["CpuRef"]), kind)), 0 if kind == "int8" else 1e-5
    )


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("float", {"rank": 5}, "rank is 5, for 12 filters"),
        ("int8", {"fused_activation_function": TANH}, "no activation"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(svdf(kind, **options))
