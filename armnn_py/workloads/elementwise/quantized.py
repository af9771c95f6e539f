"""Quantised functions of one or two bytes. But for MUL, each is a table of all its results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise import tflite_formulas
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.quantization import form, quantize, real_values
from armnn_py.workloads.quantization.checks import BYTES, quantization_of
from armnn_py.workloads.quantization.quantize import QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import stored_bounds
from armnn_py.workloads.quantization.rescaling import Rescaling

_EVERY_BYTE = np.arange(256, dtype=np.uint8)
# These change only how a value is stored.
_MOVES = (QuantizeDescriptor, ConcatDescriptor)


def _table(program: core.ProgramBuilder, params: Any, inputs: Sequence[TensorInfo], output: TensorInfo) -> core.Slot:
    """The results, with an axis for the byte of each input."""
    shapes = [(256, 1), (256,)][-len(inputs) :]
    ramps = [program.constant(_EVERY_BYTE, info.with_shape(shape)) for info, shape in zip(inputs, shapes)]

    def fill(program: core.ProgramBuilder, sources: Sequence[core.Slot], table: core.Slot) -> None:
        if formula := tflite_formulas.formula_of(params, inputs[0]):
            values = [_EVERY_BYTE.view(info.data_type.dtype).reshape(shape) for info, shape in zip(inputs, shapes)]
            results = tflite_formulas.apply(formula, params, values, core.WorkloadInfo(inputs, [output]))
            program.forward(program.constant(results), table)
        elif isinstance(params, _MOVES):
            real_values.quantize(program, sources[0], table, params.rounding)
        else:
            by_inverse = params.rounding is Rounding.TFLITE and len(inputs) == 1
            form.configure_in_floats(params, sources, [table], program, by_inverse)

    return program.derive(params, ramps, output.with_shape([256] * len(inputs)), fill)


def look_up(
    params: Any, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    table = _table(program, params, [inputs[0].info], outputs[0].info)
    program.add(specs.LookUpSpec(count=outputs[0].info.size), [inputs[0], table], outputs, in_place=1)


def _linear_guess(params: Any, table: Array, a: TensorInfo, b: TensorInfo, output: TensorInfo) -> specs.LinearGuess:
    """A sum is nearly linear. The margin makes the kernel turn to the table wherever the guess could be wrong."""
    left, right, result = map(quantization_of, (a, b, output))
    ratios = left.scale / result.scale, right.scale / result.scale
    shift = max(22 - int(sum(ratios)).bit_length(), 0)
    factors = [round(min(ratio * 2**shift, 2**22)) for ratio in ratios]
    factors[1] *= -1 if params.operation is BinaryOperation.SUB else 1
    x, y = (_EVERY_BYTE.view(info.data_type.dtype).astype(np.int32) - quantization_of(info).offset for info in (a, b))
    unit, (low, high) = 1 << shift, stored_bounds(params.activation, output, params.rounding)
    # The guess is half a step up, so that the shift rounds it.
    exact = (x * factors[0] + unit // 2)[:, None] + y * factors[1]
    rests = exact[np.clip((exact >> shift) + result.offset, low, high) != table] % unit
    margin = int(np.minimum(rests + 1, unit - rests).max(initial=0))
    start = unit // 2 + margin - factors[0] * left.offset - factors[1] * right.offset
    byte_range = real_values.native_range(output, low, high)
    return specs.LinearGuess(
        inputs_are_signed=a.data_type is DataType.INT8,
        left=factors[0],
        right=factors[1],
        start=start,
        shift=shift,
        margin=2 * margin,
        range=byte_range,
    )


def _is_one_of(params: core.Descriptor, *operations: BinaryOperation) -> bool:
    return isinstance(params, ElementwiseBinaryDescriptor) and params.operation in operations


def _rescaling_of_products(params: Any, inputs: Sequence[TensorInfo], output: TensorInfo) -> Rescaling | None:
    """MUL is like a layer with weights, and a sum of one term."""
    if not _is_one_of(params, BinaryOperation.MUL):
        return None
    return Rescaling.of_products(params, inputs[0], inputs[1], output)


def _configure_pairs(
    params: Any, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    (a, b), output = (slot.info for slot in inputs), outputs[0].info
    left_strides, right_strides = [broadcast_strides((1,) * (output.rank - info.rank) + info.shape) for info in (a, b)]
    broadcast = specs.Broadcast(shape=output.shape, left_strides=left_strides, right_strides=right_strides)
    if (rescaling := _rescaling_of_products(params, [a, b], output)) and rescaling.can_be_fused:
        left, right = map(real_values.native_encoding, (a, b))
        program.add(
            specs.MultiplyPairsSpec(broadcast=broadcast, left=left, right=right, rescaling=rescaling.native()),
            inputs,
            outputs,
            in_place=2,
        )
        return
    table, guess = _table(program, params, [a, b], output), None
    is_sum = _is_one_of(params, BinaryOperation.ADD, BinaryOperation.SUB)
    if is_sum and a.data_type is b.data_type and table.value is not None:
        guess = _linear_guess(params, table.value, a, b, output)
    program.add(specs.LookUpPairsSpec(broadcast=broadcast, guess=guess), [*inputs, table], outputs, in_place=2)


def reference_by_formula(params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if formula := tflite_formulas.formula_of(params, info.inputs[0]):
        return [tflite_formulas.apply(formula, params, inputs, info)]
    if isinstance(params, _MOVES):
        return quantize.reference_quantize(QuantizeDescriptor(rounding=params.rounding), inputs, info)
    if rescaling := _rescaling_of_products(params, info.inputs, info.outputs[0]):
        a, b = (x.astype(np.int64) - quantization_of(tensor).offset for x, tensor in zip(inputs, info.inputs))
        return [rescaling.reference(a * b).reshape(info.outputs[0].shape)]
    return form.reference_in_floats(params, inputs, info)


def _is_between_bytes(*infos: TensorInfo) -> bool:
    return all(info.data_type in BYTES and quantization_of(info).axis is None for info in infos)


def requantize(program: core.ProgramBuilder, source: core.Slot, target: core.Slot, rounding: Rounding) -> None:
    params = QuantizeDescriptor(rounding=rounding)
    if source.info.with_shape(()) == target.info.with_shape(()):
        program.forward(source, target)
    else:
        look_up(params, [source], [target], program)


def requantized(x: Array, source: TensorInfo, target: TensorInfo, rounding: Rounding) -> Array:
    return reference_by_formula(QuantizeDescriptor(rounding=rounding), [x], core.WorkloadInfo([source], [target]))[0]


def _configure_quantize(
    params: QuantizeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    is_table = _is_between_bytes(inputs[0].info, outputs[0].info)
    (look_up if is_table else quantize.configure_quantize)(params, inputs, outputs, program)


def _reference_quantize(params: QuantizeDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    is_table = _is_between_bytes(*info.inputs, *info.outputs)
    return (reference_by_formula if is_table else quantize.reference_quantize)(params, inputs, info)


form.add_quantized_form(ActivationDescriptor, configure=look_up, reference=reference_by_formula)
form.add_quantized_form(ElementwiseBinaryDescriptor, configure=_configure_pairs, reference=reference_by_formula)
form.add_quantized_form(PreluDescriptor, configure=_configure_pairs, reference=reference_by_formula)
form.add_variant(QuantizeDescriptor, configure=_configure_quantize, reference=_reference_quantize)
