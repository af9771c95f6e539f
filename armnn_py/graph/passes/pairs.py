"""The walk behind the passes that make one layer of two."""

from collections.abc import Callable

from armnn_py.graph.graph import Graph, Layer, Tensor

# Gets a layer, its reader, and which of the reader's inputs it makes. Returns the layer that replaces both, or None.
Fuse = Callable[[Layer, Layer, int], Layer | None]


def fuse_pairs(graph: Graph, fuse: Fuse, quantized_too: bool = False) -> Graph:
    """Offers only CpuAcc's layers, whose link nothing else reads. A fused layer can be fused again."""
    readers = graph.reader_counts()
    layers: dict[Layer, None] = {}
    producers: dict[Tensor, Layer] = {}
    for layer in graph.layers:
        if layer.is_accelerated if quantized_too else layer.is_fusible:
            for index, tensor in enumerate(layer.inputs):
                if tensor in producers and (fused := fuse(producers[tensor], layer, index)):
                    # It takes the reader's place, where all that the two read is ready.
                    del layers[producers[tensor]]
                    layer = fused
                    break
            if len(layer.outputs) == 1 and readers[layer.outputs[0]] == 1:
                producers[layer.outputs[0]] = layer
        layers[layer] = None
    return graph.with_layers(list(layers))
