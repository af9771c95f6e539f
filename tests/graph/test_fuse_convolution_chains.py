import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph.passes import fuse_convolution_chains as chains
from armnn_py.testing import assert_close, sample
from tests.support.models import run_model, workloads_run

CHANNELS = 5


def convolved(network, x, weights, *others, **fields):
    params = ann.ConvolutionDescriptor(data_layout="NHWC", **fields)
    return network.add_layer(params, x, sample(*weights, spread=0.4), *others)


def block(shape, wide=18, kernel=(3, 3), repeats=1, prelu=False, residual=None, **window):
    """Inverted residuals. `residual` is "x", or the shape of another input."""
    network = ann.Network()
    y = x = network.add_input("x", [*shape, CHANNELS])
    for _ in range(repeats):
        y = convolved(network, y, (wide, 1, 1, CHANNELS), sample(wide), activation="hard_swish")
        y = convolved(network, y, (wide, *kernel, 1), groups=wide, activation="relu", **{"padding": "same"} | window)
        y = convolved(network, y, (CHANNELS, 1, 1, wide), sample(CHANNELS))
        if residual:
            addend = x if residual == "x" else network.add_input("z", residual)
            y = network.add_layer(ann.ElementwiseBinaryDescriptor(operation="add"), y, addend)
        y = network.add_layer(ann.PreluDescriptor(), y, sample(CHANNELS)) if prelu else y
    network.add_output("y", y)
    return network


def check(monkeypatch, network, inputs, workloads=("ConvolutionChain",)):
    apart = ann.Model(network)
    assert "ConvolutionChain" not in workloads_run(apart, inputs)
    monkeypatch.setattr(chains, "LEAST_BYTES", 0)
    assert workloads_run(ann.Model(network), inputs) == list(workloads)
    y = run_model(network, inputs)["y"]
    assert y.tobytes() == apart.run(inputs)["y"].tobytes()
    assert_close(y, ann.Model(network, backends=["CpuRef"]).run(inputs)["y"], 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"residual": "x", "prelu": True},
        {"strides": 2},
        {"strides": (2, 1), "padding": 0},
        {"strides": (1, 2), "padding": ((5, 4), (0, 1))},
        {"kernel": (5, 5), "repeats": 2},
        {"kernel": (2, 3), "strides": (3, 1), "dilations": (2, 1), "padding": 1},
    ],
)
def test_a_chain_changes_no_bit(monkeypatch, options):
    check(monkeypatch, block((2, 27, 17), **options), {"x": sample(2, 27, 17, CHANNELS)})


@pytest.mark.host_only
@pytest.mark.parametrize("options", [{"repeats": 2}, {"strides": 2, "repeats": 2}, {"kernel": (5, 3), "dilations": 2}])
def test_rings_go_round_and_threads_share_the_rows(monkeypatch, options):
    check(monkeypatch, block((1, 45, 70), wide=72, **options), {"x": sample(1, 45, 70, CHANNELS)})


def test_a_long_run_of_layers_is_cut(monkeypatch):
    inputs = {"x": sample(1, 9, 9, CHANNELS)}
    check(monkeypatch, block((1, 9, 9), repeats=4), inputs, ["ConvolutionChain"] * 2)


@pytest.mark.parametrize(("size", "other"), [((3, 7), (3, 7)), ((1, 2), (1, 2)), ((4, 6), (1, 6)), ((1, 6), (4, 6))])
def test_open_sizes_are_chained_and_their_residual_broadcasts(size, other):
    network = block((1, "height", "width"), residual=[1, "rows", "columns", CHANNELS])
    inputs = {"x": sample(1, *size, CHANNELS), "z": sample(1, *other, CHANNELS, seed=1)}
    assert workloads_run(ann.Model(network), inputs) == ["ConvolutionChain"]
    assert_close(run_model(network, inputs)["y"], ann.Model(network, backends=["CpuRef"]).run(inputs)["y"], 1e-4)


def test_a_tensor_that_is_also_the_residual_stays():
    network = ann.Network()
    x = convolved(network, network.add_input("x", [1, "height", "width", CHANNELS]), (8, 1, 1, CHANNELS))
    network.add_output("y", convolved(network, x, (8, 3, 3, 1), x, groups=8, padding=1, residual=True))
    assert workloads_run(ann.Model(network), {"x": np.ones((1, 4, 4, CHANNELS), np.float32)}) == ["Convolution"] * 2
