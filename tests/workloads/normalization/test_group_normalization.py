import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import GroupNormalizationDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, peer, run_model


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(("groups", "spatial"), [(1, (5,)), (2, ()), (3, (7, 9)), (6, (2, 3, 4)), (2, (70, 71))])
def test_groups_ranks_and_layouts(layout, groups, spatial):
    x = sample(*ann.DataLayout[layout].join(2, 6, spatial), mean=1000)
    check(Descriptor(groups=groups, data_layout=layout), x, sample(6), sample(6, seed=1))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_types_with_an_activation(dtype):
    check(Descriptor(groups=2, activation="relu"), sample(2, 4, 33, spread=1000, dtype=dtype))


def test_in_place_with_gamma_or_beta_alone():
    x, values = sample(2, 4, 9), sample(4)
    plain = ann.ops.group_norm(x, 2)
    assert_close(ann.ops.group_norm(x, 2, gamma=values), plain * values[:, None])
    assert_close(ann.ops.group_norm(x, 2, beta=values, out=x), plain + values[:, None])


def test_refusals():
    x = (1, 6, 4)
    for groups in (0, 4):
        assert_refused(Descriptor(groups=groups), [x], [x], f"groups is {groups}; it must divide the 6 channels")
    assert_refused(Descriptor(groups=2), [x, (2,), (2,)], [x], r"gamma has shape \(2,\); expected \(6,\)")


@pytest.mark.host_only
def test_onnx_matches_pytorch():
    torch, x, gamma, beta = peer("torch"), sample(2, 6, 4, 5), sample(6), sample(6, seed=1)
    text = "g (float[N,6,H,W] x) => (y) { y = GroupNormalization<num_groups=3>(x, gamma, beta) }"
    want = torch.nn.functional.group_norm(torch.from_numpy(x), 3, *map(torch.from_numpy, (gamma, beta)))
    assert_close(run_model(onnx_model(text, 21, gamma=gamma, beta=beta), {"x": x})["y"], want.numpy())
