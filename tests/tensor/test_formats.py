import numpy as np
import pytest

import armnn_py as ann
from armnn_py import BlockedFormat, Quantization, TensorHandle, TensorInfo, WinogradFormat
from armnn_py.tensor.dimensions import unknown
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check

pytestmark = pytest.mark.host_only

SHAPE = (2, 11, 4, 5)
BLOCKED = TensorInfo(SHAPE, format="nChw8c")
WEIGHTS = TensorInfo((18, 21, 1, 2), "int8", format="OIhw4i16o4i")
PER_CHANNEL = TensorInfo((2, 2), "int8", quantization=Quantization([0.5, 2], axis=0))


def test_a_tag_gives_blocks_padding_and_strides():
    blocking = WEIGHTS.blocking
    assert blocking.inner_blocks == ((4, 1), (16, 0), (4, 1))
    assert (blocking.padded_shape, blocking.strides) == ((32, 32, 1, 2), (1024, 512, 512, 256))
    assert WEIGHTS.offset_of((17, 6, 0, 1)) == 1024 + 256 + 64 + 4 + 2
    assert WEIGHTS.nbytes == WEIGHTS.size_in_bytes == 2048


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [
        (SHAPE, None, "nchw"),
        (SHAPE, None, (220, 20, 5, 1)),
        ((2, 1, 4, 5), None, "nhwc"),
        ((2, 16, 1, 1), None, "nChw8c"),
        ((0, 3), None, "ba"),
        (SHAPE, "nChw8c", "aBcd8b"),
        (SHAPE, "nChw8c", "aBcd2b4b"),
        (SHAPE, "nhwc", (220, 1, 55, 11)),
        ((2, 3, 4), "ntc", "bac"),
    ],
)
def test_formats_are_equal_however_they_are_spelled(shape, first, second):
    assert len({TensorInfo(shape, format=first), TensorInfo(shape, format=second)}) == 1


def test_other_formats_differ():
    formats = [None, "nhwc", "nChw8c", "nChw16c", "any", (440, 20, 5, 1)]
    assert len({TensorInfo(SHAPE, format=format) for format in formats}) == len(formats)
    assert TensorInfo((1, 5), format="aB8b") != TensorInfo((1, 5))
    assert len({WEIGHTS, WEIGHTS.with_extra(scale_adjust=0.5), WEIGHTS.with_extra(compensation_mask=1)}) == 3


def test_axis_order():
    orders = [
        TensorInfo(SHAPE, format=format).axis_order for format in (None, "nhwc", "nChw8c", (440, 20, 5, 1), "any")
    ]
    assert orders == [(0, 1, 2, 3), (0, 2, 3, 1), None, None, None]


def test_repr_shows_the_tag():
    assert repr(BLOCKED) == "TensorInfo((2, 11, 4, 5), float32, format='nChw8c')"
    assert repr(BLOCKED.reshape((2, 11, 20))).endswith("format='aBc8b')")
    assert repr(TensorInfo((2, 3), format=(1, 2))).endswith("format='ba')")
    assert repr(TensorInfo((2, 3), format=(4, 1))).endswith("format=(4, 1))")
    assert repr(WEIGHTS.with_extra(compensation_mask=1)).endswith("format='OIhw4i16o4i' with compensation_mask=1)")
    assert "offset=40" in repr(BLOCKED.submemory((2, 11, 1, 5), (0, 0, 1, 0)))


@pytest.mark.parametrize(
    "info",
    [
        TensorInfo(()),
        TensorInfo((), format="undef"),
        TensorInfo(SHAPE, "bfloat16", format="any", constant=True),
        BLOCKED.submemory((1, 3, 2, 2), (1, 8, 1, 1)),
        WEIGHTS.with_extra(compensation_mask=1, scale_adjust=0.5),
        TensorInfo((8, 7, 3, 3), "int8", format=WinogradFormat("aaOIoi", oc=8, ic=8, oc_block=4, adj_scale=4 / 9)),
        TensorInfo((3,), "uint8", quantization=Quantization(0.1, 7)),
        PER_CHANNEL,
    ],
    ids=repr,
)
def test_json_round_trip(info):
    copy = TensorInfo.from_json(info.to_json())
    assert (copy, copy.format, repr(copy)) == (info, info.format, repr(info))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[1]",
        "{}",
        '{"shape": [2], "colour": 1}',
        '{"shape": [2], "format": {"kind": "x"}}',
        '{"shape": [2], "format": {"kind": "blocked", "padded_shape": [2], "strides": [1], "tag": 3}}',
    ],
)
def test_bad_json(text):
    with pytest.raises(ann.ParseError, match="not a TensorInfo"):
        TensorInfo.from_json(text)


def test_views_read_the_same_buffer():
    x = sample(*SHAPE)
    buffer = ann.ops.reorder(x, BLOCKED).buffer
    for info, expected in [
        (BLOCKED.submemory((1, 3, 2, 5), (1, 8, 2, 0)), x[1:, 8:, 2:]),
        (BLOCKED.reshape((2, 1, 11, 10, 2)), x.reshape(2, 1, 11, 10, 2)),
        (BLOCKED.permute_axes((0, 3, 1, 2)), x.transpose(0, 2, 3, 1)),
    ]:
        np.testing.assert_array_equal(TensorHandle(buffer, info).to_numpy(), expected)
    first = TensorHandle(x, TensorInfo(SHAPE).submemory((1, 11, 4, 5), (0, 0, 0, 0)))
    np.testing.assert_array_equal(first.to_numpy(), x[:1])


def test_an_allocated_handle_is_aligned_and_zero():
    handle = TensorHandle.allocate(BLOCKED)
    assert handle.buffer.ctypes.data % 64 == 0
    assert handle.buffer.tobytes() == bytes(2 * 16 * 4 * 5 * 4)
    assert not handle.to_numpy().flags.writeable
    assert TensorHandle.allocate(TensorInfo((), format="undef")).buffer.size == 0


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_strided_handle_shares_memory(dtype):
    whole = sample(4, 5, dtype=ann.DataType.of(dtype).dtype)
    handle = TensorHandle(whole[1:, ::2], TensorInfo((3, 3), dtype, format=(5, 2)))
    handle.to_numpy()[2, 1] = 7
    assert whole[3, 2] == 7
    np.testing.assert_array_equal(TensorHandle(whole, TensorInfo((5, 4), dtype, format="ba")).to_numpy(), whole.T)
    np.testing.assert_array_equal(
        TensorHandle(whole[0, ::2], TensorInfo((3,), dtype, format=(2,))).to_numpy(), whole[0, ::2]
    )


@pytest.mark.parametrize(
    ("make", "match"),
    [
        (lambda: TensorInfo((1,) * 13), "13 dimensions"),
        (lambda: TensorInfo((1,) * 12, format="abcdefghijklm"), "malformed"),
        *(
            (lambda tag=tag: TensorInfo(SHAPE, format=tag), "malformed")
            for tag in ["", "nchw8", "nChw", "nchw8c", "nChw0c", "nChw8C", "nnhw", "abce", "ncho", "nChw8c8d", "nchw\n"]
        ),
        (lambda: TensorInfo(SHAPE, format="ncw"), "'ncw' has rank 3"),
        (lambda: TensorInfo((2, 3), format=(2, 1)), "overlap"),
        (lambda: TensorInfo((2, 3), format=(0, 1)), "overlap"),
        (lambda: TensorInfo((2, 3), format=(3, -1)), "strides"),
        (lambda: TensorInfo((2, 3), format=(3,)), "expected 2 items"),
        (lambda: TensorInfo((2, 3), format=3.5), "sequence of whole numbers"),
        (lambda: TensorInfo((2, 3), format=(2**61, 1)), r"beyond 2\^63"),
        (lambda: TensorInfo((1, 1), format=f"AB{2**32}a{2**32}b"), r"beyond 2\^63"),
        (lambda: TensorInfo((unknown(), 3), format="ba"), "unknown sizes"),
        (lambda: TensorInfo((2,), format="undef"), "empty descriptor"),
        (lambda: TensorInfo((3, 11, 4, 5), format=BLOCKED.format), "does not fit"),
        (lambda: BlockedFormat(padded_shape=(8,), strides=(8,), inner_blocks=[(8, 1)]), "inner_blocks"),
        (lambda: BLOCKED.with_extra(compensation_mask=1), "for int8 weights"),
        (lambda: WEIGHTS.with_extra(compensation_mask=16), "compensation_mask is 16"),
        (lambda: WEIGHTS.with_extra(scale_adjust=0), "scale_adjust is 0"),
        (lambda: WEIGHTS.with_extra(scale_adjust=0.5).reshape((18, 21, 2)), "extra flags"),
        (lambda: BLOCKED.offset_of((0, 11, 0, 0)), "outside the shape"),
        (lambda: BLOCKED.submemory((1, 3, 4, 5), (0, 4, 0, 0)), "start at a multiple of 8"),
        (lambda: BLOCKED.submemory((1, 9, 4, 5), (0, 0, 0, 0)), "end at a multiple of 8"),
        (lambda: BLOCKED.submemory((3, 11, 4, 5), (0, 0, 0, 0)), "reaches outside"),
        (lambda: BLOCKED.reshape((22, 20)), "axis 1 is blocked"),
        (lambda: BLOCKED.permute_axes((0, 1, 1, 2)), "each of 0 to 3 once"),
        (lambda: WinogradFormat("aaOi", oc=8, ic=8), "accepted: aaOIoi"),
        (lambda: WinogradFormat("aaOio", oc=8, ic=8, oc_block=3), "oc is 8"),
        (lambda: TensorInfo((9, 8, 3, 3), format=WinogradFormat("aaOio", oc=8, ic=8)), "1 to 8"),
        (lambda: TensorInfo((8, 8, 3, 3), "int8", format=WinogradFormat("aaOio", oc=8, ic=8)), "order aaOIoi"),
        (lambda: TensorHandle(bytearray(2559), BLOCKED), "too small: it has 2559 bytes; .* needs 2560"),
        (lambda: TensorHandle(np.zeros(640, np.int32), BLOCKED), "expected float32 or bytes"),
        (lambda: TensorHandle(sample(*SHAPE), BLOCKED.with_format("nhwc")), "other strides"),
        (lambda: TensorHandle(TensorHandle(sample(*SHAPE)), BLOCKED), "the handle is"),
        (lambda: TensorHandle.allocate(TensorInfo(SHAPE, format="any")), "choose_formats"),
        (lambda: TensorHandle(info=BLOCKED).to_numpy(), "no buffer"),
        (lambda: Quantization([1, 2]), "an axis"),
        (lambda: Quantization([1, 0], axis=0), "scale is 0"),
        (lambda: Quantization([1, 2], [0, 0, 0], axis=0), "3 offsets"),
        (lambda: PER_CHANNEL.quantization.scale, "per channel"),
        (lambda: PER_CHANNEL.with_shape((3, 2)), "2 scales along axis 0"),
    ],
)
def test_bad_input(make, match):
    with pytest.raises(ann.InvalidArgumentError, match=match):
        make()


def test_a_channel_axis_follows_the_data():
    assert PER_CHANNEL.permute_axes((1, 0)).quantization.axis == 1
    assert PER_CHANNEL.submemory((1, 2), (1, 0)).quantization.scales == (2,)
    assert ann.NeonTransposeWorkload.validate(
        [PER_CHANNEL], [PER_CHANNEL.transposed((1, 0))], ann.TransposeDescriptor()
    )
    assert_refused(ann.TransposeDescriptor(), [PER_CHANNEL], [PER_CHANNEL], "output 0 is")


def test_other_formats_are_refused_with_the_reorder_to_use():
    params, nhwc = ann.TransposeDescriptor(permutation=(0, 1, 2, 3)), BLOCKED.with_format("nhwc")
    assert_refused(params, [BLOCKED], [SHAPE], r"input 0 has format 'nChw8c'.*ops.reorder\(tensor, 'row_major'\)")
    assert_refused(params, [SHAPE], [nhwc], r"output 0 has format 'nhwc'.*ops.reorder\(tensor, 'nhwc'\)")
    assert_refused(params, [TensorInfo((), format="undef")], [SHAPE], "format 'undef'")
    check(params, ann.ops.reorder(ann.ops.reorder(sample(*SHAPE), BLOCKED), "row_major"))


def test_a_workload_chooses_the_format_for_any():
    params, free = ann.TransposeDescriptor(), TensorInfo((3, 3), format="any", constant=True)
    assert "choose_formats" in ann.NeonTransposeWorkload.validate([free], [free], params).reason
    chosen = ann.NeonTransposeWorkload.choose_formats([free], [free], params)
    assert chosen.inputs == chosen.outputs == (TensorInfo((3, 3), constant=True),)
    with pytest.raises(ann.UnsupportedError, match="input 0 has format 'ba'"):
        ann.NeonTransposeWorkload.choose_formats([free.with_format("ba")], [free], params)
