"""Sizes that a model computes, where they come to 0, are negative or do not fit."""

import contextlib
import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only


def reshaped_as_onnx_says(x, sizes, allowzero):
    """None if the sizes do not fit."""
    try:
        return x.reshape([x.shape[axis] if size == 0 and not allowzero else size for axis, size in enumerate(sizes)])
    except (IndexError, ValueError):
        return None


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("sizes", ["b a c", "a*b c", "c a*b", "rest c", "m c", "a m", "m rest", "one a b c", "a*b*c"])
def test_a_reshape_to_computed_sizes(sizes, transposed, allowzero):
    parts = [part.replace("*", "") for part in sizes.split()]
    text = f"""g (float[{"B, A" if transposed else "A, B"}, C] given, float[M] like) => (y) {{
        x = Transpose <perm = [{"1, 0" if transposed else "0, 1"}, 2]> (given) m = Shape(like)
        a = Shape <end = 1> (x) b = Shape <start = 1, end = 2> (x) c = Shape <start = 2> (x)
        ab = Mul(a, b) abc = Mul(ab, c)
        s = Concat <axis = 0> ({", ".join(parts)}) y = Reshape <allowzero = {allowzero}> (x, s) }}"""
    model = ann.load(onnx_model(text, rest=[-1], one=[1]))
    for a, b, c, m in itertools.product((0, 2), (0, 3), (0, 2), (0, 4, 6)):
        values = {"a": a, "b": b, "c": c, "m": m, "ab": a * b, "abc": a * b * c, "rest": -1, "one": 1}
        x = sample(a, b, c)
        inputs = {"given": x.swapaxes(0, 1) if transposed else x, "like": sample(m)}
        wanted = [values[part] for part in parts]
        want = reshaped_as_onnx_says(x, wanted, allowzero)
        # Where several sizes are computed as 0, and one stands for another size, the shape may be refused.
        if want is not None and wanted.count(0) > 1 and "rest" not in parts and list(want.shape) != wanted:
            with contextlib.suppress(ann.InvalidArgumentError):
                assert model.run(inputs)["y"].shape == want.shape
        elif want is not None:
            np.testing.assert_array_equal(model.run(inputs)["y"], want, strict=True)
        # Beside an empty axis, -1 could be any size. We take the one that the other axes give.
        elif x.size or "rest" not in parts:
            with pytest.raises(ann.InvalidArgumentError, match="shape"):
                model.run(inputs)


@pytest.mark.parametrize("length", [2, 5, 8])
def test_a_range_that_ends_before_it_starts_is_empty(length):
    text = """g (float[n] x) => (r, y) {
        s = Shape(x) d = Sub(s, five) end = Squeeze(d) r = Range(zero, end, one) l = Shape(r) y = Sub(s, l) }"""
    r, y = ann.load(onnx_model(text, five=[5], zero=0, one=1)).run({"x": sample(length)}).values()
    assert r.tolist() == list(range(length - 5))
    assert y.tolist() == [min(length, 5)]


@pytest.mark.parametrize("end", [np.int64(-(2**40)), np.float32(-1e30)])
def test_a_range_may_end_far_before_it_starts(end):
    source = onnx_model("g () => (y) { y = Range(one, end, one) }", one=np.ones((), end.dtype), end=end)
    assert ann.load(source).run({})["y"].shape == (0,)
