"""Small files that ask for too much, and large ones that are fine."""

import sys
import tracemalloc

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.system import limits, target
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only

MEGA = 2**20
X = {"x": np.ones((1, 1, 2), np.float32)}


def model_of(body, **constants):
    return onnx_model(f"g (float[1, 1, N] x) => (float[] y) {{ {body} }}", **constants)


def fan(first, count):
    """`count` different tensors as large as the first, all alive at once."""
    nodes = [f"t0 = {first}", *(f"t{i + 1} = Add(t{i}, t0)" for i in range(count))]
    return f"{' '.join(nodes)} y = Concat<axis = 0>({', '.join(f't{i}' for i in range(count + 1))})"


GREEDY = {
    "constant": model_of("y = ConstantOfShape(s)", s=[MEGA, MEGA]),
    "many constants": model_of(fan("ConstantOfShape(s)", 200), s=[2**30]),
    "many small constants": model_of(fan("ConstantOfShape(s)", 400), s=[2**24]),
    "many ranges": model_of(fan("Range(a, b, c)", 300), a=0, b=2**29, c=1),
    "identity": model_of("c = ConstantOfShape(s) y = EyeLike(c)", s=[MEGA, MEGA]),
    "expand": model_of("y = Expand(x, s)", s=[MEGA, MEGA, 1]),
    "temporary": model_of("t = Tile(x, s) y = ReduceMax(t)", s=[MEGA, MEGA, 1]),
    "pad": model_of("y = Pad(x, p)", p=[0, 0, 0, 0, 0, 2**38]),
    "resize": model_of('y = Resize<mode = "linear">(x, , , s)', s=[1, 1, 2**38]),
    "filter": model_of('y = Resize<mode = "cubic", antialias = 1>(x, , s)', s=np.float32([1, 1, 2**37])),
    "pooling": model_of(f"y = MaxPool<kernel_shape = [{2**38}], pads = [{2**38 - 1}, {2**38 - 1}]>(x)"),
    "one hot": model_of("y = OneHot(x, d, v)", d=2**38, v=np.float32([0, 1])),
}


@pytest.mark.parametrize("name", GREEDY)
def test_too_much_memory_is_refused_before_it_is_allocated(name):
    tracemalloc.start()
    try:
        with pytest.raises(ann.UnsupportedError, match="max_memory is"):
            ann.load(GREEDY[name], max_memory=2**34).run(X)
        assert tracemalloc.get_traced_memory()[1] < 300 * MEGA
    finally:
        tracemalloc.stop()


def test_the_default_is_the_machines_memory():
    with pytest.raises(ann.UnsupportedError, match=f"max_memory is {target.usable_memory():,}"):
        ann.load(model_of("y = ConstantOfShape(s)", s=[2**25, 2**25]))


@pytest.mark.parametrize(
    ("body", "constants", "needed"),
    [
        ("y = Mul(x, w)", {"w": np.ones((MEGA // 4, 1), np.float32)}, 3),  # weights and output
        ("c = ConstantOfShape(s) d = Relu(c) y = ReduceMax(d)", {"s": [MEGA // 4]}, 2),  # folded
        ("t = Tile(x, s) y = ReduceMax(t)", {"s": [MEGA // 8, 1, 1]}, 1),  # a temporary
        ("y = MatMul(x, w)", {"w": np.ones((2, MEGA // 8), np.float32)}, 2),  # while it is packed
    ],
)
def test_what_max_memory_counts(body, constants, needed):
    content = model_of(body, **constants)
    assert ann.load(content, threads=1, max_memory=int((needed + 0.25) * MEGA)).run(X)["y"].size
    with pytest.raises(ann.UnsupportedError, match="max_memory is"):
        ann.load(content, max_memory=int((needed - 0.25) * MEGA)).run(X)


def test_a_model_survives_a_run_that_is_too_large():
    model = ann.load(onnx_model("g (int64[1] s) => (float[N] y) { y = ConstantOfShape(s) }"), max_memory=MEGA)
    with pytest.raises(ann.UnsupportedError, match=r"'y'.*4,194,304 bytes"):
        model.run({"s": [MEGA]})
    assert model.run({"s": [3]})["y"].tolist() == [0, 0, 0]


def test_memory_that_the_system_lacks_is_an_error_of_ours():
    with pytest.raises(ann.UnsupportedError, match="too little memory"):
        ann.load(model_of("y = Expand(x, s)", s=[2**25, 2**25, 1]), max_memory=2**62).run(X)


@pytest.mark.parametrize("given", [0, -1, 1e9, "1G"])
def test_bad_max_memory(given):
    with pytest.raises(ann.InvalidArgumentError, match="max_memory"):
        ann.load(model_of("y = Relu(x)"), max_memory=given)


def test_rank():
    def with_rank(rank):
        return ann.load(model_of("y = Unsqueeze(x, a)", a=np.arange(rank - 3)))

    assert with_rank(12).run(X)["y"].ndim == 12
    with pytest.raises(ann.ArmnnError, match="at most 12"):
        with_rank(13)


def nested_functions(depth, body):
    """Each function's body calls the next one, as NEXT."""
    header = '<ir_version: 9, opset_import: ["": 19, "own": 1]> g (float[1] x, bool c) => (float[1] y)'
    bodies = [body.replace("NEXT", f"own.f{level + 1}") for level in range(depth - 1)] + ["y = Relu(x)"]
    functions = (f'<domain: "own", opset_import: ["": 19]> f{i} (x, c) => (y) {{ {b} }}' for i, b in enumerate(bodies))
    return onnx.parser.parse_model(f"{header} {{ y = own.f0(x, c) }} {' '.join(functions)}").SerializeToString()


BRANCH = "y = If<then_branch = a () => (u) { u = NEXT(x, c) }, else_branch = b () => (v) { v = Tanh(x) }>(c)"


@pytest.mark.parametrize(("body", "deepest"), [("y = NEXT(x, c)", limits.MAX_NESTING), (BRANCH, 16)])
def test_nesting(body, deepest):
    assert ann.load(nested_functions(deepest, body)).run({"x": [2], "c": True})["y"].tolist() == [2]
    with pytest.raises(ann.ParseError, match="more than 32 deep"):
        ann.load(nested_functions(deepest + 1, body))


def test_functions_that_double_at_each_level():
    with pytest.raises(ann.UnsupportedError, match="nodes with its functions inlined; at most 1,000,000"):
        ann.load(nested_functions(31, "t = NEXT(x, c) y = NEXT(t, c)"))


def test_sizes_that_are_squared_again_and_again():
    squares = " ".join(f"s{i + 1} = Mul(s{i}, s{i})" for i in range(64))
    content = model_of(f"s = Shape(x) s0 = Add(s, k) {squares} y = Add(s64, k)", k=[1, 2, 3])
    expected = [(pow(base, 2**64, 2**64) + k) for base, k in ((2, 1), (3, 2), (5, 3))]
    assert ann.load(content).run(X)["y"].tolist() == expected


def chain(length):
    steps = ["Add({}, one)", "Transpose<perm = [0, 2, 1]>({})", "Relu({})", "Reshape({}, s)", "Concat<axis = 0>({})"]
    nodes = (f"t{i + 1} = {steps[i % len(steps)].format(f't{i}')}" for i in range(length))
    return model_of(f"t0 = Identity(x) {' '.join(nodes)} y = Identity(t{length})", one=np.float32(1), s=[1, 1, -1])


def test_a_long_chain_takes_linear_work_and_no_recursion():
    def calls_for(length):
        content, calls = chain(length), iter(range(2**62))
        sys.setprofile(lambda *event: next(calls))
        try:
            ann.load(content).run(X)
        finally:
            sys.setprofile(None)
        return next(calls)

    assert calls_for(800) < 4.1 * calls_for(200)
    assert ann.load(chain(20_000)).run(X)["y"].tolist() == [[[4001, 4001]]]
