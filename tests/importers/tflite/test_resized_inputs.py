"""Each node whose layers depend on sizes: in a file of fixed sizes, opened by `shapes`, and run against LiteRT."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import chooses_layers_late
from tests.support.tflite_files import SAME, VALID, Builder, LiteRT, window

pytestmark = pytest.mark.host_only

ANY, SOME = (0, 1, 2, 5), (1, 2, 5)


def case(operator, *inputs, sizes=SOME, fits=lambda a, b: True, out=1, **options):
    """The input "x" is a picture of shape (2, a, b, 2). In a list, or alone, "a" and "b" stand for these sizes."""
    return pytest.param(operator, inputs, sizes, fits, out, options, id=operator)


CASES = [
    case("SLICE", "x", [0, 1, 0, 0], [1, -1, "a", 2], fits=lambda a, b: a <= b),
    case("SLICE", "x", [0, "b", 0, 0], [-1, 1, -1, -1], fits=lambda a, b: b < a),
    case("STRIDED_SLICE", "x", [0, "b", 1], [1, -1, "a"], [1, 1, 2], sizes=ANY),
    case("STRIDED_SLICE", "x", [0, "b", -1], [1, 0, 0], [1, -2, 1], shrink_axis_mask=4),
    case("STRIDED_SLICE", "x", [0, "b"], [1, 0], [1, 1], shrink_axis_mask=2, fits=lambda a, b: b < a),
    case("SPLIT", np.int32(1), "x", out=2, num_splits=2, sizes=(2, 3, 4), fits=lambda a, b: a % 2 == 0),
    case("SPLIT_V", "x", [-1, "b"], np.int32(1), out=2, num_splits=2, fits=lambda a, b: b <= a),
    case("UNPACK", "x", out=2, num=2, axis=1, fits=lambda a, b: a == 2),
    case("REVERSE_V2", "x", [1]),
    case("PAD", "x", [[0, 0], ["b", 1], [0, "a"], [0, 0]]),
    case("MIRROR_PAD", "x", [[0, 0], [1, 1], [0, 1], [0, 0]], mode=1),
    case("SPACE_TO_BATCH_ND", "x", [2, 1], [["b", 0], [0, 1]], fits=lambda a, b: (a + b) % 2 == 0),
    case("BATCH_TO_SPACE_ND", "x", [2, 1], [[1, 0], [0, 0]]),
    case("BATCH_TO_SPACE_ND", "x", [1, 2], [[0, 0], [0, 1]]),
    case("SPACE_TO_DEPTH", "x", block_size=2, sizes=(2, 3, 4), fits=lambda a, b: a % 2 == b % 2 == 0),
    case("RESHAPE", "x", ["b", -1, "a"]),
    case("SQUEEZE", "x", sizes=ANY),
    case("TILE", "x", [1, "b", 1, 2]),
    case("BROADCAST_TO", "x", [2, "b", "b", 2], sizes=(2, 5), fits=lambda a, b: a == b),
    case("FILL", ["a", "b"], np.float32(3), sizes=ANY),
    case("ZEROS_LIKE", "x", sizes=ANY),
    case("RANGE", np.int32(-1), "a", "b", out=["int32"], sizes=ANY, fits=lambda a, b: b > 0),
    case("TOPK_V2", "x", "a", out=["float32", "int32"], fits=lambda a, b: a <= 2),
    case("WHERE", "x", out=["int64"]),
    case("RESIZE_BILINEAR", "x", ["b", 3], half_pixel_centers=True),
    case("RESIZE_NEAREST_NEIGHBOR", "x", ["b", "a"]),
    case("AVERAGE_POOL_2D", "x", filter_height=3, filter_width=2, **window(SAME, 2, 1)),
    case("CONV_2D", "x", sample(3, 2, 3, 2), sample(3), **window(SAME, 2, 2)),
    case("DEPTHWISE_CONV_2D", "x", sample(1, 2, 2, 4), sample(4), sizes=(2, 5), **window(VALID, 1, 2)),
    case(
        "TRANSPOSE_CONV",
        [2, "a", 4, 3],
        sample(3, 3, 3, 2),
        "x",
        fits=lambda a, b: b == 2,
        **window(SAME, 1, 2),
    ),
    case("FULLY_CONNECTED", "x", sample(3, 8), None, fits=lambda a, b: a * b % 2 == 0),
    case("MEAN", "x", [1, 2]),
]


def file_of(operator, inputs, out, options):
    file = Builder()
    x = file.input("x", (2, 2, 2, 2))
    shape = file.add("SHAPE", x, out=file.tensor("int32"), out_type=2)
    tensors = {"x": x}
    for axis, name in enumerate("ab", 1):
        tensors[name] = file.add("STRIDED_SLICE", shape, [axis], [axis + 1], [1], shrink_axis_mask=1)

    def tensor(item):
        if isinstance(item, str):
            return tensors[item]
        if isinstance(item, list) and np.array(item).dtype.kind == "U":
            parts = [np.int32(part) if isinstance(part, int) else tensor(part) for part in item]
            return file.add("PACK", *parts, out=file.tensor("int32"), values_count=len(parts))
        return item

    results = [file.tensor(kind, name="y" * n) for n, kind in enumerate(["float32"] * out if out in (1, 2) else out, 1)]
    return file.build(*file.add(operator, *map(tensor, inputs), out=results, **options))


@pytest.mark.parametrize(("operator", "inputs", "sizes", "fits", "out", "options"), CASES)
def test_one_model_runs_at_every_size(operator, inputs, sizes, fits, out, options):
    content = file_of(operator, inputs, out, options)
    model = ann.load(content, shapes={"x": (2, "a", "b", 2)})
    assert not chooses_layers_late(model)
    for a, b in np.random.default_rng(0).permutation(list(itertools.product(sizes, repeat=2))).tolist():
        arrays = {"x": sample(2, a, b, 2).clip(0) if operator == "WHERE" else sample(2, a, b, 2)}
        if not fits(a, b):
            with pytest.raises(ann.InvalidArgumentError, match="'y'"):
                model.run(arrays)
            continue
        for got, want in zip(model.run(arrays).values(), LiteRT(content).run(arrays).values(), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype), (a, b)
            assert_close(got, want)


def test_a_squeeze_of_open_sizes_keeps_the_integers_under_another_scale():
    file = Builder()
    x = file.input("x", (-1, -1), "int8", (0.5, 3))
    content = file.build(file.add("SQUEEZE", x, out=file.tensor("int8", (0.25, -1))))
    model = ann.load(content)
    for shape in [(1, 3), (2, 3), (1, 1)]:
        inputs = {"x": sample(*shape, spread=50).astype(np.int8)}
        np.testing.assert_equal(model.run(inputs), LiteRT(content).run(inputs))
