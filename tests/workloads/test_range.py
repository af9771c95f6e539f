"""Sums, products and norms whose result float32 holds, though what lies on the way there is out of its range."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import run_case, sample
from tests.support.bits import check, same_bits
from tests.support.models import onnx_model, run_model

SIZES = np.array([1, 3e38, 1e-44, 1e20, 0, 1e-25, 1e-40, 1e30, 1e-19, 1e37, 1e-36])


def lines(length, seed=0):
    """A row of each size, with values from half of it up to it."""
    return (np.random.default_rng(seed).uniform(0.5, 1, (len(SIZES), length)) * SIZES[:, None]).astype(np.float32)


def signed(length):
    return lines(length) * np.where(np.arange(length) % 5 == 0, np.float32(-1), np.float32(1))


def assert_accurate(params, *inputs, atol=3e-45, **options):
    """Each element beside its own size, not the tensor's."""
    [got], [want] = check(params, *inputs, **options), run_case("CpuRef", params, *inputs)
    np.testing.assert_allclose(got, want, rtol=2e-6, atol=atol)
    return got


@pytest.mark.parametrize("length", [1, 2, 37, 2100])
@pytest.mark.parametrize("operation", ["sum", "mean", "l1", "l2", "sum_square", "log_sum", "log_sum_exp"])
def test_reductions(operation, length):
    x = lines(length)
    atol = 2e-7 if operation.startswith("log") else 3e-45
    along = assert_accurate(ann.ReduceDescriptor(operation=operation, axes=1), x, atol=atol)
    [across] = check(ann.ReduceDescriptor(operation=operation, axes=0), x.T.copy())
    np.testing.assert_array_equal(along, across)
    np.testing.assert_array_equal(along[:1], ann.ops.reduce(x[:1], operation, axes=1))


def test_partial_sums_may_overflow():
    x = np.float32([3e38, -3e38, 3e38, -2e38])
    assert_accurate(ann.ReduceDescriptor(), x)


def test_partial_products_may_leave_the_range():
    for x in ([1e30, 1e-30] * 3, [1e-22, 1e22] * 2, [3e38] * 20 + [1 / 3e38] * 20, [1e30, 0, -1e30], [1e-40, 1e30]):
        want = np.float32(np.exp(np.log(np.abs(np.float32(x), dtype=float)).sum())) if all(x) else 0
        [along] = same_bits(lambda isa, threads, x=x: [ann.ops.reduce([x, x], "product", axes=1, isa=isa)])
        np.testing.assert_allclose(along, want, rtol=1e-6)
        np.testing.assert_array_equal(ann.ops.reduce(np.float32([x, x]).T, "product", axes=0), along)


@pytest.mark.parametrize("length", [1, 37, 2100])
@pytest.mark.parametrize("eps", [0, 1e-30, 1e25])
@pytest.mark.parametrize("p", [1, 2])
def test_lp_normalization(p, eps, length):
    x = signed(length)
    x[3, 1:2] = 1e-15
    along = assert_accurate(ann.LpNormalizationDescriptor(p=p, eps=eps), x, in_place=True)
    [across] = check(ann.LpNormalizationDescriptor(p=p, eps=eps, axis=0), x.T.copy())
    np.testing.assert_array_equal(along, across.T)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("kernel", [3, None])
@pytest.mark.parametrize("algorithm", ["average", "l2", "l2_norm"])
def test_pooling(algorithm, kernel, layout):
    x = lines(30).reshape(1, -1, 5, 6)
    x = x if layout == "NCHW" else x.transpose(0, 2, 3, 1).copy()
    assert_accurate(ann.PoolingDescriptor(algorithm=algorithm, kernel=kernel, data_layout=layout), x)


@pytest.mark.parametrize("fields", [{}, {"beta": 0.5, "bias": 0, "alpha": 1}, {"beta": 1}, {"beta": 0.375, "bias": 0}])
def test_local_response_normalization(fields):
    x = signed(21)
    along = assert_accurate(ann.LocalResponseNormalizationDescriptor(size=4, **fields), x)
    [across] = check(ann.LocalResponseNormalizationDescriptor(size=4, **fields), x.T[None].copy())
    np.testing.assert_array_equal(along, across[0].T)


@pytest.mark.parametrize("eps", [0, 1e-5])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_norms(eps, dtype):
    x = signed(45).astype(dtype)
    for rms in (False, True):
        check(ann.LayerNormalizationDescriptor(eps=eps, rms=rms), x)
    for gamma in (0, 1e-4):
        check(ann.InstanceNormalizationDescriptor(eps=eps, gamma=gamma), x[None])
    check(ann.InstanceNormalizationDescriptor(eps=eps, data_layout="NHWC"), x.T[None].copy(), in_place=True)
    check(ann.GroupNormalizationDescriptor(eps=eps, groups=len(x)), x.reshape(1, -1, 15))


@pytest.mark.parametrize("size", SIZES[SIZES > 0])
@pytest.mark.parametrize("rms", [False, True])
def test_layer_norms_gradients(size, rms):
    x = (sample(3, 45).clip(-1, 1) * size).astype(np.float32)
    dy = sample(3, 45, seed=1) * np.float32(np.sqrt(size))
    fields = {"eps": 0, "rms": rms, "use_scale": True}
    _, *statistics = check(ann.LayerNormalizationDescriptor(propagation="forward_training", **fields), x, sample(45))
    case = ann.LayerNormalizationDescriptor(propagation="backward", **fields), x, dy, *statistics, sample(45)
    gradients = same_bits(lambda isa, threads: run_case("CpuAcc", *case, isa=isa, threads=threads))
    for got, want in zip(gradients, run_case("CpuRef", *case), strict=True):
        assert np.abs(got - want).max() <= 1e-6 * np.abs(want).max()


def test_onnx_means_and_norms_of_windows():
    body = "mean = Mean(x, x, x) norms = LpPool<kernel_shape=[2]>(x)"
    x = lines(4)[None] / np.float32(2)
    got = run_model(onnx_model(f"g (float[1,C,4] x) => (mean, norms) {{ {body} }}"), {"x": x})
    np.testing.assert_allclose(got["mean"], x, rtol=1e-6)
    np.testing.assert_allclose(got["norms"], np.hypot(x[..., 1:], x[..., :-1], dtype=float), rtol=1e-6, atol=2e-45)


@pytest.mark.parametrize("p", [3, 10])
def test_onnx_norms_of_windows_for_any_power(p):
    body = f"windows = LpPool<kernel_shape=[2,2], pads=[0,1,0,0], p={p}>(x) whole = GlobalLpPool<p={p}>(x)"
    plane, scales = np.array([[1.0, -2, 0], [3, 4, 0]]), np.array([0, 1e-35, 1e-5, 1, 1e4, 1e35])[:, None, None]
    model = onnx_model(f"g (float[1,C,H,W] x) => (windows, whole) {{ {body} }}")
    got = run_model(model, {"x": np.float32([plane * scales])})
    windows = [np.linalg.norm(plane[:, max(end - 2, 0) : end].ravel(), p) for end in (1, 2, 3)]
    np.testing.assert_allclose(got["windows"], [windows * scales], rtol=1e-6)
    np.testing.assert_allclose(got["whole"], [np.linalg.norm(plane.ravel(), p) * scales], rtol=1e-6)


def test_means_and_roots_of_integers():
    x = np.array([[2**62, 2**62 + 2], [-(2**63), -(2**63)]])
    assert check(ann.ReduceDescriptor(operation="mean", axes=1), x)[0].tolist() == [2**62 + 1, -(2**63)]
    assert check(ann.ReduceDescriptor(operation="l2"), np.array([3, -4]) * (2**59 + 1))[0] == 5 * (2**59 + 1)
