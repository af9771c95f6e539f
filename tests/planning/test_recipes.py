"""A recipe names no CPU: for every trained model, those made for any two targets are equal."""

import pytest

import armnn_py as ann
from armnn_py.model.compiled import Settings, optimized
from armnn_py.model.loading import read_model
from armnn_py.testing import sample
from tests.support.models import asset, onnx_model
from tests.test_golden_models import DIGESTS


def recipe_of(source, **settings):
    planner, graph = optimized(read_model(source)[1], Settings(**settings))
    return planner.recipe(graph).native


@pytest.mark.host_only
@pytest.mark.parametrize("name", DIGESTS)
def test_every_target_gets_the_same_recipe(name):
    first, *others = (
        recipe_of(asset(f"models/{name}"), isa=isa, threads=threads)
        for threads, isa in enumerate(ann.available_isas(), start=1)
    )
    assert all(recipe == first for recipe in others)


@pytest.mark.parametrize("change", [{"alpha": 0.2}, {"length": 6}, {"weight": 2}])
def test_recipes_differ_by_a_field_a_size_or_a_constant(change):
    def recipe(alpha=0.1, length="n", weight=1):
        text = f"g (float[{length}, 3] x) => (y) {{ p = MatMul(x, w) y = LeakyRelu <alpha = {alpha}> (p) }}"
        return recipe_of(onnx_model(text, w=sample(3, 4) * weight))

    assert recipe() == recipe()
    assert recipe() != recipe(**change)
