import numpy as np
import pytest

import armnn_py as ann
from armnn_py import BatchNormalizationDescriptor as Descriptor
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check


def statistics(channels, mean=0, dtype=np.float32):
    return [sample(channels, seed=seed, mean=centre, dtype=dtype) for seed, centre in enumerate((0, 0, mean, 2))]


@pytest.mark.parametrize("layout", list(ann.DataLayout))
@pytest.mark.parametrize("shape", [(4, 5), (0, 3, 2), (2, 1, 40), (2, 3, 30, 41), (1, 70, 2, 3, 5)])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_shapes_and_types(layout, shape, dtype):
    x = sample(*layout.join(shape[0], shape[1], shape[2:]), dtype=dtype)
    check(Descriptor(data_layout=layout, eps=0.01), x, *statistics(shape[1], dtype=dtype))


def test_a_large_mean_does_not_cancel():
    check(Descriptor(), sample(2, 3, 50, mean=10_000), *statistics(3, mean=10_000))


def test_constant_statistics_and_a_fused_activation():
    x, values = sample(2, 6, 11), statistics(6)
    constants = [ann.TensorHandle(value, ann.TensorInfo((6,), constant=True)) for value in values]
    [y] = check(Descriptor(eps=1e-3, activation="hard_swish"), x, *constants)
    assert (ann.ops.batch_norm(x, *values, eps=1e-3, activation="hard_swish", out=x) == y).all()


@pytest.mark.parametrize(
    ("eps", "data", "mean", "match"),
    [
        (-1, (2, 3), (3,), "eps is -1"),
        (np.nan, (2, 3), (3,), "eps is nan"),
        (0, (3,), (3,), "the input has rank 1"),
        (0, (2, 3), (2,), r"mean, for the NCHW input \(2, 3\), has shape \(2,\)"),
    ],
)
def test_refusals(eps, data, mean, match):
    assert_refused(Descriptor(eps=eps), [data, (3,), (3,), mean, (3,)], [data], match)
