"""`armnn_py.torch` under PyTorch's compiler, exporter and transforms, against PyTorch's own operators."""

import io

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.dimensions import scaled
from armnn_py.testing import sample

pytestmark = pytest.mark.host_only


@pytest.fixture
def tensors(torch):
    def make(*shapes, dtype="float32", grad=False):
        arrays = (sample(*shape, seed=seed) for seed, shape in enumerate(shapes))
        return [torch.from_numpy(x).to(getattr(torch, dtype)).requires_grad_(grad) for x in arrays]

    return make


@pytest.fixture
def blocks(torch, ours):
    """One function of x, a weight and a bias: with our operators, and with PyTorch's elementary ones."""

    def with_ours(x, weight, bias):
        y = ours.layer_norm(x, x.shape[-1:], weight, bias).sin()
        return ours.resample(y, factors=(2, 1.5), method="linear").sin()

    def with_theirs(x, weight, bias):
        centered = x - x.mean(-1, keepdim=True)
        y = (centered * (centered.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * weight + bias).sin()
        size = 2 * x.shape[2], 3 * x.shape[3] // 2
        return torch.nn.functional.interpolate(y, size, mode="bilinear").sin()

    return with_ours, with_theirs


def assert_same(torch, got, want):
    torch.testing.assert_close(got, want, rtol=2e-4, atol=2e-4, check_dtype=False)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_opcheck(torch, ours, tensors, dtype):
    operators = torch.ops.armnn_py
    x, gradient, weight, bias, own = tensors((2, 3, 5), (2, 3, 5), (5,), (5,), (2, 1, 5), dtype=dtype, grad=True)
    _, mean, variance = operators.layer_norm(x, None, None, 1, 1e-5)
    for operator, *arguments in [
        (operators.layer_norm, x, weight, bias, 1, 1e-5),
        (operators.layer_norm, x.detach().transpose(0, 2).requires_grad_(), None, None, 2, 1e-3),
        (operators.layer_norm, x, own, bias, 1, 1e-5),
        (operators.layer_norm_backward, gradient, x, mean, variance, weight, 1, 1e-5),
        (operators.resample, x, [7], None, '{"method": "LINEAR"}'),
        (operators.resample, x, None, None, '{"factors": 0.7, "method": "CUBIC"}'),
        (operators.resample, x, [5], [9], "{}"),
    ]:
        assert set(torch.library.opcheck(operator.default, arguments).values()) == {"SUCCESS"}


def test_one_graph_serves_all_sizes_forward_and_backward(torch, tensors, blocks, graphs):
    compiled = torch.compile(blocks[0], backend=graphs, fullgraph=True, dynamic=True)
    for shape in [(2, 3, 4, 7), (3, 2, 9, 5), (4, 5, 6, 10)]:
        inputs = tensors(shape, shape[-1:], shape[-1:], grad=True)
        results = [(y := f(*inputs), *torch.autograd.grad(y.square().sum(), inputs)) for f in (compiled, *blocks)]
        assert all(map(torch.equal, results[0], results[1]))
        assert_same(torch, results[0], results[2])
    assert len(graphs) == 1


@pytest.mark.parametrize(
    "fields",
    [
        lambda x: {"sizes": (x.shape[3] + 1, 5), "method": ann.ResamplingMethod.LINEAR, "align_corners": True},
        lambda x: {"sizes": x.shape[0], "data_layout": "NHWC"},
        lambda x: {"sizes": (8, 8), "aspect_policy": "not_larger"},
        lambda x: {"factors": 0.7, "axes": [-1], "method": "cubic", "cubic_coefficient": -0.5},
    ],
)
def test_fake_shapes_are_the_real_ones(torch, ours, tensors, graphs, fields):
    def function(x):
        y = ours.resample(x, **fields(x))
        return y, torch.ones(y.shape)

    compiled = torch.compile(function, backend=graphs, fullgraph=True, dynamic=True)
    for x in tensors((2, 3, 4, 10), (3, 2, 12, 9), (4, 5, 7, 90)):
        assert all(map(torch.equal, compiled(x), function(x)))


def test_numbers_that_are_arguments(torch, ours, tensors, graphs):
    def function(x, factor, size, eps):
        return ours.layer_norm(ours.resample(ours.resample(x, factors=factor), sizes=size), size, eps=eps)

    compiled, [x] = torch.compile(function, backend=graphs, fullgraph=True), tensors((2, 3, 8))
    for numbers in [(2.0, 5, 0.1), (0.5, 6, 0.2), (1.5, 7, 0.3), (0.25, 7, 0.4)]:
        assert torch.equal(compiled(x, *numbers), function(x, *numbers))


def test_sizes_are_scaled_as_in_float32(ours):
    from armnn_py.torch.symbols import _scaled

    sizes = [*range(300), *np.random.default_rng(0).integers(2**25, size=300).tolist()]
    for bits in np.array([0.1, 1 / 3, 0.5, 0.7, 0.9, 1.1, 1.5, 2.3, 1e-3, 77.7], np.float32).view(np.int32).tolist():
        assert [_scaled(size, bits) for size in sizes] == [scaled(size, bits) for size in sizes]


@pytest.mark.parametrize("strict", [False, True])
def test_export(torch, tensors, blocks, strict):
    class Block(torch.nn.Module):
        def forward(self, x, weight, bias):
            return blocks[0](x, weight, bias)

    sizes = {0: torch.export.Dim("batch"), 2: torch.export.Dim("height")}, None, None
    program = torch.export.export(Block(), (*tensors((2, 3, 4, 6), (6,), (6,)),), dynamic_shapes=sizes, strict=strict)
    torch.export.save(program.run_decompositions(), file := io.BytesIO())
    loaded = torch.export.load(file)
    assert {"armnn_py.layer_norm.default", "armnn_py.resample.default"} < {str(x.target) for x in loaded.graph.nodes}
    module, inputs = loaded.module(), tensors((5, 3, 7, 6), (6,), (6,))
    assert torch.equal(module(*inputs), blocks[0](*inputs))
    assert_same(torch, *(torch.func.grad(lambda *x, f=f: f(*x).sum())(*inputs) for f in (module, blocks[1])))


ALL = (0, 1, 2)
TRANSFORMS = {
    "grad": lambda func, f, loss: func.grad(loss, ALL),
    "jacrev": lambda func, f, loss: func.jacrev(f, ALL),
    "jacfwd": lambda func, f, loss: func.jacfwd(f, ALL),
    "jvp of x alone": lambda func, f, loss: lambda x, *rest: func.jvp(lambda x: f(x, *rest), (x,), (x.cos(),)),
    "hessian": lambda func, f, loss: func.hessian(loss, ALL),
    "reverse twice": lambda func, f, loss: func.jacrev(func.jacrev(loss, ALL), ALL),
    "forward twice": lambda func, f, loss: func.jacfwd(func.jacfwd(loss, ALL), ALL),
    "reverse of forward": lambda func, f, loss: func.jacrev(func.jacfwd(loss, ALL), ALL),
    "third": lambda func, f, loss: func.jacfwd(func.hessian(loss, 1), 0),
    "functionalize": lambda func, f, loss: func.functionalize(f),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(torch, tensors, blocks, name):
    inputs = tensors((1, 2, 2, 4), (4,), (4,))
    got, want = (TRANSFORMS[name](torch.func, f, lambda *x, f=f: f(*x).square().mean()) for f in blocks)
    assert_same(torch, got(*inputs), want(*(x.double() for x in inputs)))


@pytest.mark.parametrize("axes", [(0, None, None), (2, 0, 1), (None, 0, None), (None, None, 0)])
@pytest.mark.parametrize("batch", [3, 1])
def test_vmap_gives_each_sample_its_own_bits(torch, ours, tensors, axes, batch):
    def loss(x, weight, bias):
        y = ours.resample(ours.layer_norm(x, 4, weight, bias), sizes=(3, 7), method="linear")
        return (y * y).sum(), y

    shapes = [(2, 2, 3, 4), (4,), (4,)]
    inputs = tensors(*(s if axis is None else (*s[:axis], batch, *s[axis:]) for s, axis in zip(shapes, axes)))
    function = torch.func.grad(loss, ALL, has_aux=True)
    gradients, y = torch.vmap(function, axes)(*inputs)
    for n in range(batch):
        own, own_y = function(*(x if axis is None else x.select(axis, n) for x, axis in zip(inputs, axes)))
        assert all(torch.equal(a[n], b) for a, b in zip((*gradients, y), (*own, own_y), strict=True))


def test_gradients_through_nested_vmaps(torch, tensors, blocks):
    inputs = tensors((3, 1, 2, 2, 4), (2, 4), (3, 4), grad=True)
    results = [torch.vmap(torch.vmap(f, (None, 0, None)), (0, None, 0))(*inputs) for f in blocks]
    assert_same(torch, *((y, *torch.autograd.grad(y.square().sum(), inputs)) for y in results))


def test_compiled_gradients_of_each_sample(torch, tensors, blocks, graphs):
    inputs = tensors((3, 1, 2, 2, 4), (4,), (4,))
    got, want = (torch.vmap(torch.func.grad(lambda *x, f=f: f(*x).sum(), ALL), (0, None, None)) for f in blocks)
    assert_same(torch, torch.compile(got, backend=graphs, fullgraph=True)(*inputs), want(*inputs))


def test_what_lies_outside_a_crop_has_no_derivative(torch, ours, tensors):
    fields = {"sizes": 6, "method": "linear", "coordinate_mode": "tf_crop_and_resize", "crop": [(-0.5, 1.5)]}
    [x] = tensors((1, 1, 4))
    want = torch.stack([ours.resample(row.view(1, 1, 4), **fields).flatten() for row in torch.eye(4)], 1)
    for transform in (torch.func.jacrev, torch.func.jacfwd):
        got = transform(lambda x: ours.resample(x, extrapolation_value=9, **fields))(x)
        assert_same(torch, got.view(6, 4), want)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_forward_mode_and_empty_batches(torch, ours, tensors, dtype):
    x, tangent, bias = tensors((3, 8), (3, 8), (8,), dtype=dtype)
    duals = torch.autograd.forward_ad
    with duals.dual_level():
        got = duals.unpack_dual(ours.layer_norm(duals.make_dual(x, tangent), 8, None, bias)).tangent
    _, want = torch.func.jvp(lambda x: torch.nn.functional.layer_norm(x, (8,)), (x.float(),), (tangent.float(),))
    torch.testing.assert_close(got, want.to(x.dtype))
    weight = bias.requires_grad_()
    ours.layer_norm(x[:0], 8, weight).sum().backward()
    assert weight.grad.tolist() == [0] * 8
    assert torch.vmap(lambda w: ours.layer_norm(x, 8, w))(x[:0]).shape == (0, 3, 8)
