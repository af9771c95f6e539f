"""Runs one loaded graph at several sizes, in random order, and inside control flow."""

from collections import Counter
from collections.abc import Mapping
from typing import Any
from unittest import mock

import numpy as np

import armnn_py as ann
from armnn_py.graph import passes
from armnn_py.tensor import Array
from armnn_py.tensor.digest import digest
from stress.random_graphs.draft import Draft
from stress.random_graphs.nesting import OLDEST_OPSET, nested

Arrays = Mapping[str, Array]
# The type, shape and digest of each output, or None for a refusal.
Outcome = list[tuple[object, ...]] | None
_TRIES = 3


def fault_at_other_sizes(draft: Draft, tally: Counter[str]) -> str:
    """Some or all of the inputs' sizes are left open. A run must give the bits of a freshly loaded model.

    Fusions may depend on which sizes are open. Without them, a model loaded for just that size gives those bits too.
    """
    content, share = draft.model(), draft.one_of(0.3, 0.6, 1.0)
    shapes = {name: [None if draft.chance(share) else n for n in x.shape] for name, x in draft.inputs.items()}
    requests = [draft.inputs, *(_resized(draft, shapes) for _ in range(_TRIES))]
    model, plain = ann.load(content, 1, shapes=shapes), _without_passes(content, shapes)
    for inputs in draft.random.sample(requests * 2, len(requests) + 1):
        sizes = {name: x.shape for name, x in inputs.items()}
        got, unfused = _outcome(model, inputs), _outcome(plain, inputs)
        if got != _outcome(ann.load(content, 1, shapes=shapes), inputs):
            return f"loaded for {shapes}, the result at {sizes} depends on the runs before it"
        if _kinds(got) != _kinds(unfused):
            return f"loaded for {shapes}, the passes change the shapes at {sizes}, or whether those are refused"
        try:
            fixed = _outcome(_without_passes(content, sizes), inputs)
        except ann.ArmnnError:
            fixed = None
        if unfused != fixed and not (_may_round(draft) and _kinds(unfused) == _kinds(fixed)):
            return f"loaded for {shapes}, the result at {sizes} is {unfused}, and {fixed} if loaded for those"
        verdict = "are refused" if got is None else "give the same bits" if unfused == fixed else "round otherwise"
        tally[f"runs at open sizes that {verdict} at fixed ones"] += 1
    return ""


def fault_when_nested(draft: Draft, tally: Counter[str]) -> str:
    """Inside If, Loop and Scan, and with sizes from the data, a graph gives the same bits."""
    if draft.opset < OLDEST_OPSET or set(draft.outputs) - {name for node in draft.nodes for name in node.output}:
        return ""
    content, inputs, how = nested(draft.model(), draft.inputs, draft.random)
    want = _outcome(_without_passes(draft.model(), {}), draft.inputs)
    got, fused = (_outcome(model, inputs) for model in (_without_passes(content, {}), ann.load(content, 1)))
    if _kinds(fused) != _kinds(want) or (got != want and not (_may_round(draft) and _kinds(got) == _kinds(want))):
        return f"{how}: the result is {got}, or {fused} with passes; expected {want}"
    tally["graphs with the same results when nested"] += 1
    return ""


def _may_round(draft: Draft) -> bool:
    """Where a scale may have to broadcast, a layer of its own applies it, which rounds once more."""
    return any(node.op_type in ("LayerNormalization", "RMSNormalization") for node in draft.nodes)


def _resized(draft: Draft, shapes: Mapping[str, list[int | None]]) -> Arrays:
    """Mostly, open sizes that were equal stay equal."""
    old = draft.one_of(1, *(size for x in draft.inputs.values() for size in x.shape))
    new, share = draft.one_of(0, 1, 1, 2, old + 1, old + 2, max(old - 1, 0), 2 * old), draft.one_of(0.5, 1, 1)
    return {
        name: np.resize(
            x,
            [
                new if n == old and fixed is None and draft.chance(share) else n
                for n, fixed in zip(x.shape, shapes[name])
            ],
        )
        for name, x in draft.inputs.items()
    }


def _without_passes(content: bytes, shapes: Mapping[str, Any]) -> ann.Model:
    with mock.patch.object(passes, "OPTIMIZATIONS", []):
        return ann.load(content, 1, winograd=False, shapes=shapes)


def _kinds(outcome: Outcome) -> Outcome:
    return outcome and [y[:2] for y in outcome]


def _outcome(model: ann.Model, inputs: Arrays) -> Outcome:
    try:
        return [(y.dtype.name, y.shape, digest(y)[:8]) for y in model.run(inputs).values()]
    except ann.ArmnnError:
        return None
