"""The quantised forms of the elementwise operators. On bytes each is a table, but for MUL."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.lowering.strided import pair_broadcast
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise import tflite_formulas, words
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.elementwise.tables import MOVES, every_value, look_up, table_of
from armnn_py.workloads.quantization import form, quantize, real_values
from armnn_py.workloads.quantization.checks import quantization_of
from armnn_py.workloads.quantization.quantize import QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import stored_bounds
from armnn_py.workloads.quantization.rescaling import Rescaling
from armnn_py.workloads.quantization.words import has_words


def _linear_guess(params: Any, table: Array, a: TensorInfo, b: TensorInfo, output: TensorInfo) -> specs.LinearGuess:
    """A sum is nearly linear. The margin makes the kernel turn to the table wherever the guess could be wrong."""
    left, right, result = map(quantization_of, (a, b, output))
    ratios = left.scale / result.scale, right.scale / result.scale
    shift = max(21 - int(sum(ratios)).bit_length(), 0)
    factors = [round(min(ratio * 2**shift, 2**22)) for ratio in ratios]
    factors[1] *= -1 if params.operation is BinaryOperation.SUB else 1
    x, y = (every_value(info).astype(np.int32) - quantization_of(info).offset for info in (a, b))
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
    if has_words(a, b, output):
        words.configure_pairs(params, inputs, outputs, program)
        return
    broadcast = pair_broadcast(a.shape, b.shape, output.shape)
    if (rescaling := _rescaling_of_products(params, [a, b], output)) and rescaling.can_be_fused:
        left, right = map(real_values.native_encoding, (a, b))
        program.add(
            specs.MultiplyPairsSpec(broadcast=broadcast, left=left, right=right, rescaling=rescaling.native()),
            inputs,
            outputs,
            in_place=2,
        )
        return
    table, guess = table_of(program, params, [a, b], output), None
    is_sum = _is_one_of(params, BinaryOperation.ADD, BinaryOperation.SUB)
    if is_sum and a.data_type is b.data_type and table.value is not None:
        guess = _linear_guess(params, table.value, a, b, output)
    program.add(specs.LookUpPairsSpec(broadcast=broadcast, guess=guess), [*inputs, table], outputs, in_place=2)


def reference_by_formula(params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    if formula := tflite_formulas.formula_of(params, info.inputs, info.outputs[0]):
        return [tflite_formulas.apply(formula, params, inputs, info)]
    if isinstance(params, MOVES):
        return quantize.reference_quantize(QuantizeDescriptor(rounding=params.rounding), inputs, info)
    if has_words(*info.inputs, *info.outputs):
        return form.reference_in_floats(params, inputs, info)
    if rescaling := _rescaling_of_products(params, info.inputs, info.outputs[0]):
        a, b = (x.astype(np.int64) - quantization_of(tensor).offset for x, tensor in zip(inputs, info.inputs))
        return [rescaling.reference(a * b).reshape(info.outputs[0].shape)]
    return form.reference_in_floats(params, inputs, info)


def requantize(program: core.ProgramBuilder, source: core.Slot, target: core.Slot, rounding: Rounding) -> None:
    params = QuantizeDescriptor(rounding=rounding)
    if source.info.with_shape(()) == target.info.with_shape(()):
        program.forward(source, target)
    else:
        look_up(params, [source], [target], program)


def requantized(x: Array, source: TensorInfo, target: TensorInfo, rounding: Rounding) -> Array:
    return reference_by_formula(QuantizeDescriptor(rounding=rounding), [x], core.WorkloadInfo([source], [target]))[0]


form.add_quantized_form(ActivationDescriptor, configure=look_up, reference=reference_by_formula)
form.add_quantized_form(ElementwiseBinaryDescriptor, configure=_configure_pairs, reference=reference_by_formula)
form.add_quantized_form(PreluDescriptor, configure=_configure_pairs, reference=reference_by_formula)
