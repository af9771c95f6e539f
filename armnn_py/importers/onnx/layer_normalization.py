import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.onnx.reduction import axes_from
from armnn_py.importers.onnx.stored import data_type_of
from armnn_py.importers.shapes import repeated, reshaped
from armnn_py.tensor.conditions import broadcast, require
from armnn_py.tensor.dimensions import Shape, equal, shapes_equal, surely
from armnn_py.tensor.info import MAX_RANK
from armnn_py.workloads.core.checks import check_rank, check_shape
from armnn_py.workloads.core.propagation import PropagationKind
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.movement.reshape import ReshapeDescriptor, kept
from armnn_py.workloads.normalization.group_normalization import GroupNormalizationDescriptor
from armnn_py.workloads.normalization.layer_normalization import LayerNormalizationDescriptor


def _fills_a_row(tensor: Tensor, x: Tensor, axis: int) -> bool:
    """Whether a tensor that broadcasts against x is sure to have one value for each element of a row."""
    shape, row = tensor.info.shape, x.info.shape[axis:]
    return len(shape) == len(row) and all(own == size or surely(own > 1) for own, size in zip(shape, row))


def _check_within(name: str, shape: Shape, whole: Shape) -> None:
    require(shapes_equal(broadcast(whole, shape), whole), lambda: f"{name} has shape {shape}; expected at most {whole}")


def _normalize(
    node: Node, x: Tensor, scale: Tensor, bias: Tensor | None, axis: int, eps: float, rms: bool
) -> list[Tensor]:
    """A scale or bias that has to broadcast is applied by a layer of its own."""
    first = axes_from(axis, x)[0]
    for name, tensor in (("scale", scale), ("bias", bias)):
        if tensor:
            _check_within(name, tensor.info.shape, x.info.shape)
    use_scale = _fills_a_row(scale, x, first)
    use_shift = use_scale and bias is not None and _fills_a_row(bias, x, first)
    params = LayerNormalizationDescriptor(
        propagation=PropagationKind.FORWARD_TRAINING if node.output_count > 1 else PropagationKind.FORWARD_INFERENCE,
        eps=eps,
        axis=axis,
        use_scale=use_scale,
        use_shift=use_shift,
        rms=rms,
    )
    y, *statistics = node.add_with_outputs(params, x, scale if use_scale else None, bias if use_shift else None)
    if not use_scale:
        y = binary(BinaryOperation.MUL, node, y, scale)
    if bias and not use_shift:
        y = binary(BinaryOperation.ADD, node, y, bias)
    return [y, *statistics]


# ONNX Runtime had the operator before ONNX did, and its optimiser writes it into models of any opset.
@imports("LayerNormalization", form=("LayerNormalization", 17))
@imports("LayerNormalization", since=17)
def layer_normalization(
    node: Node,
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> list[Tensor]:
    y, *statistics = _normalize(node, x, scale, bias, axis, epsilon, rms=False)
    if not statistics:
        return [y]
    mean, variance = statistics
    padded = binary(BinaryOperation.ADD, node, variance, Tensor.constant(np.array(epsilon, mean.info.data_type.dtype)))
    unsqueeze = ReshapeDescriptor(shape=kept(range(mean.info.rank)) + (1,) * (x.info.rank - mean.info.rank))
    saved = mean, unary(ActivationFunction.RSQRT, node, padded)
    return [y, *(converted(node, node.add(unsqueeze, tensor), data_type_of(stash_type)) for tensor in saved)]


@imports("RMSNormalization")
def rms_normalization(
    node: Node, x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    # The result has the scale's type. The input is never narrowed before it is normalized.
    wanted = scale.info.data_type
    common = x.info.data_type if x.info.data_type.itemsize > wanted.itemsize else wanted
    y, *_ = _normalize(node, converted(node, x, common), converted(node, scale, common), None, axis, epsilon, rms=True)
    return converted(node, y, wanted)


@imports("SimplifiedLayerNormalization", form=("LayerNormalization", 17))
def simplified_layer_normalization(
    node: Node, x: Tensor, scale: Tensor, *others: Tensor, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    """ONNX Runtime's name for RMSNormalization."""
    if any(others):
        raise InvalidArgumentError("there are three inputs; expected the data and the scale")
    return rms_normalization(node, x, scale, axis=axis, epsilon=epsilon)


# ONNX has withdrawn this version, so its checker refuses it.
@imports("GroupNormalization", since=18, form=("GroupNormalization", 21))
def group_normalization_by_group(
    node: Node, x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5
) -> Tensor:
    """The scale and the bias have a value for each group."""
    check_rank("the input", x.info, 2, MAX_RANK)
    channels = x.info.shape[1]
    divides = num_groups > 0 and equal(channels % num_groups, 0)
    require(divides, lambda: f"num_groups is {num_groups}; it must divide the {channels} channels")

    def per_channel(role: str, values: Tensor) -> Tensor:
        check_shape(role, values.info, (num_groups,))
        return reshaped(node, repeated(node, reshaped(node, values, num_groups, 1), [1, channels // num_groups]), -1)

    scale, bias = per_channel("scale", scale), per_channel("bias", bias)
    return group_normalization(node, x, scale, bias, num_groups=num_groups, epsilon=epsilon)


@imports("GroupNormalization", since=21)
def group_normalization(
    node: Node, x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    return node.add(GroupNormalizationDescriptor(groups=num_groups, eps=epsilon), x, scale, bias)
