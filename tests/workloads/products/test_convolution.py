import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import ConvolutionDescriptor as Descriptor
from armnn_py import TransposeConvolutionDescriptor as Transposed
from armnn_py.ops._call import call_all
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check, same_bits
from tests.support.models import onnx_model, peer, run_model, run_onnxruntime

WINOGRAD = ["winograd_2x2", "winograd_4x4"]


def operands(sizes, channels, filters, kernel, groups=1, layout="NHWC", batch=1, dtype=np.float32):
    join, spread = ann.DataLayout[layout].join, (math.prod(kernel) * channels / groups) ** -0.5
    weights = sample(*join(filters, channels // groups, kernel), seed=1, spread=spread, dtype=dtype)
    return sample(*join(batch, channels, sizes), dtype=dtype), weights, sample(filters, seed=2, dtype=dtype)


def check_layer(sizes, channels, filters, kernel, batch=1, dtype=np.float32, kind=Descriptor, **fields):
    params = kind(**{"data_layout": "NHWC"} | fields)
    inputs = operands(sizes, channels, filters, kernel, params.groups, params.data_layout.name, batch, dtype)
    if fields.get("residual"):
        shape = ann.CpuAcc.workloads[kind].operator.infer(kind(**{**vars(params), "residual": False}), infos(inputs))
        inputs += (sample(*shape[0].shape, seed=3, dtype=dtype),)
    return check(params, *inputs)[0]


def infos(arrays):
    return [ann.TensorInfo(array.shape, array.dtype) for array in arrays]


def kernel_of(x, weights, **fields):
    with ann.Profiler() as profiler:
        ann.ops.convolution(x, weights, **fields)
    return profiler.events[0].kernel


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("sizes", "kernel", "fields"),
    [
        ((9, 11), (3, 3), {"padding": 1}),
        ((9, 11), (1, 1), {}),
        ((9, 11), (1, 1), {"strides": 2}),
        ((9, 11), (1, 1), {"padding": 1}),
        ((9, 11), (2, 5), {"padding": ((0, 3), (2, 1)), "strides": (2, 3)}),
        ((12, 11), (3, 2), {"padding": "same_lower", "strides": (2, 1), "dilations": (2, 3)}),
        ((6, 7), (5, 5), {"padding": 2, "padding_mode": "reflect"}),
        ((6, 7), (3, 3), {"padding": 2, "padding_mode": "edge", "dilations": 2}),
        ((23,), (5,), {"padding": "same", "strides": 2}),
        ((4, 5, 6), (2, 3, 2), {"padding": 1, "strides": (2, 1, 2)}),
        ((5, 5, 6), (2, 3, 2), {"dilations": (2, 1, 2)}),
    ],
)
def test_geometries(layout, sizes, kernel, fields):
    for channels, filters, groups in ((3, 18, 1), (6, 10, 2), (5, 5, 5), (3, 6, 3)):
        check_layer(sizes, channels, filters, kernel, batch=2, groups=groups, data_layout=layout, **fields)


@pytest.mark.parametrize("filters", [1, 2, 3, 4, 5, 7, 9, 10])
def test_few_output_channels_along_long_rows(filters):
    for width in (32, 47, 113):
        check_layer((3, width), 3, filters, (2, 3), padding=1, residual=filters % 2, activation="relu")


@pytest.mark.parametrize("filters", [2, 20])
@pytest.mark.parametrize("rows", [2, 5, 17])
def test_threads_share_out_the_rows_of_one_patch(rows, filters):
    check_layer((rows, 90), 24, filters, (3, 3), padding=1, residual=True, algorithm="direct")


@pytest.mark.parametrize("filters", [2, 20])
def test_several_patches_in_each_direction(filters):
    check_layer((37, 350), 2, filters, (3, 2), padding=1, padding_mode="reflect", strides=(2, 1))
    check_layer((3, 3, 40), 2, filters, (2, 2, 2), padding=1, dilations=2)


@pytest.mark.parametrize("channels", [2, 4, 7, 16, 19, 40])
def test_depthwise_tails(channels):
    relu6 = ann.ActivationDescriptor(function="bounded_relu", a=0.5, b=-0.25)
    for width, stride, activation in ((17, 1, "relu"), (9, 2, "sigmoid"), (1, 1, None), (6, 1, relu6)):
        fields = {"padding": 1, "strides": stride, "activation": activation, "residual": stride == 1 and channels % 2}
        check_layer((4, width), channels, channels, (3, 3), groups=channels, **fields)


@pytest.mark.parametrize("strides", [1, 2, (1, 2), (2, 1)])
@pytest.mark.parametrize("padding", [{"padding": 0}, {"padding": 1, "padding_mode": "reflect"}, {"padding": 2}])
def test_depthwise_3x3_in_pairs_of_rows(strides, padding):
    for width in (5, 6, 7, 8, 12, 19):
        check_layer((width % 4 + 5, width), 11, 11, (3, 3), groups=11, strides=strides, residual=width > 7, **padding)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(("sizes", "kernel"), [((13,), (3,)), ((3, 14), (2, 2)), ((2, 3, 12), (3, 1, 2))])
def test_a_transposed_kernel_as_large_as_its_stride(sizes, kernel, layout):
    check_layer(sizes, 5, 7, kernel, batch=2, kind=Transposed, strides=kernel, data_layout=layout, activation="tanh")


@pytest.mark.parametrize("kernel", [1, 2, 4, 5, 7])
def test_depthwise_kernel_widths(kernel):
    for stride in (1, 2, 3):
        check_layer((3, 8 + 2 * kernel), 6, 6, (2, kernel), groups=6, padding=1, strides=stride)


@pytest.mark.parametrize("size", [2, 4, 8])
def test_small_groups(size):
    for groups, width, stride, dilation in ((2, 9, 1, 1), (3, 17, 2, 1), (5, 6, 1, 2), (11, 1, 1, 1)):
        fields = {"padding": dilation, "strides": stride, "dilations": dilation, "residual": groups == 5}
        check_layer((3, width), groups * size, groups * size, (2, 3), groups=groups, activation="relu", **fields)
    check_layer((3, 4), 3 * size, 3 * size, (3, 3), kind=Transposed, groups=3, strides=2)


def test_an_infinity_stays_in_its_group():
    x, weights, _ = operands((4, 4), 16, 16, (3, 3), groups=4)
    x[..., 5] = np.inf
    [y] = check(Descriptor(groups=4, data_layout="NHWC"), x, weights)
    assert np.isfinite(y).all(axis=(0, 1, 2)).tolist() == [channel // 4 != 1 for channel in range(16)]


def test_a_long_depthwise_row():
    check_layer((2100,), 16, 16, (5,), groups=16, padding=2, padding_mode="reflect")


@pytest.mark.parametrize("algorithm", WINOGRAD)
@pytest.mark.parametrize(
    ("sizes", "channels", "filters", "fields"),
    [
        ((8, 8), 16, 16, {"padding": 1}),
        ((3, 3), 1, 1, {}),
        ((7, 10), 5, 19, {"padding": 1, "residual": True, "activation": "relu"}),
        ((9, 6), 19, 3, {"padding": ((2, 0), (0, 3)), "activation": "tanh", "data_layout": "NCHW"}),
        ((29, 27), 8, 8, {"padding": 1, "padding_mode": "reflect"}),
        ((5, 6), 120, 100, {"padding": 1}),
    ],
)
def test_winograd(algorithm, sizes, channels, filters, fields):
    check_layer(sizes, channels, filters, (3, 3), batch=2, algorithm=algorithm, **fields)


@pytest.mark.parametrize(
    ("sizes", "channels", "kernel", "fields"),
    [
        ((11, 38), 3, (9, 9), {"padding": 4, "padding_mode": "reflect"}),
        ((23, 22), 6, (7, 7), {"padding": 3, "strides": 2, "data_layout": "NCHW"}),
        ((8, 7), 9, (5, 6), {"padding": "same", "residual": True, "activation": "relu"}),
        ((15, 21), 17, (3, 3), {"padding": (2, 3), "dilations": (2, 3), "residual": True, "activation": "tanh"}),
        ((16, 30), 5, (5, 7), {"padding": "same", "dilations": 2, "strides": (1, 2)}),
        ((35,), 48, (3,), {"padding": 1, "data_layout": "NCHW"}),
        ((61,), 20, (11,), {"padding": 10, "dilations": 2, "activation": "tanh"}),
        ((20, 1), 40, (6, 1), {}),
        ((3, 21), 40, (1, 6), {"padding": 1, "strides": (2, 1)}),
    ],
)
def test_other_kernels_go_to_winograd_too(sizes, channels, kernel, fields):
    with ann.Profiler() as profiler:
        check_layer(sizes, channels, 48, kernel, batch=2, **fields)
    assert any("winograd_" in event.kernel for event in profiler.events)


@pytest.mark.parametrize(
    ("side", "channels", "fields", "kernel"),
    [
        (32, 32, {}, "winograd_4x4"),
        (7, 256, {}, "winograd_2x2"),
        (32, 32, {"algorithm": "direct"}, "gemm"),
        (32, 32, {"strides": 2}, "gemm"),
        (16, 3, {}, "gemm"),
    ],
)
@pytest.mark.host_only
def test_auto_goes_by_one_sample(side, channels, fields, kernel):
    x, weights, _ = operands((side, side), channels, max(channels, 32), (3, 3), batch=3)
    fields = fields | {"padding": 1, "data_layout": "NHWC"}
    assert kernel in kernel_of(x, weights, **fields)
    together = ann.ops.convolution(x, weights, **fields)
    np.testing.assert_array_equal(ann.ops.convolution(x[1:2], weights, **fields), together[1:2])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_16_bit_floats(dtype):
    check_layer((6, 5), 4, 7, (3, 3), dtype=dtype, padding=1, residual=True, data_layout="NCHW")
    check_layer((6, 5), 4, 7, (3, 3), dtype=dtype, strides=2, kind=Transposed)


def test_padding_is_multiplied_and_an_infinity_stays_under_its_kernel():
    x, weights, bias = operands((6, 40), 2, 2, (3, 3))
    x[0, 3, 20, 0] = np.inf
    [y] = check(Descriptor(padding=1, data_layout="NHWC", algorithm="direct"), x, weights, bias)
    assert np.isinf(y).sum() == 18


# Every kind of tile, with how the weights come.
TILED = [
    ((13, 14), 19, (3, 3), {"padding": 1, "algorithm": "winograd_4x4", "data_layout": "NCHW"}, None),
    ((9, 8), 5, (3, 3), {"algorithm": "winograd_2x2"}, None),
    ((9, 10), 5, (3, 3), {"padding": 1}, "OBaaIBOIio"),
    ((9, 10), 5, (3, 3), {"padding": 1}, "aaOIoi"),
    ((35,), 48, (3,), {"padding": ((2, 0),), "data_layout": "NCHW"}, None),
    ((61,), 20, (11,), {"padding": 10, "dilations": 2}, None),
    ((15, 21), 17, (3, 3), {"padding": (2, 3), "dilations": (2, 3)}, None),
    ((12, 11), 9, (5, 5), {"padding": 2, "padding_mode": "reflect"}, None),
    ((23, 22), 6, (7, 7), {"padding": 3, "strides": 2}, None),
    ((24, 24), 16, (4, 4), {"padding": 1, "strides": 2}, None),
]


def assert_as_accurate_as_direct(x, weights, bias, fields, order=None):
    """The operands are channels-last. Each output may err by a share of the magnitudes in its own window."""
    plain = fields | {"data_layout": "NHWC", "algorithm": "direct"}
    expected = ann.ops.convolution(x, weights, bias, **plain)
    scale = ann.ops.convolution(abs(x), abs(weights), abs(bias), **plain).max(-1, keepdims=True)
    if order:
        format = ann.WinogradFormat(order, oc=len(weights), ic=x.shape[-1])
        weights = ann.ops.reorder(np.moveaxis(weights, -1, 1), format)
    is_first = fields.get("data_layout") == "NCHW"
    if is_first:
        x, weights = (np.moveaxis(array, -1, 1).copy() for array in (x, weights))
    params = Descriptor(**{"data_layout": "NHWC"} | fields)
    with ann.Profiler() as profiler:
        [y] = same_bits(lambda isa, threads: call_all(params, [x, weights, bias], isa=isa, threads=threads))
    assert "winograd_" in profiler.events[0].kernel
    y, is_finite = np.moveaxis(y, 1, -1) if is_first else y, np.isfinite(expected)
    np.testing.assert_array_equal(y[~is_finite], expected[~is_finite])
    assert (abs(y[is_finite] - expected[is_finite]) <= 2e-5 * np.broadcast_to(scale, y.shape)[is_finite]).all()


@pytest.mark.parametrize("outlier", [np.nan, np.inf, -9999, -3.4e38])
@pytest.mark.parametrize(("sizes", "channels", "kernel", "fields", "order"), TILED)
def test_winograd_keeps_an_outlier_under_its_kernel(sizes, channels, kernel, fields, order, outlier):
    x, weights, bias = operands(sizes, channels, 40, kernel, batch=4)
    rows = x.reshape(4, sizes[0], -1, channels)
    rows[0, 5, -1, -1] = rows[1, 6:] = rows[2, :-3, :, 1] = rows[3, 4, 0] = outlier
    rows[3, 5:] = 0
    assert_as_accurate_as_direct(x, weights, bias, fields, order)


@pytest.mark.parametrize(("sizes", "channels", "kernel", "fields", "order"), TILED)
def test_winograd_does_not_overflow_in_its_transforms(sizes, channels, kernel, fields, order):
    x, weights, bias = operands(sizes, channels, 40, kernel)
    assert_as_accurate_as_direct(np.sign(x) * np.float32(3e38), weights / 2**40, bias, fields, order)


def test_winograd_weighs_an_outlier_by_the_weights_that_it_meets():
    x, weights, bias = operands((12, 12), 8, 16, (3, 3))
    fields, masked = {"padding": 1, "algorithm": "winograd_4x4"}, weights.copy()
    x[0, 6:, :, 1] = -9999
    masked[:, 2] = 0
    assert_as_accurate_as_direct(x, masked, bias, fields)
    x[..., 0] *= 1e5
    weights[..., 0] /= 1e5
    assert_as_accurate_as_direct(x, weights, bias, fields)


@pytest.mark.parametrize("order", ["aaOio", "OBaaIBOIio"])
def test_zeros_among_transformed_weights_stay_zeros(order):
    x, weights, bias = operands((8, 8), 4, 16, (3, 3))
    weights[:, 1, 1:] = 0
    x[0, 3, 4, 2] = np.inf
    assert_as_accurate_as_direct(x, weights, bias, {}, order)


@pytest.mark.parametrize("algorithm", WINOGRAD)
def test_mended_tiles_take_their_residual_and_activation(algorithm):
    x, weights, bias = operands((21, 22), 40, 40, (3, 3))
    x[0, 2:9, 3:12], x[0, 15, 15, 0] = 0, np.nan
    params = Descriptor(padding=1, data_layout="NHWC", algorithm=algorithm, residual=True, activation="tanh")
    check(params, x, weights, bias, sample(*x.shape, seed=3))


def test_empty_tensors():
    assert check_layer((5, 5), 3, 4, (3, 3), batch=0).shape == (0, 3, 3, 4)
    assert check_layer((0, 5), 3, 4, (1, 3), padding=1).shape == (1, 2, 5, 4)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("algorithm", "groups", "kind"),
    [*(("direct", groups, "blocked") for groups in (1, 9, 18)), *((name, 1, "wino") for name in WINOGRAD)],
)
def test_weights_in_the_format_that_the_workload_asks_for(layout, algorithm, groups, kind):
    x, weights, _ = operands((6, 7), 18, 18, (3, 3), groups, layout)
    params = Descriptor(padding=1, groups=groups, data_layout=layout, algorithm=algorithm)
    [expected] = check(params, x, weights)
    data, plain, result = infos([x, weights, expected])
    wanted = ann.NeonConvolutionWorkload.choose_formats([data, plain.with_format("any")], [result], params).inputs[1]
    assert wanted.format.kind == kind
    source = weights.transpose(0, 3, 1, 2) if (layout, kind) == ("NHWC", "wino") else weights
    packed = ann.ops.reorder(source, wanted.format)
    np.testing.assert_array_equal(
        check(Descriptor(padding=1, groups=groups, data_layout=layout), x, packed)[0], expected
    )


@pytest.mark.parametrize("order", ["aaOIoi", "aaOio", "aaOBiOo", "OBaaIBOIio"])
def test_weights_in_any_winograd_format(order):
    x, weights, bias = operands((6, 7), 7, 10, (3, 3), layout="NCHW")
    format = ann.WinogradFormat(order, oc=16, ic=8, oc_block=4, ic_block=2, oc2_block=2, ic2_block=2)
    [y] = check(Descriptor(padding=1), x, ann.ops.reorder(weights, format), bias)
    assert_close(y, ann.ops.convolution(x, weights, bias, padding=1, algorithm="direct"))


@st.composite
def layers(draw):
    rank, groups = draw(st.integers(1, 3)), draw(st.integers(1, 3))

    def per_axis(low, high):
        return draw(st.tuples(*[st.integers(low, high)] * rank))

    fields = {
        "strides": per_axis(1, 3),
        "dilations": per_axis(1, 2),
        "padding": tuple(zip(per_axis(0, 2), per_axis(0, 2))),
    }
    fields |= {"groups": groups, "data_layout": draw(st.sampled_from(["NCHW", "NHWC"]))}
    channels, filters = (groups * draw(st.integers(1, 6)) for _ in range(2))
    return (per_axis(1, 8), channels, filters, per_axis(1, 3)), fields


@given(layers(), st.sampled_from([Descriptor, Transposed]))
def test_random_layers(layer, kind):
    shapes, fields = layer
    try:
        check_layer(*shapes, batch=2, kind=kind, **fields)
    except ann.InvalidArgumentError as error:
        assume("larger than the padded input" not in str(error) and "may be below 1" not in str(error))
        raise


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("sizes", "kernel", "fields"),
    [
        ((4, 5), (3, 3), {"padding": 1}),
        ((4, 5), (4, 4), {"strides": 2, "padding": 1, "activation": "relu"}),
        ((4, 5), (1, 2), {"strides": 3, "output_padding": (2, 1)}),
        ((7,), (3,), {"strides": 4, "dilations": 2, "padding": "same"}),
        ((2, 3, 2), (2, 3, 2), {"strides": (1, 2, 2), "padding": "same_lower", "output_sizes": (3, 6, 5)}),
    ],
)
def test_transposed(layout, sizes, kernel, fields):
    for channels, filters, groups in ((4, 6, 2), (3, 3, 3)):
        check_layer(sizes, channels, filters, kernel, kind=Transposed, groups=groups, data_layout=layout, **fields)


@pytest.mark.host_only
def test_transposed_is_pytorchs():
    torch = peer("torch")
    x, weights, bias = operands((5, 6), 3, 4, (3, 4), layout="NCHW")
    fields = {"padding": (1, 0), "output_padding": (1, 2)}
    tensors = map(torch.from_numpy, (x, weights.swapaxes(0, 1), bias))
    expected = torch.nn.functional.conv_transpose2d(*tensors, stride=(2, 3), dilation=(2, 1), **fields)
    got = ann.ops.transpose_convolution(x, weights, bias, strides=(2, 3), dilations=(2, 1), **fields)
    assert_close(got, expected.numpy())


@pytest.mark.host_only
@pytest.mark.parametrize(
    "attributes",
    [
        "group = 2, strides = [2, 3], pads = [1, 0, 0, 2], output_padding = [1, 0]",
        'strides = [2, 2], auto_pad = "SAME_UPPER"',
        'strides = [2, 2], auto_pad = "SAME_LOWER"',
        "strides = [2, 2], output_shape = [10, 10]",
    ],
)
def test_onnx_conv_transpose(attributes):
    text = f"g (float[1, 4, h, w] x) => (float[1, c, p, q] y) {{ y = ConvTranspose <{attributes}> (x, k) }}"
    model, inputs = onnx_model(text, k=sample(4, 3, 3, 3)), {"x": sample(1, 4, 5, 6)}
    assert_close(run_model(model, inputs)["y"], run_onnxruntime(model, inputs)["y"])


X, W = (1, 4, 6, 6), (8, 4, 3, 3)
PACKED = ann.TensorInfo(W, format=ann.WinogradFormat("aaOio", oc=8, ic=4))


@pytest.mark.parametrize(
    ("params", "inputs", "reason"),
    [
        (Descriptor(groups=3), [X, W], "groups is 3; it must divide the 4 input and 8 output channels"),
        (Descriptor(groups=0), [X, W], "groups is 0"),
        (Descriptor(data_layout="NHWC"), [X, W], "NHWC input .* has 6 channels"),
        (Descriptor(dilations=3), [X, W], r"spans \(7, 7\), which is larger than the padded input \(6, 6\)"),
        (Descriptor(strides=(1, 0)), [X, W], r"strides is \(1, 0\)"),
        (Descriptor(strides=(1, 1, 1)), [X, W], "expected 2 items"),
        (Descriptor(padding=-1), [X, W], "padding is -1"),
        (Descriptor(), [X, W, (4,)], "the bias has shape"),
        (Descriptor(), [X, (8, 4, 3)], "the weights tensor has rank 3"),
        (Descriptor(algorithm="winograd_4x4", strides=2), [X, W], "Winograd needs .* strides 2"),
        (Descriptor(algorithm="winograd_2x2"), [X, (8, 4, 5, 5)], r"Winograd needs .* kernel \(5, 5\)"),
        (Descriptor(strides=2), [X, PACKED], "Winograd needs"),
        (Descriptor(algorithm="direct"), [X, PACKED], "packed for WINOGRAD_2X2"),
        (Descriptor(), [X, ann.TensorInfo(W, format="hwio")], "reorder it first"),
        (Transposed(padding=4), [X, W], "gives 0 outputs"),
        (Transposed(output_sizes=(8, 8)), [X, W], "padding must be SAME"),
    ],
)
def test_refusals(params, inputs, reason):
    assert_refused(params, inputs, [(1, 8, 4, 4)], reason)
