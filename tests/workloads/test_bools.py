"""Any byte but 0 is true, as in NumPy. Pillow's black and white pictures hold 255."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.digest import digest
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES
from tests.support.models import onnx_model

LEFT, RIGHT = (np.uint8(x).view(bool) for x in ([0, 255, 2, 1, 128] * 7, [1, 0, 4, 255, 0, 64, 2] * 5))


def plain(x):
    return x.view(np.uint8) != 0


def assert_reads_truth(params, *inputs):
    [got], [want] = check(params, *inputs, tolerance=0), check(params, *map(plain, inputs))
    assert digest(got) == digest(want)


def test_equal_bools_have_one_digest():
    assert digest(LEFT) == digest(plain(LEFT)) != digest(RIGHT)
    assert digest(LEFT[1:2].reshape(())) == digest(np.array(True))


def test_workloads():
    for operation in ("and", "or", "xor"):
        assert_reads_truth(ann.ElementwiseBinaryDescriptor(operation=operation), LEFT, RIGHT)
    for operation in ann.ComparisonOperation:
        assert_reads_truth(ann.ComparisonDescriptor(operation=operation), LEFT, RIGHT)
    assert_reads_truth(ann.WhereDescriptor(), LEFT, RIGHT, LEFT)
    for data_type in ALL_TYPES:
        assert_reads_truth(ann.CastDescriptor(data_type=data_type), LEFT)
        assert_reads_truth(ann.ReorderDescriptor(data_type=data_type), LEFT)
    for name in ("min", "max"):
        for x in (RIGHT.reshape(7, 5), np.uint8([[2, 255, 1]] * 70).view(bool)):
            for axis in (0, 1):
                assert_reads_truth(ann.ReduceDescriptor(operation=name, axes=axis), x)
                assert_reads_truth(ann.ArgMinMaxDescriptor(function=name, axis=axis), x)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize(
    "body",
    [
        "y = Not(x)",
        "y = And(x, c)",
        "n = Not(c) y = Equal(x, n)",
        "a = Cast<to=1>(x) b = Cast<to=1>(c) y = Add(a, b)",
        "y = NonZero(x)",
        "y, first, inverse, counts = Unique(x)",
        "a, b, y, counts = Unique(x)",
        "y = Compress(c, x)",
        'y = ScatterElements<reduction="add">(x, places, c)',
        'y = ScatterElements<reduction="mul">(x, places, c)',
        "t = Gather(x, one) y = If(t) <then_branch = a () => (p) { p = Not(x) },"
        " else_branch = b () => (q) { q = Or(x, c) }>",
    ],
)
def test_inputs_and_constants_of_models(body, backend):
    def load(c):
        text = f"g (bool[35] x) => (y) {{ {body} }}"
        return ann.load(onnx_model(text, c=c, one=1, places=np.arange(35) // 2), backends=[backend])

    model, want = load(RIGHT), load(plain(RIGHT)).run({"x": plain(LEFT)})["y"]
    # Runs after the first skip the reshaping.
    assert {digest(model.run({"x": x})["y"]) for x in (LEFT, plain(LEFT), LEFT)} == {digest(want)}
