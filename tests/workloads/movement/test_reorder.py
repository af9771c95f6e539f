import dataclasses
import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armnn_py as ann
from armnn_py import ReorderDescriptor as Descriptor
from armnn_py import TensorHandle, TensorInfo, WinogradFormat
from armnn_py.lowering.packed_format import PackedFormat
from armnn_py.lowering.strided import transpose
from armnn_py.testing import assert_refused, guarded, poisoned, sample
from tests.support.bits import check, same_bits

TYPES = [t for t in ann.DataType if t is not ann.DataType.FLOAT64 and not t.is_storage]


def counting(shape, dtype=np.float32):
    """No zeros, so that padding stands out."""
    return (np.arange(math.prod(shape)) % 127 + 1).astype(dtype).reshape(shape)


def raw_result(source, info, *scales, mask=0):
    """The whole output buffer, which starts poisoned. Every target and CpuRef must give the same bytes."""

    def reorder(workload, **target):
        inputs = [
            TensorHandle(guarded(source.buffer), source.info.with_format(source.info.blocking)),
            *map(TensorHandle, scales),
        ]
        output = TensorHandle(guarded(poisoned(info.buffer_shape, info.data_type.dtype)), info)
        workload(ann.ReorderQueueDescriptor(Descriptor(mask=mask), inputs, [output]), **target).execute()
        return [output.buffer]

    [result] = same_bits(lambda isa, threads: reorder(ann.NeonReorderWorkload, isa=isa, threads=threads))
    assert result.tobytes() == reorder(ann.RefReorderWorkload)[0].tobytes()
    return result


def laid_out(x, order, blocks):
    """What a tag means, by padding, splitting and transposing alone."""
    splits = [[size for size, blocked in blocks if blocked == axis] for axis in range(x.ndim)]
    x = np.pad(x, [(0, -size % math.prod(split)) for size, split in zip(x.shape, splits)])
    names = [name for axis in range(x.ndim) for name in (axis, *(-1 - k for k, b in enumerate(blocks) if b[1] == axis))]
    x = x.reshape([n for size, split in zip(x.shape, splits) for n in (size // math.prod(split), *split)])
    return x.transpose([names.index(name) for name in (*order, *range(-1, -1 - len(blocks), -1))]).reshape(-1)


@st.composite
def layouts(draw, rank):
    order = draw(st.permutations(range(rank)))
    blocks = draw(st.lists(st.tuples(st.sampled_from([1, 2, 3, 4, 8, 16]), st.integers(0, rank - 1)), max_size=3))
    letters = "".join(chr((65 if any(b[1] == axis for b in blocks) else 97) + axis) for axis in order)
    return letters + "".join(f"{size}{chr(97 + axis)}" for size, axis in blocks), order, blocks


@given(st.data(), st.lists(st.integers(1, 19), min_size=1, max_size=5).filter(lambda s: math.prod(s) < 4000))
def test_random_tags_round_trip(data, shape):
    x = counting(shape, data.draw(st.sampled_from(["float32", "float16", "int8", "int64"])))
    handle = TensorHandle(x)
    for _ in range(2):
        tag, order, blocks = data.draw(layouts(len(shape)))
        info = TensorInfo(shape, x.dtype, format=tag)
        buffer = raw_result(handle, info)
        np.testing.assert_array_equal(buffer, laid_out(x, order, blocks))
        handle = TensorHandle(buffer, info)
        np.testing.assert_array_equal(handle.to_numpy(), x)
        index = tuple(data.draw(st.integers(0, size - 1)) for size in shape)
        assert buffer[info.offset_of(index)] == x[index]
        assert TensorInfo.from_json(info.to_json()) == info
    np.testing.assert_array_equal(ann.ops.reorder(handle).to_numpy(), x)


@pytest.mark.parametrize("dtype", ["float32", "uint16", "uint8", "int64"])
def test_transposes_below_at_and_above_each_vector_width(dtype):
    sizes = [2, 3, 4, 5, 8, 16, 17, 67]
    for shape in [*itertools.product(sizes, sizes), (3, 6000), (6000, 4), (150, 300)]:
        x = counting(shape, dtype)
        [y] = check(ann.TransposeDescriptor(), x)
        np.testing.assert_array_equal(y, x.T)


@pytest.mark.host_only
@pytest.mark.parametrize("channels", [3, 8, 20, 48])
def test_transposes_that_bypass_the_cache(channels):
    x = np.arange(2**21 // channels // 16 * 16 * channels + 32 * channels, dtype=np.int32).reshape(channels, -1)
    for source, isa in itertools.product([x, x.T.copy()], ann.available_isas()):
        assert np.array_equal(ann.ops.transpose(source, isa=isa), source.T)
    np.testing.assert_array_equal(ann.ops.transpose(x, out=np.empty(x.size + 1, np.int32)[1:].reshape(x.T.shape)), x.T)


def test_moving_keeps_every_bit():
    bits = np.random.default_rng(0).integers(0, 2**32, (2, 8, 5, 7), np.uint32)
    bits[0, :4, 0, 0] = 0x7F800001, 0xFFC12345, 1, 0x80000000
    for isa, tag in itertools.product(ann.available_isas(), ["nhwc", "nChw8c", "nChw4c"]):
        assert ann.ops.reorder(bits.view(np.float32), tag, isa=isa).to_numpy().tobytes() == bits.tobytes()


@pytest.mark.parametrize(
    ("source", "target"),
    [("nchw", "nChw8c"), ("nChw16c", "nhwc"), ("nChw8c", "nChw16c"), ("nChw3c", "nChw8c"), ("nhwc", "OIhw4i16o4i")],
)
def test_between_blocked_formats(source, target):
    x = counting((5, 37, 9, 11))
    info = TensorInfo(x.shape, format=target)
    result = raw_result(ann.ops.reorder(x, source), info)
    np.testing.assert_array_equal(TensorHandle(result, info).to_numpy(), x)
    assert np.count_nonzero(result) == x.size


def test_padded_offsets():
    x = counting((3, 13))
    format = ann.BlockedFormat(
        padded_shape=(5, 24), strides=(24, 8), inner_blocks=[(4, 1), (2, 1)], padded_offsets=(1, 3)
    )
    blocked = dataclasses.replace(format, strides=(8, 40))
    handle = TensorHandle(x)
    for info in (TensorInfo(x.shape, format=f) for f in (format, blocked, "Ba4b", blocked, format)):
        handle = TensorHandle(raw_result(handle, info), info)
        np.testing.assert_array_equal(handle.to_numpy(), x)
    np.testing.assert_array_equal(handle.buffer.reshape(5, 24), np.pad(x, ((1, 1), (3, 8))))


@pytest.mark.parametrize(
    ("shape", "offsets"), [((1, 8, 2, 3), (1, 8, 1, 1)), ((2, 3, 4, 2), (0, 16, 0, 3)), ((2, 3, 1, 5), (0, 8, 2, 0))]
)
def test_a_window_is_written_and_nothing_around_it(shape, offsets):
    expected, patch = counting((2, 19, 4, 5)), -counting(shape)
    parent = ann.ops.reorder(expected, "nChw8c")
    window = TensorHandle(parent.buffer, parent.info.submemory(shape, offsets))
    assert ann.ops.reorder(patch, out=window) is window
    expected[tuple(slice(start, start + size) for start, size in zip(offsets, shape))] = patch
    np.testing.assert_array_equal(parent.buffer, ann.ops.reorder(expected, "nChw8c").buffer)
    np.testing.assert_array_equal(ann.ops.reorder(window).to_numpy(), patch)


def test_gaps_between_strides_are_left_alone():
    x = counting((3, 4))
    result = raw_result(TensorHandle(x), TensorInfo(x.shape, format=(2, 7)))
    assert np.isnan(result).sum() == result.size - x.size
    assert np.count_nonzero(ann.ops.reorder(x, (2, 7)).buffer) == x.size


@pytest.mark.parametrize("source", TYPES, ids=str)
def test_every_pair_of_types(source):
    if source.is_float:
        values = [0.5, 1.5, 2.5, -0.5, -2.5, 126.5, 127.5, -128.5, 255.5, 32767.5, 7e4, 2.0**31, -3e9, 5e9, 1e19, 2e19]
        with np.errstate(over="ignore"):
            x = np.array([*values, np.inf, -np.inf, np.nan, 1e-39, 0, 1 + 2**-8, 1 + 3 * 2**-8, 3.4e38], source.dtype)
    else:
        values = [
            0,
            1,
            -1,
            127,
            128,
            255,
            256,
            -129,
            2**15,
            2**24 + 1,
            2**31 - 1,
            2**31,
            2**32 + 5,
            2**63 - 1,
            -(2**63),
        ]
        x = np.array(values).astype(source.dtype)
    for target, scales in itertools.product(TYPES, [[], [np.array([0.5], np.float32)]]):
        check(Descriptor(data_type=target), x, *scales, tolerance=0)


def test_rounding_and_saturation():
    def converted(values, data_type):
        return ann.ops.reorder(np.array(values, np.float32), None, data_type).to_numpy().tolist()

    assert converted([0.5, 1.5, 2.5, -1.5, 200, -np.inf, np.nan], "int8") == [0, 2, 2, -2, 127, -128, 0]
    assert converted([2.0**31, -np.inf], "int32") == [2147483520, -(2**31)]
    assert converted([1 + 2**-8, 1 + 3 * 2**-8, 1e-38, 3.4e38], ml_dtypes.bfloat16) == [1, 1 + 2**-6, 0, np.inf]
    assert ann.ops.reorder([2**24 + 1, 2**40], None, "int32").to_numpy().tolist() == [2**24 + 1, 2**31 - 1]


@pytest.mark.parametrize("mask", range(8))
@pytest.mark.parametrize("shape", [(3, 19, 5), (2, 3, 4100)])
def test_scales_by_mask(shape, mask):
    x = sample(*shape, spread=40)
    scales = sample(*(size if mask >> axis & 1 else 1 for axis, size in enumerate(shape)), seed=1)
    [y] = check(Descriptor(mask=mask), x, scales.reshape(-1), outputs=[TensorInfo(shape, "int8", format="nCw8c")])
    np.testing.assert_array_equal(y, np.rint(x * scales).clip(-128, 127))


@pytest.mark.parametrize(("tag", "mask"), [("hwio", 1), ("OIhw4i16o4i", 1), ("oihw", 0), ("Ohwi8o", 0b1001)])
def test_compensation(tag, mask):
    w, scales = sample(9, 5, 3, 3, spread=90), sample(9, mean=1, spread=0.2)
    info = TensorInfo(w.shape, "int8", format=tag).with_extra(compensation_mask=mask, scale_adjust=0.5)
    result = raw_result(TensorHandle(w), info, scales, mask=1)
    stored = ann.ops.reorder(TensorHandle(result, info)).to_numpy()
    np.testing.assert_array_equal(stored, np.rint(w * (scales / 2)[:, None, None, None]).clip(-128, 127))
    assert result[info.blocking.compensation_offset :].view(np.int32).sum() == -128 * stored.sum(dtype=int)


def winograd(order, data_type="float32", shape=(21, 7, 3, 3), **fields):
    fields = {"oc": 24, "ic": 12, "oc_block": 4, "ic_block": 2, "oc2_block": 3, "ic2_block": 3, **fields}
    return TensorInfo(shape, data_type, format=WinogradFormat(order, **fields))


@pytest.mark.parametrize("order", ["aaOIoi", "aaOio", "aaOBiOo", "OBaaIBOIio"])
def test_winograd_weights(order):
    w, info = sample(21, 7, 3, 3), winograd(order)
    [result] = check(Descriptor(), w, outputs=[info], tolerance=2e-6)
    assert np.count_nonzero(result.view(np.uint32)) == 21 * 7 * info.format.alpha**2
    assert ann.ops.reorder(ann.ops.reorder(w, "hwio"), info).buffer.tobytes() == result.tobytes()
    other = winograd(
        "aaOio" if info.format.alpha == 4 else order, oc=32, ic=7, oc_block=16, ic_block=1, oc2_block=2, ic2_block=7
    )
    [moved] = check(Descriptor(), TensorHandle(result, info), outputs=[other], tolerance=2e-6)
    assert moved.tobytes() == ann.ops.reorder(w, other).buffer.tobytes()


def test_int8_winograd_weights():
    # Whole numbers and scales that are powers of two make every step exact, so the back ends agree to the byte.
    w, scales = np.rint(sample(21, 7, 3, 3, spread=50)), np.resize(np.float32([1, 2, 4]), 21)
    check(Descriptor(mask=1), w, scales, outputs=[winograd("aaOIoi", "int8", adj_scale=0.5)])


@dataclasses.dataclass(frozen=True)
class Flipped(PackedFormat, kind="flipped"):
    def nbytes(self, shape, data_type):
        return math.prod(shape) * data_type.itemsize

    def write(self, buffer, values):
        buffer[...] = values.T.reshape(-1)

    def pack(self, program, source, target):
        flipped = target.viewed_as(source.info.transposed((1, 0)))
        transpose(program, source, (1, 0), flipped)


def test_an_operators_own_format():
    x, info = counting((3, 5)), TensorInfo((3, 5), "int16", format=Flipped())
    [y] = check(Descriptor(), ann.ops.reorder(x, "aB4b"), np.float32([2]), outputs=[info])
    np.testing.assert_array_equal(y, 2 * x.T.reshape(-1))
    assert TensorInfo.from_json(info.to_json()) == info
    assert_refused(Descriptor(), [info], [(3, 5)], "no reorder leads out")


def test_scalars_and_empty_tensors():
    assert check(Descriptor(data_type="int8"), np.array(2.5, np.float32), np.float32([3]))[0] == 8
    assert ann.ops.reorder(np.zeros((0, 3, 2, 2)), "nChw8c", "int8").to_numpy().shape == (0, 3, 2, 2)


def test_rebinding_needs_no_new_configure():
    x, y = TensorHandle(info=TensorInfo((2, 3))), TensorHandle(info=TensorInfo((2, 3), format="aB4b"))
    workload = ann.NeonReorderWorkload(ann.ReorderQueueDescriptor(Descriptor(), [x], [y]))
    for seed in range(2):
        memory = bytearray(b"\xff" * 32)
        x.bind(sample(2, 3, seed=seed))
        y.bind(memory)
        workload.execute()
        assert memory == np.pad(x.to_numpy(), ((0, 0), (0, 1))).tobytes()


def test_in_a_network_with_unknown_sizes():
    network = ann.Network()
    x = network.add_input("x", ["n", 3])
    network.add_output("y", network.add_layer(Descriptor(mask=2, data_type="uint8"), x, [1.0, 2.0, 300.0]))
    assert ann.Model(network).run({"x": np.ones((2, 3))})["y"].tolist() == [[1, 2, 255]] * 2


W = (21, 7, 3, 3)


@pytest.mark.parametrize(
    ("params", "inputs", "output", "match"),
    [
        (Descriptor(mask=2), [(2, 3), (2,)], (2, 3), "number of scales is 2; mask 2 .* takes 3"),
        (Descriptor(), [(2, 3), (3,)], (2, 3), "number of scales is 3"),
        (Descriptor(mask=1), [(2, 3)], (2, 3), "number of scales is 0"),
        (Descriptor(mask=4), [(2, 3), (1,)], (2, 3), "mask is 4; expected 0 to 3"),
        (Descriptor(), [(2, 3), TensorInfo((1,), "int32")], (2, 3), "the scales has data type int32"),
        (Descriptor(), [(2, 3)], (3, 2), r"the output has shape \(3, 2\)"),
        (Descriptor(data_type="int8"), [(2, 3)], (2, 3), "data_type is int8"),
        (Descriptor(), [winograd("aaOio")], W, "only from float32 to float32"),
        (Descriptor(), [winograd("aaOio")], winograd("OBaaIBOIio"), "same alpha"),
        (Descriptor(), [W, (1,)], winograd("aaOio"), "take no scales"),
        (Descriptor(mask=2), [W, (7,)], winograd("aaOIoi", "int8"), "mask is 2"),
    ],
)
def test_refusals(params, inputs, output, match):
    assert_refused(params, inputs, [output], match)
