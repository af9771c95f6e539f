"""Readies an optimised graph for decoders, if its names are those of one. Plain runs stay as they are."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.graph.control import Branch
from armnn_py.graph.definition import Signature
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.model.decoding.conventions import LOGITS, Conventions
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import variable
from armnn_py.workloads.movement.gather import GatherDescriptor

_OPTIONS = "options of a decoder"


class Prepared(NamedTuple):
    is_in_place: bool = False
    # By the layers that look something up in a constant table, its rows. One of them may limit the positions.
    tables: Mapping[str, int] = {}


def prepared(graph: Graph, signature: Signature) -> tuple[Graph, Prepared]:
    try:
        conventions = Conventions.of(signature)
    except UnsupportedError:
        return graph, Prepared()
    # Only language models pay for these imports.
    from armnn_py.model.decoding.last_logits import with_last_logits
    from armnn_py.model.decoding.rewriting import CannotRewrite
    from armnn_py.model.decoding.roomy_caches import with_roomy_caches

    held, wants_last = variable(), variable()
    with contextlib.suppress(CannotRewrite):
        graph = with_roomy_caches(graph, conventions.caches, held)
    with contextlib.suppress(CannotRewrite):
        graph = with_last_logits(graph, LOGITS, wants_last > 0)
    inputs = {**graph.inputs, _OPTIONS: Tensor(TensorInfo((held, wants_last, variable()), DataType.BOOL))}
    graph = dataclasses.replace(graph, inputs=inputs, layers=list(graph.layers), options=[_OPTIONS])
    return graph, Prepared(bool(graph.updates), dict(_tables(graph)))


def options(held: int | None) -> dict[str, Array]:
    """For a run that wants the last logits. Its caches are roomy and hold so many tokens, or with None are plain."""
    return {_OPTIONS: np.empty((0 if held is None else held + 1, 1, 0), bool)}


def _tables(graph: Graph) -> Iterator[tuple[str, int]]:
    for layer in graph.layers:
        if isinstance(params := layer.params, Branch):
            for case in params.cases:
                yield from _tables(case.graph)
        elif isinstance(params, GatherDescriptor) and layer.inputs[0].is_constant:
            yield layer.name, layer.inputs[0].info.shape[params.axis]
