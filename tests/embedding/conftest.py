import importlib

import pytest

from tests.support.models import peer


@pytest.fixture
def torch():
    return peer("torch")


@pytest.fixture
def ours(torch):
    return importlib.import_module("armnn_py.torch")


@pytest.fixture
def graphs(torch):
    """A back end for `torch.compile`, which is also the list of the graphs that it has compiled."""

    class Graphs(list):
        def __call__(self, graph, inputs):
            self.append(graph)
            return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    torch.compiler.reset()
    return Graphs()
