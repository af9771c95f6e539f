import itertools
import os
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_refused, run_case
from tests.support.bits import check
from tests.support.quantized import ROUNDINGS, handle, output_for, random_bytes, random_tensor, stored_as

SUMS = ann.TensorInfo((), "int32")
SIGNS = list(itertools.product([np.int8, np.uint8], repeat=2))


def check_layer(params, x_shape, w_shape, variant=0, axis=0, has_bias=True):
    """`variant` goes through the signs, offsets and kinds of scale. Most results lie inside the output's range."""
    random = np.random.default_rng(variant)
    (x_type, w_type), channels = SIGNS[variant % 4], w_shape[axis]
    scales, offsets, along = 0.02, variant % 5 // 4 * -9, None
    if variant % 3 and len(w_shape) > 1:
        scales, offsets, along = (
            random.uniform(0.01, 0.03, channels),
            random.integers(-128, 128, channels) * (variant % 7 == 1),
            axis % len(w_shape),
        )
    inputs = [
        random_tensor(random, x_shape, x_type, 0.05, 11 - variant % 40),
        random_tensor(random, w_shape, w_type, scales, offsets, along),
    ]
    if has_bias:
        inputs.append(ann.TensorHandle(random.integers(-5000, 5000, channels, np.int32)))
    scale = 0.1 * max(np.prod(w_shape) / channels, 1) ** 0.5
    like = SUMS if variant % 6 == 5 and not getattr(params, "activation", None) else stored_as(x_type, scale, -7)
    return check(params, *inputs, outputs=output_for(params, inputs, like))[0]


CONVOLUTIONS = [
    ((1, 7, 9, 3), (8, 3, 3, 3), {"strides": 2, "padding": "same"}),
    ((2, 9, 5, 1), (20, 4, 3, 1), {"strides": (2, 1), "padding": ((1, 2), (0, 1))}),
    ((1, 5, 5, 16), (16, 3, 3, 16), {"padding": 1, "activation": "relu"}),
    ((1, 6, 7, 5), (33, 2, 3, 5), {"dilations": 2, "padding": 2, "padding_mode": "reflect"}),
    ((2, 5, 5, 6), (70, 1, 1, 6), {"activation": "bounded_relu"}),
    ((1, 6, 6, 9), (48, 1, 1, 9), {"strides": 2}),
    ((1, 4, 5, 6), (14, 2, 2, 3), {"groups": 2, "padding": 1}),
    ((1, 7, 8, 8), (8, 3, 3, 1), {"groups": 8, "padding": 1}),
    ((1, 7, 7, 8), (8, 3, 3, 1), {"groups": 8, "padding": 1}),
    ((2, 7, 6, 35), (35, 3, 3, 1), {"groups": 35, "strides": 2, "padding": "same", "activation": "relu"}),
    ((1, 6, 6, 64), (64, 5, 5, 1), {"groups": 64, "padding": 2}),
    ((1, 8, 8, 3), (6, 2, 3, 1), {"groups": 3, "dilations": (3, 2), "padding": 1, "padding_mode": "edge"}),
    ((1, 4, 16, 3), (8, 3, 3, 3), {"strides": 2, "padding": "same"}),
    ((1, 4, 8, 6), (1, 3, 3, 6), {"padding": 1}),
    ((1, 3, 8, 3), (3, 3, 3, 1), {"groups": 3, "padding": 2, "dilations": 2}),
    ((2, 30, 5), (7, 4, 5), {"strides": 3, "padding": 2}),
    ((1, 30, 18), (18, 5, 1), {"groups": 18, "padding": 2}),
    ((1, 3, 4, 5, 2), (5, 2, 3, 2, 2), {"padding": 1, "strides": (2, 1, 1)}),
    ((1, 3, 4, 4, 5), (5, 3, 3, 3, 1), {"groups": 5, "padding": 1}),
]


@pytest.mark.parametrize("case", range(len(CONVOLUTIONS)))
@pytest.mark.parametrize("rounding", [0, pytest.param(1, marks=pytest.mark.host_only), 2])
def test_convolution(case, rounding):
    x_shape, w_shape, fields = CONVOLUTIONS[case]
    params = ann.ConvolutionDescriptor(data_layout="NHWC", rounding=ROUNDINGS[rounding], **fields)
    assert len(np.unique(check_layer(params, x_shape, w_shape, case + 17 * rounding))) > 10


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "fields"),
    [
        ((1, 50, 41, 24), (40, 3, 3, 24), {"padding": 1}),
        ((1, 3, 700, 40), (17, 2, 3, 40), {"padding": 1, "strides": (1, 2)}),
        ((1, 30, 61, 96), (96, 3, 3, 1), {"groups": 96, "padding": 1, "strides": 2}),
        ((1, 40, 40, 8), (8, 3, 3, 1), {"groups": 8, "padding": 1}),
        ((1, 5, 5, 300), (330, 1, 1, 300), {}),
        ((1, 3, 3, 200), (400, 3, 3, 100), {"groups": 2, "padding": 1}),
    ],
)
def test_convolution_in_many_tasks(x_shape, w_shape, fields):
    check_layer(ann.ConvolutionDescriptor(data_layout="NHWC", rounding="tflite", **fields), x_shape, w_shape, 8)


def test_channels_first():
    check_layer(ann.ConvolutionDescriptor(padding=1, groups=2), (2, 4, 5, 6), (6, 2, 3, 2), 1)


@pytest.mark.parametrize(
    "fields", [{"strides": 2, "padding": "same"}, {"strides": (3, 1), "dilations": 2, "padding": 1}]
)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_transposed_convolution(fields, layout):
    params = ann.TransposeConvolutionDescriptor(data_layout=layout, rounding="tflite", **fields)
    check_layer(params, (1, 3, 4, 3), (5, 3, 2, 3), 2)


@pytest.mark.host_only
def test_every_size_of_tile():
    for variant, (rows, columns) in enumerate(
        itertools.product([1, 2, 3, 5, 6, 8, 13], [1, 8, 15, 16, 24, 32, 48, 64, 81])
    ):
        params = ann.FullyConnectedDescriptor(rounding=ROUNDINGS[variant % 7 % 3])
        check_layer(params, (rows, 1 + variant % 9), (columns, 1 + variant % 9), variant)


@pytest.mark.parametrize("depth", [6, 8, 35, 40])
@pytest.mark.parametrize("columns", [3, 8, 12, 29, 49])
def test_tiles_of_short_and_long_products(depth, columns):
    """i8mm takes the long ones. A whole number of steps is read where it lies."""
    params = ann.FullyConnectedDescriptor(rounding="armnn")
    for rows, variant in ((1, 0), (11, 4), (15, 5), (23, 8)):
        check_layer(params, (rows, depth), (columns, depth), variant)


@pytest.mark.parametrize(
    ("w_shape", "fields"),
    [((9, 2, 3, 16), {"strides": 2}), ((2, 1, 3, 16), {}), ((40, 2, 2, 8), {"groups": 2, "dilations": 2})],
)
@pytest.mark.parametrize("variant", [0, 4, 8])
def test_convolution_without_padding(w_shape, fields, variant):
    check_layer(ann.ConvolutionDescriptor(data_layout="NHWC", **fields), (2, 7, 10, 16), w_shape, variant)


@pytest.mark.parametrize("place", range(7))
def test_sums_are_exact_with_a_few_lowest_weights(place):
    """Plain NEON adds two products in 16 bits, which two of -128 × -128 would leave."""
    x, w = np.full((5, 10), -128, np.int8), np.full((21, 10), -127, np.int8)
    w[3 * place, [place, place + 2]] = -128
    inputs = [handle(x, 1), handle(w, 1)]
    [sums] = check(ann.FullyConnectedDescriptor(), *inputs, outputs=[SUMS.with_shape((5, 21))])
    np.testing.assert_array_equal(sums, x.astype(np.int64) @ w.T)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("depth", [0, 21])
def test_dense(rounding, depth):
    check_layer(
        ann.FullyConnectedDescriptor(rounding=rounding, transpose_weights=False), (2, 3, depth), (depth, 19), 2, axis=1
    )


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "fields"),
    [
        ((2, 3, 5), (5, 7), {}),
        ((2, 1, 3, 5), (4, 5, 7), {}),
        ((2, 5, 3), (2, 7, 5), {"transpose_x": True, "transpose_y": True}),
        ((5,), (2, 5, 7), {}),
        ((2, 3, 5), (5,), {}),
        ((5,), (5,), {}),
        ((2, 3, 0), (2, 0, 4), {}),
    ],
)
def test_matrix_products(x_shape, y_shape, fields):
    for variant, rounding in (1, "tflite"), (5, "onnx"):
        params = ann.BatchMatMulDescriptor(rounding=rounding, **fields)
        check_layer(params, x_shape, y_shape, variant, axis=-2 if fields else -1, has_bias=False)


@pytest.mark.parametrize(("x_type", "w_type"), SIGNS)
def test_sums_are_exact_at_the_ends_of_both_types(x_type, w_type):
    x, w = (np.array([np.iinfo(t).min, np.iinfo(t).max], t).repeat(70).reshape(2, 70) for t in (x_type, w_type))
    for x_offset, w_offset in itertools.product([-128, 0, 127], repeat=2):
        inputs = [handle(x, 1, x_offset), handle(w, 1, w_offset)]
        [sums] = check(ann.FullyConnectedDescriptor(), *inputs, outputs=[SUMS.with_shape((2, 2))])
        a, b = (t.memory.astype(np.int64) - t.info.quantization.offset for t in inputs)
        np.testing.assert_array_equal(sums, a @ b.T)


@pytest.mark.parametrize(
    ("kind", "rounding", "want"),
    [
        ("convolution", "onnx", [-2, -2, -1, 0, 0, 0, 1, 2, 2]),
        ("convolution", "armnn", [-3, -2, -1, -1, 0, 1, 1, 2, 3]),
        # 5/4 is first rounded to 3/2, and that to 2.
        ("convolution", "tflite", [-3, -2, -1, -1, 1, 1, 2, 2, 3]),
        ("dense", "tflite", [-3, -2, -1, -1, 0, 1, 1, 2, 3]),
    ],
)
def test_quarters_round_as_the_source_does(kind, rounding, want):
    x = handle(np.int8([-10, -6, -5, -2, 1, 2, 5, 6, 10]).reshape(1, 9, 1), 1)
    if kind == "dense":
        params, w = ann.FullyConnectedDescriptor(rounding=rounding), np.int8([[1]])
    else:
        params, w = ann.ConvolutionDescriptor(data_layout="NHWC", rounding=rounding), np.int8([[[1]]])
    assert check(params, x, handle(w, 1), outputs=[stored_as("int8", 4, shape=(1, 9, 1))])[0].ravel().tolist() == want


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("exponents", [(-34, -2), (-3, 5), (100, 120)])
def test_extreme_biases_and_scales(rounding, exponents):
    random = np.random.default_rng(0)
    scales = 2 ** random.uniform(*exponents, 40)
    bias = np.clip(random.uniform(-150, 150, 40) / scales, -(2**31) + 300, 2**31 - 300).astype(np.int32)
    inputs = [random_tensor(random, (1, 9, 1), scale=1), handle(np.ones((40, 1, 1), np.int8), scales, axis=0), bias]
    params = ann.ConvolutionDescriptor(data_layout="NHWC", rounding=rounding)
    outputs = [stored_as("int8", 1, 3, shape=(1, 9, 40))]
    check(params, *inputs, outputs=outputs)
    inputs[1] = handle(np.ones((40, 1), np.int8), scales, axis=0)
    check(ann.FullyConnectedDescriptor(rounding=rounding), *inputs, outputs=outputs)


def _sums_and_kernel(params, x, w):
    with ann.Profiler() as profiler:
        [sums] = check(params, x, w, outputs=output_for(params, [x, w], SUMS))
    return sums, " ".join(event.kernel for event in profiler.events)


def _has_avx2_products():
    return "avx2" in ann.available_isas()


@pytest.mark.parametrize("variant", [0, 1, 4, 5, 8, 11, 22])
@pytest.mark.parametrize(("x_shape", "filters"), [((1, 8, 8, 16), 16), ((2, 7, 13, 32), 48)])
def test_layers_that_suit_winograd(x_shape, filters, variant):
    params = ann.ConvolutionDescriptor(data_layout="NHWC", padding=1, rounding=ROUNDINGS[variant % 3])
    assert len(np.unique(check_layer(params, x_shape, (filters, 3, 3, x_shape[-1]), variant))) > 10


@pytest.mark.host_only
@pytest.mark.parametrize("x_shape", [(1, 6, 150, 16), (1, 41, 23, 144)])
def test_winograd_in_several_blocks(x_shape):
    check_layer(ann.ConvolutionDescriptor(data_layout="NHWC"), x_shape, (32, 3, 3, x_shape[-1]), 4)


@pytest.mark.host_only
@pytest.mark.parametrize("offset", [0, 127, -128])
@pytest.mark.parametrize("signs", [[1] * 6, [1, 1, -1, -1, 1, 1], [1, -1, -1, 1, 1, -1]])
def test_winograd_is_exact_at_the_ends_of_the_range(signs, offset):
    """Equal values give the largest sums, and the other patterns the largest transformed inputs."""
    pattern = np.tile(np.outer(signs, signs), (2, 2))[None, :, :, None].repeat(272, 3)
    x = handle(np.where(pattern > 0, -128, 127).astype(np.int8), 1)
    w = handle(np.int8([-128, 127]).repeat(16)[:, None, None, None] + np.zeros((3, 3, 272), np.int8), 1, offset)
    sums, kernels = _sums_and_kernel(ann.ConvolutionDescriptor(data_layout="NHWC"), x, w)
    assert abs(sums).max() > 2**21
    assert ("int8_winograd" in kernels) == _has_avx2_products()


@pytest.mark.parametrize("rows", [1, 2, 3, 13])
@pytest.mark.parametrize("share", [0.02, 0.3, 1])
def test_pairs_of_products_do_not_saturate(rows, share):
    """A share of both sides is at the ends of the range, so that some steps would saturate in 16 bits and some not."""
    random = np.random.default_rng([rows, int(100 * share)])
    x, w = (
        np.where(random.random(shape) < share, random.choice(ends, shape), random.integers(0, 70, shape))
        for shape, ends in (((rows, 134), [255]), ((23, 134), [-128, 127]))
    )
    sums, kernels = _sums_and_kernel(
        ann.FullyConnectedDescriptor(), handle(x.astype(np.uint8), 1, -128), handle(w.astype(np.int8), 1)
    )
    assert np.array_equal(sums, x @ w.T)
    assert ("int8_paired" in kernels) == _has_avx2_products()


def test_the_cpu_picks_the_kernel():
    if os.environ.get("ARMNN_PY_EMULATED"):
        cpu = os.environ.get("ARMNN_PY_QEMU_CPU", "").partition(",")[0]
        features = {"cortex-a53": set(), "cortex-a72": set(), "max": {"i8mm"}}.get(cpu, {"asimddp"})
    elif (cpu := Path("/proc/cpuinfo")).exists():
        features = set(cpu.read_text().split())
    else:
        pytest.skip("this system does not list its CPU's features")
    x, y = handle(np.ones((1, 64), np.int8), 1), ann.TensorHandle(np.empty((1, 1), np.int32))
    queue = ann.QueueDescriptor(ann.FullyConnectedDescriptor(), [x, x], [y])
    with ann.Profiler() as profiler:
        ann.NeonFullyConnectedWorkload(queue, isa=ann.available_isas()[0]).execute()
    best = "i8mm" if "i8mm" in features else "dot" if features & {"avx512_vnni", "asimddp"} else "widening"
    assert profiler.events[0].kernel.endswith(f"int8_{best}")


def prepared(weights, scale_adjust):
    """As oneDNN's reorder prepares weights for signed inputs."""
    info = stored_as("int8", 0.01, shape=weights.shape).with_format("OIhw4i16o4i")
    result = ann.TensorHandle.allocate(info.with_extra(compensation_mask=1, scale_adjust=scale_adjust))
    ann.NeonReorderWorkload(
        ann.ReorderQueueDescriptor(ann.ReorderDescriptor(), [ann.TensorHandle(weights)], [result])
    ).execute()
    return result


@pytest.mark.parametrize("scale_adjust", [None, 0.5])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_compensated_weights_equal_plain_ones(scale_adjust, dtype):
    random = np.random.default_rng(0)
    weights, bias = random_bytes(random, (18, 5, 3, 3)) & -2, random.integers(-999, 999, 18, np.int32)
    x, params = random_tensor(random, (1, 5, 4, 4), dtype, offset=9), ann.ConvolutionDescriptor(padding=1)
    for like in SUMS, stored_as("int8", 0.3):
        outputs = [like.with_shape((1, 18, 4, 4))]
        [got] = check(params, x, prepared(weights.astype(np.float32), scale_adjust), bias, outputs=outputs)
        np.testing.assert_array_equal(
            got, run_case(ann.CpuRef, params, x, handle(weights, 0.01), bias, outputs=outputs)[0]
        )


def test_the_stored_compensation_is_the_one_used():
    weights = prepared(np.ones((1, 1, 1, 1), np.float32), None)
    weights.buffer[weights.info.format.compensation_offset :].view(np.int32)[0] += 1000
    x = handle(np.int8([[[[5]]]]), 1)
    assert (
        run_case(ann.CpuAcc, ann.ConvolutionDescriptor(), x, weights, outputs=[SUMS.with_shape((1,) * 4)])[0].item()
        == 1005
    )


def test_refusals():
    x, w, y = (stored_as("int8", 0.5, shape=shape) for shape in ((1, 2, 4, 4), (3, 2, 3, 3), (1, 3, 2, 2)))
    params, bias = ann.ConvolutionDescriptor(), ann.TensorInfo((3,), "int32")
    assert ann.NeonConvolutionWorkload.validate([x, w, bias], [y], params)
    assert_refused(params, [x, w.shape], [y], "weights tensor has data type float32")
    assert_refused(params, [x, w, (3,)], [y], "takes int32")
    assert_refused(params, [x, w, bias.with_shape((4,))], [y], "bias has shape")
    assert_refused(params, [x, w, stored_as("int32", 0.5, shape=(3,))], [y], "quantisation of its own")
    assert_refused(params, [x, w, stored_as("int32", [0.25] * 3, 1, 0, (3,))], [y], "quantisation of its own")
    assert_refused(params, [x, stored_as("int8", [1, 1], axis=1, shape=w.shape)], [y], "along axis 1")
    assert_refused(params, [stored_as("int8", [1, 1], axis=1, shape=x.shape), w], [y], "one scale for the tensor")
    assert_refused(params, [stored_as("int8", 1, 128, shape=x.shape), w], [y], "offset 128")
    assert_refused(params, [stored_as("int8", 1e-60, shape=x.shape), w], [y], "float32 cannot hold")
    assert_refused(params, [stored_as("uint16", 1, shape=x.shape), w], [y], "quantised uint16")
    sums = ann.TensorInfo(y.shape, "int32")
    assert_refused(params, [stored_as("int16", 1, shape=x.shape), w], [sums], "cannot hold the sums of int16")
    assert_refused(params, [x, w, ann.TensorInfo((3,), "int64")], [y], "takes int32")
    assert_refused(params, [x, w], [y.shape], "output has data type float32")
    assert_refused(params, [x, w], [stored_as("int32", 1, shape=y.shape)], "sums as they are")
    assert_refused(params, [x, w.with_extra(compensation_mask=3)], [y], "compensation_mask 3")
    assert_refused(params, [x, w.with_extra(scale_adjust=0.3)], [y], "scale_adjust")
    assert_refused(ann.ConvolutionDescriptor(activation="tanh"), [x, w], [y], "only RELU")
    assert_refused(ann.ConvolutionDescriptor(residual=True), [x, w, y], [y], "residual")
    assert_refused(ann.ConvolutionDescriptor(algorithm="winograd_2x2"), [x, w], [y], "not exact")
