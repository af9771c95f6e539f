"""A recipe names no CPU: for every trained model, those made for any two targets are equal."""

import pytest

import armnn_py as ann
from armnn_py.model.state import plans_for
from armnn_py.planning import plan
from armnn_py.testing import sample
from tests.support.models import asset, onnx_model
from tests.test_golden_models import DIGESTS, inputs_of


def recipes_of(source, make_inputs, monkeypatch, **options):
    made = []

    def kept(graph, builder, make=plan.recipe_for):
        made.append(make(graph, builder))
        return made[-1]

    with monkeypatch.context() as patch:
        patch.setattr(plan, "recipe_for", kept)
        model = ann.load(source, **options)
        plans_for(model.compiled, make_inputs(model))
    assert made
    return [recipe.native for recipe in made]


@pytest.mark.host_only
@pytest.mark.parametrize("name", DIGESTS)
def test_every_target_gets_the_same_recipe(name, monkeypatch):
    first, *others = (
        recipes_of(asset(f"models/{name}"), lambda model: inputs_of(name, model), monkeypatch, isa=isa, threads=threads)
        for threads, isa in enumerate(ann.available_isas(), start=1)
    )
    assert all(recipes == first for recipes in others)


@pytest.mark.parametrize("change", [{"alpha": 0.2}, {"length": 6}, {"weight": 2}])
def test_recipes_differ_by_a_field_a_size_or_a_constant(change, monkeypatch):
    def recipes(alpha=0.1, length=5, weight=1):
        text = f"g (float[n, 3] x) => (y) {{ p = MatMul(x, w) y = LeakyRelu <alpha = {alpha}> (p) }}"
        return recipes_of(onnx_model(text, w=sample(3, 4) * weight), lambda _: {"x": sample(length, 3)}, monkeypatch)

    assert recipes() == recipes()
    assert recipes() != recipes(**change)
