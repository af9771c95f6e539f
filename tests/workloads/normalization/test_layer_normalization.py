import dataclasses

import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import LayerNormalizationDescriptor as Descriptor
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, peer, run_model, run_onnxruntime

AFFINE = {"use_scale": True, "use_shift": True}
TRAINING = Descriptor(propagation="forward_training", **AFFINE)
BACKWARD = Descriptor(propagation="backward", **AFFINE)
every_kind = pytest.mark.parametrize("propagation", [kind.name for kind in ann.PropagationKind])


def tensors(params, *shape, dtype=np.float32):
    rows, row = shape[: params.axis], shape[params.axis :]
    made = {
        "src": sample(*shape, mean=0.5, dtype=dtype),
        "diff_dst": sample(*shape, seed=1, dtype=dtype),
        "mean": sample(*rows, mean=0.5, spread=0.1),
        "variance": sample(*rows, mean=1, spread=0.1),
        "scale": sample(*row, seed=2, dtype=dtype),
        "shift": sample(*row, seed=3),
        "scale_shift": sample(2, *row, seed=4, dtype=dtype),
    }
    return [made[name] for name in params.input_names]


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33, 65, 1025, 2048, 2049])
def test_widths_around_each_block(width):
    for params in (TRAINING, BACKWARD):
        check(params, *tensors(params, 3, width))


@pytest.mark.parametrize("shape", [(63, 5), (65, 5), (2049, 20), (150, 300)])
def test_row_counts_around_each_block_and_task(shape):
    for params in (TRAINING, BACKWARD):
        check(params, *tensors(params, *shape), tolerance=3e-5)


@pytest.mark.host_only
def test_an_output_beyond_the_caches_has_the_same_bits():
    x, scale = sample(7, 203), sample(203)
    np.testing.assert_array_equal(
        ann.ops.layer_norm(np.tile(x, (2400, 1)), scale), np.tile(ann.ops.layer_norm(x, scale), (2400, 1))
    )


@every_kind
@pytest.mark.parametrize("affine", [(), ("use_scale",), ("use_shift",), tuple(AFFINE), ("use_scale_shift",)])
def test_flags(propagation, affine):
    for rms, given in np.ndindex(2, 2):
        params = Descriptor(propagation=propagation, rms=rms, use_global_stats=given, **dict.fromkeys(affine, True))
        check(params, *tensors(params, 2, 3, 19))


@every_kind
@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_halves(propagation, dtype):
    params = Descriptor(propagation=propagation, use_scale_shift=True)
    check(params, *tensors(params, 5, 37, dtype=dtype))


@pytest.mark.parametrize("axis", [0, 2, -4, 4])
@pytest.mark.host_only
def test_axis(axis):
    for params in (dataclasses.replace(params, axis=axis) for params in (TRAINING, BACKWARD)):
        check(params, *tensors(params, 2, 3, 2, 4, 5))


@every_kind
@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (2, 0, 4)])
@pytest.mark.host_only
def test_empty(propagation, shape):
    params = Descriptor(propagation=propagation, **AFFINE)
    check(params, *tensors(params, *shape))


@pytest.mark.parametrize("mean", [1, 1.7, 2, 1_000, 10_000, 1e7])
@pytest.mark.parametrize("width", [7, 5000])
def test_large_means(mean, width):
    check(Descriptor(propagation="forward_training"), sample(3, width, mean=mean), tolerance=2e-6)


@pytest.mark.parametrize("eps", [1e-5, 1e-12, 0])
def test_constant_rows_give_the_shift(eps):
    x, shift = np.float32([[0], [0.1], [-777.7], [1e7], [3e38], [1e-40]]).repeat(197, 1), sample(197)
    [y] = check(Descriptor(use_shift=True, eps=eps), x, shift)
    assert (y == shift).all()


@pytest.mark.parametrize("rms", [False, True])
def test_squares_beyond_the_type(rms):
    check(Descriptor(rms=rms), sample(2, 100, spread=20_000, dtype=np.float16))
    check(Descriptor(rms=rms), sample(2, 100, spread=1e30))
    check(Descriptor(rms=rms, eps=0), sample(2, 100, spread=1e-30))


@pytest.mark.parametrize("mean", [30, 1e4, -1e6])
def test_gradients_do_not_suffer_from_the_rounding_of_a_large_mean(mean):
    x, dy, scale = sample(5, 70, mean=mean), sample(5, 70, seed=1), sample(70, seed=2)
    _, *statistics = ann.ops.layer_norm_training(x, scale)
    centred = (x - x.mean(1, keepdims=True, dtype=float)).astype(np.float32)
    expected = ann.ops.layer_norm_backward(centred, dy, *ann.ops.layer_norm_training(centred, scale)[1:], scale)
    for got, want in zip(check(BACKWARD, x, dy, *statistics, scale, scale), expected, strict=True):
        assert_close(got, want, 1e-6)


def test_a_mean_that_is_not_the_rows_own_is_used_as_given():
    x, dy, ones = sample(2, 70, mean=100), sample(2, 70, seed=1), np.ones(70, np.float32)
    _, diff_scale, _ = check(BACKWARD, x, dy, np.float32([99, 99]), np.float32([4, 4]), ones, ones)
    assert_close(diff_scale, (dy * (x - 99) / 2).sum(0))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_row_of_one_element_has_no_gradient(dtype):
    x, dy, scale = sample(70, 1, dtype=dtype), sample(70, 1, seed=1, dtype=dtype), np.float32([1.7])
    _, *statistics = check(TRAINING, x, scale, scale)
    diff_x, diff_scale, _ = check(BACKWARD, x, dy, *statistics, scale, scale)
    assert not diff_x.any()
    assert not diff_scale.any()


def test_nan_stays_in_its_row():
    x = sample(4, 40)
    x[1, 39], x[2, 0] = np.nan, np.inf
    assert np.isnan(*check(Descriptor(), x)).sum(1).tolist() == [0, 40, 40, 0]


def in_format(array, tag):
    handle = ann.TensorHandle.allocate(ann.TensorInfo(array.shape, array.dtype, format=tag))
    handle.info.format.write(handle.buffer, array)
    return handle


@pytest.mark.parametrize("params", [TRAINING, BACKWARD, Descriptor(use_global_stats=True, use_scale_shift=True)])
@pytest.mark.parametrize(
    "tags",
    [("ntc", "ntc", "nt"), ("ntc", "tnc", "tn"), ("tnc", "ntc", "nt"), ("cba", "cba", "nt"), ("acb", "tnc", "tn")],
)
@pytest.mark.host_only
def test_each_tensor_has_its_own_format(params, tags):
    src, other, statistics = tags
    by_name = {"src": src, "dst": other, "diff_dst": other, "diff_src": src, "scale_shift": "ba"}
    by_name |= {"mean": statistics, "variance": "nt"}
    arrays = tensors(params, 4, 3, 19)
    plain = check(params, *arrays)
    inputs = [in_format(x, by_name.get(name, "a")) for name, x in zip(params.input_names, arrays)]
    outputs = [ann.TensorInfo(y.shape, format=by_name.get(name)) for name, y in zip(params.output_names, plain)]
    for got, want in zip(check(params, *inputs, outputs=outputs), plain):
        assert_close(got, want)


@pytest.mark.parametrize(("params", "shared"), [(TRAINING, 0), (BACKWARD, 0), (BACKWARD, 1)])
@pytest.mark.parametrize("tag", ["tnc", "ntc", "cba"])
@pytest.mark.host_only
def test_in_place(params, shared, tag):
    arrays = tensors(params, 4, 3, 19)
    inputs = [in_format(x, tag) if x.ndim == 3 else ann.TensorHandle(x) for x in arrays]
    expected = check(params, *arrays)
    outputs = [inputs[shared], *(ann.TensorHandle(np.empty_like(y)) for y in expected[1:])]
    ann.NeonLayerNormalizationWorkload(ann.LayerNormalizationQueueDescriptor(params, inputs, outputs)).execute()
    for output, want in zip(outputs, expected):
        assert_close(output.to_numpy(), want)


def test_the_result_may_not_overwrite_the_scale():
    scale = sample(1, 8)
    with pytest.raises(ann.InvalidArgumentError, match="overlaps input 1"):
        ann.ops.layer_norm(sample(1, 8), scale[0], out=scale)


def test_refusals():
    x, row, rows = (2, 3, 8), (8,), (2, 3)
    assert_refused(BACKWARD, [x, x, rows, row, row], [x, row, row], "expected 6 .* diff_dst, mean, variance, scale")
    assert_refused(TRAINING, [x, row, row], [x], "outputs is 1; expected 3")
    assert_refused(TRAINING, [x, row, row], [x, rows, (6,)], r"variance has shape \(6,\); expected \(2, 3\)")
    assert_refused(Descriptor(use_global_stats=True), [x, (3, 2), rows], [x], r"mean, .* expected \(2, 3\)")
    assert_refused(Descriptor(use_scale_shift=True), [x, row], [x], r"scale_shift, .* expected \(2, 8\)")
    assert_refused(Descriptor(use_scale_shift=True, use_shift=True), [x, (2, 8), row], [x], "choose one form")
    assert_refused(Descriptor(axis=3), [x], [x], "from -3 to 2")
    assert_refused(Descriptor(eps=-1), [x], [x], "eps is -1")
    assert_refused(Descriptor(), [ann.TensorInfo(x, "int8")], [x], "src has data type int8")
    assert_refused(Descriptor(), [ann.TensorInfo((2, 16, 3, 3), format="nChw8c")], [(2, 16, 3, 3)], "reorder it first")


@pytest.mark.host_only
@pytest.mark.parametrize(("shape", "axis"), [((300, 97), -1), ((4, 5, 6, 7), 2)])
def test_gradients_are_pytorchs(shape, axis):
    torch = peer("torch")
    x, dy, _, _, scale, shift = tensors(dataclasses.replace(BACKWARD, axis=axis), *shape)
    leaves = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in (x, scale, shift)]

    result = torch.nn.functional.layer_norm(leaves[0], scale.shape, *leaves[1:])
    y, mean, variance = ann.ops.layer_norm_training(x, scale, shift, axis=axis)
    ours = [y, *ann.ops.layer_norm_backward(x, dy, mean, variance, scale, axis=axis)]
    for got, want in zip(ours, [result, *torch.autograd.grad(result, leaves, torch.tensor(dy))], strict=True):
        assert_close(got, want.detach().numpy())

    result = torch.nn.functional.rms_norm(leaves[0], scale.shape, leaves[1], 1e-5)
    fields = {"axis": axis, "rms": True, "use_scale": True}
    y, square = check(Descriptor(propagation="forward_training", **fields), x, scale)
    ours = [y, *check(Descriptor(propagation="backward", **fields), x, dy, square, scale)]
    for got, want in zip(ours, [result, *torch.autograd.grad(result, leaves[:2], torch.tensor(dy))], strict=True):
        assert_close(got, want.detach().numpy())


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("axis", "scale", "bias"), [(-1, (5,), (5,)), (1, (4, 5), (5,)), (1, (4, 1), (4, 5)), (-1, (3, 1, 5), (1, 1, 5))]
)
def test_onnx_broadcasts_and_gives_statistics(axis, scale, bias):
    body = f"y, mean, inverse = LayerNormalization<axis={axis}>(x, s, b) r = RMSNormalization<axis={axis}>(x, s)"
    model = onnx_model(
        f"g (float[N,4,C] x) => (y, mean, inverse, r) {{ {body} }}", 23, s=sample(*scale), b=sample(*bias)
    )
    x = {"x": sample(3, 4, 5, mean=1)}
    want = peer("onnx.reference").ReferenceEvaluator(model).run(None, x)
    for got, expected in zip(run_model(model, x).values(), want, strict=True):
        assert_close(got, expected)


@pytest.mark.host_only
def test_onnx_follows_rows_in_another_order():
    body = "t = Transpose<perm=[1,0,2]>(x) y = LayerNormalization(t, s)"
    model, x = onnx_model(f"g (float[3,4,5] x) => (float[4,3,5] y) {{ {body} }}", s=sample(5)), {"x": sample(3, 4, 5)}
    assert_close(run_model(model, x)["y"], run_onnxruntime(model, x)["y"])
