import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import ResamplingDescriptor as Descriptor
from armnn_py.tensor.dimensions import is_known, named
from armnn_py.testing import assert_close, assert_refused, guarded, poisoned, sample
from armnn_py.workloads.resampling.resampling import OPERATOR
from tests.support.bits import check
from tests.support.models import peer

both_methods = pytest.mark.parametrize("method", ["nearest", "linear"])
CROP = {"coordinate_mode": "tf_crop_and_resize", "crop": ((-0.25, 0.75), (0.9, 0.1)), "extrapolation_value": 2.5}


def check_both_ways(x, **fields):
    """Forward and backward agree with CpuRef, and each is the adjoint of the other."""
    [y] = check(Descriptor(**fields), x, tolerance=0 if fields.get("method", "nearest") == "nearest" else None)
    axes = fields.get("axes") or Descriptor(**fields).data_layout.split(range(x.ndim))[2]
    gradient = sample(*y.shape, seed=1, dtype=x.dtype)
    backward = Descriptor(propagation="backward_data", source_sizes=[x.shape[axis] for axis in axes], **fields)
    [x_gradient] = check(backward, gradient)
    if x.dtype == np.float32 and not fields.get("extrapolation_value"):
        products = np.float64(y) * gradient, np.float64(x) * x_gradient
        assert abs(products[0].sum() - products[1].sum()) <= 1e-5 * np.abs(products[0]).sum()
    return y


def quantized(shape, dtype, scale, offset, format=None):
    return ann.TensorInfo(shape, dtype, quantization=ann.Quantization(scale, offset), format=format)


def filled(info):
    handle = ann.TensorHandle.allocate(info)
    values = sample(*info.shape) if info.data_type.is_float else sample(*info.shape, spread=70).astype(int)
    if info.is_row_major:
        handle.to_numpy()[...] = values
    else:
        info.format.write(handle.buffer, values.astype(info.data_type.dtype))
    return handle


def test_known_values():
    x = [[[0, 4, 8]]]
    assert ann.ops.resample(x, factors=2, method="linear").tolist() == [[[0, 1, 3, 5, 7, 8]]]
    assert ann.ops.resample(x, sizes=5, method="linear", align_corners=True).tolist() == [[[0, 2, 4, 6, 8]]]
    assert ann.ops.resample(x, factors=2, method="linear", convention="tflite").tolist() == [[[0, 2, 4, 6, 8, 8]]]
    assert ann.ops.resample_backward([[[1, 2, 3, 4]]], 2, factors=2).tolist() == [[[3, 7]]]


@both_methods
@pytest.mark.parametrize("old", [1, 3, 4, 8, 9, 16, 17, 33, 70])
def test_row_lengths_around_each_vector(method, old):
    for new in (1, 7, 16, 35):
        check_both_ways(sample(1, 2, 3, old), method=method, sizes=(2 + new % 2 * 3, new))


@both_methods
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 8, 15, 16, 17, 33, 64, 70])
def test_channel_counts_around_each_vector(method, channels):
    check_both_ways(sample(2, 2, 7, channels), method=method, sizes=(3, 16), data_layout="NHWC")
    check_both_ways(sample(1, 23, channels), method=method, sizes=5, data_layout="NWC")


@both_methods
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_ranks_and_types(method, layout, dtype):
    for before, after in [((21,), (40,)), ((5, 19), (7, 11)), ((3, 5, 4), (5, 2, 9)), ((5, 2, 3), (2, 2, 7))]:
        x = sample(*ann.DataLayout[layout].join(2, 3, before), dtype=dtype)
        check_both_ways(x, method=method, sizes=after, data_layout=layout)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int16, np.int32, np.int64])
@pytest.mark.parametrize("channels", [1, 3, 6])
def test_nearest_moves_any_type(dtype, channels):
    x = np.random.default_rng(0).integers(2 if dtype is np.bool_ else np.iinfo(dtype).max, size=(1, 3, 37, channels))
    for sizes in ((5, 70), (2, 20), (1, 5)):
        check(Descriptor(sizes=sizes, data_layout="NHWC"), x.astype(dtype))


@pytest.mark.parametrize("axes", [(0,), (-1, 0), (1, 3), (3, 1, 2), (0, 1, 2, 3)])
def test_any_axes(axes):
    check_both_ways(sample(3, 4, 5, 6), method="linear", axes=axes, sizes=(7, 2, 5, 3)[: len(axes)])


@both_methods
@pytest.mark.parametrize("flags", [{"convention": "armnn"}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_armnn_conventions(method, flags):
    for sizes in ((22, 1), (41, 9)):
        check_both_ways(sample(1, 1, 26, 5), method=method, sizes=sizes, **flags)


def test_armnn_rounds_coordinates_to_float32():
    x = np.arange(26).reshape(1, 1, 26)
    assert ann.ops.resample(x, sizes=22, convention="armnn")[0, 0, 11] == 12
    assert ann.ops.resample(x, sizes=22, coordinate_mode="asymmetric", nearest_mode="floor")[0, 0, 11] == 13


def test_factors_give_sizes_in_float32():
    assert ann.ops.resample(sample(1, 1, 10, 10), factors=(0.7, 0.9)).shape == (1, 1, 7, 9)


@pytest.mark.parametrize("mode", list(ann.CoordinateMode))
def test_onnx_coordinate_modes(mode):
    x = sample(1, 1, 7, 6)
    for nearest_mode in ann.NearestMode:
        check_both_ways(x, sizes=(4, 12), coordinate_mode=mode, nearest_mode=nearest_mode)
    check_both_ways(x, method="linear", factors=(0.2, 1.7), coordinate_mode=mode)
    check_both_ways(x, method="cubic", factors=(1.1, 0.6), coordinate_mode=mode, cubic_coefficient=-0.5)


@pytest.mark.parametrize("method", ["linear", "cubic"])
@pytest.mark.parametrize("exclude_outside", [False, True])
def test_antialias(method, exclude_outside):
    for sizes in ((3, 20), (30, 1)):
        check_both_ways(
            sample(1, 2, 19, 75), method=method, sizes=sizes, antialias=True, exclude_outside=exclude_outside
        )


@pytest.mark.parametrize(("policy", "shape"), [("not_larger", (3, 5)), ("not_smaller", (5, 8))])
def test_aspect_policies(policy, shape):
    assert check_both_ways(sample(1, 1, 4, 6), method="linear", sizes=5, aspect_policy=policy).shape[2:] == shape


@pytest.mark.parametrize("method", ["nearest", "linear", "cubic"])
def test_crop(method):
    x = sample(1, 2, 6, 7)
    assert (check_both_ways(x, method=method, sizes=(5, 7), **CROP)[:, :, 0] == 2.5).all()
    check_both_ways(x, method=method, sizes=(1, 9), **CROP | {"extrapolation_value": 0})
    assert (check_both_ways(x, method=method, sizes=3, **CROP | {"crop": ((0, 1), (2, 1e30))}) == 2.5).all()


@both_methods
@pytest.mark.parametrize(("source", "target"), [("uint8", "uint8"), ("int8", "int8"), ("uint8", "int8")])
def test_requantisation(method, source, target):
    # Powers of two keep float32 exact, so even the ties must agree.
    for before, after in [((2, 4, 18), (2, 8, 36)), ((2, 8, 36), (4, 4, 18)), ((1, 3, 70), (1, 3, 70))]:
        x = filled(quantized((1, 2, *before), source, 0.5, 100 if source == "uint8" else -5))
        for scale in (0.25, 1):
            check(Descriptor(method=method, sizes=after), x, outputs=[quantized((1, 2, *after), target, scale, 20)])


def test_a_quantised_crop_is_filled_with_the_real_value():
    [y] = check(Descriptor(sizes=(5, 3), **CROP), filled(quantized((1, 1, 5, 4), "uint8", 0.5, 100)))
    assert (y[:, :, 0] == 105).all()


def test_plain_integers_round_to_even_and_saturate():
    [y] = check(Descriptor(method="linear", factors=2), np.int8([[[0, 2, -8]]]))
    assert y.tolist() == [[[0, 0, 2, 0, -6, -8]]]
    [y] = check(Descriptor(method="cubic", factors=2), np.uint8([[[0, 0, 255, 255]]]))
    assert y.tolist() == [[[0, 0, 0, 58, 197, 255, 255, 255]]]


@pytest.mark.parametrize("format", ["nhwc", "nChw8c", "nChw16c", "chwn"])
@pytest.mark.parametrize("fields", [{}, {"method": "linear"}, {"method": "linear", **CROP}])
def test_formats(format, fields):
    for before, after in [((2, 19, 4, 5), (2, 19, 7, 3)), ((2, 16, 1, 1), (2, 16, 2, 3))]:
        source, result = (ann.TensorInfo(shape, format=format) for shape in (before, after))
        [y] = check(Descriptor(sizes=after[2:], **fields), filled(source), outputs=[result])
        np.testing.assert_array_equal(y, ann.ops.resample(sample(*before), sizes=after[2:], **fields))
        backward = Descriptor(sizes=after[2:], propagation="backward_data", source_sizes=before[2:], **fields)
        check(backward, filled(result), outputs=[source])


@pytest.mark.parametrize("fields", [{}, CROP])
def test_the_padding_of_blocks_stays_zero(fields):
    x = filled(quantized((2, 11, 3, 3), "uint8", 0.5, 10, "nChw8c"))
    y = ann.TensorHandle(guarded(poisoned(2 * 16 * 25, np.uint8)), quantized((2, 11, 5, 5), "uint8", 1, 99, "nChw8c"))
    ann.NeonResamplingWorkload(ann.ResamplingQueueDescriptor(Descriptor(sizes=5, **fields), [x], [y])).execute()
    last_blocks = y.buffer.reshape(2, 2, 25, 8)[:, 1]
    assert last_blocks[..., :3].all()
    assert not last_blocks[..., 3:].any()


def test_format_any_follows_the_other_tensor():
    x, y = ann.TensorInfo((1, 9, 2, 2), format="nChw8c"), ann.TensorInfo((1, 9, 4, 4), format="any")
    assert ann.NeonResamplingWorkload.choose_formats([x], [y], Descriptor(factors=2)).outputs[0].has_format("nChw8c")


@both_methods
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_an_infinity_reaches_only_what_reads_it(method, layout):
    x = sample(*ann.DataLayout[layout].join(1, 3, (5, 21)))
    x[0, 2, 2, 2] = np.inf
    params = {"method": method, "sizes": (9, 41), "align_corners": True, "data_layout": layout}
    assert not np.isnan(check(Descriptor(**params), x)[0]).any()
    backward = Descriptor(**params | {"sizes": (5, 21)}, propagation="backward_data", source_sizes=(20, 90))
    assert not np.isnan(check(backward, x)[0]).any()


@both_methods
def test_rows_shared_among_threads_and_samples_kept_apart(method):
    x = sample(2, 3, 37, 50)
    y = check_both_ways(x, method=method, sizes=(85, 101))
    np.testing.assert_array_equal(ann.ops.resample(x[1:], method=method, sizes=(85, 101)), y[1:])


@pytest.mark.host_only
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_a_result_that_is_written_past_the_caches(layout):
    x = sample(*ann.DataLayout[layout].join(2, 16, (20, 30)))
    fields = {"method": "linear", "sizes": (400, 512), "data_layout": layout}
    halves = np.concatenate([ann.ops.resample(half[None], **fields) for half in x])
    for isa in ann.available_isas():
        assert np.array_equal(ann.ops.resample(x, isa=isa, threads=2, **fields), halves)
    unaligned = np.empty(halves.size + 1, np.float32)[1:].reshape(halves.shape)
    assert np.array_equal(ann.ops.resample(x, out=unaligned, **fields), halves)


@pytest.mark.parametrize(("before", "after"), [((9, 150), (4, 17)), ((3, 161), (5, 33)), ((40, 11), (90, 35))])
def test_distant_columns_and_several_bands_of_rows(before, after):
    for align_corners in (False, True):
        check(Descriptor(method="linear", sizes=after, align_corners=align_corners), sample(1, 2, *before))


@pytest.mark.parametrize("channels", [1, 3, 20])
def test_rows_that_share_their_sources(channels):
    for height in (6, 9, 13, 31):
        check(Descriptor(method="linear", sizes=(height, 21), data_layout="NHWC"), sample(1, 3, 18, channels))


@both_methods
@pytest.mark.parametrize("shape", [(0, 3, 4, 4), (2, 0, 4), (2, 3, 0, 2), (1, 2, 3)])
def test_empty_and_unchanged_tensors(method, shape):
    for factor in (1, 2):
        y = check_both_ways(sample(*shape), method=method, factors=factor)
        assert y.shape == (*shape[:2], *(factor * size for size in shape[2:]))


def test_forward_training_is_forward_inference():
    x = sample(1, 2, 3, 4)
    [y] = check(Descriptor(method="linear", factors=1.5, propagation="forward_training"), x)
    np.testing.assert_array_equal(y, ann.ops.resample(x, method="linear", factors=1.5))


def test_unknown_sizes():
    data = ann.TensorInfo((named("n"), 3, named("h"), named("w")))
    [y] = OPERATOR.outputs_for(Descriptor(factors=(2, 0.7)), [data])
    assert y.shape[:3] == (named("n"), 3, 2 * named("h"))
    assert not is_known(y.shape[3])
    assert not is_known(OPERATOR.outputs_for(Descriptor(sizes=4, aspect_policy="not_larger"), [data])[0].shape[2])


@pytest.mark.parametrize(
    "fields",
    [
        {"factors": 2},
        {"factors": 1.5, "method": "linear", "convention": "onnx"},
        {"factors": 0.75, "method": "linear", "antialias": True},
        {"factors": 2, "method": "linear", "half_pixel_centers": True},
    ],
)
def test_the_stretches_of_a_long_axis_share_a_table(fields):
    check_both_ways(sample(1, 8, 530, 9), axes=[2], **fields)


@both_methods
def test_a_long_axis_that_has_no_period(method):
    x, size = sample(1, 1, 9001), 33_000
    at = np.arange(size) * 9000 / (size - 1)
    y = ann.ops.resample(x, sizes=size, method=method, coordinate_mode="align_corners")
    assert_close(y[0, 0], np.float32(np.interp(at if method == "linear" else at.round(), range(9001), x[0, 0])))


@pytest.mark.parametrize("crop", [(-1e30, 1e30), (-1e-40, 0.5), (1e-7, 0.31415927), (0.7, -1e300)])
def test_crops_beyond_64_bits(crop):
    check_both_ways(sample(1, 2, 9), method="linear", sizes=7, **CROP | {"crop": (crop,)})


@given(st.data())
def test_random_shapes(data):
    shape = data.draw(st.lists(st.integers(1, 12), min_size=1, max_size=4))
    axes = data.draw(st.lists(st.integers(0, len(shape) - 1), min_size=1, unique=True))
    sizes = [data.draw(st.integers(1, 20)) for _ in axes]
    method = data.draw(st.sampled_from(["nearest", "linear", "cubic"]))
    mode = data.draw(st.sampled_from(ann.CoordinateMode))
    check_both_ways(sample(*shape), method=method, axes=axes, sizes=sizes, coordinate_mode=mode)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("fields", "theirs", "before", "after"),
    [
        ({}, {"mode": "nearest-exact"}, (7, 20), (16, 7)),
        ({}, {"mode": "nearest-exact"}, (3, 4, 5), (7, 3, 9)),
        ({"convention": "armnn"}, {"mode": "nearest"}, (7, 26), (16, 22)),
        ({"method": "linear"}, {"mode": "linear"}, (9,), (31,)),
        ({"method": "linear"}, {"mode": "bilinear"}, (7, 40), (16, 9)),
        ({"method": "linear"}, {"mode": "trilinear"}, (3, 9, 5), (7, 4, 9)),
        ({"method": "linear", "align_corners": True}, {"mode": "bilinear", "align_corners": True}, (7, 9), (16, 4)),
        ({"method": "cubic"}, {"mode": "bicubic"}, (7, 20), (16, 9)),
        (
            {"method": "linear", "antialias": True, "exclude_outside": True},
            {"mode": "bilinear", "antialias": True},
            (17, 40),
            (6, 9),
        ),
    ],
)
def test_values_and_gradients_against_pytorch(fields, theirs, before, after):
    torch = peer("torch")
    x, gradient = sample(2, 3, *before), sample(2, 3, *after, seed=1)
    leaf = torch.tensor(x, requires_grad=True)
    y = torch.nn.functional.interpolate(leaf, after, **theirs)
    y.backward(torch.tensor(gradient))
    assert_close(ann.ops.resample(x, sizes=after, **fields), y.detach().numpy())
    assert_close(ann.ops.resample_backward(gradient, before, sizes=after, **fields), leaf.grad.numpy())


@pytest.mark.host_only
@pytest.mark.parametrize("factor", [1 / 3, 0.4, 0.8, 1.7])
@pytest.mark.parametrize(
    ("mode", "recomputed", "as_given"),
    [
        ("nearest", {"convention": "armnn"}, {"coordinate_mode": "asymmetric", "nearest_mode": "floor"}),
        ("nearest-exact", {}, {"nearest_mode": "round_prefer_ceil"}),
        ("bilinear", {"method": "linear"}, {"method": "linear", "convention": "onnx"}),
    ],
)
def test_factors_against_pytorch(factor, mode, recomputed, as_given):
    torch, x = peer("torch"), sample(1, 2, 13, 19)
    for recompute, fields in ((True, recomputed), (False, as_given)):
        y = torch.nn.functional.interpolate(torch.tensor(x), None, factor, mode, recompute_scale_factor=recompute)
        assert_close(ann.ops.resample(x, factors=factor, **fields), y.numpy())


X, Y = (1, 2, 4, 4), (1, 2, 8, 8)
BACKWARD = {"factors": 2, "propagation": "backward_data"}


@pytest.mark.parametrize(
    ("fields", "data", "output", "reason"),
    [
        ({}, X, Y, "exactly one"),
        ({"sizes": 8, "factors": 2}, X, Y, "exactly one"),
        *(({"factors": f}, X, Y, "factors is.*above 0") for f in (0, -1, np.inf, np.nan, 1e39, 1e-60)),
        ({"factors": 1e30}, X, Y, "beyond 2"),
        ({"factors": 0.1}, X, Y, "cannot turn empty"),
        ({"sizes": (8, 0)}, X, Y, "cannot turn empty"),
        ({"sizes": 8}, (1, 2, 0, 4), Y, "cannot turn empty or stop"),
        ({"sizes": (8, -1)}, X, Y, "sizes is.*negative"),
        ({"sizes": (8, 8, 8)}, X, Y, "expected 2 items"),
        ({"sizes": 8, "axes": (1, -3)}, X, Y, "distinct"),
        ({"sizes": 8}, (4, 4), (8, 8), "expected rank 3 to 5"),
        ({"sizes": 9}, X, Y, "output 0 has shape"),
        ({"sizes": 8}, X, ann.TensorInfo(Y, "float16"), "output 0 is float16"),
        ({"sizes": 8}, quantized(X, "uint8", 1, 0), ann.TensorInfo(Y, "uint8"), "output 0 is uint8"),
        ({"sizes": 8, "method": "linear"}, ann.TensorInfo(X, "int32"), Y, "data type int32"),
        ({"sizes": 8, "align_corners": True, "half_pixel_centers": True}, X, Y, "both set"),
        ({"sizes": 8, "align_corners": True, "convention": "onednn"}, X, Y, "align_corners belongs to the ARMNN"),
        ({"sizes": 8, "align_corners": True, "method": "cubic"}, X, Y, "CUBIC method belongs to the ONNX"),
        ({"sizes": 8, "antialias": True}, X, Y, "needs LINEAR or CUBIC"),
        ({"factors": 2, "aspect_policy": "not_larger"}, X, Y, "needs sizes"),
        ({"sizes": 8, "cubic_coefficient": np.nan}, X, Y, "cubic_coefficient is nan"),
        ({"sizes": 8, "crop": ((0, 1), (0, 1))}, X, Y, "TF_CROP_AND_RESIZE"),
        ({"sizes": 8, **CROP, "crop": ((0, 1),)}, X, Y, "crop is.*expected 2 items"),
        ({"sizes": 8, **CROP, "crop": ((0, 1), (0, np.inf))}, X, Y, "finite"),
        ({"sizes": 8, "source_sizes": 4}, X, Y, "backward pass only"),
        (BACKWARD, Y, X, "source_sizes is None"),
        ({**BACKWARD, "source_sizes": 3}, Y, X, r"the gradient.*expected \(1, 2, 6, 6\)"),
        ({**BACKWARD, "source_sizes": 4}, ann.TensorInfo(Y, "int8"), X, "the gradient has data type int8"),
        ({"sizes": 8}, ann.TensorInfo(X, format="nChw8c"), Y, "reorder it first"),
    ],
)
def test_refusals(fields, data, output, reason):
    assert_refused(Descriptor(**fields), [data], [output], reason)
