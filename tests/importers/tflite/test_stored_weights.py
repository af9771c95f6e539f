"""Weights that are sparse, or quantised in blocks."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.importers.tflite.test_operators import compare
from tests.support.models import run_model, workloads_run
from tests.support.tflite_files import RELU, Builder, InBlocks, LiteRT


def pruned(*shape, dtype="float32", run=4):
    """Half of the runs along the last axis are zeros, and so is all of the second row."""
    is_kept = (sample(*shape[:-1], shape[-1] // run, seed=1) > 0).repeat(run, -1)
    is_kept[1] = False
    return np.where(is_kept, sample(*shape, spread=30), 0).astype(dtype)


def densified(value, **form):
    file = Builder()
    dense = file.add("DENSIFY", file.sparse(value, **form))
    return file, dense


FORMS = [
    {},
    {"compressed": ()},
    {"compressed": (0, 1, 2)},
    {"order": (2, 0, 1), "compressed": (1,)},
    {"blocks": {2: 4}},
    {"blocks": {0: 2, 2: 4}},
    {"blocks": {0: 2, 1: 3}, "order": (1, 0, 2), "compressed": (1, 2)},
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_densify(form, dtype):
    for value in (pruned(4, 6, 8, dtype=dtype), np.zeros((4, 6, 8), dtype)):
        file, dense = densified(value, **form)
        np.testing.assert_array_equal(*ann.load(file.build(dense)).run({}).values(), value, strict=True)


@pytest.mark.host_only
@pytest.mark.parametrize("form", FORMS)
def test_litert_reads_these_files_alike(form):
    file, dense = densified(value := pruned(4, 6, 8), **form)
    np.testing.assert_array_equal(*LiteRT(file.build(dense)).run({}).values(), value)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_narrow_indices(dtype):
    file, dense = densified(value := pruned(4, 8))
    levels = file.tensors[0]["sparsity"]["levels"]
    levels[1] = [numbers.astype(dtype) for numbers in levels[1]]
    np.testing.assert_array_equal(*ann.load(file.build(dense)).run({}).values(), value)


def sparse_layer(data="int8", weights="int8", run=16, scales=(2**-7, 0), rows=3):
    file, in_bytes = Builder(), data == "int8"
    x = file.input("x", (rows, 32), data, (0.125, 5) if in_bytes else None)
    matrix = file.sparse(pruned(40, 32, dtype=weights, run=16), run and {1: run}, quantization=scales)
    bias = sample(40, spread=99).astype(np.int32 if in_bytes else np.float32)
    bias = file.constant(bias, (np.float32(scales[0]) / 8, 0, 0) if in_bytes else None)
    y = file.tensor(data, (0.25, -20) if in_bytes else None)
    content = file.build(file.add("FULLY_CONNECTED", x, matrix, bias, out=y, fused_activation_function=RELU))
    return content, {"x": sample(rows, 32, spread=30).astype(data)}


@pytest.mark.host_only
@pytest.mark.parametrize(
    "form",
    [
        ("float32", "float32", None, None),
        ("float32", "float32", 4, None),
        ("float32", "int8", 16, (0.01, 0)),
        ("int8", "int8", 16, (2**-7, 0)),
        ("int8", "int8", 16, (np.geomspace(2**-9, 2**-6, 40), 0, 0)),
    ],
)
def test_a_dense_layer_reads_sparse_weights_itself(form):
    """There are enough rows for the ties to show in which LiteRT's sparse and dense kernels differ."""
    content, inputs = sparse_layer(*form, rows=300)
    [got], [want] = ann.load(content).run(inputs).values(), LiteRT(content).run(inputs).values()
    assert_close(got, want, 0 if got.dtype == np.int8 else 1e-3)


def test_sparse_float16_weights_need_no_densify():
    """The converter writes them so, and LiteRT then reads them as if they were dense."""
    file, halves = Builder(), pruned(4, 8, dtype="float16")
    content = file.build(file.add("DEQUANTIZE", file.sparse(halves, {1: 4}), out=file.tensor()))
    np.testing.assert_array_equal(*ann.load(content).run({}).values(), halves.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"levels": [2, ([0, 1, 2], [1, 4])]}, "index out of range"),
        ({"levels": [2, ([0, 1, 2], [-1, 2])]}, "index out of range"),
        ({"levels": [2, ([0, 2, 2], [1, 1])]}, "an element twice"),
        ({"levels": [2, ([0, 3, 2], [1, 2])]}, "do not divide 2 indices among 2 rows"),
        ({"levels": [2, ([1, 1, 2], [1, 2])]}, "do not divide"),
        ({"levels": [2, ([0, 2], [1, 2])]}, "do not divide"),
        ({"levels": [2, ([], [])]}, "do not divide"),
        ({"levels": [2, ([0, 1, 3], [1, 2, 3])]}, "8 bytes of data"),
        ({"levels": [3, ([0, 1, 2, 2], [1, 2])]}, "has size 3; expected 2"),
        ({"levels": [2, 4]}, "more elements than it has"),
        ({"levels": [2]}, "1 levels"),
        ({"order": [1, 1]}, "in the order"),
        *(
            ({"order": [0, 1, 2], "blocked": [axis], "levels": [2, 1, size]}, "blocks of")
            for axis, size in [(1, 3), (1, 0), (2, 1), (-1, 4), (1, ([0], [0]))]
        ),
    ],
)
def test_damaged_sparsity(changes, message):
    file, dense = densified(np.float32([[0, 1, 0, 0], [0, 0, 2, 0]]))
    file.tensors[0]["sparsity"].update(changes)
    with pytest.raises(ann.ParseError, match=message):
        ann.load(file.build(dense))


def test_a_small_file_cannot_claim_a_huge_sparse_tensor():
    file, dense = densified(np.float32([[0, 1]]))
    file.tensors[0]["shape"] = (1, 2**31 - 1)
    with pytest.raises(ann.UnsupportedError, match="a sparse constant"):
        ann.load(file.build(dense), max_memory=2**24)


def in_blocks(file, bits=4, size=32, shape=(24, 64), offsets=None, scales=None):
    """The tensor, and the floats that it stands for."""
    codes = np.random.default_rng(0).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)
    data = ((codes % 2**bits).reshape(-1, 8 // bits) << np.arange(0, 8, bits)).sum(1).astype(np.uint8).tobytes()
    factors = sample(shape[0], shape[1] // (size or 1), spread=0.05).astype(np.float16)
    tables = file.constant(factors if scales is None else scales), -1 if offsets is None else file.constant(offsets)
    tensor = file.tensor(f"int{bits}", InBlocks(*tables, size), shape, data=data)
    centred = codes.reshape(*factors.shape, -1) - (0 if offsets is None else offsets[..., None])
    return tensor, (centred * factors[..., None].astype(float)).reshape(shape)


def dense_layer(**form):
    file = Builder()
    tensor, _ = in_blocks(file, **form)
    y = file.add("FULLY_CONNECTED", file.input("x", (2, 3, 64)), tensor, sample(24), keep_num_dims=True)
    return file.build(y), {"x": sample(2, 3, 64, mean=1)}


@pytest.mark.host_only
@pytest.mark.parametrize("size", [32, 64])
def test_a_dense_layer_in_blocks_against_litert(size):
    """It has no reference kernel for this."""
    compare(*dense_layer(size=size), kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


@pytest.mark.host_only
@pytest.mark.parametrize("bits", [2, 4])
def test_a_lookup_in_blocks_against_litert(bits):
    file = Builder()
    y = file.add("EMBEDDING_LOOKUP", file.input("x", (3,), "int32"), in_blocks(file, bits)[0], out=file.tensor())
    compare(file.build(y), {"x": np.int32([23, 0, 7])})


def test_blocks_whose_writer_left_the_zero_points_out():
    file = Builder()
    rows = file.input("x", (1,), "int32")
    tensor, floats = in_blocks(file)
    file.tensors[tensor]["quantization"] = file.tensors[tensor]["quantization"]._replace(zero_points=0)
    content = file.build(file.add("EMBEDDING_LOOKUP", rows, tensor, out=file.tensor()))
    np.testing.assert_array_equal(*ann.load(content).run({"x": np.int32([5])}).values(), floats[5:6])


@pytest.mark.parametrize(("bits", "size"), [(2, 32), (4, 16), (4, 8), (8, 64)])
@pytest.mark.parametrize("has_offsets", [False, True])
def test_blocks_stay_narrow_and_stand_for_their_floats(bits, size, has_offsets):
    file, offsets = Builder(), np.resize(np.int32([-2, 0, 1, 1, -1]), (24, 64 // size)) if has_offsets else None
    tensor, floats = in_blocks(file, bits, size, offsets=offsets)
    content = file.build(file.add("FULLY_CONNECTED", file.input("x", (3, 64)), tensor, None))
    # Each row spans 255 whole numbers, so it lies on its grid.
    x = np.hstack([sample(3, 62, spread=30).round(), np.float32([[-127, 128]] * 3)])
    assert_close(*run_model(content, {"x": x}).values(), (x @ floats.T).astype(np.float32), 1e-4)
    assert ("MatMulNBits" in workloads_run(ann.load(content), {"x": x})) == (size >= 16)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"size": 0}, "blocks have the shape"),
        ({"scales": np.ones((24, 3), np.float16)}, "expected floats for 24 by 2 blocks"),
        ({"scales": np.ones((24, 2), np.int8)}, "expected floats"),
        ({"scales": np.full((24, 2), np.nan, np.float16)}, "not finite"),
        ({"offsets": np.full((24, 2), 8, np.int32)}, "zero point that int4 cannot hold"),
    ],
)
def test_damaged_blocks(form, message):
    with pytest.raises(ann.ParseError, match=message):
        ann.load(dense_layer(**form)[0])
