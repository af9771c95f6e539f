import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import InstanceNormalizationDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check, same_bits

both_layouts = pytest.mark.parametrize("layout", ["NCHW", "NHWC"])


def data(layout, batch, channels, *spatial, **options):
    return sample(*ann.DataLayout[layout].join(batch, channels, spatial), **options)


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 2047, 2048, 2049, 32769])
def test_plane_lengths_around_each_block(length):
    check(Descriptor(gamma=1.5, beta=-0.25, eps=1e-5), sample(2, 3, length))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 8, 12, 15, 16, 17, 31, 32, 33, 65])
def test_channel_counts_around_each_vector(channels):
    for pixels in (5, 33, 300):
        x, gamma, beta = sample(2, pixels, channels), sample(channels, seed=1), sample(channels, seed=2)
        check(Descriptor(data_layout="NHWC"), x, gamma, beta)


@both_layouts
@pytest.mark.parametrize("shape", [(2, 5, 11), (1, 300, 4, 5), (3, 4, 2, 3, 5), (1, 3, 170, 200)])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_ranks_and_types(layout, shape, dtype):
    gamma, beta = sample(shape[1], dtype=dtype), sample(shape[1], seed=1)
    check(Descriptor(data_layout=layout), data(layout, *shape, dtype=dtype), gamma, beta)


@both_layouts
@pytest.mark.parametrize("activation", ["relu", "sigmoid", ann.ActivationDescriptor(function="bounded_relu", a=1)])
def test_fused_activation(layout, activation):
    check(Descriptor(data_layout=layout, activation=activation), data(layout, 2, 5, 7, 9))


@both_layouts
@pytest.mark.parametrize("mean", [0, 1_000, 10_000])
def test_large_means(layout, mean):
    check(Descriptor(data_layout=layout), data(layout, 1, 3, 64, 64, mean=mean))


@pytest.mark.host_only
@both_layouts
def test_planes_of_16_million_elements(layout):
    x = data(layout, 1, 2, 4096, 4096, mean=10_000)
    [y] = same_bits(
        lambda isa, threads: [ann.ops.instance_norm(x, data_layout=layout, threads=threads)], [("", 1), ("", 2)]
    )
    for got, plane in zip(*(np.moveaxis(tensor, layout.index("C"), 0) for tensor in (y, x))):
        plane = plane.astype(np.float64)
        assert np.abs(got - (plane - plane.mean()) / plane.std()).max() < 1e-5


@both_layouts
def test_an_outlier_at_any_position(layout):
    # Channel c has its outlier at position c, so some channels sample it for their pivot.
    planes = sample(1, 200, 200) + 3000 * np.eye(200, dtype=np.float32)
    check(Descriptor(data_layout=layout), planes)


@both_layouts
def test_squares_beyond_the_type(layout):
    check(Descriptor(data_layout=layout), data(layout, 1, 3, 9, 11, spread=1e25))
    check(Descriptor(data_layout=layout), data(layout, 1, 3, 9, 11, spread=9000, dtype=np.float16))


@both_layouts
@pytest.mark.parametrize("value", [0, 0.1, -12345.678, 3e38, 1e-42])
@pytest.mark.parametrize(("side", "eps"), [(1, 1e-12), (37, 1e-12), (6, 1e-300), (6, 0)])
def test_a_constant_plane_gives_exactly_beta(layout, value, side, eps):
    x = np.full_like(data(layout, 2, 3, side, side), value)
    [y] = check(Descriptor(gamma=7, beta=0.3, eps=eps, data_layout=layout), x)
    assert (y == np.float32(0.3)).all()


@both_layouts
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_bad_value_spoils_only_its_own_plane(layout, poison):
    x = data(layout, 2, 3, 5, 7)
    x[1, 2, 2, 2] = poison
    [y] = check(Descriptor(data_layout=layout), x)
    assert np.isnan(y).sum() == 35


@both_layouts
def test_in_place_and_alone_or_in_a_batch(layout):
    x = data(layout, 3, 5, 21, 23)
    expected = ann.ops.instance_norm(x, data_layout=layout)
    np.testing.assert_array_equal(ann.ops.instance_norm(x[1:2], data_layout=layout), expected[1:2])
    handle = ann.TensorHandle(x)
    queue = ann.InstanceNormalizationQueueDescriptor(Descriptor(data_layout=layout), [handle], [handle])
    ann.NeonInstanceNormalizationWorkload(queue).execute()
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("shape", [(0, 3, 4, 4), (2, 0, 4), (2, 3, 0)])
def test_empty_tensors(shape):
    assert check(Descriptor(), sample(*shape))[0].shape == shape


def test_known_values():
    assert_close(ann.ops.instance_norm([[[1, 3], [5, 5]]], gamma=[2, 3], beta=10), np.array([[[8, 12], [10, 10]]]))


SHAPE = (1, 3, 4, 4)


@pytest.mark.parametrize(
    ("params", "inputs", "outputs", "reason"),
    [
        *((Descriptor(eps=eps), [SHAPE], [SHAPE], "eps is") for eps in (-1, np.inf, np.nan)),
        (Descriptor(gamma=np.nan), [SHAPE], [SHAPE], "gamma is nan"),
        (Descriptor(), [SHAPE, (3,)], [SHAPE], "number of inputs is 2; expected 1 or 3"),
        (Descriptor(), [SHAPE], [], "number of outputs is 0; expected 1"),
        (Descriptor(), [(3, 4)], [(3, 4)], "rank 2.*expected rank 3 to 5"),
        (Descriptor(), [ann.TensorInfo(SHAPE, "int8")], [SHAPE], "data type int8"),
        (Descriptor(), [SHAPE], [(1, 3, 4, 5)], r"output 0 has shape \(1, 3, 4, 5\)"),
        (Descriptor(), [SHAPE], [ann.TensorInfo(SHAPE, "float16")], "output 0 is float16"),
        (Descriptor(data_layout="NHWC"), [SHAPE, (3,), (3,)], [SHAPE], r"gamma.*NHWC.*expected \(4,\)"),
        (Descriptor(gamma=2), [SHAPE, (3,), (3,)], [SHAPE], "give them once"),
    ],
)
def test_refusals(params, inputs, outputs, reason):
    assert_refused(params, inputs, outputs, reason)
