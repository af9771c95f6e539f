"""A whole model as an operator of PyTorch."""

import copy
import gc
import io

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.language_models import language_model

pytestmark = pytest.mark.host_only


def model_of(seed=0, data_type="float32"):
    network = ann.Network()
    x, extra = (
        network.add_input("x", ("n", 3, None, None), data_type),
        network.add_input("extra", ("n", 1, 1, 1), data_type),
    )
    weights = network.add_constant(sample(4, 3, 3, 3, seed=seed), data_type)
    y = network.add_layer(ann.ConvolutionDescriptor(strides=2, padding=1), x, weights)
    network.add_output("y", network.add_layer(ann.ElementwiseBinaryDescriptor(operation="add"), y, extra))
    network.add_output("x again", x)
    return ann.Model(network)


@pytest.fixture
def inputs_of(torch):
    def make(batch, height, extras=None):
        x, extra = sample(batch, 3, height, height + 3), sample(extras or batch, 1, 1, 1)
        return {"x": torch.from_numpy(x), "extra": torch.from_numpy(extra)}

    return make


def assert_runs_as(model, function, inputs):
    got, want = function(inputs), model.run(inputs)
    assert list(got) == list(want)
    assert all(got[name].tolist() == want[name].tolist() for name in want)


def test_one_graph_for_all_sizes(torch, ours, graphs, inputs_of):
    module = ours.Module(model := model_of())

    def function(inputs):
        return {name: y + torch.zeros(y.shape) for name, y in module(inputs).items()}

    compiled = torch.compile(function, backend=graphs, fullgraph=True, dynamic=True)
    for batch, height in [(2, 5), (4, 8), (5, 11)]:
        assert_runs_as(model, compiled, inputs_of(batch, height))
    assert len(graphs) == 1
    assert_runs_as(model, compiled, inputs_of(1, 5, extras=4))  # The two sizes named n broadcast.


@pytest.mark.parametrize("data_type", ["float32", "bfloat16"])
def test_opcheck(torch, ours, inputs_of, data_type):
    module = ours.Module(model_of(data_type=data_type))
    inputs = [x.to(getattr(torch, data_type)) for x in inputs_of(2, 5).values()]
    assert set(torch.library.opcheck(torch.ops.armnn_py.run_model, (inputs, module._key)).values()) == {"SUCCESS"}


def test_an_exported_program_finds_its_own_model(torch, ours, inputs_of):
    free = torch.export.Dim.DYNAMIC
    sizes = {"inputs": {"x": {0: free, 2: free, 3: free}, "extra": {0: free}}}
    program = torch.export.export(ours.Module(model_of(1)), (inputs_of(2, 5),), dynamic_shapes=sizes)
    torch.export.save(program, file := io.BytesIO())
    loaded, other = torch.export.load(file).module(), ours.Module(model_of(2))
    del program
    gc.collect()
    with pytest.raises(ann.InvalidArgumentError, match="model is not loaded"):
        loaded(inputs_of(3, 8))
    module = copy.deepcopy(ours.Module(model_of(1)))
    assert_runs_as(module.model, loaded, inputs_of(3, 8))
    assert_runs_as(other.model, other, inputs_of(3, 8))


def test_a_language_model(torch, ours, graphs):
    model = ann.load(language_model("genai"))
    inputs = {name: torch.zeros(1, 2, 0, 16) for name in model.inputs}  # an empty cache
    inputs |= {"input_ids": torch.tensor([[1, 2, 3]]), "attention_mask": torch.ones(1, 3, dtype=torch.int64)}
    assert_runs_as(model, torch.compile(ours.Module(model), backend=graphs, fullgraph=True), inputs)


def test_vmap(torch, ours, inputs_of):
    module, inputs = ours.Module(model := model_of()), inputs_of(3, 5)
    got = torch.vmap(module)({name: x[:, None] for name, x in inputs.items()})
    np.testing.assert_array_equal(got["y"][:, 0], model.run(inputs)["y"])


def test_refusals(torch, ours, inputs_of):
    module, inputs = ours.Module(model_of()), inputs_of(1, 4)
    with pytest.raises(ann.InvalidArgumentError, match=r"inputs are \['x'\]; expected a dict with \['x', 'extra'\]"):
        module({"x": inputs["x"]})
    with pytest.raises(ann.InvalidArgumentError, match=r"input 'x' has shape \(3, 4, 7\)"):
        module(inputs | {"x": inputs["x"][0]})
    for transform in (torch.func.grad, torch.func.jacfwd):
        with pytest.raises(ann.UnsupportedError, match="'x' needs a derivative"):
            transform(lambda x: module(inputs | {"x": x})["y"].sum())(inputs["x"])
