from fractions import Fraction

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import onnx_model, run_model, run_onnxruntime, workloads_run

X = sample(1, 2, 5, 8)
UP, MIXED = np.float32([1, 1, 2, 1.5]), np.float32([1, 1, 0.625, 2.5])


def resizing(node, inputs=""):
    return f"g (float[1,2,H,W] x{inputs}) => (float[1,2,?,?] y) {{ y = {node} }}"


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize(
    ("opset", "node", "constants"),
    [
        (7, "Upsample<mode=MODE, scales=[1.0, 1.0, 2.0, 1.5]>(x)", {}),
        (9, "Upsample<mode=MODE>(x, scales)", {"scales": UP}),
        (10, "Resize<mode=MODE>(x, scales)", {"scales": MIXED}),
        (11, "Resize<mode=MODE>(x, none, none, sizes)", {"none": np.float32([]), "sizes": [1, 2, 7, 3]}),
        (
            11,
            'Resize<mode=MODE, coordinate_transformation_mode="tf_half_pixel_for_nn">(x, none, scales)',
            {"none": np.float32([]), "scales": UP},
        ),
        (13, 'Resize<mode=MODE>(x, "", scales)', {"scales": np.float32([1, 1, 1.4, 0.5])}),
        (18, 'Resize<mode=MODE, axes=[3, 2]>(x, "", "", sizes)', {"sizes": [3, 9]}),
    ],
)
def test_each_opset_against_onnxruntime(mode, opset, node, constants):
    model = onnx_model(resizing(node.replace("MODE", f'"{mode}"')), opset, **constants)
    assert_close(run_model(model, {"x": X})["y"], run_onnxruntime(model, {"x": X})["y"])


@pytest.mark.parametrize(("opset", "node"), [(9, "Upsample(x, scales)"), (19, 'Resize(x, "", scales)')])
def test_scales_that_change_between_runs(opset, node):
    model = ann.load(onnx_model(resizing(node, ", float[4] scales"), opset))
    for factor in (2, 3, 2):
        y = model.run({"x": X, "scales": np.float32([1, 1, 1, factor])})["y"]
        np.testing.assert_array_equal(y, X.repeat(factor, axis=3))


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize(("opset", "operator"), [(9, "Upsample"), (10, "Resize")])
def test_scales_from_shapes_act_as_constants_do(opset, operator, mode):
    node = f'{operator}<mode="{mode}">(x, scales)'
    text = f"""g (float[1,2,H,W] x, int64[2] sizes) => (y) {{
        shape = Shape(x) own = Gather(shape, axes) before = Cast<to=1>(own) after = Cast<to=1>(sizes)
        ratios = Div(after, before) scales = Concat<axis=0>(ones, ratios) y = {node}
    }}"""
    source = onnx_model(text, opset, axes=[2, 3], ones=np.float32([1, 1]))
    model, reference = ann.load(source), ann.load(source, backends=["CpuRef"])
    assert not model.compiled.runner.program.python_steps
    assert model.outputs["y"].shape[:2] == (1, 2)
    for before, after in np.random.default_rng(0).integers(2, 60, (40, 2, 2)):
        inputs = {"x": sample(1, 2, *before), "sizes": after}
        fixed = onnx_model(resizing(node), opset, scales=np.float32([1, 1, *after]) / np.float32([1, 1, *before]))
        y = model.run(inputs)["y"]
        np.testing.assert_array_equal(y, ann.load(fixed).run({"x": inputs["x"]})["y"], strict=True)
        assert_close(y, reference.run(inputs)["y"])


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf, 1e-40, 1e-20, 0.01, 1e17, 3e38])
def test_computed_scales_that_make_no_sense(scale):
    model = ann.load(onnx_model(resizing('Resize(x, "", scales)', ", float[4] scales")))
    with pytest.raises(ann.ArmnnError, match=r"above 0|turn empty|max_memory"):
        model.run({"x": X, "scales": np.float32([1, 1, 1, scale])})


def test_a_crop_and_sizes_given_at_run_time():
    node = 'Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize", axes=[2, 3]>(x, roi, "", sizes)'
    model = onnx_model(resizing(node, ", float[4] roi, int64[2] sizes"))
    y = run_model(model, {"x": X, "roi": np.float32([0.25, 1, 0.75, 0]), "sizes": np.int64([3, 8])})["y"]
    np.testing.assert_array_equal(y, X[:, :, 1:4, ::-1])


@pytest.mark.parametrize("is_constant", [True, False])
def test_follows_a_channels_last_neighbour(is_constant):
    text = f"""g (float[1,4,5,3] x{"" if is_constant else ", float[4] scales"}) => (float[1,?,?,3] y) {{
        first = Transpose<perm=[0,3,1,2]>(x)
        resized = Resize<mode="linear">(first, "", scales)
        y = Transpose<perm=[0,2,3,1]>(resized)
    }}"""
    x, scales = sample(1, 4, 5, 3), {"scales": np.float32([1, 1, 2, 3])}
    model, inputs = onnx_model(text, **scales if is_constant else {}), {"x": x, **({} if is_constant else scales)}
    expected = ann.ops.resample(x, factors=(2, 3), method="linear", data_layout="NHWC")
    np.testing.assert_array_equal(run_model(model, inputs)["y"], expected)
    assert not is_constant or "Transpose" not in workloads_run(ann.load(model), inputs)


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("Resize(x)", "exactly one"),
        ('Resize(x, "", scales, sizes)', "exactly one"),
        ('Resize<axes=[2, 3]>(x, "", scales)', "expected 2 items"),
        ('Resize<mode="area">(x, "", computed)', "method is 'area'"),
        ('Resize<axes=[4]>(x, "", computed)', "axes are"),
        ('Resize<coordinate_transformation_mode="tf_crop_and_resize">(x, scales, "", sizes)', "roi is"),
    ],
)
def test_refusals_come_at_load(node, reason):
    with pytest.raises(ann.ArmnnError, match=reason):
        ann.load(onnx_model(resizing(node, ", float[4] computed"), scales=UP, sizes=[1, 2, 3, 3]))


@pytest.mark.parametrize("fraction", ["1/3", "2/5", "4/5", "1/7", "3/5", "13/10", "5/3"])
def test_a_scale_is_the_fraction_that_was_meant(fraction):
    scale, x = Fraction(fraction), np.arange(2 * 210, dtype=np.float32).reshape(1, 2, 1, 210)
    node = 'Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, "", scales)'
    y = run_model(onnx_model(resizing(node), scales=np.float32([1, 1, 1, scale])), {"x": x})["y"]
    np.testing.assert_array_equal(y, x[..., [i // scale for i in range(int(210 * scale))]])


@pytest.mark.host_only
@pytest.mark.parametrize("scales", [(1.1, 1.1), (1.1, 2), (1.1, 0.5), (1 / 3, 0.4), (0.8, 1 / 3)])
@pytest.mark.parametrize(
    ("opset", "node"),
    [
        (10, "Resize(x, scales)"),
        *((19, f'Resize<mode="{mode}">(x, "", scales)') for mode in ("nearest", "linear", "cubic")),
    ],
)
def test_decimal_scales_and_those_that_keep_a_size(opset, node, scales):
    model = onnx_model(resizing(node), opset, scales=np.float32([1, 1, *scales]))
    assert_close(run_model(model, {"x": X})["y"], run_onnxruntime(model, {"x": X})["y"])
