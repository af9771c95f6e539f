"""Functions of two quantised tensors where either, or the result, is int16. No table can hold those."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.lowering.formulas import stored
from armnn_py.lowering.strided import pair_broadcast
from armnn_py.program import specs
from armnn_py.program.specs import Arithmetic
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.elementwise import tflite_formulas
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.elementwise.tables import look_up
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import is_stored_alike, quantization_of
from armnn_py.workloads.quantization.fixed_point import Multiplier
from armnn_py.workloads.quantization.quantize import QuantizeDescriptor
from armnn_py.workloads.quantization.real_values import constant, native_range, stored_bounds
from armnn_py.workloads.quantization.rescaling import Rescaling
from armnn_py.workloads.quantization.words import as_words, writing_words


def _native(factor: Multiplier, left_shift: int = 0) -> specs.WordFactor:
    """The kernel always shifts right. A term's factor is 1/2 at most, and then it can shift more both ways."""
    more = int(factor.exponent == 0)
    return specs.WordFactor(
        left_shift=left_shift + more, mantissa=int(factor.mantissa), right_shift=more - int(factor.exponent)
    )


def _combine(
    program: core.ProgramBuilder,
    inputs: Sequence[core.Slot],
    terms: specs.WordTerms | None,
    to_output: Multiplier,
    bounds: tuple[int, int],
    output: core.Slot,
) -> None:
    kernel = specs.CombineWordsSpec(
        broadcast=pair_broadcast(inputs[0].info.shape, inputs[1].info.shape, output.info.shape),
        terms=terms,
        to_output=_native(to_output),
        range=native_range(output.info, *bounds),
    )
    with writing_words(program, output) as words:
        program.add(kernel, [as_words(program, x) for x in inputs], [words], in_place=2)


def _add(params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder) -> None:
    *factors, to_output = tflite_formulas.factors_of_word_sum(
        *tflite_formulas.scales_of(*(x.info for x in (*inputs, output)))
    )
    left, right = (_native(factor, tflite_formulas.WORD_SUM_BITS) for factor in factors)
    terms = specs.WordTerms(left=left, right=right, subtracts=params.operation is BinaryOperation.SUB)
    _combine(program, inputs, terms, to_output, stored_bounds(params.activation, output.info, params.rounding), output)


def _centred(program: core.ProgramBuilder, x: core.Slot) -> Value:
    return cast(Value.of(x), DataType.FLOAT64) - constant(program, quantization_of(x.info).offset, float)


def _multiply(params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder) -> None:
    a, b = inputs
    rescaling = Rescaling.of_products(params, a.info, b.info, output.info)
    if not isinstance(params, PreluDescriptor) and tflite_formulas.multiplies_fractions(a.info, b.info, output.info):
        rescaling = rescaling._replace(multiplier=tflite_formulas.FRACTIONS_TO_BYTE)
    if rescaling.can_be_fused and not any(quantization_of(x.info).offset for x in (a, b, output)):
        _combine(
            program, inputs, None, Multiplier(*(part[0] for part in rescaling.multiplier)), rescaling.bounds, output
        )
    else:
        products = stored(program, _centred(program, a) * _centred(program, b), output.info.shape)
        rescaling.add_word_step(program, [products], output)


def _divide(params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder) -> None:
    a, b = (x.info for x in inputs)
    left, right, unit = tflite_formulas.scales_of(a, b, output.info)
    factor, bounds = np.array([left / (right * unit)]), stored_bounds(params.activation, output.info, params.rounding)
    kernel = specs.DivideWordsSpec(
        broadcast=pair_broadcast(a.shape, b.shape, output.info.shape),
        left_offset=quantization_of(a).offset,
        right_offset=quantization_of(b).offset,
        rescaling=Rescaling(Arithmetic.FIXED_POINT, factor, Multiplier.of(factor), output.info, bounds).native(),
    )
    with writing_words(program, output) as words:
        program.add(kernel, [as_words(program, x) for x in inputs], [words], in_place=2)


def _prelu(params: Any, inputs: Sequence[core.Slot], output: core.Slot, program: core.ProgramBuilder) -> None:
    x = inputs[0]
    below, above = program.temporary(output.info), program.temporary(output.info.with_shape(x.info.shape))
    _multiply(params, inputs, below, program)
    look_up(QuantizeDescriptor(rounding=params.rounding), [x], [above], program)
    zero = constant(program, quantization_of(x.info).offset, np.int32)
    is_negative = Value(DataType.BOOL, "less", [cast(Value.of(x), DataType.INT32), zero])
    evaluate(program, Value(output.info.data_type, "where", [is_negative, Value.of(below), Value.of(above)]), output)


_IN_FIXED_POINT = {
    BinaryOperation.ADD: _add,
    BinaryOperation.SUB: _add,
    BinaryOperation.MUL: _multiply,
    BinaryOperation.DIV: _divide,
}


def _picks_an_operand(params: Any, inputs: Sequence[TensorInfo], output: TensorInfo) -> bool:
    if isinstance(params, PreluDescriptor) or params.activation:
        return False
    is_extreme = params.operation in (BinaryOperation.MINIMUM, BinaryOperation.MAXIMUM)
    return is_extreme and all(is_stored_alike(info, output) for info in inputs)


def configure_pairs(
    params: Any, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [output], infos = outputs, [x.info for x in inputs]
    if tflite_formulas.formula_of(params, infos, output.info):
        add_steps = _prelu if isinstance(params, PreluDescriptor) else _IN_FIXED_POINT[params.operation]
        add_steps(params, inputs, output, program)
    elif _picks_an_operand(params, infos, output.info):
        extreme = arithmetic(params.operation.name.lower(), *map(Value.of, inputs))
        evaluate(program, cast(extreme, output.info.data_type), output)
    else:
        form.configure_in_floats(params, inputs, outputs, program)
