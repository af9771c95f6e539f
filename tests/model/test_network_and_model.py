import logging

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import InvalidArgumentError
from armnn_py.testing import assert_close, poisoned, sample
from tests.support.models import run_model, workloads_run

ADD, MUL = (ann.ElementwiseBinaryDescriptor(operation=name) for name in ("add", "mul"))
NORM = ann.InstanceNormalizationDescriptor()


@pytest.fixture
def network():
    network = ann.Network()
    left, right = (network.add_input(name, ("batch", 3)) for name in ("left", "right"))
    network.add_output("sum", network.add_layer(ADD, left, right))
    network.add_output("product", network.add_layer(MUL, left, right))
    return network


def test_shapes_are_inferred_with_names():
    network = ann.Network()
    x = network.add_input("x", ("batch", 3, "side", None), "float16")
    params = ann.ConvolutionDescriptor(padding=[2, 0])
    network.add_output("y", network.add_layer(params, x, sample(5, 3, 3, 3, dtype=np.float16)))
    model = ann.Model(network)
    assert list(map(str, model.outputs["y"].shape[:3])) == ["batch", "5", "side+2"]
    assert model.inputs["x"].data_type is model.outputs["y"].data_type is ann.DataType.FLOAT16
    assert model.run({"x": sample(2, 3, 4, 6)})["y"].shape == (2, 5, 6, 4)
    with pytest.raises(InvalidArgumentError, match=r"layer 'Convolution_0' \(Convolution\): the kernel spans"):
        model.run({"x": sample(2, 3, 4, 2)})


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda n: n.add_input("left", [1]), "an input 'left' already"),
        (lambda n: n.add_input("x", 3), "the shape is 3"),
        (lambda n: n.add_input("x", "NCHW"), "the shape is 'NCHW'"),
        (lambda n: n.add_input("x", [-1]), "negative"),
        (lambda n: n.add_input(0, [1]), "name is 0"),
        (lambda n: n.add_output("sum", n.add_constant(1.0)), "an output 'sum' already"),
        (lambda n: n.add_output("y", "left"), "not a tensor of this network"),
        (lambda n: n.add_layer(NORM, ann.Network().add_input("x", (1, 2, 3))), "not a tensor of this network"),
        (lambda n: n.add_layer(NORM, sample(2, 3), name="n1"), r"layer 'n1' \(InstanceNormalization\): .*rank 2"),
        (lambda n: n.add_layer(ADD, 1.0), "number of inputs is 1"),
        (lambda n: n.add_layer("relu", 1.0), "expected an operator's descriptor"),
        (lambda n: ann.Model(ann.Network()), "no output"),
        (lambda n: ann.Model("model.onnx"), "use load"),
        (lambda n: ann.Model(n, backends="CpuAcc"), "expected a list"),
        (lambda n: ann.Model(n, backends=[]), "expected a list"),
    ],
)
def test_building_errors(network, misuse, message):
    with pytest.raises(InvalidArgumentError, match=message):
        misuse(network)


def test_a_model_is_apart_from_its_network_and_constants():
    network, constant = ann.Network(), np.float32([1, 2])
    y = network.add_layer(ADD, network.add_input("x", [2]), constant)
    network.add_output("y", y)
    model = ann.Model(network)
    constant[:] = 0
    network.add_output("z", y)
    assert {name: y.tolist() for name, y in model.run({"x": [10, 20]}).items()} == {"y": [11, 22]}


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_outputs_are_new_arrays_whatever_they_come_from(backend):
    network, given = ann.Network(), np.float32([1, 2])
    x, constant = network.add_input("x", [2]), network.add_constant([5.0, 6.0])
    network.add_input("unused", [])
    doubled = network.add_layer(ADD, x, x)
    tensors = {"z": doubled, "again": doubled, "x": x, "c": constant, "later": network.add_layer(MUL, doubled, x)}
    for name, tensor in tensors.items():
        network.add_output(name, tensor)
    model = ann.Model(network, backends=[backend])
    for _ in range(2):
        outputs = model.run({"unused": 0, "x": given})
        assert list(outputs) == list(tensors)
        for array, expected in zip(outputs.values(), [[2, 4], [2, 4], [1, 2], [5, 6], [2, 8]]):
            assert array.tolist() == expected
            array.fill(-1)


def test_many_shapes_and_forms(network):
    model = ann.Model(network)
    for batch in [*range(40), 1]:
        left, right = sample(batch, 3), sample(batch, 3, seed=1)
        outputs = model.run({"right": np.asfortranarray(right, ">f8"), "left": left})
        np.testing.assert_array_equal(outputs["product"], left * right, strict=True)


def test_out(network):
    model, inputs, kept = ann.Model(network), {"left": [[1, 2, 3]], "right": [[4, 5, 6]]}, sample(1, 3)
    outputs = model.run(inputs, out={"product": kept})
    assert list(outputs) == ["sum", "product"]
    assert outputs["product"] is kept
    assert model.run(inputs, out=outputs)["sum"] is outputs["sum"]
    assert [y.tolist() for y in outputs.values()] == [[[5, 7, 9]], [[4, 10, 18]]]


X = sample(2, 3)
X.flags.writeable = False
GOOD = {"left": X, "right": X}


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        (X, {}, "came as a ndarray; expected a dict by name: the model's inputs are 'left', 'right'"),
        ({"left": X}, {}, "input 'right' is missing"),
        ({"left": X, "rihgt": X}, {}, r"no input 'rihgt' \(did you mean 'right'\?\)"),
        (GOOD | {0: X}, {}, "no input 0"),
        (GOOD | {"right": X[0]}, {}, r"input 'right' has shape \(3,\); expected \(batch, 3\)"),
        (GOOD | {"right": X.T}, {}, r"input 'right' has shape \(3, 2\)"),
        (GOOD | {"right": sample(4, 3)}, {}, r"layer .*\(2, 3\) and \(4, 3\) do not broadcast"),
        (GOOD | {"right": X.astype(int)}, {}, "input 'right': the data type is int64; expected float32"),
        (GOOD | {"right": None}, {}, "input 'right'"),
        (GOOD, {"produce": X}, "no output 'produce'"),
        (GOOD, {"product": np.zeros((2, 3))}, "output 'product': the buffer is float64"),
        (GOOD, {"product": sample(3, 2).T}, "output 'product'.*not contiguous"),
        (GOOD, {"product": X}, "output 'product' is read-only"),
    ],
)
def test_run_errors_come_before_any_write(network, inputs, out, message):
    untouched = poisoned((2, 3), np.float32)
    with pytest.raises(InvalidArgumentError, match=message):
        ann.Model(network).run(inputs, out={"sum": untouched} | out)
    assert np.isnan(untouched).all()


def test_overlapping_outputs_are_named(network):
    model, y = ann.Model(network), sample(2, 3)
    with pytest.raises(InvalidArgumentError, match="output 'product' overlaps output 'sum'"):
        model.run(GOOD, out={"sum": y, "product": y})
    with pytest.raises(InvalidArgumentError, match="output 'sum' overlaps input 'right'"):
        model.run(GOOD | {"right": y}, out={"sum": y})
    np.testing.assert_array_equal(y, sample(2, 3))


def test_fallback_is_along_the_listed_back_ends_and_is_logged(caplog):
    network, sine = ann.Network(), ann.ActivationDescriptor(function="sin")
    for name, data_type in [("single", "float32"), ("double", "float64"), ("another", "float64")]:
        network.add_output(name, network.add_layer(sine, network.add_input(name, (1, 1, 2), data_type), name=name))
    with pytest.raises(ann.UnsupportedError, match=r"(?s)cannot run on CpuAcc.*'double', 'another'.*float64"):
        ann.Model(network)
    with caplog.at_level(logging.WARNING, "armnn_py"):
        model = ann.Model(network, backends=["CpuAcc", "CpuRef"])
    assert "'double' (Activation) and 1 more run on CpuRef" in caplog.text
    assert "single" not in caplog.text
    ran = workloads_run(model, dict.fromkeys(model.inputs, sample(1, 1, 2)))
    assert ran == ["Activation", "RefActivation", "RefActivation"]


def test_another_back_end_between_native_layers_is_handed_no_fused_layer():
    seen = []

    class Spy(ann.RefInstanceNormalizationWorkload):
        @classmethod
        def emit(cls, params, *rest):
            seen.append(params)
            super().emit(params, *rest)

    network, convolution = ann.Network(), ann.ConvolutionDescriptor()
    y = network.add_layer(convolution, network.add_input("x", (1, 2, 5, 5)), sample(3, 2, 2, 2))
    y = network.add_layer(ann.ActivationDescriptor(function="relu"), network.add_layer(NORM, y))
    network.add_output("y", network.add_layer(convolution, y, sample(2, 3, 2, 2)))
    inputs, backends = {"x": sample(1, 2, 5, 5)}, [ann.WorkloadFactory("Spy", {type(NORM): Spy}), "CpuAcc"]
    assert_close(ann.Model(network, backends=backends).run(inputs)["y"], run_model(network, inputs)["y"])
    assert seen == [NORM]
