"""A slice of what tools/python -m stress.differential does, and the faults that it has found."""

from collections import Counter

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.graph.matcher import Stage
from stress.random_graphs import random_graph
from stress.random_graphs.comparison import Disagreement, compare
from tests.support.models import onnx_model, peer, run_model


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_the_bits_are_the_same_everywhere(first):
    for draft in (random_graph(seed, small=True) for seed in range(first, first + 10)):
        assert list(run_model(draft.model(), draft.inputs)) == draft.outputs


def compare_all(seeds):
    peer("onnxruntime")
    tally = Counter()
    for seed in seeds:
        compare(random_graph(seed), tally)
    return tally


@pytest.mark.host_only
@pytest.mark.parametrize("first", range(100, 250, 50))
def test_the_oracles_agree(first):
    tally = compare_all(range(first, first + 50))
    assert tally["nodes equal to ONNX Runtime"] > 0.6 * tally["nodes"] > 100


@pytest.mark.host_only
def test_a_wrong_pass_is_noticed(monkeypatch):
    def spoil_an_activation(graph, findings):
        found = [layer for layer in graph.layers if isinstance(layer.params, ann.ActivationDescriptor)]
        for layer in found[:1]:
            vars(layer)["params"] = ann.ActivationDescriptor(function="abs")
        return graph

    monkeypatch.setattr(passes, "OPTIMIZATIONS", [Stage("spoil", spoil_an_activation)])
    with pytest.raises(Disagreement):
        compare_all(range(20))


@pytest.mark.parametrize(
    ("graph", "inputs", "expected"),
    [
        ("(float16[0, 2] x) => (float16 y) { y = ReduceL1<keepdims = 0>(x) }", {"x": np.ones((0, 2))}, 0),
        ("(float[2, 0] x) => (float[2, 0] y) { y = Hardmax(x) }", {"x": np.ones((2, 0))}, [[], []]),
        (
            "(float[1, 2] x, int64[N] axes) => (float[1] y) { y = ReduceSum<keepdims = 0>(x, axes) }",
            {"x": [[1, 2]], "axes": [1]},
            [3],
        ),
        (
            "(float[1, 1, 1, 2] x, float[1, 1, 1, K] grid) => (float[1, 1, 1, 1] y) { y = GridSample(x, grid) }",
            {"x": [[[[2, 4]]]], "grid": [[[[0, 0]]]]},
            [[[[3]]]],
        ),
        (
            "(float[1, 1, 1] x, float[1, 1, K] w) => (float[1, 1, K] y) { y = ConvTranspose(x, w) }",
            {"x": [[[2]]], "w": [[[1, 3]]]},
            [[[2, 6]]],
        ),
    ],
)
def test_corners(graph, inputs, expected):
    assert run_model(onnx_model(f"g {graph}"), inputs)["y"].tolist() == expected
