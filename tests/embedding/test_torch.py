import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample

pytestmark = pytest.mark.host_only


def assert_same_values_and_gradients(torch, function, expected, arrays, dtype, tolerance):
    """PyTorch's side is in float64. The upstream gradient is not contiguous, and the result is changed in place."""
    results = []
    for compute, working in ((function, dtype), (expected, torch.float64)):
        leaves = [None if x is None else torch.from_numpy(x).to(dtype).to(working).requires_grad_() for x in arrays]
        y = compute(*leaves).mul_(2)
        y.backward(torch.from_numpy(sample(*y.shape[::-1], seed=9).T).to(dtype).to(working))
        results.append([y.detach(), *(leaf.grad for leaf in leaves if leaf is not None)])
    for got, want in zip(*results, strict=True):
        assert got.dtype == dtype
        assert_close(got.double().numpy(), want.numpy(), tolerance)


TYPES = pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 2e-3), ("bfloat16", 2e-2)])


@TYPES
@pytest.mark.parametrize("shape", [(19,), (5, 19), (3, 5, 19)])
@pytest.mark.parametrize(("weight", "bias"), [(True, True), (True, False), (False, True), (False, False)])
def test_layer_norm(torch, ours, dtype, tolerance, shape, weight, bias):
    arrays = [sample(3, 5, 19), sample(*shape, seed=1) if weight else None, sample(*shape, seed=2) if bias else None]
    functions = (lambda x, w, b, m=m: m.layer_norm(x, shape, w, b, 1e-3) for m in (ours, torch.nn.functional))
    assert_same_values_and_gradients(torch, *functions, arrays, getattr(torch, dtype), tolerance)


@TYPES
@pytest.mark.parametrize(
    ("shape", "fields", "options"),
    [
        ((2, 3, 5, 7), {"sizes": (9, 4)}, {"size": (9, 4), "mode": "nearest-exact"}),
        ((2, 3, 5, 7), {"factors": 2, "method": "linear"}, {"scale_factor": 2, "mode": "bilinear"}),
        ((2, 3, 9), {"sizes": 5, "method": "linear"}, {"size": 5, "mode": "linear"}),
        (
            (1, 2, 3, 4, 5),
            {"sizes": (5, 3, 8), "method": "linear", "align_corners": True},
            {"size": (5, 3, 8), "mode": "trilinear", "align_corners": True},
        ),
    ],
)
def test_resample(torch, ours, dtype, tolerance, shape, fields, options):
    functions = (lambda x: ours.resample(x, **fields)), (lambda x: torch.nn.functional.interpolate(x, **options))
    assert_same_values_and_gradients(torch, *functions, [sample(*shape)], getattr(torch, dtype), tolerance)


def test_a_small_model_follows_pytorchs_loss_curve(torch, ours):
    functional = torch.nn.functional
    low = torch.from_numpy(sample(8, 1, 6, 6))
    high = functional.interpolate(low, scale_factor=2, mode="bicubic").tanh()

    def losses(layer_norm, enlarge):
        torch.manual_seed(0)
        layers = [torch.nn.Conv2d(1, 8, 3, padding=1), torch.nn.LayerNorm(8), torch.nn.Conv2d(8, 1, 3, padding=1)]
        (first, norm, last), curve = layers, []
        parameters = [parameter for layer in layers for parameter in layer.parameters()]
        for _ in range(60):
            features = layer_norm(first(low).movedim(1, -1), (8,), norm.weight, norm.bias).movedim(-1, 1)
            loss = functional.mse_loss(last(enlarge(features.tanh())), high)
            for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters)):
                parameter.data -= 0.05 * gradient
            curve.append(loss.item())
        return curve

    expected = losses(functional.layer_norm, lambda x: functional.interpolate(x, scale_factor=2, mode="bilinear"))
    with ann.Profiler() as profiler:
        curve = losses(ours.layer_norm, lambda x: ours.resample(x, factors=2, method="linear"))
    assert len(profiler.events) == 4 * len(curve)
    assert curve[-1] < curve[0] / 4
    np.testing.assert_allclose(curve, expected, rtol=1e-5)


def test_refusals(torch, ours):
    with pytest.raises(ann.UnsupportedError, match=r"input is torch\.float64"):
        ours.resample(torch.zeros(1, 1, 2, dtype=torch.float64), factors=2)
    with pytest.raises(ann.UnsupportedError, match=r"weight is .* on meta"):
        ours.layer_norm(torch.zeros(2), 2, torch.zeros(2, device="meta"))
    with pytest.raises(ann.InvalidArgumentError, match=r"normalized_shape is \(3,\)"):
        ours.layer_norm(torch.zeros(3, 2), 3)
    with pytest.raises(ann.InvalidArgumentError, match=r"expected a torch\.Tensor"):
        ours.layer_norm(sample(2), 2)
