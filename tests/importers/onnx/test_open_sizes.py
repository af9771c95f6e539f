"""Each node whose layers depend on sizes: loaded once with those open, and run at several against ONNX Runtime."""

import itertools
import re

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import chooses_layers_late, onnx_model, run_onnxruntime

pytestmark = pytest.mark.host_only

NUMBERS = {
    **{"zero": [0], "one": [1], "two": [2], "three": [3], "minus": [-1], "back": [-2], "far": [2**63 - 1]},
    **{"i0": 0, "i1": 1, "i3": 3, "down": -2, "f0": np.float32(0), "step": np.float32(0.3), "u3": np.uint8(3)},
}
# `$n` in a body is that size, as a vector of one element, and `#n` as a scalar.
SIZE = re.compile(r"[$#]([a-z])")
DECLARATION = re.compile(r"(\w+)\[(.*?)\] (\w+)")
ANY, SOME = (0, 1, 2, 5), (1, 2, 5)
SIGNAL, PICTURE = "float[b, 2, n] x", "float[b, 2, h, w] x"


def case(inputs, body, sizes=ANY, fits=None, opset=19, **constants):
    """Each letter in a shape, or after `$` or `#`, takes all `sizes`. Those that `fits` rejects must be refused."""
    name = re.findall(r"\by[\w, ]* = (\w+)", body)[-1]
    return pytest.param(inputs, body, sizes, fits or (lambda **sizes: True), opset, constants, id=name)


def steps(*shape, dtype="uint8"):
    return (sample(*shape, seed=3) * 20).astype(np.int8).astype(dtype)


CASES = [
    case("float[n, 3] x", "y = Slice(x, $a, $b)"),
    case("float[n, 3] x", "s = Neg($a) e = Sub($b, three) y = Slice(x, s, e, zero, two)"),
    case("float[n, 3] x", "s = Neg($a) e = Sub($b, three) y = Slice(x, s, e, zero, back)"),
    case("float[2, n] x", "y = Slice(x, back, far, one)"),
    case("float[n, 2] x", "y, z = Split <num_outputs = 2> (x)", (2, 3, 6)),
    case("float[n, 2] x", "s = Concat <axis = 0> ($a, two) y, z = Split(x, s)", range(5), lambda n, a: n == a + 2),
    case("float[2, n] x", "y, z = Split <axis = -1> (x)", fits=lambda n: n % 2 == 0, opset=13),
    case("float[n, m] x", "p = Concat <axis = 0> ($a, zero, one, $a) y = Pad(x, p)"),
    case("float[n] x", "c = Neg($a) p = Concat <axis = 0> (c, $b) y = Pad(x, p)", SOME, lambda n, a, b: a <= n + b),
    case("float[n] x", 'p = Concat <axis = 0> ($a, one) y = Pad <mode = "edge"> (x, p)', fits=lambda n, a: n > 0),
    case("", "y = Range(#a, #b, i1)"),
    case("", "y = Range(#a, #b, down)"),
    case("", "s = Sub(#c, i1) y = Range(#a, #b, s)", fits=lambda a, b, c: c != 1),
    case("", "a, e = Split <num_outputs = 2> (ends) n = Cast <to = 6> (#n) y = Range(a, n, e)", ends=np.int32([-1, 2])),
    case("", "n = Cast <to = 1> (#n) y = Range(f0, n, step)"),
    case("", "n = Cast <to = 1> (#n) y = Range(step, f0, n)", fits=lambda n: n > 0),
    case(
        "float[n, 1] x", "s = Concat <axis = 0> ($a, $b) y = Expand(x, s)", fits=lambda n, a, b: n == a or 1 in (n, a)
    ),
    case("float[n, 2] x", "s = Concat <axis = 0> ($a, two) y = Tile(x, s)"),
    case("", "s = Concat <axis = 0> ($a, $b) y = ConstantOfShape <value = int32[1] {7}> (s)"),
    case("float[n, m] x", "y, z = Dropout(x)"),
    case("float[n, 1, m] x", "y = Squeeze(x)"),
    case("float[n, m] x", "y = Squeeze(x, one)", fits=lambda n, m: m == 1),
    case("float[n, m] x", "y = Size(x)"),
    case("float[2, n, m] x", "y = Trilu(x)"),
    case("int64[n, m] x", "k = Sub(#a, i3) y = Trilu <upper = 0> (x, k)"),
    case("float[n, m] x", "y = EyeLike <k = -1, dtype = 7> (x)"),
    case("int64[n] x", "y = OneHot <axis = 0> (x, #a, v)", SOME, v=np.float32([2, 7])),
    case("float[n, m, 2] x", "y = Hardmax <axis = 1> (x)", SOME),
    case("float[n, m, 2] x", "y = Hardmax(x)", SOME, opset=11),
    case("float[2, n] x", "y, z = TopK(x, $k)", fits=lambda n, k: k <= n),
    case("float[n, 2] x", "i = Range(i0, #a, i1) y = Gather(x, i)", fits=lambda n, a: a <= n),
    case(
        "float[n, m] x",
        "s = Concat <axis = 0> (two, $a) i = Expand(i0, s) y = GatherElements(x, i)",
        SOME,
        lambda n, m, a: a <= m,
    ),
    case(
        "float[n, m, 2] x",
        "s = Concat <axis = 0> ($a, one) i = Expand(minus, s) y = GatherND <batch_dims = 1> (x, i)",
        (2, 3),
        lambda n, m, a: a == n,
    ),
    *(
        case(
            "float[n, 2] x, float[m, 2] u",
            f'r = Range(i0, #a, i1) i = Unsqueeze(r, one) y = ScatterND <reduction = "{reduction}"> (x, i, u)',
            SOME,
            lambda n, m, a: m == a <= n,
        )
        for reduction in ("none", "add")
    ),
    case("float[n, m] x", "r = Relu(x) y = NonZero(r)"),
    case("float[n, 2] x, float[n] v", "c = Greater(v, f0) y = Compress <axis = 0> (x, c)", SOME),
    case("int64[n, m] x", "y, first, inverse, counts = Unique <sorted = 0> (x)", SOME),
    case("float[1, n, 4] x, float[1, 2, m] s", "y = NonMaxSuppression(x, s, $k, step)", fits=lambda n, m, k: n == m),
    case(
        "float[a, n, 2] x, float[b, 2, 3] w",
        'y = Einsum <equation = "bij,bjk->bki"> (x, w)',
        SOME,
        lambda a, n, b: a == b or 1 in (a, b),
    ),
    case(
        "float[2, a] x, float[b, n] w",
        'y = Einsum <equation = "ij,jk"> (x, w)',
        SOME,
        lambda a, b, n: a == b or 1 in (a, b),
    ),
    case("float[n, m, n] x", 'y = Einsum <equation = "iji->ji"> (x)', SOME),
    case(PICTURE, 's = Concat <axis = 0> ($b, two, $a, three) y = Resize <mode = "linear"> (x, "", "", s)', SOME),
    case(PICTURE, 'y = Resize(x, "", f)', (2, 3, 10), f=np.float32([1, 1, 0.7, 2])),
    case(PICTURE, "y = Upsample(x, f)", SOME, opset=9, f=np.float32([1, 1, 2, 3])),
    case(
        PICTURE,
        'y = Resize <mode = "linear", axes = [2, 3], keep_aspect_ratio_policy = "not_smaller"> (x, "", "", s)',
        (2, 4),
        s=[8, 4],
    ),
    case(SIGNAL, "y = MaxPool <kernel_shape = [3], strides = [2], ceil_mode = 1> (x)", (3, 4, 7)),
    case(SIGNAL, 'y = AveragePool <kernel_shape = [3], strides = [2], auto_pad = "SAME_LOWER"> (x)', SOME),
    case(SIGNAL, "y = LpPool <kernel_shape = [3], strides = [2], pads = [2, 1], p = 3> (x)", SOME),
    case(PICTURE, "y = GlobalLpPool <p = 3> (x)", SOME),
    case(SIGNAL, "y = ConvTranspose <strides = [2], group = 2> (x, w)", SOME, w=sample(2, 2, 3)),
    case(SIGNAL, 'y = ConvTranspose <strides = [2], auto_pad = "SAME_UPPER"> (x, w)', SOME, w=sample(2, 1, 3)),
    case("float[b, 4, h, w] x", "y = DepthToSpace <blocksize = 2> (x)"),
    case(PICTURE, "y = SpaceToDepth <blocksize = 2> (x)", (2, 3, 4), lambda b, h, w: h % 2 == w % 2 == 0),
    *(
        case(
            "float[a, 2, h, w] x, float[b, 3, 2, 2] g",
            f'y = GridSample <padding_mode = "{padding}", align_corners = {aligned}> (x, g)',
            (1, 3),
            lambda a, h, w, b: a == b,
        )
        for padding, aligned in [("zeros", 0), ("border", 1), ("reflection", 0), ("reflection", 1)]
    ),
    case("float[b, n, 1] x", 'y = STFT(x, i3, w, "")', (3, 4, 11), lambda b, n: n >= 4, w=sample(4)),
    case(
        "float[n, a, 2] x, float[1, b, 3] h",
        'l = Expand(#n, $a) c = Cast <to = 6> (l) y, z = GRU <hidden_size = 3> (x, w, r, "", c, h)',
        SOME,
        lambda n, a, b: a == b,
        w=sample(1, 9, 2),
        r=sample(1, 9, 3),
    ),
    case(
        "float[n, b, 2] x",
        'y, z, c = LSTM <hidden_size = 3, direction = "bidirectional"> (x, w, r)',
        SOME,
        w=sample(2, 12, 2),
        r=sample(2, 12, 3),
    ),
    case("float[b, n] x", "y = LayerNormalization(x, w, w)", (1, 3, 5), lambda b, n: n == 5, w=sample(5)),
    case("float[2, n] x, float[m] w", "y = LayerNormalization(x, w)", (3, 5), lambda n, m: n == m),
    case("float[n, m] x", "y, s, z = DynamicQuantizeLinear(x)", SOME),
    case(
        "float[b, n, m] x",
        "q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, w, z, u3)",
        SOME,
        lambda b, n, m: m == 5,
        w=steps(5, 3),
    ),
    case(
        "float[n, a] x, uint8[b, m] w",
        "q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, w, z, z)",
        (1, 3),
        lambda n, a, b, m: a == b,
    ),
    case(PICTURE, "q, s, z = DynamicQuantizeLinear(x) y = ConvInteger(q, k, z, u3)", (2, 5), k=steps(3, 2, 2, 2)),
    case("uint8[1, 2, n] x, uint8[m, 2, k] w", "y = ConvInteger(x, w, u3)", SOME, lambda n, m, k: k <= n),
    case("uint8[b, n, 5] x", "y = QLinearMatMul(x, step, u3, w, s, u3, step, u3)", w=steps(5, 3), s=np.float32(1e-3)),
    case("float[n, m] x", "y = QuantizeLinear(x, s)", SOME, lambda n, m: m == 2, s=np.float32([0.1, 0.3])),
    case("uint8[2, n] x, float[m] s", "y = DequantizeLinear(x, s)", SOME, lambda n, m: m in (1, n)),
    case("uint8[2, n] x", "y = DequantizeLinear <block_size = 3> (x, s)", (4, 6), opset=21, s=sample(2, 2)),
]


def model_of(inputs, body, opset, constants):
    """Each letter of a `$` or `#` is the size of an input of that name."""
    letters = sorted(set(SIZE.findall(body)))
    inputs = ", ".join(filter(None, [inputs, *(f"float[{n}] like_{n}" for n in letters)]))
    sizes = " ".join(f"vector_{n} = Shape(like_{n}) scalar_{n} = Size(like_{n})" for n in letters)
    body = SIZE.sub(lambda found: ("vector_" if found[0][0] == "$" else "scalar_") + found[1], body)
    outputs = re.findall(r"\b(y[\w, ]*) = ", body)[-1]
    used = {name: value for name, value in NUMBERS.items() if re.search(rf"\b{name}\b", body)}
    return onnx_model(f"g ({inputs}) => ({outputs}) {{ {sizes} {body} }}", opset, **used, **constants), inputs


def runs_of(inputs, sizes):
    """The value of each letter, and arrays of those sizes, in no order."""
    declared = [(name, kind, shape.split(", ")) for kind, shape, name in DECLARATION.findall(inputs)]
    letters = sorted({size for *_, shape in declared for size in shape if size.isalpha()})
    for values in np.random.default_rng(0).permutation(list(itertools.product(sizes, repeat=len(letters)))):
        given, arrays = dict(zip(letters, values.tolist())), {}
        for seed, (name, kind, shape) in enumerate(declared):
            x = sample(*(given[size] if size in given else int(size) for size in shape), seed=seed)
            arrays[name] = x if kind == "float" else (x * 3).astype(np.int8).astype(kind)
        yield given, arrays


def compare(model, source, runs, fits):
    for given, arrays in runs:
        if not fits(**given):
            with pytest.raises(ann.InvalidArgumentError, match=r"'y'"):
                model.run(arrays)
            continue
        for got, want in zip(model.run(arrays).values(), run_onnxruntime(source, arrays).values(), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype), given
            assert_close(got, want)


@pytest.mark.parametrize(("inputs", "body", "sizes", "fits", "opset", "constants"), CASES)
def test_one_model_runs_at_every_size(inputs, body, sizes, fits, opset, constants):
    source, inputs = model_of(inputs, body, opset, constants)
    model = ann.load(source)
    assert not chooses_layers_late(model)
    compare(model, source, runs_of(inputs, sizes), fits)


@pytest.mark.parametrize(
    ("inputs", "body", "sizes", "fits", "opset", "constants"),
    [
        case(
            "float[1, 2, 6] x, float[a, c, k] w",
            "y = ConvTranspose <kernel_shape = [2]> (x, w)",
            (1, 2),
            lambda a, c, k: a == k == 2,
        ),
        case("float[2, n] x", "t = Slice(x, zero, far, one, $a) y = Neg(t)", SOME),
        case("float[n, m] x", "v = Cast <to = 1> (#m) t = Pad(x, p, v, one) y = Neg(t)", SOME, p=[1, 2]),
        case("float[2, n, 3] x", "t = ReduceMax <keepdims = 0> (x, $a) y = Neg(t)", (0, 1, 2)),
        case(
            "float[b, n] x", "s = Concat <axis = 0> (one, $a) f = Cast <to = 1> (s) y = Upsample(x, f)", SOME, opset=9
        ),
        case("float[1, n, p] x", 't = STFT <onesided = 0> (x, i1, "", i1) y = Neg(t)', (1, 2)),
    ],
)
def test_nodes_that_wait_for_a_run_to_choose_their_layers(inputs, body, sizes, fits, opset, constants):
    source, inputs = model_of(inputs, body, opset, constants)
    compare(ann.load(source), source, runs_of(inputs, sizes), fits)


@pytest.mark.parametrize(
    "body",
    [
        "y = Slice(x, a, b)",
        "p = Concat <axis = 0> (a, b) y = Pad(x, p)",
        "s = Concat <axis = 0> (a, b) y = ConstantOfShape(s)",
        "s = Concat <axis = 0> (b, minus) y = Reshape(x, s)",
        "y = Range(a, b, i1)",
        "y, z = TopK(x, b)",
        "m = Unsqueeze(x, zero) y = Trilu(m, a)",
        'y = Resize(x, "", "", b)',
    ],
)
def test_sizes_that_come_from_the_data(body):
    source, _ = model_of("float[n] x, int64[1] a, int64[1] b", body, 19, {})
    model = ann.load(source)
    assert not chooses_layers_late(model)
    for n, a, b in [(6, 1, 3), (6, 0, 2), (4, 2, 1), (6, 1, 3)]:
        inputs = {"x": sample(n), "a": np.int64([a]), "b": np.int64([b])}
        np.testing.assert_equal(model.run(inputs), run_onnxruntime(source, inputs))


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("y = Range(i0, #n, i1)", "(n,)"),
        ("e = Add(#p, #n) y = Range(#p, e, i1)", "(n,)"),
        ("y = Range(#n, i0, minus)", "(n,)"),
        ("s = Concat <axis = 0> ($p, two) y, z = Split(x, s)", "(p, 4)"),
        ("p = Concat <axis = 0> ($p, zero, one, zero) y = Pad(x, p)", "(m+p+1, 4)"),
    ],
)
def test_equal_sizes_are_the_same_expression(body, shape):
    assert str(ann.load(model_of("float[m, 4] x", body, 19, {})[0]).outputs["y"].shape) == shape
