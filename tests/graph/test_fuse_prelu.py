import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.graph.passes.fuse_prelu import fuse_prelu
from armnn_py.testing import assert_close, sample
from tests.support.models import run_model, workloads_run

FILTERS = 21


@pytest.mark.parametrize(
    ("slopes", "fields", "is_fused"),
    [
        ((FILTERS,), {}, True),
        ((1, 1, FILTERS), {"residual": True, "padding": "same"}, True),
        ((), {}, True),
        ((5, 1), {}, False),
        ((1, 1, 1, 1, FILTERS), {}, False),
        ((FILTERS,), {"strides": 2}, False),
        ((FILTERS,), {"padding": 1}, False),
        ((FILTERS,), {"activation": "tanh"}, False),
    ],
)
@pytest.mark.parametrize("bias", [[], [sample(FILTERS)]], ids=["", "bias"])
def test_fusion_changes_no_bit(monkeypatch, slopes, fields, is_fused, bias):
    network = ann.Network()
    x, z = network.add_input("x", ["batch", 3, 5, 7]), network.add_input("z", ["batch", 3, 5, FILTERS])
    params = ann.ConvolutionDescriptor(data_layout="NHWC", **fields)
    sums = network.add_layer(params, x, sample(FILTERS, 1, 1, 7), *bias, *[z] * params.residual)
    network.add_output("y", network.add_layer(ann.PreluDescriptor(), sums, sample(*slopes)))
    inputs = {"x": sample(2, 3, 5, 7), "z": sample(2, 3, 5, FILTERS)}
    assert (workloads_run(ann.Model(network), inputs) == ["PointwiseWithPrelu"]) is is_fused
    y = run_model(network, inputs)["y"]
    assert_close(y, ann.Model(network, backends=["CpuRef"]).run(inputs)["y"])
    monkeypatch.setattr(
        passes, "OPTIMIZATIONS", [other for other in passes.OPTIMIZATIONS if other.name != fuse_prelu.name]
    )
    assert np.array_equal(y, ann.Model(network).run(inputs)["y"])
