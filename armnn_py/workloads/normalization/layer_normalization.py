"""Layer normalization, `(x − mean) / sqrt(variance + eps) · scale + shift` over the last axes, and its gradients."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import as_float32, element_type
from armnn_py.lowering.expression import evaluate
from armnn_py.lowering.formulas import Lines, double, in_float64
from armnn_py.lowering.strided import transpose, transposed
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.blocked import BlockedFormat
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_shape, check_type, normalized_axes
from armnn_py.workloads.core.operator import all_row_major, same_as_inferred
from armnn_py.workloads.core.propagation import PropagationKind

__all__ = [
    "LayerNormalizationDescriptor",
    "LayerNormalizationQueueDescriptor",
    "NeonLayerNormalizationWorkload",
    "RefLayerNormalizationWorkload",
]

_DATA = ("src", "dst", "diff_src", "diff_dst")
_STATISTICS = ("mean", "variance")
_AFFINE = ("scale_shift", "scale", "shift")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LayerNormalizationDescriptor(core.Descriptor):
    """Normalizes over the logical axes from `axis` to the last. `input_names` and `output_names` list the tensors.

    `use_scale_shift` takes both in one tensor, stacked. With `use_global_stats` the statistics are given, and the
    gradients treat them as constants. `rms` makes it RMS normalization: no mean, and the mean square for a variance.
    """

    propagation: PropagationKind = PropagationKind.FORWARD_INFERENCE
    eps: float = 1e-5
    axis: int = -1
    use_scale: bool = False
    use_shift: bool = False
    use_scale_shift: bool = False
    use_global_stats: bool = False
    rms: bool = False

    @property
    def input_names(self) -> tuple[str, ...]:
        if self.propagation.is_forward:
            return ("src", *self._affine, *(self._statistics if self.use_global_stats else ()))
        return ("src", "diff_dst", *self._statistics, *self._affine)

    @property
    def output_names(self) -> tuple[str, ...]:
        if self.propagation is PropagationKind.FORWARD_TRAINING and not self.use_global_stats:
            return ("dst", *self._statistics)
        if self.propagation is PropagationKind.BACKWARD:
            return ("diff_src", *(f"diff_{name}" for name in self._affine))
        return ("dst" if self.propagation.is_forward else "diff_src",)

    @property
    def _affine(self) -> tuple[str, ...]:
        return tuple(name for name in _AFFINE if getattr(self, f"use_{name}"))

    @property
    def _statistics(self) -> tuple[str, ...]:
        return ("variance",) if self.rms else _STATISTICS


def check_eps(eps: float) -> None:
    if not 0 <= eps < math.inf:
        raise InvalidArgumentError(f"eps is {eps}; expected a finite value of at least 0")


def _check_names(params: LayerNormalizationDescriptor, role: str, count: int, names: Sequence[str]) -> None:
    if count != len(names):
        expected = f"{len(names)} for {params.propagation.name} with these flags: {', '.join(names)}"
        raise InvalidArgumentError(f"the number of {role} is {count}; expected {expected}")


def _expected(name: str, src: TensorInfo, axis: int) -> TensorInfo:
    if name in _DATA:
        return src.with_shape(src.shape)
    stacked = (2,) if name in ("scale_shift", "diff_scale_shift") else ()
    shape = src.shape[:axis] if name in _STATISTICS else stacked + src.shape[axis:]
    return TensorInfo(shape, DataType.FLOAT64 if src.data_type is DataType.FLOAT64 else DataType.FLOAT32)


def infer(params: LayerNormalizationDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    if params.use_scale_shift and (params.use_scale or params.use_shift):
        raise InvalidArgumentError("use_scale_shift is set together with use_scale or use_shift; choose one form")
    _check_names(params, "inputs", len(inputs), params.input_names)
    check_eps(params.eps)
    src = inputs[0]
    check_type("src", src, FLOATS)
    [axis] = normalized_axes([params.axis], src.rank)
    for name, tensor in zip(params.input_names[1:], inputs[1:]):
        expected = _expected(name, src, axis)
        check_type(name, tensor, [expected.data_type, *([] if name in _STATISTICS else [src.data_type])])
        shape = check_shape(name, tensor, expected.shape, lambda: f"src {inputs[0].shape} and axis {params.axis}")
        if name in _AFFINE:
            src = src.with_shape(src.shape[:axis] + shape[axis - src.rank :])
    return [_expected(name, src, axis) for name in params.output_names]


def check_outputs(
    params: LayerNormalizationDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]
) -> None:
    for name, output, expected in zip(params.output_names, info.outputs, inferred):
        check_shape(name, output, expected.shape)
    same_as_inferred(params, info, inferred)


def _working_order(name: str, info: TensorInfo, src: TensorInfo, axis: int) -> core.Order:
    """How the kernels want a tensor: with the rows in the order that src has them in memory, and each row together."""
    rows = tuple(leading for leading in src.axis_order or range(src.rank) if leading < axis)
    return (*rows, *range(axis, info.rank)) if name in _DATA + _STATISTICS else tuple(range(info.rank))


def formats(params: LayerNormalizationDescriptor, info: core.WorkloadInfo) -> core.WorkloadInfo:
    src = info.inputs[0]
    if src.data_type is DataType.FLOAT64:
        return all_row_major(params, info)

    def taken(name: str, tensor: TensorInfo) -> TensorInfo:
        if tensor.axis_order is not None:
            return tensor
        order = _working_order(name, tensor, src, params.axis % src.rank)
        return tensor.with_format(BlockedFormat.dense(tensor.shape, order) if order else None)

    return core.WorkloadInfo(
        [*map(taken, params.input_names, info.inputs)], [*map(taken, params.output_names, info.outputs)]
    )


def _as_stored(slot: core.Slot) -> tuple[core.Slot, core.Order]:
    """A tensor of a plain format as a row-major one, and the order that it holds its logical axes in."""
    order = slot.info.axis_order
    assert order is not None
    return slot.viewed_as(slot.info.transposed(order)), order


def _add_kernel(
    params: LayerNormalizationDescriptor,
    matrix: specs.NormMatrix,
    slots: Mapping[str, core.Slot],
    program: core.ProgramBuilder,
) -> None:
    """`slots` has every tensor that the kernel takes, by name."""
    if params.propagation.is_forward:
        is_written = "variance" in params.output_names
        mode = "GIVEN" if params.use_global_stats else "WRITTEN" if is_written else "UNSEEN"
        reads = ["src", "scale", "shift", *(_STATISTICS if params.use_global_stats else ())]
        writes = ["dst", *(_STATISTICS if is_written else ())]
        kernel: specs.Spec = specs.LayerNormSpec(matrix=matrix, statistics=specs.Statistics[mode])
    else:
        trains = len(params.output_names) > 1
        reads = ["src", "diff_dst", "scale", *_STATISTICS]
        writes = ["diff_src", *(("diff_scale", "diff_shift") if trains else ())]
        kernel = specs.LayerNormBackwardSpec(matrix=matrix, constant_statistics=params.use_global_stats, trains=trains)
    program.add(kernel, [slots[name] for name in reads], [slots[name] for name in writes], _in_place(params))


def _normalize_doubles(
    params: LayerNormalizationDescriptor,
    given: Mapping[str, core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    shape, axis = outputs[0].info.shape, params.axis % outputs[0].info.rank
    lines, x = Lines(program, shape, range(axis, len(shape))), double(given["src"], shape)
    statistics = {name: double(given[name], lines.reduced_shape) for name in _STATISTICS if name in given}
    if not params.rms:
        statistics["mean"] = statistics.get("mean") or lines.reduce("mean", x)
        x -= statistics["mean"]
    statistics["variance"] = statistics.get("variance") or lines.reduce("mean", x * x)
    x *= lines.inverse_deviation(statistics["variance"], params.eps)
    scale, shift = given.get("scale"), given.get("shift")
    if stacked := given.get("scale_shift"):
        row = stacked.info.with_shape(shape[axis:])
        scale, shift = stacked.viewed_as(row), stacked.viewed_as(row, row.nbytes)
    x = x * double(scale) if scale else x
    evaluate(program, x + double(shift) if shift else x, outputs[0])
    for name, output in zip(params.output_names[1:], outputs[1:]):
        evaluate(program, statistics[name], output.viewed_as(output.info.with_shape(lines.reduced_shape)))


def configure(
    params: LayerNormalizationDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    if in_float64(inputs[0]):
        _normalize_doubles(params, dict(zip(params.input_names, inputs)), outputs, program)
        return
    src = inputs[0].info
    axis = params.axis % src.rank
    rows, width = math.prod(src.shape[:axis]), math.prod(outputs[0].info.shape[axis:])
    per_row, per_column = TensorInfo((rows,)), TensorInfo((width,))
    # What the flags leave out, the kernels read from constants or write to temporaries.
    slots = {
        "mean": program.temporary(per_row),
        "diff_scale": program.temporary(per_column),
        "diff_shift": program.temporary(per_column),
    }
    for name, value in (("scale", 1), ("shift", 0)):
        if name not in params.input_names and not params.use_scale_shift:
            slots[name] = program.filled(per_column, value)
    if params.rms and "variance" in params.input_names:
        slots["mean"] = program.filled(per_row, 0)
    for name, slot in zip(params.input_names, inputs):
        stored, order = _as_stored(slot)
        arranged = transposed(program, stored, tuple(map(order.index, _working_order(name, slot.info, src, axis))))
        slots[name] = arranged if name in _DATA else as_float32(program, arranged)
    moves = []
    for name, slot in zip(params.output_names, outputs):
        (stored, order), working = _as_stored(slot), _working_order(name, slot.info, src, axis)
        slots[name] = stored if order == working else program.temporary(slot.info.transposed(working))
        if order != working:
            moves.append((slots[name], tuple(map(working.index, order)), stored))
    for prefix in ("", "diff_"):
        if stacked := slots.get(f"{prefix}scale_shift"):
            slots[f"{prefix}scale"] = stacked.viewed_as(per_column)
            slots[f"{prefix}shift"] = stacked.viewed_as(per_column, per_column.nbytes)

    _add_kernel(
        params,
        specs.NormMatrix(
            type=element_type(src.data_type), rows=rows, width=width, eps=params.eps, centred=not params.rms
        ),
        slots,
        program,
    )
    for result, order, stored in moves:
        transpose(program, result, order, stored)


def reference(params: LayerNormalizationDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    given = dict(zip(params.input_names, inputs))
    x, axis = given["src"], params.axis % inputs[0].ndim
    rows, columns = tuple(range(axis)), tuple(range(axis, x.ndim))
    scale, shift = given.get("scale_shift", (given.get("scale", 1), given.get("shift", 0)))

    def average(values: Array) -> Array:
        return np.asarray(values.sum(columns, keepdims=True) / math.prod(x.shape[axis:]))

    def statistic(name: str, own: Array) -> Array:
        """A given one that is a rounding of the row's own stands for that, unless it is a constant."""
        value = np.expand_dims(given[name], columns) if name in given else own
        is_rounded = (own.astype(np.float32) == value) | (abs(own - value) < 2**-20 * abs(own))
        return value if params.use_global_stats else np.where(is_rounded, own, value)

    mean = 0 if params.rms else statistic("mean", average(x))
    variance = statistic("variance", average((x - (0 if params.rms else average(x))) ** 2))
    inverse = np.minimum(1 / np.sqrt(variance + params.eps), np.finfo(np.float64).max)
    normalized = (x - mean) * inverse
    results = {"dst": normalized * scale + shift, "mean": mean, "variance": variance}
    if not params.propagation.is_forward:
        dy = given["diff_dst"]
        scaled = dy * scale
        correction = (0 if params.rms else average(scaled)) + normalized * average(scaled * normalized)
        results["diff_src"] = inverse * (scaled if params.use_global_stats else scaled - correction)
        results["diff_scale"], results["diff_shift"] = (dy * normalized).sum(rows), dy.sum(rows)
        results["diff_scale_shift"] = np.stack([results["diff_scale"], results["diff_shift"]])
    return [np.reshape(results[name], y.shape) for name, y in zip(params.output_names, info.outputs)]


def relayout(
    params: LayerNormalizationDescriptor, inputs: Sequence[TensorInfo], order: core.Order
) -> core.Relayout | None:
    """The rows may come in any order."""
    axis = params.axis % inputs[0].rank
    has_statistics = "variance" in params.input_names + params.output_names
    if has_statistics or len(order) != inputs[0].rank or order[axis:] != tuple(range(axis, len(order))):
        return None
    return core.Relayout(params, [order], order)


def _in_place(params: LayerNormalizationDescriptor) -> int:
    return 1 if params.propagation.is_forward else 2


OPERATOR = core.Operator(
    name="LayerNormalization",
    descriptor=LayerNormalizationDescriptor,
    manual=core.Manual(
        types="floats",
        covers="[Forward and backward](layer-normalization.md); RMS; given statistics; plain formats; in place",
        ops="layer_norm rms_norm layer_norm_training layer_norm_backward",
    ),
    input_counts=range(1, 2**31),
    infer=infer,
    configure=configure,
    reference=reference,
    check_outputs=check_outputs,
    formats=formats,
    relayout=relayout,
    in_place=_in_place,
    takes_float64=lambda params: params.propagation.is_forward,
)


class LayerNormalizationQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """The tensors follow the propagation kind. "Affine" is scale_shift, or else scale and shift, as the flags say.

    FORWARD_INFERENCE    src, affine                            ->  dst
    FORWARD_TRAINING     src, affine                            ->  dst, mean, variance
    use_global_stats     src, affine, mean, variance            ->  dst
    BACKWARD             src, diff_dst, mean, variance, affine  ->  diff_src, each affine tensor's gradient
    BACKWARD_DATA        src, diff_dst, mean, variance, affine  ->  diff_src

    `rms` leaves out the mean. Statistics and affine gradients are float32. Each tensor may have a plain format of its
    own, such as "ntc". dst may be src's buffer, and diff_src that of src or diff_dst.
    """


class NeonLayerNormalizationWorkload(core.NeonWorkload, operator=OPERATOR):
    """Layer normalization on CpuAcc."""


class RefLayerNormalizationWorkload(core.RefWorkload, operator=OPERATOR):
    """Layer normalization on CpuRef."""
