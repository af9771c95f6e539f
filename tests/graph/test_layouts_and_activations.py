import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.testing import assert_close, sample
from tests.support.models import run_model, workloads_run

RELU = ann.ActivationDescriptor(function="relu")
NORM = ann.InstanceNormalizationDescriptor(eps=0.1)
ADD = ann.ElementwiseBinaryDescriptor(operation="add")


def chain(*layers, also_output=None):
    """The operators that run for these layers in a row, each a descriptor or one with its constants."""
    network = ann.Network()
    tensors = [network.add_input("x", (1, 4, 5, 6))]
    for params, *constants in (layer if isinstance(layer, tuple) else [layer] for layer in layers):
        tensors.append(network.add_layer(params, tensors[-1], *constants))
    network.add_output("y", tensors[-1])
    if also_output:
        network.add_output("inner", tensors[also_output])
    return workloads_run(ann.Model(network), {"x": sample(1, 4, 5, 6)})


def test_data_is_transposed_only_at_the_ends():
    convolution = (ann.ConvolutionDescriptor(padding=1), sample(4, 4, 3, 3))
    ran = chain(convolution, NORM, (ADD, sample(4, 1, 1)), ann.ResamplingDescriptor(factors=2), convolution)
    assert "Transpose" not in ran[1:-1]


def test_transposes_that_cancel_vanish():
    there, back = (ann.TransposeDescriptor(permutation=order) for order in [(0, 2, 3, 1), (0, 3, 1, 2)])
    assert chain(there, ann.InstanceNormalizationDescriptor(data_layout="NHWC"), back) == ["InstanceNormalization"]


def test_one_activation_is_fused_unless_its_input_is_needed():
    assert chain(NORM, RELU) == ["InstanceNormalization"]
    assert chain(NORM, RELU, ann.ActivationDescriptor(function="tanh")) == ["InstanceNormalization", "Activation"]
    assert chain(NORM, RELU, also_output=1) == ["InstanceNormalization", "Activation"]


def test_without_passes_each_live_layer_runs(monkeypatch):
    monkeypatch.setattr(passes, "OPTIMIZATIONS", [])
    assert chain(NORM, RELU) == ["InstanceNormalization", "Activation"]


def random_network(seed):
    """Layers on tensors of rank 4, with shared, dead and broadcast operands. Returns it with its inputs."""
    random, network, inputs = np.random.default_rng(seed), ann.Network(), {}

    def pick(choices):
        return choices[random.integers(len(choices))]

    def new_input(shape):
        name = f"x{len(inputs)}"
        inputs[name] = sample(*shape, seed=len(inputs))
        return network.add_input(name, shape)

    def random_layer(x):
        shape, layout = x.info.shape, pick(list(ann.DataLayout))
        weights = sample(*layout.join(pick([1, 3]), layout.split(shape)[1], (pick([1, 3]), 2)), spread=0.3)
        binary = ann.ElementwiseBinaryDescriptor(operation=pick(["add", "sub", "mul"]))
        partial = [pick([size, size, 1]) for size in shape[random.integers(5) :]]
        return pick(
            [
                lambda: (ann.ConvolutionDescriptor(padding="same", data_layout=layout), x, weights),
                lambda: (ann.InstanceNormalizationDescriptor(eps=0.1, beta=0.5, data_layout=layout), x),
                lambda: (ann.ActivationDescriptor(function=pick(["relu", "tanh"])), x),
                lambda: (ann.TransposeDescriptor(permutation=pick([(0, 2, 3, 1), (0, 3, 1, 2), (3, 0, 2, 1)])), x),
                lambda: (
                    ann.PadDescriptor(padding=[(0, 0), (1, 0), (0, 0), (0, 1)], mode=pick(["constant", "edge"])),
                    x,
                ),
                lambda: (ann.ResamplingDescriptor(sizes=(3, 4), data_layout=layout), x),
                lambda: (binary, x, pick([other for other in tensors if other.info.shape == shape])),
                lambda: (binary, sample(*partial), x),
                lambda: (binary, x, new_input(partial)),
                lambda: (binary, network.add_layer(ann.TransposeDescriptor(), new_input(partial[::-1])), x),
            ]
        )()

    tensors = [new_input([pick([1, 2, 3, 3]) for _ in range(4)])]
    for _ in range(10):
        tensors.append(network.add_layer(*random_layer(pick(tensors[-2:]))))
    for name, tensor in {"last": tensors[-1], "any": pick(tensors)}.items():
        network.add_output(name, tensor)
    return network, inputs


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.host_only) for n in range(4, 30))])
def test_random_networks_agree_with_passes_on_and_off_and_on_cpuref(seed, monkeypatch):
    network, inputs = random_network(seed)
    expected = ann.Model(network, backends=["CpuRef"]).run(inputs)
    optimized = run_model(network, inputs, targets=[(None, 2)])
    monkeypatch.setattr(passes, "OPTIMIZATIONS", [])
    for outputs in (optimized, ann.Model(network).run(inputs)):
        for name, want in expected.items():
            assert_close(outputs[name], want, 1e-4)
