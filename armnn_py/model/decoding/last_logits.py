"""Lets a run ask for the logits of the last token alone, which spares the largest product for all the others."""

import dataclasses

from armnn_py.graph.control import Branch
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.model.decoding.rewriting import CannotRewrite, resized, with_replaced
from armnn_py.tensor.dimensions import choose, minimum
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.expressed import EXPRESSIONS
from armnn_py.workloads.movement.slice import SliceDescriptor
from armnn_py.workloads.products.epilogue import Dense


def with_last_logits(graph: Graph, output: str, is_wanted: int) -> Graph:
    """`is_wanted` is a size of 0 or 1."""
    logits = graph.outputs[output]
    maker = graph.producers().get(logits)
    if not maker or logits.info.rank != 3 or graph.reader_counts()[logits] > 1:
        raise CannotRewrite
    if isinstance(params := maker.params, Branch):
        name, tokens = str(maker.outputs.index(logits)), logits.info.shape[1]
        cases = tuple(case._replace(graph=with_last_logits(case.graph, name, is_wanted)) for case in params.cases)
        branch = dataclasses.replace(maker, params=dataclasses.replace(params, cases=cases))
        return with_replaced(
            graph, {maker: branch}, {logits: resized(logits, 1, choose(is_wanted, minimum(tokens, 1), tokens))}
        )

    *after, product = _from_product(graph, logits)
    cut = SliceDescriptor(axes=(1,), begin=(choose(is_wanted, -1, 0),), end=(None,))
    [rows] = map(Tensor, operator_of(cut).outputs_for(cut, [product.inputs[0].info]))
    shortened = {y: resized(y, 1, rows.info.shape[1]) for layer in (product, *after) for y in layer.outputs}
    place, layers = graph.layers.index(product), list(graph.layers)
    layers[place : place + 1] = [
        Layer(f"{product.name}/last", cut, product.inputs[:1], [rows]),
        dataclasses.replace(product, inputs=[rows, *product.inputs[1:]]),
    ]
    return with_replaced(graph.with_layers(layers), {}, shortened)


def _from_product(graph: Graph, tensor: Tensor) -> list[Layer]:
    """Back from the logits: layers that treat all tokens alike, and last the dense one."""
    producers, counts, found = graph.producers(), graph.reader_counts(), list[Layer]()
    while (layer := producers.get(tensor)) and layer.is_accelerated and tensor.info.rank == 3:
        readers = found[-1].inputs.count(tensor) if found else 1
        by_token = {x for x in layer.inputs if x.info.rank > 1 and x.info.shape[-2] != 1}
        if counts[tensor] > readers:
            break
        found.append(layer)
        if isinstance(layer.params, Dense) and not layer.params.residual:
            return found
        if type(layer.params) not in EXPRESSIONS or len(by_token) != 1:
            break
        [tensor] = by_token
    raise CannotRewrite
