import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.graph.passes.fuse_slices import crop_convolutions, fuse_slices
from armnn_py.testing import assert_close, sample
from tests.support.models import optimized_layers, run_model, workloads_run

INPUTS = {"x": sample(2, 3, 20)}
S = np.s_


def network_of(chains, whole_too=False, **fields):
    """A convolution with 11 outputs, and for each chain of (axis, slice) an output."""
    network = ann.Network()
    params = ann.ConvolutionDescriptor(strides=2, dilations=2, padding=[(5, 1)], **fields)
    result = network.add_layer(params, network.add_input("x", ["n", 3, 20]), sample(4, 3, 3))
    for number, chain in enumerate([*chains, *[[]] * whole_too]):
        y = result
        for axis, part in chain:
            cut = ann.SliceDescriptor(axes=[axis], begin=[part.start], end=[part.stop], strides=part.step or 1)
            y = network.add_layer(cut, y)
        network.add_output(str(number), y)
    return network


@pytest.mark.parametrize(
    ("chains", "options", "computed"),
    [
        ([[(2, S[1:])]], {}, 10),
        ([[(2, S[4:-3])]], {}, 4),
        ([[(2, S[-1:])]], {}, 1),
        ([[(1, S[:2]), (2, S[:-2])], [(1, S[2:]), (2, S[:9])]], {}, 9),
        ([[(2, S[1:])], [(2, S[2:])]], {}, 11),
        ([[(2, S[1:])]], {"whole_too": True}, 11),
        ([[(2, S[1:])]], {"padding_mode": "reflect"}, 11),
        ([[(2, S[1::2])]], {}, 11),
        ([[(2, S[:1])]], {}, 11),  # all under it is padding
        ([[(2, S[3:3])]], {}, 11),
    ],
)
def test_a_convolution_computes_only_what_slices_keep(chains, options, computed, monkeypatch):
    network = network_of(chains, **options)
    [layer] = (x for x in optimized_layers(ann.Model(network)) if isinstance(x.params, ann.ConvolutionDescriptor))
    assert layer.outputs[0].info.shape[1] == computed
    fused = run_model(network, INPUTS)
    others = [other for other in passes.OPTIMIZATIONS if other.name not in (fuse_slices.name, crop_convolutions.name)]
    monkeypatch.setattr(passes, "OPTIMIZATIONS", others)
    for name, want in ann.Model(network).run(INPUTS).items():
        assert fused[name].tobytes() == want.tobytes()


@pytest.mark.parametrize(("second", "slices"), [((0, S[::-1]), 1), ((1, S[1:]), 2)])
def test_slices_of_different_axes_are_one(second, slices):
    network = network_of([[(1, S[1:]), second]])
    assert workloads_run(ann.Model(network), INPUTS).count("Slice") == slices
    assert_close(run_model(network, INPUTS)["0"], ann.Model(network, backends=["CpuRef"]).run(INPUTS)["0"])
