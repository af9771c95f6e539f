"""What a TFLite file may hold, and the errors for what it may not."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.support.models import run_model, workloads_run
from tests.support.tflite_files import RELU6, SAME, SIGN_BIT, Builder

WEIGHTS = sample(4, 3, 3, 2, spread=0.3)


def convolution(weights=lambda file: WEIGHTS, **options):
    file = Builder()
    x = file.input("image", (-1, 5, 5, 2))
    options = {"padding": SAME, "stride_h": 1, "stride_w": 1, "fused_activation_function": RELU6, **options}
    file.add("CONV_2D", x, weights(file), sample(4), out=file.tensor(name="features"), **options)
    return file


def content_of(file):
    return file.build(*file.nodes[-1]["outputs"])


def features(file):
    return run_model(content_of(file), {"image": sample(2, 5, 5, 2)})["features"]


def test_inputs_and_outputs_go_by_name_and_a_fused_activation_stays_fused():
    model = ann.load(content_of(convolution()))
    assert model.inputs["image"].shape[1:] == (5, 5, 2)
    assert model.outputs["features"].shape == (model.inputs["image"].shape[0], 5, 5, 4)
    assert workloads_run(model, {"image": sample(3, 5, 5, 2)}) == ["Convolution"]
    with pytest.raises(ann.InvalidArgumentError, match=r"'image' has shape \(1, 2, 5, 5\)"):
        model.run({"image": sample(1, 2, 5, 5)})


def test_float16_weights_are_widened_at_load():
    halves = WEIGHTS.astype(np.float16)
    file = convolution(lambda file: file.add("DEQUANTIZE", halves, out=file.tensor()))
    assert np.array_equal(features(file), features(convolution(lambda file: halves.astype(np.float32))))
    assert workloads_run(ann.load(content_of(file)), {"image": sample(1, 5, 5, 2)}) == ["Convolution"]


@pytest.mark.parametrize("scales", [[0.01], [0.01, 0.02, 0.03, 0.005]])
@pytest.mark.parametrize("stored", ["int8", "uint8", "int4"])
def test_hybrid_weights_of_each_stored_type(scales, stored):
    steps = sample(*WEIGHTS.shape, spread=4.6 if stored == "int4" else 70).round().clip(-127, 127).astype(np.int8)
    steps = steps.clip(-8, 7) if stored == "int4" else steps
    nibbles = steps.view(np.uint8).ravel() & 15
    data = (nibbles[::2] | nibbles[1::2] << 4) if stored == "int4" else steps
    file = convolution(lambda file: file.tensor(stored, (scales, 0, 0), steps.shape, data=data.tobytes()))
    assert np.array_equal(features(file), features(convolution(lambda file: file.constant(steps, (scales, 0, 0)))))
    in_floats = convolution(lambda file: steps * np.float32(scales).reshape(-1, 1, 1, 1))
    assert_close(features(file), features(in_floats), 0.1)


def test_empty_and_repeated_names_are_told_apart():
    file = Builder()
    a, b = file.input("x", (2,)), file.input("x", (2,))
    difference = file.add("SUB", a, b, out=file.tensor(name=""))
    outputs = ann.load(file.build(difference, difference, b)).run({"x#0": [5, 7], "x#1": [1, 2]})
    assert {name: y.tolist() for name, y in outputs.items()} == {"#2": [4, 5], "x#1": [1, 2]}


def test_one_refusal_lists_every_node_at_fault():
    file = convolution(fused_activation_function=SIGN_BIT)
    y = file.add("Ours", file.nodes[0]["outputs"][0], out=file.tensor(name="boxes"))
    y = file.add("RELU", y)
    y = file.add("SKIP_GRAM", y, out=file.tensor(name="filtered;and;more"))
    y = file.add("FULLY_CONNECTED", y, sample(2, 4), out=file.tensor(name="scores"), weights_format=1)
    file.add("ABS", y, out=file.tensor("string", name="words"))
    with pytest.raises(ann.UnsupportedError) as raised:
        ann.load(content_of(file))
    assert str(raised.value).split("\n  ")[1:] == [
        "node 'features' (CONV_2D): the fused activation SIGN_BIT is not supported",
        "node 'boxes' (Ours): the custom operator is not supported",
        "node 'filtered' (SKIP_GRAM): the operator is not supported",
        "node 'scores' (FULLY_CONNECTED): the option(s) weights_format=1 are not supported",
    ]


def test_a_refusal_has_one_line_for_each_cause():
    file = Builder()
    y = x = file.input("x", (2,))
    for index in range(5):
        y = file.add("SKIP_GRAM", y, out=file.tensor(name=f"s{index}"))
    words = file.add("ABS", x, out=file.tensor("string", name="words"))
    with pytest.raises(ann.UnsupportedError) as raised:
        ann.load(file.build(y, file.add("ABS", words, out=file.tensor("string"))))
    assert str(raised.value).split("\n  ")[1:] == [
        "5 nodes (SKIP_GRAM), 's0', 's1', 's2' and 2 more: the operator is not supported",
        "node 'words' (ABS): tensor 'words': the data type STRING is not supported",
    ]


@pytest.mark.host_only
def test_a_file_that_is_cut_short_anywhere_is_a_parse_error():
    content = content_of(convolution())
    for length in range(len(content.rstrip(b"\0"))):
        with pytest.raises(ann.ParseError):
            ann.load(content[:length])


@pytest.mark.parametrize(
    ("quantization", "message"),
    [
        *(((scale, 0), f"scale is {scale}; expected a finite value") for scale in (np.inf, np.nan)),
        (([0.1, 0.2, 0.3], 0, 0), r"3 scales along axis 0, but the shape is \(4, 3, 3, 2\)"),
        (([0.1] * 4, 0, 7), "along axis 7"),
        (([0.1] * 4, [0, 0], 0), "2 offsets; expected 1 or 4"),
        ((0.1, 200), "zero point is 200, which int8 cannot hold"),
    ],
)
def test_bad_quantisation(quantization, message):
    file = convolution(lambda file: file.constant(np.ones(WEIGHTS.shape, np.int8), quantization))
    with pytest.raises(ann.ParseError, match=f"tensor 't1': .*{message}"):
        ann.load(content_of(file))


@pytest.mark.parametrize(
    ("records", "index", "changes", "message"),
    [
        ("tensors", 2, {"data": b"1234"}, r"4 bytes of data; float32 \(4, 3, 3, 2\) needs 288"),
        ("tensors", 2, {"data": None}, "read before anything produces it"),
        ("tensors", 0, {"shape": (1, -5, 5, 2)}, "negative dimension"),
        ("tensors", 0, {"shape": (1, 5, 5, 3)}, "channels"),
        ("tensors", 1, {"type": "INT32"}, "but the file declares int32"),
        ("nodes", 0, {"inputs": [0, 99, 3]}, "refers to tensor 99"),
        ("nodes", 0, {"inputs": [0, -1, 3]}, "'weights' is left out"),
        ("nodes", 0, {"inputs": [0]}, "missing a required argument: 'weights'"),
        ("nodes", 0, {"outputs": [1, 1]}, "2 output"),
        ("nodes", 0, {"options": {}}, r"strides is \(0, 0\)"),
        ("nodes", 0, {"options": {"padding": 9}}, "padding is 9"),
    ],
)
def test_a_file_that_contradicts_itself(records, index, changes, message):
    file = convolution()
    getattr(file, records)[index].update(changes)
    with pytest.raises(ann.ParseError, match=message):
        ann.load(content_of(file))
