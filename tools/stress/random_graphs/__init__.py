"""Seeded random ONNX graphs that are valid, and the same on every CPU."""

import contextlib

from stress.random_graphs import arithmetic, layers, movement, places, quantized  # noqa: F401
from stress.random_graphs.draft import RECIPES, Draft, Misfit

__all__ = ["Draft", "random_graph"]


def random_graph(seed: int, small: bool = False) -> Draft:
    """Unless `small`, one in eight has tensors that are large enough to be split among threads."""
    draft = Draft(seed, is_large=not small and seed % 8 == 7)
    recipes = sorted(RECIPES, key=lambda recipe: recipe.__name__)
    length = draft.random.randint(1, 10)
    while len(draft.nodes) < length:
        [recipe] = draft.random.choices(recipes, [RECIPES[recipe] for recipe in recipes])
        with contextlib.suppress(Misfit):
            recipe(draft)
    draft.finish()
    return draft
