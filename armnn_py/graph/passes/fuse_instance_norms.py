"""Makes one layer of an instance normalization that is written out as primitives. Gamma and beta may be computed."""

import numpy as np

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.passes.written_out_norms import Norm, reshaped, rewrite_norms
from armnn_py.workloads.normalization.instance_normalization import InstanceNormalizationDescriptor


def fuse_instance_norms(graph: Graph) -> Graph:
    return rewrite_norms(graph, _rewrite)


def _rewrite(norm: Norm, last: Layer) -> list[Layer] | None:
    if (layout := norm.instance_layout) is None:
        return None
    data, layers = norm.x.info, list[Layer]()
    _, axis, _ = layout.split(range(data.rank))
    affine = [
        reshaped(tensor, [axis], data.rank, last.name, layers)
        if tensor
        else Tensor.constant(np.full(data.shape[axis], absent, np.float32))
        for tensor, absent in ((norm.scale, 1), (norm.shift, 0))
    ]
    params = InstanceNormalizationDescriptor(eps=norm.eps, data_layout=layout)
    return [*layers, Layer(last.name, params, [norm.x, *affine], last.outputs)]
