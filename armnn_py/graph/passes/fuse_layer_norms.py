"""Makes one layer of a layer or RMS normalization that is written out as primitives."""

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.written_out_norms import Norm, reshaped, rewrite_norms
from armnn_py.workloads.movement.transpose import TransposeDescriptor
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor


def fuse_layer_norms(graph: Graph) -> Graph:
    return rewrite_norms(graph, _rewrite)


def _rewrite(norm: Norm, last: Layer) -> list[Layer] | None:
    if norm.instance_layout:
        return None
    rank, layers = norm.x.info.rank, list[Layer]()
    affine = [reshaped(tensor, norm.axes, rank, last.name, layers) for tensor in norm.affine]
    params = LayerNormalizationDescriptor(
        eps=norm.eps, axis=-len(norm.axes), use_scale=bool(norm.scale), use_shift=bool(norm.shift), rms=norm.rms
    )
    order = (*(axis for axis in range(rank) if axis not in norm.axes), *norm.axes)
    if order == tuple(range(rank)):
        return [*layers, Layer(last.name, params, [norm.x, *affine], last.outputs)]
    # These transposes cost nothing where the data is held in that order already, as it is after a convolution.
    rows, result = (Tensor(norm.x.info.transposed(order)) for _ in range(2))
    return [
        *layers,
        Layer(last.name, TransposeDescriptor(permutation=order), [norm.x], [rows]),
        Layer(last.name, params, [rows, *affine], [result]),
        Layer(last.name, TransposeDescriptor(permutation=tuple(map(order.index, range(rank)))), [result], last.outputs),
    ]
