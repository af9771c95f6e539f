"""Shapes and movement in models: with sizes that are not known at load, and between convolutions."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_onnxruntime, workloads_run

pytestmark = pytest.mark.host_only

NUMBERS = {"zero": [0], "one": [1], "two": [2], "three": [3], "minus": [-1], "far": [2**63 - 1], "i0": 0, "i1": 1}
SIZES = "s = Shape(x) n = Slice(s, zero, one) m = Slice(s, one, two)"


def compare(source, inputs, tolerance=1e-5):
    model = ann.load(source)
    for given in inputs:
        for got, want in zip(model.run(given).values(), run_onnxruntime(source, given).values(), strict=True):
            assert got.dtype == want.dtype
            assert_close(got, want, tolerance)
    return model


@pytest.mark.parametrize(
    ("body", "at_load"),
    [
        ("t = Concat <axis = 0> (n, m, two, three) y = Reshape(x, t)", "(n, m, 2, 3)"),
        ("t = Concat <axis = 0> (m, minus, n) y = Reshape(x, t)", None),
        ("y = Flatten <axis = 2> (x)", "(n*m, 6)"),
        ("c = Size(x) y = Range(i0, c, i1)", "(6*n*m,)"),
        ("y = ConstantOfShape(s)", "(n, m, 6)"),
        ("c = Slice(x, zero, one, two) y = Expand(c, s)", "(n, m, 6)"),
        ("t = Concat <axis = 0> (n, one, one, one) y = Expand(x, t)", "(n, n, m, 6)"),
        ("t = Concat <axis = 0> (one, n, two) y = Tile(x, t)", "(n, n*m, 12)"),
        ("y = Trilu <upper = 0> (x, i1)", "(n, m, 6)"),
        ("y = Slice(x, zero, n, two)", None),
        ("y = Slice(x, far, zero, one, minus)", None),
        ("t = Concat <axis = 1> (x, x) y, r = Split <axis = 1, num_outputs = 2> (t)", None),
        ("r = Relu(x) y = NonZero(r)", None),
    ],
)
def test_sizes_that_are_not_known_at_load(body, at_load):
    source = onnx_model(f"g (float[n, m, 6] x) => (y) {{ {SIZES} {body} }}", **NUMBERS)
    model = compare(source, [{"x": sample(n, m, 6)} for n, m in [(2, 5), (1, 1), (3, 2)]])
    assert at_load in (None, str(model.outputs["y"].shape))


def test_an_empty_batch_keeps_its_other_sizes():
    model = ann.load(onnx_model("g (float[n, 2, 3] x) => (y) { y = Reshape(x, t) }", t=[0, -1]))
    assert model.run({"x": sample(0, 2, 3)})["y"].shape == (0, 6)


@pytest.mark.parametrize(
    "body",
    [
        "p, q = Split <axis = 1, num_outputs = 2> (a) b = Concat <axis = 1> (q, p)",
        "b = Slice(a, one, far, three, two)",
        'p = SpaceToDepth <blocksize = 2> (a) b = DepthToSpace <blocksize = 2, mode = "CRD"> (p)',
        "p = Reshape(a, flat) q = Abs(p) s = Shape(a) b = Reshape(q, s)",
        "b = Gather <axis = 1> (a, shuffle)",
        "b = Tile(a, repeats)",
    ],
)
def test_no_layout_change_between_convolutions(body):
    text = f"g (float[n, 4, 6, 8] x) => (y) {{ a = Conv(x, k) {body} y = Conv(b, k) }}"
    constants = {"flat": [0, 4, -1], "shuffle": [2, 0, 3, 1], "repeats": [1, 1, 2, 1]}
    inputs = {"x": sample(2, 4, 6, 8)}
    model = compare(onnx_model(text, k=sample(4, 4, 3, 3), **constants, **NUMBERS), [inputs], 1e-3)
    assert workloads_run(model, inputs).count("Transpose") == 2


@pytest.mark.parametrize("shape", [(2, 3, 1, 4), (6, 4), (2, 12), (2, 3, 2, 2), (1, 24, 1), (4, 6), (1, 2, 3, 4, 1)])
def test_reshape_of_data_in_every_order(shape):
    for order in itertools.permutations(range(4)):
        x = sample(*np.take((2, 1, 3, 4), np.argsort(order)))
        network = ann.Network()
        moved = network.add_layer(ann.TransposeDescriptor(permutation=order), network.add_input("x", x.shape))
        network.add_output("y", network.add_layer(ann.ReshapeDescriptor(shape=shape), moved))
        np.testing.assert_array_equal(ann.Model(network).run({"x": x})["y"], x.transpose(order).reshape(shape))


def test_an_index_out_of_range_names_the_node():
    model = ann.load(onnx_model("g (int64[n] ids) => (y) { rows = Gather(w, ids) y = Abs(rows) }", w=sample(5, 2)))
    with pytest.raises(ann.InvalidArgumentError, match=r"'rows'.*out of range"):
        model.run({"ids": [1, 5]})
    assert model.run({"ids": [1, -5]})["y"].shape == (2, 2)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij->ji", [(2, 3)]),
        ("ij->", [(2, 3)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("iji", [(3, 2, 3)]),
        ("i,i", [(5,), (5,)]),
        ("j,i", [(2,), (3,)]),
        ("bhqd, bkhd -> bhqk", [(2, 3, 4, 5), (2, 6, 3, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 1)]),
        ("abc,cd,bde->ea", [(2, 3, 4), (4, 5), (3, 5, 2)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_einsum(equation, shapes):
    inputs = {f"x{index}": sample(*shape, seed=index) for index, shape in enumerate(shapes)}
    for size in (str, lambda _: "?"):
        declared = ", ".join(f"float[{','.join(map(size, x.shape))}] {name}" for name, x in inputs.items())
        source = onnx_model(f'g ({declared}) => (y) {{ y = Einsum <equation = "{equation}"> ({", ".join(inputs)}) }}')
        assert_close(ann.load(source).run(inputs)["y"], np.einsum(equation, *inputs.values()))


def test_scatter_takes_negative_zero_as_the_smaller():
    inputs = {"x": np.float32([0.0, -0.0]), "u": np.float32([-0.0, 0.0])}
    for reduction, negative in [("max", False), ("min", True)]:
        text = f'g (float[2] x, float[2] u) => (y) {{ y = ScatterElements <reduction = "{reduction}"> (x, i, u) }}'
        assert np.signbit(ann.load(onnx_model(text, i=[0, 1])).run(inputs)["y"]).tolist() == [negative] * 2
